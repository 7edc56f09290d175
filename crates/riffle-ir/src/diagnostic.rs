//! Errors and remarks, which passes return as values.

use std::fmt;

use crate::{Location, Symbol};

/// Why something could not be done.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Error {
    /// The cause, and what to do instead where there is something.
    pub message: String,
    /// The line of the IR text, from 1; 0 if the error has no place.
    pub line: u32,
    /// The column in characters, from 1; 0 if the error is about the whole line.
    pub column: u32,
    /// Whether the fault is Riffle's rather than the input's.
    pub internal: bool,
}

impl Error {
    /// An error without a place.
    pub fn new(message: impl Into<String>) -> Error {
        Error { message: message.into(), line: 0, column: 0, internal: false }
    }

    /// Says that `name` is no `kind`, and suggests the nearest of the `known` names or else lists them.
    #[doc(hidden)]
    pub fn unknown<'a>(kind: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Error {
        let known: Vec<&str> = known.into_iter().collect();
        let nearest = known.iter().map(|known| (strsim::damerau_levenshtein(name, known), known)).min();
        Error::new(match nearest {
            Some((distance, nearest)) if 3 * distance <= nearest.len() => {
                format!("unknown {kind} `{name}`; did you mean `{nearest}`?")
            }
            _ => format!("unknown {kind} `{name}`; the choices are {}", known.join(", ")),
        })
    }

    /// The same error, placed on a line of the IR text.
    #[doc(hidden)]
    pub fn at(self, line: u32) -> Error {
        Error { line, ..self }
    }

    /// A fault of Riffle's own.
    #[doc(hidden)]
    pub fn internal(pass: &str, function: Option<&str>, cause: &str) -> Error {
        let place = function.map(|name| format!(" on `@{name}`")).unwrap_or_default();
        let message = format!(
            "internal error in `{pass}`{place}: {cause}. This is a fault in Riffle: please report it, with the input"
        );
        Error { internal: true, ..Error::new(message) }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.line, self.column) {
            (0, _) => out.write_str(&self.message),
            (line, 0) => write!(out, "{line}: {}", self.message),
            (line, column) => write!(out, "{line}:{column}: {}", self.message),
        }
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
