//! Sums in which lanes may be grouped freely: partial sums, reductions by addition, and sums of neighbours.
//!
//! The summed vector is taken apart into terms. Extended lanes and their products are widened by adding neighbours,
//! with `vpsadbw`, `vpmaddubsw` and `vpmaddwd`, so that the wide vector is never built and no lane leaves its half.

use riffle_codegen::lower::vector::{is_packed, join_tree, ones};
use riffle_ir::Sign::{self, Signed, Unsigned};
use riffle_ir::{Op, Reduction, Type, Value, find};
use smallvec::{SmallVec, smallvec};

use super::families::*;
use super::products::{Factor, fits_byte_products};
use super::resize::MIDDLE_SWAPPED;
use super::spacing::{Form, Spaced};
use super::{Avx, Lanes, Layout};
use crate::lower::Parts;
use crate::mir::Opcode::*;
use crate::mir::Reg;

/// How many registers' neighbouring bytes can be added up in 16-bit lanes without overflow.
const MAX_BYTE_TERMS: usize = 64;

/// A register whose low `width` bits, a power of two, hold lanes that are to be added up.
#[derive(Clone, Copy)]
pub(super) struct Term {
    pub reg: Reg,
    pub width: u32,
    /// Only the lowest lane of each 64 bits is not zero.
    pub is_sparse: bool,
}

type Terms = SmallVec<[Term; 4]>;

impl Avx<'_, '_> {
    /// The sums of neighbouring lanes, which are first extended to twice their width.
    pub(super) fn add_neighbours(&mut self, sign: Sign, at: Lanes, x: Reg) -> Reg {
        let (one, wide) = (self.splat_constant(at, 1), at.with_bits(2 * at.bits));
        let is_sum_of_bytes =
            self.made_as(x, Vpmaddubsw, at).is_some_and(|def| def.uses[1] == self.splat_constant(at.with_bits(8), 1));
        let fits_signed = sign == Signed || is_sum_of_bytes || self.significant_bits(x, at.bits, Unsigned) < at.bits;
        let [even, odd] = match (at.bits, sign) {
            (8, Unsigned) => return self.emit(Vpmaddubsw, at, &[x, one]),
            (8, Signed) => return self.emit(Vpmaddubsw, at, &[one, x]),
            (16, _) if fits_signed => return self.emit(Vpmaddwd, at, &[x, one]),
            (_, Signed) => self.multiply_apart(Signed, at, x, one),
            (_, Unsigned) => [self.and_constant(wide, x, ones(at.bits)), self.shift_right(Unsigned, wide, x, at.bits)],
        };
        self.add(wide, even, odd)
    }

    /// The registers of `layout` as terms, with zeros in the lanes that they do not use.
    fn as_terms(&mut self, layout: Layout, parts: &[Reg]) -> Terms {
        let term = |(part, &reg): (usize, &Reg)| {
            let lanes = layout.lanes_in(part).next_power_of_two();
            let reg = self.pad(Reduction::Add, Lanes::of(layout, part), reg, layout.lanes_in(part), lanes);
            Term { reg, width: lanes * layout.bits, is_sparse: false }
        };
        parts.iter().enumerate().map(term).collect()
    }

    /// Registers with lanes of `bits` that have the same total as those of `value`.
    fn terms(&mut self, value: Value) -> Terms {
        let ty = self.func.ty(value);
        let addends = self.terms_of(value);
        let are_added = addends.iter().all(|&(_, is_negative)| !is_negative);
        let narrow: SmallVec<[_; 4]> =
            addends.iter().map(|&(addend, _)| if are_added { self.narrow_terms(addend) } else { None }).collect();
        let plain = |avx: &mut Self, value: Value| {
            let form = Form { grain: avx.form_of(value).grain, ..Form::in_order(Layout::of(ty).bits, None) };
            let parts = avx.parts_as(value, form);
            avx.as_terms(form.layout(ty), &parts)
        };
        if narrow.iter().all(Option::is_none) {
            return plain(self, value);
        }
        addends
            .iter()
            .zip(narrow)
            .flat_map(|(&(addend, _), narrow)| narrow.unwrap_or_else(|| plain(self, addend)))
            .collect()
    }

