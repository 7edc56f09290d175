//! What only x86-64 has: its floor, its systems, its convention as C sees it, and its ways to a thread-local.

use std::fs;
use std::path::Path;

use riffle::{Compiler, Emit};
use riffle_pipeline::Architecture::X86_64;
use riffle_pipeline::tools::{self, Tool};

use crate::{Built, X86, clang, cxx, run};

const EMPTY: &str = "define void @f() {\n  ret void\n}";

/// A file's code without its addresses, padding and immediate ones, since an assembler may choose other encodings than Riffle.
pub fn instructions(file: &Path) -> String {
    let listing = run(Tool::Llvm("llvm-objdump"), &[&"-d", &"--no-show-raw-insn", &"--no-leading-addr", &file], &[]);
    let is_address = |word: &str| word.contains("(%rip)") || word.starts_with("0x") && !word.contains('(');
    let without_addresses = |line: &str| {
        let words = line.split(['#', '<']).next().unwrap_or_default().split_whitespace();
        words.filter(|word| !is_address(word) && *word != "$0x1,").collect::<String>() + "\n"
    };
    listing.lines().filter(|line| !line.contains("nop") && !line.contains("int3")).map(without_addresses).collect()
}

#[track_caller]
fn refuses(compiler: Compiler, ir: &str, cause: &str) {
    let error = compiler.object(ir).unwrap_err();
    assert!(error.message.contains(cause) && !error.internal, "{error}");
}

#[test]
fn the_triple_chooses_the_architecture_and_then_the_core_does() {
    let is_x86 = |compiler: Compiler, ir: &str| compiler.assembly(ir).unwrap().contains("retq");
    let own = format!("target triple = \"{X86}\"\n{EMPTY}");
    assert!(!is_x86(Compiler::new(), EMPTY) && is_x86(Compiler::new(), &own));
    assert!(is_x86(Compiler::new().cpu("znver3"), EMPTY) && is_x86(Compiler::new().cpu("native"), &own));
    assert!(!is_x86(Compiler::new().target("aarch64-linux-gnu"), &cxx(X86, "-march=x86-64", "void f() {}")));
    assert_eq!(is_x86(Compiler::new().cpu("native"), EMPTY), cfg!(all(target_arch = "x86_64", target_os = "linux")));
    refuses(Compiler::new().cpu("neoverse-n1"), &own, "no core of x86-64");
    refuses(Compiler::new().cpu("skylake").target("aarch64-linux-gnu"), EMPTY, "no core of AArch64");
}

#[test]
fn a_system_is_followed_or_refused() {
    for triple in
        "x86_64 x86_64-pc-linux-gnu x86_64-alpine-linux-musl amd64-unknown-freebsd14 x86_64-unknown-none".split(' ')
    {
        assert!(Compiler::new().target(triple).object(EMPTY).unwrap().starts_with(b"\x7fELF"), "{triple}");
    }
    for triple in
        "x86_64-pc-windows-msvc x86_64-w64-windows-gnu x86_64-apple-macosx14 x86_64-linux-gnux32 x86_64-linux-android"
            .split(' ')
    {
        refuses(Compiler::new().target(triple), EMPTY, &format!("`{triple}` is not supported"));
    }
    refuses(Compiler::new().target("i686-linux-gnu"), EMPTY, "not `i686-linux-gnu`");
    refuses(Compiler::new().target("x86_64-unknown-freebsd"), &EMPTY.replace("()", "() sspreq"), "stack protector");
}

#[test]
fn a_core_below_the_floor_is_told_what_to_pass() {
    for flags in
        ["-march=x86-64", "-march=x86-64-v2", "-march=sandybridge", "-march=x86-64 -mavx2", "-mno-fma", "-mno-bmi2"]
    {
        refuses(Compiler::new(), &cxx(X86, flags, "void f() {}"), "x86-64-v3");
    }
    let baseline = cxx(X86, "-march=x86-64", "void f() {}");
    Compiler::new().cpu("x86-64-v3").object(&baseline).unwrap();
    refuses(Compiler::new().cpu("x86-64-v2"), &baseline, "x86-64-v3");
    refuses(Compiler::new().cpu("x86-64-v3").features("-avx2"), EMPTY, "x86-64-v3");
    for core in ["haswell", "alderlake", "x86-64-v4", "sapphirerapids", "znver1", "znver4"] {
        Compiler::new().object(&cxx(X86, &format!("-march={core}"), "void f() {}")).unwrap();
    }
}

