//! Conditions in the flags: comparisons, and chains of them joined by `ccmp`.
//!
//! A comparison that only feeds branches and selects is made at each of them, and never reaches a register. Fetching
//! an operand leaves the flags alone, so a rule may do that between setting and reading them.

use riffle_ir::{Flags, FloatPredicate, IntPredicate, Kind, Op, Sign, Value};
use smallvec::SmallVec;

use super::operands::Operands;
use super::{Lower, is_wide, shape_of, signed};
use crate::isa::imm;
use crate::mir::{Cond, Extend, Extra, Opcode, Reg, RegKind, Shape};

/// The most comparisons in one chain.
const MAX_CHAIN: usize = 6;
/// The largest immediate of `ccmp` and `ccmn`.
const MAX_CHAINED_CONSTANT: i64 = 31;

/// One more comparison in a chain: it is only made if `given` holds, and else its result is `otherwise`.
#[derive(Clone, Copy)]
struct Guard {
    given: Cond,
    otherwise: bool,
}

impl Guard {
    fn extra(self, cond: Cond, immediate: Option<u8>) -> Extra {
        let outcome = if self.otherwise { cond } else { cond.inverse() };
        Extra::CondCompare(self.given, outcome.satisfying_flags(), immediate)
    }
}

pub(super) fn int_cond(predicate: IntPredicate) -> Cond {
    use {IntPredicate::*, Sign::*};
    match predicate {
        Eq => Cond::Eq,
        Ne => Cond::Ne,
        Lt(Signed) => Cond::Lt,
        Le(Signed) => Cond::Le,
        Gt(Signed) => Cond::Gt,
        Ge(Signed) => Cond::Ge,
        Lt(Unsigned) => Cond::Lo,
        Le(Unsigned) => Cond::Ls,
        Gt(Unsigned) => Cond::Hi,
        Ge(Unsigned) => Cond::Hs,
    }
}

/// The one condition that tests a predicate after `fcmp`, if there is one.
fn float_cond(predicate: FloatPredicate, flags: Flags) -> Option<Cond> {
    use FloatPredicate::*;
    Some(match predicate {
        Oeq => Cond::Eq,
        Ogt => Cond::Gt,
        Oge => Cond::Ge,
        Olt => Cond::Mi,
        Ole => Cond::Ls,
        Ord => Cond::Vc,
        Uno => Cond::Vs,
        Ugt => Cond::Hi,
        Uge => Cond::Pl,
        Ult => Cond::Lt,
        Ule => Cond::Le,
        Une => Cond::Ne,
        One if flags.contains(Flags::NNAN) => Cond::Ne,
        Ueq if flags.contains(Flags::NNAN) => Cond::Eq,
        One | Ueq | False | True => return None,
    })
}

/// The same test against the neighbouring constant: `x < c` is `x <= c - 1`.
fn neighbour(predicate: IntPredicate, constant: i64, shape: Shape) -> Option<(IntPredicate, i64)> {
    use IntPredicate::*;
    let (other, step) = match predicate {
        Lt(sign) => (Le(sign), -1),
        Le(sign) => (Lt(sign), 1),
        Gt(sign) => (Ge(sign), 1),
        Ge(sign) => (Gt(sign), -1),
        Eq | Ne => return None,
    };
    // Staying on one side of zero and of the signed limits rules out wrapping under either sign.
    let moved = constant.checked_add(step).filter(|&moved| (moved < 0) == (constant < 0))?;
    (shape == Shape::X || i32::try_from(moved).is_ok()).then_some((other, moved))
}

impl Lower<'_, '_> {
    /// Makes a comparison, and gives its result as 0 or 1.
    pub(super) fn boolean(&mut self, comparison: Value) -> Reg {
        if let Some((tested, bit, true)) = self.bit_test(comparison) {
            let reg = self.reg(tested);
            return self.extract_field(Sign::Unsigned, Shape::int(bit + 1), reg, bit, 1);
        }
        let cond = self.compare(comparison, None);
        self.set_if(cond)
    }

