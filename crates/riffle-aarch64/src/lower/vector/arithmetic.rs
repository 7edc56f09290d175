//! Two-operand instructions on one register, and the accumulating, long, wide and pairwise forms that they turn into.

use riffle_ir::Sign;

use super::Neon;
use super::defs::Half;
use crate::isa;
use crate::lower::signed;
use crate::mir::Opcode::{self, *};
use crate::mir::{Extra, Reg, Shape};

/// The instruction that does `inner` and joins the result to an accumulator with `outer`, and whether it doubles the
/// width of its operands' lanes.
fn accumulating(outer: Opcode, inner: Opcode) -> Option<(Opcode, bool)> {
    Some(match (outer, inner) {
        (Add, Mul) => (Mla, false),
        (Sub, Mul) => (Mls, false),
        (Add, Sabd) => (Saba, false),
        (Add, Uabd) => (Uaba, false),
        (Add, Sshr) => (Ssra, false),
        (Add, Ushr) => (Usra, false),
        (Add, Srshr) => (Srsra, false),
        (Add, Urshr) => (Ursra, false),
        (Add, Smull) => (Smlal, true),
        (Add, Umull) => (Umlal, true),
        (Sub, Smull) => (Smlsl, true),
        (Sub, Umull) => (Umlsl, true),
        (Add, Sabdl) => (Sabal, true),
        (Add, Uabdl) => (Uabal, true),
        (Add, Saddlp) => (Sadalp, true),
        (Add, Uaddlp) => (Uadalp, true),
        (Sqadd, Sqdmull) => (Sqdmlal, true),
        (Sqsub, Sqdmull) => (Sqdmlsl, true),
        _ => return None,
    })
}

/// The form of a commutative instruction that works on neighbouring lanes.
fn pairwise(op: Opcode) -> Option<Opcode> {
    Some(match op {
        Add => Addp,
        Smax => Smaxp,
        Umax => Umaxp,
        Smin => Sminp,
        Umin => Uminp,
        Fadd => Faddp,
        Fmax => Fmaxp,
        Fmin => Fminp,
        Fmaxnm => Fmaxnmp,
        Fminnm => Fminnmp,
        _ => return None,
    })
}

impl Neon<'_, '_> {
    /// Any instruction of two operands that all have the arrangement `shape`.
    pub(super) fn binary(&mut self, op: Opcode, shape: Shape, a: Reg, b: Reg) -> Reg {
        let fused = match op {
            And => return self.and(shape, a, b),
            Orr => return self.or(shape, a, b),
            Eor => return self.xor(shape, a, b),
            Mul => return self.multiply(shape, a, b),
            Sqdmulh | Sqrdmulh | Fmul | Fmulx => return self.by_element(op, shape, None, a, b),
            Add | Sub => self.simplify_sum(op, shape, a, b),
            Sqadd => self.accumulate(op, shape, a, b).or_else(|| self.accumulate(op, shape, b, a)),
            Sqsub if self.is_zero(a) => Some(self.op(Sqneg, shape, &[b])),
            Sqsub => self.accumulate(op, shape, a, b),
            Shadd | Uhadd | Srhadd | Urhadd | Smin | Umin | Smax | Umax if a == b => Some(a),
            Smin | Umin | Smax | Umax => self.bound_of_inverses(op, shape, a, b),
            Shadd | Uhadd | Srhadd | Urhadd if self.is_zero(a) || self.is_zero(b) => {
                let (sign, one) = (
                    if matches!(op, Shadd | Srhadd) { Sign::Signed } else { Sign::Unsigned },
                    self.splat_constant(shape, 1),
                );
                Some(self.shift_right_by(
                    sign,
                    matches!(op, Srhadd | Urhadd),
                    shape,
                    if self.is_zero(a) { b } else { a },
                    one,
                ))
            }
            Shadd | Uhadd | Srhadd | Urhadd => self.average_before_extension(op, shape, a, b),
            _ => None,
        };
        fused.or_else(|| self.on_neighbours(op, shape, a, b)).unwrap_or_else(|| self.op(op, shape, &[a, b]))
    }

