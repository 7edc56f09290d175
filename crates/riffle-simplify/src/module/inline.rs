//! Decides which calls to inline: those of small callees, of callees that their arguments make small, and the only
//! call of a local function.
//!
//! Inlining from the leaves up would copy a chain of N `alwaysinline` functions N²/2 times. So a *link*, a function that
//! must itself be inlined at its only call, defers its large callees, and whoever takes in the link takes those in too.

use riffle_ir::analysis::alias::dereferenceable_bytes;
use riffle_ir::{Attr, Block, CallId, Context, Flags, Function, Inst, Linkage, Op, Param, Symbol, Value};
use smallvec::SmallVec;

use super::inheritance::keeps_its_meaning_under;
use super::{Bodies, Body, splice};
use crate::edit::{base_and_offset, is_cold, is_question};
use crate::flow::loop_headers;
use crate::loops::Forest;
use crate::peephole::Snapshot;
use crate::preview::{CALL_COST, Known, Preview, cost};

/// How many levels of the calls that come with inlined code are considered again.
pub const ROUNDS: usize = 2;

/// What a callee may cost beyond the call itself.
const COLD_LIMIT: u32 = 4;
const PLAIN_LIMIT: u32 = 30;
const HINTED_LIMIT: u32 = 50;
const LOOP_LIMIT: u32 = 70;
/// What all the copies of a callee without a hint may add together, outside loops.
const SHARED_GROWTH: u32 = 120;
/// Inlining the only call saves space, but the callee is optimised all over again.
const ONLY_CALL_LIMIT: u32 = 150;
/// A callee without loops of its own may let the caller's loop be vectorized.
const ONLY_CALL_IN_LOOP_LIMIT: u32 = 500;
/// What a callee may cost if inlining may settle a compile-time assertion, or show a check the size of an object.
const QUESTION_LIMIT: u32 = 100;
const ONLY_CALL_QUESTION_LIMIT: u32 = 3000;
/// A link defers the callees that cost more. Smaller ones gain by being folded at each level.
const LINK_LIMIT: u32 = 200;
/// A callee of up to this many times its limit is previewed with its constant arguments.
const PREVIEW_FACTOR: u32 = 12;
/// A caller that has grown by this much takes only what must be inlined or costs nothing.
const MAX_GROWTH: u32 = 20_000;
/// Not even `alwaysinline` makes a function with more values.
const MAX_VALUES: usize = 1 << 20;
/// A callee with a larger frame stays apart, lest a recursive caller need it at every level.
const MAX_FRAME: u64 = 8192;

pub struct Summary {
    pub cost: u32,
    mentions: u32,
    is_local: bool,
    is_discardable: bool,
    is_forced: bool,
    is_large_with_loops: bool,
    has_question: bool,
}

impl Summary {
    /// `None` if the function cannot be inlined.
    pub fn of(func: &Function, cx: &Context, mentions: u32) -> Option<Summary> {
        let (global, attrs) = (&cx[func.symbol], &func.signature.attrs);
        let is_forced = attrs.has(Attr::ALWAYSINLINE);
        if attrs.has(Attr::NOINLINE | Attr::RETURNS_TWICE)
            || global.is_interposable()
            || func.layout.iter().any(|&block| func[block].label.is_some())
        {
            return None;
        }
        let (mut total, mut frame) = (0, 0u64);
        for value in func.insts() {
            let inst = &func[value];
            let is_obstacle = match inst.op {
                Op::Alloca(_) => {
                    frame = frame.saturating_add(dereferenceable_bytes(func, cx, value));
                    inst.block != func.entry().into() || func.bits(inst.args[0]).is_none()
                }
                Op::Call(_) | Op::Invoke(_) => {
                    inst.flags.contains(Flags::MUST_TAIL)
                        || func.callee(value) == Some(func.symbol)
                        || func.call_has(cx, value, Attr::RETURNS_TWICE | Attr::NODUPLICATE)
                }
                Op::Foreign(_) => {
                    func.foreign_name(value).is_some_and(|name| name.contains("address") || name.contains("sponentry"))
                }
                op => matches!(op, Op::VaStart | Op::IndirectBranch),
            };
            if is_obstacle {
                return None;
            }
            total += cost(func, value);
        }
        let is_large_with_loops = total > ONLY_CALL_LIMIT && !loop_headers(func, &func.layout).is_empty();
        let summary = Summary {
            cost: total,
            mentions,
            is_local: global.linkage.is_local(),
            is_discardable: global.linkage.is_discardable() && global.linkage != Linkage::AvailableExternally,
            is_forced,
            is_large_with_loops,
            has_question: has_question(func, cx),
        };
        (is_forced || frame <= MAX_FRAME).then_some(summary)
    }

