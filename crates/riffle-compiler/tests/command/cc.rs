//! `riffle cc` and `riffle c++` in the ways that builds use a compiler.

use std::process::Command;

use riffle_pipeline::Architecture::{Aarch64, X86_64};
use riffle_pipeline::tools;

use crate::{Desk, printed};

const SUM: &str =
    "#include \"sum.h\"\nint sum(const int *a, int n) { int s = START; while (n--) s += *a++; return s; }\n";
const MAIN: &str =
    "#include <stdio.h>\n#include \"sum.h\"\nint main(void) { int a[] = {1, 2, 3}; printf(\"%d\\n\", sum(a, 3)); }\n";

/// Only static programs run under QEMU without further setting up.
const LINK: &str = if cfg!(target_arch = "aarch64") { "" } else { "-static" };

const LINUX: &str = "--target=aarch64-linux-gnu";

fn project() -> Desk {
    Desk::new().with("sum.h", "int sum(const int *, int);\n").with("sum.c", SUM).with("main.c", MAIN)
}

fn execute(desk: &Desk, program: &str) -> String {
    printed(tools::runner(Aarch64, &desk.path(program), None).unwrap().output().unwrap(), 0)
}

#[test]
fn sources_objects_and_response_files_link_together() {
    let desk = project().with("flags", "-O2 -g -fstack-protector-strong\r\n-D 'START=(40 - 4)'\n");
    desk.run("cc @flags -Wall -Werror -c sum.c");
    desk.run(&format!("cc main.c sum.o -lm {LINK} -o program"));
    assert_eq!(execute(&desk, "program"), "42\n");
    assert!(!desk.run("cc @flags -S sum.c -o -").contains("addrsig"), "clang generated the code");
}

#[test]
fn cxx_is_reached_through_its_link() {
    let source =
        "#include <cstdio>\nint main() { try { throw 42; } catch (int caught) { std::printf(\"%d\\n\", caught); } }\n";
    let desk = Desk::new().with("main.cpp", source);
    desk.run("links .");
    desk.run("links .");
    let mut link = Command::new(desk.path("riffle-c++"));
    printed(
        link.current_dir(desk.path("")).args(format!("-O2 main.cpp {LINK}").split_whitespace()).output().unwrap(),
        0,
    );
    assert_eq!(execute(&desk, "a.out"), "42\n");
}

#[test]
fn a_function_that_exists_only_inline_links_without_optimization() {
    let source = "extern inline __attribute__((always_inline, gnu_inline)) int zero(void) { return 0; }\nint main() { return zero(); }";
    let desk = Desk::new().with("main.c", source);
    desk.run(&format!("cc -O0 main.c {LINK}"));
    assert_eq!(execute(&desk, "a.out"), "");
}

#[test]
fn dependencies_name_the_object() {
    let desk = project();
    desk.run("cc -DSTART=0 -MMD -c sum.c -o built.o");
    assert_eq!(desk.read("built.d"), "built.o: sum.c sum.h\n");
    desk.run("cc -DSTART=0 -MMD -MT target -MF list -c sum.c");
    assert_eq!(desk.read("list"), "target: sum.c sum.h\n");
    desk.run("cc -DSTART=0 -Wp,-MMD,passed.d -c sum.c -o out.o");
    assert_eq!(desk.read("passed.d"), "out.o: sum.c sum.h\n");
    assert_eq!(desk.run("cc -MM sum.c"), "sum.o: sum.c sum.h\n");
}

#[test]
fn probes_get_answers() {
    let desk = project();
    let version = desk.run("cc --version");
    assert!(version.lines().next().unwrap().contains("clang version"), "builds choose flags by the first number");
    assert!(version.ends_with(concat!("riffle ", env!("CARGO_PKG_VERSION"), "\n")), "{version}");
    assert!(desk.run("cc -DSTART=7 -E sum.c").contains("int s = 7;"));
    assert!(desk.run("cc -dumpmachine").starts_with(&tools::triple(Aarch64)[..5]));
    desk.refuse("cc -c sum.c", "undeclared identifier 'START'");
    desk.refuse("cc -c -fno-such-flag main.c", "-fno-such-flag");
    assert!(!desk.path("sum.o").exists());
}

