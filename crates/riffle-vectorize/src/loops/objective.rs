//! The one measure of a loop's candidates: `set-up + trips × body`, over the trip counts that are known or likely.
//!
//! A candidate is a list of stages, each a vector loop that takes what the one before has left; the scalar loop does the
//! rest. Its share is its cycles over the scalar loop's, as a geometric mean over the counts. Its score also charges for
//! its size. The lowest score wins, if it is below [`WORTHWHILE`].

use smallvec::SmallVec;

/// Counts that grow by about the same factor, and leave all sorts of remainders.
const LIKELY_TRIPS: [u64; 8] = [4, 11, 30, 69, 183, 442, 1113, 2844];
/// The count of a scan whose length varies, inside another loop: a word, or a chain in a hash table.
const SHORT_TRIPS: u64 = 3;
/// The cycles for entering and leaving one more loop, and for the test that passes the vector loops by.
pub(super) const STAGE_CYCLES: f32 = 2.0;
const BYPASS_CYCLES: f32 = 0.5;
/// Code costs fetch and cache elsewhere: this share of the cycles at most, and half of it at so many instructions.
const MOST_FOR_SIZE: f32 = 0.25;
const HALF_FOR_SIZE: f32 = 375.0;
/// Prices are estimates, so a candidate must promise to gain a little more than nothing.
pub(super) const WORTHWHILE: f32 = 0.97;

/// What is known of the number of iterations.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Trips {
    Exactly(u64),
    AtMost(u64),
    Short,
}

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
    trips: SmallVec<[u64; LIKELY_TRIPS.len()]>,
    /// The cycles of a scalar iteration, and of the tests before the vector loops.
    scalar: f32,
    tests: f32,
}

impl Objective {
    pub fn new(trips: Trips, scalar: f32, tests: f32) -> Objective {
        let trips = match trips {
            Trips::Exactly(count) => [count].into_iter().collect(),
            Trips::AtMost(most) => LIKELY_TRIPS.iter().map(|&count| count.min(most)).collect(),
            Trips::Short => [SHORT_TRIPS].into_iter().collect(),
        };
        Objective { trips, scalar, tests }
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
                cycles += STAGE_CYCLES + stage.setup + steps as f32 * stage.step;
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
        // The number of counts is a power of two. Square roots, unlike logarithms, are the same on every host.
        let product: f64 = self.trips.iter().map(share).product();
        (0..self.trips.len().ilog2()).fold(product, |power, _| power.sqrt()) as f32
    }

    pub fn score(&self, stages: &[Estimate]) -> f32 {
        let size: f32 = stages.iter().map(|stage| stage.instructions).sum();
        self.share(stages) * (1.0 + MOST_FOR_SIZE * size / (size + HALF_FOR_SIZE))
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
