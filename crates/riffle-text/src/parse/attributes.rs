//! Attributes. Those that no pass reads are kept as text, so a newer LLVM's are no obstacle.

use riffle_ir::{Align, Attr, Attributes, Attrs, CallingConvention, MemoryEffects, Type};

use super::Parser;
use super::constants::is_constant_word;
use super::cursor::{Cursor, Parsed, fault};
use super::types::is_type_word;
use crate::spelling::{ARGUMENT_MEMORY, access, attribute, flag, linkage, visibility};

/// The most bytes of a list of attributes that is looked up before it is read.
const LONGEST_RECALLED: usize = 64;

fn is_convention(word: &str) -> bool {
    word.ends_with("cc") || word.ends_with("_pcs") || word.ends_with("_kernel")
}

/// Whether a word belongs before a result's attributes. Taken for an unknown one, it would lose its effect.
fn precedes_attributes(word: &str) -> bool {
    is_convention(word)
        || linkage::parse(word).is_some()
        || visibility::parse(word).is_some()
        || flag::parse(word).is_some()
        || matches!(word, "dso_local" | "dso_preemptable" | "dllimport" | "dllexport" | "thread_local")
}

/// Whether a word that may follow a list of attributes is something else.
fn ends_attributes(word: &str) -> bool {
    matches!(word, "to" | "asm" | "addrspace" | "section" | "partition" | "comdat" | "gc" | "prefix" | "prologue")
        || matches!(word, "personality" | "define" | "declare" | "attributes" | "module" | "source_filename")
        || matches!(word, "ret" | "br" | "store" | "call" | "tail" | "unreachable" | "switch" | "uselistorder")
        || precedes_attributes(word)
        || is_type_word(word)
        || is_constant_word(word)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Owner {
    /// A parameter, an argument or a result.
    Value,
    Function,
    /// Its attributes end with the line, as the next word could be any instruction.
    Call,
}

impl Cursor<'_> {
    pub(super) fn alignment(&mut self) -> Parsed<Align> {
        let start = self.offset();
        match self.number::<u64>()? {
            bytes if bytes.is_power_of_two() && bytes <= 1 << 32 => Ok(Align::of(bytes)),
            _ => fault(start, "an alignment must be a power of two, up to 2^32"),
        }
    }

    /// The alignment after an attribute's name: `8`, `(8)` or `=8`.
    fn attribute_alignment(&mut self) -> Parsed<Option<Align>> {
        self.eat(b'=');
        if self.peek() == b'(' { self.parenthesized(Self::alignment) } else { self.alignment() }.map(Some)
    }

    pub(super) fn calling_convention(&mut self) -> Parsed<CallingConvention> {
        let start = self.offset();
        Ok(match self.eat_with(|word| is_convention(word).then_some(word)) {
            None | Some("ccc" | "x86_64_sysvcc") => CallingConvention::C,
            Some("fastcc") => CallingConvention::Fast,
            Some("coldcc") => CallingConvention::Cold,
            Some(word) => {
                if word == "cc" {
                    self.number::<u32>()?;
                }
                CallingConvention::Other(self.since(start).into())
            }
        })
    }

    /// The inside of `memory(...)`.
    fn memory_effects(&mut self) -> Parsed<MemoryEffects> {
        let (mut arguments, mut default, mut other, mut first) =
            (None, MemoryEffects::empty(), MemoryEffects::empty(), true);
        self.expect(b'(')?;
        while self.next_item(&mut first, b')')? {
            let location = self.label()?;
            let Some(kind) = self.eat_with(access::parse) else {
                return self.expected(format_args!("`none`, `read`, `write` or `readwrite`"));
            };
            match location {
                None => default = kind,
                Some(super::Name::Text(name)) if name == "argmem" => arguments = Some(kind),
                Some(_) => other |= kind,
            }
        }
        Ok((arguments.unwrap_or(default) & ARGUMENT_MEMORY) | ((default | other) - ARGUMENT_MEMORY))
    }
}

impl Parser<'_, '_> {
    /// The attributes of a parameter, an argument or a result.
    #[inline]
    pub fn value_attrs(&mut self) -> Parsed<Attrs> {
        if !matches!(self.peek(), b'a'..=b'z' | b'"') || self.sees("void") || self.sees("ptr") {
            return Ok(Attrs::default());
        }
        self.spelled_value_attrs()
    }

    #[inline(never)]
    fn spelled_value_attrs(&mut self) -> Parsed<Attrs> {
        let start = self.offset();
        // Most lists have been read before, and end at the name of their value.
        let ahead = &self.rest()[..self.rest().len().min(LONGEST_RECALLED)];
        if let Some(length) = memchr::memchr2(b'%', b',', ahead)
            && let Some(known) = self.known_attrs.get(self.scope.text[start..start + length].trim_ascii_end())
        {
            let known = known.clone();
            self.advance(length);
            return Ok(known);
        }
        let mut attributes = Attributes::default();
        while self.attribute(&mut attributes, Owner::Value)? {}
        Ok(match self.since(start) {
            "" => Attrs::default(),
            text => self.known_attrs.entry(text).or_insert_with(|| attributes.into()).clone(),
        })
    }