    fn is_deferred_by_links(&self) -> bool {
        self.is_forced && self.cost > LINK_LIMIT
    }

    pub fn is_always_inlined(&self) -> bool {
        self.is_forced || self.cost <= COLD_LIMIT + CALL_COST
    }
}

fn has_question(func: &Function, cx: &Context) -> bool {
    func.insts().any(|value| is_question(func, cx, value))
}

pub fn is_link(func: &Function, cx: &Context, mentions: u32) -> bool {
    mentions == 1 && func.signature.attrs.has(Attr::ALWAYSINLINE) && cx[func.symbol].linkage.is_discardable()
}

/// The calls that a link has left for its caller to inline, in layout order.
pub(super) fn deferred_calls(link: &Function, bodies: &Bodies) -> Vec<Value> {
    let is_deferred = |&call: &Value| {
        let body = link.callee(call).and_then(|callee| bodies[callee].as_deref());
        body.and_then(|body| body.summary.as_ref()).is_some_and(Summary::is_deferred_by_links)
    };
    link.insts().filter(is_deferred).collect()
}

/// Whether a function is one block that will be inlined whatever becomes of it, and is small or called once.
/// Simplifying it with its caller is then less work than doing so twice.
pub fn can_wait_for_caller(func: &Function, cx: &Context, mentions: u32) -> bool {
    let is_simple = func.layout.len() == 1 && mentions > 0 && cx[func.symbol].linkage.is_discardable();
    let summary = is_simple.then(|| Summary::of(func, cx, mentions)).flatten();
    summary.is_some_and(|summary| summary.cost <= COLD_LIMIT + CALL_COST || summary.is_forced && mentions == 1)
}

