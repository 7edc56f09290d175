//! Operation legalization for vectors: rewrites those that vector units lack into ones that they have.
//!
//! `rule` picks an expansion for each such instruction; the last resort is one scalar operation for each lane. Lengths
//! and the layout of lanes in registers are left to lowering.
//!
//! ```text
//! cttz <4 x i32> %v    =>    ctlz (bitreverse %v)
//! ```

pub mod by_lane;
pub mod division;
pub mod float;
pub mod foreign;
pub mod integer;
pub mod masked;
pub mod tables;

use riffle_ir::{Constant, Context, Flags, Function, Inst, MathFn, NanRule, Op, Reduction, Type, Value, lifted};

use super::Treatment;
use super::expander::{Expander, Rule, expand};
use super::floats::{classify, promote};
use crate::prepare::Legalize;

/// Leaves only vector operations that lowering selects.
pub fn legalize(func: &mut Function, cx: &Context, target: &dyn Legalize) {
    target.before_vectors(func, cx);
    let is_rare =
        |inst: &Inst| matches!(inst.op, Op::MaskedStore(_)) || matches!(inst.op, Op::Rem(_)) && inst.ty.is_vector();
    if func.insts().any(|value| is_rare(&func[value])) {
        masked::branch_around_stores(func, target);
        // A remainder that is only compared with zero must be seen before it is expanded.
        expand(func, cx, target, |func, inst, _| {
            division::divisibility_test(func, inst).map(|_| division::test_divisibility as Rule)
        });
    }
    expand(func, cx, target, rule);
}

/// Whether the lanes lie in registers just as they do in memory.
pub fn is_packed(ty: Type) -> bool {
    matches!(ty.lane_bits(), 8 | 16 | 32 | 64)
}

/// The type of what an instruction works on: its first operand, or the vector of a reduction. Void if it has none.
pub fn source_type(func: &Function, inst: &Inst) -> Type {
    let operand = if matches!(inst.op, Op::Reduce(_)) { inst.args.last() } else { inst.args.first() };
    operand.map_or(Type::VOID, |&arg| func.ty(arg))
}

fn fills_registers(ty: Type) -> bool {
    ty.bits() == 64 || ty.bits().is_multiple_of(128)
}

fn rule(func: &Function, inst: &Inst, target: &dyn Legalize) -> Option<Rule> {
    match target.treatment(func, inst) {
        Treatment::Usual => {}
        Treatment::Keep => return None,
        Treatment::Expand(rule) => return Some(rule),
    }
    let source = source_type(func, inst);
    if !inst.ty.is_vector() && !source.is_vector() {
        return match inst.op {
            Op::ICmp(_) => integer::mask_test(func, inst).map(|_| integer::test_mask as Rule),
            _ => None,
        };
    }
    let has_wide_lanes = inst.ty.lane_bits() > 64 || source.lane_bits() > 64;
    let adds_in_pairs = || source.lanes() > inst.ty.lanes() && (source.lanes() / inst.ty.lanes()).is_power_of_two();
    let variable = |index: usize| func.bits(inst.args[index]).is_none();
    Some(match inst.op {
        Op::Foreign(_) => return foreign::rule(func, inst),
        Op::ExtractValue(_) => return inserted_member(func, inst).map(|_| take_member as Rule),
        Op::MaskedLoad(_) | Op::Gather(_) => masked::load,
        Op::MaskedStore(_) | Op::Scatter(_) => masked::store,
        Op::InsertElement if variable(2) && has_wide_lanes => by_lane::insert_anywhere,
        Op::ExtractElement if variable(1) && (has_wide_lanes || source.lanes() <= 2) => by_lane::extract_anywhere,
        Op::ExtractElement if by_lane::known_lane(func, inst).is_some() => by_lane::take_lane,
        Op::Shuffle(_) if has_wide_lanes => by_lane::shuffle,
        Op::Reduce(reduction) => return reduction_rule(reduction, source, inst.flags, target),
        Op::PartialAdd if !is_packed(inst.ty) || !fills_registers(inst.ty) => integer::partial_add,
        Op::PairwiseAdd(_) if is_packed(inst.ty) && is_packed(source) && adds_in_pairs() => return None,
        Op::PairwiseAdd(_) => expand_lifted,
        Op::LookUp => return tables::rule(source),
        Op::Row => return tables::row_rule(func, inst),
        Op::AddOverflow(_) | Op::SubOverflow(_) | Op::MulOverflow(_) => integer::overflow,
        Op::Math(MathFn::Lrint | MathFn::Lround) if !has_wide_lanes => float::round_to_integer,
        Op::Math(_) | Op::FRem => by_lane::scalarize,
        Op::Freeze if inst.ty.lane_bits() == 1 => integer::freeze_mask,
        Op::Freeze => return None,
        op if !op.is_lanewise() => return None,
        _ if has_wide_lanes => by_lane::scalarize,
        Op::Select => return None,
        _ if inst.ty.is_float() || source.is_float() => return float_rule(func, inst, target),
        _ => return integer_rule(func, inst),
    })
}

