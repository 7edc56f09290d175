//! The dependences among the instructions of a region. A node is an instruction's position.

use std::ops::Range;

use smallvec::SmallVec;

use super::Succession;
use crate::isa::{Constraints, Effects, Isa, Timing};
use crate::machine::access::Access;
use crate::machine::live::{Live, Pressure};
use crate::mir::{Inst, Reg};

/// The most accesses that are compared with each other. The next one is kept after all of them.
const ACCESS_WINDOW: usize = 128;
/// The most pairs of instructions in a region that are put in order to save a copy.
const MOST_PREFERENCES: usize = 256;

#[derive(Clone, Copy)]
pub struct Dependence {
    pub on: u32,
    pub latency: u32,
}

#[derive(Clone, Default)]
pub struct Node {
    inputs: Range<u32>,
    /// How many dependences name this node.
    pub dependants: u32,
    /// The cycles before it can start, from the top of the region.
    pub depth: u32,
    pub timing: Timing,
    /// The values that it reads, each once.
    pub reads: SmallVec<[Reg; 4]>,
    /// How many values of each class it defines that are used.
    pub results: Pressure,
    /// The nodes that should come before it, if they can: they read what it overwrites.
    pub readers: SmallVec<[u32; 2]>,
}

/// What the region does with a register. Valid only if `region` is the present one.
#[derive(Clone, Copy, Default)]
struct Mention {
    region: u32,
    def: Option<u32>,
    last_use: Option<u32>,
    /// The node whose result wants this value's register.
    heir: Option<u32>,
}

pub struct Graph {
    pub nodes: Vec<Node>,
    dependences: Vec<Dependence>,
    /// The comparison that should stay next to the branch after the region.
    pub last: Option<usize>,
    mentions: Vec<Mention>,
    region: u32,
}

impl Graph {
    pub fn new(reg_count: usize) -> Graph {
        Graph {
            nodes: Vec::new(),
            dependences: Vec::new(),
            last: None,
            mentions: vec![Mention::default(); reg_count],
            region: 0,
        }
    }

    pub fn inputs(&self, node: usize) -> &[Dependence] {
        let range = &self.nodes[node].inputs;
        &self.dependences[range.start as usize..range.end as usize]
    }

    fn mention(&mut self, reg: Reg) -> &mut Mention {
        let mention = &mut self.mentions[reg.index()];
        if mention.region != self.region {
            *mention = Mention { region: self.region, ..Mention::default() };
        }
        mention
    }

    /// Starts a region. Returns whether, in its present order, some value is read after its register is wanted.
    pub fn survey<I: Isa>(&mut self, insts: &[Inst<I>], successions: &[Succession], live_after: &Live) -> bool {
        self.region += 1;
        for (inst, node) in insts.iter().zip(0..) {
            inst.defs().iter().filter(|def| def.is_virtual()).for_each(|&def| self.mention(def).def = Some(node));
            inst.uses().iter().filter(|reg| reg.is_virtual()).for_each(|&reg| self.mention(reg).last_use = Some(node));
        }
        let mut is_late = false;
        let mut bequeath = |graph: &mut Graph, old: Reg, heir: u32| {
            let mention = graph.mention(old);
            // Of several that want one register, all but the last need a copy in any order.
            mention.heir = mention.heir.max(Some(heir));
            is_late |= mention.last_use > mention.heir;
        };
        for &Succession { old, mut new } in successions {
            // The register is taken where a chain of tied results begins.
            let mut heir = None;
            while let Some(node) = self.mention(new).def {
                heir = Some(node);
                match overwritten(&insts[node as usize]).next() {
                    Some(input) => new = input,
                    None => break,
                }
            }
            heir.into_iter().for_each(|heir| bequeath(self, old, heir));
        }
        for (inst, node) in insts.iter().zip(0..) {
            overwritten(inst).filter(|&old| !live_after.contains(old)).for_each(|old| bequeath(self, old, node));
        }
        is_late
    }

