//! Live-range splitting for loop phis: lets a phi and its next value share a register when the old value is still needed.
//!
//! Otherwise the allocator would copy the next value on the back edge, which often takes a block and a jump of its own.
//! Here the old value is copied just before the next is made, and its later uses read the copy. If the next value is the
//! old plus a constant, offsets absorb the difference, and uses after the loop subtract it again. If the next value
//! is itself a phi that merges two ways, the copy is made where they part.
//!
//! It needs SSA form and the final order of instructions.
//!
//! ```text
//! %next = add %p, 16          =>    %next = add %p, 16
//! %x = load [%p + 4]                %x = load [%next - 12]
//! ```

use super::cfg::{Cfg, LoopId, pred_index};
use crate::isa::{Effects, Isa};
use crate::mir::{Block, Function, Inst, Reg, Role};

/// A phi whose next value has been made.
#[derive(Clone)]
struct Superseded {
    owner: LoopId,
    block: Block,
    next: Reg,
    /// The constant that was added to make the next value.
    step: Option<i64>,
    copy: Option<Reg>,
    /// Where the ways part that a merging next value comes by.
    fork: Option<Block>,
}

struct Carrier<'a> {
    cfg: &'a Cfg,
    /// By register index: the phi that a value is the next of, and what became of a phi.
    phi_of: Vec<Option<(Reg, LoopId)>>,
    superseded: Vec<Option<Superseded>>,
    /// The blocks that need a copy.
    copying: Vec<Block>,
    /// The copies for the ends of forks: the block, the copy and the phi.
    forking: Vec<(Block, Reg, Reg)>,
}

pub fn run<I: Isa>(func: &mut Function<I>, cfg: &Cfg) {
    if cfg.loops.is_empty() {
        return;
    }
    let mut carrier = Carrier {
        cfg,
        phi_of: vec![None; func.reg_count],
        superseded: vec![None; func.reg_count],
        copying: Vec::new(),
        forking: Vec::new(),
    };
    for (id, data) in cfg.loops.iter().enumerate() {
        let header = &func.blocks[data.header];
        for phi in &header.phis {
            let mut next =
                phi.args.iter().zip(&header.preds).filter(|&(_, &pred)| cfg.contains(id, pred)).map(|(&arg, _)| arg);
            if let Some(first) = next.next().filter(|&first| next.all(|other| other == first)) {
                carrier.phi_of[first.index()] = Some((phi.def, id));
            }
        }
    }
    for rank in 0..func.layout.len() {
        carrier.visit(func, func.layout[rank]);
    }
    carrier.insert_copies(func);
}

impl Carrier<'_> {
    fn visit<I: Isa>(&mut self, func: &mut Function<I>, block: Block) {
        self.note_merges(func, block);
        let mut insts = std::mem::take(&mut func.blocks[block].insts);
        let mut undone = Vec::new();
        for inst in &mut insts {
            if let Some(restated) = self.restated(inst, block) {
                *inst = restated;
            }
            inst.uses_mut().iter_mut().for_each(|reg| self.redirect(func, reg, block, &mut undone));
            for &next in inst.defs().iter().filter(|def| def.is_virtual()) {
                // A tied input that is needed later gets its copy from the allocator.
                if let Some((phi, owner)) = self.phi_of[next.index()]
                    && self.cfg.innermost(block) == Some(owner)
                    && !matches!(inst.role(), Role::Call | Role::LandingPad | Role::Assembly)
                    && inst.constraints().tied.is_empty()
                {
                    let step = if inst.uses() == [phi] { I::constant_step(inst) } else { None };
                    self.superseded[phi.index()] =
                        Some(Superseded { owner, block, next, step, copy: None, fork: None });
                }
            }
        }
        for succ in func.blocks[block].succs.clone() {
            let mut phis = std::mem::take(&mut func.blocks[succ].phis);
            if !phis.is_empty() {
                let index = pred_index(func, block, succ);
                phis.iter_mut().for_each(|phi| self.redirect(func, &mut phi.args[index], block, &mut undone));
            }
            func.blocks[succ].phis = phis;
        }
        let start = usize::from(insts[0].role() == Role::LandingPad);
        if !undone.is_empty() {
            insts.splice(start..start, undone);
        }
        func.blocks[block].insts = insts;
    }

    fn note_merges<I: Isa>(&mut self, func: &Function<I>, block: Block) {
        // A jump with two ways out follows a call, and the way that unwinds would miss the copy.
        let branches = |fork: Block| func.blocks[fork].insts.last().is_some_and(|last| last.role() != Role::Jump);
        for next in func.blocks[block].phis.iter().map(|phi| phi.def) {
            if let Some((phi, owner)) = self.phi_of[next.index()]
                && let Some(fork) = self.cfg.dominators.idom(block)
                && [fork, block].iter().all(|&own| self.cfg.innermost(own) == Some(owner))
                && branches(fork)
            {
                self.superseded[phi.index()] =
                    Some(Superseded { owner, block, next, step: None, copy: None, fork: Some(fork) });
            }
        }
    }

    /// An access or a sum based on a superseded phi, with its constant changed to suit the next value.
    fn restated<I: Isa>(&self, inst: &Inst<I>, block: Block) -> Option<Inst<I>> {
        let old = *inst.uses().last().filter(|reg| reg.is_virtual())?;
        let state = self
            .superseded
            .get(old.index())?
            .as_ref()
            .filter(|state| self.cfg.dominators.dominates(state.block, block))?;
        I::restate(inst, old, state.next, state.step?)
    }

    /// Points a use in `block` away from a phi that has been superseded. `undone` will go at the block's start.
    fn redirect<I: Isa>(&mut self, func: &mut Function<I>, reg: &mut Reg, block: Block, undone: &mut Vec<Inst<I>>) {
        let Some(Some(state)) = reg.is_virtual().then(|| self.superseded.get_mut(reg.index())).flatten() else {
            return;
        };
        if !self.cfg.dominators.dominates(state.block, block) {
            return;
        }
        *reg = match (state.copy, state.step) {
            (Some(copy), _) => copy,
            (_, Some(step)) if !self.cfg.contains(state.owner, block) => {
                let old = func.new_reg(reg.kind());
                undone.push(I::step(old, state.next, -step));
                old
            }
            _ => {
                let copy = *state.copy.insert(func.new_reg(reg.kind()));
                match state.fork {
                    Some(fork) => self.forking.push((fork, copy, *reg)),
                    None => self.copying.push(state.block),
                }
                copy
            }
        };
    }

    fn insert_copies<I: Isa>(mut self, func: &mut Function<I>) {
        for &(fork, copy, phi) in &self.forking {
            // A comparison stays beside its branch, with which it may fuse.
            let insts = &mut func.blocks[fork].insts;
            let compares = insts.iter().nth_back(1).is_some_and(|inst| inst.effects().contains(Effects::WRITES_FLAGS));
            insts.insert(insts.len() - 1 - usize::from(compares), Inst::copy(copy, phi));
        }
        self.copying.sort_unstable();
        self.copying.dedup();
        for &block in &self.copying {
            for inst in std::mem::take(&mut func.blocks[block].insts) {
                let phis =
                    inst.defs().iter().filter_map(|def| *self.phi_of.get(def.is_virtual().then(|| def.index())?)?);
                let copies =
                    phis.filter_map(|(phi, _)| Some(Inst::copy(self.superseded[phi.index()].as_ref()?.copy?, phi)));
                func.blocks[block].insts.extend(copies);
                func.blocks[block].insts.push(inst);
            }
        }
    }
}
