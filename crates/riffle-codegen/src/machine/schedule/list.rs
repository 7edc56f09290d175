//! The list scheduler: from the bottom up, it takes the best of the instructions whose dependants are all placed.

use super::graph::Graph;
use crate::isa::{Isa, Model};
use crate::machine::live::{Live, Pressure, by_class};
use crate::mir::{Inst, RegClass, Role};

/// The most candidates that are compared for one place: those that became ready last.
const MOST_CANDIDATES: usize = 16;
/// How many free registers remain when their number starts to matter more than time.
const MARGIN: i32 = 4;
/// The widest issue at which a loop is more often limited by slots than by pipes.
const NARROW_ISSUE: u8 = 4;

/// About how far an out-of-order core looks past an instruction that waits.
pub const WINDOW: usize = 96;

/// What decides between instructions while registers are plentiful.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    /// To keep the order that lowering gave.
    Original,
    /// To start long chains early.
    Latency,
    /// As `Latency`, but first of all to leave no issue slot empty.
    Slots,
    /// Registers never count as plentiful, and one expression is finished before the next is begun.
    Registers,
}

pub struct Schedule {
    /// From the bottom up.
    pub order: Vec<usize>,
    pub peak: Pressure,
}

#[derive(Clone, Copy, Default)]
struct Progress {
    /// The dependants, and the instructions that overwrite its inputs, that are still to be placed.
    dependants: u32,
    heirs: u32,
    /// The first cycle, from the bottom, at which its result is early enough.
    due: u32,
}

/// Whether a core hides latency by itself, but is so narrow that an empty issue slot is a loss.
pub fn fills_slots(model: &Model) -> bool {
    !model.in_order && model.issue_width <= NARROW_ISSUE
}

/// The cycles that an order takes, from the top down, if only dependences, the issue width and the window hold it up.
pub fn cycles(graph: &Graph, order: impl Iterator<Item = usize>, model: &Model) -> u32 {
    let (mut starts, mut retired) = (vec![0; graph.nodes.len()], Vec::<u32>::with_capacity(graph.nodes.len()));
    let (width, mut slot) = (u32::from(model.issue_width), 0);
    for (position, node) in order.enumerate() {
        let timing = graph.nodes[node].timing;
        let admitted = position.checked_sub(WINDOW).map_or(0, |oldest| retired[oldest]);
        slot = slot.max(admitted * width) + u32::from(timing.micro_ops);
        let ready = graph.inputs(node).iter().map(|input| starts[input.on as usize] + input.latency);
        starts[node] = ready.fold(slot / width, u32::max);
        retired.push(retired.last().copied().unwrap_or(0).max(starts[node] + u32::from(timing.latency)));
    }
    retired.last().copied().unwrap_or(0)
}

impl Schedule {
    /// The issue slots that a loop in this order leaves empty, in as many iterations as a cycle has slots.
    pub fn empty_slots(&self, graph: &Graph, model: &Model) -> u32 {
        let mut slots = Slots { width: model.issue_width.into(), used: 0 };
        // The branch takes a slot too.
        let iteration = [1].into_iter().chain(self.order.iter().map(|&node| graph.nodes[node].timing.micro_ops.into()));
        std::iter::repeat_n(iteration, model.issue_width.into()).flatten().map(|micro_ops| slots.take(micro_ops)).sum()
    }
}

/// Counts issue slots from the bottom up. The micro-operations of an instruction go together, and one that has more
/// than a cycle's worth starts a cycle.
struct Slots {
    width: u32,
    used: u32,
}

impl Slots {
    fn cycle(&self) -> u32 {
        self.used / self.width
    }

    /// The slots that stay empty if this many micro-operations go next.
    fn waste(&self, micro_ops: u32) -> u32 {
        let left = self.width - self.used % self.width;
        match micro_ops {
            _ if micro_ops > self.width => (left + self.width - micro_ops % self.width) % self.width,
            _ if micro_ops > left => left,
            _ => 0,
        }
    }

