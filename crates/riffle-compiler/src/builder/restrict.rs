//! Restricted pointers. A parameter that is restricted from the start becomes `noalias`. Any other promise becomes alias
//! scopes in the loops that surely run after it, which is the form that inlining gives to `noalias`.

use std::sync::Arc;

use riffle_ir::{self as ir, Attr, MetadataKind, NodeId, Op};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{FunctionBuilder, Type, Value};

/// What [`FunctionBuilder::restrict`] takes: a [`Value`], or the number of a parameter.
pub trait Pointer: sealed::Resolve {}

mod sealed {
    pub trait Resolve {
        fn resolve(self, f: &super::FunctionBuilder) -> super::Value;
    }
}

impl Pointer for Value {}
impl Pointer for usize {}

impl sealed::Resolve for Value {
    fn resolve(self, _: &FunctionBuilder) -> Value {
        self
    }
}

impl sealed::Resolve for usize {
    fn resolve(self, f: &FunctionBuilder) -> Value {
        f.param(self)
    }
}

/// A restricted pointer, and the block in which the promise is made.
#[derive(Clone, Copy, Debug)]
pub(super) struct Promise {
    pointer: ir::Value,
    block: ir::Block,
}

impl FunctionBuilder<'_> {
    /// Promises that memory which is accessed through this value, and written at all, is reached in no other way from here
    /// until the function returns or comes back here. A second read of the same pointer, from a variable or from memory, is
    /// another way. Vector loops then need no tests for overlap. A number stands for that parameter.
    pub fn restrict(&mut self, pointer: impl Pointer) {
        let pointer = pointer.resolve(self);
        let id = self.made(pointer).filter(|&id| pointer.ty == Type::Ptr && self.func.constant(id).is_none());
        self.require(id.is_some(), "only a pointer can be restricted, and no constant");
        match id.map(|id| (id, self.func[id].op)) {
            Some((_, Op::Param(index))) if self.is_at_start() => {
                Arc::make_mut(&mut self.func.signature).params[index as usize].attrs.make_mut().flags |= Attr::NOALIAS;
            }
            Some((pointer, _)) => self.promises.push(Promise { pointer, block: self.current }),
            None => {}
        }
    }

    /// Whether this point is always reached, with no memory touched but the function's own variables.
    fn is_at_start(&self) -> bool {
        let func = &self.func;
        let is_harmless = |&value: &ir::Value| {
            func[value].op.is_pure()
                || func[value].address().is_some_and(|address| matches!(func[address].op, Op::Alloca(_)))
        };
        func[func.entry()].succs[..] == [self.current] && func[self.current].insts.iter().all(is_harmless)
    }

    /// Gives each promise a scope, which the pointer's own accesses are in, and which those that are surely not made
    /// through it keep out of.
    pub(super) fn mark_restricted_accesses(&mut self) {
        if self.promises.is_empty() {
            return;
        }
        let (func, metadata) = (&mut self.func, &self.builder.module.cx.metadata);
        let tuple = |distinct: bool, nodes: &[NodeId]| {
            metadata.add(|own| {
                let nodes = distinct.then_some(own).into_iter().chain(nodes.iter().copied());
                ir::Node::Tuple { distinct, operands: nodes.map(ir::Operand::Node).collect() }
            })
        };
        let (dominators, loops) = func.dominators_and_loops();
        let escaped = escaped_pointers(func);
        let mut lists: FxHashMap<ir::Value, Vec<(MetadataKind, Vec<NodeId>)>> = FxHashMap::default();
        let mut list = |value: ir::Value, kind: MetadataKind, node: NodeId| {
            let own = lists.entry(value).or_default();
            match own.iter_mut().find(|list| list.0 == kind) {
                Some(list) => list.1.push(node),
                None => own.push((kind, vec![node])),
            }
        };
        for &Promise { pointer, block: start } in
            self.promises.iter().filter(|promise| dominators.is_reachable(promise.block))
        {
            let domain = tuple(true, &[]);
            let scope = tuple(true, &[domain]);
            for id in
                loops.ids().filter(|&id| dominators.dominates(start, loops[id].header) && !loops.contains(id, start))
            {
                for branch in loops[id].latches.iter().filter_map(|&latch| func.terminator(latch)) {
                    list(branch, MetadataKind::scoped_loop(), domain);
                }
                let own_blocks = loops[id].blocks.iter().filter(|&&block| loops.innermost(block) == Some(id));
                for &access in own_blocks.flat_map(|&block| &func[block].insts) {
                    let Some(address) = func[access].address() else { continue };
                    // A pointer that is stored, chosen or passed on may come back as any that is not a parameter.
                    let is_from_param = bases(func, address).any(|base| matches!(func[base].op, Op::Param(_)));
                    if bases(func, address).any(|base| base == pointer) {
                        list(access, MetadataKind::AliasScope, scope);
                    } else if is_from_param || !escaped.contains(&pointer) {
                        list(access, MetadataKind::NoAlias, scope);
                    }
                }
            }
        }
        for value in Vec::from_iter(func.insts()) {
            if let Some(own) = lists.remove(&value) {
                let added = own.into_iter().map(|(kind, nodes)| (kind, tuple(false, &nodes)));
                let all = Vec::from_iter(metadata.attached(func[value].metadata).iter().cloned().chain(added));
                func[value].metadata = metadata.attach(&all);
            }
        }
        func.scopes_span_loops = true;
    }
}

/// A pointer, and each that it is an offset from.
fn bases(func: &ir::Function, pointer: ir::Value) -> impl Iterator<Item = ir::Value> {
    std::iter::successors(Some(pointer), |&own| matches!(func[own].op, Op::PtrAdd(_)).then(|| func[own].args[0]))
}

/// The pointers that are used for more than addresses and comparisons.
fn escaped_pointers(func: &ir::Function) -> FxHashSet<ir::Value> {
    let kept = func.insts().flat_map(|value| match func[value].op {
        Op::Load(_) | Op::PtrAdd(_) | Op::ICmp(_) => &[],
        Op::Store(_) => &func[value].args[..1],
        _ => &func[value].args[..],
    });
    kept.flat_map(|&arg| bases(func, arg)).collect()
}
