//! What the IR leaves open about a computed float, as the [`Options`](crate::Options) choose it.

use riffle_ir::{Flags, NanRule, Op, Type};

use crate::{Datum, Int, Machine, float};

/// What to make of every NaN that arithmetic gives.
#[derive(Clone, Copy, Debug)]
pub struct Nan {
    pub is_negative: bool,
    /// `None` keeps the usual one.
    pub payload: Option<u128>,
}

impl Nan {
    fn apply(self, ty: Type, usual: u128) -> u128 {
        let sign = 1 << (ty.lane_bits() - 1);
        let bits = self.payload.map_or(usual, |payload| float::nan_like(ty, payload).low());
        if self.is_negative { bits | sign } else { bits & !sign }
    }
}

/// An error like those that regrouping, or another C library, may bring.
#[derive(Clone, Copy, Debug)]
pub struct Skew {
    /// Units in the last place, upwards.
    pub ulps: i8,
    /// Whether results that seem exact move too.
    pub moves_all: bool,
}

impl Skew {
    fn apply(self, ty: Type, flags: Flags, bits: u128) -> u128 {
        let sign = 1 << (ty.lane_bits() - 1);
        let (magnitude, infinity) = (bits & !sign, float::nan_like(ty, 0).low() - 1);
        // A round number that is this large may have swallowed small terms, which another order would keep.
        let large = float::through_f64(ty, 2f64.powi(ty.lane_bits() as i32 * 3 / 4)).low();
        let may_absorb = flags.contains(Flags::REASSOC) && (large..infinity).contains(&magnitude);
        let seems_exact = magnitude.trailing_zeros() >= ty.lane_bits() / 4 && !may_absorb;
        if seems_exact && !self.moves_all {
            return if magnitude == 0 && flags.contains(Flags::NSZ) && self.ulps < 0 { bits ^ sign } else { bits };
        }
        let rank = if bits & sign == 0 { magnitude as i128 } else { -(magnitude as i128) } + i128::from(self.ulps);
        rank.unsigned_abs().min(infinity) | if rank < 0 { sign } else { 0 }
    }
}

impl Machine<'_> {
    /// `maxnum` and `minnum` may take a signalling NaN for a quiet one.
    pub(crate) fn with_chosen_rule(&self, op: Op) -> Op {
        match (op, self.options.nan) {
            (Op::FMin(NanRule::Number), Some(_)) => Op::FMin(NanRule::Ignore),
            (Op::FMax(NanRule::Number), Some(_)) => Op::FMax(NanRule::Ignore),
            _ => op,
        }
    }

    /// A result of arithmetic, with the chosen NaNs and skew.
    pub(crate) fn with_chosen_floats(&self, ty: Type, flags: Flags, mut value: Datum) -> Datum {
        let (nan, skew) = (self.options.nan, self.options.skew);
        if nan.is_none() && skew.is_none() {
            return value;
        }
        let types =
            self.cx.types.leaves(ty).flat_map(|(leaf, _)| std::iter::repeat_n(leaf.lane(), leaf.lanes() as usize));
        for (ty, lane) in types.zip(&mut value.0).filter(|(ty, _)| ty.is_float()) {
            let Some(lane) = lane else { continue };
            match (float::is_nan(ty, lane), nan, skew) {
                (true, Some(nan), _) => *lane = Int::from(nan.apply(ty, lane.low())),
                (false, _, Some(skew)) => *lane = Int::from(skew.apply(ty, flags, lane.low())),
                _ => {}
            }
        }
        value
    }
}
