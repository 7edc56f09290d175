//! What every target's selection for vectors builds on: how lanes lie in registers (`layout`), which instructions a
//! user may absorb (`uses`), the lanes that only general registers can move (`words`),
//! a shuffle's registers (`shuffles`), and a reduction's operands (`reductions`).

mod layout;
mod reductions;
mod shuffles;
mod uses;
mod words;

pub(super) use self::layout::has_layout;
pub use self::layout::{Arrangement, Fill, Layout, has_wide_lanes, parts_per_wide_lane};
pub use self::reductions::{identity, join_pairs, join_tree, on_truth_values};
pub use self::shuffles::repeated_scalar;
pub use self::uses::{Inserts, Placed, Uses, entry};
pub use self::words::{is_in_vector_bytes, is_in_words};
pub use crate::prepare::vectors::is_packed;

/// All ones in the low 1 to 64 bits.
pub fn ones(bits: u32) -> u64 {
    u64::MAX >> (64 - bits)
}

/// The offsets and sizes of the accesses that make up fewer than 32 bytes, largest first.
pub fn pieces(bytes: u32) -> impl Iterator<Item = (u32, u32)> {
    [16, 8, 4, 2, 1].into_iter().filter(move |size| bytes & size != 0).map(move |size| (bytes & !(2 * size - 1), size))
}
