//! List scheduling: orders the instructions of each block, before allocation.
//!
//! A block is cut into regions at calls and other barriers. `graph` finds a region's dependences, and `list` places its
//! instructions from the bottom up. The aims, in order, are:
//!
//! 1. to need no more registers than are free;
//! 2. to read a value before the instruction that will overwrite its register, so that it needs no copy;
//! 3. to leave no issue slot empty;
//! 4. to start long chains early.
//!
//! If the result needs too many registers, an order that minds nothing else is tried, and the best of those and the
//! original is kept, unless that delays its chains by more than the spills would cost.
//! The pass needs SSA form and the core's timings.
//!
//! ```text
//! %a = load [p];  %x = mul %a, %a          %a = load [p];    %b = load [q]
//! %b = load [q];  %y = mul %b, %b    =>    %x = mul %a, %a;  %y = mul %b, %b
//! ```

mod graph;
mod list;

use self::graph::Graph;
use self::list::{Goal, Schedule};
use super::cfg::{Cfg, pred_index};
use super::live::{Live, Pressure};
use crate::isa::{Effects, Isa};
use crate::mir::{Block, Function, Inst, Reg, RegClass, Role};

/// The most instructions that are scheduled together.
const LARGEST_REGION: usize = 768;
/// How many registers to save are as bad as one spill.
const SPILL_COST: i32 = 4;
/// An out-of-order core gains nothing from reordering fewer vector instructions than this.
const FEWEST_FOR_LATENCY: usize = 12;

/// The register of `old` is wanted for `new`, so the uses of `old` should come first.
#[derive(Clone, Copy)]
struct Succession {
    old: Reg,
    new: Reg,
}

#[derive(Clone, Copy, PartialEq)]
enum Aim {
    Speed,
    FewestRegisters,
    /// The fewest registers, in the regions that have too few.
    NoSpills,
}

struct Scheduler<'a, I: Isa> {
    target: &'a I,
    graph: Graph,
    live: Live,
    aim: Aim,
    /// Whether the block at hand is in an innermost loop.
    in_loop: bool,
    /// By register index: the rank of the last block that needs the value, counting a loop's end as a use.
    needed_until: Vec<u32>,
}

pub fn run<I: Isa>(func: &mut Function<I>, cfg: &Cfg, target: &I) {
    schedule_blocks(func, cfg, target, Aim::Speed);
}

/// Only makes each block need as few registers as it can, which is quicker.
pub fn relieve_pressure<I: Isa>(func: &mut Function<I>, cfg: &Cfg, target: &I) {
    schedule_blocks(func, cfg, target, Aim::FewestRegisters);
}

/// The same, for only those blocks that would spill.
pub fn avoid_spills<I: Isa>(func: &mut Function<I>, cfg: &Cfg, target: &I) {
    schedule_blocks(func, cfg, target, Aim::NoSpills);
}

fn schedule_blocks<I: Isa>(func: &mut Function<I>, cfg: &Cfg, target: &I, aim: Aim) {
    // A shorter block makes too few values to gain by their order.
    let shortest = if aim == Aim::NoSpills { 2 * target.register_count(RegClass::Vector) as usize } else { 3 };
    if func.layout.iter().all(|&block| func.blocks[block].insts.len() < shortest) {
        return;
    }
    let mut scheduler = Scheduler {
        aim,
        in_loop: false,
        target,
        graph: Graph::new(func.reg_count),
        live: Live::new(func.reg_count),
        needed_until: needed_until(func, cfg),
    };
    for rank in 0..func.layout.len() {
        let block = func.layout[rank];
        if func.blocks[block].insts.len() >= shortest {
            scheduler.in_loop = cfg.innermost(block).is_some_and(|id| cfg.loops[id].height == 1);
            let successions = successions(func, cfg, block);
            scheduler.schedule_block(&mut func.blocks[block].insts, rank as u32, &successions);
        }
    }
}

fn needed_until<I: Isa>(func: &Function<I>, cfg: &Cfg) -> Vec<u32> {
    let mut until = vec![0; func.reg_count];
    if func.layout.len() == 1 {
        return until;
    }
    let mut born = vec![0; func.reg_count];
    for (&block, rank) in func.layout.iter().zip(0..) {
        let data = &func.blocks[block];
        let around = cfg.innermost(block).map_or(0..0, |id| cfg.loops[id].ranks.clone());
        for phi in &data.phis {
            born[phi.def.index()] = rank;
            for (arg, &pred) in phi.args.iter().zip(&data.preds) {
                until[arg.index()] = until[arg.index()].max(cfg.rank(pred) as u32 + 1);
            }
        }
        for inst in &data.insts {
            inst.defs().iter().filter(|def| def.is_virtual()).for_each(|def| born[def.index()] = rank);
            for index in inst.uses().iter().filter(|reg| reg.is_virtual()).map(|reg| reg.index()) {
                until[index] =
                    until[index].max(if born[index] < around.start as u32 { around.end as u32 } else { rank });
            }
        }
    }
    until
}

