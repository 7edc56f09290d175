//! Chooses what the registers hold as a block begins.
//!
//! A join follows its most frequent predecessor. A loop starts afresh, as moves before it are cheap: its phis get
//! registers, then the values that it uses most, for as long as its own temporaries leave room. What merely passes
//! through comes last, and so is spilled around the loop instead of inside it.

use smallvec::SmallVec;

use super::liveness::{Origin, Span};
use super::state::State;
use super::units::{self, Mask, Unit, bit};
use super::walk::Walk;
use crate::isa::Isa;
use crate::machine::cfg::{LoopId, pred_index};
use crate::machine::frequency::edge_frequency;
use crate::machine::live::{Pressure, by_class};
use crate::mir::{Block, Reg, RegClass, RegSet};

/// The registers of each class that phis must leave for a block's first instructions.
const ELBOW_ROOM: u32 = 3;
/// A block that runs this much less often than its loop's header does not count towards the loop's pressure.
const RARE: f32 = 0.2;
/// The tallest nest of loops whose inputs are reloaded before it.
const PRELOAD_HEIGHT: u32 = 3;
/// The share of arrivals that must have a value in a register for a join to keep it in one.
const MAJORITY: f32 = 0.6;
/// What a register is worth to a constant that one instruction remakes, beside a value that must be reloaded.
const CHEAP_CONSTANT: f32 = 0.75;
/// A value is reloaded before a loop if the loop reads it more than this often for each entry.
const PRELOAD_USES: f32 = 2.0;

/// A value that could be in a register throughout a loop.
struct Candidate {
    value: Reg,
    is_phi: bool,
    /// Where it, or the phi's argument, is before the loop.
    from: Option<Unit>,
    /// The total frequency of its uses in the loop.
    weight: f32,
    /// What a register for it is worth.
    worth: f32,
    choices: Mask,
}

