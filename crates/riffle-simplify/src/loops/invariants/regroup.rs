//! Reassociation for code motion: where arithmetic mixes invariant operands with others, the invariant ones are made to
//! meet. `(i + a) + b` becomes `i + (a + b)`, and `a + b` leaves the loop.

use riffle_ir::analysis::Uses;
use riffle_ir::{Builder, Flags, Op, Type, Value};

use super::Motion;
use crate::reciprocals;

/// How long a sum of products is followed.
const MAX_PRODUCTS: usize = 32;

impl Motion<'_> {
    /// Brings the invariant operands of two operations together:
    /// `(x + a) + b` is `x + (a + b)`, and `p[x + a]` is `(p + a)[x]`. Under `arcp`, `x / a` is `x * (1 / a)`.
    pub(super) fn regroup(&mut self, value: Value) -> Option<()> {
        let outer = &self.func[value];
        let (op, location) = (outer.op, outer.location);
        if reciprocals::divisor(self.func, value).is_some_and(|divisor| self.is_invariant(divisor)) {
            let reciprocal = reciprocals::build(&mut Builder::new(self.func, self.preheader).located(location), value);
            reciprocals::multiply(self.func, value, reciprocal);
            return Some(());
        }
        if !matches!(op, Op::PtrAdd(_) | Op::Add | Op::And | Op::Or | Op::Xor | Op::Mul | Op::FAdd | Op::FMul) {
            return None;
        }
        let split = |this: &Self, value: Value| match this.func[value].args[..] {
            [a, b] if this.is_invariant(a) != this.is_invariant(b) => {
                Some(if this.is_invariant(a) { (b, a) } else { (a, b) })
            }
            _ => None,
        };
        let (inner, second) = split(self, value)?;
        let (variant, first) = split(self, inner)?;
        let flags = outer.flags & self.func[inner].flags;
        let is_single =
            || self.func[inner].op == op && self.uses.get_or_init(|| Uses::new(self.func)).only(inner).is_some();
        let is_index = matches!(op, Op::PtrAdd(_))
            && second == outer.args[0]
            && self.func.ty(inner) == Type::I64
            && outer.ty == Type::PTR;
        let (hoisted, kept) = match op {
            _ if is_index && self.func[inner].op == Op::Add && self.func.bits(first).is_none() => {
                ([second, first], Flags::empty())
            }
            _ if is_index && self.func.matches(inner, Op::Sub) == Some([variant, first]) => {
                let zero = self.func.int(Type::I64, 0);
                (
                    [second, Builder::new(self.func, self.preheader).located(location).binary(Op::Sub, zero, first)],
                    Flags::empty(),
                )
            }
            // A narrow index needs its `nsw` to be widened.
            Op::Add
                if (outer.ty == Type::I64 || !flags.contains(Flags::NSW) || flags.contains(Flags::NUW))
                    && is_single() =>
            {
                ([first, second], flags & Flags::NUW)
            }
            Op::And | Op::Or | Op::Xor | Op::Mul if !(op == Op::Mul && flags.contains(Flags::NSW)) && is_single() => {
                ([first, second], Flags::empty())
            }
            Op::FAdd | Op::FMul if flags.contains(Flags::REASSOC | Flags::NSZ) && is_single() => {
                ([first, second], flags - Flags::NINF - Flags::NNAN)
            }
            _ => return None,
        };
        let joined = Builder::new(self.func, self.preheader).located(location).binary(op, hoisted[0], hoisted[1]);
        self.func[joined].flags = kept;
        let args = if matches!(op, Op::PtrAdd(_)) { [joined, variant] } else { [variant, joined] };
        (self.func[value].args, self.func[value].flags) = (args[..].into(), kept);
        Some(())
    }

    /// Starts a sum of products from the invariant that ends it, so that each product is a multiply and add.
    pub(super) fn seed_products(&mut self, sum: Value) -> Option<()> {
        let func = &mut *self.func;
        let [mut link, seed] = func.matches(sum, Op::Add)?;
        let is_seed = self.forest.loops.is_invariant(func, self.id, seed);
        let uses = (is_seed && matches!(func[link].op, Op::Add | Op::Sub) && func[func[link].args[1]].op == Op::Mul)
            .then(|| self.uses.get_or_init(|| Uses::new(func)))?;
        // An index needs the flags that this would drop.
        if uses.of(sum).iter().any(|&user| matches!(func[user].op, Op::Ext(_) | Op::PtrAdd(_))) {
            return None;
        }
        let is_own = |value: Value| uses.only(value).is_some() && func[value].block == func[sum].block;
        let is_product = |value: Value| func[value].op == Op::Mul && is_own(value);
        let mut chain = vec![sum];
        while matches!(func[link].op, Op::Add | Op::Sub)
            && is_own(link)
            && is_product(func[link].args[1])
            && chain.len() < MAX_PRODUCTS
        {
            chain.push(link);
            link = func[link].args[0];
        }
        if chain.len() == 1 || !is_product(link) {
            return None;
        }
        let (mut total, mut term) = (seed, (Op::Add, link));
        for value in chain.into_iter().rev() {
            let inst = &mut func[value];
            let next = (inst.op, inst.args[1]);
            (inst.op, inst.flags, inst.args) = (term.0, Flags::empty(), [total, term.1][..].into());
            (total, term) = (value, next);
        }
        Some(())
    }
}