/// Which calls to consider.
#[derive(Clone, Copy)]
pub enum Calls<'a> {
    Own,
    /// Those of `alwaysinline` callees.
    Forced,
    /// Those that came with inlined code, which start at this value number.
    Inherited(usize),
    Among(&'a [CallId]),
    /// These, whatever they cost.
    Wanted(&'a [CallId]),
}

/// The calls whose callee folding may yet find, in order of their numbers.
pub fn indirect_calls(func: &Function) -> Vec<CallId> {
    let indirect = |call: Value| match func[call].op {
        Op::Call(id) | Op::Invoke(id) if func.callee(call).is_none() => Some(id),
        _ => None,
    };
    let mut calls: Vec<CallId> = func.insts().filter_map(indirect).collect();
    calls.sort_unstable();
    calls
}

/// Returns whether any call was inlined.
pub(super) fn run(
    func: &mut Function,
    cx: &Context,
    bodies: &Bodies,
    calls: Calls,
    is_link: bool,
    folded: &mut Snapshot,
) -> bool {
    let candidate = |call: Value| {
        let body = bodies[func.callee(call)?].as_deref()?;
        let summary = body.summary.as_ref()?;
        let is_considered = match calls {
            _ if is_link && summary.is_deferred_by_links() => false,
            Calls::Own => true,
            Calls::Forced => summary.is_forced,
            Calls::Inherited(first) => call.as_u32() as usize >= first,
            Calls::Among(listed) | Calls::Wanted(listed) => listed.binary_search(&func[call].op.call()?).is_ok(),
        };
        is_considered.then_some((func.block_of(call)?, call, body, summary))
    };
    let is_call = |inst: &Inst| matches!(inst.op, Op::Call(_) | Op::Invoke(_));
    if let Calls::Inherited(first) = calls
        && !func.values.values().as_slice()[first..].iter().any(is_call)
    {
        return false;
    }
    let mut candidates = SmallVec::<[_; 8]>::new();
    func.insts().filter(|&value| is_call(&func[value])).filter_map(candidate).for_each(|call| candidates.push(call));
    if candidates.is_empty() {
        return false;
    }
    let needs_loops = candidates.iter().any(|(.., summary)| !summary.is_always_inlined());
    let forest = needs_loops.then(|| Forest::as_it_is(func)).flatten();
    let (mut chosen, mut growth) = (SmallVec::<[(Block, Value, &Body); 8]>::new(), 0);
    let mut personality = func.personality;
    let asks = needs_loops && (candidates.iter().any(|(.., summary)| summary.has_question) || has_question(func, cx));
    for (block, call, body, summary) in candidates {
        let is_in_loop = forest.as_ref().is_some_and(|forest| forest.loops.innermost(block).is_some());
        let is_only_call = summary.mentions == 1 && summary.is_local && matches!(calls, Calls::Own);
        let mut limit = limit(func, cx, call, summary, is_in_loop, is_only_call);
        // The callee's question may be about its arguments, and the caller's about the object that it returns.
        if summary.has_question || asks && func.ty(call).is_ptr() {
            limit = limit.max(if is_only_call { ONLY_CALL_QUESTION_LIMIT } else { QUESTION_LIMIT });
        }
        limit += CALL_COST + func[call].args.len() as u32;
        let is_wanted = summary.is_always_inlined()
            || func.call_has(cx, call, Attr::ALWAYSINLINE)
            || growth < MAX_GROWTH
                && (summary.cost <= limit
                    || matches!(calls, Calls::Wanted(_))
                    || summary.cost <= limit.min(LOOP_LIMIT) * PREVIEW_FACTOR
                        && shrinks_to(func, cx, call, body, limit));
        if is_wanted
            && func.values.len() + (growth as usize) < MAX_VALUES
            && is_compatible(func, personality, call, &body.func)
        {
            growth += summary.cost;
            personality = personality.or(body.func.personality);
            chosen.push((block, call, body));
        }
    }
    func.personality = personality;
    splice::inline_all(func, cx, &chosen, folded, |func, deferred| {
        let body = bodies[func.callee(deferred)?].as_deref()?;
        if is_link || func.values.len() >= MAX_VALUES || !is_compatible(func, func.personality, deferred, &body.func) {
            return None;
        }
        func.personality = func.personality.or(body.func.personality);
        Some(body)
    });
    !chosen.is_empty()
}

fn limit(func: &Function, cx: &Context, call: Value, summary: &Summary, is_in_loop: bool, is_only_call: bool) -> u32 {
    let is_cold = func.call_has(cx, call, Attr::COLD | Attr::NORETURN)
        || func.block_of(call).is_some_and(|block| is_cold(func, block));
    let is_hinted = func.call_has(cx, call, Attr::INLINEHINT);
    if is_only_call && !func.call_has(cx, call, Attr::COLD) {
        if is_in_loop && !summary.is_large_with_loops || func.prefers_size() {
            ONLY_CALL_IN_LOOP_LIMIT
        } else {
            ONLY_CALL_LIMIT
        }
    } else if func.prefers_size() && summary.mentions == 1 && summary.is_discardable {
        // Other modules may call it too, and would then keep their copies.
        HINTED_LIMIT
    } else if is_cold || func.prefers_size() {
        COLD_LIMIT
    } else if is_in_loop {
        if is_hinted { LOOP_LIMIT } else { (4 * SHARED_GROWTH / summary.mentions).clamp(PLAIN_LIMIT, LOOP_LIMIT) }
    } else if is_hinted {
        HINTED_LIMIT
    } else {
        (SHARED_GROWTH / summary.mentions).clamp(COLD_LIMIT, PLAIN_LIMIT)
    }
}

/// Whether the call's constant arguments, and its pointers to variables, bring the callee within `limit`.
fn shrinks_to(func: &Function, cx: &Context, call: Value, body: &Body, limit: u32) -> bool {
    let mut preview = Preview::new(&body.func, cx);
    let mut knows_any = false;
    for (&param, &arg) in body.func.params.iter().zip(&func[call].args[1..]) {
        if let Some(bits) = func.bits(arg) {
            preview.set(param, Known { base: None, bits });
            knows_any = true;
        } else if matches!(func[base_and_offset(func, arg).0].op, Op::Alloca(_)) {
            preview.set_variable(param);
            knows_any = true;
        }
    }
    knows_any && preview.walk(&body.func.layout, limit).is_some()
}

fn is_compatible(func: &Function, personality: Option<Symbol>, call: Value, callee: &Function) -> bool {
    let Some(site) = func[call].op.call().map(|id| &func[id].signature) else { return false };
    let declared = &callee.signature;
    let is_alike = |(a, b): (&Param, &Param)| a.ty == b.ty && a.attrs.byval == b.attrs.byval;
    !site.attrs.has(Attr::NOINLINE)
        && !func[call].flags.contains(Flags::MUST_TAIL)
        && personality.zip(callee.personality).is_none_or(|(own, other)| own == other)
        && site.params.len() == declared.params.len()
        && site.params.iter().zip(&declared.params).chain([(&site.result, &declared.result)]).all(is_alike)
        && keeps_its_meaning_under(&declared.attrs, &func.signature.attrs)
}
