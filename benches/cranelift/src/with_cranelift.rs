//! A kernel through Cranelift, which keeps its target and its buffers from one to the next. Its loop is rotated here,
//! as Cranelift would not do that itself, and its code is mapped without `cranelift-jit`'s tables.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{self, AbiParam, InstBuilder, MemFlags, Value, types};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{Context, isa};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use memmap2::{Mmap, MmapMut};
use riffle::builder::{Compare, Type};

use crate::kernels::{Entry, Kernel, Node, Operator, Output};

pub struct Cranelift {
    target: isa::OwnedTargetIsa,
    context: Context,
    scratch: FunctionBuilderContext,
}

impl Cranelift {
    pub fn new() -> Cranelift {
        let mut flags = settings::builder();
        flags.set("opt_level", "speed").unwrap();
        flags.set("enable_verifier", "false").unwrap();
        let target = cranelift_native::builder().unwrap().finish(settings::Flags::new(flags)).unwrap();
        Cranelift { target, context: Context::new(), scratch: FunctionBuilderContext::new() }
    }

    pub fn compile(&mut self, kernel: &Kernel) -> (Entry, Mmap) {
        self.context.clear();
        self.context.func.signature.call_conv = self.target.default_call_conv();
        self.context.func.signature.params.extend([AbiParam::new(types::I64); 4]);
        build(FunctionBuilder::new(&mut self.context.func, &mut self.scratch), kernel);
        let code = self.context.compile(&*self.target, &mut Default::default()).unwrap();
        assert!(code.buffer.relocs().is_empty());
        let mut memory = MmapMut::map_anon(code.code_buffer().len()).unwrap();
        memory.copy_from_slice(code.code_buffer());
        let memory = memory.make_exec().unwrap();
        // SAFETY: the code starts with a function of this signature, and the caller keeps the mapping.
        (unsafe { std::mem::transmute::<*const u8, Entry>(memory.as_ptr()) }, memory)
    }
}

fn build(mut f: FunctionBuilder, kernel: &Kernel) {
    let [entry, body, exit] = [(); 3].map(|()| f.create_block());
    f.append_block_params_for_function_params(entry);
    f.switch_to_block(entry);
    let [table, output, slots, rows] = f.block_params(entry).try_into().unwrap();
    let column = |index| f.ins().load(types::I64, MemFlags::trusted(), table, 8 * index as i32);
    let columns: Vec<_> = (0..kernel.columns.len()).map(column).collect();
    let mut variable = |ty, start| {
        let (variable, start) = (f.declare_var(lower(ty)), number(&mut f, ty, start));
        f.def_var(variable, start);
        variable
    };
    let counter = variable(Type::U64, 0);
    let mut totals: Vec<_> = kernel.totals.iter().map(|total| variable(kernel.ty(total.term), total.start)).collect();
    totals.extend(matches!(kernel.output, Output::Where { .. }).then(|| variable(Type::U64, 0)));
    f.ins().brif(rows, body, &[], exit, &[]);

    f.switch_to_block(body);
    let row = f.use_var(counter);
    let values = evaluate(&mut f, kernel, &columns, row);
    for (total, &variable) in kernel.totals.iter().zip(&totals) {
        let old = f.use_var(variable);
        let new = binary(&mut f, total.operator, kernel.ty(total.term), old, values[total.term]);
        f.def_var(variable, new);
    }
    let store = |f: &mut FunctionBuilder, value, index| {
        let address = element(f, kernel.ty(value), output, index);
        f.ins().store(MemFlags::trusted(), values[value], address, 0);
    };
    match kernel.output {
        Output::Nothing => {}
        Output::EachRow(value) => store(&mut f, value, row),
        Output::Where { condition, value } => {
            let count = totals[kernel.totals.len()];
            let (old, step) = (f.use_var(count), f.ins().uextend(types::I64, values[condition]));
            store(&mut f, value, old);
            let new = f.ins().iadd(old, step);
            f.def_var(count, new);
        }
    }
    let next = f.ins().iadd_imm(row, 1);
    f.def_var(counter, next);
    let goes_on = f.ins().icmp(IntCC::UnsignedLessThan, next, rows);
    f.ins().brif(goes_on, body, &[], exit, &[]);

    f.switch_to_block(exit);
    for (index, &variable) in totals.iter().enumerate() {
        let total = f.use_var(variable);
        f.ins().store(MemFlags::trusted(), total, slots, 8 * index as i32);
    }
    f.ins().return_(&[]);
    f.seal_all_blocks();
    f.finalize();
}