    /// The two vectors of bytes of which `value` holds the absolute differences.
    fn byte_distances(&self, value: Value) -> Option<[Factor; 2]> {
        use Op::{Abs, AbsDiff, Ext, Sub};
        let func = self.func;
        if let Some((a, b)) =
            find!(func, value, Ext[Unsigned](AbsDiff[Unsigned](a, b)) if func.ty(a).lane_bits() == 8 => (a, b))
        {
            return Some([a, b].map(|bytes| Factor::Extended(bytes, Unsigned)));
        }
        let (a, b) =
            find!(func, value, Abs(Sub(a, b)) => (a, b)).or_else(|| find!(func, value, AbsDiff[_](a, b) => (a, b)))?;
        Some([self.factor(a, 8, Unsigned)?, self.factor(b, 8, Unsigned)?])
    }

    /// As [`Self::terms`], if `value` is made of narrower lanes.
    fn narrow_terms(&mut self, value: Value) -> Option<Terms> {
        let (inst, ty) = (&self.func[value], self.func.ty(value));
        let bits = ty.lane_bits();
        if !is_packed(ty) || ty.lanes() < 4 {
            return None;
        }
        let bytes = Form::in_order(8, None);
        if ty.lanes().is_multiple_of(8)
            && bits > 8
            && let Some(pair) = self.byte_distances(value)
        {
            let [a, b] = pair.map(|factor| self.factor_parts(factor, ty, bytes));
            let layout = bytes.layout(ty);
            let sums: Parts =
                (0..a.len()).map(|part| self.emit(Vpsadbw, Lanes::of(layout, part), &[a[part], b[part]])).collect();
            return Some(
                self.as_terms(layout, &sums).into_iter().map(|term| Term { is_sparse: true, ..term }).collect(),
            );
        }
        if let Some(products) = self.product_terms(value) {
            return Some(products);
        }
        let Op::Ext(sign) = inst.op else { return None };
        let (source, own) = (inst.args[0], self.form_of(inst.args[0]));
        let stride =
            if self.func.ty(source).lane_bits() == 1 { own.stride } else { Layout::of(self.func.ty(source)).bits };
        // A single register that is extended at once needs no more.
        if stride >= bits || ty.lanes() * stride < 64 || ty.bits() <= 128 && (stride, sign) != (8, Unsigned) {
            return None;
        }
        let form = Form { stride, sign: Some(sign), grain: own.grain };
        let parts = self.parts_as(source, form);
        let terms = self.as_terms(form.layout(ty), &parts);
        Some(self.widen_terms(terms, sign, stride, bits))
    }

    fn widen_terms(&mut self, mut terms: Terms, sign: Sign, mut from: u32, to: u32) -> Terms {
        while from < to {
            for term in &mut terms {
                let at = Lanes::covering(from, term.width);
                if (from, sign) == (8, Unsigned) && term.width >= 64 {
                    let zero = self.zeros(at);
                    *term = Term { reg: self.emit(Vpsadbw, at, &[term.reg, zero]), is_sparse: true, ..*term };
                } else if !term.is_sparse {
                    *term = self.widened_with_zeros(*term, from, 2 * from);
                    term.reg = self.add_neighbours(sign, at, term.reg);
                }
            }
            if from == 8 && terms.len() <= MAX_BYTE_TERMS && sign == Signed {
                terms = self.join_equal_terms(16, terms);
            }
            from *= 2;
        }
        terms
    }

    /// The same term, at least `width` wide.
    fn widened_with_zeros(&mut self, term: Term, bits: u32, width: u32) -> Term {
        match term.width {
            own if own >= width => term,
            128 => Term { reg: self.with_upper_half_clear(term.reg), width, ..term },
            own => {
                let reg =
                    self.pad(Reduction::Add, Lanes::covering(bits, 128), term.reg, own / bits, width.min(128) / bits);
                self.widened_with_zeros(Term { reg, width: width.min(128), ..term }, bits, width)
            }
        }
    }

