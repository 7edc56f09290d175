//! The jobs that clang's driver plans for a command line, as `clang -###` prints them.

use std::ffi::{OsStr, OsString};
use std::fmt;
#[cfg(unix)]
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use riffle::Error;
use riffle_pipeline::Architecture::X86_64;
use riffle_pipeline::Settings;
#[cfg(unix)]
use rustix::process::Signal;
use tempfile::TempDir;

use crate::files;
use crate::report::{self, Failure, Outcome};

/// The starts of the names of the extensions that work on scalable vectors.
const SCALABLE_FEATURES: [&str; 5] = ["sve", "sme", "ssve", "f32mm", "f64mm"];

/// The actions of `clang -cc1` that run LLVM's optimizer or its back end.
const CODE_ACTIONS: [&str; 4] = ["-emit-obj", "-S", "-emit-llvm", "-emit-llvm-bc"];

pub fn is_x86(triple: &str) -> bool {
    Settings { triple: Some(triple.into()), ..Settings::default() }.architecture().is_ok_and(|found| found == X86_64)
}

pub struct Plan {
    /// In an order in which they can run.
    pub jobs: Vec<Job>,
    /// The driver's other lines: its version, and what it has against the command line.
    messages: Vec<String>,
    succeeded: bool,
    /// Holds the files that the jobs pass to each other.
    _scratch: TempDir,
}

impl Plan {
    pub fn ask(driver: &Job) -> Outcome<Plan> {
        let scratch = files::scratch_folder()?;
        let mut clang = Command::new(&driver.program);
        clang.arg("-###").env("TMPDIR", scratch.path());
        // Through the pipe, clang cannot see the terminal.
        if report::wants_colour(&std::io::stderr()) {
            clang.arg("-fdiagnostics-color");
        }
        let answer = clang.args(&driver.arguments).output().map_err(|error| driver.cannot_start(error))?;
        let (jobs, messages) = parse(&answer.stderr);
        Ok(Plan { jobs, messages, succeeded: answer.status.success(), _scratch: scratch })
    }

    /// Prints what the driver would have printed before it ran the jobs, and fails if it would not have run them.
    pub fn relay_messages(&self, verbose: bool) -> Outcome {
        let is_diagnostic = |line: &str| ["error: ", "warning: ", "note: "].iter().any(|kind| line.contains(kind));
        for line in self.messages.iter().filter(|line| verbose || is_diagnostic(line)) {
            report::tell(line);
        }
        // Before clang 17, some errors leave the exit status of `-###` at 0.
        let is_error = |line: &String| line.contains("error: ") && !line.contains("warning: ");
        if self.succeeded && !self.messages.iter().any(is_error) { Ok(()) } else { Err(Failure::ERROR) }
    }
}

/// Separates the jobs from the other lines. A job starts with a space, and quotes each word as a shell would.
fn parse(printed: &[u8]) -> (Vec<Job>, Vec<String>) {
    let (mut jobs, mut messages, mut job_text) = (Vec::new(), Vec::new(), Vec::new());
    for line in printed.split_inclusive(|&byte| byte == b'\n') {
        if job_text.is_empty() && !line.starts_with(b" \"") {
            messages.push(String::from_utf8_lossy(line).into_owned());
            continue;
        }
        job_text.extend(line);
        // While a quote is open, the line break was part of an argument.
        if let Some(words) = shlex::bytes::split(&job_text) {
            let mut words = words.into_iter().map(os_string);
            jobs.push(Job { program: words.next().unwrap_or_default().into(), arguments: words.collect() });
            job_text.clear();
        }
    }
    (jobs, messages)
}

fn os_string(bytes: Vec<u8>) -> OsString {
    #[cfg(unix)]
    return std::os::unix::ffi::OsStringExt::from_vec(bytes);
    #[cfg(not(unix))]
    return String::from_utf8_lossy(&bytes).into_owned().into();
}

/// A program and its arguments.
#[derive(Clone, Debug)]
pub struct Job {
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
}

impl Job {
    /// The arguments that are text, as all flags are.
    pub fn words(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.arguments.iter().filter_map(|argument| argument.to_str())
    }

    pub fn has(&self, flag: &str) -> bool {
        self.arguments.iter().any(|argument| argument == flag)
    }

    /// The argument after each `flag`.
    pub fn values(&self, flag: &str) -> impl Iterator<Item = &OsStr> {
        self.arguments.windows(2).filter(move |pair| pair[0] == flag).map(|pair| &*pair[1])
    }

