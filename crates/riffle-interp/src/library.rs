//! The functions of the C library that a compiler may call or reason about: memory, strings, allocation and libm.

use riffle_ir::{Align, Flags, MathFn, NanRule, Op, Rounding, Signature, Symbol, Type};

use crate::memory::Region;
use crate::pure::map_lanes;
use crate::{Cause, Datum, Machine, Outcome};

const MALLOC_ALIGNMENT: u64 = 16;

/// The operation that a function of libm on `double` stands for, and the number of its operands.
fn math_operation(name: &str) -> Option<(Op, usize)> {
    let op = match name {
        "sqrt" => Op::Sqrt,
        "fabs" => Op::FAbs,
        "floor" => Op::Round(Rounding::Floor),
        "ceil" => Op::Round(Rounding::Ceil),
        "trunc" => Op::Round(Rounding::Trunc),
        "round" => Op::Round(Rounding::TiesAway),
        "roundeven" | "rint" | "nearbyint" => Op::Round(Rounding::TiesEven),
        "lrint" | "llrint" => Op::Math(MathFn::Lrint),
        "lround" | "llround" => Op::Math(MathFn::Lround),
        "sin" => Op::Math(MathFn::Sin),
        "cos" => Op::Math(MathFn::Cos),
        "tan" => Op::Math(MathFn::Tan),
        "asin" => Op::Math(MathFn::Asin),
        "acos" => Op::Math(MathFn::Acos),
        "atan" => Op::Math(MathFn::Atan),
        "sinh" => Op::Math(MathFn::Sinh),
        "cosh" => Op::Math(MathFn::Cosh),
        "tanh" => Op::Math(MathFn::Tanh),
        "exp" => Op::Math(MathFn::Exp),
        "exp2" => Op::Math(MathFn::Exp2),
        "exp10" => Op::Math(MathFn::Exp10),
        "log" => Op::Math(MathFn::Log),
        "log2" => Op::Math(MathFn::Log2),
        "log10" => Op::Math(MathFn::Log10),
        "atan2" => return Some((Op::Math(MathFn::Atan2), 2)),
        "pow" => return Some((Op::Math(MathFn::Pow), 2)),
        "ldexp" | "scalbn" => return Some((Op::Math(MathFn::Ldexp), 2)),
        "fmod" => return Some((Op::FRem, 2)),
        "fmin" => return Some((Op::FMin(NanRule::Number), 2)),
        "fmax" => return Some((Op::FMax(NanRule::Number), 2)),
        "copysign" => return Some((Op::CopySign, 2)),
        "fma" => return Some((Op::Fma, 3)),
        _ => return None,
    };
    Some((op, 1))
}

impl Machine<'_> {
    pub(crate) fn library_call(&mut self, symbol: Symbol, site: &Signature, args: &[Datum]) -> Outcome<Datum> {
        let name = &*self.cx[symbol].name;
        let (ty, from) = (site.result.ty, site.params.first().map_or(Type::VOID, |param| param.ty));
        let word = |index: usize| args[index].word(0);
        let apply = |op| map_lanes(op, Flags::empty(), ty, from, &args.iter().collect::<Vec<_>>());
        if let Some((op, count)) = math_operation(name).or_else(|| math_operation(name.strip_suffix(['f', 'l'])?))
            && count == args.len()
            && from.is_float()
        {
            return apply(op);
        }
        let result = match (name, args.len()) {
            ("abs" | "labs" | "llabs", 1) if from.is_int() && ty == from => return apply(Op::Abs),
            ("memcpy" | "memmove", 3) => self.copy(word(0)?, word(1)?, word(2)?, name == "memmove").and(word(0))?,
            ("memset", 3) => self.fill(word(0)?, &args[1], word(2)?).and(word(0))?,
            ("memcmp" | "bcmp", 3) => self.compare(word(0)?, word(1)?, word(2)?, false)?,
            ("strncmp", 3) => self.compare(word(0)?, word(1)?, word(2)?, true)?,
            ("strcmp", 2) => self.compare(word(0)?, word(1)?, u64::MAX, true)?,
            ("memchr", 3) => self.find(word(0)?, word(1)? as u8, word(2)?)?,
            ("strlen", 1) => self.find(word(0)?, 0, u64::MAX)? - word(0)?,
            ("malloc", 1) => self.allocate(word(0)?, self.options.arbitrary)?,
            ("calloc", 2) => self.allocate(word(0)?.saturating_mul(word(1)?), 0)?,
            ("realloc", 2) => {
                let old = if word(0)? == 0 { Vec::new() } else { self.memory.free(word(0)?)? };
                let new = self.allocate(word(1)?, self.options.arbitrary)?;
                self.memory.write(new, word(1)?)?.iter_mut().zip(old).for_each(|(byte, old)| *byte = old);
                new
            }
            ("free", 1) if word(0)? == 0 => 0,
            ("free", 1) => self.memory.free(word(0)?).map(|_| 0)?,
            ("abort" | "__assert_fail" | "__stack_chk_fail", _) => return Err(Cause::Trap),
            ("exit" | "_exit", 1) => return Err(Cause::Exit(word(0)? as i32)),
            _ => return Err(self.no_body(symbol)),
        };
        match ty {
            Type::VOID => Ok(Datum::default()),
            _ if ty.is_vector() || ty.is_aggregate() => Err(Cause::Undefined("a call of the wrong type")),
            _ => Ok(Datum::of(ty, [result])),
        }
    }

    fn allocate(&mut self, size: u64, fill: u8) -> Outcome<u64> {
        let address = self.memory.allocate(Region::Heap, size, Align::of(MALLOC_ALIGNMENT), fill)?;
        self.spend(size / 8).map(|()| address)
    }

    fn byte(&mut self, start: u64, index: u64) -> Outcome<u64> {
        self.spend(1)?;
        self.load_value(Type::I8, start.wrapping_add(index))?.word(0)
    }

    /// The difference of the first bytes that differ.
    fn compare(&mut self, a: u64, b: u64, limit: u64, ends_at_zero: bool) -> Outcome<u64> {
        // Unlike a string, an array must be there as a whole, even past the first difference.
        if !ends_at_zero && limit > 0 {
            self.memory.read(a, limit).and(self.memory.read(b, limit))?;
        }
        for index in 0..limit {
            let (x, y) = (self.byte(a, index)?, self.byte(b, index)?);
            if x != y || ends_at_zero && x == 0 {
                return Ok(x.wrapping_sub(y));
            }
        }
        Ok(0)
    }

    /// The address of the first byte that is `wanted`, or null.
    fn find(&mut self, start: u64, wanted: u8, limit: u64) -> Outcome<u64> {
        for index in 0..limit {
            if self.byte(start, index)? == wanted.into() {
                return Ok(start + index);
            }
        }
        Ok(0)
    }
}
