//! Clamps and absolute values, however they are spelled: by masks, signs, products or selects.
//!
//! An expression that tests one value and reads no other is a piecewise linear function of it. Abstract interpretation
//! finds the pieces: it evaluates the expression over an interval as a line, and cuts the interval wherever a
//! comparison changes or a number wraps. The pieces are then compared with those of a clamp, and of an absolute value.
//!
//! ```text
//! (-(x >= 255) | x) & 255, with x >= 0    =>    x on [0, 254], 255 from there on    =>    min(x, 255)
//! ```

use riffle_ir::IntPredicate::{self, Eq, Ge, Lt, Ne};
use riffle_ir::Op::*;
use riffle_ir::Sign::{self, Signed, Unsigned};
use riffle_ir::analysis::ranges::limits;
use riffle_ir::{Flags, Function, Value, build, find};
use smallvec::{SmallVec, smallvec};

use super::{Expr, Peephole, Rewriter};

/// How many operations with two operands may lie between an expression and its test.
const TEST_DEPTH: u32 = 2;
/// How many values are tried as the variable, from the tested one back through operations with constants.
const MAX_VARIABLES: usize = 4;
const MAX_PIECES: usize = 12;
/// How many operations one evaluation may visit.
const MAX_STEPS: u32 = 32;
/// It keeps a line's values well within an `i128`.
const MAX_SLOPE: i128 = 1 << 16;

/// `slope * x + offset`.
#[derive(Clone, Copy)]
struct Line {
    slope: i128,
    offset: i128,
}

impl Line {
    fn level(offset: i128) -> Line {
        Line { slope: 0, offset }
    }

    fn at(self, x: i128) -> i128 {
        self.slope * x + self.offset
    }

    fn plus(self, other: Line, factor: i128) -> Line {
        Line { slope: self.slope + factor * other.slope, offset: self.offset + factor * other.offset }
    }
}

/// Why an expression is no one line over an interval.
enum Break {
    /// Another piece starts here.
    At(i128),
    Poison,
    Unknown,
}

/// An expression from `low` to `high`, modulo the width of its type.
#[derive(Clone, Copy)]
struct Piece {
    low: i128,
    high: i128,
    line: Line,
}

type Pieces = SmallVec<[Piece; 4]>;

impl Piece {
    fn agrees(&self, other: Line, bits: u32) -> bool {
        [self.low, self.high.min(self.low + 1)]
            .iter()
            .all(|&x| wrap(self.line.at(x) - other.at(x), bits, Unsigned) == 0)
    }
}

fn wrap(number: i128, bits: u32, sign: Sign) -> i128 {
    let least = limits(bits, sign).0;
    (number.wrapping_sub(least) & ((1 << bits) - 1)) + least
}

impl Peephole<'_> {
    /// The clamp or the absolute value that `e` spells.
    pub(super) fn piecewise(&mut self, e: Expr) -> Option<Value> {
        let mut x = test_in(self.func, e, TEST_DEPTH)?;
        if !e.ty.is_int() || !(2..=64).contains(&e.ty.lane_bits()) {
            return None;
        }
        for _ in 0..MAX_VARIABLES {
            if self.ty(x).lanes() != e.ty.lanes() {
                return None;
            }
            let (low, high) = self.range(x)?.bounds(Signed);
            if let Some(pieces) = pieces(self.func, e, x, low, high)
                && let Some(simpler) = self.clamp_of(e, x, &pieces).or_else(|| self.magnitude_of(e, x, &pieces))
            {
                return Some(simpler);
            }
            let step = self.expr(x);
            x = match step.op {
                Ext(_) | Trunc => step.a,
                Add | And | Xor | Shr(_) | Min(_) | Max(_) if self.is_constant(step.b) => step.a,
                Sub if self.is_constant(step.a) => step.b,
                _ => return None,
            };
        }
        None
    }

    fn clamp_of(&mut self, e: Expr, x: Value, pieces: &Pieces) -> Option<Value> {
        let (bits, turn) = (e.ty.lane_bits(), 1 << self.ty(x).lane_bits());
        let as_unsigned = |&Piece { low, high, line }: &Piece| match low {
            0.. => Some(Piece { low, high, line }),
            _ if high >= 0 => None,
            _ => Some(Piece { low: low + turn, high: high + turn, line: Line { offset: line.at(-turn), ..line } }),
        };
        let (sign, [floor, ceiling]) = bounds_of(pieces, bits).map(|bounds| (Signed, bounds)).or_else(|| {
            Some((Unsigned, bounds_of(&pieces.iter().map(as_unsigned).collect::<Option<Pieces>>()?, bits)?))
        })?;
        let raised = floor.map_or(x, |floor| build!(self, Max[sign](x, floor)));
        let clamped = ceiling.map_or(raised, |ceiling| build!(self, Min[sign](raised, ceiling)));
        Some(self.resize(clamped, e.ty, sign))
    }

    /// `|x|`, or `-|x|`.
    fn magnitude_of(&mut self, e: Expr, x: Value, pieces: &Pieces) -> Option<Value> {
        let follows = |factor: i128, piece: &Piece| {
            let slope = if piece.low < 0 { -factor } else { factor };
            (piece.low >= 0 || piece.high <= 0) && piece.agrees(Line { slope, offset: 0 }, e.ty.lane_bits())
        };
        let factor = [1, -1].into_iter().find(|&factor| pieces.iter().all(|piece| follows(factor, piece)))?;
        if pieces.iter().all(|piece| piece.low >= -1) || pieces.iter().all(|piece| piece.high <= 1) {
            return None;
        }
        let least = limits(self.ty(x).lane_bits(), Signed).0;
        let flags = Flags::POISON_EDGE.only_if(pieces.iter().all(|piece| piece.low > least));
        let size = self.make(Abs, self.ty(x), &[x], flags);
        let size = self.resize(size, e.ty, Unsigned);
        Some(if factor == 1 { size } else { build!(self, Sub(0, size)) })
    }
}

