//! Whether all numbers, or any, pass one bound follows from their extreme, which takes one instruction for each and not
//! two. It needs a loop that leaves only at its latch, and reads the answer only afterwards.
//!
//! ```text
//! for (...) fine &= a[i] < k;    =>    for (...) most = max(most, a[i]);  fine &= most < k;
//! ```

use std::cell::OnceCell;
use std::cmp::Ordering::Less;

use riffle_ir::Op::{And, Ext, Freeze, ICmp, Max, Min, Or, Select};
use riffle_ir::Sign::Unsigned;
use riffle_ir::analysis::Uses;
use riffle_ir::analysis::induction::Cycle;
use riffle_ir::{Block, Builder, Function, IntPredicate, Op, Sign, Type, Value, find};

use super::Forest;

/// Vector units have no extremes of wider lanes.
const MAX_BITS: u32 = 32;

/// `next = phi join (x predicate bound)`.
struct Verdict {
    start: Value,
    next: Value,
    join: Op,
    predicate: IntPredicate,
    sign: Sign,
    x: Value,
    bound: Value,
}

pub fn run(func: &mut Function, forest: &Forest) -> bool {
    let (uses, mut changed) = (OnceCell::new(), false);
    for id in forest.innermost() {
        let mut flags = func.phis(forest.loops[id].header).filter(|&phi| func.ty(phi) == Type::I1).peekable();
        let Some(cycle) = flags.peek().and_then(|_| Cycle::new(func, &forest.loops, id)) else { continue };
        let uses = uses.get_or_init(|| Uses::new(func));
        let verdicts: Vec<Verdict> = flags.filter_map(|phi| Verdict::of(func, cycle, uses, phi)).collect();
        let [(from, exit)] = forest.loops.exits(func, id).collect::<Vec<_>>()[..] else { continue };
        if from == cycle.latch && !verdicts.is_empty() {
            let after = func.split_edge(from, exit);
            verdicts.iter().for_each(|verdict| verdict.replace(func, cycle, uses, after));
            changed = true;
        }
    }
    changed
}

impl Verdict {
    fn of(func: &Function, cycle: Cycle, uses: &Uses, phi: Value) -> Option<Verdict> {
        let (start, next) = cycle.phi_inputs(func, phi)?;
        let (join, test) = find!(func, next, (And | Or)(=phi, test) => (func[next].op, test))
            .or_else(|| find!(func, next, Select(test, 1, =phi) => (Or, test)))
            .or_else(|| find!(func, next, Select(=phi, 1, test) => (Or, test)))
            .or_else(|| find!(func, next, Select(test, =phi, 0) => (And, test)))
            .or_else(|| find!(func, next, Select(=phi, test, 0) => (And, test)))?;
        let (predicate, x, bound) = find!(func, test, ICmp[p](a, b) => (p, a, b))?;
        let (predicate, x, bound) =
            if cycle.is_invariant(func, x) { (predicate.swapped(), bound, x) } else { (predicate, x, bound) };
        let is_outside = |&user: &Value| cycle.is_invariant(func, user);
        let is_passed_out = |&user: &Value| matches!(func[user].op, Ext(_)) && uses.of(user).iter().all(is_outside);
        let is_private = uses.only(phi).is_some()
            && uses.only(test).is_some()
            && uses.of(next).iter().all(|user| *user == phi || is_outside(user) || is_passed_out(user));
        let is_result = uses.of(next).len() > 1;
        let is_number = func.ty(x).is_int() && func.ty(x).bits() <= MAX_BITS && !cycle.is_invariant(func, x);
        let applies = is_private && is_result && is_number && cycle.is_invariant(func, bound);
        applies.then_some(Verdict { start, next, join, predicate, sign: predicate.sign()?, x, bound })
    }

    fn replace(&self, func: &mut Function, cycle: Cycle, uses: &Uses, after: Block) {
        let (start, location) = (self.start, func[self.next].location);
        let (narrow, extension) = find!(func, self.x, Ext[by](narrow) => (narrow, by)).unwrap_or((self.x, self.sign));
        let (ty, sign) = (func.ty(narrow), if extension == Unsigned { Unsigned } else { self.sign });
        let (least, most) = ty.extremes(sign);
        let (op, neutral) =
            if self.predicate.accepts(Less) == (self.join == And) { (Max(sign), least) } else { (Min(sign), most) };
        let hides_poison = func[self.next].op == Select;
        let frozen = |b: &mut Builder, value: Value| if hides_poison { b.unary(Freeze, value) } else { value };
        let mut b = Builder::new(func, cycle.header).located(location);
        let neutral = b.int(ty, neutral as i128);
        let held = b.phi(ty, &[neutral, neutral]);
        b.block = cycle.latch;
        let term = frozen(&mut b, narrow);
        let extreme = b.binary(op, held, term);
        let edge = usize::from(b.func[cycle.header].preds[0] != cycle.latch);
        b.func[held].args[edge] = extreme;
        b.block = after;
        let extreme = b.resize(extreme, b.ty(self.x).bits(), extension);
        let test = b.icmp(self.predicate, extreme, self.bound);
        let [start, test] = [start, test].map(|value| frozen(&mut b, value));
        let answer = b.binary(self.join, start, test);
        let mut answers = vec![(self.next, answer)];
        for &user in uses.of(self.next) {
            if matches!(b.func[user].op, Ext(_)) && !cycle.is_invariant(b.func, user) {
                answers.push((user, b.push(b.func[user].op, b.ty(user), &[answer])));
            }
        }
        for (old, new) in answers {
            for &user in uses.of(old) {
                if cycle.is_invariant(func, user) {
                    func[user].args.iter_mut().filter(|arg| **arg == old).for_each(|arg| *arg = new);
                }
            }
        }
    }
}
