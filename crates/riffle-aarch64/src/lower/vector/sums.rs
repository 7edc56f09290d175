//! Sums in which lanes may be grouped freely: partial sums, reductions by addition, and sums of neighbours.
//!
//! The summed vector is taken apart into terms. Products of bytes go to the dot-product instructions, and extended
//! lanes are widened by adding neighbours, so that the wide vector is never built.

use riffle_codegen::lower::Extent;
use riffle_ir::{Op, Reduction, Sign, Value, rules};
use smallvec::{SmallVec, smallvec};

use super::spacing::Fill;
use super::{Layout, Neon, with_lanes};
use crate::cpu::Features;
use crate::lower::{Parts, signed};
use crate::mir::Opcode::{self, *};
use crate::mir::{Extra, Reg, RegKind, Shape};

/// How many additions deep a summed vector is taken apart.
const MAX_SUM_DEPTH: u32 = 6;

/// How many registers' neighbouring bytes can be added up in 16-bit lanes without overflow.
const MAX_NARROW_TERMS: usize = 64;

/// The products of two vectors of bytes, and the instruction that adds them in fours.
struct Dot {
    op: Opcode,
    factors: [Parts; 2],
}

/// Registers whose `bits`-wide lanes are to be extended with `sign` and added. Unused lanes are zero.
struct Narrow {
    sign: Sign,
    bits: u32,
    regs: Parts,
}

#[derive(Default)]
struct Terms {
    dots: SmallVec<[Dot; 1]>,
    narrow: SmallVec<[Narrow; 1]>,
    /// Registers with lanes as wide as the sum's. Unused lanes are zero.
    wide: Parts,
}

impl Neon<'_, '_> {
    /// The parts of what [`rules::unextended`] found.
    pub(super) fn unextended_parts(&mut self, value: Value, bits: u32) -> Parts {
        let func = self.func;
        match func.constant(value) {
            Some(constant) => self.spaced_constant(func.ty(value).with_int(bits), constant, bits, Fill::ANY),
            None => self.parts(value),
        }
    }

    /// The instruction and factors, if `value` is a product of bytes that the core can sum in fours.
    fn byte_product(&self, value: Value) -> Option<(Opcode, [Value; 2])> {
        let inst = &self.func[value];
        if !self.target.features.contains(Features::DOTPROD) || inst.ty.lane_bits() < 32 {
            return None;
        }
        let (product, extension) = if let Op::Ext(sign) = inst.op { (inst.args[0], Some(sign)) } else { (value, None) };
        let [(a, first), (b, second)] = rules::byte_product(self.func, product, extension)?;
        let op = if first == second { signed(first, Sdot, Udot) } else { Usdot };
        (op != Usdot || self.target.features.contains(Features::I8MM)).then_some((op, [a, b]))
    }

    /// The narrower vector that `value` extends, with its sign and the stride at which it is best summed.
    fn narrow_source(&self, value: Value) -> Option<(Value, Sign, u32)> {
        let inst = &self.func[value];
        let Op::Ext(sign) = inst.op else { return None };
        let source = inst.args[0];
        let stride = self.working_stride(self.func.ty(source), &[source]);
        (stride < inst.ty.lane_bits() && inst.ty.lane_bits().is_power_of_two()).then_some((source, sign, stride))
    }

    /// The operands of the additions that make `value`, as far as that brings narrow terms to light.
    fn addends(&self, value: Value) -> SmallVec<[Value; 4]> {
        let (mut found, mut pending): (SmallVec<_>, SmallVec<[_; 4]>) = (SmallVec::new(), smallvec![(value, 0)]);
        while let Some((next, depth)) = pending.pop() {
            match self.folded::<2>(next, Op::Add) {
                Some([a, b]) if depth < MAX_SUM_DEPTH => pending.extend([(b, depth + 1), (a, depth + 1)]),
                _ => found.push(next),
            }
        }
        if found.iter().any(|&addend| self.is_narrow_term(addend)) { found } else { smallvec![value] }
    }

    pub(super) fn has_narrow_terms(&self, value: Value) -> bool {
        self.addends(value).iter().any(|&addend| self.is_narrow_term(addend))
    }

    fn is_narrow_term(&self, value: Value) -> bool {
        self.narrow_source(value).is_some() || self.byte_product(value).is_some()
    }

    /// The registers of `parts`, with zeros in their unused lanes: up to 128 bits if `full`, else up to 64.
    fn zero_padded(&mut self, layout: Layout, mut parts: Parts, full: bool) -> Parts {
        let (last, shape) = (parts.len() - 1, Shape::vector(layout.bits, full));
        parts[last] = self.pad(Reduction::Add, shape, parts[last], layout.lanes_in(last), shape.lanes());
        parts
    }