/// The floor and the ceiling, where it has them, of the clamp that has these pieces.
fn bounds_of(pieces: &[Piece], bits: u32) -> Option<[Option<i128>; 2]> {
    let identity = Line { slope: 1, offset: 0 };
    let kept = || pieces.iter().filter(|piece| piece.agrees(identity, bits));
    let widest = kept().max_by_key(|piece| piece.high - piece.low).filter(|piece| piece.high > piece.low)?;
    let (mut low, mut high) = (widest.low, widest.high);
    while let Some(next) = kept().find(|piece| piece.high + 1 == low || piece.low - 1 == high) {
        (low, high) = (low.min(next.low), high.max(next.high));
    }
    // A test may be strict or not, so the bound is the last value that is kept or the first that is not.
    let bound = |candidates: [i128; 2], is_beyond: &dyn Fn(&Piece) -> bool| {
        let beyond = || pieces.iter().filter(|piece| is_beyond(piece));
        if beyond().next().is_none() {
            return Some(None);
        }
        candidates.into_iter().find(|&bound| beyond().all(|piece| piece.agrees(Line::level(bound), bits))).map(Some)
    };
    Some([bound([low, low - 1], &|piece| piece.high < low)?, bound([high, high + 1], &|piece| piece.low > high)?])
}

/// A value that `e` compares with a constant, or takes the sign of. If that is poison, so is `e`.
fn test_in(func: &Function, e: Expr, depth: u32) -> Option<Value> {
    let within = |operand: Value| {
        let inner = &func[operand];
        match inner.op {
            Shr(_) if func.bits(inner.args[1]) == Some(inner.ty.top_bit()) => Some(inner.args[0]),
            Ext(_) | Select => tested_by(func, inner.args[0]),
            And | Or | Xor | Sub if depth > 1 => test_in(func, Expr::of(func, operand), depth - 1),
            _ => None,
        }
    };
    match e.op {
        Select => tested_by(func, e.a),
        Trunc if func[e.a].op != Trunc => test_in(func, Expr::of(func, e.a), depth),
        // A carry that is spread over all bits.
        Sub if func[e.b].op == Shr(Unsigned) && func.is_number(e.a, 0) => Some(func[e.b].args[0]),
        And | Or | Xor | Add | Sub | Mul => within(e.a).or_else(|| within(e.b)),
        _ => None,
    }
}

fn tested_by(func: &Function, condition: Value) -> Option<Value> {
    let (ICmp(_), &[x, bound]) = (func[condition].op, &func[condition].args[..]) else { return None };
    if func.constant(bound).is_some() { Some(x) } else { round_trip(func, condition).map(|(x, ..)| x) }
}

