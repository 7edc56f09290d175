//! Checks that Riffle works away from its checkout.
//!
//! Both ways of getting it, the packages and the Git repository, must give a command that compiles
//! an example and a library that a new crate can depend on.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Result;
use crate::process::{cargo, output, root, run};

const KERNEL: &str = "define <4 x i32> @twice(<4 x i32> %v) {\n  %r = add <4 x i32> %v, %v\n  ret <4 x i32> %r\n}\n";

const USER_MAIN: &str = r#"fn main() {
    print!("{}", riffle::Compiler::new().assembly(include_str!("kernel.ll")).unwrap());
}
"#;

pub fn check() -> Result {
    run(cargo(["doc", "--workspace", "--lib", "--no-deps"]).env("RUSTDOCFLAGS", "-D warnings"))?;
    let scratch = tempfile::tempdir()?;
    let packages = unpack(scratch.path())?;
    // The packages name each other by version, and no registry has those yet.
    let patches: String = packages.iter().map(|(name, path)| format!("{name} = {{ path = {path:?} }}\n")).collect();
    let compiler = &packages.iter().find(|(name, _)| name == "riffle-compiler").ok_or("no riffle-compiler package")?.1;
    let from_packages = Source {
        install: vec!["--path".into(), compiler.display().to_string()],
        dependency: format!("version = \"{}\"", env!("CARGO_PKG_VERSION")),
        config: format!("[patch.crates-io]\n{patches}"),
    };
    let url = format!("file://{}", root().display());
    let from_git = Source {
        dependency: format!("git = {url:?}"),
        install: vec!["--git".into(), url, "riffle-compiler".into()],
        config: String::new(),
    };
    for (name, source) in [("packages", from_packages), ("repository", from_git)] {
        source.try_out(&scratch.path().join(name), &scratch.path().join("target"))?;
        println!("from the {name}: the command and the library work");
    }
    Ok(())
}

/// Packages the workspace and unpacks each package in `folder`. Returns their names and places.
fn unpack(folder: &Path) -> Result<Vec<(String, PathBuf)>> {
    let target = folder.join("packaging");
    // Installing from the packages builds them, so Cargo need not.
    run(cargo(["package", "--workspace", "--exclude", "xtask", "--allow-dirty", "--no-verify", "--target-dir"])
        .arg(&target))?;
    let mut packages = Vec::new();
    for entry in fs::read_dir(target.join("package"))? {
        let file = entry?.path();
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let Some(stem) = name.strip_suffix(".crate") else { continue };
        run(Command::new("tar").arg("xzf").arg(&file).current_dir(folder))?;
        let package = stem.trim_end_matches(concat!("-", env!("CARGO_PKG_VERSION")));
        packages.push((package.to_owned(), folder.join(stem)));
    }
    Ok(packages)
}

/// One way of getting Riffle.
struct Source {
    /// What to tell `cargo install`.
    install: Vec<String>,
    /// What to write in a manifest.
    dependency: String,
    /// Cargo settings that both need.
    config: String,
}

impl Source {
    fn try_out(&self, folder: &Path, target: &Path) -> Result {
        fs::create_dir_all(folder.join("src"))?;
        let manifest = format!(
            "[package]\nname = \"user\"\nedition = \"2024\"\n\n[dependencies]\nriffle-compiler = {{ {}, default-features = false }}\n",
            self.dependency
        );
        let files = [
            ("Cargo.toml", &*manifest),
            ("config.toml", &self.config),
            ("src/main.rs", USER_MAIN),
            ("src/kernel.ll", KERNEL),
        ];
        for (name, text) in files {
            fs::write(folder.join(name), text)?;
        }
        let cargo_here = |subcommand| {
            let mut command = cargo([subcommand, "--config", "config.toml"]);
            command.current_dir(folder).env("CARGO_TARGET_DIR", target).env("CARGO_PROFILE_DEV_DEBUG", "false");
            command
        };
        run(cargo_here("install").args(["--debug", "--root", "."]).args(&self.install))?;
        let mut riffle = Command::new(folder.join("bin/riffle"));
        let from_command = output(riffle.args(["compile", "src/kernel.ll", "-o", "-"]).current_dir(folder))?;
        let from_library = output(&mut cargo_here("run"))?;
        for assembly in [from_command, from_library] {
            if !assembly.contains("twice:") || !assembly.contains(".4s") {
                return Err(format!("the example compiled to something unexpected:\n{assembly}").into());
            }
        }
        Ok(())
    }
}
