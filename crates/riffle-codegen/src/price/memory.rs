//! What a loop's accesses cost beyond their own timings, judged by their addresses.
//!
//! It needs a loop of one block in SSA form. Each address is traced through constant steps to the phis and invariants
//! that it comes from, and accesses with the same of these form a stream. Three things then show:
//!
//! - A recurrence through memory. `a[i] += a[i - 4]` loads what was stored four iterations ago, so each takes at least a
//!   quarter of the time from that load to the store and, by store-to-load forwarding, back.
//! - Split accesses. A vector at an offset that is no multiple of its size often lies in two blocks of the cache.
//! - Stores that take turns between streams, which the cache cannot merge.

use smallvec::SmallVec;

use super::{Timed, follow_from};
use crate::isa::{Effects, Isa, Model};
use crate::machine::access::Base;
use crate::mir::{BlockData, Reg};

/// What a load takes beyond its own latency if one store in flight has all its bytes, and if it must wait for the cache.
const FORWARDING_CYCLES: i32 = 2;
const BLOCKED_CYCLES: i32 = 12;
/// A store of more iterations ago no longer holds its loop back.
const MAX_DISTANCE: i64 = 16;
/// The most loads whose recurrences are followed.
const MAX_FOLLOWED: usize = 8;
/// A narrower store makes the cache read the word around it, for its error-correcting code.
const WORD_BYTES: i64 = 4;
const SMALLEST_VECTOR_BYTES: i64 = 16;

#[derive(Clone, Copy)]
struct Access {
    /// Its place in the body.
    position: usize,
    effects: Effects,
    stream: Base,
    /// The bytes by which the stream advances in an iteration, if that is a constant.
    stride: Option<i64>,
    offset: i64,
    bytes: i64,
}

impl Access {
    /// The fewest iterations after which this load reads from `store`, and the cycles that that adds to it.
    fn fed_by(&self, store: &Access) -> Option<(i64, i32)> {
        let stride = self.stride?;
        (1..=MAX_DISTANCE).find_map(|distance| {
            let start = self.offset.wrapping_add(stride.wrapping_mul(distance)).wrapping_sub(store.offset);
            let overlaps = -self.bytes < start && start < store.bytes;
            let is_within = (0..=store.bytes - self.bytes).contains(&start);
            overlaps.then_some((distance, if is_within { FORWARDING_CYCLES } else { BLOCKED_CYCLES }))
        })
    }
}

/// The accesses of a loop whose addresses do not depend on what it computes.
pub(super) struct Streams(Vec<Access>);

impl Streams {
    pub fn find<I: Isa>(header: &BlockData<I>, body: &[Timed<I>], reg_count: usize) -> Streams {
        // By register: the phi or invariant that it is a constant away from, and that constant.
        let mut roots = vec![Root::Itself; reg_count];
        for (inst, _) in body {
            inst.defs().iter().filter(|def| def.is_virtual()).for_each(|def| roots[def.index()] = Root::Unknown);
            let step = match (I::updated_base(inst), I::constant_step(inst)) {
                (Some(base), _) => I::footprint(inst).place.map(|(_, back)| (base, -back)).filter(|step| step.1 != 0),
                (None, step) => inst.defs().first().copied().zip(step),
            };
            if let (Some((def, step)), Some(&from)) = (step, inst.uses().last())
                && def.is_virtual()
                && let Some((root, offset)) = root_of(&roots, from)
            {
                roots[def.index()] = Root::At(root, offset.wrapping_add(step));
            }
        }
        let step_of = |root: Reg| match header.phis.iter().find(|phi| phi.def == root) {
            Some(phi) => phi.args.iter().filter_map(|&arg| root_of(&roots, arg)).find(|at| at.0 == root).map(|at| at.1),
            None => Some(0),
        };
        let access = |(position, (inst, _)): (usize, &Timed<I>)| {
            let effects = inst.effects();
            if !effects.intersects(Effects::LOAD | Effects::STORE) {
                return None;
            }
            let footprint = I::footprint(inst);
            let (base, offset) = footprint.place?;
            let (stream, moved, stride) = match base {
                Base::Slot(_) => (base, 0, Some(0)),
                Base::Reg(reg) => root_of(&roots, reg).map(|(root, moved)| (Base::Reg(root), moved, step_of(root)))?,
                Base::Indexed(start, index, scale) => {
                    let ((start, start_moved), (index, index_moved)) =
                        (root_of(&roots, start)?, root_of(&roots, index)?);
                    let sum = |start: i64, index: i64| start.wrapping_add(index.wrapping_mul(scale.into()));
                    let stride = step_of(start).zip(step_of(index)).map(|(start, index)| sum(start, index));
                    (Base::Indexed(start, index, scale), sum(start_moved, index_moved), stride)
                }
            };
            Some(Access {
                position,
                effects,
                stream,
                stride,
                offset: offset.wrapping_add(moved),
                bytes: footprint.bytes,
            })
        };
        Streams(body.iter().enumerate().filter_map(access).collect())
    }

