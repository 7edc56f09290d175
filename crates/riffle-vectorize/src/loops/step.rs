//! A vector loop in a scratch function: from the state that some iteration starts with, to the state at a limit.

use riffle_ir::{Block, Builder, Flags, Function, IntPredicate, Op, Reduction, Sign, Type, Value};
use smallvec::{SmallVec, smallvec};

use super::carried::{Carried, CarryKind};
use super::flatten::Flat;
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
        for condition in conditions.into_iter().filter(|_| strategy != Strategy::Scalar) {
            planner.demand(smallvec![condition], Need::InOrder);
        }
        let demand_terms = |(carry, kind): (&super::flatten::Carry, &CarryKind)| match *kind {
            _ if strategy == Strategy::Scalar => smallvec![planner.demand(smallvec![carry.next], Need::Scalar)],
            CarryKind::Reduction { reduction, terms, .. } => planner.demand_terms(terms, reduction),
            CarryKind::Serial => smallvec![planner.demand(smallvec![carry.next], Need::Scalar)],
            CarryKind::Previous => smallvec![planner.demand(smallvec![carry.next], Need::InOrder)],
            CarryKind::Selected => SmallVec::new(),
        };
        let terms = flat.carries.iter().zip(&carried.kinds).map(demand_terms).collect();
        if strategy != Strategy::Scalar {
            carried.selections.iter().for_each(|selection| selection::demand(&mut planner, selection));
        }
        flat.leaves_early.into_iter().for_each(|test| _ = planner.demand(smallvec![test], Need::InOrder));
        Some(LoopPlan { plan: planner.finish()?, strategy, stores, terms, selections: carried.selections.len() })
    }
}

/// The form of one vector loop.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    /// Iterations in a step.
    pub width: u32,
    /// The registers that an integer reduction is spread over.
    pub accumulators: u32,
    /// Whether the last step moves back, over iterations that are done, to end exactly at the limit.
    pub overlaps: bool,
}

pub(super) struct Stage {
    /// Its results are the carries' values after the last step.
    pub scratch: Scratch,
    pub shape: Shape,
    pub reads_ahead: bool,
}

/// Starts the loop of a scratch function and moves the emitter into it. Returns its counter and its exit.
pub(super) fn open_loop(emitter: &mut Emitter, first: Value) -> (Value, Block) {
    let (main, exit) = (emitter.scratch.func.add_block(), emitter.scratch.func.add_block());
    emitter.setup().jump(main);
    emitter.block = main;
    let index = emitter.builder().phi(Type::I64, &[first]);
    emitter.index = Some((index, first));
    (index, exit)
}

