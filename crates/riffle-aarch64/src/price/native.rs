//! Which operations NEON does in one instruction for each register.

use riffle_ir::{Op, Reduction, Type};

use crate::cpu::Features;

pub fn is_native(op: Op, result: Type, operand: Type, features: Features) -> bool {
    use Op::*;
    let (to, from) = (result.lane_bits(), operand.lane_bits());
    let ints_to = |widest| operand.is_int() && from.is_power_of_two() && (8..=widest).contains(&from);
    let is_float = |ty: Type| match ty.lane() {
        Type::F16 => features.contains(Features::FP16),
        lane => lane == Type::F32 || lane == Type::F64,
    };
    match op {
        And | Or | Xor | Select | Freeze | Bitcast => true,
        Add | Sub | Shl | Shr(_) | ICmp(_) | Abs | AddSat(_) | SubSat(_) | ShlSat(_) | RoundingShr(_) => ints_to(64),
        Mul | Min(_) | Max(_) | Ctlz | AbsDiff(_) | HalvingAdd(_) | RoundingHalvingAdd(_) | HalvingSub(_) => {
            ints_to(32)
        }
        DoublingMulHigh | RoundingDoublingMulHigh => ints_to(32) && from > 8,
        Bswap => ints_to(64),
        Ctpop | BitReverse | LookUp => ints_to(8),
        Ext(_) => ints_to(32) && to == 2 * from,
        Trunc => ints_to(64) && from == 2 * to,
        TruncSat(read, written) => {
            ints_to(64) && from == 2 * to && (read == written || read == riffle_ir::Sign::Signed)
        }
        // Only a dot product of mixed signs needs more than `PairwiseAdd`.
        PartialAdd => (from, to) == (8, 32) && features.contains(Features::I8MM),
        PairwiseAdd(_) if (from, to) == (8, 32) => features.contains(Features::DOTPROD),
        PairwiseAdd(_) => ints_to(64) && (to == from || to == 2 * from && to <= 64),
        Reduce(Reduction::Add) => ints_to(64),
        Reduce(Reduction::Min(_) | Reduction::Max(_)) => ints_to(32),
        FAdd | FSub | FMul | FDiv | FNeg | FAbs | Sqrt | CopySign | Fma | FMulAdd | FCmp(_) | FMin(_) | FMax(_)
        | Round(_) => is_float(operand),
        FpToInt(_) | FpToIntSat(_) => is_float(operand) && to == from,
        IntToFp(_) => is_float(result) && to == from,
        FpExt => to == 2 * from && to <= 64,
        FpTrunc => from == 2 * to && from <= 64 && result.lane() != Type::BF16,
        _ => false,
    }
}
