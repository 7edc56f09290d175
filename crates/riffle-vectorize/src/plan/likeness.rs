//! How well two values would pack, looking a little way ahead, and the order of operands that follows from it.

use riffle_ir::{Op, Value};
use smallvec::SmallVec;

use super::Planner;
use crate::body::{Body, Lanes};

/// How many levels of operands add to a score.
const LOOK_AHEAD: u32 = 2;

// Only the order of the scores matters. They rank two lanes by how little it takes to have them in one vector.
/// One load brings both.
const CONSECUTIVE: u32 = 16;
/// One load and a permutation do. Like operations on such loads score about the same.
pub(super) const NEIGHBOURLY: u32 = 13;
/// A splat does.
const SAME: u32 = 12;
/// A constant vector does, which is loaded once.
const CONSTANTS: u32 = 10;
/// Loads from one array may yet turn out to be fields of one record.
const SAME_ARRAY: u32 = 8;
/// One operation makes both, or both are invariant and are packed once.
const ALIKE: u32 = 4;
/// A sum and a difference take two operations and a blend.
const ALTERNATING: u32 = 3;
/// Each lane is loaded by itself.
const SCATTERED: u32 = 2;

/// Whether two values are the same operation on the same types.
pub(crate) fn are_alike(body: &Body, a: Value, b: Value) -> bool {
    let (x, y) = (&body.func[a], &body.func[b]);
    let same_index = !matches!(x.op, Op::InsertElement) || x.args.last() == y.args.last();
    let type_of = |&arg: &Value| body.func.ty(arg);
    let same_operands = || x.args.iter().map(type_of).eq(y.args.iter().map(type_of));
    x.ty == y.ty && (x.op == y.op && same_index || body.is_load(a) && body.is_load(b)) && same_operands()
}

/// Higher for values that are cheaper to put in neighbouring lanes.
pub(super) fn score(body: &Body, a: Value, b: Value) -> u32 {
    score_within(body, a, b, LOOK_AHEAD)
}

fn score_within(body: &Body, a: Value, b: Value, depth: u32) -> u32 {
    let (x, y) = (&body.func[a], &body.func[b]);
    match (x.op, y.op) {
        _ if a == b => SAME,
        (Op::Const(_), Op::Const(_)) => CONSTANTS,
        _ if body.is_invariant(a) || body.is_invariant(b) => {
            ALIKE * u32::from(body.is_invariant(a) == body.is_invariant(b))
        }
        (Op::Load(_), Op::Load(_)) => {
            let ((base, offset), (other_base, other_offset)) = (body.place(a), body.place(b));
            match other_offset.wrapping_sub(offset) {
                _ if base != other_base => SCATTERED,
                distance if distance == x.ty.bytes().into() => CONSECUTIVE,
                distance if distance.unsigned_abs() == x.ty.bytes().into() => NEIGHBOURLY,
                _ => SAME_ARRAY,
            }
        }
        _ => {
            let alternate = matches!(
                (x.op, y.op),
                (Op::Add | Op::Sub, Op::Add | Op::Sub) | (Op::FAdd | Op::FSub, Op::FAdd | Op::FSub)
            );
            let own = if are_alike(body, a, b) { ALIKE } else { ALTERNATING * u32::from(alternate) };
            if own == 0 || depth == 0 || x.args.is_empty() {
                return own + u32::from(own > 0 && body.facts[a].height == body.facts[b].height);
            }
            // Casts say little, so they do not use up the look-ahead; types bound how many can follow one another.
            let depth = depth - u32::from(!matches!(x.op, Op::Ext(_)));
            let pair = |i: usize, j: usize| score_within(body, x.args[i], y.args[j], depth);
            let mut operands: u32 = (0..x.args.len()).map(|i| pair(i, i)).sum();
            if y.op.is_commutative() && y.args.len() == 2 {
                operands = operands.max(pair(0, 1) + pair(1, 0));
            }
            own + operands * 3 / (4 * x.args.len() as u32)
        }
    }
}

impl Planner<'_> {
    /// The operands of like operations by position, commuted so that each position packs best.
    pub(super) fn match_operands(&mut self, lanes: &[Value]) -> SmallVec<[Lanes; 3]> {
        let body = &*self.body;
        let first = &body.func[lanes[0]];
        let mut operands: SmallVec<[Lanes; 3]> = (0..first.args.len())
            .map(|index| lanes.iter().map(|&lane| body.func[lane].args[index]).collect())
            .collect();
        let is_scalar = !first.ty.is_vector();
        if let ([tests, then, otherwise], Op::Select) = (&mut operands[..], first.op)
            && is_scalar
        {
            for lane in 1..lanes.len() {
                if let Some(inverted) = self.inverted_like(tests[lane], tests[0]) {
                    (tests[lane], then[lane], otherwise[lane]) = (inverted, otherwise[lane], then[lane]);
                }
            }
            return operands;
        }
        let ([left, right, ..], true) = (&mut operands[..], first.op.is_commutative()) else { return operands };
        let is_sum = matches!(first.op, Op::Add | Op::FAdd);
        for lane in 0..lanes.len() {
            let (a, b) = (left[lane], right[lane]);
            let swap = if is_sum && (self.differences.contains(&(a, b)) || self.differences.contains(&(b, a))) {
                !self.differences.contains(&(a, b))
            } else if lane > 0 {
                let (above_a, above_b) = (left[lane - 1], right[lane - 1]);
                score(body, above_a, b) + score(body, above_b, a) > score(body, above_a, a) + score(body, above_b, b)
            } else {
                false
            };
            if swap {
                (left[lane], right[lane]) = (b, a);
            }
        }
        operands
    }
}
