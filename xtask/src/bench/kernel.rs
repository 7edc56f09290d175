//! A C kernel, and the calls that its header asks for.
//!
//! ```c
//! // call: gray(u8[3*n], u8[n], n)
//! // flags: -ffast-math
//! ```
//!
//! `T[COUNT]` is a buffer of random elements, `T[COUNT]{LOW..HIGH}` one of whole numbers in a range, and
//! `NAME:T[COUNT]` names a buffer so that `NAME+K` can overlap it. Any other argument is passed as written.

use std::fs;
use std::path::{Path, PathBuf};

use crate::Result;

#[derive(PartialEq, Debug)]
pub struct Buffer {
    pub name: Option<String>,
    pub is_float: bool,
    pub bits: u32,
    /// These are C expressions, in which `n` is the size of the run.
    pub count: String,
    pub range: Option<(String, String)>,
}

#[derive(PartialEq, Debug)]
pub enum Argument {
    Buffer(Buffer),
    Text(String),
}

pub struct Kernel {
    pub path: PathBuf,
    /// The function's name, which is the file's.
    pub name: String,
    /// The name of the file's folder.
    pub group: String,
    pub flags: Vec<String>,
    /// It has the line `// only: aarch64`.
    pub is_only_for_arm: bool,
    /// Each is checked, and the first is timed. A whole program has none.
    pub calls: Vec<Vec<Argument>>,
    pub returns: bool,
}

impl Argument {
    fn parse(text: &str) -> Argument {
        Buffer::parse(text).map_or_else(|| Argument::Text(text.into()), Argument::Buffer)
    }

    pub fn is_float(&self) -> bool {
        matches!(self, Argument::Text(text) if text.contains('.') && text.trim_end_matches('f').parse::<f64>().is_ok())
    }
}

impl Buffer {
    fn parse(text: &str) -> Option<Buffer> {
        let (head, rest) = text.split_once('[')?;
        let (name, element) = head.split_once(':').map_or((None, head), |(name, element)| (Some(name.into()), element));
        let bits =
            element.strip_prefix(['i', 'u', 'f'])?.parse().ok().filter(|bits| matches!(bits, 8 | 16 | 32 | 64))?;
        let (count, range) = match rest.rsplit_once(']')? {
            (count, "") => (count, None),
            (count, range) => (count, Some(range.strip_prefix('{')?.strip_suffix('}')?.split_once("..")?)),
        };
        let range = range.map(|(low, high)| (low.into(), high.into()));
        Some(Buffer { name, is_float: element.starts_with('f'), bits, count: count.into(), range })
    }
}

impl Kernel {
    fn read(path: PathBuf) -> Result<Kernel> {
        let source = fs::read_to_string(&path).map_err(|error| format!("{}: {error}", path.display()))?;
        let text = |part: Option<&std::ffi::OsStr>| part.unwrap_or_default().to_string_lossy().into_owned();
        let (name, group) = (text(path.file_stem()), text(path.parent().and_then(Path::file_name)));
        let header = |key| source.lines().filter_map(move |line| line.strip_prefix(key)).map(str::trim);
        let call = |line: &str| {
            let list = line.strip_prefix(&name).and_then(|rest| rest.strip_prefix('(')?.strip_suffix(')'));
            let list = list.ok_or(format!("{}: `{line}` is no call of `{name}`", path.display()))?;
            Ok(list.split(',').map(str::trim).map(Argument::parse).collect())
        };
        let calls = header("// call:").map(call).collect::<Result<_>>()?;
        let is_only_for_arm = header("// only:").any(|name| name.trim() == "aarch64");
        let flags = header("// flags:").flat_map(str::split_whitespace).map(String::from).collect();
        let returns = !source.lines().any(|line| line.starts_with(&format!("void {name}(")));
        Ok(Kernel { path, name, group, flags, is_only_for_arm, calls, returns })
    }

    /// The C and C++ files at or below these paths, in order.
    pub fn find(paths: &[PathBuf]) -> Result<Vec<Kernel>> {
        let (mut files, mut pending) = (Vec::new(), paths.to_vec());
        while let Some(path) = pending.pop() {
            let path = path.canonicalize().map_err(|error| format!("{}: {error}", path.display()))?;
            if path.is_dir() {
                pending.extend(fs::read_dir(path)?.flatten().map(|entry| entry.path()));
            } else if path.extension().is_some_and(|extension| extension == "c" || extension == "cpp") {
                files.push(path);
            }
        }
        if files.is_empty() {
            return Err("no C file to measure".into());
        }
        files.sort();
        files.into_iter().map(Kernel::read).collect()
    }

    pub fn label(&self) -> String {
        format!("{}/{}", self.group, self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_are_buffers_floats_or_text() {
        let range = Some(("-4".into(), "4".into()));
        let buffer = Buffer { name: Some("b".into()), is_float: true, bits: 32, count: "n?4*n-1:0".into(), range };
        assert_eq!(Argument::parse("b:f32[n?4*n-1:0]{-4..4}"), Argument::Buffer(buffer));
        assert_eq!(Argument::parse("b+3"), Argument::Text("b+3".into()));
        assert!(Argument::parse("-0.5f").is_float() && !Argument::parse("255").is_float());
    }
}
