//! If-conversion of a branch on which the lanes of a nest differ. Both arms are run, their accesses under a mask, and the
//! phis of the join select.
//!
//! ```text
//! if (x > o[j]) o[j] = x;    =>    masked_store(x, &o[j], x > o[j..][..8])
//! ```

use riffle_ir::{Block, Op, Type, Value};

use super::nest::{Nest, Spread};

/// How far the terms of an address are followed.
const MAX_DEPTH: u32 = 8;

/// A branch whose ways meet again after at most one block each.
#[derive(Clone, Copy)]
pub(super) struct Fork {
    pub block: Block,
    pub condition: Value,
    /// Where the condition holds and where it does not, the block that leads to the join: an arm, or the fork's own.
    pub ends: [Block; 2],
    pub join: Block,
}

impl Fork {
    pub fn at(nest: &Nest, block: Block) -> Option<Fork> {
        let (func, loops) = (nest.func, nest.loops());
        let [condition] = func.matches(func.terminator(block)?, Op::Branch)?;
        let [(then, join), (otherwise, other_join)] = [0, 1].map(|edge| {
            let way = func[block].succs[edge];
            match (&func[way].preds[..], &func[way].succs[..]) {
                ([_], &[join]) => (way, join),
                _ => (block, way),
            }
        });
        let home = loops.innermost(block)?;
        let stays = [then, otherwise, join].iter().all(|&other| loops.innermost(other) == Some(home));
        let is_fork = join == other_join && stays && join != loops[home].header && !nest.settled.contains_key(&block);
        is_fork.then_some(Fork { block, condition, ends: [then, otherwise], join })
    }

    /// Each arm, with the outcome that leads to it.
    pub fn arms(&self) -> impl Iterator<Item = (Block, bool)> {
        self.ends.into_iter().zip([true, false]).filter(|&(end, _)| end != self.block)
    }

    /// Whether all lanes may run its arms.
    pub fn can_mask(&self, nest: &Nest) -> bool {
        let func = nest.func;
        let can_run = |value: Value| match nest.accesses.iter().find(|access| access.inst == value) {
            Some(access) => {
                access.stride == Some(i64::from(access.ty.bytes()).into())
                    && func[value].address().is_some_and(|pointer| is_wide_sum(nest, pointer, MAX_DEPTH))
            }
            None => func[value].op == Op::Jump || func[value].op != Op::Phi && func.is_speculatable(value),
        };
        nest.spread(self.condition) != Spread::Serial
            && !func[self.condition].any_arg(|arg| func.ty(arg).is_ptr())
            && self.arms().all(|(arm, _)| func[arm].insts.iter().all(|&value| can_run(value)))
    }
}

/// A masked access starts at its first lane, which the source may not make. Only arithmetic in 64 bits is sure to put that
/// lane next to the others.
fn is_wide_sum(nest: &Nest, value: Value, depth: u32) -> bool {
    let inst = &nest.func[value];
    nest.spread(value) == Spread::Uniform
        || matches!(inst.ty, Type::I64 | Type::PTR)
            && (nest.is_stepped(value)
                || depth > 0
                    && matches!(inst.op, Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::PtrAdd(_))
                    && inst.args.iter().all(|&arg| is_wide_sum(nest, arg, depth - 1)))
}
