//! The instruction sets that a unit may hold, and the few facts about each that its tables depend on.

use std::fmt;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Architecture {
    #[default]
    Aarch64,
    /// ELF only.
    X86_64,
}

impl fmt::Display for Architecture {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Architecture::Aarch64 => "AArch64",
            Architecture::X86_64 => "x86-64",
        })
    }
}

const INT3: u8 = 0xcc;

/// What the common entry of the unwind table says. Registers go by their DWARF numbers.
pub(crate) struct Unwinding {
    pub stack_pointer: u8,
    pub return_address: u8,
    /// How many bytes a call pushes: the return address, or nothing if a register takes it.
    pub pushed_by_call: u8,
    /// The offsets of saved registers count in units of this many bytes.
    pub slot_bytes: u8,
}

/// An instruction's bytes, and its line in a listing.
pub(crate) type Instruction = (&'static [u8], &'static str);

impl Architecture {
    /// That of this machine, if it is one of these.
    pub const HOST: Option<Architecture> = if cfg!(target_arch = "aarch64") {
        Some(Architecture::Aarch64)
    } else if cfg!(target_arch = "x86_64") {
        Some(Architecture::X86_64)
    } else {
        None
    };

    /// Every instruction starts at a multiple of this many bytes.
    pub(crate) fn instruction_alignment(self) -> u8 {
        match self {
            Architecture::Aarch64 => 4,
            Architecture::X86_64 => 1,
        }
    }

    pub(crate) fn unwinding(self) -> Unwinding {
        match self {
            Architecture::Aarch64 => {
                Unwinding { stack_pointer: 31, return_address: 30, pushed_by_call: 0, slot_bytes: 4 }
            }
            Architecture::X86_64 => {
                Unwinding { stack_pointer: 7, return_address: 16, pushed_by_call: 8, slot_bytes: 8 }
            }
        }
    }

    /// A mark that lets indirect calls land, and a jump whose last four bytes take the relocation.
    pub(crate) fn stub(self) -> [Instruction; 2] {
        match self {
            // `bti c` is spelled as the hint that it is on cores without branch targets.
            Architecture::Aarch64 => [(&[0x5f, 0x24, 0x03, 0xd5], "\thint\t#34"), (&[0, 0, 0, 0x14], "\tb\t?")],
            Architecture::X86_64 => [(&[0xf3, 0x0f, 0x1e, 0xfa], "\tendbr64"), (&[0xe9, 0, 0, 0, 0], "\tjmp\t?")],
        }
    }

    /// Code that jumps to the address in the eight bytes after it.
    pub(crate) fn veneer(self) -> [u8; 8] {
        match self {
            // `ldr x16, .+8` and `br x16`.
            Architecture::Aarch64 => [0x50, 0, 0, 0x58, 0, 0x02, 0x1f, 0xd6],
            // `jmp *2(%rip)` and two traps.
            Architecture::X86_64 => [0xff, 0x25, 2, 0, 0, 0, INT3, INT3],
        }
    }

    /// A byte that traps, to fill the gaps between functions with.
    pub(crate) fn code_padding(self) -> u8 {
        match self {
            Architecture::Aarch64 => 0,
            Architecture::X86_64 => INT3,
        }
    }
}
