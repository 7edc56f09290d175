//! The NEON, cryptography and checksum intrinsics.
//!
//! Most are named after their instruction, so the table only says what form that has. They go through the same rules as
//! ordinary operations, and are fused in the same ways. A scalar integer is moved to a vector register and back.

use riffle_ir::{Sign, Type, Value};
use smallvec::SmallVec;

use super::{Layout, Neon};
use crate::isa;
use crate::isa::Instruction;
use crate::lower::Lowered;
use crate::mir::Opcode::{self, *};
use crate::mir::{Extra, Inst, Reg, RegKind, Shape};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    /// Every operand is a register, and the shape is the result's.
    Plain,
    /// As `Plain`, with the shape of the first operand.
    OfSource,
    /// The last operand is an immediate.
    Immediate,
    /// The last operand picks a lane of the one before.
    Lane,
    /// The last two operands are factors, either of which may be one lane.
    Product,
    /// The last operand may be one group of this many bits.
    Grouped(u32),
    Long,
    /// Narrows its one operand, perhaps after a shift by an immediate.
    Narrowing,
    /// Shifts left by a register, or by an immediate with these instructions if the count is constant: left, right.
    Shift(Option<Opcode>, Option<Opcode>),
    /// Reduces to a scalar, with this pairwise instruction for two lanes; an integer is extended with the sign.
    Across(Opcode, Sign),
    AcrossLong(Sign),
    /// Between a float and an integer, with an optional number of fraction bits.
    Convert,
    Rotate(u16),
    /// On general registers.
    Checksum,
}

/// The intrinsics that are named after their instructions.
const NAMED: [(Form, &[Opcode]); 10] = [
    (
        Form::Plain,
        &[
            Abs, Addp, Cls, Fabd, Facge, Facgt, Faddp, Fmax, Fmaxnm, Fmaxnmp, Fmaxp, Fmin, Fminnm, Fminnmp, Fminp,
            Frecpe, Frecps, Frecpx, Frintn, Frint32x, Frint32z, Frint64x, Frint64z, Frsqrte, Frsqrts, Pmul, Rbit, Sabd,
            Uabd, Shadd, Uhadd, Shsub, Uhsub, Srhadd, Urhadd, Smax, Umax, Smin, Umin, Smaxp, Umaxp, Sminp, Uminp,
            Sqabs, Sqneg, Sqadd, Uqadd, Sqsub, Uqsub, Suqadd, Usqadd, Urecpe, Ursqrte, Sqdmulh, Sqrdmulh, Fmulx, Addhn,
            Subhn, Raddhn, Rsubhn, Smmla, Ummla, Usmmla, Bfmmla, Aese, Aesd, Aesmc, Aesimc, Sha1h, Sha1c, Sha1p, Sha1m,
            Sha1su0, Sha1su1, Sha256h, Sha256h2, Sha256su0, Sha256su1, Sha512h, Sha512h2, Sha512su0, Sha512su1, Rax1,
            Sm3partw1, Sm3partw2, Sm3ss1, Sm4e, Sm4ekey,
        ],
    ),
    (Form::OfSource, &[Saddlp, Uaddlp]),
    (Form::Lane, &[Sm3tt1a, Sm3tt1b, Sm3tt2a, Sm3tt2b]),
    (Form::Product, &[Sqrdmlah, Sqrdmlsh]),
    (Form::Grouped(32), &[Sdot, Udot, Usdot, Bfdot]),
    (Form::Grouped(16), &[Fmlal, Fmlal2, Fmlsl, Fmlsl2, Bfmlalb, Bfmlalt]),
    (Form::Long, &[Smull, Umull, Sqdmull, Pmull]),
    (Form::Narrowing, &[Sqxtn, Uqxtn, Sqxtun, Fcvtxn, Rshrn, Sqshrn, Uqshrn, Sqrshrn, Uqrshrn, Sqshrun, Sqrshrun]),
    (Form::Convert, &[Fcvtas, Fcvtau, Fcvtms, Fcvtmu, Fcvtns, Fcvtnu, Fcvtps, Fcvtpu, Fcvtzs, Fcvtzu]),
    (Form::Checksum, &[Crc32b, Crc32h, Crc32w, Crc32x, Crc32cb, Crc32ch, Crc32cw, Crc32cx]),
];

