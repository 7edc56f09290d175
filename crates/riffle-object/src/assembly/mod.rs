//! Assembly text, in the dialect of the unit's format. Assembling it gives the code and data of the object file.

mod debug;
mod pasted;

use std::fmt::{self, Write};
use std::iter::from_fn;
use std::ops::Range;

use object::elf;
use rustc_hash::FxHashSet;

pub use self::pasted::{AssemblyText, Pasted, Piece};
use crate::frames::{INDIRECT, RELATIVE};
use crate::section::{Output, RETAIN, is_name_byte};
use crate::{
    Architecture, Binding, Definition, Format, Frame, FrameRule, Function, Place, Relocation, RelocationKind, Symbol,
};
use crate::{SymbolId, SymbolKind, Unit, Visibility};

/// Stands in a listing for the operand of a relocation, whose spelling depends on the object format.
pub const SYMBOL_PLACEHOLDER: &str = "?";
/// Stands in a listing for what makes a label's name unique in the unit.
pub const LABEL_PLACEHOLDER: &str = "@";

const BYTES_PER_LINE: usize = 16;
/// The ELF sections that an assembler always has, each with a directive of its name.
const USUAL_SECTIONS: [&str; 3] = [".text", ".data", ".bss"];
/// Those that it makes by itself, or for the directives that are printed here.
const IMPLIED_SECTIONS: [&str; 9] = [
    ".eh_frame",
    ".debug_abbrev",
    ".debug_info",
    ".debug_line",
    ".debug_ranges",
    ".note.GNU-stack",
    ".symtab",
    ".strtab",
    ".shstrtab",
];
/// The sections whose flags it will not change.
const FIXED_FLAGS: [(&str, &str); 5] =
    [(".text", "ax"), (".rodata", "a"), (".data", "aw"), (".tdata", "awT"), (".bss", "aw")];

impl Unit {
    pub fn to_assembly(&self) -> Result<AssemblyText, String> {
        let (layout, needed) = (self.lay_out()?, self.needed_symbols()?);
        let mut printer = Printer::new(self, &needed)?;
        // To an ELF assembler, a section's name is a symbol.
        let sections: FxHashSet<_> = layout
            .sections
            .iter()
            .map(|section| &*section.name)
            .chain(USUAL_SECTIONS)
            .chain(IMPLIED_SECTIONS)
            .collect();
        let is_named = |entry: &(&Symbol, &bool)| *entry.1 && entry.0.binding != Binding::Private;
        let mut names = self.symbols.iter().zip(&needed).filter(is_named).map(|entry| entry.0.linker_name(self.format));
        if let Some(name) = names.find(|name| sections.contains(&**name)) {
            return Err(unspeakable(&name));
        }
        let mut residents = vec![Vec::new(); self.definitions.len()];
        for (index, symbol) in self.symbols.iter().enumerate() {
            if let Place::Defined { definition, .. } = symbol.place {
                residents[definition].push(SymbolId(index));
            }
        }
        let directives: Result<Vec<_>, _> = layout.sections.iter().map(|section| printer.section(section)).collect();
        let directives = directives?;
        let mut print = || {
            printer.header()?;
            printer.paste(self.assembly.iter(), "")?;
            let mut current = None;
            for (index, &(section, _)) in layout.places.iter().enumerate() {
                printer.out.push('\n');
                if current.replace(section) != Some(section) {
                    writeln!(printer.out, "\t{}", directives[section])?;
                }
                printer.definition(index, &residents[index])?;
            }
            printer.compilation_unit()?;
            printer.footer(&needed)
        };
        print().map_err(|fmt::Error| format!("a relocation does not exist in the {:?} format", self.format))?;
        Ok(AssemblyText { text: printer.out, origins: printer.origins })
    }
}

/// Whether an AArch64 assembler could take the word for a register or a keyword of an operand.
fn is_reserved(name: &str) -> bool {
    const WORDS: [&str; 14] =
        ["sp", "wsp", "xzr", "wzr", "fp", "lr", "ip0", "ip1", "lsl", "lsr", "asr", "ror", "msl", "mul"];
    let stem = name.split('.').next().unwrap_or(name).to_ascii_lowercase();
    let is_register = stem.len() > 1 && stem[1..].parse::<u8>().is_ok();
    is_register || WORDS.contains(&&*stem) || stem.len() == 4 && &stem[1..3] == "xt"
}

