//! Cuts objects into slots. Any cut is correct, as an access can be pieced together; a good one makes that rare.
//!
//! Objects that are copied to each other first share their accesses. Then an object is cut wherever a write starts
//! or ends, but not inside a float, pointer or vector; and wherever a load does, but not inside any other access.

use riffle_ir::{Kind, Type};

use super::{Object, Objects, Pointer};

/// How many copies an access is passed along.
const SHARING_ROUNDS: usize = 6;
/// An object with more different accesses stays in memory.
const MAX_TOUCHES: usize = 1024;
/// An object stays in memory if more of its bytes are only ever copied.
const MAX_COPIED_BYTES: u32 = 80;
/// The largest slot that is taken apart by shifts.
const MAX_INT_BYTES: u32 = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    Load(Type),
    Store(Type),
    CopyOut,
    Overwrite,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Touch {
    pub start: u32,
    pub end: u32,
    pub kind: Use,
}

#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub start: u32,
    pub ty: Type,
    /// Whether it is copied, or read in parts, so that poison in one of its bytes must leave the others alone.
    pub is_bytewise: bool,
}

impl Slot {
    pub fn end(self) -> u32 {
        self.start + self.ty.bytes()
    }
}

impl Touch {
    fn ty(self) -> Option<Type> {
        if let Use::Load(ty) | Use::Store(ty) = self.kind { Some(ty) } else { None }
    }

    fn is_read(self) -> bool {
        matches!(self.kind, Use::Load(_) | Use::CopyOut)
    }
}

/// Gives each object its slots, or marks it as escaping.
pub(super) fn cut(objects: &mut Objects) -> Vec<Slot> {
    objects.list.iter_mut().filter(|object| object.touches.len() > 2).for_each(Object::drop_repeats);
    for _ in 0..SHARING_ROUNDS {
        let forward = objects.copies.iter().map(|&(to, from, length)| (from, to, length));
        let pairs = forward.chain(objects.copies.iter().rev().copied());
        if pairs.filter(|&(from, to, length)| share(&mut objects.list, from, to, length)).count() == 0 {
            break;
        }
    }
    let mut slots = Vec::with_capacity(objects.list.len());
    for object in objects.list.iter_mut().filter(|object| !object.escapes) {
        let first = slots.len();
        if add_slots(&object.touches, &mut slots).is_none() {
            object.escapes = true;
            slots.truncate(first);
        }
        object.slots = first..slots.len();
    }
    slots
}

impl Object {
    fn drop_repeats(&mut self) {
        let rank = |touch: &Touch| {
            (
                touch.start,
                touch.end,
                touch.is_read(),
                touch.ty().map(|ty| (ty.kind() as u8, ty.lane_bits(), ty.is_vector())),
            )
        };
        self.touches.sort_unstable_by_key(rank);
        self.touches.dedup();
        self.escapes |= self.touches.len() > MAX_TOUCHES;
    }
}

/// Repeats the loads and stores of some bytes of one object in another. Returns whether any was new.
fn share(objects: &mut [Object], from: Pointer, to: Pointer, length: u32) -> bool {
    let Ok([source, target]) = objects.get_disjoint_mut([from.object as usize, to.object as usize]) else {
        return false;
    };
    if source.escapes || target.escapes {
        return false;
    }
    let (first, before) = (from.offset as u32, target.touches.len());
    let inside = source
        .touches
        .iter()
        .filter(|touch| touch.ty().is_some() && touch.start >= first && touch.end <= first + length);
    for &Touch { start, end, kind } in inside {
        let [start, end] = [start, end].map(|at| at - first + to.offset as u32);
        let moved = Touch { start, end, kind };
        if target.touches.len() < MAX_TOUCHES && !target.touches.contains(&moved) {
            target.touches.push(moved);
        }
    }
    target.touches.len() > before
}

fn add_slots(touches: &[Touch], slots: &mut Vec<Slot>) -> Option<()> {
    let Some(&first) = touches.first() else { return Some(()) };
    if let Some(ty) =
        first.ty().filter(|&ty| touches.iter().all(|touch| touch.start == first.start && touch.ty() == Some(ty)))
    {
        slots.push(Slot { start: first.start, ty, is_bytewise: false });
        return Some(());
    }
    let mut typed: Vec<Touch> = touches.iter().copied().filter(|touch| touch.ty().is_some()).collect();
    typed.sort_by_key(|touch| touch.start);
    let longest = typed.iter().map(|touch| touch.end - touch.start).max().unwrap_or(0);
    let overlapping = |start: u32, end: u32| {
        let near = &typed[typed.partition_point(|touch| touch.start + longest <= start)..];
        near.iter().take_while(move |touch| touch.start < end).filter(move |touch| touch.end > start)
    };
    let mut cuts = Vec::with_capacity(2 * touches.len());
    for touch in touches {
        let gives_way = |other: &Touch| {
            !matches!(touch.kind, Use::Load(_)) && other.ty().is_some_and(|ty| ty.is_int() && !ty.is_vector())
        };
        cuts.extend([touch.start, touch.end].into_iter().filter(|&at| overlapping(at, at).all(gives_way)));
    }
    cuts.extend(touches.iter().map(|touch| touch.start).min());
    cuts.extend(touches.iter().map(|touch| touch.end).max());
    cuts.sort_unstable();
    cuts.dedup();
    let copied: Vec<&Touch> = touches.iter().filter(|touch| touch.kind == Use::CopyOut).collect();
    let mut copied_bytes = 0;
    for pair in cuts.windows(2) {
        let (mut start, end) = (pair[0], pair[1]);
        let is_copied = copied.iter().any(|touch| touch.start < end && touch.end > start);
        if overlapping(start, end).any(|touch| is_copied || touch.is_read()) {
            let whole = overlapping(start, end)
                .filter(|touch| (touch.start, touch.end) == (start, end))
                .filter_map(|touch| touch.ty());
            // Of several vectors, that with the narrowest lanes holds any of the others without spreading poison.
            let best = whole
                .filter(|ty| ty.lane_bits().is_multiple_of(8))
                .max_by_key(|ty| (if ty.is_vector() { ty.lanes() } else { 0 }, ty.is_ptr(), ty.kind() != Kind::Int));
            let by_lanes = |ty: Type| {
                let lane = ty.lane().bytes();
                let is_on_lane = |at: u32| at <= start || at >= end || (at - start).is_multiple_of(lane);
                ty.is_vector() && touches.iter().all(|touch| is_on_lane(touch.start) && is_on_lane(touch.end))
            };
            if end - start > MAX_INT_BYTES && best.is_none_or(|ty| ty.is_vector() && !by_lanes(ty)) {
                return None;
            }
            let ty = best.unwrap_or_else(|| Type::int(8 * (end - start)));
            let reads_parts = |touch: &Touch| match touch.kind {
                Use::Load(loaded) => {
                    loaded.lane().bytes() < ty.lane().bytes() || touch.start > start || touch.end < end
                }
                _ => false,
            };
            slots.push(Slot { start, ty, is_bytewise: is_copied || overlapping(start, end).any(reads_parts) });
        } else if is_copied {
            copied_bytes = Some(copied_bytes + end - start).filter(|&bytes| bytes <= MAX_COPIED_BYTES)?;
            while start < end {
                let ty = Type::int(8 << (end - start).min(8).ilog2());
                slots.push(Slot { start, ty, is_bytewise: true });
                start += ty.bytes();
            }
        }
    }
    Some(())
}
