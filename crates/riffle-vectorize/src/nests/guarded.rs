//! Hoists out of a nest the invariant loads that only the test for entering its inner loop keeps there.
//!
//! ```text
//! for (i...) if (n > 0) { h = filter->taps; for (k...) ... }    =>    if (n > 0) h = filter->taps; for (i...) ...
//! ```
//!
//! The scalar optimizer leaves them, since they may fault where the test fails. But a test before the nest can only
//! speak of pointers and counts that are known there.

use std::sync::Arc;

use riffle_ir::analysis::alias::{Aliases, Region};
use riffle_ir::analysis::{Dominators, LoopId, Loops};
use riffle_ir::{Attachments, Block, Builder, Context, Function, Op, Value};

use super::nest::MAX_BLOCKS;
use crate::body::Lanes;

/// Returns whether it moved any, after which the analyses are stale.
pub(super) fn hoist_loads(func: &mut Function, cx: &Context, dominators: &Dominators, loops: &mut Arc<Loops>) -> bool {
    let (mut aliases, mut moves) = (None, Vec::new());
    for id in loops.ids().filter(|&id| !loops[id].is_innermost && loops[id].blocks.len() <= MAX_BLOCKS) {
        let Some(guarded) = guarded_block(func, cx, loops, id) else { continue };
        let is_fixed = |&load: &Value| {
            matches!(func[load].op, Op::Load(_))
                && func[load].is_plain_access()
                && loops.is_invariant(func, id, func[load].args[0])
        };
        let mut loads: Lanes = func[guarded].insts.iter().copied().filter(is_fixed).collect();
        loads.retain(|&mut load| {
            let aliases = aliases.get_or_insert_with(|| Aliases::new(func, cx, dominators.reverse_postorder()));
            let insts = loops[id].blocks.iter().flat_map(|&block| &func[block].insts);
            insts.filter(|&&value| func.writes_memory(cx, value)).all(|&writer| spares(func, cx, aliases, writer, load))
        });
        if !loads.is_empty() {
            moves.push((id, guarded, loads));
        }
    }
    let mut changed = false;
    for (id, guarded, loads) in moves {
        let header = loops[id].header;
        let Some((before, branch)) = loops.ensure_preheader(func, id).zip(func.terminator(header)) else { continue };
        let (join, loading) = (func.split_edge(before, header), func.add_block());
        let [then, otherwise] = if func[header].succs[0] == guarded { [loading, join] } else { [join, loading] };
        let test = func[branch].args[0];
        func.remove_terminator(before);
        Builder::new(func, before).branch(test, then, otherwise);
        Builder::new(func, loading).jump(join);
        for load in loads {
            let (inst, unused) = (func[load].clone(), func.poison(func.ty(load)));
            let (ty, copy) = (inst.ty, Builder::new(func, loading).insert(inst));
            let phi = Builder::new(func, join).phi(ty, &[unused, copy]);
            func.replace(load, phi);
        }
        changed = true;
    }
    if changed {
        func.compact();
    }
    changed
}

/// The way into an inner loop, if the header takes it in every iteration or in none.
fn guarded_block(func: &Function, cx: &Context, loops: &Loops, id: LoopId) -> Option<Block> {
    let header = loops[id].header;
    let [test] = func.matches(func.terminator(header)?, Op::Branch)?;
    let enters = |&block: &Block| {
        func[block].preds.len() == 1
            && loops.innermost(block) == Some(id)
            && matches!(func[block].succs[..], [inner] if loops.depth(inner) > loops[id].depth)
    };
    let guarded = func[header].succs.iter().copied().find(enters)?;
    let may_stop =
        [header, guarded].iter().flat_map(|&block| &func[block].insts).any(|&value| func.may_stop(cx, value));
    (loops.is_invariant(func, id, test) && !may_stop && func[header].succs[0] != func[header].succs[1])
        .then_some(guarded)
}

/// Whether a load never sees what an instruction writes. Scopes hold only within an innermost loop, so they are not asked.
fn spares(func: &Function, cx: &Context, aliases: &Aliases, writer: Value, load: Value) -> bool {
    let unscoped = |access: Value| {
        let region = if func[access].is_plain_access() { Region::of(func, cx, access)? } else { return None };
        Some(if region.metadata.has_scopes() { Region { metadata: Attachments::NONE, ..region } } else { region })
    };
    unscoped(writer)
        .zip(unscoped(load))
        .is_some_and(|(stored, loaded)| !aliases.may_ever_depend(func, cx, stored, loaded))
}
