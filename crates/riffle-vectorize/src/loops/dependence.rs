//! How many iterations can run as one step, in which every load comes before every store.
//!
//! That order is wrong only where a store is followed, within the step, by another access to its bytes. Accesses
//! from one base are a known distance apart, which bounds the width. Those from two bases are for `hazards` to test.
//!
//! A dependence that closes no cycle bounds nothing. A load takes the stored vector, shifted by the distance, and stores
//! that overwrite each other are made in the order of their iterations:
//!
//! ```text
//! a[i + 1] = x; y = a[i];    =>    y = [the last step's x3, x0, x1, x2]
//! ```

use cranelift_entity::EntitySet;
use riffle_ir::{Type, Value};

use super::Missed;
use super::flatten::{Flat, Touch};
use crate::body::{Body, Role, is_packable_in_memory};
use crate::emit::are_layered;

/// At a greater distance whole registers pass through memory.
const MAX_FORWARDED_DISTANCE: i128 = 7;

pub(super) struct Dependences {
    pub min_width: u32,
    pub max_width: u32,
    /// The pointer of the store that sets `max_width`, if one does.
    pub limited_by: Option<Value>,
    /// Whether no load can read what a store from its base writes, so that doing an iteration twice changes nothing.
    pub can_repeat: bool,
}

/// Also forwards stores to the loads of later iterations. The carries must have their roles.
pub(super) fn analyze(flat: &mut Flat) -> Result<Dependences, Missed> {
    // Whatever is asked for, all that a step moves must fit one vector.
    let elements: u32 = flat.touches.iter().map(|touch| touch.ty.lanes()).sum();
    let (max_width, can_repeat) = ((Type::MAX_LANES / elements.max(1)).max(1), flat.body.serial_stores.is_empty());
    let mut found = Dependences { min_width: 1, max_width, limited_by: None, can_repeat };
    let mut stores: Vec<usize> = (0..flat.touches.len()).collect();
    stores.retain(|&order| flat.touches[order].is_store && !flat.touches[order].is_serial);
    for (order, other) in flat.touches.iter().enumerate() {
        let step = flat.body.step(other.base);
        // The store that it follows soonest, and whether no other is as near.
        let mut nearest: Option<(i128, &Touch, bool)> = None;
        let own_stores =
            || stores.iter().map(|&at| (at, &flat.touches[at])).filter(|(_, store)| store.base == other.base);
        for (store_order, store) in own_stores() {
            found.can_repeat &= other.is_store && step.is_some();
            let ((low, high), (other_low, other_high)) = (bytes(store), bytes(other));
            let overlaps = low < other_high && other_low < high;
            if order > store_order && overlaps && (store.offset, store.ty) != (other.offset, other.ty) {
                return Err(Missed::Dependence(store.region.pointer));
            }
            let distance = match step.map(i128::from) {
                // Such stores are made iteration by iteration, and so keep their order.
                None | Some(0) if other.is_store => None,
                None => Some(1),
                Some(0) => overlaps.then_some(1),
                Some(_) if other.is_store && are_layered(&flat.body, other.base) => None,
                Some(step @ 1..) => first_overlap(low - other_high, high - other_low, step),
                Some(step) => first_overlap(other_low - high, other_high - low, -step),
            };
            nearest = match (distance, nearest) {
                (Some(distance), Some((known, ..))) if distance == known => Some((distance, store, false)),
                (Some(distance), _) if nearest.is_none_or(|(known, ..)| distance < known) => {
                    Some((distance, store, true))
                }
                _ => nearest,
            };
        }
        let Some((distance, store, is_alone)) = nearest else { continue };
        if is_alone && flat.side_exits.is_empty() && forward(&mut flat.body, store, other, distance) {
            // A step must also hold the store, for the tests against other arrays to cover both.
            found.min_width = found.min_width.max((distance as u32 + 1).next_power_of_two());
        } else if distance < found.max_width.into() {
            (found.max_width, found.limited_by) = (distance as u32, Some(store.region.pointer));
        }
    }
    Ok(found)
}

fn bytes(touch: &Touch) -> (i128, i128) {
    (touch.offset.into(), i128::from(touch.offset) + i128::from(touch.ty.bytes()))
}

/// The least positive `d` for which `d * step` lies strictly between the bounds.
fn first_overlap(above: i128, below: i128, step: i128) -> Option<i128> {
    Some((above.div_euclid(step) + 1).max(1)).filter(|iterations| iterations * step < below)
}

/// Has a load take its value from the store of `distance` iterations before, if it can.
fn forward(body: &mut Body, store: &Touch, load: &Touch, distance: i128) -> bool {
    let step = body.step(load.base).map_or(0, i128::from);
    let is_exact = store.ty == load.ty && i128::from(store.offset) - i128::from(load.offset) == distance * step;
    let is_lane = is_packable_in_memory(load.ty) && !load.ty.is_vector() && !load.ty.is_ptr();
    if load.is_store || step == 0 || !is_exact || !is_lane || distance > MAX_FORWARDED_DISTANCE {
        return false;
    }
    let is_at = |access: Value, touch: &Touch| {
        body.place(access) == (touch.base, touch.offset) && body.moved(access) == touch.ty
    };
    let mut loads =
        body.func[body.main].insts.iter().copied().filter(|&value| body.is_load(value) && is_at(value, load));
    let (Some(load), None, Some(&store)) =
        (loads.next(), loads.next(), body.stores.iter().find(|&&own| is_at(own, store)))
    else {
        return false;
    };
    let stored = body.func[store].args[0];
    if body.facts[load].source.is_some() {
        return true;
    }
    let is_conditional = body.condition(load).or(body.condition(store)).is_some();
    if is_conditional || body.role(stored) == Role::Serial || is_made_from(body, stored, load) {
        return false;
    }
    body.derive(load, Role::Previous(distance as u8), stored);
    true
}

fn is_made_from(body: &Body, value: Value, source: Value) -> bool {
    let (mut seen, mut pending) = (EntitySet::new(), vec![value]);
    while let Some(value) = pending.pop() {
        pending.extend(body.operands(value).iter().filter(|&&operand| seen.insert(operand)));
    }
    value == source || seen.contains(source)
}
