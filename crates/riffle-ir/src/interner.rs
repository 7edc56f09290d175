//! An append-only table that threads share: reading takes no lock.

use std::hash::Hash;
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;

#[derive(Debug)]
pub(crate) struct Interner<K, V> {
    indices: Mutex<FxHashMap<K, u32>>,
    entries: boxcar::Vec<V>,
}

impl<K, V> Default for Interner<K, V> {
    fn default() -> Self {
        Interner { indices: Mutex::default(), entries: boxcar::Vec::new() }
    }
}

impl<K: Clone, V: Clone> Clone for Interner<K, V> {
    fn clone(&self) -> Self {
        // The lock also keeps other threads from adding entries meanwhile.
        let indices = self.indices.lock().unwrap_or_else(PoisonError::into_inner);
        Interner { indices: Mutex::new(indices.clone()), entries: self.entries.clone() }
    }
}

impl<K: Hash + Eq, V> Interner<K, V> {
    pub(crate) fn intern(&self, key: K, make: impl FnOnce(&K) -> V) -> u32 {
        let mut indices = self.indices.lock().unwrap_or_else(PoisonError::into_inner);
        *indices.entry(key).or_insert_with_key(|key| self.entries.push(make(key)) as u32)
    }

    pub(crate) fn get(&self, index: u32) -> &V {
        &self.entries[index as usize]
    }
}
