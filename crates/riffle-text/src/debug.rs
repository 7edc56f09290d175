//! Reads debug information on demand. The parser keeps those nodes as text, since most are never needed.

use std::borrow::Cow;

use riffle_ir::{Metadata, Node, NodeId};

use crate::parse::Cursor;

/// How many enclosing scopes are searched for a file.
const MAX_SCOPES: usize = 1000;

/// A place in the program's own source.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct SourceLocation<'a> {
    pub file: Cow<'a, str>,
    /// The folder that a relative `file` is in.
    pub directory: Cow<'a, str>,
    /// From 1; 0 if unknown.
    pub line: u32,
    pub column: u32,
}

/// Where a `DILocation`, or any node with a line such as a `DISubprogram`, points.
pub fn source_location(metadata: &Metadata, node: NodeId) -> Option<SourceLocation<'_>> {
    let file = file_of(metadata, node)?;
    Some(SourceLocation {
        file: string_field(metadata, file, "filename")?,
        directory: string_field(metadata, file, "directory").unwrap_or_default(),
        line: number_field(metadata, node, "line").unwrap_or(0),
        column: number_field(metadata, node, "column").unwrap_or(0),
    })
}

/// The `DIFile` of a node, or of the nearest scope around it that has one.
pub fn file_of(metadata: &Metadata, node: NodeId) -> Option<NodeId> {
    let scopes = std::iter::successors(Some(node), |&scope| node_field(metadata, scope, "scope"));
    scopes.take(MAX_SCOPES).find_map(|scope| node_field(metadata, scope, "file"))
}

/// A field such as `scope: !7`.
pub fn node_field(metadata: &Metadata, node: NodeId, name: &str) -> Option<NodeId> {
    field(metadata, node, name).filter(|value| value.peek() == b'!')?.eat_number(1).map(NodeId::from_bits)
}

/// A field such as `line: 7`.
pub fn number_field(metadata: &Metadata, node: NodeId, name: &str) -> Option<u32> {
    field(metadata, node, name)?.eat_number(0)
}

/// A field such as `name: "main"`.
pub fn string_field<'a>(metadata: &'a Metadata, node: NodeId, name: &str) -> Option<Cow<'a, str>> {
    field(metadata, node, name)?.string().ok()
}

/// A field such as `language: DW_LANG_C11`.
pub fn word_field<'a>(metadata: &'a Metadata, node: NodeId, name: &str) -> Option<&'a str> {
    field(metadata, node, name).map(|value| value.word())
}

/// A cursor on the value of a field.
fn field<'a>(metadata: &'a Metadata, node: NodeId, name: &str) -> Option<Cursor<'a>> {
    let Node::Specialized(range) = metadata.node(node)? else { return None };
    let text = &metadata.text[range.clone()];
    let mut cursor = Cursor::new(text, text.find('(')? + 1);
    while !cursor.at_end() {
        if cursor.word() == name {
            cursor.take_word();
            if cursor.eat(b':') {
                return Some(cursor);
            }
        } else {
            cursor.skip_token().ok()?;
        }
    }
    None
}
