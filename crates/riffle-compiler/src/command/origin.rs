//! From a line of the IR that clang made to its place in the C source.
//!
//! Errors name lines of IR text, which may be text that Riffle cannot parse. So this works on the text, and relies on
//! the way that LLVM prints it: one instruction or node to a line, and a function from `define` to a lone `}`.
//!
//! Debug information makes every compilation slower, so without `-g` it is asked for only after an error. It changes
//! no instruction, so the nth line of a function is the same in both texts.

use std::ops::Range;

use crate::cc::FrontEnd;

/// How many enclosing scopes are searched for a file or a function.
const MAX_SCOPES: usize = 1000;

/// As much as is known of where something came from.
#[derive(Default)]
pub struct Origin {
    /// The function or variable, by its name in the source if that is known.
    pub owner: Option<String>,
    pub place: Option<Place>,
}

impl Origin {
    /// A message, after the name of the function that it is about.
    pub fn introduce(&self, message: &str) -> String {
        self.owner.as_ref().map_or_else(|| message.to_owned(), |owner| format!("in `{owner}`: {message}"))
    }
}

pub struct Place {
    pub file: String,
    pub line: usize,
    /// In bytes, from 1; 0 if unknown.
    pub column: usize,
}

/// The origin of a line of `text`, which `front_end` made. Lines count from 1.
pub fn of(text: &str, line: u32, front_end: &FrontEnd) -> Origin {
    let ir = Lines::of(text);
    let Some(index) = ir.index_of(line).map(|index| ir.first_use(index)) else { return Origin::default() };
    let function = ir.function_around(index);
    let head = function.as_ref().map_or(index, |function| function.start);
    let Some(symbol) = symbol_on(ir.0[head]) else { return Origin::default() };
    let unplaced = || Origin { owner: Some(symbol.trim_matches(['@', '"']).to_owned()), place: None };
    if let Some(origin) = ir.origin(head, index) {
        return origin;
    }
    // Line tables say nothing of variables, and anything more adds lines to functions.
    let kind = if function.is_some() { "line-tables-only" } else { "limited" };
    let Some(text) = front_end.with_debug_information(kind) else { return unplaced() };
    let again = Lines::of(&text);
    let new_head = again.0.iter().position(|line| symbol_on(line) == Some(symbol));
    new_head.and_then(|new_head| again.origin(new_head, new_head + index - head)).unwrap_or_else(unplaced)
}

/// The text with the function around this line reduced to `unreachable`, and all other lines where they were. There
/// is none if the line is in no function, or in one that is already empty.
pub fn without_body_around(text: &str, line: u32) -> Option<String> {
    const EMPTY_BODY: &str = "unreachable";
    let mut ir = Lines::of(text);
    let function = ir.function_around(ir.index_of(line)?)?;
    let (first, rest) = ir.0[function.start + 1..function.end].split_first_mut()?;
    if *first == EMPTY_BODY {
        return None;
    }
    *first = EMPTY_BODY;
    rest.fill("");
    Some(ir.0.join("\n"))
}

struct Lines<'a>(Vec<&'a str>);

impl<'a> Lines<'a> {
    fn of(text: &'a str) -> Self {
        Lines(text.lines().collect())
    }

    fn index_of(&self, line: u32) -> Option<usize> {
        (line as usize).checked_sub(1).filter(|&index| index < self.0.len())
    }

    /// The lines from `define` up to the closing brace.
    fn function_around(&self, index: usize) -> Option<Range<usize>> {
        let start = self.0[..=index].iter().rposition(|line| line.starts_with("define "))?;
        let end = start + self.0[start..].iter().position(|line| *line == "}")?;
        if index <= end { Some(start..end) } else { None }
    }

    /// A declaration has no place of its own, so its first use stands for it.
    fn first_use(&self, index: usize) -> usize {
        let line = self.0[index];
        let is_declaration = line.starts_with("declare ") || line.contains(" = external ");
        let Some(symbol) = symbol_on(line) else { return index };
        let uses = |line: &&str| {
            line.starts_with(' ') && line.split(symbol).skip(1).any(|after| after.starts_with(['(', ',', ')', ' ']))
        };
        if is_declaration { self.0.iter().position(uses).unwrap_or(index) } else { index }
    }

    /// For the line `index` of the function or variable that starts at `head`.
    fn origin(&self, head: usize, index: usize) -> Option<Origin> {
        let attached = |line: &str| self.node(line.rsplit_once("!dbg ")?.1);
        let mut owner = attached(self.0[head])?;
        if let Some(variable) = self.node_field(owner, "var") {
            owner = variable;
        }
        let own = self.0.get(index).and_then(|line| attached(line));
        let node = own.filter(|node| number_field(node, "line") != 0).unwrap_or(owner);
        let scopes = std::iter::successors(Some(node), |scope| self.node_field(scope, "scope"));
        let file = scopes.take(MAX_SCOPES).find_map(|scope| self.node_field(scope, "file"))?;
        let (line, column) = (number_field(node, "line"), number_field(node, "column"));
        // Clang moves whatever a file's path shares with the current folder into `directory`.
        let (name, directory) = (string_field(file, "filename")?, string_field(file, "directory").unwrap_or_default());
        let is_here = std::env::current_dir().is_ok_and(|here| here == std::path::Path::new(&directory));
        let file = if is_here { name } else { std::path::Path::new(&directory).join(name).display().to_string() };
        let place = if line == 0 { None } else { Some(Place { file, line, column }) };
        Some(Origin { owner: string_field(owner, "name"), place })
    }

    /// The definition of the node that `reference` starts with, as in `!12, …`.
    fn node(&self, reference: &str) -> Option<&'a str> {
        let start = format!("!{} = ", digits(reference.strip_prefix('!')?));
        self.0.iter().rev().find_map(|line| line.strip_prefix(&start))
    }

    fn node_field(&self, node: &str, name: &str) -> Option<&'a str> {
        self.node(field(node, name)?)
    }
}

/// The function or variable that a line defines or declares, with its `@`.
fn symbol_on(line: &str) -> Option<&str> {
    if !["define ", "declare ", "@"].iter().any(|start| line.starts_with(start)) {
        return None;
    }
    let symbol = &line[line.find('@')?..];
    let end = match symbol.strip_prefix("@\"") {
        Some(quoted) => quoted.find('"')? + "@\"\"".len(),
        None => symbol.find(['(', ' '])?,
    };
    Some(&symbol[..end])
}

/// The text of a node from the value of a field onwards.
fn field<'a>(node: &'a str, name: &str) -> Option<&'a str> {
    let (_, value) = node.split_once(&format!("({name}: ")).or_else(|| node.split_once(&format!(", {name}: ")))?;
    Some(value)
}

fn number_field(node: &str, name: &str) -> usize {
    field(node, name).and_then(|value| digits(value).parse().ok()).unwrap_or(0)
}

/// LLVM writes a backslash as two, and any other byte that needs it as a backslash and two hexadecimal digits.
fn string_field(node: &str, name: &str) -> Option<String> {
    let escaped = field(node, name)?.split('"').nth(1)?.replace("\\\\", "\\5C");
    let mut pieces = escaped.split('\\');
    let mut bytes = pieces.next()?.as_bytes().to_vec();
    for piece in pieces {
        let (code, rest) = piece.split_at_checked(2)?;
        bytes.push(u8::from_str_radix(code, 16).ok()?);
        bytes.extend(rest.as_bytes());
    }
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

fn digits(text: &str) -> &str {
    text.split(|letter: char| !letter.is_ascii_digit()).next().unwrap_or_default()
}