#[test]
fn a_request_that_is_not_met_is_refused() {
    let body = "void g(char *); void f() { char bytes[99]; g(bytes); }";
    let cases = [
        ("-mretpoline", body, "speculation"),
        ("-mharden-sls=all", body, "speculation"),
        ("-mfunction-return=thunk-extern", body, "fn_ret_thunk_extern"),
        ("-mcmodel=kernel -fno-pic", body, "Code Model"),
        ("-mcmodel=medium", body, "Code Model"),
        ("-mstackrealign", body, "stackrealign"),
        ("-fstack-protector -mstack-protector-guard=global", body, "stack-protector-guard"),
        ("-fstack-protector -mstack-protector-guard-offset=8", body, "stack-protector-guard"),
        ("-w", "long double f(long double x) { return x + 1; }", "x86_fp80"),
        ("-w", "__attribute__((ms_abi)) void f() {}", "win64cc"),
        (
            "-march=x86-64-v4",
            "typedef int wide __attribute__((vector_size(64))); wide f(wide x) { return x; }",
            "AVX-512",
        ),
        (
            "-march=x86-64-v4",
            "#include <immintrin.h>\nvoid f(__m512i *p) { *p = _mm512_madd_epi16(*p, *p); }",
            "avx512",
        ),
    ];
    for (flags, source, cause) in cases {
        refuses(Compiler::new(), &cxx(X86, flags, source), cause);
    }
}

/// Each class of argument that C has, passed from one compiler to the other. `OURS` names this copy's functions.
const CLASSES: &str = r#"
    #include <immintrin.h>
    #include <stdarg.h>
    struct Mixed { int whole; float part; double real; };
    struct Floats { float x, y, z; };
    struct Large { long words[5]; };
    struct alignas(32) Aligned { char bytes[40]; };
    #define FUNCTIONS(side, END) \
        Mixed side##_mixed(Mixed a, Floats b, bool c, signed char d, __int128 e, long f, __int128 g, long h) END({ \
            return {a.whole + c + d + int(e >> 64) + int(g >> 70), a.part + b.x + b.z + f, a.real + b.y + h}; }) \
        Large side##_large(Large a, int b, Aligned c, __m256 d, _Float16 e, __float128 f, __m64 g) END({ \
            a.words[4] += b + c.bytes[39] + (long)&c % 32 + d[7] + e + long(f) + g[0]; return a; }) \
        double side##_list(int count, ...) END({ \
            va_list list, copy; va_start(list, count); va_copy(copy, list); \
            double sum = va_arg(copy, Mixed).real; \
            while (count--) { \
                sum += va_arg(list, Mixed).part; sum += va_arg(list, Large).words[3]; \
                sum += va_arg(list, __m128)[2]; sum += va_arg(list, long); sum += va_arg(list, __m256d)[3]; \
            } \
            return sum; })
    #define BODY(...) __VA_ARGS__
    #define NONE(...) ;
    #define RECORD Mixed{1, 2, 3}, Large{{0, 0, 0, 4}}, __m128{0, 0, 5}, 6L, __m256d{0, 0, 0, 7}
    #define CALLS(side) \
        Aligned aligned{}; aligned.bytes[39] = 9; \
        Mixed mixed = side##_mixed({1, 2, 3}, {4, 5, 6}, true, -7, (__int128)8 << 64, 9, (__int128)10 << 70, 11); \
        Large large = side##_large({{1, 2, 3, 4, 5}}, 6, aligned, __m256{0, 0, 0, 0, 0, 0, 0, 7}, 8, 10, __m64{11}); \
        return mixed.whole != 13 || mixed.part != 21 || mixed.real != 19 || large.words[0] != 1 || large.words[4] != 56 \
            || side##_list(5, RECORD, RECORD, RECORD, RECORD, RECORD) != 123;
    int theirs();
"#;

/// Links Riffle's object with clang's for a source, and runs the program.
fn runs_with(built: &Built, source: &str) {
    let [other, program] = ["other.o", "program"].map(|name| built.folder.path().join(name));
    fs::write(&other, clang(X86, "-w -c", source)).unwrap();
    for object in built.all_objects() {
        tools::output(tools::linker(X86_64, &program).unwrap().args([&object, &other]).arg("-lm"), &[]).unwrap();
        tools::output(&mut tools::runner(X86_64, &program, None).unwrap(), &[]).unwrap();
    }
}

#[test]
fn each_class_of_argument_passes_to_and_from_clang() {
    let ours =
        "FUNCTIONS(a, BODY) FUNCTIONS(b, NONE) int ours() { CALLS(b) } int main() { return ours() + 2 * theirs(); }";
    let built = Built::new(&cxx(X86, "-w", &[CLASSES, ours].concat()), X86, false);
    runs_with(&built, &[CLASSES, "FUNCTIONS(a, NONE) FUNCTIONS(b, BODY) int theirs() { CALLS(a) }"].concat());
}

