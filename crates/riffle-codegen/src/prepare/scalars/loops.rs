//! The operations that become loops: atomic updates without an instruction, and division beyond 128 bits.

use riffle_ir::analysis::Uses;
use riffle_ir::{
    Access, Block, Builder, Context, Function, Inst, IntPredicate, NanRule, Op, Ordering, RmwOp, Sign, Type, Value,
    build,
};

use crate::prepare::Legalize;
use crate::prepare::expander::Expander;

/// An atomic load or store of a float or a vector as one of its bits, and where the core has none of 128 bits, as an exchange.
pub fn atomic_access(x: &mut Expander, inst: &Inst) -> Value {
    let ty = if inst.ty == Type::VOID { x.ty(inst.args[0]) } else { inst.ty };
    let (int, lanes) = (Type::int(ty.bits()), if ty.is_ptr() { ty.with_int(64) } else { ty });
    let stronger = |access: Access| Access { ordering: access.ordering.max(Ordering::Monotonic), ..access };
    let is_single = ty.bits() <= 64 || x.target.has_wide_atomic_access();
    let loaded = match inst.op {
        Op::Store(access) => {
            let stored = if ty.is_ptr() { x.push(Op::PtrToInt, lanes, &inst.args[..1]) } else { inst.args[0] };
            let (bits, pointer) = (x.bitcast(stored, int), inst.args[1]);
            return if is_single {
                x.push_flagged(inst.op, inst.ty, &[bits, pointer], inst.flags)
            } else {
                x.push_flagged(Op::AtomicRmw(RmwOp::Xchg, stronger(access)), int, &[pointer, bits], inst.flags)
            };
        }
        Op::Load(access) if !is_single => {
            let (zero, pair) = (x.int(int, 0), x.cx.types.tuple(&[int, Type::I1]));
            let exchange = Op::CmpXchg(stronger(access), stronger(access).ordering);
            let exchanged = x.push_flagged(exchange, pair, &[inst.args[0], zero, zero], inst.flags);
            x.push(Op::ExtractValue(0), int, &[exchanged])
        }
        op => x.push_flagged(op, int, &inst.args, inst.flags),
    };
    let loaded = x.bitcast(loaded, lanes);
    if ty.is_ptr() { x.push(Op::IntToPtr, ty, &[loaded]) } else { loaded }
}

fn needs_loop(inst: &Inst, target: &dyn Legalize, is_read: impl FnOnce() -> bool) -> bool {
    match inst.op {
        Op::AtomicRmw(..) if inst.ty.is_float() || inst.ty.bits() > 64 => true,
        Op::AtomicRmw(update, _) => {
            !target.has_atomic_update(update, true) && !target.has_atomic_update(update, is_read())
        }
        Op::Div(_) | Op::Rem(_) => inst.ty.lane_bits() > 128 && !inst.ty.is_vector(),
        _ => false,
    }
}

/// Says whether there were any.
pub fn expand(func: &mut Function, cx: &Context, target: &dyn Legalize) -> bool {
    let (block_count, mut uses) = (func.layout.len(), None);
    for index in 0..block_count {
        let before = func.layout[index];
        for position in (0..func[before].insts.len()).rev() {
            let value = func[before].insts[position];
            let is_read = || !uses.get_or_insert_with(|| Uses::new(func)).of(value).is_empty();
            if !needs_loop(&func[value], target, is_read) {
                continue;
            }
            let (inst, after, body) = (func[value].clone(), func.split_block(before, position + 1), func.add_block());
            func[before].insts.pop();
            let mut b = Builder::new(func, before).located(inst.location);
            b.jump(body);
            let result = match inst.op {
                Op::AtomicRmw(update, access) => retry_exchange(&mut b, cx, &inst, (update, access), [body, after]),
                _ => divide_by_bits(&mut b, &inst, [body, after]),
            };
            func.replace(value, result);
        }
    }
    let changed = func.layout.len() > block_count;
    if changed {
        func.compact();
    }
    changed
}