fn evaluate(f: &mut FunctionBuilder, kernel: &Kernel, columns: &[Value], row: Value) -> Vec<Value> {
    let mut values = Vec::with_capacity(kernel.nodes.len());
    for &(node, ty) in &kernel.nodes {
        values.push(match node {
            Node::Number(value) => number(f, ty, value),
            Node::Row => f.ins().ireduce(lower(ty), row),
            Node::Element(column) => load(f, ty, columns[column], row),
            Node::Bit(column) => {
                let index = f.ins().ushr_imm(row, 3);
                let byte = load(f, Type::U8, columns[column], index);
                let shifted = f.ins().ushr(byte, row);
                f.ins().band_imm(shifted, 1)
            }
            Node::Binary(operator, a, b) => binary(f, operator, ty, values[a], values[b]),
            Node::Compare(relation, a, b) => compare(f, relation, kernel.ty(a), values[a], values[b]),
            Node::Select(condition, a, b) => f.ins().select(values[condition], values[a], values[b]),
            Node::Cast(a) => match (kernel.ty(a), ty) {
                (Type::Bool, Type::U8) => values[a],
                (Type::Bool, _) => f.ins().uextend(lower(ty), values[a]),
                (_, Type::F32 | Type::F64) => f.ins().fcvt_from_sint(lower(ty), values[a]),
                _ => f.ins().sextend(lower(ty), values[a]),
            },
        });
    }
    values
}

fn lower(ty: Type) -> ir::Type {
    match ty {
        Type::F32 => types::F32,
        Type::F64 => types::F64,
        _ => ir::Type::int_with_byte_size(crate::kernels::bytes(ty) as u16).unwrap(),
    }
}

fn element(f: &mut FunctionBuilder, ty: Type, array: Value, index: Value) -> Value {
    let shift = lower(ty).bytes().ilog2();
    let offset = if shift == 0 { index } else { f.ins().ishl_imm(index, i64::from(shift)) };
    f.ins().iadd(array, offset)
}

fn load(f: &mut FunctionBuilder, ty: Type, array: Value, index: Value) -> Value {
    let address = element(f, ty, array, index);
    f.ins().load(lower(ty), MemFlags::trusted(), address, 0)
}

fn number(f: &mut FunctionBuilder, ty: Type, value: i64) -> Value {
    match ty {
        Type::F32 => f.ins().f32const(value as f32),
        Type::F64 => f.ins().f64const(value as f64),
        _ => f.ins().iconst(lower(ty), value),
    }
}

fn binary(f: &mut FunctionBuilder, operator: Operator, ty: Type, a: Value, b: Value) -> Value {
    match (operator, lower(ty).is_float()) {
        (Operator::Add, true) => f.ins().fadd(a, b),
        (Operator::Sub, true) => f.ins().fsub(a, b),
        (Operator::Mul, true) => f.ins().fmul(a, b),
        (Operator::Add, false) => f.ins().iadd(a, b),
        (Operator::Sub, false) => f.ins().isub(a, b),
        (Operator::Mul, false) => f.ins().imul(a, b),
        (Operator::And, _) => f.ins().band(a, b),
        (Operator::Xor, _) => f.ins().bxor(a, b),
        (Operator::ShiftRight, _) => f.ins().ushr(a, b),
        (Operator::Min, _) => f.ins().smin(a, b),
        (Operator::Max, _) => f.ins().smax(a, b),
    }
}

fn compare(f: &mut FunctionBuilder, relation: Compare, ty: Type, a: Value, b: Value) -> Value {
    let (on_integers, on_floats) = match relation {
        Compare::Equal => (IntCC::Equal, FloatCC::Equal),
        Compare::Less => (IntCC::SignedLessThan, FloatCC::LessThan),
        Compare::LessOrEqual => (IntCC::SignedLessThanOrEqual, FloatCC::LessThanOrEqual),
        Compare::GreaterOrEqual => (IntCC::SignedGreaterThanOrEqual, FloatCC::GreaterThanOrEqual),
        other => unreachable!("no kernel uses {other:?}"),
    };
    if lower(ty).is_float() { f.ins().fcmp(on_floats, a, b) } else { f.ins().icmp(on_integers, a, b) }
}
