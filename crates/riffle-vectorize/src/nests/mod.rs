//! Loop nests: the forms in which lanes run across another loop than the innermost, or across a part of one.
//!
//! ```text
//! for (i...) { s = 0; for (k...) s += h[k] * x[i + k]; y[i] = s; }        outer-loop vectorization, which is also
//! for (i... += 16) { s = 0; for (k...) s += h[k] * x[i + k..][..16]; ... }    interchange with strip-mining
//!
//! for (y...) for (x = 0; x < w; x++) ...                                  short rows: interchange the other way, so
//! for (x = 0; x < w; x += 8) for (y...) ...[x..][..8]                     that no row has a set-up of its own
//! ```
//!
//! `nest` says how values differ between lanes, `dependence` how many lanes there may be, and `widen` writes them in a
//! scratch function. `contest` weighs that against the loop vectorizer's best for the inner loops, and `splice` puts the
//! winner in front of the source's nest. The same steps serve a lone loop that loads what it stored a few iterations
//! before: those iterations become the lanes of a vector that is carried round. Such loops may first be split by
//! `distribute`, and `rolled` prices short loops against their unrolled forms. `forks` masks branches that differ between
//! lanes, and `tiles` unrolls the inner loop of a transposition.

mod contest;
mod dependence;
mod distribute;
mod forks;
mod guarded;
mod nest;
mod price;
mod rolled;
mod slices;
mod splice;
mod tiles;
mod widen;

use contest::{Candidate, Verdict};
use nest::Nest;
pub(crate) use price::packed_cycles;
use riffle_ir::analysis::affine::Affine;
use riffle_ir::analysis::{LoopId, Loops};
use riffle_ir::{Block, Context, CostModel, Flags, Function, Op, Remark, Value};
pub use rolled::{function_cycles, worth_rolling};

use crate::Options;
use crate::loops::Forecaster;

const PASS: &str = "loop-vectorize";
/// A nest in which any loop has one of these is left to the loop vectorizer, which obeys them.
const HINTS: [&str; 3] = ["llvm.loop.vectorize.enable", "llvm.loop.vectorize.width", "llvm.loop.isvectorized"];

/// Gives each nest its cheapest form, short of vectorizing innermost loops; returns whether it changed any.
pub fn vectorize_nests(
    func: &mut Function,
    cx: &Context,
    model: &dyn CostModel,
    options: &Options,
    remarks: &mut Vec<Remark>,
) -> bool {
    if func.layout.len() < 2 || model.vector_bits() == 0 || func.prefers_size() {
        return false;
    }
    distribute::run(func, cx, model, options, remarks) | widen_nests(func, cx, model, options, remarks)
}

fn is_hinted(func: &Function, cx: &Context, block: Block) -> bool {
    let has = |branch: Value, hint: &str| cx.metadata.loop_hint(func[branch].metadata, hint).is_some();
    func.terminator(block).is_some_and(|branch| HINTS.iter().any(|hint| has(branch, hint)))
}

