//! Unroll-and-jam into square tiles, for an inner loop that walks along one array's rows and down another's columns.
//!
//! ```text
//! for (y...) for (x...) d[x * h + y] = s[y * w + x];    =>    for (y += 8) for (x += 8) 8 loads, zips, 8 stores
//! ```
//!
//! Lanes run across the outer loop, and the inner one is unrolled as often as there are lanes. An access whose lanes are
//! a row apart is then one vector for each lane, and a transposition. The last tile of a row moves back to end with it, so
//! the inner loop may carry nothing but counters, and no load may read what the nest stores.

use riffle_ir::analysis::affine::{Affine, Linear, Term};
use riffle_ir::analysis::evolution::{Span, Sweep};
use riffle_ir::analysis::induction::Cycle;
use riffle_ir::analysis::polynomial::Polynomial;
use riffle_ir::versions::Assumptions;
use riffle_ir::{Block, Builder, Value, mask};

use super::contest::{dense_stride, is_count_exact};
use super::nest::{Nest, Spread};
use crate::body::Lanes;

/// Zips stay within so many bytes on every target.
const ZIP_BYTES: u32 = 16;
/// A larger tile would not fit the registers.
const MAX_SIDE: u32 = 8;

pub(super) struct Tile<'a> {
    pub inner: Cycle<'a>,
    /// Its blocks, of which each leads to the next.
    pub blocks: Vec<Block>,
    pub side: u32,
    pub trips: Polynomial,
    /// The phis of its header, with their steps.
    pub counters: Vec<(Value, Linear)>,
    /// The accesses whose neighbours are in the next iteration, and not in the next lane.
    pub crosswise: Lanes,
    pub assumed: Assumptions,
}

impl<'a> Tile<'a> {
    pub fn find(nest: &Nest<'a>) -> Option<Tile<'a>> {
        let (func, loops, mut affine) = (nest.func, nest.loops(), Affine::default());
        let hot = || nest.accesses.iter().filter(|access| loops[access.home].is_innermost);
        let id = hot().find(|access| access.is_store)?.home;
        let is_mixed = hot().any(|access| dense_stride(access) == Some(1));
        if nest.is_interchanged() || id == nest.whole.id || !is_mixed || hot().any(|access| access.home != id) {
            return None;
        }
        let inner = Cycle::new(func, loops, id)?;
        let blocks: Vec<Block> = nest.blocks.iter().copied().filter(|&block| loops.contains(id, block)).collect();
        let is_link = |pair: &[Block]| {
            func[pair[0]].succs.iter().filter(|&&succ| nest.takes(pair[0], succ)).eq([&pair[1]])
                && func.end_of_phis(pair[1]) == 0
        };
        if !blocks.windows(2).all(is_link)
            || blocks.last() != Some(&inner.latch)
            || nest.settled.contains_key(&inner.latch)
            || !is_count_exact(func, &inner.exit_test(func, nest.cx, &mut affine, inner.latch)?)
        {
            return None;
        }
        let mut counters = Vec::new();
        for phi in func.phis(inner.header) {
            let step = nest.induction(&mut affine, inner, phi)?;
            let is_fixed = step.terms.iter().all(|(Term { value, .. }, _)| nest.is_invariant(*value));
            if !is_fixed || nest.spread(phi) > Spread::Counted {
                return None;
            }
            counters.push((phi, step));
        }

        let mut evolver = nest.evolver(&mut affine, id);
        let passes = evolver.last_iteration(id)?;
        let (mut crosswise, mut assumed) = (Lanes::new(), Assumptions::default());
        let (mut widest, mut walks_column) = (1, false);
        for access in hot() {
            let (size, evolution) = (i64::from(access.ty.bytes()), evolver.of(func[access.inst].address()?)?);
            let step = evolution.step(id).as_constant();
            if let Some(stride) = dense_stride(access) {
                walks_column |= stride == 1 && step.is_none_or(|step| step.saturating_abs() > size);
                continue;
            }
            let pitch = access.stride.clone()?;
            if step != Some(size) || loops[id].parent != Some(nest.whole.id) {
                return None;
            }
            if access.is_store {
                // Each lane has a row of its own.
                let sweep = |step: i64| Sweep { step: step.into(), count: passes.clone() };
                assumed.avoid(Span { start: pitch, sweeps: vec![sweep(size), sweep(-size)] }, 1 - size, size - 1);
            }
            widest = widest.max(access.ty.bytes());
            crosswise.push(access.inst);
        }
        assumed.keep_in_range(evolver.take_assumed()?);
        let (side, trips) = (MAX_SIDE.min(ZIP_BYTES / widest), passes.value.offset(1));
        let is_long = trips.as_constant().is_none_or(|trips| trips >= side.into());
        let tile = Tile { inner, blocks, side, trips, counters, crosswise, assumed };
        (walks_column && is_long && side > 1 && !tile.crosswise.is_empty()).then_some(tile)
    }
}

/// The columns of a square matrix. Each round is a perfect shuffle, which moves one bit of an element's row number to the
/// low end of its position.
pub(super) fn transpose(b: &mut Builder, rows: &[Value]) -> Lanes {
    let (side, mut parts) = (rows.len(), Lanes::from_slice(rows));
    for _ in 0..side.ilog2() {
        let (ty, (low, high)) = (b.ty(parts[0]), parts.split_at(parts.len() / 2));
        let zip = mask::interleave(2, ty.lanes() as usize);
        let pieces = zip.chunks((ZIP_BYTES / ty.lane().bytes()) as usize);
        let zips = low.iter().zip(high).flat_map(|pair| pieces.clone().map(move |piece| (pair, piece)));
        parts = zips.map(|((&low, &high), piece)| b.shuffle(low, high, piece)).collect();
    }
    let each = side / parts.len();
    (0..side).map(|column| b.permute(parts[column / each], &mask::sequence(column % each * side, side))).collect()
}