fn unspeakable(name: &str) -> String {
    format!("assembly text cannot hold the name {name:?}: ask for an object file instead")
}

/// A symbol's or section's name, in quotes unless it is a plain word.
fn spelled(name: &str, architecture: Architecture) -> Result<String, String> {
    let starts_well = name.starts_with(|first: char| !first.is_ascii_digit());
    let is_reserved = architecture == Architecture::Aarch64 && is_reserved(name);
    if name.is_empty() || name == "." || name.contains(|c: char| c.is_ascii_control()) {
        Err(unspeakable(name))
    } else if starts_well && name.bytes().all(is_name_byte) && !is_reserved {
        Ok(name.into())
    } else {
        Ok(format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\"")))
    }
}

/// Bytes as a string literal.
struct Literal<'a>(&'a [u8]);

impl fmt::Display for Literal<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for &byte in self.0 {
            match byte {
                b'"' | b'\\' => write!(f, "\\{}", byte as char)?,
                b'\n' => f.write_str("\\n")?,
                b' '..=b'~' => f.write_char(byte as char)?,
                _ => write!(f, "\\{byte:03o}")?,
            }
        }
        f.write_char('"')
    }
}

struct Printer<'a> {
    unit: &'a Unit,
    /// Starts the names that an assembler keeps to itself. A digit follows it in each that is made up here.
    labels: &'static str,
    names: Vec<String>,
    out: String,
    origins: Vec<(Range<usize>, u32)>,
}

