//! Equality of operations. Most comparisons are with a constant, and written this way they compile to a test of the
//! tag. The derived form is too large to inline, and would be the most frequent call in the compiler.

use std::hash::{Hash, Hasher};
use std::mem::discriminant;

use super::{Access, IntPredicate, Op, Reduction, RmwOp};

impl PartialEq for Op {
    #[inline(always)]
    fn eq(&self, other: &Op) -> bool {
        discriminant(self) == discriminant(other) && other.detail().is_none_or(|detail| self.detail() == Some(detail))
    }
}

impl Eq for Op {}

impl Hash for Op {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        (discriminant(self), self.detail().unwrap_or(0)).hash(state);
    }
}

impl Op {
    /// What tells this operation from others with its tag, if there are any.
    #[inline]
    fn detail(self) -> Option<u32> {
        use Op::*;
        let pair = |high: u32, low: u32| high << 8 | low;
        let of_access = |access: Access| pair(access.align.0.into(), access.ordering as u32);
        Some(match self {
            Param(number) | ExtractValue(number) | InsertValue(number) | PtrAdd(number) => number,
            Const(id) => id.as_u32(),
            Shuffle(id) => id.as_u32(),
            Call(id) | Foreign(id) | Asm(id) | Invoke(id) => id.as_u32(),
            Div(sign) | Rem(sign) | Shr(sign) | Min(sign) | Max(sign) | AddSat(sign) | SubSat(sign) => sign as u32,
            ShlSat(sign) | AddOverflow(sign) | SubOverflow(sign) | MulOverflow(sign) | ThreeWayCmp(sign) => sign as u32,
            Ext(sign) | FpToInt(sign) | FpToIntSat(sign) | IntToFp(sign) | MulHigh(sign) | AbsDiff(sign) => sign as u32,
            HalvingAdd(sign) | RoundingHalvingAdd(sign) | HalvingSub(sign) => sign as u32,
            RoundingShr(sign) | PairwiseAdd(sign) => sign as u32,
            TruncSat(from, to) => pair(from as u32, to as u32),
            ICmp(predicate) => predicate.code(),
            FCmp(predicate) => predicate as u32,
            FMin(rule) | FMax(rule) => rule as u32,
            Round(rounding) => rounding as u32,
            IsFpClass(classes) => classes.into(),
            Math(function) => function as u32,
            Reduce(reduction) => reduction.code(),
            Alloca(align) | MaskedLoad(align) | MaskedStore(align) | Gather(align) | Scatter(align) => align.0.into(),
            MemCopy(align) | MemMove(align) | MemSet(align) => align.0.into(),
            Load(access) | Store(access) => of_access(access),
            AtomicRmw(op, access) => pair(of_access(access), op.code()),
            CmpXchg(access, failure) => pair(of_access(access), failure as u32),
            Fence(ordering) => ordering as u32,
            Nop | Forward | Phi | Select | Freeze | Add | Sub | Mul | Shl | And | Or | Xor | Abs => return None,
            Fshl | Fshr | Ctpop | Ctlz | Cttz | Bswap | BitReverse => return None,
            FAdd | FSub | FMul | FDiv | FRem | FNeg | FAbs | Sqrt | CopySign | Fma | FMulAdd => return None,
            Canonicalize | Trunc | FpTrunc | FpExt | PtrToInt | IntToPtr | Bitcast => return None,
            DoublingMulHigh | RoundingDoublingMulHigh | ExtractElement | InsertElement | PartialAdd => return None,
            LookUp | Row | PtrMask | GranuleLoad | LifetimeStart | LifetimeEnd | StackSave | StackRestore => {
                return None;
            }
            VaStart | VaCopy | VaEnd | VaArg | ThreadLocal | Prefetch | Assume | Expect | IsConstant => return None,
            ObjectSize | Trap | Keep | LandingPad | Jump | Branch | Switch | IndirectBranch => return None,
            Return | Resume | Unreachable => return None,
        })
    }
}

impl IntPredicate {
    #[inline]
    fn code(self) -> u32 {
        match self {
            Self::Lt(sign) => sign as u32,
            Self::Le(sign) => 2 + sign as u32,
            Self::Gt(sign) => 4 + sign as u32,
            Self::Ge(sign) => 6 + sign as u32,
            Self::Eq => 8,
            Self::Ne => 9,
        }
    }
}

impl Reduction {
    fn code(self) -> u32 {
        match self {
            Self::Min(sign) => sign as u32,
            Self::Max(sign) => 2 + sign as u32,
            Self::FMin(rule) => 4 + rule as u32,
            Self::FMax(rule) => 8 + rule as u32,
            Self::Add => 12,
            Self::Mul => 13,
            Self::And => 14,
            Self::Or => 15,
            Self::Xor => 16,
            Self::FAdd => 17,
            Self::FMul => 18,
        }
    }
}

impl RmwOp {
    fn code(self) -> u32 {
        match self {
            Self::Min(sign) => sign as u32,
            Self::Max(sign) => 2 + sign as u32,
            Self::Xchg => 4,
            Self::Add => 5,
            Self::Sub => 6,
            Self::And => 7,
            Self::Nand => 8,
            Self::Or => 9,
            Self::Xor => 10,
            Self::FAdd => 11,
            Self::FSub => 12,
            Self::FMin => 13,
            Self::FMax => 14,
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::Sign::{Signed, Unsigned};
    use crate::{Access, Align, IntPredicate, NanRule, Op, Ordering, Reduction, RmwOp};

    #[test]
    fn operations_are_equal_only_if_they_read_the_same() {
        let mut ops = vec![Op::Add, Op::Sub, Op::ICmp(IntPredicate::Eq), Op::ICmp(IntPredicate::Ne)];
        let (mut reductions, mut updates) = {
            use {Reduction as R, RmwOp as U};
            (
                vec![R::Add, R::Mul, R::And, R::Or, R::Xor, R::FAdd, R::FMul],
                vec![U::Xchg, U::Add, U::Sub, U::And, U::Nand, U::Or, U::Xor, U::FAdd, U::FSub, U::FMin, U::FMax],
            )
        };
        for sign in [Unsigned, Signed] {
            let orders = [IntPredicate::Lt, IntPredicate::Le, IntPredicate::Gt, IntPredicate::Ge];
            ops.extend(orders.map(|order| Op::ICmp(order(sign))));
            ops.extend([Op::Ext(sign), Op::TruncSat(sign, Signed), Op::TruncSat(sign, Unsigned)]);
            reductions.extend([Reduction::Min(sign), Reduction::Max(sign)]);
            updates.extend([RmwOp::Min(sign), RmwOp::Max(sign)]);
        }
        for rule in [NanRule::Number, NanRule::Propagate, NanRule::Ignore] {
            reductions.extend([Reduction::FMin(rule), Reduction::FMax(rule)]);
        }
        ops.extend(reductions.into_iter().map(Op::Reduce));
        for (bytes, ordering) in [(1, Ordering::Acquire), (1, Ordering::SeqCst), (1 << 32, Ordering::SeqCst)] {
            let access = Access { align: Align::of(bytes), ordering };
            ops.extend([
                Op::Load(access),
                Op::CmpXchg(access, Ordering::Acquire),
                Op::CmpXchg(access, Ordering::SeqCst),
            ]);
            ops.extend(updates.iter().map(|&update| Op::AtomicRmw(update, access)));
        }
        for (a, b) in ops.iter().flat_map(|a| ops.iter().map(move |b| (a, b))) {
            assert_eq!(a == b, format!("{a:?}") == format!("{b:?}"), "{a:?} and {b:?}");
        }
    }
}
