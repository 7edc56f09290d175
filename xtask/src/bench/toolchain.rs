//! Builds a kernel with one of the compilers, and links it to the program that calls it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use clap::ValueEnum;
use riffle_pipeline::{Architecture, Settings, tools};
use tempfile::TempDir;

use super::driver;
use super::kernel::Kernel;
use crate::Result;
use crate::process::output;

/// Scalar code, in which the address sanitizer's calls are the probes.
const PROBING: &str = "-fno-vectorize -fno-slp-vectorize -fno-unroll-loops -fsanitize=kernel-address \
    -mllvm -asan-instrumentation-with-call-threshold=0 -mllvm -asan-opt=0 -mllvm -asan-stack=0 \
    -mllvm -asan-globals=0 -mllvm -asan-kernel-mem-intrinsic-prefix";

/// How far clang takes the IR that Riffle gets.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Stage {
    /// Straight from the front end
    Raw,
    /// Inlined and simplified, but not vectorized
    Scalar,
    /// Optimised and vectorized: Riffle is only the back end
    Vector,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Compiler {
    Riffle,
    /// Riffle, without its vectorizer.
    Scalar,
    Clang,
    Gcc,
    /// Clang, making scalar code that reports each access to the caller's probes.
    Probed,
}

pub struct Toolchain {
    pub riffle: PathBuf,
    pub cpu: String,
    pub architecture: Architecture,
    pub stage: Stage,
    pub folder: TempDir,
}

impl Toolchain {
    pub fn new(riffle: PathBuf, cpu: String, stage: Stage) -> Result<Toolchain> {
        let architecture = Settings { cpu: Some(cpu.clone()), ..Settings::default() }.architecture()?;
        let toolchain = Toolchain { riffle, cpu, architecture, stage, folder: tempfile::tempdir()? };
        toolchain.compile_text(
            &[driver::RANDOM, driver::RUNTIME].concat(),
            &["-O2", "-fno-builtin"],
            &toolchain.runtime(),
        )?;
        Ok(toolchain)
    }

    fn gcc(&self) -> Command {
        Command::new(match self.architecture {
            Architecture::Aarch64 => "aarch64-linux-gnu-gcc",
            Architecture::X86_64 => "x86_64-linux-gnu-gcc",
        })
    }

    pub fn has_gcc(&self) -> bool {
        output(self.gcc().arg("--version")).is_ok()
    }

    fn runtime(&self) -> PathBuf {
        self.folder.path().join("runtime.o")
    }

    pub fn compile_text(&self, source: &str, flags: &[&str], object: &Path) -> Result {
        tools::output(
            tools::clang(self.architecture)?.args(flags).args(["-w", "-c", "-xc", "-", "-o"]).arg(object),
            source.as_bytes(),
        )?;
        Ok(())
    }

    /// The flags that tune for the core, and keep to NEON or AVX2 on one that has wider vectors too.
    pub fn cpu_flags(&self) -> Vec<String> {
        match self.architecture {
            Architecture::Aarch64 => vec![format!("-mcpu={}+nosve", self.cpu)],
            Architecture::X86_64 => vec![format!("-march={}", self.cpu), "-mno-avx512f".into()],
        }
    }

    /// Writes the IR that Riffle gets, and returns its path.
    pub fn emit_ir(&self, kernel: &Kernel, folder: &Path) -> Result<PathBuf> {
        let stage: &[&str] = match self.stage {
            Stage::Raw => &["-Xclang", "-disable-llvm-passes"],
            Stage::Scalar => &["-flto=thin"],
            Stage::Vector => &[],
        };
        let mut clang = tools::clang(self.architecture)?;
        clang.args(self.cpu_flags()).args(["-O3", "-w", "-S", "-emit-llvm", "-o", "-", "-idirafter", "/usr/include"]);
        let text = output(clang.args(stage).args(&kernel.flags).arg(&kernel.path))?;
        // ThinLTO's summary is no part of the module.
        let module: String = text.split_inclusive('\n').filter(|line| !line.starts_with('^')).collect();
        let path = folder.join("kernel.ll");
        fs::write(&path, module)?;
        Ok(path)
    }

    /// The command with which Riffle turns IR into an object.
    pub fn riffle_command(&self, ir: &Path, object: &Path, threads: u32) -> Command {
        self.riffle_at("-O3", ir, object, threads)
    }

    fn riffle_at(&self, level: &str, ir: &Path, object: &Path, threads: u32) -> Command {
        let mut riffle = Command::new(&self.riffle);
        match self.stage {
            Stage::Vector => riffle.args(["llc", "-filetype=obj", &format!("-mcpu={}", self.cpu)]),
            _ => riffle.args(["compile", "--emit", "obj", "-j", &threads.to_string(), "--cpu", &self.cpu]),
        };
        riffle.arg(level).arg(ir).arg("-o").arg(object);
        riffle
    }

    /// Compiles a kernel into `folder`, and returns the object's path.
    pub fn compile(&self, compiler: Compiler, kernel: &Kernel, folder: &Path) -> Result<PathBuf> {
        let object = folder.join("kernel.o");
        let mut peer = match compiler {
            Compiler::Riffle | Compiler::Scalar => {
                let level = if compiler == Compiler::Scalar { "-O1" } else { "-O3" };
                return output(&mut self.riffle_at(level, &self.emit_ir(kernel, folder)?, &object, 1)).map(|_| object);
            }
            Compiler::Clang | Compiler::Probed => tools::clang(self.architecture)?,
            Compiler::Gcc => self.gcc(),
        };
        if compiler == Compiler::Probed {
            peer.args(PROBING.split_whitespace());
        }
        output(
            peer.args(self.cpu_flags())
                .args(["-O3", "-w", "-c"])
                .args(&kernel.flags)
                .arg(&kernel.path)
                .arg("-o")
                .arg(&object),
        )?;
        Ok(object)
    }

    /// Links a kernel's object to its caller, which is built once for each folder.
    pub fn link(&self, kernel: &Kernel, object: &Path) -> Result<PathBuf> {
        if kernel.calls.is_empty() {
            return Err("it has no `// call:` line".into());
        }
        let [caller, program] = ["caller.o", "program"].map(|name| object.with_file_name(name));
        if !caller.exists() {
            self.compile_text(&driver::caller(kernel), &["-O0"], &caller)?;
        }
        // A trace needs fixed addresses, and the C library's code in the same file.
        let linking = cfg!(target_os = "linux").then_some("-static");
        output(
            tools::linker(self.architecture, &program)?
                .args(linking)
                .args([&caller, &self.runtime(), object])
                .arg("-lm"),
        )?;
        Ok(program)
    }

    /// Fails unless the kernel in a linked program agrees with its unoptimised source.
    pub fn check(&self, program: &Path) -> Result {
        tools::output(&mut tools::runner(self.architecture, program, Some(&self.cpu))?, &[])?;
        Ok(())
    }
}
