//! Decides where spilled values are stored, and packs their slots.
//!
//! The walk stores a value wherever it loses its register. If those stores run at least as often as the definition,
//! one store right after it replaces them. Slots whose lifetimes do not meet then share memory.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::Edit;
use super::liveness::Point;
use super::moves::{Move, Place};
use super::walk::Walk;
use crate::isa::Isa;
use crate::mir::Reg;

/// Sums of frequencies that should be equal may differ by their rounding.
const ABOUT_EQUAL: f32 = 0.99;

struct Lifetime {
    first: Point,
    last: Point,
    bytes: u8,
    packed: u32,
}

impl Lifetime {
    fn include(&mut self, first: Point, last: Point) {
        (self.first, self.last) = (self.first.min(first), self.last.max(last));
    }
}

impl<I: Isa> Walk<'_, I> {
    pub fn settle_spills(&mut self) {
        let (live, tracks) = (self.live, &self.tracks);
        let stores_at_birth = |value: Reg| {
            let cost = tracks[value.index()].spill_cost;
            cost > 0.0 && cost >= ABOUT_EQUAL * live.frequency_at(live.value(value).def)
        };
        let stays = |step: &Move| !(step.is_spill && stores_at_birth(step.value));
        self.out.edits.retain(|edit| stays(&edit.step));
        self.out.edges.retain_mut(|edge| {
            edge.steps.retain(stays);
            !edge.steps.is_empty()
        });
        for value in live.defined().filter(|value| stores_at_birth(value.reg)) {
            if let Some(unit) = tracks[value.reg.index()].born_in {
                let step = Move::new(value.reg, Place::Unit(unit), self.slot(value.reg));
                self.out.edits.push(Edit { point: value.def, step });
            }
        }
    }

    pub fn pack_slots(&mut self) {
        let mut lifetimes = self.slot_lifetimes();
        let mut order: Vec<_> = lifetimes.iter_mut().collect();
        order.sort_unstable_by_key(|(place, lifetime)| (lifetime.first, **place));
        // For slots of 8, 16 and 32 bytes: when each comes free.
        let mut in_use: [BinaryHeap<_>; 3] = Default::default();
        for (_, lifetime) in order {
            let heap = &mut in_use[usize::from(lifetime.bytes / 16)];
            lifetime.packed = match heap.peek() {
                Some(&Reverse((last, slot))) if last < lifetime.first && !self.live.returns_twice => {
                    heap.pop();
                    slot
                }
                _ => {
                    self.out.slots.push(lifetime.bytes);
                    self.out.slots.len() as u32 - 1
                }
            };
            heap.push(Reverse((lifetime.last, lifetime.packed)));
        }
        let on_edges = self.out.edges.iter_mut().flat_map(|edge| &mut edge.steps);
        for step in self.out.edits.iter_mut().map(|edit| &mut edit.step).chain(on_edges) {
            for place in [&mut step.from, &mut step.to] {
                if let Some(lifetime) = lifetimes.get(place) {
                    *place = Place::Slot(lifetime.packed);
                }
            }
        }
    }

    fn slot_lifetimes(&self) -> FxHashMap<Place, Lifetime> {
        let mut lifetimes = FxHashMap::default();
        let on_edges = self.out.edges.iter().flat_map(|edge| {
            let point = self.live.block_span(edge.from).end - 1;
            edge.steps.iter().map(move |step| (point, step))
        });
        for (point, step) in self.out.edits.iter().map(|edit| (edit.point, &edit.step)).chain(on_edges) {
            for place in [step.from, step.to].into_iter().filter(|place| matches!(place, Place::Slot(_))) {
                let lifetime =
                    lifetimes.entry(place).or_insert(Lifetime { first: point, last: point, bytes: 0, packed: 0 });
                lifetime.include(point, point);
                lifetime.bytes = lifetime.bytes.max(step.value.kind().bytes());
            }
        }
        if !lifetimes.is_empty() {
            for value in self.live.defined() {
                if let Some(lifetime) = lifetimes.get_mut(&self.slot(value.reg)) {
                    lifetime.include(value.def, value.end);
                }
            }
        }
        lifetimes
    }
}
