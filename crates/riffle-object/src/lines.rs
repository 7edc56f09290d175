//! DWARF line tables, with just enough of a compilation unit for a debugger to find them and name each function.

use gimli::write::{self, Address, AttributeValue, DwarfUnit, EndianVec, LineProgram, LineString, RelocationTarget};
use gimli::{LittleEndian, constants as dw};

use crate::{Definition, Format, Relocation, RelocationKind, SectionKind, SymbolId, Unit};

pub(crate) const PRODUCER: &str = concat!("riffle ", env!("CARGO_PKG_VERSION"));

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceFile {
    pub directory: String,
    pub name: String,
}

/// The source of the instructions from an offset on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line {
    pub offset: u32,
    /// An index into `Unit::files`.
    pub file: usize,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone)]
struct DebugSection {
    bytes: EndianVec<LittleEndian>,
    relocations: Vec<write::Relocation>,
}

impl write::RelocateWriter for DebugSection {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: write::Relocation) {
        self.relocations.push(relocation);
    }
}

/// The text as DWARF can hold it: without NULs, and not empty.
pub(crate) fn dwarf_string(text: &str) -> Vec<u8> {
    let bytes: Vec<u8> = text.bytes().filter(|&byte| byte != 0).collect();
    if bytes.is_empty() { b".".into() } else { bytes }
}

impl Unit {
    fn describe(&self, starts: &[SymbolId]) -> DwarfUnit {
        let encoding = gimli::Encoding { format: gimli::Format::Dwarf32, version: 4, address_size: 8 };
        let (main, string) = (&self.files[0], |text: &str| LineString::String(dwarf_string(text)));
        let minimum_instruction_length = self.architecture.instruction_alignment();
        let steps = gimli::LineEncoding { minimum_instruction_length, ..Default::default() };
        let mut program = LineProgram::new(encoding, steps, string(&main.directory), None, string(&main.name), None);
        let add_file = |file: &SourceFile| {
            let directory = program.add_directory(string(&file.directory));
            program.add_file(string(&file.name), directory, None)
        };
        let files: Vec<_> = self.files.iter().map(add_file).collect();

        let attribute = |text: &str| AttributeValue::String(dwarf_string(text));
        let mut dwarf = DwarfUnit::new(encoding);
        let (root, mut ranges) = (dwarf.unit.root(), Vec::new());
        for ((definition, function), start) in self.functions().zip(starts) {
            let (Some(name), length) = (&function.source_name, definition.size) else { continue };
            let begin = Address::Symbol { symbol: start.0, addend: 0 };
            program.begin_sequence(Some(begin));
            for line in &function.lines {
                let row = program.row();
                (row.address_offset, row.file) = (line.offset.into(), files[line.file]);
                (row.line, row.column) = (line.line.into(), line.column.into());
                program.generate_row();
            }
            program.end_sequence(length);
            ranges.push(write::Range::StartLength { begin, length });

            let entry = dwarf.unit.add(root, dw::DW_TAG_subprogram);
            let entry = dwarf.unit.get_mut(entry);
            entry.set(dw::DW_AT_name, attribute(name));
            entry.set(dw::DW_AT_linkage_name, attribute(&self.symbols[function.symbol.0].name));
            entry.set(dw::DW_AT_external, AttributeValue::FlagPresent);
            entry.set(dw::DW_AT_low_pc, AttributeValue::Address(begin));
            entry.set(dw::DW_AT_high_pc, AttributeValue::Udata(length));
        }
        dwarf.unit.line_program = program;
        let ranges = dwarf.unit.ranges.add(write::RangeList(ranges));
        let root = dwarf.unit.get_mut(root);
        root.set(dw::DW_AT_producer, attribute(PRODUCER));
        root.set(dw::DW_AT_name, attribute(&main.name));
        root.set(dw::DW_AT_comp_dir, attribute(&main.directory));
        root.set(dw::DW_AT_low_pc, AttributeValue::Address(Address::Constant(0)));
        root.set(dw::DW_AT_ranges, AttributeValue::RangeListRef(ranges));
        dwarf
    }

    pub(crate) fn add_line_tables(&mut self) -> write::Result<()> {
        if self.files.is_empty() || self.functions().all(|(_, function)| function.source_name.is_none()) {
            return Ok(());
        }
        let starts = self.function_starts();
        let mut sections =
            write::Sections::new(DebugSection { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() });
        self.describe(&starts).write(&mut sections)?;

        let mut labels = rustc_hash::FxHashMap::default();
        sections.for_each(|id, section| {
            let mut definition = Definition::new(SectionKind::Debug(id.name()), 1, section.bytes.slice().into());
            for &write::Relocation { offset, size, target, addend, .. } in &section.relocations {
                let symbol = match target {
                    RelocationTarget::Symbol(symbol) => SymbolId(symbol),
                    // Mach-O's linkers do not join debug sections, so an offset into one is final.
                    RelocationTarget::Section(_) if self.format == Format::MachO => {
                        definition.bytes[offset..][..size.into()].copy_from_slice(&addend.to_le_bytes()[..size.into()]);
                        continue;
                    }
                    RelocationTarget::Section(id) => *labels.entry(id).or_insert_with(|| self.add_label()),
                };
                let kind = RelocationKind::Absolute(size);
                definition.relocations.push(Relocation { offset: offset as u64, kind, symbol, addend });
            }
            definition.relocations.sort_by_key(|relocation| relocation.offset);
            if definition.size > 0 {
                let label = *labels.entry(id).or_insert_with(|| self.add_label());
                self.define(label, definition);
            }
            Ok(())
        })
    }
}