    /// The attributes after a parameter list, groups included.
    pub fn function_attrs(&mut self, owner: Owner) -> Parsed<Attrs> {
        let mut all = Attrs::default();
        while owner != Owner::Call || !self.starts_line() {
            let mut spelled = Attributes::default();
            let more = if self.peek() == b'#' && self.peek_second().is_ascii_digit() {
                self.advance(1);
                let number = self.number()?;
                // As in LLVM, a group that is never defined is empty.
                self.scope.attribute_groups.get(&number).cloned().unwrap_or_default()
            } else if self.attribute(&mut spelled, owner)? {
                spelled.into()
            } else {
                break;
            };
            all = merge(all, &more);
        }
        Ok(all)
    }

    pub fn attribute_group(&mut self) -> Parsed<Attrs> {
        let mut attributes = Attributes::default();
        self.expect(b'{')?;
        while self.attribute(&mut attributes, Owner::Function)? {}
        self.expect(b'}')?;
        Ok(attributes.into())
    }

    /// Reads one attribute, if there is one.
    fn attribute(&mut self, into: &mut Attributes, owner: Owner) -> Parsed<bool> {
        if self.peek() == b'"' {
            let key = self.string()?;
            let value = if self.eat(b'=') { self.string()? } else { "".into() };
            into.strings.push((key.into(), value.into()));
            return Ok(true);
        }
        let (start, word) = (self.offset(), self.word());
        let flag = attribute::parse(word);
        if flag.is_none() && (!self.peek().is_ascii_lowercase() || ends_attributes(word)) {
            return Ok(false);
        }
        self.advance(word.len());
        if owner != Owner::Value
            && let Some(effects) = old_memory_attribute(word)
        {
            into.memory &= effects;
            return Ok(true);
        }
        match word {
            "align" => into.align = self.attribute_alignment()?,
            "alignstack" => into.align_stack = self.attribute_alignment()?,
            "dereferenceable" => into.dereferenceable = self.parenthesized(Cursor::number)?,
            "memory" => into.memory &= self.memory_effects()?,
            "byval" => into.byval = Some(self.type_argument()?),
            "sret" => into.sret = Some(self.type_argument()?),
            "allocsize" => {
                let indices = |at: &mut Cursor| Ok((at.number()?, at.eat(b',').then(|| at.number()).transpose()?));
                into.alloc_size = Some(self.parenthesized(indices)?);
            }
            "range" => into.range = self.range()?,
            "elementtype" => into.element_type = Some(self.type_argument()?),
            "swiftself" | "swifterror" | "swiftasync" | "inalloca" | "preallocated" | "byref" => {
                return fault(start, format!("`{word}` changes how arguments are passed, and is not supported"));
            }
            _ => {
                if self.peek() == b'(' {
                    self.skip_group()?;
                    // The text is printed again inside a group of attributes, which it must not end.
                    if self.since(start).contains(['{', '}']) {
                        return fault(start, format!("the parenthesis after `{word}` is not closed"));
                    }
                }
                match (flag, self.since(start)) {
                    (Some(flag), _) => into.flags |= flag,
                    (None, "captures(none)") => into.flags |= Attr::NOCAPTURE,
                    (None, text) if word == "captures" => into.captures = Some(text.into()),
                    (None, text) => into.others.push(text.into()),
                }
            }
        }
        Ok(true)
    }

    fn type_argument(&mut self) -> Parsed<Type> {
        self.expect(b'(')?;
        let ty = self.stored_type()?;
        self.expect(b')')?;
        Ok(ty)
    }

    /// A range is only a fact, so one that is too wide to keep is dropped.
    fn range(&mut self) -> Parsed<Option<(Type, u128, u128)>> {
        self.expect(b'(')?;
        let (ty, low) = self.typed_constant()?;
        self.expect(b',')?;
        let high = self.constant(ty)?;
        self.expect(b')')?;
        let (Some(low), Some(high)) = (low.bits(), high.bits()) else { return Ok(None) };
        Ok((ty.is_int() && ty.bits() <= 128).then_some((ty, low, high)))
    }
}

/// What a function attribute from before `memory(...)` allows.
fn old_memory_attribute(word: &str) -> Option<MemoryEffects> {
    Some(match word {
        "readnone" => MemoryEffects::empty(),
        "readonly" => MemoryEffects::READ,
        "writeonly" => MemoryEffects::WRITE,
        "argmemonly" => ARGUMENT_MEMORY,
        "inaccessiblememonly" => !ARGUMENT_MEMORY,
        "inaccessiblemem_or_argmemonly" => MemoryEffects::all(),
        _ => return None,
    })
}

/// The function attributes of both.
pub(super) fn merge(mut all: Attrs, more: &Attrs) -> Attrs {
    if all == Attrs::default() {
        return more.clone();
    }
    let into = all.make_mut();
    into.flags |= more.flags;
    into.memory &= more.memory;
    into.align = more.align.or(into.align);
    into.align_stack = more.align_stack.or(into.align_stack);
    into.alloc_size = more.alloc_size.or(into.alloc_size);
    into.strings.extend_from_slice(&more.strings);
    into.others.extend_from_slice(&more.others);
    all
}
