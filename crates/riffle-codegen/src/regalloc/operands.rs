//! Gives the operands of one instruction their registers.
//!
//! Inputs that must be in particular registers (arguments, tuples) get there by one group of moves. The other inputs
//! stay where they are or are reloaded. Inputs that die then free their registers, and the results take theirs.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::FOLDED;
use super::liveness::{Origin, Span};
use super::moves::{Move, Moves, Place};
use super::units::{self, Mask, Unit, bit};
use super::walk::Walk;
use crate::isa::{Constraints, Effects, Extra as _, Isa};
use crate::mir::{Inst, Placement, Reg, RegClass, RegSet, Role, place_operands};

/// The unit of each operand, once it has one.
type Assigned = SmallVec<[Option<Unit>; 8]>;

/// Values, and the units that they must be in.
type Wanted = SmallVec<[(Reg, Unit); 8]>;

// What the choice of a tuple's registers weighs, for each register.
const MOVE_COST: u32 = 16;
const SAVE_COST: u32 = 12;
const PROMISE_COST: u32 = 2;
/// Divided by the time until the evicted value is needed.
const EVICTION_COST: u32 = 256;

impl<I: Isa> Walk<'_, I> {
    pub fn assign(&mut self, inst: &Inst<I>) {
        if self.is_simple(inst) {
            return self.assign_simple(inst);
        }
        let mut assigned: Assigned = smallvec![None; inst.regs.len()];
        match self.live.func.transfer(inst) {
            Some(transfer) => self.assign_placed(inst, &transfer.places, transfer.clobbers, &mut assigned),
            None if inst.defs().first().is_some_and(|&def| self.is_undefined(def)) => {}
            // It needs its operands computed, but not all in registers at once.
            None if inst.role() == Role::KeepAlive => {
                self.release_dying(inst);
                return self.out.operands.extend(inst.regs.iter().map(|_| Reg::NONE));
            }
            None => match inst.constraints() {
                constraints if constraints.fixed.is_empty() => self.assign_ordinary(inst, constraints, &mut assigned),
                constraints => self.assign_placed(inst, &self.places(inst, &constraints), RegSet::EMPTY, &mut assigned),
            },
        }
        let physical = inst.regs.iter().zip(&assigned).enumerate().map(|(index, (&reg, unit))| match unit {
            Some(unit) => units::reg_of(*unit),
            None if reg.is_virtual() && index >= inst.defs().len() => FOLDED,
            None => reg,
        });
        self.out.operands.extend(physical);
    }

    /// Whether an instruction has at most one result, takes any registers, and finds its inputs in some.
    fn is_simple(&self, inst: &Inst<I>) -> bool {
        inst.def_count <= 1
            && !matches!(inst.role(), Role::Undef | Role::KeepAlive)
            && inst.extra.as_transfer().is_none()
            && !I::may_have_constraints(inst)
            && inst.defs().iter().all(|def| def.is_virtual())
            && inst.uses().iter().all(|&value| !value.is_virtual() || self.unit(value).is_some())
    }

    /// What `assign_ordinary` comes to for most instructions.
    fn assign_simple(&mut self, inst: &Inst<I>) {
        let first = self.out.operands.len();
        if inst.def_count == 1 {
            self.out.operands.push(Reg::NONE);
        }
        for &value in inst.uses() {
            let mut physical = value;
            if let Some(unit) = value.is_virtual().then(|| self.unit(value)).flatten() {
                self.tracks[value.index()].is_read |= !self.state.is_clean(unit);
                self.pinned |= bit(unit);
                physical = units::reg_of(unit);
            }
            self.out.operands.push(physical);
        }
        self.release_dying(inst);
        if let [def] = *inst.defs() {
            let unit = self.acquire(def, self.plan.allocatable & units::of_class(def.class()), 0);
            self.out.operands[first] = units::reg_of(unit);
            self.define_results(inst, &[Some(unit)]);
        }
    }

    fn is_undefined(&self, reg: Reg) -> bool {
        reg.is_virtual() && self.live.origin(reg) == Origin::Undefined
    }

    fn assign_ordinary(&mut self, inst: &Inst<I>, mut constraints: Constraints, assigned: &mut Assigned) {
        if let Some(best) = self.best_tie(inst, constraints.commuting.clone()) {
            constraints.tied[0].1 = best;
        }
        let tuples = || constraints.tuples.iter().map(|tuple| tuple.start as usize..tuple.end as usize);
        let defs = inst.def_count as usize;
        for tuple in tuples().filter(|tuple| tuple.start >= defs) {
            let is_overwritten = constraints.tied.iter().any(|tie| tie.1 as usize == tuple.start);
            self.gather_tuple(inst, tuple, is_overwritten, assigned);
        }
        self.read_inputs(inst, &constraints, assigned);

        let mut taken = 0;
        for &(def, used) in &constraints.tied {
            assigned[def as usize] = assigned[used as usize];
            taken |= assigned[def as usize].map_or(0, bit);
        }
        self.release_dying(inst);
        for unit in units::iter(taken) {
            self.vacate(unit, taken);
        }
        if constraints.early_clobber {
            taken |= self.pinned;
        }
        for tuple in tuples().filter(|tuple| tuple.start < defs) {
            if assigned[tuple.start].is_none() {
                taken |= self.make_room_for_tuple(inst, tuple, taken, assigned);
            }
        }
        for (index, &def) in inst.defs().iter().enumerate() {
            if def.is_virtual() && assigned[index].is_none() {
                let unit = self.acquire(def, self.plan.allocatable & units::of_class(def.class()) & !taken, taken);
                assigned[index] = Some(unit);
                taken |= bit(unit);
            }
        }
        self.define_results(inst, assigned);
    }

    /// Which of some commuting inputs the result should replace.
    fn best_tie(&self, inst: &Inst<I>, commuting: Range<u8>) -> Option<u8> {
        let merit = |&operand: &u8| {
            let value = inst.regs[operand as usize];
            let dies = !self.outlives_inst(value);
            let is_folded = self.unit(value).is_none() && self.may_fold(inst, operand.into());
            (!is_folded, dies && self.unit(value) == self.plan.home(inst.regs[0]), dies, self.unit(value).is_none())
        };
        commuting.rev().max_by_key(merit)
    }

    fn may_fold(&self, inst: &Inst<I>, operand: usize) -> bool {
        let value = inst.regs[operand];
        match self.live.origin(value) {
            Origin::Computed => I::may_fold(inst, operand, None),
            Origin::Constant(_) => I::may_fold(inst, operand, Some(self.live.definition(value))),
            Origin::Undefined => false,
        }
    }

    /// Whether an input that is in no register is best read from memory. It is not if the block reads it again and a
    /// register is free to keep it in.
    fn should_fold(&self, inst: &Inst<I>, operand: usize) -> bool {
        let value = inst.regs[operand];
        let rest_of_block = Span { start: self.point + 1, end: self.live.block_span(self.block).end };
        let free = self.plan.allocatable & self.plan.paid & units::of_class(value.class()) & !self.state.occupied;
        self.unit(value).is_none()
            && self.may_fold(inst, operand)
            // The moves of an edge may go before a branch, and overwrite the slot.
            && !inst.effects().contains(Effects::TERMINATOR)
            && inst.uses().iter().filter(|&&other| other == value).count() == 1
            && (free.count_ones() < 2 || self.live.uses_in(value, rest_of_block).is_empty())
    }

    fn read_inputs(&mut self, inst: &Inst<I>, constraints: &Constraints, assigned: &mut Assigned) {
        let uses = inst.def_count as usize..inst.regs.len();
        let tied_def = |index: usize| constraints.tied.iter().find(|tie| tie.1 as usize == index).map(|tie| tie.0);
        let is_free =
            |index: usize| inst.regs[index].is_virtual() && assigned[index].is_none() && tied_def(index).is_none();
        let folded = uses.clone().rfind(|&index| is_free(index) && self.should_fold(inst, index));
        let inputs = || uses.clone().filter(|&index| inst.regs[index].is_virtual() && Some(index) != folded);
        let limit = |index: usize| match constraints.confined {
            Some((operand, RegSet(choices))) if operand as usize == index => choices,
            _ => units::of_class(inst.regs[index].class()),
        };
        self.pinned |= inputs().filter_map(|index| self.unit(inst.regs[index])).fold(0, |all, unit| all | bit(unit));
        // Undefined inputs come last: they borrow a register from the others.
        for undefined in [false, true] {
            for index in inputs() {
                let value = inst.regs[index];
                if assigned[index].is_some() || self.is_undefined(value) != undefined {
                    continue;
                }
                let choices = self.plan.allocatable & limit(index);
                let unit = match tied_def(index) {
                    Some(def) => {
                        let is_read_twice = || inst.uses().iter().filter(|&&other| other == value).count() > 1;
                        let must_copy = constraints.early_clobber && is_read_twice();
                        self.read_tied(value, inst.regs[def as usize], choices, assigned, must_copy)
                    }
                    None if undefined => self.any_unit(value, choices, constraints.early_clobber),
                    None => self.read(value, choices),
                };
                assigned[index] = Some(unit);
                self.pinned |= bit(unit);
            }
            if !inputs().any(|index| assigned[index].is_none()) {
                break;
            }
        }
        if let Some(operand) = folded {
            let value = inst.regs[operand];
            self.emit(Move::new(value, self.source(value, None, self.frequency()), Place::Operand(operand as u8)));
        }
    }

    fn read(&mut self, value: Reg, choices: Mask) -> Unit {
        let unit = self.unit(value).filter(|&unit| choices & bit(unit) != 0).unwrap_or_else(|| {
            let unit = self.acquire(value, choices & !self.pinned, 0);
            self.bring(value, unit);
            unit
        });
        self.tracks[value.index()].is_read |= !self.state.is_clean(unit);
        unit
    }

    /// Reads a value that `result` will overwrite: in place if it dies here, else in a copy.
    fn read_tied(&mut self, value: Reg, result: Reg, choices: Mask, assigned: &Assigned, must_copy: bool) -> Unit {
        // A written-back base must not be a stored register too.
        let shared = |unit| must_copy || value.class() == RegClass::Int && assigned.contains(&Some(unit));
        if self.unit(value).is_some_and(|unit| !shared(unit)) && !self.outlives_inst(value) {
            return self.read(value, choices);
        }
        let unit = self.acquire(result, choices & !self.pinned, 0);
        let (step, _) = self.fetch(value, unit);
        self.emit(step);
        unit
    }

    /// A unit to name for an undefined input. Another input's adds no dependence, but a base may not be stored.
    fn any_unit(&self, value: Reg, choices: Mask, must_differ: bool) -> Unit {
        let shared = if value.class() == RegClass::Vector && !must_differ { choices & self.pinned } else { 0 };
        let unread = choices & !self.pinned;
        I::REGISTERS
            .first_of([shared, unread & self.plan.paid, unread])
            .expect("no instruction reads a whole register file")
    }

    fn release_dying(&mut self, inst: &Inst<I>) {
        for &value in inst.uses().iter().filter(|reg| reg.is_virtual()) {
            if let Some(unit) = self.unit(value)
                && !self.outlives_inst(value)
            {
                self.release(unit);
            }
        }
    }

    fn define_results(&mut self, inst: &Inst<I>, assigned: &[Option<Unit>]) {
        for (&def, &unit) in inst.defs().iter().zip(assigned) {
            let Some(unit) = unit else { continue };
            self.tracks[def.index()].born_in = Some(unit);
            if !self.live.uses(def).is_empty() {
                self.put(unit, def, false);
            }
        }
    }

    fn gather_tuple(&mut self, inst: &Inst<I>, tuple: Range<usize>, is_overwritten: bool, assigned: &mut Assigned) {
        let values = &inst.regs[tuple.clone()];
        let base = self.choose_base(values, self.pinned, true);
        let wanted: Wanted = values.iter().zip(0..).map(|(&value, lane)| (value, units::step(base, lane))).collect();
        let window = wanted.iter().fold(0, |window, want| window | bit(want.1));
        for unit in units::iter(window) {
            if self.state.get(unit).is_some_and(|value| !values.contains(&value)) {
                self.vacate(unit, window);
            }
        }
        self.arrange(&wanted, |walk, value, from| {
            is_overwritten || walk.is_loop_invariant(value) || walk.plan.home(value) == Some(from)
        });
        tuple.zip(&wanted).for_each(|(index, want)| assigned[index] = Some(want.1));
    }

    fn is_loop_invariant(&self, value: Reg) -> bool {
        self.live.cfg.innermost(self.block).is_some_and(|id| self.live.value(value).def < self.live.loop_span(id).start)
    }

    /// Returns the units taken.
    fn make_room_for_tuple(
        &mut self,
        inst: &Inst<I>,
        tuple: Range<usize>,
        taken: Mask,
        assigned: &mut Assigned,
    ) -> Mask {
        let base = self.choose_base(&inst.regs[tuple.clone()], taken, false);
        let window = (0..tuple.len()).fold(0, |window, lane| window | bit(units::step(base, lane as isize)));
        for (index, lane) in tuple.zip(0..) {
            let unit = units::step(base, lane);
            self.vacate(unit, taken | window);
            self.plan.adopt(inst.regs[index], unit);
            assigned[index] = Some(unit);
        }
        self.plan.paid |= window;
        window
    }

    /// The first register of the cheapest place, outside `avoid`, for a tuple of inputs or of results.
    fn choose_base(&self, values: &[Reg], avoid: Mask, inputs: bool) -> Unit {
        let usable = self.plan.allocatable & units::of_class(values[0].class()) & !avoid;
        let mut bases = (0..values.len()).fold(!0, |bases, lane| bases & units::step_back(usable, lane));
        if values[0].class() == RegClass::Int {
            // Pairs of general registers start at an even one.
            bases &= 0x5555_5555;
        }
        let lanes = |base: Unit| values.iter().zip(0..).map(move |(&value, lane)| (value, units::step(base, lane)));
        let in_place = |(value, unit): (Reg, Unit)| self.state.get(unit) == inputs.then_some(value);
        let likely = if inputs { self.unit(values[0]) } else { self.plan.home(values[0]) };
        if let Some(base) = likely.filter(|&base| bases & bit(base) != 0 && lanes(base).all(in_place)) {
            return base;
        }
        let crowded = ((usable & !self.state.occupied).count_ones() as usize) < values.len();
        let promised = values.iter().fold(0, |all, &value| all | self.promised(value));
        let cost = |(value, unit): (Reg, Unit)| {
            let at_home = self.plan.home(value) == Some(unit);
            let displacing = match self.state.get(unit) {
                Some(held) if held == value => return 0,
                Some(held) if values.contains(&held) => PROMISE_COST,
                Some(_) if crowded => MOVE_COST + EVICTION_COST / (self.slack(unit) / 8 + 1),
                Some(_) => MOVE_COST,
                None => 0,
            };
            let moving = if inputs { !self.is_undefined(value) } else { !at_home && self.plan.home(value).is_some() };
            displacing
                + MOVE_COST / if inputs { 1 } else { 4 } * u32::from(moving)
                + SAVE_COST * u32::from(self.plan.paid & bit(unit) == 0)
                + PROMISE_COST * u32::from(promised & bit(unit) != 0 && !at_home)
                + u32::from(!at_home)
        };
        let best = units::iter(bases).min_by_key(|&base| lanes(base).map(cost).sum::<u32>());
        best.expect("no instruction takes a whole register file")
    }

    /// Puts values where they are wanted, all at once, and forgets what was there. A value counts as being in the first
    /// unit that wants it, unless its present unit is untouched and it `stays` there.
    fn arrange(&mut self, wanted: &Wanted, stays: impl Fn(&Self, Reg, Unit) -> bool) {
        let window = wanted.iter().fold(0, |window, want| window | bit(want.1));
        let (mut group, mut arrivals) = (Moves::new(), SmallVec::<[(Unit, Reg, bool); 8]>::new());
        for (index, &(value, unit)) in wanted.iter().enumerate() {
            let from = self.unit(value);
            let mut clean = self.state.is_clean(unit);
            if from == Some(unit) {
                self.tracks[value.index()].is_read |= !clean;
            } else {
                let step;
                (step, clean) = self.fetch(value, unit);
                group.push(step);
            }
            let remains = from.is_some_and(|from| window & bit(from) == 0 && stays(self, value, from));
            if !remains && !self.is_undefined(value) && wanted[..index].iter().all(|want| want.0 != value) {
                arrivals.push((unit, value, clean));
            }
        }
        self.emit_together(group, self.plan.allocatable & !(self.state.occupied | self.pinned | window));
        units::iter(window).for_each(|unit| self.release(unit));
        for (unit, value, clean) in arrivals {
            self.put(unit, value, clean);
        }
        self.pinned |= window;
    }

    /// Where each operand of an instruction with fixed registers may be.
    fn places(&self, inst: &Inst<I>, constraints: &Constraints) -> SmallVec<[Placement; 8]> {
        let place = |(index, reg): (u8, &Reg)| {
            let any = RegSet(self.plan.allocatable & units::of_class(reg.class()));
            let is_early = constraints.early_clobber && index < inst.def_count;
            let tie = constraints.tied.iter().find(|tie| tie.1 == index);
            match (tie, constraints.fixed.iter().find(|fixed| fixed.0 == index)) {
                (Some(&(def, _)), _) => Placement::TiedTo(def.into()),
                (_, Some(&(_, fixed))) if is_early => Placement::EarlyFixed(fixed),
                (_, Some(&(_, fixed))) => Placement::Fixed(fixed),
                _ if is_early => Placement::Early(any),
                _ => Placement::AnyOf(any),
            }
        };
        (0..).zip(&inst.regs).map(place).collect()
    }

    /// Registers for operands that have a choice. Where the cheapest for one leaves another none, the lowest serve.
    fn place_by_choice(&self, inst: &Inst<I>, places: &[Placement]) -> SmallVec<[Reg; 8]> {
        let defs = inst.def_count as usize;
        let outliving = self.state.iter().filter(|&(_, value)| self.outlives_inst(value));
        let outliving = outliving.fold(0, |all, (unit, _)| all | bit(unit));
        let cheapest = |index: usize, RegSet(left)| {
            let value = inst.regs[index];
            let tied = places.iter().position(|&place| place == Placement::TiedTo(index));
            let input = if index < defs { tied.map(|input| inst.regs[input]) } else { Some(value) };
            let overwritten = if index < defs { outliving } else { 0 };
            let present = input.and_then(|input| self.unit(input)).map_or(0, bit) & left & !overwritten;
            let busy = if matches!(places[index], Placement::AnyOf(_)) && input.is_none() {
                outliving
            } else {
                self.state.occupied
            };
            let unit = I::REGISTERS.first_of([present]).or_else(|| self.choose_free(value, left & !busy));
            units::reg_of(unit.unwrap_or_else(|| self.victim(left)))
        };
        let lowest = |_, RegSet(left)| units::reg_of(left.trailing_zeros() as Unit);
        place_operands(places, defs, cheapest)
            .or_else(|| place_operands(places, defs, lowest))
            .expect("lowering has checked that the operands fit")
    }

    /// Assigns the operands of a call, or of anything else that names registers. An indirect callee has no place.
    fn assign_placed(&mut self, inst: &Inst<I>, places: &[Placement], clobbers: RegSet, assigned: &mut Assigned) {
        let defs = inst.def_count as usize;
        let placed: Option<SmallVec<[Reg; 8]>> = places.iter().map(|place| place.fixed()).collect();
        let placed = placed.unwrap_or_else(|| self.place_by_choice(inst, places));
        assigned.iter_mut().zip(&placed).for_each(|(unit, &reg)| *unit = Some(units::unit_of(reg)));
        let mut fixed = assigned.iter().flatten().fold(0, |all, &unit| all | bit(unit));
        if let (Some(&callee), Some(unit @ None)) = (inst.regs.last(), assigned.last_mut()) {
            let arguments = placed[defs..].iter().fold(0, |all, &reg| all | bit(units::unit_of(reg)));
            let choices = self.plan.allocatable & units::of_class(RegClass::Int) & !arguments & !I::REGISTERS.link.0;
            let present = self.unit(callee).map_or(0, bit) & choices;
            let scratch = choices & !I::REGISTERS.callee_saved.0;
            *unit = I::REGISTERS.first_of([present, scratch & !self.state.occupied, scratch]);
            fixed |= unit.map_or(0, bit);
        }
        let results = assigned[..defs].iter().flatten().fold(0, |all, &unit| all | bit(unit));
        let surviving = |value: Reg| I::REGISTERS.surviving(clobbers, value.kind()) & !results;
        let arguments = inst.uses().iter().zip(assigned[defs..].iter().flatten()).map(|(&value, &unit)| (value, unit));
        let arguments: Wanted = arguments.collect();
        let mut wanted = self.shelter(fixed, surviving, &arguments);
        wanted.extend(arguments);
        self.arrange(&wanted, |_, value, from| surviving(value) & bit(from) != 0);
        self.release_dying(inst);
        for unit in units::iter(self.state.occupied) {
            if self.state.get(unit).is_some_and(|value| surviving(value) & bit(unit) == 0) {
                self.release(unit);
            }
        }
        self.define_results(inst, assigned);
    }

    /// Finds registers outside `fixed` for the values that must outlive a call, and spills those that get none.
    fn shelter(&mut self, fixed: Mask, surviving: impl Fn(Reg) -> Mask, inputs: &Wanted) -> Wanted {
        let (mut exposed, mut sheltered, mut free) = (Wanted::new(), Wanted::new(), self.plan.allocatable & !fixed);
        for (unit, value) in self.state.iter().filter(|&(_, value)| self.outlives_inst(value)) {
            if surviving(value) & bit(unit) == 0 {
                exposed.push((value, unit));
            } else if fixed & bit(unit) == 0 {
                free &= !bit(unit);
            } else if inputs.contains(&(value, unit)) {
                // An indirect callee or an input of inline assembly, which is read where it is.
                sheltered.push((value, unit));
            } else {
                exposed.push((value, unit));
            }
        }
        for (value, unit) in exposed {
            let safe = free & surviving(value);
            let home = self.plan.home(value).map_or(0, bit);
            let worth_a_move = safe != 0 && self.live.origin(value) == Origin::Computed && !self.state.is_clean(unit);
            let spare = if worth_a_move { safe & self.plan.paid & !self.promised(value) } else { 0 };
            match I::REGISTERS.first_of([safe & home, spare]) {
                Some(refuge) => {
                    free &= !bit(refuge);
                    sheltered.push((value, refuge));
                }
                None => self.spill(unit),
            }
        }
        sheltered
    }
}
