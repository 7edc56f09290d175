//! The contest for one nest: its loops as they are, each innermost one vectorized or not, against lanes that run across
//! another loop. Each form costs `set-up + trips x body`, over the trips that are known or likely.

use riffle_ir::analysis::affine::Affine;
use riffle_ir::analysis::alias::Aliases;
use riffle_ir::analysis::evolution::Count;
use riffle_ir::analysis::induction::ExitTest;
use riffle_ir::analysis::{LoopId, Uses};
use riffle_ir::{Context, Cost, CostModel, Flags, Function, IntPredicate, Value, WeighedPlan};

use super::dependence::{self, Dependences};
use super::nest::{Access, Nest, Role, Spread};
use super::price::own_cost;
use super::splice::{self, Rewrite};
use super::tiles::Tile;
use super::widen::{MAX_DENSE_STRIDE, Stage, widen};
use crate::body::Lanes;
use crate::loops::Forecast;

/// The trips that a loop of unknown count is taken to make: a filter's taps, or a block's rows and columns.
const LIKELY_TRIPS: u32 = 8;
/// Lanes across an outer loop that still win at so many inner trips are taken to win at any.
const MANY_TRIPS: u32 = 1024;
/// A nest must take at most this share of the cycles, to pay for its size.
const WORTHWHILE: f32 = 0.85;
/// The same for strips, which are three more loops, and run only for some rows.
const WORTH_STRIPS: f32 = 0.75;
/// The registers that a step fills at most, and the instructions to which an inner loop may grow by that.
const MAX_REGISTERS: u32 = 4;
const MAX_INNER_SIZE: u32 = 72;
/// The steps that rows are cut into, and the longest row that is cut. Beyond it a row's own loop pays for its set-up,
/// and several passes over the rows would fetch too many cache lines twice.
const STRIP_WIDTHS: [u32; 3] = [16, 8, 4];
const MAX_ROW: u32 = 32;
/// The share of two strips' cycles that one of twice the width is taken to need.
const WIDER_STRIP_SHARE: f32 = 0.7;
/// The last stage is no narrower.
const MIN_WIDTH: u32 = 4;
/// The longest row that is cut into tiles. A count that has wrapped is longer.
const MAX_TILED_ROW: i64 = 1 << 30;
/// The branches that enter and leave an inner loop.
const ENTRY_CYCLES: f32 = 1.0;

/// One loop's part in the price of a nest.
pub(super) struct Level {
    pub id: LoopId,
    parent: Option<usize>,
    trips: Option<Count>,
    scalar: Cost,
    /// Its own vector loop, if it is innermost and has one.
    pub vectorized: Option<Forecast>,
}

/// Lanes across `Nest::lanes`, priced but not yet compared.
pub(super) struct Candidate {
    pub levels: Vec<Level>,
    /// The cycles of one step in each loop, outermost first, and its width.
    steps: Vec<f32>,
    width: u32,
    pub is_tiled: bool,
    pub rewrite: Rewrite,
    pub weighed: Vec<WeighedPlan>,
}

pub(super) struct Verdict {
    /// The cycles for an iteration of the outermost loop, before and after.
    pub before: f32,
    pub after: f32,
    /// The most inner trips for which it wins, if there is a limit.
    pub most_trips: Option<u32>,
}

/// In how many elements the lanes of an access are apart, if whole vectors serve it.
pub(super) fn dense_stride(access: &Access) -> Option<i64> {
    let (bytes, size) = (access.stride.as_ref()?.as_constant()?, i64::from(access.ty.bytes()));
    let most = if access.is_store { 1 } else { MAX_DENSE_STRIDE };
    (bytes % size == 0 && (-1..=most).contains(&(bytes / size))).then_some(bytes / size)
}

/// Of other tests, the evolver gives only a bound on the count.
pub(super) fn is_count_exact(func: &Function, test: &ExitTest) -> bool {
    match test.stays_while {
        IntPredicate::Le(_) | IntPredicate::Ge(_) => false,
        IntPredicate::Ne => true,
        _ => test.step.unsigned_abs() == 1 || func.ty(test.counter).lane_bits() < 64,
    }
}

