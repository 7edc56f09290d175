//! Lane-wise integer operations and casts.

use riffle_codegen::lower::Wishes;
use riffle_codegen::lower::vector::is_packed;
use riffle_ir::{Flags, Op, Sign, Value};

use super::spacing::{Fill, Spaced};
use super::{Layout, Neon, ones, with_lanes};
use crate::cpu::Features;
use crate::lower::{Lowered, Parts, signed};
use crate::mir::Opcode::{self, *};
use crate::mir::{Reg, Shape};

/// The instruction for an operation of two operands, and how lanes of an odd width must be extended for it.
fn instruction(op: Op) -> Option<(Opcode, Option<Sign>)> {
    let (sign, if_signed, if_unsigned) = match op {
        Op::Add => return Some((Add, None)),
        Op::Sub => return Some((Sub, None)),
        Op::Mul => return Some((Mul, None)),
        Op::DoublingMulHigh => return Some((Sqdmulh, None)),
        Op::RoundingDoublingMulHigh => return Some((Sqrdmulh, None)),
        Op::Min(sign) => (sign, Smin, Umin),
        Op::Max(sign) => (sign, Smax, Umax),
        Op::AddSat(sign) => (sign, Sqadd, Uqadd),
        Op::SubSat(sign) => (sign, Sqsub, Uqsub),
        Op::AbsDiff(sign) => (sign, Sabd, Uabd),
        Op::HalvingAdd(sign) => (sign, Shadd, Uhadd),
        Op::RoundingHalvingAdd(sign) => (sign, Srhadd, Urhadd),
        Op::HalvingSub(sign) => (sign, Shsub, Uhsub),
        _ => return None,
    };
    Some((signed(sign, if_signed, if_unsigned), Some(sign)))
}

impl Neon<'_, '_> {
    pub(super) fn integer_operation(&mut self, value: Value) -> Lowered {
        let inst = &self.func[value];
        let unsigned = Some(Sign::Unsigned);
        match inst.op {
            Op::Ext(sign) => self.resize(value, sign),
            Op::Trunc | Op::PtrToInt | Op::IntToPtr => self.resize(value, Sign::Unsigned),
            Op::TruncSat(from, to) => self.saturate(value, from, to),
            Op::And => self.logic(value, And),
            Op::Or => self.logic(value, Orr),
            Op::Xor => self.logic(value, Eor),
            Op::Shl => self.lanewise(value, unsigned, |neon, shape, x| neon.shift_left_by(Ushl, shape, x[0], x[1])),
            Op::ShlSat(sign) => {
                self.lanewise(value, None, |neon, shape, x| {
                    neon.shift_left_by(signed(sign, Sqshl, Uqshl), shape, x[0], x[1])
                });
            }
            Op::Shr(sign) | Op::RoundingShr(sign) => {
                let rounds = inst.op != Op::Shr(sign);
                self.lanewise(value, Some(sign), |neon, shape, x| neon.shift_right_by(sign, rounds, shape, x[0], x[1]));
            }
            Op::Fshl | Op::Fshr => {
                self.lanewise(value, None, |neon, shape, x| {
                    neon.funnel_shift(inst.op == Op::Fshl, shape, [x[0], x[1], x[2]])
                });
            }
            Op::MulHigh(sign) => {
                self.lanewise(value, None, |neon, shape, x| neon.multiply_high(sign, shape, x[0], x[1]))
            }
            Op::Abs => self.lanewise(value, Some(Sign::Signed), |neon, shape, x| neon.absolute(shape, x[0])),
            Op::Ctpop => self.lanewise(value, unsigned, |neon, shape, x| neon.count_ones(shape, x[0])),
            Op::Ctlz => self.lanewise(value, None, |neon, shape, x| neon.count_leading_zeros(shape, x[0])),
            Op::Bswap => self.lanewise(value, None, |neon, shape, x| neon.reverse_within(shape, x[0], 8)),
            Op::BitReverse => self.lanewise(value, None, |neon, shape, x| {
                let bytes = neon.reverse_within(shape, x[0], 8);
                neon.op(Rbit, with_lanes(shape, 8), &[bytes])
            }),
            op => {
                let (op, sign) = instruction(op).ok_or_else(|| self.unsupported())?;
                self.lanewise(value, sign, |neon, shape, x| neon.binary(op, shape, x[0], x[1]));
            }
        }
        Ok(())
    }

    /// An extension or a truncation. The second moves nothing: its users do, if they must.
    fn resize(&mut self, value: Value, sign: Sign) {
        let inst = &self.func[value];
        let (source, bits) = (inst.args[0], inst.ty.lane_bits());
        let source_bits = self.func.ty(source).lane_bits();
        if bits > source_bits {
            let stride = self.working_stride(inst.ty, &[source]);
            let fill = Fill { sign, bits: Layout::of(inst.ty).bits };
            // Lanes of 64 bits are only multiplied from words side by side, and one permute packs those of two registers.
            let mut spaced = if (source_bits, bits) == (32, 64)
                && inst.ty.lanes() > 2
                && self.wishes(value).contains(Wishes::FACTOR)
            {
                let packed = Spaced::laid_out(self.func.ty(source), self.parts(source));
                self.respace(self.func.ty(source), packed, stride, fill)
            } else {
                self.spaced_at(source, stride, fill)
            };
            if spaced.fill.bits <= bits {
                spaced.fill = Fill::ANY;
            }
            return self.finish_spaced(value, spaced);
        }
        let mut spaced = self.spaced(source);
        let whole = if is_packed(self.func.ty(source)) { source_bits } else { 0 };
        spaced.fill = match (inst.flags.contains(Flags::NUW), inst.flags.contains(Flags::NSW)) {
            (true, _) => Fill { sign: Sign::Unsigned, bits: whole },
            (_, true) => Fill { sign: Sign::Signed, bits: whole },
            _ => Fill::ANY,
        };
        self.finish_spaced(value, spaced);
    }

