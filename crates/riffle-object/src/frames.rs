//! Call frame information: the `.eh_frame` table that unwinders and debuggers read, and Mach-O's index to it.
//!
//! `gimli` cannot mark a frame as signed with the B key, nor refer to a personality as Mach-O must, so the few record
//! kinds that are needed are written here.

use gimli::constants as dw;

use crate::architecture::Unwinding;
use crate::{Architecture, Definition, Format, RelocationKind, SectionKind, SymbolId, Unit};

/// How to unwind a function.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    /// Each rule, after the offset from which it holds.
    pub rules: Vec<(u32, FrameRule)>,
    pub b_key: bool,
    /// What `Unit::indirect` gave for the personality routine, and the function's exception table.
    pub handler: Option<(SymbolId, SymbolId)>,
}

/// Registers go by their DWARF numbers. The CFA is the stack pointer before the call. A function starts with the rules
/// that hold at its entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FrameRule {
    Cfa(u8, u64),
    /// At this many bytes below the CFA.
    Saved(u8, u32),
    Restored(u8),
    ToggleSigned,
}

/// A signed 4-byte distance, and the same to a pointer that holds the address.
pub(crate) const RELATIVE: u8 = dw::DW_EH_PE_pcrel.0 | dw::DW_EH_PE_sdata4.0;
pub(crate) const INDIRECT: u8 = dw::DW_EH_PE_indirect.0 | RELATIVE;

/// A definition under construction that can refer to symbols by their distance.
pub(crate) struct Table {
    pub data: Definition,
    pub label: SymbolId,
    format: Format,
    architecture: Architecture,
}

impl Table {
    pub fn new(unit: &mut Unit, data: Definition) -> Table {
        Table { data, label: unit.add_label(), format: unit.format, architecture: unit.architecture }
    }

    pub fn word(&mut self, word: u32) {
        self.data.push(&word.to_le_bytes());
    }

    fn distance(&mut self, to: SymbolId, bytes: u8) {
        self.data.push_reference(RelocationKind::Difference(self.label, bytes), to, -(self.data.size as i64));
    }

    /// The distance to a pointer to a symbol, given what `Unit::indirect` gave.
    pub fn indirect(&mut self, symbol: SymbolId) {
        match self.format {
            Format::Elf => self.distance(symbol, 4),
            Format::MachO => self.data.push_reference(RelocationKind::GotDistance, symbol, 0),
        }
    }

    /// Apple's linkers expect 8-byte pointers to functions and their tables.
    fn pointer_bytes(&self) -> u8 {
        if self.format == Format::Elf { 4 } else { 8 }
    }

    /// Writes a record after its length, padded with no-ops.
    fn record(&mut self, write: impl FnOnce(&mut Table)) {
        let start = self.data.bytes.len();
        self.word(0);
        write(self);
        self.data.push(&[0; 4][..self.data.bytes.len().wrapping_neg() % 4]);
        let length = (self.data.bytes.len() - start - 4) as u32;
        self.data.bytes[start..][..4].copy_from_slice(&length.to_le_bytes());
    }

    fn common_entry(&mut self, personality: Option<SymbolId>, b_key: bool) {
        let encoding = if self.format == Format::Elf { RELATIVE } else { dw::DW_EH_PE_pcrel.0 };
        self.word(0);
        self.data.push(if personality.is_some() { b"\x01zPLR" } else { b"\x01zR" });
        self.data.push(if b_key { b"B\0" } else { b"\0" });
        let Unwinding { stack_pointer, return_address, pushed_by_call, slot_bytes } = self.architecture.unwinding();
        // The size of a slot is negated, as one byte of signed LEB128.
        self.data.push(&[self.architecture.instruction_alignment(), 0x80 - slot_bytes, return_address]);
        match personality {
            Some(personality) => {
                self.data.push(&[7, INDIRECT]);
                self.indirect(personality);
                self.data.push(&[encoding]);
            }
            None => self.data.push(&[1]),
        }
        self.data.push(&[encoding]);
        self.rule(FrameRule::Cfa(stack_pointer, pushed_by_call.into()));
        if pushed_by_call > 0 {
            self.rule(FrameRule::Saved(return_address, pushed_by_call.into()));
        }
    }