    /// The terms of a product whose factors are extended, or of an extension of one that is exact.
    fn product_terms(&mut self, value: Value) -> Option<Terms> {
        let ty = self.func.ty(value);
        let bits = ty.lane_bits();
        if bits < 32 || !ty.lanes().is_power_of_two() {
            return None;
        }
        if let Some(bytes) = self.byte_product_terms(value) {
            return Some(self.widen_terms(bytes, Signed, 32, bits));
        }
        let signs = if bits == 32 { &[Signed][..] } else { &[Unsigned, Signed] };
        let (sign, factors) = signs.iter().find_map(|&sign| Some((sign, self.factors(value, bits / 2, [sign; 2])?)))?;
        // Any order serves, so a factor that was computed woven stays so.
        let woven = factors.iter().find_map(|factor| match *factor {
            Factor::Extended(x, _) => Some(self.form_of(x)).filter(|own| own.stride == bits / 2 && own.group() > 1),
            _ => None,
        });
        let narrow = woven.map_or(Form::in_order(bits / 2, None), |own| own.with_sign(None));
        let [a, b] = factors.map(|factor| self.factor_parts(factor, ty, narrow));
        let width = (ty.bits() / 2).min(256);
        let at = Lanes::covering(bits / 2, width);
        let products = |(&a, b)| match bits {
            32 => Parts::from_elem(self.emit(Vpmaddwd, at, &[a, b]), 1),
            _ => Parts::from_slice(&self.multiply_apart(sign, at, a, b)),
        };
        Some(a.iter().zip(b).flat_map(products).map(|reg| Term { reg, width, is_sparse: false }).collect())
    }

    /// Lanes of 32 bits with the total of a product of bytes.
    fn byte_product_terms(&mut self, value: Value) -> Option<Terms> {
        let func = self.func;
        // A product of bytes is exact in 16 bits, where it is unsigned only if both factors are.
        let (product, choices) = match func[value].op {
            Op::Ext(Signed) => (func[value].args[0], &[[Unsigned, Signed], [Signed, Signed]][..]),
            Op::Ext(Unsigned) => (func[value].args[0], &[[Unsigned, Unsigned]][..]),
            _ => (value, &[[Unsigned, Signed], [Signed, Signed], [Unsigned, Unsigned]][..]),
        };
        let ty = func.ty(product);
        if ty.lane_bits() < 16 {
            return None;
        }
        let (signs, factors) = choices.iter().find_map(|&signs| Some((signs, self.factors(product, 8, signs)?)))?;
        let [a, b] = factors.map(|factor| self.factor_parts(factor, ty, Form::in_order(8, None)));
        let size =
            |parts: &Parts, sign| parts.iter().map(|&part| self.significant_bits(part, 8, sign)).max().unwrap_or(8);
        // The first input of `vpmaddubsw` is unsigned, and the sum of two products must fit 16 bits.
        let is_direct = |a: &Parts, b: &Parts, [first, second]: [Sign; 2]| {
            (first == Unsigned || size(a, Unsigned) < 8)
                && (second == Signed || size(b, Unsigned) < 8)
                && size(a, Unsigned) + size(b, Signed) < 16
        };
        let direct =
            [(&a, &b, signs), (&b, &a, [signs[1], signs[0]])].into_iter().find(|&(a, b, signs)| is_direct(a, b, signs));
        let width = (8 * ty.lanes()).min(256);
        let (pairs, mut sums) = (Lanes::covering(16, width), Parts::new());
        let is_loaded = |factor: &Factor| matches!(*factor, Factor::Extended(x, _) if self.can_fold_load(x) || !self.is_in_current_block(x) || func.constant(x).is_some());
        if let Some((a, b, _)) = direct {
            for (&a, &b) in a.iter().zip(b) {
                let products = self.emit(Vpmaddubsw, pairs, &[a, b]);
                sums.push(self.add_neighbours(Signed, pairs, products));
            }
        } else if width < 256 || factors.iter().all(is_loaded) && signs[1] == Signed {
            let [a, b] = factors.map(|factor| self.factor_parts(factor, ty, Form::in_order(16, None)));
            let (width, at) = ((2 * width).min(256), Lanes::covering(16, 2 * width));
            return Some(
                a.iter()
                    .zip(b)
                    .map(|(&a, b)| Term { reg: self.emit(Vpmaddwd, at, &[a, b]), width, is_sparse: false })
                    .collect(),
            );
        } else {
            for (&a, &b) in a.iter().zip(&b) {
                let [a, b] = [(a, signs[0]), (b, signs[1])].map(|(x, sign)| {
                    let even = if sign == Signed {
                        self.extend_in_place(pairs, x, 8)
                    } else {
                        self.and_constant(pairs, x, 0xff)
                    };
                    [even, self.shift_right(sign, pairs, x, 8)]
                });
                sums.extend([0, 1].map(|side| self.emit(Vpmaddwd, pairs, &[a[side], b[side]])));
            }
        }
        Some(sums.into_iter().map(|reg| Term { reg, width, is_sparse: false }).collect())
    }

