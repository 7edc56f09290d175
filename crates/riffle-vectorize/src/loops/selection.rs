//! Arg-max and its kin. Each lane makes its own selection and notes the iteration of its last choice.
//! After the loop, the lanes with the best key compete on that note, as the source's order would have it.

use riffle_ir::{Flags, FloatPredicate, IntPredicate, Op, Reduction, Sign, Type, Value};
use smallvec::smallvec;

use super::carried::{Selection, Test};
use crate::body::{Body, Lanes};
use crate::emit::{Argument, Emitter, Reducer, advance, lane_numbers};
use crate::plan::{Need, Planner};

/// The notes are 32 bits wide, so a loop with a selection runs as vectors only below this count.
pub(super) const MAX_ITERATIONS: i128 = i32::MAX as i128;
/// The note of a lane that has chosen nothing: the last in unsigned order, and the first in signed.
const NEVER: i128 = -1;

/// Whether a member's value follows from the note alone, and so needs no vector.
fn follows_note(body: &Body, selection: &Selection, member: usize) -> bool {
    body.is_regular(selection.members[member].1) && (member > 0 || matches!(selection.test, Test::Given(..)))
}

pub(super) fn demand(planner: &mut Planner, selection: &Selection) {
    if let Test::Given(test, _) = selection.test {
        planner.demand(smallvec![test], Need::InOrder);
    }
    for (member, &(_, candidate)) in selection.members.iter().enumerate() {
        if !follows_note(planner.body, selection, member) {
            planner.demand(smallvec![candidate], Need::InOrder);
        }
    }
}

pub(super) struct Selecting<'a> {
    selection: &'a Selection,
    /// Each lane's note; or whether it has chosen at all, if every choice is the same.
    notes: Value,
    chosen: Vec<Option<Value>>,
}

impl<'a> Selecting<'a> {
    pub fn step(emitter: &mut Emitter, selection: &'a Selection, starts: &[Value]) -> Self {
        let (body, width) = (emitter.body, emitter.width);
        let mut held: Vec<Option<(Value, Value)>> = Vec::new();
        for (member, &(carry, candidate)) in selection.members.iter().enumerate() {
            held.push((!follows_note(body, selection, member)).then(|| {
                let start = emitter.setup().splat(starts[carry], width);
                (emitter.phi(start), emitter.vector(&[candidate]))
            }));
        }
        let tests = Type::I1.vector(width);
        let chooses = match (selection.test, held[0]) {
            (Test::Beats { compare, .. }, Some((best, candidate))) => {
                emitter.builder().push(compare, tests, &[candidate, best])
            }
            (Test::Given(test, outcome), _) => {
                // A later choice overrides a poison test in the source, but would not in another lane.
                let test = emitter.vector(&[test]);
                let test = emitter.builder().unary(Op::Freeze, test);
                if outcome { test } else { emitter.builder().not(test) }
            }
            (Test::Beats { .. }, None) => unreachable!("a key is always held in a vector"),
        };
        let update = |emitter: &mut Emitter, phi: Value, candidate: Value, extreme: Option<Op>| {
            let mut b = emitter.builder();
            let next = match extreme {
                Some(op) => b.binary(op, phi, candidate),
                None => b.select(chooses, candidate, phi),
            };
            b.func[phi].args.push(next);
            next
        };
        let extreme = match selection.test {
            Test::Beats { compare: Op::ICmp(_), best, .. } => Some(best.op()),
            _ => None,
        };
        let chosen = held.iter().enumerate();
        let chosen = chosen
            .map(|(member, held)| {
                held.map(|(phi, candidate)| update(emitter, phi, candidate, extreme.filter(|_| member == 0)))
            })
            .collect();
        let notes = if selection.members.iter().all(|&(_, candidate)| body.is_invariant(candidate)) && held[0].is_none()
        {
            let none = emitter.builder().int(tests, 0);
            let phi = emitter.phi(none);
            update(emitter, phi, chooses, Some(Op::Or))
        } else {
            let (numbers, never) = (iteration_numbers(emitter), emitter.builder().int(Type::I32.vector(width), NEVER));
            let phi = emitter.phi(never);
            update(emitter, phi, numbers, None)
        };
        Selecting { selection, notes, chosen }
    }

