//! Truth values that a loop carries round. Front ends keep them in bytes or words, which hides that they are
//! reductions, and `&&` makes the rest of the loop depend on one.
//!
//! ```text
//! for (...) fine &= a[i] < k;            =>    a phi of i1, joined by `and`
//! for (...) fine = fine && a[i] < k;     =>    for (...) if (!(fine = a[i] < k)) break;
//! ```

use std::cell::OnceCell;

use riffle_ir::IntPredicate::{Eq, Gt, Le, Lt, Ne};
use riffle_ir::Op::{Add, Ext, ICmp, Select, Xor};
use riffle_ir::Sign::Unsigned;
use riffle_ir::analysis::affine::Affine;
use riffle_ir::analysis::induction::Cycle;
use riffle_ir::analysis::ranges::range_of;
use riffle_ir::analysis::{LoopId, Uses};
use riffle_ir::{Block, Builder, Context, Function, Inst, Op, Type, Value, find};

use super::Forest;
use crate::edit::branch_of;

/// Gives each header phi that comes round as an extended condition the type of that condition.
pub fn narrow(func: &mut Function, cx: &Context, forest: &Forest) -> bool {
    let (uses, mut found) = (OnceCell::new(), Vec::new());
    for cycle in forest.loops.ids().filter_map(|id| forest.preheader(func, id).and(Cycle::new(func, &forest.loops, id)))
    {
        for phi in func.phis(cycle.header).filter(|&phi| !func.ty(phi).is_vector()) {
            let Some((start, next)) = cycle.phi_inputs(func, phi) else { continue };
            if find!(func, next, (Op::Ext(Unsigned))(bool _) => ()).is_none() {
                continue;
            }
            // A start that may be any number counts only by what the loop asks of it.
            let users = || uses.get_or_init(|| Uses::new(func)).of(phi).iter();
            let is_low_bit = |&user: &Value| func[user].op == Op::Trunc && func.ty(user) == Type::I1;
            let is_zero_test = |&user: &Value| find!(func, user, (Op::ICmp(Eq | Ne))(_, 0) => ()).is_some();
            if range_of(func, cx, start).is_some_and(|range| range.fits(1, Unsigned)) || users().all(is_low_bit) {
                found.push((cycle, phi, true));
            } else if users().all(is_zero_test) {
                found.push((cycle, phi, false));
            }
        }
    }
    for &(cycle, phi, by_low_bit) in &found {
        let Some((start, next)) = cycle.phi_inputs(func, phi) else { continue };
        let (condition, location) = (func[next].args[0], func[phi].location);
        let mut b = Builder::new(func, cycle.entering).located(location);
        let first = if by_low_bit { b.push(Op::Trunc, Type::I1, &[start]) } else { b.icmp_int(Ne, start, 0) };
        let inputs = if b.func[cycle.header].preds[0] == cycle.latch { [condition, first] } else { [first, condition] };
        b.block = cycle.header;
        let flag = b.phi(Type::I1, &inputs);
        // The old phi becomes the extension, behind the last phi.
        let phis = func.end_of_phis(cycle.header);
        func[phi] =
            Inst { location, block: cycle.header.into(), ..Inst::new(Op::Ext(Unsigned), func.ty(phi), &[flag]) };
        func[cycle.header].insts.retain(|&value| value != phi);
        func[cycle.header].insts.insert(phis - 1, phi);
    }
    !found.is_empty()
}

/// Gives header phis what their inputs are whenever the loop goes on. Iterators step only if they are not yet exhausted,
/// which hides their counters: Rust's `a..=b` has `i += (i < b)`, and ends unless `i < b`.
pub fn assume_continuing(func: &mut Function, forest: &Forest) -> bool {
    let mut changed = false;
    for id in forest.loops.ids() {
        let (header, Some(latch)) = (forest.loops[id].header, forest.loops.latch(id)) else { continue };
        let Some((condition, holds)) = continuing_condition(func, latch, header) else { continue };
        let Some(edge) = func.pred_index(header, latch) else { continue };
        for phi in Vec::from_iter(func.phis(header)) {
            let input = func[phi].args[edge];
            let (flags, location) = (func[input].flags, func[input].location);
            if let Some((then, otherwise)) =
                find!(func, input, Select(=condition, then, otherwise) => (then, otherwise))
            {
                func[phi].args[edge] = if holds { then } else { otherwise };
            } else if let Some((x, sign, holds)) = find!(func, input, Add(x, Ext[sign](=condition)) => (x, sign, holds))
                .or_else(|| find!(func, input, Add(x, Ext[sign](Xor(=condition, 1))) => (x, sign, !holds)))
            {
                let ty = func.ty(x);
                let step = func.int(ty, i128::from(holds) * if sign == Unsigned { 1 } else { -1 });
                func[phi].args[edge] =
                    Builder::new(func, latch).located(location).push_flagged(Add, ty, &[x, step], flags);
            }
            changed |= func[phi].args[edge] != input;
        }
        changed |= drop_implied_test(func, latch, condition, holds).is_some();
    }
    changed
}

