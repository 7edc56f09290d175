//! Source positions for line tables, read from the module's debug metadata.

use riffle_codegen::emit::Code;
use riffle_ir::{Global, Metadata, MetadataKind, NodeId};
use riffle_object::{Line, SourceFile};
use riffle_text::debug::{file_of, number_field, string_field, word_field};
use rustc_hash::FxHashMap;

/// The files that the module's locations have named so far.
pub(super) struct Sources<'a> {
    metadata: &'a Metadata,
    files: Vec<SourceFile>,
    indices: FxHashMap<NodeId, usize>,
}

impl<'a> Sources<'a> {
    pub fn new(metadata: &'a Metadata) -> Sources<'a> {
        let mut sources = Sources { metadata, files: Vec::new(), indices: FxHashMap::default() };
        let mut units = metadata.named.iter().filter(|list| &*list.0 == "llvm.dbg.cu").flat_map(|list| &list.1);
        // Clang describes locations for remarks too, and then asks for no debug information.
        if let Some(&unit) = units.find(|&&unit| word_field(metadata, unit, "emissionKind") != Some("NoDebug")) {
            sources.file(unit);
        }
        sources
    }

    pub fn into_files(self) -> Vec<SourceFile> {
        self.files
    }

    fn file(&mut self, node: NodeId) -> Option<usize> {
        let (metadata, file) = (self.metadata, file_of(self.metadata, node)?);
        let string = |name| string_field(metadata, file, name).unwrap_or_default().into_owned();
        Some(*self.indices.entry(file).or_insert_with(|| {
            self.files.push(SourceFile { directory: string("directory"), name: string("filename") });
            self.files.len() - 1
        }))
    }

    fn line(&mut self, offset: u32, node: NodeId) -> Option<Line> {
        let line = number_field(self.metadata, node, "line").filter(|&line| line != 0)?;
        let column = number_field(self.metadata, node, "column").unwrap_or(0);
        Some(Line { offset, file: self.file(node)?, line, column })
    }

    /// A function's name in the source, and its rows. An instruction without a position continues the row before.
    pub fn describe(&mut self, global: &Global, code: &Code) -> (Option<String>, Vec<Line>) {
        let subprogram = self.metadata.find(global.metadata, &MetadataKind::Debug);
        let (Some(subprogram), false) = (subprogram, self.files.is_empty()) else { return (None, Vec::new()) };
        let mut lines = Vec::from_iter(self.line(0, subprogram));
        let mut previous = 0;
        for &(offset, location) in &code.insts {
            let is_new = location != 0 && std::mem::replace(&mut previous, location) != location;
            if is_new && let Some(line) = self.line(offset, NodeId::from_u32(location - 1)) {
                lines.pop_if(|last| last.offset == offset);
                lines.push(line);
            }
        }
        (
            Some(string_field(self.metadata, subprogram, "name").map_or_else(|| global.name.to_string(), String::from)),
            lines,
        )
    }
}
