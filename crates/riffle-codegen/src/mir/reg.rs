//! Registers, physical and virtual, and sets of physical ones.

use std::fmt;

/// A register file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum RegClass {
    Int,
    Vector,
}

impl RegClass {
    pub const ALL: [RegClass; 2] = [RegClass::Int, RegClass::Vector];
    pub const COUNT: usize = RegClass::ALL.len();
}

/// What a virtual register holds: its file, and how many of its bits matter. That decides the size of its spill slot,
/// and whether it outlives a call that preserves only the low half of a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RegKind {
    Int,
    Vector64,
    Vector128,
    Vector256,
}

impl RegKind {
    pub const fn class(self) -> RegClass {
        if matches!(self, RegKind::Int) { RegClass::Int } else { RegClass::Vector }
    }

    pub const fn bytes(self) -> u8 {
        [8, 8, 16, 32][self as usize]
    }
}

/// A physical or virtual register. Before allocation, the only physical operands are those that are never allocated.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reg(u32);

/// The registers that a file may have.
pub const FILE_SIZE: u8 = 32;
const FIRST_VECTOR: u32 = FILE_SIZE as u32;
const FIRST_VIRTUAL: u32 = 128;

impl Reg {
    /// An operand that takes no register. A target that has a zero register writes it so.
    pub const NONE: Reg = Reg(31);
    /// The stack pointer, whatever its number in the target's encoding.
    pub const SP: Reg = Reg(95);

    pub const fn physical(class: RegClass, number: u8) -> Reg {
        Reg(class as u32 * FILE_SIZE as u32 + number as u32)
    }

    pub const fn new_virtual(index: usize, kind: RegKind) -> Reg {
        Reg(FIRST_VIRTUAL + ((index as u32) << 2 | kind as u32))
    }

    pub const fn is_virtual(self) -> bool {
        self.0 >= FIRST_VIRTUAL
    }

    /// The dense number of a virtual register, below `Function::reg_count`.
    pub const fn index(self) -> usize {
        ((self.0 - FIRST_VIRTUAL) >> 2) as usize
    }

    /// The number that encodes a physical register.
    pub const fn number(self) -> u8 {
        (self.0 & 31) as u8
    }

    pub const fn kind(self) -> RegKind {
        let physical = if self.0 / 32 == FIRST_VECTOR / 32 { RegKind::Vector128 } else { RegKind::Int };
        match if self.is_virtual() { self.0 & 3 } else { physical as u32 } {
            0 => RegKind::Int,
            1 => RegKind::Vector64,
            2 => RegKind::Vector128,
            _ => RegKind::Vector256,
        }
    }

    pub const fn class(self) -> RegClass {
        let is_vector = if self.is_virtual() { self.0 & 3 != 0 } else { self.0 / 32 == FIRST_VECTOR / 32 };
        if is_vector { RegClass::Vector } else { RegClass::Int }
    }
}

impl fmt::Debug for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (*self, self.kind()) {
            (Reg::SP, _) => f.write_str("sp"),
            (Reg::NONE, _) => f.write_str("none"),
            (reg, kind) if reg.is_virtual() => write!(f, "%{}{}", ["x", "d", "q", "y"][kind as usize], reg.index()),
            (reg, RegKind::Int) => write!(f, "r{}", reg.number()),
            (reg, _) => write!(f, "v{}", reg.number()),
        }
    }
}

/// Physical registers, with [`FILE_SIZE`] bits for each class.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RegSet(pub u64);

impl RegSet {
    pub const EMPTY: RegSet = RegSet(0);

    /// The registers of a class whose numbers are the bits of `numbers`.
    pub const fn of(class: RegClass, numbers: u32) -> RegSet {
        RegSet((numbers as u64) << (class as u8 * FILE_SIZE))
    }

    pub const fn union(self, other: RegSet) -> RegSet {
        RegSet(self.0 | other.0)
    }

    pub const fn with(self, reg: Reg) -> RegSet {
        RegSet(self.0 | 1 << reg.0)
    }

    pub const fn contains(self, reg: Reg) -> bool {
        reg.0 < 64 && self.0 >> reg.0 & 1 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Reg> {
        (0..64).map(Reg).filter(move |&reg| self.contains(reg))
    }
}
