//! Demanded-bits analysis, the backward sweep: what the users of each value need of it. Under `trunc (add x, y) to i8`,
//! only the low 8 bits of `x` and `y` must be right.

use cranelift_entity::SecondaryMap;
use riffle_ir::Sign::{Signed, Unsigned};
use riffle_ir::analysis::ranges::Ranges;
use riffle_ir::{Block, Context, CostModel, Function, Op, Reduction, Type, Value};

use super::narrow::bits_needed;
use super::{has_plain_lanes, is_vector_code, lane_for};

#[derive(Clone, Copy, Default, Debug)]
pub(super) struct Goal {
    /// How many of the low bits must be right.
    pub bits: u32,
    /// The widest lanes that a user will work in. This only guides choices.
    pub lane: u32,
}

impl Goal {
    /// Every bit, for a user that works in lanes of `lane`.
    pub fn whole(lane: u32) -> Goal {
        Goal { bits: u32::MAX / 2, lane }
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    pub goal: Goal,
    /// The uses by instructions that are themselves used.
    pub uses: u32,
    /// A sum that is only a part of a larger one in its block, and is rebuilt with that.
    pub is_absorbed: bool,
}

pub(super) fn analyze(
    func: &Function,
    cx: &Context,
    model: &dyn CostModel,
    ranges: &Ranges,
    order: &[Block],
) -> SecondaryMap<Value, Usage> {
    let mut usages = riffle_ir::table(func.values.len());
    let note = |usages: &mut SecondaryMap<Value, Usage>, user: Value, arg: Value, goal: Goal| {
        let (usage, bits) = (&mut usages[arg], func.ty(arg).lane_bits());
        let is_sum = |value: Value| matches!(func[value].op, Op::Add | Op::Sub);
        usage.goal.bits = usage.goal.bits.max(goal.bits.min(bits));
        // For a mask, the lanes are those of the values that it chooses between.
        usage.goal.lane = usage.goal.lane.max(goal.lane.min(if bits == 1 { 64 } else { bits }));
        usage.uses += 1;
        usage.is_absorbed = usage.uses == 1 && is_sum(user) && is_sum(arg) && func[user].block == func[arg].block;
    };
    let everything = Goal::whole(u32::MAX);
    for phi in order.iter().flat_map(|&block| func.phis(block)) {
        func[phi].args.iter().for_each(|&arg| note(&mut usages, phi, arg, everything));
    }
    for &value in order.iter().rev().flat_map(|&block| func[block].insts.iter().rev()) {
        let (inst, own) = (&func[value], usages[value]);
        // A scalar may have users in blocks that are not looked at.
        if inst.op == Op::Phi || own.uses == 0 && is_vector_code(func, value) && !func.has_side_effects(cx, value) {
            continue;
        }
        let (goal, operands) = operand_goal(func, cx, model, ranges, value, own.goal).unwrap_or((everything, 0..0));
        for (index, &arg) in inst.args.iter().enumerate() {
            note(&mut usages, value, arg, if operands.contains(&index) { goal } else { Goal::whole(goal.lane) });
        }
    }
    usages
}

/// What an instruction needs of some of its operands. Of the others it needs every bit, in the same lanes.
fn operand_goal(
    func: &Function,
    cx: &Context,
    model: &dyn CostModel,
    ranges: &Ranges,
    value: Value,
    goal: Goal,
) -> Option<(Goal, std::ops::Range<usize>)> {
    let inst = &func[value];
    let range = |value: Value| ranges.get(func, cx, value);
    let arg = |index: usize| range(inst.args[index]);
    let mask_bits = || func.constant(inst.args[1]).and_then(|_| Some(arg(1)?.bits_needed(Unsigned)));
    if !is_vector_code(func, value) {
        // Scalars are left as they are, but a reduction may narrow for them.
        let bits = match inst.op {
            Op::Trunc => inst.ty.lane_bits(),
            Op::And => mask_bits()?,
            _ => return None,
        };
        return Some((Goal { bits, lane: u32::MAX }, 0..1));
    }
    let operand_bits = |count: usize| {
        let all = (1..count).try_fold(arg(0)?, |all, index| Some(all.union(&arg(index)?)))?;
        Some(all.bits_needed(Signed).min(all.bits_needed(Unsigned)))
    };
    if let Op::ICmp(_) = inst.op {
        return Some((Goal::whole(goal.lane.max(lane_for(operand_bits(2)?))), 0..2));
    }
    if inst.ty.lane() == Type::I1 && matches!(inst.op, Op::And | Op::Or | Op::Xor | Op::Select | Op::Shuffle(_)) {
        return Some((goal, 0..0));
    }
    if matches!(inst.op, Op::Bitcast | Op::Reduce(_)) && func.ty(inst.args[0]).lane() == Type::I1 {
        return Some((Goal::whole(lane_for(1)), 0..1));
    }
    if inst.op == Op::Select && !has_plain_lanes(inst.ty) {
        return Some((Goal::whole(inst.ty.lane_bits()), 0..0));
    }
    if !has_plain_lanes(inst.ty) {
        return None;
    }
    let lane = goal.lane.max(lane_for(bits_needed(&range(value)?, goal.bits)));
    let low = Goal { lane, ..goal };
    let exact = |count: usize| Some((Goal::whole(lane.max(lane_for(operand_bits(count)?))), 0..count));
    Some(match inst.op {
        Op::Mul if !model.is_native(Op::Mul, inst.ty.with_int(lane), inst.ty.with_int(lane)) => {
            (Goal { lane: lane.min(lane_for(operand_bits(2)?).max(lane / 2)), ..goal }, 0..2)
        }
        // Factors that fit bytes are best made in bytes, for a long multiply or a dot product.
        Op::Mul if operand_bits(2).is_some_and(|bits| bits <= 8) => (Goal { lane: 8, ..goal }, 0..2),
        Op::Add | Op::Sub | Op::Mul | Op::Or | Op::Xor | Op::Shuffle(_) => (low, 0..2),
        Op::And => (Goal { bits: goal.bits.min(mask_bits().unwrap_or(u32::MAX)), lane }, 0..2),
        Op::Ext(_) | Op::Trunc | Op::InsertElement | Op::PairwiseAdd(_) => (low, 0..1),
        Op::Select => (low, 1..3),
        Op::Shl => (Goal { bits: (i128::from(goal.bits) - arg(1)?.min(Unsigned)).max(1) as u32, lane }, 0..1),
        Op::Shr(_) | Op::RoundingShr(_) => {
            let bits = goal.bits + arg(1)?.shift_counts().1 as u32;
            (Goal { bits, lane: lane.max(lane_for(bits.min(operand_bits(1)?))) }, 0..1)
        }
        Op::Min(_) | Op::Max(_) | Op::AbsDiff(_) | Op::Div(_) | Op::Rem(_) => exact(2)?,
        Op::HalvingAdd(_) | Op::RoundingHalvingAdd(_) | Op::HalvingSub(_) | Op::SubSat(Unsigned) => exact(2)?,
        Op::Abs | Op::Ctpop => exact(1)?,
        Op::Reduce(Reduction::Add | Reduction::Mul | Reduction::And | Reduction::Or | Reduction::Xor) => {
            (Goal { lane: lane_for(goal.bits), ..goal }, 0..1)
        }
        _ => return None,
    })
}
