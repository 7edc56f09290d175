//! Auto-increment addressing: folds the stepping of a pointer into a load or store that uses it, as a pre- or post-index.
//!
//! The access then overwrites the old pointer, so the fold is made only if the old pointer is used nowhere outside the
//! block, and its later uses within it can be restated as offsets from the new one.
//!
//! It needs SSA form and the loops.
//!
//! ```text
//! %x = ldr [%p]
//! %q = add %p, 16    =>    %x, %q = ldr [%p], 16
//! ```

use riffle_codegen::machine::cfg::Cfg;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::Target;
use crate::cpu::Cpu;
use crate::isa::{Effects, Instruction};
use crate::mir::{Address, Block, BlockData, Extra, Function, Inst, Opcode, Reg, RegKind, Shape};

/// The most uses of a pointer that is considered.
const MOST_USES: usize = 40;
/// How many instructions are searched for the definition of a step that is no constant.
const FARTHEST_STEP: usize = 320;

/// What is known of each register, by index.
#[derive(Clone, Copy, Default)]
struct Usage {
    count: u32,
    loop_depth: u8,
    /// The last block in which it is the base of an access.
    base_in: Option<Block>,
}

pub fn run(func: &mut Function, cfg: &Cfg, target: &Target) {
    if !func.blocks.values().flat_map(|data| &data.insts).any(|inst| step_of(inst).is_some()) {
        return;
    }
    let mut usage = vec![Usage::default(); func.reg_count];
    for &block in &func.layout {
        let data = &func.blocks[block];
        for phi in &data.phis {
            usage[phi.def.index()].loop_depth = data.loop_depth;
            phi.args.iter().for_each(|arg| usage[arg.index()].count += 1);
        }
        for inst in &data.insts {
            inst.defs()
                .iter()
                .filter(|def| def.is_virtual())
                .for_each(|def| usage[def.index()].loop_depth = data.loop_depth);
            inst.uses().iter().filter(|reg| reg.is_virtual()).for_each(|reg| usage[reg.index()].count += 1);
            base_of(inst).into_iter().for_each(|(base, _)| usage[base.index()].base_in = Some(block));
        }
    }
    let mut users = FxHashMap::default();
    for rank in (0..func.layout.len()).rev() {
        let block = func.layout[rank];
        raise_steps(func, cfg, &usage, block);
        let BlockData { insts, loop_depth, .. } = &mut func.blocks[block];
        Folder { insts, usage: &mut usage, users: &mut users, loop_depth: *loop_depth, cpu: target.cpu }.fold_all();
    }
}

/// Moves each step of a pointer whose only other use is an access earlier in the loop up to that access's block.
fn raise_steps(func: &mut Function, cfg: &Cfg, usage: &[Usage], block: Block) {
    let Some(id) = cfg.innermost(block).filter(|&id| cfg.loops[id].header != block) else { return };
    let destination = |inst: &Inst| {
        let Some(Step::By(-256..256)) = step_of(inst) else { return None };
        let Usage { count: 2, base_in: Some(above), .. } = usage[inst.regs[1].index()] else { return None };
        (above != block && cfg.innermost(above) == Some(id) && cfg.dominators.dominates(above, block)).then_some(above)
    };
    let raised: Vec<Inst> = func.blocks[block].insts.extract_if(.., |inst| destination(inst).is_some()).collect();
    for inst in raised {
        let Some(above) = destination(&inst) else { continue };
        let insts = &mut func.blocks[above].insts;
        let access = insts.iter().position(|access| access.uses().contains(&inst.regs[1]));
        insts.insert(access.map_or(0, |at| at + 1), inst);
    }
}

#[derive(Clone, Copy)]
enum Step {
    By(i64),
    ByRegister(Reg),
}

impl Step {
    fn constant(self) -> Option<i64> {
        if let Step::By(step) = self { Some(step) } else { None }
    }
}

/// The step of `new = old + step`.
fn step_of(inst: &Inst) -> Option<Step> {
    if inst.shape != Shape::X || !inst.regs.iter().all(|reg| reg.is_virtual()) {
        return None;
    }
    match (inst.op, inst.extra) {
        (Opcode::Add, Extra::Imm(step)) => Some(Step::By(step)),
        (Opcode::Sub, Extra::Imm(step)) => Some(Step::By(-step)),
        (Opcode::Add, Extra::None) => Some(Step::ByRegister(inst.regs[2])),
        _ => None,
    }
}

/// The base and offset of a load or store that does not also store its base.
fn base_of(inst: &Inst) -> Option<(Reg, i64)> {
    let (Address::Offset(offset), (&base, others)) = (inst.extra.address()?, inst.regs.split_last()?) else {
        return None;
    };
    let is_plain = inst.effects() == Effects::LOAD || inst.effects() == Effects::STORE;
    (is_plain && base.is_virtual() && !others.contains(&base)).then_some((base, offset.into()))
}

struct Folder<'a> {
    insts: &'a mut Vec<Inst>,
    usage: &'a mut [Usage],
    /// The positions in this block that use each pointer.
    users: &'a mut FxHashMap<Reg, SmallVec<[usize; 4]>>,
    loop_depth: u8,
    cpu: Cpu,
}

