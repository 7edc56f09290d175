//! Types and constants, spelled as LLVM 22 spells them.

use riffle_ir::{Aggregate, Constant, Kind, Symbol, Type};

use super::names::{Quoted, Sigil, labelled_block};
use super::{Printer, put};

impl Printer<'_> {
    pub(super) fn ty(&mut self, ty: Type) {
        match self.cx.types.aggregate(ty) {
            None => put!(self, "{ty}"),
            Some(Aggregate::Array { element, length }) => {
                put!(self, "[{length} x ");
                self.ty(*element);
                self.out += "]";
            }
            Some(Aggregate::Struct { name: Some(name), .. }) if self.names_types => {
                self.named_types.number(ty);
                put!(self, "{}", Sigil('%', name));
            }
            Some(Aggregate::Struct { fields, packed, .. }) => {
                self.braced(*packed, fields, |this, &field| this.ty(field))
            }
        }
    }

    /// The members of a struct.
    pub(super) fn braced<T>(
        &mut self,
        packed: bool,
        members: impl IntoIterator<Item = T>,
        write: impl FnMut(&mut Self, T),
    ) {
        self.out += if packed { "<{ " } else { "{ " };
        let start = self.out.len();
        self.list(members, write);
        if self.out.len() == start {
            self.out.pop();
        } else {
            self.out += " ";
        }
        self.out += if packed { "}>" } else { "}" };
    }

    pub(super) fn typed_constant(&mut self, ty: Type, constant: &Constant) {
        self.ty(ty);
        self.out += " ";
        self.constant(ty, constant);
    }

    pub(super) fn constant(&mut self, ty: Type, constant: &Constant) {
        match constant {
            Constant::Undef => self.out += "undef",
            Constant::Poison => self.out += "poison",
            Constant::Bits(0) if ty.is_vector() || ty.is_aggregate() => self.out += "zeroinitializer",
            Constant::Elements(elements) => self.elements(ty, elements),
            Constant::Bytes(bytes) => put!(self, "c{}", Quoted(bytes)),
            _ if ty.is_vector() => {
                self.out += "splat (";
                self.typed_constant(ty.lane(), constant);
                self.out += ")";
            }
            Constant::Bits(bits) => self.scalar(ty, *bits),
            Constant::Wide(words) => {
                self.out += "u0x";
                words.iter().rev().for_each(|word| put!(self, "{word:016X}"));
            }
            Constant::Difference(plus, minus, offset) => self.difference(ty, *plus, *minus, *offset),
            _ if ty != Type::PTR => {
                self.out += "ptrtoint (";
                self.typed_constant(Type::PTR, constant);
                put!(self, " to {ty})");
            }
            Constant::Address(symbol, 0) => put!(self, "{}", Sigil('@', &self.cx[*symbol].name)),
            Constant::Address(symbol, offset) => {
                put!(self, "getelementptr (i8, ptr {}, i64 {offset})", Sigil('@', &self.cx[*symbol].name));
            }
            Constant::BlockAddress(function, label) => {
                put!(self, "blockaddress({}, %{})", Sigil('@', &self.cx[*function].name), labelled_block(*label));
            }
        }
    }

    fn elements(&mut self, ty: Type, elements: &[Constant]) {
        let types = &self.cx.types;
        let member = |this: &mut Self, (index, element): (u64, &Constant)| {
            this.typed_constant(types.member(ty, index).map_or(ty.lane(), |(member, _)| member), element);
        };
        if let Some(Aggregate::Struct { packed, .. }) = types.aggregate(ty) {
            return self.braced(*packed, (0..).zip(elements), member);
        }
        self.out += if ty.is_vector() { "<" } else { "[" };
        self.list((0..).zip(elements), member);
        self.out += if ty.is_vector() { ">" } else { "]" };
    }

    fn difference(&mut self, ty: Type, plus: Symbol, minus: Symbol, offset: i64) {
        self.out += if ty == Type::I64 { "sub (" } else { "trunc (i64 sub (" };
        let operands = [Constant::Address(plus, 0), Constant::Address(minus, offset.wrapping_neg())];
        self.list(&operands, |this, address| this.typed_constant(Type::I64, address));
        if ty == Type::I64 { self.out += ")" } else { put!(self, ") to {ty})") }
    }

    pub(super) fn scalar(&mut self, ty: Type, bits: u128) {
        match ty.kind() {
            Kind::Ptr if bits == 0 => self.out += "null",
            Kind::Ptr => put!(self, "inttoptr (i64 {} to ptr)", bits as i64),
            Kind::Half => put!(self, "0xH{bits:04X}"),
            Kind::BFloat => put!(self, "0xR{bits:04X}"),
            Kind::Fp128 => put!(self, "0xL{:032X}", bits.rotate_left(64)),
            Kind::Float => self.double(widen(bits as u32)),
            Kind::Double => self.double(bits as u64),
            _ if ty == Type::I1 => put!(self, "{}", bits != 0),
            _ if ty.lane_bits() > 128 => put!(self, "{bits}"),
            _ => put!(self, "{}", ty.signed(bits)),
        }
    }

    /// In decimal if six places are exact, and otherwise in hexadecimal.
    fn double(&mut self, bits: u64) {
        let decimal = format!("{:.6e}", f64::from_bits(bits));
        let exact = decimal.parse().is_ok_and(|parsed: f64| parsed.to_bits() == bits);
        match decimal.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
            Some((digits, exponent)) if exact => put!(self, "{digits}e{exponent:+03}"),
            _ => put!(self, "0x{bits:016X}"),
        }
    }
}

/// The bits of the double with a float's value, or with its NaN's payload.
fn widen(bits: u32) -> u64 {
    let float = f32::from_bits(bits);
    if float.is_nan() {
        u64::from(bits >> 31) << 63 | 0x7ff << 52 | u64::from(bits & 0x7f_ffff) << 29
    } else {
        f64::from(float).to_bits()
    }
}
