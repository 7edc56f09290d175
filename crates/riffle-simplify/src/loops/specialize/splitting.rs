//! Index-set splitting: a loop whose first or last iterations differ becomes up to three, so that its main part has no
//! tests on the counter (`edges`) and starts at a whole element of a bitmap (`shared`). It needs a counted loop.
//!
//! ```text
//! for (i = 0; i < n; i++)                      =>    the first iteration
//!     b[i] = a[max(i - 1, 0)]                        for (i = 1; i < n - 1; i++) b[i] = a[i - 1] + a[i + 1];
//!          + a[min(i + 1, n - 1)];                   the loop as it was, for what is left
//! ```
//!
//! The last part is the original loop. Each part before it is a copy that stops after a count of its own.

use riffle_ir::Sign::Unsigned;
use riffle_ir::analysis::LoopId;
use riffle_ir::analysis::affine::Affine;
use riffle_ir::analysis::induction::ExitTest;
use riffle_ir::copy::{BackEdges, Copier};
use riffle_ir::{Block, Builder, Context, Function, IntPredicate, Op, Type, Value, fold};

use super::edges::{Edge, FEW, Outcome, folded_resize};
use super::shared::{Part, Shared, quotient};
use super::{Forest, candidate, has_one_exit, leave_scalar, may_vectorize};
use crate::edit::{branch_of, is_cold};

struct Plan {
    id: LoopId,
    end: ExitTest,
    has_checks: bool,
    edges: Vec<Edge>,
    shared: Option<Shared>,
}

/// What is done to the parts of a loop once the copier has finished with them.
#[derive(Default)]
struct Rewrites {
    outcomes: Vec<(Value, Outcome)>,
    shared: Vec<SharedPart>,
}

struct SharedPart {
    shared: Shared,
    header: Block,
    latch: Block,
    element: Value,
    count: Value,
    parts: Vec<(Value, Part)>,
}

pub(super) fn run(func: &mut Function, cx: &Context, forest: &mut Forest) -> bool {
    let mut affine = Affine::default();
    let plans: Vec<Plan> = forest.innermost().filter_map(|id| plan(func, cx, forest, &mut affine, id)).collect();
    let prepare = |plan: Plan| Some((forest.loops.ensure_preheader(func, plan.id)?, plan));
    let plans: Vec<(Block, Plan)> = plans.into_iter().filter_map(prepare).collect();
    if plans.is_empty() {
        return false;
    }
    let (mut copier, mut rewrites) = (Copier::default(), Rewrites::default());
    for (preheader, plan) in plans {
        let (blocks, latch) = (&forest.loops[plan.id].blocks[..], forest.loops[plan.id].latches[0]);
        Splitter { func, cx, copier: &mut copier, blocks, latch, preheader }.split(plan, &mut affine, &mut rewrites);
    }
    copier.finish(func);
    rewrites.outcomes.into_iter().for_each(|(value, outcome)| outcome.settle(func, value));
    for SharedPart { shared, header, latch, element, count, parts } in rewrites.shared {
        if shared.is_strip_mined {
            shared.strip_mine(func, cx, (header, latch), (element, count), &parts);
        } else {
            shared.rewrite(func, header, latch, element, &parts);
        }
    }
    func.compact();
    true
}

