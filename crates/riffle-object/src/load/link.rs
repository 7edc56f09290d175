//! A linker for one unit: three segments, a table of addresses, and a veneer for each function that may be too far to
//! call directly.

use crate::{Architecture, Binding, Entry, Place, Relocation, RelocationKind, SectionKind, SymbolKind, Unit};

/// The jump, and the address that it reads.
const VENEER_BYTES: u64 = 16;
/// Everything must be within reach of an `adrp` or of a displacement from `%rip`.
const MAX_IMAGE_BYTES: u64 = 1 << 31;

/// Where each segment after the code starts, and where the last one ends. All are multiples of the page size.
#[allow(dead_code, reason = "some hosts map no segments")]
pub struct Segments {
    pub read_only: usize,
    pub writable: usize,
    pub end: usize,
}

/// The offset of everything in the image.
pub struct Plan<'a> {
    unit: &'a Unit,
    pub segments: Segments,
    definitions: Vec<u64>,
    /// By symbol.
    commons: Vec<u64>,
    veneers: Vec<Option<u64>>,
    table_entries: Vec<Option<u64>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Segment {
    Code,
    ReadOnly,
    Writable,
}

fn segment(kind: SectionKind) -> Result<Segment, String> {
    match kind {
        SectionKind::Text => Ok(Segment::Code),
        SectionKind::Data | SectionKind::Zero => Ok(Segment::Writable),
        SectionKind::Constructors(_) | SectionKind::Destructors(_) => {
            Err("loaded code cannot have constructors or destructors: export them and call them yourself".into())
        }
        _ => Ok(Segment::ReadOnly),
    }
}

