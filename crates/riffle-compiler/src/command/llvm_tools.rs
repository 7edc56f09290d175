//! `riffle opt` and `riffle llc`, which take the flags of LLVM's tools.

use std::ffi::OsString;
use std::path::PathBuf;

use annotate_snippets::Level;
use clap::{ArgAction, Args, ValueEnum};
use regex_lite::Regex;
use riffle::{Emit, Remark};
use riffle_explain::costs;
use riffle_pipeline::{Assembler, Pipeline, Settings};

use crate::compile::refuse_terminal;
use crate::files::{self, Source};
use crate::report::{self, Outcome, Watch};

/// Gives a second dash to each long flag that has one, as LLVM's tools accept either.
pub fn with_two_dashes(arguments: &mut [OsString]) {
    let mut is_value = false;
    for argument in arguments {
        let text = argument.to_str().unwrap_or_default();
        let is_long = matches!(text.as_bytes(), [b'-', b'a'..=b'z', b'a'..=b'z', ..]) && !is_value;
        is_value = matches!(text.trim_start_matches('-'), "o" | "mattr" | "X" | "clang-flag" | "features");
        if is_long {
            *argument = format!("-{text}").into();
        }
    }
}

#[derive(Args)]
struct Common {
    /// LLVM IR text; `-` is standard input
    #[arg(value_name = "IN", default_value = "-")]
    input: PathBuf,
    /// Where to write; `-` is standard output
    #[arg(short, value_name = "OUT")]
    output: Option<PathBuf>,
    /// The optimization level
    #[arg(short = 'O', value_name = "LEVEL", value_parser = clap::value_parser!(u8).range(0..=3))]
    level: Option<u8>,
    /// Compile for this triple, whatever the module's is
    #[arg(long, value_name = "TRIPLE")]
    mtriple: Option<String>,
    /// The core to compile for
    #[arg(long, value_name = "NAME")]
    mcpu: Option<String>,
    /// Extensions to add or take away, as in +dotprod,-fullfp16
    #[arg(long, value_name = "LIST", allow_hyphen_values = true)]
    mattr: Vec<String>,
    #[command(flatten)]
    watch: Watch,
}

impl Common {
    fn settings(&self) -> Settings {
        Settings {
            level: self.level.unwrap_or(2),
            cpu: self.mcpu.clone(),
            features: self.mattr.join(","),
            triple: self.mtriple.clone(),
            obey_optnone: true,
            assembler: Some(Assembler::default()),
            ..Settings::default()
        }
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum FileType {
    Asm,
    Obj,
    Null,
}

#[derive(Args)]
pub struct Llc {
    /// What to write
    #[arg(long, value_name = "TYPE", default_value = "asm")]
    filetype: FileType,
    /// `pic` makes code for a shared library
    #[arg(long, value_name = "MODEL", value_parser = ["static", "pic"])]
    relocation_model: Option<String>,
    #[command(flatten)]
    common: Common,
}

impl Llc {
    pub fn run(self) -> Outcome {
        let Common { input, output, watch, .. } = &self.common;
        let (emit, extension) =
            if self.filetype == FileType::Asm { (Emit::Assembly, "s") } else { (Emit::Object, "o") };
        let settings = Settings { shared: self.relocation_model.as_deref() == Some("pic"), ..self.common.settings() };
        let source = Source::read(input)?;
        let compiled = source.located(watch.over(|observer| {
            let (pipeline, mut module) = Pipeline::read(&settings, &source.text, observer)?;
            pipeline.back_end(&mut module, emit)
        }))?;
        report::warnings(Level::WARNING, &source, &compiled.warnings);
        if self.filetype == FileType::Null {
            return Ok(());
        }
        let output = output
            .clone()
            .unwrap_or_else(|| if files::is_standard(input) { "-".into() } else { input.with_extension(extension) });
        refuse_terminal(emit, &output)?;
        files::write_from(input, &output, &compiled.bytes)
    }
}

/// The flags that override the vectorizer's choices.
#[derive(Args)]
pub struct Tuning {
    /// How much a straight-line tree must gain
    #[arg(long, value_name = "N", default_value_t = 0, allow_negative_numbers = true)]
    slp_threshold: i32,
    /// Vectorize horizontal reductions
    #[arg(long, value_name = "BOOL", default_value_t = true, num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "true")]
    #[arg(action = ArgAction::Set, value_parser = clap::builder::BoolishValueParser::new())]
    slp_vectorize_hor: bool,
    /// Give vector loops this many lanes
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(0..=64))]
    force_vector_width: Option<u32>,
    /// Unroll vector loops this many times
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(0..=16))]
    force_vector_interleave: Option<u32>,
}

