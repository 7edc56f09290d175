//! A generated function, kept as lines of text that know what they define, so that they can be taken away again.

use std::collections::HashSet;
use std::rc::Rc;

use fastrand::Rng;

use super::types::Ty;

/// Stands for the function's name in its own text.
pub const NAME: &str = "@NAME";

/// The functions of the C library that a case may call.
const LIBRARY: &str = "declare i64 @strlen(ptr)\ndeclare i32 @strcmp(ptr, ptr)\ndeclare i32 @strncmp(ptr, ptr, i64)\n\
    declare ptr @strchr(ptr, i32)\ndeclare ptr @strrchr(ptr, i32)\n";

/// Bytes that any function may read. The interpreter fills every variable for each run, so a batch shares these.
const SHARED_CONSTANTS: [(&str, usize); 2] = [("@short.table", 16), ("@long.table", 208)];

/// The text of some cases, with the declarations that they need.
pub fn module(text: &str) -> String {
    let mut module = if text.contains("@str") { LIBRARY.to_owned() } else { String::new() };
    for (name, length) in SHARED_CONSTANTS.into_iter().filter(|(name, _)| text.contains(name)) {
        let bytes = String::from_iter((0..length).map(|index| format!("\\{:02x}", (index * 157 + 41) % 251)));
        module += &format!("{name} = internal constant [{length} x i8] c\"{bytes}\"\n");
    }
    module + text
}

#[derive(Clone)]
pub struct Line {
    /// The result's name, with its `%`.
    name: Option<String>,
    /// The type of the parameter that could stand in for the result.
    stand_in: Option<Ty>,
    text: String,
    /// Whether the function stays valid without it.
    pub is_optional: bool,
}

#[derive(Clone, Default)]
pub struct Case {
    /// Each parameter's type with its attributes, and its name.
    params: Vec<(String, String)>,
    lines: Vec<Line>,
    result: String,
    pub attributes: &'static str,
    /// Definitions of variables, whose names start with `@NAME`.
    pub globals: String,
    /// A function that this one may call as `@NAME.callee`.
    pub callee: Option<Box<Case>>,
    /// Whether clang compiles it, and Riffle only sees its body.
    pub is_foreign: bool,
    pub is_variadic: bool,
    /// Makes smaller functions of the same kind, where taking lines away would not.
    pub simpler: Option<Rc<dyn Fn() -> Vec<Case>>>,
    names: usize,
}

impl Case {
    /// A name that nothing has yet, without a `%`.
    pub fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    pub fn param(&mut self, ty: impl ToString) -> String {
        let name = format!("%{}", self.fresh("p"));
        self.params.push((ty.to_string(), name.clone()));
        name
    }

    pub fn param_count(&self) -> usize {
        self.params.len()
    }

    /// Adds an instruction that reduction may replace by a parameter.
    pub fn value(&mut self, ty: Ty, text: String) -> String {
        let name = format!("%{}", self.fresh("v"));
        self.lines.push(Line { name: Some(name.clone()), stand_in: Some(ty), text, is_optional: true });
        name
    }

    /// Adds an instruction that stays for as long as it is used.
    pub fn fixed(&mut self, text: String) -> String {
        let name = format!("%{}", self.fresh("v"));
        self.named(&name, text);
        name
    }

    pub fn named(&mut self, name: &str, text: String) {
        self.lines.push(Line { name: Some(name.into()), stand_in: None, text, is_optional: false });
    }

    /// Adds a label, or an instruction without a result.
    pub fn line(&mut self, text: String) {
        let is_optional = text.starts_with("store") || text.starts_with("call");
        self.lines.push(Line { name: None, stand_in: None, text, is_optional });
    }

    /// Adds a store that reduction must leave.
    pub fn essential(&mut self, text: String) {
        self.lines.push(Line { name: None, stand_in: None, text, is_optional: false });
    }

    /// Puts the lines of another case before its own.
    pub fn prepend(&mut self, head: Case) {
        self.lines.splice(..0, head.lines);
    }

    /// Puts the lines that `write` adds at a position, in place of the end.
    pub fn insert(&mut self, position: usize, write: impl FnOnce(&mut Case)) {
        let end = self.lines.len();
        write(self);
        self.lines[position..].rotate_left(end - position);
    }

    /// Ends the function, returning a value of a type or nothing.
    pub fn finish(mut self, result: Option<(String, String)>) -> Case {
        let (ty, value) = result.unwrap_or(("void".into(), String::new()));
        self.line(format!("ret {ty} {value}").trim_end().into());
        self.result = ty;
        self.tidied()
    }

