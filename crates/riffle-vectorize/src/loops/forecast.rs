//! What an innermost loop would cost as the loop vectorizer's best, for those who choose between forms of a nest.

use riffle_ir::analysis::alias::Aliases;
use riffle_ir::analysis::{Dominators, LoopId, Loops, Uses};
use riffle_ir::{Context, CostModel, Function};

use super::LoopVectorizer;
use super::objective::{Estimate, Objective};
use crate::Options;

/// About the share of a set-up that is not hoisted out of a loop around it.
const REPEATED_SET_UP: f32 = 0.5;

/// Totals that leave a loop as scalars wait for their reductions, and must be gathered again if vectors go on with them.
/// No price shows that, so such a loop must take at most this share of the cycles of one that keeps them in a vector.
const SCATTERED_TOTALS_SHARE: f32 = 0.75;

pub(crate) struct Forecast {
    pub(super) objective: Objective,
    pub(super) stages: Vec<Estimate>,
}

impl Forecast {
    /// For one run of the loop.
    pub fn cycles(&self, trips: u64) -> f32 {
        self.objective.cycles(&self.stages, trips)
    }

    /// Whether a loop that keeps its totals in one vector, with these cycles an iteration, wins over the likely counts.
    pub(super) fn loses_to(&self, step: f32) -> bool {
        let plain = Estimate { width: 1, least: 1, reserved: 0, finishes: false, step, setup: 0.0, ..self.stages[0] };
        self.objective.share(&[plain]) * SCATTERED_TOTALS_SHARE < self.objective.share(&self.stages)
    }

    pub fn scalar_cycles(&self, trips: u64) -> f32 {
        self.objective.scalar_cycles(trips)
    }
}

/// The analyses of a function that forecasts need.
pub(crate) struct Forecaster<'a> {
    pub cx: &'a Context,
    pub model: &'a dyn CostModel,
    options: Options,
    pub dominators: &'a Dominators,
    pub uses: Uses,
    pub aliases: Aliases,
}

impl<'a> Forecaster<'a> {
    pub fn new(
        func: &Function,
        cx: &'a Context,
        model: &'a dyn CostModel,
        options: &Options,
        dominators: &'a Dominators,
    ) -> Self {
        let (uses, aliases) = (Uses::new(func), Aliases::new(func, cx, dominators.reverse_postorder()));
        Forecaster { cx, model, options: Options { remarks: false, ..*options }, dominators, uses, aliases }
    }

    /// `None` if the loop would stay scalar.
    pub fn forecast(&mut self, func: &Function, loops: &Loops, id: LoopId) -> Option<Forecast> {
        let Forecaster { cx, model, ref options, dominators, ref uses, ref mut aliases } = *self;
        let mut vectorizer = LoopVectorizer {
            cx,
            model,
            options,
            dominators,
            uses,
            aliases,
            weighed: Vec::new(),
            hindrance: None,
            is_forecast: true,
        };
        let mut forecast = vectorizer.decide(func, loops, id).ok()?.choice.forecast;
        if loops[id].parent.is_some() {
            forecast.stages.iter_mut().for_each(|stage| stage.setup *= REPEATED_SET_UP);
        }
        Some(forecast)
    }
}