impl<'a> Printer<'a> {
    fn new(unit: &'a Unit, needed: &[bool]) -> Result<Printer<'a>, String> {
        // Mach-O's relocations need a real symbol, which only the linker then drops.
        let (labels, private) = if unit.format == Format::Elf { (".L", ".L") } else { ("L", "l_") };
        let spelled = |name: &str| spelled(name, unit.architecture);
        let name = |(index, symbol): (usize, &Symbol)| {
            let name = symbol.linker_name(unit.format);
            match symbol.binding {
                Binding::Private if spelled(&symbol.name).is_ok_and(|word| !word.starts_with('"')) => {
                    Ok(format!("{private}{}", symbol.name))
                }
                Binding::Private if unit.floating_label(SymbolId(index)).is_some() => Ok(format!("{labels}{index}")),
                Binding::Private => Ok(format!("{private}{index}")),
                _ if !needed[index] => Ok(spelled(&name).unwrap_or_default()),
                _ if name.starts_with(labels) || name.starts_with(private) => Err(unspeakable(&name)),
                _ => spelled(&name),
            }
        };
        let names = unit.symbols.iter().enumerate().map(name).collect::<Result<_, _>>()?;
        Ok(Printer { unit, labels, names, out: String::new(), origins: Vec::new() })
    }

    fn is_elf(&self) -> bool {
        self.unit.format == Format::Elf
    }

    fn section(&self, section: &Output) -> Result<String, String> {
        if !self.is_elf() {
            return Ok(format!(".section\t{}", section.name));
        }
        let letters = [
            (elf::SHF_ALLOC, 'a'),
            (elf::SHF_WRITE, 'w'),
            (elf::SHF_EXECINSTR, 'x'),
            (elf::SHF_TLS, 'T'),
            (elf::SHF_EXCLUDE, 'e'),
            (RETAIN, 'R'),
        ];
        let flags: String = letters.iter().filter(|flag| section.flags & flag.0 != 0).map(|flag| flag.1).collect();
        // Assemblers differ on whether a section's name has escapes.
        if section.name.contains(['"', '\\']) {
            return Err(unspeakable(&section.name));
        }
        let changes_flags = |&(name, usual): &(&str, &str)| {
            section.name == name && flags.contains(|flag| flag != 'R' && !usual.contains(flag))
        };
        if section.comdat.is_none() && FIXED_FLAGS.iter().any(changes_flags) {
            return Err(format!(
                "assembly text cannot give the section {:?} the flags {flags:?}: ask for an object file instead",
                section.name
            ));
        }
        let spelled = |name| spelled(name, self.unit.architecture);
        let (name, kind) = (spelled(&section.name)?, section.elf_type.1);
        Ok(match &section.comdat {
            Some(group) => format!(".section\t{name},\"{flags}G\",@{kind},{},comdat", spelled(group)?),
            None if USUAL_SECTIONS.contains(&&*name) => name,
            None => format!(".section\t{name},\"{flags}\",@{kind}"),
        })
    }

    fn header(&mut self) -> fmt::Result {
        if !self.is_elf() {
            let sdk = self.unit.sdk.map(|sdk| format!(" sdk_version {sdk}")).unwrap_or_default();
            writeln!(self.out, "\t.build_version macos, {}{sdk}", self.unit.oldest_macos)?;
        }
        for words in &self.unit.linker_options {
            let words: Vec<_> = words.iter().map(|word| Literal(word.as_bytes()).to_string()).collect();
            writeln!(self.out, "\t.linker_option {}", words.join(", "))?;
        }
        self.architecture()?;
        if self.is_elf()
            && let Some(name) = &self.unit.source_name
        {
            writeln!(self.out, "\t.file\t{}", Literal(name.as_bytes()))?;
        }
        for (index, file) in self.unit.files.iter().enumerate() {
            let is_whole = file.name.starts_with('/') || file.directory.is_empty();
            let path = if is_whole { file.name.clone() } else { format!("{}/{}", file.directory, file.name) };
            writeln!(self.out, "\t.file\t{} {}", index + 1, Literal(path.as_bytes()))?;
        }
        Ok(())
    }

    fn architecture(&mut self) -> fmt::Result {
        self.unit.extensions.iter().try_for_each(|extensions| writeln!(self.out, "\t.arch\t{extensions}"))
    }

    fn footer(&mut self, needed: &[bool]) -> fmt::Result {
        for (index, symbol) in self.unit.symbols.iter().enumerate() {
            match symbol.place {
                Place::Undefined if needed[index] => self.declare(SymbolId(index))?,
                Place::Common { size, align } => {
                    self.declare(SymbolId(index))?;
                    let align = if self.is_elf() { align } else { align.ilog2().into() };
                    writeln!(self.out, "\t.comm\t{},{size},{align}", self.names[index])?;
                }
                _ => {}
            }
        }
        let last = if self.is_elf() { ".section\t.note.GNU-stack,\"\",@progbits" } else { ".subsections_via_symbols" };
        writeln!(self.out, "\n\t{last}")
    }

    /// The directives that give a symbol its binding, visibility and type.
    fn declare(&mut self, id: SymbolId) -> fmt::Result {
        let (symbol, name, is_elf) = (&self.unit.symbols[id.0], &self.names[id.0], self.is_elf());
        let is_defined = matches!(symbol.place, Place::Defined { .. });
        let binding: &[&str] = match symbol.binding {
            Binding::Global if is_defined => &[".globl"],
            Binding::Weak if is_elf => &[".weak"],
            Binding::Weak if is_defined => &[".globl", ".weak_definition"],
            Binding::Weak => &[".weak_reference"],
            _ => &[],
        };
        let visibility = match symbol.visibility {
            Visibility::Hidden if is_elf => Some(".hidden"),
            Visibility::Hidden if symbol.place != Place::Undefined => Some(".private_extern"),
            Visibility::Protected if is_elf => Some(".protected"),
            _ => None,
        };
        let entry = (!is_elf && symbol.is_interior()).then_some(".alt_entry");
        let retention = (!is_elf && symbol.retained).then_some(".no_dead_strip");
        for directive in binding.iter().copied().chain(visibility).chain(entry).chain(retention) {
            writeln!(self.out, "\t{directive}\t{name}")?;
        }
        if is_elf && is_defined && symbol.binding != Binding::Private {
            let kind = if symbol.kind == SymbolKind::Function { "function" } else { "object" };
            writeln!(self.out, "\t.type\t{name},@{kind}")?;
        }
        Ok(())
    }

    fn definition(&mut self, index: usize, residents: &[SymbolId]) -> fmt::Result {
        let definition = &self.unit.definitions[index];
        let extent = |id: SymbolId| match self.unit.symbols[id.0].place {
            Place::Defined { offset, size, .. } => (offset, size),
            _ => (0, 0),
        };
        let mut floating: Vec<_> =
            residents.iter().filter_map(|&id| Some((self.unit.floating_label(id)?, id))).collect();
        floating.sort_by_key(|&(offset, _)| offset);
        let fixed = residents.iter().filter(|&&id| self.unit.floating_label(id).is_none());
        let residents: Vec<_> = fixed.map(|&id| (id, extent(id))).collect();
        residents.iter().try_for_each(|resident| self.declare(resident.0))?;
        if definition.align > 1 {
            let padding = if definition.function.is_some() { self.unit.architecture.code_padding() } else { 0 };
            let fill = if padding == 0 { String::new() } else { format!(", {padding:#x}") };
            writeln!(self.out, "\t.p2align\t{}{fill}", definition.align.ilog2())?;
        }
        for &(id, (offset, _)) in &residents {
            match offset {
                0 => writeln!(self.out, "{}:", self.names[id.0])?,
                _ => writeln!(self.out, "\t.set\t{}, .{offset:+}", self.names[id.0])?,
            }
        }
        match &definition.function {
            Some(function) => self.function(index, definition, function, &floating)?,
            None => self.data(definition)?,
        }
        let is_final =
            definition.function.as_ref().is_none_or(|function| function.has_final_offsets(self.unit.architecture));
        for (id, (_, size)) in residents {
            if self.is_elf() && self.unit.symbols[id.0].binding != Binding::Private {
                let name = &self.names[id.0];
                let size = if is_final { size.to_string() } else { format!(".-{name}") };
                writeln!(self.out, "\t.size\t{name}, {size}")?;
            }
        }
        Ok(())
    }

    fn operand(&self, relocation: &Relocation) -> Result<String, fmt::Error> {
        let (name, kind) = (&self.names[relocation.symbol.0], relocation.kind);
        let mut text = kind.operand(name, self.unit.architecture, self.unit.format).ok_or(fmt::Error)?;
        if let RelocationKind::Difference(minus, _) = kind {
            write!(text, "-{}", self.names[minus.0])?;
        }
        if relocation.addend != 0 {
            write!(text, "{:+}", relocation.addend)?;
        }
        Ok(text)
    }

    /// `floating` has the labels that stand among the instructions, in order of offset.
    fn function(
        &mut self,
        index: usize,
        definition: &Definition,
        function: &Function,
        floating: &[(u32, SymbolId)],
    ) -> fmt::Result {
        let labels = format!("{}{index}_", self.labels);
        let mut rules = function.frame.iter().flat_map(|frame| &frame.rules).peekable();
        let (mut lines, mut relocations) = (function.lines.iter().peekable(), definition.relocations.iter().peekable());
        let (mut pasted, mut floating) = (function.pasted.iter().peekable(), floating.iter().peekable());
        let mut advance = |printer: &mut Self, offset: u32| {
            printer.paste(from_fn(|| pasted.next_if(|pasted| pasted.offset <= offset)), "\t")?;
            from_fn(|| floating.next_if(|label| label.0 <= offset))
                .try_for_each(|(_, label)| writeln!(printer.out, "{}:", printer.names[label.0]))
        };
        let bounds = function.source_name.as_ref().map(|_| self.bounds(index));
        bounds.iter().try_for_each(|[begin, _]| writeln!(self.out, "{begin}:"))?;
        function.frame.iter().try_for_each(|frame| self.start_frame(frame))?;
        let ends = function.listing.iter().skip(1).map(|next| next.0.into()).chain([definition.size]);
        for (&(offset, ref text), end) in function.listing.iter().zip(ends) {
            advance(self, offset)?;
            while let Some(&(_, rule)) = rules.next_if(|rule| rule.0 <= offset) {
                self.frame_rule(rule)?;
            }
            if let Some(line) = lines.next_if(|line| line.offset <= offset) {
                writeln!(self.out, "\t.loc\t{} {} {}", line.file + 1, line.line, line.column)?;
            }
            let mut text = text.replace(LABEL_PLACEHOLDER, &labels);
            if let Some(relocation) = relocations.next_if(|relocation| relocation.offset < end) {
                let operand = self.operand(relocation)?;
                if relocation.kind == RelocationKind::DescriptorCall && self.unit.architecture == Architecture::Aarch64
                {
                    writeln!(self.out, "\t.tlsdesccall\t{operand}")?;
                }
                text = text.replace(SYMBOL_PLACEHOLDER, &operand);
            }
            writeln!(self.out, "{text}")?;
        }
        advance(self, u32::MAX)?;
        bounds.iter().try_for_each(|[_, end]| writeln!(self.out, "{end}:"))?;
        if function.frame.is_some() {
            self.out.push_str("\t.cfi_endproc\n");
        }
        Ok(())
    }

    fn start_frame(&mut self, frame: &Frame) -> fmt::Result {
        self.out.push_str(if frame.b_key { "\t.cfi_startproc\n\t.cfi_b_key_frame\n" } else { "\t.cfi_startproc\n" });
        if let Some((personality, table)) = frame.handler {
            let encoding = if self.is_elf() { RELATIVE } else { gimli::DW_EH_PE_pcrel.0 };
            writeln!(self.out, "\t.cfi_personality {INDIRECT}, {}", self.names[personality.0])?;
            writeln!(self.out, "\t.cfi_lsda {encoding}, {}", self.names[table.0])?;
        }
        Ok(())
    }

    fn frame_rule(&mut self, rule: FrameRule) -> fmt::Result {
        match rule {
            FrameRule::Cfa(reg, offset) => writeln!(self.out, "\t.cfi_def_cfa {reg}, {offset}"),
            FrameRule::Saved(reg, below) => writeln!(self.out, "\t.cfi_offset {reg}, -{below}"),
            FrameRule::Restored(reg) => writeln!(self.out, "\t.cfi_restore {reg}"),
            FrameRule::ToggleSigned => writeln!(self.out, "\t.cfi_negate_ra_state"),
        }
    }

    fn data(&mut self, definition: &Definition) -> fmt::Result {
        let mut position = 0;
        for relocation in &definition.relocations {
            self.bytes(definition, position, relocation.offset)?;
            let directive = if relocation.kind.bytes() == 8 { ".quad" } else { ".long" };
            writeln!(self.out, "\t{directive}\t{}", self.operand(relocation)?)?;
            position = relocation.offset + relocation.kind.bytes() as u64;
        }
        self.bytes(definition, position, definition.size)
    }

    fn bytes(&mut self, definition: &Definition, start: u64, end: u64) -> fmt::Result {
        let bytes = definition.bytes.get(start as usize..definition.bytes.len().min(end as usize)).unwrap_or(&[]);
        let text = bytes.strip_suffix(&[0]).unwrap_or(bytes);
        let mut zeros = 0;
        if text.len() > 1 && definition.align < 4 && text.iter().all(|byte| matches!(byte, b'\t' | b'\n' | b' '..=b'~'))
        {
            writeln!(self.out, "\t.ascii\t{}", Literal(bytes))?;
        } else {
            for line in bytes.chunks(BYTES_PER_LINE) {
                if line.iter().all(|&byte| byte == 0) {
                    zeros += line.len() as u64;
                    continue;
                }
                self.zeros(std::mem::take(&mut zeros))?;
                let numbers: Vec<_> = line.iter().map(u8::to_string).collect();
                writeln!(self.out, "\t.byte\t{}", numbers.join(", "))?;
            }
        }
        self.zeros(zeros + end - start - bytes.len() as u64)
    }

    fn zeros(&mut self, count: u64) -> fmt::Result {
        if count == 0 { Ok(()) } else { writeln!(self.out, "\t.zero\t{count}") }
    }
}
