//! The project's own commands: `cargo xtask test`, `package` and the rest.

mod bench;
mod fuzz;
mod package;
mod process;
mod tools;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use clap::Parser;

use crate::process::{cargo, output, run};

/// A task's failure is only ever shown, so any error serves.
type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const ARM_TARGET: &str = "aarch64-unknown-linux-gnu";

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
    /// Run the library's tests, the JIT's among them, as AArch64 programs under QEMU
    Jit {
        /// A rustc that has the standard library for aarch64-unknown-linux-gnu
        #[arg(long, default_value = "rustc")]
        rustc: PathBuf,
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
    tools::install_missing()?;
    let everything = filter.is_none();
    run(cargo(["test", "--workspace"]).args(filter).envs(bless.then_some(("RIFFLE_BLESS", "1"))))?;
    if everything {
        bench::check_all()?;
    }
    if cfg!(target_arch = "aarch64") || !everything {
        return Ok(());
    }
    if has_arm_library(Path::new("rustc")) {
        return test_on_emulator(Path::new("rustc"));
    }
    eprintln!(
        "NOT RUN: the JIT's tests. They need `rustup target add {ARM_TARGET}`, or `cargo xtask jit --rustc PATH`."
    );
    Ok(())
}

fn has_arm_library(rustc: &Path) -> bool {
    let folder = output(Command::new(rustc).args(["--print", "target-libdir", "--target", ARM_TARGET]));
    folder.is_ok_and(|folder| Path::new(folder.trim()).is_dir())
}

fn test_on_emulator(rustc: &Path) -> Result {
    let mut test = cargo([
        "test",
        "--target",
        ARM_TARGET,
        "--package",
        "riffle-compiler",
        "--no-default-features",
        "--test",
        "library",
    ]);
    test.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", "aarch64-linux-gnu-gcc");
    test.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER", "qemu-aarch64 -L /usr/aarch64-linux-gnu");
    run(test.env("RUSTC", rustc))
}

fn lint() -> Result {
    run(&mut cargo(["fmt", "--all", "--check"]))?;
    run(&mut cargo(["clippy", "--workspace", "--all-targets", "--", "-D", "warnings"]))
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::Test { bless, filter } => test(bless, filter),
        Task::Jit { rustc } => tools::install_missing().and_then(|()| test_on_emulator(&rustc)),
        Task::Bench(options) => tools::install_missing().and_then(|()| bench::bench(options)),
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
