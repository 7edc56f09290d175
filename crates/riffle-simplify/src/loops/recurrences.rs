//! Store-to-load forwarding across iterations: what one iteration stores and the next loads again is carried in a
//! register. It needs a loop of one block with one store.
//!
//! ```text
//! for (...) a[i] += a[i - 1];    =>    t = a[0]; for (...) a[i] = t += a[i];
//! ```

use riffle_ir::analysis::affine::Affine;
use riffle_ir::analysis::induction::Cycle;
use riffle_ir::{Builder, Function, Op, Type, Value};

/// A longer block is not looked at.
const MAX_INSTS: usize = 64;

/// For a loop of one block with a preheader, whose only effect is `store`. The caller compacts if it returns a value.
pub(super) fn carry_stored_value(
    func: &mut Function,
    cycle: Cycle,
    store: Value,
    affine: &mut Affine,
) -> Option<Value> {
    let (insts, inst) = (&func[cycle.header].insts, &func[store]);
    let (Op::Store(_), &[stored, address]) = (inst.op, &inst.args[..]) else { return None };
    let ty = func.ty(stored);
    if cycle.header != cycle.latch || !inst.is_plain_access() || insts.len() > MAX_INSTS || ty.is_aggregate() {
        return None;
    }
    let mut loads = insts.iter().filter(|&&load| func[load].is_plain_access() && func.ty(load) == ty);
    let (load, align, first) = loads.find_map(|&load| {
        let (Op::Load(access), read) = (func[load].op, affine.of(func, func[load].args[0])) else { return None };
        let lead =
            affine.of(func, address).distance_from(&read).filter(|lead| lead.unsigned_abs() >= ty.bytes().into())?;
        let progression = cycle.progression(func, affine, &read)?;
        (progression.step.as_constant() == Some(lead)).then_some((load, access.align, progression.start))
    })?;
    let (location, flags) = (func[load].location, func[load].flags);
    let mut b = Builder::new(func, cycle.entering).located(location);
    let first = first.build(&mut b, Type::PTR);
    let mut inputs = [b.load_flagged(ty, first, align, flags), stored];
    if b.func[cycle.header].preds[0] == cycle.latch {
        inputs.reverse();
    }
    b.block = cycle.header;
    let carried = b.phi(ty, &inputs);
    func.replace(load, carried);
    Some(carried)
}
