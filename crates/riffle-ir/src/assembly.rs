//! Inline assembly: a template of text, and the constraints that say where it wants each operand.
//!
//! The IR knows the structure of a constraint list. What its letters mean is for a target to say. This statement has
//! one output, one input that shares the output's register, one other input, and a clobber:
//!
//! ```llvm
//! %sum = call i64 asm "adds $0, $0, $2", "=r,0,rI,~{cc}"(i64 %a, i64 %b)
//! ```
//!
//! `asm goto` is an ordinary instruction here, so that no pass has to know another terminator. Its result is a struct
//! of its outputs and its *exit*, an `i32` that is 0 if it fell through and N if it jumped to its Nth label. The reader
//! follows it with a `switch` on the exit.

use std::fmt;

use crate::{Aggregate, Signature, Type, Types};

/// The most operands, labels and clobbers of one statement, together.
const MOST_CONSTRAINTS: usize = 200;

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Assembly {
    /// In LLVM's spelling: `$0` or `${0:w}` is an operand, and `$$` a dollar sign.
    pub template: Box<str>,
    /// The outputs, the inputs and then the labels, as the template numbers them.
    pub operands: Vec<AsmOperand>,
    /// The names of the registers that it changes, and `cc` or `memory`.
    pub clobbers: Vec<Box<str>>,
    pub side_effects: bool,
    /// The template is in Intel's syntax, and not in AT&T's.
    pub is_intel: bool,
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct AsmOperand {
    pub role: AsmRole,
    /// The places that will do, such as `r`, `rI` or `{x8}`. A `|` separates alternatives for the whole statement.
    pub codes: Box<str>,
    /// The call passes the operand's address, and not its value.
    pub is_indirect: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum AsmRole {
    /// If `early`, it is written before the last input is read, and may share a register with none that is not tied.
    Output {
        early: bool,
    },
    Input,
    /// An input that is in the same place as the output of this number.
    Tied(usize),
    Label,
}

/// Where the IR has an operand's value.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum AsmSource {
    /// This argument of the call.
    Argument(usize),
    /// This one of its results.
    Result(usize),
    /// Nowhere: it is the label with this exit.
    Exit(u32),
}

/// A run of a template.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum AsmPiece<'a> {
    Text(&'a str),
    Operand {
        number: usize,
        modifier: Option<char>,
    },
    /// `${:uid}`, which C spells `%=`: a number that no other copy of the statement has.
    Unique,
    /// `${:private}`: what starts a label that the assembler keeps to itself.
    PrivatePrefix,
    /// `${:comment}`.
    CommentStart,
}

/// A `module asm` entry.
#[derive(Clone, Debug)]
pub struct ModuleAssembly {
    pub text: Box<str>,
    /// Where it is in the IR text.
    pub line: u32,
}

impl ModuleAssembly {
    pub fn contains(&self, word: &str) -> bool {
        self.text.contains(word)
    }

    /// Whether any of these entries is more than comments, which may run on from one to the next.
    pub fn has_code(entries: &[ModuleAssembly]) -> bool {
        !asm_statements(&entries.iter().flat_map(|entry| [&*entry.text, "\n"]).collect::<String>()).is_empty()
    }
}

impl AsmOperand {
    pub fn is_output(&self) -> bool {
        matches!(self.role, AsmRole::Output { .. })
    }

    fn parse(constraint: &str) -> AsmOperand {
        let codes = constraint.trim_start_matches(['=', '!', '&', '*', '%']);
        let marks = &constraint[..constraint.len() - codes.len()];
        let first_alternative = codes.split('|').next().unwrap_or_default();
        let digits = first_alternative.trim_matches(|letter: char| letter.is_ascii_alphabetic());
        let role = match digits.parse() {
            _ if marks.starts_with('=') => AsmRole::Output { early: marks.contains('&') },
            _ if marks.starts_with('!') => AsmRole::Label,
            Ok(output) => AsmRole::Tied(output),
            Err(_) => AsmRole::Input,
        };
        AsmOperand { role, codes: codes.into(), is_indirect: marks.contains('*') }
    }
}

impl Assembly {
    pub fn new(template: Box<str>, constraints: &str, side_effects: bool) -> Assembly {
        let (mut operands, mut clobbers) = (Vec::new(), Vec::new());
        for constraint in constraints.split(',').filter(|constraint| !constraint.is_empty()) {
            match constraint.strip_prefix('~') {
                Some(name) => clobbers.push(name.trim_matches(['{', '}']).into()),
                None => operands.push(AsmOperand::parse(constraint)),
            }
        }
        Assembly { template, operands, clobbers, side_effects, is_intel: false }
    }

    /// The constraint list, as [`Assembly::new`] reads it.
    pub fn constraints(&self) -> String {
        let clobbers = self.clobbers.iter().map(|name| format!("~{{{name}}}"));
        self.operands.iter().map(AsmOperand::to_string).chain(clobbers).collect::<Vec<_>>().join(",")
    }

    /// Each operand, with where the IR has its value.
    pub fn sources(&self) -> impl Iterator<Item = (&AsmOperand, AsmSource)> {
        let (mut arguments, mut results, mut exits) = (0, 0, 0);
        self.operands.iter().map(move |operand| {
            let source = if operand.role == AsmRole::Label {
                exits += 1;
                AsmSource::Exit(exits)
            } else if operand.is_output() && !operand.is_indirect {
                results += 1;
                AsmSource::Result(results - 1)
            } else {
                arguments += 1;
                AsmSource::Argument(arguments - 1)
            };
            (operand, source)
        })
    }

    pub fn label_count(&self) -> usize {
        self.operands.iter().filter(|operand| operand.role == AsmRole::Label).count()
    }

    /// How many of its outputs the call returns.
    pub fn result_count(&self) -> usize {
        self.sources().filter(|(_, source)| matches!(source, AsmSource::Result(_))).count()
    }

    /// The type of each output that a call of type `ty` returns, and then that of its exit, if it has labels.
    pub fn result_types(&self, ty: Type, types: &Types) -> Vec<Type> {
        let is_tuple = self.result_count() > 1 || self.label_count() > 0;
        match types.aggregate(ty) {
            Some(Aggregate::Struct { fields, .. }) if is_tuple => fields.to_vec(),
            _ if ty == Type::VOID => Vec::new(),
            _ => vec![ty],
        }
    }

    /// The template's text and operands in order, or what is wrong with it.
    pub fn pieces(&self) -> Result<Vec<AsmPiece<'_>>, String> {
        let (mut pieces, mut rest) = (Vec::new(), &*self.template);
        // `$(a$|b$)` has a text for each dialect of an assembler, AT&T's and then Intel's.
        let mut is_other_dialect = false;
        while !rest.is_empty() {
            let (piece, after) = match rest.strip_prefix('$') {
                None => {
                    let (text, after) = rest.split_at(rest.find('$').unwrap_or(rest.len()));
                    (AsmPiece::Text(text), after)
                }
                Some(escape) if escape.starts_with(['(', '|', ')']) => {
                    is_other_dialect = !escape.starts_with(')') && escape.starts_with('|') != self.is_intel;
                    rest = &escape[1..];
                    continue;
                }
                Some(escape) => self.escaped_piece(escape).ok_or_else(|| {
                    let word = rest.split([' ', ',', '\t', '\n']).next().unwrap_or(rest);
                    format!("`{word}` is no operand of this inline assembly")
                })?,
            };
            if !is_other_dialect {
                pieces.push(piece);
            }
            rest = after;
        }
        Ok(pieces)
    }

    /// The piece that follows a `$`, and the text after it.
    fn escaped_piece<'a>(&self, text: &'a str) -> Option<(AsmPiece<'a>, &'a str)> {
        if let Some(after) = text.strip_prefix('$') {
            return Some((AsmPiece::Text("$"), after));
        }
        let (name, after) = match text.strip_prefix('{') {
            Some(braced) => braced.split_once('}')?,
            None => text.split_at(text.bytes().take_while(u8::is_ascii_digit).count()),
        };
        let piece = match name.split_once(':').unwrap_or((name, "")) {
            ("", "uid") => AsmPiece::Unique,
            ("", "private") => AsmPiece::PrivatePrefix,
            ("", "comment") => AsmPiece::CommentStart,
            (number, modifier) if modifier.len() <= 1 => {
                let number = number.parse().ok().filter(|&number| number < self.operands.len())?;
                AsmPiece::Operand { number, modifier: modifier.chars().next() }
            }
            _ => return None,
        };
        Some((piece, after))
    }

    /// Whether the template has nothing but blanks and comments, so that no assembler need see it.
    pub fn is_blank(&self) -> bool {
        asm_statements(&self.template.replace("${:comment}", "//")).is_empty()
    }

    /// Whether a second copy of the template would define a label or a macro again.
    pub fn defines_names(&self) -> bool {
        asm_statements(&self.template.replace("${:uid}", "$")).iter().any(|statement| {
            let label = statement.split_once(':').map_or("", |(label, _)| label.trim_end());
            let is_name = label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._".contains(&byte));
            is_name && !label.bytes().all(|byte| byte.is_ascii_digit()) || statement.starts_with(".macro")
        })
    }

    /// Checks the constraints against each other, against the template, and against the call's signature.
    pub fn check(&self, signature: &Signature, types: &Types) -> Result<(), String> {
        let broken = |rule: &str| Err(format!("{rule} of this inline assembly"));
        if self.operands.len() + self.clobbers.len() > MOST_CONSTRAINTS {
            return Err(format!("inline assembly is limited to {MOST_CONSTRAINTS} operands and clobbers"));
        }
        let results = self.result_types(signature.result.ty, types);
        let has_exit = self.label_count() > 0;
        if results.len() != self.result_count() + usize::from(has_exit)
            || has_exit && results.last() != Some(&Type::I32)
        {
            return broken("the call's type does not match the outputs");
        }
        let mut arguments = signature.params.iter();
        for (number, (operand, source)) in self.sources().enumerate() {
            if let AsmRole::Tied(output) = operand.role {
                let is_taken = self.operands[..number].iter().any(|other| other.role == operand.role);
                if is_taken || output > number || !self.operands[output].is_output() {
                    return broken("an input is tied to no output, or to one that has an input already,");
                }
            }
            if matches!(source, AsmSource::Argument(_))
                && arguments.next().is_none_or(|param| operand.is_indirect && param.ty != Type::PTR)
            {
                return broken("the call's arguments do not match the operands");
            }
        }
        if arguments.next().is_some() {
            return broken("the call has more arguments than there are operands");
        }
        self.pieces().map(drop)
    }
}