    /// Takes `value` apart. Returns too whether the terms take whole registers, as they must if `full`.
    fn terms(&mut self, value: Value, mut full: bool) -> (Terms, bool) {
        let layout = Layout::of(self.func.ty(value));
        let addends = self.addends(value);
        // Half a register that is extended once is cheaper to add with a long or wide instruction than to pad.
        let is_alone = addends.len() == 1 && !full;
        let narrow_source = |neon: &Self, addend| {
            neon.narrow_source(addend)
                .filter(|&(_, _, bits)| is_alone || 2 * bits < layout.bits || bits * layout.lanes != 64)
        };
        let stride =
            |addend| self.byte_product(addend).map(|_| 8).or(narrow_source(self, addend).map(|source| source.2));
        full |= addends.iter().any(|&addend| stride(addend).unwrap_or(layout.bits) * layout.lanes > 64);
        let mut terms = Terms::default();
        for addend in addends {
            if let Some((op, factors)) = self.byte_product(addend) {
                let [a, b] = factors.map(|factor| self.unextended_parts(factor, 8));
                terms.dots.push(Dot { op, factors: [a, self.zero_padded(layout.with_bits(8), b, full)] });
            } else if let Some((source, sign, bits)) = narrow_source(self, addend) {
                let parts = self.spaced_at(source, bits, Fill { sign, bits }).parts;
                let regs = self.zero_padded(layout.with_bits(bits), parts, full);
                match terms.narrow.iter_mut().find(|group| (group.sign, group.bits) == (sign, bits)) {
                    Some(group) => group.regs.extend(regs),
                    None => terms.narrow.push(Narrow { sign, bits, regs }),
                }
            } else {
                let parts = self.parts(addend);
                terms.wide.extend(self.zero_padded(layout, parts, full));
            }
        }
        (terms, full)
    }

    /// Adds neighbouring lanes of `x`, whose arrangement is `narrow`, to the twice as wide lanes of `sum`.
    fn add_neighbours(&mut self, sign: Sign, narrow: Shape, sum: Option<Reg>, x: Reg) -> Reg {
        match sum {
            Some(sum) => self.op(signed(sign, Sadalp, Uadalp), narrow, &[sum, x]),
            None => self.op(signed(sign, Saddlp, Uaddlp), narrow, &[x]),
        }
    }

    /// Doubles the width of a group's lanes, and merges as many of its registers as cannot overflow.
    fn widen_group(&mut self, group: &mut Narrow, full: bool, merges: bool) {
        let narrow = Shape::vector(group.bits, full);
        let merge =
            |regs: &[Reg]| regs.iter().fold(None, |sum, &reg| Some(self.add_neighbours(group.sign, narrow, sum, reg)));
        group.regs = group.regs.chunks(if merges { MAX_NARROW_TERMS } else { 1 }).filter_map(merge).collect();
        group.bits *= 2;
    }

    /// Adds terms to some accumulators, in turn.
    fn add_terms(&mut self, shape: Shape, sums: &mut [Option<Reg>], mut terms: Terms) {
        let (bits, full, count) = (shape.lane_bits(), shape.is_full(), sums.len());
        let mut turns = (0..count).cycle();
        let words = with_lanes(shape, 32);
        for Dot { op, factors: [a, b] } in terms.dots {
            let mut total = None;
            for (&a, &b) in a.iter().zip(&b) {
                let sum = if bits == 32 { &mut sums[turns.next().unwrap_or(0)] } else { &mut total };
                let start = sum.unwrap_or_else(|| self.constant_bits(0, full));
                *sum = Some(self.op(op, words, &[start, a, b]));
            }
            let sign = if op == Udot { Sign::Unsigned } else { Sign::Signed };
            terms.narrow.extend(total.map(|total| Narrow { sign, bits: 32, regs: smallvec![total] }));
        }
        for mut group in terms.narrow {
            let mut merges = true;
            while 2 * group.bits < bits {
                self.widen_group(&mut group, full, std::mem::take(&mut merges));
            }
            for (reg, turn) in group.regs.into_iter().zip(&mut turns) {
                sums[turn] = Some(self.add_neighbours(group.sign, with_lanes(shape, group.bits), sums[turn], reg));
            }
        }
        for (index, sum) in sums.iter_mut().enumerate().take(terms.wide.len()) {
            let mut regs: Parts = terms.wide.iter().copied().skip(index).step_by(count).collect();
            // Products join the accumulator one by one; anything else is summed first, to keep the recurrence short.
            if !regs.iter().all(|&reg| self.is_product(reg)) {
                regs = smallvec![self.join_all(Add, shape, regs)];
            }
            regs.insert_many(0, *sum);
            *sum = Some(self.join_all(Add, shape, regs));
        }
    }

