//! Extends the lanes of a shuffle by shuffling them straight into wide lanes. The target says where that pays.
//!
//! ```text
//! %f = shuffle <8 x i8> %v, poison, <1, 5>       %w = shuffle <8 x i8> %v, zeroinitializer, <1, 8, 5, 8>
//! %e = zext <2 x i8> %f to <2 x i16>        =>   %e = bitcast <4 x i8> %w to <2 x i16>
//! ```

use riffle_ir::analysis::Uses;
use riffle_ir::{Builder, Function, Op, Sign, Type, Value, mask};

use super::vectors::is_packed;

/// An extension that can be folded: the only user of a shuffle that rearranges one vector.
pub struct Extend<'a> {
    pub sign: Sign,
    pub source: Value,
    pub mask: &'a [i32],
    /// How many times wider the lanes become.
    pub ratio: usize,
}

impl<'a> Extend<'a> {
    pub fn of(func: &'a Function, uses: &Uses, extend: Value) -> Option<Self> {
        let Op::Ext(sign) = func[extend].op else { return None };
        let shuffle = func[extend].args[0];
        let (source, _, mask) = func.shuffle(shuffle)?;
        let (from, to) = (func.ty(source), func.ty(extend));
        let ratio = (to.lane_bits() / from.lane_bits()) as usize;
        let is_legal = is_packed(from) && is_packed(to) && mask.len() * ratio <= Type::MAX_LANES as usize;
        let is_plain = mask::splat_lane(mask).is_some() || mask::sequence_start(mask).is_some();
        let reads_second = mask::operands_read(mask, from.lanes() as usize)[1];
        (uses.only(shuffle).is_some() && is_legal && !is_plain && !reads_second).then_some(Extend {
            sign,
            source,
            mask,
            ratio,
        })
    }
}

/// Folds the extensions in `chosen`, which is sorted.
pub fn fold(func: &mut Function, chosen: &[Value]) {
    debug_assert!(chosen.is_sorted());
    if chosen.is_empty() {
        return;
    }
    for block in func.layout.clone() {
        for value in func.take_insts(block) {
            if chosen.binary_search(&value).is_ok() {
                let location = func[value].location;
                fold_one(&mut Builder::new(func, block).located(location), value);
            }
            func[block].insts.push(value);
        }
    }
}

/// A zero extension puts each lane below zeros. A sign extension puts it at the top, and shifts it down.
fn fold_one(builder: &mut Builder, extend: Value) -> Option<()> {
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