    pub(super) fn set_if(&mut self, cond: Cond) -> Reg {
        self.op_with(Opcode::Cset, Shape::W, &[], Extra::Cond(cond))
    }

    pub(super) fn read_flags(&mut self, condition: u8) -> Reg {
        self.set_if(Cond::ALL[usize::from(condition)])
    }

    /// Sets the flags from an `i1`, and says how to read them.
    pub(super) fn condition(&mut self, value: Value) -> Cond {
        let (value, negated) = self.without_negation(value);
        let cond = self.live_condition(value).or_else(|| self.chain(value)).unwrap_or_else(|| self.test(value));
        if negated { cond.inverse() } else { cond }
    }

    /// Whether `condition` gets at an `i1` without reading its register.
    pub(super) fn is_condition(&self, value: Value) -> bool {
        let (value, _) = self.without_negation(value);
        self.is_compared_here(value) || self.live_condition(value).is_some() || self.last_link(value).is_some()
    }

    /// The condition that was copied into `value`'s register, if the flags have not changed since.
    fn live_condition(&self, value: Value) -> Option<Cond> {
        let &reg = self.defined_parts(value).first()?;
        let inst = self.def(reg).filter(|inst| inst.op == Opcode::Cset && self.flags_unchanged_since(reg))?;
        if let Extra::Cond(cond) = inst.extra { Some(cond) } else { None }
    }

    fn test(&mut self, value: Value) -> Cond {
        if self.is_compared_here(value) {
            return self.compare(value, None);
        }
        let reg = self.reg(value);
        self.set_flags(Opcode::Tst, Shape::W, &[reg], Extra::Imm(1));
        Cond::Ne
    }

    /// A comparison, unless the flags hold its result already or an earlier subtraction can leave it there.
    pub(super) fn set_flags(&mut self, op: Opcode, shape: Shape, uses: &[Reg], extra: Extra) {
        if self.flags_hold(op, shape, uses, extra) {
            return;
        }
        let difference =
            if op == Opcode::Cmp { self.numbered(RegKind::Int, Opcode::Sub, shape, uses, extra) } else { None };
        if !difference.is_some_and(|difference| self.set_flags_at_def(difference, shape)) {
            self.effect(op, shape, uses, extra);
        }
    }

    /// Makes the instruction that defined `reg` set the flags too, if they would last until now.
    pub(super) fn set_flags_at_def(&mut self, reg: Reg, shape: Shape) -> bool {
        let Some(def) = self.def(reg) else { return false };
        let setter = match def.op {
            _ if def.shape != shape || matches!(def.extra, Extra::Symbol(..)) => return false,
            Opcode::Add | Opcode::Adds => Opcode::Adds,
            Opcode::Sub | Opcode::Subs => Opcode::Subs,
            Opcode::And | Opcode::Ands => Opcode::Ands,
            Opcode::Bic | Opcode::Bics => Opcode::Bics,
            _ => return false,
        };
        self.take_flags_from(reg, |def| def.op = setter)
    }

    /// Takes a logical `and` or `or` apart into the rest, a comparison that `ccmp` can make, and whether it is an `or`.
    fn last_link(&self, value: Value) -> Option<(Value, Value, bool)> {
        let func = self.func;
        let (a, b, is_or) = self.logical_operation(value)?;
        let is_link = |link: Value| {
            let inst = &func[link];
            self.is_compared_here(link)
                && match inst.op {
                    Op::FCmp(predicate) => float_cond(predicate, inst.flags).is_some(),
                    _ => !is_wide(func.ty(inst.args[0])),
                }
        };
        // The first comparison has the wider choice of immediates.
        let is_small = |link: Value| {
            func.signed(func[link].args[1])
                .is_none_or(|constant| (-MAX_CHAINED_CONSTANT..=MAX_CHAINED_CONSTANT).contains(&constant))
        };
        match (is_link(a), is_link(b)) {
            _ if !self.is_in_current_block(value) => None,
            (true, true) if !is_small(b) => Some((b, a, is_or)),
            (_, true) => Some((a, b, is_or)),
            (true, _) => Some((b, a, is_or)),
            _ => None,
        }
    }

