//! Systems, cores, and the intrinsics that reach the machine's state.

use riffle::{Compiler, Emit, Error};
use riffle_aarch64::cpu::{Cpu, Features};

use crate::{Built, LINUX, clang, cxx};

fn assembly(compiler: &Compiler, ir: &str) -> Result<String, Error> {
    Ok(String::from_utf8(compiler.compile(ir, Emit::Assembly)?.bytes).unwrap())
}

#[test]
fn a_system_is_followed_or_refused() {
    let loads: String = (0..24).map(|n| format!("%v{n} = load volatile i64, ptr %p\n")).collect();
    let stores: String = (0..24).map(|n| format!("store volatile i64 %v{n}, ptr %p\n")).collect();
    let ir = format!("define void @f(ptr %p) {{\n{loads}{stores}ret void\n}}");
    let uses_x18 = |compiler: Compiler| assembly(&compiler, &ir).map(|text| text.contains("x18"));
    let plain = "aarch64 arm64-eabi aarch64-none-elf aarch64--linux-gnueabihf aarch64-alpine-linux-musl \
                 aarch64-unknown-linux5.10.0-gnu2.31.0 aarch64-redhat-linux aarch64-unknown-freebsd14.1";
    for triple in plain.split(' ') {
        assert!(uses_x18(Compiler::new().target(triple)).unwrap(), "{triple}");
        assert!(!uses_x18(Compiler::new().target(triple).features("+reserve-x18")).unwrap(), "{triple}");
    }
    for triple in ["aarch64-linux-android", "aarch64-unknown-linux-android35", "aarch64-apple-darwin23.1.0"] {
        assert!(!uses_x18(Compiler::new().target(triple)).unwrap(), "{triple}");
    }
    let refused = "aarch64-linux-ohos aarch64-unknown-fuchsia \
                   arm64-apple-ios17 arm64-apple-ios17-macabi arm64-apple-tvos-simulator arm64e-apple-macosx \
                   aarch64-linux-pauthtest aarch64-linux-gnu_ilp32 aarch64-unknown-openbsd arm64-apple-none-macho";
    for triple in refused.split(' ') {
        let error = uses_x18(Compiler::new().target(triple)).unwrap_err();
        assert!(error.message.contains(&format!("`{triple}` is not supported")), "{error}");
    }
}

#[test]
fn android_has_thread_locals_from_level_29() {
    let ir = "@count = thread_local global i32 0";
    assert!(assembly(&Compiler::new().target("aarch64-linux-android29"), ir).unwrap().contains(".tbss"));
    for triple in ["aarch64-linux-android", "aarch64-linux-android28"] {
        let error = assembly(&Compiler::new().target(triple), ir).unwrap_err();
        assert!(error.message.contains("`count` needs Android's API level 29"), "{error}");
    }
}

#[test]
fn a_feature_that_changes_the_conventions_is_refused() {
    for feature in ["+tpidr-el1", "+tpidrro-el0", "+call-saved-x9", "+reserve-lr-for-ra", "+tagged-globals"] {
        let error = assembly(&Compiler::new().target(LINUX).features(feature), "").unwrap_err();
        assert!(error.message.contains(&format!("`{feature}` is not supported")), "{error}");
    }
}

