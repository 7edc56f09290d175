//! Loop-invariant code motion: moves what a loop computes or loads again and again to its preheader, and keeps a memory
//! location that only it updates in a register. It needs preheaders, dominators and alias analysis. Inner loops go
//! first, so an invariant climbs as far as it can.
//!
//! ```text
//! for (...) a[i] = *p * k;    =>    t = *p * k; for (...) a[i] = t;
//! ```

mod promote;
mod regroup;

use std::cell::OnceCell;

use riffle_ir::analysis::alias::{Aliases, Region};
use riffle_ir::analysis::{LoopId, Uses};
use riffle_ir::{Block, Builder, Context, Flags, Function, MemoryEffects, Op, Type, Value};

use super::Forest;
use crate::edit;
use crate::memory::LazyAliases;
use crate::preview::cost;

/// From a larger loop only what runs in every iteration is hoisted, since each hoisted value takes a register.
const MAX_SPECULATING_COST: u32 = 120;
/// How many invariant terms are taken out of one sum.
const MAX_REGROUPINGS: usize = 3;
/// How many questions about aliasing one loop may ask.
const MAX_QUESTIONS: usize = 4096;

#[derive(Clone, Copy, PartialEq)]
enum Among {
    Writes,
    Accesses,
}

struct Motion<'a> {
    func: &'a mut Function,
    cx: &'a Context,
    forest: &'a Forest,
    aliases: &'a mut LazyAliases,
    uses: &'a OnceCell<Uses>,
    /// The stack slots that stand for promoted locations.
    slots: &'a mut Vec<Value>,
    id: LoopId,
    preheader: Block,
    /// The loop's instructions that read or write memory, and those that write.
    accesses: Vec<Value>,
    writes: Vec<Value>,
    may_stop: bool,
    /// The lowest block that every path to an exit or to the latch passes.
    last_certain: Block,
    questions: usize,
}

/// Returns whether anything moved. The forest stays up to date.
pub fn run(func: &mut Function, cx: &Context, forest: &mut Forest) -> bool {
    let (mut aliases, uses, mut slots, mut changed) = (LazyAliases::default(), OnceCell::new(), Vec::new(), false);
    let mut exit_stores = Vec::new();
    for id in forest.loops.ids() {
        let (Some(preheader), Some(latch)) = (forest.preheader(func, id), forest.loops.latch(id)) else { continue };
        let (mut accesses, mut writes, mut size) = (Vec::new(), Vec::new(), 0);
        let mut may_stop = forest.loops[id].is_innermost && forest.may_spin_inside(func, id);
        forest.insts(func, id).for_each(|value| {
            let inst = &func[value];
            if size <= MAX_SPECULATING_COST {
                size += cost(func, value);
            }
            if !inst.op.is_pure() || inst.flags.contains(Flags::STRICT) {
                let effects = func.memory_effects(cx, value);
                if !effects.is_empty() && !inst.address().is_some_and(|address| slots.contains(&address)) {
                    accesses.push(value);
                    writes.extend(effects.intersects(MemoryEffects::WRITE).then_some(value));
                }
                may_stop = may_stop || func.may_stop(cx, value);
            }
        });
        let mut motion = Motion {
            writes,
            may_stop,
            last_certain: forest
                .loops
                .exits(func, id)
                .fold(latch, |common, (from, _)| forest.dominators.common(common, from)),
            accesses,
            func,
            cx,
            forest,
            aliases: &mut aliases,
            uses: &uses,
            slots: &mut slots,
            id,
            preheader,
            questions: 0,
        };
        changed |= motion.hoist_all(latch, size <= MAX_SPECULATING_COST);
        if forest.loops[id].is_innermost {
            motion.promote_all(&mut exit_stores);
        }
    }
    if !slots.is_empty() {
        promote::store_on_exits(func, exit_stores);
        crate::scalars::run(func, cx);
        if let Some(renewed) = Forest::as_it_is(func) {
            *forest = renewed;
        }
    }
    changed || !slots.is_empty()
}

