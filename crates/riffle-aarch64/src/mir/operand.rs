//! The operands that are not registers.

use super::{Reg, Shape, SlotId, Symbol, TableId, TransferId};

/// What an instruction takes beside its registers. With the opcode and shape, it selects the instruction's form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extra {
    None,
    /// The value itself, not its encoding: `Imm(4096)` for `add`, the mask for `and`, the count for a shift.
    Imm(i64),
    /// Shifts the last register.
    Shift(Shift, u8),
    /// Extends the last register, then shifts it left by 0 to 4.
    Extend(Extend, u8),
    /// An immediate and its left shift: `movz`, `movn`, `movk`, `movi`, `mvni`, and vector `orr` and `bic`.
    ShiftedImm(u16, u8),
    /// A byte shifted left by 8 or 16 with ones shifted in (`msl`).
    OnesImm(u8, u8),
    /// The lowest bit and the width of a bit field.
    Field(u8, u8),
    Cond(Cond),
    /// `ccmp`: the condition, the flags if it fails, and an immediate in place of the second register.
    CondCompare(Cond, u8, Option<u8>),
    /// A lane of the last register; for `ins`, of the result.
    Lane(u8),
    /// `ins`: the lane written, then the lane read.
    Lanes(u8, u8),
    /// `fcadd`, `fcmla`: degrees, and a pair of lanes of the last register.
    Rotate(u16, Option<u8>),
    /// A conversion's integer is in a general register of this shape, with this many fraction bits.
    Gpr(Shape, u8),
    /// `fcvt`: the shape of the source.
    From(Shape),
    Mem(Address),
    /// `ld1` to `st4` of one lane.
    MemLane(Address, u8),
    /// A symbol plus an offset.
    Symbol(Symbol, i32),
    Order(Order),
    Atomic(AtomicOp, Order),
    Transfer(TransferId),
    Table(TableId),
    Unwind(Unwind),
}

impl Extra {
    #[inline]
    pub fn address(self) -> Option<Address> {
        match self {
            Extra::Mem(address) | Extra::MemLane(address, _) => Some(address),
            _ => None,
        }
    }

    pub fn address_mut(&mut self) -> Option<&mut Address> {
        match self {
            Extra::Mem(address) | Extra::MemLane(address, _) => Some(address),
            _ => None,
        }
    }
}

impl riffle_codegen::isa::Extra for Extra {
    const NONE: Extra = Extra::None;

    fn immediate(value: i64) -> Extra {
        Extra::Imm(value)
    }

    fn symbol(symbol: Symbol, offset: i32) -> Extra {
        Extra::Symbol(symbol, offset)
    }

    fn slot(slot: SlotId, offset: i32) -> Extra {
        Extra::Mem(Address::Slot(slot, offset))
    }

    fn transfer(id: TransferId) -> Extra {
        Extra::Transfer(id)
    }

    fn as_immediate(self) -> Option<i64> {
        if let Extra::Imm(value) = self { Some(value) } else { None }
    }

    #[inline]
    fn as_slot(self) -> Option<SlotId> {
        if let Address::Slot(slot, _) = self.address()? { Some(slot) } else { None }
    }

    #[inline]
    fn as_transfer(self) -> Option<TransferId> {
        if let Extra::Transfer(id) = self { Some(id) } else { None }
    }
}

/// An addressing mode. Its registers are the instruction's last uses; an updated base is its last def.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Address {
    /// `[base, #bytes]`, scaled or unscaled as the offset allows.
    Offset(i32),
    /// `[base, #bytes]!`
    PreIndex(i32),
    /// `[base], #bytes`
    PostIndex(i32),
    /// `[base], step`, for `ld1` to `st4`.
    PostRegister,
    /// `[base, index, extend]`, the index scaled by the access size if set. `Uxtx` is a plain 64-bit index.
    Indexed(Extend, bool),
    /// A frame slot plus an offset, with no register. Frame layout replaces it.
    Slot(SlotId, i32),
    /// `[page, :lo12:symbol+offset]` after an `Adrp`. The address must be a multiple of the access size.
    Low12(Symbol, i32),
}

impl Address {
    pub const fn writes_back(self) -> bool {
        matches!(self, Address::PreIndex(_) | Address::PostIndex(_) | Address::PostRegister)
    }

    /// How many uses the mode takes.
    pub const fn reg_count(self) -> usize {
        match self {
            Address::Slot(..) => 0,
            Address::PostRegister | Address::Indexed(..) => 2,
            _ => 1,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shift {
    Lsl,
    Lsr,
    Asr,
    Ror,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extend {
    Uxtb,
    Uxth,
    Uxtw,
    Uxtx,
    Sxtb,
    Sxth,
    Sxtw,
    Sxtx,
}

/// A condition on the flags, in encoding order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cond {
    Eq,
    Ne,
    Hs,
    Lo,
    Mi,
    Pl,
    Vs,
    Vc,
    Hi,
    Ls,
    Ge,
    Lt,
    Gt,
    Le,
}

impl Cond {
    pub const ALL: [Cond; 14] = {
        use Cond::*;
        [Eq, Ne, Hs, Lo, Mi, Pl, Vs, Vc, Hi, Ls, Ge, Lt, Gt, Le]
    };

    pub const fn inverse(self) -> Cond {
        Cond::ALL[self as usize ^ 1]
    }

    /// A value of NZCV under which the condition holds.
    pub const fn satisfying_flags(self) -> u8 {
        match self {
            Cond::Eq | Cond::Le => 0b0100,
            Cond::Hs | Cond::Hi => 0b0010,
            Cond::Mi | Cond::Lt => 0b1000,
            Cond::Vs => 0b0001,
            _ => 0,
        }
    }
}

/// The ordering of an atomic access. Sequential consistency is `AcquireRelease`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    Relaxed,
    Acquire,
    Release,
    AcquireRelease,
}

impl Order {
    pub const fn acquires(self) -> bool {
        matches!(self, Order::Acquire | Order::AcquireRelease)
    }

    pub const fn releases(self) -> bool {
        matches!(self, Order::Release | Order::AcquireRelease)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    Swap,
    Add,
    Sub,
    And,
    Nand,
    Or,
    Xor,
    SMax,
    SMin,
    UMax,
    UMin,
}

/// A fact for unwinders that holds from this point on, in layout order. The CFA is the stack pointer at entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unwind {
    /// The CFA is this register plus this many bytes.
    Cfa(Reg, i64),
    /// The register is saved at this (negative) offset from the CFA.
    Saved(Reg, i32),
    Restored(Reg),
    /// The return address has just been signed or authenticated.
    ToggleSigned,
}
