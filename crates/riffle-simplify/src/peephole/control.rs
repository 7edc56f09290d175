//! Phis and terminators.

use riffle_ir::IntPredicate::{Eq, Gt, Lt, Ne};
use riffle_ir::Sign::{Signed, Unsigned};
use riffle_ir::{Args, Block, Constant, Flags, Op, Type, Value, find};
use smallvec::SmallVec;

use super::{MAX_NESTING, Peephole, Stage, ZEXT};
use crate::edit;

/// How many of the phis before it a phi is compared with.
const MAX_EARLIER_PHIS: usize = 16;
/// Phi operands are simplified in the context of their edge only in blocks with this many predecessors or fewer.
const MAX_PREDS: usize = 8;
/// A switch this short is a chain of tests, and saves one if its last case is its default. A longer one may be a table.
const MAX_CHAINED_CASES: usize = 3;

impl Peephole<'_> {
    pub(super) fn visit_phis(&mut self, phis: &[Value]) {
        // What stands for these phis is no phi, and so is made after all the others.
        let mut rebuilt = SmallVec::<[(Value, Op, Args); 2]>::new();
        for &phi in phis {
            self.func.resolve_args(phi);
            self.location = self.func[phi].location;
            let parts = match self.only_input(phi) {
                Some((input, has_undef)) if !has_undef || self.is_never_poison(input) => {
                    self.replace(phi, input);
                    continue;
                }
                // Poison may not stand for `undef`. Freezing hides a value from analyses, so it waits.
                Some((input, _)) if self.stage > Stage::Early => Some((Op::Freeze, Args::from_slice(&[input]))),
                _ => self
                    .split_aggregate_phi(phi)
                    .map(|members| (Op::InsertValue(0), members))
                    .or_else(|| self.join_before_cast(phi)),
            };
            match parts {
                Some((op, args)) => rebuilt.push((phi, op, args)),
                None => self.keep_phi(phi),
            }
        }
        for (phi, op, args) in rebuilt {
            let ty = self.ty(phi);
            let whole = if op == Op::InsertValue(0) {
                self.make_aggregate(ty, &args)
            } else {
                self.make_unary(op, ty, args[0])
            };
            self.replace(phi, whole);
        }
        for &phi in phis {
            self.bound_counter(self.block, phi);
        }
    }

    /// Places a phi of the values that the inputs truncate, or of the conditions that they extend.
    fn join_before_cast(&mut self, phi: Value) -> Option<(Op, Args)> {
        let cast = self.expr(*self.func[phi].args.iter().find(|&&input| !self.is_constant(input))?);
        let source = self.ty(cast.a);
        let is_loop = || self.func[self.block].preds.iter().any(|&pred| self.dominators.dominates(self.block, pred));
        if !(cast.op == Op::Trunc && source == Type::I64 || cast.op == ZEXT && source == Type::I1) || is_loop() {
            return None;
        }
        let inputs = self.func[phi].args.clone().into_iter().map(|input| match self.bits(input) {
            Some(bits) => (bits <= source.lane_mask()).then(|| self.int(source, bits)),
            None => self.unary(input, cast.op).filter(|&uncast| self.ty(uncast) == source),
        });
        let inputs: Args = inputs.collect::<Option<_>>()?;
        let joined = self.create(Op::Phi, source, &inputs, Flags::empty());
        self.place(joined);
        self.ranges.update(self.func, self.cx, joined);
        Some((cast.op, Args::from_slice(&[joined])))
    }

    fn keep_phi(&mut self, phi: Value) {
        match self.equal_phi(phi).or_else(|| self.record_range(phi)) {
            Some(same) => self.replace(phi, same),
            None => self.place(phi),
        }
    }

    /// The one defined value that a phi can have, and whether it can also be `undef`.
    fn only_input(&mut self, phi: Value) -> Option<(Value, bool)> {
        let inputs = || self.func[phi].args.iter().copied().filter(|&arg| arg != phi);
        let mut defined = inputs().filter(|&arg| !self.func.is_undefined(arg));
        let Some(input) = defined.next() else {
            return Some((self.func.intern(self.ty(phi), Constant::Undef), false));
        };
        if defined.any(|other| other != input) {
            return None;
        }
        let is_above = |home: Block| home != self.block && self.dominators.dominates(home, self.block);
        let is_available = match self.func.block_of(input) {
            Some(home) if inputs().all(|arg| arg == input) => home != self.block,
            Some(home) => is_above(home) && !self.op(input).is_terminator(),
            None => true,
        };
        is_available.then(|| (input, inputs().any(|arg| self.func.constant(arg) == Some(&Constant::Undef))))
    }

    /// An earlier phi of the block that always has the same value: from the same inputs, or by the same steps.
    fn equal_phi(&mut self, phi: Value) -> Option<Value> {
        let step_alike = |earlier: Value, x: Value, y: Value| {
            let (x, y) = (self.expr(x), self.expr(y));
            matches!(x.op, Op::Add | Op::PtrAdd(_))
                && (x.op, x.flags, x.a, y.a, x.b) == (y.op, y.flags, earlier, phi, y.b)
        };
        self.func[self.block].insts.iter().rev().take(MAX_EARLIER_PHIS).copied().find(|&earlier| {
            let mut pairs = self.func[earlier].args.iter().zip(&self.func[phi].args);
            self.flags(earlier) == self.flags(phi) && pairs.all(|(&x, &y)| x == y || step_alike(earlier, x, y))
        })
    }

    /// A counter that starts short of a bound, steps by one and stops on reaching it, is always short of it.
    pub(super) fn bound_counter(&mut self, header: Block, phi: Value) -> Option<()> {
        let inputs = self.func.matches::<2>(phi, Op::Phi)?;
        let back = (0..2).find(|&edge| self.dominators.dominates(header, self.func[header].preds[edge]))?;
        let (start, next, latch) = (inputs[1 - back], inputs[back], self.func[header].preds[back]);
        let step = find!(self.func, next, (Op::Add)(=phi, step) => self.func.signed(step))??;
        let branch = if latch == self.block { self.terminator } else { self.func.terminator(latch)? };
        let test = self.expr(self.unary(branch, Op::Branch)?);
        let (Op::ICmp(predicate), &[then, otherwise]) = (test.op, &self.func[latch].succs[..]) else { return None };
        let stays_while = if then == header { predicate } else { predicate.inverse() };
        let bound = self.func.resolve(test.b);
        if test.a != next || then == otherwise || !self.is_made_above(bound, header) {
            return None;
        }
        for sign in [Unsigned, Signed] {
            let short_of = if step > 0 { Lt(sign) } else { Gt(sign) };
            let cannot_pass = stays_while == short_of || stays_while == Ne && step.unsigned_abs() == 1;
            if cannot_pass && self.decide(short_of, start, bound) == Some(true) {
                self.learn_relation(short_of, phi, bound);
            }
        }
        Some(())
    }

    pub(super) fn visit_terminator(&mut self, terminator: Value) {
        let target = match self.op(terminator) {
            Op::Branch => self.simplify_branch(terminator),
            Op::Switch => self.simplify_switch(terminator),
            _ => None,
        };
        self.place(terminator);
        if let Some(target) = target {
            self.func.keep_only_edge(self.block, target);
            (self.changed, self.cut_edges) = (true, true);
        }
        if !self.undo.is_empty() {
            self.simplify_phi_inputs();
        }
    }

    /// Returns the target if only one can be taken.
    fn simplify_branch(&mut self, branch: Value) -> Option<Block> {
        let mut condition = self.func[branch].args[0];
        for _ in 0..MAX_NESTING {
            let inner = if let Some(opposite) = self.inverted(condition) {
                edit::swap_targets(self.func, self.cx, self.block, branch);
                opposite
            } else if let Some((tested, expected)) = self.with_constant(condition, Op::Expect) {
                edit::set_likely_target(self.func, self.cx, branch, usize::from(expected == 0));
                self.in_context(tested)
            } else {
                break;
            };
            self.move_use(condition, inner);
            condition = inner;
        }
        self.func[branch].args[0] = condition;
        let succs = &self.func[self.block].succs;
        if succs[0] == succs[1] || self.func.is_undefined(condition) {
            return Some(succs[1]);
        }
        self.bits(condition).map(|taken| succs[usize::from(taken == 0)])
    }

    /// Drops the cases that cannot occur or that go where the default goes. A last case becomes a branch.
    fn simplify_switch(&mut self, switch: Value) -> Option<Block> {
        let (args, succs) = (self.func[switch].args.clone(), self.func[self.block].succs.clone());
        let tested = args[0];
        if self.bits(tested).is_some() || self.func.is_undefined(tested) {
            return Some(succs[(1..args.len()).find(|&case| args[case] == tested).unwrap_or(0)]);
        }
        let (range, admitted) = (self.range(tested), self.admitted_cases(tested));
        let can_occur = |&case: &usize| {
            range.zip(self.bits(args[case])).is_none_or(|(range, bits)| range.contains(bits as u64))
                && admitted.as_ref().is_none_or(|admitted| admitted.contains(&args[case]))
        };
        let mut cases: Vec<usize> = (1..args.len()).filter(can_occur).collect();
        let values = range.map(|range| range.max(Unsigned) - range.min(Unsigned) + 1);
        let is_covered = values == Some(cases.len() as i128)
            || admitted.is_some_and(|admitted| admitted.len() == cases.len())
            || edit::is_dead_end(self.func, succs[0]);
        let asserts = || self.func[succs[0]].insts.iter().any(|&value| edit::is_question(self.func, self.cx, value));
        let default = match cases.last() {
            Some(&last) if is_covered && (cases.len() <= MAX_CHAINED_CASES || asserts()) => succs[last],
            _ => succs[0],
        };
        cases.retain(|&case| succs[case] != default);
        if cases.is_empty() {
            return Some(default);
        }
        if cases.len() + 1 == args.len() && cases.len() > 1 {
            return None;
        }
        let mut new_args: Args = std::iter::once(tested).chain(cases.iter().map(|&case| args[case])).collect();
        let mut targets: riffle_ir::Blocks =
            std::iter::once(default).chain(cases.iter().map(|&case| succs[case])).collect();
        if let [only] = cases[..] {
            new_args = Args::from_slice(&[self.make_flagged(Op::ICmp(Eq), tested, args[only], Flags::empty())]);
            self.func[switch].op = Op::Branch;
            targets.reverse();
        }
        for &gone in succs.iter().filter(|succ| !targets.contains(succ)) {
            self.func.remove_pred(gone, self.block);
        }
        (self.func[switch].args, self.func[self.block].succs) = (new_args, targets);
        edit::drop_weights(self.func, self.cx, switch);
        (self.changed, self.cut_edges) = (true, true);
        if self.op(switch) == Op::Branch { self.simplify_branch(switch) } else { None }
    }

    /// Gives the phis after this block the arms that their selects are known to have taken.
    fn simplify_phi_inputs(&mut self) {
        for edge in 0..self.func[self.block].succs.len().min(2) {
            let succ = self.func[self.block].succs[edge];
            let index = (self.func[succ].preds.len() <= MAX_PREDS).then(|| self.func.pred_index(succ, self.block));
            let Some(index) = index.flatten() else { continue };
            for position in 0..self.func[succ].insts.len() {
                let phi = self.func[succ].insts[position];
                if self.op(phi) != Op::Phi {
                    break;
                }
                let input = self.func.resolve(self.func[phi].args[index]);
                if self.op(input) == Op::Select {
                    self.func[phi].args[index] = self.in_context(input);
                }
            }
        }
    }
}
