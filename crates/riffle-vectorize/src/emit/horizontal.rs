//! Reductions across lanes: of a whole vector to a scalar, or of each row of a vector to one lane.

use riffle_ir::{Builder, Flags, Op, Reduction, Sign, Type, Value, mask};

use super::Emitter;
use crate::body::Lanes;
use crate::plan::{Node, identity};

/// So many lanes fill a register however narrow they become.
const LONG_HALF_ROW: usize = 16;

impl Emitter<'_> {
    pub(super) fn emit_horizontal(&mut self, node: &Node, reduction: Reduction, flags: Flags) {
        let (plan, rows) = (self.plan, node.lanes.len() as u32 * self.width);
        let operand = |emitter: &mut Self, demand: usize| match plan.demands[demand].lanes[..] {
            [only] if rows == 1 => emitter.scalar(only, 0),
            _ => emitter.demanded(demand),
        };
        let parts: Lanes = node.operands.iter().map(|&demand| operand(self, demand)).collect();
        let location = self.body.func[node.lanes[0]].location;
        let mut reducer = Reducer { b: self.builder().located(location), reduction, flags };
        let reduced = if reduction.has_start() && !flags.contains(Flags::REASSOC) {
            let in_order = reducer.each_row(parts[0], 1);
            reducer.b.extract(in_order, 0)
        } else {
            reducer.rows(&parts, rows)
        };
        self.define(&node.lanes, reduced);
    }

    pub(super) fn emit_bits(&mut self, node: &Node) {
        let (tests, width) = (self.demanded(node.operands[0]), self.width);
        let bits = self.body.func.ty(node.lanes[0]).lane_bits();
        let mut b = self.builder();
        let word = Type::int(b.ty(tests).lanes() / width);
        let words = b.bitcast(tests, if width == 1 { word } else { word.vector(width) });
        let words = b.resize(words, bits, Sign::Unsigned);
        self.define(&node.lanes, words);
    }
}

pub(crate) struct Reducer<'f> {
    pub b: Builder<'f>,
    pub reduction: Reduction,
    pub flags: Flags,
}

impl Reducer<'_> {
    fn flags(&self, value: Value) -> Flags {
        if self.b.ty(value).is_float() { self.flags } else { Flags::empty() }
    }

    pub fn join(&mut self, a: Value, b: Value) -> Value {
        self.b.push_flagged(self.reduction.op(), self.b.ty(a), &[a, b], self.flags(a))
    }

    /// Reduces each of `rows` equal shares of every part, together. For one row the result is a scalar.
    pub fn rows(&mut self, parts: &[Value], rows: u32) -> Value {
        // Parts of one shape are joined first, so that only one of them is reduced across lanes.
        let mut shapes = Lanes::new();
        for &part in parts {
            match shapes.iter().position(|&other| self.b.ty(other) == self.b.ty(part)) {
                Some(index) => shapes[index] = self.join(shapes[index], part),
                None => shapes.push(part),
            }
        }
        let reduced: Lanes =
            shapes.iter().map(|&part| if rows == 1 { self.whole(part) } else { self.each_row(part, rows) }).collect();
        reduced[1..].iter().fold(reduced[0], |sum, &part| self.join(sum, part))
    }

    /// The target chooses among the pairwise, splitting and across-lanes forms.
    fn whole(&mut self, part: Value) -> Value {
        let ty = self.b.ty(part);
        if !ty.is_vector() {
            return part;
        }
        let start = self.reduction.has_start().then(|| identity(self.b.func, self.reduction, ty.lane()));
        let args: Lanes = start.into_iter().chain([part]).collect();
        self.b.push_flagged(Op::Reduce(self.reduction), ty.lane(), &args, self.flags(part))
    }

    fn each_row(&mut self, mut part: Value, rows: u32) -> Value {
        let (ty, rows) = (self.b.ty(part), rows as usize);
        let mut length = ty.lanes() as usize / rows;
        if self.reduction == Reduction::Add && length.is_power_of_two() && length > 1 {
            return self.b.push(Op::PairwiseAdd(Sign::Unsigned), ty.vector(rows as u32), &[part]);
        }
        if !length.is_power_of_two() {
            let (padded, neutral) = (length.next_power_of_two(), identity(self.b.func, self.reduction, ty));
            let lanes = mask::from_fn(rows * padded, |lane| {
                if lane % padded < length { lane / padded * length + lane % padded } else { rows * length }
            });
            (part, length) = (self.b.shuffle(part, neutral, &lanes), padded);
        }
        while length > 1 {
            // Long rows fold in halves, which moves whole registers; short ones fold neighbours.
            let half = length / 2;
            let is_long = half >= LONG_HALF_ROW;
            let halves = [0, 1].map(|side| {
                let lanes = mask::from_fn(rows * half, |lane| {
                    if is_long { lane / half * length + side * half + lane % half } else { 2 * lane + side }
                });
                self.b.permute(part, &lanes)
            });
            (part, length) = (self.join(halves[0], halves[1]), half);
        }
        part
    }
}
