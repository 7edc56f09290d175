//! The one thing that stopped a loop, and what its author could change. Each is made by the analysis that found it.

use riffle_ir::analysis::alias::{Aliases, Origin};
use riffle_ir::{Context, Function, Kind, Location, Op, Symbol, Value, libm};

/// Each `Value` is the function's.
#[derive(Clone, Copy)]
pub(super) enum Missed {
    Disabled,
    Larger,
    Shape,
    Endless,
    TooLarge,
    SideExit(&'static str),
    Instruction(&'static str),
    /// A `memcpy` or the like, which the source may have spelled as an inner loop.
    Block,
    Call(Option<Symbol>),
    /// Of pointers.
    Dependence(Value),
    Overlap(Value, Value),
    Unpriced,
    /// With the share of the cycles that the best vectors would take, if any were worth pricing.
    Unprofitable(Option<f32>),
}

/// What keeps a part of a loop out of vectors, and so may be why they do not pay.
#[derive(Clone, Copy)]
pub(super) enum Hindrance {
    /// Why some accesses keep their order.
    Memory(Missed),
    FloatOrder,
    /// Of a phi.
    Recurrence(Value),
    /// An operation that is a call for each lane.
    Routine(Value),
    /// Of pointers.
    ConditionalStore(Value),
    ConditionalLoad(Value),
    Scattered(Value),
    LikelyShort,
}

/// Names the values of a function as its author knows them.
pub(super) struct Wording<'a> {
    pub func: &'a Function,
    pub cx: &'a Context,
    pub aliases: &'a Aliases,
}

impl Wording<'_> {
    pub fn missed(&self, missed: Missed, hindrance: Option<Hindrance>) -> String {
        match missed {
            Missed::Disabled => "its `llvm.loop` hints or its function's `minsize` forbid it".into(),
            Missed::Larger => "vector code would be larger, and its function has `optsize`: build it with `-O2`".into(),
            Missed::Shape => "it has several ways in or back".into(),
            Missed::Endless => "it has no way out".into(),
            Missed::TooLarge => "its body is too large: split the loop".into(),
            Missed::SideExit(why) => format!("it may leave early or take a slow path, and {why}"),
            Missed::Instruction(what) => format!("it has {what}"),
            Missed::Block => {
                "each iteration copies or fills a block, which is left to `memcpy`, `memmove` or `memset`".into()
            }
            Missed::Call(Some(callee)) => match &*self.cx[callee].name {
                name if libm::is_arithmetic(name) => format!("it calls `{name}`, which has no vector form"),
                name => format!("it calls `{name}`: make that inline, or move it out"),
            },
            Missed::Call(None) => "it calls through a pointer".into(),
            Missed::Dependence(pointer) => {
                format!("what is written to {} may be accessed again too soon", self.object(pointer))
            }
            Missed::Overlap(stored, other) => self.overlap(stored, other, ""),
            Missed::Unpriced => "the target has no vector code for it".into(),
            Missed::Unprofitable(share) => {
                let verdict = match share {
                    None => "too little is left for vectors to do".into(),
                    Some(share @ 1.0..) => format!("with their set-up, vectors would take {share:.2} times its cycles"),
                    Some(share) => format!(
                        "with their set-up, vectors would save {:.0}% of its cycles, too little for their size",
                        100.0 * (1.0 - share)
                    ),
                };
                hindrance.map_or(String::new(), |hindrance| self.hindrance(hindrance) + "; ") + &verdict
            }
        }
    }

    fn hindrance(&self, hindrance: Hindrance) -> String {
        let variable =
            |phi: Value| self.func.value_names.get(&phi).map_or("a value".into(), |name| format!("`{name}`"));
        match hindrance {
            Hindrance::Memory(missed) => self.missed(missed, None),
            Hindrance::FloatOrder => "a float total must keep its order: allow `reassoc`".into(),
            Hindrance::Recurrence(phi) => format!("each iteration waits for {} from the last", variable(phi)),
            Hindrance::Routine(value) => {
                let size = usize::from(self.func.ty(self.func[value].args[0]).kind() == Kind::Double);
                let name = libm::routine_for(self.func[value].op).map_or("a routine", |routine| routine.names[size]);
                format!("`{name}` is a call for each lane")
            }
            Hindrance::ConditionalStore(pointer) => {
                format!(
                    "only some iterations write {}: write it in all, with the old value where need be",
                    self.object(pointer)
                )
            }
            Hindrance::ConditionalLoad(pointer) => {
                format!("only some iterations read {}: read it before the test", self.object(pointer))
            }
            Hindrance::Scattered(pointer) => format!("{} is accessed lane by lane", self.object(pointer)),
            Hindrance::LikelyShort => "a scan of no fixed length inside another loop is likely to be short".into(),
        }
    }

    /// `restrict` cannot tell two parts of one object apart, unless each has a pointer of its own.
    pub fn overlap(&self, stored: Value, other: Value, aside: &str) -> String {
        let [stored, other] = [stored, other].map(|pointer| self.object(pointer));
        if stored == other {
            format!("parts of {stored} may overlap{aside}: give each a `restrict` pointer")
        } else {
            format!("{stored} may overlap {other}{aside}: add `restrict`")
        }
    }

    /// The object that a pointer points into.
    fn object(&self, pointer: Value) -> String {
        let Wording { func, cx, aliases } = self;
        if let Some(Origin::Global(symbol)) = aliases.origin(func, cx, pointer) {
            return format!("`{}`", cx[symbol].name);
        }
        let root = aliases.root(func, pointer);
        match (func.value_names.get(&root), func[root].op) {
            (Some(name), _) => format!("`{name}`"),
            (None, Op::Param(index)) => format!("argument {}", index + 1),
            // With debug information, the reader counts lines in another file.
            (None, _) => match func[root].location {
                Location { line: line @ 1.., debug } if debug.is_none() => format!("the pointer made on line {line}"),
                _ => "a pointer without a name".into(),
            },
        }
    }
}