    /// Sets the flags from a logical `and` or `or` of comparisons.
    pub(super) fn chain(&mut self, value: Value) -> Option<Cond> {
        let (mut first, link, is_or) = self.last_link(value)?;
        let mut links = SmallVec::<[_; MAX_CHAIN]>::from_slice(&[(link, is_or)]);
        while links.len() < MAX_CHAIN
            && self.live_condition(first).is_none()
            && let Some((rest, link, is_or)) = self.last_link(first)
        {
            links.push((link, is_or));
            first = rest;
        }
        let mut cond = self.live_condition(first).unwrap_or_else(|| self.test(first));
        for (link, is_or) in links.into_iter().rev() {
            cond =
                self.compare(link, Some(Guard { given: if is_or { cond.inverse() } else { cond }, otherwise: is_or }));
        }
        Some(cond)
    }

    fn compare(&mut self, comparison: Value, guard: Option<Guard>) -> Cond {
        let inst = &self.func[comparison];
        let (a, b) = (inst.args[0], inst.args[1]);
        match inst.op {
            Op::ICmp(predicate) if is_wide(self.func.ty(a)) => self.compare_wide(predicate, a, b),
            Op::ICmp(predicate) => self.compare_guarded(predicate, a, b, guard),
            Op::FCmp(predicate) if self.func.ty(a).kind() == Kind::Fp128 => {
                let (answer, test) = self.call_comparison(predicate, a, b);
                self.compare_constant(test, Shape::W, answer, 0)
            }
            Op::FCmp(predicate) => self.compare_floats(predicate, a, b, inst.flags, guard),
            _ => self.test(comparison),
        }
    }

    /// Compares two integers of up to 64 bits.
    pub(super) fn compare_ints(&mut self, predicate: IntPredicate, a: Value, b: Value) -> Cond {
        self.compare_guarded(predicate, a, b, None)
    }

    fn compare_guarded(
        &mut self,
        mut predicate: IntPredicate,
        mut a: Value,
        mut b: Value,
        guard: Option<Guard>,
    ) -> Cond {
        let (func, ty) = (self.func, self.func.ty(a));
        let shape = shape_of(ty);
        let is_plain = ty.bits() == shape.bits() && guard.is_none();
        let prefers_second =
            |value| func.bits(value).is_some() || is_plain && self.has_operand(value, Operands::Arithmetic);
        if prefers_second(a) && !prefers_second(b) {
            (a, b, predicate) = (b, a, predicate.swapped());
        }
        if guard.is_none()
            && func.bits(b) == Some(0)
            && let Some(cond) = self.test_against_zero(predicate, a)
        {
            return cond;
        }
        if is_plain && let Some(cond) = self.carry(predicate, a, b).or_else(|| self.carry(predicate.swapped(), b, a)) {
            return cond;
        }
        let sign = self.comparison_sign(predicate, a);
        let left = self.extend(a, sign, shape);
        if let Some(bits) = func.bits(b) {
            let extended =
                if sign == Sign::Signed || ty.bits() == shape.bits() { ty.signed(bits) } else { bits as i128 };
            return self.compare_constant_guarded(predicate, shape, left, extended as i64, guard);
        }
        let cond = int_cond(predicate);
        if let Some(guard) = guard {
            let right = self.extend(b, sign, shape);
            self.effect(Opcode::Ccmp, shape, &[left, right], guard.extra(cond, None));
            return cond;
        }
        let (op, (right, extra)) = match self.negated(b) {
            Some(negated) if is_plain && predicate.sign().is_none() => {
                (Opcode::Cmn, self.operand(negated, Operands::Arithmetic))
            }
            _ if is_plain => (Opcode::Cmp, self.operand(b, Operands::Arithmetic)),
            _ => (Opcode::Cmp, self.narrow_operand(b, sign)),
        };
        self.set_flags(op, shape, &[left, right], extra);
        cond
    }

