//! Operation legalization for scalars: rewrites those that have no instruction, at their width or on this core, into ones
//! that do. `rule` picks an expansion for each, unless the target has its own [`Treatment`].
//!
//! ```text
//! smax i128 %a, %b    =>    select (icmp slt %a, %b), %b, %a
//! ```

pub mod float;
pub mod integer;
pub mod loops;

use riffle_ir::{Context, Function, Inst, Kind, MathFn, Op, Ordering, Type, lifted};

use super::expander::{Rule, expand};
use super::floats::{classify, promote};
use super::{Treatment, division};
use crate::prepare::Legalize;

/// The widest integer whose full product is still an integer type.
const MAX_DOUBLED_BITS: u32 = Type::MAX_INT_BITS / 2;

/// Leaves only scalar operations that lowering selects.
pub fn legalize(func: &mut Function, cx: &Context, target: &dyn Legalize) {
    expand(func, cx, target, rule);
    if loops::expand(func, cx, target) {
        // An atomic update may be of a vector.
        super::vectors::legalize(func, cx, target);
        expand(func, cx, target, rule);
    }
}

fn rule(func: &Function, inst: &Inst, target: &dyn Legalize) -> Option<Rule> {
    match target.treatment(func, inst) {
        Treatment::Usual => {}
        Treatment::Keep => return None,
        Treatment::Expand(rule) => return Some(rule),
    }
    let source = func.ty(*inst.args.first()?);
    let (bits, is_wide) = (source.bits(), source.bits() > 64);
    let is_native = bits == 32 || bits == 64;
    Some(match inst.op {
        Op::IsConstant | Op::ObjectSize => integer::unknown,
        Op::Load(access) | Op::Store(access) if access.ordering != Ordering::NotAtomic => {
            let ty = if inst.ty == Type::VOID { source } else { inst.ty };
            let is_too_wide = ty.bits() > 64 && !target.has_wide_atomic_access();
            return (ty.is_float() || ty.is_vector() || is_too_wide).then_some(loops::atomic_access);
        }
        _ if source.is_vector() || inst.ty.is_vector() => return None,
        Op::IntToFp(_) => return float::conversion_rule(source, inst.ty, target),
        Op::PtrAdd(_) if func.ty(inst.args[1]).bits() > 64 => integer::wide_index,
        _ if source.is_float() => return float_rule(func, inst, source, target),
        Op::Switch if is_wide => integer::wide_switch,
        Op::Div(sign) | Op::Rem(sign) => return division::scalar_rule(func, inst, sign),
        Op::AddSat(_) | Op::SubSat(_) => integer::saturating,
        Op::ShlSat(_) => integer::saturating_shift,
        Op::AddOverflow(_) | Op::SubOverflow(_) if !is_native => integer::sum_overflow,
        Op::MulOverflow(_) if bits == 64 => integer::overflow_by_high_half,
        Op::MulOverflow(_) if bits <= MAX_DOUBLED_BITS => integer::product_overflow,
        Op::Min(_) | Op::Max(_) | Op::Abs if is_wide => integer::by_comparison,
        Op::AbsDiff(_) => integer::by_comparison,
        Op::ThreeWayCmp(_) if is_wide || inst.ty.bits() > 64 => integer::three_way_compare,
        Op::Fshl | Op::Fshr if !is_native => integer::funnel_shift,
        Op::Ctpop | Op::Ctlz | Op::Cttz | Op::Bswap | Op::BitReverse if is_wide => integer::by_halves,
        Op::MulHigh(_) if bits == 64 => return None,
        op if op.is_lifted() && bits <= MAX_DOUBLED_BITS => {
            |x, inst| lifted::expand(x, inst.op, inst.ty, &inst.args).unwrap_or(inst.args[0])
        }
        _ => return None,
    })
}

fn float_rule(func: &Function, inst: &Inst, source: Type, target: &dyn Legalize) -> Option<Rule> {
    let is_short = source.bits() == 16;
    Some(match inst.op {
        Op::IsFpClass(_) => classify,
        Op::FpExt if source.kind() == Kind::BFloat && inst.ty != Type::F32 => promote,
        Op::Math(MathFn::SinCos) => float::sine_and_cosine,
        Op::Math(MathFn::Powi | MathFn::Ldexp) if func.ty(inst.args[1]) != Type::I32 => float::word_exponent,
        Op::Canonicalize if source == Type::F128 => float::times_one,
        Op::FpToIntSat(_) if inst.ty.bits() <= 128 && (source == Type::F128 || !matches!(inst.ty.bits(), 32 | 64)) => {
            float::saturating_to_integer
        }
        Op::Math(_) | Op::FRem if is_short => promote,
        Op::FpToInt(_) if is_short && inst.ty.bits() > 64 => promote,
        Op::FpExt | Op::FpTrunc | Op::FNeg | Op::FAbs | Op::CopySign | Op::Freeze => return None,
        op if op.is_lanewise() && !target.has_arithmetic(source) => promote,
        _ => return None,
    })
}
