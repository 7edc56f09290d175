//! Sections: what a definition asks for, and the sections of the file that those requests add up to.

use std::borrow::Cow;
use std::sync::Arc;

use object::{elf, macho};
use rustc_hash::FxHashMap;

use crate::notes::{LIBRARIES, LINKER_OPTIONS};
use crate::{Format, Place, Unit};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Section {
    pub kind: SectionKind,
    /// Chosen by the program, in place of the kind's usual name.
    pub name: Option<Box<str>>,
    pub group: Option<Group>,
}

/// A set of ELF sections that the linker keeps or drops together. Mach-O has none, and relies on weak symbols.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Group {
    pub name: Arc<str>,
    /// Whether the linker keeps only one group of this name. If not, these are just sections of their own.
    pub deduplicate: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SectionKind {
    Text,
    ReadOnly,
    /// Written only by the dynamic linker.
    Relocated,
    Data,
    Zero,
    ThreadData,
    ThreadZero,
    ThreadVariables,
    /// Function pointers with a priority, the lowest first.
    Constructors(u16),
    Destructors(u16),
    Exceptions,
    Frames,
    Properties,
    /// A DWARF section, by its ELF name.
    Debug(&'static str),
    /// A section for the linker or another tool to read, by its name in the unit's format.
    Unloaded(&'static str),
}

impl From<SectionKind> for Section {
    fn from(kind: SectionKind) -> Section {
        Section { kind, name: None, group: None }
    }
}

const READ: u32 = elf::SHF_ALLOC;
const WRITE: u32 = elf::SHF_ALLOC | elf::SHF_WRITE;

impl SectionKind {
    pub fn is_thread_local(self) -> bool {
        matches!(self, SectionKind::ThreadData | SectionKind::ThreadZero)
    }

    /// The name and flags in ELF.
    fn elf(self) -> (&'static str, u32) {
        match self {
            SectionKind::Text => (".text", READ | elf::SHF_EXECINSTR),
            SectionKind::ReadOnly => (".rodata", READ),
            SectionKind::Relocated => (".data.rel.ro", WRITE),
            SectionKind::Data | SectionKind::ThreadVariables => (".data", WRITE),
            SectionKind::Zero => (".bss", WRITE),
            SectionKind::ThreadData => (".tdata", WRITE | elf::SHF_TLS),
            SectionKind::ThreadZero => (".tbss", WRITE | elf::SHF_TLS),
            SectionKind::Constructors(_) => (".init_array", WRITE),
            SectionKind::Destructors(_) => (".fini_array", WRITE),
            SectionKind::Exceptions => (".gcc_except_table", READ),
            SectionKind::Frames => (".eh_frame", READ),
            SectionKind::Properties => (".note.gnu.property", READ),
            SectionKind::Debug(name) | SectionKind::Unloaded(name) => (name, 0),
        }
    }

    /// The section in Mach-O, as an assembler's `.section` takes it.
    fn macho(self) -> Cow<'static, str> {
        Cow::Borrowed(match self {
            SectionKind::Text => "__TEXT,__text,regular,pure_instructions",
            SectionKind::ReadOnly | SectionKind::Properties => "__TEXT,__const",
            SectionKind::Relocated => "__DATA,__const",
            SectionKind::Data => "__DATA,__data",
            SectionKind::Zero => "__DATA,__bss,zerofill",
            SectionKind::ThreadData => "__DATA,__thread_data,thread_local_regular",
            SectionKind::ThreadZero => "__DATA,__thread_bss,thread_local_zerofill",
            SectionKind::ThreadVariables => "__DATA,__thread_vars,thread_local_variables",
            SectionKind::Constructors(_) => "__DATA,__mod_init_func,mod_init_funcs",
            SectionKind::Destructors(_) => "__DATA,__mod_term_func,mod_term_funcs",
            SectionKind::Exceptions => "__TEXT,__gcc_except_tab",
            SectionKind::Frames => "__TEXT,__eh_frame,coalesced,no_toc+strip_static_syms+live_support",
            SectionKind::Unloaded(name) => name,
            SectionKind::Debug(name) => return format!("__DWARF,__{},regular,debug", &name[1..]).into(),
        })
    }
}

/// The ELF sections whose name decides their type, with the flags that they must have and the assembler's word.
/// GNU's assembler knows LLVM's own types only by number.
const ELF_TYPES: [(&str, u32, u32, &str); 8] = [
    (".bss", elf::SHT_NOBITS, WRITE, "nobits"),
    (".tbss", elf::SHT_NOBITS, WRITE | elf::SHF_TLS, "nobits"),
    (".init_array", elf::SHT_INIT_ARRAY, WRITE, "init_array"),
    (".fini_array", elf::SHT_FINI_ARRAY, WRITE, "fini_array"),
    (".preinit_array", elf::SHT_PREINIT_ARRAY, WRITE, "preinit_array"),
    (".note", elf::SHT_NOTE, 0, "note"),
    (LINKER_OPTIONS, 0x6fff_4c01, elf::SHF_EXCLUDE, "0x6fff4c01"),
    (LIBRARIES, 0x6fff_4c04, 0, "0x6fff4c04"),
];

const MACHO_WORDS: [(&str, u32); 17] = [
    ("regular", macho::S_REGULAR),
    ("zerofill", macho::S_ZEROFILL),
    ("cstring_literals", macho::S_CSTRING_LITERALS),
    ("literal_pointers", macho::S_LITERAL_POINTERS),
    ("mod_init_funcs", macho::S_MOD_INIT_FUNC_POINTERS),
    ("mod_term_funcs", macho::S_MOD_TERM_FUNC_POINTERS),
    ("coalesced", macho::S_COALESCED),
    ("thread_local_regular", macho::S_THREAD_LOCAL_REGULAR),
    ("thread_local_zerofill", macho::S_THREAD_LOCAL_ZEROFILL),
    ("thread_local_variables", macho::S_THREAD_LOCAL_VARIABLES),
    ("pure_instructions", macho::S_ATTR_PURE_INSTRUCTIONS | macho::S_ATTR_SOME_INSTRUCTIONS),
    ("no_toc", macho::S_ATTR_NO_TOC),
    ("strip_static_syms", macho::S_ATTR_STRIP_STATIC_SYMS),
    ("no_dead_strip", macho::S_ATTR_NO_DEAD_STRIP),
    ("live_support", macho::S_ATTR_LIVE_SUPPORT),
    ("debug", macho::S_ATTR_DEBUG),
    ("none", 0),
];

/// The largest section that takes room in a file.
const MAX_FILE_SECTION: u64 = 1 << 31;
/// The largest alignment, which a file must be padded to.
const MAX_ALIGNMENT: u64 = 1 << 24;
/// `SHF_GNU_RETAIN`.
pub(crate) const RETAIN: u32 = 1 << 21;

/// A section of the file.
pub(crate) struct Output {
    /// In Mach-O, with its segment and attributes.
    pub name: Cow<'static, str>,
    pub comdat: Option<Arc<str>>,
    /// The type's number and the assembler's word for it, in ELF.
    pub elf_type: (u32, &'static str),
    pub flags: u32,
    pub is_code: bool,
    pub is_zero: bool,
    pub size: u64,
    pub align: u64,
}

/// The sections, and for each definition its section and its offset there.
pub(crate) struct Layout {
    pub sections: Vec<Output>,
    pub places: Vec<(usize, u64)>,
}

impl Layout {
    /// The address of each section in a Mach-O object: they follow one another from 0, those of only zeros last.
    pub fn macho_addresses(&self) -> Vec<u64> {
        let (mut addresses, mut end) = (vec![0; self.sections.len()], 0u64);
        for zeros in [false, true] {
            for (section, address) in self.sections.iter().zip(&mut addresses).filter(|entry| entry.0.is_zero == zeros)
            {
                *address = end.next_multiple_of(section.align);
                end = *address + section.size;
            }
        }
        addresses
    }
}

impl Output {
    fn new(section: &Section, format: Format) -> Result<Output, String> {
        let comdat = section.group.as_ref().filter(|group| group.deduplicate && format == Format::Elf);
        let mut output = Output {
            name: name(section, format),
            comdat: comdat.map(|group| group.name.clone()),
            elf_type: (elf::SHT_PROGBITS, "progbits"),
            flags: 0,
            is_code: false,
            is_zero: false,
            size: 0,
            align: 1,
        };
        let name = &output.name;
        if format == Format::MachO {
            let parts: Vec<_> = name.split([',', '+']).map(str::trim).collect();
            let is_name = |part: &&str| (1..=16).contains(&part.len()) && part.bytes().all(is_name_byte);
            let flag = |word: &&str| MACHO_WORDS.iter().find(|known| known.0 == *word).map(|known| known.1);
            let flags =
                parts.get(2..).and_then(|words| words.iter().try_fold(0, |flags, word| Some(flags | flag(word)?)));
            let flags = if flags.is_some() && parts[..2].iter().all(is_name) { flags } else { None };
            output.flags = flags.ok_or_else(|| {
                format!("{name:?} is no Mach-O section: it must read `SEGMENT,section`, with known attributes")
            })?;
            output.is_zero =
                matches!(output.flags & macho::SECTION_TYPE, macho::S_ZEROFILL | macho::S_THREAD_LOCAL_ZEROFILL);
        } else if name.contains('\0') {
            return Err(format!("the section name {name:?} holds a NUL, which no object file can"));
        } else if let Some(&(_, number, flags, word)) = ELF_TYPES.iter().find(|known| is_within(name, known.0)) {
            (output.elf_type, output.flags, output.is_zero) = ((number, word), flags, number == elf::SHT_NOBITS);
        }
        Ok(output)
    }
}

pub(crate) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.')
}

fn is_within(name: &str, family: &str) -> bool {
    name.strip_prefix(family).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

fn name(section: &Section, format: Format) -> Cow<'static, str> {
    let (usual, _) = section.kind.elf();
    match (&section.name, section.kind, &section.group) {
        (Some(name), ..) => name.to_string().into(),
        _ if format == Format::MachO => section.kind.macho(),
        (_, SectionKind::Constructors(u16::MAX) | SectionKind::Destructors(u16::MAX), _) => usual.into(),
        (_, SectionKind::Constructors(priority) | SectionKind::Destructors(priority), _) => {
            format!("{usual}.{priority}").into()
        }
        // The linker would take `.data.rel.ro` for what it is not.
        (_, _, Some(group)) if !group.name.starts_with("rel") => format!("{usual}.{}", group.name).into(),
        _ => usual.into(),
    }
}

impl Unit {
    pub(crate) fn lay_out(&self) -> Result<Layout, String> {
        let mut layout = Layout { sections: Vec::new(), places: Vec::with_capacity(self.definitions.len()) };
        let (mut by_request, mut by_name) = (FxHashMap::default(), FxHashMap::default());
        for definition in &self.definitions {
            let request = &definition.section;
            if !by_request.contains_key(request) {
                let output = Output::new(request, self.format)?;
                let index = *by_name.entry((output.name.clone(), output.comdat.clone())).or_insert_with(|| {
                    layout.sections.push(output);
                    layout.sections.len() - 1
                });
                by_request.insert(request, index);
            }
            let index = by_request[request];
            let section = &mut layout.sections[index];
            if self.format == Format::Elf {
                section.flags |= request.kind.elf().1;
            }
            section.is_code |= request.kind == SectionKind::Text;
            section.align = section.align.max(definition.align);
            let offset = section.size.next_multiple_of(definition.align);
            section.size = offset.saturating_add(definition.size);
            if section.is_zero && !(definition.bytes.is_empty() && definition.relocations.is_empty()) {
                return Err(format!("the section {:?} can hold only zeros", section.name));
            }
            if section.size > if section.is_zero { 1 << 48 } else { MAX_FILE_SECTION } {
                return Err(format!("the section {:?} is too large: {} bytes", section.name, section.size));
            }
            if section.align > MAX_ALIGNMENT {
                return Err(format!("an alignment of {} bytes is above the limit of {MAX_ALIGNMENT}", section.align));
            }
            layout.places.push((index, offset));
        }
        for symbol in self.symbols.iter().filter(|symbol| symbol.retained && self.format == Format::Elf) {
            if let Place::Defined { definition, .. } = symbol.place {
                layout.sections[layout.places[definition].0].flags |= RETAIN;
            }
        }
        Ok(layout)
    }
}
