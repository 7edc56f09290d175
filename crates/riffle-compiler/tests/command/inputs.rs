//! Files as people have them, and inputs at and past the limits.

use std::fmt::Write;

use riffle::internal::{Pipeline, Settings};
use riffle::{Compiler, Emit};

use crate::{Desk, KERNEL};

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
    let mistakes: [(&[u8], &str); 7] = [
        (b"#include <stdio.h>\nint main() {}\n", "this looks like C"),
        (b"BC\xc0\xde5\x14\0\0", "llvm-dis"),
        (b"\x7fELF\x02\x01\x01", "compiled code"),
        (b"\n; gr\xf6\xdfe\n", "line 2 is not valid UTF-8"),
        (b"d\0e\0f\0", "UTF-16 without a byte-order mark"),
        (&KERNEL.as_bytes()[..KERNEL.len() - 8], "is it truncated?"),
        (b"target triple = \"x86_64-pc-linux-gnu\"", "`--target`"),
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

/// Compiles on a thread with the stack that Rust gives one by default.
fn compile_on_a_small_stack(text: String) -> Result<Vec<u8>, riffle::Error> {
    let compile = move || Compiler::new().threads(1).object(&text);
    std::thread::Builder::new().stack_size(2 << 20).spawn(compile).unwrap().join().unwrap()
}

/// Modules that nest in each way that the text allows.
fn nests(depth: usize) -> [String; 5] {
    let wrap = |open: &str, core: &str, close: &str| open.repeat(depth) + core + &close.repeat(depth);
    let chain: String =
        (0..depth / 2).fold(String::new(), |chain, level| chain + &format!("%t{level} = type {{ %t{} }}\n", level + 1));
    [
        format!("@g = global {} zeroinitializer", wrap("[1 x ", "i8", "]")),
        format!("@g = global ptr {}", wrap("getelementptr (i8, ptr ", "@g", ", i64 1)")),
        format!(
            "@g = global i8 0\ndefine i64 @f() {{\nret i64 {}\n}}",
            wrap("xor (i64 ", "ptrtoint (ptr @g to i64)", ", i64 1)")
        ),
        format!("!0 = {}", wrap("!{", "", "}")),
        format!("{chain}%t{} = type i8\ndefine %t0 @f(ptr %p) {{\n%v = load %t0, ptr %p\nret %t0 %v\n}}", depth / 2),
    ]
}

#[test]
fn nesting_within_the_limit_fits_a_small_stack() {
    for text in nests(riffle_text::MAX_NESTING as usize - 2) {
        assert!(!compile_on_a_small_stack(text).unwrap().is_empty());
    }
}

#[test]
fn what_is_past_a_limit_is_refused_by_name() {
    let deep = nests(20_000).map(|text| (text, "nests deeper than the limit"));
    let large = [
        ("@g = global i4097 0", "from 1 to 4096 bits"),
        ("@g = global <4097 x i8> poison", "from 1 to 4096 lanes"),
        ("@g = global [4294967297 x i8] zeroinitializer", "larger than the limit"),
        ("@g = global [4294967296 x [4294967296 x i64]] zeroinitializer", "larger than the limit"),
        ("define void @f(ptr %p) {\nstore [16385 x i8] zeroinitializer, ptr %p\nret void\n}", "larger than the limit"),
        ("%t = type { %t }\n@g = global %t undef", "contains itself"),
    ];
    for (text, cause) in deep.into_iter().chain(large.map(|(text, cause)| (text.to_owned(), cause))) {
        let error = compile_on_a_small_stack(text).unwrap_err();
        assert!(error.message.contains(cause) && error.line > 0 && !error.internal, "{error}");
    }
}

#[test]
fn any_number_of_threads_gives_the_same_bytes() {
    let kernel = include_str!("../files/text/calls.ll");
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
