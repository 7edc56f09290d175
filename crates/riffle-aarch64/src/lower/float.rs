//! Scalar floats. Arithmetic on formats without instructions has been promoted to `float` by now, but for `fp128`,
//! which goes to the runtime library.

use riffle_ir::{Flags, FloatPredicate, IntPredicate, Kind, MathFn, NanRule, Op, Rounding, Sign, Type, Value};
use smallvec::{SmallVec, smallvec};

use super::values::shape_of;
use super::{Lower, Lowered, Parts, is_wide};
use crate::cpu::Features;
use crate::isa::imm;
use crate::mir::{Cond, Extra, InstFlags, Opcode, Reg, RegKind, Shape};

/// The C library's names for `float`, `double` and `long double`.
macro_rules! libm {
    ($name:literal) => {
        [concat!($name, "f"), $name, concat!($name, "l")]
    };
}

/// The runtime's names for the same three.
macro_rules! builtin {
    ($prefix:literal, $suffix:literal) => {
        [concat!($prefix, "sf", $suffix), concat!($prefix, "df", $suffix), concat!($prefix, "tf", $suffix)]
    };
}

/// The routines that do an operation whose operands and result are passed as they are.
fn routines(op: Op) -> Option<[&'static str; 3]> {
    Some(match op {
        Op::FAdd => builtin!("__add", "3"),
        Op::FSub => builtin!("__sub", "3"),
        Op::FMul => builtin!("__mul", "3"),
        Op::FDiv => builtin!("__div", "3"),
        Op::FRem => libm!("fmod"),
        Op::Sqrt => libm!("sqrt"),
        Op::Fma | Op::FMulAdd => libm!("fma"),
        Op::FMin(NanRule::Number) => libm!("fmin"),
        Op::FMax(NanRule::Number) => libm!("fmax"),
        Op::FMin(NanRule::Propagate) => libm!("fminimum"),
        Op::FMax(NanRule::Propagate) => libm!("fmaximum"),
        Op::FMin(NanRule::Ignore) => libm!("fminimum_num"),
        Op::FMax(NanRule::Ignore) => libm!("fmaximum_num"),
        Op::Round(Rounding::Floor) => libm!("floor"),
        Op::Round(Rounding::Ceil) => libm!("ceil"),
        Op::Round(Rounding::Trunc) => libm!("trunc"),
        Op::Round(Rounding::TiesAway) => libm!("round"),
        Op::Round(Rounding::TiesEven) => libm!("roundeven"),
        Op::Round(Rounding::Rint) => libm!("rint"),
        Op::Round(Rounding::NearbyInt) => libm!("nearbyint"),
        Op::Math(function) => match function {
            MathFn::Sin => libm!("sin"),
            MathFn::Cos => libm!("cos"),
            MathFn::Tan => libm!("tan"),
            MathFn::Asin => libm!("asin"),
            MathFn::Acos => libm!("acos"),
            MathFn::Atan => libm!("atan"),
            MathFn::Atan2 => libm!("atan2"),
            MathFn::Sinh => libm!("sinh"),
            MathFn::Cosh => libm!("cosh"),
            MathFn::Tanh => libm!("tanh"),
            MathFn::Exp => libm!("exp"),
            MathFn::Exp2 => libm!("exp2"),
            MathFn::Exp10 => libm!("exp10"),
            MathFn::Log => libm!("log"),
            MathFn::Log2 => libm!("log2"),
            MathFn::Log10 => libm!("log10"),
            MathFn::Pow => libm!("pow"),
            MathFn::Powi => builtin!("__powi", "2"),
            MathFn::Ldexp => libm!("ldexp"),
            MathFn::Frexp => libm!("frexp"),
            MathFn::Modf => libm!("modf"),
            MathFn::Lrint => libm!("llrint"),
            MathFn::Lround => libm!("llround"),
            MathFn::SinCos => return None,
        },
        _ => return None,
    })
}

/// The position of a format in a list of routines.
fn format_index(ty: Type) -> usize {
    ty.lane_bits().ilog2().saturating_sub(5) as usize
}

