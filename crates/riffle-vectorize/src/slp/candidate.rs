//! A plan for a region, its code, and its price.

use cranelift_entity::EntitySet;
use riffle_ir::analysis::ranges::{Range, range_of};
use riffle_ir::{Builder, Context, CostModel, Function, Op, Price, Sign, Type, Value, WeighedPlan};
use smallvec::smallvec;

use super::region::Region;
use super::seeds::Seed;
use crate::body::{Body, Lanes};
use crate::emit::{Argument, Emitter, Scratch};
use crate::plan::{DemandId, Need, NodeKind, Plan, Planner, StoreRun, Strategy, dedup};

/// Neighbouring code overlaps most of a critical path, but not all.
const LATENCY_WEIGHT: f32 = 0.1;

/// With so many invariants, code is priced as a loop, which builds vectors of them only once.
const MIN_HOISTED: usize = 8;

/// The instructions for each lane of an operation that vectors lack.
const LANE_BY_LANE_SIZE: usize = 4;

/// A plan, and which of its demands serves what.
pub(super) struct RegionPlan {
    pub plan: Plan,
    strategy: Strategy,
    stores: Vec<StoreRun>,
    /// The region's outputs, and then what its phis carry.
    results: Vec<LiveOut>,
}

enum LiveOut {
    Scalar(Value),
    Vector(DemandId),
}

pub(super) struct Candidate {
    pub scratch: Scratch,
    pub weighed: WeighedPlan,
}

impl RegionPlan {
    pub fn new(
        func: &Function,
        region: &mut Region,
        seeds: &[Seed],
        strategy: Strategy,
        horizontal: bool,
    ) -> Option<RegionPlan> {
        let packs = strategy != Strategy::Scalar;
        let mut planner = Planner::new(&mut region.body, strategy, horizontal);
        let stores = planner.demand_stores(&region.runs);
        let vector = |planner: &mut Planner, lanes: &[Value]| {
            let lanes = lanes.iter().map(|&lane| planner.body.import(func, lane)).collect();
            LiveOut::Vector(planner.demand(lanes, Need::InOrder))
        };
        let scalar = |planner: &mut Planner, value: Value| {
            let copy = planner.body.import(func, value);
            planner.demand(smallvec![copy], Need::Scalar);
            LiveOut::Scalar(copy)
        };
        let mut results = Vec::new();
        for &output in &region.outputs {
            results.push(match seeds.iter().find(|seed| packs && seed.roots() == [output]) {
                Some(Seed::Built(_, lanes)) => vector(&mut planner, lanes),
                Some(Seed::Chain(_, columns)) => {
                    columns.iter().for_each(|column| _ = vector(&mut planner, column));
                    scalar(&mut planner, output)
                }
                Some(Seed::Compare(_)) => {
                    vector(&mut planner, &func[output].args);
                    scalar(&mut planner, output)
                }
                _ => scalar(&mut planner, output),
            });
        }
        for seed in seeds {
            match seed {
                Seed::Phis(_, carried) if packs => results.push(vector(&mut planner, carried)),
                Seed::Phis(_, carried) => results.extend(carried.iter().map(|&value| scalar(&mut planner, value))),
                _ => {}
            }
        }
        Some(RegionPlan { plan: planner.finish()?, strategy, stores, results })
    }

    /// A cheap guess, on the low side, at the instructions that the plan takes.
    pub fn least_size(&self, body: &Body, cx: &Context) -> usize {
        let plan = &self.plan;
        let mut packed = EntitySet::new();
        plan.nodes
            .iter()
            .filter(|node| node.lanes.len() > 1)
            .flat_map(|node| &node.lanes)
            .for_each(|&lane| _ = packed.insert(lane));
        let mut size = self.stores.len()
            + plan
                .nodes
                .iter()
                .filter(|node| !matches!(body.func[node.lanes[0]].op, Op::Ext(_) | Op::ExtractElement))
                .count();
        // Each lane of such a product goes to a general register and back.
        let products =
            plan.nodes.iter().filter(|node| node.lanes.len() > 1 && is_wide_product(body, cx, node.lanes[0]));
        size += products.map(|node| LANE_BY_LANE_SIZE * node.lanes.len()).sum::<usize>();
        let mut bases = Lanes::new();
        for demand in &plan.demands {
            let mut lanes = demand.lanes.clone();
            dedup(&mut lanes);
            let is_loose =
                |&&lane: &&Value| !packed.contains(lane) && !matches!(body.func[lane].op, Op::Const(_) | Op::Load(_));
            bases.extend(lanes.iter().filter(|&&lane| body.is_load(lane)).map(|&load| body.place(load).0));
            // A move between the register files takes about two simple instructions; an input's may be hoisted.
            let move_size = |&lane: &Value| if body.is_invariant(lane) { 1 } else { 2 };
            size += match lanes[..] {
                [only] if demand.lanes.len() == 1 => 2 * usize::from(packed.contains(only)),
                _ => lanes.iter().filter(is_loose).map(move_size).sum(),
            };
        }
        dedup(&mut bases);
        let reductions = plan.nodes.iter().filter(|node| matches!(node.kind, NodeKind::Horizontal(..))).count();
        let has_vectors = plan.demands.iter().any(|demand| demand.lanes.len() > 1);
        if has_vectors { size + bases.len() + reductions } else { usize::MAX }
    }

