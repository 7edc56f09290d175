//! Constants, and the constant expressions that come down to a number, an address or a difference of addresses.

use riffle_ir::{Aggregate, Constant, Kind, Op, Type, fold};
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert};

use super::Parser;
use super::cursor::{Parsed, fault, unescape};
use crate::spelling::{binary, cast, flag};

pub(super) fn is_expression_word(word: &str) -> bool {
    matches!(word, "getelementptr" | "icmp" | "fcmp" | "shufflevector")
        || binary::parse(word).or_else(|| cast::parse(word)).or_else(|| crate::spelling::listed::parse(word)).is_some()
}

pub(super) fn is_constant_word(word: &str) -> bool {
    matches!(word, "true" | "false" | "null" | "undef" | "poison" | "zeroinitializer" | "splat" | "c" | "none")
        || matches!(word, "blockaddress" | "dso_local_equivalent" | "no_cfi" | "ptrauth")
        || word.starts_with("u0x")
        || word.starts_with("s0x")
        || is_expression_word(word)
}

impl Parser<'_, '_> {
    pub fn typed_constant(&mut self) -> Parsed<(Type, Constant)> {
        let ty = self.ty()?;
        Ok((ty, self.constant(ty)?))
    }

    pub fn constant(&mut self, ty: Type) -> Parsed<Constant> {
        let start = self.offset();
        let constant = match self.peek() {
            b'0'..=b'9' | b'-' | b'+' => self.literal_constant(ty)?,
            b'u' | b's' if self.peek_second() == b'0' => self.literal_constant(ty)?,
            b'@' => (ty == Type::PTR).then_some(Constant::Address(self.symbol()?, 0)),
            b'[' | b'{' | b'<' => Some(self.nested(|this| this.elements(ty))?),
            _ if is_constant_word(self.word()) => self.keyword_constant(ty)?,
            _ => return self.expected(format_args!("a value of type {}", self.show(ty))),
        };
        constant.map_or_else(|| fault(start, format!("this constant does not have the type {}", self.show(ty))), Ok)
    }

    fn literal_constant(&mut self, ty: Type) -> Parsed<Option<Constant>> {
        let literal = self.literal();
        Ok(match ty.kind() {
            _ if ty.is_vector() => None,
            Kind::Int => integer(literal, ty),
            _ if ty.is_float() => float(literal, ty.kind()).map(Constant::Bits),
            _ if self.scope.x87.get() == Some(&ty) => {
                let bits = literal.strip_prefix("0xK").and_then(|digits| u128::from_str_radix(digits, 16).ok());
                bits.map(|bits| Constant::Elements([Constant::Bits(bits)].into()))
            }
            _ => None,
        })
    }

    /// `None` if the constant has another type.
    fn keyword_constant(&mut self, ty: Type) -> Parsed<Option<Constant>> {
        let start = self.offset();
        Ok(match self.take_word() {
            "zeroinitializer" => Some(Constant::ZERO),
            "poison" => Some(Constant::Poison),
            "undef" => Some(Constant::Undef),
            "null" => (ty == Type::PTR).then_some(Constant::ZERO),
            word @ ("true" | "false") => (ty == Type::I1).then_some(Constant::Bits((word == "true").into())),
            "splat" => {
                self.expect(b'(')?;
                let lane = self.nested(|this| this.member(ty.lane()))?;
                self.expect(b')')?;
                ty.is_vector().then(|| match lane {
                    Constant::Bits(_) => lane,
                    _ => Constant::vector(vec![lane; ty.lanes() as usize]),
                })
            }
            "c" => {
                let bytes = unescape(self.raw_string()?);
                let array = Aggregate::Array { element: Type::I8, length: bytes.len() as u64 };
                (self.cx.types.aggregate(ty) == Some(&array)).then(|| Constant::Bytes(bytes.into()))
            }
            word @ ("dso_local_equivalent" | "no_cfi") => {
                let symbol = self.symbol()?;
                if word == "dso_local_equivalent" {
                    self.local_equivalents.push((symbol, start));
                }
                (ty == Type::PTR).then_some(Constant::Address(symbol, 0))
            }
            "blockaddress" => {
                let (function, block) = self.block_address()?;
                let function = self.symbol_named(&function, start)?;
                let label = self.scope.labels.get(&function).and_then(|labels| labels.get(&block));
                if ty == Type::PTR { label.map(|&(label, _)| Constant::BlockAddress(function, label)) } else { None }
            }
            word => match self.nested(|this| this.expression(word))? {
                Some((found, constant)) => (found == ty).then_some(constant),
                None => return fault(start, "this constant expression is not supported: no relocation expresses it"),
            },
        })
    }

