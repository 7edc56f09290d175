//! The parser, the printer and the verifier together.

use riffle_ir::verify::verify_module;
use riffle_ir::{Constant, Error, GlobalKind, Module};
use riffle_text::{debug, parse, print};

/// One of each construct, spelled as the printer spells it.
const EVERYTHING: &str = include_str!("everything.ll");

fn read(text: &str) -> Result<Module, Error> {
    parse(text).and_then(|module| verify_module(&module).map(|()| module))
}

#[test]
fn what_the_printer_writes_comes_back_unchanged() {
    assert_eq!(print(&read(EVERYTHING).unwrap()), EVERYTHING);
}

#[test]
fn no_cut_or_damaged_text_panics() {
    for end in (0..EVERYTHING.len()).step_by(2) {
        let (head, tail) = EVERYTHING.split_at(end);
        for text in [head.to_owned(), format!("{head}{}", &tail[1..])] {
            match read(&text) {
                Ok(module) => assert!(read(&print(&module)).is_ok(), "{text}"),
                Err(error) => assert!((1..=text.lines().count() + 1).contains(&(error.line as usize)), "{error}"),
            }
        }
    }
}

#[test]
fn literals_have_their_exact_bits() {
    for (literal, bits) in [
        ("i8 255", 0xff),
        ("i8 -128", 0x80),
        ("i32 u0x8000", 0x8000),
        ("i16 s0xF0", 0xfff0),
        ("i64 18446744073709551615", u64::MAX.into()),
        ("i128 -170141183460469231731687303715884105728", 1 << 127),
        ("half 1.5", 0x3e00),
        ("float -0.0", 0x8000_0000),
        ("float 0x36A0000000000000", 1),
        ("float 0x7FF4000000000000", 0x7fa0_0000),
        ("double 1.0e+00", 0x3ff << 52),
        ("fp128 0xL00000000000000013FFF000000000000", 0x3fff << 112 | 1),
        ("<2 x i8> <i8 3, i8 3>", 3),
        ("i16 bitcast (<2 x i8> <i8 1, i8 2> to i16)", 0x201),
    ] {
        let module = read(&format!("@g = global {literal}")).unwrap();
        let found = module.cx.globals.values().next().map(|global| &global.kind);
        assert!(
            matches!(found, Some(GlobalKind::Variable { initializer: Some(Constant::Bits(found)), .. }) if *found == bits),
            "{literal}: {found:?}"
        );
    }
}

#[test]
fn faults_are_found_where_they_are() {
    for (body, expected) in [
        ("%y = add i32 %x, %nothing|ret i32 %y", "2:18: `%nothing` is not defined"),
        ("%y = add i64 %x, 1|ret i32 0", "2:14: `%x` has the type `i32`, not `i64`"),
        ("%x = add i32 1, 1|ret i32 0", "2:1: `%x` is already a name"),
        ("%y = ad i32 %x, 1", "2:6: expected an instruction, found `ad`"),
        ("%y = add i32 %x, 1.5|ret i32 %y", "2:18: this constant does not have the type `i32`"),
        ("%y = add exact i32 %x, 1|ret i32 %y", "2:10: this instruction cannot have this flag"),
        ("%y = add i32 %x, 1", "3:1: the block before this has no terminator"),
        ("%y = call i32 @g()|ret i32 %y", "2:15: `@g` is not defined or declared"),
        ("ret i32 0, !prof !9", "2:18: `!9` is not defined"),
        ("%v = freeze <vscale x 4 x i32> poison", "2:14: scalable vectors need SVE"),
        ("br label %b|b:|%y = phi i32 [ 0, %b ]|ret i32 %y", "4:10: a phi must have a value for each predecessor"),
        ("%v = shufflevector <2 x i8> undef, <2 x i8> undef, <1 x i32> <i32 4>", "2:52: a mask must be"),
        ("%y = add i32 %z, 1|%z = add i32 %x, 1|ret i32 %y", "2: an operand's definition must come before"),
        (
            "br i1 true, label %a, label %b|a:|%y = add i32 %x, 1|br label %b|b:|ret i32 %y",
            "7: an operand's definition",
        ),
        ("call void @f(i32 new({)}) 0)|ret i32 0", "2:18: the parenthesis after `new` is not closed"),
        ("%y = call noundef ghccc i32 @f(i32 0)|ret i32 %y", "2:19: expected a type"),
        ("%y = call noundef hidden i32 @f(i32 0)|ret i32 %y", "2:19: expected a type"),
        ("ret i64 0", "2: `ret` must take the function's result type"),
        ("%y = fadd i32 %x, %x|ret i32 %y", "2: the operands and the result must be floats"),
        ("%y = zext i32 %x to i8|ret i32 0", "2: an extension must widen"),
        ("%y = load i32, i32 %x|ret i32 %y", "2: an access to memory needs"),
        ("%y = call i32 @llvm.smax.i32(i32 %x)|ret i32 %y", "2: the operands and the result must be integers"),
        (
            "switch i32 %x, label %b [ i32 1, label %b i32 1, label %b ]|b:|ret i32 0",
            "2: this `switch` has the same case twice",
        ),
        ("start:|br label %start", "3: a branch must go to a block of this function other than the entry"),
    ] {
        let error = read(&format!("define i32 @f(i32 %x) {{\n{}\n}}", body.replace('|', "\n"))).unwrap_err();
        assert!(error.to_string().starts_with(expected), "{body}: {error}");
    }
}

