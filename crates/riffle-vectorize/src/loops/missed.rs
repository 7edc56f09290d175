//! The one thing that stopped a loop, and what its author could change.

use riffle_ir::analysis::alias::{Aliases, Origin};
use riffle_ir::{Context, Function, Op, Symbol, Value};

const SERIAL: &str = "each iteration waits for the last (a float sum needs `reassoc`)";

/// Each `Value` is a pointer of the function.
#[derive(Clone, Copy)]
pub(super) enum Missed {
    Disabled,
    Shape,
    TooLarge,
    Uncounted,
    EarlyExit(&'static str),
    Instruction(&'static str),
    Call(Option<Symbol>),
    ConditionalLoad(Value),
    ConditionalStore(Value),
    Dependence(Value),
    Overlap(Value, Value),
    Unpriced,
    Scattered { is_serial: bool },
    Unprofitable { scalar_cycles: f32, vector_cycles: f32, is_serial: bool },
}

impl Missed {
    pub fn describe(&self, func: &Function, cx: &Context, aliases: &Aliases) -> String {
        let name = |&pointer: &Value| name_of(func, cx, aliases, pointer);
        match self {
            Missed::Disabled => "its `llvm.loop` hints or its function's `minsize` forbid it".into(),
            Missed::Shape => "it has several ways in or back, or an exit that some iterations skip".into(),
            Missed::TooLarge => "its body is too large: split the loop".into(),
            Missed::Uncounted => "its trip count is not known when it starts".into(),
            Missed::EarlyExit(why) => format!("it may leave early, and {why}"),
            Missed::Instruction(what) => format!("it has {what}"),
            Missed::Call(Some(callee)) => format!("it calls `{}`: make that inline, or move it out", cx[*callee].name),
            Missed::Call(None) => "it calls through a pointer".into(),
            Missed::ConditionalLoad(pointer) => {
                format!("only some iterations read {}: read it before the test", name(pointer))
            }
            Missed::ConditionalStore(pointer) => {
                format!(
                    "only some iterations write {}: write it in all, with the old value where need be",
                    name(pointer)
                )
            }
            Missed::Dependence(pointer) => {
                format!("what is written to {} may be accessed again too soon", name(pointer))
            }
            Missed::Overlap(stored, other) => describe_overlap([stored, other].map(name), ""),
            Missed::Unpriced => "the target has no vector code for it".into(),
            Missed::Scattered { is_serial: true } => SERIAL.into(),
            Missed::Scattered { is_serial: false } => "its accesses are too scattered for the work between them".into(),
            Missed::Unprofitable { scalar_cycles, vector_cycles, is_serial } => {
                let costs = format!(
                    "vectors would take {vector_cycles:.2} cycles an iteration, and it takes {scalar_cycles:.2}"
                );
                if *is_serial { format!("{costs}; {SERIAL}") } else { costs }
            }
        }
    }
}

/// `restrict` cannot tell two parts of one object apart, unless each has a pointer of its own.
pub(super) fn describe_overlap([stored, other]: [String; 2], aside: &str) -> String {
    if stored == other {
        format!("parts of {stored} may overlap{aside}: give each a `restrict` pointer")
    } else {
        format!("{stored} may overlap {other}{aside}: add `restrict`")
    }
}

/// The object that a pointer points into, as the user knows it.
pub(super) fn name_of(func: &Function, cx: &Context, aliases: &Aliases, pointer: Value) -> String {
    if let Some(Origin::Global(symbol)) = aliases.origin(func, cx, pointer) {
        return format!("`{}`", cx[symbol].name);
    }
    let root = aliases.root(func, pointer);
    match (func.value_names.get(&root), func[root].op) {
        (Some(name), _) => format!("`{name}`"),
        (None, Op::Param(index)) => format!("argument {}", index + 1),
        (None, _) => format!("the pointer made on line {}", func[root].location.line),
    }
}
