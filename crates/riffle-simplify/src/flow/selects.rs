//! If-conversion by speculation: runs the short arms of a branch unconditionally, and selects their results or joins
//! their conditions. An arm may hold only what is safe to run where the source would not have run it.

use riffle_ir::{Block, Builder, Function, Inst, Op, Type, Value};

use super::{Flow, Selects};
use crate::edit::{self, ends_in, is_cold};
use crate::preview::cost;

/// What the arms and the selects together may cost.
const MAX_SELECT_COST: u32 = 6;
/// The same if the condition tests data just loaded, where a branch is often mispredicted.
const MAX_UNPREDICTABLE_COST: u32 = 11;
/// How many operations may lie between such a condition and its load.
const DATA_DEPTH: u32 = 3;
/// What a second condition may cost, if it is to be tested together with the first.
const MAX_CONDITION_COST: u32 = 2;
/// A longer arm is not looked at.
const MAX_ARM: usize = 16;
/// How deep the addresses of two stores are compared.
const ADDRESS_DEPTH: u32 = 4;

impl Flow<'_> {
    /// What it costs to run `arm`, which only one block leads to, in any case; `None` if that is not safe.
    fn speculation_cost(&self, arm: Block) -> Option<u32> {
        let (func, data) = (&*self.func, &self.func[arm]);
        let (_, body) = data
            .insts
            .split_last()
            .filter(|(_, body)| body.len() <= MAX_ARM && data.preds.len() == 1 && data.label.is_none())?;
        let each = |&value: &Value| match func[value].op {
            Op::Nop | Op::Forward | Op::Assume => Some(0),
            Op::Load(_) if func[value].is_plain_access() => {
                edit::is_readable(func, self.cx, func[value].args[0], func.ty(value)).then_some(2)
            }
            // These take about as long as a mispredicted branch.
            Op::Div(_) | Op::Rem(_) | Op::FDiv | Op::FRem | Op::Sqrt => {
                func.is_speculatable(value).then_some(MAX_UNPREDICTABLE_COST)
            }
            _ => func.is_speculatable(value).then(|| cost(func, value)),
        };
        body.iter().map(each).sum()
    }

    fn hoist_arm(&mut self, arm: Block, into: Block) {
        let mut body = std::mem::take(&mut self.func[arm].insts);
        self.func[arm].insts.extend(body.pop());
        for value in body {
            match self.func[value].op {
                Op::Nop | Op::Forward | Op::Assume => continue,
                Op::Load(_) => edit::speculate_load(self.func, value),
                _ => {}
            }
            Builder::new(self.func, into).place(value);
        }
    }

    /// The phis of `join` that tell its predecessors `a` and `b` apart, with their two inputs.
    fn differing_phis(&self, join: Block, a: Block, b: Block) -> Vec<(Value, [Value; 2])> {
        let func = &*self.func;
        let Some((a, b)) = func.pred_index(join, a).zip(func.pred_index(join, b)) else { return Vec::new() };
        let inputs = func.phis(join).map(|phi| (phi, [a, b].map(|edge| func.resolve(func[phi].args[edge]))));
        inputs.filter(|(_, [a, b])| a != b).collect()
    }

    /// An `if`, with or without an `else`.
    pub(super) fn select_instead(&mut self, block: Block, (condition, targets): (Value, [Block; 2])) -> bool {
        let after = |arm: Block| match self.func[arm].succs[..] {
            [next] if self.func[arm].preds.len() == 1 && ends_in(self.func, arm, |op| op == Op::Jump) => Some(next),
            _ => None,
        };
        let (join, sources) = match targets.map(after) {
            [Some(left), Some(right)] if left == right => (left, targets),
            [Some(next), _] if next == targets[1] => (next, [targets[0], block]),
            [_, Some(next)] if next == targets[0] => (next, [block, targets[1]]),
            _ => return false,
        };
        if self.headers.contains(join) {
            return false;
        }
        if sources == targets && (self.hoist_common(block, targets) || self.sink_common_store(targets, join).is_some())
        {
            return true;
        }
        let arms = || sources.into_iter().filter(|&source| source != block);
        let Some(speculated) = arms().map(|arm| self.speculation_cost(arm)).sum::<Option<u32>>() else { return false };
        let phis = self.differing_phis(join, sources[0], sources[1]);
        let selects =
            phis.iter().filter(|(_, inputs)| !inputs.iter().any(|&input| self.func.is_undefined(input))).count();
        let total = speculated + selects as u32;
        if total > MAX_SELECT_COST && (total > MAX_UNPREDICTABLE_COST || !tests_data(self.func, condition, DATA_DEPTH))
            || phis.iter().any(|&(phi, _)| self.func.ty(phi).is_aggregate())
        {
            return false;
        }
        if self.selects == Selects::Harmless
            && (phis.len() > 1 || phis.iter().any(|&(_, inputs)| is_tag(self.func, inputs)))
        {
            return false;
        }
        arms().for_each(|arm| self.hoist_arm(arm, block));
        if sources == targets {
            self.func.add_pred_like(join, block, targets[0]);
        }
        let edge = self.func.pred_index(join, block).unwrap_or_default();
        for (phi, [then, otherwise]) in phis {
            let Inst { ty, flags, location, .. } = self.func[phi];
            let select = Builder::new(self.func, block).located(location).push_flagged(
                Op::Select,
                ty,
                &[condition, then, otherwise],
                flags,
            );
            self.func[phi].args[edge] = select;
        }
        self.func.keep_only_edge(block, join);
        arms().for_each(|arm| self.delete(arm));
        true
    }

    /// Moves above the branch what both arms start with, or do before any side effect.
    fn hoist_common(&mut self, block: Block, arms: [Block; 2]) -> bool {
        let mut taken = 0;
        while let Some(positions) = self.next_common(arms, taken) {
            // Bringing the pair to the front keeps a long common start linear.
            let [left, right] = [0, 1].map(|side| {
                let insts = &mut self.func[arms[side]].insts;
                insts[taken..=taken + positions[side]].rotate_right(1);
                insts[taken]
            });
            let (a, b) = (&self.func[left], &self.func[right]);
            (self.func[left].flags, self.func[left].metadata) = (
                a.flags & b.flags | (a.flags | b.flags) & riffle_ir::Flags::BYTEWISE,
                self.cx.metadata.common(a.metadata, b.metadata),
            );
            self.func.replace(right, left);
            Builder::new(self.func, block).place(left);
            taken += 1;
        }
        arms.into_iter().for_each(|arm| _ = self.func[arm].insts.drain(..taken));
        taken > 0
    }

    /// Where two equal instructions are that can leave their arms, counted after the `taken` ones.
    /// Of a long arm, only the next one is looked at.
    fn next_common(&mut self, arms: [Block; 2], taken: usize) -> Option<[usize; 2]> {
        let lengths = arms.map(|arm| {
            let rest = &self.func[arm].insts[taken..];
            let is_idle =
                |&&value: &&Value| self.func[value].op != Op::Phi && !self.func.has_side_effects(self.cx, value);
            let is_short = rest.len() <= MAX_ARM;
            let length =
                rest.iter().take(if is_short { MAX_ARM } else { 1 }).take_while(is_idle).count().max(1).min(rest.len());
            (taken..taken + length).for_each(|position| self.func.resolve_args(self.func[arm].insts[position]));
            length
        });
        let func = &*self.func;
        let [left, right] = [0, 1].map(|side| &func[arms[side]].insts[taken..][..lengths[side]]);
        left.iter().enumerate().find_map(|(position, &value)| {
            let a = &func[value];
            let is_equal = |&other: &Value| {
                let b = &func[other];
                (a.op, a.ty, &a.args) == (b.op, b.ty, &b.args)
                    && (a.op.is_pure() || a.is_plain_access() && b.is_plain_access())
                    && !(a.flags | b.flags).contains(riffle_ir::Flags::STRICT)
            };
            Some([position, right.iter().position(is_equal)?])
        })
    }

    /// Where both arms end by storing to one address, stores once after them.
    fn sink_common_store(&mut self, arms: [Block; 2], join: Block) -> Option<()> {
        let func = &mut *self.func;
        let last_store = |arm: Block| {
            let last =
                func[arm].insts.iter().rev().skip(1).take(MAX_ARM).copied().find(|&value| !func[value].op.is_pure())?;
            (matches!(func[last].op, Op::Store(_)) && func[last].is_plain_access()).then_some(last)
        };
        let stores = [last_store(arms[0])?, last_store(arms[1])?];
        let [values, addresses] = [0, 1].map(|index| stores.map(|store| func.resolve(func[store].args[index])));
        if func[stores[0]].op != func[stores[1]].op
            || func.ty(values[0]) != func.ty(values[1])
            || !are_alike(func, addresses, ADDRESS_DEPTH)
        {
            return None;
        }
        let join = if func[join].preds.len() == 2 { join } else { func.split_preds(join, &arms) };
        let inputs = if func[join].preds[0] == arms[0] { values } else { [values[1], values[0]] };
        let phis = func[join]
            .insts
            .iter()
            .take_while(|&&value| matches!(func[value].op, Op::Phi | Op::Nop | Op::Forward))
            .count();
        let rest = func[join].insts.split_off(phis);
        let model = func[stores[0]].clone();
        let metadata = self.cx.metadata.common(model.metadata, func[stores[1]].metadata);
        let mut b = Builder::new(func, join).located(model.location);
        let args = [b.phi(b.ty(values[0]), &inputs), build_common(&mut b, addresses)];
        b.insert(Inst { metadata, args: args[..].into(), ..model });
        func[join].insts.extend(rest);
        for (arm, store) in arms.into_iter().zip(stores) {
            func[arm].insts.retain(|&value| value != store);
        }
        Some(())
    }

    /// Two branches in a row that share a target, as `a && b` and `a || b` make them.
    pub(super) fn join_conditions(&mut self, block: Block, (first, targets): (Value, [Block; 2])) -> bool {
        let shape = (0..2).find_map(|edge| {
            let (shared, second) = (targets[edge], targets[1 - edge]);
            let (condition, next) =
                self.func[second].succs.contains(&shared).then(|| self.unpredicted_branch(second))??;
            let shared_edge = next.iter().position(|&target| target == shared)?;
            // A loop's own test and a failing check are worth more apart.
            let is_exit = self.headers.contains(block) && !bound_alike(self.func, first, condition)
                || next.iter().any(|&target| self.headers.contains(target));
            let is_worthwhile = !is_exit && !is_cold(self.func, shared);
            (is_worthwhile && self.speculation_cost(second)? <= MAX_CONDITION_COST).then_some((
                edge,
                condition,
                shared_edge,
                next[1 - shared_edge],
            ))
        });
        let Some((edge, mut condition, shared_edge, other)) = shape else { return false };
        let (shared, second) = (targets[edge], targets[1 - edge]);
        let Some(branch) = self.func.terminator(block) else { return false };
        if !self.differing_phis(shared, block, second).is_empty() {
            return false;
        }
        self.hoist_arm(second, block);
        let location = self.func[branch].location;
        let mut b = Builder::new(self.func, block).located(location);
        if shared_edge != edge {
            condition = b.not(condition);
        }
        let decided = b.int(Type::I1, (edge == 0).into());
        self.func[branch].args[0] =
            if edge == 0 { b.select(first, decided, condition) } else { b.select(first, condition, decided) };
        self.func.add_pred_like(other, block, second);
        self.func[block].succs[1 - edge] = other;
        self.delete(second);
        true
    }
}

