//! `riffle compile`, and the flags that the other subcommands share with it.

use std::ffi::OsString;
use std::io::IsTerminal;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use annotate_snippets::Level;
use clap::{Args, ValueEnum};
use riffle::{Emit, Error};
use riffle_pipeline::{Assembler, Pipeline, Settings};

use crate::cc;
use crate::files::{self, Source};
use crate::report::{self, Outcome, Watch};

/// A program and its target.
#[derive(Args)]
pub struct Input {
    /// LLVM IR text, or C or C++ for clang to turn into IR; `-` is standard input
    #[arg(value_name = "IN")]
    pub path: PathBuf,
    /// 0 only generates code, 1 also simplifies, 2 and 3 also vectorize; 2 weighs size more
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 3, value_parser = clap::value_parser!(u8).range(0..=3))]
    level: u8,
    /// Save compile time: each loop gets one vector form, and the passes that reshape code do not run
    #[arg(long)]
    quick: bool,
    /// The core to compile for, such as neoverse-n1, x86-64-v3 or native [default: each function's target-cpu]
    #[arg(long, value_name = "NAME")]
    cpu: Option<String>,
    /// Extensions to add or take away, as in +dotprod,-fullfp16
    #[arg(long, value_name = "LIST", allow_hyphen_values = true)]
    features: Option<String>,
    /// Compile for this triple, whatever the module's is
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// A flag for clang, if the input is C or C++
    #[arg(short = 'X', long, value_name = "FLAG", allow_hyphen_values = true)]
    clang_flag: Vec<OsString>,
}

/// Whether the last `-fveclib` among clang's flags names a library. Riffle's own functions stand for any.
pub fn names_vector_library(flags: &[OsString]) -> bool {
    flags.iter().rev().find_map(|flag| flag.to_str()?.strip_prefix("-fveclib=")).is_some_and(|name| name != "none")
}

impl Input {
    pub fn settings(&self) -> Settings {
        let features = self.features.clone().unwrap_or_default();
        Settings {
            level: self.level,
            quick: self.quick,
            cpu: self.cpu.clone(),
            features,
            triple: self.target.clone(),
            assembler: Some(Assembler::default()),
            vector_math: names_vector_library(&self.clang_flag),
            ..Settings::default()
        }
    }

    /// The IR. With `lines`, what clang makes of C says which line each instruction came from.
    pub fn read(&self, lines: bool) -> Outcome<Source> {
        self.read_for(&self.settings(), lines)
    }

    /// The same, with C translated for the target of other settings.
    pub fn read_for(&self, settings: &Settings, lines: bool) -> Outcome<Source> {
        if !cc::is_c_family(&self.path) {
            return Source::read(&self.path);
        }
        // Asking for remarks makes clang track locations without asking for debug information in the output.
        let flags = lines.then(|| "-Rpass=riffle".into()).into_iter().chain(self.clang_flag.iter().cloned());
        cc::front_end(&self.path, settings, flags)
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    Asm,
    Obj,
    Ir,
}

#[derive(Args)]
pub struct Compile {
    #[command(flatten)]
    input: Input,
    /// Where to write [default: standard output, or IN.o for an object]
    #[arg(short, value_name = "OUT")]
    output: Option<PathBuf>,
    /// What to write [default: by the name after -o, or asm]
    #[arg(long, value_name = "KIND")]
    emit: Option<Kind>,
    /// Say what was vectorized and what was not, with costs
    #[arg(long)]
    remarks: bool,
    /// Make code for a shared library
    #[arg(long)]
    pic: bool,
    /// How many threads to use [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<usize>,
    #[command(flatten)]
    watch: Watch,
}

impl Compile {
    pub fn run(self) -> Outcome {
        let extension = self.output.as_deref().and_then(Path::extension).and_then(|extension| extension.to_str());
        let emit = match (self.emit, extension) {
            (Some(Kind::Obj), _) | (None, Some("o" | "obj")) => Emit::Object,
            (Some(Kind::Ir), _) | (None, Some("ll")) => Emit::Ir,
            _ => Emit::Assembly,
        };
        let named = emit == Emit::Object && !files::is_standard(&self.input.path);
        let output =
            self.output.unwrap_or_else(|| if named { files::named_after(&self.input.path, "o") } else { "-".into() });
        refuse_terminal(emit, &output)?;
        let settings = Settings {
            remarks: self.remarks,
            shared: self.pic,
            threads: self.jobs.unwrap_or(0),
            ..self.input.settings()
        };
        let source = self.input.read(self.remarks)?;
        let compiled = source.located(self.watch.over(|observer| {
            let (pipeline, module) = Pipeline::read(&settings, &source.text, observer)?;
            // The process is about to end, which frees the module faster.
            pipeline.compile(&mut ManuallyDrop::new(module), emit)
        }))?;
        report::warnings(Level::WARNING, &source, &compiled.warnings);
        report::remarks(&source, &compiled.remarks);
        files::write_from(&self.input.path, &output, &compiled.bytes)
    }
}

pub fn refuse_terminal(emit: Emit, output: &Path) -> Result<(), Error> {
    if emit == Emit::Object && files::is_standard(output) && std::io::stdout().is_terminal() {
        return Err(Error::new("an object file would garble the terminal: name a file with `-o`"));
    }
    Ok(())
}
