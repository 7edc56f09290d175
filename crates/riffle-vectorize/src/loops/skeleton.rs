//! Puts vector loops in front of the scalar one, which stays to finish what they leave.
//!
//! ```text
//! too few, or overlap? ─────────────────────────────┐
//! enough for a wide step? ─ no ─┐                    │
//! wide loop ─ all done? ─ yes ──│───────────────────│──┐
//! enough for a narrow step? ────│─ no ──────────────┤  │
//! narrow loop ◄─────────────────┘ ─ all done? ──────│──┤
//! scalar loop ◄─────────────────────────────────────┘  │
//! exit ◄───────────────────────────────────────────────┘
//! ```

use std::sync::Arc;

use riffle_ir::analysis::Loops;
use riffle_ir::analysis::affine::{Affine, Linear};
use riffle_ir::analysis::induction::{ExitTest, Progression};
use riffle_ir::{Align, Block, Builder, Flags, Function, IntPredicate, Op, Sign, Type, Value, fold};
use rustc_hash::FxHashMap;

use super::flatten::{Carry, Flat};
use super::hazards::Guard;
use super::step::{Pace, Stage};
use crate::body::Lanes;
use crate::emit::{Argument, SPARE_BYTES, Scratch, advance};

/// No access to a spare slot claims more.
const SPARE_ALIGN: u64 = 16;
const BELOW: IntPredicate = IntPredicate::Lt(Sign::Unsigned);

/// How a value that is used after the loop follows from the state that vector loops end in.
pub(super) enum ExitValue {
    Carry(usize),
    Counted(Progression),
}

/// The edge by which the loop ends, and what is used beyond it, with the users.
pub(super) struct Ending {
    pub exit: Block,
    pub values: Vec<(Value, ExitValue, Vec<Value>)>,
}

/// The iteration reached, and then the carries.
type State = Lanes;

pub(super) struct Skeleton<'a> {
    pub b: Builder<'a>,
    flat: &'a Flat,
    header: Block,
    latch: Block,
    /// The state before the loop.
    pub start: State,
    inputs: FxHashMap<Value, Value>,
    pools: FxHashMap<usize, Value>,
    /// The blocks that go to the scalar loop after some vector steps, by way of `resume`.
    to_scalar: Vec<(Block, State)>,
    resume: Block,
    scalar_entry: Block,
    /// The open block that is reached if only the narrowest steps pass their test.
    only_narrow: Option<Block>,
    spares: FxHashMap<usize, Value>,
}

fn freeze_if(b: &mut Builder, needed: bool, value: Value) -> Value {
    if needed && b.func.bits(value).is_none() { b.unary(Op::Freeze, value) } else { value }
}

impl<'a> Skeleton<'a> {
    /// Opens the edge from the preheader to the loop, and leaves the builder on it.
    pub fn open(func: &'a mut Function, flat: &'a Flat, preheader: Block, header: Block, latch: Block) -> Self {
        let location = func.terminator(latch).map(|branch| func[branch].location).unwrap_or_default();
        let scalar_entry = func.split_edge(preheader, header);
        func.remove_terminator(preheader);
        let (zero, resume) = (func.int(Type::I64, 0), func.add_block());
        let mut b = Builder::new(func, preheader).located(location);
        let first = |carry: &Carry| {
            let first = b.func.incoming(carry.original, scalar_entry)?;
            Some(freeze_if(&mut b, flat.body.facts[carry.phi].frozen, first))
        };
        let start = [zero].into_iter().chain(flat.carries.iter().filter_map(first)).collect();
        Skeleton {
            b,
            flat,
            header,
            latch,
            start,
            inputs: FxHashMap::default(),
            pools: FxHashMap::default(),
            to_scalar: Vec::new(),
            resume,
            scalar_entry,
            only_narrow: None,
            spares: FxHashMap::default(),
        }
    }

    fn folded(&mut self, op: Op, ty: Type, a: Value, b: Value) -> Value {
        fold::fold(self.b.func, op, ty, &[a, b]).unwrap_or_else(|| self.b.push(op, ty, &[a, b]))
    }

    fn folded_int(&mut self, op: Op, a: Value, b: i128) -> Value {
        let b = self.b.int(Type::I64, b);
        self.folded(op, if matches!(op, Op::ICmp(_)) { Type::I1 } else { Type::I64 }, a, b)
    }