    /// The type in front of a member, which must be `ty`.
    pub fn member_type(&mut self, ty: Type) -> Parsed<()> {
        let start = self.offset();
        if self.ty()? == ty { Ok(()) } else { fault(start, format!("expected a member of type {}", self.show(ty))) }
    }

    /// A typed constant that must be a `ty`.
    fn member(&mut self, ty: Type) -> Parsed<Constant> {
        self.member_type(ty)?;
        self.constant(ty)
    }

    fn elements(&mut self, ty: Type) -> Parsed<Constant> {
        let mut members = Members::open(self, ty)?;
        let mut elements = Vec::with_capacity(members.count.min(1024) as usize);
        while let Some(member) = members.next(self)? {
            elements.push(self.constant(member)?);
        }
        Ok(composite(ty, elements))
    }

    /// The expression that `word` starts; `None` if no `Constant` can stand for it.
    fn expression(&mut self, word: &str) -> Parsed<Option<(Type, Constant)>> {
        self.skip_expression_flags()?;
        self.expect(b'(')?;
        let folded = if word == "getelementptr" {
            self.address_expression()?.map(|address| (Type::PTR, address))
        } else if let Some(op) = cast::parse(word) {
            let (from, operand) = self.typed_constant()?;
            self.expect_word("to")?;
            let to = self.ty()?;
            let reshaped = op == Op::Bitcast && from.lanes() != to.lanes() && from.bits() == to.bits();
            let folded = if reshaped {
                fold::read(&self.cx.types, from, &operand, 0, to)
            } else {
                fold_cast(op, from, operand, to)
            };
            folded.map(|constant| (to, constant))
        } else if let Some(op @ (Op::Add | Op::Sub)) = binary::parse(word) {
            let (ty, left) = self.typed_constant()?;
            self.expect(b',')?;
            let right = self.member(ty)?;
            fold_sum(ty, left, op == Op::Sub, right).map(|constant| (ty, constant))
        } else {
            None
        };
        if folded.is_some() {
            self.expect(b')')?;
        }
        Ok(folded)
    }

    pub fn skip_expression_flags(&mut self) -> Parsed<()> {
        while self.eat_with(flag::parse).is_some() {}
        if self.eat_word("inrange") { self.skip_group() } else { Ok(()) }
    }

    fn address_expression(&mut self) -> Parsed<Option<Constant>> {
        let mut walk = IndexWalk::new(self.ty()?);
        self.expect(b',')?;
        let (base_type, base) = self.typed_constant()?;
        let mut offset = 0i64;
        while self.eat(b',') {
            self.eat_word("inrange");
            let start = self.offset();
            let (ty, index) = self.typed_constant()?;
            let (Some(index), true) = (index.bits(), ty.is_int() && !ty.is_vector()) else { return Ok(None) };
            let index = ty.signed(index) as i64;
            offset = offset.wrapping_add(match walk.step(self, Some(index), start)? {
                Step::Scaled(size) => index.wrapping_mul(size as i64),
                Step::Field(bytes) => bytes as i64,
            });
        }
        let offset = Constant::int(Type::I64, offset.into());
        Ok(if base_type == Type::PTR { fold_sum(Type::I64, base, false, offset) } else { None })
    }
}

/// The vector or aggregate of type `ty` that has these members.
pub(super) fn composite(ty: Type, elements: Vec<Constant>) -> Constant {
    if ty.is_vector() { Constant::vector(elements) } else { Constant::Elements(elements.into()) }
}

/// Steps through the brackets, commas and types of a constant vector or aggregate. The caller reads each value.
pub(super) struct Members {
    ty: Type,
    start: usize,
    close: &'static [u8],
    count: u64,
    seen: u64,
}

