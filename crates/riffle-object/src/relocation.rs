//! Relocations, and how each format numbers and spells them.

use object::{elf, macho};

use crate::{Architecture, Format, SymbolId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    pub offset: u64,
    pub kind: RelocationKind,
    pub symbol: SymbolId,
    /// From the symbol to the place that is meant. The writers allow for where an instruction counts from.
    pub addend: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RelocationKind {
    /// The address, in 4 or 8 bytes.
    Absolute(u8),
    /// The address less that of another symbol, in 4 or 8 bytes.
    Difference(SymbolId, u8),
    /// The 4-byte distance to the symbol's entry in the global offset table. Mach-O only.
    GotDistance,
    /// A direct call or jump. On x86-64 its field is the instruction's last four bytes.
    Call,
    Jump,
    /// Marks the first byte of the call that resolves a thread-local's descriptor. ELF only.
    DescriptorCall,

    // AArch64's own. Each is at the start of its instruction.
    /// An `adrp`.
    Page(Entry),
    /// The low 12 bits, in an `add`.
    Low12(Entry),
    /// The low 12 bits, in an access whose size has this base-2 logarithm.
    Access(Entry, u8),
    /// The upper and lower 12 bits of an offset from the thread pointer. ELF only.
    ThreadHigh,
    ThreadLow,

    // x86-64's own. Each is at a field of four zero bytes, anywhere in its instruction.
    /// The displacement of `?(%rip)`, after which the instruction has this many bytes of immediate.
    Rip(Entry, u8),
    /// `Rip(Entry::Got, 0)` in `movq ?(%rip), %reg`, which the linker may turn into a `lea`.
    GotLoad,
    /// The same in `call *?(%rip)` or `jmp *?(%rip)`, which it may make direct.
    GotBranch,
    /// The offset from the thread pointer, as a displacement or an immediate.
    ThreadDisplacement,
}

/// What an instruction takes the address of: the symbol, or a table entry for it that the linker makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    Symbol,
    Got,
    ThreadOffset,
    Descriptor,
    /// The argument of `__tls_get_addr`. x86-64 only.
    ThreadIndex,
}

use RelocationKind::*;

impl RelocationKind {
    pub fn bytes(self) -> usize {
        if let Absolute(bytes) | Difference(_, bytes) = self { bytes.into() } else { 4 }
    }

    /// Whether any other symbol for the same address would serve as well.
    pub(crate) fn needs_only_address(self) -> bool {
        let is_direct = matches!(self, Page(Entry::Symbol) | Low12(Entry::Symbol) | Access(Entry::Symbol, _));
        is_direct || matches!(self, Rip(Entry::Symbol, _) | Absolute(_) | Difference(..) | Call | Jump)
    }

    /// How far after the field's start the place lies that the processor counts from. ELF's addends allow for it.
    pub(crate) fn bias(self, architecture: Architecture) -> i64 {
        match (self, architecture) {
            (Rip(_, immediate), _) => 4 + i64::from(immediate),
            (Call | Jump | GotLoad | GotBranch, Architecture::X86_64) => 4,
            _ => 0,
        }
    }

    /// The operand that asks an assembler for this relocation, less its addend.
    pub fn operand(self, name: &str, architecture: Architecture, format: Format) -> Option<String> {
        Some(match (architecture, format) {
            (Architecture::Aarch64, Format::Elf) => format!("{}{name}", self.elf_aarch64()?.1),
            (Architecture::Aarch64, Format::MachO) => format!("{name}{}", self.macho()?.2),
            (Architecture::X86_64, _) => format!("{name}{}", self.elf_x86()?.1),
        })
    }

    /// The ELF type, and the assembler's operator. A difference is relative to its own place.
    pub(crate) fn elf(self, architecture: Architecture) -> Option<(u32, &'static str)> {
        match architecture {
            Architecture::Aarch64 => self.elf_aarch64(),
            Architecture::X86_64 => self.elf_x86(),
        }
    }

    fn elf_x86(self) -> Option<(u32, &'static str)> {
        Some(match self {
            Absolute(4) => (elf::R_X86_64_32, ""),
            Absolute(8) => (elf::R_X86_64_64, ""),
            Difference(_, 4) | Rip(Entry::Symbol, _) => (elf::R_X86_64_PC32, ""),
            Difference(_, 8) => (elf::R_X86_64_PC64, ""),
            // Assemblers take every branch to go through the procedure linkage table if it must.
            Call | Jump => (elf::R_X86_64_PLT32, ""),
            Rip(Entry::Got, _) => (elf::R_X86_64_GOTPCREL, "@GOTPCREL"),
            GotLoad => (elf::R_X86_64_REX_GOTPCRELX, "@GOTPCREL"),
            GotBranch => (elf::R_X86_64_GOTPCRELX, "@GOTPCREL"),
            ThreadDisplacement => (elf::R_X86_64_TPOFF32, "@TPOFF"),
            Rip(Entry::ThreadOffset, 0) => (elf::R_X86_64_GOTTPOFF, "@GOTTPOFF"),
            Rip(Entry::ThreadIndex, 0) => (elf::R_X86_64_TLSGD, "@TLSGD"),
            Rip(Entry::Descriptor, 0) => (elf::R_X86_64_GOTPC32_TLSDESC, "@TLSDESC"),
            DescriptorCall => (elf::R_X86_64_TLSDESC_CALL, "@TLSCALL"),
            _ => return None,
        })
    }