    /// The iterations that run to their end without the loop ending; `None` if no test counts them.
    /// `and_last` counts the iteration that ends it too, which gives 0 if the counter's type cannot hold that.
    pub fn build_passes(&mut self, tests: &[ExitTest], affine: &mut Affine, and_last: bool) -> Option<Value> {
        // The source may leave by one exit before it ever tests the bound of another, which may then be poison.
        let has_several_exits = tests.len() > 1 || self.flat.body.may_leave;
        let mut least = None;
        for test in tests {
            let mut passes = test.build_passes(&mut self.b, affine);
            if and_last {
                let (ty, one) = (self.b.ty(passes), self.b.int(self.b.ty(passes), 1));
                passes = self.folded(Op::Add, ty, passes, one);
            }
            let widened = fold::fold(self.b.func, Op::Ext(Sign::Unsigned), Type::I64, &[passes])
                .filter(|_| self.b.ty(passes) != Type::I64);
            let passes = widened.unwrap_or_else(|| self.b.resize(passes, 64, Sign::Unsigned));
            let passes = freeze_if(&mut self.b, has_several_exits, passes);
            least = Some(least.map_or(passes, |least| self.folded(Op::Min(Sign::Unsigned), Type::I64, least, passes)));
        }
        least
    }

    pub fn one_fewer(&mut self, count: Value) -> Value {
        self.folded_int(Op::SubSat(Sign::Unsigned), count, 1)
    }

    /// The function's value for an input of the body, made once. Callers ask in an order in which each use is dominated.
    fn input(b: &mut Builder, flat: &Flat, inputs: &mut FxHashMap<Value, Value>, input: Value) -> Value {
        let ty = flat.body.func.ty(input);
        *inputs.entry(input).or_insert_with(|| {
            match (flat.body.func.constant(input), flat.starts.iter().find(|start| start.0 == input)) {
                (Some(constant), _) => b.func.intern(ty, constant.clone()),
                (_, Some((_, start))) => start.build(b, ty),
                _ => flat.body.sources[&input],
            }
        })
    }

    /// Makes every computed input here, so that all later blocks can use it.
    pub fn build_inputs(&mut self) {
        for &(input, _) in &self.flat.starts {
            Self::input(&mut self.b, self.flat, &mut self.inputs, input);
        }
    }

    /// Leaves for `target` if the condition holds; returns the block that does so, if any.
    fn leave_if(&mut self, condition: Value, target: Block) -> Option<Block> {
        if self.b.func.bits(condition) == Some(0) {
            return None;
        }
        let (from, next) = (self.b.block, self.b.func.add_block());
        self.b.branch(condition, target, next);
        self.b.block = next;
        Some(from)
    }

    pub fn go_scalar_if(&mut self, condition: Value, state: &State) {
        let from = self.leave_if(condition, self.resume);
        self.to_scalar.extend(from.map(|from| (from, state.clone())));
    }

    pub fn go_scalar(&mut self, state: State) {
        self.b.jump(self.resume);
        self.to_scalar.push((self.b.block, state));
    }

    pub fn is_below(&mut self, count: Value, least: u32) -> Value {
        self.folded_int(Op::ICmp(BELOW), count, least.into())
    }

    pub fn is_above(&mut self, count: Value, most: i128) -> Value {
        self.folded_int(Op::ICmp(IntPredicate::Gt(Sign::Unsigned)), count, most)
    }

    /// Runs the scalar loop alone if a test of the guard fails, or one of the other `reasons` holds. If only the widest
    /// steps would be wrong, `run_stages` starts with the narrowest.
    pub fn pass(&mut self, guard: &Guard, loops: &mut Arc<Loops>, mut reasons: Lanes) {
        let [fixed, wide] = guard.build(&mut self.b, loops);
        reasons.push(fixed);
        let (Some(narrow), None | Some(1)) = (&guard.narrow, self.b.func.bits(wide)) else {
            reasons.push(wide);
            return self.go_scalar_on_any(&reasons);
        };
        self.go_scalar_on_any(&reasons);
        let too_near = self.b.func.add_block();
        self.leave_if(wide, too_near);
        let main = std::mem::replace(&mut self.b.block, too_near);
        let fails = narrow.build_fails(&mut self.b);
        self.leave_if(fails, self.scalar_entry);
        self.only_narrow = Some(std::mem::replace(&mut self.b.block, main));
    }

