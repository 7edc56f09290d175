//! Which operations AVX2 does in each register for less than the same work in wider lanes would cost. Most are one
//! instruction.

use riffle_ir::Sign::{Signed, Unsigned};
use riffle_ir::{Op, Reduction, Type};

pub fn is_native(op: Op, result: Type, operand: Type) -> bool {
    use Op::*;
    let (to, from) = (result.lane_bits(), operand.lane_bits());
    let ints_to = |widest| operand.is_int() && from.is_power_of_two() && (8..=widest).contains(&from);
    let is_float = |ty: Type| matches!(ty.lane(), Type::F32 | Type::F64);
    match op {
        MaskedLoad(_) | Gather(_) => matches!(to, 32 | 64),
        And | Or | Xor | Select | Freeze | Bitcast => true,
        Add | Sub | Shl | Shr(_) | ICmp(_) | Bswap => ints_to(64),
        // It takes three instructions, which only pay where a subtraction would need wider lanes.
        AbsDiff(Signed) => ints_to(16),
        Abs | Min(_) | Max(_) | AbsDiff(_) | HalvingAdd(_) | RoundingHalvingAdd(_) | AddSat(_) | SubSat(_) => {
            ints_to(32)
        }
        Mul | DoublingMulHigh | RoundingDoublingMulHigh => {
            ints_to(32) && from > 8 && (op != DoublingMulHigh || from == 32)
        }
        MulHigh(_) | RoundingShr(Signed) => ints_to(16) && from == 16,
        RoundingShr(Unsigned) => ints_to(16),
        Ctpop => ints_to(8),
        LookUp => matches!(from, 8 | 32),
        Ext(_) => ints_to(32) && to <= 64,
        Trunc => ints_to(64) && from == 2 * to,
        TruncSat(..) => ints_to(32) && from == 2 * to,
        // Products of bytes are summed from the bytes, whatever their signs, and `vpmaddwd` sums those of 16 bits.
        PartialAdd => matches!((from, to), (8 | 16, 32)),
        PairwiseAdd(_) => ints_to(32) && to > from,
        Reduce(Reduction::Add) => ints_to(8),
        Reduce(Reduction::Min(_) | Reduction::Max(_)) => ints_to(16),
        FAdd | FSub | FMul | FDiv | FNeg | FAbs | Sqrt | CopySign | Fma | FMulAdd | FCmp(_) | FMin(_) | FMax(_)
        | Round(_) => is_float(operand),
        FpToInt(Signed) => is_float(operand) && to == 32,
        IntToFp(Signed) => is_float(result) && from == 32,
        FpExt => to == 2 * from && to <= 64 && operand.lane() != Type::BF16,
        FpTrunc => from == 2 * to && from <= 64 && result.lane() != Type::BF16,
        _ => false,
    }
}
