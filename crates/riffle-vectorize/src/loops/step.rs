//! A vector loop in a scratch function: from the state that some iteration starts with, to the state at a limit.
//!
//! A step first makes the tests of its side exits. If any lane would take one, the loop stops with the state that the
//! step began with, and has written nothing for it.

use riffle_ir::{Block, Builder, Flags, Function, IntPredicate, Op, Reduction, Sign, Type, Value};
use smallvec::{SmallVec, smallvec};

use super::carried::{Carried, CarryKind};
use super::filter::Filtering;
use super::flatten::Flat;
use super::granules;
use super::selection::{self, Selecting};
use crate::body::{Lanes, Role};
use crate::emit::{Argument, Emitter, Reducer, Scratch, store_runs};
use crate::plan::{DemandId, Need, Plan, Planner, StoreRun, Strategy, identity};

/// A float sum has an accumulator for each of its products, so that they fuse, up to this many registers.
const FLOAT_ACCUMULATORS: u32 = 8;

/// A plan, and which of its demands serves what.
pub(super) struct LoopPlan {
    pub plan: Plan,
    pub strategy: Strategy,
    pub stores: Vec<StoreRun>,
    /// The terms of each reduction, by kind.
    pub terms: Vec<SmallVec<[DemandId; 2]>>,
    pub selections: usize,
}

impl LoopPlan {
    pub fn new(flat: &mut Flat, carried: &Carried, strategy: Strategy, horizontal: bool) -> Option<LoopPlan> {
        let runs = store_runs(&flat.body);
        let mut planner = Planner::new(&mut flat.body, strategy, horizontal);
        let stores = planner.demand_stores(&runs);
        let conditions: Lanes = runs.iter().filter_map(|run| planner.body.condition(run[0])).collect();
        for &test in conditions.iter().chain(&flat.side_exits) {
            planner.demand(smallvec![test], if strategy == Strategy::Scalar { Need::Scalar } else { Need::InOrder });
        }
        for filter in &carried.filters {
            let values = filter.stores.iter().map(|&store| planner.body.func[store].args[0]);
            let (wanted, need): (Lanes, _) = match strategy {
                Strategy::Scalar => (filter.stores.clone(), Need::Scalar),
                _ => (values.chain([filter.keeps]).collect(), Need::InOrder),
            };
            wanted.into_iter().for_each(|value| _ = planner.demand(smallvec![value], need));
        }
        for store in planner.body.serial_stores.clone() {
            planner.demand(smallvec![store], Need::Scalar);
        }
        let demand_terms = |(carry, kind): (&super::flatten::Carry, &CarryKind)| match *kind {
            _ if strategy == Strategy::Scalar => smallvec![planner.demand(smallvec![carry.next], Need::Scalar)],
            CarryKind::Reduction { reduction, terms, .. } => planner.demand_terms(terms, reduction),
            CarryKind::Serial => smallvec![planner.demand(smallvec![carry.next], Need::Scalar)],
            CarryKind::Previous => smallvec![planner.demand(smallvec![carry.next], Need::InOrder)],
            CarryKind::Selected | CarryKind::Cursor => SmallVec::new(),
        };
        let terms = flat.carries.iter().zip(&carried.kinds).map(demand_terms).collect();
        if strategy != Strategy::Scalar {
            carried.selections.iter().for_each(|selection| selection::demand(&mut planner, selection));
        }
        Some(LoopPlan {
            plan: planner.finish()?,
            strategy,
            stores,
            terms,
            selections: carried.selections.len() + carried.filters.len(),
        })
    }
}

/// The form of one vector loop.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    /// Iterations in a step.
    pub width: u32,
    /// The registers that an integer reduction is spread over.
    pub accumulators: u32,
    pub pace: Pace,
}

/// How one step follows another.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pace {
    /// Whole steps that end at the limit.
    Even,
    /// The last step moves back, over iterations that are done, to end exactly at the limit.
    Overlapping,
    /// The tests read `granules`, and no step starts at or past the limit, if there is one. With two loads to
    /// `alternate` between, steps start at the boundaries of each in turn.
    Granules { is_counted: bool, alternate: Option<[Value; 2]> },
}

