//! Extends the lanes of a shuffle by shuffling them straight into wide lanes.
//!
//! A field of records that are as wide as the result is already in its lane, and a mask or a shift
//! extends it. In a loop, one `tbl` with zero lanes does the same for any other shuffle. Both
//! replace the shuffle and every level of `ushll`. An extension that a long add or multiply, or a
//! dot product, will absorb is free already, and stays.

use riffle_codegen::prepare::extends::{self, Extend};
use riffle_ir::{Function, Op, Sign, Value, mask};

use super::{Pass, register_lanes};

/// The shuffles of one load that are checked for each other's sake.
const MAX_SIBLINGS: usize = 16;

impl Pass<'_> {
    /// Returns whether the function changed.
    pub(super) fn fold_extends(&self, func: &mut Function) -> bool {
        let mut chosen: Vec<Value> = func.insts().filter(|&value| self.is_worth_folding(func, value)).collect();
        chosen.sort_unstable();
        // One field that is left as it is would still need the `ldN`.
        let is_chosen = |value: &Value| chosen.binary_search(value).is_ok();
        let is_whole = |&extend: &Value| {
            let source = func[func[extend].args[0]].args[0];
            let siblings = self.uses.of(source);
            let all_fold = || siblings.iter().all(|&user| self.uses.of(user).iter().all(is_chosen));
            !matches!(func[source].op, Op::Load(_)) || siblings.len() <= MAX_SIBLINGS && all_fold()
        };
        let chosen: Vec<Value> = chosen.iter().copied().filter(is_whole).collect();
        extends::fold(func, &chosen);
        !chosen.is_empty()
    }

    fn is_worth_folding(&self, func: &Function, extend: Value) -> bool {
        let Some(Extend { sign, source, mask, ratio }) = Extend::of(func, &self.uses, extend) else { return false };
        let (from, to) = (func.ty(source), func.ty(extend));
        let is_extend = |&arg: &Value| {
            matches!(func[arg].op, Op::Ext(_)) || func.constant(arg).is_some() || func.shuffle(arg).is_some()
        };
        let absorbs = |&user: &Value| match func[user].op {
            Op::Add | Op::Sub => true,
            Op::Mul | Op::Shl | Op::AbsDiff(_) => func[user].args.iter().all(is_extend),
            _ => false,
        };
        let is_summed = |value: Value| self.uses.only(value).is_some_and(|user| func[user].op == Op::PartialAdd);
        let is_dot = |&user: &Value| {
            func[user].op == Op::PartialAdd || func[user].op == Op::Mul && absorbs(&user) && is_summed(user)
        };
        let users = self.uses.of(extend);
        if ratio == 2 && users.iter().all(absorbs) || (from.lane_bits(), ratio) == (8, 4) && users.iter().all(is_dot) {
            return false;
        }
        let is_in_lane = mask::strided_start(mask, ratio).is_some();
        let fits_one_table = |lanes: &[i32]| {
            mask::split(lanes, from.lanes() as usize, register_lanes(from)).all(|part| part.sources.len() <= 2)
        };
        let by_table = || {
            (sign == Sign::Unsigned || ratio > 2)
                && !(2..=4).any(|stride| mask::strided_start(mask, stride).is_some())
                && mask.chunks(register_lanes(to)).all(fits_one_table)
                && func.block_of(extend).is_some_and(|block| self.in_loop(func, block))
        };
        is_in_lane || by_table()
    }
}
