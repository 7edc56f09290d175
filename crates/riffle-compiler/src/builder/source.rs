//! Names and source lines, for remarks, errors and line tables. A line is kept as the debug information that LLVM has.

use std::sync::Arc;

use riffle_ir::{self as ir, Constant, MetadataKind, Node, NodeId, Operand};
use rustc_hash::FxHashMap;

use super::{FunctionBuilder, Value};

/// The nodes that a module's functions share.
#[derive(Debug, Default)]
pub(super) struct Sources {
    files: FxHashMap<Arc<str>, NodeId>,
    /// The compilation unit, and the type of every function.
    unit: Option<[NodeId; 2]>,
}

/// Where the operations that follow come from.
#[derive(Clone, Debug)]
pub(super) struct Position {
    pub file: Arc<str>,
    pub location: ir::Location,
    /// The function within that file.
    scope: NodeId,
}

impl FunctionBuilder<'_> {
    /// Names a parameter or the result of an operation, for remarks, errors and the module's text. Returns the value.
    pub fn name(&mut self, value: Value, name: &str) -> Value {
        if let Some(id) = self.made(value).filter(|&id| self.func.constant(id).is_none()) {
            self.func.value_names.insert(id, name);
        }
        value
    }

    /// Says that the operations that follow come from this line of a file, from 1. Remarks, errors and line tables give it.
    pub fn source(&mut self, file: &str, line: u32) {
        let scope = match &self.position {
            Some(position) if *position.file == *file => position.scope,
            _ => self.scope_in(file, line),
        };
        let node = add_text(&mut self.builder.module.cx.metadata, format!("!DILocation(line: {line}, scope: {scope})"));
        self.position =
            Some(Position { file: file.into(), location: ir::Location { line, debug: node.into() }, scope });
    }

    fn scope_in(&mut self, name: &str, line: u32) -> NodeId {
        let (sources, cx, symbol) = (&mut self.builder.sources, &mut self.builder.module.cx, self.func.symbol);
        let text = format!("!DIFile(filename: {}, directory: \"\")", quoted(name));
        let file = *sources.files.entry(name.into()).or_insert_with(|| add_text(&mut cx.metadata, text));
        let [unit, ty] = *sources.unit.get_or_insert_with(|| add_unit(&mut cx.metadata, file));
        if let Some(function) = cx.metadata.find(cx[symbol].metadata, &MetadataKind::Debug) {
            return add_text(
                &mut cx.metadata,
                format!("!DILexicalBlockFile(scope: {function}, file: {file}, discriminator: 0)"),
            );
        }
        let name = quoted(&self.callee.name);
        let fields =
            format!("name: {name}, file: {file}, line: {line}, type: {ty}, spFlags: DISPFlagDefinition, unit: {unit}");
        let function = add_text(&mut cx.metadata, format!("distinct !DISubprogram({fields})"));
        cx[symbol].metadata = cx.metadata.attach(&[(MetadataKind::Debug, function)]);
        function
    }
}

fn quoted(text: &str) -> String {
    let escape = |byte: u8| {
        if byte.is_ascii_graphic() && !b"\"\\".contains(&byte) {
            char::from(byte).into()
        } else {
            format!("\\{byte:02X}")
        }
    };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}

fn add(metadata: &mut ir::Metadata, node: Node) -> NodeId {
    let id = NodeId::from_u32(metadata.nodes.len() as u32);
    metadata.nodes.insert(id, node);
    id
}

fn add_text(metadata: &mut ir::Metadata, text: String) -> NodeId {
    let start = metadata.text.len();
    metadata.text += &text;
    add(metadata, Node::Specialized(start..metadata.text.len()))
}

fn add_unit(metadata: &mut ir::Metadata, file: NodeId) -> [NodeId; 2] {
    const WARN_ON_CONFLICT: u128 = 2;
    const VERSION: u128 = 3;
    let unit = format!("distinct !DICompileUnit(language: DW_LANG_C, file: {file}, emissionKind: LineTablesOnly)");
    let (unit, no_types) =
        (add_text(metadata, unit), add(metadata, Node::Tuple { distinct: false, operands: [].into() }));
    let [behaviour, version] =
        [WARN_ON_CONFLICT, VERSION].map(|number| Operand::Constant(ir::Type::I32, Constant::Bits(number)));
    let operands = [behaviour, Operand::String("Debug Info Version".into()), version].into();
    let flag = add(metadata, Node::Tuple { distinct: false, operands });
    metadata.named.extend([("llvm.dbg.cu".into(), vec![unit]), ("llvm.module.flags".into(), vec![flag])]);
    [unit, add_text(metadata, format!("!DISubroutineType(types: {no_types})"))]
}
