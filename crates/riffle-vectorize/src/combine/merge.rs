//! Merges the reductions that one scalar expression joins: `sum(a) + x + sum(b)` becomes `x + sum(a + b)`.

use cranelift_entity::{EntitySet, SecondaryMap};
use riffle_ir::analysis::Uses;
use riffle_ir::{Block, Builder, Flags, Function, Op, Reduction, Type, Value};
use rustc_hash::FxHashMap;

pub(super) fn run(func: &mut Function) {
    let is_reduction = |&value: &Value| matches!(func[value].op, Op::Reduce(_));
    let mut blocks = func.layout.clone();
    blocks.retain(|&block| func[block].insts.iter().copied().filter(is_reduction).nth(1).is_some());
    if blocks.is_empty() {
        return;
    }
    let uses = Uses::new(func);
    let mut roots = riffle_ir::table(func.values.len());
    blocks.into_iter().for_each(|block| merge_in(func, &uses, &mut roots, block));
    func.compact();
}

/// The operation that an instruction applies in any order, alone or across lanes.
fn regrouped_op(func: &Function, value: Value) -> Option<Op> {
    let inst = &func[value];
    let reduction = if let Op::Reduce(reduction) = inst.op { reduction } else { Reduction::of(inst.op)? };
    let starts_at_zero = || func.bits(inst.args[0]).is_some_and(|start| start << 1 & inst.ty.lane_mask() == 0);
    let is_free = match reduction {
        Reduction::FAdd => {
            inst.flags.contains(Flags::REASSOC | Flags::NSZ) && (inst.op == Op::FAdd || starts_at_zero())
        }
        _ => inst.ty.is_int(),
    };
    (is_free && !inst.ty.is_vector()).then(|| reduction.op())
}

fn merge_in(func: &mut Function, uses: &Uses, roots: &mut SecondaryMap<Value, Option<Value>>, block: Block) {
    // The reductions of one type under one root: how many are still to come, and the vector that stands for the rest.
    let mut groups = FxHashMap::<(Value, Type), (usize, Option<Value>)>::default();
    let vector = |func: &Function, reduction: Value| func[reduction].args[func[reduction].args.len() - 1];
    for &value in func[block].insts.iter().rev() {
        let Some(op) = regrouped_op(func, value) else { continue };
        let parent = uses.only(value).filter(|&user| func[user].op == op && func.block_of(user) == Some(block));
        let root = parent.and_then(|parent| roots[parent]).unwrap_or(value);
        roots[value] = Some(root);
        if func[value].op != op {
            groups.entry((root, func.ty(vector(func, value)))).or_default().0 += 1;
        }
    }
    let (mut merged, mut changed) = (EntitySet::new(), EntitySet::new());
    let insts = func.take_insts(block);
    let mut b = Builder::new(func, block);
    for value in insts {
        let inst = b.func[value].clone();
        match (roots[value], inst.op) {
            (Some(root), Op::Reduce(reduction)) => {
                let own = vector(b.func, value);
                let (left, total) = groups.entry((root, b.ty(own))).or_default();
                b.location = inst.location;
                let flags = inst.flags - Flags::POISONING;
                let sum = total.map_or(own, |total| b.push_flagged(reduction.op(), b.ty(own), &[total, own], flags));
                (*left, *total) = (*left - 1, Some(sum));
                b.func[value].args[inst.args.len() - 1] = sum;
                if sum != own || *left > 0 {
                    b.func[value].flags = flags;
                    changed.insert(root);
                }
                if *left > 0 {
                    merged.insert(value);
                    b.func.remove(value);
                }
            }
            (Some(root), _) if changed.contains(root) => {
                b.func[value].flags.remove(Flags::POISONING);
                match [0, 1].map(|index| merged.contains(inst.args[index])) {
                    [true, true] => {
                        merged.insert(value);
                        b.func.remove(value);
                    }
                    [false, false] => {}
                    [first, _] => b.func.replace(value, inst.args[usize::from(first)]),
                }
            }
            _ => {}
        }
        b.place(value);
    }
}
