//! `riffle explain`, `riffle cost` and `riffle shuffle`.

use std::fs;
use std::path::{Path, PathBuf};

use clap::Args;
use riffle_explain::{Report, costs, shuffle};
use riffle_pipeline::{Pipeline, Settings};

use crate::compile::Input;
use crate::files;
use crate::report::{self, Outcome};

/// The largest source file that a report quotes.
const MAX_SOURCE_BYTES: u64 = 1 << 26;

/// Show each remark on its source line, with the plans that were weighed
#[derive(Args)]
#[command(after_help = "Examples:
  riffle explain kernel.c --cpu neoverse-n1
  riffle explain kernel.ll --html -o kernel.html")]
pub struct Explain {
    #[command(flatten)]
    input: Input,
    /// Write JSON
    #[arg(long, conflicts_with = "html")]
    json: bool,
    /// Write one page with the source, the IR after each pass and the assembly
    #[arg(long)]
    html: bool,
    /// Where to write; a name that ends in .html or .json implies that form
    #[arg(short, value_name = "OUT", default_value = "-")]
    output: PathBuf,
}

impl Explain {
    pub fn run(self) -> Outcome {
        let source = self.input.read(true)?;
        let read = |file: &str| {
            let beside = self.input.path.with_file_name(Path::new(file).file_name()?);
            let is_source =
                |path: &&Path| path.metadata().is_ok_and(|file| file.is_file() && file.len() <= MAX_SOURCE_BYTES);
            crate::decode::decode(&fs::read([Path::new(file), &beside].into_iter().find(is_source)?).ok()?).ok()
        };
        let report = source.located(Report::new(&self.input.settings(), &source.name, &source.text, &read))?;
        let text = match (self.html, self.json, self.output.extension().and_then(|extension| extension.to_str())) {
            (true, ..) | (_, false, Some("html")) => report.html(),
            (_, true, _) | (.., Some("json")) => report.json(),
            _ => report.terminal(files::is_standard(&self.output) && report::wants_colour(&std::io::stdout())),
        };
        files::write_from(&self.input.path, &self.output, text.as_bytes())
    }
}

/// Print the costs of each instruction, read from the code that it becomes
#[derive(Args)]
#[command(after_help = "Example:\n  riffle cost kernel.ll --cpu neoverse-v2")]
pub struct Cost {
    #[command(flatten)]
    input: Input,
    /// Write JSON
    #[arg(long)]
    json: bool,
}

impl Cost {
    pub fn run(self) -> Outcome {
        let (settings, source) = (self.input.settings(), self.input.read(false)?);
        let (pipeline, mut module) = source.located(Pipeline::read(&settings, &source.text, None))?;
        let table = source.located(costs::Table::measure(&pipeline, &mut module))?;
        files::print(&if self.json { table.json() } else { table.text() })
    }
}

/// Print the best code for a shuffle, alone and inside a loop
#[derive(Args)]
#[command(after_help = "Examples:
  riffle shuffle '<4 x i32>' 0,5,_,7
  riffle shuffle '<16 x i8>' 0,3,6,... --cpu neoverse-v2")]
pub struct Shuffle {
    /// The type of both operands, as in '<16 x i8>'
    #[arg(value_name = "TYPE")]
    ty: String,
    /// The lanes to take, the second operand's after the first's; `_` is any, and a final `...` continues the last step
    #[arg(allow_hyphen_values = true)]
    mask: String,
    /// The core to compile for [default: generic]
    #[arg(long, value_name = "NAME")]
    cpu: Option<String>,
}

impl Shuffle {
    pub fn run(self) -> Outcome {
        files::print(&shuffle::describe(&Settings { cpu: self.cpu, ..Settings::default() }, &self.ty, &self.mask)?)
    }
}
