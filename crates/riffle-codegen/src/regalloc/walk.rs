//! The walk that decides where every value is at every point.
//!
//! Blocks are visited in layout order, so a definition comes before its uses. Between instructions a live value is in
//! one register, or in its slot, or both. A new value goes to its home if that is free, else to a register that the plan
//! has promised to nobody. When none is free, the value whose next use is farthest gives way.

use super::liveness::{Liveness, Origin, Point, Span};
use super::moves::{self, Move, Moves, Place};
use super::plan::Plan;
use super::state::{SavedStates, State};
use super::units::{self, Mask, Unit, bit};
use super::{Allocation, Edit};
use crate::isa::Isa;
use crate::machine::cfg::{LoopId, Rank};
use crate::machine::live::Pressure;
use crate::mir::{Block, Reg, Role};

/// A register that holds a value is sure to cost a move, while one that is only promised, or not yet saved, may not.
const OCCUPIED_WEIGHT: u32 = 2;

/// What the walk has learnt of a value.
#[derive(Clone, Copy, Default)]
pub struct Track {
    pub unit: Option<Unit>,
    /// Where its definition put it.
    pub born_in: Option<Unit>,
    /// Whether anything reads what its definition wrote.
    pub is_read: bool,
    /// The total frequency of its spills.
    pub spill_cost: f32,
}

pub struct Walk<'a, I: Isa> {
    pub live: &'a Liveness<'a, I>,
    pub plan: Plan,
    pub state: State,
    /// By register index.
    pub tracks: Vec<Track>,
    /// The joins, in order. Any other block goes on from its predecessor.
    pub joins: Vec<Rank>,
    /// The state in which each join begins.
    pub entries: SavedStates,
    /// By rank.
    pub exits: SavedStates,
    /// The state in which each block that has a landing pad reaches it, in order of rank.
    pub unwinding: Vec<(Block, State)>,
    /// By rank: the units that the block's branch reads, or all if no more moves may go before it.
    pub branch_inputs: Vec<Mask>,
    /// Filled when the first loop is met.
    pub pressure: Vec<Pressure>,
    pub block: Block,
    /// Where the instruction at hand reads.
    pub point: Point,
    /// The units that the instruction at hand reads.
    pub pinned: Mask,
    pub out: Allocation<I>,
}

