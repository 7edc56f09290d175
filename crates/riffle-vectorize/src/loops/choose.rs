//! The contest between a loop's candidates: a best-first search under the `objective`.
//!
//! Each plan is priced at the width that fills its narrowest registers. That price gives a hopeful estimate of every
//! wider step, and of every narrower loop for the remainder. The candidate that promises most wins if the registers surely
//! hold it. Otherwise it is priced for real, until one that has been is as good as any promise.

use riffle_ir::{Context, CostModel, Function, Price, Value, WeighedPlan, mask};

use super::bounds::{has_vector_work, natural_width, widest_record};
use super::carried::{Carried, CarryKind};
use super::dependence::Dependences;
use super::flatten::{Flat, has_gather};
use super::granules::{self, Approach, Approaching, Granules};
use super::objective::{Estimate, Objective};
use super::step::{self, LoopPlan, Pace, Shape, Stage};
use super::trips::Trips;
use super::{Forecast, Hints, Missed, quick};
use crate::plan::Strategy;

/// What a scalar iteration spends on a branch that the data decides: a misprediction in about one of four.
const BRANCH_CYCLES: f32 = 3.0;
/// The instructions that a step spends on counting and branching, beside one for each array; those that ask whether any
/// lane leaves; and those around a stage.
const LOOP_INSTRUCTIONS: f32 = 2.0;
const SIDE_EXIT_INSTRUCTIONS: f32 = 3.0;
const STAGE_INSTRUCTIONS: f32 = 6.0;
/// How many such simple instructions, or those of a test, are done in a cycle.
const SIMPLE_RATE: f32 = 3.0;
/// The share of a step that is new, on average, when steps alternate between arrays that half the time lie alike.
const ALTERNATING_PROGRESS: f32 = 0.75;
/// The share of the set-up of a loop inside another that does not move out of both.
const UNHOISTED_SHARE: f32 = 0.5;
/// About how many instructions wait to be issued in a core.
const WINDOW_INSTRUCTIONS: f32 = 48.0;
/// A spill may land on a recurrence, which its price does not show.
const SPILL_DOUBT: f32 = 1.1;

/// Under `optsize`, the estimated size of the vector code over the scalar loop's, at the most.
const MAX_SMALL_GROWTH: f32 = 1.5;

/// The bounds of the search: the iterations in a step, the registers of a reduction, and the wider steps that are priced.
const MAX_WIDTH: u32 = 64;
const MAX_ACCUMULATORS: u32 = 4;
const MAX_PRICED: usize = 3;
/// With more fields in a record than this, only packing is tried, if it finds anything.
const MAX_FIELDS_ACROSS: usize = 8;
/// A wider step of packed code often gains more than is foreseen, as when its vectors come to fill registers. So until
/// one has been priced, their scores are taken to be lower by this factor.
const HOPE: f32 = 0.9;
/// Any other that may not fit the registers is seldom as good as its promise.
const DOUBT: f32 = 1.05;
/// Half a step is priced if more than one instruction in this many of a whole one is a reload.
const INSTRUCTIONS_PER_SPILL: u32 = 6;
/// Lanes of this many bits cross between a register's halves in one instruction.
const FREELY_PERMUTED_BITS: u32 = 32;

pub(super) struct Chooser<'a> {
    pub func: &'a Function,
    pub cx: &'a Context,
    pub model: &'a dyn CostModel,
    pub carried: &'a Carried,
    pub dependences: &'a Dependences,
    pub hints: Hints,
    pub trips: Trips,
    /// Whether any exit counts the iterations, and whether the vector loops may do the last.
    pub is_counted: bool,
    pub has_ending: bool,
    /// Whether an iteration may be done twice.
    pub can_repeat: bool,
    pub test_instructions: u32,
    pub has_erratic_branch: bool,
    /// The share of the flattened body that a scalar iteration runs.
    pub run_share: f32,
    pub is_nested: bool,
    pub arrays: usize,
    /// Whether the scalar loop could be unrolled instead.
    pub may_unroll: bool,
    /// Whether the scalar loop is priced even if nothing competes with it.
    pub explains: bool,
    pub weighed: Vec<WeighedPlan>,
}

