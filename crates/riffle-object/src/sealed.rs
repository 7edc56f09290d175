//! Objects for a cache: ELF on every system, with a seal that says what the code needs and shows any damage.
//!
//! The seal is the section `.riffle.seal`: a CRC-32 of the whole file, taken with those four bytes as zeros, and then lines of
//! text, each a key and a value. `format 1` is first; `system` and each `extension` say what the machine must be.
//! Whoever stored such an object must be able to load it with every later release.

use object::read::elf::ElfFile64;
use object::{LittleEndian, Object as _, ObjectSection as _, ObjectSymbol as _};
use object::{RelocationFlags, RelocationTarget, SectionFlags, SymbolSection, elf};

use crate::RelocationKind::{self, *};
use crate::{
    Architecture, Binding, Definition, Entry, Format, Place, Relocation, SectionKind, Symbol, SymbolId, SymbolKind,
    Unit,
};

const SEAL: &str = ".riffle.seal";
const FORMAT: &str = "format 1";
const CHECKSUM_BYTES: usize = 4;
const DAMAGED: &str = "the object is damaged, or `Jit::object` did not write it: compile it again";

/// What a machine must be, beyond its architecture.
#[derive(Default)]
pub struct Needs {
    pub system: String,
    pub extensions: Vec<String>,
}

type File<'a> = ElfFile64<'a, LittleEndian>;

/// Where the seal lies in a file.
fn seal_of(file: &File) -> Option<std::ops::Range<usize>> {
    let (start, size) = file.section_by_name(SEAL)?.file_range()?;
    Some(usize::try_from(start).ok()?..usize::try_from(start.checked_add(size)?).ok()?)
}

fn checksum(bytes: &[u8], at: usize) -> Option<[u8; CHECKSUM_BYTES]> {
    let mut hasher = crc32fast::Hasher::new();
    [bytes.get(..at)?, &[0; CHECKSUM_BYTES], bytes.get(at + CHECKSUM_BYTES..)?]
        .into_iter()
        .for_each(|part| hasher.update(part));
    Some(hasher.finalize().to_le_bytes())
}

impl Unit {
    pub fn into_sealed_object(mut self, needs: &Needs) -> Result<Vec<u8>, String> {
        crate::load::check(&self)?;
        let extensions: String = needs.extensions.iter().map(|name| format!("extension {name}\n")).collect();
        let text = format!("{FORMAT}\nsystem {}\n{extensions}", needs.system);
        self.add_private(Definition::new(
            SectionKind::Unloaded(SEAL),
            1,
            [&[0; CHECKSUM_BYTES], text.as_bytes()].concat(),
        ));
        // To a loader, only the kind of a section matters.
        for definition in &mut self.definitions {
            definition.section = definition.section.kind.into();
        }
        self.format = Format::Elf;
        let mut bytes = self.into_object()?;
        let at = File::parse(&bytes[..]).ok().and_then(|file| seal_of(&file)).ok_or(DAMAGED)?.start;
        let sum = checksum(&bytes, at).ok_or(DAMAGED)?;
        bytes[at..at + CHECKSUM_BYTES].copy_from_slice(&sum);
        Ok(bytes)
    }

    pub fn from_sealed_object(bytes: &[u8]) -> Result<(Unit, Needs), String> {
        let file = File::parse(bytes).map_err(|_| DAMAGED)?;
        let seal = seal_of(&file).ok_or(DAMAGED)?;
        let (sum, text) = bytes.get(seal.clone()).and_then(<[u8]>::split_first_chunk).ok_or(DAMAGED)?;
        if checksum(bytes, seal.start) != Some(*sum) {
            return Err(DAMAGED.into());
        }
        let mut lines = str::from_utf8(text).map_err(|_| DAMAGED)?.lines();
        if lines.next() != Some(FORMAT) {
            return Err("a later release of Riffle wrote the object: compile it again".into());
        }
        let mut needs = Needs::default();
        for (key, value) in lines.filter_map(|line| line.split_once(' ')) {
            match key {
                "system" => needs.system = value.into(),
                "extension" => needs.extensions.push(value.into()),
                _ => return Err(DAMAGED.into()),
            }
        }
        Ok((read_unit(&file).ok_or(DAMAGED)?, needs))
    }
}

