//! Where `"denormal-fp-math"` says that the hardware may read and write denormals as zeros, arithmetic that meets one
//! is left to the hardware. Copies and changes of sign work on bits, and flush nothing.

use crate::{Attributes, Constant, Flags, Function, Op, Reduction, Type};

/// The function attributes that give the mode; the second overrides the first for `float`.
const MODES: [&str; 2] = ["denormal-fp-math", "denormal-fp-math-f32"];

/// Whether a function with these attributes may run with denormals flushed to zero.
pub fn may_flush(attrs: &Attributes) -> bool {
    let mut modes = MODES.iter().filter_map(|key| attrs.string(key)).flat_map(|modes| modes.split(','));
    modes.any(|mode| !matches!(mode, "ieee" | ""))
}

/// Whether it does not matter where a denormal is flushed: none is, or the flags allow inexact results anyway.
pub fn may_be_kept(attrs: &Attributes, flags: Flags) -> bool {
    flags.contains(Flags::REASSOC | Flags::NSZ) || !may_flush(attrs)
}

/// Whether the hardware may get another `result` from these operands than IEEE 754 does.
pub fn may_differ(
    func: &Function,
    op: Op,
    (from, operands): (Type, &[&Constant]),
    (ty, result): (Type, &Constant),
) -> bool {
    use Op::*;
    let meets_denormal = || is_tiny(ty, result) || operands.iter().any(|operand| is_tiny(from, operand));
    match op {
        // A partial result may be denormal.
        Reduce(Reduction::FAdd | Reduction::FMul) => may_flush(&func.signature.attrs),
        FAdd
        | FSub
        | FMul
        | FDiv
        | FRem
        | Sqrt
        | Fma
        | FMulAdd
        | FCmp(_)
        | FMin(_)
        | FMax(_)
        | Round(_)
        | Canonicalize
        | FpTrunc
        | FpExt
        | IntToFp(_)
        | Reduce(Reduction::FMin(_) | Reduction::FMax(_)) => meets_denormal() && may_flush(&func.signature.attrs),
        _ => false,
    }
}

/// Whether a lane is denormal or the least normal number, as a result is flushed before it is rounded up to that.
pub fn is_tiny(ty: Type, constant: &Constant) -> bool {
    let Some(fraction_bits) = ty.fraction_bits() else { return false };
    let mut lanes = (0..ty.lanes() as usize).filter_map(|lane| constant.element(lane).bits());
    lanes.any(|bits| (1..=1 << fraction_bits).contains(&(bits & ty.lane_mask() >> 1)))
}
