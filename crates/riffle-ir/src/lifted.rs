//! The meaning of the lifted operations, in LLVM's own. The printer and the interpreter both use this expansion,
//! and so does a target that lacks an instruction.

use crate::analysis::ranges::limits;
use crate::{Builder, Flags, Function, Inst, Op, Sign, Type, Value, build};

/// Builds `op` of `args` from plain operations; `None` if it is no lifted operation.
pub fn expand(b: &mut Builder, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
    let bits = ty.lane_bits();
    // Works `exact` out in lanes of twice the width, shifts it right and narrows it.
    let widened = |b: &mut Builder, sign: Sign, exact: Op, bias: i128, shift: u32| {
        let [x, y] = [args[0], args[1]].map(|arg| b.resize(arg, 2 * bits, sign));
        let mut wide = b.binary(exact, x, y);
        if bias != 0 {
            wide = b.binary_int(Op::Add, wide, bias);
        }
        b.binary_int(Op::Shr(sign), wide, shift.into())
    };
    let wide = match op {
        Op::AbsDiff(sign) => build!(b, Sub(Max[sign]({ args[0] }, { args[1] }), Min[sign]({ args[0] }, { args[1] }))),
        Op::HalvingAdd(sign) => widened(b, sign, Op::Add, 0, 1),
        Op::RoundingHalvingAdd(sign) => widened(b, sign, Op::Add, 1, 1),
        Op::HalvingSub(sign) => widened(b, sign, Op::Sub, 0, 1),
        Op::MulHigh(sign) => widened(b, sign, Op::Mul, 0, bits),
        Op::DoublingMulHigh | Op::RoundingDoublingMulHigh => {
            let half = if op == Op::DoublingMulHigh { 0 } else { 1 << (bits - 2) };
            let high = widened(b, Sign::Signed, Op::Mul, half, bits - 1);
            clamp(b, high, Sign::Signed, bits, Sign::Signed)
        }
        Op::RoundingShr(sign) => {
            // The last bit shifted out is the rounding carry; doubling first makes it 0 for a shift of 0.
            let (x, n) = (args[0], args[1]);
            build!(b, Add(Shr[sign](x, n), And(Shr[sign](Shl(x, 1), n), 1)))
        }
        Op::TruncSat(from, to) => clamp(b, args[0], from, bits, to),
        Op::PairwiseAdd(sign) => {
            let source = b.resize(args[0], bits, sign);
            let run = (b.ty(source).lanes() / ty.lanes()) as i32;
            let mut sum = None;
            for member in 0..run {
                let mask: Vec<i32> = (0..ty.lanes() as i32).map(|lane| lane * run + member).collect();
                let term = b.permute(source, &mask);
                sum = Some(sum.map_or(term, |sum| b.binary(Op::Add, sum, term)));
            }
            sum?
        }
        Op::Row => {
            let index = b.binary_int(Op::Min(Sign::Unsigned), args[1], Type::MAX_LANES.into());
            let first = b.binary_int(Op::Mul, index, ty.lanes().into());
            let row = (0..ty.lanes()).fold(b.func.poison(ty), |row, lane| {
                let index = b.binary_int(Op::Add, first, lane.into());
                let entry = b.push(Op::ExtractElement, ty.lane(), &[args[0], index]);
                b.insert_lane(row, entry, lane)
            });
            return Some(row);
        }
        Op::LookUp => (0..ty.lanes()).fold(b.func.poison(ty), |found, lane| {
            let index = b.extract(args[1], lane);
            let entry = b.push(Op::ExtractElement, ty.lane(), &[args[0], index]);
            b.insert_lane(found, entry, lane)
        }),
        _ => return None,
    };
    Some(b.resize(wide, bits, Sign::Unsigned))
}

/// Clamps `x`, read with `from`, to the range of a `bits`-wide integer with `to`.
fn clamp(b: &mut Builder, x: Value, from: Sign, bits: u32, to: Sign) -> Value {
    let (least, most) = limits(bits, to);
    let raised = if from == Sign::Signed { b.binary_int(Op::Max(from), x, least) } else { x };
    b.binary_int(Op::Min(from), raised, most)
}

/// A `Flags::BYTEWISE` load in LLVM's terms: its bytes are frozen one by one, and only then joined.
fn expand_bytewise_load(b: &mut Builder, load: &Inst) -> Value {
    let bytes = b.push(load.op, Type::I8.vector(load.ty.bytes()), &load.args);
    let frozen = b.unary(Op::Freeze, bytes);
    if !load.ty.is_ptr() {
        return b.bitcast(frozen, load.ty);
    }
    let address = b.bitcast(frozen, load.ty.with_int(64));
    b.push(Op::IntToPtr, load.ty, &[address])
}

/// Whether LLVM has no instruction that means the same.
fn needs_expansion(inst: &Inst) -> bool {
    let joins_bytes = || inst.ty.lane_bits() > 8 && inst.ty.lane_bits().is_multiple_of(8);
    inst.op.is_lifted() || matches!(inst.op, Op::Load(_)) && inst.flags.contains(Flags::BYTEWISE) && joins_bytes()
}

pub fn has_lifted(func: &Function) -> bool {
    func.insts().any(|value| needs_expansion(&func[value]))
}

/// A copy of the function, with its lifted operations and bytewise loads expanded.
pub fn expanded(func: &Function) -> Function {
    let mut func = func.clone();
    for block in func.layout.clone() {
        let insts = func.take_insts(block);
        let mut b = Builder::new(&mut func, block);
        for value in insts {
            let inst = b.func[value].clone();
            b.location = inst.location;
            let expansion = match inst.op {
                Op::Load(_) if needs_expansion(&inst) => Some(expand_bytewise_load(&mut b, &inst)),
                op if op.is_lifted() => expand(&mut b, op, inst.ty, &inst.args),
                _ => None,
            };
            match expansion {
                Some(expansion) => b.func.replace(value, expansion),
                None => b.place(value),
            }
        }
    }
    func.compact();
    func
}
