//! Errors and remarks, as values that outlive the module that they are about.

use riffle_ir::{Context, Location, WeighedPlan};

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