/// The instruction and form of an intrinsic, by its name without the prefix and the types.
fn look_up(name: &str) -> Option<(Opcode, Form)> {
    use Sign::*;
    Some(match name {
        "sshl" => (Sshl, Form::Shift(Some(Shl), Some(Sshr))),
        "ushl" => (Ushl, Form::Shift(Some(Shl), Some(Ushr))),
        "srshl" => (Srshl, Form::Shift(Some(Shl), Some(Srshr))),
        "urshl" => (Urshl, Form::Shift(Some(Shl), Some(Urshr))),
        "sqshl" => (Sqshl, Form::Shift(Some(Sqshl), Some(Sshr))),
        "uqshl" => (Uqshl, Form::Shift(Some(Uqshl), Some(Ushr))),
        "sqrshl" => (Sqrshl, Form::Shift(Some(Sqshl), Some(Srshr))),
        "uqrshl" => (Uqrshl, Form::Shift(Some(Uqshl), Some(Urshr))),
        "sqshlu" => (Sqshlu, Form::Immediate),
        "vsli" => (Sli, Form::Immediate),
        "vsri" => (Sri, Form::Immediate),
        "xar" => (Xar, Form::Immediate),
        "eor3s" | "eor3u" => (Eor3, Form::Plain),
        "bcaxs" | "bcaxu" => (Bcax, Form::Plain),
        "sqdmulh.lane" | "sqdmulh.laneq" => (Sqdmulh, Form::Lane),
        "sqrdmulh.lane" | "sqrdmulh.laneq" => (Sqrdmulh, Form::Lane),
        "sqdmulls.scalar" => (Sqdmull, Form::Long),
        "pmull64" => (Pmull, Form::Long),
        "scalar.sqxtn" => (Sqxtn, Form::Narrowing),
        "scalar.uqxtn" => (Uqxtn, Form::Narrowing),
        "scalar.sqxtun" => (Sqxtun, Form::Narrowing),
        "vcvtfp2hf" => (Fcvtn, Form::Narrowing),
        "vcvthf2fp" => (Fcvtl, Form::OfSource),
        "vcvtfp2fxs" => (Fcvtzs, Form::Convert),
        "vcvtfp2fxu" => (Fcvtzu, Form::Convert),
        "vcvtfxs2fp" => (Scvtf, Form::Convert),
        "vcvtfxu2fp" => (Ucvtf, Form::Convert),
        "saddv" => (Addv, Form::Across(Addp, Signed)),
        "uaddv" => (Addv, Form::Across(Addp, Unsigned)),
        "smaxv" => (Smaxv, Form::Across(Smaxp, Signed)),
        "umaxv" => (Umaxv, Form::Across(Umaxp, Unsigned)),
        "sminv" => (Sminv, Form::Across(Sminp, Signed)),
        "uminv" => (Uminv, Form::Across(Uminp, Unsigned)),
        "faddv" => (Faddp, Form::Across(Faddp, Signed)),
        "fmaxv" => (Fmaxv, Form::Across(Fmaxp, Signed)),
        "fminv" => (Fminv, Form::Across(Fminp, Signed)),
        "fmaxnmv" => (Fmaxnmv, Form::Across(Fmaxnmp, Signed)),
        "fminnmv" => (Fminnmv, Form::Across(Fminnmp, Signed)),
        "saddlv" => (Saddlv, Form::AcrossLong(Signed)),
        "uaddlv" => (Uaddlv, Form::AcrossLong(Unsigned)),
        "vcadd.rot90" => (Fcadd, Form::Rotate(90)),
        "vcadd.rot270" => (Fcadd, Form::Rotate(270)),
        "vcmla.rot0" => (Fcmla, Form::Rotate(0)),
        "vcmla.rot90" => (Fcmla, Form::Rotate(90)),
        "vcmla.rot180" => (Fcmla, Form::Rotate(180)),
        "vcmla.rot270" => (Fcmla, Form::Rotate(270)),
        _ => {
            let mut all = NAMED.iter().flat_map(|&(form, ops)| ops.iter().map(move |&op| (op, form)));
            return all.find(|(op, _)| op.name().eq_ignore_ascii_case(name));
        }
    })
}

/// An intrinsic's name without its prefix and its types.
fn stem(name: &str) -> Option<&str> {
    let name = name.strip_prefix("llvm.aarch64.")?;
    let mut name = ["neon.", "sisd.", "crypto."].iter().find_map(|group| name.strip_prefix(group)).unwrap_or(name);
    while let Some((rest, last)) = name.rsplit_once('.')
        && last.trim_start_matches(['v', 'i', 'f', 'b']).starts_with(|c: char| c.is_ascii_digit())
    {
        name = rest;
    }
    Some(name)
}

/// The shape of a type that fills a scalar or vector register exactly.
fn shape_of(ty: Type) -> Option<Shape> {
    let bits @ (8 | 16 | 32 | 64) = ty.lane_bits() else { return None };
    if ty.lanes() == 1 {
        Some(Shape::scalar(bits))
    } else {
        matches!(ty.bits(), 64 | 128).then(|| Layout::of(ty).shape(0))
    }
}