/// The phis of a loop with their next values, and the arguments with the results that replace them.
fn successions<I: Isa>(func: &Function<I>, cfg: &Cfg, block: Block) -> Vec<Succession> {
    let data = &func.blocks[block];
    let mut found = Vec::new();
    for &header in data.succs.iter().filter(|&&succ| cfg.rank(succ) <= cfg.rank(block)) {
        let index = pred_index(func, block, header);
        found.extend(func.blocks[header].phis.iter().map(|phi| Succession { old: phi.def, new: phi.args[index] }));
    }
    // Where a branch in a loop may skip an update, the join takes the old value or the new.
    if let [join] = data.succs[..]
        && let [first, _] = func.blocks[join].preds[..]
        && data.loop_depth > 0
        && cfg.rank(join) > cfg.rank(block)
    {
        let own = usize::from(first != block);
        found
            .extend(func.blocks[join].phis.iter().map(|phi| Succession { old: phi.args[1 - own], new: phi.args[own] }));
    }
    if let (Some(entry), Some(exit)) = (data.insts.first(), data.insts.last())
        && let (Some(arriving), Some(leaving)) = (func.transfer(entry), func.transfer(exit))
        && entry.role() == Role::Entry
    {
        for (new, fixed) in leaving.fixed(exit) {
            let old = arriving.fixed(entry).find(|&(_, other)| other == fixed).map(|(old, _)| old);
            found.extend(old.map(|old| Succession { old, new }));
        }
    }
    found
}

fn is_boundary<I: Isa>(inst: &Inst<I>) -> bool {
    inst.effects().intersects(Effects::BARRIER | Effects::TERMINATOR)
}

impl<I: Isa> Scheduler<'_, I> {
    fn schedule_block(&mut self, insts: &mut [Inst<I>], rank: u32, successions: &[Succession]) {
        let has_vectors = || insts.iter().flat_map(Inst::defs).any(|def| def.class() == RegClass::Vector);
        let is_long = insts.len() > 2 * I::REGISTERS.unsaved[RegClass::Int as usize] as usize;
        if successions.is_empty() && !is_long && !self.target.model().in_order && !has_vectors() {
            return;
        }
        self.live.clear();
        for &reg in insts.iter().flat_map(|inst| &inst.regs).filter(|reg| reg.is_virtual()) {
            if self.needed_until[reg.index()] > rank {
                self.live.insert(reg);
            }
        }
        let mut end = insts.len();
        while end > 0 {
            let length = insts[..end].iter().rev().take(LARGEST_REGION).take_while(|inst| !is_boundary(inst)).count();
            let start = end - length.max(1);
            if length > 1 {
                let feeds_branch = insts
                    .get(end)
                    .is_some_and(|next| next.effects().contains(Effects::READS_FLAGS | Effects::TERMINATOR));
                self.schedule_region(&mut insts[start..end], successions, feeds_branch);
            }
            insts[start..end].iter().rev().for_each(|inst| self.live.step_over(inst));
            end = start;
        }
    }

    fn schedule_region(&mut self, insts: &mut [Inst<I>], successions: &[Succession], feeds_branch: bool) {
        let (unsaved, registers) =
            (I::REGISTERS.unsaved, RegClass::ALL.map(|class| self.target.register_count(class) as i32));
        let excess = |peak: Pressure| {
            let of_class = |class: usize| {
                (peak[class] - unsaved[class]).max(0) + SPILL_COST * (peak[class] - registers[class]).max(0)
            };
            (0..RegClass::COUNT).map(of_class).sum::<i32>()
        };
        let original = self.live.peak(insts.iter());
        if self.aim == Aim::NoSpills && (0..RegClass::COUNT).all(|class| original[class] <= registers[class]) {
            return;
        }
        let only_pressure = self.aim != Aim::Speed;
        let vector_work =
            insts.iter().filter(|inst| inst.regs.first().is_some_and(|reg| reg.class() == RegClass::Vector)).count();
        let model = self.target.model();
        let for_latency = model.in_order
            || vector_work >= FEWEST_FOR_LATENCY
            || self.in_loop && (vector_work > 0 || list::fills_slots(model));
        let for_latency = for_latency && insts.len() > I::REORDERING_WINDOW;
        let saves_copies = self.graph.survey(insts, successions, &self.live);
        if !for_latency && !saves_copies && excess(original) == 0 {
            return;
        }
        self.graph.connect(insts, self.target, feeds_branch, &self.live);
        let mut attempt = |goal| list::schedule(&self.graph, insts, &mut self.live, goal, model);
        let goal = match for_latency {
            true if list::fills_slots(model) => Goal::Slots,
            true => Goal::Latency,
            false => Goal::Original,
        };
        let mut best = attempt(if only_pressure { Goal::Registers } else { goal });
        // Filling slots greedily may or may not suit a wide core, as iterations need not start with a cycle.
        let empty_slots = |schedule: &Schedule| schedule.empty_slots(&self.graph, model);
        if goal == Goal::Latency && self.in_loop && !model.in_order && !only_pressure && empty_slots(&best) > 0 {
            let filled = attempt(Goal::Slots);
            if empty_slots(&filled) <= empty_slots(&best) && excess(filled.peak) <= excess(best.peak) {
                best = filled;
            }
        }
        if excess(best.peak) > 0 && !only_pressure {
            best = std::cmp::min_by_key(best, attempt(Goal::Registers), |schedule| excess(schedule.peak));
        }
        // An order that saves registers may put long chains end to end, further apart than the core looks ahead.
        let saved = excess(original) - excess(best.peak);
        let delays = || {
            let cycles = list::cycles(&self.graph, best.order.iter().rev().copied(), model);
            cycles > list::cycles(&self.graph, 0..insts.len(), model) + saved as u32
        };
        if saved >= 0 && !(excess(original) > 0 && !only_pressure && insts.len() > list::WINDOW && delays()) {
            let ordered: Vec<Inst<I>> = best
                .order
                .iter()
                .rev()
                .map(|&node| std::mem::replace(&mut insts[node], Inst::bare(Role::Undef)))
                .collect();
            insts.iter_mut().zip(ordered).for_each(|(slot, inst)| *slot = inst);
        }
    }
}
