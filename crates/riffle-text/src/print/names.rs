//! Names and numbers: each value and block gets its own, quoted where LLVM needs that.

use std::fmt::{self, Display, Write};
use std::hash::Hash;

use cranelift_entity::SecondaryMap;
use riffle_ir::{Block, Function, Type, Value};
use rustc_hash::FxHashMap;

use crate::parse::is_name_byte;

/// Bytes as a string literal.
pub(super) struct Quoted<'a>(pub &'a [u8]);

impl Display for Quoted<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_char('"')?;
        self.0.iter().try_for_each(|&byte| match byte {
            b' '..=b'~' if byte != b'"' && byte != b'\\' => out.write_char(byte.into()),
            _ => write!(out, "\\{byte:02X}"),
        })?;
        out.write_char('"')
    }
}

/// A name after its sigil.
pub(super) struct Sigil<'a>(pub char, pub &'a str);

impl Display for Sigil<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Sigil(sigil, name) = *self;
        if name.bytes().all(is_name_byte) && name.starts_with(|first: char| !first.is_ascii_digit() && first != '$') {
            write!(out, "{sigil}{name}")
        } else {
            write!(out, "{sigil}{}", Quoted(name.as_bytes()))
        }
    }
}

/// Numbers things in the order of their first use.
pub(super) struct Numbering<T> {
    items: Vec<T>,
    numbers: FxHashMap<T, u32>,
}

impl<T> Default for Numbering<T> {
    fn default() -> Self {
        Numbering { items: Vec::new(), numbers: FxHashMap::default() }
    }
}

impl<T: Clone + Eq + Hash> Numbering<T> {
    pub fn number(&mut self, item: T) -> u32 {
        *self.numbers.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            self.items.len() as u32 - 1
        })
    }

    pub fn items(&self) -> &[T] {
        &self.items
    }
}

/// The name of a block whose address is taken. It follows from the label, so any function can spell it.
pub(super) fn labelled_block(label: u32) -> String {
    format!("address.taken.{label}")
}

/// The names in one function, with their `%`.
#[derive(Default)]
pub(super) struct Names {
    values: SecondaryMap<Value, String>,
    blocks: SecondaryMap<Block, String>,
    /// Each name in use, and the last suffix that was tried after it.
    taken: FxHashMap<String, u32>,
    next_number: u32,
}

impl Names {
    pub fn of(func: &Function) -> Names {
        let mut names = Names::default();
        let labelled = func.layout.iter().filter_map(|&block| Some((block, labelled_block(func[block].label?))));
        for (block, name) in labelled {
            names.blocks[block] = names.fresh(Some(&name));
        }
        let name_value = |names: &mut Names, value: Value| {
            if func.ty(value) != Type::VOID {
                names.values[value] = names.fresh(func.value_names.get(&value));
            }
        };
        func.params.iter().for_each(|&param| name_value(&mut names, param));
        for &block in &func.layout {
            if func[block].label.is_none() {
                names.blocks[block] = names.fresh(func.block_names.get(&block));
            }
            func[block].insts.iter().for_each(|&value| name_value(&mut names, value));
        }
        names
    }

    fn fresh(&mut self, wanted: Option<&str>) -> String {
        let Some(wanted) = wanted.filter(|name| !name.is_empty()) else {
            self.next_number += 1;
            return format!("%{}", self.next_number - 1);
        };
        let mut name = wanted.to_owned();
        while self.taken.contains_key(&name) {
            let suffix = self.taken.entry(wanted.to_owned()).or_default();
            *suffix += 1;
            name = format!("{wanted}.{suffix}");
        }
        let spelled = Sigil('%', &name).to_string();
        self.taken.insert(name, 0);
        spelled
    }

    /// Dumps of faulty IR may mention what is in no block.
    pub fn value(&self, value: Value) -> &str {
        Some(&*self.values[value]).filter(|name| !name.is_empty()).unwrap_or("%<removed>")
    }

    pub fn block(&self, block: Block) -> &str {
        Some(&*self.blocks[block]).filter(|name| !name.is_empty()).unwrap_or("%<removed>")
    }
}
