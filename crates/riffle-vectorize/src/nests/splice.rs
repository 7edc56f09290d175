//! Puts the stages of a nest in front of the source's, which stays for when a test fails and for what they leave.
//!
//! ```text
//! too few, or a test fails? ─────────────────┐
//! wide steps, while they fit                 │
//! narrower steps ─ all done? ─ no ─► the source's nest
//!                      └──────────────────► exit
//! ```

use std::sync::Arc;

use riffle_ir::analysis::affine::{Affine, Linear};
use riffle_ir::analysis::induction::ExitTest;
use riffle_ir::analysis::polynomial::Polynomial;
use riffle_ir::analysis::{LoopId, Loops};
use riffle_ir::versions::LoopTest;
use riffle_ir::{Block, Builder, Function, IntPredicate, Op, Sign, Type, Value, fold};

use super::widen::Stage;
use crate::body::Lanes;
use crate::emit::{Argument, advance};

const BELOW: IntPredicate = IntPredicate::Lt(Sign::Unsigned);

pub(super) enum Count {
    /// Those of the outermost loop, which this test ends.
    Outer(ExitTest),
    /// Those of a row.
    Row(Polynomial),
}

/// All that is needed to change the function.
pub(super) struct Rewrite {
    /// The widest first.
    pub stages: Vec<Stage>,
    /// The iterations that become lanes.
    pub count: Count,
    pub test: LoopTest,
    /// Pairs of which the first must be below the second, without signs.
    pub orders: Vec<[Polynomial; 2]>,
    /// Tests that must have these outcomes.
    pub guards: Vec<(Value, bool)>,
    /// Whether the source's nest cannot go on from where the stages stop, so that they must do all or nothing.
    pub is_interchanged: bool,
    pub has_step_checks: bool,
    /// The phis of the outermost header that the stages step, and those that they carry.
    pub inductions: Vec<(Value, Linear)>,
    pub carries: Lanes,
    /// What is used after the nest, with the users. `None` if the source's nest must do the last iteration.
    pub outputs: Option<Vec<(Value, Lanes)>>,
}

/// The iteration reached, the carries, and the outputs.
type State = Lanes;

fn folded(b: &mut Builder, op: Op, x: Value, y: Value) -> Value {
    let ty = if matches!(op, Op::ICmp(_)) { Type::I1 } else { b.ty(x) };
    if op == Op::ICmp(IntPredicate::Ne) && x == y {
        return b.int(ty, 0);
    }
    fold::fold(b.func, op, ty, &[x, y]).unwrap_or_else(|| b.push(op, ty, &[x, y]))
}

fn folded_int(b: &mut Builder, op: Op, x: Value, y: i128) -> Value {
    let y = b.int(Type::I64, y);
    folded(b, op, x, y)
}

/// `count`, rounded down to a multiple of `width`.
fn whole_steps(b: &mut Builder, count: Value, width: u32) -> Value {
    if width.is_power_of_two() {
        return folded_int(b, Op::And, count, -i128::from(width));
    }
    let left = folded_int(b, Op::Rem(Sign::Unsigned), count, width.into());
    folded(b, Op::Sub, count, left)
}

/// Leaves for `target` if the condition holds, and notes the state with which it does so.
fn leave_if(b: &mut Builder, condition: Value, target: Block, state: &State, arrivals: &mut Vec<State>) {
    if b.func.bits(condition) != Some(0) {
        let next = b.func.add_block();
        b.branch(condition, target, next);
        arrivals.push(state.clone());
        b.block = next;
    }
}

/// Moves to `join`, and makes phis for the states that arrive there, in the order of its predecessors.
fn merge(b: &mut Builder, join: Block, arrivals: &[State]) -> State {
    b.block = join;
    let merged = |index: usize| {
        let args: Lanes = arrivals.iter().map(|state| state[index]).collect();
        if args.iter().all(|&arg| arg == args[0]) { args[0] } else { b.phi(b.ty(args[0]), &args) }
    };
    (0..arrivals[0].len()).map(merged).collect()
}

