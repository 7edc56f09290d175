//! Strength reduction: the fewest additions that keep a loop's addresses and its exit test going.
//!
//! The accesses whose addresses advance by the same step from nearby starts form a stream. A stream uses an induction
//! that the loop needs anyway, if one fits; else an index shared with other streams; else a pointer of its own. If the
//! counter then serves only the exit test, the test becomes one against zero: of the shared index, which climbs to it,
//! or of a count of what is left. The old inductions are left to die, so a wrong guess about them costs only time.
//!
//! It needs innermost loops with one latch, and takes each address's start and step from scalar evolution.
//!
//! ```text
//! for (i = 0; i != n; i++)          for (j = -n; j != 0; j++)
//!     a[i] = b[i];            =>        (a + n)[j] = (b + n)[j];
//! ```

mod addresses;
mod needs;
mod streams;

use riffle_ir::analysis::affine::{Affine, Linear, Term};
use riffle_ir::analysis::induction::{Cycle, ExitTest, Progression};
use riffle_ir::analysis::{Dominators, Uses};
use riffle_ir::{Block, Builder, Context, Flags, Function, IntPredicate, Op, Sign, Type, Value};

use self::needs::Induction;
use self::streams::Stream;
use super::Legalize;
use super::insertions::Insertions;

/// A loop with more instructions gains too little for the registers that new pointers take.
const MAX_LOOP_INSTS: usize = 2000;
/// More pointers than this would not fit the registers.
const MAX_NEW_POINTERS: usize = 16;
/// An index that does not also count the loop costs an addition, which pays only in place of this many pointers.
const MIN_STREAMS_FOR_INDEX: usize = 3;
/// An index whose step has more trailing zeros comes back to zero within a count that a loop could reach.
const MAX_STEP_ZEROS: u32 = 16;

pub fn run(func: &mut Function, cx: &Context, target: &dyn Legalize) {
    if !func.layout.iter().any(|&block| func.phis(block).next().is_some()) {
        return;
    }
    let (dominators, mut loops) = func.dominators_and_loops();
    if loops.is_empty() {
        return;
    }
    let (uses, mut affine, mut changed) = (Uses::new(func), Affine::default(), false);
    let mut insertions = Insertions::default();
    for id in loops.ids() {
        let size: usize = loops[id].blocks.iter().map(|&block| func[block].insts.len()).sum();
        if !loops[id].is_innermost
            || size > MAX_LOOP_INSTS
            || loops.latch(id).is_none()
            || loops.ensure_preheader(func, id).is_none()
        {
            continue;
        }
        if let Some(cycle) = Cycle::new(func, &loops, id) {
            let (insertions, affine, uses, dominators) = (&mut insertions, &mut affine, &uses, &dominators);
            changed |= Reducer { target, func, cx, cycle, insertions, affine, uses, dominators }.reduce();
        }
    }
    if changed {
        func.compact();
    }
}

struct Reducer<'a> {
    target: &'a dyn Legalize,
    func: &'a mut Function,
    cx: &'a Context,
    cycle: Cycle<'a>,
    affine: &'a mut Affine,
    insertions: &'a mut Insertions,
    /// As they were before any loop changed. Newer values have no users here.
    uses: &'a Uses,
    dominators: &'a Dominators,
}

/// An integer induction that may index streams.
struct Index {
    value: Value,
    start: Linear,
    /// The start, computed.
    first: Value,
    step: i64,
}

