//! Keeps what `noalias` parameters promise after inlining, as scopes on the accesses in the callee's inner loops.
//!
//! The promise holds during one call, so the scopes hold only between accesses of one run of such a loop. Its latch
//! lists their domain, and an access loses a scope once its innermost loop does not. The builder marks its loops alike.

use riffle_ir::{Attachments, Attr, Context, Function, MetadataKind, Node, NodeId, Op, Operand, Value};

use super::pointers::Pointers;
use crate::edit::{add_tuple, with_node, without_scopes};
use crate::loops::Forest;

fn listed(cx: &Context, attachments: Attachments, kind: &MetadataKind) -> Vec<Operand> {
    cx.metadata.find(attachments, kind).map_or(Vec::new(), |list| cx.metadata.operands(list).to_vec())
}

/// Whether any loop lists the domains that hold in it.
pub fn has_marks(func: &Function, cx: &Context) -> bool {
    let branches = func.layout.iter().filter_map(|&block| func.terminator(block)).map(|branch| func[branch].metadata);
    branches
        .filter(|&own| own != Attachments::NONE)
        .any(|own| cx.metadata.find(own, &MetadataKind::scoped_loop()).is_some())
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
                        let old = listed(cx, attachments, &kind);
                        let own = scopes.iter().filter(applies).map(|&(_, scope)| Operand::Node(scope));
                        let list = Vec::from_iter(old.iter().cloned().chain(own));
                        if list.len() > old.len() {
                            attachments = with_node(cx, attachments, kind, add_tuple(cx, list));
                        }
                    }
                    attachments
                });
        }
        for branch in forest.loops[id].latches.iter().filter_map(|&latch| func.terminator(latch)).collect::<Vec<_>>() {
            let (old, kind) = (func[branch].metadata, MetadataKind::scoped_loop());
            let domains = add_tuple(cx, listed(cx, old, &kind).into_iter().chain([Operand::Node(domain)]));
            func[branch].metadata = with_node(cx, old, kind, domains);
        }
    }
    Some(())
}

/// Afterwards every scope holds between the iterations of its inner loop.
pub fn drop_stale(func: &mut Function, cx: &Context) {
    func.scopes_span_loops = true;
    let mut scoped = Vec::new();
    func.insts().filter(|&value| func[value].metadata.has_scopes()).for_each(|value| scoped.push(value));
    let (forest, marker) =
        ((!scoped.is_empty()).then(|| Forest::as_it_is(func)).flatten(), MetadataKind::scoped_loop());
    for value in scoped {
        let marks = |forest: &Forest| {
            let latch = forest.loops.latch(forest.loops.innermost(func.block_of(value)?)?)?;
            cx.metadata.find(func[func.terminator(latch)?].metadata, &marker)
        };
        let domains = forest.as_ref().and_then(marks).map_or(&[][..], |list| cx.metadata.operands(list));
        let holds = |scope: &Operand| {
            let domain = scope.node().and_then(|scope| cx.metadata.operands(scope).get(1)?.node());
            domain.is_some() && domains.iter().any(|listed| listed.node() == domain)
        };
        let old = func[value].metadata;
        let lists = [MetadataKind::AliasScope, MetadataKind::NoAlias].map(|kind| (listed(cx, old, &kind), kind));
        if !lists.iter().flat_map(|(scopes, _)| scopes).all(holds) {
            func[value].metadata = lists.into_iter().fold(without_scopes(cx, old), |kept, (mut scopes, kind)| {
                scopes.retain(holds);
                if scopes.is_empty() { kept } else { with_node(cx, kept, kind, add_tuple(cx, scopes)) }
            });
        }
    }
}