    /// One term for each width, the widest first.
    fn join_equal_terms(&mut self, bits: u32, mut terms: Terms) -> Terms {
        terms.sort_by_key(|term| std::cmp::Reverse(term.width));
        let join = |equal: &[Term]| {
            let at = Lanes::covering(bits, equal[0].width);
            let reg = join_tree(equal.iter().map(|term| term.reg).collect(), |a, b| self.add(at, a, b));
            Term { reg, is_sparse: equal.iter().all(|term| term.is_sparse), ..equal[0] }
        };
        terms.chunk_by(|a, b| a.width == b.width).map(join).collect()
    }

    /// One term of at most `width`, with the total of all.
    fn join_terms(&mut self, bits: u32, terms: Terms, width: u32) -> Term {
        let mut terms = self.join_equal_terms(bits, terms);
        while terms.len() > 1 || terms[0].width > width {
            let Term { reg, width, is_sparse } = terms[0];
            let high = self.bytes_from(reg, width / 16);
            let sum = if is_sparse && width <= 64 { reg } else { self.add(Lanes::covering(bits, 128), reg, high) };
            terms[0] = Term { reg: sum, width: width / 2, is_sparse };
            terms = self.join_equal_terms(bits, terms);
        }
        terms[0]
    }

    pub(super) fn partial_add(&mut self, value: Value) {
        let inst = &self.func[value];
        let (layout, mut parts, terms) = (Layout::of(inst.ty), self.parts(inst.args[0]), self.terms(inst.args[1]));
        let (count, width) = (parts.len(), 8 * layout.bytes_in(0));
        let at = Lanes::of(layout, 0);
        // Terms are summed first, to keep the accumulator's recurrence short.
        for (part, terms) in parts.iter_mut().zip(terms.chunks(terms.len().div_ceil(count))) {
            let sum = self.join_terms(at.bits, terms.into(), width);
            let sum = self.widened_with_zeros(sum, at.bits, width);
            *part = self.add(at, *part, sum.reg);
        }
        self.finish(value, &parts);
    }

    /// The sum of all lanes, in the lowest lane.
    pub(super) fn total(&mut self, vector: Value) -> Reg {
        let bits = Layout::of(self.func.ty(vector)).bits;
        let mut terms = self.terms(vector);
        if bits == 8 && terms.iter().any(|term| term.width >= 64) {
            let sum = self.join_terms(bits, terms, 64);
            terms = self.widen_terms(smallvec![sum], Unsigned, 8, 16);
        }
        self.join_terms(bits, terms, bits).reg
    }

