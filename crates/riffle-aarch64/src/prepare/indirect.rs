//! Sends all of a function's indirect branches through one, so that each target has one such edge, on which the
//! allocator can put its moves.

use riffle_ir::{Args, Block, Builder, Function, Op, Type, Value};

pub fn run(func: &mut Function) {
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
}
