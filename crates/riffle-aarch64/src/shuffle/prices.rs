//! What the planner weighs its choices by, in quarters of a plain permute.

pub type Price = u32;

pub const PERMUTE: Price = 4;
pub const SHIFT: Price = PERMUTE + 1;
/// A copy that is likely, but which the register allocator may avoid.
pub const COPY: Price = PERMUTE - 1;

/// The prices that depend on the core, and on whether constants are made once outside a loop.
#[derive(Clone, Copy, Debug)]
pub struct Prices {
    /// `tbl` of one to four registers.
    pub table: [Price; 4],
    /// `tbx` of one to four registers.
    pub table_over: [Price; 4],
    /// Whether constants are hoisted, and so cost only the register that they occupy.
    pub in_loop: bool,
}

impl Prices {
    /// A constant that one `movi` makes.
    pub fn immediate(&self) -> Price {
        if self.in_loop { 1 } else { PERMUTE }
    }

    /// A constant in memory: a load, and its address unless an earlier constant paid for that.
    pub fn loaded(&self, is_first: bool) -> Price {
        match (self.in_loop, is_first) {
            (true, _) => 2,
            (false, true) => 2 * PERMUTE + 1,
            (false, false) => PERMUTE + 1,
        }
    }
}