impl<I: Isa> Walk<'_, I> {
    pub fn entry_state(&mut self) -> State {
        let (func, block) = (self.live.func, self.block);
        let data = &func.blocks[block];
        let visited = data.preds.iter().filter(|&&pred| self.live.cfg.rank(pred) < self.exits.count());
        let edges: SmallVec<[(Block, f32); 4]> =
            visited.map(|&pred| (pred, edge_frequency(func, pred, block))).collect();
        let Some(&(lead, _)) = edges.iter().max_by(|a, b| a.1.total_cmp(&b.1)) else { return State::EMPTY };
        let exception = I::REGISTERS.exception.into_iter().fold(RegSet::EMPTY, RegSet::with);
        let usable = self.plan.allocatable & if data.catches.is_some() { !exception.0 } else { !0 };
        let mut state = self.state_on_edge(lead, block);
        state.retain(|value| self.live.is_live_in(value, block));
        if let Some(id) = self.live.cfg.loop_headed_by(block) {
            state = self.loop_state(id, lead, &state, usable);
        } else {
            if edges.len() > 1 {
                self.reconcile(&mut state, &edges, usable);
            }
            self.place_phis(&mut state, lead, usable);
        }
        state
    }

    /// Where a value would best be as this block begins: at home, unless the block only returns. Then it is not worth a
    /// register that needs a frame, which some paths here may not have.
    fn destination(&self, value: Reg) -> Option<Unit> {
        let (func, home) = (self.live.func, self.plan.home(value));
        let exit = func.blocks[self.block].insts.last().and_then(|last| Some((last, func.transfer(last)?)));
        let only_returns = || self.live.calls_in(self.live.block_span(self.block)) == 0.0;
        match exit {
            Some((exit, transfer))
                if only_returns() && home.is_some_and(|home| bit(home) & I::REGISTERS.callee_saved.0 != 0) =>
            {
                let fixed = transfer.fixed(exit).find(|operand| operand.0 == value);
                fixed.map(|operand| units::unit_of(operand.1)).or_else(|| self.unsaved_arrival(value))
            }
            _ => home,
        }
    }

    /// A unit that needs no saving, in which some predecessor has the value.
    fn unsaved_arrival(&self, value: Reg) -> Option<Unit> {
        let mut arrivals =
            self.live.func.blocks[self.block].preds.iter().map(|&pred| self.state_on_edge(pred, self.block));
        arrivals.find_map(|state| state.find(value).filter(|&unit| bit(unit) & I::REGISTERS.callee_saved.0 == 0))
    }

    /// Keeps the values that most arrivals have in a register, at home if any has them there.
    fn reconcile(&self, state: &mut State, edges: &[(Block, f32)], usable: Mask) {
        let arrivals: SmallVec<[(State, f32); 2]> =
            edges.iter().map(|&(pred, frequency)| (self.state_on_edge(pred, self.block), frequency)).collect();
        let total: f32 = edges.iter().map(|edge| edge.1).sum();
        for (unit, value) in state.clone().iter() {
            let home = self.destination(value);
            let (mut present, mut at_home, mut clean) = (0.0, 0.0, true);
            for &(ref other, frequency) in &arrivals {
                let Some(there) =
                    Some(unit).filter(|&unit| other.get(unit) == Some(value)).or_else(|| other.find(value))
                else {
                    continue;
                };
                present += frequency;
                at_home += if Some(there) == home { frequency } else { 0.0 };
                clean &= other.is_clean(there);
            }
            state.clear(unit);
            if present > MAJORITY * total {
                let home = home.filter(|&home| at_home > RARE * total && usable & !state.occupied & bit(home) != 0);
                state.set(home.unwrap_or(unit), value, clean);
            }
        }
    }

    fn place_phis(&mut self, state: &mut State, lead: Block, usable: Mask) {
        let phis = &self.live.func.blocks[self.block].phis;
        if phis.is_empty() {
            return;
        }
        let index = pred_index(self.live.func, lead, self.block);
        let before = self.state_on_edge(lead, self.block);
        // Those that can go home choose first.
        for at_home in [true, false] {
            for phi in phis {
                let (arg, from) = (phi.args[index], before.find(phi.args[index]));
                let free = usable & units::of_class(phi.def.class()) & !state.occupied;
                let in_slot =
                    from.is_none() && self.live.origin(arg) == Origin::Computed && self.slot(arg) == self.slot(phi.def);
                if in_slot || self.tracks[phi.def.index()].born_in.is_some() {
                    continue;
                }
                let unit = match at_home {
                    true => self.destination(phi.def).filter(|&home| free & bit(home) != 0),
                    false => from.filter(|&from| free & bit(from) != 0).or_else(|| self.choose_free(phi.def, free)),
                };
                if let Some(unit) = unit {
                    state.set(unit, phi.def, false);
                    self.tracks[phi.def.index()].born_in = Some(unit);
                    self.plan.adopt(phi.def, unit);
                }
            }
        }
    }

    fn loop_state(&mut self, id: LoopId, lead: Block, before: &State, usable: Mask) -> State {
        let span = self.live.loop_span(id);
        let mut candidates = self.candidates(id, lead, before, usable);
        self.keep_what_fits(id, &mut candidates);

        let mut state = State::EMPTY;
        let mut busy = self.plan.loop_homes[id];
        let passing =
            candidates.iter().filter(|it| !it.is_phi).filter_map(|it| it.from).fold(0, |all, unit| all | bit(unit));
        let has_calls = self.live.calls_in(span) > 0.0;
        for round in 0..3 {
            candidates.retain(|candidate| {
                let Candidate { value, is_phi, from, choices, .. } = *candidate;
                let free = choices & !state.occupied;
                let (home, present) = (self.plan.home(value).map_or(0, bit) & free, from.map_or(0, bit) & free);
                let safe = if has_calls { I::REGISTERS.preserved(value.kind()) } else { !0 };
                let (unpromised, paid) = (free & !busy, self.plan.paid);
                let unit = match round {
                    // Staying put saves a move, if it is in nobody's way.
                    0 if self.plan.is_chained(value) => I::REGISTERS.first_of([home]),
                    0 if is_phi && home & passing != 0 => {
                        I::REGISTERS.first_of([present & unpromised & !passing, home])
                    }
                    0 if is_phi => I::REGISTERS.first_of([home]),
                    0 => I::REGISTERS.first_of([present & (home | unpromised & safe)]),
                    1 => I::REGISTERS.first_of([home & (safe | present)]),
                    _ if candidate.weight == 0.0 => {
                        I::REGISTERS.first_of([present & unpromised, unpromised & safe & paid])
                    }
                    _ => I::REGISTERS.first_of([
                        unpromised & safe & paid,
                        home,
                        present & unpromised,
                        unpromised & paid,
                        unpromised,
                        present,
                        free,
                    ]),
                };
                let Some(unit) = unit else { return true };
                state.set(unit, value, !is_phi && from.is_none_or(|from| before.is_clean(from)));
                if is_phi {
                    self.tracks[value.index()].born_in = Some(unit);
                    if home != bit(unit) {
                        busy = busy & !home | bit(unit);
                        self.plan.rehome_phi(value, unit, id, span);
                    }
                }
                false
            });
        }
        state
    }

    /// The phis, then the values from outside, each group with the most used first.
    fn candidates(&self, id: LoopId, lead: Block, before: &State, usable: Mask) -> Vec<Candidate> {
        let (live, func) = (self.live, self.live.func);
        let span = live.loop_span(id);
        let calls = live.calls_in(span);
        let candidate = |value: Reg, is_phi, from| {
            let weight = live.weight(live.uses_in(value, span));
            // A register that calls change more often than the loop reads it is worse than none.
            let crossed = if is_phi { live.calls_crossed(value).min(calls) } else { calls };
            let exposed = crossed > 0.0 && crossed >= weight.min(self.frequency());
            let choices =
                usable & self.plan.allowed(value) & if exposed { I::REGISTERS.preserved(value.kind()) } else { !0 };
            let worth = if live.origin(value) == Origin::Constant(1) { CHEAP_CONSTANT * weight } else { weight };
            Candidate { value, is_phi, from, weight, worth, choices }
        };
        let (index, arriving) = (pred_index(func, lead, self.block), self.state_on_edge(lead, self.block));
        let phis =
            func.blocks[self.block].phis.iter().map(|phi| candidate(phi.def, true, arriving.find(phi.args[index])));
        let mut candidates = Vec::with_capacity(phis.len() + before.occupied.count_ones() as usize + 4);
        candidates.extend(phis);
        candidates.extend(before.iter().map(|(unit, value)| candidate(value, false, Some(unit))));
        let entering = edge_frequency(func, lead, self.block);
        let absent = self.absent_inputs(id, span, before).into_iter().map(|value| candidate(value, false, None));
        candidates.extend(absent.filter(|candidate| candidate.weight > PRELOAD_USES * entering));
        candidates.retain(|candidate| candidate.choices != 0);
        candidates.sort_by(|a, b| b.is_phi.cmp(&a.is_phi).then(b.worth.total_cmp(&a.worth)));
        candidates
    }

    /// The values from outside that a loop uses and that are in no register before it.
    fn absent_inputs(&self, id: LoopId, span: Span, before: &State) -> Vec<Reg> {
        let (live, data) = (self.live, &self.live.cfg.loops[id]);
        if data.height > PRELOAD_HEIGHT {
            return Vec::new();
        }
        let insts = live.func.layout[data.ranks.clone()].iter().flat_map(|&block| &live.func.blocks[block].insts);
        let outside = |&value: &Reg| {
            value.is_virtual() && live.origin(value) != Origin::Undefined && live.value(value).def < span.start
        };
        let mut inputs = Vec::new();
        insts.for_each(|inst| inst.uses().iter().copied().filter(outside).for_each(|value| inputs.push(value)));
        inputs.sort_unstable();
        inputs.dedup();
        inputs.retain(|&value| before.find(value).is_none());
        inputs
    }

    fn keep_what_fits(&mut self, id: LoopId, candidates: &mut Vec<Candidate>) {
        let (live, func) = (self.live, self.live.func);
        if self.pressure.is_empty() {
            self.pressure = live.pressure();
        }
        let blocks = &func.layout[live.cfg.loops[id].ranks.clone()];
        let common = blocks.iter().filter(|&&block| func.blocks[block].frequency >= RARE * self.frequency());
        let counts = common
            .map(|&block| live.block_span(block))
            .flat_map(|span| &self.pressure[span.start as usize..span.end as usize]);
        let peak = counts.fold(Pressure::default(), |peak, count| by_class(|class| peak[class].max(count[class])));
        for class in RegClass::ALL {
            let registers = (self.plan.allocatable & units::of_class(class)).count_ones();
            let phis = func.blocks[self.block].phis.iter().filter(|phi| phi.def.class() == class).count() as i32;
            let passing = self.pressure[self.point as usize][class as usize] - phis;
            let mut room = registers as i32 - (peak[class as usize] - passing);
            let inputs = candidates.iter().filter(|it| it.value.class() == class && !it.is_phi && it.weight > 0.0);
            // What stays in memory needs a register to be loaded into.
            room -= i32::from(inputs.count() as i32 > room);
            let mut phi_room = if room >= 0 { phis } else { (registers - ELBOW_ROOM) as i32 };
            candidates.retain(|candidate| {
                let left = if candidate.is_phi { &mut phi_room } else { &mut room };
                candidate.value.class() != class || {
                    *left -= 1;
                    *left >= 0
                }
            });
        }
    }
}