pub(super) struct Stage {
    /// Its results are the iteration that it has reached, and the carries' values there.
    pub scratch: Scratch,
    pub shape: Shape,
    pub reads_ahead: bool,
    /// Whether it may end in the state that it started with, whatever its limit.
    pub may_give_up: bool,
}

pub(super) fn emit(source: &Function, flat: &Flat, carried: &Carried, plan: &LoopPlan, shape: Shape) -> Stage {
    let mut emitter = Emitter::new(source, &flat.body, &plan.plan, shape.width);
    let counter = Counter::open(&mut emitter, shape);
    let is_scalar = plan.strategy == Strategy::Scalar;
    let kind = |carry: usize| if is_scalar { CarryKind::Serial } else { carried.kinds[carry] };
    let starts: Lanes = flat
        .carries
        .iter()
        .map(|carry| emitter.scratch.argument(Argument::State(carry.phi), flat.body.func.ty(carry.phi)))
        .collect();
    let mut results = starts.clone();
    let serial: SmallVec<[usize; 4]> = (0..starts.len()).filter(|&carry| kind(carry) == CarryKind::Serial).collect();
    let phis: Lanes = serial.iter().map(|&carry| emitter.phi(starts[carry])).collect();
    for (&carry, &phi) in serial.iter().zip(&phis) {
        emitter.define_scalar(flat.carries[carry].phi, 0, phi);
    }
    let stops = test_side_exits(&mut emitter, flat, shape);
    emitter.emit_nodes();
    if flat.loads_first {
        emitter.load_ahead();
    }
    let serial_values = emitter.serial_values();
    for iteration in 0..shape.width {
        serial_values.iter().for_each(|&value| emitter.emit_scalar(value, iteration));
        for &carry in &serial {
            results[carry] = emitter.scalar(flat.carries[carry].next, iteration);
            emitter.define_scalar(flat.carries[carry].phi, iteration + 1, results[carry]);
        }
    }
    // What each carry holds when a step begins, and when it ends.
    let mut held: Vec<SmallVec<[[Value; 2]; 2]>> = vec![SmallVec::new(); starts.len()];
    for (&carry, &phi) in serial.iter().zip(&phis) {
        emitter.scratch.func[phi].args.push(results[carry]);
        held[carry].push([phi, results[carry]]);
    }
    for (carry, held) in held.iter_mut().enumerate() {
        match kind(carry) {
            CarryKind::Reduction { reduction, flags, .. } => {
                held.extend(
                    plan.terms[carry].iter().map(|&terms| accumulate(&mut emitter, terms, reduction, flags, shape)),
                );
            }
            CarryKind::Previous => {
                let (next, start) =
                    (emitter.demanded(plan.terms[carry][0]), emitter.setup().splat(starts[carry], shape.width));
                let phi = emitter.phi(start);
                emitter.scratch.func[phi].args.push(next);
                held.push([phi, next]);
            }
            CarryKind::Selected | CarryKind::Cursor | CarryKind::Serial => {}
        }
    }
    let selections = if is_scalar { &[] } else { &carried.selections[..] };
    let mut selecting: Vec<Selecting> =
        selections.iter().map(|selection| Selecting::step(&mut emitter, selection, &starts)).collect();
    let (filters, mut slots) = (if is_scalar { &[] } else { &carried.filters[..] }, 0);
    let filtering: Vec<Filtering> =
        filters.iter().map(|filter| Filtering::step(&mut emitter, filter, starts[filter.carry], &mut slots)).collect();
    emitter.emit_stores(&plan.stores);

    let mut reached = counter.close(&mut emitter, flat, &stops);
    let at_exit = |emitter: &mut Emitter, [phi, next]: [Value; 2]| {
        let mut b = emitter.builder();
        if stops.is_empty() { next } else { b.phi(b.ty(phi), &[next, phi]) }
    };
    let mut doubts = Lanes::new();
    for (carry, held) in held.iter().enumerate() {
        let partial: Lanes = held.iter().map(|&pair| at_exit(&mut emitter, pair)).collect();
        match kind(carry) {
            CarryKind::Reduction { reduction, flags, .. } => {
                let mut reducer = Reducer { b: emitter.builder(), reduction, flags };
                let total = reducer.rows(&partial, 1);
                let (result, doubt) = match carried.magnitudes.iter().find(|magnitude| magnitude.carry == carry) {
                    Some(magnitude) => magnitude.finish(&mut reducer.b, starts[carry], total),
                    None => (reducer.join(starts[carry], total), None),
                };
                results[carry] = result;
                doubts.extend(doubt);
            }
            CarryKind::Previous => results[carry] = emitter.builder().extract(partial[0], shape.width - 1),
            CarryKind::Serial => results[carry] = partial[0],
            CarryKind::Selected | CarryKind::Cursor => {}
        }
    }
    for selecting in &mut selecting {
        for next in selecting.vectors() {
            let func = &emitter.scratch.func;
            let phi = func.phis(emitter.header).find(|&phi| func[phi].args[1] == *next);
            *next = at_exit(&mut emitter, [phi.expect("a selection carries each of its vectors"), *next]);
        }
        selecting.finish(&mut emitter, &mut results);
    }
    for filtering in filtering {
        results[filtering.carry] = filtering.finish(&mut emitter, starts[filtering.carry]);
    }
    for &gives_up in &doubts {
        let (first, mut b) = (emitter.scratch.argument(Argument::First, Type::I64), emitter.builder());
        reached = b.select(gives_up, first, reached);
        results.iter_mut().zip(&starts).for_each(|(result, &start)| *result = b.select(gives_up, start, *result));
    }
    results.insert(0, reached);
    emitter.scratch.finish(emitter.block, &results);
    Stage {
        reads_ahead: emitter.reads_ahead || flat.reads_ahead,
        may_give_up: !doubts.is_empty(),
        scratch: emitter.scratch,
        shape,
    }
}

