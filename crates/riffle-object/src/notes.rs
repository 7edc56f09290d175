//! What a unit tells the linker beside its code and data: the protections that it has, the libraries that it needs, and
//! the system that it is for.

use std::fmt;

use object::elf;

use crate::{Architecture, Definition, Format, SectionKind, Unit};

pub(crate) const LIBRARIES: &str = ".deplibs";
pub(crate) const LINKER_OPTIONS: &str = ".linker-options";

/// The protections of control flow that all of a unit's code is fit for.
#[derive(Clone, Copy, Debug)]
pub struct Protections {
    /// Arm's BTI, or x86's indirect branch tracking.
    pub branch_targets: bool,
    pub signed_returns: bool,
    /// Arm's guarded control stack, or x86's shadow stack.
    pub guarded_stack: bool,
}

/// A release of macOS or of its SDK.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    pub major: u16,
    pub minor: u8,
    pub patch: u8,
}

impl Version {
    /// As a load command holds it.
    pub(crate) fn packed(self) -> u32 {
        u32::from(self.major) << 16 | u32::from(self.minor) << 8 | u32::from(self.patch)
    }
}

impl Default for Version {
    /// The first macOS for Arm.
    fn default() -> Version {
        Version { major: 11, minor: 0, patch: 0 }
    }
}

impl fmt::Display for Version {
    /// As `.build_version` takes it.
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}, {}", self.major, self.minor)?;
        if self.patch == 0 { Ok(()) } else { write!(out, ", {}", self.patch) }
    }
}

/// Each word with a NUL after it.
pub(crate) fn terminated(words: &[impl AsRef<str>]) -> Vec<u8> {
    words.iter().flat_map(|word| word.as_ref().bytes().chain([0])).collect()
}

impl Unit {
    /// An ELF linker marks a program with a protection only if every object has it.
    pub fn note_protections(&mut self, Protections { branch_targets, signed_returns, guarded_stack }: Protections) {
        let (kind, features) = match self.architecture {
            Architecture::Aarch64 => {
                (elf::GNU_PROPERTY_AARCH64_FEATURE_1_AND, [branch_targets, signed_returns, guarded_stack])
            }
            Architecture::X86_64 => (elf::GNU_PROPERTY_X86_FEATURE_1_AND, [branch_targets, guarded_stack, false]),
        };
        let features = (0..).zip(features).map(|(bit, is_set)| u32::from(is_set) << bit).sum();
        if self.format == Format::Elf && features != 0 {
            let header = [4, 16, elf::NT_GNU_PROPERTY_TYPE_0, u32::from_le_bytes(*b"GNU\0")];
            let property = [kind, 4, features, 0];
            let bytes = header.into_iter().chain(property).flat_map(u32::to_le_bytes).collect();
            self.add_private(Definition::new(SectionKind::Properties, 8, bytes));
        }
    }

    /// Asks the linker for a library, as `-l` does.
    pub fn note_library(&mut self, name: &str) {
        match self.format {
            Format::Elf => self.add_strings(SectionKind::Unloaded(LIBRARIES), &[name]),
            Format::MachO => self.note_linker_option(&[&format!("-l{name}")]),
        }
    }

    /// Passes the linker one option with its values, such as `-framework`, `Accelerate`.
    pub fn note_linker_option(&mut self, words: &[&str]) {
        match self.format {
            Format::Elf => self.add_strings(SectionKind::Unloaded(LINKER_OPTIONS), words),
            Format::MachO => self.linker_options.push(words.iter().map(|&word| word.into()).collect()),
        }
    }

    /// Records the command that the source was compiled with, where GCC and clang do.
    pub fn note_command_line(&mut self, line: &str) {
        let name = if self.format == Format::Elf { ".GCC.command.line" } else { "__TEXT,__command_line" };
        self.add_strings(SectionKind::Unloaded(name), &[line]);
    }

    fn add_strings(&mut self, section: SectionKind, words: &[&str]) {
        self.add_private(Definition::new(section, 1, terminated(words)));
    }
}
