//! Code sinking: moves a pure instruction down to the block that dominates all its uses, if that runs less often.
//!
//! ```text
//! q = a / 7; if (rare) use(q);    =>    if (rare) use(a / 7);
//! ```

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use riffle_ir::{Block, Context, Function, Op, Value};

/// How far up the dominator tree two uses are joined, or a block outside a loop is looked for.
const MAX_CLIMB: usize = 16;

/// How many additions in a row make a sum of floats long.
const LONG_SUM: usize = 8;

/// A long sum of floats would keep all its terms alive on the way down, and its latency would no longer overlap their making.
fn ends_long_sum(func: &Function, value: Value) -> bool {
    let is_link =
        |link: Value| matches!(func[link].op, Op::FAdd | Op::FMulAdd) && func[link].block == func[value].block;
    let earlier = |&link: &Value| func[link].args.iter().rev().copied().find(|&arg| is_link(arg));
    is_link(value) && std::iter::successors(Some(value), earlier).nth(LONG_SUM - 1).is_some()
}

pub fn run(func: &mut Function, cx: &Context) -> bool {
    func.remove_dead_code(cx);
    if func.layout.len() < 3 {
        return false;
    }
    let (dominators, loops) = func.dominators_and_loops();
    let above = |block: Block| std::iter::successors(Some(block), |&block| dominators.idom(block)).take(MAX_CLIMB);
    let mut needed_in = riffle_ir::table::<Value, PackedOption<Block>>(func.values.len());
    let entry = func.entry();
    let need = |needed_in: &mut SecondaryMap<Value, PackedOption<Block>>, value: Value, block: Block| {
        let shared = |other| above(other).find(|&common| dominators.dominates(common, block)).unwrap_or(entry);
        needed_in[value] = needed_in[value].expand().map_or(block, shared).into();
    };
    for &block in &func.layout {
        for phi in func.phis(block) {
            func[phi].args.iter().zip(&func[block].preds).for_each(|(&input, &pred)| need(&mut needed_in, input, pred));
        }
    }
    let mut moved = Vec::new();
    for &block in dominators.preorder().iter().rev() {
        for index in (0..func[block].insts.len()).rev() {
            let value = func[block].insts[index];
            let inst = &func[value];
            // An irreducible cycle counts as no loop, and a `freeze` inside one could choose again.
            let is_movable = inst.op.is_pure()
                && inst.op != Op::Freeze
                && !func.has_side_effects(cx, value)
                && !ends_long_sum(func, value);
            let is_rarer = |&target: &Block| {
                // A cast also leaves a loop, where it would hide that its operand is a reduction.
                let may_leave = inst.op.is_cast() && loops.innermost(target).is_none_or(|id| loops.contains(id, block));
                func[target].preds.len() == 1
                    && (loops.innermost(target) == loops.innermost(block) || may_leave)
                    && !crate::edit::is_pad(func, target)
            };
            let deepest = needed_in[value].expand().filter(|&target| is_movable && dominators.dominates(block, target));
            let target =
                deepest.and_then(|deepest| above(deepest).take_while(|&target| target != block).find(is_rarer));
            if inst.op != Op::Phi {
                inst.args
                    .iter()
                    .filter(|&&arg| func.block_of(arg).is_some())
                    .for_each(|&arg| need(&mut needed_in, arg, target.unwrap_or(block)));
            }
            moved.extend(target.map(|target| (target, value)));
        }
    }
    moved.iter().for_each(|&(target, value)| func[value].block = target.into());
    moved.reverse();
    moved.sort_by_key(|&(target, _)| target);
    for &block in &func.layout {
        func.blocks[block].insts.retain(|&value| func.values[value].block == block.into());
    }
    for group in moved.chunk_by(|a, b| a.0 == b.0) {
        let phis = func.end_of_phis(group[0].0);
        func[group[0].0].insts.splice(phis..phis, group.iter().map(|&(_, value)| value));
    }
    !moved.is_empty()
}
