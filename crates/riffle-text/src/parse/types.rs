//! Types. Every typed pointer is `ptr`, and a named type is read when it is first used.

use std::sync::OnceLock;

use riffle_ir::{Aggregate, Type};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Parser;
use super::cursor::{Cursor, Name, Parsed, fault};

/// One operation on a vector becomes code for each of its words.
const MAX_VECTOR_BYTES: u64 = 1 << 16;

/// C's `long double` on x86. No value may have it, but memory may, since unions use it for its alignment. A struct of
/// this name, with the same size and alignment, stands in for it.
const X87: &str = "x86_fp80";

pub(super) struct NamedType {
    offset: usize,
    /// The type, and how many levels it nests.
    read: OnceLock<(Type, u32)>,
}

impl NamedType {
    pub fn at(offset: usize) -> Self {
        NamedType { offset, read: OnceLock::new() }
    }
}

/// The type that a keyword other than `iN` names.
fn keyword_type(word: &str) -> Option<Type> {
    Some(match word {
        "ptr" => Type::PTR,
        "void" => Type::VOID,
        "float" => Type::F32,
        "double" => Type::F64,
        "half" => Type::F16,
        "bfloat" => Type::BF16,
        "fp128" => Type::F128,
        _ => return None,
    })
}

/// Whether these bytes surely start no suffix of the type before them.
#[inline(always)]
fn ends_type(after: &[u8; 2]) -> bool {
    matches!(after, [b',', _] | [b' ', b'%' | b'@' | b'n' | b'-' | b'0'..=b'9'])
}

fn is_foreign_type(word: &str) -> bool {
    matches!(word, X87 | "ppc_fp128" | "x86_mmx" | "x86_amx" | "token" | "target" | "label" | "metadata")
}

pub(super) fn is_type_word(word: &str) -> bool {
    matches!(word.as_bytes(), [b'i', b'0'..=b'9', ..]) || keyword_type(word).is_some() || is_foreign_type(word)
}

impl Cursor<'_> {
    /// Takes what makes the type before it a pointer: `*`, with any parameter list or address space before it.
    fn eat_pointer_suffix(&mut self) -> bool {
        let mut ahead = *self;
        let skipped = (ahead.peek() != b'(' || ahead.skip_group().is_ok()) && ahead.skip_address_space().is_ok();
        let found = skipped && ahead.eat(b'*');
        if found {
            *self = ahead;
        }
        found
    }

    /// Every address space is the ordinary one, but for x86's segments and those whose pointers are not 64 bits wide.
    pub(super) fn skip_address_space(&mut self) -> Parsed<()> {
        if self.eat_word("addrspace") {
            let start = self.offset();
            match self.parenthesized(Self::number::<u32>)? {
                256..=258 => return fault(start, "addresses within x86's segments are not supported"),
                270 | 271 => return fault(start, "32-bit pointers are not supported"),
                _ => {}
            }
        }
        Ok(())
    }

    pub(super) fn parenthesized<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect(b'(')?;
        let inside = read(self)?;
        self.expect(b')')?;
        Ok(inside)
    }
}

impl Parser<'_, '_> {
    /// Any type, `void` included. The parameter list of a function type is left to the caller.
    #[inline]
    pub fn result_type(&mut self) -> Parsed<Type> {
        let ty = match self.rest().first_chunk::<5>() {
            Some([b'p', b't', b'r', after @ ..]) if ends_type(after) => Type::PTR,
            Some([b'i', b'3', b'2', after @ ..]) if ends_type(after) => Type::I32,
            Some([b'i', b'6', b'4', after @ ..]) if ends_type(after) => Type::I64,
            _ => return self.any_type(),
        };
        self.advance(3);
        Ok(ty)
    }