impl fmt::Display for AsmOperand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (role, early) = match self.role {
            AsmRole::Output { early } => ("=", early),
            AsmRole::Label => ("!", false),
            AsmRole::Input | AsmRole::Tied(_) => ("", false),
        };
        write!(f, "{role}{}{}{}", if self.is_indirect { "*" } else { "" }, if early { "&" } else { "" }, self.codes)
    }
}

/// The statements of assembly text, without its comments. A newline or a `;` ends one.
pub fn asm_statements(mut text: &str) -> Vec<String> {
    let (mut statements, mut current) = (Vec::new(), String::new());
    let mut finish = |current: &mut String| {
        if !current.trim().is_empty() {
            statements.push(current.trim().to_owned());
        }
        current.clear();
    };
    while let Some(first) = text.chars().next() {
        let length = if text.starts_with("//") || first == '#' && current.trim_start().is_empty() {
            text.find('\n').unwrap_or(text.len())
        } else if let Some(comment) = text.strip_prefix("/*") {
            comment.find("*/").map_or(text.len(), |end| end + 4)
        } else if first == '\n' || first == ';' {
            finish(&mut current);
            1
        } else {
            let length =
                if first == '"' { text[1..].find(['"', '\n']).map_or(1, |end| end + 2) } else { first.len_utf8() };
            current += &text[..length];
            length
        };
        text = &text[length..];
    }
    finish(&mut current);
    statements
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assembly(template: &str, constraints: &str) -> Assembly {
        Assembly::new(template.into(), constraints, true)
    }

    #[test]
    fn constraints_are_printed_as_they_were_read() {
        let list = "=&r,=*m,={@cceq},0,rI,*Q,{x8},!i,~{cc},~{v31}";
        let read = assembly("", list);
        assert_eq!(read.constraints(), list);
        let sources: Vec<_> = read.sources().map(|(_, source)| source).collect();
        use AsmSource::{Argument, Exit, Result};
        let expected = [Result(0), Argument(0), Result(1), Argument(1), Argument(2), Argument(3), Argument(4), Exit(1)];
        assert_eq!(sources, expected);
        assert_eq!([read.operands[3].role, read.operands[6].role], [AsmRole::Tied(0), AsmRole::Input]);
    }

    #[test]
    fn a_template_is_cut_at_its_operands() {
        use AsmPiece::{Operand, Text, Unique};
        let read = assembly("a$(b$|c$)${1:w}$$$0${:uid}", "r,r");
        let [first, second] = [(0, None), (1, Some('w'))].map(|(number, modifier)| Operand { number, modifier });
        assert_eq!(read.pieces().unwrap(), [Text("a"), Text("b"), second, Text("$"), first, Unique]);
        assert_eq!(assembly("mov $2, $0", "r,r").pieces().unwrap_err(), "`$2` is no operand of this inline assembly");
    }

    #[test]
    fn comments_are_no_statements() {
        assert!(assembly(" # one\n\t// two; nop\n/* three\nnop */ ; ${:comment} four", "").is_blank());
        assert_eq!(asm_statements("mov x0, #1; .ascii \"//;\" // end"), ["mov x0, #1", ".ascii \"//;\""]);
    }

    #[test]
    fn only_named_labels_and_macros_forbid_a_copy() {
        let defines = |template| assembly(template, "r").defines_names();
        assert!(defines("again: b again") && defines(".macro m\n.endm"));
        assert!(!defines("1: b 1b") && !defines(".L${:uid}: nop") && !defines("add ${0:x}, x1, :lo12:table"));
    }
}
