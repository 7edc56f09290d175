//! Edge resolution, which also takes the function out of SSA form. It adds the moves that turn the state at the end of a
//! block into the state that its successor expects.
//!
//! If a block ends with `%a` in r1 and its successor begins with `%a`, or a phi of it, in r0, the edge gets `r0 = r1`.

use super::liveness::Origin;
use super::moves::{self, Move, Moves, Place};
use super::state::State;
use super::units::{self, Mask, bit};
use super::walk::Walk;
use super::{Edge, Edit};
use crate::isa::Isa;
use crate::machine::cfg::pred_index;
use crate::machine::frequency::edge_frequency;
use crate::mir::{Block, Role};

/// What a block of its own adds to an edge, in moves: a jump there and a jump back.
const EDGE_BLOCK_COST: f32 = 2.0;

impl<I: Isa> Walk<'_, I> {
    pub fn connect_edges(&mut self) {
        let func = self.live.func;
        for (join, rank) in std::mem::take(&mut self.joins).into_iter().enumerate() {
            let (to, after) = (func.layout[rank], self.entries.get(join));
            for (index, &from) in func.blocks[to].preds.iter().enumerate() {
                let before = self.state_on_edge(from, to);
                let group = self.edge_moves(from, to, index, &before, &after);
                if group.is_empty() {
                    continue;
                }
                let mut steps = Vec::new();
                moves::sequence(
                    &I::REGISTERS,
                    group,
                    self.plan.allocatable & !(before.occupied | after.occupied),
                    |step| steps.push(step),
                );
                if steps.is_empty() {
                    continue;
                }
                if self.may_precede_branch(from, to, &steps) {
                    let point = self.live.block_span(from).end - 2;
                    self.out.edits.extend(steps.into_iter().map(|step| Edit { point, step }));
                    self.branch_inputs[self.live.cfg.rank(from)] = !0;
                } else {
                    self.out.edges.push(Edge { from, to, steps });
                }
            }
        }
    }

    fn edge_moves(&mut self, from: Block, to: Block, index: usize, before: &State, after: &State) -> Moves {
        let live = self.live;
        let frequency = edge_frequency(live.func, from, to);
        let held = |value| before.find(value).map(|unit| (unit, before.is_clean(unit)));
        let mut group = Moves::new();
        for (unit, value) in after.iter().filter(|&(_, value)| live.value(value).def != live.block_span(to).start) {
            let must_be_remade = after.is_clean(unit) && live.origin(value) != Origin::Computed;
            let source = match Some(unit).filter(|&unit| before.get(unit) == Some(value)).or_else(|| before.find(value))
            {
                Some(there) if must_be_remade && !before.is_clean(there) => Place::Remade,
                Some(there) if there == unit => continue,
                there => self.source(value, there.map(|there| (there, before.is_clean(there))), frequency),
            };
            group.push(Move::new(value, source, Place::Unit(unit)));
        }
        for unit in units::iter(before.occupied & !before.clean) {
            let Some(value) = before.get(unit) else { continue };
            let there = Some(unit).filter(|&unit| after.get(unit) == Some(value)).or_else(|| after.find(value));
            if there.is_none_or(|there| after.is_clean(there)) && live.is_live_in(value, to) {
                group.extend(self.spill_move(value, unit, frequency));
            }
        }
        for phi in &live.func.blocks[to].phis {
            let (arg, held) = (phi.args[index], held(phi.args[index]));
            let target = self.tracks[phi.def.index()].born_in.map_or_else(|| self.slot(phi.def), Place::Unit);
            let source = match held {
                Some((_, true)) if live.origin(arg) == Origin::Computed && self.slot(arg) == target => continue,
                Some((unit, _)) if target == Place::Unit(unit) || matches!(target, Place::Slot(_)) => Place::Unit(unit),
                _ => self.source(arg, held, frequency),
            };
            self.tracks[arg.index()].is_read |= matches!((source, held), (Place::Unit(_), Some((_, false))));
            group.push(Move::new(arg, source, target));
        }
        group
    }

    /// Whether an edge's moves can go before the branch. Before a conditional one they save a block and a jump, but
    /// run on both paths.
    fn may_precede_branch(&self, from: Block, to: Block, steps: &[Move]) -> bool {
        let func = self.live.func;
        let data = &func.blocks[from];
        let Some(branch) = data.insts.last() else { return false };
        let other = match (branch.role(), &data.succs[..]) {
            (Role::Jump, succs) => return succs.len() == 1,
            (Role::JumpTable | Role::IndirectJump, _) => return false,
            (_, &[first, second]) if first != second => {
                if first == to {
                    second
                } else {
                    first
                }
            }
            _ => return false,
        };
        let wasted = steps.len() as f32 * edge_frequency(func, from, other);
        if func.blocks[to].preds.len() == 1 || wasted > EDGE_BLOCK_COST * edge_frequency(func, from, to) {
            return false;
        }
        let state = self.state_on_edge(from, other);
        let index = pred_index(func, from, other);
        let is_needed = |value| {
            self.live.is_live_in(value, other) || func.blocks[other].phis.iter().any(|phi| phi.args[index] == value)
        };
        let needed: Mask =
            state.iter().filter(|&(_, value)| is_needed(value)).fold(0, |all, (unit, _)| all | bit(unit));
        let forbidden = needed | self.branch_inputs[self.live.cfg.rank(from)];
        steps.iter().all(|step| match step.to {
            Place::Unit(unit) => forbidden & bit(unit) == 0,
            _ => step.is_spill,
        })
    }
}