impl Rewrite {
    pub fn apply(&self, func: &mut Function, loops: &mut Arc<Loops>, id: LoopId) -> Option<()> {
        let (header, latch, preheader) = (loops[id].header, loops.latch(id)?, loops.ensure_preheader(func, id)?);
        let exit = func[latch].succs.iter().copied().find(|&succ| succ != header)?;
        let location = func[func.terminator(latch)?].location;
        let entry = func.split_edge(preheader, header);
        func.remove_terminator(preheader);
        let side = func.pred_index(header, entry)?;
        let mut b = Builder::new(func, preheader).located(location);
        let mut count = match &self.count {
            Count::Row(length) => length.build_number(&mut b, true),
            Count::Outer(test) => {
                let mut passes = test.build_passes(&mut b, &mut Affine::default());
                if let Some(known) = b.func.bits(passes) {
                    passes = b.int(Type::I64, known as i128);
                } else {
                    // The source may leave by a check before it reads its bound.
                    let frozen = b.unary(Op::Freeze, passes);
                    passes = b.resize(frozen, 64, Sign::Unsigned);
                }
                folded_int(&mut b, Op::Add, passes, 1)
            }
        };
        if self.outputs.is_none() {
            count = folded_int(&mut b, Op::SubSat(Sign::Unsigned), count, 1);
        }
        let outputs = self.outputs.as_deref().unwrap_or_default();
        let mut state = Lanes::from_slice(&[b.int(Type::I64, 0)]);
        state.extend(self.carries.iter().map(|&phi| b.func[phi].args[side]));
        state.extend(outputs.iter().map(|&(output, _)| b.func.poison(b.ty(output))));

        let mut resumed = Vec::new();
        let misfits = self.build_misfits(&mut b, count);
        leave_if(&mut b, misfits, entry, &state, &mut resumed);
        let fails = self.test.build_fails(&mut b, loops);
        leave_if(&mut b, fails, entry, &state, &mut resumed);
        for stage in &self.stages {
            let limit = if stage.overlaps { count } else { whole_steps(&mut b, count, stage.width) };
            let is_empty = folded(&mut b, Op::ICmp(IntPredicate::Eq), state[0], limit);
            if b.func.bits(is_empty) == Some(1) {
                continue;
            }
            let (join, mut arrivals) = (b.func.add_block(), Vec::new());
            leave_if(&mut b, is_empty, join, &state, &mut arrivals);
            let results = stage.scratch.splice(&mut b, |_, argument| match argument {
                Argument::Input(value) => value,
                Argument::State(phi) => state[1 + self.carries.iter().position(|&carry| carry == phi).unwrap_or(0)],
                Argument::First => state[0],
                _ => limit,
            });
            if self.has_step_checks {
                let is_stopped = b.icmp(IntPredicate::Ne, results[0], limit);
                leave_if(&mut b, is_stopped, entry, &results, &mut resumed);
            }
            b.jump(join);
            arrivals.push(results);
            state = merge(&mut b, join, &arrivals);
            state[0] = limit;
        }

        let done = self.outputs.is_some().then(|| b.func.split_edge(latch, exit));
        if let Some(done) = done {
            let is_left = if self.is_interchanged {
                b.int(Type::I1, 0)
            } else {
                folded(&mut b, Op::ICmp(IntPredicate::Ne), state[0], count)
            };
            leave_if(&mut b, is_left, entry, &state, &mut resumed);
            self.join_outputs(&mut b, done, &state);
        } else {
            b.jump(entry);
            resumed.push(state);
        }
        if !resumed.is_empty() {
            let state = merge(&mut b, entry, &resumed);
            for (&phi, &value) in self.carries.iter().zip(&state[1..]) {
                b.func[phi].args[side] = value;
            }
            for &(phi, ref step) in &self.inductions {
                b.func[phi].args[side] = advanced(&mut b, phi, side, step, state[0]);
            }
        }
        Some(())
    }

    /// Whether the counts do not suit the stages.
    fn build_misfits(&self, b: &mut Builder, count: Value) -> Value {
        let narrowest = &self.stages[self.stages.len() - 1];
        let width = i128::from(narrowest.width);
        let mut misfits = folded_int(b, Op::ICmp(BELOW), count, width);
        if self.is_interchanged && !narrowest.overlaps {
            let left = folded_int(b, Op::And, count, width - 1);
            let is_uneven = folded_int(b, Op::ICmp(IntPredicate::Ne), left, 0);
            misfits = folded(b, Op::Or, misfits, is_uneven);
        }
        for &(test, outcome) in &self.guards {
            let test = b.unary(Op::Freeze, test);
            let is_wrong = if outcome { b.not(test) } else { test };
            misfits = folded(b, Op::Or, misfits, is_wrong);
        }
        for [low, high] in &self.orders {
            let [low, high] = [low, high].map(|side| side.build_number(b, true));
            let is_wrong = folded(b, Op::ICmp(BELOW.inverse()), low, high);
            misfits = folded(b, Op::Or, misfits, is_wrong);
        }
        misfits
    }

    fn join_outputs(&self, b: &mut Builder, done: Block, state: &State) {
        let outputs = self.outputs.as_deref().unwrap_or_default();
        b.jump(done);
        let own: State = outputs.iter().map(|output| output.0).collect();
        let joined = merge(b, done, &[own, state[1 + self.carries.len()..].into()]);
        for ((output, users), joined) in outputs.iter().zip(joined) {
            for &user in users {
                b.func[user].args.iter_mut().filter(|arg| *arg == output).for_each(|arg| *arg = joined);
            }
        }
    }
}

fn advanced(b: &mut Builder, phi: Value, side: usize, step: &Linear, steps: Value) -> Value {
    let (start, ty) = (b.func[phi].args[side], b.ty(phi));
    let step = step.build(b, if ty.is_ptr() { Type::I64 } else { ty });
    advance(b, start, step, steps)
}
