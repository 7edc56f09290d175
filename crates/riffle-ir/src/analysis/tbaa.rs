//! What the metadata of two accesses says about their overlap: C's type rules, and `noalias` scopes.

use crate::{Attachments, Metadata, MetadataKind, NodeId, Operand};

/// Type trees are shallow; a longer path is a cycle.
const MAX_PATH: usize = 64;

pub(super) fn scopes_keep_apart(metadata: &Metadata, a: Attachments, b: Attachments) -> bool {
    a != Attachments::NONE && b != Attachments::NONE && (excludes(metadata, a, b) || excludes(metadata, b, a))
}

pub(super) fn types_keep_apart(metadata: &Metadata, a: Attachments, b: Attachments) -> bool {
    types_differ(metadata, a, b) == Some(true)
}

/// An offset into a type.
type Position = (NodeId, u128);

/// Two accesses overlap only if one's path, from its outermost type to the root, meets the other's start.
fn types_differ(metadata: &Metadata, a: Attachments, b: Attachments) -> Option<bool> {
    let start = |attachments| match metadata.operands(metadata.find(attachments, &MetadataKind::Tbaa)?) {
        [base, _, offset, ..] => base.node().zip(offset.int()),
        _ => None,
    };
    let (a, b) = (start(a)?, start(b)?);
    // A type that starts with its parent is of the sized format, in which one access may cover a whole struct.
    let [Operand::String(_), ..] = metadata.operands(a.0) else { return None };
    let mut roots = [a.0, b.0];
    for (root, (mut at, other)) in roots.iter_mut().zip([(a, b), (b, a)]) {
        for _ in 0..MAX_PATH {
            if at.0 == other.0 {
                return Some(at.1 != other.1);
            }
            let Some(inner) = member_at(metadata, at) else { break };
            at = inner;
        }
        let [Operand::String(_)] = metadata.operands(at.0) else { return None };
        *root = at.0;
    }
    Some(roots[0] == roots[1])
}

/// The member of a struct that holds an offset, or the parent of a scalar.
fn member_at(metadata: &Metadata, (ty, offset): Position) -> Option<Position> {
    let [Operand::String(_), members @ ..] = metadata.operands(ty) else { return None };
    let members = members.chunks(2).filter_map(|pair| pair[0].node().zip(pair.get(1).map_or(Some(0), Operand::int)));
    members.take_while(|&(_, at)| at <= offset).last().map(|(member, at)| (member, offset - at))
}

/// Whether, in some domain, `outsider` declares itself apart from every scope that `insider` is in.
fn excludes(metadata: &Metadata, outsider: Attachments, insider: Attachments) -> bool {
    let list = |attachments, kind| metadata.find(attachments, &kind).map_or(&[][..], |node| metadata.operands(node));
    let (excluded, scopes) = (list(outsider, MetadataKind::NoAlias), list(insider, MetadataKind::AliasScope));
    let domain = |scope: &Operand| metadata.operands(scope.node()?).get(1)?.node();
    scopes
        .iter()
        .filter(|scope| excluded.contains(scope))
        .filter_map(domain)
        .any(|shared| scopes.iter().all(|scope| domain(scope) != Some(shared) || excluded.contains(scope)))
}