pub(super) struct Choice {
    /// The widest first.
    pub stages: Vec<Stage>,
    pub approaching: Option<Approaching>,
    /// The fewest iterations for which they run.
    pub least: u32,
    /// Estimated cycles for one iteration of the source.
    pub scalar_cycles: f32,
    pub vector_cycles: f32,
    pub forecast: Forecast,
}

/// A step that has been priced.
struct Priced<'p> {
    plan: &'p LoopPlan,
    stage: Stage,
    price: Price,
    /// Its place among the plans weighed.
    entry: usize,
}

/// A main loop, and the narrower one that suits it best.
#[derive(Clone, Copy)]
struct Candidate {
    /// The priced step that its estimates come from, and its own if it has been priced.
    single: usize,
    own: Option<usize>,
    main: Estimate,
    remainder: Option<Estimate>,
    score: f32,
}

impl Candidate {
    fn alone(single: usize, own: Option<usize>, main: Estimate) -> Candidate {
        Candidate { single, own, main, remainder: None, score: f32::INFINITY }
    }

    fn stages(&self) -> Vec<Estimate> {
        [self.main].into_iter().chain(self.remainder).collect()
    }
}

impl Chooser<'_> {
    pub fn choose(&mut self, flat: &mut Flat) -> Result<Choice, Missed> {
        let mut plans = self.plans(flat);
        let granules = match plans.first() {
            Some(across) if !flat.side_exits.is_empty() => granules::needed(flat, &across.plan, self.can_repeat)?,
            _ => None,
        };
        plans.retain(|plan| self.hints.forced || has_vector_work(flat, plan, self.has_erratic_branch));
        let hopeless = Missed::Unprofitable(None);
        if self.hints.quick && granules.is_none() {
            return self.guess(flat, plans.first().ok_or(hopeless)?);
        }
        if plans.is_empty() && !self.explains {
            return Err(hopeless);
        }
        let scalar_plan = LoopPlan::new(flat, self.carried, Strategy::Scalar, false).ok_or(Missed::TooLarge)?;
        let scalar = self.weigh(flat, &scalar_plan, Shape { width: 1, accumulators: 1, pace: Pace::Even });
        let scalar = scalar.ok_or(Missed::Unpriced)?;
        let (mut cost, entry) = (scalar.price.body, &mut self.weighed[scalar.entry]);
        entry.chosen = true;
        cost.throughput *= self.run_share;
        entry.cycles = cost.cycles();
        if self.has_erratic_branch {
            cost.throughput += BRANCH_CYCLES;
            if cost.throughput > cost.latency {
                (entry.cycles, entry.limit) = (cost.throughput, "mispredictions");
            }
        }
        // Vectors cannot shorten a serial recurrence; they can only take work from beside it.
        if plans.is_empty() || self.is_serial() && !self.hints.forced && cost.latency >= cost.throughput {
            return Err(hopeless);
        }
        // Unrolling would shed three quarters of the instructions that count and branch.
        let shed = if self.may_unroll { LOOP_INSTRUCTIONS * 0.75 / cost.instructions as f32 } else { 0.0 };
        let to_beat = (cost.throughput * (1.0 - shed)).max(cost.latency);
        let objective = Objective::new(
            self.trips,
            to_beat,
            self.test_instructions as f32 / SIMPLE_RATE,
            cost.instructions,
            self.hints.frugal,
        );

        let mut priced = Vec::new();
        let mut approaching = None;
        let best = if let Some(granules) = granules {
            let (candidate, approach) =
                self.by_granules(flat, &granules, &plans[0], scalar, &objective, &mut priced)?;
            approaching = Some(approach);
            candidate
        } else {
            plans.iter().for_each(|plan| self.add_singles(flat, plan, &mut priced));
            let none = self.dependences.limited_by.map_or(Missed::Unpriced, Missed::Dependence);
            self.search(flat, &objective, &mut priced).ok_or(none)?
        };
        let stages = best.stages();
        let (false, Some(own)) = (!self.hints.forced && !objective.gains(&stages, 1.0), best.own) else {
            return Err(Missed::Unprofitable(Some(objective.share(&stages))));
        };
        if self.func.prefers_size() && !self.hints.forced && objective.growth(&stages) > MAX_SMALL_GROWTH {
            return Err(Missed::Larger);
        }
        let main = priced.swap_remove(own);
        self.weighed.iter_mut().enumerate().for_each(|(entry, plan)| plan.chosen = entry == main.entry);
        let stated = if approaching.is_some() { best.main } else { self.estimate(flat, &main, best.main.width) };
        // It is not priced, so it stays naive until the whole function is combined.
        let remainder = if self.hints.is_forecast { None } else { best.remainder };
        let remainder = remainder.map(|Estimate { width, finishes, .. }| {
            let pace = if finishes { Pace::Overlapping } else { Pace::Even };
            step::emit(self.func, flat, self.carried, main.plan, Shape { width, accumulators: 1, pace })
        });
        let is_sure = self.hints.forced || matches!(self.trips, Trips::Exactly(_));
        Ok(Choice {
            stages: [main.stage].into_iter().chain(remainder).collect(),
            approaching,
            least: if is_sure { stages[stages.len() - 1].least } else { objective.break_even(&stages) },
            scalar_cycles: cost.cycles(),
            vector_cycles: stated.step / stated.width as f32,
            forecast: Forecast { objective, stages },
        })
    }

    /// One loop, whose price is estimated from the plan. It stays naive until the whole function is combined.
    fn guess(&self, flat: &Flat, plan: &LoopPlan) -> Result<Choice, Missed> {
        let least = self.narrowest(plan);
        let width = self.hints.width.unwrap_or_else(|| quick::width(flat, plan)).max(least).min(self.widest());
        if width < least {
            return Err(self.dependences.limited_by.map_or(Missed::Unprofitable(None), Missed::Dependence));
        }
        // Only a price could tell whether vectors take enough work from beside a serial recurrence.
        if self.is_serial() && !self.hints.forced {
            return Err(Missed::Unprofitable(None));
        }
        let (iteration, instructions) = quick::instructions(flat, plan, self.model, width);
        let scalar_cycles =
            iteration as f32 * self.run_share / SIMPLE_RATE + if self.has_erratic_branch { BRANCH_CYCLES } else { 0.0 };
        let objective = Objective::new(
            self.trips,
            scalar_cycles,
            self.test_instructions as f32 / SIMPLE_RATE,
            iteration,
            self.hints.frugal,
        );
        let (instructions, step) = (instructions as f32, instructions as f32 / SIMPLE_RATE);
        let stages =
            vec![Estimate { width, least: width, reserved: 0, finishes: false, step, setup: 0.0, instructions }];
        if !self.hints.forced && !objective.gains(&stages, 1.0) {
            return Err(Missed::Unprofitable(Some(objective.share(&stages))));
        }
        if self.func.prefers_size() && !self.hints.forced && objective.growth(&stages) > MAX_SMALL_GROWTH {
            return Err(Missed::Larger);
        }
        let shape = Shape { width, accumulators: 1, pace: Pace::Even };
        Ok(Choice {
            stages: vec![step::emit(self.func, flat, self.carried, plan, shape)],
            approaching: None,
            least: width,
            scalar_cycles,
            vector_cycles: step / width as f32,
            forecast: Forecast { objective, stages },
        })
    }

    fn is_serial(&self) -> bool {
        self.carried.kinds.contains(&CarryKind::Serial)
    }

    /// The first runs across iterations, unless only packing is tried. A quick choice has no other.
    fn plans(&self, flat: &mut Flat) -> Vec<LoopPlan> {
        let is_plain = flat.side_exits.is_empty() && !self.hints.quick;
        let may_pack = is_plain && self.carried.filters.is_empty() && !flat.body.has_conditional_access();
        let is_gatherable =
            |&value: &Value| flat.body.look_up(value).is_some() && has_gather(self.model, flat.body.func.ty(value));
        let may_gather = is_plain && flat.body.func[flat.body.main].insts.iter().any(is_gatherable);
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

    /// The narrowest step of a plan. Packed code has vectors even in one iteration.
    fn narrowest(&self, plan: &LoopPlan) -> u32 {
        let is_whole = plan.plan.is_packed() && !self.carried.kinds.contains(&CarryKind::Previous);
        let groups = self.carried.filters.iter().map(|filter| filter.group);
        groups.fold(self.dependences.min_width.max(if is_whole { 1 } else { 2 }), u32::max)
    }

    /// The widest step that the dependences and the trip count allow.
    fn widest(&self) -> u32 {
        let most = self.trips.most().clamp(1, MAX_WIDTH.into()) as u32;
        1 << most.min(self.dependences.max_width).ilog2()
    }

    /// Prices one register-filling step of a plan, and half of one if that spills much or permutes between a register's halves.
    fn add_singles<'p>(&mut self, flat: &Flat, plan: &'p LoopPlan, priced: &mut Vec<Priced<'p>>) {
        let (least, shape) = (self.narrowest(plan), |width| Shape { width, accumulators: 1, pace: Pace::Even });
        let width = self.hints.width.unwrap_or_else(|| natural_width(flat, plan)).max(least).min(self.widest());
        let Some(full) = (width >= least).then(|| self.weigh(flat, plan, shape(width))).flatten() else { return };
        let func = &full.stage.scratch.func;
        let permutes = |value| {
            func.shuffle(value).is_some_and(|(.., lanes)| {
                let is_plain = mask::splat_lane(lanes).is_some() || mask::sequence_start(lanes).is_some();
                func.ty(value).lane_bits() < FREELY_PERMUTED_BITS && !is_plain
            })
        };
        let may_cross = self.model.permute_bits() < self.model.vector_bits() && func.insts().any(permutes);
        let spills = full.price.body.spills * INSTRUCTIONS_PER_SPILL > full.price.body.instructions;
        let tries_half = (spills || may_cross) && width / 2 >= least && self.hints.width.is_none();
        let half = tries_half.then(|| self.weigh(flat, plan, shape(width / 2))).flatten();
        // A half step stands for all the wider ones too, which would cross or spill again.
        priced.push(half.filter(|half| 2.0 * half.price.body.cycles() < full.price.body.cycles()).unwrap_or(full));
    }

    /// The best candidate that has been priced; or if none can gain, the best that has not.
    fn search<'p>(&mut self, flat: &Flat, objective: &Objective, priced: &mut Vec<Priced<'p>>) -> Option<Candidate> {
        let mut candidates = Vec::new();
        for (single, step) in priced.iter().enumerate() {
            let (width, most) = (step.stage.shape.width, self.widest() / step.stage.shape.width);
            let asked = self.hints.interleave.or(self.func.prefers_size().then_some(1));
            // Beyond twice what surely fits the registers, a step spills more than it gains.
            let twice = 2 * step.price.body.room.max(1);
            let plausible = most.min(if step.plan.plan.is_packed() { twice.next_power_of_two() } else { twice });
            let factors = asked.map_or(1..=plausible, |asked| asked.min(most)..=asked.min(most));
            for factor in (0..=most.ilog2()).map(|power| 1 << power).filter(|factor| factors.contains(factor)) {
                let (main, own) = (self.estimate(flat, step, width * factor), (factor == 1).then_some(single));
                candidates.push(self.complete(flat, objective, step, Candidate::alone(single, own, main)));
            }
        }
        let is_hopeful = |single: &Priced| single.plan.plan.is_packed() && single.price.body.room <= 1;
        let mut is_explored = Vec::from_iter(priced.iter().map(|single| self.hints.is_forecast || !is_hopeful(single)));
        let fits = |single: &Priced, width: u32| width / single.stage.shape.width <= single.price.body.room;
        for _ in 0..MAX_PRICED {
            let rank = |other: &Candidate| match other.own {
                None if !is_explored[other.single] => other.score * HOPE,
                None if !fits(&priced[other.single], other.main.width) => other.score * DOUBT,
                _ => other.score,
            };
            let at = (0..candidates.len()).min_by(|&a, &b| rank(&candidates[a]).total_cmp(&rank(&candidates[b])))?;
            let Candidate { single, own, main: Estimate { width, .. }, .. } = candidates[at];
            if own.is_some() || !self.hints.forced && !objective.gains(&candidates[at].stages(), HOPE) {
                return Some(candidates[at]);
            }
            is_explored[single] = true;
            let accumulators = MAX_ACCUMULATORS.min(width / priced[single].stage.shape.width);
            let shape = Shape { width, accumulators, pace: Pace::Even };
            if self.hints.is_forecast {
                return Some(Candidate { own: Some(single), ..candidates[at] });
            } else if fits(&priced[single], width) {
                priced.push(self.foresee(flat, &priced[single], shape));
                return Some(Candidate { own: Some(priced.len() - 1), ..candidates[at] });
            }
            let Some(wider) = self.weigh(flat, priced[single].plan, shape) else {
                candidates.swap_remove(at);
                continue;
            };
            let real = Candidate::alone(single, Some(priced.len()), self.estimate(flat, &wider, width));
            candidates[at] = self.complete(flat, objective, &priced[single], real);
            // Two real prices say how the cycles grow, and what spills at one width spills more at a greater.
            let (narrow, spills) = (&priced[single], wider.price.body.spills > 0);
            let [(near, low), (far, high)] =
                [narrow, &wider].map(|step| (step.stage.shape.width, step.price.body.throughput));
            candidates.retain(|other| other.single != single || other.main.width <= width || !spills);
            for other in candidates.iter_mut().filter(|other| other.single == single && other.own.is_none() && !spills)
            {
                let step = low + (high - low) * (other.main.width - near) as f32 / (far - near) as f32;
                if step > other.main.step && !self.is_whole(other.main.width) {
                    *other = self.complete(
                        flat,
                        objective,
                        narrow,
                        Candidate::alone(single, None, Estimate { step, ..other.main }),
                    );
                }
            }
            priced.push(wider);
        }
        candidates.into_iter().filter(|candidate| candidate.own.is_some()).min_by(|a, b| a.score.total_cmp(&b.score))
    }

    /// Scales a price to another width. A wider step spreads the loop's own instructions and hides the latency of its
    /// reductions. A narrower one saves the work done lane by lane, and that of its registers down to 64 bits.
    fn estimate(&self, flat: &Flat, step: &Priced, width: u32) -> Estimate {
        let (Price { body, setup }, scale) = (step.price, width as f32 / step.stage.shape.width as f32);
        let own = LOOP_INSTRUCTIONS + self.arrays as f32 + SIDE_EXIT_INSTRUCTIONS * flat.side_exits.len() as f32;
        let own_share = (own / (body.instructions as f32).max(body.throughput * SIMPLE_RATE)).min(0.5);
        let lanes = step.plan.plan.nodes.iter().map(|node| node.lanes.len()).max().unwrap_or(1);
        let least_scale = 64.0 / self.model.vector_bits() as f32 / lanes as f32;
        let share = own_share + (1.0 - own_share) * scale.max(least_scale);
        let chains = if self.is_serial() { scale } else { (scale / MAX_ACCUMULATORS as f32).max(1.0) };
        let doubt = if body.spills > 0 && !flat.carries.is_empty() { SPILL_DOUBT } else { 1.0 };
        let cycles = if self.is_whole(width) {
            body.throughput * (share - own_share)
        } else {
            // A serial recurrence comes last in a step, and the core overlaps it only with what its window holds of the next.
            let beyond = (1.0 - WINDOW_INSTRUCTIONS / (body.instructions as f32 * share)).max(0.0);
            let exposed = if self.is_serial() { beyond * body.latency * chains } else { 0.0 };
            (body.throughput * share + exposed).max(body.latency * chains)
        };
        Estimate {
            width,
            least: width,
            reserved: u32::from(step.stage.reads_ahead && self.has_ending),
            finishes: false,
            step: cycles * doubt,
            setup: setup.throughput * if self.is_nested { UNHOISTED_SHARE } else { 1.0 },
            instructions: body.instructions as f32 * share + setup.instructions as f32 + STAGE_INSTRUCTIONS,
        }
    }

    /// Whether one step does all the iterations. It is then no loop, and waits for nothing.
    fn is_whole(&self, width: u32) -> bool {
        self.trips == Trips::Exactly(width.into())
    }

    /// Scores a main loop, with the remainder that is best for it.
    fn complete(&self, flat: &Flat, objective: &Objective, single: &Priced, mut candidate: Candidate) -> Candidate {
        let main = candidate.main;
        candidate.score = objective.score(&[main]);
        let widest = if self.hints.width.is_some() { 0 } else { main.width.min(single.stage.shape.width) };
        for width in (0..).map(|power| self.narrowest(single.plan) << power).take_while(|&width| width <= widest) {
            let remainder = Estimate { finishes: self.can_repeat && width > 1, ..self.estimate(flat, single, width) };
            let score = objective.score(&[main, remainder]);
            if score < candidate.score && (width < main.width || remainder.finishes) {
                (candidate.score, candidate.remainder) = (score, Some(remainder));
            }
        }
        candidate
    }

    /// The one candidate of a loop whose tests read granules.
    fn by_granules<'p>(
        &mut self,
        flat: &Flat,
        granules: &Granules,
        plan: &'p LoopPlan,
        scalar: Priced,
        objective: &Objective,
        priced: &mut Vec<Priced<'p>>,
    ) -> Result<(Candidate, Approaching), Missed> {
        let Granules { width, approach, .. } = *granules;
        if width > self.dependences.max_width {
            return Err(self.dependences.limited_by.map_or(Missed::TooLarge, Missed::Dependence));
        }
        let shape = Shape { width, accumulators: 1, pace: granules.pace(self.is_counted) };
        let steps = self.weigh(flat, plan, shape).ok_or(Missed::Unpriced)?;
        let mut opening = granules.opening(self.func, flat, &plan.plan);
        opening.improve(self.cx, self.model);
        let (cost, iteration) = (opening.price(self.cx, self.model).ok_or(Missed::Unpriced)?.body, scalar.price.body);
        let mut main = self.estimate(flat, &steps, width);
        main.setup += cost.throughput;
        main.instructions += cost.instructions as f32;
        match approach {
            Approach::Masked => (main.least, main.finishes) = (1, true),
            Approach::Alternating => (main.reserved, main.step) = (width, main.step / ALTERNATING_PROGRESS),
            Approach::Aligned => main.reserved = width / 2,
        }
        let prologue = (approach != Approach::Masked).then_some(scalar.stage);
        if prologue.is_some() {
            (main.least, main.instructions) = (2 * width, main.instructions + iteration.instructions as f32);
        }
        priced.push(steps);
        let candidate = Candidate { score: objective.score(&[main]), ..Candidate::alone(0, Some(0), main) };
        Ok((candidate, Approaching { approach, opening, prologue }))
    }

    /// A wider step that surely fits the registers wins on its estimate, and stays naive until the function is combined. An
    /// estimate knows nothing of pipes, so a copy is priced for the remark, which must not change the code.
    fn foresee<'p>(&mut self, flat: &Flat, single: &Priced<'p>, shape: Shape) -> Priced<'p> {
        let copy = self.explains.then(|| self.weigh(flat, single.plan, shape)).flatten();
        let stage = step::emit(self.func, flat, self.carried, single.plan, shape);
        Priced { stage, ..*copy.as_ref().unwrap_or(single) }
    }

    fn weigh<'p>(&mut self, flat: &Flat, plan: &'p LoopPlan, shape: Shape) -> Option<Priced<'p>> {
        let mut stage = step::emit(self.func, flat, self.carried, plan, shape);
        // Code that is vectors already is improved in the end, whichever plan wins.
        if plan.strategy != Strategy::Scalar || flat.touches.iter().any(|touch| touch.ty.is_vector()) {
            stage.scratch.improve(self.cx, self.model);
        }
        let price = stage.scratch.price(self.cx, self.model)?;
        let cost = price.body;
        let limit = if cost.latency > cost.throughput { "recurrence" } else { cost.busiest };
        self.weighed.push(WeighedPlan {
            width: shape.width,
            cycles: cost.cycles(),
            instructions: cost.instructions,
            limit,
            chosen: false,
        });
        Some(Priced { plan, stage, price, entry: self.weighed.len() - 1 })
    }
}