    /// Runs the scalar loop alone if any of these holds.
    pub fn go_scalar_on_any(&mut self, reasons: &[Value]) {
        let possible: Lanes = reasons.iter().copied().filter(|&reason| self.b.func.bits(reason) != Some(0)).collect();
        if let Some(any) = possible.into_iter().reduce(|a, b| self.b.binary(Op::Or, a, b)) {
            self.leave_if(any, self.scalar_entry);
        }
    }

    pub fn splice(&mut self, scratch: &Scratch, state: &State, limit: Value) -> Lanes {
        let (flat, inputs, pools, spares) = (self.flat, &mut self.inputs, &mut self.pools, &mut self.spares);
        scratch.splice(&mut self.b, |b, argument| match argument {
            Argument::Input(input) => Self::input(b, flat, inputs, input),
            Argument::State(phi) => state[1 + flat.carries.iter().position(|carry| carry.phi == phi).unwrap_or(0)],
            Argument::Pool(index) => {
                *pools.entry(index).or_insert_with(|| super::pools::load(b, &flat.body, &flat.body.pools[index]))
            }
            Argument::First => state[0],
            Argument::Limit => limit,
            Argument::Spare(slot) => *spares.entry(slot).or_insert_with(|| {
                let (size, entry) = (b.int(Type::I64, SPARE_BYTES.into()), b.func.entry());
                Builder::new(b.func, entry).push(Op::Alloca(Align::of(SPARE_ALIGN)), Type::PTR, &[size])
            }),
        })
    }

    /// Runs a loop up to `limit`, unless the state is there already.
    pub fn run_unless_at(&mut self, scratch: &Scratch, state: &State, limit: Value) -> State {
        let (join, is_there) =
            (self.b.func.add_block(), self.folded(Op::ICmp(IntPredicate::Eq), Type::I1, state[0], limit));
        let mut arrivals: Vec<_> =
            self.leave_if(is_there, join).map(|from| (from, state.clone())).into_iter().collect();
        let reached = self.splice(scratch, state, limit);
        arrivals.push((self.b.block, reached));
        self.b.jump(join);
        self.merge(join, &arrivals)
    }

    /// Runs the stages over `count` iterations. Without an `ending`, the scalar loop always has at least one to do.
    pub fn run_stages(&mut self, stages: &[Stage], count: Value, ending: Option<&Ending>) {
        let done = ending.map(|ending| (ending, self.b.func.split_edge(self.latch, ending.exit)));
        let (mut state, mut finished) = (self.start.clone(), Vec::new());
        let mut skipping = None;
        for (position, stage) in stages.iter().enumerate() {
            let (width, overlaps) = (i128::from(stage.shape.width), stage.shape.pace == Pace::Overlapping);
            if let Some((join, skipped)) = skipping.take() {
                if !overlaps && (width > 1 || done.is_none()) {
                    let left = self.folded(Op::Sub, Type::I64, count, state[0]);
                    let too_few = self.folded_int(Op::ICmp(BELOW), left, width);
                    self.go_scalar_if(too_few, &state);
                }
                self.b.jump(join);
                let only_narrow = if position + 1 == stages.len() { self.only_narrow.take() } else { None };
                if let Some(from) = only_narrow {
                    Builder::new(self.b.func, from).jump(join);
                }
                let arrivals: Vec<_> = Option::into_iter(skipped)
                    .chain(only_narrow)
                    .map(|from| (from, self.start.clone()))
                    .chain([(self.b.block, state)])
                    .collect();
                state = self.merge(join, &arrivals);
            }
            if position + 1 < stages.len() {
                let (join, too_few) = (self.b.func.add_block(), self.folded_int(Op::ICmp(BELOW), count, width));
                skipping = Some((join, self.leave_if(too_few, join)));
            }
            let limit = if width == 1 || overlaps { count } else { self.folded_int(Op::And, count, -width) };
            let may_stop = !self.flat.side_exits.is_empty();
            let is_one_step = position == 0 && !may_stop && self.b.func.bits(limit) == Some(width as u128);
            state = self.splice(&stage.scratch, &state, limit);
            if is_one_step && let [vector_loop] = self.b.func[self.b.block].preds[..] {
                self.b.func.keep_only_edge(vector_loop, self.b.block);
            }
            if may_stop || stage.may_give_up {
                let has_stopped = self.b.icmp(IntPredicate::Ne, state[0], limit);
                self.go_scalar_if(has_stopped, &state);
            }
            state[0] = limit;
            if let Some((ending, done)) = done {
                let is_done = if state[0] == count {
                    self.b.int(Type::I1, 1)
                } else {
                    self.folded(Op::ICmp(IntPredicate::Eq), Type::I1, state[0], count)
                };
                let outcomes = self.outcomes(ending, &state);
                finished.extend(self.leave_if(is_done, done).map(|from| (from, outcomes)));
            }
        }
        self.go_scalar(state);
        if let Some((ending, done)) = done {
            self.join_outcomes(ending, done, finished);
        }
    }