fn plan(func: &Function, cx: &Context, forest: &Forest, affine: &mut Affine, id: LoopId) -> Option<Plan> {
    let (ending, _) = branch_of(func, forest.loops.latch(id)?)?;
    let may_be_edge = |value: Value| {
        let inst = &func[value];
        let is_fixed = |arg: Value| forest.loops.is_invariant(func, id, arg);
        let users = || forest.insts(func, id).filter(|&user| func[user].any_arg(|arg| arg == value));
        matches!(inst.op, Op::ICmp(_) | Op::Min(_) | Op::Max(_) | Op::SubSat(_))
            && inst.any_arg(is_fixed)
            && (value != ending || users().nth(1).is_some())
    };
    if !forest.insts(func, id).any(|value| may_be_edge(value) || quotient(func, value).is_some()) {
        return None;
    }
    let cycle = candidate(func, cx, forest, id)?;
    if !forest.loops.exits(func, id).all(|(from, to)| from == cycle.latch || is_cold(func, to)) {
        return None;
    }
    let (end, mut edges) = (cycle.exit_test(func, cx, affine, cycle.latch)?, Vec::new());
    for value in forest.insts(func, id).filter(|&value| may_be_edge(value)) {
        edges.extend(Edge::of(func, cx, affine, (cycle, &end), &edges, value));
    }
    Edge::pair_up(&mut edges);
    let shared = Shared::find(func, cx, forest, affine, cycle);
    let is_short = end.constant_passes(func, affine).is_some_and(|passes| passes < 2 * FEW as u64);
    if is_short || shared.is_none() && edges.iter().all(|edge| edge.is_check) {
        return None;
    }
    let addresses: Vec<Value> = shared.iter().flat_map(|shared| &shared.parts).map(|part| part.0).collect();
    let has_checks = !has_one_exit(func, cycle);
    may_vectorize(func, cx, forest, affine, cycle, &addresses).then_some(Plan { id, end, has_checks, edges, shared })
}

/// Gives a loop a counter that steps by 1. Returns it and its next value.
pub(super) fn add_counter(func: &mut Function, header: Block, latch: Block, first: Value) -> (Value, Value) {
    let counter = Builder::new(func, header).phi(Type::I64, &[]);
    let next = Builder::new(func, latch).binary_int(Op::Add, counter, 1);
    func[counter].args = func[header].preds.iter().map(|&pred| if pred == latch { next } else { first }).collect();
    (counter, next)
}

struct Splitter<'a> {
    func: &'a mut Function,
    cx: &'a Context,
    copier: &'a mut Copier,
    blocks: &'a [Block],
    latch: Block,
    /// The block that leads to the original loop, after the parts made so far.
    preheader: Block,
}

fn folded(b: &mut Builder, op: Op, one: Value, other: Value) -> Value {
    fold::fold(b.func, op, Type::I64, &[one, other]).unwrap_or_else(|| b.binary(op, one, other))
}

