//! Answers `llvm.objectsize`, on which the checks of `_FORTIFY_SOURCE` rest: the bytes from a pointer to the end of
//! its object. It runs once inlining and unrolling are over.
//!
//! The pointers that are asked about are traced back through offsets, selects and phis to their objects (`sources`).
//! A forward pass over that graph then gives each an answer: constant `bounds`, or, where the question allows it, a
//! size and an offset that `shadows` computes beside the pointer at run time.

mod bounds;
mod shadows;
mod sources;

use riffle_ir::{Context, Function, Op, Type, Value};

use self::sources::Graph;

/// Which way an answer that is not exact may err.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Bound {
    Upper,
    Lower,
}

impl Bound {
    fn of(func: &Function, question: Value) -> Bound {
        if func.bits(func[question].args[1]) == Some(1) { Bound::Lower } else { Bound::Upper }
    }

    /// The answer that says nothing.
    fn unknown(self) -> i128 {
        if self == Bound::Upper { -1 } else { 0 }
    }
}

pub fn run(func: &mut Function, cx: &Context) -> bool {
    let questions: Vec<Value> = func.insts().filter(|&value| func[value].op == Op::ObjectSize).collect();
    if questions.is_empty() {
        return false;
    }
    let allows_run_time =
        |&question: &Value| func.bits(func[question].args[3]) == Some(1) && func.ty(question) == Type::I64;
    let (dynamic, constant): (Vec<Value>, Vec<Value>) = questions.into_iter().partition(allows_run_time);
    let [dynamic_graph, constant_graph] = [&dynamic, &constant].map(|questions| Graph::behind(func, cx, questions));
    bounds::answer(func, &constant_graph, &constant);
    shadows::answer(func, &dynamic_graph, &dynamic);
    func.compact();
    true
}