pub(super) fn emit(source: &Function, flat: &Flat, carried: &Carried, plan: &LoopPlan, shape: Shape) -> Stage {
    let mut emitter = Emitter::new(source, &flat.body, &plan.plan, shape.width);
    let [mut first, limit] =
        [Argument::First, Argument::Limit].map(|argument| emitter.scratch.argument(argument, Type::I64));
    let last = shape.overlaps.then(|| emitter.setup().binary_int(Op::Add, limit, -i128::from(shape.width)));
    if let Some(last) = last {
        first = emitter.setup().binary(Op::Min(Sign::Unsigned), first, last);
        emitter.steps_evenly = false;
    }
    let (index, exit) = open_loop(&mut emitter, first);
    let is_scalar = plan.strategy == Strategy::Scalar;
    let kind = |carry: usize| if is_scalar { CarryKind::Serial } else { carried.kinds[carry] };
    let starts: Lanes = flat
        .carries
        .iter()
        .map(|carry| emitter.scratch.argument(Argument::State(carry.phi), flat.body.func.ty(carry.phi)))
        .collect();
    let mut results = starts.clone();
    let serial: SmallVec<[usize; 4]> = (0..starts.len()).filter(|&carry| kind(carry) == CarryKind::Serial).collect();
    let phis: Lanes = serial
        .iter()
        .map(|&carry| emitter.builder().phi(flat.body.func.ty(flat.carries[carry].phi), &[starts[carry]]))
        .collect();
    for (&carry, &phi) in serial.iter().zip(&phis) {
        emitter.define_scalar(flat.carries[carry].phi, 0, phi);
    }
    emitter.emit_nodes();
    for iteration in 0..shape.width {
        emitter.emit_serial_nodes(iteration);
        for &carry in &serial {
            results[carry] = emitter.scalar(flat.carries[carry].next, iteration);
            emitter.define_scalar(flat.carries[carry].phi, iteration + 1, results[carry]);
        }
    }
    serial.iter().zip(&phis).for_each(|(&carry, &phi)| emitter.scratch.func[phi].args.push(results[carry]));
    let mut partial: Vec<Lanes> = vec![Lanes::new(); starts.len()];
    for (carry, partial) in partial.iter_mut().enumerate() {
        match kind(carry) {
            CarryKind::Reduction { reduction, flags, .. } => {
                *partial = plan.terms[carry]
                    .iter()
                    .map(|&terms| accumulate(&mut emitter, terms, reduction, flags, shape))
                    .collect();
            }
            CarryKind::Previous => partial.push(emitter.demanded(plan.terms[carry][0])),
            CarryKind::Selected | CarryKind::Serial => {}
        }
    }
    let selections = if is_scalar { &[] } else { &carried.selections[..] };
    let selecting: Vec<Selecting> =
        selections.iter().map(|selection| Selecting::step(&mut emitter, selection, &starts)).collect();
    emitter.emit_stores(&plan.stores);
    close_counted_loop(emitter.builder(), index, shape.width, limit, last, exit);
    emitter.block = exit;
    for (carry, partial) in partial.iter().enumerate() {
        match kind(carry) {
            CarryKind::Reduction { reduction, flags, .. } => {
                let mut reducer = Reducer { b: emitter.builder(), reduction, flags };
                let total = reducer.rows(partial, 1);
                results[carry] = reducer.join(starts[carry], total);
            }
            CarryKind::Previous => results[carry] = emitter.builder().extract(partial[0], shape.width - 1),
            CarryKind::Selected | CarryKind::Serial => {}
        }
    }
    selecting.iter().for_each(|selecting| selecting.finish(&mut emitter, &mut results));
    emitter.scratch.finish(exit, &results);
    Stage { reads_ahead: emitter.reads_ahead, scratch: emitter.scratch, shape }
}

/// Steps `index` by `width`, but not past `last`, and leaves for `exit` at the limit.
pub(super) fn close_counted_loop(
    mut b: Builder,
    index: Value,
    width: u32,
    limit: Value,
    last: Option<Value>,
    exit: Block,
) {
    let width = b.int(Type::I64, width.into());
    let mut next = b.push_flagged(Op::Add, Type::I64, &[index, width], Flags::NUW);
    let done = b.icmp(IntPredicate::Eq, next, limit);
    if let Some(last) = last {
        next = b.binary(Op::Min(Sign::Unsigned), next, last);
    }
    close_loop(b, index, next, done, exit);
}

/// Ends a loop of one block, whose counter goes on with `next` unless it is `done`.
pub(super) fn close_loop(mut b: Builder, index: Value, next: Value, done: Value, exit: Block) {
    b.func[index].args.push(next);
    let branch = b.branch(done, exit, b.block);
    b.func[branch].flags |= Flags::WIDENED;
}

/// Joins one step's terms to an accumulator of their own, and returns its new value.
fn accumulate(emitter: &mut Emitter, terms: DemandId, reduction: Reduction, flags: Flags, shape: Shape) -> Value {
    debug_assert!(emitter.plan.demands[terms].lanes.iter().all(|&term| emitter.body.role(term) != Role::Serial));
    let (terms, register) = (emitter.demanded(terms), 8 * emitter.body.register_bytes);
    let mut reducer = Reducer { b: emitter.builder(), reduction, flags };
    let ty = reducer.b.ty(terms);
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
    let neutral = identity(reducer.b.func, reduction, ty.vector(lanes));
    let phi = reducer.b.phi(ty.vector(lanes), &[neutral]);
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
    next
}
