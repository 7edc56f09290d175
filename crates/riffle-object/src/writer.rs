//! Object files. The `object` crate writes the containers; this file decides what goes in them.

use object::write::{self, Object, SymbolSection};
use object::{BinaryFormat, RelocationFlags, SectionFlags, SymbolFlags, SymbolScope, elf, macho};
use rustc_hash::FxHashMap;

use crate::load_commands::add_linker_options;
use crate::section::{Layout, Output, RETAIN};
use crate::{
    Architecture, Binding, Format, Place, Relocation, RelocationKind, Symbol, SymbolId, SymbolKind, Unit, Version,
    Visibility,
};

/// The addends that Mach-O can give an instruction: 24 bits, with a sign.
const MACHO_ADDENDS: std::ops::Range<i64> = -(1 << 23)..1 << 23;

impl Unit {
    /// The unit as a relocatable object.
    pub fn into_object(mut self) -> Result<Vec<u8>, String> {
        if self.format == Format::MachO {
            self.add_compact_unwind_table();
        }
        self.add_frame_table();
        self.add_line_tables().map_err(|error| format!("cannot write debug information: {error}"))?;
        let layout = self.lay_out()?;
        let binary = if self.format == Format::Elf { BinaryFormat::Elf } else { BinaryFormat::MachO };
        let architecture = match self.architecture {
            Architecture::Aarch64 => object::Architecture::Aarch64,
            Architecture::X86_64 => object::Architecture::X86_64,
        };
        let mut object = Object::new(binary, architecture, object::Endianness::Little);
        object.set_mangling(write::Mangling::None);
        let symbols = vec![None; self.symbols.len()];
        let mut writer = Writer { unit: &self, layout, object, sections: Vec::new(), symbols };
        writer.add_sections();
        for (index, needed) in self.needed_symbols()?.into_iter().enumerate() {
            if needed && (self.symbols[index].binding != Binding::Private || self.symbols[index].retained) {
                writer.symbol(SymbolId(index));
            }
        }
        writer.add_relocations()?;
        writer.finish()
    }
}

struct Writer<'a> {
    unit: &'a Unit,
    layout: Layout,
    object: Object<'a>,
    sections: Vec<write::SectionId>,
    symbols: Vec<Option<write::SymbolId>>,
}

fn local_symbol(name: &str, section: write::SectionId) -> write::Symbol {
    write::Symbol {
        name: name.into(),
        value: 0,
        size: 0,
        kind: object::SymbolKind::Label,
        scope: SymbolScope::Compilation,
        weak: false,
        section: SymbolSection::Section(section),
        flags: SymbolFlags::None,
    }
}

fn elf_flags(symbol: &Symbol) -> SymbolFlags<write::SectionId, write::SymbolId> {
    let kind = match symbol.kind {
        SymbolKind::ThreadLocal => elf::STT_TLS,
        _ if symbol.place == Place::Undefined => elf::STT_NOTYPE,
        SymbolKind::Function => elf::STT_FUNC,
        SymbolKind::Data => elf::STT_OBJECT,
    };
    let binding = match symbol.binding {
        Binding::Private | Binding::Local => elf::STB_LOCAL,
        Binding::Global => elf::STB_GLOBAL,
        Binding::Weak => elf::STB_WEAK,
    };
    let st_other = match symbol.visibility {
        Visibility::Default => elf::STV_DEFAULT,
        Visibility::Hidden => elf::STV_HIDDEN,
        Visibility::Protected => elf::STV_PROTECTED,
    };
    SymbolFlags::Elf { st_info: binding << 4 | kind, st_other }
}

fn macho_flags(symbol: &Symbol) -> SymbolFlags<write::SectionId, write::SymbolId> {
    let n_desc = match (symbol.place, symbol.binding) {
        (Place::Common { align, .. }, _) => (align.ilog2().min(15) as u16) << 8,
        (Place::Undefined, Binding::Weak) => macho::N_WEAK_REF,
        (_, Binding::Weak) => macho::N_WEAK_DEF,
        _ => 0,
    };
    let entry = if symbol.is_interior() { macho::N_ALT_ENTRY } else { 0 };
    SymbolFlags::MachO { n_desc: n_desc | entry | if symbol.retained { macho::N_NO_DEAD_STRIP } else { 0 } }
}