    /// The argument after the last `flag`.
    pub fn value(&self, flag: &str) -> Option<&OsStr> {
        self.values(flag).last()
    }

    /// The rest of the last argument that starts with `prefix`.
    pub fn joined_value(&self, prefix: &str) -> Option<&str> {
        self.words().rev().find_map(|word| word.strip_prefix(prefix))
    }

    /// Its target's features, as one list.
    pub fn features(&self) -> String {
        self.values("-target-feature").map(OsStr::to_string_lossy).collect::<Vec<_>>().join(",")
    }

    /// The file that one of clang's own jobs reads.
    pub fn input(&self) -> &Path {
        self.arguments.last().map_or(Path::new(""), Path::new)
    }

    pub fn add(&mut self, arguments: impl IntoIterator<Item = impl Into<OsString>>) {
        self.arguments.extend(arguments.into_iter().map(Into::into));
    }

    /// Whether this is `clang -cc1`, which preprocesses and compiles.
    pub fn is_compiler(&self) -> bool {
        self.arguments.first().is_some_and(|first| first == "-cc1")
    }

    /// Whether this is clang's assembler or `clang -cc1`.
    pub fn is_clang(&self) -> bool {
        self.is_compiler() || self.arguments.first().is_some_and(|first| first == "-cc1as")
    }

    /// The flag with which a job of the compiler asks for code.
    pub fn code_action(&self) -> Option<&str> {
        self.words().find(|word| CODE_ACTIONS.contains(word))
    }

    /// Whether this job is Riffle's to do. The IR that `-save-temps` keeps is still the front end's.
    pub fn generates_code(&self) -> bool {
        match self.code_action() {
            Some("-emit-obj" | "-S") => self.is_compiler(),
            Some(_) => self.is_compiler() && !self.has("-disable-llvm-passes"),
            None => false,
        }
    }

    /// The job with SVE, SME and AVX-512 switched off, so that portable code takes its NEON or AVX2 path. Assembly keeps
    /// them, in the preprocessor too, since Riffle does not generate it.
    pub fn portable(&self) -> Job {
        let mut job = self.clone();
        if !self.is_compiler() || self.value("-x").is_some_and(|language| language == "assembler-with-cpp") {
            return job;
        }
        let is_floor =
            self.value("-target-cpu").is_some_and(|core| core == "x86-64-v3") && !self.features().contains("+avx");
        if self.value("-triple").and_then(OsStr::to_str).is_some_and(is_x86) && !is_floor {
            // The input stays last.
            let end = job.arguments.len() - 1;
            job.arguments.splice(end..end, ["-target-feature", "-avx512f"].map(OsString::from));
        }
        for (index, pair) in self.arguments.windows(2).enumerate() {
            if pair[0] == "-target-feature"
                && let Some(name) = pair[1].to_str().and_then(|feature| feature.strip_prefix('+'))
                && SCALABLE_FEATURES.iter().any(|scalable| name.starts_with(scalable))
            {
                job.arguments[index + 1] = format!("-{name}").into();
            }
        }
        job
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments);
        command
    }

    /// Runs the job on the command's own streams.
    pub fn run(&self) -> Outcome {
        self.run_on(Stdio::inherit())
    }

    pub fn run_on(&self, stdin: Stdio) -> Outcome {
        self.conclude(self.command().stdin(stdin).status().map_err(|error| self.cannot_start(error))?)
    }

    /// Turns an exit status into an outcome. A program that fails has said why, unless a signal ended it.
    pub fn conclude(&self, status: ExitStatus) -> Outcome {
        match status.code() {
            Some(0) => Ok(()),
            Some(_) => Err(Failure::ERROR),
            // Its reader has gone, as in `cc --version | head -1`, and wants no message.
            #[cfg(unix)]
            None if status.signal() == Some(Signal::PIPE.as_raw()) => Err(Failure::ERROR),
            None => Err(Error::new(format!("`{}` failed: {status}", self.program.display())).into()),
        }
    }

    pub fn cannot_start(&self, error: std::io::Error) -> Error {
        Error::new(format!("cannot start `{}`: {error}", self.program.display()))
    }
}

/// As `clang -v` shows a job. CMake and libtool read the system's libraries from the linker's line.
impl fmt::Display for Job {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, " \"{}\"", self.program.display())?;
        self.arguments.iter().try_for_each(|argument| match argument.to_string_lossy() {
            word if word.contains([' ', '"', '\\', '$']) => write!(out, " {word:?}"),
            word => write!(out, " {word}"),
        })
    }
}
