//! Finds the calls that alone keep a variable in memory, although a loop works on it.
//!
//! ```text
//! struct reader r;  open(&r, data);  while (...) { r.bits >>= n;  r.left -= n; }
//! ```
//!
//! `open` runs once, and is too large to inline for its own sake. Inlined, it leaves `r` with no address, so the loop
//! keeps the fields in registers.

use riffle_ir::analysis::Uses;
use riffle_ir::{CallId, Function, Op, Value};

use super::Bodies;

/// The fewest accesses in loops that are worth it, and what the callees may cost together.
const MIN_ACCESSES: usize = 6;
const MAX_COST: u32 = 400;
/// How many calls deep an address is followed. Each level takes a round of inlining.
pub const LEVELS: usize = 2;

/// What is done with an address, if it is only accessed at constant offsets and passed on.
#[derive(Default)]
struct Handling {
    accesses: Vec<Value>,
    /// Each call, and which of its callee's parameters gets the address.
    passes: Vec<(Value, usize)>,
}

impl Handling {
    fn of(func: &Function, uses: &Uses, address: Value) -> Option<Handling> {
        let (mut handling, mut pending) = (Handling::default(), vec![address]);
        while let Some(pointer) = pending.pop() {
            for &user in uses.of(pointer) {
                let inst = &func[user];
                match (inst.op, inst.args.iter().position(|&arg| arg == pointer)?) {
                    (Op::Load(_), _) | (Op::Store(_), 1) if inst.is_plain_access() => handling.accesses.push(user),
                    (Op::PtrAdd(_), 0) if func.bits(inst.args[1]).is_some() => pending.push(user),
                    (Op::MemCopy(_) | Op::MemSet(_), _) if func.bits(inst.args[2]).is_some() => {}
                    (Op::LifetimeStart | Op::LifetimeEnd, _) => {}
                    (Op::Call(_) | Op::Invoke(_), index @ 1..) => handling.passes.push((user, index - 1)),
                    _ => return None,
                }
            }
        }
        Some(handling)
    }

    /// What inlining costs until the address is passed no further, if that is possible in so many levels.
    fn cost(&self, func: &Function, bodies: &Bodies, levels: usize) -> Option<u32> {
        let (mut total, mut counted) = (0, Vec::new());
        for &(call, index) in &self.passes {
            let body = bodies[func.callee(call)?].as_deref()?;
            total += if counted.contains(&call) { 0 } else { body.summary.as_ref()?.cost };
            counted.push(call);
            if total > MAX_COST {
                return None;
            }
            let (callee, further) = (&body.func, levels.checked_sub(1)?);
            total +=
                Handling::of(callee, &Uses::new(callee), *callee.params.get(index)?)?.cost(callee, bodies, further)?;
        }
        (total <= MAX_COST).then_some(total)
    }
}

/// In order of their numbers.
pub(super) fn pinning_calls(func: &Function, bodies: &Bodies) -> Vec<CallId> {
    let is_variable = |value: &Value| matches!(func[*value].op, Op::Alloca(_));
    let variables = || func[func.entry()].insts.iter().copied().filter(is_variable);
    if func.prefers_size() || func.layout.len() == 1 || variables().next().is_none() || func.loops().is_empty() {
        return Vec::new();
    }
    let (loops, uses, mut calls) = (func.loops(), Uses::new(func), Vec::new());
    let is_in_loop = |&&access: &&Value| func.block_of(access).is_some_and(|block| loops.depth(block) > 0);
    for handling in variables().filter_map(|variable| Handling::of(func, &uses, variable)) {
        if handling.accesses.iter().filter(is_in_loop).count() >= MIN_ACCESSES
            && handling.cost(func, bodies, LEVELS).is_some()
        {
            calls.extend(handling.passes.iter().filter_map(|&(call, _)| func[call].op.call()));
        }
    }
    calls.sort_unstable();
    calls
}
