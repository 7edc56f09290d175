//! Factors computed gotos: sends all of a function's indirect branches through one, so that each target has one such edge,
//! on which the allocator can put its moves. It needs every block to be reachable.
//!
//! ```text
//! a: indirectbr %x, [t, u]          a: br hub    b: br hub
//! b: indirectbr %y, [t, u]    =>    hub: indirectbr (phi %x, %y), [t, u]
//! ```

use riffle_ir::{Align, Args, Block, Builder, Context, Function, Op, Type, Value};
use rustc_hash::FxHashMap;

use super::insertions::Insertions;

pub fn run(func: &mut Function, cx: &Context) {
    let is_indirect = |&block: &Block| func.terminator(block).is_some_and(|last| func[last].op == Op::IndirectBranch);
    let sources: Vec<Block> = func.layout.iter().copied().filter(is_indirect).collect();
    if sources.len() < 2 {
        return;
    }
    let mut targets: Vec<Block> = sources.iter().flat_map(|&source| func[source].succs.clone()).collect();
    targets.sort_unstable();
    targets.dedup();

    let hub = func.add_block();
    let addresses: Args = sources.iter().filter_map(|&source| Some(func[func.terminator(source)?].args[0])).collect();
    let address = Builder::new(func, hub).phi(Type::PTR, &addresses);
    for &target in &targets {
        for phi in func.phis(target).collect::<Vec<Value>>() {
            let (ty, poison) = (func.ty(phi), func.poison(func.ty(phi)));
            let args: Args = sources.iter().map(|&source| func.incoming(phi, source).unwrap_or(poison)).collect();
            let joined = Builder::new(func, hub).phi(ty, &args);
            func[phi].args.push(joined);
        }
    }
    Builder::new(func, hub).terminate(Op::IndirectBranch, &[address], &targets);
    for source in sources {
        func.remove_terminator(source);
        Builder::new(func, source).jump(hub);
    }
    restore_dominance(func, cx);
}

/// Every branch now seems to reach every target, so a value may no longer dominate its uses. Those read it from a slot.
fn restore_dominance(func: &mut Function, cx: &Context) {
    // The result of an `invoke` is first there on its normal edge.
    for block in func.layout.clone() {
        if func.terminator(block).is_some_and(|last| matches!(func[last].op, Op::Invoke(_))) {
            func.split_edge(block, func[block].succs[0]);
        }
    }
    let dominators = func.dominators();
    let (mut slots, mut insertions) = (FxHashMap::default(), Insertions::default());
    for user in func.insts().collect::<Vec<_>>() {
        for index in 0..func[user].args.len() {
            let value = func[user].args[index];
            let (Some(mut home), Some(mut block)) = (func.block_of(value), func.block_of(user)) else { continue };
            let mut reader = user;
            if matches!(func[value].op, Op::Invoke(_)) {
                home = func[home].succs[0];
            }
            if func[user].op == Op::Phi {
                block = func[block].preds[index];
                reader = func.terminator(block).unwrap_or(user);
            }
            if !dominators.dominates(home, block) {
                let slot = *slots.entry(value).or_insert_with(|| save(func, cx, value, home));
                let ty = func.ty(value);
                func[user].args[index] = insertions.before(func, reader, |b| b.load(ty, slot, Align::BYTE));
            }
        }
    }
    insertions.apply(func);
}

/// Stores a value in a new slot, at the end of `home`.
fn save(func: &mut Function, cx: &Context, value: Value, home: Block) -> Value {
    let (entry, size) = (func.entry(), cx.types.size(func.ty(value)));
    let size = func.int(Type::I64, size.into());
    let slot = Builder::new(func, entry).push(Op::Alloca(Align::BYTE), Type::PTR, &[size]);
    Builder::new(func, home).store(value, slot, Align::BYTE);
    slot
}
