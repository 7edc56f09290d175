//! Errors and remarks, as values that outlive the module that they are about.

use std::fmt;

use riffle_ir::{Context, Location, WeighedPlan};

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

    pub(crate) fn internal(pass: &str, function: Option<&str>, cause: &str) -> Error {
        let place = function.map(|name| format!(" on `@{name}`")).unwrap_or_default();
        let message = format!(
            "internal error in `{pass}`{place}: {cause}. This is a fault in Riffle: please report it, with the input"
        );
        Error { internal: true, ..Error::new(message) }
    }
}

#[doc(hidden)]
impl From<riffle_ir::Error> for Error {
    fn from(riffle_ir::Error { message, line, column }: riffle_ir::Error) -> Error {
        Error { message, line, column, internal: false }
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

/// Something that the program asks to have reported, and that does not stop it from being compiled: a call that
/// remains to a function with `__attribute__((warning))`, or a stack frame over its limit.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Warning {
    /// Clang's name for it, without the `-W`: `attribute-warning` or `frame-larger-than`.
    pub kind: &'static str,
    /// What there is to report.
    pub message: String,
    /// The line of the IR text, from 1; 0 if unknown.
    pub line: u32,
}

/// What a pass did at one place, or what stopped it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Remark {
    /// The pass, as `riffle opt` names it.
    pub pass: &'static str,
    /// The function's name, without `@`.
    pub function: String,
    /// The line of the IR text, from 1; 0 if unknown.
    pub line: u32,
    /// The place in the program's own source, if the IR has debug information.
    pub source: Option<SourceLine>,
    /// False for a missed chance.
    pub applied: bool,
    /// What was done and at what cost, or the obstacle.
    pub message: String,
    /// The plans that were weighed, the scalar code first.
    pub plans: Vec<Plan>,
}

/// One way of compiling a loop or a group of like operations, and its estimated cost.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Plan {
    /// The source iterations that one iteration does, or the lanes of straight-line code; 1 for scalar code.
    pub width: u32,
    /// For one iteration of this plan.
    pub cycles: f32,
    /// In one iteration of this plan.
    pub instructions: u32,
    /// The pipe or the recurrence that sets `cycles`.
    pub limit: &'static str,
    /// Whether the code follows this plan.
    pub chosen: bool,
}

impl Plan {
    fn of(WeighedPlan { width, cycles, instructions, limit, chosen }: WeighedPlan) -> Plan {
        Plan { width, cycles, instructions, limit, chosen }
    }
}

/// A place in a source file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourceLine {
    /// As the front end was given it.
    pub file: String,
    /// From 1.
    pub line: u32,
    /// From 1; 0 if unknown.
    pub column: u32,
}

impl SourceLine {
    /// Where an instruction came from, if its debug information says.
    #[doc(hidden)]
    pub fn of(location: Location, cx: &Context) -> Option<SourceLine> {
        let found = riffle_text::debug::source_location(&cx.metadata, location.debug.expand()?)?;
        (found.line > 0).then(|| SourceLine { file: found.file.into_owned(), line: found.line, column: found.column })
    }
}

impl Remark {
    #[doc(hidden)]
    pub fn resolve(remark: riffle_ir::Remark, cx: &Context) -> Remark {
        let riffle_ir::Remark { pass, function, location, applied, message, plans } = remark;
        let (function, source) = (cx[function].name.to_string(), SourceLine::of(location, cx));
        Remark {
            pass,
            function,
            line: location.line,
            source,
            applied,
            message,
            plans: plans.into_iter().map(Plan::of).collect(),
        }
    }
}
