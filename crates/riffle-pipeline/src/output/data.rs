//! Variables: their initializers as bytes and relocations, and the section that each belongs in.

use riffle_codegen::Platform;
use riffle_ir::{Constant, Context, Global, GlobalKind, Linkage, Symbol, Type, UnnamedAddr};
use riffle_object::{Binding, Definition, Place, Relocation, RelocationKind, Section, SectionKind, SymbolId};

use super::{Writer, id};
use crate::Error;

/// The most that the variables with contents other than zeros may take together.
const MAX_INITIALIZED_BYTES: u64 = 1 << 30;

/// Refuses a module with too much data, before any memory is taken for it.
pub(super) fn check_size(cx: &Context) -> Result<(), Error> {
    let mut total = 0;
    for global in cx.globals.values().filter(|global| super::is_emitted(global)) {
        if let GlobalKind::Variable { ty, initializer: Some(contents), .. } = &global.kind
            && !is_blank(contents)
        {
            total += cx.types.size(*ty);
        }
        if total > MAX_INITIALIZED_BYTES {
            let why = format!("takes the variables with contents past the limit of {MAX_INITIALIZED_BYTES} bytes");
            return Err(super::refusal(global, &why));
        }
    }
    Ok(())
}

fn is_blank(constant: &Constant) -> bool {
    let mut pending = vec![constant];
    while let Some(constant) = pending.pop() {
        match constant {
            Constant::Elements(elements) => pending.extend(&**elements),
            Constant::Undef | Constant::Poison | Constant::Bits(0) => {}
            _ => return false,
        }
    }
    true
}

