//! Extends the lanes of a shuffle by shuffling them straight into wide lanes.
//!
//! A field of records that are as wide as the result is already in its lane, and a mask or a shift
//! extends it. In a loop, one `tbl` with zero lanes does the same for any other shuffle. Both
//! replace the shuffle and every level of `ushll`. An extension that a long add or multiply, or a
//! dot product, will absorb is free already, and stays.

use riffle_ir::{Builder, Function, Op, Sign, Value, mask};

use super::{Pass, register_lanes};
use crate::lower::vector::is_packed;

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
        for block in if chosen.is_empty() { Vec::new() } else { func.layout.clone() } {
            for value in func.take_insts(block) {
                if chosen.binary_search(&value).is_ok() {
                    let location = func[value].location;
                    fold(&mut Builder::new(func, block).located(location), value);
                }
                func[block].insts.push(value);
            }
        }
        !chosen.is_empty()
    }

    fn is_worth_folding(&self, func: &Function, extend: Value) -> bool {
        let Op::Ext(sign) = func[extend].op else { return false };
        let shuffle = func[extend].args[0];
        let Some((source, _, mask)) = func.shuffle(shuffle).filter(|_| self.uses.only(shuffle).is_some()) else {
            return false;
        };
        let (from, to) = (func.ty(source), func.ty(extend));
        let is_legal = is_packed(from) && is_packed(to);
        let ratio = (to.lane_bits() / from.lane_bits()) as usize;
        let is_plain = mask::splat_lane(mask).is_some() || mask::sequence_start(mask).is_some();
        let fits = mask.len() * ratio <= riffle_ir::Type::MAX_LANES as usize;
        if !is_legal || !fits || is_plain || mask::operands_read(mask, from.lanes() as usize)[1] {
            return false;
        }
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
        let reads_one_register = |lanes: &[i32]| {
            mask::split(lanes, from.lanes() as usize, register_lanes(from)).all(|part| part.sources.len() <= 2)
        };
        let by_table = || {
            (sign == Sign::Unsigned || ratio > 2)
                && !(2..=4).any(|stride| mask::strided_start(mask, stride).is_some())
                && mask.chunks(register_lanes(to)).all(reads_one_register)
                && func.block_of(extend).is_some_and(|block| self.in_loop(func, block))
        };
        is_in_lane || by_table()
    }
}

/// The shuffles of one load that are checked for each other's sake.
const MAX_SIBLINGS: usize = 16;

/// A zero extension puts each lane below zeros. A sign extension puts it at the top, and shifts it down.
fn fold(builder: &mut Builder, extend: Value) -> Option<()> {
    let (wide, is_signed) = (builder.ty(extend), builder.func[extend].op == Op::Ext(Sign::Signed));
    let (source, _, mask) = builder.func.shuffle(builder.func[extend].args[0])?;
    let (mask, narrow) = (mask.clone(), builder.ty(source));
    let ratio = (wide.lane_bits() / narrow.lane_bits()) as usize;
    let (place, filler) = if is_signed { (ratio - 1, mask::POISON) } else { (0, narrow.lanes() as i32) };
    let spread = |&read: &i32| (0..ratio).map(move |piece| if piece == place || read < 0 { read } else { filler });
    let zeros = builder.int(narrow, 0);
    let mut new = builder.shuffle(source, zeros, &mask.iter().flat_map(spread).collect::<mask::Lanes>());
    if is_signed {
        new = builder.unary(Op::Freeze, new);
    }
    new = builder.bitcast(new, wide);
    if is_signed {
        new = builder.binary_int(Op::Shr(Sign::Signed), new, (wide.lane_bits() - narrow.lane_bits()).into());
    }
    builder.func.replace(extend, new);
    Some(())
}
