//! Weighs a loop's candidates. Each strategy is priced at the width that fills its narrowest registers; the best is
//! then tried with several of those steps in one, and given a narrower loop for what is left over.

use riffle_ir::{Context, CostModel, Function, Price, Value, WeighedPlan};

use super::carried::{Carried, Kind};
use super::flatten::Flat;
use super::step::{self, LoopPlan, Shape, Stage};
use super::{Hints, Missed};
use crate::emit::store_runs;
use crate::plan::Strategy;

/// A vector loop must take at most this share of the scalar loop's cycles, to pay for its size and its set-up.
const WORTHWHILE: f32 = 0.9;
/// The same for a second, narrower loop, which runs only a few times.
const WORTH_A_REMAINDER: f32 = 0.7;

/// A step grows by interleaving until it has about this many instructions.
const INTERLEAVED_SIZE: f32 = 64.0;
const MAX_INTERLEAVE: u32 = 4;
/// A loop of a constant count becomes one step if all its steps together have at most this many instructions.
const UNROLLED_SIZE: u64 = 160;
/// About how many instructions a step spends on counting and branching.
const LOOP_INSTRUCTIONS: f32 = 3.0;
/// Between equal estimates, fewer instructions leave more room for what surrounds the loop.
const TIE_BREAK: f32 = 1.0 / 256.0;
/// The most bytes that one step takes from one base.
const MAX_STEP_BYTES: u32 = 256;
const MAX_WIDTH: u32 = 64;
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
    pub weighed: Vec<WeighedPlan>,
}

pub(super) struct Choice {
    /// The widest first.
    pub stages: Vec<Stage>,
    /// Estimated cycles for one iteration of the source.
    pub scalar_cycles: f32,
    pub vector_cycles: f32,
}

struct Candidate {
    stage: Stage,
    price: Price,
    entry: usize,
}

impl Candidate {
    fn cycles_per_iteration(&self) -> f32 {
        (self.price.body.cycles() + self.price.body.instructions as f32 * TIE_BREAK) / self.stage.shape.width as f32
    }
}

impl Chooser<'_> {
    pub fn choose(&mut self, flat: &mut Flat) -> Result<Choice, Missed> {
        let scalar = LoopPlan::new(flat, self.carried, Strategy::Scalar, false).ok_or(Missed::TooLarge)?;
        let scalar = self.weigh(flat, &scalar, 1, 1).ok_or(Missed::Unpriced)?;
        let plans = self.plans(flat);
        let mut best: Option<(Candidate, &LoopPlan)> = None;
        for plan in &plans {
            let width = self.hints.width.unwrap_or_else(|| natural_width(flat, plan)).min(self.widest());
            let least = if plan.plan.is_packed() && !self.carried.kinds.contains(&Kind::Previous) { 1 } else { 2 };
            let Some(mut candidate) = self.weigh(flat, plan, width.max(least), 1).filter(|_| least <= self.widest())
            else {
                continue;
            };
            if candidate.price.body.spills > 0 && width / 2 >= least && self.hints.width.is_none() {
                candidate = self
                    .weigh(flat, plan, width / 2, 1)
                    .filter(|half| is_better(half, &candidate, 1.0))
                    .unwrap_or(candidate);
            }
            if best.as_ref().is_none_or(|(best, _)| self.promise(&candidate) < self.promise(best)) {
                best = Some((candidate, plan));
            }
        }
        let (single, plan) = best.ok_or(Missed::Unpriced)?;
        let single_width = single.stage.shape.width;
        let main = self.interleave(flat, plan, single);
        let (scalar_cycles, vector_cycles) =
            (scalar.price.body.cycles(), main.price.body.cycles() / main.stage.shape.width as f32);
        if !self.hints.forced && !is_better(&main, &scalar, WORTHWHILE) {
            self.weighed[scalar.entry].chosen = true;
            return Err(Missed::Unprofitable {
                scalar_cycles,
                vector_cycles,
                is_serial: self.carried.kinds.contains(&Kind::Serial),
            });
        }
        self.weighed[main.entry].chosen = true;
        let remainder = self.remainder(flat, plan, &main, single_width, scalar_cycles);
        Ok(Choice {
            stages: [Some(main.stage), remainder].into_iter().flatten().collect(),
            scalar_cycles,
            vector_cycles,
        })
    }

    fn plans(&self, flat: &mut Flat) -> Vec<LoopPlan> {
        let mut plan = |strategy| LoopPlan::new(flat, self.carried, strategy, self.hints.horizontal);
        let packed = plan(Strategy::Packed);
        let alternating =
            packed.as_ref().filter(|packed| packed.plan.could_alternate).and_then(|_| plan(Strategy::Alternating));
        let mut plans: Vec<LoopPlan> =
            packed.into_iter().chain(alternating).filter(|plan| plan.plan.is_packed()).collect();
        if plans.is_empty() || widest_record(flat) <= MAX_FIELDS_ACROSS {
            plans.splice(..0, LoopPlan::new(flat, self.carried, Strategy::Across, false));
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
        !self.carried.kinds.contains(&Kind::Serial)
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
        let wanted = whole.map_or(for_size.max(for_latency).min(MAX_INTERLEAVE), |steps| steps as u32);
        1 << self.hints.interleave.unwrap_or(wanted).clamp(1, (self.widest() / width).max(1)).ilog2()
    }

    /// The widest step that the dependences and the trip count allow.
    fn widest(&self) -> u32 {
        let allowed = self.count.map_or(MAX_WIDTH, |count| count.clamp(1, MAX_WIDTH.into()) as u32).min(self.max_width);
        1 << allowed.ilog2()
    }

    fn build(&self, flat: &Flat, plan: &LoopPlan, shape: Shape) -> Stage {
        let mut stage = step::emit(self.func, flat, self.carried, plan, shape);
        if plan.strategy != Strategy::Scalar {
            stage.scratch.improve(self.cx, self.model);
        }
        stage
    }

    fn weigh(&mut self, flat: &Flat, plan: &LoopPlan, width: u32, accumulators: u32) -> Option<Candidate> {
        let stage = self.build(flat, plan, Shape { width, accumulators, overlaps: false });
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
        Some(Candidate { stage, price, entry: self.weighed.len() - 1 })
    }

    /// Several steps in one spread the loop's own instructions, and hide the latency of its reductions.
    fn interleave(&mut self, flat: &Flat, plan: &LoopPlan, single: Candidate) -> Candidate {
        let (width, mut factor) = (single.stage.shape.width, self.interleave_factor(&single));
        while factor > 1 {
            match self.weigh(flat, plan, width * factor, factor.min(MAX_INTERLEAVE)) {
                Some(wider) if self.hints.interleave.is_some() || is_better(&wider, &single, 1.0) => {
                    return wider;
                }
                Some(wider) if wider.price.body.spills == 0 => break,
                _ => factor /= 2,
            }
        }
        single
    }

    fn remainder(
        &mut self,
        flat: &Flat,
        plan: &LoopPlan,
        main: &Candidate,
        single_width: u32,
        scalar_cycles: f32,
    ) -> Option<Stage> {
        let main_width = main.stage.shape.width;
        // Packed code gains even on one iteration, and then nothing is left for the scalar loop.
        let least = if plan.plan.is_packed() && single_width == 1 { 1 } else { 2 };
        let most = if self.can_repeat { main_width } else { main_width / 2 };
        let width = if least == 1 {
            1
        } else if main_width >= 32 {
            8
        } else {
            4.min(single_width).min(most)
        };
        let leaves_some =
            self.count.is_none_or(|count| main.stage.reads_ahead || count % u64::from(main_width) >= width.into());
        // A narrower step takes about half the time of one that fills its registers.
        let full_step = main.price.body.cycles() * single_width as f32 / main_width as f32;
        let gains = width as f32 * scalar_cycles * WORTH_A_REMAINDER
            > if width < single_width { full_step / 2.0 } else { full_step };
        let shape = Shape { width, accumulators: 1, overlaps: self.can_repeat && width > 1 };
        let is_wanted = (least..main_width + u32::from(shape.overlaps)).contains(&width)
            && leaves_some
            && gains
            && self.hints.width.is_none();
        is_wanted.then(|| self.build(flat, plan, shape))
    }
}

