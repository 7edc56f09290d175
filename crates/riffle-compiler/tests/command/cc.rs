//! `riffle cc` and `riffle c++` in the ways that builds use a compiler.

use std::process::Command;

use riffle::internal::tools;

use crate::{Desk, printed};

const SUM: &str =
    "#include \"sum.h\"\nint sum(const int *a, int n) { int s = START; while (n--) s += *a++; return s; }\n";
const MAIN: &str =
    "#include <stdio.h>\n#include \"sum.h\"\nint main(void) { int a[] = {1, 2, 3}; printf(\"%d\\n\", sum(a, 3)); }\n";

/// Only static programs run under QEMU without further setting up.
const LINK: &str = if cfg!(target_arch = "aarch64") { "" } else { "-static" };

fn project() -> Desk {
    Desk::new().with("sum.h", "int sum(const int *, int);\n").with("sum.c", SUM).with("main.c", MAIN)
}

fn execute(desk: &Desk, program: &str) -> String {
    printed(tools::runner(&desk.path(program), None).unwrap().output().unwrap(), 0)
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
    assert_eq!(desk.run("cc -MM sum.c"), "sum.o: sum.c sum.h\n");
}

#[test]
fn probes_get_answers() {
    let desk = project();
    assert!(desk.run("cc --version").starts_with("riffle "));
    assert!(desk.run("cc -DSTART=7 -E sum.c").contains("int s = 7;"));
    assert!(desk.run("cc -dumpmachine").starts_with(&tools::HOST_TRIPLE[..5]));
    desk.refuse("cc -c sum.c", "undeclared identifier 'START'");
    desk.refuse("cc -c -fno-such-flag main.c", "-fno-such-flag");
    assert!(!desk.path("sum.o").exists());
}

#[test]
fn a_flag_that_changes_meaning_is_honoured_or_refused() {
    let desk = project();
    for flag in [
        "-fsanitize=address",
        "--coverage",
        "-pg",
        "-mgeneral-regs-only",
        "-mcmodel=large",
        "-mstrict-align",
        "-ffixed-x20",
        "-ffixed-x18",
    ] {
        desk.refuse(&format!("cc -c main.c {flag}"), &format!("cannot honour `{flag}`"));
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
