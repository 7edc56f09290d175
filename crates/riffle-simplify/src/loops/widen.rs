//! Induction variable widening: a narrow counter that a loop extends to 64 bits is carried in 64 bits, together with
//! the arithmetic between the two. It needs a preheader, one latch, and flags that rule out wrapping.
//!
//! ```text
//! %i = phi i32 [0], [%next]    =>    %index = phi i64 [0], [%next]
//! %next = add nsw %i, 1              %next = add nsw %index, 1
//! %index = sext %i to i64
//! ```
//!
//! A value can be widened if it is a counter that does not wrap, or arithmetic on one that does not wrap either.
//! Those that lead to an extension get a 64-bit twin. The counter itself becomes a truncation of its twin.

use cranelift_entity::SecondaryMap;
use riffle_ir::Sign::{Signed, Unsigned};
use riffle_ir::analysis::LoopId;
use riffle_ir::analysis::induction::Cycle;
use riffle_ir::{Block, Builder, Flags, Function, Inst, Op, Sign, Type, Value};

use super::Forest;
use crate::edit::branch_of;

/// How far up the dominator tree the test of a counter is looked for.
const MAX_GUARD_DISTANCE: usize = 4;

/// For each sign, by its number.
#[derive(Clone, Copy, Default)]
struct Twin {
    is_possible: bool,
    is_needed: bool,
    value: Option<Value>,
}

struct Widening<'a> {
    forest: &'a Forest,
    twins: SecondaryMap<Value, [Twin; 2]>,
    /// Whether a value is a counter, or a counter's next value.
    counts: SecondaryMap<Value, bool>,
}

pub fn run(func: &mut Function, forest: &Forest) -> bool {
    let mut widening = Widening { forest, twins: SecondaryMap::new(), counts: SecondaryMap::new() };
    let rebased = forest.loops.ids().filter(|&id| rebase_lagging(func, forest, id).is_some()).count() > 0;
    if rebased {
        func.compact();
    }
    if !widening.find_counters(func) {
        return rebased;
    }
    let blocks: Vec<Block> =
        forest.dominators.preorder().iter().copied().filter(|&block| forest.loops.innermost(block).is_some()).collect();
    let mut pending = Vec::new();
    for &value in blocks.iter().flat_map(|&block| &func[block].insts) {
        widening.note(func, value, &mut pending);
    }
    if pending.is_empty() {
        return rebased;
    }
    while let Some((value, sign)) = pending.pop() {
        let twin = &mut widening.twins[value][sign as usize];
        if twin.is_possible && !std::mem::replace(&mut twin.is_needed, true) {
            pending.extend(func[value].args.iter().map(|&arg| (arg, sign)));
        }
    }
    widening.build(func, &blocks);
    true
}

/// Rotating a loop that tests `i + 4` leaves `i` one step behind a second counter.
/// That makes it the counter less a step.
fn rebase_lagging(func: &mut Function, forest: &Forest, id: LoopId) -> Option<()> {
    let cycle = Cycle::new(func, &forest.loops, id)?;
    let lagging = |phi: Value| {
        let (start, leader) = cycle.phi_inputs(func, phi)?;
        let (leader_start, next) = cycle.phi_inputs(func, func.resolve(leader))?;
        let op = Some(func[next].op).filter(|op| matches!(op, Op::Add | Op::PtrAdd(1)))?;
        if func.ty(phi).is_vector() {
            return None;
        }
        let [counter, step] = func.matches(next, op)?;
        let back =
            func.signed(step)?.checked_neg().filter(|&back| func.ty(step).signed(back as u128) == back.into())?;
        let flags = func[next].flags & func[leader_start].flags & Flags::NSW;
        // The leader is a step ahead, and so may have overflowed to poison where the phi has not.
        let is_defined = || {
            is_defined_after(func, forest, leader_start, cycle.entering)
                && is_defined_after(func, forest, next, cycle.latch)
        };
        (counter == leader && func.matches(leader_start, op) == Some([start, step]) && is_defined())
            .then(|| (phi, op, leader, (func.ty(step), back), flags))
    };
    let (phi, op, leader, (ty, back), flags) = func.phis(cycle.header).find_map(lagging)?;
    let back = func.int(ty, back.into());
    let inst = Inst {
        flags,
        location: func[phi].location,
        block: cycle.header.into(),
        ..Inst::new(op, func.ty(phi), &[leader, back])
    };
    let (position, behind) = (func.end_of_phis(cycle.header), func.values.push(inst));
    func[cycle.header].insts.insert(position, behind);
    func.replace(phi, behind);
    Some(())
}