/// A latch that goes on only if `i < b` need not also test that `i`, stepped by one at most, is not beyond `b`.
fn drop_implied_test(func: &mut Function, latch: Block, condition: Value, holds: bool) -> Option<()> {
    let (tested, _) = branch_of(func, latch)?;
    let arm = if holds { 1 } else { 2 };
    let second = find!(func, tested, Select(=condition, _, _) => func[tested].args[arm])?;
    let (first, x, y) = find!(func, condition, ICmp[p](x, y) => (if holds { p } else { p.inverse() }, x, y))?;
    let (sign, counter, bound) = match first {
        Lt(sign) => (sign, x, y),
        Gt(sign) => (sign, y, x),
        _ => return None,
    };
    let (predicate, stepped) = find!(func, second, ICmp[p](stepped, =bound) => (p, stepped))
        .or_else(|| find!(func, second, ICmp[p](=bound, stepped) => (p.swapped(), stepped)))?;
    find!(func, stepped, Add(=counter, Ext[Unsigned](bool _)) => ())
        .or_else(|| find!(func, stepped, Add(=counter, 1) => ()))?;
    if predicate != Le(sign) && predicate != Gt(sign) {
        return None;
    }
    func[tested].args[arm] = func.int(Type::I1, (predicate == Le(sign)).into());
    Some(())
}

/// A condition that has one outcome whenever the latch leads to the header, and that outcome.
fn continuing_condition(func: &Function, latch: Block, header: Block) -> Option<(Value, bool)> {
    let (tested, targets) = branch_of(func, latch).filter(|(_, targets)| targets[0] != targets[1])?;
    let goes_on = targets[0] == header;
    let flag = func.matches(tested, Op::Trunc).map_or(tested, |[flag]| flag);
    let Some([condition, then, otherwise]) = func.matches(flag, Select) else { return Some((tested, goes_on)) };
    let leaves = |arm: Value| func.bits(arm).is_some_and(|bits| (bits & 1 == 1) != goes_on);
    (leaves(then) || leaves(otherwise)).then_some((condition, leaves(otherwise)))
}

/// A flag that, once it has the value `settled`, keeps it, and makes the loop pass over all its work.
struct Sticky {
    flag: Value,
    start: Value,
    next: Value,
    settled: bool,
    latch: Block,
    exit: Block,
}

/// Leaves each loop as soon as its flag has settled.
pub fn exit_when_settled(func: &mut Function, cx: &Context, forest: &Forest) -> bool {
    let uses = OnceCell::new();
    let found: Vec<Sticky> = forest.innermost().filter_map(|id| sticky(func, cx, forest, id, &uses)).collect();
    for &Sticky { flag, start, next, settled, latch, exit } in &found {
        let last = func[latch].insts.len() - 1;
        let (location, tail) = (func[func[latch].insts[last]].location, func.split_block(latch, last));
        let mut b = Builder::new(func, latch).located(location);
        // No iteration may have come to test it.
        let frozen = b.unary(Op::Freeze, next);
        b.push(Op::Branch, Type::VOID, &[frozen]);
        func[latch].succs.extend(if settled { [exit, tail] } else { [tail, exit] });
        func[tail].preds.push(latch);
        func.add_pred_like(exit, latch, tail);
        for (pred, outcome) in [(latch, settled), (tail, !settled)] {
            let (known, edge) = (func.int(Type::I1, outcome.into()), func.pred_index(exit, pred).unwrap_or_default());
            for phi in func.phis(exit).filter(|&phi| func[phi].args[edge] == next).collect::<Vec<_>>() {
                func[phi].args[edge] = known;
            }
        }
        func.replace(flag, start);
    }
    if !found.is_empty() {
        func.compact();
    }
    !found.is_empty()
}

fn sticky(func: &Function, cx: &Context, forest: &Forest, id: LoopId, uses: &OnceCell<Uses>) -> Option<Sticky> {
    let (flag, targets) = branch_of(func, forest.loops[id].header).filter(|&(flag, _)| func[flag].op == Op::Phi)?;
    let cycle = Cycle::new(func, &forest.loops, id)?;
    let (Cycle { header, latch, .. }, (start, next)) = (cycle, cycle.phi_inputs(func, flag)?);
    let settled = targets.iter().position(|&target| target == latch)? == 0;
    let when_passed_over = |value: Value| {
        (func[value].op == Op::Phi && func.block_of(value) == Some(latch)).then(|| func.incoming(value, header))?
    };
    let [(from, exit)] = forest.loops.exits(func, id).collect::<Vec<_>>()[..] else { return None };
    let stays = when_passed_over(next).is_some_and(|input| input == flag || func.bits(input) == Some(settled.into()));
    if !stays || from != latch || header == latch {
        return None;
    }
    let is_idle = |block: Block| {
        func[block].insts.iter().all(|&value| func[value].op == Op::Branch || !func.has_side_effects(cx, value))
    };
    let is_kept = |value: Value| {
        value == next
            || matches!(func[value].op, Op::Ext(_)) && func[value].args[0] == next
            || when_passed_over(value).and_then(|phi| cycle.phi_inputs(func, phi)).is_some_and(|(_, own)| own == value)
    };
    let uses = uses.get_or_init(|| Uses::new(func));
    let is_result = |&value: &Value| uses.of(value).iter().any(|&user| cycle.is_invariant(func, user));
    if !is_idle(header) || !is_idle(latch) || !forest.insts(func, id).filter(is_result).all(is_kept) {
        return None;
    }
    // The iterations that are left out must have come to an end.
    cycle.exit_test(func, cx, &mut Affine::default(), latch)?;
    Some(Sticky { flag, start, next, settled, latch, exit })
}