    /// Reads whether a sum is below one of its terms from the carry of the addition.
    fn carry(&mut self, predicate: IntPredicate, sum: Value, term: Value) -> Option<Cond> {
        let cond = match predicate {
            IntPredicate::Lt(Sign::Unsigned) => Cond::Hs,
            IntPredicate::Ge(Sign::Unsigned) => Cond::Lo,
            _ => return None,
        };
        let terms = self.func.matches::<2>(sum, Op::Add).filter(|terms| terms.contains(&term))?;
        let (shape, sum) = (shape_of(self.func.ty(sum)), self.reg(sum));
        let is_addition = self.def(sum).is_some_and(|def| matches!(def.op, Opcode::Add | Opcode::Adds));
        let is_own = terms.iter().all(|&term| self.defined_parts(term) != [sum] && self.func.constant(term).is_none());
        (is_addition && is_own && self.set_flags_at_def(sum, shape)).then_some(cond)
    }

    /// Sign extension keeps the unsigned order too, so it serves any comparison of a value that has it already.
    fn comparison_sign(&mut self, predicate: IntPredicate, a: Value) -> Sign {
        let (reg, bits) = (self.reg(a), self.func.ty(a).bits());
        let has = |sign| self.is_extended(reg, bits, sign, Shape::int(bits));
        let is_signed = predicate.sign() == Some(Sign::Signed) || has(Sign::Signed) && !has(Sign::Unsigned);
        if is_signed { Sign::Signed } else { Sign::Unsigned }
    }

    /// The second operand of a comparison of integers that do not fill their registers.
    fn narrow_operand(&mut self, value: Value, sign: Sign) -> (Reg, Extra) {
        let (reg, bits) = (self.reg(value), self.func.ty(value).bits());
        match Extend::of(bits, sign) {
            Some(extend) if !self.is_extended(reg, bits, sign, Shape::W) => (reg, Extra::Extend(extend, 0)),
            _ => (self.extend(value, sign, Shape::int(bits)), Extra::None),
        }
    }

    /// Sets the flags by `tst`, or by the instruction that made `a`, if that saves a comparison with zero.
    fn test_against_zero(&mut self, predicate: IntPredicate, a: Value) -> Option<Cond> {
        let ty = self.func.ty(a);
        let (shape, is_full) = (shape_of(ty), matches!(ty.bits(), 32 | 64));
        let cond = match predicate {
            IntPredicate::Eq | IntPredicate::Ne => int_cond(predicate),
            IntPredicate::Lt(Sign::Signed) if is_full => Cond::Mi,
            _ => return None,
        };
        let reg = self.reg(a);
        if !self.is_extended(reg, ty.bits(), Sign::Unsigned, shape)
            && !self.is_extended(reg, ty.bits(), Sign::Signed, shape)
        {
            self.set_flags(Opcode::Tst, shape, &[reg], Extra::Imm(ty.lane_mask() as i64));
            return Some(cond);
        }
        if self.use_count(a) > 1 && self.set_flags_at_def(reg, shape) {
            return Some(cond);
        }
        if !self.defined_here(reg) {
            return None;
        }
        let def = self.def(reg).filter(|def| def.shape == shape || cond != Cond::Mi && def.shape == Shape::W)?.clone();
        match def.op {
            Opcode::And | Opcode::Ands if def.shape == shape || shape == Shape::X => {
                self.set_flags(Opcode::Tst, def.shape, def.uses(), def.extra);
                Some(cond)
            }
            _ => self.set_flags_at_def(reg, shape).then_some(cond),
        }
    }

