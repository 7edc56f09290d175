//! Installs the programs that the tests use as oracles, or says which are missing.

use std::path::Path;
use std::process::Command;

use riffle::internal::tools::Tool;

use crate::Result;
use crate::process::{output, run};

/// The first LLVM that reads everything that Riffle prints.
const OLDEST_LLVM: u32 = 21;

/// The Debian packages that provide a tool.
fn packages_of(tool: Tool) -> &'static [&'static str] {
    match tool {
        Tool::Clang => &["clang-22"],
        Tool::Llvm("ld.lld") => &["lld-22"],
        Tool::Llvm(_) => &["llvm-22", "llvm-22-tools"],
        Tool::Chromium => &["chromium"],
        Tool::Qemu => &["qemu-user"],
        Tool::CrossGcc => &["g++-aarch64-linux-gnu", "libc6-dev-arm64-cross"],
    }
}

pub fn install_missing() -> Result {
    let mut missing = vec![Tool::Clang, Tool::Llvm("llvm-mc"), Tool::Llvm("ld.lld"), Tool::Chromium];
    if !cfg!(target_arch = "aarch64") {
        missing.extend([Tool::Qemu, Tool::CrossGcc]);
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
    let major = || {
        let banner = output(Command::new(path).arg("--version")).ok()?;
        banner.split_whitespace().find_map(|word| word.split_once('.')?.0.parse::<u32>().ok())
    };
    !matches!(tool, Tool::Clang | Tool::Llvm(_)) || major().is_some_and(|major| major >= OLDEST_LLVM)
}

fn apt_get(arguments: &[&str]) -> Result {
    let is_root = output(Command::new("id").arg("-u"))?.trim() == "0";
    let mut command = Command::new(if is_root { "env" } else { "sudo" });
    run(command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]).args(arguments))
}
