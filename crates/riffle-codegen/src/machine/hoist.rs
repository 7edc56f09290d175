//! Global value numbering and loop-invariant code motion, on machine IR.
//!
//! Blocks are visited in dominance order. An instruction without effects moves out of as many loops as its inputs allow,
//! unless an equal one is already available there. Values stop moving once a loop has as many as its registers could
//! hold. Constants go on for longer, since the allocator remakes those that do not fit.
//!
//! It needs SSA form, loops and block frequencies. Selection makes each constant beside its user, so this is what puts
//! them before a loop:
//!
//! ```text
//! loop:  %k = mov 255             =>           %k = mov 255
//!        %y = mul %x, %k                loop:  %y = mul %x, %k
//! ```

use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;

use super::Renaming;
use super::cfg::Cfg;
use super::sweep::append_position;
use crate::isa::{Effects, Isa};
use crate::mir::{Block, Function, Inst, Reg, RegClass, RegKind, Role};

/// The most inputs of an instruction that is shared or lifted.
const MOST_INPUTS: usize = 6;
/// A value from further back is not worth its register, and a larger table would not fit the cache.
const MOST_REMEMBERED: usize = 3000;
/// The registers of each class that hoisted values leave to the loop itself, unless that is over a third of them.
const RESERVED: u32 = 8;
/// Each lifted value is live throughout its loop, which costs the allocator time in every block.
const MOST_LIFTED: u32 = 256;

#[derive(PartialEq, Eq)]
struct Computation<I: Isa>(I::Opcode, I::Shape, RegKind, I::Extra, [Reg; MOST_INPUTS]);

impl<I: Isa> Hash for Computation<I> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.0, self.3, self.4[0], self.4[1], self.4[2]).hash(state);
    }
}

impl<I: Isa> Computation<I> {
    fn of(inst: &Inst<I>) -> Option<Computation<I>> {
        let &[def] = inst.defs() else { return None };
        let mut inputs = [Reg::SP; MOST_INPUTS];
        // An undefined value needs no register while it has only one reader.
        let is_worthwhile = inst.role() != Role::Undef;
        (def.is_virtual() && inst.uses().len() <= MOST_INPUTS && inst.is_movable() && is_worthwhile).then(|| {
            inputs.iter_mut().zip(inst.uses()).for_each(|(input, &reg)| *input = reg);
            Computation(inst.op, inst.shape, def.kind(), inst.extra, inputs)
        })
    }
}

struct Hoister<'a, I: Isa> {
    cfg: &'a Cfg,
    target: &'a I,
    /// By register index.
    homes: Vec<Block>,
    /// For each loop and register class, about how many values have been lifted out of it.
    lifted: Vec<[u32; RegClass::COUNT]>,
}

pub fn run<I: Isa>(func: &mut Function<I>, cfg: &Cfg, target: &I) {
    if func.layout.len() == 1 {
        return;
    }
    let mut hoister = Hoister {
        cfg,
        target,
        homes: vec![func.entry(); func.reg_count],
        lifted: vec![[0; RegClass::COUNT]; cfg.loops.len()],
    };
    let mut renaming = Renaming::new(func);
    let mut available = FxHashMap::<Computation<I>, Reg>::default();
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
            let at = landing_position(func, home, inst).unwrap_or_else(|| append_position(func, home));
            func.blocks[home].insts.insert(at, inst.clone());
            false
        });
        func.blocks[block].insts = insts;
    }
    renaming.apply_to_phis(func);
}

/// Where a lifted instruction goes in its new block. If the branch there reads the flags, that is before they are set
/// whenever arithmetic would disturb them. `None` if its inputs are not ready by then.
fn landing_position<I: Isa>(func: &Function<I>, block: Block, inst: &Inst<I>) -> Option<usize> {
    let (insts, end) = (&func.blocks[block].insts, append_position(func, block));
    if !I::ARITHMETIC_CLOBBERS_FLAGS || !insts[end].effects().contains(Effects::READS_FLAGS) {
        return Some(end);
    }
    let flag_effects = |other: &Inst<I>| other.effects() & (Effects::READS_FLAGS | Effects::WRITES_FLAGS);
    let writer = insts[..end].iter().rposition(|other| flag_effects(other) == Effects::WRITES_FLAGS)?;
    let is_needed = |other: &Inst<I>| {
        other.effects().contains(Effects::BARRIER) || other.defs().iter().any(|def| inst.uses().contains(def))
    };
    if !insts[writer..end].iter().any(is_needed) {
        return Some(writer);
    }
    (!inst.effects().contains(Effects::CLOBBERS_FLAGS)).then_some(end)
}

impl<I: Isa> Hoister<'_, I> {
    /// The block outside one or more loops that an instruction should move to.
    fn lift(&mut self, func: &Function<I>, inst: &Inst<I>, block: Block) -> Option<Block> {
        let class = inst.regs[0].class();
        let inputs = || inst.uses().iter().filter(|reg| reg.is_virtual());
        let (registers, mut best) = (self.target.register_count(class), None);
        for id in self.cfg.loops_around(block) {
            let before = self.cfg.dominators.idom(self.cfg.loops[id].header)?;
            // What a call that may unwind defines is not there yet at the end of its block.
            let ends_in_call = append_position(func, before) + 1 < func.blocks[before].insts.len();
            let is_late = |home: Block| self.cfg.contains(id, home) || home == before && ends_in_call;
            let is_full = self.lifted[id][class as usize] + RESERVED.min(registers / 3) >= registers;
            if inputs().any(|reg| is_late(self.homes[reg.index()]))
                || func.blocks[before].frequency > func.blocks[best.unwrap_or(block)].frequency
                || self.lifted[id][class as usize] >= MOST_LIFTED
                || landing_position(func, before, inst).is_none()
                || is_full && !inst.is_rematerializable()
            {
                break;
            }
            // A value that continues another lifted one most often takes its place.
            self.lifted[id][class as usize] +=
                u32::from(!inputs().any(|reg| reg.class() == class && class != RegClass::Int));
            best = Some(before);
        }
        best
    }
}