#[test]
fn each_core_has_the_name_and_the_extensions_that_clang_gives_it() {
    for cpu in Cpu::all() {
        let ir =
            String::from_utf8(clang(LINUX, &format!("-mcpu={} -S -emit-llvm", cpu.name()), "void f() {}")).unwrap();
        let list = ir.split_once(r#""target-features"=""#).unwrap().1.split('"').next().unwrap();
        assert_eq!(cpu.features(), Features::empty().apply(list), "{}", cpu.name());
        let written = ir.split_once(r#""target-cpu"=""#).unwrap().1.split('"').next().unwrap();
        assert!(Cpu::from_name(written).is_some_and(|same| std::ptr::eq(same.model(), cpu.model())), "{written}");
    }
}

#[test]
fn tuning_chooses_the_timings_and_not_the_instructions() {
    let source =
        "float dot(float *a, float *b, int n) { float s = 0; for (int i = 0; i < n; i++) s += a[i] * b[i]; return s; }
                  int next(int *p) { return __atomic_add_fetch(p, 1, 5); }";
    let code = |flags: &str| {
        let text = assembly(&Compiler::new(), &cxx(LINUX, &format!("-ffast-math {flags}"), source)).unwrap();
        let (dot, next) = text.split_once("_Z4nextPi:").unwrap();
        (dot.split_once("_Z3dotPfS_i:").unwrap().1.to_owned(), next.contains("ldaddal"))
    };
    let generic = code("-mcpu=generic").0;
    for (core, nearest) in [("cortex-a55", "cortex-a53"), ("grace", "neoverse-v2"), ("apple-m4", "apple-m1")] {
        let expected = code(&format!("-mcpu={nearest}")).0;
        assert_ne!(expected, generic, "{nearest}");
        assert_eq!(code(&format!("-mcpu={core} -mtune=generic")), (expected.clone(), true));
        assert_eq!(code(&format!("-mtune={core}")), (expected, false));
    }
}

#[test]
fn calls_can_bypass_the_procedure_linkage_table() {
    let source = r#"
        #include <stdlib.h>
        #include <string.h>
        char from[999] = "41", to[999];
        volatile int count = 999;
        __attribute__((noinline)) long parse() { return strtol(to, 0, 10); }
        int main() { memcpy(to, from, count); return parse() != 41; }"#;
    let built = Built::new(&cxx(LINUX, "-fno-plt", source), LINUX, false);
    assert!(built.text().contains(":got:memcpy") && built.text().contains("bl\t_Z5parsev"), "{}", built.text());
    assert!(built.text().contains("\tbr\t") && !built.text().contains("bl\tmemcpy"), "{}", built.text());
    built.runs();
}

#[test]
fn system_registers_hints_and_caches_are_within_reach() {
    let source = r#"
        #include <arm_acle.h>
        #include <sys/mman.h>
        #pragma STDC FENV_ACCESS ON
        register unsigned long stack asm("sp");
        const unsigned long upwards = 1 << 22, inexact = 1 << 4;
        __attribute__((noinline)) bool rounds(double a, double b) {
            double nearest = a / b;
            __arm_wsr64("fpcr", upwards);
            double above = a / b;
            bool is_set = __arm_rsr("3:3:4:4:0") == upwards;
            __arm_wsr("S3_3_C4_C4_0", 0);
            __arm_wsr64("fpsr", 0);
            double again = a / b;
            return is_set && __arm_rsr64("FPSR") == inexact && above > nearest && again == nearest;
        }
        __attribute__((noinline)) void set_stack(unsigned long to) { stack = to; }
        int main() {
            auto code = (unsigned *)mmap(0, 8, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANON, -1, 0);
            code[0] = 0x528000e0, code[1] = 0xd65f03c0;  // mov w0, #7; ret
            __builtin___clear_cache((char *)code, (char *)(code + 2));
            __pld(code), __pldx(1, 2, 1, code), __pli(code), __plix(1, 0, code);
            __yield(), __sevl(), __wfe(), __sev(), __nop(), __dmb(11), __dsb(15), __isb(15);
            if (code[1] == 0) __wfi();
            unsigned long before = stack, ticks = __arm_rsr64("cntvct_el0");
            set_stack(before - 32);
            unsigned long moved = stack;
            set_stack(before);
            return ((int (*)())code)() != 7 || !rounds(1, 3) || moved != before - 32 || __arm_rsr64("cntvct_el0") < ticks
                || __arm_rsrp("tpidr_el0") != __builtin_thread_pointer();
        }"#;
    let ir = cxx(LINUX, "-w", source);
    let built = Built::new(&ir, LINUX, false);
    for operation in ["#0,", "#21,", "#8,", "#10,"] {
        assert!(built.text().contains(&format!("prfm\t{operation}")), "{operation}");
    }
    built.runs();
    let printed = Compiler::new().compile(&ir, Emit::Ir).unwrap().bytes;
    crate::run(crate::Tool::Llvm("llvm-as"), &[&"-disable-output"], &printed);
    Built::new(str::from_utf8(&printed).unwrap(), LINUX, false).runs();
}

#[test]
fn a_register_that_cannot_be_reached_is_refused() {
    let cases = [
        (r#"__builtin_arm_rsr64("nonesuch")"#, "the register `nonesuch` is not supported"),
        (r#"__builtin_arm_wsr64("cntvct_el0", 1)"#, "`cntvct_el0` cannot be written"),
    ];
    for (call, expected) in cases {
        let error = assembly(&Compiler::new(), &cxx(LINUX, "-w", &format!("void f() {{ {call}; }}"))).unwrap_err();
        assert!(error.message.contains(expected), "{error}");
    }
}