impl Members {
    pub fn open(parser: &mut Parser<'_, '_>, ty: Type) -> Parsed<Members> {
        let (start, types) = (parser.offset(), &parser.cx.types);
        let (open, close): (&[u8], &[u8]) = match types.aggregate(ty) {
            Some(Aggregate::Array { .. }) => (b"[", b"]"),
            Some(Aggregate::Struct { packed: true, .. }) => (b"<{", b"}>"),
            Some(Aggregate::Struct { .. }) => (b"{", b"}"),
            None if ty.is_vector() => (b"<", b">"),
            None => return parser.expected(format_args!("a value of type {}", parser.show(ty))),
        };
        open.iter().try_for_each(|&bracket| parser.expect(bracket))?;
        let count = if ty.is_vector() { ty.lanes().into() } else { types.member_count(ty) };
        Ok(Members { ty, start, close, count, seen: 0 })
    }

    /// Reads up to the next member's value and gives its type, or else reads the closing brackets.
    pub fn next(&mut self, parser: &mut Parser<'_, '_>) -> Parsed<Option<Type>> {
        let Members { ty, start, close, count, seen } = *self;
        if !parser.next_item(&mut (seen == 0), close[0])? {
            close[1..].iter().try_for_each(|&bracket| parser.expect(bracket))?;
            if seen != count {
                return fault(start, format!("{} has {count} members, but {seen} are given", parser.show(ty)));
            }
            return Ok(None);
        }
        if seen == count {
            return parser.fail(format!("{} has only {count} members", parser.show(ty)));
        }
        let member = parser.cx.types.member(ty, seen).map_or(ty.lane(), |(member, _)| member);
        parser.member_type(member)?;
        self.seen += 1;
        Ok(Some(member))
    }
}

/// Follows the indices of a `getelementptr` down through its type.
pub(super) struct IndexWalk {
    ty: Type,
    started: bool,
}

pub(super) enum Step {
    /// The index counts elements of this size.
    Scaled(u64),
    /// The index names a field at this offset.
    Field(u64),
}

impl IndexWalk {
    pub fn new(ty: Type) -> Self {
        IndexWalk { ty, started: false }
    }

    pub fn step(&mut self, parser: &Parser<'_, '_>, index: Option<i64>, offset: usize) -> Parsed<Step> {
        let types = &parser.cx.types;
        if std::mem::replace(&mut self.started, true) {
            self.ty = match types.aggregate(self.ty) {
                Some(Aggregate::Array { element, .. }) => *element,
                None if self.ty.is_vector() && !self.ty.lane_bits().is_multiple_of(8) => {
                    return fault(offset, "a lane that is not whole bytes has no address");
                }
                // Lanes have no padding.
                None if self.ty.is_vector() => {
                    self.ty = self.ty.lane();
                    return Ok(Step::Scaled(self.ty.bytes().into()));
                }
                _ => {
                    let Some((field, bytes)) = index.and_then(|index| types.member(self.ty, index as u64)) else {
                        return fault(offset, format!("this is no index of a member of {}", parser.show(self.ty)));
                    };
                    self.ty = field;
                    return Ok(Step::Field(bytes));
                }
            };
        }
        Ok(Step::Scaled(types.size(self.ty)))
    }
}

fn fold_cast(op: Op, from: Type, operand: Constant, to: Type) -> Option<Constant> {
    let kinds_fit = match op {
        Op::Bitcast => from.lane_bits() == to.lane_bits() && from.is_ptr() == to.is_ptr(),
        Op::PtrToInt => from.is_ptr() && to.is_int(),
        Op::IntToPtr => from.is_int() && to.is_ptr(),
        Op::Trunc => from.is_int() && to.is_int(),
        _ => false,
    };
    if !kinds_fit || from.lanes() != to.lanes() || from.is_aggregate() || to.is_aggregate() {
        return None;
    }
    match operand {
        Constant::Bits(bits) => Some(Constant::Bits(bits & to.lane_mask())),
        Constant::Difference(..) => (from == Type::I64 && matches!(to, Type::I32 | Type::I64)).then_some(operand),
        Constant::Address(..) | Constant::BlockAddress(..) => matches!(to, Type::PTR | Type::I64).then_some(operand),
        _ => (from.lane_bits() == to.lane_bits() && (op == Op::Bitcast || operand.is_undefined())).then_some(operand),
    }
}

