//! Moves between registers and spill slots, and the sequencing of a parallel move, whose parts seem to happen at once.
//!
//! A move is ready once nothing else reads its destination. What is left when none is ready are cycles, and each is
//! broken through a temporary.
//!
//! ```text
//! (r0, r1) = (r1, r0)    =>    t = r0;  r0 = r1;  r1 = t
//! ```

use smallvec::SmallVec;

use super::units::{self, Mask, Unit};
use crate::isa::Registers;
use crate::mir::{Reg, RegClass, RegKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Place {
    Unit(Unit),
    Slot(u32),
    /// As a source: the value's definition runs again.
    Remade,
    /// As a source: the value is undefined, so nothing need happen.
    Anything,
    /// As a destination: the next instruction reads the source itself, as the input at this index of its registers.
    Operand(u8),
}

#[derive(Clone, Copy, Debug)]
pub struct Move {
    /// What is moved. Its kind gives the size.
    pub value: Reg,
    pub from: Place,
    pub to: Place,
    /// It stores the value in its own slot, which one store after the definition would do as well.
    pub is_spill: bool,
}

impl Move {
    pub fn new(value: Reg, from: Place, to: Place) -> Move {
        Move { value, from, to, is_spill: false }
    }

    fn needs_register(&self) -> bool {
        matches!((self.from, self.to), (Place::Slot(_) | Place::Remade, Place::Slot(_)))
    }
}

pub type Moves = SmallVec<[Move; 8]>;

/// Slots that hold a value only within one group of moves.
const CYCLE_SLOT: Place = Place::Slot(0);
const BORROW_SLOT: Place = Place::Slot(1);
pub const TEMPORARY_SLOTS: u32 = 2;

/// Emits `moves`, whose destinations differ, in an order that reads each source before it changes. The units of `free`
/// may be changed too.
pub fn sequence(registers: &Registers, mut moves: Moves, free: Mask, mut emit: impl FnMut(Move)) {
    moves.retain(|step| step.from != step.to);
    let spare = |value: Reg| {
        let file = units::of_class(value.class());
        let scratch = units::iter(registers.scratch.0 & file).last();
        scratch.or_else(|| units::iter(free & file & !registers.callee_saved.0).next()).map(Place::Unit)
    };
    let spare_is_busy = moves.iter().any(Move::needs_register);
    let mut emit = |step: Move| emit_through(registers, step, spare(step.value), &mut emit);

    moves.sort_unstable_by_key(|step| step.to);
    // For each move, the one that overwrites its source; and how many still read its destination.
    let writer = |step: &Move| moves.binary_search_by_key(&step.from, |other| other.to).ok();
    let mut writers: SmallVec<[Option<usize>; 8]> = moves.iter().map(writer).collect();
    let mut readers: SmallVec<[u32; 8]> = smallvec::smallvec![0; moves.len()];
    writers.iter().flatten().for_each(|&writer| readers[writer] += 1);
    const DONE: u32 = u32::MAX;
    for breaks_cycles in [false, true] {
        for first in 0..moves.len() {
            let mut next = Some(first);
            if breaks_cycles && readers[first] != DONE {
                let Move { value, from, .. } = moves[first];
                moves[first].from = if spare_is_busy { CYCLE_SLOT } else { spare(value).unwrap_or(CYCLE_SLOT) };
                emit(Move::new(value, from, moves[first].from));
                next = writers[first].take().inspect(|&writer| readers[writer] -= 1);
            }
            while let Some(index) = next.filter(|&index| readers[index] == 0) {
                emit(moves[index]);
                readers[index] = DONE;
                next = writers[index].inspect(|&writer| readers[writer] -= 1);
            }
        }
    }
}

/// Emits one move. One that touches no register goes through `spare`, or else through a register that is borrowed.
fn emit_through(registers: &Registers, step: Move, spare: Option<Place>, emit: &mut impl FnMut(Move)) {
    if !step.needs_register() {
        return emit(step);
    }
    let class = step.value.class();
    let whole_register =
        Reg::new_virtual(0, if class == RegClass::Int { RegKind::Int } else { registers.widest_vector });
    let unsaved = registers.allocatable.0 & !registers.callee_saved.0 & units::of_class(class);
    let through = spare.unwrap_or(Place::Unit(unsaved.ilog2() as Unit));
    if spare.is_none() {
        emit(Move::new(whole_register, through, BORROW_SLOT));
    }
    emit(Move::new(step.value, step.from, through));
    emit(Move::new(step.value, through, step.to));
    if spare.is_none() {
        emit(Move::new(whole_register, BORROW_SLOT, through));
    }
}
