//! How many iterations can run as one step, in which every load comes before every store.
//!
//! That order is wrong only where a store is followed, within the step, by another access to its bytes. Accesses
//! from one base are a known distance apart, which bounds the width. Those from two bases are for `hazards` to test.

use riffle_ir::{Type, Value};

use super::Missed;
use super::flatten::{Flat, Touch};
use crate::body::Body;

pub(super) struct Dependences {
    pub max_width: u32,
    /// The pointer of the store that sets `max_width`, if one does.
    pub limited_by: Option<Value>,
    /// Whether no load can read what a store from its base writes, so that doing an iteration twice changes nothing.
    pub can_repeat: bool,
}

pub(super) fn analyze(flat: &Flat) -> Result<Dependences, Missed> {
    // Whatever is asked for, all that a step moves must fit one vector.
    let elements: u32 = flat.touches.iter().map(|touch| touch.ty.lanes()).sum();
    let mut found =
        Dependences { max_width: (Type::MAX_LANES / elements.max(1)).max(1), limited_by: None, can_repeat: true };
    let mut streams: Vec<Vec<(usize, &Touch)>> = Vec::new();
    for (order, touch) in flat.touches.iter().enumerate() {
        match streams.iter_mut().find(|stream| stream[0].1.base == touch.base) {
            Some(stream) => stream.push((order, touch)),
            None => streams.push(vec![(order, touch)]),
        }
    }
    for stream in &streams {
        let stores: Vec<_> = stream.iter().copied().filter(|(_, touch)| touch.is_store).collect();
        if !stores.is_empty() {
            found.limit_within(&flat.body, &stores, stream)?;
        }
    }
    Ok(found)
}

fn bytes(touch: &Touch) -> (i64, i64) {
    (touch.offset, touch.offset.saturating_add(touch.ty.bytes().into()))
}

impl Dependences {
    fn limit_within(&mut self, body: &Body, stores: &[(usize, &Touch)], all: &[(usize, &Touch)]) -> Result<(), Missed> {
        let step = body.step(stores[0].1.base);
        self.can_repeat &= stores.len() == all.len() && step.is_some();
        for (&(store_order, store), &(order, other)) in
            stores.iter().flat_map(|store| all.iter().map(move |other| (store, other)))
        {
            let ((low, high), (other_low, other_high)) = (bytes(store), bytes(other));
            let is_same_place = (store.offset, store.ty) == (other.offset, other.ty);
            if order > store_order && !is_same_place && low < other_high && other_low < high {
                return Err(Missed::Dependence(store.region.pointer));
            }
            let [low, high, other_low, other_high] = [low, high, other_low, other_high].map(i128::from);
            let soonest = match step.map(i128::from) {
                // Stores to one place keep their order.
                None | Some(0) if all.len() == stores.len() && (stores.len() == 1 || step.is_some()) => None,
                None => Some(1),
                Some(0) => (low < other_high && other_low < high).then_some(1),
                Some(step @ 1..) => first_overlap(low - other_high, high - other_low, step),
                Some(step) => first_overlap(other_low - high, other_high - low, -step),
            };
            if let Some(soonest) = soonest.filter(|&soonest| soonest < self.max_width.into()) {
                (self.max_width, self.limited_by) = (soonest as u32, Some(store.region.pointer));
            }
        }
        Ok(())
    }
}

/// The least positive `d` for which `d * step` lies strictly between the bounds.
fn first_overlap(above: i128, below: i128, step: i128) -> Option<i128> {
    Some((above.div_euclid(step) + 1).max(1)).filter(|iterations| iterations * step < below)
}
