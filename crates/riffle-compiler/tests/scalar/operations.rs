//! Each operation alone, at each kind of width and in each float format.

use crate::{Module, PREDICATES, constant, generator};

/// In a template, `T` is the type, `N` its width, `A` and `B` are operands, and `S` is a shift count in range.
fn integer_templates() -> Vec<(String, &'static str)> {
    let binary = ["add", "sub", "mul", "and", "or", "xor"].map(|op| format!("{op} T A, B"));
    let shifts = ["shl", "lshr", "ashr"].map(|op| format!("{op} T A, S"));
    let divisions = ["udiv", "sdiv", "urem", "srem"].map(|op| format!("{op} T A, B"));
    let pairs = ["smin", "smax", "umin", "umax", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat"];
    let pairs = pairs.map(|name| format!("call T @llvm.{name}.T(T A, T B)"));
    let saturating_shifts = ["sshl", "ushl"].map(|name| format!("call T @llvm.{name}.sat.T(T A, T S)"));
    let funnels = ["fshl", "fshr"].map(|name| format!("call T @llvm.{name}.T(T A, T %x, T B)"));
    let counts = ["ctlz", "cttz", "abs"].map(|name| format!("call T @llvm.{name}.T(T A, i1 false)"));
    let unary = ["ctpop", "bitreverse"].map(|name| format!("call T @llvm.{name}.T(T A)"));
    let plain = [&binary[..], &shifts, &divisions, &pairs, &saturating_shifts, &funnels, &counts, &unary].concat();
    let comparisons = PREDICATES.map(|predicate| (format!("icmp {predicate} T A, B"), "i1"));
    let orders = ["scmp", "ucmp"].map(|name| (format!("call i8 @llvm.{name}.i8.T(T A, T B)"), "i8"));
    let overflows = ["sadd", "uadd", "ssub", "usub", "smul", "umul"];
    let overflows = overflows.map(|name| (format!("call {{T, i1}} @llvm.{name}.with.overflow.T(T A, T B)"), "{T, i1}"));
    plain.into_iter().map(|template| (template, "T")).chain(comparisons).chain(orders).chain(overflows).collect()
}

/// Replaces 0 and -1, by which not every division is defined.
fn divisor(module: &mut Module, value: &str, bits: u32) -> String {
    let raised = module.value(format!("add i{bits} {value}, 1"));
    let is_safe = module.value(format!("icmp ugt i{bits} {raised}, 1"));
    module.value(format!("select i1 {is_safe}, i{bits} {value}, i{bits} 1"))
}

fn integers(widths: &[u32]) {
    let (mut module, mut rng) = (Module::default(), generator());
    for &bits in widths {
        let ty = format!("i{bits}");
        let swap = bits.is_multiple_of(16).then(|| ("call T @llvm.bswap.T(T A)".to_string(), "T"));
        for (template, result) in integer_templates().into_iter().chain(swap) {
            let result = result.replace('T', &ty);
            let is_constant = rng.bool();
            module.begin(&result, &format!("{ty} %x, {ty} %y, i64 %junk"));
            let (a, b) = (module.dirty("%x", bits), module.dirty("%y", bits));
            let count = module.value(format!("and {ty} {b}, {}", bits - 1));
            let (b, count) = match constant(&mut rng, bits) {
                fixed if is_constant && !matches!(fixed, -1 | 0) => (fixed.to_string(), rng.u32(..bits).to_string()),
                _ if ["div", "rem"].contains(&&template[1..4]) => (divisor(&mut module, &b, bits), count),
                _ => (b, module.dirty(&count, bits)),
            };
            let value = module.value(template.replace('T', &ty).replace('A', &a).replace('B', &b).replace('S', &count));
            module.end(&result, &value);
        }
    }
    module.check("generic", 24);
}

#[test]
fn integers_of_one_register() {
    integers(&[3, 8, 16, 24, 32, 48, 64]);
}

#[test]
fn integers_of_several_registers() {
    integers(&[65, 128, 208]);
}

#[test]
fn division_by_constants() {
    let (mut module, mut rng) = (Module::default(), generator());
    for bits in [5, 8, 16, 31, 32, 33, 64] {
        for index in 0..24 {
            let divisor = if index < 12 { [3, 7, 14][index / 4] } else { constant(&mut rng, bits) };
            module.begin(&format!("i{bits}"), &format!("i{bits} %x, i64 %junk"));
            let dirty = module.dirty("%x", bits);
            let shift = format!("{} i{bits} {dirty}, {}", ["lshr", "ashr"][index % 2], rng.u32(..bits));
            let dividend = if rng.u8(..3) == 0 { module.value(shift) } else { dirty };
            let op = ["udiv", "sdiv", "urem", "srem"][index % 4];
            let result = module
                .value(format!("{op} i{bits} {dividend}, {}", if matches!(divisor, -1 | 0) { 1 } else { divisor }));
            module.end(&format!("i{bits}"), &result);
        }
    }
    module.check("generic", 24);
}

fn floats(formats: &[(&str, &str)], cpu: &str) {
    let mut module = Module::default();
    for &(ty, suffix) in formats {
        let mut add = |result: &str, params: &str, instruction: String| {
            module.begin(result, params);
            let value = module.value(instruction);
            module.end(result, &value);
        };
        let params = format!("{ty} %a, {ty} %b, {ty} %c");
        for op in ["fadd", "fsub", "fmul", "fdiv"] {
            add(ty, &params, format!("{op} {ty} %a, %b"));
        }
        for name in ["fabs", "floor", "ceil", "trunc", "round", "roundeven", "rint"] {
            add(ty, &params, format!("call {ty} @llvm.{name}.{suffix}({ty} %a)"));
        }
        for name in ["copysign", "minimum", "maximum", "minimumnum", "maximumnum"] {
            add(ty, &params, format!("call {ty} @llvm.{name}.{suffix}({ty} %a, {ty} %b)"));
        }
        add(ty, &params, format!("fneg {ty} %a"));
        add(ty, &params, format!("call {ty} @llvm.fma.{suffix}({params})"));
        add(ty, &format!("i1 %p, {params}"), format!("select i1 %p, {ty} %a, {ty} %b"));
        for predicate in "false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true".split(' ') {
            add("i1", &params, format!("fcmp {predicate} {ty} %a, %b"));
        }
        for classes in [3, 0x204, 0x90, 0x1f8, 0x142] {
            add("i1", &params, format!("call i1 @llvm.is.fpclass.{suffix}({ty} %a, i32 {classes})"));
        }
        for int in ["i8", "i32", "i40", "i64", "i128"] {
            for sign in ["s", "u"] {
                add(int, &params, format!("call {int} @llvm.fpto{sign}i.sat.{int}.{suffix}({ty} %a)"));
                add(ty, &format!("{int} %x"), format!("{sign}itofp {int} %x to {ty}"));
            }
        }
        if ty != "double" {
            let [down, up] = if ty == "fp128" { ["fpext", "fptrunc"] } else { ["fptrunc", "fpext"] };
            add(ty, "double %x", format!("{down} double %x to {ty}"));
            add("double", &params, format!("{up} {ty} %a to double"));
        }
    }
    module.check(cpu, 32);
}

#[test]
fn floats_on_a_baseline_core() {
    floats(&[("half", "f16"), ("bfloat", "bf16"), ("float", "f32"), ("double", "f64"), ("fp128", "f128")], "generic");
}

#[test]
fn short_floats_with_their_instructions() {
    floats(&[("half", "f16"), ("bfloat", "bf16")], "neoverse-v2");
}
