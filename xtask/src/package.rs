//! Checks that Riffle works away from its checkout.
//!
//! Both ways of getting it, the packages and the Git repository, must give a command that compiles
//! an example, and a library with which a new crate runs the first program of the library's guide. Both take what is
//! committed, so the checkout must be clean.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Result;
use crate::process::{cargo, output, root, run};

pub fn check() -> Result {
    run(cargo(["doc", "--workspace", "--lib", "--no-deps"]).env("RUSTDOCFLAGS", "-D warnings"))?;
    let scratch = tempfile::tempdir()?;
    // Cargo takes a package of one name and version never to change, so nothing built from these may be kept.
    let target = scratch.path().join("target");
    let packages = unpack(scratch.path(), &target)?;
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
        source.try_out(&scratch.path().join(name), &target)?;
        println!("from the {name}: the command and the library work");
    }
    Ok(())
}

/// Packages the workspace and unpacks each package in `folder`. Returns their names and places.
fn unpack(folder: &Path, target: &Path) -> Result<Vec<(String, PathBuf)>> {
    run(cargo(["package", "--workspace"]).env("CARGO_TARGET_DIR", target).env("CARGO_PROFILE_DEV_DEBUG", "false"))?;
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
        let guide = fs::read_to_string(root().join("docs/library.md"))?;
        let program =
            guide.split("```").find_map(|block| block.strip_prefix("rust\n")).ok_or("the guide has no program")?;
        let files = [("Cargo.toml", &*manifest), ("config.toml", &self.config), ("src/main.rs", program)];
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
        let assembly = output(riffle.arg("compile").arg(root().join("examples/blend.ll")).current_dir(folder))?;
        if !assembly.contains("blend:") || !assembly.contains(".16b") {
            return Err(format!("the example compiled to something unexpected:\n{assembly}").into());
        }
        let printed = output(&mut cargo_here("run"))?;
        if printed != "700\n" {
            return Err(format!("the guide's program printed something unexpected:\n{printed}").into());
        }
        Ok(())
    }
}
