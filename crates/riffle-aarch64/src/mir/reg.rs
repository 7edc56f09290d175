//! Registers, physical and virtual, and sets of physical ones.

use std::fmt;

/// A register file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum RegClass {
    Int,
    Vector,
}

/// What a virtual register holds: its file, and how many of its bits matter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RegKind {
    Int,
    /// Only the low 64 bits matter, so d8 to d15 keep it across a call and it spills to 8 bytes.
    Vector64,
    Vector128,
}

impl RegKind {
    pub const fn class(self) -> RegClass {
        match self {
            RegKind::Int => RegClass::Int,
            RegKind::Vector64 | RegKind::Vector128 => RegClass::Vector,
        }
    }
}

/// A physical or virtual register. Before allocation the only physical operands are `ZR`, `SP` and `FP`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reg(u32);

const FIRST_VECTOR: u32 = 32;
const FIRST_VIRTUAL: u32 = 128;

impl Reg {
    /// Never allocated: pseudo-instructions, frame code and the linker's veneers use x16 and x17 freely.
    pub const SCRATCH: Reg = Reg::x(16);
    pub const SCRATCH2: Reg = Reg::x(17);
    pub const FP: Reg = Reg::x(29);
    pub const LR: Reg = Reg::x(30);
    pub const ZR: Reg = Reg(31);
    pub const SP: Reg = Reg(95);

    pub const fn x(number: u8) -> Reg {
        Reg(number as u32)
    }

    pub const fn v(number: u8) -> Reg {
        Reg(FIRST_VECTOR + number as u32)
    }

    pub const fn physical(class: RegClass, number: u8) -> Reg {
        match class {
            RegClass::Int => Reg::x(number),
            RegClass::Vector => Reg::v(number),
        }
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
            _ => RegKind::Vector128,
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
            (Reg::ZR, _) => f.write_str("xzr"),
            (reg, RegKind::Int) if reg.is_virtual() => write!(f, "%x{}", reg.index()),
            (reg, RegKind::Vector64) => write!(f, "%d{}", reg.index()),
            (reg, _) if reg.is_virtual() => write!(f, "%q{}", reg.index()),
            (reg, RegKind::Int) => write!(f, "x{}", reg.number()),
            (reg, _) => write!(f, "v{}", reg.number()),
        }
    }
}

/// Physical registers: x0 to x30 in the low half, v0 to v31 in the high half.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RegSet(pub u64);

impl RegSet {
    /// What an AAPCS64 call may change: x0-x18, x30, v0-v7 and v16-v31. It keeps only the low halves of v8-v15.
    pub const CALL_CLOBBERED: RegSet = RegSet(0xffff_00ff_4007_ffff);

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
