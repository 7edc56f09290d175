//! Files as people have them, and what is the same in every compilation.

use std::fmt::Write;
use std::process::Command;

use riffle::{Compiler, Emit};
use riffle_pipeline::{Event, Pipeline, Settings};

use crate::{Desk, KERNEL, printed};

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(unit).collect()
}

#[test]
fn every_way_of_saving_a_file_gives_the_same_code() {
    let clean = Desk::new().with("größe.ll", KERNEL).run("compile größe.ll");
    assert!(clean.contains("größe") && clean.contains("ret"), "{clean}");
    let variants = [
        KERNEL.replace('\n', "\r\n").into_bytes(),
        KERNEL.replace('\n', "\r").into_bytes(),
        format!("\u{feff}{KERNEL}").into_bytes(),
        KERNEL.replace(' ', "\t").into_bytes(),
        KERNEL.trim_end().into(),
        KERNEL.replace('\n', "  \n\n").into_bytes(),
        utf16(&KERNEL.replace('\n', "\r\n"), u16::to_le_bytes),
        utf16(KERNEL, u16::to_be_bytes),
    ];
    for variant in variants {
        assert_eq!(Desk::new().with("größe.ll", variant).run("compile größe.ll"), clean);
    }
}

#[test]
fn a_file_that_is_not_ir_is_told_what_it_is() {
    let mistakes: [(&[u8], &str); 8] = [
        (b"#include <stdio.h>\nint main() {}\n", "this looks like C"),
        (b"BC\xc0\xde5\x14\0\0", "llvm-dis"),
        (b"\x7fELF\x02\x01\x01", "compiled code"),
        (b"\n; gr\xf6\xdfe\n", "line 2 is not valid UTF-8"),
        (b"\xff\xfe\n\0d\0e", "line 2 is not valid UTF-16"),
        (b"d\0e\0f\0", "UTF-16 without a byte-order mark"),
        (&KERNEL.as_bytes()[..KERNEL.len() - 8], "is it truncated?"),
        (b"target triple = \"riscv64-linux-gnu\"", "`--target`"),
    ];
    for (contents, cause) in mistakes {
        let desk = Desk::new().with("in.ll", contents).with("out.o", "precious");
        desk.refuse("compile in.ll -o out.o", cause);
        assert_eq!(desk.read("out.o"), "precious");
    }
}

#[test]
fn another_architecture_is_compiled_when_a_target_is_given() {
    let desk = Desk::new().with("in.ll", format!("target triple = \"x86_64-pc-linux-gnu\"\n{KERNEL}"));
    assert!(desk.run("compile in.ll --target aarch64-linux-gnu").contains("w0"));
}

#[test]
fn a_feature_that_forbids_what_riffle_does_is_refused() {
    let desk = Desk::new().with("in.ll", KERNEL.replace(") {", ") \"target-features\"=\"+crc,-neon\" {"));
    desk.refuse("llc in.ll", "`-neon` is not supported");
    desk.refuse("llc in.ll -mattr=+neon,+strict-align", "`+strict-align` is not supported");
    desk.run("llc in.ll -mattr=+neon,-reserve-x20");
}

#[test]
fn an_output_that_cannot_be_written_is_an_error() {
    let desk = Desk::new().with("in.ll", KERNEL);
    desk.refuse("compile missing.ll", "cannot read `missing.ll`");
    desk.refuse("compile in.ll -o no/such/folder.s", "cannot write `no/such/folder.s`");
    desk.refuse("compile in.ll -o ./in.ll", "is the input");
    assert_eq!(desk.read("in.ll"), KERNEL);
    if cfg!(target_os = "linux") {
        desk.refuse("compile in.ll -o /dev/full", "No space left");
    }
}

#[test]
fn any_number_of_threads_gives_the_same_bytes() {
    let kernel = include_str!("../../../riffle-text/tests/files/text/calls.ll");
    let mut text = String::new();
    for copy in 0..60 {
        let renamed = kernel.replace(" @", &format!(" @copy{copy}."));
        writeln!(text, "{renamed}define [{copy} x i8] @own{copy}() {{\nret [{copy} x i8] zeroinitializer, !inline !{{i32 {copy}}}\n}}").unwrap();
    }
    for emit in [Emit::Object, Emit::Ir] {
        let [one, many] = [1, 4].map(|threads| Compiler::new().threads(threads).compile(&text, emit).unwrap().bytes);
        assert!(one == many, "{emit:?} differs");
    }
}

#[test]
fn a_panic_names_its_pass_and_function() {
    let settings = Settings::default();
    let (pipeline, mut module) = Pipeline::read(&settings, KERNEL, None).unwrap();
    let error = pipeline.run_pass("faulty", &mut module, |_, _| panic!("a planted panic")).unwrap_err();
    assert!(error.internal);
    assert!(
        error.message.starts_with("internal error in `faulty` on `@größe`: a planted panic")
            && error.message.contains("report"),
        "{error}"
    );
}

#[test]
fn a_panic_inside_the_scalar_optimizer_names_its_pass_too() {
    let observer = |event: Event<'_>| assert!(event.pass != "instcombine", "a planted panic");
    let settings = Settings::default();
    let (pipeline, mut module) = Pipeline::read(&settings, KERNEL, Some(&observer)).unwrap();
    let error = pipeline.optimise(&mut module).unwrap_err();
    assert!(error.message.starts_with("internal error in `instcombine` on `@größe`: a planted panic"), "{error}");
}

/// The limit on a file's size stands in for a disk that fills up part of the way through.
#[cfg(unix)]
#[test]
fn a_full_disk_leaves_the_old_output_and_nothing_else() {
    let desk = Desk::new()
        .with("in.ll", "@g = global {[99999 x i8], i8} {[99999 x i8] undef, i8 1}")
        .with("out.o", "precious");
    let script = "ulimit -f 8; exec \"$0\" compile in.ll -o out.o";
    let mut shell = Command::new("sh");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_riffle")]).current_dir(desk.path("."));
    assert!(printed(shell.output().unwrap(), 1).contains("cannot write `out.o`"));
    assert_eq!(desk.read("out.o"), "precious");
    assert_eq!(std::fs::read_dir(desk.path(".")).unwrap().count(), 2);
}

#[test]
fn an_odd_name_stays_a_name_in_json_and_on_the_command_line() {
    for name in ["a b", "-a", "a\"b", "a\\b", "$(a);", "</script>", "f(1)", "@a", " a"] {
        let escaped: String = name.bytes().map(|byte| format!("\\{byte:02X}")).collect();

        let text =
            include_str!("../../../../examples/slp_reduction.ll").replace("@weighted_sum", &format!("@\"{escaped}\""));
        let desk = Desk::new().with("-in $a.ll", text);
        let report: serde_json::Value = serde_json::from_str(&desk.run("explain --json './-in $a.ll'")).unwrap();
        assert!(report.to_string().contains(&serde_json::Value::from(name).to_string()), "{name}: {report}");
        let call = format!("{name}([1; 8], [2; 8])");
        let result = desk.command("run -- '-in $a.ll'").arg(call).output().unwrap();
        assert_eq!(printed(result, 0).trim(), "16.0");
    }
}

#[test]
fn what_an_assembler_would_change_is_refused_as_text_and_kept_in_an_object() {
    for text in ["@g = global i32 5, section \".rodata\"", "define void @.eh_frame() {\nret void\n}"] {
        let desk = Desk::new().with("in.ll", text);
        desk.refuse("compile in.ll", "ask for an object file");
        desk.run("compile in.ll -o out.o");
    }
}