    #[inline(never)]
    fn any_type(&mut self) -> Parsed<Type> {
        let start = self.offset();
        let mut ty = match self.peek() {
            b'i' if self.peek_second().is_ascii_digit() => {
                let bits = self.eat_number(1).unwrap_or(0);
                if !(1..=Type::MAX_INT_BITS).contains(&bits) {
                    return fault(start, format!("an integer must have from 1 to {} bits", Type::MAX_INT_BITS));
                }
                Type::int(bits)
            }
            b'p' if self.eat_word("ptr") => {
                self.skip_address_space()?;
                Type::PTR
            }
            _ => self.other_type()?,
        };
        while matches!(self.peek(), b'*' | b'(' | b'a') && self.eat_pointer_suffix() {
            ty = Type::PTR;
        }
        if ty.is_aggregate() && self.depth == 0 && self.holds_x87(ty) {
            return fault(start, format!("values of the type `{X87}`, which is `long double`, are not supported"));
        }
        Ok(ty)
    }

    fn holds_x87(&self, ty: Type) -> bool {
        self.scope.x87.get().is_some_and(|x87| self.parts_of(ty).contains(x87))
    }

    /// A type and all the types inside it, without looking into the stand-in for `x86_fp80`.
    fn parts_of(&self, ty: Type) -> FxHashSet<Type> {
        let (mut pending, mut seen) = (vec![ty], FxHashSet::default());
        while let Some(ty) = pending.pop() {
            match self.cx.types.aggregate(ty) {
                _ if !seen.insert(ty) || self.scope.x87.get() == Some(&ty) => {}
                Some(Aggregate::Array { element, .. }) => pending.push(*element),
                Some(Aggregate::Struct { fields, .. }) => pending.extend(fields),
                None => {}
            }
        }
        seen
    }

    /// Whether a struct has padding that its data layout does not give it. Before LLVM 18, that of x86-64 aligned
    /// `i128` to 8 bytes. Clang made up the difference with members of its own, and rustc did not.
    fn pads_old_i128(&self, ty: Type) -> bool {
        let (types, layout) = (&self.cx.types, self.cx.data_layout.as_deref().unwrap_or_default());
        if types.align(ty) < 16 || !layout.contains("f80:") || layout.contains("i128:") {
            return false;
        }
        let members = || (0..).map_while(|index| types.member(ty, index));
        let ends = members().map(|(member, offset)| offset.saturating_add(types.size(member)));
        let starts = members().skip(1).map(|(_, offset)| offset).chain([types.size(ty)]);
        ends.zip(starts).any(|(end, start)| start.saturating_sub(end) >= 8)
            && self.parts_of(ty).iter().any(|part| part.is_int() && !part.is_vector() && part.bits() > 64)
    }

