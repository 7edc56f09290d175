//! Rules for counts of bits.

use riffle_ir::{Flags, Op, Value, fold};

use super::{Expr, LSHR, Peephole};

/// The most operations, a count among them, that are taken out from under a select.
const MAX_CHAIN: usize = 5;

impl Peephole<'_> {
    /// The usual count of set bits without an instruction: sums of pairs, of nibbles and of bytes, then one multiply.
    pub(super) fn parallel_count(&mut self, e: Expr) -> Option<Value> {
        let width = Some(e.ty.lane_bits()).filter(|&width| matches!(width, 16 | 32 | 64) && e.op == LSHR)?;
        let in_bytes = |byte: u128| (byte * (u128::MAX / 0xff)) & e.ty.lane_mask();
        let before = |value: Value, op: Op, constant: u128| {
            self.with_constant(value, op).filter(|&(_, own)| own == constant).map(|(x, _)| x)
        };
        let terms = |sum: Value| self.binary(sum, Op::Add).into_iter().flat_map(|(a, b)| [(a, b), (b, a)]);
        let bytes = before(e.a, Op::Mul, in_bytes(1)).filter(|_| self.bits(e.b) == Some((width - 8).into()))?;
        let (nibbles, _) =
            terms(before(bytes, Op::And, in_bytes(0x0f))?).find(|&(low, high)| before(high, LSHR, 4) == Some(low))?;
        let pairs = terms(nibbles).find_map(|(low, high)| {
            let [low, high] = [low, high].map(|term| before(term, Op::And, in_bytes(0x33)));
            low.filter(|_| high.and_then(|high| before(high, LSHR, 2)) == low)
        })?;
        let (x, odd) = self.binary(pairs, Op::Sub)?;
        (before(before(odd, Op::And, in_bytes(0x55))?, LSHR, 1)? == x).then(|| self.make_unary(Op::Ctpop, e.ty, x))
    }

    /// `x == 0 ? then : otherwise` needs no select if `otherwise` counts the bits of `x` and comes to `then` for zero.
    pub(super) fn unguarded_count(&mut self, x: Value, then: Value, otherwise: Value) -> Option<Value> {
        let (mut chain, mut value) = (smallvec::SmallVec::<[Value; MAX_CHAIN]>::new(), otherwise);
        while value != x {
            let mut varying = self.func[value].args.iter().filter(|&&arg| !self.is_constant(arg));
            let (Some(&inner), None) = (varying.next(), varying.next()) else { return None };
            let is_allowed = match self.op(value) {
                Op::Ctpop | Op::Ctlz | Op::Cttz => inner == x,
                op => inner != x && matches!(op, Op::Add | Op::Sub | Op::Xor | Op::Ext(_) | Op::Trunc),
            };
            (is_allowed && chain.len() < MAX_CHAIN).then_some(())?;
            chain.push(std::mem::replace(&mut value, inner));
        }
        let operands = |this: &Self, link: Value, inner: Value| -> riffle_ir::Args {
            this.func[link].args.iter().map(|&arg| if this.is_constant(arg) { arg } else { inner }).collect()
        };
        let zero = self.int(self.ty(x), 0);
        let at_zero = chain.iter().rev().try_fold(zero, |inner, &link| {
            let (op, ty, args) = (self.op(link), self.ty(link), operands(self, link, inner));
            fold::fold(self.func, op, ty, &args)
        })?;
        // The flags may have rested on the guard.
        let unflagged = |inner, &link: &Value| {
            self.make(self.op(link), self.ty(link), &operands(self, link, inner), Flags::empty())
        };
        (at_zero == then).then(|| chain.iter().rev().fold(x, unflagged))
    }
}
