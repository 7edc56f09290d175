//! The contest between unrolling a function's short loops and vectorizing them as loops. It lies here because the scalar
//! optimizer makes the two forms, and only the vectorizer can price them.

use riffle_ir::{Context, Function};
use riffle_simplify::{deferred_loops, specialize_loops, unroll_deferred};
use riffle_vectorize::{function_cycles, worth_rolling};

use crate::{Error, Pipeline};

/// A function with more values is not made twice. Its loops that vectors suit stay rolled.
const MAX_VALUES: usize = 4000;
/// The unrolled form is several times as large, so it must take at most this share of the cycles.
const WORTH_UNROLLING: f32 = 0.95;

impl Pipeline<'_> {
    /// Unrolls the loops that the scalar optimizer has deferred, unless they are cheaper as they are. Returns whether any is.
    pub(crate) fn settle_unrolling(&self, func: &mut Function, cx: &Context) -> Result<bool, Error> {
        self.pass("loop-unroll-priced", func, cx, |func, target| {
            let mut kept = deferred_loops(func, cx);
            let deferred = kept.len();
            if deferred == 0 {
                return false;
            }
            let (model, tuning, options) = (&self.prices.over(target), &self.tuning(), &Default::default());
            worth_rolling(func, cx, model, tuning, &mut kept);
            let unrolled = (!kept.is_empty() && func.values.len() <= MAX_VALUES).then(|| func.clone());
            if kept.len() < deferred {
                unroll_deferred(func, cx, options, &kept);
            }
            if let Some(mut unrolled) = unrolled {
                unroll_deferred(&mut unrolled, cx, options, &[]);
                let [rolled_cycles, cycles] = [func.clone(), unrolled.clone()].map(|mut form| {
                    // Versioning comes next, and may take a tile into registers.
                    specialize_loops(&mut form, cx);
                    function_cycles(&mut form, cx, model, tuning)
                });
                if cycles.zip(rolled_cycles).is_none_or(|(cycles, rolled)| cycles < rolled * WORTH_UNROLLING) {
                    *func = unrolled;
                    return false;
                }
            }
            !kept.is_empty()
        })
    }
}
