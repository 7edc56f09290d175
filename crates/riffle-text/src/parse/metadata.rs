//! Metadata tuples and attachments. Specialized nodes stay text: `crate::debug` reads them.

use riffle_ir::{Attachments, MetadataKind, Node, NodeId, Operand};
use smallvec::SmallVec;

use super::Parser;
use super::cursor::{Parsed, fault, unescape};
use crate::spelling::METADATA_KINDS;

pub(super) type AttachmentList<'a> = SmallVec<[(&'a str, NodeId); 3]>;

impl<'a> Parser<'a, '_> {
    /// `!{...}`, perhaps distinct.
    pub fn tuple(&mut self) -> Parsed<Node> {
        let distinct = self.eat_word("distinct");
        Ok(Node::Tuple { distinct, operands: self.braced(Self::metadata_operand)?.into() })
    }

    /// The operands of named metadata.
    pub fn node_list(&mut self) -> Parsed<Vec<NodeId>> {
        self.braced(Self::node)
    }

    fn braced<T>(&mut self, read: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.expect(b'!')?;
        self.expect(b'{')?;
        let (mut items, mut first) = (Vec::new(), true);
        while self.next_item(&mut first, b'}')? {
            items.push(read(self)?);
        }
        Ok(items)
    }

    pub fn metadata_operand(&mut self) -> Parsed<Operand> {
        Ok(match (self.peek(), self.peek_second()) {
            (b'!', b'"') => {
                self.advance(1);
                Operand::String(String::from_utf8_lossy(&unescape(self.raw_string()?)).into())
            }
            (b'!', _) => Operand::Node(self.node()?),
            _ if self.sees("distinct") => Operand::Node(self.node()?),
            _ if self.eat_word("null") => Operand::Null,
            _ => {
                let (ty, constant) = self.typed_constant()?;
                Operand::Constant(ty, constant)
            }
        })
    }

    /// A reference to a node, or a node written in place.
    pub fn node(&mut self) -> Parsed<NodeId> {
        let (start, metadata) = (self.offset(), &self.cx.metadata);
        if self.peek() == b'!'
            && let Some(number) = self.eat_number::<u32>(1)
        {
            let id = NodeId::from_u32(number.min(NodeId::FIRST_ADDED));
            if !metadata.nodes.contains_key(&id) {
                return fault(start, format!("`!{number}` is not defined; is the file truncated?"));
            }
            return Ok(id);
        }
        let mut ahead = self.cursor;
        ahead.eat_word("distinct");
        ahead.expect(b'!')?;
        let node = if ahead.take_word().is_empty() {
            self.nested(Self::tuple)?
        } else {
            ahead.skip_group()?;
            self.cursor = ahead;
            self.scope.specialized_node(self.since(start))
        };
        Ok(metadata.add(|_| node))
    }

    /// `!kind !node`.
    #[inline]
    pub fn attachment(&mut self) -> Parsed<(&'a str, NodeId)> {
        self.expect(b'!')?;
        let kind = self.take_word();
        if kind.is_empty() {
            return self.expected(format_args!("a kind of metadata"));
        }
        Ok((kind, self.node()?))
    }

    pub fn attach(&mut self, list: AttachmentList<'a>) -> Attachments {
        if list.is_empty() {
            return Attachments::NONE;
        }
        let metadata = &self.cx.metadata;
        *self.known_attachments.entry(list).or_insert_with_key(|list| {
            let kind = |name: &str| match METADATA_KINDS.iter().find(|(known, _)| *known == name) {
                Some((_, kind)) => kind.clone(),
                None => MetadataKind::Other(name.into()),
            };
            metadata.attach(&list.iter().map(|&(name, node)| (kind(name), node)).collect::<SmallVec<[_; 3]>>())
        })
    }
}