impl Writer<'_> {
    fn add_section(object: &mut Object, format: Format, output: &Output) -> write::SectionId {
        let (segment, name, flags) = if format == Format::Elf {
            let group = if output.comdat.is_some() { elf::SHF_GROUP } else { 0 };
            ("", &*output.name, SectionFlags::Elf { sh_flags: (output.flags | group).into() })
        } else {
            let mut parts = output.name.split(',').map(str::trim);
            (parts.next().unwrap_or(""), parts.next().unwrap_or(""), SectionFlags::MachO { flags: output.flags })
        };
        let kind = if output.is_zero {
            object::SectionKind::UninitializedData
        } else {
            object::SectionKind::Elf(output.elf_type.0)
        };
        let section = object.add_section(segment.into(), name.into(), kind);
        object.section_mut(section).flags = flags;
        // Arm's tools tell code from data by this mapping symbol.
        if format == Format::Elf && output.is_code && object.architecture() == object::Architecture::Aarch64 {
            object.add_symbol(local_symbol("$x", section));
        }
        section
    }

    fn add_sections(&mut self) {
        let unit = self.unit;
        if let (Format::Elf, Some(name)) = (unit.format, &unit.source_name) {
            self.object.add_file_symbol(name.replace('\0', "").into());
        }
        let room = |output: &Output| vec![0; if output.is_zero { 0 } else { output.size as usize }];
        let mut contents: Vec<_> = self.layout.sections.iter().map(room).collect();
        let mut ends = vec![0; contents.len()];
        for (definition, &(section, offset)) in unit.definitions.iter().zip(&self.layout.places) {
            if definition.function.is_some() {
                contents[section][ends[section]..offset as usize].fill(unit.architecture.code_padding());
            }
            ends[section] = (offset + definition.size) as usize;
            if !definition.bytes.is_empty() {
                contents[section][offset as usize..][..definition.bytes.len()].copy_from_slice(&definition.bytes);
            }
        }
        for (output, bytes) in self.layout.sections.iter().zip(contents) {
            let section = Self::add_section(&mut self.object, unit.format, output);
            if output.is_zero {
                self.object.append_section_bss(section, output.size, output.align);
            } else {
                self.object.set_section_data(section, bytes, output.align);
            }
            self.sections.push(section);
        }
    }

    /// The section and offset of a symbol that is defined here.
    fn position(&self, id: SymbolId) -> Option<(usize, i64)> {
        let Place::Defined { definition, offset, .. } = self.unit.symbols[id.0].place else { return None };
        let (section, start) = self.layout.places[definition];
        Some((section, offset.wrapping_add_unsigned(start)))
    }

    /// The file's symbol for one of ours, added on first use.
    fn symbol(&mut self, id: SymbolId) -> write::SymbolId {
        if let Some(known) = self.symbols[id.0] {
            return known;
        }
        let (symbol, format) = (&self.unit.symbols[id.0], self.unit.format);
        let (section, value, size) = match (symbol.place, self.position(id)) {
            (Place::Defined { size, .. }, Some((section, offset))) => {
                (SymbolSection::Section(self.sections[section]), offset as u64, size)
            }
            (Place::Common { size, .. }, _) if format == Format::MachO => (SymbolSection::Undefined, size, 0),
            (Place::Common { size, align }, _) => (SymbolSection::Common, align, size),
            _ => (SymbolSection::Undefined, 0, 0),
        };
        let name = match (symbol.binding, format) {
            (Binding::Private, Format::Elf) => format!(".L{}", id.0).into(),
            (Binding::Private, Format::MachO) => format!("l_{}", id.0).into(),
            _ => symbol.linker_name(format),
        };
        let scope = match (symbol.binding, symbol.visibility) {
            (Binding::Private | Binding::Local, _) => SymbolScope::Compilation,
            (_, Visibility::Hidden) if symbol.place != Place::Undefined => SymbolScope::Linkage,
            _ => SymbolScope::Dynamic,
        };
        let added = self.object.add_symbol(write::Symbol {
            name: name.into_owned().into(),
            value,
            size,
            kind: object::SymbolKind::Unknown,
            scope,
            weak: symbol.binding == Binding::Weak,
            section,
            flags: if format == Format::Elf { elf_flags(symbol) } else { macho_flags(symbol) },
        });
        *self.symbols[id.0].insert(added)
    }

    fn add_relocations(&mut self) -> Result<(), String> {
        let mut pending: Vec<_> = self.sections.iter().map(|_| Vec::new()).collect();
        let addresses = self.layout.macho_addresses();
        for (index, definition) in self.unit.definitions.iter().enumerate() {
            let (section, start) = self.layout.places[index];
            for relocation in &definition.relocations {
                let relocation = Relocation { offset: start + relocation.offset, ..*relocation };
                match self.unit.format {
                    Format::Elf => pending[section].extend(self.elf_relocation(section, relocation)?),
                    Format::MachO if self.layout.sections[section].flags & macho::S_ATTR_DEBUG != 0 => {
                        self.macho_debug_relocation(relocation, &addresses, &mut pending[section])?;
                    }
                    Format::MachO => self.macho_relocation(relocation, &mut pending[section])?,
                }
            }
        }
        for (&section, mut relocations) in self.sections.iter().zip(pending) {
            // Mach-O wants the last first. Given so, the two halves of a difference stay in their order.
            if self.unit.format == Format::MachO {
                relocations.reverse();
            }
            for relocation in relocations {
                self.object.add_relocation(section, relocation).map_err(|error| error.to_string())?;
            }
        }
        Ok(())
    }

    /// Gives none for a difference that is known already, and fills that in.
    fn elf_relocation(&mut self, section: usize, relocation: Relocation) -> Result<Option<write::Relocation>, String> {
        let Relocation { offset, kind, symbol, mut addend } = relocation;
        let (r_type, _) = kind.elf(self.unit.architecture).ok_or_else(|| kind.refusal(Format::Elf))?;
        addend = addend.wrapping_sub(kind.bias(self.unit.architecture));
        if let RelocationKind::Difference(minus, bytes) = kind {
            match (self.position(symbol), self.position(minus)) {
                (_, Some((home, from))) if home == section => addend = addend.wrapping_add(offset as i64 - from),
                (Some((one, to)), Some((other, from))) if one == other => {
                    let (value, bytes) = (addend.wrapping_add(to - from).to_le_bytes(), bytes.into());
                    let data = self.object.section_mut(self.sections[section]).data_mut();
                    data[offset as usize..][..bytes].copy_from_slice(&value[..bytes]);
                    return Ok(None);
                }
                _ => {
                    let name = &self.unit.symbols[minus.0].name;
                    return Err(format!("ELF cannot subtract the address of {name:?}, which is in another section"));
                }
            }
        }
        let is_private = self.unit.symbols[symbol.0].binding == Binding::Private;
        let symbol = match self.position(symbol) {
            Some((home, position)) if is_private && kind.needs_only_address() => {
                addend = addend.wrapping_add(position);
                self.object.section_symbol(self.sections[home])
            }
            _ => self.symbol(symbol),
        };
        Ok(Some(write::Relocation { offset, symbol, addend, flags: RelocationFlags::Elf { r_type } }))
    }

    /// Debuggers and `dsymutil` read a debug section without applying its relocations. So a field there holds the
    /// address within the object, and its relocation names a section.
    fn macho_debug_relocation(
        &mut self,
        relocation: Relocation,
        addresses: &[u64],
        out: &mut Vec<write::Relocation>,
    ) -> Result<(), String> {
        let Relocation { offset, kind, symbol, addend } = relocation;
        let (RelocationKind::Absolute(bytes), Some((home, position))) = (kind, self.position(symbol)) else {
            return self.macho_relocation(relocation, out);
        };
        out.push(write::Relocation {
            offset,
            symbol: self.object.section_symbol(self.sections[home]),
            addend: addend.wrapping_add(position).wrapping_add_unsigned(addresses[home]),
            flags: RelocationFlags::MachO {
                r_type: macho::ARM64_RELOC_UNSIGNED,
                r_pcrel: false,
                r_length: bytes.ilog2() as u8,
            },
        });
        Ok(())
    }

    fn macho_relocation(&mut self, relocation: Relocation, out: &mut Vec<write::Relocation>) -> Result<(), String> {
        let Relocation { offset, kind, symbol, addend } = relocation;
        let (r_type, r_pcrel, _) = kind.macho().ok_or_else(|| kind.refusal(Format::MachO))?;
        if r_type != macho::ARM64_RELOC_UNSIGNED && !MACHO_ADDENDS.contains(&addend) {
            let name = &self.unit.symbols[symbol.0].name;
            return Err(format!("Mach-O cannot refer to a place {addend} bytes from {name:?}"));
        }
        let mut add = |symbol, addend, r_type| {
            let flags = RelocationFlags::MachO { r_type, r_pcrel, r_length: kind.bytes().ilog2() as u8 };
            out.push(write::Relocation { offset, symbol: self.symbol(symbol), addend, flags });
        };
        add(symbol, addend, r_type);
        if let RelocationKind::Difference(minus, _) = kind {
            add(minus, 0, macho::ARM64_RELOC_SUBTRACTOR);
        }
        Ok(())
    }

    fn add_comdats(&mut self) {
        let mut groups: Vec<(&str, Vec<write::SectionId>)> = Vec::new();
        let mut indices = FxHashMap::default();
        for (output, &section) in self.layout.sections.iter().zip(&self.sections) {
            if let Some(name) = output.comdat.as_deref() {
                let index = *indices.entry(name).or_insert_with(|| {
                    groups.push((name, Vec::new()));
                    groups.len() - 1
                });
                groups[index].1.push(section);
            }
        }
        let mut signatures = vec![None; groups.len()];
        for (symbol, &written) in self.unit.symbols.iter().zip(&self.symbols) {
            if symbol.binding != Binding::Private
                && let Some(&index) = indices.get(&*symbol.name)
            {
                signatures[index] = written;
            }
        }
        for ((name, sections), signature) in groups.into_iter().zip(signatures) {
            let symbol = signature.unwrap_or_else(|| self.object.add_symbol(local_symbol(name, sections[0])));
            self.object.add_comdat(write::Comdat { kind: object::ComdatKind::Any, symbol, sections });
        }
    }

    fn finish(mut self) -> Result<Vec<u8>, String> {
        if self.unit.format == Format::Elf {
            self.add_comdats();
            if self.layout.sections.iter().any(|section| section.flags & RETAIN != 0) {
                self.object.flags = object::FileFlags::Elf { os_abi: elf::ELFOSABI_GNU, abi_version: 0, e_flags: 0 };
            }
            self.object.add_section(Vec::new(), b".note.GNU-stack".into(), object::SectionKind::Other);
        } else {
            let mut version = write::MachOBuildVersion::default();
            (version.platform, version.minos) = (macho::PLATFORM_MACOS, self.unit.oldest_macos.packed());
            version.sdk = self.unit.sdk.map_or(0, Version::packed);
            self.object.set_macho_build_version(version);
            self.object.set_subsections_via_symbols();
        }
        let mut file = self.object.write().map_err(|error| format!("cannot write the object: {error}"))?;
        if !self.unit.linker_options.is_empty() {
            add_linker_options(&mut file, &self.unit.linker_options)?;
        }
        Ok(file)
    }
}