impl Neon<'_, '_> {
    pub(super) fn intrinsic(&mut self, value: Value) -> Lowered {
        let name = self.func.foreign_name(value).unwrap_or_default();
        let Some((op, form)) = stem(name).and_then(look_up) else {
            return Err(self.refuse(format!("the intrinsic `{name}` is not supported")));
        };
        let first = self.mir.blocks[self.block].insts.len();
        let result = self.select_intrinsic(value, op, form);
        let is_valid = |inst: &Inst| {
            let is_for_an_operand =
                inst.op.is_pseudo() || inst.extra.address().is_some() || matches!(inst.extra, Extra::Symbol(..));
            is_for_an_operand
                || inst.is_encodable() && isa::supports(inst.op, inst.shape, &inst.extra, self.target.features)
        };
        let made = &self.mir.blocks[self.block].insts[first..];
        let ty = self.func.ty(value);
        let is_scalar = matches!(form, Form::Across(..) | Form::AcrossLong(_) | Form::Checksum);
        let suits = |result: &Reg| {
            !(is_scalar && ty.is_vector() || (ty.is_vector() || ty.is_float()) && result.kind() == RegKind::Int)
        };
        let Some(result) = result.filter(|result| suits(result) && made.iter().all(is_valid)) else {
            return Err(self.refuse(format!("this CPU has no instruction for `{name}` with these operands")));
        };
        let is_misplaced = !ty.is_vector() && !ty.is_float() && result.kind() != RegKind::Int;
        self.note_users(value, &[result]);
        let result = if is_misplaced { self.lane_in_general(result, ty.lane_bits().max(32), 0) } else { result };
        self.finish(value, &[result]);
        Ok(())
    }

    fn operand(&mut self, value: Value) -> Reg {
        let ty = self.func.ty(value);
        if ty.is_vector() || ty.is_float() { self.reg(value) } else { self.scalar_in_vector(value) }
    }

