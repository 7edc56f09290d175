//! The names of one function's values and blocks.

use indexmap::IndexMap;
use riffle_ir::{Block, Value};
use rustc_hash::FxBuildHasher;

use super::cursor::Name;

/// Numbers below this index a table. Front ends count from 0, so only a function of this size leaves it.
const DENSE_NUMBERS: u32 = 1 << 22;

/// How far a number may lie beyond the table's end before it goes to the map instead.
const MAX_GAP: u32 = 1 << 16;

#[derive(Clone, Copy, Default)]
pub(super) enum Local {
    #[default]
    Unseen,
    Value(Value),
    /// Used before its definition: a placeholder, and the offset of the first use.
    AwaitedValue(Value, u32),
    Block(Block),
    AwaitedBlock(Block, u32),
}

#[derive(Default)]
pub(super) struct Locals<'a> {
    numbered: Vec<Local>,
    /// Most names are used soon after they are made, and in this order they are then still in the cache.
    others: IndexMap<Name<'a>, Local, FxBuildHasher>,
    /// About how many names the function has.
    expected: usize,
    /// Whether any number is in `others`.
    sparse: bool,
    next_number: u32,
}

impl<'a> Locals<'a> {
    pub fn clear(&mut self, expected: usize) {
        self.expected = expected;
        self.numbered.clear();
        // Clearing takes time by capacity, which one large function must not impose on the small ones after it.
        self.others.shrink_to(4 * self.others.len());
        self.others.clear();
        (self.sparse, self.next_number) = (false, 0);
    }

    /// The value that has this number, if it is defined and the table holds it.
    #[inline]
    pub fn value(&self, number: u64) -> Option<Value> {
        if let Local::Value(value) = self.numbered.get(number as usize)? { Some(*value) } else { None }
    }

    #[inline(always)]
    pub fn slot(&mut self, name: &Name<'a>) -> &mut Local {
        match *name {
            Name::Number(number) if (number as usize) < self.numbered.len() => &mut self.numbered[number as usize],
            _ => self.other_slot(name),
        }
    }

    fn other_slot(&mut self, name: &Name<'a>) -> &mut Local {
        if let Name::Number(number) = *name {
            let length = self.numbered.len() as u32;
            if number >= length && !self.sparse && number < DENSE_NUMBERS.min(length + MAX_GAP) {
                self.numbered.resize(number as usize + 64, Local::Unseen);
            }
            if (number as usize) < self.numbered.len() {
                return &mut self.numbered[number as usize];
            }
            self.sparse = true;
        }
        if self.others.is_empty() {
            self.others.reserve(self.expected);
        }
        self.others.entry(name.clone()).or_default()
    }

    /// The name of something being defined: its own, or else the next number.
    #[inline]
    pub fn name_or_next(&mut self, name: Option<Name<'a>>) -> Name<'a> {
        let name = name.unwrap_or(Name::Number(self.next_number));
        if let Name::Number(number) = name {
            self.next_number = number.saturating_add(1);
        }
        name
    }

    /// The offset of the first use of a name that was never defined.
    pub fn first_undefined(&self) -> Option<usize> {
        let first_use = |local: &Local| match *local {
            Local::AwaitedValue(_, offset) | Local::AwaitedBlock(_, offset) => Some(offset as usize),
            _ => None,
        };
        self.numbered.iter().chain(self.others.values()).filter_map(first_use).min()
    }
}
