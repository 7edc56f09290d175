//! A hash map for keys that end in a counter, such as offsets and generated names. Keys with nearby counters get
//! nearby buckets, so a table that has outgrown the cache is still read a line at a time.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

use rustc_hash::FxHasher;

/// A key's counter is the last `u64` that it hashes.
pub type NearbyMap<K, V> = HashMap<K, V, BuildHasherDefault<NearbyHasher>>;

/// This many counters in a row stay together.
const RUN: u64 = 32;

#[derive(Default)]
pub struct NearbyHasher {
    run: FxHasher,
    place: u64,
}

impl Hasher for NearbyHasher {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.run.write(bytes);
    }

    #[inline]
    fn write_u32(&mut self, part: u32) {
        self.run.write_u32(part);
    }

    #[inline]
    fn write_u64(&mut self, counter: u64) {
        self.run.write_u64(counter / RUN);
        self.place = counter % RUN;
    }

    /// The table finds a bucket by the low bits, and tells neighbours apart by the top seven.
    #[inline]
    fn finish(&self) -> u64 {
        self.run.finish().wrapping_add(self.place) ^ self.place << 57
    }
}
