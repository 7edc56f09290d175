//! Every rewrite rule is reached, and each function that reaches one is checked on all its inputs.
//!
//! An example is a list of instructions, which are named `%a`, `%b`... in turn; the last is the result. It may read
//! the 4-bit inputs `%x` and `%y`, and what `PRELUDE` makes of them.

use riffle_ir::rules::coverage::{self, Tried};

const PRELUDE: &str = "
  %x16 = sext i4 %x to i16
  %x64 = zext i4 %x to i64
  %y64 = zext i4 %y to i64
  %wide = mul i16 %x16, 23456
  %y16 = sext i4 %y to i16
  %other = mul i16 %y16, 12345
  %p = getelementptr float, ptr @edges, i64 %x64
  %q = getelementptr float, ptr @edges, i64 %y64
  %u = load float, ptr %p
  %v = load float, ptr %q
  %s = icmp ult i4 %x, 5
  %t = icmp slt i4 %y, 3";

/// The floats that `%u` and `%v` run through.
const EDGES: &str = "0.0 -0.0 1.0 -1.0 0.5 2.0 3.0 -7.25 16777216.0 0x36A0000000000000 0xB810000000000000 \
    0x47EFFFFFE0000000 0x3FB99999A0000000 0x7FF0000000000000 0xFFF0000000000000 0x7FF8000000000000";

const EXAMPLES: &str = include_str!("rules.txt");

/// For the rule on the exit test of a counter.
const LOOP: &str = "define i4 @f(i4 %x, i4 %y) {
entry:
  %enters = icmp slt i4 %x, %y
  br i1 %enters, label %loop, label %exit
loop:
  %i = phi i4 [%x, %entry], [%next, %loop]
  %sum = phi i4 [1, %entry], [%more, %loop]
  %more = mul i4 %sum, 3
  %next = add i4 %i, 1
  %again = icmp slt i4 %next, %y
  br i1 %again, label %loop, label %exit
exit:
  %result = phi i4 [0, %entry], [%more, %loop]
  ret i4 %result
}";

fn function(example: &str) -> String {
    let (ty, instructions) = example.split_once(": ").expect("an example starts with its type");
    let edges: Vec<String> = EDGES.split_whitespace().map(|edge| format!("float {edge}")).collect();
    let mut text = format!("@edges = global [16 x float] [{}]\n", edges.join(", "));
    text += &format!("define {ty} @f(i4 %x, i4 %y, ptr align 16 %buffer) {{{PRELUDE}\n");
    let mut last = 'a';
    for (name, instruction) in ('a'..).zip(instructions.split("; ")) {
        text += &format!("  %{name} = {instruction}\n");
        last = name;
    }
    text + &format!("  ret {ty} %{last}\n}}\n")
}

#[test]
#[cfg_attr(not(debug_assertions), ignore = "only debug builds record the rules that apply")]
fn every_rule_refines_on_every_input() {
    let mut all = Tried::default();
    let examples = EXAMPLES.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    for (example, text) in examples.map(|example| (example, function(example))).chain([(LOOP, LOOP.into())]) {
        let seconds = if ["%y", "%other", "%q", "%v", "%t"].iter().any(|name| example.contains(name)) { 16 } else { 1 };
        let inputs = (0..16).flat_map(|x| (0..seconds).map(move |y| [x, y]));
        let tried = coverage::record(|| assert!(super::check(&text, inputs).1 > 0, "{example} is never defined"));
        tried.into_iter().for_each(|(rule, has_applied)| *all.entry(rule).or_default() |= has_applied);
    }
    let unreached: Vec<&str> = all.iter().filter(|rule| !rule.1).map(|rule| *rule.0).collect();
    assert!(!all.is_empty() && unreached.is_empty(), "rules.txt has no example for:\n{}", unreached.join("\n"));
}