    /// `repeats` says that the code is in a loop, out of which its constants are hoisted.
    pub fn weigh(
        &self,
        func: &Function,
        cx: &Context,
        model: &dyn CostModel,
        region: &Region,
        repeats: bool,
    ) -> Option<Candidate> {
        let mut emitter = Emitter::new(func, &region.body, &self.plan, 1);
        if self.strategy == Strategy::Scalar
            && let Some(phis) = region.phis
        {
            emitter.take_lanes_as_inputs(phis, region.phi_extension.is_some());
        }
        emitter.emit_nodes();
        let result = |outcome: &LiveOut| match *outcome {
            LiveOut::Vector(lanes) => emitter.demanded(lanes),
            LiveOut::Scalar(value) => emitter.scalar(value, 0),
        };
        let mut results: Lanes = self.results.iter().map(result).collect();
        if let (Some(phis), Some(next), true) = (region.phis, results.last_mut(), self.strategy != Strategy::Scalar) {
            *next = emitter.builder().resize(*next, region.body.func.ty(phis).lane_bits(), Sign::Unsigned);
        }
        emitter.emit_stores(&self.stores);
        let mut scratch = emitter.scratch;
        scratch.finish(emitter.block, &results);
        if self.strategy != Strategy::Scalar {
            scratch.improve(cx, model);
        }
        let is_loop = region.phis.is_some() || region.invariants.len() >= MIN_HOISTED;
        let Price { body: cost, setup } =
            if is_loop { as_loop(&scratch, region).price(cx, model) } else { scratch.price(cx, model) }?;
        let cycles = match (region.phis, repeats) {
            // Less work beside a recurrence delays it less.
            (Some(_), _) => cost.cycles() + LATENCY_WEIGHT * cost.throughput,
            (None, true) => cost.throughput + LATENCY_WEIGHT * cost.latency,
            (None, false) => cost.throughput + LATENCY_WEIGHT * cost.latency + setup.throughput,
        };
        // Each spill of a vector is a wide store and a load that waits for it.
        let cycles = cycles + if self.strategy == Strategy::Scalar { 0.0 } else { cost.spills as f32 };
        let width = self.plan.demands.iter().map(|demand| demand.lanes.len() as u32).max().unwrap_or(1);
        let instructions = cost.instructions + setup.instructions;
        Some(Candidate {
            scratch,
            weighed: WeighedPlan { width, cycles, instructions, limit: cost.busiest, chosen: false },
        })
    }
}

/// The code in a loop, which shows what is hoisted. Its last results go back to the inputs that stand for phis, which
/// shows the recurrence.
fn as_loop(straight: &Scratch, region: &Region) -> Scratch {
    let (mut scratch, mut inputs) = (straight.clone(), Vec::new());
    let func = &mut scratch.func;
    let (entry, count) = (func.entry(), func[func.entry()].insts.len());
    let exit = func.split_block(entry, count - 2);
    let main = func.split_block(entry, 0);
    Builder::new(func, entry).jump(main);
    func.layout = vec![entry, main, exit];
    let (body, results) = (&region.body.func, func[func[exit].insts[0]].args.clone());
    let first_lane = results.len().saturating_sub(region.phis.map_or(0, |phis| body.ty(phis).lanes() as usize));
    for (&argument, &input) in straight.arguments.iter().zip(&straight.func.params) {
        let next = match argument {
            Argument::Input(vector) if Some(vector) == region.phis => results[results.len() - 1],
            Argument::State(lane) => {
                results[first_lane + body.bits(body[region.body.unextended(lane)].args[1]).unwrap_or(0) as usize]
            }
            Argument::Input(own) if region.invariants.contains(&own) => continue,
            // Anything else is new in each iteration.
            _ => func.add_input(straight.func.ty(input)),
        };
        let phi = Builder::new(func, main).phi(straight.func.ty(input), &[input, input]);
        inputs.push((input, phi, next));
    }
    let renamed = |value: Value| inputs.iter().find(|entry| entry.0 == value).map_or(value, |entry| entry.1);
    for value in func[main].insts.clone().into_iter().skip(inputs.len()) {
        func[value].args.iter_mut().for_each(|arg| *arg = renamed(*arg));
    }
    for &(_, phi, next) in &inputs {
        func[phi].args[1] = renamed(next);
    }
    let again = func.add_input(Type::I1);
    Builder::new(func, main).branch(again, main, exit);
    scratch
}

/// Whether `value` multiplies numbers of more than 32 bits.
fn is_wide_product(body: &Body, cx: &Context, value: Value) -> bool {
    let is_wide = |factor: Value| {
        let fits = |range: Range| range.fits(32, Sign::Signed) || range.fits(32, Sign::Unsigned);
        !body.is_invariant(factor) && !range_of(&body.func, cx, factor).is_some_and(fits)
    };
    body.func
        .matches::<2>(value, Op::Mul)
        .is_some_and(|factors| body.func.ty(value).lane_bits() >= 64 && factors.into_iter().any(is_wide))
}