impl<'a, I: Isa> Walk<'a, I> {
    pub fn run(live: &'a Liveness<'a, I>, plan: Plan) -> Walk<'a, I> {
        let layout = &live.func.layout;
        let mut walk = Walk {
            live,
            plan,
            state: State::EMPTY,
            tracks: vec![Track::default(); live.values.len()],
            joins: Vec::with_capacity(layout.len() / 2),
            entries: SavedStates::with_capacity(layout.len() / 2),
            exits: SavedStates::with_capacity(layout.len()),
            unwinding: Vec::new(),
            branch_inputs: Vec::with_capacity(layout.len()),
            pressure: Vec::new(),
            block: layout[0],
            point: 0,
            pinned: 0,
            out: Allocation::default(),
        };
        walk.out.operands.reserve(2 * live.point_count() as usize);
        for &block in layout {
            walk.visit(block);
        }
        walk.connect_edges();
        walk
    }

    fn visit(&mut self, block: Block) {
        (self.block, self.point) = (block, self.live.block_span(block).start);
        self.state = self.entry_state();
        for (unit, value) in self.state.iter() {
            self.tracks[value.index()].unit = Some(unit);
        }
        self.plan.paid |= self.state.occupied;
        let data = &self.live.func.blocks[block];
        if data.preds.len() > 1 || !data.phis.is_empty() {
            self.joins.push(self.exits.count());
            self.entries.save(&self.state);
        }
        for (point, inst) in self.live.insts(block) {
            (self.point, self.pinned) = (point, 0);
            self.assign(inst);
            if inst.role() == Role::Call && self.live.func.transfer(inst).is_some_and(|call| call.unwinds_to_pad) {
                self.unwinding.push((block, self.state.clone()));
            }
        }
        for (_, value) in self.state.iter() {
            self.tracks[value.index()].unit = None;
        }
        self.exits.save(&self.state);
        self.branch_inputs.push(self.pinned);
    }

    /// The state on the edge from a block that has been visited.
    pub fn state_on_edge(&self, from: Block, to: Block) -> State {
        let rank = self.live.cfg.rank(from);
        if self.live.func.blocks[to].catches.is_some()
            && let Ok(index) = self.unwinding.binary_search_by_key(&rank, |(block, _)| self.live.cfg.rank(*block))
        {
            return self.unwinding[index].1.clone();
        }
        self.exits.get(rank)
    }

    pub fn unit(&self, value: Reg) -> Option<Unit> {
        self.tracks[value.index()].unit
    }

    pub fn outlives_inst(&self, value: Reg) -> bool {
        self.live.is_live(value, self.point + 1)
    }

    pub fn put(&mut self, unit: Unit, value: Reg, clean: bool) {
        if let Some(old) = self.tracks[value.index()].unit.replace(unit) {
            self.state.clear(old);
        }
        self.state.set(unit, value, clean);
        self.plan.paid |= bit(unit);
    }

    pub fn release(&mut self, unit: Unit) {
        if let Some(value) = self.state.get(unit) {
            self.tracks[value.index()].unit = None;
            self.state.clear(unit);
        }
    }

    /// The slot of a value, which the members of a web share.
    pub fn slot(&self, value: Reg) -> Place {
        let own = self.plan.webs.webs.len() + value.index();
        let shared = if self.live.returns_twice { None } else { self.plan.webs.of(value) };
        Place::Slot(moves::TEMPORARY_SLOTS + shared.unwrap_or(own) as u32)
    }

    /// The best way to get a value into a new place, given the unit that it is in and whether that is clean.
    pub fn source(&self, value: Reg, held: Option<(Unit, bool)>, frequency: f32) -> Place {
        let saves_definition = |clean: bool| {
            !clean
                && !self.tracks[value.index()].is_read
                && frequency <= self.live.frequency_at(self.live.value(value).def)
        };
        match (self.live.origin(value), held) {
            (Origin::Undefined, _) => Place::Anything,
            (Origin::Computed, None) => self.slot(value),
            (Origin::Constant(_), None) | (Origin::Constant(1), _) => Place::Remade,
            (Origin::Constant(_), Some((_, clean))) if saves_definition(clean) => Place::Remade,
            (_, Some((unit, _))) => Place::Unit(unit),
        }
    }

    pub fn frequency(&self) -> f32 {
        self.live.func.blocks[self.block].frequency
    }

    /// The move that brings a value to `unit` before the instruction at hand, and whether it arrives clean.
    pub fn fetch(&mut self, value: Reg, unit: Unit) -> (Move, bool) {
        let held = self.unit(value).map(|from| (from, self.state.is_clean(from)));
        let from = self.source(value, held, self.frequency());
        let clean = !matches!(from, Place::Unit(from) if !self.state.is_clean(from));
        self.tracks[value.index()].is_read |= !clean;
        self.plan.paid |= bit(unit) & self.plan.allocatable;
        (Move::new(value, from, Place::Unit(unit)), clean)
    }

    pub fn emit(&mut self, step: Move) {
        self.out.edits.push(Edit { point: self.point, step });
    }

    pub fn emit_together(&mut self, group: Moves, free: Mask) {
        moves::sequence(&I::REGISTERS, group, free, |step| self.emit(step));
    }

    /// Moves or reloads a value into a free unit.
    pub fn bring(&mut self, value: Reg, unit: Unit) {
        let (step, clean) = self.fetch(value, unit);
        self.emit(step);
        self.put(unit, value, clean);
    }

    /// The store that lets a value leave its unit, if it needs one.
    pub fn spill_move(&mut self, value: Reg, unit: Unit, frequency: f32) -> Option<Move> {
        if self.live.origin(value) != Origin::Computed {
            return None;
        }
        self.tracks[value.index()].spill_cost += frequency;
        Some(Move { value, from: Place::Unit(unit), to: self.slot(value), is_spill: true })
    }

    pub fn spill(&mut self, unit: Unit) {
        if let Some(value) = self.state.get(unit)
            && !self.state.is_clean(unit)
            && let Some(step) = self.spill_move(value, unit, self.frequency())
        {
            self.emit(step);
            self.state.clean |= bit(unit);
        }
    }

    /// Empties a unit. Its value goes to a free one outside `avoid`, or else to memory.
    pub fn vacate(&mut self, unit: Unit, avoid: Mask) {
        let Some(value) = self.state.get(unit) else { return };
        let free =
            self.plan.allocatable & units::of_class(value.class()) & !(self.state.occupied | self.pinned | avoid);
        match self.choose_free(value, free) {
            Some(refuge) => self.bring(value, refuge),
            None => {
                self.spill(unit);
                self.release(unit);
            }
        }
    }

    /// The units that the plan has promised to some value while this one stays live.
    pub fn promised(&self, value: Reg) -> Mask {
        let Some(span) = self.live.span_at(value, self.point + 1) else { return 0 };
        let span = Span { start: span.start.max(self.point), ..span };
        match self.live.cfg.innermost(self.block) {
            // What merely passes through the loop either is at home or has left it for the whole loop.
            Some(id) if span.end <= self.live.loop_span(id).end => {
                self.plan.occupancy.claimed(span) & self.plan.loop_homes[id]
            }
            _ => self.plan.occupancy.claimed(span),
        }
    }

    /// The best of the `free` units for a value.
    pub fn choose_free(&self, value: Reg, free: Mask) -> Option<Unit> {
        if free == 0 {
            return None;
        }
        if let Some(home) = self.plan.home(value).filter(|&home| free & bit(home) != 0) {
            return Some(home);
        }
        let fitting = Some(free & self.plan.allowed(value)).filter(|&fitting| fitting != 0).unwrap_or(free);
        let (unpromised, paid) = (fitting & !self.promised(value), self.plan.paid);
        // Upsetting the plan costs a move, which in a loop is worse than saving one more register.
        let unpromised_in_loop = if self.frequency() > 1.0 { unpromised } else { 0 };
        I::REGISTERS.first_of([unpromised & paid, unpromised_in_loop, fitting & paid, fitting])
    }

    /// An empty unit of `choices` for a value. Whatever was there keeps out of `avoid`.
    pub fn acquire(&mut self, value: Reg, choices: Mask, avoid: Mask) -> Unit {
        let unit = match self.plan.home(value).filter(|&home| choices & bit(home) != 0) {
            Some(home) if self.state.get(home).is_none_or(|occupant| self.should_yield(occupant, value, avoid)) => home,
            None if self.plan.is_chained(value) => self.choose_in_chain(value, choices),
            _ => self.choose_free(value, choices & !self.state.occupied).unwrap_or_else(|| self.victim(choices)),
        };
        self.vacate(unit, avoid);
        self.plan.adopt(value, unit);
        unit
    }

    /// Whether a value should leave the home of another: it must go to its own anyway, the owner would
    /// upset the plan for other blocks, or a tuple would be split.
    fn should_yield(&self, occupant: Reg, owner: Reg, avoid: Mask) -> bool {
        let free =
            self.plan.allocatable & units::of_class(owner.class()) & !(self.state.occupied | self.pinned | avoid);
        let awaited = self.plan.home(occupant).is_some_and(|home| {
            bit(home) & free != 0 && (self.plan.must_reach(occupant, home) || self.plan.crosses_blocks(owner))
        });
        awaited || free != 0 && self.plan.is_chained(owner) && !self.plan.is_chained(occupant)
    }

    /// A unit for the first member of a homeless chain, with as much room as possible for the others.
    fn choose_in_chain(&self, value: Reg, choices: Mask) -> Unit {
        let (length, position) = self.plan.webs.of(value).map_or((1, 0), |id| {
            let (chain, position) = self.plan.webs.chain(id);
            (chain.len() as isize, position as isize)
        });
        let promised = self.promised(value);
        let crowding = |&unit: &Unit| {
            let window = (0..length).fold(0, |window, lane| window | bit(units::step(unit, lane - position)));
            let (occupied, wanted) = (window & self.state.occupied, window & (promised | !self.plan.paid));
            OCCUPIED_WEIGHT * occupied.count_ones() + wanted.count_ones()
        };
        units::iter(choices & !self.state.occupied).min_by_key(crowding).unwrap_or_else(|| self.victim(choices))
    }

    /// How long the value in a unit could wait elsewhere, counted double if it needs no store.
    pub fn slack(&self, unit: Unit) -> u32 {
        let Some(value) = self.state.get(unit) else { return u32::MAX };
        let carried = |id: LoopId| {
            let header = self.joins.binary_search(&self.live.cfg.loops[id].ranks.start);
            header.is_ok_and(|index| self.entries.holds(index, value))
        };
        let distance = self.live.distance(value, self.point + 1, carried);
        let needs_store = !self.state.is_clean(unit) && self.live.origin(value) == Origin::Computed;
        if needs_store { distance } else { distance.saturating_mul(2) }
    }

    pub fn victim(&self, choices: Mask) -> Unit {
        units::iter(choices).max_by_key(|&unit| self.slack(unit)).expect("no instruction takes a whole register file")
    }
}
