//! The straight-line vectorizer. In each block it finds seeds, copies the code under each group of them into a body,
//! plans it, and replaces that code if the target prices the vector form lower. A group that fails is tried seed by
//! seed, and a run of stores that fails in halves.

mod region;
mod seeds;
mod window;

use region::Region;
use riffle_ir::analysis::alias::Aliases;
use riffle_ir::analysis::{Dominators, Loops, Uses};
use riffle_ir::{Context, CostModel, Flags, Function, Op, Price, Remark, Value, WeighedPlan};
use seeds::Seed;
use smallvec::smallvec;
use window::{Positions, Window};

use crate::Options;
use crate::body::{Body, Lanes};
use crate::emit::{Argument, Emitter, Scratch, store_runs};
use crate::plan::{DemandId, Kind, Need, Plan, Planner, Strategy};

const PASS: &str = "slp-vectorizer";
/// How many times its own size a block may be looked over.
const FUEL_PER_INST: usize = 6;
/// Neighbouring code overlaps most of a critical path, but not all.
const LATENCY_WEIGHT: f32 = 0.1;
/// One unit of `Options::slp_threshold`: about the cycles of one simple instruction.
const THRESHOLD_UNIT: f32 = 0.25;

/// Vectorizes the straight-line code of a function; returns whether it changed any.
pub fn vectorize_straight_line(
    func: &mut Function,
    cx: &Context,
    model: &dyn CostModel,
    options: &Options,
    remarks: &mut Vec<Remark>,
) -> bool {
    if model.vector_bits() == 0 {
        return false;
    }
    let dominators = Dominators::new(func);
    let (loops, uses) = (Loops::new(func, &dominators), Uses::new(func));
    let mut aliases = Aliases::new(func, cx, dominators.reverse_postorder());
    let (mut positions, mut changed) = (Positions::with_capacity(func.values.len()), false);
    // In this order no block has yet given new users to the values of the next.
    for &block in dominators.reverse_postorder() {
        let innermost = loops.innermost(block);
        let is_done = |id| {
            func.terminator(loops[id].latches[0]).is_some_and(|branch| func[branch].flags.contains(Flags::VECTORIZED))
        };
        if func[block].insts.len() < 3 || innermost.is_some_and(is_done) {
            continue;
        }
        let mut window = Window::new(func, block, &uses, &mut positions);
        let seeds = seeds::find(&window, &mut aliases.affine, options.horizontal);
        if seeds.is_empty() {
            continue;
        }
        window.find_effects(cx);
        let mut pending = seeds::cluster(&window, seeds);
        pending.reverse();
        let fuel = FUEL_PER_INST * window.insts.len();
        let mut vectorizer = BlockVectorizer {
            window,
            cx,
            model,
            options,
            aliases: &mut aliases,
            remarks,
            in_loop: innermost.is_some(),
            fuel,
        };
        while let Some(group) = pending.pop() {
            if vectorizer.try_group(&group) {
                changed = true;
            } else {
                pending.extend(smaller_groups(group).into_iter().rev());
            }
        }
        vectorizer.window.finish();
    }
    if changed {
        func.remove_dead_code(cx);
    }
    changed
}

fn smaller_groups(group: Vec<Seed>) -> Vec<Vec<Seed>> {
    match &group[..] {
        [Seed::Stores(stores)] if stores.len() > 2 => {
            let (low, high) = stores.split_at(stores.len().next_power_of_two() / 2);
            [low, high].into_iter().filter(|half| half.len() > 1).map(|half| vec![Seed::Stores(half.into())]).collect()
        }
        [_] => Vec::new(),
        _ => group.into_iter().map(|seed| vec![seed]).collect(),
    }
}

struct BlockVectorizer<'a> {
    window: Window<'a>,
    cx: &'a Context,
    model: &'a dyn CostModel,
    options: &'a Options,
    aliases: &'a mut Aliases,
    remarks: &'a mut Vec<Remark>,
    in_loop: bool,
    fuel: usize,
}