    pub(super) fn partial_add(&mut self, value: Value) {
        let inst = &self.func[value];
        let (shape, mut parts) = (Layout::of(inst.ty).shape(0), self.parts(inst.args[0]));
        let (mut terms, full) = self.terms(inst.args[1], shape.is_full());
        if shape.lane_bits() == 32 && self.target.features.contains(Features::DOTPROD) {
            for group in terms.narrow.iter().filter(|group| group.bits == 8) {
                let ones = Parts::from_elem(self.splat_constant(Shape::vector(8, full), 1), group.regs.len());

                terms.dots.push(Dot { op: signed(group.sign, Sdot, Udot), factors: [group.regs.clone(), ones] });
            }
            terms.narrow.retain(|group| group.bits != 8);
        }
        if full == shape.is_full() {
            let mut sums: SmallVec<[_; 4]> = parts.iter().copied().map(Some).collect();
            self.add_terms(shape, &mut sums, terms);
            parts = sums.into_iter().flatten().collect();
        } else {
            let (whole, mut sum) = (Shape::vector(shape.lane_bits(), true), [None]);
            self.add_terms(whole, &mut sum, terms);
            let halved = sum[0].map(|sum| self.op(Addp, whole, &[sum, sum]));
            parts[0] = halved.map_or(parts[0], |halved| self.op(Add, shape, &[parts[0], halved]));
        }
        self.finish(value, &parts);
    }

    /// The sum of all lanes, in a general register.
    pub(super) fn total(&mut self, vector: Value) -> Reg {
        let bits = Layout::of(self.func.ty(vector)).bits;
        let (mut terms, full) = self.terms(vector, false);
        if let ([group], true) = (&mut terms.narrow[..], terms.dots.is_empty() && terms.wide.is_empty()) {
            if group.regs.len() > 1 && 2 * group.bits < bits {
                self.widen_group(group, full, true);
            }
            if let [reg] = *group.regs {
                return self.total_long(group.sign, Shape::vector(group.bits, full), reg, bits);
            }
        }
        let (shape, mut sum) = (Shape::vector(bits, full), [None]);
        self.add_terms(shape, &mut sum, terms);
        let sum = sum[0].unwrap_or_else(|| self.constant_bits(0, full));
        let total = self.add_across(shape, sum);
        self.lane_in_general(total, bits, 0)
    }

    /// The exact sum of the lanes of `x`, extended to `bits`, in a general register.
    pub(super) fn total_long(&mut self, sign: Sign, shape: Shape, x: Reg, bits: u32) -> Reg {
        let op = if shape.lanes() == 2 { signed(sign, Saddlp, Uaddlp) } else { signed(sign, Saddlv, Uaddlv) };
        let total = self.op_to(RegKind::Vector64, op, shape, &[x], Extra::None);
        self.extend_total(sign, total, 2 * shape.lane_bits(), bits)
    }

    /// The result of an across-lanes instruction, which has `own` bits and zeros above, extended to `bits`.
    pub(super) fn extend_total(&mut self, sign: Sign, total: Reg, own: u32, bits: u32) -> Reg {
        if sign == Sign::Unsigned || own >= bits {
            let shape = Shape::int(own.min(bits));
            let word = self.lane_in_general(total, shape.bits(), 0);
            self.set_extent(word, Extent::unsigned(own.min(shape.bits())));
            return word;
        }
        let op = if bits > 32 { SmovX } else { Smov };
        self.op_to(RegKind::Int, op, Shape::vector(own, true), &[total], Extra::Lane(0))
    }

    pub(super) fn pairwise_add(&mut self, value: Value, mut sign: Sign) {
        let (mut source, goal) = (self.func[value].args[0], Layout::of(self.func.ty(value)));
        let run = self.func.ty(source).lanes() / goal.lanes;
        let own_bits = self.func.ty(source).lane_bits();
        let (mut layout, mut parts);
        if run >= 4
            && own_bits == goal.bits
            && let Some((op, factors)) = self.byte_product(source)
        {
            let [a, b] = factors.map(|factor| self.unextended_parts(factor, 8));
            layout = Layout::new(self.func.ty(source).lanes() / 4, 32);
            sign = if op == Udot { Sign::Unsigned } else { Sign::Signed };
            let part = |part: usize| {
                let zero = self.constant_bits(0, layout.shape(part).is_full());
                self.op(op, layout.shape(part), &[zero, a[part], b[part]])
            };
            parts = (0..layout.parts()).map(part).collect();
        } else {
            (source, sign) = self.pairwise_source(value, sign);
            (layout, parts) = (Layout::of(self.func.ty(source)), self.parts(source));
        }
        while layout.lanes > goal.lanes {
            let widens = layout.bits < goal.bits;
            let step = |(index, regs): (usize, &[Reg])| match widens {
                true => self.add_neighbours(sign, layout.shape(index), None, regs[0]),
                false => self.op(Addp, layout.shape(2 * index), &[regs[0], regs[regs.len() - 1]]),
            };
            parts = parts.chunks(if widens { 1 } else { 2 }).enumerate().map(step).collect();
            layout = Layout::new(layout.lanes / 2, layout.bits << u32::from(widens));
        }
        while layout.bits < goal.bits {
            parts = self.widen_parts(layout, &parts, sign, false);
            layout.bits *= 2;
        }
        self.finish(value, &parts);
    }
}
