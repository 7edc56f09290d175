//! `riffle cost` against the code that is emitted, and `print<cost-model>` against LLVM's `opt`.

use riffle_ir::mask;
use riffle_pipeline::tools::Tool;

use super::shuffles::shuffle;
use super::{Desk, printed};

#[test]
fn code_size_is_the_instructions_emitted() {
    let mut random = fastrand::Rng::with_seed(1);
    let function = |index: usize| {
        let (lane, lanes) = [("i8", 16), ("i16", 16), ("i32", 4), ("i32", 16), ("i64", 8)][index % 5];
        let mask: Vec<_> = (0..lanes).map(|_| random.i32(-1..2 * lanes as i32)).collect();
        let (ty, shuffle) = (format!("<{lanes} x {lane}>"), shuffle(lanes, lane, ["%a", "%b"], &mask));
        format!("define {ty} @case{index}({ty} %a, {ty} %b) {{\n%r = {shuffle}\nret {ty} %r\n}}\n")
    };
    let desk = Desk::new().with("in.ll", (0..40).map(function).collect::<String>());
    let costs: serde_json::Value = serde_json::from_str(&desk.run("cost in.ll --json")).unwrap();
    let assembly = desk.run("llc in.ll -o -");
    for (index, function) in costs["functions"].as_array().unwrap().iter().enumerate() {
        let (_, rest) = assembly.split_once(&format!("\ncase{index}:")).unwrap();
        let mnemonics =
            rest.lines().filter_map(|line| line.split_whitespace().next()).take_while(|&word| word != "ret");
        let work =
            mnemonics.filter(|word| !word.starts_with('.') && !["mov", "movi", "adrp", "ldr", "ldp"].contains(word));
        assert_eq!(function["instructions"][0]["code_size"], work.count(), "case{index} of\n{assembly}");
    }
}

#[test]
fn llvm_estimates_are_those_of_opt() {
    let mut lines = Vec::new();
    for (bits, lanes) in
        [8, 16, 32, 64].into_iter().flat_map(|bits| [1, 3, 4, 6, 12, 24, 128].map(|lanes| (bits, lanes)))
    {
        let ty = format!("<{lanes} x i{bits}>");
        let mixed =
            format!("<{}>", Vec::from_iter((0..lanes).map(|lane| format!("i{bits} {}", 3 + lane % 5))).join(", "));
        for divisor in
            [9, 8, -8].map(|value| format!("splat (i{bits} {value})")).into_iter().chain([mixed, "undef".into()])
        {
            lines.extend(["sdiv", "udiv"].map(|op| format!("{op} {ty} undef, {divisor}")));
        }
        lines.extend(["add", "sub"].map(|op| format!("{op} {ty} undef, undef")));
    }
    for (lane, n) in
        ["i8", "i16", "i32", "i64", "half", "float"].into_iter().flat_map(|lane| [8, 32, 128].map(|n| (lane, n)))
    {
        let masks = [
            mask::reverse(n),
            mask::strided(5, 0, n),
            mask::strided(1, 2, n),
            mask::sequence(1, n),
            mask::from_fn(n, |i| i ^ 1),
            mask::from_fn(n, |i| i + i % 2 * n),
            mask::from_fn(n, |i| i / 2 + i % 2 * n),
        ];
        lines.extend(masks.map(|mask| shuffle(n, lane, ["undef"; 2], &mask)));
    }
    let body: String = lines.iter().enumerate().map(|(index, line)| format!("  %v{index} = {line}\n")).collect();
    let desk = Desk::new().with("in.ll", format!("define void @f() {{\n{body}  ret void\n}}\n"));
    for kind in ["all", "code-size"] {
        let flags = format!("-mtriple=aarch64 -passes=print<cost-model> -cost-kind={kind} -disable-output");
        let opt = Tool::Llvm("opt").command().unwrap().args(flags.split(' ')).arg(desk.path("in.ll")).output().unwrap();
        let (theirs, ours) = (printed(opt, 0), desk.run(&format!("opt in.ll {flags}")));
        assert_eq!(ours.lines().zip(theirs.lines()).find(|(ours, theirs)| ours != theirs), None);
        assert_eq!(ours.lines().count(), theirs.lines().count());
    }
}

#[test]
fn a_figure_that_is_not_llvms_is_owned_up_to_once() {
    let desk = Desk::new()
        .with("in.ll", "define float @f(float %x) {\n%y = fdiv float %x, 3.0\n%z = fneg float %y\nret float %z\n}");
    let said = desk.run("opt in.ll -passes=print<cost-model> -disable-output");
    assert_eq!(said.matches("note:").count(), 1);
    assert!(said.ends_with("2 of these instructions, and gave its own\n"), "{said}");
}

#[test]
fn riffle_shuffle_shows_both_settings() {
    let desk = Desk::new();
    let said = desk.run("shuffle '<16 x i8>' 15,14,... --cpu neoverse-n1");
    let (alone, in_loop) = said.split_once("In a loop").unwrap();
    assert!(alone.contains("result |a15|a14|") && alone.contains("size 2") && alone.contains("rev64"), "{said}");
    assert!(in_loop.contains("size 1") && in_loop.contains("before:") && in_loop.contains("tbl"), "{said}");
    desk.refuse("shuffle '<4 x i32>' 0,8", "lanes 0 to 7");
    desk.refuse("shuffle i32 0", "not a vector type");
}
