//! Errors and remarks, which passes return as values.

use std::fmt;

use crate::{Location, Symbol};

/// Why some IR cannot be read or compiled.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Error {
    pub message: String,
    /// In the IR text, from 1; 0 if unknown.
    pub line: u32,
    pub column: u32,
}

impl Error {
    pub fn at(location: Location, message: impl Into<String>) -> Error {
        Error { message: message.into(), line: location.line, column: 0 }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.line, self.column, self.message)
    }
}

impl std::error::Error for Error {}

/// What a pass did at one place, or what stopped it.
#[derive(Clone, PartialEq, Debug)]
pub struct Remark {
    /// As `riffle opt` names it.
    pub pass: &'static str,
    pub function: Symbol,
    pub location: Location,
    /// False for a missed chance.
    pub applied: bool,
    pub message: String,
    /// The plans weighed, the scalar code first.
    pub plans: Vec<WeighedPlan>,
}

#[derive(Clone, PartialEq, Debug)]
pub struct WeighedPlan {
    /// The source iterations that one iteration does, or the lanes of a straight-line tree; 1 for scalar code.
    pub width: u32,
    /// Estimated for one iteration of this plan.
    pub cycles: f32,
    pub instructions: u32,
    /// The pipe that sets `cycles`, or "recurrence".
    pub limit: &'static str,
    pub chosen: bool,
}
