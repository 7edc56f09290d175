//! Metadata. A node keeps the number that it had in the text, so debug information, which is most of it,
//! can stay unparsed text until someone asks for a field.

use std::ops::Range;
use std::sync::Arc;

use cranelift_entity::entity_impl;
use rustc_hash::FxHashMap;

use crate::interner::Interner;
use crate::{Constant, Type};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(u32);
entity_impl!(NodeId, "!");

impl NodeId {
    /// Nodes from here up were made by `Metadata::add`, on any thread, so the printer numbers them by first use.
    pub const FIRST_ADDED: u32 = 1 << 31;
}

#[derive(Clone, PartialEq, Debug)]
pub enum Node {
    Tuple {
        distinct: bool,
        operands: Box<[Operand]>,
    },
    /// A node such as `distinct !DISubprogram(...)`: these bytes of `Metadata::text`.
    Specialized(Range<usize>),
}

#[derive(Clone, PartialEq, Debug)]
pub enum Operand {
    Null,
    Node(NodeId),
    String(Box<str>),
    Constant(Type, Constant),
}

impl Operand {
    pub fn node(&self) -> Option<NodeId> {
        if let Operand::Node(node) = self { Some(*node) } else { None }
    }

    pub fn string(&self) -> Option<&str> {
        if let Operand::String(text) = self { Some(text) } else { None }
    }

    pub fn int(&self) -> Option<u128> {
        if let Operand::Constant(_, constant) = self { constant.bits() } else { None }
    }
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum MetadataKind {
    /// Only on globals: an instruction's is in its `Location`.
    Debug,
    Tbaa,
    AliasScope,
    NoAlias,
    Range,
    Prof,
    Loop,
    AccessGroup,
    Other(Arc<str>),
}

impl MetadataKind {
    /// On a latch: the domains of the alias scopes that hold throughout one run of its loop.
    pub fn scoped_loop() -> MetadataKind {
        MetadataKind::Other("riffle.scoped".into())
    }

    /// The kinds that passes look for on every instruction, and seldom find, each have a bit in `Attachments`.
    #[inline]
    fn bit(&self) -> u32 {
        match self {
            MetadataKind::AliasScope | MetadataKind::NoAlias => 1,
            MetadataKind::Range => 2,
            MetadataKind::Prof => 4,
            MetadataKind::Loop => 8,
            _ => 0,
        }
    }
}

const KIND_BITS: u32 = 4;

/// A list of nodes by kind, shared by every instruction that has the same ones: one more than its index, and below
/// that the bits of its kinds.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Attachments(u32);

impl Attachments {
    pub const NONE: Attachments = Attachments(0);

    /// False only if the list has no node of this kind.
    #[inline]
    pub fn may_have(self, kind: &MetadataKind) -> bool {
        self.0 & kind.bit() == kind.bit()
    }

    /// Whether the list has an `alias.scope` or a `noalias`.
    #[inline]
    pub fn has_scopes(self) -> bool {
        self.may_have(&MetadataKind::AliasScope)
    }
}

type AttachmentList = Box<[(MetadataKind, NodeId)]>;

#[derive(Clone, Default, Debug)]
pub struct Metadata {
    /// The nodes of the text.
    pub nodes: FxHashMap<NodeId, Node>,
    /// The text of the specialized nodes.
    pub text: String,
    /// Lists such as `!llvm.module.flags`, without the `!`.
    pub named: Vec<(Box<str>, Vec<NodeId>)>,
    added: boxcar::Vec<Node>,
    attachments: Interner<AttachmentList, AttachmentList>,
}

impl Metadata {
    pub fn node(&self, id: NodeId) -> Option<&Node> {
        match id.0.checked_sub(NodeId::FIRST_ADDED) {
            Some(index) => self.added.get(index as usize),
            None => self.nodes.get(&id),
        }
    }

    /// Adds a node, which `make` builds knowing its own id.
    pub fn add(&self, make: impl FnOnce(NodeId) -> Node) -> NodeId {
        let id = |index: usize| NodeId(NodeId::FIRST_ADDED + index as u32);
        id(self.added.push_with(|index| make(id(index))))
    }

    /// A tuple's operands; none for any other node.
    pub fn operands(&self, id: NodeId) -> &[Operand] {
        if let Some(Node::Tuple { operands, .. }) = self.node(id) { operands } else { &[] }
    }

    pub fn attach(&self, list: &[(MetadataKind, NodeId)]) -> Attachments {
        if list.is_empty() {
            Attachments::NONE
        } else {
            let kinds = list.iter().fold(0, |kinds, (kind, _)| kinds | kind.bit());
            Attachments((self.attachments.intern(list.into(), Clone::clone) + 1) << KIND_BITS | kinds)
        }
    }

    #[inline]
    pub fn attached(&self, attachments: Attachments) -> &[(MetadataKind, NodeId)] {
        (attachments.0 >> KIND_BITS).checked_sub(1).map_or(&[], |index| self.attachments.get(index))
    }

    #[inline]
    pub fn find(&self, attachments: Attachments, kind: &MetadataKind) -> Option<NodeId> {
        attachments
            .may_have(kind)
            .then(|| self.attached(attachments))?
            .iter()
            .find(|(other, _)| other == kind)
            .map(|(_, node)| *node)
    }

    /// The attachments that `keep` accepts.
    pub fn filter(&self, attachments: Attachments, keep: impl Fn(&(MetadataKind, NodeId)) -> bool) -> Attachments {
        let all = self.attached(attachments);
        if all.iter().all(&keep) {
            return attachments;
        }
        self.attach(&all.iter().filter(|entry| keep(entry)).cloned().collect::<Vec<_>>())
    }

    /// What still holds when one instruction stands for two.
    pub fn common(&self, a: Attachments, b: Attachments) -> Attachments {
        if a == b { a } else { self.filter(a, |entry| self.attached(b).contains(entry)) }
    }

    /// The operands after the name of a hint, such as `llvm.loop.vectorize.width`, on a latch's branch.
    pub fn loop_hint(&self, branch: Attachments, name: &str) -> Option<&[Operand]> {
        let hints = self.operands(self.find(branch, &MetadataKind::Loop)?).iter().filter_map(Operand::node);
        hints
            .filter_map(|hint| self.operands(hint).split_first())
            .find(|hint| hint.0.string() == Some(name))
            .map(|hint| hint.1)
    }

    /// The value of an entry of `!llvm.module.flags`, such as `PIC Level`.
    pub fn module_flag(&self, name: &str) -> Option<&Operand> {
        let (_, flags) = self.named.iter().find(|(list, _)| &**list == "llvm.module.flags")?;
        flags.iter().find_map(|&flag| match self.operands(flag) {
            [_, key, value] if key.string() == Some(name) => Some(value),
            _ => None,
        })
    }
}
