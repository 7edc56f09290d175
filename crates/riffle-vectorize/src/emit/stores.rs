//! The stores of a step. Every load is made before any of them, and by `load_ahead` before a serial store or a filter.
//!
//! A run that tiles memory is one wide store, under a mask if it has a condition. Any other is stored in each iteration,
//! in the order of the iterations.

use riffle_ir::{Value, mask};

use super::{Emitter, are_layered};
use crate::body::{Lanes, is_packable_in_memory};
use crate::plan::StoreRun;

/// A store whose operands are all made.
struct Write {
    /// Stores are made in the order of these two. Of two layered ones, that which later iterations make is the later.
    layer: i64,
    iteration: u32,
    like: Value,
    bytes: i64,
    value: Value,
    mask: Option<Value>,
}

impl Emitter<'_> {
    /// Stores each run with the values that its demand names.
    pub fn emit_stores(&mut self, runs: &[StoreRun]) {
        let (body, mut writes) = (self.body, Vec::new());
        runs.iter().for_each(|run| self.prepare_run(run, &mut writes));
        // An address or a condition may itself be loaded.
        for write in &writes {
            self.scalar(body.place(write.like).0, write.iteration);
            if let (Some(condition), None) = (body.condition(write.like), write.mask) {
                self.scalar(condition, write.iteration);
            }
        }
        writes.sort_by_key(|write| (write.layer, write.iteration));
        for Write { iteration, like, bytes, value, mask, .. } in writes {
            let ty = self.scratch.func.ty(value);
            if let Some(mask) = mask {
                self.access(like, iteration, bytes, ty, &[value, mask]);
            } else {
                let pointer = self.guarded_address(like, iteration, bytes);
                self.access_at(pointer, like, bytes, ty, &[value]);
            }
        }
    }

    fn prepare_run(&mut self, StoreRun { stores: run, demand, start }: &StoreRun, writes: &mut Vec<Write>) {
        let (body, plan, width, like) = (self.body, self.plan, self.width, run[0]);
        let (ty, values) = (body.moved(like), &plan.demands[*demand].lanes[*start..][..run.len()]);
        let (span, elements) = (run.len() as i64 * i64::from(ty.bytes()), run.len() * ty.lanes() as usize);
        let ((base, offset), condition) = (body.place(like), body.condition(like));
        let step = body.step(base).filter(|step| step.saturating_abs() == span && width > 1);
        let is_layered =
            step.is_some() && body.stores.iter().any(|&other| other != like && body.place(other).0 == base);
        let layer =
            if is_layered && are_layered(body, base) { offset.saturating_mul(-step.unwrap_or(0).signum()) } else { 0 };
        let write = |iteration, like, value| Write { layer, iteration, like, bytes: 0, value, mask: None };

        let is_scalar = |value: Value| self.spots[value].is_none() && body.shared_element(value).is_none();
        let are_scalars = values.iter().all(|&value| self.scalars.contains_key(&(value, 0)) && is_scalar(value));
        if are_scalars || !is_packable_in_memory(ty) || step.is_none() && (run.len() == 1 || condition.is_some()) {
            for iteration in 0..width {
                for (&store, &value) in run.iter().zip(values) {
                    writes.push(write(iteration, store, self.scalar(value, iteration)));
                }
            }
            return;
        }
        let mut vector = self.vector(values);
        let Some(step) = step else {
            for iteration in 0..width {
                let record = self.builder().permute(vector, &mask::sequence(iteration as usize * elements, elements));
                writes.push(write(iteration, like, record));
            }
            return;
        };
        let mut mask = condition.map(|condition| self.vector(&Lanes::from_elem(condition, elements)));
        if step < 0 {
            let backwards = mask::from_fn(elements * width as usize, |lane| {
                (width as usize - 1 - lane / elements) * elements + lane % elements
            });
            vector = self.builder().permute(vector, &backwards);
            mask = mask.map(|mask| self.builder().permute(mask, &backwards));
        }
        writes.push(Write { bytes: step.min(0) * i64::from(width - 1), mask, ..write(0, like, vector) });
    }
}