    /// The minimum of two inverses is the inverse of the maximum.
    fn bound_of_inverses(&mut self, op: Opcode, shape: Shape, a: Reg, b: Reg) -> Option<Reg> {
        let (x, y) = (self.inverse_of(a, shape)?, self.inverse_of(b, shape)?);
        let opposite =
            [(Smin, Smax), (Smax, Smin), (Umin, Umax), (Umax, Umin)].into_iter().find(|pair| pair.0 == op)?.1;
        (self.is_absorbable(a) || self.is_absorbable(b)).then(|| {
            let bound = self.op(opposite, shape, &[x, y]);
            self.not(shape, bound)
        })
    }

    /// The average of two extended operands fits their own lanes.
    fn average_before_extension(&mut self, op: Opcode, shape: Shape, a: Reg, b: Reg) -> Option<Reg> {
        let (bits, rounds) = (shape.lane_bits(), matches!(op, Srhadd | Urhadd));
        let signs = &[Sign::Unsigned, Sign::Signed][..if matches!(op, Shadd | Srhadd) { 2 } else { 1 }];
        let (sign, x, y) = signs
            .iter()
            .find_map(|&sign| Some((sign, self.extension(a, bits, sign)?, self.extension(b, bits, sign)?)))?;
        (x.high == y.high).then(|| {
            let op = if rounds { signed(sign, Srhadd, Urhadd) } else { signed(sign, Shadd, Uhadd) };
            let average = self.op(op, Shape::vector(bits / 2, x.high), &[x.reg, y.reg]);
            self.widen(Half { reg: average, ..x }, bits / 2, sign, false)
        })
    }

    fn simplify_sum(&mut self, op: Opcode, shape: Shape, a: Reg, b: Reg) -> Option<Reg> {
        if self.is_zero(b) {
            return Some(a);
        }
        if self.is_zero(a) {
            return Some(if op == Add { b } else { self.negate(shape, b) });
        }
        // The later operand is absorbed first. An extension is better added as a wide operand than accumulated onto.
        let orders = if op == Add { &[(a.min(b), a.max(b)), (a.max(b), a.min(b))][..] } else { &[(a, b)] };
        let may_widen = self.widening(a).is_some() || self.widening(b).is_some();
        for &(a, b) in orders {
            let is_extension = may_widen
                && [Sign::Unsigned, Sign::Signed]
                    .iter()
                    .any(|&sign| self.extension(a, shape.lane_bits(), sign).is_some());
            if !is_extension && let Some(sum) = self.accumulate(op, shape, a, b) {
                return Some(sum);
            }
            if let Some(negation) = self.made_as(b, Neg, shape) {
                return Some(self.op(if op == Add { Sub } else { Add }, shape, &[a, negation.uses[0]]));
            }
        }
        if !may_widen {
            return None;
        }
        let bits = shape.lane_bits();
        for sign in [Sign::Unsigned, Sign::Signed] {
            if let [Some(x), Some(y)] = [a, b].map(|reg| self.extension(reg, bits, sign)) {
                let long = if op == Add { signed(sign, Saddl, Uaddl) } else { signed(sign, Ssubl, Usubl) };
                if x.high == y.high || self.is_uniform(x.reg, bits / 2) || self.is_uniform(y.reg, bits / 2) {
                    return Some(self.long(long, bits / 2, None, x, y));
                }
            }
        }
        for (&(a, b), sign) in orders.iter().flat_map(|order| [(order, Sign::Unsigned), (order, Sign::Signed)]) {
            if let Some(half) = self.extension(b, bits, sign) {
                let wide = if op == Add { signed(sign, Saddw, Uaddw) } else { signed(sign, Ssubw, Usubw) };
                return Some(self.op_full(wide, Shape::vector(bits / 2, half.high), &[a, half.reg], Extra::None));
            }
        }
        None
    }