fn fold_sum(ty: Type, left: Constant, subtract: bool, right: Constant) -> Option<Constant> {
    let addend = |bits: u128| if subtract { ty.signed(bits).wrapping_neg() } else { ty.signed(bits) };
    Some(match (left, right) {
        _ if !ty.is_int() || ty.lane_bits() > 64 => return None,
        (left, Constant::ZERO) => left,
        (number @ Constant::Bits(_), symbolic @ (Constant::Address(..) | Constant::Difference(..))) if !subtract => {
            return fold_sum(ty, symbolic, false, number);
        }
        (Constant::Bits(left), Constant::Bits(right)) => Constant::int(ty, left as i128 + addend(right)),
        (Constant::Address(symbol, offset), Constant::Bits(bits)) => {
            Constant::Address(symbol, offset.wrapping_add(addend(bits) as i64))
        }
        (Constant::Difference(plus, minus, offset), Constant::Bits(bits)) => {
            Constant::Difference(plus, minus, offset.wrapping_add(addend(bits) as i64))
        }
        (Constant::Address(plus, above), Constant::Address(minus, below)) if subtract => {
            Constant::Difference(plus, minus, above.wrapping_sub(below))
        }
        _ => return None,
    })
}

/// A decimal or `u0x`/`s0x` literal, wrapped to the width of `ty`.
fn integer(literal: &str, ty: Type) -> Option<Constant> {
    if let Ok(value) = literal.parse::<i64>() {
        return Some(Constant::int(ty, value.into()));
    }
    let (digits, radix) = match literal.as_bytes() {
        [b'u' | b's', b'0', b'x', ..] => (&literal[3..], 16),
        _ => (literal.strip_prefix('-').unwrap_or(literal), 10),
    };
    let mut words = vec![0u64; ty.lane_bits().div_ceil(64).max(2) as usize];
    for digit in digits.chars() {
        let mut carry = u128::from(digit.to_digit(radix)?);
        for word in &mut words {
            carry += u128::from(*word) * u128::from(radix);
            (*word, carry) = (carry as u64, carry >> 64);
        }
    }
    if literal.starts_with('-') {
        let mut borrow = true;
        words.iter_mut().for_each(|word| (*word, borrow) = (!*word).overflowing_add(borrow.into()));
    } else if literal.starts_with('s')
        && let Some(top) = words.iter().rposition(|&word| word != 0)
    {
        // LLVM takes the highest set bit of such a literal for its sign.
        words[top] |= u64::MAX << words[top].ilog2();
        words[top + 1..].fill(u64::MAX);
    }
    for (index, word) in (0u32..).zip(&mut words) {
        *word &= u64::MAX.checked_shr((64 * (index + 1)).saturating_sub(ty.lane_bits())).unwrap_or(0);
    }
    let fits = words[2..].iter().all(|&word| word == 0);
    let constant = if fits {
        Constant::Bits(u128::from(words[0]) | u128::from(words[1]) << 64)
    } else {
        Constant::Wide(words.into())
    };
    (!digits.is_empty()).then_some(constant)
}

/// The bits of a float literal. Without a letter for its format, it is written as a double.
fn float(literal: &str, kind: Kind) -> Option<u128> {
    let hex = |digits: &str| u128::from_str_radix(digits, 16).ok();
    let double = match (literal.as_bytes(), kind) {
        ([b'0', b'x', b'H', ..], Kind::Half) | ([b'0', b'x', b'R', ..], Kind::BFloat) => {
            return hex(&literal[3..]).filter(|&bits| bits <= 0xffff);
        }
        ([b'0', b'x', b'L', ..], Kind::Fp128) => return hex(&literal[3..]).map(|bits| bits.rotate_left(64)),
        ([b'0', b'x', ..], _) => u64::try_from(hex(&literal[2..])?).ok()?,
        _ => literal.parse::<f64>().ok()?.to_bits(),
    };
    Some(match kind {
        Kind::Half => from_double::<Half>(double),
        Kind::BFloat => from_double::<BFloat>(double),
        Kind::Float => from_double::<Single>(double),
        Kind::Fp128 => from_double::<Quad>(double),
        _ => double.into(),
    })
}

fn from_double<F: Float>(bits: u64) -> u128
where
    Double: FloatConvert<F>,
{
    let double = Double::from_bits(bits.into());
    let converted = double.convert(&mut false).value.to_bits();
    // Converting makes a NaN quiet, but here it only changes the spelling.
    let quiet = 1 << (F::PRECISION - 2);
    if double.is_signaling() && converted & (quiet - 1) != 0 { converted & !quiet } else { converted }
}