#[test]
fn the_interpreter_reads_the_same_arguments() {
    let source = [CLASSES, "FUNCTIONS(a, BODY) extern \"C\" int f() { CALLS(a) }"].concat();
    let module = riffle::Module::parse(&cxx(X86, "-w", &source)).unwrap();
    assert_eq!(module.interpret::<i32>("f", []).unwrap(), 0);
}

#[test]
fn each_thread_has_its_own_variables_in_every_model() {
    let source = r#"
        #include <pthread.h>
        #define MODEL(name) __attribute__((tls_model(name)))
        extern __thread int outside;
        __thread long general = 1, MODEL("initial-exec") initial[2] = {0, 2};
        static __thread volatile char local[5000];
        void *count(void *step) {
            for (long left = (long)step; left > 0; left--) outside++, general++, initial[1]++, local[4999] = local[4999] + 1;
            return (void *)(outside + general + initial[1] + local[4999]);
        }
        int main() {
            pthread_t other;
            void *theirs;
            pthread_create(&other, 0, count, (void *)10), pthread_join(other, &theirs);
            return theirs != (void *)46 || count((void *)1) != (void *)10;
        }"#;
    for flag in ["-fPIC", "-fPIE", "-fPIC -fno-plt"] {
        runs_with(&Built::new(&cxx(X86, flag, source), X86, false), "__thread int outside = 3;");
    }
    // A linker turns every access in a program into the simplest. Only a library keeps the general ones.
    if tools::is_native(X86_64) {
        let built = Built::new(&cxx(X86, "-fPIC", source), X86, true);
        let [library, program] = ["library.so", "program"].map(|name| built.folder.path().join(name));
        for object in built.all_objects() {
            run(Tool::Gcc(X86_64), &[&"-shared", &"-Wl,--fatal-warnings,-z,text", &object, &"-o", &library], &[]);
            run(Tool::Gcc(X86_64), &[&library, &"-xc", &"-", &"-o", &program], b"__thread int outside = 3;");
            tools::output(&mut tools::runner(X86_64, &program, None).unwrap(), &[]).unwrap();
        }
    }
}

#[test]
fn quadruple_precision_calls_its_own_routines() {
    let source = r#"
        volatile __float128 number = 6.25;
        int main() { return __builtin_sqrtf128(number) != 2.5 || __builtin_floorf128(number) != 6 || __builtin_fmodf128(number, 2) != 0.25; }"#;
    let built = Built::new(&cxx(X86, "-fno-math-errno", source), X86, false);
    assert!(built.text().contains("sqrtf128"), "{}", built.text());
    built.runs();
}

#[test]
fn calls_can_bypass_the_procedure_linkage_table() {
    let source = r#"
        #include <stdlib.h>
        #include <string.h>
        char from[999] = "41", to[999];
        volatile int count = 999;
        int main() { memcpy(to, from, count); return strtol(to, 0, 10) != 41; }"#;
    let built = Built::new(&cxx(X86, "-fno-plt", source), X86, false);
    assert!(built.text().contains("memcpy@GOTPCREL") && built.text().contains("strtol@GOTPCREL"), "{}", built.text());
    built.runs();
}