fn is_better(candidate: &Candidate, other: &Candidate, margin: f32) -> bool {
    candidate.cycles_per_iteration() < other.cycles_per_iteration() * margin
}

/// The most fields that one iteration accesses in one record.
fn widest_record(flat: &Flat) -> usize {
    let stored = store_runs(&flat.body).iter().map(|run| run.len()).max().unwrap_or(0);
    let fields = |base| {
        let loads = flat.touches.iter().filter(|touch| touch.base == base && !touch.is_store);
        let record = flat.body.step(base).map_or(usize::MAX, |step| step.unsigned_abs() as usize);
        loads
            .enumerate()
            .map(|(before, touch)| (before + 1).min(record / touch.ty.bytes() as usize))
            .last()
            .unwrap_or(0)
    };
    let mut bases: Vec<_> = flat.touches.iter().map(|touch| touch.base).collect();
    bases.sort_unstable();
    bases.dedup();
    bases.into_iter().map(fields).fold(stored, usize::max)
}

/// The fewest iterations that fill whole registers with each of the plan's results and with what it loads together.
fn natural_width(flat: &Flat, plan: &LoopPlan) -> u32 {
    let body = &flat.body;
    let moving =
        plan.plan.loads.iter().chain(&body.stores).filter(|&&access| body.step(body.place(access).0) != Some(0));
    let mut records: Vec<((Value, bool), Record)> = Vec::new();
    for &access in moving {
        let (key, size) = ((body.place(access).0, body.is_load(access)), body.moved(access).bytes());
        let step = body.step(key.0).map_or(u32::MAX, |step| step.unsigned_abs().min(u32::MAX.into()) as u32);
        match records.iter_mut().find(|record| record.0 == key) {
            Some((_, record)) => {
                *record = Record { field: size.min(record.field), bytes: (record.bytes + size).min(step) }
            }
            None => records.push((key, Record { field: size, bytes: size.min(step) })),
        }
    }
    let is_packed = plan.plan.is_packed();
    // Beside packed lanes, a lone field is repeated rather than packed.
    let counts =
        |((_, is_load), record): &&((Value, bool), Record)| !is_packed || !is_load || record.bytes > record.field;
    let units = records.iter().filter(counts).map(|(_, record)| if is_packed { record.bytes } else { record.field });
    let terms = plan.terms.iter().flatten().map(|&terms| &plan.plan.demands[terms].lanes).filter(|_| is_packed);
    let units = units.chain(terms.map(|lanes| lanes.len() as u32 * body.func.ty(lanes[0]).bytes()));
    let filling = units.map(|bytes| 16 >> bytes.trailing_zeros().min(4)).max().unwrap_or(4);
    let fitting = records.iter().map(|(_, record)| (MAX_STEP_BYTES / record.bytes).max(1)).min().unwrap_or(MAX_WIDTH);
    filling.min(1 << fitting.ilog2())
}

/// What one iteration loads from one base, or stores to it.
struct Record {
    /// The size of its narrowest field, and of all of them.
    field: u32,
    bytes: u32,
}