/// Whether lanes can be quicker at all, by what the hot loops access. Most nests end here.
fn may_gain(nest: &Nest) -> bool {
    let (func, loops) = (nest.func, nest.loops());
    let hot = || nest.accesses.iter().filter(|access| loops[access.home].is_innermost);
    if nest.is_interchanged() {
        return hot().all(|access| dense_stride(access).is_some())
            && hot().any(|access| dense_stride(access) != Some(0));
    }
    // Loading lane by lane pays only in the place of a recurrence that an inner loop cannot vectorize.
    let is_ordered = |phi: Value| {
        func.ty(phi).is_float() && nest.incoming(phi).all(|(_, arg)| !func[arg].flags.contains(Flags::REASSOC))
    };
    let has_chain =
        |id: LoopId| func.phis(loops[id].header).any(|phi| nest.spread(phi) == Spread::Varying && is_ordered(phi));
    hot().all(|access| {
        dense_stride(access).is_some() || !access.is_store && access.stride.is_some() && has_chain(access.home)
    })
}

/// What is used after the nest; `None` if the stages cannot supply it all.
fn outputs(nest: &Nest, uses: &Uses) -> Option<Vec<(Value, Lanes)>> {
    let (func, loops, whole) = (nest.func, nest.loops(), nest.whole);
    // Such a block keeps the source's values, since the stages never lead to it.
    let is_dead_end = |user: Value| {
        let block = func[user].block.unwrap();
        func[block].succs.is_empty()
            && func[block].preds.iter().all(|&pred| pred != whole.latch && loops.contains(whole.id, pred))
    };
    let has_one_exit = loops.exits(func, whole.id).count() == 1;
    let mut outputs = Vec::new();
    for &value in loops[whole.id].blocks.iter().flat_map(|&block| &func[block].insts) {
        let is_after = |&user: &Value| whole.is_invariant(func, user) && !is_dead_end(user);
        let users: Lanes = uses.of(value).iter().copied().filter(is_after).collect();
        if users.is_empty() {
            continue;
        }
        if !has_one_exit || !nest.step_checks.is_empty() || !nest.has_lanes(value) {
            return None;
        }
        outputs.push((value, users));
    }
    Some(outputs)
}

struct Weigher<'a> {
    nest: &'a Nest<'a>,
    tile: Option<&'a Tile<'a>>,
    model: &'a dyn CostModel,
    dependences: &'a Dependences,
    outputs: Lanes,
    weighed: Vec<WeighedPlan>,
}

impl Weigher<'_> {
    fn stage(&self, width: u32, overlaps: bool) -> Stage {
        widen(self.nest, self.tile, self.dependences, &self.outputs, width, overlaps)
    }

    /// A stage, and the cost of each of its loops in the order of their headers.
    fn weigh(&mut self, width: u32, overlaps: bool) -> Option<(Stage, Vec<Cost>)> {
        let (mut stage, cx) = (self.stage(width, overlaps), self.nest.cx);
        stage.scratch.func.remove_dead_code(cx);
        stage.scratch.improve(cx, self.model);
        let func = &stage.scratch.func;
        let loops = func.loops();
        let headed = |&block| loops.innermost(block).filter(|&id| loops[id].header == block);
        // The loop over a few strips is not worth a price.
        let ids = func.layout.iter().filter_map(headed).skip(self.nest.is_interchanged().into());
        let costs: Vec<Cost> =
            ids.map(|id| own_cost(func, cx, self.model, &loops, Some(id), &|_| true)).collect::<Option<_>>()?;
        let Cost { instructions, busiest, latency, throughput, .. } = *costs.last()?;
        let limit = if latency > throughput { "recurrence" } else { busiest };
        self.weighed.push(WeighedPlan { width, cycles: latency.max(throughput), instructions, limit, chosen: false });
        Some((stage, costs))
    }

    /// The stages for lanes across the outermost loop, and the costs of the first.
    fn outer_stages(&mut self, count: Option<u64>, can_repeat: bool) -> Option<(Vec<Stage>, Vec<Cost>)> {
        let (nest, register) = (self.nest, self.model.vector_bits());
        if nest.blocks.len() == 1 {
            self.dependences.reload.as_ref()?;
            return self.weigh(self.dependences.max_width, false).map(|(stage, costs)| (vec![stage], costs));
        }
        let allowed =
            count.map_or(u32::MAX, |count| count.clamp(1, u32::MAX.into()) as u32).min(self.dependences.max_width);
        if let Some(tile) = self.tile {
            let weighed = if tile.side <= allowed { self.weigh(tile.side, can_repeat) } else { None };
            return weighed.map(|(stage, costs)| (vec![stage], costs));
        }
        let moving = nest.accesses.iter().filter(|access| dense_stride(access) != Some(0));
        let lane = moving.map(|access| access.ty.bits()).min()?;
        let filling = (register / lane).min(1 << allowed.ilog2());
        if filling < 2 {
            return None;
        }
        let narrowest = filling.min(MIN_WIDTH.max(filling / 2));
        let single = self.weigh(filling, can_repeat && filling == narrowest)?;
        let hot = |costs: &[Cost]| costs[costs.len() - 1];
        let fitting = (MAX_INNER_SIZE / hot(&single.1).instructions.max(1)).clamp(1, MAX_REGISTERS);
        let wide = 1 << (filling * fitting).min(allowed).ilog2();
        let wider = if wide > filling { self.weigh(wide, false) } else { None };
        let is_better = |(stage, costs): &(Stage, Vec<Cost>)| {
            hot(costs).spills == 0
                && hot(costs).cycles() / (stage.width as f32) < hot(&single.1).cycles() / filling as f32 * WORTHWHILE
        };
        let (mut stages, costs) = match wider.filter(is_better) {
            Some((stage, costs)) if filling == narrowest => (vec![stage, single.0], costs),
            Some((stage, costs)) => (vec![stage], costs),
            None => (vec![single.0], single.1),
        };
        if filling > narrowest {
            stages.push(self.stage(narrowest, can_repeat));
        }
        Some((stages, costs))
    }

    /// The stages for strips of short rows, and the costs of the likely one.
    fn strip_stages(&mut self, can_repeat: bool) -> Option<(Vec<Stage>, Vec<Cost>)> {
        let [wide, likely, narrow] = STRIP_WIDTHS;
        let (stage, costs) = self.weigh(likely, false)?;
        let mut stages = vec![stage, self.stage(narrow, can_repeat)];
        // Otherwise a wider step would only do two of these in a row.
        if costs[0].instructions <= MAX_INNER_SIZE / 2 && self.dependences.max_width >= wide {
            stages.insert(0, self.stage(wide, false));
        }
        Some((stages, costs))
    }
}

