//! LLVM 22's estimates for a generic AArch64 core, as `opt -passes='print<cost-model>'` prints them.
//!
//! They drive no decision: they are here so that tests written against `opt` can run. Each is a
//! formula on the kind of operand, times the registers that the type takes in LLVM.

mod shuffles;

use riffle_ir::{Function, Op, Sign, Type, Value};

/// Reciprocal throughput, code size, latency, and size-and-latency.
pub type Estimate = [u32; 4];

/// What LLVM gives a division in every kind but throughput.
const EXPENSIVE: u32 = 4;

/// LLVM's figures for an instruction, if this module has them.
pub fn estimate(func: &Function, value: Value) -> Option<Estimate> {
    let inst = &func[value];
    match inst.op {
        Op::Return => Some([0, 1, 1, 1]),
        Op::Add | Op::Sub | Op::And | Op::Or | Op::Xor if inst.ty.is_vector() => Some([registers(inst.ty)?, 1, 1, 1]),
        Op::Div(sign) => {
            Some([division(inst.ty, sign, Divisor::of(func, inst.args[1]))?, EXPENSIVE, EXPENSIVE, EXPENSIVE])
        }
        Op::Shuffle(mask) => shuffles::estimate(func.ty(inst.args[0]), &func[mask]),
        _ => None,
    }
}

/// The registers of a value, whose lane count LLVM first rounds up to a power of two.
fn registers(ty: Type) -> Option<u32> {
    match (ty.is_vector(), ty.lane_bits()) {
        (true, 8 | 16 | 32 | 64) => Some((ty.lanes().next_power_of_two() * ty.lane_bits()).div_ceil(128)),
        (false, 8 | 16 | 32 | 64 | 128) => Some(ty.lane_bits().div_ceil(64)),
        _ => None,
    }
}

#[derive(Clone, Copy)]
enum Divisor {
    Variable,
    Constant { uniform: bool, power_of_two: bool, negated_power_of_two: bool },
}

impl Divisor {
    fn of(func: &Function, value: Value) -> Divisor {
        let ty = func.ty(value);
        let lanes = |constant: &riffle_ir::Constant| {
            (0..ty.lanes() as usize).map(|lane| constant.element(lane).bits()).collect()
        };
        let Some::<Vec<u128>>(lanes) = func.constant(value).and_then(lanes) else { return Divisor::Variable };
        Divisor::Constant {
            uniform: lanes.iter().all(|&lane| lane == lanes[0]),
            power_of_two: lanes.iter().all(|lane| lane.is_power_of_two()),
            negated_power_of_two: lanes.iter().all(|lane| (lane.wrapping_neg() & ty.lane_mask()).is_power_of_two()),
        }
    }
}

/// The reciprocal throughput of a division.
fn division(ty: Type, sign: Sign, divisor: Divisor) -> Option<u32> {
    use Divisor::{Constant, Variable};
    let (registers, lanes, bits) = (registers(ty)?, ty.lanes(), ty.lane_bits());
    // There is no vector multiply of 64-bit lanes.
    let multiplies_by_lane = bits == 64 && lanes > 1;
    Some(match (sign, divisor) {
        (Sign::Unsigned, Constant { power_of_two: true, .. }) => registers,
        _ if bits == 128 => 10,
        (_, Variable) if !ty.is_vector() => 1,
        (_, Constant { .. }) if !ty.is_vector() => 4 + u32::from(sign == Sign::Unsigned && bits < 64),
        (_, Variable) => 8 + 10 * lanes,
        (Sign::Unsigned, _) if multiplies_by_lane => 14 * lanes + 4 * registers,
        (Sign::Unsigned, _) => (5 + u32::from(ty.bits() > 64)) * registers,
        (_, Constant { uniform: true, power_of_two, negated_power_of_two }) if power_of_two || negated_power_of_two => {
            (3 + u32::from(bits < 64) + u32::from(!power_of_two)) * registers
        }
        (_, Constant { uniform: true, .. }) if multiplies_by_lane => 4 * lanes,
        (_, Constant { uniform: true, .. }) => 6 * registers,
        (_, Constant { uniform: false, .. }) => 6 + lanes,
    })
}