    fn with(&self, effect: Effects) -> impl Iterator<Item = &Access> {
        self.0.iter().filter(move |access| access.effects.contains(effect))
    }

    /// The cycles for an iteration of the slowest recurrence that passes through one store and one load.
    pub fn recurrence<I: Isa>(&self, body: &[Timed<I>], times: &mut [i32]) -> f32 {
        let fed = self.with(Effects::LOAD).filter_map(|load| {
            let stores = self.with(Effects::STORE).filter(|store| store.stream == load.stream);
            let feeds = stores.filter_map(|store| Some((load.fed_by(store)?, store.position)));
            Some((load.position, feeds.min_by_key(|&((distance, _), position)| (distance, !position))?))
        });
        let cycles = fed.take(MAX_FOLLOWED).filter_map(|(load, ((distance, forwarding), store))| {
            Some((follow_from(body.get(load..=store)?, times)? + forwarding) as f32 / distance as f32)
        });
        cycles.fold(0.0, f32::max)
    }

    /// Each vector access that is off its stream's alignment, by its place in the body, and how likely it is to be split.
    pub fn splits(&self, model: &Model) -> impl Iterator<Item = (usize, f32)> {
        let is_askew = |access: &&Access| access.bytes >= SMALLEST_VECTOR_BYTES && access.offset % access.bytes != 0;
        let askew = self.0.iter().filter(is_askew);
        askew.filter_map(|access| Some((access.position, access.bytes as f32 / f32::from(model.cache?.block_bytes))))
    }

    /// The cycles in which the cache takes an iteration's stores, if they go to several streams.
    pub fn commit_cycles(&self, model: &Model) -> f32 {
        let Some(cache) = model.cache else { return 0.0 };
        // Each stream, and whether it has a store of whole words.
        let mut streams = SmallVec::<[(Base, bool); 8]>::new();
        for store in self.with(Effects::STORE) {
            match streams.iter_mut().find(|stream| stream.0 == store.stream) {
                Some(stream) => stream.1 |= store.bytes >= WORD_BYTES,
                None => streams.push((store.stream, store.bytes >= WORD_BYTES)),
            }
        }
        let cycles =
            |&(_, has_words): &(Base, bool)| if has_words { 1.0 } else { f32::from(cache.narrow_store_cycles) };
        if streams.len() > 1 { streams.iter().map(cycles).sum() } else { 0.0 }
    }
}

#[derive(Clone, Copy)]
enum Root {
    Itself,
    At(Reg, i64),
    Unknown,
}

fn root_of(roots: &[Root], reg: Reg) -> Option<(Reg, i64)> {
    match if reg.is_virtual() { roots[reg.index()] } else { Root::Unknown } {
        Root::Itself => Some((reg, 0)),
        Root::At(root, offset) => Some((root, offset)),
        Root::Unknown => None,
    }
}
