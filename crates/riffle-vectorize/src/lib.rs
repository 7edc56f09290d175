//! Riffle's vectorizer: SLP, reductions and loops over one plan. It knows a target only as a `CostModel`.
//!
//! `loops` and `slp` each copy some scalar code into a `body`, have `plan` choose which values share vectors, and
//! have `emit` write that in a scratch function. `combine` narrows it, the target prices it, and the winner is
//! spliced in.

mod body;
mod combine;
mod emit;
mod loops;
mod nests;
mod plan;
mod remembered;
mod slp;

pub use combine::combine;
pub use loops::vectorize_loops;
pub use nests::{function_cycles, vectorize_nests, worth_rolling};
pub use remembered::Prices;
pub use slp::vectorize_straight_line;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// How many simple instructions' worth a straight-line tree must save.
    pub slp_threshold: i32,
    /// Whether trees of one operation may be reduced across lanes.
    pub horizontal: bool,
    pub force_width: Option<u32>,
    pub force_interleave: Option<u32>,
    pub remarks: bool,
    /// Gives a loop one plan and one width, which are estimated and not priced, and unrolls none.
    pub quick: bool,
    /// Charges a loop's vector code for its size in instructions, and not only beside the scalar loop's.
    pub frugal: bool,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            slp_threshold: 0,
            horizontal: true,
            force_width: None,
            force_interleave: None,
            remarks: false,
            quick: false,
            frugal: false,
        }
    }
}
