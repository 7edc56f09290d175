//! Loops that go round until an integer runs out of bits, and whose iterations a count of those bits gives.

use riffle_ir::IntPredicate::{Eq, Gt, Lt, Ne};
use riffle_ir::Sign::Unsigned;
use riffle_ir::analysis::induction::Cycle;
use riffle_ir::{Block, Builder, Function, Op, Value, build};

use crate::edit::branch_of;

pub(super) struct BitCount {
    start: Value,
    step: Step,
    /// Whether the loop is entered only with a start that would let it go on.
    is_guarded: bool,
}

enum Step {
    ClearsLowest,
    /// A shift by so many bits, for as long as any remain above the `spared` lowest.
    Shifts {
        op: Op,
        bits: u32,
        spared: u32,
    },
}

impl BitCount {
    pub fn of(func: &Function, cycle: Cycle) -> Option<BitCount> {
        let (next, spared) = high_bits_test(func, cycle.latch, cycle.header)?;
        let (inst, ty) = (&func[next], func.ty(next));
        let &[a, b] = &inst.args[..] else { return None };
        let is_one_below = |lower: Value, x: Value| {
            func.matches(lower, Op::Add).is_some_and(|[same, step]| same == x && func.signed(step) == Some(-1))
        };
        let (phi, step) = match (inst.op, spared) {
            (Op::And, 0) if is_one_below(b, a) => (a, Step::ClearsLowest),
            (Op::And, 0) if is_one_below(a, b) => (b, Step::ClearsLowest),
            (op @ Op::Shr(Unsigned), _) | (op @ Op::Shl, 0) => {
                let bits = func.bits(b).filter(|bits| (1..ty.bits().into()).contains(bits))? as u32;
                (a, Step::Shifts { op, bits, spared })
            }
            _ => return None,
        };
        let (start, _) = cycle.phi_inputs(func, phi).filter(|&(_, carried)| carried == next)?;
        let is_guard = |from| high_bits_test(func, from, cycle.entering) == Some((start, spared));
        let is_guarded = matches!(func[cycle.entering].preds[..], [from] if is_guard(from));
        (8..=64).contains(&ty.bits()).then_some(BitCount { start, step, is_guarded })
    }

    /// Computes how often the loop goes round again, which is one less than its iterations.
    pub fn build_repeats(&self, b: &mut Builder) -> Value {
        let ty = b.ty(self.start);
        let trips = match self.step {
            Step::ClearsLowest => b.unary(Op::Ctpop, self.start),
            Step::Shifts { op, bits, spared } => {
                let (count, rounded_width) = (if op == Op::Shl { Op::Cttz } else { Op::Ctlz }, ty.bits() + bits - 1);
                build!(b, Div[Unsigned](Sub(rounded_width, count(Shr[Unsigned]({ self.start }, spared))), bits))
            }
        };
        let trips = if self.is_guarded { trips } else { b.binary_int(Op::Max(Unsigned), trips, 1) };
        b.binary_int(Op::Add, trips, -1)
    }
}

/// If `from` leads to `to` just when an integer has bits above its lowest few: that integer, and how many those are.
fn high_bits_test(func: &Function, from: Block, to: Block) -> Option<(Value, u32)> {
    let (condition, targets) = branch_of(func, from)?;
    let (Op::ICmp(predicate), &[x, bound]) = (func[condition].op, &func[condition].args[..]) else { return None };
    let least = match (predicate, func.bits(bound)?, targets[0] == to) {
        (Ne, 0, true) | (Eq, 0, false) => 1,
        (Gt(Unsigned), bound, true) => bound.checked_add(1)?,
        (Lt(Unsigned), bound, false) => bound,
        _ => return None,
    };
    (least.is_power_of_two() && least <= func.ty(x).lane_mask()).then(|| (x, least.ilog2()))
}
