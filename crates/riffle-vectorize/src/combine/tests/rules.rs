//! Every rule that only vector code meets is reached, and checked on all 256 pairs of two 4-bit inputs.

use riffle_interp::{Datum, Machine};
use riffle_ir::rules::coverage::{self, Tried};

use super::harness::Model;

/// Instructions, named `%a`, `%b`... in turn, of which the last is a `B`. `B`, `W`, `F` and `C` are vectors of bytes,
/// words, floats and conditions. `%x` and `%y` are bytes with an input in both halves, and `%f` is a float around them.
const EXAMPLES: &[&str] = &[
    "icmp ule B %x, %x; zext C %a to B",
    "and B %x, %y; lshr B %a, splat (i8 1); call B @llvm.umin(B %b, B splat (i8 127)); call B @llvm.smax(B %c, B zeroinitializer)",
    "lshr B %x, splat (i8 1); and B %a, splat (i8 127); call B @llvm.abs(B %b, i1 false)",
    "bitcast B %x to <64 x i32>; bitcast <64 x i32> %a to B",
    "sub nsw B %x, %y; call B @llvm.abs(B %a, i1 false)",
    "call B @llvm.smax(B %x, B zeroinitializer); call B @llvm.smin(B %x, B zeroinitializer); sub B %a, %b",
    "call B @llvm.umax(B %x, B %y); call B @llvm.umin(B %y, B %x); sub B %a, %b",
    "call B @llvm.usub.sat(B %x, B %y); call B @llvm.usub.sat(B %y, B %x); or B %a, %b",
    "and B %x, %y; xor B %y, %x; ashr B %b, splat (i8 1); add B %c, %a",
    "or B %x, %y; xor B %x, %y; lshr B %b, splat (i8 1); sub B %a, %c",
    "call B @llvm.riffle.shadd(B %x, B zeroinitializer)",
    "icmp slt B %x, %y; sub B %y, %x; sub B %x, %y; select C %a, B %b, B %c",
    "fptosi F %f to W; call W @llvm.smax(W %a, W zeroinitializer); call W @llvm.umin(W %b, W splat (i32 255)); trunc W %c to B",
    "fptosi F %f to W; call W @llvm.smin(W %a, W splat (i32 127)); call W @llvm.smax(W %b, W splat (i32 -128)); trunc W %c to B",
    "fptoui F %f to W; call W @llvm.umin(W %a, W splat (i32 255)); trunc W %b to B",
    "call F @llvm.maximum(F %f, F splat (float -128.0)); call F @llvm.minimum(F %a, F splat (float 127.0)); fptosi F %b to B",
    "fcmp ogt F %f, splat (float 127.0); select C %a, F splat (float 127.0), F %f; fcmp olt F %f, splat (float -128.0); \
     select C %c, F splat (float -128.0), F %b; fptosi F %d to B",
];

fn function(example: &str) -> String {
    let lines = ('a'..).zip(example.split("; ")).map(|(name, line)| (format!("%{name}"), line));
    let (names, body): (Vec<_>, String) =
        lines.map(|(name, line)| (name.clone(), format!("{name} = {line}\n"))).unzip();
    let text = format!("define B @f(B %x, B %y) {{\n%n = sitofp B %x to F\n%f = fmul F %n, splat (float 2.75)\n{body}");
    let types = [("B", "i8"), ("W", "i32"), ("F", "float"), ("C", "i1")];
    let text = format!("{text}ret B {}\n}}\n", names[names.len() - 1]);
    types.iter().fold(text, |text, (letter, lane)| text.replace(letter, &format!("<256 x {lane}>")))
}

#[test]
#[cfg_attr(not(debug_assertions), ignore = "only debug builds record the rules that apply")]
fn every_rule_refines_on_every_input() {
    let mut all = Tried::default();
    for example in EXAMPLES {
        let module = riffle_text::parse(&function(example)).unwrap_or_else(|error| panic!("{example}: {error:?}"));
        let (before, mut after) = (&module.functions[0], module.functions[0].clone());
        let tried = coverage::record(|| _ = crate::combine(&mut after, &module.cx, &Model { dots: 0 }));
        tried.into_iter().for_each(|(rule, has_applied)| *all.entry(rule).or_default() |= has_applied);
        let ty = before.signature.result.ty;
        let inputs = [0, 4].map(|shift| Datum::of(ty, (0..256).map(|pair| (pair >> shift & 15) * 17)));
        let mut machine = Machine::new(&module, Default::default()).unwrap();
        let [expected, found] = [before, &after].map(|func| machine.run(func, &inputs).unwrap());
        assert!(found.refines(&expected, ty, &module.cx.types), "{example}\ngives {found:?}\nnot {expected:?}");
    }
    // The scalar optimizer's tests reach the rules that it shares.
    all.retain(|rule, _| rule.contains("combine"));
    let unreached: Vec<&str> = all.iter().filter(|rule| !rule.1).map(|rule| *rule.0).collect();
    assert!(!all.is_empty() && unreached.is_empty(), "no example reaches:\n{}", unreached.join("\n"));
}
