//! What is known where the walk stands: ranges, narrowed by the branches above, and the relations that those
//! branches tested. Leaving a block undoes what was learnt in it.

mod guarantees;

use riffle_ir::IntPredicate::{Eq, Ge, Gt, Le, Lt, Ne};
use riffle_ir::Sign::{Signed, Unsigned};
use riffle_ir::analysis::ranges::Range;
use riffle_ir::{Block, Flags, IntPredicate, Op, Sign, Type, Value};

use super::{Expr, NO_WRAP, Peephole};

/// How many of a value's relations, newest first, a query reads.
const MAX_RELATIONS: usize = 6;
/// How many steps a proof may take through operands and relations.
const PROOF_DEPTH: u32 = 3;
/// The cases of a larger switch learn nothing from it, as each would search them all.
const MAX_SEARCHED_EDGES: usize = 1024;

/// `left predicate right` holds, where `left` is the value whose list this is in.
#[derive(Clone, Copy)]
pub(super) struct Relation {
    predicate: IntPredicate,
    right: Value,
    older: u32,
}

pub(super) enum Undo {
    Range(Value, Range),
    /// The value had no range of its own, and the one that its operands gave may hold only here.
    FirstRange(Value, u32),
    Relation(Value),
}

impl Peephole<'_> {
    #[inline]
    pub(super) fn range(&self, value: Value) -> Option<Range> {
        let range = self.ranges.get(self.func, self.cx, value)?;
        if self.undo.is_empty() || !matches!(self.op(value), Op::Ext(_) | Op::Add) {
            return Some(range);
        }
        Some(self.rederived(value, 2).map_or(range, |narrower| range.intersect(&narrower)))
    }

    /// The range of an extension or an offset of a value that a branch has tested since.
    fn rederived(&self, value: Value, depth: u32) -> Option<Range> {
        let inst = &self.func[value];
        if !matches!(inst.op, Op::Ext(_) | Op::Add) || depth == 0 {
            return None;
        }
        let (source, recorded) = (inst.args[0], |operand| self.ranges.get(self.func, self.cx, operand));
        let range = if self.notes[source].refined { recorded(source)? } else { self.rederived(source, depth - 1)? };
        Some(match inst.op {
            Op::Add => range.binary(inst.op, inst.flags, &recorded(inst.args[1])?),
            _ => range.unary(inst.op, inst.flags, inst.ty.lane_bits()),
        })
    }

    pub(super) fn is_non_negative(&self, value: Value) -> bool {
        self.range(value).is_some_and(|range| range.is_non_negative())
    }

    pub(super) fn fits(&self, value: Value, bits: u32, sign: Sign) -> bool {
        self.range(value).is_some_and(|range| range.fits(bits, sign))
    }

    /// Whether a value is made before `block` is entered, and so is the same throughout a loop that starts there.
    pub(super) fn is_made_above(&self, value: Value, block: Block) -> bool {
        self.func.block_of(value).is_none_or(|home| home != block && self.dominators.dominates(home, block))
    }

    /// The bits that may be set.
    pub(super) fn possible_bits(&self, value: Value) -> u128 {
        if let Some(range) = self.range(value) {
            return range.possible().into();
        }
        let widened = |x: Value| self.unary(x, super::ZEXT).map(|narrow| self.ty(narrow).lane_mask());
        let shifted = || {
            let (x, count) = self.with_constant(value, Op::Shl)?;
            Some(widened(x).unwrap_or(u128::MAX).unbounded_shl(count.min(128) as u32))
        };
        self.bits(value).or_else(|| widened(value)).or_else(shifted).unwrap_or(u128::MAX) & self.ty(value).lane_mask()
    }

    /// Records the range of an instruction, and returns the constant that it must be, if any.
    pub(super) fn record_range(&mut self, value: Value) -> Option<Value> {
        let constant = self.ranges.update(self.func, self.cx, value)?.as_constant()?;
        Some(self.int(self.ty(value), constant.into()))
    }

    /// Lets `kept` stand for `duplicate` too.
    pub(super) fn merge_facts(&mut self, kept: Value, duplicate: Value) {
        let shared = self.flags(kept) & self.flags(duplicate);
        if shared != self.flags(kept) || self.func[kept].args.iter().any(|&arg| self.notes[arg].weakened) {
            self.recall_facts();
            self.func[kept].flags = shared;
            self.notes[kept].weakened = true;
            if let Some(full) = Range::of_type(self.ty(kept)) {
                self.ranges.set(kept, full);
                if let Some(range) = self.range(duplicate) {
                    self.refine(kept, range);
                }
            }
        }
    }

    /// The flags that the operands' ranges justify.
    pub(super) fn provable_flags(&self, e: Expr) -> Flags {
        let flag_if = |holds: bool, flag: Flags| flag.only_if(holds);
        let by_sign = |holds: &dyn Fn(Sign) -> bool| {
            let if_new = |sign| flag_if(!e.flags.contains(Flags::no_wrap(sign)) && holds(sign), Flags::no_wrap(sign));
            if_new(Signed) | if_new(Unsigned)
        };
        let proved = || match e.op {
            Op::Add | Op::Sub | Op::Mul | Op::Shl if !e.flags.contains(NO_WRAP) => {
                let a = self.range(e.a).filter(|a| matches!(e.op, Op::Sub | Op::Mul) || !a.is_full())?;
                let b = self.range(e.b)?;
                let is_ordered =
                    e.op == Op::Sub && self.notes[e.b].relation != 0 && self.is_below(Unsigned, e.b, e.a, false, 1);
                let stays_positive =
                    e.op != Op::Sub && e.flags.contains(Flags::NSW) && a.is_non_negative() && b.is_non_negative();
                Some(
                    by_sign(&|sign| a.never_overflows(e.op, sign, &b))
                        | flag_if(is_ordered || stays_positive, Flags::NUW),
                )
            }
            Op::Trunc => self.range(e.a).map(|range| by_sign(&|sign| range.fits(e.ty.lane_bits(), sign))),
            Op::Or if !e.flags.contains(Flags::DISJOINT) => {
                Some(flag_if(self.possible_bits(e.a) & self.possible_bits(e.b) == 0, Flags::DISJOINT))
            }
            Op::Ext(Unsigned) if !e.flags.contains(Flags::NNEG) => {
                Some(flag_if(self.is_non_negative(e.a), Flags::NNEG))
            }
            Op::Shr(_) => Some(flag_if(u128::from(self.range(e.a)?.trailing_zeros()) >= self.bits(e.b)?, Flags::EXACT)),
            _ => None,
        };
        proved().unwrap_or_default()
    }

    /// What a value comes to here: a constant that a branch has tested for, or the arm that a select has taken.
    pub(super) fn in_context(&mut self, mut value: Value) -> Value {
        for _ in 0..PROOF_DEPTH {
            let Some([condition, then, otherwise]) = self.func.matches(value, Op::Select) else { break };
            let Some(taken) = self.tested_constant(condition) else { break };
            value = self.func.resolve(if taken == 1 { then } else { otherwise });
        }
        self.tested_constant(value).map_or(value, |constant| self.int(self.ty(value), constant.into()))
    }

    fn tested_constant(&self, value: Value) -> Option<u64> {
        if self.notes[value].refined { self.range(value)?.as_constant() } else { None }
    }

    pub(super) fn refine(&mut self, value: Value, range: Range) {
        if let Some(old) = self.ranges.get(self.func, self.cx, value) {
            self.assume_range(value, old.intersect(&range));
        }
    }

    /// Gives a value this range until the walk leaves the block.
    fn assume_range(&mut self, value: Value, range: Range) {
        if !self.is_constant(value) {
            let old = self.ranges.recorded(value);
            self.undo.push(old.map_or(Undo::FirstRange(value, range.bits()), |old| Undo::Range(value, old)));
            self.ranges.set(value, range);
            let note = &mut self.notes[value];
            (note.refined, note.disturbs) = (true, note.disturbs || !self.scopes.is_recalling);
        }
    }

    pub(super) fn forget_since(&mut self, mark: usize) {
        for entry in self.undo.drain(mark..).rev() {
            match entry {
                Undo::Range(value, old) if self.notes[value].weakened => {
                    self.ranges.set(value, Range::full(old.bits()))
                }
                Undo::Range(value, old) => self.ranges.set(value, old),
                Undo::FirstRange(value, bits) if self.notes[value].weakened => {
                    self.ranges.set(value, Range::full(bits))
                }
                Undo::FirstRange(value, _) => self.ranges.forget(value),
                Undo::Relation(left) => {
                    self.notes[left].relation = self.relations.pop().map_or(0, |newest| newest.older)
                }
            }
        }
    }

    /// The values that `tested` can have, if the only way into this block is by some cases of a switch on it.
    pub(super) fn admitted_cases(&self, tested: Value) -> Option<Vec<Value>> {
        let [pred] = self.func[self.block].preds[..] else { return None };
        let (switch, succs) = (&self.func[self.func.terminator(pred)?], &self.func[pred].succs);
        let is_by_cases =
            switch.op == Op::Switch && self.func.resolve(switch.args[0]) == tested && succs[0] != self.block;
        if !is_by_cases || succs.len() > MAX_SEARCHED_EDGES {
            return None;
        }
        Some((1..succs.len()).filter(|&case| succs[case] == self.block).map(|case| switch.args[case]).collect())
    }

    /// Learns the outcome of the branch that is the only way into the block.
    pub(super) fn learn_from_edge(&mut self, block: Block) {
        let [pred] = self.func[block].preds[..] else { return };
        let Some(terminator) = self.func.terminator(pred) else { return };
        if self.func[pred].succs.len() > MAX_SEARCHED_EDGES {
            return;
        }
        let mut edges = self.func[pred].succs.iter().enumerate().filter(|&(_, &succ)| succ == block);
        let (Some((edge, _)), None) = (edges.next(), edges.next()) else { return };
        let inst = &self.func[terminator];
        match inst.op {
            Op::Branch => self.learn(self.func.resolve(inst.args[0]), edge == 0),
            Op::Switch if edge > 0 => self.learn_relation(Eq, self.func.resolve(inst.args[0]), inst.args[edge]),
            _ => {}
        }
    }

    pub(super) fn learn(&mut self, condition: Value, holds: bool) {
        self.learn_within(condition, holds, PROOF_DEPTH);
    }

    fn learn_within(&mut self, condition: Value, holds: bool, depth: u32) {
        let e = self.expr(condition);
        // A second comparison like this one is decided by its operands.
        if !self.has_one_use(condition) || !matches!(e.op, Op::ICmp(_)) {
            self.assume_range(condition, Range::constant(1, holds.into()));
        }
        if let Op::ICmp(predicate) = e.op {
            return self.learn_relation(if holds { predicate } else { predicate.inverse() }, e.a, e.b);
        }
        let Some(depth) = depth.checked_sub(1) else { return };
        if let Some(opposite) = self.inverted(condition) {
            self.learn_within(opposite, !holds, depth);
        } else if let Some((op, a, b)) = self.junction(e)
            && (op == Op::And) == holds
        {
            self.learn_within(a, holds, depth);
            self.learn_within(b, holds, depth);
        }
    }

    /// A condition as `And` or `Or` of two others, whether or not it is written as a select.
    pub(super) fn junction(&self, e: Expr) -> Option<(Op, Value, Value)> {
        match e.op {
            _ if e.ty.lane() != Type::I1 || self.ty(e.a) != e.ty => None,
            Op::And | Op::Or => Some((e.op, e.a, e.b)),
            Op::Select if self.bits(e.c) == Some(0) => Some((Op::And, e.a, e.b)),
            Op::Select if self.bits(e.b) == Some(1) => Some((Op::Or, e.a, e.c)),
            _ => None,
        }
    }

    pub(super) fn learn_relation(&mut self, predicate: IntPredicate, a: Value, b: Value) {
        for (predicate, left, right) in [(predicate, a, b), (predicate.swapped(), b, a)] {
            // Nothing will ask about a value that only this test reads.
            if self.is_constant(left)
                || self.notes[left].uses <= 1 && matches!(self.op(left), Op::Load(_) | Op::Call(_))
            {
                continue;
            }
            let ranges = self.range(left).zip(self.range(right));
            if let Some((own, other)) = ranges {
                self.assume_range(left, own.satisfying(predicate, &other));
            }
            if ranges.is_none() || predicate == Ne || !self.is_constant(right) {
                self.relations.push(Relation { predicate, right, older: self.notes[left].relation });
                self.notes[left].relation = self.relations.len() as u32;
                self.undo.push(Undo::Relation(left));
            }
        }
    }

    fn relations_of(&self, left: Value) -> impl Iterator<Item = Relation> {
        let at = |link: u32| link.checked_sub(1).map(|index| self.relations[index as usize]);
        std::iter::successors(at(self.notes[left].relation), move |relation| at(relation.older)).take(MAX_RELATIONS)
    }

    /// The outcome of a comparison, if it is known.
    pub(super) fn decide(&self, predicate: IntPredicate, a: Value, b: Value) -> Option<bool> {
        if a == b {
            return Some(predicate.accepts(std::cmp::Ordering::Equal));
        }
        let ranges = self.range(a).zip(self.range(b));
        if let Some(outcome) = ranges.and_then(|(a, b)| a.compare(predicate, &b)) {
            return Some(outcome);
        }
        let holds = |predicate| match predicate {
            Eq => self.relations_of(a).any(|known| known.right == b && known.predicate == Eq),
            Ne => {
                self.relations_of(a).any(|known| known.right == b && matches!(known.predicate, Ne | Lt(_) | Gt(_)))
                    || self.ty(a).is_ptr() && self.bits(b) == Some(0) && self.is_non_null(a)
            }
            _ if ranges.is_some() && self.is_constant(b) => false,
            Lt(sign) | Le(sign) => self.is_below(sign, a, b, predicate == Lt(sign), PROOF_DEPTH),
            Gt(sign) | Ge(sign) => self.is_below(sign, b, a, predicate == Gt(sign), PROOF_DEPTH),
        };
        if holds(predicate) { Some(true) } else { holds(predicate.inverse()).then_some(false) }
    }

    /// Whether `a < b`, or `a <= b` unless `strictly`, can be proved.
    pub(super) fn is_below(&self, sign: Sign, a: Value, b: Value, strictly: bool, depth: u32) -> bool {
        if a == b {
            return !strictly;
        }
        if self.range(a).zip(self.range(b)).is_some_and(|(a, b)| a.max(sign) + i128::from(strictly) <= b.min(sign)) {
            return true;
        }
        let Some(depth) = depth.checked_sub(1) else { return false };
        let below = |a, b, strictly| self.is_below(sign, a, b, strictly, depth);
        let by_relation = self.relations_of(a).any(|Relation { predicate, right, .. }| {
            let applies = |own: Sign| own == sign || self.is_non_negative(a) && self.is_non_negative(right);
            match predicate {
                Eq => below(right, b, strictly),
                Le(own) => applies(own) && below(right, b, strictly),
                Lt(own) => applies(own) && below(right, b, false),
                _ => false,
            }
        });
        let (low, high) = (self.expr(a), self.expr(b));
        let step = |e: Expr| self.func.signed(e.b).unwrap_or(0);
        let by_left = || match low.op {
            Op::Min(own) if own == sign => below(low.a, b, strictly) || below(low.b, b, strictly),
            Op::And if sign == Unsigned => below(low.a, b, strictly) || below(low.b, b, strictly),
            Op::Shr(Unsigned) | Op::Div(Unsigned) | Op::SubSat(Unsigned) if sign == Unsigned => {
                below(low.a, b, strictly)
            }
            Op::Rem(Unsigned) if sign == Unsigned => below(low.b, b, false),
            Op::Sub if sign == Unsigned && low.flags.contains(Flags::NUW) => below(low.a, b, strictly),
            Op::Add if step(low) == 1 && !strictly => below(low.a, b, true),
            Op::Add if step(low) < 0 => {
                let has_room = || self.range(low.a).is_some_and(|from| from.min(Unsigned) + i128::from(step(low)) >= 0);
                (if sign == Signed { low.flags.contains(Flags::NSW) } else { has_room() }) && below(low.a, b, false)
            }
            Op::Ext(own) if high.op == low.op && self.ty(low.a) == self.ty(high.a) => {
                self.is_below(if own == Unsigned { own } else { sign }, low.a, high.a, strictly, depth)
            }
            _ => false,
        };
        let by_right = || match high.op {
            Op::Max(own) if own == sign => below(a, high.a, strictly) || below(a, high.b, strictly),
            Op::Add if step(high) > 0 && high.flags.contains(Flags::no_wrap(sign)) => below(a, high.a, false),
            _ => false,
        };
        by_relation || by_left() || by_right()
    }
}