    fn select_intrinsic(&mut self, value: Value, op: Opcode, form: Form) -> Option<Reg> {
        let func = self.func;
        let (args, ty) = (&func[value].args, func.ty(value));
        let (shape, source) = (shape_of(ty)?, shape_of(func.ty(*args.first()?))?);
        if args.len() > 3 + usize::from(form == Form::Lane) || args.iter().any(|&arg| shape_of(func.ty(arg)).is_none())
        {
            return None;
        }
        let last = func.signed(args[args.len() - 1]);
        if form == Form::Checksum {
            let [sum, data] = [args[0], *args.get(1)?].map(|arg| self.reg(arg));
            return Some(self.op_to(
                RegKind::Int,
                op,
                Shape::int(func.ty(args[1]).lane_bits()),
                &[sum, data],
                Extra::None,
            ));
        }
        if form == Form::Convert {
            return self.convert(value, op, shape, source);
        }
        let regs: SmallVec<[Reg; 3]> = args.iter().map(|&arg| self.operand(arg)).collect();
        let leading = &regs[..regs.len() - 1];
        Some(match (form, &regs[..]) {
            (Form::Plain, &[x]) if op == Abs => self.absolute(shape, x),
            (Form::Plain, &[a, b]) if matches!(op, Facge | Facgt) => self.op(op, source, &[a, b]),
            (Form::Plain, &[a, b]) if shape == source => self.binary(op, shape, a, b),
            (Form::Plain, _) if matches!(op, Eor3 | Bcax) => self.op(op, Shape::V16B, &regs),
            (Form::Plain, _) if op == Sha1h => self.op(op, Shape::V4S, &regs),
            (Form::Plain, _) => self.op(op, shape, &regs),
            (Form::OfSource, &[x]) if op == Fcvtl => {
                let half = self.low_half(x);
                self.op_full(op, Shape::vector(16, half.high), &[half.reg], Extra::None)
            }
            (Form::OfSource, _) => self.op_to(shape.kind(), op, source, &regs, Extra::None),
            (Form::Immediate, _) => self.op_with(op, shape, leading, Extra::Imm(last?)),
            (Form::Lane, _) => self.op_with(op, shape, leading, Extra::Lane(last?.try_into().ok()?)),
            (Form::Product, &[sum, a, b]) => self.by_element(op, shape, Some(sum), a, b),
            (Form::Grouped(bits), &[sum, a, b]) => {
                match [b, a].map(|factor| self.repeated_lane(factor, Shape::vector(bits, shape.is_full()))) {
                    [Some((b, lane)), _] => self.op_with(op, shape, &[sum, a, b], Extra::Lane(lane)),
                    [_, Some((a, lane))] => {
                        self.op_with(if op == Usdot { Sudot } else { op }, shape, &[sum, b, a], Extra::Lane(lane))
                    }
                    _ => self.op(op, shape, &regs),
                }
            }
            (Form::Long, &[a, b]) if op == Sqdmull && !source.is_vector() => self.by_element(op, source, None, a, b),
            (Form::Long, &[a, b]) => self.long(op, source.lane_bits(), None, self.low_half(a), self.low_half(b)),
            (Form::Narrowing, &[x]) if source.lane_bits() > 8 => self.narrow(op, source, x, Extra::None),
            (Form::Narrowing, &[x, _]) if source.lane_bits() > 8 => self.narrow(op, source, x, Extra::Imm(last?)),
            (Form::Shift(left, right), &[x, counts]) => {
                let bits = i64::from(shape.lane_bits());
                let count = self.splat_value(counts, shape).map(|count| i64::from(count as i8));
                let exists = |op| shape.is_vector() || bits == 64 || op == left && op != Some(Shl);
                match (count, left.filter(|&op| exists(Some(op))), right.filter(|&op| exists(Some(op)))) {
                    (Some(count @ 0..), Some(Shl), _) if count < bits => self.shift_left(shape, x, count as u32),
                    (Some(count @ 0..), Some(left), _) if count < bits => self.op_imm(left, shape, x, count),
                    (Some(count @ ..0), _, Some(right)) if -count <= bits => self.op_imm(right, shape, x, -count),
                    _ => self.op(op, shape, &regs),
                }
            }
            (Form::Across(pairwise, sign), &[x]) => self.across(op, pairwise, sign, ty, source, x),
            (Form::AcrossLong(sign), &[x]) if source.lane_bits() < 64 => {
                // Only the instruction's own bits of the result are defined.
                self.total_long(sign, source, x, 2 * source.lane_bits())
            }
            (Form::Rotate(degrees), _) => {
                let pairs = Shape::vector((2 * shape.lane_bits()).min(64), shape.is_full());
                let pair = if shape == Shape::V2D { None } else { self.repeated_lane(regs[regs.len() - 1], pairs) };
                let fits =
                    |&(_, lane): &(Reg, u8)| op == Fcmla && shape != Shape::V2S && u32::from(lane) < shape.lanes() / 2;
                match (pair.filter(fits), leading) {
                    (Some((b, lane)), &[sum, a]) => {
                        self.op_with(op, shape, &[sum, a, b], Extra::Rotate(degrees, Some(lane)))
                    }
                    _ => self.op_with(op, shape, &regs, Extra::Rotate(degrees, None)),
                }
            }
            _ => return None,
        })
    }

    fn across(&mut self, op: Opcode, pairwise: Opcode, sign: Sign, ty: Type, shape: Shape, mut x: Reg) -> Reg {
        let bits = shape.lane_bits();
        let total = match op {
            Addv => self.add_across(shape, x),
            _ if op == Faddp || shape.lanes() == 2 && (ty.is_float() || bits == 64) => {
                for _ in 1..shape.lanes().ilog2() {
                    x = self.op(pairwise, shape, &[x, x]);
                }
                self.op(pairwise, shape.lane(), &[x])
            }
            _ if shape.lanes() == 2 => self.op(pairwise, shape, &[x, x]),
            _ => self.op_to(RegKind::Vector64, op, shape, &[x], Extra::None),
        };
        if ty.is_float() { total } else { self.extend_total(sign, total, bits, ty.lane_bits().min(bits.max(32))) }
    }

    fn convert(&mut self, value: Value, op: Opcode, shape: Shape, source: Shape) -> Option<Reg> {
        let inst = &self.func[value];
        let fraction = inst.args.get(1).map_or(Some(0), |&bits| self.func.bits(bits))?;
        let (x, is_to_float) = (inst.args[0], inst.ty.is_float());
        let (float, integer) = if is_to_float { (shape, source) } else { (source, shape) };
        let stays_in_vector = inst.ty.is_vector() || is_to_float && float == integer && self.lane_of(x).is_some();
        if stays_in_vector {
            let x = self.operand(x);
            let extra = if fraction == 0 { Extra::None } else { Extra::Imm(fraction as i64) };
            return (float == integer).then(|| self.op_with(op, shape, &[x], extra));
        }
        let extra = Extra::Gpr(Shape::int(integer.lane_bits()), fraction.try_into().ok()?);
        let (x, kind) = (self.reg(x), if is_to_float { RegKind::Vector64 } else { RegKind::Int });
        (integer.lane_bits() >= 32).then(|| self.op_to(kind, op, float, &[x], extra))
    }
}