#[test]
fn a_flag_that_changes_meaning_is_honoured_or_refused() {
    let desk = project();
    for (flag, cause) in [
        ("-fsanitize=address", "`-fsanitize=address`"),
        ("--coverage", "cannot honour"),
        ("-pg", "`-pg`"),
        ("-mgeneral-regs-only", "uses the vector registers"),
        ("-fno-pic -mcmodel=large", "`-mcmodel=large`"),
        ("-mstrict-align", "`+strict-align`"),
        ("-ffixed-x20", "`+reserve-x20`"),
        ("-fstack-usage", "`-fstack-usage`"),
        ("-Xclang -fsplit-stack", "`-fsplit-stack`"),
        ("-mllvm -inline-threshold=0", "`-mllvm`"),
        ("-emit-llvm", "`-emit-llvm`"),
    ] {
        // A build tries a flag on a file without functions.
        desk.refuse(&format!("cc {LINUX} -c -x c /dev/null -o probe.o {flag}"), cause);
    }
    let assembly =
        |flags: &str| desk.run(&format!("cc --target=aarch64-linux-gnu -DSTART=0 -O2 -S sum.c -o - {flags}"));
    assert!(assembly("").contains(".4s"));
    assert!(!assembly("-fno-tree-vectorize").contains(".4s"));
    assert!(assembly("-ffunction-sections").contains(".text.sum"));
}

#[test]
fn the_other_subcommands_take_c() {
    let desk = project();
    let remarks = desk.run("compile sum.c -X -DSTART=0 --remarks -o sum.o");
    assert!(remarks.starts_with("sum.c:2:") && remarks.contains("[loop-vectorize]"), "{remarks}");
    assert_eq!(desk.run("run sum.c -X -DSTART=1 'sum([1, 2, 3], 3)'"), "7\n");
    assert!(desk.run("check sum.c -X -DSTART=0 --inputs 5").ends_with("1 right, 0 wrong, 0 not exercised\n"));
}

#[test]
fn features_reach_the_preprocessor() {
    let desk = Desk::new().with("in.c", "int has_sha3 = __ARM_FEATURE_SHA3;\n");
    desk.run("compile in.c --features +sha3");
    desk.refuse("compile in.c", "__ARM_FEATURE_SHA3");
}

#[test]
fn a_flag_keeps_its_separate_value() {
    let desk = project().with("start.h", "#define START 0\n");
    desk.run("cc -c sum.c --include start.h --include-directory . -iframework . -cxx-isystem . --output=wanted.o");
    assert!(desk.path("wanted.o").exists() && !desk.path("sum.o").exists());
    let apple = "--target=arm64-apple-macosx11 -fuse-ld=lld -nostdlib -dynamiclib -Wno-incompatible-sysroot";
    desk.run(&format!("cc {apple} -DSTART=0 sum.c -undefined dynamic_lookup -current_version 1.2.0 -o sum.dylib"));
    assert!(desk.path("sum.dylib").exists());
}

#[test]
fn records_are_named_after_the_output() {
    let desk = project();
    desk.run("cc -O2 -DSTART=0 -c sum.c -o x.o -MJ entry.json -ftime-trace -fsave-optimization-record");
    let json = |name: &str| serde_json::from_str::<serde_json::Value>(desk.read(name).trim_end_matches(",\n")).unwrap();
    let entry = json("entry.json");
    assert_eq!((entry["file"].as_str(), entry["output"].as_str()), (Some("sum.c"), Some("x.o")));
    assert!(!entry.to_string().contains("emit-llvm"));
    let trace = json("x.json").to_string();
    assert!(trace.contains("\"Total Frontend\"") && trace.contains("\"loop-vectorize\""), "{trace}");
    let record = desk.read("x.opt.yaml");
    assert!(record.starts_with("--- !Passed\n") && record.contains("File: 'sum.c', Line: 2"), "{record}");
}

#[test]
fn remarks_are_picked_by_pass() {
    let desk = project();
    let said = |flag: &str| desk.run(&format!("cc -O2 -DSTART=0 -c sum.c {flag}"));
    for flag in ["--remarks", "-Rpass=loop-vectorize", "'-Rpass=.*'", "-Rpass"] {
        assert!(said(flag).starts_with("sum.c:2:"), "{flag}");
    }
    assert_eq!(said("-Rpass=inline"), "");
    assert_eq!(said("-Rpass-missed=loop"), "");
}

#[test]
fn saved_assembly_is_riffles() {
    let desk = project();
    desk.run(&format!("cc -O2 -DSTART=36 -save-temps main.c sum.c {LINK} -o program"));
    assert_eq!(execute(&desk, "program"), "42\n");
    assert!(desk.read("sum.i").contains("int s = 36;"));
    assert!(desk.read("sum.s").contains(".4s") && !desk.read("sum.s").contains("addrsig"));
}