    fn function_entry(&mut self, common_entry: u64, start: SymbolId, size: u64, frame: &Frame) {
        let bytes = self.pointer_bytes();
        self.word((self.data.size - common_entry) as u32);
        self.distance(start, bytes);
        self.data.push(&size.to_le_bytes()[..bytes.into()]);
        self.data.push(&[if frame.handler.is_some() { bytes } else { 0 }]);
        if let Some((_, table)) = frame.handler {
            self.distance(table, bytes);
        }
        let mut position = 0;
        for &(offset, rule) in frame.rules.iter().filter(|rule| u64::from(rule.0) < size) {
            match (offset - position) / u32::from(self.architecture.instruction_alignment()) {
                0 => {}
                steps @ ..64 => self.data.push(&[dw::DW_CFA_advance_loc.0 | steps as u8]),
                steps => {
                    self.data.push(&[dw::DW_CFA_advance_loc4.0]);
                    self.word(steps);
                }
            }
            position = offset;
            self.rule(rule);
        }
    }

    fn rule(&mut self, rule: FrameRule) {
        let slots = |below: u32| Some(u64::from(below) / u64::from(self.architecture.unwinding().slot_bytes));
        let (code, operand): (&[u8], _) = match rule {
            FrameRule::Cfa(reg, offset) => (&[dw::DW_CFA_def_cfa.0, reg], Some(offset)),
            FrameRule::Saved(reg @ ..64, below) => (&[dw::DW_CFA_offset.0 | reg], slots(below)),
            FrameRule::Saved(reg, below) => (&[dw::DW_CFA_offset_extended.0, reg], slots(below)),
            FrameRule::Restored(reg @ ..64) => (&[dw::DW_CFA_restore.0 | reg], None),
            FrameRule::Restored(reg) => (&[dw::DW_CFA_restore_extended.0, reg], None),
            FrameRule::ToggleSigned => (&[dw::DW_CFA_AARCH64_negate_ra_state.0], None),
        };
        self.data.push(code);
        operand.into_iter().for_each(|operand| self.data.push_unsigned(operand));
    }
}

pub(crate) fn push_unsigned(bytes: &mut Vec<u8>, value: u64) {
    // Writing to a vector cannot fail.
    let _ = gimli::leb128::write::unsigned(bytes, value);
}

impl Unit {
    /// For each function, a symbol that names this copy of it even if the linker prefers another.
    pub(crate) fn function_starts(&mut self) -> Vec<SymbolId> {
        let symbols: Vec<_> = self.functions().map(|(_, function)| function.symbol).collect();
        let start = |symbol| if self.format == Format::MachO { symbol } else { self.private_alias(symbol) };
        symbols.into_iter().map(start).collect()
    }

    pub(crate) fn add_frame_table(&mut self) {
        let starts = self.function_starts();
        let data = Definition::new(SectionKind::Frames, 8, Vec::new());
        let mut table = Table::new(self, data);
        let mut common_entries = rustc_hash::FxHashMap::default();
        for ((definition, function), start) in self.functions().zip(starts) {
            let Some(frame) = &function.frame else { continue };
            let personality = frame.handler.map(|handler| handler.0);
            let common_entry = *common_entries.entry((personality, frame.b_key)).or_insert_with(|| {
                let offset = table.data.size;
                table.record(|table| table.common_entry(personality, frame.b_key));
                offset
            });
            table.record(|table| table.function_entry(common_entry, start, definition.size, frame));
        }
        if table.data.size > 0 {
            self.define(table.label, table.data);
        }
    }

    /// Gives each function a compact unwind entry that defers to its rules in `__eh_frame`. Apple's linker would
    /// otherwise derive an entry from the rules at the function's end, where the epilogue has undone the frame.
    pub(crate) fn add_compact_unwind_table(&mut self) {
        /// `UNWIND_ARM64_MODE_DWARF`. The linker adds the offset of the rules.
        const USE_DWARF: u32 = 0x0300_0000;
        let mut table = Definition::new(SectionKind::Unloaded("__LD,__compact_unwind,regular,debug"), 8, Vec::new());
        for (definition, function) in self.functions().filter(|(_, function)| function.frame.is_some()) {
            table.push_reference(RelocationKind::Absolute(8), function.symbol, 0);
            table.push([definition.size as u32, USE_DWARF].map(u32::to_le_bytes).as_flattened());
            // The personality routine and the exception table are found through the rules too.
            table.push(&[0; 16]);
        }
        if table.size > 0 {
            self.add_private(table);
        }
    }
}
