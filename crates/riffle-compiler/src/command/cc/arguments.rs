//! The few arguments of `riffle cc` that clang's jobs cannot tell of: Riffle's own, and those that clang's driver acts
//! on by itself. What all the others mean is for clang to say.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use riffle::Error;

/// How many response files one command line may open, which also ends a file that names itself.
const MAX_RESPONSE_FILES: usize = 1000;

#[derive(Debug, Default)]
pub struct Arguments {
    pub for_clang: Vec<OsString>,
    /// Says what was vectorized and what was not.
    pub remarks: bool,
    /// Hands a file that Riffle refuses to clang.
    pub fallback: bool,
    /// The file that `-MJ` names.
    pub database: Option<PathBuf>,
}

impl Arguments {
    pub fn parse(words: Vec<OsString>) -> Result<Self, Error> {
        let fallback = std::env::var_os("RIFFLE_FALLBACK").is_some_and(|value| !value.is_empty() && value != "0");
        let mut this = Arguments { fallback, ..Arguments::default() };
        let mut words = expand_response_files(words)?.into_iter();
        while let Some(word) = words.next() {
            match word.to_str().unwrap_or_default() {
                "--remarks" => this.remarks = true,
                "--fallback" => this.fallback = true,
                "-MJ" => this.database = Some(words.next().ok_or_else(|| Error::new("`-MJ` needs a value"))?.into()),
                flag if flag.starts_with("-MJ") => this.database = Some(flag["-MJ".len()..].into()),
                // Link-time optimization changes no meaning, and ordinary objects link wherever its own do.
                flag if flag.starts_with("-flto") || flag == "-ffat-lto-objects" => {}
                flag => this.for_clang.push(with_core_for_chip(flag).unwrap_or(word)),
            }
        }
        Ok(this)
    }

    /// Each `-Wa,…`, and each `-Xassembler` with its value.
    pub fn for_assembler(&self) -> Vec<&OsStr> {
        let (mut found, mut words) = (Vec::new(), self.for_clang.iter().map(OsString::as_os_str));
        while let Some(word) = words.next() {
            if word == "-Xassembler" {
                found.extend([word].into_iter().chain(words.next()));
            } else if word.as_encoded_bytes().starts_with(b"-Wa,") {
                found.push(word);
            }
        }
        found
    }

    /// The triple that the user names.
    pub fn target(&self) -> Option<&str> {
        let word = |index: usize| self.for_clang.get(index)?.to_str();
        (0..self.for_clang.len()).rev().find_map(|index| match word(index)? {
            "-target" => word(index + 1),
            flag => flag.strip_prefix("--target="),
        })
    }

    /// Whether the user wrote this flag, alone or with `=` and a value.
    pub fn has(&self, flag: &str) -> bool {
        let mut words = self.for_clang.iter().filter_map(|word| word.to_str());
        words.any(|word| word.split('=').next() == Some(flag))
    }
}

/// `-mcpu=neoverse-v1+sha3` for `-mcpu=graviton3+sha3`. Clang knows Apple's chips, but most others only by their cores.
fn with_core_for_chip(flag: &str) -> Option<OsString> {
    let Some((option @ ("-mcpu" | "-mtune"), value)) = flag.split_once('=') else { return None };
    let (chip, extensions) = value.split_at(value.find('+').unwrap_or(value.len()));
    if chip.starts_with("apple-") {
        return None;
    }
    Some(format!("{option}={}{extensions}", riffle_pipeline::core_of(chip)?).into())
}

/// Replaces each `@file` by the words in it. As in GCC, one that cannot be read stays as it is.
fn expand_response_files(mut pending: Vec<OsString>) -> Result<Vec<OsString>, Error> {
    let (mut expanded, mut opened) = (Vec::new(), 0);
    pending.reverse();
    while let Some(argument) = pending.pop() {
        let path = argument.to_str().and_then(|argument| argument.strip_prefix('@'));
        let Some((path, Ok(text))) = path.map(|path| (path, std::fs::read_to_string(path))) else {
            expanded.push(argument);
            continue;
        };
        opened += 1;
        if opened > MAX_RESPONSE_FILES {
            return Err(Error::new(format!(
                "more than {MAX_RESPONSE_FILES} response files; does `{path}` name itself?"
            )));
        }
        let words = shlex::split(&text.trim_start_matches('\u{feff}').replace("\r\n", "\n"));
        let words = words.ok_or_else(|| Error::new(format!("a quote in the response file `{path}` is not closed")))?;
        pending.extend(words.into_iter().rev().map(OsString::from));
    }
    Ok(expanded)
}
