//! Weighs a loop's candidates. Each strategy is priced at the width that fills its narrowest registers; the best is
//! then tried with several of those steps in one, and given a narrower loop for what is left over.

use riffle_ir::{Context, CostModel, Function, Op, Price, Value, WeighedPlan, mask};

use super::bounds::{has_total_per_field, has_vector_work, natural_width, widest_record};
use super::carried::{Carried, CarryKind};
use super::flatten::{Flat, is_native_load};
use super::step::{self, LoopPlan, Shape, Stage};
use super::{Hints, Missed};
use crate::plan::Strategy;

/// A vector loop must take at most this share of the scalar loop's cycles, to pay for its size and its set-up.
const WORTHWHILE: f32 = 0.9;
/// The same for a second, narrower loop, which runs only a few times.
const WORTH_A_REMAINDER: f32 = 0.7;

/// About the share that is left when four fields are packed into each operation.
const PACKED_SHARE: f32 = 1.0 / 3.0;

/// What the scalar loop is taken to spend on the branch around an access, which is often mispredicted.
const BRANCH_CYCLES: f32 = 3.0;

/// The fewest iterations that pay for the tests of a mask.
const MASKED_WIDTH: u32 = 8;

/// An iteration that packs this many lanes is worth vectors by itself.
const SELF_SUFFICIENT_LANES: usize = 8;

/// A step grows by interleaving until it has about this many instructions.
const INTERLEAVED_SIZE: f32 = 56.0;
const MAX_INTERLEAVE: u32 = 4;
/// Every plan whose promise is within this factor of the best is interleaved and priced again.
const CLOSE_CALL: f32 = 1.25;
/// Beyond this many instructions, an interleaved step must take at most this share of the cycles.
const SMALL_STEP: u32 = 32;
const WORTH_INTERLEAVING: f32 = 0.96;
/// A loop of a constant count becomes one step if all its steps together have at most this many instructions.
const UNROLLED_SIZE: u64 = 160;
/// About how many instructions a step spends on counting and branching.
const LOOP_INSTRUCTIONS: f32 = 3.0;
/// Between equal estimates, fewer instructions leave more room for what surrounds the loop.
const TIE_BREAK: f32 = 1.0 / 256.0;
/// A wider step leaves so many iterations to the narrow loop that it loses what it gains.
const MAX_WIDTH: u32 = 64;
/// Behind a test for overlap, interleaving stops at a cache line: neighbouring arrays are often no further apart.
const MAX_TESTED_BITS: u32 = 512;
/// With more fields in a record than this, only packing is tried, if it finds anything.
const MAX_FIELDS_ACROSS: usize = 8;

pub(super) struct Chooser<'a> {
    pub func: &'a Function,
    pub cx: &'a Context,
    pub model: &'a dyn CostModel,
    pub carried: &'a Carried,
    pub hints: Hints,
    pub max_width: u32,
    /// The trip count, if it is a constant.
    pub count: Option<u64>,
    /// Whether an iteration may be done twice.
    pub can_repeat: bool,
    /// Whether the vector loops run only if a test finds their arrays a step apart.
    pub is_tested: bool,
    /// Whether the scalar loop could be unrolled instead.
    pub may_unroll: bool,
    /// Whether the straight-line vectorizer could take the loop instead.
    pub is_one_block: bool,
    /// Whether the scalar loop is priced even if nothing competes with it.
    pub explains: bool,
    pub weighed: Vec<WeighedPlan>,
}

pub(super) struct Choice {
    /// The widest first.
    pub stages: Vec<Stage>,
    /// Estimated cycles for one iteration of the source.
    pub scalar_cycles: f32,
    pub vector_cycles: f32,
}

struct Candidate<'p> {
    plan: &'p LoopPlan,
    stage: Stage,
    price: Price,
    /// Its place among the plans weighed.
    entry: usize,
}

impl Candidate<'_> {
    fn width(&self) -> u32 {
        self.stage.shape.width
    }

    fn cycles_per_iteration(&self) -> f32 {
        (self.price.body.cycles() + self.price.body.instructions as f32 * TIE_BREAK) / self.width() as f32
    }
}

