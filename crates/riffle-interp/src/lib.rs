//! The meaning of Riffle's IR: an interpreter that models poison and undefined behaviour, and is the oracle for
//! every pass. It shares no arithmetic with the constant folder and knows nothing of how anything is lowered.
//!
//! Each lane is an exact integer or poison. Memory is a set of separate allocations whose bounds, lifetimes and
//! alignment are checked, with poison kept bit by bit. Where the IR leaves a choice (`undef`, frozen poison, fresh
//! memory, the spare bits of a stored `i7`, the grouping of a partial sum), [`Options::arbitrary`] makes it; a result
//! that changes with that option is not determined by the program. A `noalias` promise is not checked.

mod access;
mod assembly;
mod choices;
mod datum;
mod float;
mod int;
mod integer;
mod intrinsic;
mod library;
mod machine;
mod memory;
mod neon;
mod pure;
mod variadic;
mod x86;

use std::fmt;

use riffle_ir::Symbol;

pub use crate::choices::{Nan, Skew};
pub use crate::datum::{Datum, Lane};
pub use crate::int::Int;
pub use crate::machine::Machine;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The most steps that one call may take. An instruction takes one for each lane or eight bytes that it handles.
    pub steps: u64,
    /// The most bytes of memory, values and call frames.
    pub memory: u64,
    /// The byte that fills every value that the program leaves open.
    pub arbitrary: u8,
    /// What each `freeze` of poison adds to that byte for the next, so that two choices do not cancel.
    pub drift: u8,
    /// Whether a comparison of vectors gives some truth value where it would give poison, as a machine's does.
    pub frozen_masks: bool,
    /// The sign and payload of every NaN that arithmetic makes, which the IR leaves open, in place of the usual ones.
    /// With them, `maxnum` and `minnum` also make their other choice for a signalling NaN.
    pub nan: Option<Nan>,
    /// Moves computed floats a little, to show what depends on them.
    pub skew: Option<Skew>,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            steps: 10_000_000,
            memory: 128 << 20,
            arbitrary: 0,
            drift: 0,
            frozen_masks: false,
            nan: None,
            skew: None,
        }
    }
}

/// Why a run ended without a result.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Cause {
    /// The program did this, and its behaviour is undefined.
    Undefined(&'static str),
    /// The interpreter has no meaning for this.
    Unsupported(String),
    StepLimit,
    MemoryLimit,
    /// `llvm.trap` or `abort`.
    Trap,
    Exit(i32),
}

/// A [`Cause`] and the instruction that met it.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Stop {
    pub cause: Cause,
    pub function: Option<Symbol>,
    /// The line in the IR text, or 0.
    pub line: u32,
}

#[doc(hidden)]
impl From<Stop> for riffle_ir::Error {
    fn from(stop: Stop) -> Self {
        Self::new(stop.cause.to_string()).at(stop.line)
    }
}

impl From<Cause> for Stop {
    fn from(cause: Cause) -> Stop {
        Stop { cause, function: None, line: 0 }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Cause::Undefined(what) => write!(f, "undefined behaviour: {what}"),
            Cause::Unsupported(what) => write!(f, "the interpreter cannot run {what}"),
            Cause::StepLimit => f.write_str("the interpreter's step limit was reached"),
            Cause::MemoryLimit => f.write_str("the interpreter's memory limit was reached"),
            Cause::Trap => f.write_str("the program trapped"),
            Cause::Exit(status) => write!(f, "the program exited with status {status}"),
        }
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.line == 0 { self.cause.fmt(f) } else { write!(f, "line {}: {}", self.line, self.cause) }
    }
}

impl std::error::Error for Stop {}

type Outcome<T> = Result<T, Cause>;

/// Fails with undefined behaviour unless `holds`.
fn require(holds: bool, otherwise: &'static str) -> Outcome<()> {
    if holds { Ok(()) } else { Err(Cause::Undefined(otherwise)) }
}