    /// What it carries from one step to the next.
    pub fn vectors(&mut self) -> impl Iterator<Item = &mut Value> {
        self.chosen.iter_mut().flatten().chain([&mut self.notes])
    }

    /// Replaces each member's start value in `state` with its final one.
    pub fn finish(&self, emitter: &mut Emitter, state: &mut Lanes) {
        let (body, width) = (emitter.body, emitter.width);
        let reduce = |emitter: &mut Emitter, reduction, vector| {
            Reducer { b: emitter.builder(), reduction, flags: Flags::empty() }.rows(&[vector], 1)
        };
        let (has_chosen, note) = if emitter.builder().ty(self.notes).lane() == Type::I1 {
            (reduce(emitter, Reduction::Or, self.notes), emitter.builder().int(Type::I32, 0))
        } else {
            let (mut notes, mut order) = (self.notes, Reduction::Max(Sign::Signed));
            if let (Test::Beats { best, takes_ties, .. }, Some(keys)) = (self.selection.test, self.chosen[0]) {
                let key = reduce(emitter, best, keys);
                let mut b = emitter.builder();
                let equal =
                    if b.ty(key).is_float() { Op::FCmp(FloatPredicate::Oeq) } else { Op::ICmp(IntPredicate::Eq) };
                let (key, never) = (b.splat(key, width), b.int(b.ty(notes), NEVER));
                let is_best = b.push(equal, Type::I1.vector(width), &[keys, key]);
                notes = b.select(is_best, notes, never);
                order = if takes_ties { order } else { Reduction::Min(Sign::Unsigned) };
            }
            let note = reduce(emitter, order, notes);
            (emitter.builder().icmp_int(IntPredicate::Ne, note, NEVER), note)
        };
        for (&(carry, candidate), chosen) in self.selection.members.iter().zip(&self.chosen) {
            let ty = body.func.ty(candidate);
            let winner = if let Some(chosen) = *chosen {
                let mut b = emitter.builder();
                let (note, bits) = (b.splat(note, width), b.bitcast(chosen, Type::int(ty.lane_bits()).vector(width)));
                let (wins, zero) = (b.icmp(IntPredicate::Eq, self.notes, note), b.int(b.ty(bits), 0));
                let only = b.select(wins, bits, zero);
                let bits = reduce(emitter, Reduction::Or, only);
                emitter.builder().bitcast(bits, ty)
            } else if body.is_invariant(candidate) {
                emitter.invariant(candidate)
            } else {
                let [start, step] = [0, 1].map(|index| emitter.invariant(body.func[candidate].args[index]));
                let mut b = emitter.builder();
                let iteration = b.resize(note, 64, Sign::Unsigned);
                advance(&mut b, start, step, iteration)
            };
            state[carry] = emitter.builder().select(has_chosen, winner, state[carry]);
        }
    }
}

fn iteration_numbers(emitter: &mut Emitter) -> Value {
    let (ty, width) = (Type::I32.vector(emitter.width), emitter.width);
    let first = emitter.scratch.argument(Argument::First, Type::I64);
    let mut setup = emitter.setup();
    let counting = lane_numbers(setup.func, ty);
    let first = setup.resize(first, 32, Sign::Unsigned);
    let first = setup.splat(first, width);
    let start = setup.binary(Op::Add, first, counting);
    let numbers = emitter.phi(start);
    let mut b = emitter.builder();
    let next = b.binary_int(Op::Add, numbers, width.into());
    b.func[numbers].args.push(next);
    numbers
}
