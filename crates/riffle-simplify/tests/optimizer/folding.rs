//! Operations on vectors of constants fold to what the interpreter computes.

/// Checks one instruction on every pair of `values`, each pair in a lane. `{v}` is the operand type, `{n}` the number
/// of lanes, and `{a}` and `{b}` the operands.
fn check_pairs(lane: &str, values: &[&str], result: &str, instruction: &str) {
    let count = values.len();
    let operand = |pick: &dyn Fn(usize) -> usize| {
        let lanes: Vec<String> = (0..count * count).map(|index| format!("{lane} {}", values[pick(index)])).collect();
        format!("<{}>", lanes.join(", "))
    };
    let text = format!("define <{{n}} x {result}> @f() {{\n%r = {instruction}\nret <{{n}} x {result}> %r\n}}\n")
        .replace("{a}", &operand(&|index| index / count))
        .replace("{b}", &operand(&|index| index % count))
        .replace("{v}", &format!("<{{n}} x {lane}>"))
        .replace("{n}", &(count * count).to_string());
    let (folded, defined) = super::check(&text, [[0, 0]]);
    assert!(defined == 1 && !folded.contains("%r"), "{instruction} stays:\n{folded}");
}

#[test]
fn integers() {
    let values = ["0", "1", "2", "7", "15", "16", "32767", "-32768", "-2", "-1"];
    let check = |instruction: String| check_pairs("i16", &values, "i16", &instruction);
    for op in "add sub mul shl lshr ashr and or xor".split(' ') {
        check(format!("{op} {{v}} {{a}}, {{b}}"));
    }
    for op in "smin smax umin umax sadd.sat uadd.sat ssub.sat usub.sat sshl.sat ushl.sat".split(' ') {
        check(format!("call {{v}} @llvm.{op}.v{{n}}i16({{v}} {{a}}, {{v}} {{b}})"));
    }
    for op in ["fshl", "fshr"] {
        check(format!("call {{v}} @llvm.{op}.v{{n}}i16({{v}} {{a}}, {{v}} {{b}}, {{v}} {{b}})"));
    }
    for (op, flag) in [("ctpop", ""), ("bswap", ""), ("bitreverse", ""), ("ctlz", ", i1 0"), ("cttz", ", i1 0")] {
        check(format!("call {{v}} @llvm.{op}.v{{n}}i16({{v}} {{a}}{flag})"));
    }
}

#[test]
fn floats() {
    let values = ["0.0", "-0.0", "0.5", "-2.5", "3.0", "1.0e300", "0xFFF0000000000000", "0x7FF8000000000000"];
    let check = |result: &str, instruction: String| check_pairs("double", &values, result, &instruction);
    for op in "fadd fsub fmul fdiv frem".split(' ') {
        check("double", format!("{op} {{v}} {{a}}, {{b}}"));
    }
    for op in "minimum maximum copysign".split(' ') {
        check("double", format!("call {{v}} @llvm.{op}.v{{n}}f64({{v}} {{a}}, {{v}} {{b}})"));
    }
    for op in "floor ceil trunc round roundeven fabs".split(' ') {
        check("double", format!("call {{v}} @llvm.{op}.v{{n}}f64({{v}} {{a}})"));
    }
    for predicate in "oeq olt ule one uno".split(' ') {
        check("i1", format!("fcmp {predicate} {{v}} {{a}}, {{b}}"));
    }
    for op in ["fptosi", "fptoui"] {
        check("i8", format!("{op} {{v}} {{a}} to <{{n}} x i8>"));
        check("i8", format!("call <{{n}} x i8> @llvm.{op}.sat.v{{n}}i8.v{{n}}f64({{v}} {{a}})"));
    }
    check("half", "fptrunc {v} {a} to <{n} x half>".into());
}
