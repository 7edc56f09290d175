//! The tests of the JIT, which runs only in an AArch64 process. On other hosts Riffle itself is built for AArch64, and
//! runs under QEMU.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Result;
use crate::process::{cargo, output, run};
use crate::tools::{conda_folder, conda_install};

const TARGET: &str = "aarch64-unknown-linux-gnu";

/// A call for `riffle run`, and what it must print.
const CALL: [&str; 2] = ["examples/blend.ll", "blend([255; 20], [0; 20], 17, 200)"];
const EFFECTS: &str = "200, 200, 0, 0, 0]\n";

/// Without a `rustc` that can build for AArch64, one is found or installed.
pub fn test(rustc: Option<PathBuf>) -> Result {
    let rustc = rustc.map_or_else(cross_rustc, Ok)?;
    let emulated = |subcommand| {
        let mut command = cargo([subcommand, "--target", TARGET, "--package", "riffle-compiler"]);
        command.env("RUSTC", &rustc);
        command.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", "aarch64-linux-gnu-gcc");
        command.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER", "qemu-aarch64 -L /usr/aarch64-linux-gnu");
        command
    };
    run(emulated("test").args(["--test", "library", "--examples"]))?;
    let printed = output(emulated("run").args(["--", "run"]).args(CALL))?;
    if !printed.ends_with(EFFECTS) {
        return Err(format!("through the JIT, `riffle run` on {CALL:?} printed\n{printed}").into());
    }
    println!("`riffle run` works through the JIT");
    Ok(())
}

/// The usual `rustc` if it has the target. Otherwise conda-forge's build of the oldest supported Rust is installed in
/// the target folder, or, without micromamba, rustup adds the target.
fn cross_rustc() -> Result<PathBuf> {
    const VERSION: &str = env!("CARGO_PKG_RUST_VERSION");
    let folder = conda_folder(&format!("rust-{VERSION}"));
    let (usual, own) = (PathBuf::from("rustc"), folder.join("bin/rustc"));
    if let Some(rustc) = [&usual, &own].into_iter().find(|rustc| has_target(rustc)) {
        return Ok(rustc.clone());
    }
    eprintln!("installing Rust's standard library for {TARGET}");
    let installed = if output(Command::new("micromamba").arg("--version")).is_ok() {
        conda_install(&folder, &[&format!("rust={VERSION}"), &format!("rust-std-{TARGET}={VERSION}")]).map(|()| own)
    } else {
        run(Command::new("rustup").args(["target", "add", TARGET])).map(|()| usual)
    };
    installed.map_err(|error| {
        format!("{error}\nthe JIT's tests need a rustc for {TARGET}: name one with `cargo xtask jit --rustc PATH`")
            .into()
    })
}

fn has_target(rustc: &Path) -> bool {
    let folder = output(Command::new(rustc).args(["--print", "target-libdir", "--target", TARGET]));
    folder.is_ok_and(|folder| Path::new(folder.trim()).is_dir())
}
