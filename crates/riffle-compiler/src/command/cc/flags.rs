//! Sorts a C compiler's command line.
//!
//! Most flags only shape the IR, so clang gets them as they are. The few that would act in LLVM's
//! optimizer or back end are either taken over by Riffle or refused, so that none is lost in silence.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use riffle::Error;

/// How many response files one command line may open, which also ends a file that names itself.
const MAX_RESPONSE_FILES: usize = 1000;

/// Flags whose value is the next argument.
const TAKES_VALUE: &[&str] = &[
    "-A",
    "-B",
    "-D",
    "-F",
    "-I",
    "-L",
    "-T",
    "-U",
    "-e",
    "-l",
    "-u",
    "-z",
    "-MF",
    "-MJ",
    "-MQ",
    "-MT",
    "-Xclang",
    "-Xlinker",
    "-Xpreprocessor",
    "-arch",
    "-framework",
    "-idirafter",
    "-imacros",
    "-include",
    "-include-pch",
    "-install_name",
    "-iprefix",
    "-iquote",
    "-isysroot",
    "-isystem",
    "-iwithprefix",
    "-iwithprefixbefore",
    "-rpath",
    "--param",
    "--serialize-diagnostics",
    "--sysroot",
];

/// Prefixes of flags that ask for something that Riffle does not generate.
const REFUSED: &[&str] = &[
    "--coverage",
    "-coverage",
    "-Wa,",
    "-Xassembler",
    "-emit-llvm",
    "-fbasic-block-sections",
    "-fcoverage-mapping",
    "-fcs-profile-generate",
    "-fembed-bitcode",
    "-femulated-tls",
    "-fexperimental-relative-c++-abi-vtables",
    "-ffixed-x",
    "-fcall-saved-",
    "-finstrument-function",
    "-fmemory-profile",
    "-fno-use-init-array",
    "-fno-zero-initialized-in-bss",
    "-fpass-plugin",
    "-fpatchable-function-entry",
    "-fprofile-arcs",
    "-fprofile-generate",
    "-fprofile-instr-generate",
    "-fptrauth",
    "-fsanitize=",
    "-fsanitize-coverage",
    "-fsjlj-exceptions",
    "-fsplit-stack",
    "-fstack-size-section",
    "-fstack-usage",
    "-ftest-coverage",
    "-ftrap-function",
    "-fxray-instrument",
    "-fzero-call-used-regs",
    "-gsplit-dwarf",
    "-m",
    "-pg",
];

/// Prefixes that are exempt from [`REFUSED`]: the IR records them, or Riffle's code always satisfies them.
const HONOURED: &[&str] = &[
    "-Wa,--noexecstack",
    "-mabi=lp64",
    "-march=",
    "-mbranch-protection=",
    "-mcmodel=small",
    "-mcpu=",
    "-mlittle-endian",
    "-mmacos",
    "-mno-omit-leaf-frame-pointer",
    "-mno-outline",
    "-mno-strict-align",
    "-momit-leaf-frame-pointer",
    "-moutline-atomics",
    "-msign-return-address=",
    "-mtune=",
    "-munaligned-access",
];

/// Prefixes of flags after which no code is generated, so that clang can answer alone.
const FRONT_END_ONLY: &[&str] =
    &["-###", "-dumpmachine", "-dumpversion", "-fsyntax-only", "-print-", "--print-", "--help"];

/// Where the driver stops. The earliest that is asked for wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Goal {
    FrontEnd,
    Assembly,
    Object,
    #[default]
    Program,
}

/// An argument that is passed on, in its place, since order matters to the linker.
#[derive(Debug)]
pub enum Word {
    Flag(OsString),
    Input(Input),
}

#[derive(Debug)]
pub struct Input {
    pub path: PathBuf,
    /// The `-x` in force.
    pub language: Option<String>,
}

impl Input {
    /// Whether Riffle generates this file's code, as opposed to assembly, headers, objects and libraries.
    pub fn is_source(&self) -> bool {
        match &self.language {
            Some(language) => !language.starts_with("assembler") && !language.ends_with("-header"),
            None => is_c_family(&self.path) || self.is_ir(),
        }
    }

    pub fn is_ir(&self) -> bool {
        self.language.as_ref().map_or(self.path.extension() == Some(OsStr::new("ll")), |language| language == "ir")
    }

    /// The arguments that name this input to clang.
    pub fn arguments(&self) -> [&OsStr; 3] {
        ["-x".as_ref(), self.language.as_deref().unwrap_or("none").as_ref(), self.path.as_os_str()]
    }
}

