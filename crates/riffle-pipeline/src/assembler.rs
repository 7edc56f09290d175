//! Clang's assembler, which makes the object of a module that has inline or module-level assembly.

use std::ffi::OsString;

use riffle_object::AssemblyText;

use crate::tools::{self, Tool};
use crate::{Error, Warning};

/// How to run the assembler.
#[derive(Clone, Debug, Default)]
pub struct Assembler {
    /// More flags for clang's driver, such as `-Wa,--fatal-warnings`.
    pub arguments: Vec<OsString>,
}

impl Assembler {
    /// Returns the object and the assembler's warnings. Each message has the IR line of the text that it is about.
    pub(crate) fn run(&self, triple: &str, source: &AssemblyText) -> Result<(Vec<u8>, Vec<Warning>), Error> {
        let mut clang = Tool::Clang.command().map_err(|error| Error::new(format!("assembly needs clang: {error}")))?;
        clang.arg(format!("--target={triple}")).args(["-fdebug-default-version=4", "-Qunused-arguments"]);
        clang.args(&self.arguments).args(["-c", "-x", "assembler", "-", "-o", "-"]);
        let output = tools::finish(&mut clang, source.text.as_bytes())?;
        let printed = String::from_utf8_lossy(&output.stderr);
        let (errors, warnings): (Vec<_>, Vec<_>) = messages(&printed, source).into_iter().partition(|one| one.is_error);
        if output.status.success() {
            let warning = |Message { text, line, .. }| Warning { kind: "inline-asm", message: text, line };
            return Ok((output.stdout, warnings.into_iter().map(warning).collect()));
        }
        Err(match errors.first() {
            Some(Message { text, line, .. }) => Error::new(format!("the assembler: {text}")).at(*line),
            None => Error::new(format!("the assembler failed: {}\n{printed}", output.status)),
        })
    }
}

struct Message {
    is_error: bool,
    text: String,
    /// In the IR; 0 if it is about no pasted text.
    line: u32,
}

/// Reads messages of the form `<stdin>:7:2: error: cause`, each of which quotes its statement on the next line. One
/// about a macro's expansion gets its place from a note after it.
fn messages(printed: &str, source: &AssemblyText) -> Vec<Message> {
    let mut found: Vec<Message> = Vec::new();
    let lines: Vec<&str> = printed.lines().collect();
    for (index, line) in lines.iter().enumerate() {
        let Some((place, rest)) = line.split_once(": ") else { continue };
        let Some((kind @ ("error" | "warning" | "note"), cause)) = rest.split_once(": ") else { continue };
        if kind != "note" {
            let text = match lines.get(index + 1..index + 3) {
                Some([quoted, caret]) if caret.contains('^') => format!("{cause}, in `{}`", quoted.trim()),
                _ => cause.to_owned(),
            };
            found.push(Message { is_error: kind == "error", text, line: 0 });
        }
        let number = place.strip_prefix("<stdin>:").and_then(|place| place.split(':').next()?.parse().ok());
        if let Some(last @ Message { line: 0, .. }) = found.last_mut() {
            last.line = number.and_then(|number| source.origin(number)).unwrap_or(0);
        }
    }
    found
}