/// For a comparison of a value with the extension of its own low bits: the value, their number and the sign.
fn round_trip(func: &Function, compare: Value) -> Option<(Value, u32, Sign)> {
    find!(func, compare, ICmp[Eq | Ne](Ext[sign](low @ Trunc(x)), =x) => (x, func.ty(low).lane_bits(), sign))
        .or_else(|| find!(func, compare, ICmp[Eq | Ne](And(x, #mask), =x) => Some((x, low_mask(mask)?, Unsigned)))?)
}

/// How many low bits a mask keeps, if it keeps no others.
fn low_mask(mask: u128) -> Option<u32> {
    (mask < u64::MAX.into() && mask > 0 && (mask + 1).is_power_of_two()).then(|| mask.count_ones())
}

/// The pieces of `e` for `x` from `low` to `high`, but for those where it is poison.
fn pieces(func: &Function, e: Expr, x: Value, low: i128, high: i128) -> Option<Pieces> {
    let (mut found, mut pending): (Pieces, SmallVec<[_; 4]>) = (Pieces::new(), smallvec![(low, high)]);
    for _ in 0..2 * MAX_PIECES {
        let Some((low, high)) = pending.pop() else { return Some(found) };
        match (Interval { func, x, low, high, steps: MAX_STEPS }).operation(e, None, e.ty.lane_bits()) {
            Ok(line) => found.push(Piece { low, high, line }),
            Err(Break::At(start)) => pending.extend([(start, high), (low, start - 1)]),
            Err(Break::Poison) => {}
            Err(Break::Unknown) => return None,
        }
    }
    None
}

/// Evaluates expressions for `x`, read as signed, from `low` to `high`.
struct Interval<'a> {
    func: &'a Function,
    x: Value,
    low: i128,
    high: i128,
    steps: u32,
}

impl Interval<'_> {
    /// A line that has the low `bits` of `value`.
    fn line(&mut self, value: Value, bits: u32) -> Result<Line, Break> {
        let ty = self.func.ty(value);
        if !ty.is_int() || ty.lane_bits() > 64 {
            return Err(Break::Unknown);
        }
        let line = match (self.func.bits(value), self.multiple_of_x(value, bits)) {
            (Some(constant), _) => Line::level(constant as i128),
            (_, Some(slope)) if self.low == self.high => Line::level(slope * self.low),
            (_, Some(slope)) => Line { slope, offset: 0 },
            _ => self.operation(Expr::of(self.func, value), Some(value), bits)?,
        };
        if line.slope.abs() > MAX_SLOPE {
            return Err(Break::Unknown);
        }
        Ok(Line { offset: wrap(line.offset, bits, Signed), ..line })
    }

    /// 1 if the low `bits` of a value are those of `x`, and -1 for `-x`. They may be worked out again from the same operands.
    fn multiple_of_x(&self, value: Value, bits: u32) -> Option<i128> {
        let func = self.func;
        if value == self.x || func.matches(self.x, Trunc) == Some([value]) && bits <= func.ty(self.x).lane_bits() {
            return Some(1);
        }
        let (own, whole) = (&func[value], &func[self.x]);
        if own.op != whole.op || !matches!(own.op, Add | Sub) {
            return None;
        }
        let is_part = |part: Value, wide: Value| {
            part == wide
                || matches!(func[wide].op, Ext(_)) && func[wide].args[0] == part
                || func.matches(part, Trunc) == Some([wide])
        };
        let matches = |a: usize, b: usize| is_part(own.args[a], whole.args[0]) && is_part(own.args[b], whole.args[1]);
        if matches(0, 1) { Some(1) } else { matches(1, 0).then_some(if own.op == Sub { -1 } else { 1 }) }
    }

    /// The line of a value's number, read with `sign`.
    fn number(&mut self, value: Value, sign: Sign) -> Result<Line, Break> {
        let bits = self.func.ty(value).lane_bits();
        let line = self.line(value, bits)?;
        self.unwrapped(line, bits, sign)
    }

    fn unwrapped(&self, line: Line, bits: u32, sign: Sign) -> Result<Line, Break> {
        let first = line.at(self.low);
        let line = Line { offset: line.offset + wrap(first, bits, sign) - first, ..line };
        self.holds(line, bits, sign).map(|_| line)
    }

    /// Whether a line is within what so many bits hold.
    fn holds(&self, line: Line, bits: u32, sign: Sign) -> Result<bool, Break> {
        let (least, most) = limits(bits, sign);
        Ok(!self.is_below(line, least)? && self.is_below(line, most + 1)?)
    }

    fn is_below(&self, line: Line, bound: i128) -> Result<bool, Break> {
        let first = line.at(self.low);
        match (first < bound, line.at(self.high) < bound) {
            (true, false) => Err(Break::At(self.low + (bound - 1 - first) / line.slope + 1)),
            (false, true) => Err(Break::At(self.low + (first - bound) / -line.slope + 1)),
            (is_below, _) => Ok(is_below),
        }
    }

    fn operation(&mut self, e: Expr, value: Option<Value>, bits: u32) -> Result<Line, Break> {
        self.steps = self.steps.checked_sub(1).ok_or(Break::Unknown)?;
        let (full, constant) = (e.ty.lane_bits(), self.func.bits(e.b));
        let count = constant.filter(|&count| count < full.into()).map(|count| count as u32).ok_or(Break::Unknown);
        let factor = if e.op == Sub { -1 } else { 1 };
        Ok(match e.op {
            Trunc => self.line(e.a, bits)?,
            Ext(_) if bits <= self.func.ty(e.a).lane_bits() => self.line(e.a, bits)?,
            Ext(sign) => self.number(e.a, sign)?,
            Add | Sub if e.flags.contains(Flags::NSW) && bits == full => {
                let sum = self.number(e.a, Signed)?.plus(self.number(e.b, Signed)?, factor);
                if self.holds(sum, full, Signed)? { sum } else { return Err(Break::Poison) }
            }
            Add | Sub => self.line(e.a, bits)?.plus(self.line(e.b, bits)?, factor),
            Mul => scaled(self.line(e.a, bits)?, self.line(e.b, bits)?)?,
            Shl => scaled(self.line(e.a, bits)?, Line::level(1 << count?))?,
            Shr(sign) => {
                let (count, number) = (count?, self.number(e.a, sign)?);
                let first = number.at(self.low) >> count;
                self.is_below(number, first << count)?;
                self.is_below(number, (first + 1) << count)?;
                Line::level(first)
            }
            And if constant.and_then(low_mask).is_some_and(|kept| kept < bits) => {
                let kept = constant.unwrap_or(0).count_ones();
                let line = self.line(e.a, kept)?;
                self.unwrapped(line, kept, Unsigned)?
            }
            And | Or | Xor => bitwise(e, self.line(e.a, bits)?, self.line(e.b, bits)?)?,
            Select => {
                let is_taken = self.number(e.a, Unsigned)?;
                let arm = if self.is_below(is_taken, 1)? { e.c } else { e.b };
                self.line(arm, bits)?
            }
            Min(sign) | Max(sign) => {
                let (a, b) = (self.number(e.a, sign)?, self.number(e.b, sign)?);
                if self.is_below(a.plus(b, -1), 0)? == (e.op == Min(sign)) { a } else { b }
            }
            ICmp(predicate) => Line::level(self.compare(e, value.ok_or(Break::Unknown)?, predicate)?.into()),
            _ => return Err(Break::Unknown),
        })
    }

    fn compare(&mut self, e: Expr, compare: Value, predicate: IntPredicate) -> Result<bool, Break> {
        let (func, ty) = (self.func, self.func.ty(e.a));
        // Three ways to ask whether a value fits fewer bits.
        let fitted = round_trip(func, compare)
            .or_else(|| {
                find!(func, compare, ICmp[Eq | Ne](And(x, #high), 0) => Some((x, low_mask(!high & ty.lane_mask())?, Unsigned)))?
            })
            .or_else(|| find!(func, compare, ICmp[Eq | Ne](Shr[_](x, #n), 0) if (1..64).contains(&n) => (x, n as u32, Unsigned)));
        if let Some((x, bits, sign)) = fitted {
            let number = self.number(x, sign)?;
            return Ok(self.holds(number, bits, sign)? == (predicate == Eq));
        }
        let sign = predicate.sign().unwrap_or(Signed);
        let difference = self.number(e.a, sign)?.plus(self.number(e.b, sign)?, -1);
        Ok(match predicate {
            Eq | Ne => (!self.is_below(difference, 0)? && self.is_below(difference, 1)?) == (predicate == Eq),
            Lt(_) | Ge(_) => self.is_below(difference, 0)? == (predicate == Lt(sign)),
            _ => self.is_below(difference, 1)? == predicate.accepts(std::cmp::Ordering::Less),
        })
    }
}

fn scaled(a: Line, b: Line) -> Result<Line, Break> {
    let (line, factor) = if b.slope == 0 { (a, b) } else { (b, a) };
    if factor.slope != 0 || factor.offset.abs() > MAX_SLOPE {
        return Err(Break::Unknown);
    }
    Ok(Line::level(0).plus(line, factor.offset))
}

/// Lines come with their offsets extended by sign from the bits that matter, so a mask is 0 or -1.
fn bitwise(e: Expr, a: Line, b: Line) -> Result<Line, Break> {
    let (line, mask) = if b.slope == 0 { (a, b) } else { (b, a) };
    Ok(match (e.op, mask.slope, mask.offset) {
        (And, 0, bits) if line.slope == 0 => Line::level(line.offset & bits),
        (Or, 0, bits) if line.slope == 0 => Line::level(line.offset | bits),
        (Xor, 0, bits) if line.slope == 0 => Line::level(line.offset ^ bits),
        (And, 0, 0) | (Or, 0, -1) => mask,
        (And, 0, -1) | (Or | Xor, 0, 0) => line,
        (Xor, 0, -1) => mask.plus(line, -1),
        _ => return Err(Break::Unknown),
    })
}
