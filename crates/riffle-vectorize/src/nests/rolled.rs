//! Prices for the choice between unrolling a short loop and vectorizing it as a loop.
//!
//! Unrolled, its values can share vectors with those of the loop around it, constants fold, and nothing is set up. Rolled,
//! every lane is alike, a sum stays a dot product, and one test covers all overlap. Neither always wins, so the pipeline
//! makes both forms of a function, and keeps the one that is priced lower here.

use riffle_ir::analysis::affine::Affine;
use riffle_ir::analysis::induction::Cycle;
use riffle_ir::analysis::{LoopId, Loops};
use riffle_ir::{Block, Context, CostModel, Flags, Function};
use rustc_hash::FxHashMap;

use super::price::own_cost;
use crate::loops::Forecaster;
use crate::{Options, combine, vectorize_straight_line};

/// A vector loop that takes more than this share of the scalar one's cycles loses to what unrolling folds and packs.
const PROMISING: f32 = 0.6;
/// The trips that a loop of unknown count is taken to make.
const LIKELY_TRIPS: u64 = 65;

fn trips(func: &Function, cx: &Context, loops: &Loops, id: LoopId) -> u64 {
    let known = || {
        let (cycle, mut affine) = (Cycle::new(func, loops, id)?, Affine::default());
        cycle.exit_test(func, cx, &mut affine, cycle.latch)?.constant_passes(func, &mut affine)
    };
    known().map_or(LIKELY_TRIPS, |passes| passes.saturating_add(1))
}

/// Keeps the headers of those innermost loops whose vector form has a chance against their unrolled one.
pub fn worth_rolling(
    func: &Function,
    cx: &Context,
    model: &dyn CostModel,
    options: &Options,
    headers: &mut Vec<Block>,
) {
    if model.vector_bits() == 0 {
        return headers.clear();
    }
    let (dominators, loops) = func.dominators_and_loops();
    let mut forecaster = Forecaster::new(func, cx, model, options, &dominators);
    headers.retain(|&header| {
        let Some(id) = loops.innermost(header) else { return false };
        let trips = trips(func, cx, &loops, id);
        forecaster
            .forecast(func, &loops, id)
            .is_some_and(|forecast| forecast.cycles(trips) < PROMISING * forecast.scalar_cycles(trips))
    });
}

/// The cycles that a call would take once the vectorizers have been over the function, if every block is reached.
/// The function is of no use afterwards.
pub fn function_cycles(func: &mut Function, cx: &Context, model: &dyn CostModel, options: &Options) -> Option<f32> {
    let options = &Options { remarks: false, ..*options };
    let (dominators, loops) = func.dominators_and_loops();
    let mut forecaster = Forecaster::new(func, cx, model, options, &dominators);
    // For each loop's header: how often the loop is entered, its trips, and its cycles as a vector loop.
    let mut known: FxHashMap<Block, (f32, f32, Option<f32>)> = FxHashMap::default();
    for id in loops.ids().rev() {
        let is_fallback = func[func.terminator(loops[id].latches[0])?].flags.contains(Flags::FALLBACK);
        let runs =
            loops[id].parent.map_or(1.0, |parent| known[&loops[parent].header].0 * known[&loops[parent].header].1);
        let (entries, trips) = (if is_fallback { 0.0 } else { runs }, trips(func, cx, &loops, id));
        let mut vectorized = None;
        if loops[id].is_innermost && entries > 0.0 {
            vectorized = forecaster.forecast(func, &loops, id);
        }
        known.insert(loops[id].header, (entries, trips as f32, vectorized.map(|forecast| forecast.cycles(trips))));
    }
    let mut total: f32 = known.values().filter_map(|&(entries, _, vectorized)| Some(entries * vectorized?)).sum();
    for id in loops.ids().filter(|&id| known[&loops[id].header].2.is_some()) {
        let branch = func.terminator(loops[id].latches[0])?;
        func[branch].flags |= Flags::REMAINDER;
    }
    if vectorize_straight_line(func, cx, model, options, &mut Vec::new()) {
        combine(func, cx, model);
    }
    let loops = func.loops();
    for id in loops.ids() {
        if let &(entries @ 1.0.., trips, None) = known.get(&loops[id].header)? {
            let cost = own_cost(func, cx, model, &loops, Some(id), &|_| true)?;
            total += entries * trips * if loops[id].is_innermost { cost.cycles() } else { cost.throughput };
        }
    }
    // Beside a loop, the code outside is too little to matter.
    if known.values().all(|&(_, trips, _)| trips < LIKELY_TRIPS as f32) {
        total += own_cost(func, cx, model, &loops, None, &|_| true)?.throughput;
    }
    Some(total)
}
