//! Elements that several iterations share, such as `bits[(offset + i) / 8]` or `chroma[x / 2]`.
//!
//! The main part of a split loop starts where an element does, and has a 64-bit counter of its own that shows this: the
//! vectorizer then loads each element once for a step. If the loop stores to the element, or that is a record, the loop is
//! also strip-mined, so that an inner loop keeps one element in registers.
//!
//! ```text
//! for (i...) bits[i / 8] |= x[i] << i % 8;    =>    for (j...) for (k = 0; k < 8; k++) bits[j] |= x[8 * j + k] << k;
//! ```

use riffle_ir::Op::{And, Rem};
use riffle_ir::Sign::{self, Signed, Unsigned};
use riffle_ir::analysis::affine::{Affine, Linear, Term};
use riffle_ir::analysis::induction::Cycle;
use riffle_ir::analysis::ranges::limits;
use riffle_ir::{
    Block, Builder, Context, Flags, Function, Inst, IntPredicate, MetadataKind, Node, Op, Operand, Type, Value, find,
};

use super::Forest;
use super::edges::{is_bounds_check, unextended};
use crate::edit::add_tuple;

/// At most 2 to this power iterations share an element.
const MAX_SHIFT: u32 = 6;
/// The same for a record, for which the loop is unrolled.
const MAX_RECORD_SHIFT: u32 = 2;
/// Up to this, the iterations of one element are unrolled, and vectors take several elements. More fill vectors themselves.
const MAX_UNROLLED_SHIFT: u32 = 3;

pub(super) struct Shared {
    /// The counter that is divided: its first value, which is right in the low bits of its type, and how it is read.
    first: Linear,
    ty: Type,
    sign: Sign,
    /// The greatest shift of it.
    pub shift: u32,
    /// Whether it is divided as C does, which is a shift only from zero up.
    rounds_to_zero: bool,
    pub may_wrap: bool,
    pub is_strip_mined: bool,
    /// What is computed from it.
    pub parts: Vec<(Value, Part)>,
}

#[derive(Clone)]
pub(super) enum Part {
    /// `base + scale * (counter >> shift)`.
    Address { base: Linear, scale: u32, shift: u32 },
    /// `(factor * counter + offset) & mask`.
    LowBits { factor: i64, offset: i64, mask: i64 },
    /// A bounds check: it gives `inside` where the element's number is below `length`.
    Check { length: Value, inside: bool },
}

/// The counter, the shift and the sign of a division by a small power of two, and by how much the result is shifted back.
pub(super) fn quotient(func: &Function, value: Value) -> Option<(Value, u32, Sign, u32)> {
    let (op, &[counter, by], Type::I32 | Type::I64) = (func[value].op, &func[value].args[..], func.ty(value)) else {
        return None;
    };
    let (by, zeros) = func.signed(by).map(|by| (by, by.trailing_zeros()))?;
    let (shift, sign, back) = match op {
        Op::Shr(sign) => (u32::try_from(by).ok()?, sign, 0),
        Op::Div(sign) if by.count_ones() == 1 => (zeros, sign, 0),
        And if by < 0 && by.wrapping_neg().count_ones() == 1 => (zeros, Unsigned, zeros),
        Op::Or if by > 0 && by.wrapping_add(1).count_ones() == 1 && !func[value].flags.contains(Flags::DISJOINT) => {
            (by.count_ones(), Unsigned, by.count_ones())
        }
        _ => return None,
    };
    (1..=MAX_SHIFT).contains(&shift).then_some((counter, shift, sign, back))
}

/// The first value and the step, if the step is a constant.
fn counted(func: &Function, affine: &mut Affine, cycle: Cycle, value: Value) -> Option<(Linear, i64)> {
    let (sum, ty) = (affine.of(func, value), func.ty(value));
    if ty.is_vector() || ty.lane_bits() > 64 {
        return None;
    }
    let progression = cycle.progression(func, affine, &sum)?;
    Some((progression.start, ty.signed(progression.step.as_constant()? as u128) as i64))
}