impl Motion<'_> {
    fn is_invariant(&self, value: Value) -> bool {
        self.forest.loops.is_invariant(self.func, self.id, value)
    }

    fn hoist_all(&mut self, latch: Block, speculates: bool) -> bool {
        let (forest, id, mut changed) = (self.forest, self.id, false);
        for &block in forest.loops[id].blocks.iter().filter(|&&block| forest.loops.innermost(block) == Some(id)) {
            let is_preheader =
                matches!(self.func[block].succs[..], [next] if forest.loops.depth(next) > forest.loops[id].depth);
            if !speculates && !forest.dominators.dominates(block, latch) && !is_preheader {
                continue;
            }
            let is_header = block == forest.loops[self.id].header;
            let mut is_certain = is_header
                || !self.may_stop
                    && forest.loops[self.id].is_innermost
                    && forest.dominators.dominates(block, self.last_certain);
            // The alias analysis, if it is made now, must see the whole block.
            let mut insts = self.func[block].insts.clone();
            insts.retain(|&value| {
                is_certain &= !self.may_stop || !self.func.may_stop(self.cx, value);
                let args = &self.func[value].args;
                let invariants = args.iter().filter(|&&arg| self.is_invariant(arg)).count();
                if invariants == 0 && !args.is_empty() {
                    return true;
                }
                let moves = invariants == args.len() && self.can_hoist(value, is_certain);
                if moves {
                    Builder::new(self.func, self.preheader).place(value);
                }
                changed |= moves || (0..MAX_REGROUPINGS).take_while(|_| self.regroup(value).is_some()).count() > 0;
                changed |= !moves && self.seed_products(value).is_some();
                !moves
            });
            self.func[block].insts = insts;
        }
        changed
    }

    fn can_hoist(&mut self, value: Value, is_certain: bool) -> bool {
        let inst = &self.func[value];
        match inst.op {
            Op::Load(_) if inst.is_plain_access() && !self.slots.contains(&inst.args[0]) => {
                let is_safe = is_certain || edit::is_readable(self.func, self.cx, inst.args[0], inst.ty);
                let moves = is_safe && !self.is_fed(value, &[]);
                if moves && !is_certain {
                    edit::speculate_load(self.func, value);
                }
                moves
            }
            Op::Call(_) | Op::Foreign(_) => {
                is_certain && inst.ty != Type::VOID && self.func.memory_effects(self.cx, value).is_empty()
            }
            op => self.func.is_speculatable(value) || is_certain && op.is_pure() && !inst.flags.contains(Flags::STRICT),
        }
    }

    /// Whether a write in the loop, other than the `excused`, may change what `load` reads.
    fn is_fed(&mut self, load: Value, excused: &[Value]) -> bool {
        let cx = self.cx;
        self.any_depends(load, Among::Writes, excused, |aliases, func, other, region| {
            aliases.may_feed(func, cx, other, region)
        })
    }

    /// Whether `depends` holds for one of the loop's instructions, other than the `excused`, and the bytes of `access`.
    fn any_depends(
        &mut self,
        access: Value,
        among: Among,
        excused: &[Value],
        depends: impl Fn(&mut Aliases, &Function, Value, Region) -> bool,
    ) -> bool {
        let (func, cx) = (&*self.func, self.cx);
        let region = if self.forest.loops[self.id].is_innermost && func.scopes_span_loops {
            Region::of(func, cx, access)
        } else {
            edit::unscoped_region(func, cx, access)
        };
        let others = if among == Among::Writes { &self.writes } else { &self.accesses };
        others.iter().filter(|other| !excused.contains(other)).any(|&other| {
            self.questions += 1;
            self.questions > MAX_QUESTIONS
                || region.is_none_or(|region| depends(self.aliases.get(func, cx), func, other, region))
        })
    }
}
