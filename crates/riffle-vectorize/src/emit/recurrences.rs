//! Values that vectors make from the lanes of earlier iterations: a shift of the last values, or a scan.
//!
//! A scan is Hillis and Steele's within the lanes that a permute moves freely, in as many shifts as their number has bits:
//!
//! ```text
//! [a, b, c, d] + [0, a, b, c] = x        x + [0, 0, x0, x1] = [a, a+b, a+b+c, a+b+c+d]
//! ```
//!
//! Each part then takes the total of those before it. That total has a chain of its own, of one operation for each
//! register, so the shifts are no part of the loop's recurrence.

use riffle_ir::{Flags, Op, Reduction, Sign, Type, Value, find, mask};

use super::{Argument, Emitter, Reducer, advance};
use crate::body::{Lanes, Role, is_packable_in_memory};
use crate::plan::{Node, identity};

/// Every target permutes freely within this many bytes.
const SEGMENT_BYTES: u32 = 16;

impl Emitter<'_> {
    pub(super) fn emit_recurrence(&mut self, node: &Node) {
        let (value, source) = (node.lanes[0], self.demanded(node.operands[0]));
        let vector = match self.body.role(value) {
            Role::Scan(reduction, flags, phi) => self.scan(source, reduction, flags, phi),
            Role::Previous(distance) => self.previous(value, source, distance.into()),
            _ => unreachable!("nothing else has a source"),
        };
        self.define(&[value], vector);
    }

    /// Each iteration's `current` of `distance` iterations before; the first come from the last step.
    fn previous(&mut self, value: Value, current: Value, distance: usize) -> Value {
        if let Some((narrow, sign)) = self.narrower(value, current) {
            let (shifted, ty) = (self.previous(value, narrow, distance), self.scratch.func.ty(current));
            return self.builder().push(Op::Ext(sign), ty, &[shifted]);
        }
        let (ty, width) = (self.scratch.func.ty(current), self.width as usize);
        let start = if self.body.is_load(value) {
            self.load_before_loop(value, distance)
        } else {
            let start = self.scratch.argument(Argument::State(value), self.body.func.ty(value));
            let mut b = self.setup();
            let start = if b.ty(start) == ty.lane() { start } else { b.push(Op::Trunc, ty.lane(), &[start]) };
            b.splat(start, width as u32)
        };
        let last_step = self.phi(start);
        self.scratch.func[last_step].args.push(current);
        self.builder().shuffle(last_step, current, &mask::sequence(width - distance, width))
    }

    /// What `current` extends, if those lanes hold the start of `phi` as well.
    fn narrower(&self, phi: Value, current: Value) -> Option<(Value, Sign)> {
        let (func, [unsigned, signed]) = (&self.scratch.func, self.body.facts[phi].start_bits?);
        let (narrow, sign) = find!(func, current, (Op::Ext(Sign::Unsigned))(narrow) => (narrow, Sign::Unsigned))
            .or_else(|| find!(func, current, (Op::Ext(Sign::Signed))(narrow) => (narrow, Sign::Signed)))?;
        let needed = u32::from(if sign == Sign::Signed { signed } else { unsigned });
        (is_packable_in_memory(func.ty(narrow)) && needed <= func.ty(narrow).lane_bits()).then_some((narrow, sign))
    }

    /// A vector that ends in what `load` reads in the first `count` iterations.
    fn load_before_loop(&mut self, load: Value, count: usize) -> Value {
        let (body, ty) = (self.body, self.body.func.ty(load));
        let (base, offset) = body.place(load);
        let [start, step] = [0, 1].map(|index| self.invariant(body.func[base].args[index]));
        let (first, width) = (self.scratch.argument(Argument::First, Type::I64), self.width);
        let mut b = self.setup();
        let mut pointer = advance(&mut b, start, step, first);
        pointer = b.offset(pointer, offset);
        let mut vector = b.int(ty.vector(width), 0);
        for lane in width - count as u32..width {
            let element = b.load_flagged(ty, pointer, body.align(load), body.load_flags);
            vector = b.insert_lane(vector, element, lane);
            pointer = b.binary(Op::PtrAdd(1), pointer, step);
        }
        vector
    }

    /// The running total of `terms`, from the start of `phi` on.
    fn scan(&mut self, terms: Value, reduction: Reduction, flags: Flags, phi: Value) -> Value {
        let (lane, width) = (self.scratch.func.ty(terms).lane(), self.width as usize);
        let [segment, register] =
            [SEGMENT_BYTES, self.body.register_bytes].map(|bytes| width.min((bytes / lane.bytes()) as usize));
        let start = self.scratch.argument(Argument::State(phi), lane);
        let start = self.setup().splat(start, register as u32);
        let carried = self.phi(start);
        let mut reducer = Reducer { b: self.builder(), reduction, flags };
        let neutral = identity(reducer.b.func, reduction, lane.vector(register as u32));
        let (mut total, mut parts) = (carried, Lanes::new());
        for first in (0..width).step_by(register) {
            let mut part = reducer.b.permute(terms, &mask::sequence(first, register));
            for reach in (0..register.ilog2()).map(|level| 1 << level) {
                let earlier = mask::from_fn(register, |lane| match lane {
                    _ if reach < segment && lane % segment >= reach => register + lane - reach,
                    _ if reach < segment => lane + segment - reach,
                    _ if lane & reach != 0 => register + lane / reach * reach - 1,
                    _ => lane,
                });
                let earlier = reducer.b.shuffle(neutral, part, &earlier);
                part = reducer.join(part, earlier);
            }
            parts.push(reducer.join(total, part));
            let own = reducer.b.permute(part, &mask::strided(register - 1, 0, register));
            total = reducer.join(total, own);
        }
        reducer.b.func[carried].args.push(total);
        reducer.b.concat(&parts)
    }
}