/// The thread's stack ends in one guard page, with memory of the program's below it.
#[test]
fn a_probed_frame_does_not_step_over_the_guard_page() {
    let source = r#"
        #include <pthread.h>
        #include <signal.h>
        #include <sys/mman.h>
        #include <unistd.h>
        const long page = 4096, stack = 64 * page;
        volatile long size = BYTES;
        __attribute__((noinline)) void touch(volatile char *bytes) { *bytes = 1; }
        __attribute__((noinline)) void deep() { FRAME; touch(bytes); }
        void *start(void *) {
            static char spare[1 << 16];
            stack_t other{spare, 0, sizeof spare};
            struct sigaction action{};
            action.sa_handler = [](int) { _exit(0); }, action.sa_flags = SA_ONSTACK;
            sigaltstack(&other, 0), sigaction(SIGSEGV, &action, 0);
            deep(), _exit(1);
        }
        int main() {
            char *memory = (char *)mmap(0, 2 * stack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
            mprotect(memory + stack - page, page, PROT_NONE);
            pthread_attr_t attributes;
            pthread_t thread;
            pthread_attr_init(&attributes), pthread_attr_setstack(&attributes, memory + stack, stack);
            pthread_create(&thread, &attributes, start, 0), pthread_join(thread, 0);
        }"#
    .replace("BYTES", "300000");
    for frame in ["char bytes[300000]", "alignas(64) char bytes[300000]", "char bytes[size]"] {
        Built::new(&cxx(X86, "-w -fstack-clash-protection", &source.replace("FRAME", frame)), X86, false).runs();
    }
}

/// The trap flag raises a signal after each instruction, and the unwinder must find `main` from every one.
#[test]
fn the_frame_is_described_after_every_instruction() {
    let source = r#"
        #define APART __attribute__((noinline))
        void use(void *, long);
        APART long leaf(volatile long *p) { long a = *p, b = *p, c = *p, d = *p, e = *p, f = *p, g = *p, h = *p, i = *p, j = *p, k = *p;
            return *p = k, *p = j, *p = i, *p = h, *p = g, *p = f, *p = e, *p = d, *p = c, *p = b, a; }
        APART long early(long n) { if (n < 0) return 1; char bytes[300]; use(bytes, n); if (n > 5) return n; use(0, n); return 2; }
        APART long aligned(long n) { alignas(64) char bytes[70]; use(bytes, n); return n; }
        APART long growing(long n) { alignas(32) char fixed[9]; use(fixed, n); use(__builtin_alloca(n), n); return n; }
        APART long large(long n) { char bytes[50000]; use(bytes, n); return early(n); }
        APART long many(long a, long b, long c, long d, long e, long f, long g, long h) { use(0, a + h); return b * c + d * e + f * g; }
        long all(long n) { return leaf(&n) + early(-n) + early(n) + early(9 * n) + aligned(n) + growing(n) + large(n) + many(n, n + 1, n + 2, n + 3, n + 4, n + 5, n + 6, n + 7); }"#;
    let driver = r#"
        #include <signal.h>
        #include <unwind.h>
        #include <x86intrin.h>
        long all(long);
        void use(void *, long) {}
        volatile int steps, lost;
        int main();
        extern "C" void *_Unwind_FindEnclosingFunction(void *);
        static _Unwind_Reason_Code visit(_Unwind_Context *frame, void *found) {
            *(bool *)found = _Unwind_FindEnclosingFunction((void *)_Unwind_GetIP(frame)) == (void *)main;
            return *(bool *)found ? _URC_END_OF_STACK : _URC_NO_REASON;
        }
        static void step(int) { bool found = false; _Unwind_Backtrace(visit, &found); steps++, lost += !found; }
        __attribute__((naked)) void flip() { asm("pushfq; .cfi_adjust_cfa_offset 8; xorl $256, (%rsp); popfq; .cfi_adjust_cfa_offset -8; ret"); }
        int main() { signal(SIGTRAP, step); flip(); all(3); flip(); return lost || steps < 100; }"#;
    for flags in ["-w", "-w -fstack-clash-protection -fstack-protector-strong", "-w -fno-omit-frame-pointer"] {
        runs_with(&Built::new(&cxx(X86, flags, source), X86, false), driver);
    }
}

#[test]
fn control_flow_protection_is_marked_and_kept() {
    let source = "int f(int n, int (*g)()) { static void *to[] = {&&a, &&b}; goto *to[n]; a: return g(); b: try { g(); } catch (...) {} return 2; }";
    let built = Built::new(&cxx(X86, "-fcf-protection=full", source), X86, true);
    assert_eq!(built.text().matches("endbr64").count(), 4, "{}", built.text());
    for object in built.all_objects() {
        assert!(run(Tool::Llvm("llvm-readelf"), &[&"--notes", &object], &[]).contains("IBT, SHSTK"));
    }
    let plain = Compiler::new().compile(&cxx(X86, "-fcf-protection=none", source), Emit::Assembly).unwrap().bytes;
    assert!(!String::from_utf8(plain).unwrap().contains("endbr64"));
}

#[test]
fn an_old_data_layout_is_refused_only_where_it_differs() {
    let old = "e-m:e-i64:64-f80:128-n8:16:32:64-S128";
    let module = |layout: &str, ty: &str| format!("target datalayout = \"{layout}\"\n@g = global {ty} zeroinitializer");
    for ty in ["{ i64, i128 }", "{ [2 x i128], i8 }"] {
        refuses(Compiler::new().target(X86), &module(old, ty), "aligns `i128` to 8 bytes");
        Compiler::new().target(X86).object(&module(&old.replace("-f80", "-i128:128-f80"), ty)).unwrap();
    }
    for ty in ["{ i64, [8 x i8], i128 }", "{ i64, x86_fp80 }", "{ i64, <4 x i32> }"] {
        Compiler::new().target(X86).object(&module(old, ty)).unwrap();
    }
}
