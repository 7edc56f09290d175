//! Counts and reversals of bits, by looking each four bits up in a table of 16 bytes.

use riffle_ir::IntPredicate::Eq;
use riffle_ir::Sign::Unsigned;

use super::{Avx, Lanes};
use crate::mir::Opcode::*;
use crate::mir::Reg;

impl Avx<'_, '_> {
    /// For each byte, the entry for its low four bits; zero if its top bit is set.
    pub(super) fn look_up(&mut self, at: Lanes, indices: Reg, entry: impl Fn(u64) -> u64) -> Reg {
        let table = self.constant_of_lanes(at.with_bits(8), (0..16).map(|index| Some(entry(index))));
        self.emit(Vpshufb, at, &[table, indices])
    }

    /// Moves the bytes of each half alike. `source` says where each comes from.
    pub(super) fn shuffle_bytes(&mut self, at: Lanes, x: Reg, source: impl Fn(u64) -> u64) -> Reg {
        if (0..16).all(|byte| source(byte) == source(byte & !3) / 4 * 4 + byte % 4) {
            let control = (0..4).map(|word| (source(4 * word) as u8 / 4) << (2 * word)).sum();
            return self.emit_imm(Vpshufd, at, &[x], control);
        }
        let indices = self.constant_of_lanes(at.with_bits(8), (0..16).map(|byte| Some(source(byte))));
        self.emit(Vpshufb, at, &[x, indices])
    }

    /// The low and the high four bits of each byte.
    fn nibbles(&mut self, at: Lanes, x: Reg) -> [Reg; 2] {
        [self.and_constant(at.with_bits(8), x, 0xf), self.shift_right(Unsigned, at.with_bits(8), x, 4)]
    }

    pub(super) fn count_ones(&mut self, at: Lanes, x: Reg) -> Reg {
        let [low, high] = self.nibbles(at, x).map(|nibbles| self.look_up(at, nibbles, |bits| bits.count_ones().into()));
        let mut counts = self.add(at.with_bits(8), low, high);
        if at.bits == 64 {
            let zero = self.zeros(at);
            return self.emit(Vpsadbw, at, &[counts, zero]);
        }
        for bits in [8, 16].into_iter().take_while(|&bits| bits < at.bits) {
            counts = self.add_neighbours(Unsigned, at.with_bits(bits), counts);
        }
        counts
    }

    pub(super) fn count_trailing_zeros(&mut self, at: Lanes, x: Reg) -> Reg {
        let all = self.splat_constant(at, u64::MAX);
        let less = self.add(at, x, all);
        let trailing = self.and_not(at, less, x);
        self.count_ones(at, trailing)
    }

    pub(super) fn count_leading_zeros(&mut self, at: Lanes, x: Reg) -> Reg {
        // A byte whose top bit is set looks up zero, which is its count, so the low four bits need no mask.
        let [_, high] = self.nibbles(at, x);
        let low = self.look_up(at, x, |bits| (bits as u8).leading_zeros().into());
        let high = self.look_up(at, high, |bits| ((bits as u8) << 4).leading_zeros().into());
        let mut counts = self.extremum(false, Unsigned, at.with_bits(8), low, high);
        // The count of a low half is added where the high half is zero.
        for bits in [8, 16, 32].into_iter().take_while(|&bits| bits < at.bits) {
            let (zero, wide) = (self.zeros(at), at.with_bits(2 * bits));
            let is_empty = self.compare(Eq, at.with_bits(bits), x, zero);
            let [is_empty, high] = [is_empty, counts].map(|reg| self.shift_right(Unsigned, wide, reg, bits));
            let low = self.and(wide, counts, is_empty);
            counts = self.add(wide, high, low);
        }
        counts
    }

    pub(super) fn reverse_bytes(&mut self, at: Lanes, x: Reg) -> Reg {
        if at.bits == 8 { x } else { self.shuffle_bytes(at, x, |byte| byte ^ u64::from(at.bits / 8 - 1)) }
    }

    pub(super) fn reverse_bits(&mut self, at: Lanes, x: Reg) -> Reg {
        let bytes = self.reverse_bytes(at, x);
        let [low, high] = self.nibbles(at, bytes);
        let low = self.look_up(at, low, |bits| (bits as u8).reverse_bits().into());
        let high = self.look_up(at, high, |bits| ((bits as u8).reverse_bits() >> 4).into());
        self.or(at, low, high)
    }
}
