//! The one measure of a loop's candidates: `set-up + trips × body`, over the trip counts that are known or likely.
//!
//! A candidate is a list of stages, each a vector loop that takes what the one before has left; the scalar loop does the
//! rest. Its share is its cycles over the scalar loop's, as a geometric mean over the counts. Its score also charges for
//! its size. The lowest score wins, if it gains over the scalar loop.

use super::trips::{Counts, Trips};

/// The cycles for entering and leaving one more loop, and for the test that passes the vector loops by.
pub(super) const STAGE_CYCLES: f32 = 2.0;
const BYPASS_CYCLES: f32 = 0.5;
/// Where the count comes from the data, one more loop is also one more exit that is mostly mispredicted.
const MISPREDICTED_EXIT_CYCLES: f32 = 8.0;
/// Code costs compile time, fetch and cache, and prices are only estimates. So cycles are multiplied by a power of the size,
/// in 32nds, which five square roots give. Twice the instructions must save 6% of another candidate's cycles. They need only
/// save 4% of the scalar loop's, whose price leaves out more.
const AMONG_CANDIDATES: u32 = 3;
const AGAINST_SCALAR: u32 = 2;
const SIZE_ROOTS: u32 = 5;
/// Most loops of a whole library are seldom run. For one of those, a hundred instructions more must save 15% more.
const FRUGAL_SIZE_PRICE: f32 = 0.0015;
/// About the instructions around a scalar loop.
const FRAME_INSTRUCTIONS: f32 = 10.0;

/// The price of one stage, or a guess at it.
#[derive(Clone, Copy)]
pub(super) struct Estimate {
    pub width: u32,
    /// The fewest iterations for which it runs, and those that it must leave to the scalar loop.
    pub least: u32,
    pub reserved: u32,
    /// Whether its last step may be a part of one.
    pub finishes: bool,
    /// Cycles.
    pub step: f32,
    pub setup: f32,
    pub instructions: f32,
}

pub(super) struct Objective {
    trips: Counts,
    /// The cycles of a scalar iteration, and of the tests before the vector loops.
    scalar: f32,
    tests: f32,
    scalar_size: f32,
    /// What entering and leaving one more loop costs.
    entry: f32,
    /// What each added instruction adds to the score.
    size_price: f32,
}

impl Objective {
    pub fn new(trips: Trips, scalar: f32, tests: f32, scalar_instructions: u32, is_frugal: bool) -> Objective {
        Objective {
            trips: trips.likely(),
            scalar,
            tests,
            scalar_size: scalar_instructions as f32 + FRAME_INSTRUCTIONS,
            entry: STAGE_CYCLES + if matches!(trips, Trips::Varying { .. }) { MISPREDICTED_EXIT_CYCLES } else { 0.0 },
            size_price: if is_frugal { FRUGAL_SIZE_PRICE } else { 0.0 },
        }
    }

    pub fn scalar_cycles(&self, count: u64) -> f32 {
        if count == 0 { 0.0 } else { STAGE_CYCLES + count as f32 * self.scalar }
    }

    pub fn cycles(&self, stages: &[Estimate], count: u64) -> f32 {
        let reserved = count.min(stages[0].reserved.into());
        let (mut left, mut cycles) = (count - reserved, self.tests);
        for stage in stages.iter().filter(|stage| count - reserved >= stage.least.into()) {
            let width = u64::from(stage.width);
            let steps = if stage.finishes { left.div_ceil(width) } else { left / width };
            if steps > 0 {
                // A single step that is known to be all needs no loop.
                let entry = if self.trips[..] == [width] { 0.0 } else { self.entry };
                cycles += entry + stage.setup + steps as f32 * stage.step;
            }
            left = left.saturating_sub(steps.saturating_mul(width));
        }
        cycles + self.scalar_cycles(left + reserved)
    }

    pub fn share(&self, stages: &[Estimate]) -> f32 {
        let share = |&count: &u64| {
            let (scalar, vector) = (self.scalar_cycles(count.max(1)), self.cycles(stages, count));
            let best = if self.trips.len() > 1 { vector.min(scalar + BYPASS_CYCLES) } else { vector };
            f64::from(best / scalar)
        };
        // The number of counts is a power of two.
        root(self.trips.iter().map(share).product(), self.trips.len().ilog2())
    }

    /// The lowest is best.
    pub fn score(&self, stages: &[Estimate]) -> f32 {
        self.charged(stages, AMONG_CANDIDATES)
    }

    /// Whether the stages beat the scalar loop, if their score is multiplied by `hope`.
    pub fn gains(&self, stages: &[Estimate], hope: f32) -> bool {
        self.charged(stages, AGAINST_SCALAR) * hope < 1.0
    }

    fn charged(&self, stages: &[Estimate], power: u32) -> f32 {
        let growth = f64::from(self.growth(stages));
        let added = (growth as f32 - 1.0).max(0.0) * self.scalar_size;
        (1.0 + added * self.size_price) * self.share(stages) * root((0..power).map(|_| growth).product(), SIZE_ROOTS)
    }

    /// The size of all the loops, over that of the scalar one alone.
    pub fn growth(&self, stages: &[Estimate]) -> f32 {
        let size: f32 = stages.iter().map(|stage| stage.instructions).sum();
        // Vectors that are known to do all the iterations take the scalar loop's place.
        let last = &stages[stages.len() - 1];
        let divides = last.width == 1 || matches!(self.trips[..], [count] if count % u64::from(last.width) == 0);
        let replaces = divides && last.reserved == 0 && self.tests == 0.0;
        let kept = if replaces { FRAME_INSTRUCTIONS } else { self.scalar_size };
        (size + kept) / self.scalar_size
    }

    /// The fewest iterations for which the stages are quicker than the scalar loop.
    pub fn break_even(&self, stages: &[Estimate]) -> u32 {
        let least = stages[stages.len() - 1].least;
        let most = 2 * stages[0].width.max(least);
        let reserved = u64::from(stages[0].reserved);
        let gains = |&count: &u32| {
            self.cycles(stages, u64::from(count) + reserved) < self.scalar_cycles(u64::from(count) + reserved)
        };
        // Past two whole steps, only what each iteration gains still matters.
        (least..most).find(gains).unwrap_or_else(|| {
            let (main, owed) = (&stages[0], self.tests + STAGE_CYCLES + stages[0].setup);
            most.max((owed / (self.scalar - main.step / main.width as f32)) as u32)
        })
    }
}

/// Takes so many square roots, which unlike powers are the same on every host.
fn root(number: f64, roots: u32) -> f32 {
    (0..roots).fold(number, |power, _| power.sqrt()) as f32
}