    /// Some result so far, with its type.
    pub fn any_value(&self, rng: &mut Rng) -> Option<(Ty, String)> {
        rng.choice(self.lines.iter().filter_map(|line| line.stand_in.zip(line.name.clone())).collect::<Vec<_>>())
    }

    /// The results that an instruction may follow, each with its position and type.
    pub fn results(&self) -> impl Iterator<Item = (usize, Ty, String)> {
        let plain = self.lines.iter().enumerate().filter(|(_, line)| !line.text.starts_with("phi"));
        plain.filter_map(|(position, line)| Some((position, line.stand_in?, line.name.clone()?)))
    }

    pub fn lines(&self) -> &[Line] {
        &self.lines
    }

    /// The function without the optional lines at these positions.
    pub fn without(&self, positions: &[usize]) -> Case {
        let mut case = self.clone();
        for &position in positions.iter().rev() {
            let line = case.lines.remove(position);
            case.params.extend(line.stand_in.map(|ty| ty.to_string()).zip(line.name));
        }
        case.tidied()
    }

    /// Removes the results that nothing uses, but for the parameters of a callee.
    fn tidied(mut self) -> Case {
        let mut used = HashSet::<&str>::new();
        let mut is_kept = vec![false; self.lines.len()];
        // A phi may name a value that is defined below it, so one pass is not enough.
        let mut count = usize::MAX;
        while std::mem::replace(&mut count, used.len()) != used.len() {
            for (line, is_kept) in self.lines.iter().zip(&mut is_kept).rev() {
                if !*is_kept && line.name.as_ref().is_none_or(|name| used.contains(name.as_str())) {
                    *is_kept = true;
                    let words = line.text.split(|c: char| !(c.is_alphanumeric() || c == '%' || c == '.'));
                    used.extend(words.filter(|word| word.starts_with('%')));
                }
            }
        }
        self.params.retain(|(_, name)| used.contains(name.as_str()) || self.attributes == "noinline");
        let mut is_kept = is_kept.into_iter();
        self.lines.retain(|_| is_kept.next() == Some(true));
        self.callee.take_if(|_| !self.lines.iter().any(|line| line.text.contains(NAME)));
        self
    }

    /// The function and its callees, for Riffle.
    pub fn text(&self, name: &str) -> String {
        let callees = self.callee.as_ref().map(|callee| callee.text(&format!("{name}.callee")));
        self.definition(name, if self.is_foreign { "available_externally " } else { "" }) + &callees.unwrap_or_default()
    }

    /// Those of them that are foreign, for clang.
    pub fn foreign_text(&self, name: &str) -> String {
        let own = if self.is_foreign { self.definition(name, "") } else { String::new() };
        let Some(callee) = &self.callee else { return own };
        let name = format!("{name}.callee");
        let is_imported = self.is_foreign && !callee.is_foreign;
        let declaration = if is_imported { format!("declare {}\n", callee.head(&name)) } else { String::new() };
        own + &declaration + &callee.foreign_text(&name)
    }

    /// The type that a call of the function states.
    pub fn function_type(&self) -> String {
        let types = self.params.iter().map(|(ty, _)| ty.trim_end_matches(" noalias"));
        let types = types.map(|ty| ty.trim_end_matches(" zeroext").trim_end_matches(" signext"));
        format!("{} ({})", self.result, self.listed(types.map(String::from)))
    }

    fn head(&self, name: &str) -> String {
        format!("{} @{name}({})", self.result, self.listed(self.params.iter().map(|(ty, name)| format!("{ty} {name}"))))
    }

    fn listed(&self, params: impl Iterator<Item = String>) -> String {
        params.chain(self.is_variadic.then(|| "...".into())).collect::<Vec<_>>().join(", ")
    }

    fn definition(&self, name: &str, linkage: &str) -> String {
        let mut text = self.globals.replace(NAME, &format!("@{name}"));
        text += &format!("define {linkage}{} {} {{\nentry:\n", self.head(name), self.attributes);
        for line in &self.lines {
            let body = line.text.replace(NAME, &format!("@{name}"));
            text += &match &line.name {
                Some(name) => format!("  {name} = {body}\n"),
                None if body.ends_with(':') => format!("{body}\n"),
                None => format!("  {body}\n"),
            };
        }
        text + "}\n"
    }
}