    pub fn connect<I: Isa>(&mut self, insts: &[Inst<I>], target: &I, feeds_branch: bool, live_after: &Live) {
        self.nodes.clear();
        self.dependences.clear();
        let mut accesses: Vec<(u32, Access)> = Vec::new();
        // The last writer of the flags, then its readers.
        let mut flags: Vec<u32> = Vec::new();
        // What has clobbered the flags since then. These keep after the readers and before the next writer.
        let mut clobberers: Vec<u32> = Vec::new();
        self.last = None;
        for (inst, node) in insts.iter().zip(0..) {
            let (first, timing) = (self.dependences.len(), target.timing(inst));
            self.follow_registers(insts, inst, timing);
            if let Some(mut access) = Access::of(inst) {
                access.is_ordered |= accesses.len() == ACCESS_WINDOW;
                let conflicts = accesses.iter().filter(|(_, earlier)| access.conflicts_with(earlier));
                self.dependences.extend(conflicts.map(|&(on, _)| Dependence { on, latency: 0 }));
                if access.is_ordered {
                    accesses.clear();
                }
                accesses.push((node, access));
            }
            if inst.effects().contains(Effects::WRITES_FLAGS) {
                self.dependences
                    .extend(flags.drain(..).chain(clobberers.drain(..)).map(|on| Dependence { on, latency: 0 }));
                flags.push(node);
                self.last = feeds_branch.then_some(node as usize);
            } else if inst.effects().contains(Effects::READS_FLAGS) {
                let writer =
                    flags.first().filter(|&&first| insts[first as usize].effects().contains(Effects::WRITES_FLAGS));
                self.dependences.extend(
                    writer.map(|&on| Dependence { on, latency: self.nodes[on as usize].timing.latency.into() }),
                );
                flags.push(node);
            } else if inst.effects().contains(Effects::CLOBBERS_FLAGS) {
                self.dependences.extend(flags.iter().map(|&on| Dependence { on, latency: 0 }));
                clobberers.push(node);
            }
            let mut depth = 0;
            for input in &self.dependences[first..] {
                let earlier = &mut self.nodes[input.on as usize];
                earlier.dependants += 1;
                depth = depth.max(earlier.depth + input.latency);
            }
            let (mut reads, mut results) = (SmallVec::new(), Pressure::default());
            for &reg in inst.uses() {
                if reg.is_virtual() && !reads.contains(&reg) {
                    reads.push(reg);
                }
            }
            for &def in inst.defs().iter().filter(|def| def.is_virtual()) {
                results[def.class() as usize] +=
                    i32::from(live_after.contains(def) || self.mention(def).last_use.is_some());
            }
            self.nodes.push(Node {
                reads,
                results,
                inputs: first as u32..self.dependences.len() as u32,
                depth,
                timing,
                ..Node::default()
            });
        }
        self.prefer_readers_first(insts);
    }

    fn follow_registers<I: Isa>(&mut self, insts: &[Inst<I>], inst: &Inst<I>, timing: Timing) {
        let head_start = timing.latency.saturating_sub(timing.accumulate);
        for (index, &reg) in
            inst.regs.iter().enumerate().skip(inst.def_count.into()).filter(|(_, reg)| reg.is_virtual())
        {
            let Some(on) = self.mention(reg).def else { continue };
            let late = if head_start > 0 && I::is_read_late(inst, index) { head_start } else { 0 };
            let is_stepped = I::updated_base(&insts[on as usize]) == Some(reg);
            let latency = if is_stepped { 1 } else { self.nodes[on as usize].timing.latency.saturating_sub(late) };
            self.dependences.push(Dependence { on, latency: latency.into() });
        }
    }

    fn prefer_readers_first<I: Isa>(&mut self, insts: &[Inst<I>]) {
        let mut budget = MOST_PREFERENCES;
        let mut follows = Vec::new();
        for (inst, reader) in insts.iter().zip(0..) {
            for &reg in inst.uses().iter().filter(|reg| reg.is_virtual()) {
                let Some(heir) = self.mention(reg).heir.filter(|&heir| heir != reader) else { continue };
                if reader > heir {
                    let Some(left) = budget.checked_sub(1) else { continue };
                    budget = left;
                    if self.depends(reader, heir, &mut follows) {
                        continue;
                    }
                }
                self.nodes[heir as usize].readers.push(reader);
            }
        }
    }

    /// Whether `late` must follow `early`. `follows` is scratch space.
    fn depends(&self, late: u32, early: u32, follows: &mut Vec<bool>) -> bool {
        follows.clear();
        follows.push(true);
        for node in early + 1..=late {
            follows.push(
                self.inputs(node as usize)
                    .iter()
                    .any(|input| input.on >= early && follows[(input.on - early) as usize]),
            );
        }
        follows[(late - early) as usize]
    }
}

/// The inputs whose registers an instruction must take for its results.
fn overwritten<I: Isa>(inst: &Inst<I>) -> impl Iterator<Item = Reg> {
    let constraints = if I::may_have_constraints(inst) { inst.constraints() } else { Constraints::default() };
    let tied = if constraints.commuting.is_empty() { constraints.tied } else { SmallVec::new() };
    tied.into_iter().map(|(_, used)| inst.regs[used as usize])
}