fn widen_nests(
    func: &mut Function,
    cx: &Context,
    model: &dyn CostModel,
    options: &Options,
    remarks: &mut Vec<Remark>,
) -> bool {
    let (mut dominators, mut loops) = func.dominators_and_loops();
    let has_hoisted = guarded::hoist_loads(func, cx, &dominators, &mut loops);
    if has_hoisted {
        (dominators, loops) = func.dominators_and_loops();
    }
    // In this order a nest's results get their phis before any new code can use them.
    let is_candidate =
        |id: LoopId| !loops[id].is_innermost || loops[id].blocks.len() == 1 && reloads_soon(func, loops[id].header);
    let headed = |&block| loops.innermost(block).filter(|&id| loops[id].header == block && is_candidate(id));
    let nests: Vec<LoopId> = dominators.reverse_postorder().iter().filter_map(headed).collect();
    if nests.is_empty() {
        return has_hoisted;
    }
    // The nests inside another go first.
    let mut order = Vec::new();
    let mut open: Vec<LoopId> = Vec::new();
    for id in nests {
        while open.last().is_some_and(|&around| !loops.contains(around, loops[id].header)) {
            order.extend(open.pop());
        }
        open.push(id);
    }
    order.extend(open.into_iter().rev());
    let (mut facts, mut changed) = (None, Vec::<LoopId>::new());
    for id in order {
        let has_changed = changed.last().is_some_and(|&inner| loops.contains(id, loops[inner].header));
        if has_changed || loops[id].blocks.iter().any(|&block| is_hinted(func, cx, block)) {
            continue;
        }
        let facts = facts.get_or_insert_with(|| Forecaster::new(func, cx, model, options, &dominators));
        for lanes in [Some(id), only_inner(&loops, id)].into_iter().flatten() {
            let nest = Nest::new(func, cx, &loops, &dominators, &facts.uses, id, lanes);
            let Some(mut candidate) =
                nest.and_then(|nest| Candidate::new(&nest, cx, model, &facts.aliases, &facts.uses))
            else {
                continue;
            };
            for level in &mut candidate.levels {
                if loops[level.id].is_innermost {
                    level.vectorized = facts.forecast(func, &loops, level.id);
                }
            }
            let Some(verdict) = candidate.judge(options.force_width.is_some()) else { continue };
            let location =
                func.terminator(loops[id].latches[0]).map(|branch| func[branch].location).unwrap_or_default();
            if candidate.rewrite.apply(func, &mut loops, id).is_none() {
                continue;
            }
            facts.aliases.affine = Default::default();
            changed.push(id);
            // What vectors do not speed up is seldom run now, and so not worth unrolling either.
            for level in
                candidate.levels.iter().filter(|level| lanes == id && (level.id == id || level.vectorized.is_none()))
            {
                if let Some(branch) = func.terminator(loops[level.id].latches[0]) {
                    func[branch].flags |= Flags::REMAINDER;
                }
            }
            if options.remarks {
                let message = describe(&candidate, &verdict);
                remarks.push(Remark {
                    pass: PASS,
                    function: func.symbol,
                    location,
                    applied: true,
                    message,
                    plans: candidate.weighed,
                });
            }
            break;
        }
    }
    if !changed.is_empty() {
        func.remove_unreachable_blocks();
        func.remove_dead_code(cx);
    }
    has_hoisted || !changed.is_empty()
}

/// Whether a block's one store lies a few elements from one of its loads.
fn reloads_soon(func: &Function, block: Block) -> bool {
    let (insts, mut affine) = (&func[block].insts, Affine::default());
    let mut stores = insts.iter().filter(|&&value| matches!(func[value].op, Op::Store(_)));
    let (Some(&store), None) = (stores.next(), stores.next()) else { return false };
    let (ty, pointer) = (func.ty(func[store].args[0]), func[store].args[1]);
    let mut loads = insts.iter().filter(|&&load| matches!(func[load].op, Op::Load(_)) && func.ty(load) == ty);
    loads.any(|&load| {
        let distance = affine.of(func, pointer).distance_from(&affine.of(func, func[load].args[0]));
        distance.is_some_and(|bytes| (2..=dependence::MAX_CARRIED).contains(&(bytes / i64::from(ty.bytes().max(1)))))
    })
}

/// The loop inside another, if there is just one.
fn only_inner(loops: &Loops, id: LoopId) -> Option<LoopId> {
    let mut inner = loops[id].blocks.iter().filter_map(|&block| loops.innermost(block)).filter(|&inner| inner != id);
    let first = inner.next()?;
    inner.all(|other| other == first).then_some(first)
}

fn describe(candidate: &Candidate, &Verdict { before, after, most_trips }: &Verdict) -> String {
    let rewrite = &candidate.rewrite;
    let width = rewrite.stages[0].width;
    let mut text = if rewrite.is_interchanged {
        format!(
            "vectorized short rows, in strips up to {width} wide: {after:.2} cycles a row of 8 in place of {before:.2}"
        )
    } else if candidate.levels.len() == 1 {
        format!(
            "vectorized loop, carrying {width} iterations round: {after:.2} cycles an iteration in place of {before:.2}"
        )
    } else if candidate.is_tiled {
        format!(
            "vectorized outer loop, in tiles of {width} by {width}: {after:.2} cycles an iteration in place of {before:.2}"
        )
    } else {
        format!(
            "vectorized outer loop, {width} iterations a step: {after:.2} cycles an iteration in place of {before:.2}"
        )
    };
    if let Some(most) = most_trips {
        text += &format!(", while the inner loop makes at most {most} trips");
    }
    if !rewrite.test.is_empty() {
        text += "; where its arrays lie is tested first";
    }
    text
}
