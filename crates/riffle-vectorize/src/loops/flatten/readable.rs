//! Which loads may be made in iterations that the source skips. One may if its bytes lie, in every iteration,
//!
//! - in an object that is known to be readable; or
//! - between two accesses to one array that are sure to be made, and so near each other that no page fits between. The
//!   later one may be the next iteration's, which must then be sure to follow.

use riffle_ir::Value;
use riffle_ir::analysis::alias;

use super::Flattener;
use super::accesses::{Arm, Cell};

/// Memory is mapped in pieces of at least this many bytes.
const PAGE_BYTES: i128 = 4096;

impl Flattener<'_> {
    pub(super) fn unproven_loads(&mut self) -> Vec<(Value, Arm)> {
        let all_blocks = &self.cycle.loops[self.cycle.id].blocks;
        let is_sure: Vec<bool> = self.cells.iter().map(|cell| self.covers_every_path(&cell.accessed_in)).collect();
        // An iteration that takes a slow path may skip a load. Later lanes are then as unsure as if it had left.
        let is_skipped =
            |(cell, &is_sure): (&Cell, &bool)| is_sure && !self.covers_paths(&cell.accessed_in, all_blocks);
        self.flat.body.may_leave |=
            self.blocks.len() < all_blocks.len() && self.cells.iter().zip(&is_sure).any(is_skipped);

        let mut unproven = Vec::new();
        for (cell, &own) in self.cells.iter().zip(&is_sure) {
            let Some(loaded) = cell.loaded else { continue };
            if own && !self.flat.body.may_leave {
                continue;
            }
            if self.stays_in_known_object(cell) {
                self.flat.readable.push(loaded);
                continue;
            }
            let sure = self.cells.iter().zip(&is_sure).filter(|(other, is_sure)| **is_sure && other.base == cell.base);
            match self.lies_between(cell, sure.map(|(other, _)| other)) {
                _ if own => {}
                Some(needs_next) => {
                    self.flat.reads_ahead |= needs_next;
                    self.flat.body.facts[loaded].is_vouched_ahead = needs_next;
                }
                None => unproven.extend(&cell.loads),
            }
        }
        unproven
    }

    fn stays_in_known_object(&self, cell: &Cell) -> bool {
        let (func, body) = (self.func, &self.flat.body);
        let is_fixed = |&(load, arm): &(Value, Arm)| {
            arm.is_none() && alias::is_dereferenceable(func, self.cx, func[load].args[0], cell.ty.bytes().into())
        };
        if cell.loads.iter().all(is_fixed) {
            return true;
        }
        let stream = self.streams.iter().find(|stream| stream.2 == cell.base).map(|stream| &stream.0);
        let start = stream.filter(|stream| !stream.start.wraps()).and_then(|stream| stream.start.sum.as_multiple());
        let (Some((object, 1)), Some(step), Some(last)) = (start, body.step(cell.base), self.last) else {
            return false;
        };
        let (low, high) = bytes(cell);
        let travel = i128::from(step) * i128::from(last);
        low + travel.min(0) >= 0
            && high + travel.max(0) <= alias::dereferenceable_bytes(func, self.cx, object.value).into()
    }

    /// If the cell lies between accesses that are `sure`: whether one of those is the next iteration's.
    fn lies_between<'c>(&self, cell: &Cell, sure: impl Iterator<Item = &'c Cell>) -> Option<bool> {
        let (low, high) = sure.map(bytes).reduce(|all, own| (all.0.min(own.0), all.1.max(own.1)))?;
        let (own_low, own_high) = bytes(cell);
        let lies_within = |low: i128, high: i128| low <= own_low && own_high <= high && high - low <= PAGE_BYTES;
        if lies_within(low, high) {
            return Some(false);
        }
        let step = i128::from(self.flat.body.step(cell.base)?);
        (!self.flat.body.may_leave && lies_within(low + step.min(0), high + step.max(0))).then_some(true)
    }
}

fn bytes(cell: &Cell) -> (i128, i128) {
    (cell.offset.into(), i128::from(cell.offset) + i128::from(cell.ty.bytes()))
}