impl<'a> Plan<'a> {
    pub fn new(unit: &'a Unit, page: u64) -> Result<Plan<'a>, String> {
        let needed = unit.needed_symbols()?;
        if let Some((symbol, _)) =
            unit.symbols.iter().zip(needed).find(|entry| entry.1 && entry.0.kind == SymbolKind::ThreadLocal)
        {
            return Err(format!("loaded code cannot use the thread-local {:?}: pass its address instead", symbol.name));
        }
        let count = unit.symbols.len();
        let (mut definitions, mut commons) = (vec![0; unit.definitions.len()], vec![0; count]);
        let (mut veneers, mut table_entries) = (vec![None; count], vec![None; count]);
        let mut end = 0u64;
        let mut take = |size: u64, align: u64| {
            let start = end.next_multiple_of(align);
            end = start.saturating_add(size);
            match (align <= page, end < MAX_IMAGE_BYTES) {
                (true, true) => Ok(start),
                (false, _) => Err(format!("loaded code cannot be aligned to more than a page, {page} bytes")),
                (_, false) => Err(format!("loaded code and data cannot exceed {MAX_IMAGE_BYTES} bytes")),
            }
        };
        let mut ends = Vec::new();
        for current in [Segment::Code, Segment::ReadOnly, Segment::Writable] {
            for (definition, offset) in unit.definitions.iter().zip(&mut definitions) {
                if segment(definition.section.kind)? == current {
                    let terminator = if definition.section.kind == SectionKind::Frames { 4 } else { 0 };
                    *offset = take(definition.size.saturating_add(terminator), definition.align)?;
                }
            }
            for relocation in unit.definitions.iter().flat_map(|definition| &definition.relocations) {
                let (kind, index) = (relocation.kind, relocation.symbol.0);
                let is_call = matches!(kind, RelocationKind::Call | RelocationKind::Jump);
                let is_far = is_call && unit.symbols[index].place == Place::Undefined;
                if current == Segment::Code && is_far && veneers[index].is_none() {
                    veneers[index] = Some(take(VENEER_BYTES, 8)?);
                } else if current == Segment::ReadOnly && !kind.needs_only_address() && table_entries[index].is_none() {
                    table_entries[index] = Some(take(8, 8)?);
                }
            }
            for (symbol, offset) in unit.symbols.iter().zip(&mut commons) {
                if let (Segment::Writable, Place::Common { size, align }) = (current, symbol.place) {
                    *offset = take(size, align)?;
                }
            }
            // The code segment is never empty, so there is always something to map.
            take((current == Segment::Code).into(), 1)?;
            ends.push(take(0, page)? as usize);
        }
        let segments = Segments { read_only: ends[0], writable: ends[1], end: ends[2] };
        Ok(Plan { unit, segments, definitions, commons, veneers, table_entries })
    }

    pub fn frame_table(&self) -> Option<std::ops::Range<usize>> {
        let index =
            self.unit.definitions.iter().position(|definition| definition.section.kind == SectionKind::Frames)?;
        let start = self.definitions[index] as usize;
        Some(start..start + self.unit.definitions[index].size as usize)
    }

    /// A Mach-O name that is spelled exactly has the underscore that `dlsym` adds.
    fn name_in_process<'s>(&self, symbol: &'s crate::Symbol) -> &'s str {
        let Some(exact) = symbol.name.strip_prefix('\x01') else { return &symbol.name };
        if self.unit.format == crate::Format::MachO { exact.strip_prefix('_').unwrap_or(exact) } else { exact }
    }

    /// The address of each symbol if the image is at `base`.
    pub fn addresses(&self, base: usize, find: impl Fn(&str) -> Option<usize>) -> Result<Vec<usize>, String> {
        let address = |((symbol, needed), common): ((&crate::Symbol, bool), &u64)| match symbol.place {
            Place::Defined { definition, offset, .. } => {
                Ok((base + self.definitions[definition] as usize).wrapping_add_signed(offset as isize))
            }
            Place::Common { .. } => Ok(base + *common as usize),
            Place::Undefined if !needed => Ok(0),
            Place::Undefined => find(self.name_in_process(symbol))
                .or((symbol.binding == Binding::Weak).then_some(0))
                .ok_or_else(|| format!("the symbol {:?} was not supplied, and is not in this process", symbol.name)),
        };
        self.unit.symbols.iter().zip(self.unit.needed_symbols()?).zip(&self.commons).map(address).collect()
    }

    /// Writes the image into zeroed memory.
    pub fn write(&self, base: usize, addresses: &[usize], image: &mut [u8]) -> Result<(), String> {
        let mut put = |offset: u64, bytes: &[u8]| image[offset as usize..][..bytes.len()].copy_from_slice(bytes);
        for ((veneer, entry), &address) in self.veneers.iter().zip(&self.table_entries).zip(addresses) {
            veneer.iter().for_each(|&offset| {
                put(offset, [self.unit.architecture.veneer(), (address as u64).to_le_bytes()].as_flattened())
            });
            entry.iter().for_each(|&offset| put(offset, &address.to_le_bytes()));
        }
        for (definition, &start) in self.unit.definitions.iter().zip(&self.definitions) {
            put(start, &definition.bytes);
            for relocation in &definition.relocations {
                let (offset, bytes) = (relocation.offset as usize, relocation.kind.bytes());
                let word = definition
                    .bytes
                    .get(offset..)
                    .and_then(<[u8]>::first_chunk)
                    .map_or(0, |&word| u32::from_le_bytes(word));
                let field =
                    self.field(relocation, base as i64, start + relocation.offset, addresses).ok_or_else(|| {
                        format!(
                            "the symbol {:?} is out of reach of the code that uses it",
                            self.unit.symbols[relocation.symbol.0].name
                        )
                    })?;
                put(start + relocation.offset, &(field | i64::from(word)).to_le_bytes()[..bytes]);
            }
        }
        Ok(())
    }

    /// The bits that a relocation at this offset of the image adds, if its value fits.
    fn field(&self, relocation: &Relocation, base: i64, offset: u64, addresses: &[usize]) -> Option<i64> {
        let (index, place) = (relocation.symbol.0, base + offset as i64);
        let target = match relocation.kind.needs_only_address() {
            true => (addresses[index] as i64).wrapping_add(relocation.addend),
            false => base + self.table_entries[index]? as i64,
        };
        let signed = |value: i64, bits: u32| matches!(value >> (bits - 1), 0 | -1).then_some(value & ((1 << bits) - 1));
        let distance = |target: i64| target.wrapping_sub(place + relocation.kind.bias(self.unit.architecture));
        let branch = |target: i64| match self.unit.architecture {
            Architecture::Aarch64 => signed(distance(target) >> 2, 26),
            Architecture::X86_64 => signed(distance(target), 32),
        };
        match relocation.kind {
            RelocationKind::Absolute(bytes) => (bytes == 8 || target >> 32 == 0).then_some(target),
            RelocationKind::Difference(minus, 8) => Some(target.wrapping_sub(addresses[minus.0] as i64)),
            RelocationKind::Difference(minus, _) => signed(target.wrapping_sub(addresses[minus.0] as i64), 32),
            RelocationKind::GotDistance
            | RelocationKind::GotLoad
            | RelocationKind::GotBranch
            | RelocationKind::Rip(Entry::Symbol | Entry::Got, _) => signed(distance(target), 32),
            RelocationKind::Call | RelocationKind::Jump => {
                branch(target).or_else(|| branch(base + self.veneers[index]? as i64))
            }
            RelocationKind::Page(Entry::Symbol | Entry::Got) => {
                signed((target >> 12) - (place >> 12), 21).map(|pages| (pages & 3) << 29 | (pages >> 2) << 5)
            }
            RelocationKind::Low12(Entry::Symbol) => Some((target & 0xfff) << 10),
            RelocationKind::Access(Entry::Symbol | Entry::Got, size) => {
                (target.trailing_zeros() >= size.into()).then_some((target & 0xfff) >> size << 10)
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Definition, Symbol};

    const BASE: usize = 0x5_0000_0000;

    /// Links one instruction against a symbol at `address`, and gives the image's words.
    fn link(word: u32, kind: RelocationKind, address: usize) -> Result<Vec<u32>, String> {
        link_for(Architecture::Aarch64, word, kind, address)
    }

    fn link_for(
        architecture: Architecture,
        word: u32,
        kind: RelocationKind,
        address: usize,
    ) -> Result<Vec<u32>, String> {
        let mut unit = Unit { architecture, ..Unit::default() };
        let symbol = unit.add_symbol(Symbol::new("outside", SymbolKind::Function, Binding::Global));
        let mut text = Definition::new(SectionKind::Text, 4, word.to_le_bytes().into());
        text.relocations.push(Relocation { offset: 0, kind, symbol, addend: 0 });
        unit.add_private(text);
        let plan = Plan::new(&unit, 4096)?;
        let mut image = vec![0; plan.segments.end];
        plan.write(BASE, &plan.addresses(BASE, |_| Some(address))?, &mut image)?;
        Ok(image.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect())
    }

    #[test]
    fn a_call_takes_its_veneer_only_beyond_128_mib() {
        assert_eq!(link(0x9400_0000, RelocationKind::Call, BASE - (1 << 27)).unwrap()[0], 0x9600_0000);
        let far = link(0x9400_0000, RelocationKind::Call, BASE + (1 << 27)).unwrap();
        assert_eq!(far[..6], [0x9400_0002, 0, 0x5800_0050, 0xd61f_0200, 0x0800_0000, 5]);
    }

    #[test]
    fn an_x86_displacement_counts_from_the_end_of_its_instruction() {
        let link = |kind, address| link_for(Architecture::X86_64, 0, kind, address);
        assert_eq!(link(RelocationKind::Call, BASE + (1 << 31) + 3).unwrap()[0], 0x7fff_ffff);
        let far = link(RelocationKind::Call, BASE + (1 << 31) + 4).unwrap();
        assert_eq!(far[..6], [4, 0, 0x0002_25ff, 0xcccc_0000, 0x8000_0004, 5]);
        assert_eq!(link(RelocationKind::Rip(Entry::Symbol, 1), BASE + 100).unwrap()[0], 95);
        let words = link(RelocationKind::GotLoad, 0x1234).unwrap();
        assert_eq!((words[0], words[1024]), (4092, 0x1234));
        assert!(link(RelocationKind::Rip(Entry::Symbol, 0), 0x1234).unwrap_err().contains("out of reach"));
    }

    #[test]
    fn far_data_is_reached_only_through_the_table() {
        let words = link(0x9000_0000, RelocationKind::Page(Entry::Got), 0x1234).unwrap();
        assert_eq!((words[0], words[1024]), (0xb000_0000, 0x1234));
        assert!(link(0x9000_0000, RelocationKind::Page(Entry::Symbol), 0x1234).unwrap_err().contains("out of reach"));
    }
}
