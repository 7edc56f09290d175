//! Scalar float operations. Those for which the target has no instruction call the C library or the compiler's runtime.

use riffle_ir::{FloatPredicate, IntPredicate, Kind, MathFn, Op, Sign, Type, Value, libm};
use smallvec::{SmallVec, smallvec};

use super::values::shape_of;
use super::{Lower, Lowered, Parts, is_wide, signed};
use crate::isa::Shape as _;
use crate::lower::{Select, Word, WordOp};
use crate::mir::Reg;

/// The runtime's names for `float`, `double` and `long double`.
macro_rules! builtin {
    ($prefix:literal, $suffix:literal) => {
        [concat!($prefix, "sf", $suffix), concat!($prefix, "df", $suffix), concat!($prefix, "tf", $suffix)]
    };
}

/// The routines that do an operation whose operands and result are passed as they are.
fn routines(op: Op, long_double_is_quad: bool) -> Option<[&'static str; 3]> {
    let of_library = |op| {
        let routine = libm::routine_for(op)?;
        let [single, double, long] = routine.names;
        Some([single, double, if long_double_is_quad { long } else { routine.quad_name }])
    };
    Some(match op {
        Op::FAdd => builtin!("__add", "3"),
        Op::FSub => builtin!("__sub", "3"),
        Op::FMul => builtin!("__mul", "3"),
        Op::FDiv => builtin!("__div", "3"),
        Op::Math(MathFn::Powi) => builtin!("__powi", "2"),
        Op::FMulAdd => of_library(Op::Fma)?,
        _ => of_library(op)?,
    })
}

/// The position of a format in a list of routines.
fn format_index(ty: Type) -> usize {
    ty.lane_bits().ilog2().saturating_sub(5) as usize
}

impl<I: Select> Lower<'_, I> {
    /// Any instruction that computes a scalar float or from one, but for comparisons and selects.
    pub fn lower_float(&mut self, value: Value) -> Lowered {
        let inst = &self.func[value];
        let (source, from, to) = (inst.args[0], self.func.ty(inst.args[0]), inst.ty);
        let parts = match inst.op {
            Op::Bitcast => self.reinterpret(value),
            Op::IntToFp(sign) if is_wide(from) || to == Type::F128 => self.call_from_int(source, sign, to)?,
            Op::FpToInt(sign) | Op::FpToIntSat(sign) if is_wide(to) || from == Type::F128 => {
                self.call_to_int(source, sign, to)?
            }
            _ => match I::select_float(self, value) {
                Some(result) => smallvec![result],
                None => self.call_math(value)?,
            },
        };
        self.define(value, &parts);
        Ok(())
    }

    fn call_math(&mut self, value: Value) -> Lowered<Parts> {
        let inst = &self.func[value];
        let ty = self.func.ty(inst.args[0]);
        let fits = ty.bits() >= 32 && !self.cx.types.leaves(inst.ty).any(|(result, _)| is_wide(result));
        let (Some(names), true) = (routines(inst.op, I::CONVENTION.long_double_is_quad), fits) else {
            return Err(self.unsupported());
        };
        let mut name = names[format_index(ty)];
        if self.target.is_apple() && inst.op == Op::Math(MathFn::Exp10) {
            name = ["__exp10f", "__exp10", "__exp10l"][format_index(ty)];
        }
        let mut args: SmallVec<[_; 3]> = inst.args.iter().map(|&arg| (self.func.ty(arg), self.parts(arg))).collect();
        // The second result of `frexp` and `modf` comes back through a pointer.
        let Some((second, _)) = self.cx.types.member(inst.ty, 1) else {
            return Ok(self.call_runtime(name, &args, inst.ty));
        };
        let slot = self.stack_place(16, 16);
        args.push((Type::PTR, smallvec![self.place_reg(slot)]));
        let mut parts = self.call_runtime(name, &args, ty);
        parts.push(if second.is_float() {
            I::load(self, shape_of::<I>(second), slot)
        } else {
            I::load_signed(self, 4, I::Shape::int(64), slot)
        });
        Ok(parts)
    }

    /// Converts to or from `fp128`.
    pub fn call_reformat(&mut self, x: Reg, from: Type, to: Type) -> Reg {
        let name = match (from.kind(), to.kind()) {
            (Kind::Half, _) => "__extendhftf2",
            (Kind::Float, _) => "__extendsftf2",
            (Kind::Double, _) => "__extenddftf2",
            (_, Kind::Half) => "__trunctfhf2",
            (_, Kind::BFloat) => "__trunctfbf2",
            (_, Kind::Float) => "__trunctfsf2",
            _ => "__trunctfdf2",
        };
        self.call_runtime(name, &[(from, smallvec![x])], to)[0]
    }

    fn call_from_int(&mut self, source: Value, sign: Sign, to: Type) -> Lowered<Parts> {
        self.check_convertible(self.func.ty(source))?;
        let names = signed(sign, builtin!("__floatti", ""), builtin!("__floatunti", ""));
        let words = self.extended_words(source, sign, 2);
        Ok(self.call_runtime(names[format_index(to)], &[(Type::I128, words)], to))
    }

    fn call_to_int(&mut self, source: Value, sign: Sign, to: Type) -> Lowered<Parts> {
        self.check_convertible(to)?;
        let (from, names) = (self.func.ty(source), signed(sign, builtin!("__fix", "ti"), builtin!("__fixuns", "ti")));
        let args = [(from, self.parts(source))];
        let mut words = self.call_runtime(names[format_index(from)], &args, Type::I128);
        words.truncate(to.bits().div_ceil(64) as usize);
        Ok(words)
    }

    fn check_convertible(&self, int: Type) -> Lowered {
        if int.bits() <= 128 {
            Ok(())
        } else {
            Err(self.refuse("floats convert to and from integers of at most 128 bits"))
        }
    }

    /// Each routine returns a number whose sign is the order, and on a NaN the sign that makes its own test fail.
    /// Returns that number, of 32 bits, and how it compares with zero if the predicate holds.
    pub fn call_comparison(&mut self, predicate: FloatPredicate, a: Value, b: Value) -> (Reg, IntPredicate) {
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
                (
                    I::word_op(self, WordOp::Mul, I::Shape::int(32), answers[0], Word::Reg(answers[1])),
                    IntPredicate::Gt(Sign::Signed),
                )
            }
            _ => (self.int_constant(0), IntPredicate::Ne),
        };
        (answer, if ordered == predicate { test } else { test.inverse() })
    }
}
