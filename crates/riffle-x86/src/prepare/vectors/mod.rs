//! Which vector operations AVX2 selects as they are, and which it expands otherwise than most targets.

mod convert;
mod intrinsics;

use riffle_codegen::lower::vector::repeated_scalar;
use riffle_codegen::prepare::Expander;
use riffle_codegen::prepare::Treatment::{self, Expand, Keep, Usual};
use riffle_codegen::prepare::scalars::float::times_one;
use riffle_codegen::prepare::vectors::{by_lane, expand_lifted, integer, is_packed, source_type, tables};
use riffle_ir::{Flags, Function, Inst, IntPredicate, MathFn, Op, Reduction, Rounding, Sign, Type, Value};

use super::expansions::round_ties_away;

/// A gather of fewer lanes, none of them masked, costs more than their loads.
const MIN_GATHERED_LANES: u32 = 4;

/// The longest table of 32-bit entries that `vpermd` looks up in: half of the registers.
const MAX_PERMUTED_ENTRIES: u32 = 64;

fn has_instructions(ty: Type) -> bool {
    matches!(ty.lane(), Type::F32 | Type::F64)
}

/// For an intrinsic, or an instruction that makes or reads a vector.
pub(super) fn treatment(func: &Function, inst: &Inst) -> Treatment {
    if let Op::Foreign(_) = inst.op {
        return intrinsics::rule(func, inst).map_or(Usual, Expand);
    }
    let source = source_type(func, inst);
    let bits = inst.ty.lane_bits();
    if bits > 64 || source.lane_bits() > 64 {
        return Usual;
    }
    let is_maskable = |ty: Type| matches!(ty.lane_bits(), 32 | 64) && ty.lanes() > 1;
    let is_splat = |index: usize| func.bits(inst.args[index]).is_some();
    match inst.op {
        Op::MaskedLoad(_) if is_maskable(inst.ty) && !is_splat(1) => Keep,
        Op::MaskedStore(_) if is_maskable(source) && !is_splat(2) => Keep,
        Op::Gather(_)
            if is_maskable(inst.ty)
                && (func.constant(inst.args[1]).is_none() || inst.ty.lanes() >= MIN_GATHERED_LANES) =>
        {
            Keep
        }
        Op::PtrAdd(_) if func.ty(inst.args[1]).lane_bits() > 64 => Usual,
        Op::PtrAdd(_) if !source.is_vector() => Keep,
        Op::PtrAdd(_) if func.ty(inst.args[1]).is_vector() && splatted(func, inst.args[0]).is_some() => {
            Expand(offset_one_pointer)
        }
        Op::LookUp if bits == 32 && inst.ty.bytes().is_multiple_of(32) && source.lanes() <= MAX_PERMUTED_ENTRIES => {
            if source.bytes().is_multiple_of(32) {
                Keep
            } else {
                Expand(|x, inst| tables::pad(x, inst, 32))
            }
        }
        Op::PartialAdd if !inst.ty.bits().is_power_of_two() => Expand(integer::partial_add),
        Op::Reduce(Reduction::FMin(_) | Reduction::FMax(_)) if has_instructions(source) => Keep,
        Op::Reduce(Reduction::Min(_) | Reduction::Max(_)) => Keep,
        Op::Reduce(Reduction::Mul) if source.lanes() > 4 => Keep,
        Op::AddOverflow(Sign::Signed) | Op::SubOverflow(Sign::Signed)
            if source.lane_bits() > 16 && source.lanes() > 1 =>
        {
            Expand(signed_overflow)
        }
        Op::AddOverflow(_) | Op::SubOverflow(_) | Op::MulOverflow(_) if source.lanes() == 1 => {
            Expand(by_lane::scalarize)
        }
        Op::Math(MathFn::Lrint) => Expand(by_lane::scalarize),
        Op::ExtractElement if !is_splat(1) => Keep,
        Op::Select | Op::Freeze | Op::Math(_) | Op::FRem => Usual,
        op if !op.is_lanewise() => Usual,
        _ if inst.ty.is_float() || source.is_float() => float_treatment(func, inst, source),
        _ if bits == 1 && !matches!(inst.op, Op::RoundingShr(_)) => Usual,
        Op::Min(_) | Op::Max(_) | Op::AbsDiff(_) => Keep,
        Op::Cttz if is_packed(inst.ty) => Keep,
        Op::HalvingAdd(_) | Op::RoundingHalvingAdd(_) if bits <= 16 => Keep,
        Op::HalvingAdd(_) | Op::RoundingHalvingAdd(_) | Op::HalvingSub(_) => Expand(integer::halving),
        Op::RoundingShr(_) => Expand(shift_rounding),
        Op::TruncSat(..) if source.lane_bits() > 32 => Expand(expand_lifted),
        _ => Usual,
    }
}