impl Shared {
    /// `None` if the loop shares no element, or if the vectorizer can take it as it is.
    pub fn find(func: &Function, cx: &Context, forest: &Forest, affine: &mut Affine, cycle: Cycle) -> Option<Shared> {
        let (mut found, mut quotients, mut is_direct) = (None::<Shared>, Vec::new(), true);
        for pointer in forest
            .insts(func, cycle.id)
            .filter(|&value| matches!(func[value].op, Op::PtrAdd(_)) && func.ty(value) == Type::PTR)
        {
            let mut base = affine.of(func, pointer);
            let mut moving = base.terms.iter().filter(|(term, _)| !cycle.is_invariant(func, term.value));
            let (Some(&(term, factor)), None) = (moving.next(), moving.next()) else { continue };
            let Some((mut counter, shift, mut sign, back)) = quotient(func, term.value) else { continue };
            if let (Op::Ext(extension), None) = (func[counter].op, counted(func, affine, cycle, counter))
                && func.ty(func[counter].args[0]) == Type::I32
                && (back > 0 || extension == sign)
            {
                (counter, sign) = (func[counter].args[0], extension);
            }
            let Some((first, 1)) = counted(func, affine, cycle, counter) else { continue };
            let Ok(scale @ 1..) = u32::try_from(factor.saturating_mul(1 << back)) else { continue };
            match term.extension {
                Some(extension) if back > 0 => sign = extension,
                Some(Unsigned) if sign == Signed => continue,
                _ => {}
            }
            let (ty, may_wrap) = (func.ty(counter), !cycle.never_wraps(func, cx, counter, sign));
            let shared = found.get_or_insert_with(|| {
                let (first, parts) = (first.clone(), Vec::new());
                Shared { first, ty, sign, shift, rounds_to_zero: false, may_wrap, is_strip_mined: false, parts }
            });
            if (&shared.first, shared.ty, shared.sign) != (&first, ty, sign) {
                continue;
            }
            base.add_term(term, -factor);
            if func[term.value].op == Op::Or {
                base.constant = base.constant.wrapping_add(factor.wrapping_mul((1 << shift) - 1));
            }
            shared.shift = shared.shift.max(shift);
            shared.rounds_to_zero |= func[term.value].op == Op::Div(Signed);
            shared.parts.push((pointer, Part::Address { base, scale, shift }));
            quotients.push((term.value, shift));
            let index = func[pointer].args[1];
            is_direct &= index == term.value
                || func[index].args[..] == [term.value] && matches!(func[index].op, Op::Ext(_))
                || func.constant(index).is_some();
        }
        let mut shared = found?;
        for access in forest.insts(func, cycle.id) {
            let is_own = |(pointer, _): &&(Value, Part)| func[access].address() == Some(*pointer);
            if let Some((_, Part::Address { scale, .. })) = shared.parts.iter().find(is_own) {
                let is_record = i64::from(*scale) != super::cells::size(func, cx, access);
                shared.is_strip_mined |=
                    matches!(func[access].op, Op::Store(_)) || is_record && shared.shift <= MAX_RECORD_SHIFT;
            }
        }
        for check in forest.insts(func, cycle.id) {
            let (Op::ICmp(predicate), &[left, right]) = (func[check].op, &func[check].args[..]) else { continue };
            let (number, length, predicate) = if cycle.is_invariant(func, left) {
                (right, left, predicate.swapped())
            } else {
                (left, right, predicate)
            };
            if matches!(predicate, IntPredicate::Lt(Unsigned) | IntPredicate::Ge(Unsigned))
                && quotients.contains(&(number, shared.shift))
                && (func[number].op, shared.sign) == (Op::Shr(Unsigned), Unsigned)
                && cycle.is_invariant(func, length)
                && is_bounds_check(func, cycle, check)
            {
                shared.parts.push((check, Part::Check { length, inside: predicate == IntPredicate::Lt(Unsigned) }));
            }
        }
        let has_checks = shared.parts.iter().any(|part| matches!(part.1, Part::Check { .. }));
        let is_whole = shared.first.as_constant() == Some(0) && shared.sign == Unsigned
            || shared.ty == Type::I64 && shared.starts_whole();
        if is_whole && is_direct && !has_checks && !shared.is_strip_mined && !shared.rounds_to_zero {
            return None;
        }
        for value in forest.insts(func, cycle.id) {
            let low_bits = find!(func, value, And(counter, #mask) => (counter, mask, false)).or_else(
                || find!(func, value, Rem[Signed](counter, #by) if by.is_power_of_two() => (counter, by - 1, true)),
            );
            let Some((counter, mask, is_remainder)) = low_bits else { continue };
            let Some((first, factor @ (1 | -1))) = counted(func, affine, cycle, counter) else { continue };
            let offset = unextended(&first.plus(&shared.first, -factor)).as_constant();
            let is_natural = shared.rounds_to_zero && (func.ty(counter), factor, offset) == (shared.ty, 1, Some(0));
            if let Some(offset) = offset
                && mask < 1 << shared.shift
                && (!is_remainder || is_natural)
            {
                shared.parts.push((value, Part::LowBits { factor, offset, mask: mask as i64 }));
            }
        }
        Some(shared)
    }

    /// Whether the loop's first iteration is known to be an element's first.
    pub fn starts_whole(&self) -> bool {
        let is_whole = |number: i64| number.trailing_zeros() >= self.shift;
        let may_be_negative = self.first.as_constant().is_none_or(|first| self.ty.signed(first as u128) < 0);
        is_whole(self.first.constant)
            && self.first.terms.iter().all(|&(_, factor)| is_whole(factor))
            && !(self.rounds_to_zero && may_be_negative)
    }

    /// Whether the main part must end before the counter wraps. Otherwise its own wraps in just the same way.
    fn must_not_wrap(&self) -> bool {
        self.may_wrap && (self.ty != Type::I64 || self.rounds_to_zero || self.is_strip_mined)
    }

    /// Whether the main part may end before the loop does.
    pub fn bounds_end(&self) -> bool {
        self.is_strip_mined || self.must_not_wrap()
    }

    /// Narrows the iterations `from..until` to those that the main part can take. Returns them, and its first element.
    pub fn build(&mut self, b: &mut Builder, mut from: Value, mut until: Value) -> (Value, Value, Value) {
        let first = self.first.build(b, self.ty);
        let first = if b.func.bits(first).is_some() { first } else { b.unary(Op::Freeze, first) };
        let (first, mask) = (b.resize(first, 64, self.sign), (1 << self.shift) - 1);
        if self.rounds_to_zero {
            let zero = b.int(Type::I64, 0);
            let negative = b.binary(Op::Min(Signed), first, zero);
            let skipped = b.binary(Op::Sub, zero, negative);
            from = b.binary(Op::Max(Unsigned), from, skipped);
        }
        let mut counter = b.binary(Op::Add, first, from);
        if !self.starts_whole() || b.func.bits(from) != Some(0) {
            let rounded = b.binary_int(Op::Add, counter, mask);
            let whole = b.binary_int(Op::And, rounded, !mask);
            let skipped = b.binary(Op::Sub, whole, counter);
            (from, counter) = (b.binary(Op::AddSat(Unsigned), from, skipped), whole);
        }
        if self.must_not_wrap() {
            let most = b.int(Type::I64, limits(self.ty.lane_bits(), self.sign).1);
            let room = b.binary(Op::Sub, most, first);
            until = b.binary(Op::Min(Unsigned), until, room);
        }
        let element = b.binary_int(Op::Shr(self.sign), counter, self.shift.into());
        for (_, part) in &mut self.parts {
            match part {
                Part::Address { base, .. } => {
                    let constant = std::mem::take(&mut base.constant);
                    // The copier repairs only what instructions use, so this must be one of the preheader's own.
                    let (start, zero) = (base.build(b, Type::PTR), b.int(Type::I64, 0));
                    let value = b.binary(Op::PtrAdd(1), start, zero);
                    *base = Linear { constant, ..Linear::term(Term { value, extension: None }) };
                }
                Part::Check { length, .. } => {
                    let length = b.unary(Op::Freeze, *length);
                    let length = b.resize(length, 64, Unsigned);
                    let elements = b.binary(Op::SubSat(Unsigned), length, element);
                    let elements = b.binary_int(Op::Min(Unsigned), elements, (u64::MAX >> self.shift).into());
                    let iterations = b.binary_int(Op::Shl, elements, self.shift.into());
                    let end = b.binary(Op::AddSat(Unsigned), from, iterations);
                    until = b.binary(Op::Min(Unsigned), until, end);
                }
                Part::LowBits { .. } => {}
            }
        }
        if self.is_strip_mined {
            let count = b.binary(Op::SubSat(Unsigned), until, from);
            let odd = b.binary_int(Op::And, count, mask);
            until = b.binary(Op::Sub, until, odd);
        }
        (from, until, element)
    }

    /// Computes the `parts` of the main loop, which starts at `element`, from a counter of its own.
    pub fn rewrite(&self, func: &mut Function, header: Block, latch: Block, element: Value, parts: &[(Value, Part)]) {
        let Some(entering) = func[header].preds.iter().copied().find(|&pred| pred != latch) else { return };
        let preheader = func.split_edge(entering, header);
        let first = Builder::new(func, preheader).binary_int(Op::Shl, element, self.shift.into());
        let counter = super::splitting::add_counter(func, header, latch, first).0;
        self.recompute(
            func,
            header,
            parts,
            |b, shift| b.binary_int(Op::Shr(self.sign), counter, shift.into()),
            counter,
        );
    }

    /// As `rewrite`, and makes the loop a nest whose outer loop takes one element at a time, of `count` iterations in all.
    pub fn strip_mine(
        &self,
        func: &mut Function,
        cx: &Context,
        (header, latch): (Block, Block),
        (element, count): (Value, Value),
        parts: &[(Value, Part)],
    ) {
        let entering = func[header].preds.iter().copied().find(|&pred| pred != latch);
        let exit = func[latch].succs.iter().copied().find(|&succ| succ != header);
        let (Some(entering), Some(exit), Some(branch)) = (entering, exit, func.terminator(latch)) else { return };
        let preheader = func.split_edge(entering, header);
        let (outer_header, outer_latch) = (func.split_edge(preheader, header), func.split_edge(latch, exit));
        let elements = Builder::new(func, preheader).binary_int(Op::Shr(Unsigned), count, self.shift.into());
        let end = Builder::new(func, preheader).binary(Op::Add, element, elements);
        func.add_edge(outer_latch, outer_header);
        for phi in func.phis(header).collect::<Vec<_>>() {
            let (Some(way_in), Some(next)) = (func.pred_index(header, outer_header), func.incoming(phi, latch)) else {
                continue;
            };
            let (ty, first) = (func.ty(phi), func[phi].args[way_in]);
            func[phi].args[way_in] = Builder::new(func, outer_header).phi(ty, &[first, next]);
        }
        let (element, next) = super::splitting::add_counter(func, outer_header, outer_latch, element);
        let is_done = Builder::new(func, outer_latch).icmp(IntPredicate::Eq, next, end);
        if let Some(jump) = func.terminator(outer_latch) {
            let metadata = std::mem::take(&mut func[branch].metadata);
            func[jump] = Inst { op: Op::Branch, args: [is_done][..].into(), metadata, ..func[jump].clone() };
        }
        let zero = func.int(Type::I64, 0);
        if self.shift <= MAX_UNROLLED_SHIFT {
            let hint = Operand::Node(add_tuple(cx, [Operand::String("llvm.loop.unroll.full".into())]));
            let hints =
                cx.metadata.add(|id| Node::Tuple { distinct: true, operands: [Operand::Node(id), hint].into() });
            func[branch].metadata = cx.metadata.attach(&[(MetadataKind::Loop, hints)]);
        }
        let (within, next) = super::splitting::add_counter(func, header, latch, zero);
        func[next].flags = Flags::NSW | Flags::NUW;
        func[branch].args[0] = Builder::new(func, latch).icmp_int(IntPredicate::Ne, next, 1 << self.shift);
        let quotient = |b: &mut Builder, shift: u32| {
            if shift == self.shift {
                return element;
            }
            let whole = b.binary_int(Op::Shl, element, (self.shift - shift).into());
            let part = b.binary_int(Op::Shr(Unsigned), within, shift.into());
            b.binary(Op::Add, whole, part)
        };
        self.recompute(func, header, parts, quotient, within);
    }

    /// `low` has the counter's low bits.
    fn recompute(
        &self,
        func: &mut Function,
        header: Block,
        parts: &[(Value, Part)],
        quotient: impl Fn(&mut Builder, u32) -> Value,
        low: Value,
    ) {
        let phis = func.end_of_phis(header);
        let rest = func[header].insts.split_off(phis);
        let (mut b, mut replacements) = (Builder::new(func, header), Vec::new());
        for &(value, ref part) in parts {
            b.location = b.func[value].location;
            let replacement = match *part {
                Part::Address { ref base, scale, shift } => {
                    let number = quotient(&mut b, shift);
                    let element = b.binary(Op::PtrAdd(scale), base.terms[0].0.value, number);
                    b.offset(element, base.constant)
                }
                Part::LowBits { factor, offset, mask } => {
                    let offset = b.int(Type::I64, (offset & ((1 << self.shift) - 1)).into());
                    let sum = b.binary(if factor > 0 { Op::Add } else { Op::Sub }, offset, low);
                    let bits = b.binary_int(Op::And, sum, mask.into());
                    b.resize(bits, b.ty(value).lane_bits(), Unsigned)
                }
                Part::Check { inside, .. } => b.int(Type::I1, inside.into()),
            };
            replacements.push((value, replacement));
        }
        func[header].insts.extend(rest);
        replacements.into_iter().for_each(|(old, new)| func.replace(old, new));
    }
}