impl Tuning {
    pub fn apply(&self, settings: &mut Settings) {
        settings.tuning.slp_threshold = self.slp_threshold;
        settings.tuning.horizontal = self.slp_vectorize_hor;
        settings.tuning.force_width = self.force_vector_width.filter(|&width| width > 0);
        settings.tuning.force_interleave = self.force_vector_interleave.filter(|&count| count > 0);
    }
}

#[derive(Args)]
pub struct Opt {
    /// The passes to run, in order: `help` lists them all
    #[arg(short, long, value_name = "LIST")]
    passes: Option<String>,
    /// Write text, which is all that Riffle writes
    #[arg(short = 'S')]
    text: bool,
    /// Write no IR
    #[arg(long)]
    disable_output: bool,
    /// The costs that print<cost-model> shows
    #[arg(long, value_name = "KIND", default_value = "throughput")]
    cost_kind: costs::Kind,
    /// Say what these passes did: a regular expression for their names
    #[arg(long, value_name = "PATTERN")]
    pass_remarks: Option<Regex>,
    /// Say what stopped these passes
    #[arg(long, value_name = "PATTERN")]
    pass_remarks_missed: Option<Regex>,
    #[command(flatten)]
    tuning: Tuning,
    #[command(flatten)]
    common: Common,
}

impl Opt {
    pub fn run(self) -> Outcome {
        if self.passes.as_deref() == Some("help") {
            return files::print(&Pipeline::pass_names().flat_map(|name| [name, "\n"]).collect::<String>());
        }
        let mut settings = self.common.settings();
        settings.remarks = self.pass_remarks.is_some() || self.pass_remarks_missed.is_some();
        self.tuning.apply(&mut settings);
        let level = self.common.level.map(|level| format!("default<O{level}>"));
        let passes = level.as_deref().into_iter().chain(self.passes.as_deref().into_iter().flat_map(pass_names));
        let source = Source::read(&self.common.input)?;
        let module = source.located(self.common.watch.over(|observer| {
            let (pipeline, mut module) = Pipeline::read(&settings, &source.text, observer)?;
            for pass in passes {
                if pass == "print<cost-model>" {
                    report::tell(&costs::llvm_estimates(&pipeline, &mut module, self.cost_kind)?);
                    continue;
                }
                let remarks = pipeline.run_named(pass, &mut module)?;
                report::remarks(&source, remarks.iter().filter(|remark| self.shows(remark)));
            }
            Ok(module)
        }))?;
        if self.disable_output {
            return Ok(());
        }
        files::write(&self.common.output.unwrap_or("-".into()), riffle_text::print(&module).as_bytes())
    }

    fn shows(&self, remark: &Remark) -> bool {
        let pattern = if remark.applied { &self.pass_remarks } else { &self.pass_remarks_missed };
        pattern.as_ref().is_some_and(|pattern| pattern.is_match(remark.pass))
    }
}

/// The passes of a pipeline. Riffle needs no adaptors, so one such as `function(...)` only groups.
pub fn pass_names(pipeline: &str) -> impl Iterator<Item = &str> {
    let names = pipeline.split(',').filter_map(|item| item.rsplit('(').next());
    names.map(|name| name.trim().trim_end_matches(')')).filter(|name| !name.is_empty())
}