/// Whether a step cannot be poison once control has left `block`: it has no flag to make it so, or it has been
/// tested by a branch, or used as an address.
fn is_defined_after(func: &Function, forest: &Forest, step: Value, block: Block) -> bool {
    let is_step =
        |&operand: &Value| operand == step || matches!(func[operand].op, Op::Ext(_)) && func[operand].args[0] == step;
    let tests = |(condition, _): (Value, _)| {
        matches!(func[condition].op, Op::ICmp(_)) && func[condition].args.iter().any(is_step)
    };
    let accesses = |&user: &Value| func[user].is_plain_access() && func[user].address() == Some(step);
    let above = std::iter::successors(Some(block), |&block| forest.dominators.idom(block));
    !func[step].flags.intersects(Flags::POISONING)
        || above.take(MAX_GUARD_DISTANCE).filter_map(|block| branch_of(func, block)).any(tests)
        || func.block_of(step).is_some_and(|home| func[home].insts.iter().any(accesses))
}

/// The signs with which an instruction commutes with extension.
fn exact_signs(inst: &Inst) -> impl Iterator<Item = Sign> + use<> {
    let flags = match inst.op {
        Op::Add | Op::Sub | Op::Mul | Op::Shl => inst.flags,
        Op::Or if inst.flags.contains(Flags::DISJOINT) => Flags::NSW | Flags::NUW,
        _ => Flags::empty(),
    };
    [Signed, Unsigned].into_iter().filter(move |&sign| flags.contains(Flags::no_wrap(sign)))
}