/// A plan, and which of its demands serves what.
struct RegionPlan {
    plan: Plan,
    stores: Vec<(Lanes, DemandId)>,
    /// Each output, and for a built vector the demand for its lanes.
    outputs: Vec<(Value, Option<DemandId>)>,
}

impl BlockVectorizer<'_> {
    fn try_group(&mut self, group: &[Seed]) -> bool {
        let Some(mut region) = region::gather(&self.window, self.cx, self.aliases, group, &mut self.fuel) else {
            self.remark(group, false, Vec::new(), || {
                "it cannot move past the accesses among it: add `restrict`".into()
            });
            return false;
        };
        let packed = self.plan(&mut region, group, Strategy::Packed);
        let alternating = packed
            .as_ref()
            .filter(|packed| packed.plan.could_alternate)
            .and_then(|_| self.plan(&mut region, group, Strategy::Alternating));
        let may_gain =
            |plan: &RegionPlan| self.options.slp_threshold < 0 || least_size(&region.body, plan) < region.removed.len();
        let plans: Vec<RegionPlan> = packed.into_iter().chain(alternating).filter(may_gain).collect();
        let scalar = if plans.is_empty() { None } else { self.plan(&mut region, group, Strategy::Scalar) };
        let Some((_, scalar)) = scalar.and_then(|plan| self.weigh(&region.body, &plan, false)) else {
            self.remark(group, false, Vec::new(), || "too little of the code under it packs".into());
            return false;
        };
        let candidates: Vec<_> = plans.iter().filter_map(|plan| self.weigh(&region.body, plan, true)).collect();
        let Some((scratch, vector)) = candidates.iter().min_by(|a, b| a.1.cycles.total_cmp(&b.1.cycles)) else {
            return false;
        };
        let gains = scalar.cycles - vector.cycles > self.options.slp_threshold as f32 * THRESHOLD_UNIT;
        let is_chosen = |plan: &WeighedPlan| gains && std::ptr::eq(plan, vector);
        let weighed = candidates.iter().map(|(_, plan)| WeighedPlan { chosen: is_chosen(plan), ..*plan });
        let weighed = [WeighedPlan { chosen: !gains, ..scalar }].into_iter().chain(weighed).collect();
        self.remark(group, gains, weighed, || {
            format!("{:.2} cycles as vectors, {:.2} as scalars", vector.cycles, scalar.cycles)
        });
        if gains {
            self.replace(&region, scratch);
        }
        gains
    }

    fn remark(&mut self, group: &[Seed], applied: bool, plans: Vec<WeighedPlan>, detail: impl FnOnce() -> String) {
        let (func, seed) = (&*self.window.func, &group[0]);
        if self.options.remarks && self.window.contains(seed.roots()[0]) {
            let stores: usize =
                group.iter().map(|seed| if let Seed::Stores(stores) = seed { stores.len() } else { 0 }).sum();
            let what = if stores > 0 { format!("{stores} stores") } else { seed.name().into() };
            let message = if applied {
                format!("vectorized {what}: {}", detail())
            } else {
                format!("{what} not vectorized: {}", detail())
            };
            self.remarks.push(Remark {
                pass: PASS,
                function: func.symbol,
                location: func[seed.roots()[0]].location,
                applied,
                message,
                plans,
            });
        }
    }

    fn plan(&self, region: &mut Region, group: &[Seed], strategy: Strategy) -> Option<RegionPlan> {
        let (func, packs) = (&*self.window.func, strategy != Strategy::Scalar);
        let runs = if packs {
            store_runs(&region.body)
        } else {
            region.body.stores.iter().map(|&store| smallvec![store]).collect()
        };
        let mut planner = Planner::new(&mut region.body, strategy, self.options.horizontal);
        let mut stores = Vec::new();
        for run in runs {
            let values = run.iter().map(|&store| planner.body.func[store].args[0]).collect();
            stores.push((run, planner.demand(values, if packs { Need::InOrder } else { Need::Scalar })));
        }
        let mut outputs = Vec::new();
        for &output in &region.outputs {
            let copy = planner.body.import(func, output);
            let mut lanes = None;
            match group.iter().find(|seed| packs && seed.roots() == [output]) {
                Some(Seed::Built(_, scalars)) => {
                    let scalars = scalars.iter().map(|&scalar| planner.body.import(func, scalar)).collect();
                    lanes = Some(planner.demand(scalars, Need::InOrder));
                }
                Some(Seed::Compare(_)) => planner.demand_compared(copy),
                _ => _ = planner.demand(smallvec![copy], Need::Scalar),
            }
            outputs.push((copy, lanes));
        }
        Some(RegionPlan { plan: planner.finish()?, stores, outputs })
    }

    fn weigh(&self, body: &Body, plan: &RegionPlan, is_vector: bool) -> Option<(Scratch, WeighedPlan)> {
        let mut emitter = Emitter::new(self.window.func, body, &plan.plan, 1);
        emitter.emit_nodes();
        let result = |&(output, lanes): &(Value, Option<DemandId>)| match lanes {
            Some(lanes) => emitter.demanded(lanes),
            None => emitter.scalar(output, 0),
        };
        let results: Lanes = plan.outputs.iter().map(result).collect();
        emitter.emit_stores(&plan.stores);
        let mut scratch = emitter.scratch;
        scratch.finish(emitter.block, &results);
        if is_vector {
            scratch.improve(self.cx, self.model);
        }
        let Price { body: cost, setup } = scratch.price(self.cx, self.model)?;
        let cycles =
            cost.throughput + LATENCY_WEIGHT * cost.latency + if self.in_loop { 0.0 } else { setup.throughput };
        let width = plan.plan.demands.iter().map(|demand| demand.lanes.len() as u32).max().unwrap_or(1);
        Some((
            scratch,
            WeighedPlan {
                width,
                cycles,
                instructions: cost.instructions + setup.instructions,
                limit: cost.busiest,
                chosen: false,
            },
        ))
    }

    fn replace(&mut self, region: &Region, scratch: &Scratch) {
        let location = self.window.func[self.window.insts[region.anchor]].location;
        let results = self.window.insert(region.anchor, location, |b| {
            scratch.splice(b, |_, argument| match argument {
                Argument::Input(input) => {
                    region.bases.get(&input).map_or_else(|| region.body.sources[&input], |base| base.0)
                }
                _ => unreachable!("straight-line code has no loop state"),
            })
        });
        region.removed.iter().for_each(|&value| self.window.func.remove(value));
        region.outputs.iter().zip(results).for_each(|(&output, result)| self.window.func.replace(output, result));
    }
}

