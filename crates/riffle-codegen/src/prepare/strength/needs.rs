//! Finds which of a loop's inductions it would still need if its streams and its exit test used others.

use riffle_ir::analysis::affine::{Linear, Term};
use riffle_ir::analysis::induction::{ExitTest, Progression};
use riffle_ir::{Flags, Op, Type, Value};
use rustc_hash::FxHashSet;

use super::Reducer;
use super::streams::Stream;

pub(super) struct Induction {
    pub phi: Value,
    pub progression: Progression,
    pub is_needed: bool,
    /// The values derived from it that are used after the loop, each with that user.
    escapes: Vec<(Value, Value)>,
}

impl Reducer<'_> {
    /// A pointer that is used after the loop is needed, unless the loop `replaces_pointers` with an index.
    pub(super) fn inductions(
        &mut self,
        streams: &[Stream],
        test: Option<&ExitTest>,
        replaces_pointers: bool,
    ) -> Vec<Induction> {
        let accesses = streams.iter().flat_map(|stream| &stream.accesses);
        let addresses: FxHashSet<(Value, usize)> = accesses.map(|access| (access.inst, access.operand)).collect();
        let comparison = test.and(self.func.terminator(self.cycle.latch)).map(|branch| self.func[branch].args[0]);
        let comparison = comparison.filter(|&comparison| self.uses.of(comparison).len() == 1);
        let test = if self.cycle.loops.exits(&*self.func, self.cycle.id).count() == 1 { test } else { None };

        let mut inductions = Vec::new();
        for phi in self.func.phis(self.cycle.header).collect::<Vec<_>>() {
            let term = Term { value: phi, extension: None };
            if !matches!(self.func.ty(phi), Type::I32 | Type::I64 | Type::PTR) {
                continue;
            }
            let Some(progression) = self.cycle.induction(self.func, self.affine, term) else { continue };
            let escapes = self.escapes(phi, &addresses, comparison);
            let test = if replaces_pointers || !self.func.ty(phi).is_ptr() { test } else { None };
            let is_needed = escapes.as_ref().is_none_or(|escapes| {
                escapes.iter().any(|&(value, _)| test.and_then(|test| self.exit_value(value, test)).is_none())
            });
            inductions.push(Induction { phi, progression, is_needed, escapes: escapes.unwrap_or_default() });
        }
        inductions
    }

    /// Follows an induction through linear operations. `None` if it reaches anything in the loop that will stay.
    fn escapes(
        &self,
        phi: Value,
        addresses: &FxHashSet<(Value, usize)>,
        comparison: Option<Value>,
    ) -> Option<Vec<(Value, Value)>> {
        let (mut escapes, mut pending, mut seen) = (Vec::new(), vec![phi], FxHashSet::default());
        while let Some(value) = pending.pop() {
            for &user in self.uses.of(value) {
                let inst = &self.func[user];
                let mut operands = (0..inst.args.len()).filter(|&operand| inst.args[operand] == value);
                match inst.op {
                    Op::Forward | Op::Nop | Op::Assume => {}
                    _ if user == phi || Some(user) == comparison => {}
                    _ if self.cycle.is_invariant(self.func, user) => escapes.push((value, user)),
                    Op::Add
                    | Op::Sub
                    | Op::Mul
                    | Op::Shl
                    | Op::Or
                    | Op::Xor
                    | Op::Ext(_)
                    | Op::Trunc
                    | Op::PtrAdd(_) => {
                        pending.extend(seen.insert(user).then_some(user));
                    }
                    _ if operands.all(|operand| addresses.contains(&(user, operand))) => {}
                    _ => return None,
                }
            }
        }
        Some(escapes)
    }

    /// What a value is in the last iteration, if that follows from the counter's span.
    fn exit_value(&mut self, value: Value, test: &ExitTest) -> Option<Linear> {
        let ty = self.func.ty(value);
        if ty.is_vector() || ty.bits() > self.func.ty(test.bound).bits() {
            return None;
        }
        let Progression { start, step } = self.progression(value)?;
        let own = step.as_constant().filter(|&own| own.checked_rem(test.step) == Some(0))?;
        Some(start.plus(&self.span(test), own / test.step).plus(&step, -1))
    }

    /// Lets the users after the loop undo the last increment, so that the value before it need not be kept by a move.
    pub(super) fn end_before_increment(&mut self, &Induction { phi, ref progression, .. }: &Induction) {
        let mut users = self.uses.of(phi).to_vec();
        users.retain(|&user| self.func[user].args.contains(&phi) && self.cycle.is_invariant(self.func, user));
        let (Some(step), Some((_, next))) = (progression.step.as_constant(), self.cycle.phi_inputs(self.func, phi))
        else {
            return;
        };
        if users.is_empty() {
            return;
        }
        let exits: Vec<_> = self.cycle.loops.exits(&*self.func, self.cycle.id).collect();
        let &[(from, to)] = &exits[..] else { return };
        let branches = self.func.terminator(from).is_some_and(|last| self.func[last].op == Op::Branch);
        let is_plain = matches!(self.func[next].op, Op::Add | Op::PtrAdd(_)) && self.func[next].args[0] == phi;
        if from != self.cycle.latch || !branches || !is_plain {
            return;
        }
        // The last increment may have been poison, unseen.
        self.func[next].flags = Flags::empty();
        let exit = self.func.split_edge(from, to);
        let (is_pointer, back) = (self.func.ty(phi).is_ptr(), step.wrapping_neg());
        let mut b = self.at_end_of(exit);
        let last = if is_pointer { b.offset(next, back) } else { b.binary_int(Op::Add, next, back.into()) };
        users.into_iter().for_each(|user| self.replace_operand(user, phi, last));
    }

    fn replace_operand(&mut self, user: Value, old: Value, new: Value) {
        self.func[user].args.iter_mut().filter(|arg| **arg == old).for_each(|arg| *arg = new);
    }

    /// Frees an induction of its users after the loop.
    pub(super) fn rewrite_exit_values(&mut self, induction: &Induction, test: &ExitTest) {
        for &(value, user) in &induction.escapes {
            if let Some(last) = self.exit_value(value, test) {
                let last = self.build(&last, self.func.ty(value));
                self.replace_operand(user, value, last);
            }
        }
    }
}
