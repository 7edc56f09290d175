//! A kernel through Riffle's builder and JIT.

use riffle::builder::{Builder, Compare, FunctionBuilder, Type, Value};
use riffle::{Jit, Module, Program};

use crate::kernels::{Entry, Kernel, Node, Operator, Output};

pub fn compile(jit: &Jit, kernel: &Kernel) -> (Entry, Program) {
    let program = jit.compile_module(build(kernel)).unwrap();
    // SAFETY: this is the signature that `build` gives it, and the caller keeps the program.
    let entry = *unsafe { program.function::<Entry>("kernel") }.unwrap();
    (entry, program)
}

pub fn build(kernel: &Kernel) -> Module {
    let mut builder = Builder::new();
    builder.function("kernel", &[Type::Ptr, Type::Ptr, Type::Ptr, Type::U64], None, |f| {
        let [table, output, slots, rows] = [0, 1, 2, 3].map(|index| f.param(index));
        f.restrict(1);
        f.allow_regrouping(true);
        let mut columns = Vec::new();
        for index in 0..kernel.columns.len() {
            let index = f.int(Type::U64, index as i64);
            columns.push(f.load(Type::Ptr, table, index));
        }
        let mut variable = |ty, start| {
            let start = number(f, ty, start);
            f.variable(start)
        };
        let mut totals: Vec<_> =
            kernel.totals.iter().map(|total| variable(kernel.ty(total.term), total.start)).collect();
        totals.extend(matches!(kernel.output, Output::Where { .. }).then(|| variable(Type::U64, 0)));
        f.repeat(rows, |f, row| {
            let values = evaluate(f, kernel, &columns, row);
            for (total, &variable) in kernel.totals.iter().zip(&totals) {
                let old = f.get(variable);
                let new = binary(f, total.operator, old, values[total.term]);
                f.set(variable, new);
            }
            match kernel.output {
                Output::Nothing => {}
                Output::EachRow(value) => f.store(values[value], output, row),
                Output::Where { condition, value } => {
                    let count = totals[kernel.totals.len()];
                    let (old, step) = (f.get(count), f.cast(values[condition], Type::U64));
                    f.store(values[value], output, old);
                    let new = f.add(old, step);
                    f.set(count, new);
                }
            }
        });
        for (index, &variable) in totals.iter().enumerate() {
            let (index, first) = (f.int(Type::U64, index as i64), f.int(Type::U64, 0));
            let (total, slot) = (f.get(variable), f.element(Type::U64, slots, index));
            f.store(total, slot, first);
        }
        f.ret(None);
    });
    builder.finish().unwrap()
}

fn evaluate(f: &mut FunctionBuilder, kernel: &Kernel, columns: &[Value], row: Value) -> Vec<Value> {
    let mut values = Vec::with_capacity(kernel.nodes.len());
    for &(node, ty) in &kernel.nodes {
        values.push(match node {
            Node::Number(value) => number(f, ty, value),
            Node::Row => f.cast(row, ty),
            Node::Element(column) => f.load(ty, columns[column], row),
            Node::Bit(column) => {
                let (three, one) = (f.int(Type::U64, 3), f.int(Type::U8, 1));
                let index = f.shr(row, three);
                let byte = f.load(Type::U8, columns[column], index);
                let shifted = f.shr(byte, row);
                let bit = f.and(shifted, one);
                f.compare(Compare::Equal, bit, one)
            }
            Node::Binary(operator, a, b) => binary(f, operator, values[a], values[b]),
            Node::Compare(relation, a, b) => f.compare(relation, values[a], values[b]),
            Node::Select(condition, a, b) => f.select(values[condition], values[a], values[b]),
            Node::Cast(a) => f.cast(values[a], ty),
        });
    }
    values
}

fn number(f: &mut FunctionBuilder, ty: Type, value: i64) -> Value {
    if matches!(ty, Type::F32 | Type::F64) { f.float(ty, value as f64) } else { f.int(ty, value) }
}

fn binary(f: &mut FunctionBuilder, operator: Operator, a: Value, b: Value) -> Value {
    match operator {
        Operator::Add => f.add(a, b),
        Operator::Sub => f.sub(a, b),
        Operator::Mul => f.mul(a, b),
        Operator::And => f.and(a, b),
        Operator::Xor => f.xor(a, b),
        Operator::ShiftRight => f.shr(a, b),
        Operator::Min => f.min(a, b),
        Operator::Max => f.max(a, b),
    }
}
