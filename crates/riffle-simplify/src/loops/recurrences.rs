//! Store-to-load forwarding across iterations: what one iteration stores and the next loads again is carried in a
//! register. It needs a loop of one block with one store.
//!
//! ```text
//! for (...) a[i] += a[i - 1];    =>    t = a[0]; for (...) a[i] = t += a[i];
//! ```
//!
//! So is an element that an earlier iteration loaded and then chose by its address, in a loop of one block with no store.
//!
//! ```text
//! for (...) if (*p > *best) best = p;    =>    t = *best; for (...) if (*p > t) best = p, t = *p;
//! ```

use riffle_ir::analysis::affine::{Affine, Linear, Term};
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

/// For a loop of one block with a preheader and no effects. The caller compacts if it returns a value.
pub(super) fn carry_chosen_element(func: &mut Function, cycle: Cycle, affine: &mut Affine) -> Option<Value> {
    let insts = &func[cycle.header].insts;
    let is_chosen = |phi| cycle.phi_inputs(func, phi).is_some_and(|(_, next)| func[next].op == Op::Select);
    if cycle.header != cycle.latch || insts.len() > MAX_INSTS || !func.phis(cycle.header).any(is_chosen) {
        return None;
    }
    let is_load = |&&value: &&Value| matches!(func[value].op, Op::Load(_)) && func[value].is_plain_access();
    let loads: Vec<(Value, Linear)> =
        insts.iter().filter(is_load).map(|&load| (load, affine.of(func, func[load].args[0]))).collect();
    let (held, test, keeps_if_true, candidate, first) = loads.iter().find_map(|(held, address)| {
        let mut moving = address.terms.iter().filter(|(term, _)| !cycle.is_invariant(func, term.value));
        let (Some(&(phi, factor)), None) = (moving.next(), moving.next()) else { return None };
        let (first, choice) = cycle.phi_inputs(func, phi.value)?;
        let (other, keeps_if_true) = match func.matches(choice, Op::Select)? {
            [_, kept, other] if kept == phi.value => (other, true),
            [_, other, kept] if kept == phi.value => (other, false),
            _ => return None,
        };
        let mut address_at = |value: Value| {
            let mut sum = address.clone().plus(&affine.of_term(func, Term { value, ..phi }), factor);
            sum.add_term(phi, factor.wrapping_neg());
            sum
        };
        let chosen = address_at(other);
        let promises = |load: Value| (func.ty(load), func[load].flags, func[load].metadata);
        let is_like = |load: Value| promises(load) == promises(*held);
        let candidate = loads.iter().find(|(load, own)| *own == chosen && is_like(*load))?.0;
        Some((*held, func[choice].args[0], keeps_if_true, candidate, address_at(first)))
    })?;
    let load = func[held].clone();
    let Op::Load(access) = load.op else { return None };
    let mut b = Builder::new(func, cycle.entering).located(load.location);
    let first = first.build(&mut b, Type::PTR);
    let first = b.load_flagged(load.ty, first, access.align, load.flags);
    b.block = cycle.header;
    let carried = b.phi(load.ty, &[first, first]);
    let [then, otherwise] = if keeps_if_true { [carried, candidate] } else { [candidate, carried] };
    let next = b.select(test, then, otherwise);
    let back = func.pred_index(cycle.header, cycle.latch)?;
    func[carried].args[back] = next;
    func.replace(held, carried);
    Some(carried)
}