#[test]
fn tuning_and_outline_atomics_reach_the_back_end() {
    let dot =
        "float dot(float *a, float *b, int n) { float s = 0; for (int i = 0; i < n; i++) s += a[i] * b[i]; return s; }";
    let desk = Desk::new().with("dot.c", dot).with("add.c", "int add(int *p) { return __atomic_fetch_add(p, 1, 5); }");
    let assembly = |line: &str| desk.run(&format!("cc {LINUX} -O2 -ffast-math -S -o - {line}"));
    assert_ne!(assembly("dot.c -mtune=neoverse-v2"), assembly("dot.c -mtune=cortex-a53"));
    assert!(assembly("add.c -moutline-atomics").contains("__aarch64_ldadd4_acq_rel"));
    assert!(assembly("add.c -mno-outline-atomics").contains("ldaxr"));
}

#[test]
fn a_chip_is_known_by_its_own_name() {
    let desk = Desk::new().with("in.c", "int has_i8mm = __ARM_FEATURE_MATMUL_INT8;\n");
    desk.run("compile in.c --cpu graviton3");
    desk.run(&format!("cc {LINUX} -mcpu=graviton4 -mtune=altra -c in.c"));
    desk.run(&format!("cc {LINUX} -mcpu=graviton2+i8mm -c in.c"));
    desk.refuse(&format!("cc {LINUX} -mcpu=graviton2 -c in.c"), "__ARM_FEATURE_MATMUL_INT8");
}

#[test]
fn portable_code_takes_its_neon_path() {
    let source =
        "#if __ARM_FEATURE_SVE || __ARM_FEATURE_SVE2 || __ARM_FEATURE_SME || !__ARM_FEATURE_DOTPROD\n#error\n#endif\n";
    let desk =
        Desk::new().with("in.c", source).with("in.S", "#if __ARM_FEATURE_SVE\nptrue p0.b\n#else\n#error\n#endif\n");
    for flag in ["-mcpu=neoverse-v2", "-march=armv9-a", "-march=armv8.4-a+sve2+sme"] {
        desk.run(&format!("cc {LINUX} {flag} -c in.c"));
        desk.run(&format!("cc {LINUX} {flag} -E in.c"));
        desk.run(&format!("cc {LINUX} {flag} -c in.S"));
    }
    desk.run("compile in.c --cpu neoverse-v2");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "x86-64 code runs only on Linux")]
fn on_x86_the_floor_is_the_default() {
    let desk = project().with("in.c", "#if __AVX512F__ || !__AVX2__ || !__BMI2__\n#error\n#endif\n");
    let cc = |rest: &str| format!("cc --target=x86_64-linux-gnu -O2 -DSTART=36 -Werror {rest}");
    desk.run(&cc("-c main.c sum.c"));
    desk.run(&cc("-static main.o sum.o -o program"));
    assert_eq!(printed(tools::runner(X86_64, &desk.path("program"), None).unwrap().output().unwrap(), 0), "42\n");
    assert!(desk.run(&cc("-S sum.c -o -")).contains("%ymm"));
    for flags in ["", "-march=znver4", "-mavx512bw", "-march=skylake -mtune=znver3"] {
        assert_eq!(desk.run(&cc(&format!("-c in.c {flags}"))), "");
    }
    for flag in ["-march=x86-64", "-mno-avx2", "-mgeneral-regs-only"] {
        desk.refuse(&cc(&format!("-c -x c /dev/null -o probe.o {flag}")), "x86-64-v3");
    }
    desk.run("compile in.c --cpu icelake-server");
    desk.run("compile in.c --target x86_64-linux-gnu");
    assert!(desk.run("check sum.c -X -DSTART=0 --cpu x86-64-v3").ends_with("1 right, 0 wrong, 0 not exercised\n"));
}

const REFUSED_TWICE: &str = "int fine(int x) { return x + 1; }
int first(void *q) {
  return *(int *)__builtin_arm_irg(q, 0);
}
void *second(void *q) { return __builtin_arm_irg(q, 1); }
";

#[test]
fn errors_give_the_file_line_and_function() {
    let desk = Desk::new().with("in.c", REFUSED_TWICE);
    for flags in ["-O0", "-O2", "-O2 -g"] {
        let line = format!("cc {LINUX} -march=armv8.5-a+memtag -c in.c {flags}");
        let said = printed(desk.command(&line).output().unwrap(), 1);
        for part in ["in `first`", "in.c:3:", "in `second`", "in.c:5:"] {
            assert!(said.contains(part), "`{line}` said:\n{said}");
        }
    }
    assert!(!desk.path("in.o").exists());
}