impl Folder<'_> {
    fn fold_all(&mut self) {
        let mut pending: Vec<usize> = (0..self.insts.len()).rev().filter(|&at| self.steps_a_base(at)).collect();
        if pending.is_empty() {
            return;
        }
        self.users.clear();
        for &at in &pending {
            self.users.extend(self.insts[at].regs[..2].iter().map(|&reg| (reg, SmallVec::new())));
        }
        for (at, inst) in self.insts.iter().enumerate() {
            for reg in inst.uses().iter().filter(|reg| reg.kind() == RegKind::Int) {
                self.users.get_mut(reg).into_iter().for_each(|users| users.push(at));
            }
        }
        while let Some(at) = pending.pop() {
            self.fold(at, &mut pending);
        }
        self.insts.retain(|inst| inst.op != Opcode::Undef || !inst.regs.is_empty());
    }

    fn steps_a_base(&self, at: usize) -> bool {
        step_of(&self.insts[at]).is_some()
            && self.insts[at].regs[..2].iter().any(|reg| self.usage[reg.index()].base_in.is_some())
    }

    /// Tries to fold the sum at `at`. Sums that it restates are tried again.
    fn fold(&mut self, at: usize, pending: &mut Vec<usize>) -> Option<()> {
        let step = step_of(&self.insts[at])?;
        let (new, old) = (self.insts[at].regs[0], self.insts[at].regs[1]);
        let (users, usage) = (self.users.get(&old)?, self.usage[old.index()]);
        if users.len() != usage.count as usize || users.len() > MOST_USES || usage.loop_depth != self.loop_depth {
            return None;
        }
        let first_use = self.users.get(&new)?.iter().copied().min().unwrap_or(self.insts.len());
        let hosts = users.iter().rev().copied().filter(|&host| host < first_use).chain(Some(first_use));
        let (host, folded, restated) = hosts.into_iter().find_map(|host| {
            let folded = self.with_writeback(host, old, new, step)?;
            let later = users.iter().copied().filter(|&user| user > host && user != at);
            let restated = later.map(|user| Some((user, restate(&self.insts[user], old, new, step.constant()?)?)));
            Some((host, folded, restated.collect::<Option<SmallVec<[_; 4]>>>()?))
        })?;
        self.insts[host] = folded;
        self.insts[at] = Inst::bare(Opcode::Undef);
        self.users.remove(&old);
        for (user, inst) in restated {
            self.insts[user] = inst;
            self.usage[new.index()].count += 1;
            self.users.entry(new).or_default().push(user);
            pending.push(user);
        }
        self.users.entry(new).or_default().sort_unstable();
        // The step is now used somewhere else, so what is known of its uses is out of date.
        if let Step::ByRegister(step) = step {
            self.users.remove(&step);
        }
        Some(())
    }

    /// The access at `host`, also making `new` from `old`.
    fn with_writeback(&self, host: usize, old: Reg, new: Reg, step: Step) -> Option<Inst> {
        let mut inst = self.insts.get(host)?.clone();
        let (base, offset) = base_of(&inst)?;
        if inst.regs[..inst.regs.len() - 1].iter().any(|&reg| reg == old || reg == new) {
            return None;
        }
        *inst.regs.last_mut()? = old;
        let address = match step {
            Step::By(step) if base == old && offset == 0 => Address::PostIndex(step.try_into().ok()?),
            Step::By(step) if offset == if base == old { step } else { 0 } => Address::PreIndex(step.try_into().ok()?),
            Step::ByRegister(step) if base == old && offset == 0 && step != old && self.is_available(step, host) => {
                inst.regs.push(step);
                as_structure(&mut inst);
                Address::PostRegister
            }
            _ => return None,
        };
        *inst.extra.address_mut()? = address;
        inst.regs.insert(inst.def_count.into(), new);
        inst.def_count += 1;
        let micro_ops = |inst| self.cpu.timing(inst).micro_ops;
        let is_cheap = || self.loop_depth == 0 || micro_ops(&inst) <= micro_ops(&self.insts[host]) + 1;
        (fits(&inst) && is_cheap()).then_some(inst)
    }

    fn is_available(&self, reg: Reg, host: usize) -> bool {
        let later = &self.insts[host..];
        self.usage[reg.index()].loop_depth < self.loop_depth
            || later.len() <= FARTHEST_STEP && !later.iter().any(|inst| inst.defs().contains(&reg))
    }
}

/// Only `ld1` and `st1` step by a register.
fn as_structure(inst: &mut Inst) {
    if matches!(inst.op, Opcode::Ldr | Opcode::Str) && !inst.shape.is_int() && inst.shape.bytes() >= 8 {
        inst.op = if inst.op == Opcode::Ldr { Opcode::Ld1 } else { Opcode::St1 };
        inst.shape = Shape::vector(8, inst.shape.is_full());
    }
}

/// An access or a sum that uses `new`, which is `old + step`, in place of `old`.
pub fn restate(inst: &Inst, old: Reg, new: Reg, step: i64) -> Option<Inst> {
    let mut inst = inst.clone();
    if let Some(Step::By(total)) = step_of(&inst) {
        inst.op = if total < step { Opcode::Sub } else { Opcode::Add };
        inst.extra = Extra::Imm((total - step).abs());
    } else {
        let (_, offset) = base_of(&inst).filter(|&(base, _)| base == old && !inst.regs.contains(&new))?;
        *inst.extra.address_mut()? = Address::Offset((offset - step).try_into().ok()?);
    }
    *inst.regs.last_mut()? = new;
    fits(&inst).then_some(inst)
}

/// Whether the form exists and takes its immediates, whatever registers it gets.
fn fits(inst: &Inst) -> bool {
    let mut sample = inst.clone();
    let constraints = inst.constraints();
    for (number, reg) in sample.regs.iter_mut().enumerate().filter(|(_, reg)| reg.is_virtual()) {
        *reg = Reg::physical(reg.class(), number as u8);
    }
    constraints.tied.iter().for_each(|&(def, used)| sample.regs[used as usize] = sample.regs[def as usize]);
    sample.is_encodable()
}