/// Each section becomes a definition, and each symbol keeps its number.
fn read_unit(file: &File) -> Option<Unit> {
    let architecture = match file.architecture() {
        object::Architecture::Aarch64 => Architecture::Aarch64,
        object::Architecture::X86_64 => Architecture::X86_64,
        _ => return None,
    };
    let mut unit = Unit { architecture, ..Unit::default() };
    let loaded: Vec<_> = file.sections().filter_map(|section| Some((loaded_kind(&section)?, section))).collect();
    unit.add_label();
    for symbol in file.symbols() {
        let kind = if symbol.kind() == object::SymbolKind::Text { SymbolKind::Function } else { SymbolKind::Data };
        let binding = match symbol.is_global() {
            _ if symbol.is_weak() => Binding::Weak,
            true => Binding::Global,
            false => Binding::Local,
        };
        let (offset, size) = (symbol.address() as i64, symbol.size());
        let place = match symbol.section() {
            SymbolSection::Section(index) => (loaded.iter().position(|(_, section)| section.index() == index))
                .map_or(Place::Undefined, |definition| Place::Defined { definition, offset, size }),
            SymbolSection::Common => Place::Common { size, align: symbol.address().max(1) },
            _ => Place::Undefined,
        };
        unit.add_symbol(Symbol { place, ..Symbol::new(symbol.name().ok()?, kind, binding) });
    }
    let known = unit.symbols.len();
    for (index, (kind, section)) in loaded.iter().enumerate() {
        let bytes = section.data().ok()?.to_vec();
        let mut definition =
            Definition { size: section.size(), ..Definition::new(*kind, section.align().max(1), bytes) };
        for (offset, own) in section.relocations() {
            let (RelocationFlags::Elf { r_type }, RelocationTarget::Symbol(symbol)) = (own.flags(), own.target())
            else {
                return None;
            };
            // A difference is from its own place.
            let here = unit.add_label();
            unit.symbols[here.0].place = Place::Defined { definition: index, offset: offset as i64, size: 0 };
            let kind = kinds(here).find(|kind| kind.elf(architecture).is_some_and(|(own, _)| own == r_type))?;
            if symbol.0 >= known || offset.checked_add(kind.bytes() as u64)? > definition.bytes.len() as u64 {
                return None;
            }
            let addend = own.addend().wrapping_add(kind.bias(architecture));
            definition.relocations.push(Relocation { offset, kind, symbol: SymbolId(symbol.0), addend });
        }
        unit.definitions.push(definition);
    }
    Some(unit)
}

fn loaded_kind<'a>(section: &impl object::ObjectSection<'a>) -> Option<SectionKind> {
    let SectionFlags::Elf { sh_flags } = section.flags() else { return None };
    let has = |flag: u32| sh_flags & u64::from(flag) != 0;
    Some(match section.name().ok()? {
        _ if !has(elf::SHF_ALLOC) => return None,
        ".eh_frame" => SectionKind::Frames,
        ".data.rel.ro" => SectionKind::Relocated,
        _ if has(elf::SHF_EXECINSTR) => SectionKind::Text,
        _ if has(elf::SHF_WRITE) => SectionKind::Data,
        _ => SectionKind::ReadOnly,
    })
}

/// One kind for each type of ELF relocation that can be loaded.
fn kinds(here: SymbolId) -> impl Iterator<Item = RelocationKind> {
    let data = [Absolute(4), Absolute(8), Difference(here, 4), Difference(here, 8), Call, Jump];
    let x86 = [Rip(Entry::Got, 0), GotLoad, GotBranch];
    let arm = [Page(Entry::Symbol), Page(Entry::Got), Low12(Entry::Symbol), Access(Entry::Got, 3)];
    data.into_iter().chain(x86).chain(arm).chain((0..=4).map(|size| Access(Entry::Symbol, size)))
}