impl Splitter<'_> {
    fn split(
        mut self,
        Plan { end, has_checks, edges, mut shared, .. }: Plan,
        affine: &mut Affine,
        rewrites: &mut Rewrites,
    ) {
        let location = self.func.terminator(self.latch).map(|branch| self.func[branch].location).unwrap_or_default();
        let mut b = Builder::new(self.func, self.preheader).located(location);
        let passes = end.build_passes(&mut b, affine);
        let passes = folded_resize(&mut b, passes);
        // A loop that may fail a check need not reach its end, so that is left to the original to find.
        let trips = if has_checks { b.unary(Op::Freeze, passes) } else { b.binary_int(Op::Add, passes, 1) };
        let (zero, all) = (b.int(Type::I64, 0), if has_checks { None } else { Some(trips) });
        let (mut from, mut until) = (zero, trips);
        for edge in &edges {
            let (start, end) = edge.build(&mut b, affine);
            from =
                start.map_or(
                    from,
                    |start| if from == zero { start } else { folded(&mut b, Op::Max(Unsigned), from, start) },
                );
            until = end.map_or(until, |end| b.binary(Op::Min(Unsigned), until, end));
        }
        let mut element = zero;
        if let Some(shared) = &mut shared {
            (from, until, element) = shared.build(&mut b, from, until);
        }
        let is_single = b.func.bits(from) == Some(1);
        let head = if from == zero || is_single { from } else { b.binary(Op::Min(Unsigned), from, trips) };
        let (count, done) = (b.binary(Op::SubSat(Unsigned), until, head), b.binary(Op::Max(Unsigned), until, head));

        let (starting, ending): (Vec<&Edge>, Vec<&Edge>) = (
            edges.iter().filter(|edge| edge.bounds_start()).collect(),
            edges.iter().filter(|edge| edge.bounds_end()).collect(),
        );
        // A part beyond the only edge on its side has that one's other outcome throughout.
        let beyond = |edges: &[&Edge]| match (edges, &shared) {
            ([edge], None) if !has_checks => edge.beyond_main().map(|outcome| (edge.value, outcome)),
            _ => None,
        };
        let has_rim = edges.iter().any(Edge::is_rim);
        let is_worth_vectors = |is_short: bool, settled: bool| !is_short && (settled && edges.len() == 1 || !has_rim);
        if head != zero {
            let (outcome, is_short) = (beyond(&starting), starting.iter().all(|edge| edge.is_near_start));
            let latch = self.put_in_front(head, head, all);
            rewrites.outcomes.extend(outcome.map(|(value, outcome)| (self.copier.value(self.func, value), outcome)));
            if !is_single && !is_worth_vectors(is_short, outcome.is_some()) {
                leave_scalar(self.func, latch);
            }
        }
        let has_tail = has_checks || !ending.is_empty() || shared.as_ref().is_some_and(Shared::bounds_end);
        let (mut header, mut latch) = (self.blocks[0], self.latch);
        if has_tail {
            latch = self.put_in_front(count, done, all);
            header = self.copier.block(header);
            let (outcome, is_short) = (beyond(&ending), ending.iter().all(|edge| edge.is_near_end));
            rewrites.outcomes.extend(outcome);
            if !is_worth_vectors(is_short, outcome.is_some()) {
                leave_scalar(self.func, self.latch);
            }
        }
        let in_main = |value: Value| if has_tail { self.copier.value(self.func, value) } else { value };
        rewrites.outcomes.extend(edges.iter().map(|edge| (in_main(edge.value), edge.in_main())));
        if let Some(shared) = shared {
            let parts = shared.parts.iter().map(|(value, part)| (in_main(*value), part.clone())).collect();
            rewrites.shared.push(SharedPart { shared, header, latch, element, count, parts });
        }
    }

    /// Puts a copy of the loop in front of it, for `count` iterations, after which `done` are, perhaps `all`. Returns the
    /// copy's latch.
    fn put_in_front(&mut self, count: Value, done: Value, all: Option<Value>) -> Block {
        let (func, header) = (&mut *self.func, self.blocks[0]);
        let (entering, mut ways) = (func.split_edge(self.preheader, header), Vec::new());
        let is_single = func.bits(count) == Some(1);
        if !is_single {
            func.remove_terminator(self.preheader);
            let mut b = Builder::new(func, self.preheader);
            let is_empty = b.icmp_int(IntPredicate::Eq, count, 0);
            b.branch(is_empty, header, entering);
            func[header].preds.pop();
            func.add_pred_like(header, self.preheader, entering);
            ways.push(self.preheader);
        }
        self.copier.copy(func, self.blocks, &[entering], BackEdges::ToOriginal);
        let (own_header, latch) = (self.copier.block(header), self.copier.block(self.latch));
        let mut last = latch;
        if let (false, Some(original), Some(branch)) = (is_single, func.terminator(self.latch), func.terminator(latch))
        {
            last = func.split_block(latch, func[latch].insts.len() - 1);
            let (location, pending) = (func[branch].location, func.int(Type::I1, 0));
            let own_branch = Builder::new(func, latch).located(location).branch(pending, own_header, last);
            for (phi, own) in func.phis(header).zip(func.phis(own_header)).collect::<Vec<_>>() {
                let next = func.incoming(phi, last);
                func[own].args.extend(next);
            }
            let zero = func.int(Type::I64, 0);
            let next = add_counter(func, own_header, latch, zero).1;
            func[own_branch].args[0] = Builder::new(func, latch).icmp(IntPredicate::Ne, next, count);
            let is_hint = |(kind, _): &(_, _)| *kind != riffle_ir::MetadataKind::Prof;
            func[own_branch].metadata = self.cx.metadata.filter(func[original].metadata, is_hint);
            let is_first = func[last].succs[0] == header;
            func[branch].args[0] = match all {
                Some(all) => {
                    Builder::new(func, last).icmp(if is_first { IntPredicate::Ne } else { IntPredicate::Eq }, done, all)
                }
                None => func.int(Type::I1, is_first.into()),
            };
        }
        ways.push(last);
        self.preheader = func.split_preds(header, &ways);
        latch
    }
}