#[test]
fn a_node_ends_at_its_bracket_and_not_with_its_line() {
    let module = read("!0 = !{} @g = global { i8 } { i8 1 }\n!1 = !{}").unwrap();
    assert!(module.cx.symbol("g").is_some());
    for open in ["!{} junk }", "!DIFile(filename: \"a)", "!DIFile(()", "!DIFile( ; )"] {
        assert!(read(&format!("!0 = {open}\n!1 = !{{}}")).is_err(), "{open}");
    }
}

#[test]
fn a_comment_hides_brackets_quotes_and_other_comments() {
    let with = |comment: &str| {
        let text = format!("define ptr @f() {{ {comment} br label %b\nb: ret ptr blockaddress(@f, %b) {comment} }}");
        print(&read(&text).unwrap_or_else(|error| panic!("{comment}: {error}")))
    };
    for comment in ["/* } */", "/* { */", "/* \" */", "/* ; */", "/*\n}\n*/", "; /* }\n", "; \" /\n"] {
        assert_eq!(with(comment), with(""), "{comment}");
    }
}

#[test]
fn a_location_is_found_through_its_scopes() {
    let text = r#"define void @f() {
        #dbg_value(i32 0, !1, !DIExpression(), !3)
        ret void, !dbg !3
    }
    !0 = !DIFile(filename: "line: (1).c", directory: "/src")
    !1 = distinct !DISubprogram(name: "file: !9", file: !0, line: 3)
    !2 = !DILexicalBlock(scope: !1)
    !3 = !DILocation(line: 7, column: 12, scope: !2)"#;
    let module = read(text).unwrap();
    let func = &module.functions[0];
    let node = func[func.insts().next().unwrap()].location.debug.unwrap();
    let found = debug::source_location(&module.cx.metadata, node).unwrap();
    assert_eq!((&*found.file, &*found.directory, found.line, found.column), ("line: (1).c", "/src", 7, 12));
}

#[test]
fn a_scope_declared_inside_a_loop_does_not_span_it() {
    let declaration = "call void @llvm.experimental.noalias.scope.decl(metadata !0)\n";
    for (before, inside, spans) in [(declaration, "", true), ("", declaration, false)] {
        let text = format!(
            "define void @f(ptr %p) {{\nbr label %ahead\nahead:\n{before}br label %loop\nloop:\n{inside}store i8 0, ptr %p, !alias.scope !0\nbr label %loop\n}}\n!0 = !{{}}"
        );
        let module = read(&text).unwrap();
        assert_eq!(module.functions[0].scopes_span_loops, spans);
        assert_eq!(print(&module).contains("!alias.scope"), spans);
    }
}