/// The rounding instruction, then the conversions to unsigned and signed integers that round the same way.
fn rounding_ops(rounding: Rounding) -> (Opcode, Option<[Opcode; 2]>) {
    use Opcode::*;
    match rounding {
        Rounding::Floor => (Frintm, Some([Fcvtmu, Fcvtms])),
        Rounding::Ceil => (Frintp, Some([Fcvtpu, Fcvtps])),
        Rounding::Trunc => (Frintz, Some([Fcvtzu, Fcvtzs])),
        Rounding::TiesAway => (Frinta, Some([Fcvtau, Fcvtas])),
        Rounding::TiesEven => (Frintn, Some([Fcvtnu, Fcvtns])),
        Rounding::Rint => (Frintx, None),
        Rounding::NearbyInt => (Frinti, None),
    }
}

impl Lower<'_> {
    pub(super) fn lower_float(&mut self, value: Value) -> Lowered {
        let inst = &self.func[value];
        let first_new = self.mir.blocks[self.block].insts.len();
        let parts = match inst.op {
            Op::Bitcast => self.reinterpret(value),
            Op::FNeg | Op::FAbs | Op::CopySign => smallvec![self.select_sign(value)],
            Op::FpExt | Op::FpTrunc => self.convert_format(value),
            Op::IntToFp(sign) => self.convert_from_int(value, sign)?,
            Op::FpToInt(sign) | Op::FpToIntSat(sign) => self.convert_to_int(value, sign)?,
            _ => match self.select_float_arithmetic(value) {
                Some(result) => smallvec![result],
                None => self.call_math(value)?,
            },
        };
        if inst.flags.contains(Flags::STRICT) {
            self.mir.blocks[self.block].insts[first_new..]
                .iter_mut()
                .for_each(|inst| inst.flags |= InstFlags::VOLATILE);
        }
        self.define(value, &parts);
        Ok(())
    }

    pub(super) fn float_constant(&mut self, ty: Type, bits: u128) -> Reg {
        let shape = shape_of(ty);
        if bits == 0 {
            return self.op_to(shape.kind(), Opcode::Movi, Shape::V2D, &[], Extra::Imm(0));
        }
        if shape == Shape::Q {
            return self.pool_constant(bits, 16);
        }
        let (bits, has_moves) = (bits as u64, shape != Shape::H || self.features.contains(Features::FP16));
        if let Some(byte) = imm::float(bits, shape.bits()).filter(|_| has_moves) {
            return self.op_with(Opcode::Fmov, shape, &[], Extra::Imm(byte.into()));
        }
        if let Some((op, lanes, extra)) = imm::vector(imm::replicate(bits, shape.bits()), false) {
            return self.op_to(RegKind::Vector64, op, lanes, &[], extra);
        }
        if imm::move_sequence(bits, Shape::X).len() > 2 {
            return self.pool_constant(bits.into(), 8);
        }
        self.op_with(Opcode::MovImm, Shape::scalar(shape.bits().max(32)), &[], Extra::Imm(bits as i64))
    }

    /// Moves a float of up to 64 bits to a general register.
    pub(super) fn float_to_bits(&mut self, ty: Type, x: Reg) -> Reg {
        self.op_to(RegKind::Int, Opcode::FmovToGpr, Shape::scalar(ty.bits().max(32)), &[x], Extra::None)
    }

    pub(super) fn float_from_bits(&mut self, ty: Type, bits: Reg) -> Reg {
        self.op(Opcode::FmovFromGpr, Shape::scalar(ty.bits().max(32)), &[bits])
    }

    fn reinterpret(&mut self, value: Value) -> Parts {
        let source = self.func[value].args[0];
        let (from, to) = (self.func.ty(source), self.func.ty(value));
        if from.is_float() != to.is_float() && self.use_count(source) == 1 && self.can_fold_load(source) {
            let place = self.place(self.func[source].args[0]);
            return self.with_access(source, |this| this.load_value(to, place));
        }
        let parts = self.parts(source);
        match (from.is_float(), to.is_float(), to.bits()) {
            (true, false, 128) => {
                let low = self.float_to_bits(Type::F64, parts[0]);
                smallvec![low, self.op_to(RegKind::Int, Opcode::Umov, Shape::V2D, &parts, Extra::Lane(1))]
            }
            (false, true, 128) => {
                let low = self.op_to(RegKind::Vector128, Opcode::FmovFromGpr, Shape::D, &parts[..1], Extra::None);
                smallvec![self.op_with(Opcode::Ins, Shape::V2D, &[low, parts[1]], Extra::Lane(1))]
            }
            (true, false, _) => smallvec![self.float_to_bits(from, parts[0])],
            (false, true, _) => {
                smallvec![self.scalar_in_lane(source).unwrap_or_else(|| self.float_from_bits(to, parts[0]))]
            }
            _ => parts,
        }
    }

    /// An integer that came from a lane, at the bottom of a vector register.
    fn scalar_in_lane(&mut self, value: Value) -> Option<Reg> {
        let ((vector, lane), shape) = (self.lane_of(value)?, Shape::scalar(self.func.ty(value).bits()));
        Some(if lane == 0 { vector } else { self.op_with(Opcode::Dup, shape, &[vector], Extra::Lane(lane)) })
    }

    fn has_instructions(&self, ty: Type) -> bool {
        matches!(ty.kind(), Kind::Float | Kind::Double) || ty == Type::F16 && self.features.contains(Features::FP16)
    }

    fn select_sign(&mut self, value: Value) -> Reg {
        let inst = &self.func[value];
        let (source, shape) = (inst.args[0], shape_of(inst.ty));
        if inst.op != Op::CopySign && self.has_instructions(inst.ty) {
            let (inner, fused) = if inst.op == Op::FNeg { (Op::FMul, Opcode::Fnmul) } else { (Op::FSub, Opcode::Fabd) };
            if let Some(operands) = self.folded_float::<2>(source, inner) {
                let uses = operands.map(|operand| self.reg(operand));
                return self.op(fused, shape, &uses);
            }
            let x = self.reg(source);
            return self.op(if inst.op == Op::FNeg { Opcode::Fneg } else { Opcode::Fabs }, shape, &[x]);
        }
        let (x, sign) = (self.reg(source), self.float_constant(inst.ty, 1 << (inst.ty.bits() - 1)));
        let bytes = Shape::vector(8, shape == Shape::Q);
        match inst.op {
            Op::FNeg => self.op(Opcode::Eor, bytes, &[x, sign]),
            Op::FAbs => self.op(Opcode::Bic, bytes, &[x, sign]),
            _ => {
                let signed = self.reg(inst.args[1]);
                self.op(Opcode::Bit, bytes, &[x, signed, sign])
            }
        }
    }

    /// `x`, if `value` is `-x` or `-0.0 - x`.
    fn negated_float(&self, value: Value) -> Option<Value> {
        let inst = &self.func[value];
        match (inst.op, &inst.args[..]) {
            _ if inst.flags.contains(Flags::STRICT) => None,
            (Op::FNeg, &[x]) => Some(x),
            (Op::FSub, &[zero, x]) if self.func.bits(zero) == Some(1 << (inst.ty.bits() - 1)) => Some(x),
            _ => None,
        }
    }

    fn folded_float<const N: usize>(&self, value: Value, op: Op) -> Option<[Value; N]> {
        self.folded(value, op).filter(|_| !self.func[value].flags.contains(Flags::STRICT))
    }

    fn select_float_arithmetic(&mut self, value: Value) -> Option<Reg> {
        let inst = &self.func[value];
        let ty = self.func.ty(inst.args[0]);
        if !self.has_instructions(ty) {
            return None;
        }
        let shape = shape_of(ty);
        if let Some(fused) = self.contract(value) {
            return Some(fused);
        }
        if let Some(x) = self.negated_float(value) {
            let x = self.reg(x);
            return Some(self.op(Opcode::Fneg, shape, &[x]));
        }
        let op = match inst.op {
            Op::FAdd => match [0, 1].map(|index| self.lane_of(inst.args[index])) {
                [Some((pair, a @ ..2)), Some((same, b @ ..2))] if pair == same && a != b => {
                    return Some(self.op(Opcode::Faddp, shape, &[pair]));
                }
                _ => Opcode::Fadd,
            },
            Op::FSub => Opcode::Fsub,
            Op::FMul => return Some(self.select_float_product(value)),
            Op::FDiv => Opcode::Fdiv,
            Op::Sqrt => Opcode::Fsqrt,
            Op::Round(rounding) => rounding_ops(rounding).0,
            Op::FMin(NanRule::Propagate) => Opcode::Fmin,
            Op::FMax(NanRule::Propagate) => Opcode::Fmax,
            Op::FMin(_) | Op::Canonicalize => Opcode::Fminnm,
            Op::FMax(_) => Opcode::Fmaxnm,
            Op::Fma | Op::FMulAdd => return Some(self.fuse([0, 1, 2].map(|index| inst.args[index]), [false; 2])),
            Op::Math(function @ (MathFn::Lrint | MathFn::Lround)) if !is_wide(inst.ty) => {
                let mut x = self.reg(inst.args[0]);
                if function == MathFn::Lrint {
                    x = self.op(Opcode::Frintx, shape, &[x]);
                }
                return Some(self.op_to(RegKind::Int, Opcode::Fcvtas, shape, &[x], Extra::Gpr(shape_of(inst.ty), 0)));
            }
            _ => return None,
        };
        let mut uses: Parts = inst.args.iter().map(|&arg| self.reg(arg)).collect();
        match inst.op {
            Op::Canonicalize => uses.push(uses[0]),
            // A signalling NaN would win, so it is made quiet first.
            Op::FMin(NanRule::Ignore) | Op::FMax(NanRule::Ignore) if !inst.flags.contains(Flags::NNAN) => {
                uses = uses.iter().map(|&x| self.op(Opcode::Fminnm, shape, &[x, x])).collect();
            }
            _ => {}
        }
        Some(self.op(op, shape, &uses))
    }

    fn select_float_product(&mut self, value: Value) -> Reg {
        let inst = &self.func[value];
        let (a, b, shape) = (inst.args[0], inst.args[1], shape_of(inst.ty));
        for (a, b) in [(a, b), (b, a)] {
            if let Some(negated) = self.negated_float(b).filter(|_| !inst.flags.contains(Flags::STRICT)) {
                let uses = [self.reg(a), self.reg(negated)];
                return self.op(Opcode::Fnmul, shape, &uses);
            }
            if let Some((vector, lane @ 1..)) = self.lane_of(b) {
                let x = self.reg(a);
                return self.op_with(Opcode::Fmul, shape, &[x, vector], Extra::Lane(lane));
            }
        }
        let x = self.reg(a);
        if self.func.bits(b).and_then(|bits| power_of_two(inst.ty, bits)) == Some(1) {
            return self.op(Opcode::Fadd, shape, &[x, x]);
        }
        let y = self.reg(b);
        self.op(Opcode::Fmul, shape, &[x, y])
    }

    /// A sum or difference with a product, in one instruction if both allow it.
    fn contract(&mut self, value: Value) -> Option<Reg> {
        let (func, inst) = (self.func, &self.func[value]);
        let allows = |value: Value| func[value].flags & (Flags::CONTRACT | Flags::STRICT) == Flags::CONTRACT;
        let subtracts = inst.op == Op::FSub;
        if !(subtracts || inst.op == Op::FAdd) || !allows(value) {
            return None;
        }
        [1, 0].into_iter().find_map(|side| {
            let [a, b] = self.folded(inst.args[side], Op::FMul).filter(|_| allows(inst.args[side]))?;
            Some(self.fuse([a, b, inst.args[1 - side]], [subtracts && side == 1, subtracts && side == 0]))
        })
    }

    /// `a * b + c`, with the product and the addend negated as `negate` says.
    fn fuse(&mut self, operands: [Value; 3], mut negate: [bool; 2]) -> Reg {
        let mut position = 0;
        let uses = operands.map(|operand| {
            let negated = self.negated_float(operand);
            negate[position / 2] ^= negated.is_some();
            position += 1;
            self.reg(negated.unwrap_or(operand))
        });
        let shape = shape_of(self.func.ty(operands[0]));
        match negate {
            [subtracts, false] => self.multiply_add_by_lane(shape, uses, subtracts),
            [subtracts, true] => self.op(if subtracts { Opcode::Fnmadd } else { Opcode::Fnmsub }, shape, &uses),
        }
    }

    fn call_math(&mut self, value: Value) -> Lowered<Parts> {
        let inst = &self.func[value];
        let ty = self.func.ty(inst.args[0]);
        let mut name =
            routines(inst.op).filter(|_| ty.bits() >= 32).ok_or_else(|| self.unsupported())?[format_index(ty)];
        if self.target.is_apple() && inst.op == Op::Math(MathFn::Exp10) {
            name = libm!("__exp10")[format_index(ty)];
        }
        let mut args: SmallVec<[_; 3]> = inst.args.iter().map(|&arg| (self.func.ty(arg), self.parts(arg))).collect();
        // The second result of `frexp` and `modf` comes back through a pointer.
        let Some((second, _)) = self.cx.types.member(inst.ty, 1) else {
            return Ok(self.call_runtime(name, &args, inst.ty));
        };
        let slot = self.stack_place(16, 16);
        args.push((Type::PTR, smallvec![self.place_reg(slot)]));
        let mut parts = self.call_runtime(name, &args, ty);
        parts.push(if second.is_float() { self.load(shape_of(second), slot) } else { self.load_signed_word(slot) });
        Ok(parts)
    }

    fn convert_format(&mut self, value: Value) -> Parts {
        let source = self.func[value].args[0];
        let (from, to, mut x) = (self.func.ty(source), self.func.ty(value), self.reg(source));
        let name = match (from.kind(), to.kind()) {
            (Kind::Half, Kind::Fp128) => "__extendhftf2",
            (Kind::Float, Kind::Fp128) => "__extendsftf2",
            (Kind::Double, Kind::Fp128) => "__extenddftf2",
            (Kind::Fp128, Kind::Half) => "__trunctfhf2",
            (Kind::Fp128, Kind::BFloat) => "__trunctfbf2",
            (Kind::Fp128, Kind::Float) => "__trunctfsf2",
            (Kind::Fp128, _) => "__trunctfdf2",
            (Kind::BFloat, _) => return smallvec![self.op_imm(Opcode::Shl, Shape::V2S, x, 16)],
            (_, Kind::BFloat) => {
                if from == Type::F64 {
                    // Rounding to odd first makes the second rounding the only one that counts.
                    x = self.op(Opcode::Fcvtxn, Shape::S, &[x]);
                }
                return smallvec![self.round_to_bfloat(x)];
            }
            _ => return smallvec![self.op_with(Opcode::Fcvt, shape_of(to), &[x], Extra::From(shape_of(from)))],
        };
        self.call_runtime(name, &[(from, smallvec![x])], to)
    }

    fn round_to_bfloat(&mut self, x: Reg) -> Reg {
        if self.features.contains(Features::BF16) {
            return self.op(Opcode::Bfcvt, Shape::H, &[x]);
        }
        let bits = self.float_to_bits(Type::F32, x);
        let odd = self.extract_field(Sign::Unsigned, Shape::W, bits, 16, 1);
        let biased = self.add_constant(Shape::W, bits, 0x7fff);
        let rounded = self.op(Opcode::Add, Shape::W, &[biased, odd]);
        let quiet = self.logic_constant(Opcode::Orr, Shape::W, bits, 1 << 22);
        self.set_flags(Opcode::Fcmp, Shape::S, &[x, x], Extra::None);
        let chosen = self.choose(Cond::Vs, quiet, rounded);
        let upper = self.shift_constant(Opcode::Lsr, Shape::W, chosen, 16);
        self.float_from_bits(Type::BF16, upper)
    }

    fn convert_from_int(&mut self, value: Value, sign: Sign) -> Lowered<Parts> {
        let source = self.func[value].args[0];
        let (from, to) = (self.func.ty(source), self.func.ty(value));
        if is_wide(from) || to == Type::F128 {
            self.check_convertible(from)?;
            let names = [builtin!("__floatunti", ""), builtin!("__floatti", "")][sign as usize];
            let words = self.extended_words(source, sign, 2);
            return Ok(self.call_runtime(names[format_index(to)], &[(Type::I128, words)], to));
        }
        let (op, shape) = ([Opcode::Ucvtf, Opcode::Scvtf][sign as usize], shape_of(to));
        // A number that is in a vector register, or can be loaded into one, saves the slow move between files.
        let fits = from.bits() == to.bits()
            || sign == Sign::Unsigned && matches!(from.bits(), 8 | 16 | 32) && from.bits() < to.bits();
        if fits && self.use_count(source) == 1 && self.can_fold_load(source) {
            let place = self.place(self.func[source].args[0]);
            let x = self.with_access(source, |this| this.load(Shape::scalar(from.bits()), place));
            return Ok(smallvec![self.op(op, shape, &[x])]);
        }
        if from.bits() == to.bits()
            && let Some(x) = self.scalar_in_lane(source)
        {
            return Ok(smallvec![self.op(op, shape, &[x])]);
        }
        let x = self.extend(source, sign, shape_of(from));
        Ok(smallvec![self.op_with(op, shape, &[x], Extra::Gpr(shape_of(from), 0))])
    }

    fn check_convertible(&self, int: Type) -> Lowered {
        if int.bits() <= 128 {
            Ok(())
        } else {
            Err(self.refuse("floats convert to and from integers of at most 128 bits"))
        }
    }

    /// A saturating conversion is to 32 or 64 bits by now.
    fn convert_to_int(&mut self, value: Value, sign: Sign) -> Lowered<Parts> {
        let mut source = self.func[value].args[0];
        let (from, to) = (self.func.ty(source), self.func.ty(value));
        if is_wide(to) || from == Type::F128 {
            self.check_convertible(to)?;
            let names = [builtin!("__fixuns", "ti"), builtin!("__fix", "ti")][sign as usize];
            let args = [(from, self.parts(source))];
            let mut words = self.call_runtime(names[format_index(from)], &args, Type::I128);
            words.truncate(to.bits().div_ceil(64) as usize);
            return Ok(words);
        }
        let (mut ops, mut fraction) = ([Opcode::Fcvtzu, Opcode::Fcvtzs], 0);
        let inner = &self.func[source];
        match inner.op {
            _ if inner.flags.contains(Flags::STRICT) => {}
            Op::Round(rounding) => {
                if let Some(rounding_conversions) = rounding_ops(rounding).1 {
                    (source, ops) = (inner.args[0], rounding_conversions);
                }
            }
            Op::FMul if from != Type::F16 => {
                if let Some(power @ 1..=32) = self.func.bits(inner.args[1]).and_then(|bits| power_of_two(from, bits)) {
                    (source, fraction) = (inner.args[0], power as u8);
                }
            }
            _ => {}
        }
        let (x, result) = (self.reg(source), Extra::Gpr(shape_of(to), fraction));
        Ok(smallvec![self.op_to(RegKind::Int, ops[sign as usize], shape_of(from), &[x], result)])
    }

    /// Each routine returns a number whose sign is the order, and on a NaN the sign that makes its own test fail.
    pub(super) fn compare_quads(&mut self, predicate: FloatPredicate, a: Value, b: Value) -> Cond {
        let args = [a, b].map(|arg| (Type::F128, self.parts(arg)));
        let ordered = if predicate.accepts(None) { predicate.inverse() } else { predicate };
        let mut ask = |name| self.call_runtime(name, &args, Type::I32)[0];
        let (answer, test) = match ordered {
            FloatPredicate::Oeq => (ask("__eqtf2"), IntPredicate::Eq),
            FloatPredicate::Ogt => (ask("__gttf2"), IntPredicate::Gt(Sign::Signed)),
            FloatPredicate::Oge => (ask("__getf2"), IntPredicate::Ge(Sign::Signed)),
            FloatPredicate::Olt => (ask("__lttf2"), IntPredicate::Lt(Sign::Signed)),
            FloatPredicate::Ole => (ask("__letf2"), IntPredicate::Le(Sign::Signed)),
            FloatPredicate::Ord => (ask("__unordtf2"), IntPredicate::Eq),
            FloatPredicate::One => {
                // The two agree, and are not zero, only on ordered and unequal operands.
                let answers = [ask("__gttf2"), ask("__lttf2")];
                (self.op(Opcode::Mul, Shape::W, &answers), IntPredicate::Gt(Sign::Signed))
            }
            _ => (self.int_constant(0), IntPredicate::Ne),
        };
        self.compare_constant(if ordered == predicate { test } else { test.inverse() }, Shape::W, answer, 0)
    }
}

/// `n`, if these bits of a `half`, `float` or `double` are 2ⁿ.
fn power_of_two(ty: Type, bits: u128) -> Option<i32> {
    let (fraction, bias) = match ty.kind() {
        Kind::Half => (10, 15),
        Kind::Float => (23, 127),
        Kind::Double => (52, 1023),
        _ => return None,
    };
    let exponent = (bits >> fraction) as i32;
    (bits.trailing_zeros() >= fraction && (1..=2 * bias).contains(&exponent)).then_some(exponent - bias)
}