#[test]
fn clang_takes_over_only_when_asked() {
    let sve = "#include <arm_sve.h>\nunsigned long width(void) { return svcntb(); }\n";
    let desk = project().with("in.c", REFUSED_TWICE).with("sve.c", sve);
    let desk = desk.with("pasted.c", "void set(void) { __asm__(\"ptrue p0.b\"); }\n");
    let line = |rest: &str| format!("cc {LINUX} -march=armv9-a+memtag -O2 -S -o out.s {rest}");
    desk.refuse(&line("sve.c"), "SVE");
    let refused = [("in.c", "in.c:3"), ("sve.c", "SVE"), ("main.c -pg", "-pg")];
    for (rest, cause) in refused.into_iter().chain([("sve.c -pg", "-pg"), ("pasted.c -pg", "-pg")]) {
        let said = printed(desk.command(&line(rest)).env("RIFFLE_FALLBACK", "1").output().unwrap(), 0);
        assert!(said.lines().count() == 1 && said.contains("warning") && said.contains(cause), "{said}");
        assert!(desk.read("out.s").contains("addrsig"), "clang generates the code");
        assert_eq!(desk.run(&line(&format!("{rest} --fallback"))), said);
    }
    assert_eq!(desk.run(&line("main.c --fallback")), "");
    assert!(!desk.read("out.s").contains("addrsig"), "Riffle generates the code");
}

#[test]
fn a_forbidden_call_counts_only_if_it_remains() {
    let source = "extern __attribute__((KIND(\"size too big\"))) void too_big(void);
static inline __attribute__((always_inline)) void check(int n) { if (__builtin_constant_p(n) && n > 4) too_big(); }
void entry(void) { check(SIZE); }
";
    let desk = Desk::new().with("in.c", source);
    let line = |rest: &str| format!("cc -O2 -c in.c {rest}");
    desk.refuse(&line("-DKIND=error -DSIZE=9"), "size too big");
    desk.refuse(&line("-DKIND=error -DSIZE=9"), "in.c:2:");
    desk.refuse(&line("-DKIND=warning -DSIZE=9 -Werror"), "size too big");
    assert!(!desk.path("in.o").exists());
    assert!(desk.run(&line("-DKIND=warning -DSIZE=9")).starts_with("warning: "));
    assert_eq!(desk.run(&line("-DKIND=warning -DSIZE=9 -Werror -Wno-attribute-warning")), "");
    assert_eq!(desk.run(&line("-DKIND=error -DSIZE=3")), "");
}

#[test]
fn what_only_a_constant_may_reach_is_gone_without_optimization() {
    let source = "__attribute__((error(\"no\"))) int forbidden(void); int nowhere(void);
int plain(int n) { return __builtin_constant_p(n) ? nowhere() : 1; }
int joined(int n) { if (__builtin_expect(!!(__builtin_constant_p(n) && n > 4), 0)) while (n--) forbidden(); return 2; }
int negated(int n) { if (!__builtin_constant_p(n) + 1 == 2) return 3; return forbidden(); }
int main(void) { return plain(9) + joined(9) + negated(9) - 6; }
";
    let desk = Desk::new().with("main.c", source);
    desk.run(&format!("cc -O0 -w main.c {LINK}"));
    assert_eq!(execute(&desk, "a.out"), "");
}

#[test]
fn a_large_frame_is_reported() {
    let desk = Desk::new().with("in.c", "void use(char *);\nvoid large(void) { char buffer[1000]; use(buffer); }\n");
    let said = desk.run("cc -O2 -c in.c -Wframe-larger-than=999");
    assert!(said.starts_with("warning: in `large`") && said.contains("in.c:2"), "{said}");
    desk.refuse("cc -O2 -c in.c -Wframe-larger-than=999 -Werror", "the limit is 999");
    assert_eq!(desk.run("cc -O2 -c in.c -Wframe-larger-than=1100"), "");
    assert_eq!(desk.run("cc -O2 -c in.c -Wframe-larger-than=999 -Wno-frame-larger-than"), "");
}

#[test]
fn standard_input_is_compiled_and_its_errors_are_placed() {
    let desk = Desk::new().with("in.c", REFUSED_TWICE).with("good.c", "int answer(void) { return 42; }\n");
    let from = |name: &str| {
        let mut command = desk.command(&format!("cc {LINUX} -march=armv8.5-a+memtag -O2 -S -o - -x c -"));
        command.stdin(std::fs::File::open(desk.path(name)).unwrap()).output().unwrap()
    };
    assert!(printed(from("good.c"), 0).contains("#42"));
    assert!(printed(from("in.c"), 1).contains("<stdin>:3"));
}
