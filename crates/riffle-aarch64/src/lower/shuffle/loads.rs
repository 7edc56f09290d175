//! Folds a shuffle into the load that only it uses.
//!
//! A load may start at any byte. So where each destination register reads within sixteen bytes, it
//! loads a window of its own: a subvector then needs no permute, and a part that straddled two
//! registers reads one. A splat becomes `ld1r`. No window reaches outside the original load.

use riffle_ir::{Value, mask};
use smallvec::smallvec;

use super::{Goals, Request};
use crate::lower::vector::is_packed;
use crate::lower::{Lower, Parts};
use crate::mir::{Address, Extra, Opcode, Shape};
use crate::shuffle::{Byte, ByteMap};

/// Each window is a load, so there may be at most four for every three registers of the original.
const MIN_BYTES_PER_WINDOW: usize = 12;

/// Bytes of a load that one register takes.
#[derive(Clone, Copy, PartialEq)]
struct Window {
    start: usize,
    size: usize,
}

impl Window {
    /// The smallest window on the first `limit` bytes that has all that `goal` reads.
    fn around(goal: &ByteMap, limit: usize) -> Option<Window> {
        let bytes = || goal.reads().map(|(_, source, offset)| 16 * source + offset);
        let (first, end) = (bytes().min()?, bytes().max()? + 1);
        let size = (end - first).next_power_of_two().max(4);
        // Where starting earlier leaves every byte in place, it does.
        let lead = goal.reads().map(|(at, ..)| at).min()?;
        let is_run = goal.reads().all(|(at, source, offset)| 16 * source + offset + lead == first + at);
        let lead = if is_run && lead <= first && end - first + lead <= size { lead } else { 0 };
        (size <= 16 && size <= limit && end <= limit).then(|| Window { start: (first - lead).min(limit - size), size })
    }
}

impl Lower<'_, '_> {
    pub(super) fn shuffle_of_load(&mut self, value: Value, load: Value, goals: &[ByteMap]) -> Option<Parts> {
        let ty = self.func.ty(load);
        if !is_packed(ty) || !self.is_own_load(load) {
            return None;
        }
        let windows: Vec<_> =
            goals.iter().map(|goal| Window::around(goal, ty.bytes() as usize)).collect::<Option<_>>()?;
        let place = self.operand_place(load, 0);
        if let Some(lane) = mask::splat_lane(self.func.shuffle(value)?.2)
            && self.func.ty(value).lanes() > 1
        {
            let address = self.place_reg(place.at((lane * ty.lane().bytes() as usize) as i64));
            let is_full = goals.iter().any(|goal| goal.size() == 16);
            let (shape, mode) = (Shape::vector(ty.lane_bits(), is_full), Extra::Mem(Address::Offset(0)));
            let splat = self.with_access(load, |this| this.op_with(Opcode::Ld1r, shape, &[address], mode));
            return Some(Parts::from_elem(splat, goals.len()));
        }
        let within = |(source, (goal, window)): (usize, (&ByteMap, &Window))| {
            goal.traced(|part, at| Byte::of(source, 16 * part + at - window.start))
        };
        let moved: Goals = goals.iter().zip(&windows).enumerate().map(within).collect();
        let is_in_place = |goal: &ByteMap| goal.reads().all(|(at, _, offset)| at == offset);
        let gains =
            |(goal, moved): (&ByteMap, &ByteMap)| goal.sources().len() > 1 || is_in_place(moved) && !is_in_place(goal);
        let is_no_more_loads = goals.len() <= (ty.bytes() as usize).div_ceil(MIN_BYTES_PER_WINDOW);
        if !is_no_more_loads || !goals.iter().zip(&moved).any(gains) {
            return None;
        }
        let place = self.shared_place(place);
        let window = |&Window { start, size }: &Window| {
            self.with_access(load, |this| this.load(Shape::scalar(8 * size as u32), place.at(start as i64)))
        };
        let sources: Parts = windows.iter().map(window).collect();
        Some(self.permute(Request { dies: smallvec![true; sources.len()], sources, goals: moved }))
    }
}
