//! Shares equal instructions and lifts invariant ones out of loops.
//!
//! Blocks are visited in dominance order. An instruction without effects moves out of as many loops as its inputs allow,
//! unless an equal one is already available there. Values stop moving once a loop has as many as its registers could
//! hold. Constants go on for longer, since the allocator remakes those that do not fit.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;

use super::cfg::Cfg;
use super::sweep::append_position;
use super::{Renaming, is_movable};
use crate::mir::{Block, Extra, Function, Inst, Opcode, Reg, RegKind, Shape};
use crate::{Target, regalloc};

/// The most inputs of an instruction without effects: `tbx` with four tables.
const MOST_INPUTS: usize = 6;
/// A value from further back is not worth its register, and a larger table would not fit the cache.
const MOST_REMEMBERED: usize = 3000;
/// The registers of each class that hoisted values leave to the loop itself.
const RESERVED: u32 = 8;
/// Each lifted value is live throughout its loop, which costs the allocator time in every block.
const MOST_LIFTED: u32 = 256;

#[derive(PartialEq, Eq)]
struct Computation(Opcode, Shape, RegKind, Extra, [Reg; MOST_INPUTS]);

impl Hash for Computation {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.0, self.3, self.4[0], self.4[1], self.4[2]).hash(state);
    }
}

impl Computation {
    fn of(inst: &Inst) -> Option<Computation> {
        let &[def] = inst.defs() else { return None };
        let mut inputs = [Reg::SP; MOST_INPUTS];
        (def.is_virtual() && inst.uses().len() <= MOST_INPUTS && is_movable(inst)).then(|| {
            inputs.iter_mut().zip(inst.uses()).for_each(|(input, &reg)| *input = reg);
            Computation(inst.op, inst.shape, def.kind(), inst.extra, inputs)
        })
    }
}

struct Hoister<'a> {
    cfg: &'a Cfg,
    target: &'a Target,
    /// By register index.
    homes: Vec<Block>,
    /// For each loop and register class, about how many values have been lifted out of it.
    lifted: Vec<[u32; 2]>,
}

pub fn run(func: &mut Function, cfg: &Cfg, target: &Target) {
    if func.layout.len() == 1 {
        return;
    }
    let mut hoister =
        Hoister { cfg, target, homes: vec![func.entry(); func.reg_count], lifted: vec![[0; 2]; cfg.loops.len()] };
    let mut renaming = Renaming::new(func);
    let mut available = FxHashMap::<Computation, Reg>::default();
    available.reserve((func.reg_count / 2).min(MOST_REMEMBERED));
    for rank in 0..func.layout.len() {
        let block = func.layout[rank];
        func.blocks[block].phis.iter().for_each(|phi| hoister.homes[phi.def.index()] = block);
        if available.len() > MOST_REMEMBERED {
            available.clear();
        }
        let mut insts = std::mem::take(&mut func.blocks[block].insts);
        insts.retain_mut(|inst| {
            renaming.apply(inst.uses_mut());
            inst.defs().iter().filter(|def| def.is_virtual()).for_each(|def| hoister.homes[def.index()] = block);
            let Some(computation) = Computation::of(inst) else { return true };
            let def = inst.regs[0];
            let known = available.entry(computation).or_insert(def);
            if *known != def && cfg.dominators.dominates(hoister.homes[known.index()], block) {
                renaming.replace(def, *known);
                return false;
            }
            *known = def;
            let Some(home) = hoister.lift(func, inst, block) else { return true };
            hoister.homes[def.index()] = home;
            let at = append_position(func, home);
            func.blocks[home].insts.insert(at, inst.clone());
            false
        });
        func.blocks[block].insts = insts;
    }
    renaming.apply_to_phis(func);
}

impl Hoister<'_> {
    /// The block outside one or more loops that an instruction should move to.
    fn lift(&mut self, func: &Function, inst: &Inst, block: Block) -> Option<Block> {
        let class = inst.regs[0].class();
        let inputs = || inst.uses().iter().filter(|reg| reg.is_virtual());
        let mut best = None;
        for id in self.cfg.loops_around(block) {
            let before = self.cfg.dominators.idom(self.cfg.loops[id].header)?;
            // What a call that may unwind defines is not there yet at the end of its block.
            let ends_in_call = append_position(func, before) + 1 < func.blocks[before].insts.len();
            let is_late = |home: Block| self.cfg.contains(id, home) || home == before && ends_in_call;
            let is_full = self.lifted[id][class as usize] + RESERVED >= regalloc::register_count(class, self.target);
            if inputs().any(|reg| is_late(self.homes[reg.index()]))
                || func.blocks[before].frequency > func.blocks[best.unwrap_or(block)].frequency
                || self.lifted[id][class as usize] >= MOST_LIFTED
                || is_full && !inst.is_rematerializable()
            {
                break;
            }
            // A value that continues another lifted one most often takes its place.
            self.lifted[id][class as usize] +=
                u32::from(!inputs().any(|reg| reg.class() == class && class != RegKind::Int.class()));
            best = Some(before);
        }
        best
    }
}