    /// `outer(sum, term)` as one instruction with the one that made `term`.
    pub(super) fn accumulate(&mut self, outer: Opcode, shape: Shape, sum: Reg, term: Reg) -> Option<Reg> {
        // Most terms are plain sums or loads.
        if matches!(self.def(term)?.op, Add | Sub | Ldr) || sum == term || !self.is_absorbable(term) {
            return None;
        }
        let def = self.made_by(term)?;
        if outer == Add
            && matches!(def.op, Sdot | Udot | Usdot | Sudot)
            && def.shape == shape
            && self.is_zero(def.uses[0])
        {
            return Some(self.op_with(def.op, shape, &[sum, def.uses[1], def.uses[2]], def.extra));
        }
        // A sum of two products joins one product at a time.
        if let Some(inner) =
            [Mul, Smull, Umull].into_iter().find(|&inner| accumulating(Add, inner).is_some_and(|row| row.0 == def.op))
            && let Some((op, is_long)) = accumulating(outer, inner)
            && (if is_long { def.shape.widened() } else { def.shape }) == shape
            && self.made_by(def.uses[0]).is_some_and(|first| first.op == inner)
        {
            let partial = self.accumulate(outer, shape, sum, def.uses[0])?;
            return Some(self.op_to(term.kind(), op, def.shape, &[partial, def.uses[1], def.uses[2]], def.extra));
        }
        let (op, is_long) = accumulating(outer, def.op)?;
        let is_pairwise = matches!(op, Sadalp | Uadalp);
        let made_bits = if is_long && !is_pairwise { def.shape.widened().bits() } else { def.shape.bits() };
        if def.shape.lane_bits() << u32::from(is_long) != shape.lane_bits() || made_bits < shape.bits() {
            return None;
        }
        let uses = [sum, def.uses[0], def.uses[1]];
        Some(self.op_to(term.kind(), op, def.shape, &uses[..=def.operands().len()], def.extra))
    }

    /// `op(even lanes, odd lanes)` as a pairwise instruction.
    fn on_neighbours(&mut self, op: Opcode, shape: Shape, a: Reg, b: Reg) -> Option<Reg> {
        let is_permuted = matches!(self.def(a)?.op, Uzp1 | Uzp2 | Zip1 | Zip2 | Trn1 | Trn2 | Xtn | Shrn);
        let op = if is_permuted && shape.lanes() > 1 { pairwise(op)? } else { return None };
        // The lanes' sources, their arrangement, and whether the lanes are the odd ones.
        let unzipped = |reg: Reg| {
            let def = self.made_in(reg, shape)?;
            let ([x, y, _], full) = (def.uses, Shape::vector(shape.lane_bits(), true));
            match def.op {
                Uzp1 | Uzp2 => Some(([x, y], def.shape, def.op == Uzp2)),
                Zip1 | Zip2 | Trn1 | Trn2 if def.shape.lanes() == 2 => {
                    Some(([x, y], def.shape, matches!(def.op, Zip2 | Trn2)))
                }
                Xtn if !def.shape.is_full() => Some(([x, x], full, false)),
                Shrn if !def.shape.is_full() && def.immediate() == Some(shape.lane_bits()) => {
                    Some(([x, x], full, true))
                }
                _ => None,
            }
        };
        let (first, second) = (unzipped(a)?, unzipped(b)?);
        let reads_second = shape == first.1;
        let is_same = first.0[0] == second.0[0] && (first.0[1] == second.0[1] || !reads_second);
        (is_same && first.1 == second.1 && first.2 != second.2).then(|| self.op(op, first.1, &first.0))
    }

