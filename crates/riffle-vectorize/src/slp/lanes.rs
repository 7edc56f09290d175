//! The narrowest lanes in which a loop can carry some integers: a pixel's channels are `int` in C, and hold bytes.
//!
//! The proof is by induction. If the starts fit some lanes, and the next values do whenever the phis do, all do.

use riffle_ir::analysis::ranges::range_of;
use riffle_ir::{Block, Builder, Context, Function, Inst, Op, Sign, Type, Value};
use rustc_hash::FxHashMap;

use crate::body::Lanes;
use crate::emit::Scratch;

/// The width of those lanes and how they are extended, for phis of a block that is its own latch.
pub(super) fn narrowest(func: &Function, cx: &Context, block: Block, phis: &[Value]) -> Option<(u32, Sign)> {
    let (ty, back) = (func.ty(*phis.first()?), func.pred_index(block, block)?);
    let holds = |&(bits, sign): &(u32, Sign)| {
        let fits =
            |func: &Function, value: Value| range_of(func, cx, value).is_some_and(|range| range.fits(bits, sign));
        let operand = |phi: Value, side: usize| func.resolve(func[phi].args[side]);
        if !ty.is_int() || bits >= ty.lane_bits() || !phis.iter().all(|&phi| fits(func, operand(phi, 1 - back))) {
            return false;
        }
        let (mut model, mut copies) = (Scratch::new(func).func, FxHashMap::default());
        let entry = model.entry();
        for &phi in phis {
            let narrow = model.add_input(Type::int(bits));
            copies.insert(phi, Builder::new(&mut model, entry).push(Op::Ext(sign), ty, &[narrow]));
        }
        for &value in func[block].insts.iter().filter(|&&value| func[value].op.is_lanewise()) {
            let inst = &func[value];
            let copy_of = |&arg: &Value| {
                let arg = func.resolve(arg);
                *copies.entry(arg).or_insert_with(|| match func.constant(arg) {
                    Some(constant) => model.intern(func.ty(arg), constant.clone()),
                    None => model.add_input(func.ty(arg)),
                })
            };
            let args: Lanes = inst.args.iter().map(copy_of).collect();
            copies.insert(value, Builder::new(&mut model, entry).insert(Inst::new(inst.op, inst.ty, &args)));
        }
        phis.iter().all(|&phi| copies.get(&operand(phi, back)).is_some_and(|&next| fits(&model, next)))
    };
    [8, 16].into_iter().flat_map(|bits| [(bits, Sign::Unsigned), (bits, Sign::Signed)]).find(holds)
}
