//! Installs the programs that the tests use as oracles, or says which are missing.

use std::path::{Path, PathBuf};
use std::process::Command;

use riffle_pipeline::Architecture::{self, Aarch64, X86_64};
use riffle_pipeline::tools::Tool;

use crate::Result;
use crate::process::{output, root, run};

/// The first LLVM that reads everything that Riffle prints.
const OLDEST_LLVM: u32 = 21;

/// The Debian packages that provide a tool.
fn packages_of(tool: Tool) -> &'static [&'static str] {
    match tool {
        Tool::Clang => &["clang-22"],
        Tool::Llvm("ld.lld") => &["lld-22"],
        Tool::Llvm(_) => &["llvm-22", "llvm-22-tools"],
        Tool::Chromium => &["chromium"],
        Tool::Gdb => &["gdb"],
        Tool::Qemu(_) => &["qemu-user"],
        Tool::Gcc(architecture) if Architecture::HOST == Some(architecture) => &["g++"],
        Tool::Gcc(Aarch64) => &["g++-aarch64-linux-gnu", "libc6-dev-arm64-cross"],
        Tool::Gcc(X86_64) => &["g++-x86-64-linux-gnu", "libc6-dev-amd64-cross"],
    }
}

/// Installs what builds and runs programs, and the `other` tools.
pub fn install_missing(other: &[Tool]) -> Result {
    let mut missing = [&[Tool::Clang, Tool::Llvm("llvm-mc"), Tool::Llvm("ld.lld")], other].concat();
    if cfg!(target_os = "linux") {
        missing.extend([Aarch64, X86_64].into_iter().flat_map(|each| [Tool::Qemu(each), Tool::Gcc(each)]));
    }
    missing.retain(|&tool| !tool.find().is_ok_and(|path| is_recent(tool, &path)));
    if missing.is_empty() {
        return Ok(());
    }
    let packages: Vec<&str> = missing.iter().flat_map(|&tool| packages_of(tool)).copied().collect();
    let advice = format!(
        "the tests need {}, with LLVM's tools at version {OLDEST_LLVM} or later. On Debian these are the packages {}",
        missing.iter().map(|tool| tool.name()).collect::<Vec<_>>().join(", "),
        packages.join(" ")
    );
    if output(Command::new("apt-get").arg("--version")).is_err() {
        return Err(advice.into());
    }
    eprintln!("installing {}", packages.join(" "));
    apt_get(&["update"])
        .and_then(|()| apt_get(&[&["install", "-y", "--no-install-recommends"], &packages[..]].concat()))
        .map_err(|error| format!("{error}\n{advice}").into())
}

fn is_recent(tool: Tool, path: &Path) -> bool {
    !matches!(tool, Tool::Clang | Tool::Llvm(_)) || major_version(path).is_ok_and(|major| major >= OLDEST_LLVM)
}

pub fn major_version(program: &Path) -> Result<u32> {
    let banner = output(Command::new(program).arg("--version"))?;
    let major = banner.split_whitespace().find_map(|word| word.split_once('.')?.0.parse().ok());
    major.ok_or_else(|| format!("{} does not say its version", program.display()).into())
}

/// Debian has no build of Apple's linker. The tests look for conda-forge's on `PATH`, and then where this puts it.
pub fn install_apples_linker() -> Result {
    const PROGRAM: &str = "arm64-apple-darwin20.0.0-ld";
    const PACKAGE: &str = "ld64_osx-arm64";
    let own = conda_folder("ld64").join("bin").join(PROGRAM);
    if own.is_file() || output(Command::new(PROGRAM).arg("-v")).is_ok() {
        return Ok(());
    }
    eprintln!("installing Apple's linker");
    conda_install(&conda_folder("ld64"), &[&format!("{PACKAGE}=956")]).map_err(|error| {
        format!("{error}\nthe tests need `{PROGRAM}` on PATH, or micromamba to install conda-forge's {PACKAGE}").into()
    })
}

pub fn conda_folder(name: &str) -> PathBuf {
    root().join("target").join(name)
}

pub fn conda_install(folder: &Path, packages: &[&str]) -> Result {
    let mut create = Command::new("micromamba");
    create.args(["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge", "--prefix"]);
    run(create.arg(folder).args(packages))
}

fn apt_get(arguments: &[&str]) -> Result {
    let is_root = output(Command::new("id").arg("-u"))?.trim() == "0";
    let mut command = Command::new(if is_root { "env" } else { "sudo" });
    run(command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]).args(arguments))
}