/// Whether a file's name says that it is C or C++.
pub fn is_c_family(path: &Path) -> bool {
    matches!(
        path.extension().and_then(OsStr::to_str),
        Some("c" | "i" | "cc" | "cp" | "cpp" | "cxx" | "c++" | "C" | "ii")
    )
}

#[derive(Debug, Default)]
pub struct Invocation {
    pub goal: Goal,
    pub words: Vec<Word>,
    pub output: Option<PathBuf>,
    pub triple: Option<String>,
    pub level: u8,
    pub no_loop_vectorizer: bool,
    pub no_slp_vectorizer: bool,
    pub function_sections: bool,
    pub data_sections: bool,
    pub remarks: bool,
    pub version: bool,
}

impl Invocation {
    pub fn parse(arguments: Vec<OsString>) -> Result<Self, Error> {
        let mut this = Invocation::default();
        let mut language = None;
        let mut arguments = expand_response_files(arguments)?.into_iter();
        while let Some(argument) = arguments.next() {
            let flag = argument.to_string_lossy();
            let mut value_after = |name: &str| match &flag[name.len()..] {
                "" => arguments.next().ok_or_else(|| Error::new(format!("`{name}` needs a value"))),
                joined => Ok(joined.into()),
            };
            let text = |value: OsString| value.to_string_lossy().into_owned();
            match &*flag {
                "-c" => this.goal = this.goal.min(Goal::Object),
                "-S" => this.goal = this.goal.min(Goal::Assembly),
                "--remarks" => this.remarks = true,
                "-target" => this.triple = Some(text(value_after("-target")?)),
                _ if flag.starts_with("--target=") => this.triple = Some(text(value_after("--target=")?)),
                _ if flag.starts_with("-o") => this.output = Some(value_after("-o")?.into()),
                _ if flag.starts_with("-x") => language = Some(text(value_after("-x")?)).filter(|name| name != "none"),
                // Link-time optimization changes no meaning, and ordinary objects link wherever its own do.
                _ if flag.starts_with("-flto") || flag == "-ffat-lto-objects" => {}
                _ if TAKES_VALUE.contains(&&*flag) => {
                    let value = value_after(&flag)?;
                    this.words.extend([Word::Flag(argument), Word::Flag(value)]);
                }
                _ if flag == "-" || !flag.starts_with('-') => {
                    this.words.push(Word::Input(Input { path: argument.into(), language: language.clone() }));
                }
                _ => {
                    this.note(&flag)?;
                    this.words.push(Word::Flag(argument));
                }
            }
        }
        Ok(this)
    }

    /// Takes account of a flag that clang also sees.
    fn note(&mut self, flag: &str) -> Result<(), Error> {
        let among = |prefixes: &[&str]| prefixes.iter().any(|prefix| flag.starts_with(prefix));
        let on = !flag.starts_with("-fno-");
        match flag.strip_prefix(if on { "-f" } else { "-fno-" }).unwrap_or(flag) {
            "vectorize" => self.no_loop_vectorizer = !on,
            "tree-vectorize" => (self.no_loop_vectorizer, self.no_slp_vectorizer) = (!on, !on),
            "slp-vectorize" | "tree-slp-vectorize" => self.no_slp_vectorizer = !on,
            "function-sections" => self.function_sections = on,
            "data-sections" => self.data_sections = on,
            "--version" => self.version = true,
            "-E" | "-M" | "-MM" => self.goal = Goal::FrontEnd,
            "-O0" => self.level = 0,
            "-O" | "-O1" | "-Og" | "-Oz" => self.level = 1,
            "-O2" | "-Os" => self.level = 2,
            _ if flag.starts_with("-O") => self.level = 3,
            _ if among(FRONT_END_ONLY) => self.goal = Goal::FrontEnd,
            _ if among(REFUSED) && !among(HONOURED) => {
                return Err(Error::new(format!(
                    "Riffle cannot honour `{flag}`: drop it, or build this file with clang"
                )));
            }
            _ => {}
        }
        Ok(())
    }

    pub fn flags(&self) -> impl Iterator<Item = &OsString> {
        self.words.iter().filter_map(|word| if let Word::Flag(flag) = word { Some(flag) } else { None })
    }

    pub fn inputs(&self) -> impl Iterator<Item = &Input> {
        self.words.iter().filter_map(|word| if let Word::Input(input) = word { Some(input) } else { None })
    }

    pub fn has_flag(&self, prefix: &str) -> bool {
        self.flags().any(|flag| flag.as_encoded_bytes().starts_with(prefix.as_bytes()))
    }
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
