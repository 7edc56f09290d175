//! The `riffle` command.

mod bench;
mod cc;
mod check;
mod compile;
mod decode;
mod explain;
mod files;
mod llvm_tools;
mod origin;
mod report;
mod run;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{CommandFactory, Parser};

use crate::cc::Language;
use crate::report::{Failure, Outcome};

const CC_HELP: &str = "The flags are clang's, which `clang --help` lists, and:
  --remarks   Say what was vectorized and what was not
  --fallback  Hand a file that Riffle refuses to clang, as RIFFLE_FALLBACK=1 does

Examples:
  riffle cc -O2 -g main.c kernel.c -lm -o program
  make CC='riffle cc' CXX='riffle c++'";

/// A vectorizing compiler from LLVM IR to AArch64 NEON and x86-64 AVX2
#[derive(Parser)]
#[command(name = "riffle", version, args_override_self = true)]
#[command(after_help = "Examples:
  riffle compile kernel.ll --remarks
  riffle compile kernel.c --cpu neoverse-n1 -o kernel.o
  riffle run kernel.ll 'dot([1,2,3], [4,5,6], 3)'
  riffle check kernel.c
  make CC='riffle cc'")]
enum Command {
    /// Optimise, vectorize and generate code
    #[command(after_help = "Examples:
  riffle compile kernel.ll --remarks
  riffle compile kernel.ll --cpu neoverse-v2 -o kernel.o
  riffle compile kernel.c -X -ffast-math --emit ir")]
    Compile(compile::Compile),
    /// Run passes on IR, with the flags of LLVM's opt
    #[command(after_help = "A flag may have one dash or two.\n\nExamples:
  riffle opt -passes=slp-vectorizer -S kernel.ll
  riffle opt -passes='print<cost-model>' -cost-kind=all -disable-output kernel.ll")]
    Opt(llvm_tools::Opt),
    /// Run the back end alone, with the flags of LLVM's llc
    #[command(after_help = "A flag may have one dash or two.\n\nExample:
  riffle llc -O3 -mcpu=neoverse-n1 -filetype=obj kernel.ll -o kernel.o")]
    Llc(llvm_tools::Llc),
    Explain(explain::Explain),
    Cost(explain::Cost),
    Shuffle(explain::Shuffle),
    /// Call a function, and print its result and the buffers that changed
    #[command(after_help = "Examples:
  riffle run kernel.ll 'dot([1,2,3], [4,5,6], 3)'
  riffle run kernel.c 'gray(u8[200; 24], [0; 8], 8)'")]
    Run(run::Run),
    /// Time a call on this machine as scalar code, as vector code and as clang's
    #[command(after_help = "Example:\n  riffle bench kernel.c 'gray([random; 3000], [0; 1000], 1000)'")]
    Bench(bench::Bench),
    /// Test the compilation of each function, pass by pass, on generated inputs
    #[command(after_help = "Example:\n  riffle check kernel.c --cpu neoverse-n1 --inputs 200")]
    Check(check::Check),
    /// Stand in for the C compiler
    #[command(override_usage = "riffle cc [FLAGS] FILES...", after_help = CC_HELP)]
    Cc,
    /// Stand in for the C++ compiler
    #[command(name = "c++", override_usage = "riffle c++ [FLAGS] FILES...", after_help = CC_HELP)]
    Cxx,
    /// Make the links riffle-cc and riffle-c++, for builds that want a compiler without arguments
    #[command(after_help = "Example:\n  riffle links && cmake -B build -DCMAKE_C_COMPILER=riffle-cc")]
    Links {
        /// Where to put them [default: beside this program]
        folder: Option<PathBuf>,
    },
    /// Print the completions for a shell
    #[command(after_help = "Example:\n  source <(riffle completions bash)")]
    Completions {
        shell: clap_complete::Shell,
    },
}

/// A long flag with one dash, such as `-mcpu`, gets the suggestion that it would with two, and a file that of `compile`.
fn parse(mut arguments: Vec<OsString>) -> Command {
    Command::try_parse_from(&arguments).unwrap_or_else(|mut mistake| {
        let is_file = arguments.get(1).is_some_and(|first| Path::new(first).is_file());
        llvm_tools::with_two_dashes(&mut arguments);
        match (mistake.kind(), Command::try_parse_from(arguments)) {
            (ErrorKind::UnknownArgument, Ok(command)) => command,
            (ErrorKind::UnknownArgument, Err(clearer)) => clearer.exit(),
            (ErrorKind::InvalidSubcommand, _) if is_file => {
                mistake.insert(ContextKind::SuggestedSubcommand, ContextValue::String("compile".into()));
                mistake.exit()
            }
            _ => mistake.exit(),
        }
    })
}

fn run(mut arguments: Vec<OsString>) -> Outcome {
    let program = arguments.first().and_then(|program| Path::new(program).file_stem()).unwrap_or_default();
    if let Some(&(_, language)) = cc::LINK_NAMES.iter().find(|(name, _)| program == *name) {
        return cc::run(language, arguments.split_off(1));
    }
    // A compiler's own arguments are not for clap to interpret.
    let passed_on = match arguments.get(1).and_then(|subcommand| subcommand.to_str()) {
        Some("cc" | "c++") if arguments[2..] != ["--help"] => arguments.split_off(2),
        Some("opt" | "llc") => {
            llvm_tools::with_two_dashes(&mut arguments[2..]);
            Vec::new()
        }
        _ => Vec::new(),
    };
    match parse(arguments) {
        Command::Compile(compile) => compile.run(),
        Command::Opt(opt) => opt.run(),
        Command::Llc(llc) => llc.run(),
        Command::Explain(explain) => explain.run(),
        Command::Cost(cost) => cost.run(),
        Command::Shuffle(shuffle) => shuffle.run(),
        Command::Run(run) => run.run(),
        Command::Bench(bench) => bench.run(),
        Command::Check(check) => check.run(),
        Command::Cc => cc::run(Language::C, passed_on),
        Command::Cxx => cc::run(Language::Cxx, passed_on),
        Command::Links { folder } => cc::make_links(folder),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "riffle", &mut script);
            files::write(Path::new("-"), &script)
        }
    }
}

fn main() -> ExitCode {
    run(std::env::args_os().collect()).map_or_else(|Failure(status)| ExitCode::from(status), |()| ExitCode::SUCCESS)
}
