//! Debug information in assembly text. An assembler makes the line table from the `.loc` directives, but a debugger
//! finds that only through a compilation unit. This prints the unit that `lines.rs` writes into an object.

use std::fmt::{self, Write};

use gimli::constants::*;

use super::{Literal, Printer};
use crate::lines::{PRODUCER, dwarf_string};

/// The attributes of the unit's entry and of each function's, in the order in which they are printed.
const UNIT: [(DwAt, DwForm); 6] = [
    (DW_AT_producer, DW_FORM_string),
    (DW_AT_name, DW_FORM_string),
    (DW_AT_comp_dir, DW_FORM_string),
    (DW_AT_low_pc, DW_FORM_addr),
    (DW_AT_ranges, DW_FORM_sec_offset),
    (DW_AT_stmt_list, DW_FORM_sec_offset),
];
const FUNCTION: [(DwAt, DwForm); 5] = [
    (DW_AT_name, DW_FORM_string),
    (DW_AT_linkage_name, DW_FORM_string),
    (DW_AT_external, DW_FORM_flag_present),
    (DW_AT_low_pc, DW_FORM_addr),
    (DW_AT_high_pc, DW_FORM_data4),
];

impl Printer<'_> {
    /// The labels around the function that is the definition of this index, if it has debug information.
    pub(super) fn bounds(&self, index: usize) -> [String; 2] {
        ["begin", "end"].map(|end| format!("{}{index}_{end}", self.labels))
    }

    pub(super) fn compilation_unit(&mut self) -> fmt::Result {
        let unit = self.unit;
        let mut functions = Vec::new();
        for (index, definition) in unit.definitions.iter().enumerate() {
            if let Some(function) = &definition.function
                && let Some(name) = &function.source_name
            {
                functions.push(([name, &*unit.symbols[function.symbol.0].name], self.bounds(index)));
            }
        }
        if functions.is_empty() {
            return Ok(());
        }
        let abbreviations = self.debug_section("abbrev")?;
        self.abbreviation(1, DW_TAG_compile_unit, &UNIT)?;
        self.abbreviation(2, DW_TAG_subprogram, &FUNCTION)?;
        self.out += "\t.byte\t0\n";

        let ranges = self.debug_section("ranges")?;
        functions.iter().try_for_each(|(_, [begin, end])| writeln!(self.out, "\t.quad\t{begin}, {end}"))?;
        self.out += "\t.quad\t0, 0\n";

        let lines = self.debug_section("line")?;
        self.debug_section("info")?;
        let [first, last] = ["first", "last"].map(|end| format!("{}0_{end}", self.labels));
        // The length, the version, the abbreviations and the size of an address; then the unit's entry.
        writeln!(self.out, "\t.long\t{last}-{first}\n{first}:\n\t.short\t4\n\t.long\t{abbreviations}\n\t.byte\t8, 1")?;
        self.strings(&[PRODUCER, &unit.files[0].name, &unit.files[0].directory])?;
        writeln!(self.out, "\t.quad\t0\n\t.long\t{ranges}, {lines}")?;
        for (names, [begin, end]) in functions {
            self.out += "\t.byte\t2\n";
            self.strings(&names)?;
            writeln!(self.out, "\t.quad\t{begin}\n\t.long\t{end}-{begin}")?;
        }
        writeln!(self.out, "\t.byte\t0\n{last}:")
    }

    /// Starts a section, and returns how other sections refer to its start.
    fn debug_section(&mut self, name: &str) -> Result<String, fmt::Error> {
        if !self.is_elf() {
            // Mach-O's linkers do not join debug sections, so an offset into one is final.
            writeln!(self.out, "\n\t.section\t__DWARF,__debug_{name},regular,debug")?;
            return Ok("0".into());
        }
        let label = format!("{}0_{name}", self.labels);
        writeln!(self.out, "\n\t.section\t.debug_{name},\"\",@progbits\n{label}:")?;
        Ok(label)
    }

    fn abbreviation(&mut self, code: u8, tag: DwTag, attributes: &[(DwAt, DwForm)]) -> fmt::Result {
        let has_children = u8::from(tag == DW_TAG_compile_unit);
        write!(self.out, "\t.uleb128\t{code}, {}, {has_children}", tag.0)?;
        attributes.iter().try_for_each(|(name, form)| write!(self.out, ", {}, {}", name.0, form.0))?;
        writeln!(self.out, ", 0, 0")
    }

    fn strings(&mut self, texts: &[&str]) -> fmt::Result {
        texts.iter().try_for_each(|text| writeln!(self.out, "\t.asciz\t{}", Literal(&dwarf_string(text))))
    }
}
