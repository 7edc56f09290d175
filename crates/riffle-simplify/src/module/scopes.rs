//! Keeps what `noalias` parameters promise after inlining, as scopes on the accesses in the callee's inner loops.
//!
//! The promise holds during one call, so the scopes hold only between accesses of one run of such a loop. Its latch is
//! marked, and an access loses its scopes once it no longer stands in a marked loop.

use riffle_ir::{Attr, Context, Function, MetadataKind, Node, NodeId, Op, Operand, Value};

use super::pointers::Pointers;
use crate::edit::{add_tuple, with_node, without_scopes};
use crate::loops::Forest;

fn marker() -> MetadataKind {
    MetadataKind::Other("riffle.scoped".into())
}

fn add_distinct(cx: &Context, parent: Option<NodeId>) -> NodeId {
    cx.metadata.add(|id| Node::Tuple {
        distinct: true,
        operands: [Some(id), parent].into_iter().flatten().map(Operand::Node).collect(),
    })
}

pub fn add(func: &mut Function, cx: &Context) -> Option<()> {
    let promised: Vec<usize> =
        (0..func.params.len()).filter(|&index| func.signature.params[index].attrs.has(Attr::NOALIAS)).collect();
    let forest = (!promised.is_empty()).then(|| Forest::as_it_is(func))??;
    let pointers = Pointers::new(func, cx)?;
    let domain = add_distinct(cx, None);
    let scopes: Vec<(u64, NodeId)> =
        promised.into_iter().map(|index| (1 << index, add_distinct(cx, Some(domain)))).collect();
    let mut known = rustc_hash::FxHashMap::default();
    for id in forest.innermost() {
        let insts: Vec<Value> = forest.insts(func, id).collect();
        // A call may yet be inlined, and bring scopes that hold for one iteration.
        if insts.iter().any(|&value| matches!(func[value].op, Op::Call(_) | Op::Invoke(_))) {
            continue;
        }
        for value in insts {
            let Some(sources) = func[value].address().map(|address| pointers.of(address)) else { continue };
            func[value].metadata =
                *known.entry((sources, func[value].metadata)).or_insert_with_key(|&(_, mut attachments)| {
                    for (kind, is_inside) in [(MetadataKind::AliasScope, true), (MetadataKind::NoAlias, false)] {
                        let applies = |&&(param, _): &&(u64, NodeId)| {
                            if is_inside { sources == param } else { sources & param == 0 }
                        };
                        let old =
                            cx.metadata.find(attachments, &kind).map_or(&[][..], |list| cx.metadata.operands(list));
                        let list: Vec<Operand> = old
                            .iter()
                            .cloned()
                            .chain(scopes.iter().filter(applies).map(|&(_, scope)| Operand::Node(scope)))
                            .collect();
                        if list.len() > old.len() {
                            attachments = with_node(cx, attachments, kind, add_tuple(cx, list));
                        }
                    }
                    attachments
                });
        }
        for branch in forest.loops[id].latches.iter().filter_map(|&latch| func.terminator(latch)).collect::<Vec<_>>() {
            func[branch].metadata = with_node(cx, func[branch].metadata, marker(), domain);
        }
    }
    Some(())
}

/// Afterwards every scope holds between the iterations of its inner loop.
pub fn drop_stale(func: &mut Function, cx: &Context) {
    func.scopes_span_loops = true;
    let mut scoped = Vec::new();
    func.insts().filter(|&value| func[value].metadata.has_scopes()).for_each(|value| scoped.push(value));
    let (forest, marker) = ((!scoped.is_empty()).then(|| Forest::as_it_is(func)).flatten(), marker());
    for value in scoped {
        let is_marked = |forest: &Forest| {
            let latch = forest.loops.latch(forest.loops.innermost(func.block_of(value)?)?)?;
            cx.metadata.find(func[func.terminator(latch)?].metadata, &marker)
        };
        if forest.as_ref().and_then(is_marked).is_none() {
            func[value].metadata = without_scopes(cx, func[value].metadata);
        }
    }
}
