//! Riffle's scalar optimizer: it turns a front end's raw output into the forms that the vectorizer expects.
//!
//! [`simplify_module`] inlines from the leaves of the call graph up, shrinking each function before its callers,
//! and then finishes the functions that remain. `pipeline.rs` lists the passes in their order.

mod approximations;
mod blame;
mod edit;
mod flow;
mod loops;
mod memory;
mod module;
mod object_sizes;
mod peephole;
mod pipeline;
mod preview;
mod queries;
mod reciprocals;
mod roots;
mod scalars;
mod sink;
mod tail_calls;

use riffle_ir::{Block, Context, Function};

pub use crate::blame::Blame;
use crate::loops::Forest;
pub use crate::loops::unroll::deferred as deferred_loops;
pub use crate::module::simplify_module;
pub use crate::peephole::Snapshot;
use crate::peephole::Stage;
pub use crate::queries::answer_queries;

/// Called with a pass's name and the function that it has just run on.
pub type Observer<'a> = &'a (dyn Fn(&'static str, &Function, &Context) + Sync);

#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    /// Whether to use the current `rayon` pool. Otherwise no thread is started.
    pub parallel: bool,
    pub after_pass: Option<Observer<'a>>,
    /// Whether short loops that suit vectors stay rolled, for the caller to price and to pass to [`unroll_deferred`].
    pub defers_unrolling: bool,
    /// Whether every elementary function may be approximated, as if it had `afn`.
    pub approximates: bool,
    /// Whether to run only the passes that the vectorizer needs for a plain loop.
    pub quick: bool,
}

/// Unrolls the [`deferred_loops`] but those with the headers in `kept`, and finishes the function again.
pub fn unroll_deferred(func: &mut Function, cx: &Context, options: &Options, kept: &[Block]) {
    // The scopes of an inlined loop do not outlast it.
    let has_scopes = std::mem::take(&mut func.scopes_span_loops);
    let mut pipeline = pipeline::Pipeline::new(func, cx, options);
    pipeline.unroll_unless(&|header| kept.contains(&header), !kept.is_empty());
    pipeline.finish(has_scopes);
}

/// Unrolls the short loops whose inner loops have become single vector steps.
pub fn unroll_around_steps(func: &mut Function, cx: &Context) {
    if loops::unroll::run(func, cx, &|_| false) {
        func.scopes_span_loops = false;
        clean_up(func, cx, Snapshot::default());
    }
}

/// Versions and splits the loops that the vectorizer would gain from; returns whether there were any.
pub fn specialize_loops(func: &mut Function, cx: &Context) -> bool {
    loops::specialize::run(&mut pipeline::Pipeline::new(func, cx, &Options::default()))
}

/// Folds what has changed `since`, numbers values, removes dead code and joins blocks.
/// It leaves the choice of vector instructions alone.
pub fn clean_up(func: &mut Function, cx: &Context, mut since: Snapshot) {
    func.compact();
    peephole::run(func, cx, Stage::Vectorized, &mut since);
    flow::join_blocks(func, cx);
    if loops::dispatch::run(func) {
        func.remove_dead_code(cx);
    }
    func.reclaim_ids();
}

/// As [`clean_up`], but it folds nothing.
pub fn sweep_up(func: &mut Function, cx: &Context) {
    func.compact();
    func.remove_unreachable_blocks();
    func.remove_dead_code(cx);
    flow::join_blocks(func, cx);
}

/// A pass on one function. It returns whether it found something to do.
pub type Pass = fn(&mut Function, &Context) -> bool;

macro_rules! passes {
    ($($name:literal => $pass:expr),* $(,)?) => {
        &[$(($name, |func, cx| {
            func.remove_unreachable_blocks();
            let pass: Pass = $pass;
            pass(func, cx)
        })),*]
    };
}

/// The passes one by one, under the names of their nearest relatives in LLVM.
pub const PASSES: &[(&str, Pass)] = passes![
    "sroa" => scalars::run,
    "instcombine" => |func, cx| peephole::run(func, cx, Stage::Late, &mut Snapshot::default()),
    "simplifycfg" => |func, cx| flow::run(func, cx, flow::Selects::All),
    "jump-threading" => |func, cx| flow::threading::run(func, cx, flow::threading::Evidence::Conditions),
    "gvn" => memory::loads::run,
    "memcpyopt" => memory::constants::run,
    "dse" => memory::stores::run,
    "lower-constant-intrinsics" => object_sizes::run,
    "sink" => sink::run,
    "partially-inline-libcalls" => roots::run,
    "tailcallelim" => tail_calls::run,
    "loop-rotate" => |func, cx| Forest::new(func, cx).is_some_and(|forest| loops::rotate::run(func, cx, &forest)),
    "licm" => |func, cx| Forest::new(func, cx).is_some_and(|mut forest| loops::invariants::run(func, cx, &mut forest)),
    "indvars" => |func, cx| Forest::new(func, cx).is_some_and(|forest| loops::meetings::run(func, &forest) | loops::widen::run(func, &forest)),
    "loop-idiom" => |func, cx| Forest::new(func, cx).is_some_and(|forest| loops::idioms::run(func, cx, &forest)),
    "loop-flags" => |func, cx| {
        Forest::new(func, cx).is_some_and(|forest| {
            loops::flags::assume_continuing(func, &forest) | loops::flags::narrow(func, cx, &forest) || loops::flags::exit_when_settled(func, cx, &forest) || loops::extremes::run(func, &forest)
        })
    },
    "loop-records" => |func, cx| Forest::new(func, cx).is_some_and(|forest| loops::records::run(func, cx, &forest)),
    "reciprocals" => reciprocals::run,
    "loop-peel" => |func, cx| Forest::new(func, cx).is_some_and(|forest| loops::peel::run(func, cx, &forest)),
    "simple-loop-unswitch" => |func, cx| {
        Forest::new(func, cx).is_some_and(|forest| loops::versions::run(func, cx, &forest))
    },
    "loop-versioning" => specialize_loops,
    "loop-unroll-full" => |func, cx| loops::unroll::run(func, cx, &|_| false),
];