/// The builder stands before the loop, here and below.
fn retry_exchange(
    b: &mut Builder,
    cx: &Context,
    inst: &Inst,
    (update, access): (RmwOp, Access),
    [body, after]: [Block; 2],
) -> Value {
    let (pointer, operand, int) = (inst.args[0], inst.args[1], Type::int(inst.ty.bits()));
    // A torn or stale first guess only costs one more round.
    let guess = b.load(int, pointer, access.align);
    b.block = body;
    let expected = b.phi(int, &[guess]);
    let old = b.bitcast(expected, inst.ty);
    let op = match update {
        RmwOp::Xchg => None,
        RmwOp::Add => Some(Op::Add),
        RmwOp::Sub => Some(Op::Sub),
        RmwOp::And | RmwOp::Nand => Some(Op::And),
        RmwOp::Or => Some(Op::Or),
        RmwOp::Xor => Some(Op::Xor),
        RmwOp::Min(sign) => Some(Op::Min(sign)),
        RmwOp::Max(sign) => Some(Op::Max(sign)),
        RmwOp::FAdd => Some(Op::FAdd),
        RmwOp::FSub => Some(Op::FSub),
        RmwOp::FMin => Some(Op::FMin(NanRule::Number)),
        RmwOp::FMax => Some(Op::FMax(NanRule::Number)),
    };
    let new = op.map_or(operand, |op| b.binary(op, old, operand));
    let new = if update == RmwOp::Nand { b.not(new) } else { b.bitcast(new, int) };
    let pair = cx.types.tuple(&[int, Type::I1]);
    let outcome = b.push_flagged(Op::CmpXchg(access, Ordering::Monotonic), pair, &[pointer, expected, new], inst.flags);
    let (found, succeeded) =
        (b.push(Op::ExtractValue(0), int, &[outcome]), b.push(Op::ExtractValue(1), Type::I1, &[outcome]));
    b.branch(succeeded, after, body);
    b.func[expected].args.push(found);
    old
}

/// Long division of the magnitudes. The dividend shifts out at the top as the quotient shifts in at the bottom.
fn divide_by_bits(b: &mut Builder, inst: &Inst, [body, after]: [Block; 2]) -> Value {
    let (ty, top) = (inst.ty, i128::from(inst.ty.bits()) - 1);
    let (is_signed, is_remainder) =
        (matches!(inst.op, Op::Div(Sign::Signed) | Op::Rem(Sign::Signed)), matches!(inst.op, Op::Rem(_)));
    let [dividend, divisor] =
        [0, 1].map(|index| if is_signed { b.unary(Op::Abs, inst.args[index]) } else { inst.args[index] });
    let signs = if is_remainder { inst.args[0] } else { b.binary(Op::Xor, inst.args[0], inst.args[1]) };
    let (zero, rounds) = (b.int(ty, 0), b.int(Type::I32, top + 1));
    let negate = if is_signed { b.binary_int(Op::Shr(Sign::Signed), signs, top) } else { zero };

    b.block = body;
    let phis = [dividend, zero, rounds].map(|first| b.phi(b.ty(first), &[first]));
    let [bits, rest, left] = phis;
    let doubled = build!(b, Fshl(rest, bits, 1));
    let fits = b.icmp(IntPredicate::Ge(Sign::Unsigned), doubled, divisor);
    let next = [
        build!(b, Or(Shl(bits, 1), { b.resize(fits, ty.bits(), Unsigned) })),
        build!(b, Select(fits, Sub(doubled, divisor), doubled)),
        b.binary_int(Op::Add, left, -1),
    ];
    let result = build!(b, Sub(Xor({ next[usize::from(is_remainder)] }, negate), negate));
    let is_done = b.icmp_int(IntPredicate::Eq, next[2], 0);
    b.branch(is_done, after, body);
    phis.into_iter().zip(next).for_each(|(phi, next)| b.func[phi].args.push(next));
    result
}