/// A block that ends with the test of a side exit, and as yet without a branch.
struct Stop {
    block: Block,
    /// Whether each lane leaves, and whether any does.
    tests: Value,
    any: Value,
    onward: Block,
}

fn test_side_exits(emitter: &mut Emitter, flat: &Flat, shape: Shape) -> Vec<Stop> {
    emitter.reads_granules = matches!(shape.pace, Pace::Granules { .. });
    // Where every iteration is sure to come, no load waits for a test.
    let together = if flat.body.may_leave { 1 } else { flat.side_exits.len().max(1) };
    let mut stops = Vec::new();
    for exits in flat.side_exits.chunks(together) {
        let each: Lanes = exits.iter().map(|&test| leaves(emitter, test)).collect();
        let mut reducer = Reducer { b: emitter.builder(), reduction: Reduction::Or, flags: Flags::empty() };
        let any = reducer.rows(&each, 1);
        let onward = emitter.scratch.func.add_block();
        stops.push(Stop { block: std::mem::replace(&mut emitter.block, onward), tests: each[0], any, onward });
    }
    emitter.reads_granules = false;
    stops
}

/// Whether each iteration of a step takes a side exit. One past the first that does may give either answer.
pub(super) fn leaves(emitter: &mut Emitter, test: Value) -> Value {
    emitter.emit_nodes_for(test);
    let tests = if emitter.width == 1 { emitter.scalar(test, 0) } else { emitter.vector(&[test]) };
    emitter.builder().unary(Op::Freeze, tests)
}

/// The number of the iteration that a step starts with.
struct Counter {
    shape: Shape,
    index: Value,
    limit: Value,
    /// Where the last step starts, if it moves back.
    last: Option<Value>,
}

impl Counter {
    /// Starts the loop, and moves the emitter into it.
    fn open(emitter: &mut Emitter, shape: Shape) -> Counter {
        let [mut first, limit] =
            [Argument::First, Argument::Limit].map(|argument| emitter.scratch.argument(argument, Type::I64));
        let overlaps = shape.pace == Pace::Overlapping;
        let last = overlaps.then(|| emitter.setup().binary_int(Op::Add, limit, -i128::from(shape.width)));
        if let Some(last) = last {
            first = emitter.setup().binary(Op::Min(Sign::Unsigned), first, last);
        }
        emitter.steps_evenly = !overlaps && !matches!(shape.pace, Pace::Granules { alternate: Some(_), .. });
        emitter.starts_at_multiples = shape.pace == Pace::Even;
        let header = emitter.scratch.func.add_block();
        emitter.setup().jump(header);
        (emitter.block, emitter.header) = (header, header);
        let index = emitter.phi(first);
        emitter.index = Some((index, first));
        Counter { shape, index, limit, last }
    }

