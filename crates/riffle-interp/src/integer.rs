//! One lane of an integer operation: the exact result, then the flags' conditions, then the wrap.

use riffle_ir::Sign::{self, Signed, Unsigned};
use riffle_ir::{Flags, Op};

use crate::{Cause, Int, Lane, Outcome, require};

/// Checks a division, which is undefined rather than poison when it goes wrong.
pub(crate) fn check_division(sign: Sign, bits: u32, dividend: &Lane, divisor: &Lane) -> Outcome<()> {
    let divisor = divisor.as_ref().ok_or(Cause::Undefined("a division by poison"))?.read(bits, sign);
    require(divisor != Int::ZERO, "a division by zero")?;
    let may_be_least = dividend.as_ref().is_none_or(|x| x.read(bits, sign) == Int::least(bits, sign));
    require(!(may_be_least && divisor == Int::from(-1)), "a division that overflows")
}

/// `op` of lanes that are `from` bits wide and not poison, as a lane of `bits`.
pub(crate) fn evaluate(op: Op, flags: Flags, bits: u32, from: u32, args: &[&Int]) -> Lane {
    let (a, b) = (args[0], args[1.min(args.len() - 1)]);
    let x = |sign| a.read(from, sign);
    let y = |sign| b.read(from, sign);
    let unless = |flag, violated: bool| (!(flags.contains(flag) && violated)).then_some(());
    let wrapping = |exact: &dyn Fn(Sign) -> Int| {
        let overflows = |flag, sign| flags.contains(flag) && !exact(sign).fits(bits, sign);
        (!overflows(Flags::NSW, Signed) && !overflows(Flags::NUW, Unsigned)).then(|| exact(Unsigned))
    };
    let count = || b.below(bits);
    let exact = match op {
        Op::Add => wrapping(&|sign| x(sign) + y(sign))?,
        Op::Sub => wrapping(&|sign| x(sign) - y(sign))?,
        Op::Mul => wrapping(&|sign| x(sign) * y(sign))?,
        Op::Shl => count().and_then(|count| wrapping(&|sign| x(sign) << count))?,
        Op::Trunc => wrapping(&x)?,
        Op::Shr(sign) => {
            unless(Flags::EXACT, a.wrap(count()?) != Int::ZERO)?;
            x(sign) >> count()?
        }
        Op::Div(sign) => {
            unless(Flags::EXACT, x(sign) % y(sign) != Int::ZERO)?;
            x(sign) / y(sign)
        }
        Op::Rem(sign) => x(sign) % y(sign),
        Op::And | Op::PtrMask => a & b,
        Op::Or => {
            unless(Flags::DISJOINT, a & b != Int::ZERO)?;
            a | b
        }
        Op::Xor => a ^ b,
        Op::ICmp(predicate) => {
            unless(Flags::SAME_SIGN, a.bit(from - 1) != b.bit(from - 1))?;
            let sign = predicate.sign().unwrap_or(Unsigned);
            predicate.accepts(x(sign).cmp(&y(sign))).into()
        }
        Op::ThreeWayCmp(sign) => (x(sign).cmp(&y(sign)) as i32).into(),
        Op::Min(sign) => x(sign).min(y(sign)),
        Op::Max(sign) => x(sign).max(y(sign)),
        Op::Abs => {
            unless(Flags::POISON_EDGE, x(Signed) == Int::least(bits, Signed))?;
            x(Signed).abs()
        }
        Op::AddSat(sign) => (x(sign) + y(sign)).saturate(bits, sign),
        Op::SubSat(sign) => (x(sign) - y(sign)).saturate(bits, sign),
        Op::ShlSat(sign) => (x(sign) << count()?).saturate(bits, sign),
        Op::Fshl | Op::Fshr => {
            let turn = (args[2] % Int::from(bits)).low() as u32;
            ((a.clone() << bits) | b) >> if op == Op::Fshl { bits - turn } else { turn }
        }
        Op::Ctpop => ((0..bits).filter(|&index| a.bit(index)).count() as u32).into(),
        Op::Ctlz | Op::Cttz => {
            unless(Flags::POISON_EDGE, *a == Int::ZERO)?;
            let is_set = |&nth: &u32| a.bit(if op == Op::Ctlz { bits - 1 - nth } else { nth });
            (0..bits).find(is_set).unwrap_or(bits).into()
        }
        Op::Bswap => Int::from_fn(bits, |index| a.bit(bits - 8 - index / 8 * 8 + index % 8)),
        Op::BitReverse => Int::from_fn(bits, |index| a.bit(bits - 1 - index)),
        Op::Ext(sign) => {
            unless(Flags::NNEG, a.bit(from - 1))?;
            x(sign)
        }
        Op::PtrToInt | Op::IntToPtr => a.clone(),
        _ => unreachable!("{op:?} is no integer operation"),
    };
    Some(exact.wrap(bits))
}

/// The wrapped result of `Add`, `Sub` or `Mul`, and whether it overflowed.
pub(crate) fn with_overflow(op: Op, sign: Sign, bits: u32, a: &Int, b: &Int) -> [Int; 2] {
    let (a, b) = (a.read(bits, sign), b.read(bits, sign));
    let exact = match op {
        Op::Add => a + b,
        Op::Sub => a - b,
        _ => a * b,
    };
    [exact.wrap(bits), (!exact.fits(bits, sign)).into()]
}
