//! What is known of the upper bits of each general register, so that nothing is extended twice.
//!
//! An integer narrower than its register has garbage above it. The facts here come from the machine instruction that
//! wrote the register, never from the IR's flags, so they hold for poison too.

use riffle_ir::{Op, Sign, Value};

use super::Lower;
use crate::isa;
use crate::isa::Shape as _;
use crate::lower::Select;
use crate::mir::Reg;

/// The fewest low bits of which a register is the zero extension and the sign extension: of its low half, then of all.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Extent {
    zero: [u8; 2],
    sign: [u8; 2],
}

impl Extent {
    pub const UNKNOWN: Extent = Extent { zero: [32, 64], sign: [32, 64] };

    /// Of a whole register that is below `2^bits`.
    pub fn unsigned(bits: u32) -> Extent {
        let limited = |bits: u32| [bits.min(32) as u8, bits.min(64) as u8];
        Extent { zero: limited(bits), sign: limited(bits + 1) }
    }

    /// Of a register whose low `shape` bits extend its low `bits`.
    pub fn extended(bits: u32, sign: Sign, shape: impl isa::Shape) -> Extent {
        let known = match sign {
            Sign::Unsigned => Extent::unsigned(bits),
            Sign::Signed => Extent { sign: [bits.min(32) as u8, bits.min(64) as u8], ..Extent::UNKNOWN },
        };
        if shape.bits() == 64 { known } else { Extent { zero: [known.zero[0], 64], sign: [known.sign[0], 64] } }
    }

    pub fn constant(value: i64) -> Extent {
        let zero = |value: u64| 64 - value.leading_zeros() as u8;
        let sign = |value: i64| zero((value ^ value >> 63) as u64) + 1;
        Extent { zero: [zero(value as u32 as u64), zero(value as u64)], sign: [sign(value as i32 as i64), sign(value)] }
    }

    pub fn bits(self, sign: Sign, shape: impl isa::Shape) -> u32 {
        (if sign == Sign::Signed { self.sign } else { self.zero })[usize::from(shape.bits() == 64)].into()
    }

    fn combine(self, other: Extent, pick: fn(u8, u8) -> u8) -> Extent {
        let pick = |a: [u8; 2], b: [u8; 2]| [pick(a[0], b[0]), pick(a[1], b[1])];
        Extent { zero: pick(self.zero, other.zero), sign: pick(self.sign, other.sign) }
    }

    /// What holds of a register that has one of two values.
    pub fn either(self, other: Extent) -> Extent {
        self.combine(other, u8::max)
    }

    /// What holds of a register of which both are true.
    pub fn both(self, other: Extent) -> Extent {
        self.combine(other, u8::min)
    }
}

impl<I: Select> Lower<'_, I> {
    pub fn extent(&self, reg: Reg) -> Extent {
        if !reg.is_virtual() {
            return if reg == Reg::NONE { Extent::unsigned(0) } else { Extent::UNKNOWN };
        }
        self.sink.extents.get(reg.index()).copied().unwrap_or(Extent::UNKNOWN)
    }

    pub fn set_extent(&mut self, reg: Reg, extent: Extent) {
        if self.sink.extents.len() <= reg.index() {
            self.sink.extents.resize(reg.index() + 64, Extent::UNKNOWN);
        }
        self.sink.extents[reg.index()] = extent;
    }

    /// Whether the low `shape` bits of `reg` already extend its low `bits`.
    pub fn is_extended(&self, reg: Reg, bits: u32, sign: Sign, shape: I::Shape) -> bool {
        self.extent(reg).bits(sign, shape) <= bits
    }

    /// Extends the low `bits` of a register to `shape`.
    pub fn extend_reg(&mut self, reg: Reg, bits: u32, sign: Sign, shape: I::Shape) -> Reg {
        if self.is_extended(reg, bits, sign, shape) { reg } else { I::write_extension(self, reg, bits, sign, shape) }
    }

    /// An integer of up to 64 bits, extended to 32 or to 64.
    pub fn extend(&mut self, mut value: Value, sign: Sign, shape: I::Shape) -> Reg {
        if self.func.ty(value).lane_bits() >= shape.bits() {
            return self.reg(value);
        }
        if let Some([narrower]) = self.func.matches(value, Op::Ext(sign))
            && self.is_foldable(value)
        {
            value = narrower;
        }
        let ty = self.func.ty(value);
        if let Some(bits) = self.func.bits(value) {
            let extended = if sign == Sign::Signed { ty.signed(bits) as i64 } else { bits as i64 };
            return self.operand_constant(shape, extended);
        }
        let reg = self.reg(value);
        self.extend_reg(reg, ty.lane_bits(), sign, shape)
    }

    pub fn zext(&mut self, value: Value, shape: I::Shape) -> Reg {
        self.extend(value, Sign::Unsigned, shape)
    }

    pub fn sext(&mut self, value: Value, shape: I::Shape) -> Reg {
        self.extend(value, Sign::Signed, shape)
    }
}
