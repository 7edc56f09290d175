//! A number that is put together from loads of its bytes becomes one load, also in code that was not optimized.

use riffle_ir::rules::{Expr, joined_bytes};
use riffle_ir::{Block, Op, Sign, Type, Value};

use super::Merger;

/// How far before their sum the loads may be.
const MAX_DISTANCE: usize = 64;

impl Merger<'_> {
    pub(super) fn merge_loads(&mut self, block: Block) {
        // Going backwards meets the whole of a tree before its parts.
        for position in (0..self.func[block].insts.len()).rev() {
            let root = self.func[block].insts[position];
            if matches!(self.func[root].op, Op::Or | Op::Add)
                && let Some(merged) = self.wide_load(block, position)
            {
                self.func.replace(root, merged);
            }
        }
    }

    fn wide_load(&mut self, block: Block, position: usize) -> Option<Value> {
        let (func, cx, affine) = (&*self.func, self.cx, &mut self.affine);
        let (before, root) = (&func[block].insts[..position], func[block].insts[position]);
        let is_fresh = |load: Value| {
            let mut recent =
                before.iter().rev().take(MAX_DISTANCE).take_while(|&&value| !func.writes_memory(cx, value));
            func[load].is_plain_access() && recent.any(|&value| value == load)
        };
        // The first load is asked about first, so it too is known to be one.
        let joined = joined_bytes(func, Expr::of(func, root), |load, first| {
            if !is_fresh(load) {
                return None;
            }
            affine.of(func, func[load].args[0]).distance_from(&affine.of(func, func[first].args[0]))
        })?;
        let (flags, first, bits) = (joined.load_flags?, func[joined.source].clone(), func.ty(root).bits());
        Some(self.insertions.before(self.func, root, |b| {
            let loaded = b.push_flagged(first.op, Type::int(joined.bits), &first.args, flags);
            let ordered = if joined.is_swapped { b.unary(Op::Bswap, loaded) } else { loaded };
            let extended = b.resize(ordered, bits, Sign::Unsigned);
            if joined.shift == 0 { extended } else { b.binary_int(Op::Shl, extended, joined.shift.into()) }
        }))
    }
}