    pub(super) fn pairwise_add(&mut self, value: Value, sign: Sign) {
        let ((source, sign), goal) = (self.pairwise_source(value, sign), Layout::of(self.func.ty(value)));
        let (mut layout, mut parts) = (Layout::of(self.func.ty(source)), self.parts(source));
        if let Some(products) = self.neighbouring_products(source) {
            (layout, parts) = (Layout::new(layout.lanes / 2, layout.bits), products);
        }
        if (layout.bits, sign) == (8, Unsigned) && layout.lanes >= 8 * goal.lanes {
            for (index, part) in parts.iter_mut().enumerate() {
                let zero = self.zeros(Lanes::of(layout, index));
                *part = self.emit(Vpsadbw, Lanes::of(layout, index), &[*part, zero]);
            }
            layout = Layout::new(layout.lanes / 8, 64);
        }
        while layout.lanes > goal.lanes {
            if layout.bits < goal.bits || layout.bits == 8 {
                (0..parts.len())
                    .for_each(|part| parts[part] = self.add_neighbours(sign, Lanes::of(layout, part), parts[part]));
                layout = Layout::new(layout.lanes / 2, 2 * layout.bits);
            } else {
                parts = parts
                    .chunks(2)
                    .enumerate()
                    .map(|(index, pair)| self.add_horizontally(Lanes::of(layout, 2 * index), pair))
                    .collect();
                layout.lanes /= 2;
            }
        }
        let own = Type::int(layout.bits.min(goal.bits)).vector(goal.lanes);
        let spaced = Spaced { parts, form: Form::in_order(layout.bits, None) };
        let parts = self.respace(own, spaced, Form::in_order(goal.bits, Some(sign))).parts;
        self.finish(value, &parts);
    }

    /// The sums of neighbouring lanes of a product, if one instruction makes them from its factors.
    fn neighbouring_products(&mut self, product: Value) -> Option<Parts> {
        let ty = self.func.ty(product);
        let is_exact = self.current.is_some_and(|sum| self.func.ty(sum).lane_bits() == ty.lane_bits());
        let (op, narrow, factors) = match ty.lane_bits() {
            32 if is_exact => (Vpmaddwd, Form::in_order(16, None), self.factors(product, 16, [Signed; 2])?),
            16 if is_exact => (Vpmaddubsw, Form::in_order(8, None), self.factors(product, 8, [Unsigned, Signed])?),
            _ => return None,
        };
        let [a, b] = factors.map(|factor| self.factor_parts(factor, ty, narrow));
        let layout = narrow.layout(ty);
        let saturates = |part: usize| match self.constant_lanes(b[part], Lanes::of(layout, part)) {
            Some(lanes) => lanes.chunks(2).any(|pair| {
                let [x, y] = [pair[0], pair[1]].map(|lane| Factor::Splat((lane as i8).into()));
                !fits_byte_products(x, y)
            }),
            None => self.significant_bits(a[part], 8, Unsigned) + self.significant_bits(b[part], 8, Signed) >= 16,
        };
        if op == Vpmaddubsw && (0..a.len()).any(saturates) {
            return None;
        }
        Some((0..a.len()).map(|part| self.emit(op, Lanes::of(layout, part), &[a[part], b[part]])).collect())
    }

    /// The sums of the neighbouring lanes of one or two registers, in order.
    fn add_horizontally(&mut self, at: Lanes, regs: &[Reg]) -> Reg {
        let (at, pair) = match *regs {
            [a, b] => (at, [a, b]),
            _ if at.is_whole() => (at.half(), [regs[0], self.high_half(regs[0])]),
            _ => (at, [regs[0]; 2]),
        };
        let [even, odd] = match at.bits {
            16 => [self.emit(Vphaddw, at, &pair), self.zeros(at)],
            32 => [0b10_00_10_00, 0b11_01_11_01].map(|control| self.emit_imm(Vshufps, at, &pair, control)),
            _ => [UNPACK_LOW, UNPACK_HIGH].map(|family| self.emit(family.at(64), at, &pair)),
        };
        let sums = self.add(at, even, odd);
        if at.is_whole() { self.emit_imm(Vpermq, at, &[sums], MIDDLE_SWAPPED) } else { sums }
    }
}
