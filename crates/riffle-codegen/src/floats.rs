//! The float formats and their fields.

use riffle_ir::{Constant, Function, Inst, Op, Type};

/// A sign bit, an exponent, and `fraction` bits below those.
#[derive(Clone, Copy)]
pub struct Format {
    bits: u32,
    fraction: u32,
}

impl Format {
    /// Of a float's lanes.
    pub fn of(ty: Type) -> Format {
        Format { bits: ty.lane_bits(), fraction: ty.fraction_bits().expect("only floats have a format") }
    }

    /// The standard format of this width.
    pub fn ieee(bits: u32) -> Format {
        Format::of([Type::F16, Type::F32, Type::F64, Type::F128][bits.ilog2().clamp(4, 7) as usize - 4])
    }

    /// The exponent of the greatest finite number, which is also the bias.
    pub fn max_exponent(self) -> i64 {
        (1 << (self.bits - self.fraction - 2)) - 1
    }

    /// The bits of 2ⁿ.
    pub fn power_of_two(self, n: i64) -> u128 {
        ((n + self.max_exponent()) as u128) << self.fraction
    }

    /// `n`, if these are the bits of the normal number 2ⁿ.
    pub fn exponent_of(self, bits: u128) -> Option<i64> {
        let is_power = bits.trailing_zeros() >= self.fraction && (self.least_normal()..self.infinity()).contains(&bits);
        is_power.then(|| (bits >> self.fraction) as i64 - self.max_exponent())
    }

    pub fn sign_bit(self) -> u128 {
        1 << (self.bits - 1)
    }

    pub fn least_normal(self) -> u128 {
        1 << self.fraction
    }

    pub fn infinity(self) -> u128 {
        self.sign_bit() - self.least_normal()
    }
}

/// Whether an instruction subtracts from -0.0 in some lane. It may then become `fneg`, which does not quieten a NaN.
pub fn may_be_negation(func: &Function, inst: &Inst) -> bool {
    let has_negative_zero = |constant: &Constant| {
        (0..inst.ty.lanes() as usize).any(|lane| constant.element(lane).bits() == Some(1 << (inst.ty.lane_bits() - 1)))
    };
    inst.op == Op::FSub && func.constant(inst.args[0]).is_some_and(has_negative_zero)
}
