//! Stack colouring: objects that are never alive together share one slot.
//!
//! A forward analysis of the lifetime markers finds what may be alive where each object starts. From the largest down, each
//! then joins the first group that it meets no member of. In `{ char a[99]; f(a); } { int b[9]; g(b); }`, `b` lies in `a`.

use std::cmp::Reverse;

use cranelift_entity::SecondaryMap;
use riffle_ir::{Attr, Block, Op, Value};
use rustc_hash::FxHashMap;

use super::{Lower, Select};

/// A bit for each object. Only so many of the largest are considered, which keeps the time linear.
type Objects = u128;

impl<I: Select> Lower<'_, I> {
    /// For each object that lies in another's slot, that other. It is no smaller, and no less aligned.
    pub(super) fn find_hosts(&self) -> FxHashMap<Value, Value> {
        let objects = self.marked_objects();
        let conflicts = if objects.len() > 1 { self.conflicts(&objects) } else { Vec::new() };
        let (mut groups, mut hosts) = (Vec::<(Value, Objects)>::new(), FxHashMap::default());
        for (number, (&object, conflicts)) in objects.iter().zip(conflicts).enumerate() {
            // The protector orders objects by how exposed they are.
            let suits = |&&mut (host, members): &&mut (Value, Objects)| {
                members & conflicts == 0
                    && self.slot_align(host) >= self.slot_align(object)
                    && self.frame.exposures.get(&host) == self.frame.exposures.get(&object)
            };
            match groups.iter_mut().find(suits) {
                Some((host, members)) => {
                    *members |= 1 << number;
                    hosts.insert(object, *host);
                }
                None => groups.push((object, 1 << number)),
            }
        }
        hosts
    }

    /// The objects with a slot that are dead until a marker starts them, the largest first.
    fn marked_objects(&self) -> Vec<Value> {
        let (func, mut objects) = (self.func, Vec::new());
        if !func[func.entry()].insts.iter().any(|&value| matches!(func[value].op, Op::Alloca(_))) {
            return objects;
        }
        for value in func.insts() {
            match (func[value].op, &func[value].args[..]) {
                (Op::LifetimeStart, &[object]) if matches!(func[object].op, Op::Alloca(_)) => objects.push(object),
                // It may start any of them.
                (Op::LifetimeStart, _) => return Vec::new(),
                // Control may come back here from anywhere, by no edge.
                (Op::Call(_) | Op::Invoke(_), _) if func.call_has(self.cx, value, Attr::RETURNS_TWICE) => {
                    return Vec::new();
                }
                _ => {}
            }
        }
        objects.retain(|&object| self.static_size(object).is_some());
        objects.sort_by_key(|&object| (Reverse(self.static_size(object)), object));
        objects.dedup();
        objects.truncate(Objects::BITS as usize);
        objects
    }

    /// For each object, those that may be alive with it.
    fn conflicts(&self, objects: &[Value]) -> Vec<Objects> {
        let (func, mut conflicts) = (self.func, vec![0; objects.len()]);
        let numbers: FxHashMap<Value, usize> = objects.iter().copied().zip(0..).collect();
        let (order, mut at_end) = (func.reverse_postorder(), SecondaryMap::<Block, Objects>::new());
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for &block in &order {
                let mut alive = func[block].preds.iter().fold(0, |alive, &pred| alive | at_end[pred]);
                for inst in func[block].insts.iter().map(|&value| &func[value]) {
                    match (inst.op, inst.args.first()) {
                        (Op::LifetimeStart, Some(object)) if numbers.contains_key(object) => {
                            conflicts[numbers[object]] |= alive;
                            alive |= 1 << numbers[object];
                        }
                        (Op::LifetimeEnd, Some(object)) if numbers.contains_key(object) => {
                            alive &= !(1 << numbers[object])
                        }
                        _ => {}
                    }
                }
                has_grown |= std::mem::replace(&mut at_end[block], alive) != alive;
            }
        }
        let started_within = |number: usize| {
            conflicts.iter().enumerate().fold(0, |all, (other, alive)| all | (alive >> number & 1) << other)
        };
        (0..objects.len()).map(|number| conflicts[number] | started_within(number)).collect()
    }
}