fn integer_rule(func: &Function, inst: &Inst) -> Option<Rule> {
    let (bits, odd) = (inst.ty.lane_bits(), !is_packed(inst.ty));
    let may_be_narrow = |&arg: &Value| {
        let source = func.shuffle(arg).map_or(arg, |shuffle| shuffle.0);
        func.constant(inst.args[1]).is_some() || matches!(func[source].op, Op::Ext(_))
    };
    Some(match inst.op {
        Op::Add | Op::Sub | Op::Mul | Op::AddSat(_) | Op::SubSat(_) if bits == 1 => integer::one_bit,
        Op::Min(_) | Op::Max(_) | Op::AbsDiff(_) if bits == 1 => integer::one_bit,
        Op::HalvingAdd(_) | Op::RoundingHalvingAdd(_) | Op::HalvingSub(_) if bits == 1 => integer::one_bit,
        Op::PtrAdd(_) | Op::PtrMask => integer::pointer,
        Op::Div(_) | Op::Rem(_) => division::divide,
        Op::ThreeWayCmp(_) => integer::three_way_compare,
        Op::Cttz => integer::trailing_zeros,
        Op::AddSat(_) | Op::SubSat(_) | Op::ShlSat(_) | Op::Ctlz | Op::Bswap | Op::BitReverse if odd => {
            integer::at_top_of_lane
        }
        Op::Fshl | Op::Fshr if odd => by_lane::scalarize,
        Op::Min(_) | Op::Max(_) | Op::AbsDiff(_) if bits > 32 => integer::by_comparison,
        Op::HalvingAdd(_) | Op::RoundingHalvingAdd(_) | Op::HalvingSub(_) if bits > 32 => integer::halving,
        Op::Mul if bits > 32 && inst.ty.lanes() == 1 && !inst.args.iter().all(may_be_narrow) => by_lane::scalarize,
        Op::MulHigh(_) if bits == 64 => by_lane::scalarize,
        Op::MulHigh(_) if odd => expand_lifted,
        Op::DoublingMulHigh | Op::RoundingDoublingMulHigh if bits != 16 && bits != 32 => expand_lifted,
        Op::TruncSat(..) if odd || !is_packed(func.ty(inst.args[0])) => expand_lifted,
        _ => return None,
    })
}

fn float_rule(func: &Function, inst: &Inst, target: &dyn Legalize) -> Option<Rule> {
    let (from, to) = (func.ty(inst.args[0]), inst.ty);
    // Unused lanes hold garbage, which could raise an exception that the program would see.
    let has_unused_lanes = |ty: Type| ty.is_float() && ty.lanes() > 1 && !fills_registers(ty);
    let is_quiet_compare = matches!(inst.op, Op::FCmp(_));
    if inst.flags.contains(Flags::STRICT) && (is_quiet_compare || has_unused_lanes(from) || has_unused_lanes(to)) {
        return Some(by_lane::scalarize);
    }
    Some(match inst.op {
        Op::FpExt | Op::FpTrunc | Op::FNeg | Op::FAbs | Op::CopySign => return None,
        Op::IsFpClass(_) => classify,
        Op::IntToFp(_) if !target.has_arithmetic(to) || from.lane_bits() != to.lane_bits() => float::from_integer,
        Op::FpToInt(_) | Op::FpToIntSat(_) if !target.has_arithmetic(from) || from.lane_bits() != to.lane_bits() => {
            float::to_integer
        }
        _ if !target.has_arithmetic(from) => promote,
        Op::FMin(NanRule::Ignore) | Op::FMax(NanRule::Ignore) => float::quieten_operands,
        _ => return None,
    })
}

fn reduction_rule(reduction: Reduction, ty: Type, flags: Flags, target: &dyn Legalize) -> Option<Rule> {
    let is_bound = matches!(reduction, Reduction::Min(_) | Reduction::Max(_));
    let is_wide_product = reduction == Reduction::Mul && ty.lane_bits() > 32;
    if ty.lane_bits() > 64 || is_wide_product || is_bound && ty.lane_bits() > 32 {
        return Some(by_lane::reduce);
    }
    if !target.has_arithmetic(ty) {
        let is_ordered = reduction.has_start() && !flags.contains(Flags::REASSOC);
        return Some(if is_ordered { by_lane::reduce } else { promote });
    }
    matches!(reduction, Reduction::FMin(NanRule::Ignore) | Reduction::FMax(NanRule::Ignore))
        .then_some(float::quieten_operands)
}

/// The member that an `extractvalue` reads, if it has just been inserted. A mask keeps its width that way.
fn inserted_member(func: &Function, inst: &Inst) -> Option<Value> {
    let (Op::ExtractValue(index), last) = (inst.op, &func[inst.args[0]]) else { return None };
    let inserted = |inst: &Inst| (inst.op == Op::InsertValue(index)).then(|| inst.args[1]);
    let Op::InsertValue(_) = last.op else { return None };
    inserted(last).or_else(|| inserted(&func[last.args[0]]))
}

fn take_member(x: &mut Expander, inst: &Inst) -> Value {
    inserted_member(x.func, inst).unwrap_or_else(|| x.func.poison(inst.ty))
}

pub fn expand_lifted(x: &mut Expander, inst: &Inst) -> Value {
    lifted::expand(x, inst.op, inst.ty, &inst.args).unwrap_or_else(|| by_lane::scalarize(x, inst))
}

impl Expander<'_> {
    /// The vector constant with these lanes.
    pub fn constant(&mut self, ty: Type, lanes: impl IntoIterator<Item = i128>) -> Value {
        let lanes = lanes.into_iter().map(|lane| Constant::int(ty.lane(), lane)).collect();
        self.func.intern(ty, Constant::vector(lanes))
    }

    /// `value` if it is a vector, else its splat.
    pub fn broadcast(&mut self, value: Value, lanes: u32) -> Value {
        if self.ty(value).is_vector() { value } else { self.splat(value, lanes) }
    }
}