    /// The narrow operands, if `wide` is `sum + (a * b >> bits - 1)`, signed and rounded.
    fn doubling_product_sum(&self, wide: Value, bits: u32) -> Option<[Value; 3]> {
        let narrow = |value| {
            riffle_ir::rules::unextended(self.func, value, bits, Sign::Signed).filter(|found| found.1 == Sign::Signed)
        };
        let [x, y] =
            if self.func.ty(wide).lane_bits() == 2 * bits { self.folded(wide, Op::Add)? } else { return None };
        [(x, y), (y, x)].into_iter().find_map(|(sum, term)| {
            let [product, count] = self.folded(term, Op::RoundingShr(Sign::Signed))?;
            let [a, b] =
                if self.func.bits(count)? == (bits - 1).into() { self.folded(product, Op::Mul)? } else { return None };
            Some([narrow(sum)?.0, narrow(a)?.0, narrow(b)?.0])
        })
    }

    fn saturate(&mut self, value: Value, from: Sign, to: Sign) {
        let (source, bits) = (self.func[value].args[0], self.func.ty(value).lane_bits());
        if (from, to) == (Sign::Signed, Sign::Signed)
            && bits > 8
            && self.target.features.contains(Features::RDM)
            && let Some(operands) = self.doubling_product_sum(source, bits)
        {
            let (layout, [sum, a, b]) =
                (Layout::of(self.func.ty(value)), operands.map(|x| self.unextended_parts(x, bits)));
            let part = |part: usize| self.by_element(Sqrdmlah, layout.shape(part), Some(sum[part]), a[part], b[part]);
            let parts: Parts = (0..layout.parts()).map(part).collect();
            return self.finish(value, &parts);
        }
        let (mut layout, mut parts) = (Layout::of(self.func.ty(source)), self.parts(source));
        let mut op = signed(from, signed(to, Sqxtn, Sqxtun), Uqxtn);
        while layout.bits > bits {
            parts = self.narrow_parts(op, layout, &parts);
            layout.bits /= 2;
            op = if op == Sqxtun { Uqxtn } else { op };
        }
        if (from, to) == (Sign::Unsigned, Sign::Signed) {
            for (index, part) in parts.iter_mut().enumerate() {
                let most = self.splat_constant(layout.shape(index), ones(bits - 1));
                *part = self.op(Umin, layout.shape(index), &[*part, most]);
            }
        }
        self.finish(value, &parts);
    }

    /// A bitwise operation, which keeps whatever fill both operands have.
    fn logic(&mut self, value: Value, op: Opcode) {
        let inst = &self.func[value];
        let stride = self.working_stride(inst.ty, &inst.args);
        let layout = Layout::of(inst.ty).with_bits(stride);
        let [a, b] = [0, 1].map(|index| self.spaced_at(inst.args[index], stride, Fill::ANY));
        let is_sum = inst.flags.contains(Flags::DISJOINT) && stride == inst.ty.lane_bits();
        let part = |part: usize| {
            let (shape, x, y) = (layout.shape(part), a.parts[part], b.parts[part]);
            let result = self.binary(op, shape, x, y);
            // Where no bitwise form absorbed anything, an accumulating one may.
            let is_plain = is_sum && self.made_by(result).is_some_and(|def| def.op == Orr);
            let sum = is_plain.then(|| self.accumulate(Add, shape, x, y).or_else(|| self.accumulate(Add, shape, y, x)));
            sum.flatten().unwrap_or(result)
        };
        let parts = (0..layout.parts()).map(part).collect();
        self.finish_spaced(value, Spaced { parts, stride, fill: a.fill.common(b.fill) });
    }

    pub(super) fn absolute(&mut self, shape: Shape, x: Reg) -> Reg {
        match self.made_by(x).filter(|def| 2 * def.shape.lane_bits() == shape.lane_bits()) {
            Some(def) if matches!(def.op, Ssubl | Usubl) => {
                self.op_full(if def.op == Ssubl { Sabdl } else { Uabdl }, def.shape, &def.uses[..2], def.extra)
            }
            _ => self.op(Abs, shape, &[x]),
        }
    }

    fn count_ones(&mut self, shape: Shape, x: Reg) -> Reg {
        let counts = self.op(Cnt, with_lanes(shape, 8), &[x]);
        let narrower = [8, 16, 32].into_iter().take_while(|&bits| bits < shape.lane_bits());
        narrower.fold(counts, |counts, bits| self.op(Uaddlp, with_lanes(shape, bits), &[counts]))
    }

    fn count_leading_zeros(&mut self, shape: Shape, x: Reg) -> Reg {
        if shape.lane_bits() < 64 {
            return self.op(Clz, shape, &[x]);
        }
        // Add the counts of both words, after filling the low one with ones if the high one has any.
        let words = with_lanes(shape, 32);
        let nonzero = self.op(Cmtst, words, &[x, x]);
        let filler = self.op_imm(Ushr, shape, nonzero, 32);
        let filled = self.or(shape, x, filler);
        let counts = self.op(Clz, words, &[filled]);
        self.op(Uaddlp, words, &[counts])
    }
}
