//! Tells whoever catches a panic of the optimizer which pass it came from, and on which function.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use riffle_ir::{Context, Symbol};

/// The payload with which a panic leaves [`simplify_module`](crate::simplify_module).
pub struct Blame {
    pub pass: &'static str,
    pub function: String,
    /// The panic's own.
    pub payload: Box<dyn Any + Send>,
}

/// Of nested calls, the innermost takes the blame.
pub(crate) fn blaming<T>(pass: &'static str, function: Symbol, cx: &Context, run: impl FnOnce() -> T) -> T {
    catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|payload| match payload.is::<Blame>() {
        true => resume_unwind(payload),
        false => resume_unwind(Box::new(Blame { pass, function: cx[function].name.to_string(), payload })),
    })
}