    fn outcomes(&mut self, ending: &Ending, state: &State) -> Lanes {
        let outcome = |(value, outcome, _): &(Value, ExitValue, _)| match outcome {
            ExitValue::Carry(carry) => state[1 + carry],
            ExitValue::Counted(Progression { start, step }) => {
                let ty = self.b.ty(*value);
                let before = start.clone().plus(step, -1).build(&mut self.b, ty);
                self.advanced(before, step, state[0])
            }
        };
        ending.values.iter().map(outcome).collect()
    }

    fn advanced(&mut self, start: Value, step: &Linear, steps: Value) -> Value {
        let ty = self.b.ty(start);
        let step = step.build(&mut self.b, if ty.is_ptr() { Type::I64 } else { ty });
        advance(&mut self.b, start, step, steps)
    }

    fn join_outcomes(&mut self, ending: &Ending, done: Block, mut finished: Vec<(Block, Lanes)>) {
        finished.push((self.latch, ending.values.iter().map(|entry| entry.0).collect()));
        let joined = self.merge(done, &finished);
        for ((value, _, users), joined) in ending.values.iter().zip(joined) {
            for &user in users {
                self.b.func[user].args.iter_mut().filter(|arg| *arg == value).for_each(|arg| *arg = joined);
            }
        }
    }

    /// Moves to `join`, and makes the phis for the values that arrive there.
    fn merge(&mut self, join: Block, arrivals: &[(Block, Lanes)]) -> Lanes {
        self.b.block = join;
        let preds = self.b.func[join].preds.clone();
        let from = |pred: &Block| arrivals.iter().find(|arrival| arrival.0 == *pred);
        let merged = |index: usize| {
            let args: Lanes = preds.iter().filter_map(from).map(|arrival| arrival.1[index]).collect();
            if args.iter().all(|&arg| arg == args[0]) { args[0] } else { self.b.phi(self.b.ty(args[0]), &args) }
        };
        (0..arrivals[0].1.len()).map(merged).collect()
    }

    /// Starts the scalar loop from wherever control has come, but from no later iteration than `last`. Returns the block
    /// by which it is entered after vector steps.
    pub fn close(mut self, last: Option<Value>) -> Block {
        let (entry, resume, arrivals) = (self.scalar_entry, self.resume, std::mem::take(&mut self.to_scalar));
        let mut state = self.merge(resume, &arrivals);
        if let Some(last) = last {
            state[0] = self.b.binary(Op::Min(Sign::Unsigned), state[0], last);
        }
        let Some(side) = self.b.func.pred_index(self.header, entry) else { return resume };
        let (flat, mut resumed) = (self.flat, Lanes::new());
        let phis = || {
            flat.inductions.iter().map(|induction| induction.0).chain(flat.carries.iter().map(|carry| carry.original))
        };
        let first: Lanes = phis().map(|phi| self.b.func[phi].args[side]).collect();
        for ((_, step), &start) in flat.inductions.iter().zip(&first) {
            resumed.push(self.advanced(start, step, state[0]));
        }
        resumed.extend_from_slice(&state[1..]);
        self.b.jump(entry);
        let arrival = |&pred: &Block| (pred, if pred == resume { resumed.clone() } else { first.clone() });
        let arrivals: Vec<_> = self.b.func[entry].preds.iter().map(arrival).collect();
        for (phi, value) in phis().zip(self.merge(entry, &arrivals)) {
            self.b.func[phi].args[side] = value;
        }
        if let Some(branch) = self.b.func.terminator(self.latch) {
            self.b.func[branch].flags |= Flags::REMAINDER;
        }
        resume
    }
}
