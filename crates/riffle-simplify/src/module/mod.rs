//! The whole module: inlining from the leaves of the call graph up, and the globals that become constant or unused.
//!
//! Functions are sorted into levels, each above all that it mentions, but for cycles. One level is simplified in
//! parallel and reads only finished levels, so the result is the same on any number of threads.

mod arguments;
mod attributes;
mod globals;
mod inheritance;
mod inline;
mod pinned;
mod pointers;
pub mod scopes;
mod splice;

use cranelift_entity::SecondaryMap;
use rayon::prelude::*;
use riffle_ir::{Attr, Context, Function, GlobalKind, Module, Symbol, Value};
use rustc_hash::FxHashSet;

use self::globals::References;
use self::inline::{Calls, Summary};
use crate::blame::blaming;
use crate::flow::sort_blocks;
use crate::loops::checksums;
use crate::peephole::{Snapshot, Stage};
use crate::pipeline::Pipeline;
use crate::{Options, flow, scalars};

/// A function that has been through the first half of the pipeline.
struct Body {
    func: Function,
    /// `None` if it cannot be inlined.
    summary: Option<Summary>,
    /// The calls that whoever inlines this function is to inline as well.
    deferred: Vec<Value>,
    /// Whether it may have scopes that hold only in one loop, from inlining or from the builder.
    has_loop_scopes: bool,
    is_shrunk: bool,
    /// Whether it stays as it came.
    is_final: bool,
    folded: Snapshot,
}

impl Body {
    fn resume(&mut self, cx: &Context, options: &Options, passes: impl FnOnce(&mut Pipeline)) {
        let mut pipeline = Pipeline { folded: std::mem::take(&mut self.folded), func: &mut self.func, cx, options };
        blaming("simplify", pipeline.func.symbol, cx, || passes(&mut pipeline));
        self.folded = pipeline.folded;
    }
}

type Bodies = SecondaryMap<Symbol, Option<std::sync::Arc<Body>>>;

/// Optimises every function that is not `optnone`. Bodies that nothing needs any more are dropped.
pub fn simplify_module(module: &mut Module, options: &Options) {
    let Module { cx, functions } = module;
    let references = References::new(cx, &*functions);
    let levels = references.levels(cx);
    attributes::describe_library(cx);
    globals::find_constants(cx, functions, &references);

    let order: Vec<Symbol> = functions.iter().map(|func| func.symbol).collect();
    let mut waiting: Vec<Function> = std::mem::take(functions);
    waiting.retain(|func| levels[func.symbol] > 0);
    waiting.sort_by_cached_key(|func| std::cmp::Reverse(levels[func.symbol]));
    let mut bodies = Bodies::new();
    while let Some(level) = waiting.last().map(|func| levels[func.symbol]) {
        let batch = waiting.split_off(waiting.partition_point(|func| levels[func.symbol] > level));
        for body in map(options, batch, |func| {
            blaming("simplify", func.symbol, cx, || shrink(func, cx, &bodies, &references, options))
        }) {
            let symbol = body.func.symbol;
            if let GlobalKind::Function { signature, .. } = &mut cx[symbol].kind {
                *signature = body.func.signature.clone();
            }
            bodies[symbol] = Some(body.into());
        }
    }
    complete_remaining_links(cx, &mut bodies, options);

    let mut bodies: Vec<Body> =
        order.into_iter().filter_map(|symbol| std::sync::Arc::into_inner(bodies[symbol].take()?)).collect();
    let references = References::new(cx, bodies.iter().map(|body| &body.func));
    let needed = references.needed(cx);
    bodies.retain(|body| {
        needed.contains(body.func.symbol) && cx[body.func.symbol].linkage != riffle_ir::Linkage::AvailableExternally
    });
    let specialized = arguments::propagate(cx, &mut bodies, &references);
    for body in bodies.iter_mut().filter(|body| !body.is_final) {
        if flow::tables::run(&mut body.func, cx) | checksums::run(&mut body.func, cx) {
            body.resume(cx, options, |pipeline| {
                // The tables needed the context to themselves, so only now can an observer be shown the result.
                pipeline.run("lookup-tables", |_, _| true);
                pipeline.settle(Stage::Early);
            });
            sort_blocks(&mut body.func);
        }
    }
    *functions = map(options, bodies, |mut body| {
        let (is_shrunk, has_loop_scopes) = (body.is_shrunk, body.has_loop_scopes);
        if !body.is_final {
            body.resume(cx, options, |pipeline| {
                if !is_shrunk {
                    pipeline.shrink();
                } else if specialized.contains(pipeline.func.symbol) {
                    pipeline.specialize();
                }
                pipeline.finish(has_loop_scopes);
            });
        }
        body.func
    });
    globals::remove_unused(cx, functions);
}

fn map<T: Send, U: Send>(options: &Options, items: Vec<T>, work: impl Fn(T) -> U + Send + Sync) -> Vec<U> {
    if options.parallel { items.into_par_iter().map(work).collect() } else { items.into_iter().map(work).collect() }
}