/// Sets `width` bits from bit `start` on. Zeros at the end are left out.
fn write_bits(bytes: &mut Vec<u8>, start: u64, width: u32, value: &[u8]) {
    let value = &value[..value.len().min(width.div_ceil(8) as usize)];
    let value = &value[..value.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
    let (first, shift) = ((start / 8) as usize, start % 8);
    for (index, &byte) in (first..).zip(value) {
        let [low, high] = (u16::from(byte) << shift).to_le_bytes();
        bytes.resize(bytes.len().max(index + 1 + usize::from(high != 0)), 0);
        bytes[index] |= low;
        if high != 0 {
            bytes[index + 1] |= high;
        }
    }
}

impl Writer<'_> {
    /// Defines a variable. An error continues a sentence that begins with its name.
    pub(super) fn variable(&mut self, symbol: Symbol) -> Result<(), String> {
        let (global, types) = (&self.cx[symbol], &self.cx.types);
        let GlobalKind::Variable { ty, initializer: Some(contents), constant, .. } = &global.kind else {
            return Ok(());
        };
        if global.linkage == Linkage::Appending {
            return self.special_list(global, *ty, contents);
        }
        // Even an empty variable has an address of its own, unless it only marks a place in a named section.
        let size = types.size(*ty).max(global.section.is_none().into());
        let align = global.align.map_or(types.align(*ty), |align| align.bytes());
        if global.linkage == Linkage::Common && global.thread_local.is_none() {
            self.unit.symbols[id(symbol).0].place = Place::Common { size, align };
            return Ok(());
        }
        let mut data = Definition { size, ..Definition::new(SectionKind::Data, align, Vec::new()) };
        self.fill(&mut data, *ty, contents)?;
        let is_weak = self.unit.symbols[id(symbol).0].binding == Binding::Weak;
        let is_zero = data.bytes.is_empty() && data.relocations.is_empty();
        let kind = match (global.thread_local, *constant) {
            (Some(_), _) if is_zero => SectionKind::ThreadZero,
            (Some(_), _) => SectionKind::ThreadData,
            (_, true) if data.relocations.iter().all(|field| matches!(field.kind, RelocationKind::Difference(..))) => {
                SectionKind::ReadOnly
            }
            (_, true) => SectionKind::Relocated,
            _ if is_zero && !(is_weak && self.options.platform == Platform::Apple) => SectionKind::Zero,
            _ => SectionKind::Data,
        };
        data.section = self.section(symbol, kind);
        self.unit.define(id(symbol), data);
        Ok(())
    }

    fn fill(&mut self, data: &mut Definition, ty: Type, contents: &Constant) -> Result<(), String> {
        // Each constant waits with its type and its position in bits.
        let mut pending = vec![(ty, 0, contents)];
        while let Some((ty, position, constant)) = pending.pop() {
            let mut refer = |kind: RelocationKind, symbol: SymbolId, addend: i64| {
                if ty.is_vector() || ty.bits() != 8 * kind.bytes() as u32 || !matches!(ty.bits(), 32 | 64) {
                    return Err(format!("holds an address as {ty}, which no relocation can fill"));
                }
                data.relocations.push(Relocation { offset: position / 8, kind, symbol, addend });
                Ok(())
            };
            let bytes = ty.bytes() as u8;
            match constant {
                Constant::Undef | Constant::Poison | Constant::Bits(0) => {}
                Constant::Bits(bits) => {
                    for lane in 0..u64::from(ty.lanes()) {
                        let start = position + lane * u64::from(ty.lane_bits());
                        write_bits(&mut data.bytes, start, ty.lane_bits(), &bits.to_le_bytes());
                    }
                }
                Constant::Wide(words) => {
                    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
                    write_bits(&mut data.bytes, position, ty.lane_bits(), &bytes);
                }
                Constant::Bytes(bytes) if bytes.iter().all(|&byte| byte == 0) => {}
                Constant::Bytes(bytes) => {
                    data.bytes.resize((position / 8) as usize, 0);
                    data.bytes.extend_from_slice(bytes);
                }
                Constant::Elements(elements) => {
                    for (index, element) in elements.iter().enumerate().rev() {
                        let lane = (ty.lane(), index as u64 * u64::from(ty.lane_bits()));
                        let member = self.cx.types.member(ty, index as u64).map(|(ty, offset)| (ty, 8 * offset));
                        let (ty, offset) = member.unwrap_or(lane);
                        pending.push((ty, position + offset, element));
                    }
                }
                Constant::Address(symbol, offset) => refer(RelocationKind::Absolute(bytes), id(*symbol), *offset)?,
                Constant::Difference(plus, minus, offset) => {
                    refer(RelocationKind::Difference(id(*minus), bytes), self.nearby(*plus), *offset)?;
                }
                Constant::BlockAddress(function, label) => {
                    // A block that was removed is never jumped to, and only must not look null.
                    let block = self.shared.blocks.get(&(*function, *label)).copied();
                    refer(RelocationKind::Absolute(bytes), block.unwrap_or(id(*function)), 0)?;
                }
            }
        }
        Ok(())
    }

    /// What a distance is measured to. A function that may be in another library has no distance, but unless its
    /// address is significant, a stub serves as well. This is what `dso_local_equivalent` asks for.
    fn nearby(&mut self, symbol: Symbol) -> SymbolId {
        let global = &self.cx[symbol];
        if global.signature().is_none()
            || global.unnamed_addr != UnnamedAddr::Global
            || global.is_near(self.options.shared)
        {
            return id(symbol);
        }
        *self.shared.stubs.entry(symbol).or_insert_with(|| self.unit.add_stub(id(symbol)))
    }

    /// The lists that LLVM gives a meaning by name.
    fn special_list(&mut self, global: &Global, ty: Type, list: &Constant) -> Result<(), String> {
        let kind = match &*global.name {
            "llvm.global_ctors" => SectionKind::Constructors,
            "llvm.global_dtors" => SectionKind::Destructors,
            name if name.starts_with("llvm.") => return Ok(()),
            _ => return Err("has appending linkage, which only a linker of IR understands".into()),
        };
        let count = if matches!(list, Constant::Elements(_)) { self.cx.types.member_count(ty) } else { 0 };
        let mut entries: Vec<_> = (0..count as usize).map(|index| list.element(index)).collect();
        let priority = |entry: &Constant| entry.element(0).bits().unwrap_or(u128::MAX).min(u16::MAX.into()) as u16;
        entries.sort_by_key(priority);
        for entry in entries {
            let Constant::Address(function, 0) = entry.element(1) else { continue };
            // An entry that initializes a variable goes wherever that variable goes.
            let group = match entry.element(2) {
                Constant::Address(key, _) if !super::is_emitted(&self.cx[key]) => continue,
                Constant::Address(key, _) => self.section(key, SectionKind::Data).group,
                _ => None,
            };
            let mut pointer =
                Definition::new(Section { kind: kind(priority(&entry)), name: None, group }, 8, Vec::new());
            pointer.push_reference(RelocationKind::Absolute(8), id(function), 0);
            self.unit.add_private(pointer);
        }
        Ok(())
    }
}
