//! What the registers hold at one point, and a compact record of that at many.

use super::units::{self, Mask, UNITS, Unit, bit};
use crate::mir::Reg;

#[derive(Clone)]
pub struct State {
    values: [Reg; UNITS],
    pub occupied: Mask,
    /// The units whose value is in its slot too or, if it is a constant, does not come from its first definition.
    pub clean: Mask,
}

impl State {
    pub const EMPTY: State = State { values: [Reg::NONE; UNITS], occupied: 0, clean: 0 };

    pub fn get(&self, unit: Unit) -> Option<Reg> {
        (self.occupied & bit(unit) != 0).then(|| self.values[unit as usize])
    }

    pub fn iter(&self) -> impl Iterator<Item = (Unit, Reg)> {
        units::iter(self.occupied).map(|unit| (unit, self.values[unit as usize]))
    }

    pub fn find(&self, value: Reg) -> Option<Unit> {
        units::iter(self.occupied & units::of_class(value.class())).find(|&unit| self.values[unit as usize] == value)
    }

    pub fn is_clean(&self, unit: Unit) -> bool {
        self.clean & bit(unit) != 0
    }

    pub fn set(&mut self, unit: Unit, value: Reg, clean: bool) {
        self.values[unit as usize] = value;
        self.occupied |= bit(unit);
        self.clean = self.clean & !bit(unit) | Mask::from(clean) << unit;
    }

    pub fn clear(&mut self, unit: Unit) {
        self.occupied &= !bit(unit);
        self.clean &= !bit(unit);
    }

    pub fn retain(&mut self, stays: impl Fn(Reg) -> bool) {
        for unit in units::iter(self.occupied) {
            if !stays(self.values[unit as usize]) {
                self.clear(unit);
            }
        }
    }
}

/// States in the order of their saving. Most units are empty, so only the values of the others are kept.
pub struct SavedStates {
    /// The `occupied` and `clean` of each, and where its values start.
    heads: Vec<(Mask, Mask, usize)>,
    values: Vec<Reg>,
}

impl SavedStates {
    pub fn with_capacity(count: usize) -> SavedStates {
        SavedStates { heads: Vec::with_capacity(count), values: Vec::with_capacity(8 * count) }
    }

    pub fn count(&self) -> usize {
        self.heads.len()
    }

    pub fn save(&mut self, state: &State) {
        self.heads.push((state.occupied, state.clean, self.values.len()));
        self.values.extend(state.iter().map(|(_, value)| value));
    }

    pub fn get(&self, index: usize) -> State {
        let (occupied, clean, first) = self.heads[index];
        let mut state = State { occupied, clean, ..State::EMPTY };
        units::iter(occupied).zip(&self.values[first..]).for_each(|(unit, &value)| state.values[unit as usize] = value);
        state
    }

    pub fn holds(&self, index: usize, value: Reg) -> bool {
        let (occupied, _, first) = self.heads[index];
        self.values[first..][..occupied.count_ones() as usize].contains(&value)
    }
}