    /// Ends the loop, and moves the emitter to its exit, whose first way in is from the latch. Returns the iteration reached.
    fn close(self, emitter: &mut Emitter, flat: &Flat, stops: &[Stop]) -> Value {
        let Counter { shape, index, limit, last } = self;
        let stride = match shape.pace {
            Pace::Granules { alternate: Some(loads), .. } => granules::alternating_stride(emitter, loads),
            _ => emitter.builder().int(Type::I64, shape.width.into()),
        };
        let early = (!stops.is_empty()).then(|| emitter.scratch.func.add_block());
        let (header, exit) = (emitter.header, emitter.scratch.func.add_block());
        let mut b = emitter.builder();
        let next = b.push_flagged(Op::Add, Type::I64, &[index, stride], Flags::NUW);
        let (done, end) = match shape.pace {
            Pace::Granules { is_counted: true, .. } => (b.icmp(IntPredicate::Ge(Sign::Unsigned), next, limit), next),
            Pace::Granules { is_counted: false, .. } => (b.int(Type::I1, 0), next),
            Pace::Even | Pace::Overlapping => (b.icmp(IntPredicate::Eq, next, limit), limit),
        };
        let next = last.map_or(next, |last| b.binary(Op::Min(Sign::Unsigned), next, last));
        b.func[index].args.push(next);
        let branch = b.branch(done, exit, header);
        b.func[branch].flags |= Flags::WIDENED;
        emitter.block = exit;
        let Some(early) = early else { return end };
        for stop in stops {
            Builder::new(&mut emitter.scratch.func, stop.block).branch(stop.any, early, stop.onward);
        }
        emitter.block = early;
        // A search has no state, so the scalar loop can go straight to the iteration that leaves.
        let found = match stops {
            [only] if flat.is_search() && shape.width > 1 => granules::first_lane(emitter, index, only.tests),
            _ => index,
        };
        emitter.builder().jump(exit);
        emitter.block = exit;
        emitter.builder().phi(Type::I64, &[end, found])
    }
}

/// Joins one step's terms to an accumulator of their own, and returns its old and its new value.
fn accumulate(emitter: &mut Emitter, terms: DemandId, reduction: Reduction, flags: Flags, shape: Shape) -> [Value; 2] {
    debug_assert!(emitter.plan.demands[terms].lanes.iter().all(|&term| emitter.body.role(term) != Role::Serial));
    let (terms, register) = (emitter.demanded(terms), 8 * emitter.body.register_bytes);
    let ty = emitter.scratch.func.ty(terms);
    let most = match ty.lane_bits() {
        1 => register / 8,
        bits if reduction.has_start() => FLOAT_ACCUMULATORS * register / bits,
        // An addition accumulates with a short latency, even as part of a dot product.
        bits if reduction == Reduction::Add => shape.accumulators.min(2) * register / bits,
        bits => shape.accumulators * register / bits,
    };
    let mut lanes = ty.lanes();
    while lanes > most && lanes.is_multiple_of(2) {
        lanes /= 2;
    }
    let neutral = identity(&mut emitter.scratch.func, reduction, ty.vector(lanes));
    let phi = emitter.phi(neutral);
    let mut reducer = Reducer { b: emitter.builder(), reduction, flags };
    let next = if reduction == Reduction::Add && lanes < ty.lanes() {
        reducer.b.push(Op::PartialAdd, ty.vector(lanes), &[phi, terms])
    } else {
        let mut folded = terms;
        while reducer.b.ty(folded).lanes() > lanes {
            let half = reducer.b.ty(folded).lanes() as usize / 2;
            let [low, high] = [0, half].map(|start| reducer.b.permute(folded, &riffle_ir::mask::sequence(start, half)));
            folded = reducer.join(low, high);
        }
        reducer.join(phi, folded)
    };
    reducer.b.func[phi].args.push(next);
    [phi, next]
}
