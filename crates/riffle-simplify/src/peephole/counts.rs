//! Rules for counts of bits.

use riffle_ir::{Flags, Op, Value, fold};

use super::{Peephole, Rewriter};

/// The most operations, a count among them, that are taken out from under a select.
const MAX_CHAIN: usize = 5;

impl Peephole<'_> {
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
            if !is_allowed || chain.len() == MAX_CHAIN {
                return None;
            }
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