    fn elf_aarch64(self) -> Option<(u32, &'static str)> {
        const ACCESSES: [u32; 5] = [
            elf::R_AARCH64_LDST8_ABS_LO12_NC,
            elf::R_AARCH64_LDST16_ABS_LO12_NC,
            elf::R_AARCH64_LDST32_ABS_LO12_NC,
            elf::R_AARCH64_LDST64_ABS_LO12_NC,
            elf::R_AARCH64_LDST128_ABS_LO12_NC,
        ];
        Some(match self {
            Absolute(4) => (elf::R_AARCH64_ABS32, ""),
            Absolute(8) => (elf::R_AARCH64_ABS64, ""),
            Difference(_, 4) => (elf::R_AARCH64_PREL32, ""),
            Difference(_, 8) => (elf::R_AARCH64_PREL64, ""),
            Call => (elf::R_AARCH64_CALL26, ""),
            Jump => (elf::R_AARCH64_JUMP26, ""),
            Page(Entry::Symbol) => (elf::R_AARCH64_ADR_PREL_PG_HI21, ""),
            Low12(Entry::Symbol) => (elf::R_AARCH64_ADD_ABS_LO12_NC, ":lo12:"),
            Access(Entry::Symbol, size) => (*ACCESSES.get(usize::from(size))?, ":lo12:"),
            Page(Entry::Got) => (elf::R_AARCH64_ADR_GOT_PAGE, ":got:"),
            Access(Entry::Got, 3) => (elf::R_AARCH64_LD64_GOT_LO12_NC, ":got_lo12:"),
            Page(Entry::ThreadOffset) => (elf::R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21, ":gottprel:"),
            Access(Entry::ThreadOffset, 3) => (elf::R_AARCH64_TLSIE_LD64_GOTTPREL_LO12_NC, ":gottprel_lo12:"),
            Page(Entry::Descriptor) => (elf::R_AARCH64_TLSDESC_ADR_PAGE21, ":tlsdesc:"),
            Access(Entry::Descriptor, 3) => (elf::R_AARCH64_TLSDESC_LD64_LO12, ":tlsdesc_lo12:"),
            Low12(Entry::Descriptor) => (elf::R_AARCH64_TLSDESC_ADD_LO12, ":tlsdesc_lo12:"),
            DescriptorCall => (elf::R_AARCH64_TLSDESC_CALL, ""),
            ThreadHigh => (elf::R_AARCH64_TLSLE_ADD_TPREL_HI12, ":tprel_hi12:"),
            ThreadLow => (elf::R_AARCH64_TLSLE_ADD_TPREL_LO12_NC, ":tprel_lo12_nc:"),
            _ => return None,
        })
    }

    /// The Mach-O type, whether it is relative to its place, and the assembler's operator. A difference takes a
    /// second relocation for what it subtracts.
    pub(crate) fn macho(self) -> Option<(u8, bool, &'static str)> {
        Some(match self {
            Absolute(4 | 8) | Difference(_, 4 | 8) => (macho::ARM64_RELOC_UNSIGNED, false, ""),
            GotDistance => (macho::ARM64_RELOC_POINTER_TO_GOT, true, "@GOT-."),
            Call | Jump => (macho::ARM64_RELOC_BRANCH26, true, ""),
            Page(Entry::Symbol) => (macho::ARM64_RELOC_PAGE21, true, "@PAGE"),
            Low12(Entry::Symbol) | Access(Entry::Symbol, _) => (macho::ARM64_RELOC_PAGEOFF12, false, "@PAGEOFF"),
            Page(Entry::Got) => (macho::ARM64_RELOC_GOT_LOAD_PAGE21, true, "@GOTPAGE"),
            Access(Entry::Got, 3) => (macho::ARM64_RELOC_GOT_LOAD_PAGEOFF12, false, "@GOTPAGEOFF"),
            Page(Entry::Descriptor) => (macho::ARM64_RELOC_TLVP_LOAD_PAGE21, true, "@TLVPPAGE"),
            Access(Entry::Descriptor, 3) => (macho::ARM64_RELOC_TLVP_LOAD_PAGEOFF12, false, "@TLVPPAGEOFF"),
            _ => return None,
        })
    }

    pub(crate) fn refusal(self, format: Format) -> String {
        format!("a {self:?} relocation does not exist in the {format:?} format")
    }
}