    pub(super) fn negate(&mut self, shape: Shape, x: Reg) -> Reg {
        match self.made_in(x, shape) {
            Some(def) if def.op == Neg => def.uses[0],
            Some(def) if def.op == Sub && self.is_absorbable(x) => self.op(Sub, shape, &[def.uses[1], def.uses[0]]),
            _ => self.fold(x, shape, u64::wrapping_neg).unwrap_or_else(|| self.op(Neg, shape, &[x])),
        }
    }

    /// A commutative multiply, by element if an operand repeats one lane.
    pub(super) fn by_element(&mut self, op: Opcode, shape: Shape, sum: Option<Reg>, a: Reg, b: Reg) -> Reg {
        let element = [(a, b), (b, a)].into_iter().find_map(|(a, b)| Some((a, self.element_for(op, shape, b)?)));
        let (a, b, extra) = element.map_or((a, b, Extra::None), |(a, (b, lane))| (a, b, Extra::Lane(lane)));
        match sum {
            Some(sum) => self.op_with(op, shape, &[sum, a, b], extra),
            None => self.op_with(op, shape, &[a, b], extra),
        }
    }

    /// The lane that can stand for `reg` as the last operand of `op`.
    pub(super) fn element_for(&self, op: Opcode, shape: Shape, reg: Reg) -> Option<(Reg, u8)> {
        let element = self.repeated_lane(reg, shape)?;
        isa::supports(op, shape, &Extra::Lane(element.1), self.target.features).then_some(element)
    }

    /// Whether both halves of a register could hold the lanes of its low half at no cost.
    pub(super) fn is_uniform(&self, reg: Reg, bits: u32) -> bool {
        self.known_bits(reg).is_some() || self.made_in(reg, Shape::vector(bits, false)).is_some_and(|def| def.op == Dup)
    }

    /// A long instruction on two halves whose lanes have `bits` bits. Only multiplies may exchange them.
    pub(super) fn long(&mut self, op: Opcode, bits: u32, sum: Option<Reg>, a: Half, b: Half) -> Reg {
        let element = [(a, b), (b, a)]
            .into_iter()
            .find_map(|(a, b)| Some((a, self.element_for(op, Shape::vector(bits, b.high), b.reg)?)));
        let (high, a, b, extra) = match element {
            Some((a, (b, lane))) => (a.high, a.reg, b, Extra::Lane(lane)),
            None if a.high == b.high => (a.high, a.reg, b.reg, Extra::None),
            None if self.can_raise(if a.high { b.reg } else { a.reg }, bits) => {
                (true, self.raised_half(a), self.raised_half(b), Extra::None)
            }
            None => (false, self.lowered_half(a), self.lowered_half(b), Extra::None),
        };
        let shape = Shape::vector(bits, high);
        match sum {
            Some(sum) => self.op_full(op, shape, &[sum, a, b], extra),
            None => self.op_full(op, shape, &[a, b], extra),
        }
    }

    /// Whether the low half of `reg` could be made in a high half at no cost.
    fn can_raise(&self, reg: Reg, bits: u32) -> bool {
        self.is_uniform(reg, bits)
            || self.absorb(reg, Xtn, Shape::vector(bits, false)).is_some_and(|def| !def.shape.is_full())
    }

    /// A register whose high half is `half`, which is high already or else can be raised.
    fn raised_half(&mut self, half: Half) -> Reg {
        match (self.known_bits(half.reg), self.made_by(half.reg)) {
            _ if half.high => half.reg,
            (Some(bits), _) => self.splat_constant(Shape::V2D, bits as u64),
            (_, Some(def)) if def.op == Xtn => {
                self.op(Uzp1, Shape::vector(def.shape.lane_bits(), true), &[def.uses[0]; 2])
            }
            (_, Some(def)) => self.op_with(Dup, Shape::vector(def.shape.lane_bits(), true), &def.uses[..1], def.extra),
            _ => self.op_with(Dup, Shape::V2D, &[half.reg], Extra::Lane(0)),
        }
    }
}
