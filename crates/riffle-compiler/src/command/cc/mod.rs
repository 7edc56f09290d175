//! `riffle cc` and `riffle c++`: stand-ins for the system's compilers.
//!
//! `clang -###` prints the jobs that clang would run for a command line, and the driver runs them itself. A job that
//! would generate code is cut short, so that it gives unoptimised IR, and Riffle does the rest of it:
//!
//! ```text
//! clang -cc1 -emit-obj -O2 -o /tmp/a.o a.c    clang -cc1 -emit-llvm -disable-llvm-passes -O2 -o - a.c | Riffle
//! clang -cc1as -o /tmp/b.o b.s                as it is
//! ld -o a.out /tmp/a.o /tmp/b.o -lc           as it is
//! ```
//!
//! So no flag's spelling, value or default is known here: only what it comes to in a job.

mod arguments;
mod back_end;
mod front_end;
mod jobs;
mod records;
mod refusals;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use riffle::Error;
use riffle_pipeline::Architecture::Aarch64;
use riffle_pipeline::Settings;
use riffle_pipeline::tools::{self, Tool};

use self::arguments::Arguments;
pub use self::front_end::FrontEnd;
use self::jobs::{Job, Plan, is_x86};
use crate::files::{self, Source};
use crate::report::{self, Failure, Outcome};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
}

/// The names under which the command acts as a compiler.
pub const LINK_NAMES: [(&str, Language); 2] = [("riffle-cc", Language::C), ("riffle-c++", Language::Cxx)];

pub fn run(language: Language, words: Vec<OsString>) -> Outcome {
    let arguments = Arguments::parse(words)?;
    let driver = clang_driver(language, &arguments)?;
    let plan = Plan::ask(&driver)?;
    if plan.jobs.is_empty() || arguments.has("-###") {
        driver.run()?;
        // This comes last, since Meson and others take the first number for the version of the flags and the language.
        if arguments.has("--version") {
            files::print(concat!("Optimizer and back end: riffle ", env!("CARGO_PKG_VERSION"), "\n"))?;
        }
        return Ok(());
    }
    let verbose = arguments.has("-v") || arguments.has("--verbose");
    plan.relay_messages(verbose)?;
    if let Some(path) = &arguments.database {
        records::write_database(path, &driver, &plan.jobs)?;
    }
    // As in clang, a failure stops only the jobs that depend on it, so that each source file gets its messages.
    let (mut outcome, mut missing) = (Ok(()), Vec::new());
    for job in &plan.jobs {
        if job.arguments.iter().any(|argument| missing.contains(&argument.as_os_str())) {
            missing.extend(job.value("-o"));
            continue;
        }
        if verbose {
            report::tell(&format!("{job}\n"));
        }
        let done = if job.generates_code() { back_end::run(job, &arguments) } else { job.portable().run() };
        if done.is_err() {
            missing.extend(job.value("-o"));
        }
        outcome = outcome.and(done);
    }
    outcome
}

/// Clang's driver on the user's command line, after Riffle's defaults.
fn clang_driver(language: Language, arguments: &Arguments) -> Outcome<Job> {
    let mut driver =
        Job { program: Tool::Clang.find()?, arguments: vec![format!("--target={}", tools::triple(Aarch64)).into()] };
    if language == Language::Cxx {
        driver.add(["--driver-mode=g++"]);
    }
    if arguments.target().is_some_and(is_x86) {
        driver.add(["--start-no-unused-arguments", "-march=x86-64-v3", "--end-no-unused-arguments"]);
    }
    driver.add(&arguments.for_clang);
    Ok(driver)
}

/// Whether a file's name says that it is C or C++.
pub fn is_c_family(path: &Path) -> bool {
    matches!(
        path.extension().and_then(OsStr::to_str),
        Some("c" | "i" | "cc" | "cp" | "cpp" | "cxx" | "c++" | "C" | "ii")
    )
}

/// The unoptimised IR of a C or C++ file, for the subcommands that accept one in place of IR.
pub fn front_end(path: &Path, settings: &Settings, extra: impl Iterator<Item = OsString>) -> Outcome<Source> {
    let mut words: Vec<OsString> = vec![format!("-O{}", settings.level).into(), "-fno-discard-value-names".into()];
    words.extend(settings.clang_flags()?.into_iter().map(OsString::from));
    for feature in settings.features.split(',').filter(|feature| feature.starts_with(['+', '-'])) {
        words.extend(["-Xclang", "-target-feature", "-Xclang", feature].map(OsString::from));
    }
    words.extend(extra.chain(["-Qunused-arguments".into(), "-c".into(), path.into()]));
    let arguments = Arguments::parse(words)?;
    let plan = Plan::ask(&clang_driver(Language::C, &arguments)?)?;
    plan.relay_messages(false)?;
    let Some(job) = plan.jobs.first().filter(|job| job.generates_code()) else {
        return Err(Error::new("with these flags, clang would not compile the file in one step").into());
    };
    refusals::check_job(job, &arguments)?;
    let translation = FrontEnd::new(job)?.translate(None)?;
    report::tell(&translation.messages);
    translation.source.ok_or(Failure::ERROR)
}

/// Makes `riffle-cc` and `riffle-c++` in `folder`, by default beside the command itself.
pub fn make_links(folder: Option<PathBuf>) -> Outcome {
    let this = std::env::current_exe().map_err(|error| Error::new(format!("cannot find this program: {error}")))?;
    for (name, _) in LINK_NAMES {
        let link = folder.as_ref().map_or_else(|| this.with_file_name(name), |folder| folder.join(name));
        if link.read_link().ok().as_ref() != Some(&this) {
            #[cfg(unix)]
            let made = std::os::unix::fs::symlink(&this, &link);
            #[cfg(not(unix))]
            let made = std::fs::hard_link(&this, &link);
            made.map_err(|error| Error::new(format!("cannot make `{}`: {error}", link.display())))?;
        }
        files::print(&format!("{}\n", link.display()))?;
    }
    Ok(())
}