/// Whether a value comes from an element of an array.
fn tests_data(func: &Function, value: Value, depth: u32) -> bool {
    let inst = &func[func.resolve(value)];
    match inst.op {
        Op::Load(_) => {
            let address = &func[func.resolve(inst.args[0])];
            address.op == Op::Phi || matches!(address.op, Op::PtrAdd(_)) && func.constant(address.args[1]).is_none()
        }
        op => op.is_pure() && depth > 0 && inst.args.iter().any(|&arg| tests_data(func, arg, depth - 1)),
    }
}

/// Whether two conditions limit the same value in the same way, and so come to one.
fn bound_alike(func: &Function, first: Value, second: Value) -> bool {
    let (first, second) = (&func[first], &func[second]);
    matches!(first.op, Op::ICmp(predicate) if predicate.sign().is_some())
        && first.op == second.op
        && first.args[0] == second.args[0]
}

/// Whether a choice between these values looks like an option's or a result's, which is tested next.
fn is_tag(func: &Function, inputs: [Value; 2]) -> bool {
    let is_marker = |&input: &Value| {
        func.is_undefined(input) || matches!(func.ty(input), Type::I1 | Type::PTR) && func.bits(input).is_some()
    };
    inputs.iter().any(is_marker) || inputs.iter().all(|&input| func.bits(input).is_some())
}

/// Whether two values are the same, or worked out alike from the same ones.
fn are_alike(func: &Function, [a, b]: [Value; 2], depth: u32) -> bool {
    let (a, b) = (func.resolve(a), func.resolve(b));
    let (left, right) = (&func[a], &func[b]);
    a == b
        || depth > 0
            && (left.op, left.ty) == (right.op, right.ty)
            && left.op != Op::Freeze
            && func.is_speculatable(a)
            && left.args.iter().zip(&right.args).all(|(&a, &b)| are_alike(func, [a, b], depth - 1))
}

fn build_common(b: &mut Builder, pair: [Value; 2]) -> Value {
    let [left, right] = pair.map(|value| b.func.resolve(value));
    if left == right {
        return left;
    }
    let [left, right] = [left, right].map(|value| b.func[value].clone());
    let args: Vec<Value> = left.args.iter().zip(&right.args).map(|(&x, &y)| build_common(b, [x, y])).collect();
    b.push_flagged(left.op, left.ty, &args, left.flags & right.flags)
}
