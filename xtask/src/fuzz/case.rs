//! A generated function, kept as lines of text that know what they define, so that they can be taken away again.

use std::collections::HashSet;
use std::rc::Rc;

use super::types::Ty;

/// Stands for the function's name in its own text.
pub const NAME: &str = "@NAME";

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
    /// A function that this one may call as `@NAME.callee`.
    pub callee: Option<Box<Case>>,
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

    /// Ends the function, returning a value of a type or nothing.
    pub fn finish(mut self, result: Option<(String, String)>) -> Case {
        let (ty, value) = result.unwrap_or(("void".into(), String::new()));
        self.line(format!("ret {ty} {value}").trim_end().into());
        self.result = ty;
        self.tidied()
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
        let mut used = HashSet::<String>::new();
        let mut is_kept = vec![false; self.lines.len()];
        // A phi may name a value that is defined below it, so one pass is not enough.
        let mut count = usize::MAX;
        while std::mem::replace(&mut count, used.len()) != used.len() {
            for (line, is_kept) in self.lines.iter().zip(&mut is_kept).rev() {
                if !*is_kept && line.name.as_ref().is_none_or(|name| used.contains(name)) {
                    *is_kept = true;
                    let words = line.text.split(|c: char| !(c.is_alphanumeric() || c == '%' || c == '.'));
                    used.extend(words.filter(|word| word.starts_with('%')).map(String::from));
                }
            }
        }
        let mut is_kept = is_kept.into_iter();
        self.lines.retain(|_| is_kept.next() == Some(true));
        self.callee.take_if(|_| !self.lines.iter().any(|line| line.text.contains(NAME)));
        self.params.retain(|(_, name)| used.contains(name) || self.attributes == "noinline");
        self
    }

    pub fn text(&self, name: &str) -> String {
        let params: Vec<String> = self.params.iter().map(|(ty, name)| format!("{ty} {name}")).collect();
        let mut text =
            format!("define {} @{name}({}) {} {{\nentry:\n", self.result, params.join(", "), self.attributes);
        for line in &self.lines {
            let body = line.text.replace(NAME, &format!("@{name}"));
            text += &match &line.name {
                Some(name) => format!("  {name} = {body}\n"),
                None if body.ends_with(':') => format!("{body}\n"),
                None => format!("  {body}\n"),
            };
        }
        text + "}\n" + &self.callee.as_ref().map_or(String::new(), |callee| callee.text(&format!("{name}.callee")))
    }
}
