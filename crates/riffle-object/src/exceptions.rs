//! Exception tables, in the layout that the personality routines of C++ and Rust read: which landing pad each call
//! unwinds to, and which types that pad catches.

use std::ops::Range;

use gimli::constants as dw;

use crate::frames::{INDIRECT, Table, push_unsigned};
use crate::{Definition, Format, Group, RelocationKind, Section, SectionKind, SymbolId, Unit};

/// A call with a landing pad, by their offsets in the function.
#[derive(Clone, Debug)]
pub struct CallSite {
    pub call: Range<u32>,
    pub pad: u32,
    /// Tried in order.
    pub actions: Vec<Action>,
}

/// Types go by their position in the function's list, from 1.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    Catch(u32),
    /// Lands unless the exception has one of these types.
    Filter(Vec<u32>),
    Cleanup,
}

#[derive(Default)]
struct Actions {
    records: Vec<u8>,
    filters: Vec<u8>,
}

impl Actions {
    /// Adds a chain of records, and gives the number by which a call site names it.
    fn add(&mut self, actions: &[Action]) -> u64 {
        if matches!(actions, [] | [Action::Cleanup]) {
            return 0;
        }
        let start = self.records.len() as u64;
        for (index, action) in actions.iter().enumerate() {
            let selector = match action {
                Action::Catch(selector) => i64::from(*selector),
                Action::Cleanup => 0,
                Action::Filter(types) => {
                    let selector = -1 - self.filters.len() as i64;
                    types.iter().chain(&[0]).for_each(|&ty| push_unsigned(&mut self.filters, ty.into()));
                    selector
                }
            };
            let _ = gimli::leb128::write::signed(&mut self.records, selector);
            // The distance to the next record, which follows this byte.
            self.records.push((index + 1 < actions.len()).into());
        }
        start + 1
    }
}

impl Unit {
    /// What unwind tables use to reach a symbol that may be in another library: on ELF, a pointer to it.
    pub fn indirect(&mut self, symbol: SymbolId) -> SymbolId {
        if self.format == Format::MachO {
            return symbol;
        }
        let mut pointer = Definition::new(SectionKind::Relocated, 8, Vec::new());
        pointer.push_reference(RelocationKind::Absolute(8), symbol, 0);
        self.add_private(pointer)
    }

    /// Adds the table for a function of `size` bytes. Each type comes from [`Unit::indirect`]; `None` is every type.
    pub fn add_exception_table(
        &mut self,
        function: SymbolId,
        sites: &[CallSite],
        types: &[Option<SymbolId>],
        size: u32,
        group: Option<Group>,
    ) -> SymbolId {
        let (mut actions, mut chains) = (Actions::default(), rustc_hash::FxHashMap::default());
        let mut ranges = Definition::new(SectionKind::Exceptions, 1, Vec::new());
        // A field that the assembler works out must have a fixed size, as the table's header holds lengths.
        let is_compact = self.has_final_offsets_around(function);
        let mut add_range = |start: u32, end: u32, pad: u32, action: u64| {
            if start == end {
                return;
            }
            for span in [0..start, start..end, 0..pad] {
                if is_compact {
                    ranges.push_unsigned(span.len() as u64);
                } else {
                    self.push_distance(&mut ranges, function, span);
                }
            }
            ranges.push_unsigned(action);
        };
        // A call that is in no range may not unwind at all, so the gaps get ranges too.
        let mut covered = 0;
        for site in sites {
            add_range(covered, site.call.start, 0, 0);
            covered = site.call.end;
            add_range(
                site.call.start,
                covered,
                site.pad,
                *chains.entry(&site.actions).or_insert_with(|| actions.add(&site.actions)),
            );
        }
        add_range(covered, size, 0, 0);

        let encoding = if is_compact { dw::DW_EH_PE_uleb128 } else { dw::DW_EH_PE_udata4 };
        let mut body = Definition::new(SectionKind::Exceptions, 1, vec![encoding.0]);
        body.push_unsigned(ranges.size);
        body.append(ranges);
        body.push(&actions.records);
        let section = Section { kind: SectionKind::Exceptions, name: None, group };
        let data = Definition::new(section, 4, vec![dw::DW_EH_PE_omit.0, INDIRECT]);
        let mut table = Table::new(self, data);
        table.data.push_unsigned(body.size + 4 * types.len() as u64);
        table.data.append(body);
        for ty in types.iter().rev() {
            match *ty {
                Some(symbol) => table.indirect(symbol),
                None => table.word(0),
            }
        }
        table.data.push(&actions.filters);
        self.define(table.label, table.data);
        table.label
    }
}