impl Widening<'_> {
    fn find_counters(&mut self, func: &Function) -> bool {
        let (loops, mut found) = (&self.forest.loops, false);
        for id in loops.ids() {
            let (Some(latch), Some(_)) = (loops.latch(id), self.forest.preheader(func, id)) else { continue };
            for phi in
                func.phis(loops[id].header).filter(|&phi| matches!(func.ty(phi), Type::I8 | Type::I16 | Type::I32))
            {
                let Some(next) = func.incoming(phi, latch) else { continue };
                let is_step = |[x, step]: [Value; 2]| x == phi && loops.is_invariant(func, id, step);
                let steps = func.matches(next, Op::Add).is_some_and(|[a, b]| is_step([a, b]) || is_step([b, a]))
                    || func.matches(next, Op::Sub).is_some_and(is_step);
                if !steps {
                    continue;
                }
                for sign in exact_signs(&func[next]) {
                    self.twins[phi][sign as usize].is_possible = true;
                    (self.counts[phi], self.counts[next], found) = (true, true, true);
                }
            }
        }
        found
    }

    fn note(&mut self, func: &Function, value: Value, extended: &mut Vec<(Value, Sign)>) {
        let inst = &func[value];
        for sign in exact_signs(inst) {
            let operands = if inst.op == Op::Shl { &inst.args[..1] } else { &inst.args[..] };
            if operands.iter().any(|&arg| self.twins[arg][sign as usize].is_possible) && !inst.ty.is_vector() {
                self.twins[value][sign as usize].is_possible = true;
            }
        }
        extended.extend(self.widened_operand(inst));
    }

    /// The operand of an extension to 64 bits, and the sign of the twin that can replace it.
    fn widened_operand(&self, inst: &Inst) -> Option<(Value, Sign)> {
        let (Op::Ext(own), Type::I64) = (inst.op, inst.ty) else { return None };
        let applies = |&sign: &Sign| {
            (sign == own || inst.flags.contains(Flags::NNEG)) && self.twins[inst.args[0]][sign as usize].is_possible
        };
        [Signed, Unsigned].into_iter().find(applies).map(|sign| (inst.args[0], sign))
    }

    /// The twin of `narrow`, or else its extension, made outside as many loops as may be.
    fn wide(&self, b: &mut Builder, narrow: Value, sign: Sign) -> Value {
        let made = self.twins[narrow][sign as usize].value;
        made.or_else(|| riffle_ir::fold::fold(b.func, Op::Ext(sign), Type::I64, &[narrow])).unwrap_or_else(|| {
            let loops = &self.forest.loops;
            let around = loops.innermost(b.block).filter(|&id| loops.is_invariant(b.func, id, narrow));
            let block = around.and_then(|id| self.forest.preheader(b.func, id)).unwrap_or(b.block);
            Builder::new(b.func, block).located(b.location).resize(narrow, 64, sign)
        })
    }

    fn build(&mut self, func: &mut Function, blocks: &[Block]) {
        let mut replacements = Vec::new();
        let mut phis = Vec::new();
        for &block in blocks {
            let (count, insts) = (func.end_of_phis(block), func.take_insts(block));
            let mut b = Builder::new(func, block);
            insts[..count].iter().for_each(|&phi| b.place(phi));
            for (index, value) in insts.into_iter().enumerate() {
                let inst = b.func[value].clone();
                b.location = inst.location;
                let mut truncation = None;
                for sign in [Unsigned, Signed]
                    .into_iter()
                    .filter(|&sign| self.twins[value][sign as usize].is_needed)
                    .collect::<smallvec::SmallVec<[_; 2]>>()
                {
                    let twin = if index < count {
                        phis.push((value, sign, block));
                        b.phi(Type::I64, &[])
                    } else {
                        let args = [inst.args[0], inst.args[1]].map(|arg| self.wide(&mut b, arg, sign));
                        b.push_flagged(
                            inst.op,
                            Type::I64,
                            &args,
                            if inst.op == Op::Or { inst.flags } else { inst.flags | Flags::NSW },
                        )
                    };
                    self.twins[value][sign as usize].value = Some(twin);
                    truncation = self.counts[value].then_some((twin, Flags::no_wrap(sign)));
                }
                replacements
                    .extend(truncation.map(|(twin, flag)| (value, b.push_flagged(Op::Trunc, inst.ty, &[twin], flag))));
                replacements.extend(
                    self.widened_operand(&inst)
                        .and_then(|(narrow, sign)| Some((value, self.twins[narrow][sign as usize].value?))),
                );
                self.widen_test(&mut b, value);
                if index >= count {
                    b.place(value);
                }
            }
        }
        for (phi, sign, header) in phis {
            let inputs = func[phi].args.clone().into_iter().zip(func[header].preds.clone());
            let inputs = inputs.map(|(input, pred)| self.wide(&mut Builder::new(func, pred), input, sign)).collect();
            if let Some(twin) = self.twins[phi][sign as usize].value {
                func[twin].args = inputs;
            }
        }
        replacements.into_iter().for_each(|(old, new)| func.replace(old, new));
        func.compact();
    }

    /// Compares a widened counter in 64 bits. Sign extension keeps both orders; zero extension only its own.
    fn widen_test(&self, b: &mut Builder, compare: Value) -> Option<()> {
        let (Op::ICmp(predicate), &[left, right]) = (b.func[compare].op, &b.func[compare].args[..]) else {
            return None;
        };
        let id = self.forest.loops.innermost(b.block)?;
        let sign = [Signed, Unsigned]
            .into_iter()
            .filter(|&sign| sign == Signed || predicate.sign() != Some(Signed))
            .find(|&sign| {
                let has_twin = |value: Value| self.counts[value] && self.twins[value][sign as usize].value.is_some();
                let is_free = |value: Value| has_twin(value) || self.forest.loops.is_invariant(b.func, id, value);
                has_twin(left) && is_free(right) || has_twin(right) && is_free(left)
            })?;
        let args = [left, right].map(|arg| self.wide(b, arg, sign));
        (b.func[compare].args, b.func[compare].flags) = (args[..].into(), Flags::empty());
        Some(())
    }
}
