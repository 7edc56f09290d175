//! Attributes: those of values in place, those of functions and calls as numbered groups.

use riffle_ir::{Attr, Attributes, CallingConvention, MemoryEffects, Param, Signature};

use super::names::Quoted;
use super::{Printer, put};
use crate::spelling::{ARGUMENT_MEMORY, access, attribute};

impl Printer<'_> {
    /// The convention, attributes and type of a result.
    pub(super) fn result(&mut self, signature: &Signature) {
        self.word(match &signature.convention {
            CallingConvention::C => "",
            CallingConvention::Fast => "fastcc",
            CallingConvention::Cold => "coldcc",
            CallingConvention::Other(name) => name,
        });
        self.attributes(&signature.result.attrs, false);
        self.ty(signature.result.ty);
    }

    pub(super) fn param(&mut self, param: &Param) {
        self.ty(param.ty);
        self.out += " ";
        self.attributes(&param.attrs, false);
        self.out.pop();
    }

    /// ` #N`, unless there are no attributes.
    pub(super) fn attribute_group(&mut self, attributes: &Attributes) {
        let group = self.capture(|this| this.attributes(attributes, true));
        if !group.is_empty() {
            let number = self.attribute_groups.number(group);
            put!(self, " #{number}");
        }
    }

    /// Each attribute, followed by a space.
    fn attributes(&mut self, attributes: &Attributes, in_group: bool) {
        for flag in attributes.flags {
            self.word(if flag == Attr::NOCAPTURE { "captures(none)" } else { attribute::spell(flag) });
        }
        attributes.captures.iter().chain(&attributes.others).for_each(|other| self.word(other));
        match attributes.alloc_size {
            Some((size, Some(count))) => put!(self, "allocsize({size},{count}) "),
            Some((size, None)) => put!(self, "allocsize({size}) "),
            None => {}
        }
        if attributes.memory != MemoryEffects::all() {
            let kind = |place: MemoryEffects| {
                let kinds = [MemoryEffects::READ, MemoryEffects::WRITE].into_iter();
                access::spell(kinds.filter(|&kind| attributes.memory.intersects(kind & place)).collect())
            };
            match [!ARGUMENT_MEMORY, ARGUMENT_MEMORY].map(kind) {
                [other, arguments] if other == arguments => put!(self, "memory({other}) "),
                ["none", arguments] => put!(self, "memory(argmem: {arguments}) "),
                [other, arguments] => put!(self, "memory({other}, argmem: {arguments}) "),
            }
        }
        let typed = [("byval", attributes.byval), ("sret", attributes.sret), ("elementtype", attributes.element_type)];
        for (name, ty) in typed {
            if let Some(ty) = ty {
                put!(self, "{name}(");
                self.ty(ty);
                self.out += ") ";
            }
        }
        if let Some(align) = attributes.align {
            put!(self, "align{}{} ", if in_group { "=" } else { " " }, align.bytes());
        }
        match attributes.align_stack {
            Some(align) if in_group => put!(self, "alignstack={} ", align.bytes()),
            Some(align) => put!(self, "alignstack({}) ", align.bytes()),
            None => {}
        }
        if attributes.dereferenceable > 0 {
            put!(self, "dereferenceable({}) ", attributes.dereferenceable);
        }
        if let Some((ty, low, high)) = attributes.range {
            put!(self, "range({ty} {}, {}) ", ty.signed(low), ty.signed(high));
        }
        for (key, value) in &attributes.strings {
            put!(self, "{}", Quoted(key.as_bytes()));
            if !value.is_empty() {
                put!(self, "={}", Quoted(value.as_bytes()));
            }
            self.out += " ";
        }
    }
}