fn float_treatment(func: &Function, inst: &Inst, source: Type) -> Treatment {
    // Unused lanes hold garbage, and the longer sequences compute more than is asked. Either could raise an exception.
    let is_one_instruction =
        matches!(inst.op, Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::Sqrt | Op::Fma | Op::FMulAdd);
    let is_exact = is_one_instruction && has_instructions(source) && source.bits().is_multiple_of(128);
    if inst.ty.lanes() == 1 || inst.flags.contains(Flags::STRICT) && !is_exact {
        return Expand(by_lane::scalarize);
    }
    match inst.op {
        Op::FMin(_) | Op::FMax(_) if has_instructions(source) => Keep,
        Op::Round(Rounding::TiesAway) if has_instructions(source) => Expand(round_ties_away),
        Op::Canonicalize if has_instructions(source) => Expand(times_one),
        op if op.is_cast() => convert::treatment(func, inst, source),
        _ => Usual,
    }
}

/// The scalar that is in every lane of a vector.
fn splatted(func: &Function, vector: Value) -> Option<Value> {
    let (first, _, mask) = func.shuffle(vector)?;
    repeated_scalar(func, first, mask)
}

fn offset_one_pointer(x: &mut Expander, inst: &Inst) -> Value {
    let base = splatted(x.func, inst.args[0]).unwrap_or(inst.args[0]);
    x.push(inst.op, inst.ty, &[base, inst.args[1]])
}

/// By a constant, the last step is a mean with zero, or the whole is a rounding multiply by a power of two.
fn shift_rounding(x: &mut Expander, inst: &Inst) -> Value {
    let bits = inst.ty.lane_bits();
    let Some(count) = x.func.bits(inst.args[1]).filter(|count| (1..bits.into()).contains(count)) else {
        return expand_lifted(x, inst);
    };
    let sign = if inst.op == Op::RoundingShr(Sign::Signed) { Sign::Signed } else { Sign::Unsigned };
    if (sign, bits) == (Sign::Signed, 16) {
        return x.binary_int(Op::RoundingDoublingMulHigh, inst.args[0], 1 << (15 - count));
    }
    let doubled = x.binary_int(Op::Shr(sign), inst.args[0], count as i128 - 1);
    if sign == Sign::Unsigned && bits <= 16 {
        return x.binary_int(Op::RoundingHalvingAdd(sign), doubled, 0);
    }
    let floor = x.binary_int(Op::Shr(sign), doubled, 1);
    x.binary(Op::Sub, doubled, floor)
}

/// A sum has overflowed if it went the other way than the sign of its second operand says.
fn signed_overflow(x: &mut Expander, inst: &Inst) -> Value {
    let (a, b, adds) = (inst.args[0], inst.args[1], matches!(inst.op, Op::AddOverflow(_)));
    let result = x.binary(if adds { Op::Add } else { Op::Sub }, a, b);
    let fell = x.icmp(IntPredicate::Lt(Sign::Signed), result, a);
    let should_fall =
        x.icmp_int(if adds { IntPredicate::Lt(Sign::Signed) } else { IntPredicate::Gt(Sign::Signed) }, b, 0);
    let overflowed = x.binary(Op::Xor, fell, should_fall);
    x.pair(inst.ty, [result, overflowed])
}

/// If a comparison asks whether a reduction finds all bits of a vector clear, or all set: that vector.
pub(super) fn tested_vector(func: &Function, inst: &Inst) -> Option<Value> {
    let (reduced, reduction) = integer::all_bits_test(func, inst)?;
    let [vector] = func.matches(reduced, Op::Reduce(reduction))?;
    is_packed(func.ty(vector)).then_some(vector)
}

/// Compares every lane instead, which `vptest` does at once.
pub(super) fn test_vector(x: &mut Expander, inst: &Inst) -> Value {
    let vector = tested_vector(x.func, inst).unwrap_or(inst.args[0]);
    let (bound, is_equal) = (x.func.signed(inst.args[1]).unwrap_or(0), inst.op == Op::ICmp(IntPredicate::Eq));
    let lanes = x.icmp_int(if is_equal { IntPredicate::Eq } else { IntPredicate::Ne }, vector, bound.into());
    x.push(Op::Reduce(if is_equal { Reduction::And } else { Reduction::Or }), inst.ty, &[lanes])
}