/// Inlines what a link has deferred, if nothing has inlined the link after all, as when its address is taken.
fn complete_remaining_links(cx: &Context, bodies: &mut Bodies, options: &Options) {
    let all = || bodies.values().flatten();
    if all().all(|body| body.deferred.is_empty()) {
        return;
    }
    let needed = References::new(cx, all().map(|body| &body.func)).needed(cx);
    let links = || all().filter(|body| !body.deferred.is_empty() && needed.contains(body.func.symbol));
    let inner: FxHashSet<Symbol> =
        links().flat_map(|link| link.deferred.iter().filter_map(|&call| link.func.callee(call))).collect();
    let outermost: Vec<Symbol> = links().map(|link| link.func.symbol).filter(|link| !inner.contains(link)).collect();
    for symbol in outermost {
        let Some(mut link) = bodies[symbol].take().and_then(std::sync::Arc::into_inner) else { continue };
        link.resume(cx, options, |pipeline| {
            inline_calls(pipeline, bodies, Calls::Forced, false);
            pipeline.run("sroa", scalars::run);
        });
        (link.deferred, link.has_loop_scopes, link.is_shrunk) = (Vec::new(), true, false);
        bodies[symbol] = Some(link.into());
    }
}

fn inline_calls(pipeline: &mut Pipeline, bodies: &Bodies, calls: Calls, is_link: bool) -> bool {
    let mut folded = std::mem::take(&mut pipeline.folded);
    let inlined = pipeline.run("inline", |func, cx| inline::run(func, cx, bodies, calls, is_link, &mut folded));
    pipeline.folded = folded;
    inlined
}

fn shrink(mut func: Function, cx: &Context, bodies: &Bodies, references: &References, options: &Options) -> Body {
    if func.signature.attrs.has(Attr::NAKED | Attr::OPTNONE) {
        // An `alwaysinline` callee may be defined nowhere else.
        if !func.signature.attrs.has(Attr::NAKED)
            && inline_calls(&mut Pipeline::new(&mut func, cx, options), bodies, Calls::Forced, false)
        {
            sort_blocks(&mut func);
        }
        return Body {
            func,
            summary: None,
            deferred: Vec::new(),
            has_loop_scopes: false,
            is_shrunk: false,
            is_final: true,
            folded: Snapshot::default(),
        };
    }
    let mentions = references.count(func.symbol);
    let is_link = inline::is_link(&func, cx, mentions);
    func.remove_unreachable_blocks();
    let mut pipeline = Pipeline::new(&mut func, cx, options);
    pipeline.run("sroa", scalars::run);
    let inline = |pipeline: &mut Pipeline, calls: Calls| {
        let inlined = inline_calls(pipeline, bodies, calls, is_link);
        inlined.then(|| pipeline.run("sroa", scalars::run)).is_some()
    };
    let mut first_seen = pipeline.func.values.len();
    let has_inlined = inline(&mut pipeline, Calls::Own);
    let mut has_loop_scopes = has_inlined || scopes::has_marks(pipeline.func, cx);
    for _ in 0..inline::ROUNDS {
        let first_new = pipeline.func.values.len();
        if !has_inlined || !inline(&mut pipeline, Calls::Inherited(std::mem::replace(&mut first_seen, first_new))) {
            break;
        }
    }
    let indirect = inline::indirect_calls(pipeline.func);
    let is_shrunk = !indirect.is_empty() || !inline::can_wait_for_caller(pipeline.func, cx, mentions);
    if is_shrunk {
        pipeline.shrink();
        // A quick shrinking folds nothing, and callers decide by the size.
        if options.quick && mentions > 0 {
            pipeline.settle(Stage::Early);
        }
    }
    if !indirect.is_empty() && inline(&mut pipeline, Calls::Among(&indirect)) {
        has_loop_scopes = true;
        pipeline.shrink();
    }
    for _ in 0..if is_shrunk && !options.quick { pinned::LEVELS } else { 0 } {
        let pinning = pinned::pinning_calls(pipeline.func, bodies);
        if pinning.is_empty() || !inline(&mut pipeline, Calls::Wanted(&pinning)) {
            break;
        }
        has_loop_scopes = true;
        pipeline.shrink();
    }
    let folded = pipeline.folded;
    sort_blocks(&mut func);
    let summary = if mentions == 0 { None } else { Summary::of(&func, cx, mentions) };
    if summary.is_some() {
        if has_loop_scopes {
            scopes::drop_stale(&mut func, cx);
        }
        scopes::add(&mut func, cx);
    }
    if mentions > 0 && !summary.as_ref().is_some_and(Summary::is_always_inlined) {
        attributes::infer(&mut func, cx);
    }
    let deferred = if is_link { inline::deferred_calls(&func, bodies) } else { Vec::new() };
    Body { func, summary, deferred, has_loop_scopes, is_shrunk, is_final: false, folded }
}