impl Chooser<'_> {
    pub fn choose(&mut self, flat: &mut Flat) -> Result<Choice, Missed> {
        let is_serial = self.carried.kinds.contains(&CarryKind::Serial);
        let mut plans = self.plans(flat);
        plans.retain(|plan| self.hints.forced || has_vector_work(&flat.body, plan));
        let scattered = plans.is_empty().then_some(Missed::Scattered { is_serial });
        if let Some(missed) = scattered.filter(|_| !self.explains) {
            return Err(missed);
        }
        let scalar = LoopPlan::new(flat, self.carried, Strategy::Scalar, false).ok_or(Missed::TooLarge)?;
        let mut scalar = self.weigh(flat, &scalar, 1, 1).ok_or(Missed::Unpriced)?;
        if let Some(missed) = scattered {
            self.weighed[scalar.entry].chosen = true;
            return Err(missed);
        }
        if flat.body.has_conditional_access() {
            scalar.price.body.throughput += BRANCH_CYCLES;
        }
        // Vectors cannot shorten a serial recurrence; they can only take work from beside it.
        if is_serial && !self.hints.forced && scalar.price.body.latency >= scalar.price.body.throughput * WORTHWHILE {
            self.weighed[scalar.entry].chosen = true;
            return Err(Missed::Scattered { is_serial });
        }
        let singles: Vec<Candidate> = plans.iter().filter_map(|plan| self.single(flat, plan)).collect();
        let promises: Vec<f32> = singles.iter().map(|single| self.promise(single)).collect();
        let best_promise = promises.iter().copied().reduce(f32::min).ok_or(Missed::Unpriced)?;
        let to_beat = if is_serial { scalar.price.body.throughput } else { scalar.cycles_per_iteration() };
        // Unrolling would shed about half of the instructions that count and branch.
        let shed = if self.may_unroll { LOOP_INSTRUCTIONS / 2.0 / scalar.price.body.instructions as f32 } else { 0.0 };
        let to_beat = to_beat * (1.0 - shed);
        if !self.hints.forced && self.is_one_block && best_promise > to_beat * PACKED_SHARE && has_total_per_field(flat)
        {
            self.weighed[scalar.entry].chosen = true;
            return Err(Missed::Instruction("a total for each field, which the straight-line vectorizer does better"));
        }
        let may_gain = self.hints.forced || best_promise < to_beat;
        let close = singles.into_iter().zip(promises).filter(|(_, promise)| *promise <= best_promise * CLOSE_CALL);
        let finalists =
            close.map(|(single, _)| (single.width(), if may_gain { self.interleave(flat, single) } else { single }));
        let by_cycles = |a: &(u32, Candidate), b: &(u32, Candidate)| {
            a.1.cycles_per_iteration().total_cmp(&b.1.cycles_per_iteration())
        };
        let (single_width, main) = finalists.min_by(by_cycles).ok_or(Missed::Unpriced)?;
        let (scalar_cycles, vector_cycles) =
            (scalar.price.body.cycles(), main.price.body.cycles() / main.width() as f32);
        if !self.hints.forced && main.cycles_per_iteration() >= to_beat * WORTHWHILE {
            self.weighed[scalar.entry].chosen = true;
            return Err(Missed::Unprofitable { scalar_cycles, vector_cycles, is_serial });
        }
        self.weighed[main.entry].chosen = true;
        let remainder = self.remainder(flat, &main, single_width, scalar_cycles);
        Ok(Choice {
            stages: [Some(main.stage), remainder].into_iter().flatten().collect(),
            scalar_cycles,
            vector_cycles,
        })
    }

    /// One register-filling step of a plan, or half of one if that spills or spares the permutes between a register's halves.
    fn single<'p>(&mut self, flat: &Flat, plan: &'p LoopPlan) -> Option<Candidate<'p>> {
        let least = if plan.plan.is_packed() && !self.carried.kinds.contains(&CarryKind::Previous) { 1 } else { 2 };
        let natural =
            || natural_width(flat, plan).max(if flat.body.has_conditional_store() { MASKED_WIDTH } else { 1 });
        let width = self.hints.width.unwrap_or_else(natural).max(least).min(self.widest());
        let full = if width < least { return None } else { self.weigh(flat, plan, width, 1)? };
        let func = &full.stage.scratch.func;
        let permutes = |value| {
            func.shuffle(value)
                .is_some_and(|(.., lanes)| mask::splat_lane(lanes).is_none() && mask::sequence_start(lanes).is_none())
        };
        let may_cross = self.model.permute_bits() < self.model.vector_bits() && func.insts().any(permutes);
        if full.price.body.spills == 0 && !may_cross || width / 2 < least || self.hints.width.is_some() {
            return Some(full);
        }
        Some(self.weigh(flat, plan, width / 2, 1).filter(|half| is_better(half, &full, 1.0)).unwrap_or(full))
    }

    fn plans(&self, flat: &mut Flat) -> Vec<LoopPlan> {
        let may_pack = !flat.body.has_conditional_access();
        let is_gatherable = |&value: &Value| {
            flat.body.look_up(value).is_some()
                && flat.body.condition(value).is_none()
                && is_native_load(self.model, Op::Gather, flat.body.func.ty(value))
        };
        let may_gather = flat.body.func[flat.body.main].insts.iter().any(is_gatherable);
        let mut plan = |strategy| LoopPlan::new(flat, self.carried, strategy, self.hints.horizontal);
        let packed = may_pack.then(|| plan(Strategy::Packed)).flatten();
        let alternating = packed
            .as_ref()
            .filter(|packed| packed.plan.could_alternate)
            .and_then(|_| plan(Strategy::alternating(self.model)));
        let mut plans: Vec<LoopPlan> =
            packed.into_iter().chain(alternating).filter(|plan| plan.plan.is_packed()).collect();
        if plans.is_empty() || widest_record(flat) <= MAX_FIELDS_ACROSS {
            plans.splice(..0, LoopPlan::new(flat, self.carried, Strategy::Across, false));
        }
        if may_gather {
            plans.extend(LoopPlan::new(flat, self.carried, Strategy::Gathering, false));
        }
        plans
    }

    /// About the cycles for an iteration once interleaving has spread the loop's own instructions and hidden its latency.
    fn promise(&self, candidate: &Candidate) -> f32 {
        let (cost, width) = (candidate.price.body, candidate.stage.shape.width);
        let factor = self.interleave_factor(candidate) as f32;
        let own_share = (LOOP_INSTRUCTIONS / cost.instructions as f32).min(0.5);
        let latency = if self.can_hide_latency() { cost.latency / factor } else { cost.latency };
        let cycles = (cost.throughput * (1.0 - own_share + own_share / factor)).max(latency);
        (cycles + cost.instructions as f32 * TIE_BREAK) / width as f32
    }

    fn can_hide_latency(&self) -> bool {
        !self.carried.kinds.contains(&CarryKind::Serial)
    }

    fn interleave_factor(&self, single: &Candidate) -> u32 {
        let (cost, width) = (single.price.body, single.stage.shape.width);
        let for_size = (INTERLEAVED_SIZE / (cost.instructions as f32 - LOOP_INSTRUCTIONS).max(1.0)) as u32;
        let for_latency = if self.can_hide_latency() {
            ((cost.latency / cost.throughput).ceil() as u32).next_power_of_two()
        } else {
            1
        };
        let steps = self.count.filter(|count| count.is_power_of_two()).map(|count| count / u64::from(width));
        let whole = steps.filter(|steps| steps.saturating_mul(cost.instructions.into()) <= UNROLLED_SIZE);
        let most = if self.is_tested { MAX_TESTED_BITS / self.model.vector_bits() } else { MAX_INTERLEAVE };
        let wanted = whole.map_or(for_size.min(most).max(for_latency).min(MAX_INTERLEAVE), |steps| steps as u32);
        1 << self.hints.interleave.unwrap_or(wanted).clamp(1, (self.widest() / width).max(1)).ilog2()
    }

    /// The widest step that the dependences and the trip count allow.
    fn widest(&self) -> u32 {
        let allowed = self.count.map_or(MAX_WIDTH, |count| count.clamp(1, MAX_WIDTH.into()) as u32).min(self.max_width);
        1 << allowed.ilog2()
    }

    fn weigh<'p>(&mut self, flat: &Flat, plan: &'p LoopPlan, width: u32, accumulators: u32) -> Option<Candidate<'p>> {
        let mut stage = step::emit(self.func, flat, self.carried, plan, Shape { width, accumulators, overlaps: false });
        // Code that is vectors already is improved in the end, whichever plan wins.
        if plan.strategy != Strategy::Scalar || flat.touches.iter().any(|touch| touch.ty.is_vector()) {
            stage.scratch.improve(self.cx, self.model);
        }
        let price = stage.scratch.price(self.cx, self.model)?;
        let cost = price.body;
        let limit = if cost.latency > cost.throughput { "recurrence" } else { cost.busiest };
        self.weighed.push(WeighedPlan {
            width,
            cycles: cost.cycles(),
            instructions: cost.instructions,
            limit,
            chosen: false,
        });
        Some(Candidate { plan, stage, price, entry: self.weighed.len() - 1 })
    }

    /// Several steps in one spread the loop's own instructions, and hide the latency of its reductions.
    fn interleave<'p>(&mut self, flat: &Flat, single: Candidate<'p>) -> Candidate<'p> {
        let (width, mut factor) = (single.stage.shape.width, self.interleave_factor(&single));
        let margin =
            |wider: &Candidate| if wider.price.body.instructions <= SMALL_STEP { 1.0 } else { WORTH_INTERLEAVING };
        while factor > 1 {
            match self.weigh(flat, single.plan, width * factor, factor.min(MAX_INTERLEAVE)) {
                Some(wider) if self.hints.interleave.is_some() => return wider,
                Some(wider) if is_better(&wider, &single, margin(&wider)) => {
                    // A spill may land on a recurrence, which its price does not show.
                    let is_crowded = wider.price.body.spills > 0 && factor > 2 && !flat.carries.is_empty();
                    let half = is_crowded
                        .then(|| self.weigh(flat, single.plan, width * factor / 2, (factor / 2).min(MAX_INTERLEAVE)));
                    return half.flatten().filter(|half| !is_better(&wider, half, WORTHWHILE)).unwrap_or(wider);
                }
                Some(wider) if wider.price.body.spills == 0 => break,
                _ => factor /= 2,
            }
        }
        single
    }

    /// It is not priced, so it stays naive until the whole function is combined.
    fn remainder(&self, flat: &Flat, main: &Candidate, single_width: u32, scalar_cycles: f32) -> Option<Stage> {
        let (plan, main_width) = (main.plan, main.width());
        // Packed code gains even on one iteration, and then nothing is left for the scalar loop.
        let is_wide = plan.plan.nodes.iter().any(|node| node.lanes.len() >= SELF_SUFFICIENT_LANES)
            && !self.carried.kinds.contains(&CarryKind::Previous);
        let least = if plan.plan.is_packed() && single_width == 1 || is_wide { 1 } else { 2 };
        let most = if self.can_repeat { main_width } else { main_width / 2 };
        let width = if least == 1 {
            1
        } else if main_width >= 32 && main_width > single_width {
            8
        } else {
            4.min(single_width).min(most)
        };
        let leaves_some =
            self.count.is_none_or(|count| main.stage.reads_ahead || count % u64::from(main_width) >= width.into());
        // A narrower step takes about its share of the time of one that fills its registers, down to 64 bits.
        let full_step = main.price.body.cycles() * single_width as f32 / main_width as f32;
        let gains = width as f32 * scalar_cycles * WORTH_A_REMAINDER
            > full_step
                / if is_wide { single_width } else { (single_width / width).clamp(1, self.model.vector_bits() / 64) }
                    as f32;
        let shape = Shape { width, accumulators: 1, overlaps: self.can_repeat && width > 1 };
        let is_wanted = (least..main_width + u32::from(shape.overlaps)).contains(&width)
            && leaves_some
            && gains
            && !flat.body.has_conditional_store()
            && self.hints.width.is_none();
        is_wanted.then(|| step::emit(self.func, flat, self.carried, plan, shape))
    }
}

fn is_better(candidate: &Candidate, other: &Candidate, margin: f32) -> bool {
    candidate.cycles_per_iteration() < other.cycles_per_iteration() * margin
}
