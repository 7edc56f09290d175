//! What every target's reductions and sums of neighbours ask before they choose instructions.

use riffle_ir::{Flags, Op, Reduction, Sign, Value};

use super::{Layout, is_packed};
use crate::floats::Format;
use crate::lower::{Lower, Parts, Select};
use crate::mir::Reg;

/// The lane that leaves a reduction as it is; none where repeating any lane does.
pub fn identity(reduction: Reduction, bits: u32) -> Option<u64> {
    match reduction {
        Reduction::Add | Reduction::Xor => Some(0),
        Reduction::Mul => Some(1),
        Reduction::FAdd => Some(1 << (bits - 1)),
        Reduction::FMul => Some(Format::ieee(bits).power_of_two(0) as u64),
        _ => None,
    }
}

/// The one of `And`, `Or` and `Xor` that a reduction of truth values is.
pub fn on_truth_values(reduction: Reduction) -> Reduction {
    match reduction {
        Reduction::Add | Reduction::Xor => Reduction::Xor,
        Reduction::And | Reduction::Mul | Reduction::Min(Sign::Unsigned) | Reduction::Max(Sign::Signed) => {
            Reduction::And
        }
        _ => Reduction::Or,
    }
}

/// Joins each two neighbouring registers. An odd one at the end stays as it is.
pub fn join_pairs(regs: &[Reg], mut join: impl FnMut(Reg, Reg) -> Reg) -> Parts {
    regs.chunks(2).map(|pair| pair.get(1).map_or(pair[0], |&second| join(pair[0], second))).collect()
}

/// Joins registers as a balanced tree.
pub fn join_tree(mut regs: Parts, mut join: impl FnMut(Reg, Reg) -> Reg) -> Reg {
    while regs.len() > 1 {
        regs = join_pairs(&regs, &mut join);
    }
    regs[0]
}

impl<I: Select> Lower<'_, I> {
    /// The scalar that a sum or product of floats starts from, unless it changes nothing.
    pub fn reduction_start(&mut self, value: Value, reduction: Reduction) -> Option<Reg> {
        let inst = &self.func[value];
        let start = self.func.bits(inst.args[0]).map(|bits| bits as u64);
        let is_neutral = start == identity(reduction, inst.ty.bits())
            || reduction == Reduction::FAdd && start == Some(0) && inst.flags.contains(Flags::NSZ);
        (!is_neutral).then(|| self.reg(inst.args[0]))
    }

    /// The lanes that a `PairwiseAdd` with this sign adds up, from before an extension that it can do itself, and the
    /// sign with which it must then read them.
    pub fn pairwise_source(&self, value: Value, sign: Sign) -> (Value, Sign) {
        let (func, source) = (self.func, self.func[value].args[0]);
        let keeps_width = func.ty(source).lane_bits() == Layout::<I::Shape>::of(func.ty(value)).bits;
        match (func[source].op, &func[source].args[..]) {
            (Op::Ext(inner), &[narrow]) if (inner == sign || keeps_width) && is_packed(func.ty(narrow)) => {
                (narrow, inner)
            }
            _ => (source, sign),
        }
    }
}
