//! The project's own commands: `cargo xtask test`, `package` and the rest.

mod bench;
mod emulated;
mod fuzz;
mod package;
mod process;
mod tools;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use riffle_pipeline::tools::Tool;

use crate::process::{cargo, run};

/// A task's failure is only ever shown, so any error serves.
type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

#[derive(Parser)]
#[command(name = "cargo xtask", bin_name = "cargo xtask", about)]
enum Task {
    /// Install the tools that the tests need, then run every test
    Test {
        /// Rewrite the snapshots to match today's output
        #[arg(long)]
        bless: bool,
        /// Run only the tests whose names contain this
        filter: Option<String>,
    },
    /// Check the kernels' results, and compare their estimated cycles with the snapshot
    Kernels {
        /// Rewrite the snapshot to match today's cycles
        #[arg(long)]
        bless: bool,
    },
    /// Run the library's tests, its examples and `riffle run` as AArch64 programs under QEMU
    Jit {
        /// A rustc that has the standard library for aarch64-unknown-linux-gnu [default: find or install one]
        #[arg(long)]
        rustc: Option<PathBuf>,
    },
    /// Check the kernels' results, and compare their cycles or compile time with clang's
    Bench(bench::Options),
    /// Generate functions, check them as `riffle check` does, and reduce those that fail
    Fuzz(fuzz::Fuzz),
    /// Check formatting and lints
    Lint,
    /// Check that the packages and the repository each install and serve as a dependency
    Package,
}

fn test(bless: bool, filter: Option<String>) -> Result {
    tools::install_missing(&[Tool::Chromium, Tool::Gdb])?;
    tools::install_apples_linker()?;
    let everything = filter.is_none();
    run(cargo(["test", "--workspace"]).args(filter).envs(bless.then_some(("RIFFLE_BLESS", "1"))))?;
    if everything {
        bench::test(bless)?;
        if !cfg!(target_arch = "aarch64") {
            emulated::test(None)?;
        }
    }
    Ok(())
}

fn lint() -> Result {
    run(&mut cargo(["fmt", "--all", "--check"]))?;
    run(&mut cargo(["clippy", "--workspace", "--all-targets", "--", "-D", "warnings"]))?;
    run(&mut cargo(["clippy", "--package", "riffle-compiler", "--no-default-features", "--", "-D", "warnings"]))
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::Test { bless, filter } => test(bless, filter),
        Task::Kernels { bless } => tools::install_missing(&[]).and_then(|()| bench::test(bless)),
        Task::Jit { rustc } => tools::install_missing(&[]).and_then(|()| emulated::test(rustc)),
        Task::Bench(options) => tools::install_missing(&[]).and_then(|()| bench::bench(options)),
        Task::Fuzz(fuzz) => fuzz.run(),
        Task::Lint => lint(),
        Task::Package => package::check(),
    };
    if let Err(error) = outcome {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