/// A cheap guess, on the low side, at the instructions that a plan takes.
fn least_size(body: &Body, plan: &RegionPlan) -> usize {
    let RegionPlan { plan, stores, .. } = plan;
    let mut packed = cranelift_entity::EntitySet::new();
    let mut size = stores.len() + plan.nodes.len();
    for node in plan.nodes.iter().filter(|node| node.lanes.len() > 1) {
        node.lanes.iter().for_each(|&lane| _ = packed.insert(lane));
    }
    for demand in &plan.demands {
        let mut lanes = demand.lanes.clone();
        crate::plan::dedup(&mut lanes);
        let is_loose =
            |&&lane: &&Value| !packed.contains(lane) && !matches!(body.func[lane].op, Op::Const(_) | Op::Load(_));
        let mut bases: Lanes =
            lanes.iter().filter(|&&lane| body.is_load(lane)).map(|&load| body.place(load).0).collect();
        bases.dedup();
        size += bases.len();
        size += if demand.lanes.len() > 1 {
            lanes.iter().filter(is_loose).count()
        } else {
            usize::from(packed.contains(lanes[0]))
        };
    }
    if plan.nodes.iter().all(|node| node.kind == Kind::Scalar) && stores.is_empty() { usize::MAX } else { size * 3 / 4 }
}