    /// Compares a register with a constant, which is read as `shape` bits.
    pub(super) fn compare_constant(&mut self, predicate: IntPredicate, shape: Shape, left: Reg, constant: i64) -> Cond {
        let constant = if shape == Shape::W { constant as i32 as i64 } else { constant };
        self.compare_constant_guarded(predicate, shape, left, constant, None)
    }

    fn compare_constant_guarded(
        &mut self,
        predicate: IntPredicate,
        shape: Shape,
        left: Reg,
        constant: i64,
        guard: Option<Guard>,
    ) -> Cond {
        let fits = |size: i64| {
            if guard.is_some() { (0..=MAX_CHAINED_CONSTANT).contains(&size) } else { imm::is_arithmetic(size) }
        };
        let mut forms = std::iter::once((predicate, constant)).chain(neighbour(predicate, constant, shape));
        let Some((predicate, constant)) = forms.find(|form| fits(form.1.wrapping_abs())) else {
            let (right, cond) = (self.operand_constant(shape, constant), int_cond(predicate));
            match guard {
                Some(guard) => self.effect(Opcode::Ccmp, shape, &[left, right], guard.extra(cond, None)),
                None => self.set_flags(Opcode::Cmp, shape, &[left, right], Extra::None),
            }
            return cond;
        };
        let (cond, size) = (int_cond(predicate), constant.abs());
        let (plain, guarded) = if constant < 0 { (Opcode::Cmn, Opcode::Ccmn) } else { (Opcode::Cmp, Opcode::Ccmp) };
        match guard {
            Some(guard) => self.effect(guarded, shape, &[left], guard.extra(cond, Some(size as u8))),
            None => self.set_flags(plain, shape, &[left], Extra::Imm(size)),
        }
        cond
    }

    fn compare_floats(
        &mut self,
        predicate: FloatPredicate,
        a: Value,
        b: Value,
        flags: Flags,
        guard: Option<Guard>,
    ) -> Cond {
        let shape = shape_of(self.func.ty(a));
        let (left, cond) = (self.reg(a), float_cond(predicate, flags));
        if let (Some(guard), Some(cond)) = (guard, cond) {
            let right = self.reg(b);
            self.effect(Opcode::Fccmp, shape, &[left, right], guard.extra(cond, None));
            return cond;
        }
        let op = if flags.contains(Flags::SIGNALING) { Opcode::Fcmpe } else { Opcode::Fcmp };
        if self.func.bits(b).is_some_and(|bits| bits << 1 & self.func.ty(b).lane_mask() == 0) {
            self.set_flags(op, shape, &[left], Extra::Imm(0));
        } else {
            let right = self.reg(b);
            self.set_flags(op, shape, &[left, right], Extra::None);
        }
        cond.unwrap_or_else(|| {
            // Equal operands are made to look unordered; for a constant predicate, the others are too.
            let right = self.reg(b);
            let given =
                if matches!(predicate, FloatPredicate::One | FloatPredicate::Ueq) { Cond::Ne } else { Cond::Vs };
            self.effect(Opcode::Fccmp, shape, &[left, right], Guard { given, otherwise: true }.extra(Cond::Vs, None));
            if predicate.accepts(None) { Cond::Vs } else { Cond::Vc }
        })
    }

    /// A logical operation on `i1`s as a chain, if it is one.
    pub(super) fn chained_boolean(&mut self, value: Value) -> Option<Reg> {
        let (rest, ..) = self.last_link(value)?;
        // With one side in a register, a plain `and` is as short.
        if !self.is_condition(rest) {
            return None;
        }
        let cond = self.chain(value)?;
        Some(self.set_if(cond))
    }
}

impl Extend {
    /// The operand extension of a register's low `bits`, if there is one.
    pub(super) fn of(bits: u32, sign: Sign) -> Option<Extend> {
        Some(match bits {
            8 => signed(sign, Extend::Sxtb, Extend::Uxtb),
            16 => signed(sign, Extend::Sxth, Extend::Uxth),
            32 => signed(sign, Extend::Sxtw, Extend::Uxtw),
            _ => return None,
        })
    }
}