impl Reducer<'_> {
    /// Says whether it replaced any value, as opposed to operands.
    fn reduce(&mut self) -> bool {
        let made_linear = self.reduce_products() | self.derive_laggards();
        self.insertions.apply(self.func);
        let mut streams = self.streams();
        let test = self.rewritable_test();
        // The few iterations after a vector loop do not pay for an index of their own, unless it replaces pointers.
        let pointers = self.func.phis(self.cycle.header).filter(|&phi| self.func.ty(phi) == Type::PTR).count();
        let replaces_pointers = pointers > 1 && self.best_index_step(&streams, None).is_some();
        let is_short = !replaces_pointers && test.as_ref().is_some_and(|test| self.is_remainder(test));
        let test = test
            .filter(|test| !is_short || streams.iter().any(|stream| stream.scale(self.target, test.step).is_none()));
        let test = test.map(|test| if replaces_pointers { self.widened(test) } else { test });
        let inductions = self.inductions(&streams, test.as_ref(), replaces_pointers);
        let kept: Vec<&Induction> = inductions.iter().filter(|induction| induction.is_needed).collect();
        let test = test.filter(|test| {
            let counter = self.affine.of(self.func, test.counter);
            counter.terms.iter().all(|(term, _)| kept.iter().all(|induction| induction.phi != term.value))
        });

        streams.retain(|stream| !kept.iter().any(|induction| self.try_share(stream, induction)));
        if !kept.is_empty() {
            streams.retain(|stream| stream.runs_always);
        }
        let step = if is_short { None } else { self.best_index_step(&streams, test.as_ref()) };
        if let Some(test) = &test {
            inductions
                .iter()
                .filter(|induction| !induction.is_needed)
                .for_each(|unneeded| self.rewrite_exit_values(unneeded, test));
        }
        let index = match (&test, step) {
            (Some(test), Some(step)) if self.can_count_with(test, step) => Some(self.count_to_zero(test, step)),
            (test, step) => {
                // A test of the value before its step would keep that alive.
                let counts_to_zero =
                    |test: &ExitTest| self.func.bits(test.bound) == Some(0) && self.func[test.counter].op != Op::Phi;
                if let Some(test) = test.as_ref().filter(|test| !counts_to_zero(test)) {
                    self.count_to_zero(test, test.step.wrapping_abs().wrapping_neg());
                }
                let served = |step| streams.iter().filter(|stream| stream.scale(self.target, step).is_some()).count();
                step.filter(|&step| served(step) >= MIN_STREAMS_FOR_INDEX).map(|step| {
                    let first = self.func.int(Type::I64, 0);
                    let (value, _) = self.new_induction(first, &Linear::constant(step));
                    Index { value, start: Linear::default(), first, step }
                })
            }
        };
        streams.retain(|stream| !index.as_ref().is_some_and(|index| self.try_index(stream, index)));
        self.share_variable_step(&mut streams);
        for stream in streams.iter().take(MAX_NEW_POINTERS) {
            self.give_pointer(stream);
        }
        kept.iter().for_each(|induction| self.end_before_increment(induction));
        self.insertions.apply(self.func);
        made_linear
    }

    fn blocks(&self) -> &[Block] {
        &self.cycle.loops[self.cycle.id].blocks
    }

    fn insts(&self) -> impl Iterator<Item = Value> {
        self.blocks().iter().flat_map(|&block| self.func[block].insts.iter().copied())
    }

    fn first_after_phis(&self, block: Block) -> Value {
        let insts = &self.func[block].insts;
        insts[insts.iter().rposition(|&value| self.func[value].op == Op::Phi).map_or(0, |last| last + 1)]
    }

    fn at_end_of(&mut self, block: Block) -> Builder<'_> {
        let location = self.func.terminator(block).map(|last| self.func[last].location).unwrap_or_default();
        Builder::new(self.func, block).located(location)
    }

    /// Computes an invariant sum before the loop.
    fn build(&mut self, sum: &Linear, ty: Type) -> Value {
        sum.build(&mut self.at_end_of(self.cycle.entering), ty)
    }

    fn progression(&mut self, value: Value) -> Option<Progression> {
        let sum = self.affine.of(self.func, value);
        self.cycle.progression(self.func, self.affine, &sum)
    }

    /// A new phi that starts at `first`, and its value for the next iteration.
    fn new_induction(&mut self, first: Value, step: &Linear) -> (Value, Value) {
        let Cycle { header, latch, .. } = self.cycle;
        let ty = self.func.ty(first);
        let step = self.build(step, if ty.is_ptr() { Type::I64 } else { ty });
        let phi = self.at_end_of(header).phi(ty, &[first, first]);
        let next = self.at_end_of(latch).binary(if ty.is_ptr() { Op::PtrAdd(1) } else { Op::Add }, phi, step);
        let from_latch = usize::from(self.func[header].preds[1] == latch);
        self.func[phi].args[from_latch] = next;
        (phi, next)
    }

    /// Makes an induction of each product of an induction and an invariant, so that addresses with a stride that is
    /// only known at run time are linear too.
    fn reduce_products(&mut self) -> bool {
        let is_product = |&value: &Value| self.func[value].op == Op::Mul && self.func.ty(value) == Type::I64;
        let mut changed = false;
        for product in self.insts().filter(is_product).take(MAX_NEW_POINTERS).collect::<Vec<_>>() {
            let [a, b] = [0, 1].map(|index| self.func.resolve(self.func[product].args[index]));
            let (varying, factor) = if self.cycle.is_invariant(self.func, a) { (b, a) } else { (a, b) };
            if self.func.constant(factor).is_some() || !self.cycle.is_invariant(self.func, factor) {
                continue;
            }
            let Some(Progression { start, step }) = self.progression(varying) else { continue };
            let Some(step) = step.as_constant().filter(|&step| step != 0) else { continue };
            let multiple =
                |times| Linear::default().plus(&Linear::term(Term { value: factor, extension: None }), times);
            let first = match start.as_constant() {
                Some(start) => self.build(&multiple(start), Type::I64),
                None => {
                    let start = self.build(&start, Type::I64);
                    self.at_end_of(self.cycle.entering).binary(Op::Mul, start, factor)
                }
            };
            let (phi, _) = self.new_induction(first, &multiple(step));
            self.func.replace(product, phi);
            changed = true;
        }
        changed
    }

    /// Computes a pointer that holds an induction's previous value from that induction, which saves a move.
    fn derive_laggards(&mut self) -> bool {
        let (header, mut changed) = (self.cycle.header, false);
        for phi in self.func.phis(header).filter(|&phi| self.func.ty(phi) == Type::PTR).collect::<Vec<_>>() {
            let Some((first, leader)) = self.cycle.phi_inputs(self.func, phi) else { continue };
            let term = Term { value: leader, extension: None };
            let Some(Progression { start, step }) = self.cycle.induction(self.func, self.affine, term) else {
                continue;
            };
            let lead = start.distance_from(&self.affine.of(self.func, first));
            if let Some(lead) = lead.filter(|&lead| lead != 0 && Some(lead) == step.as_constant()) {
                let body = self.first_after_phis(header);
                let derived = self.insertions.before(self.func, body, |b| b.offset(leader, lead.wrapping_neg()));
                self.func.replace(phi, derived);
                changed = true;
            }
        }
        changed
    }

    /// The latch's test, if it compares an integer counter for equality.
    fn rewritable_test(&mut self) -> Option<ExitTest> {
        let test = self.cycle.exit_test(self.func, self.cx, self.affine, self.cycle.latch)?;
        (test.stays_while == IntPredicate::Ne && matches!(self.func.ty(test.counter), Type::I32 | Type::I64))
            .then_some(test)
    }

    /// The same test of a 64-bit count, which can be an index. Its `counter` is still the one that it would free.
    fn widened(&mut self, test: ExitTest) -> ExitTest {
        let may_miss_bound = || test.step.unsigned_abs() != 1 && !self.runs_to_the_end();
        if self.func.ty(test.bound) == Type::I64 || may_miss_bound() {
            return test;
        }
        // A counter that may not wrap cannot take every value, so its type holds the last iteration's number too.
        let counter = &self.func[test.counter];
        let never_wraps = counter.op == Op::Add
            && counter.flags.intersects(Flags::NSW | Flags::NUW)
            && self.func.signed(counter.args[1]) == Some(test.step)
            && test.step.unsigned_abs() == 1;
        let extra = i64::from(never_wraps);
        let counted = ExitTest { first: test.first.clone().plus(&Linear::constant(test.step), -extra), ..test };
        let mut b = Builder::new(self.func, self.cycle.entering);
        let count = counted.build_passes(&mut b, self.affine);
        ExitTest { first: Linear::constant(extra), step: 1, bound: b.resize(count, 64, Sign::Unsigned), ..test }
    }

    /// Whether the loop takes over from a vector loop.
    fn is_remainder(&self, test: &ExitTest) -> bool {
        let is_marked = |branch: Value| {
            self.func[branch].flags.intersects(Flags::WIDENED | Flags::REMAINDER)
                || self.cx.metadata.loop_hint(self.func[branch].metadata, "llvm.loop.isvectorized").is_some()
        };
        test.first.as_constant().is_none() && self.func.terminator(self.cycle.latch).is_some_and(is_marked)
    }

    /// Whether the latch's test is the only way out.
    fn runs_to_the_end(&self) -> bool {
        self.cycle.loops.exits(&*self.func, self.cycle.id).count() == 1
            && self.insts().all(|value| !self.func.may_stop(self.cx, value))
    }

    /// A multiple of the counter could wrap to zero early, if it is huge or the loop is meant to end some other way.
    fn can_count_with(&self, test: &ExitTest, step: i64) -> bool {
        let is_multiple = step.checked_rem(test.step) == Some(0);
        let cannot_wrap = || step.trailing_zeros() <= MAX_STEP_ZEROS && self.runs_to_the_end();
        self.func.ty(test.bound) == Type::I64
            && is_multiple
            && (step.unsigned_abs() == test.step.unsigned_abs() || cannot_wrap())
    }

    /// The index step that serves most streams, if that beats their own pointers, whose updates ride on their accesses.
    fn best_index_step(&self, streams: &[Stream], test: Option<&ExitTest>) -> Option<i64> {
        let own_steps =
            streams.iter().take(MAX_NEW_POINTERS).filter_map(|stream| stream.progression.step.as_constant());
        let gain = |step: i64| {
            let served = streams.iter().filter(|stream| stream.scale(self.target, step).is_some());
            let also_counts = test.is_some_and(|test| self.can_count_with(test, step));
            let own_cost = if also_counts { 0 } else { streams::ADDITION };
            served.map(Stream::update_cost).sum::<usize>().saturating_sub(own_cost)
        };
        test.map(|test| test.step)
            .into_iter()
            .chain(own_steps)
            .max_by_key(|&step| gain(step))
            .filter(|&step| gain(step) >= streams::ADDITION)
    }

    /// How far the counter moves in the whole loop.
    fn span(&self, test: &ExitTest) -> Linear {
        let bound = match self.func.signed(test.bound) {
            Some(bound) => Linear::constant(bound),
            None => Linear::term(Term { value: test.bound, extension: None }),
        };
        bound.plus(&test.first, -1).plus(&Linear::constant(test.step), 1)
    }

    /// Replaces the exit test by one of a new induction, which reaches zero in steps that are a multiple of the counter's.
    fn count_to_zero(&mut self, test: &ExitTest, step: i64) -> Index {
        let (ty, latch) = (self.func.ty(test.bound), self.cycle.latch);
        let start = Linear::default().plus(&self.span(test), step.wrapping_div(test.step).wrapping_neg());
        let first = self.build(&start, ty);
        let (value, next) = self.new_induction(first, &Linear::constant(step));
        let stays_if_true = self.func[latch].succs[0] == self.cycle.header;
        let condition =
            self.at_end_of(latch).icmp_int(if stays_if_true { IntPredicate::Ne } else { IntPredicate::Eq }, next, 0);
        if let Some(branch) = self.func.terminator(latch) {
            self.func[branch].args[0] = condition;
        }
        Index { value, start, first, step }
    }
}