impl Candidate {
    pub fn new(nest: &Nest, cx: &Context, model: &dyn CostModel, aliases: &Aliases, uses: &Uses) -> Option<Candidate> {
        let (func, loops, is_interchanged) = (nest.func, nest.loops(), nest.is_interchanged());
        let tile = if may_gain(nest) { None } else { Some(Tile::find(nest)?) };
        let tile = tile.as_ref();
        let mut affine = Affine::default();
        let mut evolver = nest.evolver(&mut affine, nest.lanes.id);
        let count = evolver.last_iteration(nest.lanes.id)?.value.offset(1);
        let known = count.as_constant().map(|count| count as u64);
        // A row of a known length needs no choice of steps.
        if is_interchanged && (known.is_some() || !is_count_exact(func, &nest.test)) {
            return None;
        }
        let unwrapped = evolver.take_assumed()?;
        let mut dependences = dependence::analyze(nest, tile, aliases)?;
        dependences.assumed.keep_in_range(unwrapped);
        let test = std::mem::take(&mut dependences.assumed).test_before(
            func,
            cx,
            loops,
            nest.whole.id,
            model.vector_bits(),
        )?;
        let outputs = outputs(nest, uses);
        if is_interchanged && (outputs.is_none() || dependences.max_width < STRIP_WIDTHS[1]) {
            return None;
        }

        let is_induction = |role: &Role| matches!(role, Role::Induction(_));
        let carries: Lanes = nest.roles.iter().filter(|role| !is_induction(&role.1)).map(|role| role.0).collect();
        let can_repeat = dependences.can_repeat && carries.is_empty() && nest.step_checks.is_empty();
        let values = outputs.iter().flatten().map(|output| output.0).collect();
        let mut weigher =
            Weigher { nest, tile, model, dependences: &dependences, outputs: values, weighed: Vec::new() };
        let known = known.map(|count| count - u64::from(outputs.is_none()));
        let (stages, costs) =
            if is_interchanged { weigher.strip_stages(can_repeat) } else { weigher.outer_stages(known, can_repeat) }?;

        let mut levels: Vec<Level> = Vec::new();
        let headed = |&block| loops.innermost(block).filter(|&id| loops[id].header == block);
        for id in nest.blocks.iter().filter_map(headed) {
            let parent = levels.iter().position(|level| Some(level.id) == loops[id].parent);
            let trips = nest.evolver(&mut affine, id).last_iteration(id);
            let scalar = own_cost(func, cx, model, loops, Some(id), &|block| nest.blocks.contains(&block))?;
            levels.push(Level { id, parent, trips, scalar, vectorized: None });
        }
        let is_hot =
            |(level, cost): (&Level, &Cost)| if loops[level.id].is_innermost { cost.cycles() } else { cost.throughput };
        let mut steps: Vec<f32> = levels.iter().zip(&costs).map(is_hot).collect();
        let mut orders = nest.first_indices.clone();
        if let Some(Tile { inner, side, trips, .. }) = tile {
            *steps.get_mut(levels.iter().position(|level| level.id == inner.id)?)? /= *side as f32;
            orders.push([trips.clone().offset(-i64::from(*side)), MAX_TILED_ROW.into()]);
        }
        if is_interchanged {
            orders.push([count.clone(), i64::from(MAX_ROW.min(dependences.max_width) + 1).into()]);
        }
        let stepped = |(phi, role): &(Value, Role)| match role {
            Role::Induction(step) if !is_interchanged => Some((*phi, step.clone())),
            _ => None,
        };
        Some(Candidate {
            levels,
            steps,
            width: if is_interchanged { STRIP_WIDTHS[1] } else { stages[0].width },
            is_tiled: tile.is_some(),
            weighed: weigher.weighed,
            rewrite: Rewrite {
                stages,
                count: if is_interchanged {
                    splice::Count::Row(count)
                } else {
                    splice::Count::Outer(nest.test.clone())
                },
                test,
                orders,
                guards: nest.guards.clone(),
                is_interchanged,
                has_step_checks: !nest.step_checks.is_empty(),
                inductions: nest.roles.iter().filter_map(stepped).collect(),
                carries,
                outputs,
            },
        })
    }

