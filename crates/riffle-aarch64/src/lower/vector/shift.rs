//! Shifts and rotations on one register.

use riffle_ir::Sign;

use super::{Neon, ones, with_lanes};
use crate::cpu::Features;
use crate::isa::imm;
use crate::lower::signed;
use crate::mir::Opcode::{self, *};
use crate::mir::{Extra, Reg, Shape};

impl Neon<'_, '_> {
    pub(super) fn shift_left(&mut self, shape: Shape, mut x: Reg, count: u32) -> Reg {
        let (half, kept) = (shape.lane_bits() / 2, imm::replicate(ones(shape.lane_bits() - count), shape.lane_bits()));
        if count == 0 {
            return x;
        }
        if let Some((unmasked, _)) = self.masked_by_constant(x, shape).filter(|&(_, mask)| mask & kept == kept) {
            x = unmasked;
        }
        for sign in [Sign::Unsigned, Sign::Signed] {
            if count <= half
                && let Some(source) = self.extension(x, 2 * half, sign)
            {
                let op = if count == half { Shll } else { signed(sign, Sshll, Ushll) };
                return self.op_full(op, Shape::vector(half, source.high), &[source.reg], Extra::Imm(count.into()));
            }
        }
        if count == 1 { self.op(Add, shape, &[x, x]) } else { self.op_imm(Shl, shape, x, count.into()) }
    }

    pub(super) fn shift_right(&mut self, sign: Sign, shape: Shape, mut x: Reg, mut count: u32) -> Reg {
        let (op, top) = (signed(sign, Sshr, Ushr), shape.lane_bits() - 1);
        if count == 0 {
            return x;
        }
        while let Some(inner) = self.made_in(x, shape)
            && let Some(earlier) = inner.immediate()
        {
            match inner.op {
                Sshr if count == top => x = inner.uses[0],
                _ if inner.op == op && (count + earlier <= top || op == Sshr) => {
                    (x, count) = (inner.uses[0], top.min(count + earlier));
                }
                _ => break,
            }
        }
        if op == Sshr && count == top {
            self.op_imm(Cmlt, shape, x, 0)
        } else {
            self.op_imm(op, shape, x, count.into())
        }
    }

    /// The count that is in every lane of `reg`. Beyond the width a shift is poison, so any count will do.
    fn uniform_count(&self, shape: Shape, reg: Reg) -> Option<u32> {
        self.splat_value(reg, shape).map(|count| (count % u64::from(shape.lane_bits())) as u32)
    }

    /// A left shift by the lanes of `counts`: `Ushl`, or a saturating one.
    pub(super) fn shift_left_by(&mut self, op: Opcode, shape: Shape, x: Reg, counts: Reg) -> Reg {
        match self.uniform_count(shape, counts) {
            Some(count) if op == Ushl => self.shift_left(shape, x, count),
            Some(count) => self.op_imm(op, shape, x, count.into()),
            None => self.op(op, shape, &[x, counts]),
        }
    }

    /// A right shift by the lanes of `counts`, which NEON does as a left shift by their negation.
    pub(super) fn shift_right_by(&mut self, sign: Sign, rounds: bool, shape: Shape, x: Reg, counts: Reg) -> Reg {
        match self.uniform_count(shape, counts) {
            Some(count @ 1..) if rounds => self.op_imm(signed(sign, Srshr, Urshr), shape, x, count.into()),
            Some(count) => self.shift_right(sign, shape, x, count),
            None => {
                let negated = self.negate(shape, counts);
                self.op(
                    if rounds { signed(sign, Srshl, Urshl) } else { signed(sign, Sshl, Ushl) },
                    shape,
                    &[x, negated],
                )
            }
        }
    }

    /// `llvm.fshl` if `left`, else `llvm.fshr`.
    pub(super) fn funnel_shift(&mut self, left: bool, shape: Shape, [high, low, counts]: [Reg; 3]) -> Reg {
        let bits = shape.lane_bits();
        if let Some(count) = self.uniform_count(shape, counts) {
            let up = if left { count } else { bits - count };
            return match count {
                0 if left => high,
                0 => low,
                _ => self.join_shifted(shape, high, low, up),
            };
        }
        // A shift by the whole width gives zero, so the two counts may always differ by exactly that.
        let width = u64::from(bits);
        let up = |count: u64| if left { count % width } else { width - count % width };
        let [up, down] = match [0, width].map(|less| self.fold(counts, shape, |count| up(count).wrapping_sub(less))) {
            [Some(up), Some(down)] => [up, down],
            _ => {
                // Only the low byte of a count matters.
                let bytes = if bits == 64 { with_lanes(shape, 32) } else { shape };
                let minus_width = self.splat_constant(bytes, 0xff & width.wrapping_neg());
                let count = self.op(Bic, with_lanes(shape, 8), &[counts, minus_width]);
                if left {
                    [count, self.op(Add, bytes, &[count, minus_width])]
                } else {
                    let down = self.op(Neg, bytes, &[count]);
                    [self.op(Sub, bytes, &[down, minus_width]), down]
                }
            }
        };
        let [upper, lower] = [(high, up), (low, down)].map(|(x, count)| self.op(Ushl, shape, &[x, count]));
        self.or(shape, upper, lower)
    }

    /// `high << up | low >> (width - up)`.
    pub(super) fn join_shifted(&mut self, shape: Shape, high: Reg, low: Reg, up: u32) -> Reg {
        let bits = shape.lane_bits();
        if high == low && 2 * up == bits && bits > 8 {
            return self.reverse_within(shape, high, up);
        }
        if high == low && shape == Shape::V2D && self.target.features.contains(Features::SHA3) {
            let mixed = self.made_by(high).filter(|def| def.op == Eor && def.shape.is_full());
            if let Some(mixed) = mixed {
                return self.op_with(Xar, shape, &mixed.uses[..2], Extra::Imm((bits - up).into()));
            }
        }
        let upper = if up == 1 { self.op(Add, shape, &[high, high]) } else { self.op_imm(Shl, shape, high, up.into()) };
        self.op_with(Sri, shape, &[upper, low], Extra::Imm((bits - up).into()))
    }

    /// Reverses the order of the `piece`-bit pieces of each lane.
    pub(super) fn reverse_within(&mut self, shape: Shape, x: Reg, piece: u32) -> Reg {
        let op = match shape.lane_bits() {
            8 => return x,
            16 => Rev16,
            32 => Rev32,
            _ => Rev64,
        };
        self.op(op, with_lanes(shape, piece), &[x])
    }
}
