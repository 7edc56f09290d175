//! `riffle cc` and `riffle c++`: stand-ins for the system's compilers.
//!
//! Clang turns each source file into unoptimised IR, Riffle compiles that, and clang's driver calls
//! the system's linker. Requests that generate no code go to clang whole.

mod flags;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use riffle::internal::Settings;
use riffle::internal::tools::{HOST_TRIPLE, Tool};
use riffle::{Emit, Error};

pub use self::flags::is_c_family;
use self::flags::{Goal, Input, Invocation, Word};
use crate::files::{self, Source};
use crate::report::{self, Failure, Outcome};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
}

/// The names under which the command acts as a compiler.
pub const LINK_NAMES: [(&str, Language); 2] = [("riffle-cc", Language::C), ("riffle-c++", Language::Cxx)];

pub fn run(language: Language, arguments: Vec<OsString>) -> Outcome {
    let driver = Driver { language, invocation: Invocation::parse(arguments)? };
    let invocation = &driver.invocation;
    if invocation.version {
        files::print(concat!("riffle ", env!("CARGO_PKG_VERSION"), ", with this front end:\n"))?;
    }
    if invocation.goal == Goal::FrontEnd || !invocation.inputs().any(Input::is_source) {
        return driver.delegate(invocation.inputs());
    }
    if invocation.goal == Goal::Program {
        return driver.build_program();
    }
    if invocation.output.is_some() && invocation.inputs().count() > 1 {
        return Err(Error::new("`-o` names one file, but with `-c` or `-S` each input makes its own").into());
    }
    let (emit, extension) = if invocation.goal == Goal::Assembly { (Emit::Assembly, "s") } else { (Emit::Object, "o") };
    invocation.inputs().try_for_each(|input| {
        if !input.is_source() {
            return driver.delegate([input].into_iter());
        }
        let output = invocation.output.clone().unwrap_or_else(|| files::named_after(&input.path, extension));
        files::write(&output, &driver.compile(input, &output, emit)?)
    })
}

/// The unoptimised IR of a C or C++ file, for the subcommands that accept one in place of IR.
pub fn front_end(path: &Path, settings: &Settings, extra: impl Iterator<Item = OsString>) -> Outcome<Source> {
    let mut arguments: Vec<OsString> = vec![format!("-O{}", settings.level).into(), "-fno-discard-value-names".into()];
    arguments.extend(settings.triple.iter().map(|triple| format!("--target={triple}").into()));
    // Left to itself, clang would offer the program SVE on the cores that have it.
    let known = settings.cpu.iter().filter(|cpu| riffle_aarch64::cpu::Cpu::from_name(cpu).is_some());
    arguments.extend(known.map(|cpu| format!("-mcpu={cpu}+nosve").into()));
    for feature in settings.features.split(',').filter(|feature| feature.starts_with(['+', '-'])) {
        arguments.extend(["-Xclang", "-target-feature", "-Xclang", feature].map(OsString::from));
    }
    arguments.extend(extra);
    let driver = Driver { language: Language::C, invocation: Invocation::parse(arguments)? };
    driver.ir_of(&Input { path: path.to_owned(), language: None }, &files::named_after(path, "o"))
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

struct Driver {
    language: Language,
    invocation: Invocation,
}

impl Driver {
    fn clang(&self) -> Outcome<Command> {
        let mut clang = Tool::Clang.command()?;
        if self.language == Language::Cxx {
            clang.arg("--driver-mode=g++");
        }
        clang.arg(format!("--target={}", self.invocation.triple.as_deref().unwrap_or(HOST_TRIPLE)));
        Ok(clang)
    }

    /// Has clang do the whole job, for these inputs only.
    fn delegate<'a>(&self, inputs: impl Iterator<Item = &'a Input>) -> Outcome {
        let inputs: Vec<&Input> = inputs.collect();
        self.hand_over(|input, clang| {
            if inputs.iter().any(|&chosen| std::ptr::eq(chosen, input)) {
                clang.args(input.arguments());
            }
            Ok(())
        })
    }

    /// Runs clang on the user's command line, in which `put` decides what stands for each input.
    fn hand_over(&self, mut put: impl FnMut(&Input, &mut Command) -> Outcome) -> Outcome {
        let mut clang = self.clang()?;
        for word in &self.invocation.words {
            match word {
                Word::Flag(flag) => _ = clang.arg(flag),
                Word::Input(input) => put(input, &mut clang)?,
            }
        }
        match self.invocation.goal {
            Goal::Assembly => _ = clang.arg("-S"),
            Goal::Object => _ = clang.arg("-c"),
            Goal::FrontEnd | Goal::Program => {}
        }
        if let Some(output) = &self.invocation.output {
            clang.arg("-o").arg(output);
        }
        finish(clang.stdout(Stdio::inherit())).map(drop)
    }

    fn build_program(&self) -> Outcome {
        let scratch = files::scratch_folder()?;
        let mut count = 0;
        self.hand_over(|input, clang| {
            if !input.is_source() {
                clang.args(input.arguments());
                return Ok(());
            }
            count += 1;
            let object = scratch.path().join(format!("{count}.o"));
            let target = self.invocation.output.clone().unwrap_or_else(|| files::named_after(&input.path, "o"));
            files::write(&object, &self.compile(input, &target, Emit::Object)?)?;
            clang.args(["-Qunused-arguments", "-x", "none"]).arg(object);
            Ok(())
        })
    }

    /// `target` is the file that a dependency list says is made from the input.
    fn ir_of(&self, input: &Input, target: &Path) -> Outcome<Source> {
        if input.is_ir() {
            return Source::read(&input.path);
        }
        let invocation = &self.invocation;
        let mut clang = self.clang()?;
        clang.args(invocation.flags()).args([
            "-Qunused-arguments",
            "-Xclang",
            "-disable-llvm-passes",
            "-S",
            "-emit-llvm",
            "-o",
            "-",
        ]);
        // Clang would derive both of these from `-o`, which here is the pipe.
        if invocation.has_flag("-MD") || invocation.has_flag("-MMD") {
            if !invocation.has_flag("-MF") {
                clang.arg("-MF").arg(target.with_extension("d"));
            }
            if !invocation.has_flag("-MT") && !invocation.has_flag("-MQ") {
                clang.arg("-MQ").arg(target);
            }
        }
        Source::generated(&input.path, finish(clang.args(input.arguments()))?)
    }

    fn compile(&self, input: &Input, target: &Path, emit: Emit) -> Outcome<Vec<u8>> {
        let invocation = &self.invocation;
        let settings = Settings {
            level: invocation.level,
            triple: invocation.triple.clone(),
            vectorize_loops: !invocation.no_loop_vectorizer,
            vectorize_slp: !invocation.no_slp_vectorizer,
            function_sections: invocation.function_sections,
            data_sections: invocation.data_sections,
            remarks: invocation.remarks,
            obey_optnone: true,
            // The build system is already running a compiler on each core.
            threads: 1,
            ..Settings::default()
        };
        let source = self.ir_of(input, target)?;
        let output = source.located(settings.compile(&source.text, emit))?;
        report::remarks(&source, &output.remarks);
        Ok(output.bytes)
    }
}

/// Runs clang, which speaks for itself on standard error, and returns any output that was not redirected.
fn finish(clang: &mut Command) -> Outcome<Vec<u8>> {
    let output = clang.stdin(Stdio::inherit()).stderr(Stdio::inherit()).output();
    let output =
        output.map_err(|error| Error::new(format!("cannot start `{}`: {error}", clang.get_program().display())))?;
    if output.status.success() { Ok(output.stdout) } else { Err(Failure::ERROR) }
}
