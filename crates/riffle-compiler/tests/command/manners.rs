//! Flags, streams, help and suggestions.

use std::process::Stdio;

use crate::{Desk, KERNEL, printed};

fn desk() -> Desk {
    Desk::new().with("in.ll", KERNEL)
}

#[test]
fn the_name_of_the_output_implies_its_kind() {
    let desk = desk();
    for (line, output, start) in [
        ("compile in.ll -o a.o", "a.o", "\x7fELF"),
        ("compile in.ll -o a.ll", "a.ll", "target triple"),
        ("compile in.ll -o a.s", "a.s", "\t."),
        ("compile in.ll --emit obj", "in.o", "\x7fELF"),
        ("compile in.ll --emit asm -o b.o", "b.o", "\t."),
    ] {
        desk.run(&format!("{line} --target aarch64-linux-gnu"));
        assert!(desk.read(output).starts_with(start), "{line}");
    }
}

#[test]
fn a_dash_is_the_standard_stream() {
    let desk = desk();
    for line in ["compile - -o -", "llc", "llc -O3 -mtriple aarch64 -mattr -sve --mcpu=neoverse-n1 -filetype=asm -"] {
        let output = desk.command(line).stdin(std::fs::File::open(desk.path("in.ll")).unwrap()).output().unwrap();
        assert!(printed(output, 0).contains("\tret"), "{line}");
    }
}

#[test]
fn an_error_shows_its_place_without_colour() {
    let desk = Desk::new().with("in.ll", KERNEL.replace("%x, 3", "%z, 3"));
    desk.refuse(
        "compile in.ll",
        "error: `%z` is not defined\n --> in.ll:4:16\n  |\n4 |   %y = mul i32 %z, 3\n  |                ^\n",
    );
}

#[test]
fn a_mistyped_name_gets_a_suggestion() {
    let desk = desk();
    desk.refuse("compile in.ll --cpu neoverse-m1", "did you mean `neoverse-n1`?");
    desk.refuse("llc in.ll -mcpu=pentium", "the choices are generic, ");
    desk.refuse("opt in.ll -passes=slp-vectoriser", "did you mean `slp-vectorizer`?");
    assert!(desk.run("opt -passes=help").contains("\nslp-vectorizer\n"));
    desk.refuse("run in.ll 'gröse(1)'", "did you mean `größe`?");
    for (line, meant) in [
        ("compile in.ll --remark", "--remarks"),
        ("opt -pases=verify", "--passes"),
        ("compiel", "'compile'"),
        ("compile in.ll -mcpu=neoverse-n1", "'--cpu'"),
        ("in.ll", "'compile'"),
    ] {
        assert!(printed(desk.command(line).output().unwrap(), 2).contains(meant), "{line}");
    }
}

#[test]
fn help_has_examples_and_shells_have_completions() {
    let desk = desk();
    for subcommand in " compile opt llc explain cost shuffle run check cc c++ links completions".split(' ') {
        assert!(desk.run(&format!("{subcommand} --help")).contains("Example"), "{subcommand}");
    }
    for shell in ["bash", "zsh", "fish"] {
        assert!(desk.run(&format!("completions {shell}")).contains("time-passes"), "{shell}");
    }
}

#[test]
fn a_closed_pipe_is_met_with_silence() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let desk = desk();
    for (line, status) in [("compile in.ll", 0), ("cc -dumpmachine", 1)] {
        let closed = Stdio::from(writer.try_clone().unwrap());
        assert_eq!(printed(desk.command(line).stdout(closed).output().unwrap(), status), "", "{line}");
    }
}

#[test]
fn the_passes_can_be_watched() {
    let desk = desk();
    let dump = desk.run("opt in.ll -passes='function(slp-vectorizer),verify' -print-after-all -disable-output");
    assert!(dump.contains("; *** After slp-vectorizer on @größe ***\ndefine i32"), "{dump}");
    let dump = desk.run("llc in.ll -print-after-all -filetype=null");
    for (pass, add) in [("lower", " = add.w %x"), ("allocate", "x0 = add.w x0, x0"), ("emit", "add\tw0, w0, w0")] {
        let section = dump.split("; *** After ").find(|section| section.starts_with(pass));
        assert!(section.is_some_and(|section| section.contains(add)), "{pass} in {dump}");
    }
    let times = desk.run("compile in.ll --time-passes -o out.o");
    assert!(["parse", "lower", "total"].iter().all(|pass| times.contains(&format!("%  {pass}\n"))), "{times}");
}

#[test]
fn compile_overrules_optnone_and_opt_obeys_it() {
    let desk = Desk::new().with("in.ll", "define i32 @f(i32 %x) noinline optnone {\n%y = add i32 %x, 0\nret i32 %y\n}");
    let compiled = desk.run("compile in.ll --emit ir --remarks");
    assert!(
        compiled.contains("ret i32 %x") && compiled.contains("in.ll:1: remark: in `f`: optimised although"),
        "{compiled}"
    );
    assert!(desk.run("opt in.ll -passes='default<O3>' -S").contains("ret i32 %y"));
}

#[test]
fn run_prints_the_result_and_what_changed() {
    let desk = Desk::new().with("in.ll", include_str!("../../../riffle-text/tests/files/text/calls.ll"));
    assert_eq!(desk.run("run in.ll 'dot([1,2,3], [4,5,6], 3)'"), "32\n");
    assert_eq!(desk.run("run in.ll 'scale([1.5, 2], -2)'"), "%0+4\n%0 = [-3.0, 2.0]\n");
    let blend = Desk::new().with("in.ll", include_str!("../../../../examples/blend.ll"));
    for (buffers, shown) in [("[255, 0], [0, 100]", "[200, 22]"), ("[-1, 0], [0, 100]", "[-56, 22]")] {
        assert_eq!(blend.run(&format!("run in.ll 'blend({buffers}, 2, 200)'")), format!("void\n%1 = {shown}\n"));
    }
    desk.refuse("run in.ll 'dot([1], [4])'", "takes 3 arguments, not 2");
    desk.refuse("run in.ll 'dot([1], [0.5], 1)'", "`0.5` is no value of type `i32`");
    desk.refuse("run in.ll --interpret 'dot([1], [4], 2)'", "undefined behaviour");
}