    /// Returns the slots that it left empty.
    fn take(&mut self, micro_ops: u32) -> u32 {
        let waste = self.waste(micro_ops);
        self.used += waste + micro_ops;
        waste
    }
}

pub fn schedule<I: Isa>(graph: &Graph, insts: &[Inst<I>], live: &mut Live, goal: Goal, model: &Model) -> Schedule {
    let mut progress: Vec<Progress> =
        graph.nodes.iter().map(|node| Progress { dependants: node.dependants, ..Progress::default() }).collect();
    graph.nodes.iter().flat_map(|node| &node.readers).for_each(|&reader| progress[reader as usize].heirs += 1);
    let mut ready: Vec<usize> = (0..insts.len()).filter(|&node| progress[node].dependants == 0).collect();
    let kept = live.mark();
    // What ends the region takes a slot too.
    let mut slots = Slots { width: model.issue_width.into(), used: 1 };
    let mut result = Schedule { order: Vec::with_capacity(insts.len()), peak: live.count };
    loop {
        let cycle = slots.cycle();
        let is_tight = RegClass::ALL.map(|class| {
            goal == Goal::Registers || live.count[class as usize] + MARGIN >= I::REGISTERS.unsaved[class as usize]
        });
        let merit = |position: usize| {
            let node = ready[position];
            let (data, state) = (&graph.nodes[node], progress[node]);
            let newcomers = if is_tight.contains(&true) { live.newcomers(&data.reads) } else { Pressure::default() };
            let relief: i32 = (0..RegClass::COUNT)
                .map(|class| (data.results[class] - newcomers[class]) * i32::from(is_tight[class]))
                .sum();
            let urgency = match goal {
                Goal::Latency | Goal::Slots if !is_tight[RegClass::Vector as usize] => {
                    (!state.due.saturating_sub(cycle), data.depth + u32::from(data.timing.latency))
                }
                Goal::Registers => (0, position as u32),
                _ => (0, 0),
            };
            let micro_ops = u32::from(data.timing.micro_ops);
            // Single micro-operations are kept for the gaps that larger instructions leave.
            let fit = if goal == Goal::Slots { (!slots.waste(micro_ops), micro_ops > 1) } else { (0, false) };
            let is_due = graph.last == Some(node) || insts[node].role() == Role::Undef;
            // The aims in order, packed so that one comparison weighs them all.
            let aims = [
                (is_due.into(), 1),
                ((state.heirs == 0).into(), 1),
                ((relief + 128) as u32 & 0xff, 8),
                (fit.0 & 0xff, 8),
                (fit.1.into(), 1),
                (urgency.0, 32),
                (urgency.1, 32),
                (node as u32, 32),
            ];
            aims.into_iter().fold(0, |merit, (aim, bits): (u32, u32)| merit << bits | u128::from(aim))
        };
        let candidates = ready.len().saturating_sub(MOST_CANDIDATES)..ready.len();
        let only = (ready.len() == 1).then_some(0);
        let Some(position) = only.or_else(|| candidates.max_by_key(|&position| merit(position))) else { break };
        let node = ready.remove(position);
        if model.in_order {
            slots.used = slots.used.max(progress[node].due * slots.width);
        }
        let cycle = slots.cycle().max(progress[node].due);
        slots.take(graph.nodes[node].timing.micro_ops.into());
        live.step_over(&insts[node]);
        result.order.push(node);
        result.peak = by_class(|class| result.peak[class].max(live.count[class]));
        graph.nodes[node].readers.iter().for_each(|&reader| progress[reader as usize].heirs -= 1);
        for input in graph.inputs(node) {
            let state = &mut progress[input.on as usize];
            (state.dependants, state.due) = (state.dependants - 1, state.due.max(cycle + input.latency));
            if state.dependants == 0 {
                ready.push(input.on as usize);
            }
        }
    }
    debug_assert_eq!(result.order.len(), insts.len(), "dependences have no cycle, so every node becomes ready");
    live.undo(kept);
    result
}
