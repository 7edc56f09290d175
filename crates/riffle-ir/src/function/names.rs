//! The names that a function's values or blocks had in the text. They need not be distinct.

use cranelift_entity::packed_option::{PackedOption, ReservedValue};
use cranelift_entity::{EntityRef, SecondaryMap};

#[derive(Clone, Debug)]
pub struct Names<K: EntityRef> {
    text: String,
    /// Where each name starts and ends in `text`.
    spans: SecondaryMap<K, (u32, u32)>,
}

impl<K: EntityRef> Default for Names<K> {
    fn default() -> Self {
        Names { text: String::new(), spans: SecondaryMap::new() }
    }
}

impl<K: EntityRef + ReservedValue> Names<K> {
    pub fn insert(&mut self, key: K, name: &str) {
        let start = self.text.len() as u32;
        self.text.push_str(name);
        self.spans[key] = (start, self.text.len() as u32);
    }

    pub fn get(&self, key: &K) -> Option<&str> {
        let (start, end) = self.spans[*key];
        (start < end).then(|| &self.text[start as usize..end as usize])
    }

    /// Moves each name to the new id of its owner, or drops it.
    pub(super) fn renumber(&mut self, new_ids: &[PackedOption<K>]) {
        for (old, &span) in std::mem::take(&mut self.spans).iter() {
            if let Some(new) = new_ids[old.index()].expand() {
                self.spans[new] = span;
            }
        }
    }
}