    /// Reads something whose types describe no value of a function's, and so may hold `x86_fp80`.
    pub fn without_values<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.nested(read)
    }

    /// A type that only lays out memory.
    pub fn stored_type(&mut self) -> Parsed<Type> {
        self.without_values(Self::ty)
    }

    /// The type of a value.
    #[inline]
    pub fn ty(&mut self) -> Parsed<Type> {
        let start = self.offset();
        match self.result_type()? {
            Type::VOID => fault(start, "only a function's result can be `void`"),
            ty => Ok(ty),
        }
    }

    fn other_type(&mut self) -> Parsed<Type> {
        match (self.peek(), self.peek_second()) {
            (b'%' | b'[' | b'{', _) | (b'<', b'{') if self.depth > 0 && self.eat_pointer_to_aggregate() => {
                Ok(Type::PTR)
            }
            (b'%', _) => self.named_type(),
            (b'[', _) => self.nested(Self::array_type),
            (b'{' | b'<', _) if self.sees_struct() => self.nested(|this| this.struct_type(None)),
            (b'<', _) => self.nested(Self::vector_type),
            _ => match self.eat_with(keyword_type) {
                Some(ty) => Ok(ty),
                None if self.eat_word(X87) => Ok(*self.scope.x87.get_or_init(|| {
                    let (fields, name) = ([Type::I128].into(), Some(X87.into()));
                    self.cx.types.intern(Aggregate::Struct { fields, packed: false, name })
                })),
                None if is_foreign_type(self.word()) => {
                    self.fail(format!("the type `{}` is not supported", self.word()))
                }
                None => self.expected(format_args!("a type")),
            },
        }
    }

    /// Skips a typed pointer without reading what it points to, which may be the type being read.
    fn eat_pointer_to_aggregate(&mut self) -> bool {
        let mut ahead = self.cursor;
        let skipped = match ahead.peek() {
            b'%' => ahead.name().is_ok(),
            b'<' => ahead.eat(b'<') && ahead.skip_group().is_ok() && ahead.eat(b'>'),
            _ => ahead.skip_group().is_ok(),
        };
        let found = skipped && ahead.eat_pointer_suffix();
        if found {
            self.cursor = ahead;
        }
        found
    }

    fn sees_struct(&self) -> bool {
        let mut ahead = self.cursor;
        ahead.eat(b'<');
        ahead.peek() == b'{'
    }

    fn named_type(&mut self) -> Parsed<Type> {
        let start = self.offset();
        let name = self.name()?;
        let Some(named) = self.scope.types.get(&name) else {
            return fault(start, format!("expected a type, but no type is named `%{name}`"));
        };
        if let Some(&(ty, levels)) = named.read.get() {
            return self.reach(levels).map(|()| ty);
        }
        let (after, outer_deepest) = (self.cursor, std::mem::replace(&mut self.deepest, self.depth));
        self.resume_at(named.offset);
        let ty = self.nested(|this| this.type_definition(&name))?;
        named.read.get_or_init(|| (ty, self.deepest - self.depth));
        (self.cursor, self.deepest) = (after, self.deepest.max(outer_deepest));
        Ok(ty)
    }

    fn type_definition(&mut self, name: &Name<'_>) -> Parsed<Type> {
        let name = Some(name.to_string().into());
        if self.eat_word("opaque") {
            Ok(self.cx.types.intern(Aggregate::Struct { fields: Box::default(), packed: false, name }))
        } else if self.sees_struct() {
            self.struct_type(name)
        } else {
            self.ty()
        }
    }

    /// `[N x T]` or `<N x T>`, after its opening bracket.
    fn sequence(&mut self, close: u8) -> Parsed<(u64, Type)> {
        self.advance(1);
        if self.sees("vscale") {
            return self.fail(
                "scalable vectors need SVE, and Riffle has only fixed widths: have the front end target `+nosve`",
            );
        }
        let length = self.number()?;
        self.expect_word("x")?;
        let element = self.ty()?;
        self.expect(close)?;
        Ok((length, element))
    }

    fn array_type(&mut self) -> Parsed<Type> {
        let (length, element) = self.sequence(b']')?;
        Ok(self.cx.types.array(element, length))
    }

    fn vector_type(&mut self) -> Parsed<Type> {
        let start = self.offset();
        let (lanes, lane) = self.sequence(b'>')?;
        if lane.is_aggregate() || lane.is_vector() {
            return fault(start, "a vector's lanes must be integers, floats or pointers");
        }
        if !(1..=Type::MAX_LANES.into()).contains(&lanes) {
            return fault(start, format!("a vector must have from 1 to {} lanes", Type::MAX_LANES));
        }
        if lanes * u64::from(lane.bits()) > 8 * MAX_VECTOR_BYTES {
            return fault(start, format!("a vector is larger than the limit of {MAX_VECTOR_BYTES} bytes"));
        }
        Ok(lane.vector(lanes as u32))
    }

    fn struct_type(&mut self, name: Option<Box<str>>) -> Parsed<Type> {
        let packed = self.eat(b'<');
        self.expect(b'{')?;
        let (mut fields, mut first) = (SmallVec::<[Type; 8]>::new(), true);
        while self.next_item(&mut first, b'}')? {
            fields.push(self.ty()?);
        }
        if packed {
            self.expect(b'>')?;
        }
        let ty = self.cx.types.intern(Aggregate::Struct { fields: fields[..].into(), packed, name });
        if self.pads_old_i128(ty) {
            return self.fail("this data layout aligns `i128` to 8 bytes, and Riffle to 16: use LLVM 18 or later");
        }
        Ok(ty)
    }

    /// A type as it appears in a message.
    pub fn show(&self, ty: Type) -> String {
        format!("`{}`", crate::type_name(self.cx, ty))
    }
}