    fn is_innermost(&self, level: usize) -> bool {
        self.levels.iter().all(|other| other.parent != Some(level))
    }

    /// The cycles before and after, for an iteration of the outermost loop, if innermost loops of unknown count make so
    /// many trips.
    fn cycles(&self, unknown: u32) -> (f32, f32) {
        let (mut before, mut after, mut runs) = (0.0, 0.0, Vec::<f32>::new());
        for (index, level) in self.levels.iter().enumerate() {
            let known = level.trips.as_ref().and_then(|passes| passes.value.as_constant());
            let likely = if self.is_innermost(index) { unknown } else { LIKELY_TRIPS };
            let (entries, trips) = match level.parent {
                Some(parent) => (runs[parent], known.map_or(likely as f32, |passes| passes as u64 as f32 + 1.0)),
                None if self.levels.len() == 1 => (1.0 / MANY_TRIPS as f32, MANY_TRIPS as f32),
                None => (1.0, 1.0),
            };
            runs.push(entries * trips);
            let scalar = trips * if self.is_innermost(index) { level.scalar.cycles() } else { level.scalar.throughput };
            let entry = if index == 0 { 0.0 } else { ENTRY_CYCLES };
            before += entries
                * (entry
                    + level
                        .vectorized
                        .as_ref()
                        .map_or(scalar, |vectorized| vectorized.cycles(trips as u64).min(scalar)));
            after += self.steps.get(index).map_or(0.0, |step| entries * (entry + trips * step));
        }
        let steps = if self.rewrite.is_interchanged { unknown as f32 } else { 1.0 } / self.width as f32;
        // A wider strip shares the loop's own instructions, and fills its registers better.
        let is_wider =
            self.rewrite.is_interchanged && self.rewrite.stages[0].width > self.width && unknown > self.width;
        (before, after * steps * if is_wider { WIDER_STRIP_SHARE } else { 1.0 })
    }

    /// `None` if it loses. Where it wins only over short inner loops, their counts are tested.
    pub fn judge(&mut self, is_forced: bool) -> Option<Verdict> {
        let margin = if self.rewrite.is_interchanged { WORTH_STRIPS } else { WORTHWHILE };
        let wins = |trips: u32| {
            let (before, after) = self.cycles(trips);
            is_forced || after < before * if trips == LIKELY_TRIPS { margin } else { 1.0 }
        };
        let (before, after) = self.cycles(LIKELY_TRIPS);
        let doubled = std::iter::successors(Some(LIKELY_TRIPS), |trips| Some(2 * trips));
        let most = doubled.take_while(|&trips| trips <= MANY_TRIPS && wins(trips)).last()?;
        let most_trips = (most < if self.rewrite.is_interchanged { MAX_ROW } else { MANY_TRIPS }).then_some(most);
        if let Some(most) = most_trips {
            for level in self.levels.iter().filter(|level| level.vectorized.is_some()) {
                let passes = level.trips.clone()?.value;
                if passes.as_constant().is_none() {
                    self.rewrite.orders.push([passes, i64::from(most).into()]);
                }
            }
        }
        let width = self.width;
        self.weighed.iter_mut().for_each(|plan| plan.chosen = plan.width == width);
        Some(Verdict { before, after, most_trips })
    }
}
