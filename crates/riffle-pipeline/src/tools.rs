//! Finds the other programs that the command and the tests call: clang, QEMU and LLVM's tools.

use std::env;
use std::io::Write;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use crate::{Architecture, Error, targets};

/// The triple that programs of an architecture are built for when they are to run here.
pub fn triple(architecture: Architecture) -> &'static str {
    match architecture {
        Architecture::Aarch64 if cfg!(all(target_os = "macos", target_arch = "aarch64")) => "arm64-apple-macosx",
        Architecture::Aarch64 => "aarch64-unknown-linux-gnu",
        Architecture::X86_64 => "x86_64-unknown-linux-gnu",
    }
}

/// The architectures whose programs can run here. QEMU emulates a program only on Linux.
pub const RUNNABLE: &[Architecture] =
    if cfg!(target_os = "linux") { &[Architecture::Aarch64, Architecture::X86_64] } else { &[Architecture::Aarch64] };

/// The versions of LLVM whose output Riffle is known to read. The newest that is installed is used.
const LLVM_VERSIONS: RangeInclusive<u32> = 14..=22;

/// A program outside Riffle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    /// The C and C++ front end. The variable `RIFFLE_CLANG` overrides the search.
    Clang,
    /// One of LLVM's tools, such as `llvm-mc`.
    Llvm(&'static str),
    /// The emulator that runs an architecture's programs on other hosts.
    Qemu(Architecture),
    /// GCC for an architecture, whose linker and libraries clang uses.
    Gcc(Architecture),
    /// The browser in which the tests try the page of `riffle explain`. `RIFFLE_CHROMIUM` overrides the search.
    Chromium,
    /// The debugger in which the tests try the JIT's registration.
    Gdb,
}

impl Tool {
    /// The program's name, without a version.
    pub fn name(self) -> &'static str {
        match self {
            Tool::Clang => "clang",
            Tool::Llvm(name) => name,
            Tool::Chromium => "chromium",
            Tool::Gdb => "gdb",
            Tool::Qemu(Architecture::Aarch64) => "qemu-aarch64",
            Tool::Qemu(Architecture::X86_64) => "qemu-x86_64",
            Tool::Gcc(Architecture::Aarch64) => "aarch64-linux-gnu-g++",
            Tool::Gcc(Architecture::X86_64) => "x86_64-linux-gnu-g++",
        }
    }

    /// Looks for the program on `PATH`, under its versioned names first.
    pub fn find(self) -> Result<PathBuf, Error> {
        let setting = match self {
            Tool::Clang => Some("RIFFLE_CLANG"),
            Tool::Chromium => Some("RIFFLE_CHROMIUM"),
            _ => None,
        };
        if let Some(path) = setting.and_then(env::var_os) {
            return Ok(path.into());
        }
        let name = self.name();
        let versions = matches!(self, Tool::Clang | Tool::Llvm(_)).then(|| LLVM_VERSIONS.rev()).into_iter().flatten();
        let names = versions.map(|version| format!("{name}-{version}")).chain([name.to_owned()]);
        let path = env::var_os("PATH").unwrap_or_default();
        let mut candidates = names.flat_map(|name| env::split_paths(&path).map(move |folder| folder.join(&name)));
        candidates.find(|candidate| candidate.is_file()).ok_or_else(|| {
            let setting = setting.map(|setting| format!(", or name it in {setting}")).unwrap_or_default();
            Error::new(format!("`{name}` is not on PATH: install it{setting}"))
        })
    }

    /// A command that starts the program.
    pub fn command(self) -> Result<Command, Error> {
        self.find().map(Command::new)
    }
}

/// Whether this machine runs all that Riffle may generate for an architecture.
pub fn is_native(architecture: Architecture) -> bool {
    Architecture::HOST == Some(architecture) && (architecture != Architecture::X86_64 || targets::host_has_x86_floor())
}

/// Clang, set to build programs that [`runner`] can run.
pub fn clang(architecture: Architecture) -> Result<Command, Error> {
    let mut clang = Tool::Clang.command()?;
    clang.arg(format!("--target={}", triple(architecture)));
    if architecture == Architecture::X86_64 {
        clang.arg("-march=x86-64-v3");
    }
    Ok(clang)
}

/// Clang, set to link its inputs into `program`. Add the inputs, then any libraries.
pub fn linker(architecture: Architecture, program: &Path) -> Result<Command, Error> {
    let mut clang = clang(architecture)?;
    clang.arg("-w").arg("-o").arg(program);
    if !is_native(architecture) {
        clang.arg("-static");
    }
    if cfg!(target_os = "linux") && Tool::Llvm("ld.lld").find().is_ok() {
        clang.arg("-fuse-ld=lld");
    }
    Ok(clang)
}

/// A command that runs a program: natively, or on an emulator with no more features than `cpu` has, as far as QEMU can
/// tell them apart.
pub fn runner(architecture: Architecture, program: &Path, cpu: Option<&str>) -> Result<Command, Error> {
    if is_native(architecture) {
        return Ok(Command::new(program));
    }
    let model = match (architecture, cpu) {
        (Architecture::X86_64, _) => "max",
        (_, Some("generic")) => "cortex-a53",
        (_, Some(name @ ("cortex-a53" | "cortex-a72" | "cortex-a76" | "neoverse-n1"))) => name,
        _ => "max,sve=off,pauth-impdef=on",
    };
    let mut qemu = Tool::Qemu(architecture).command()?;
    qemu.args(["-cpu", model]).arg(program);
    Ok(qemu)
}

/// Runs a command on `input` and returns its standard output. A failure carries its standard error.
pub fn output(command: &mut Command, input: &[u8]) -> Result<Vec<u8>, Error> {
    match finish(command, input)? {
        output if output.status.success() => Ok(output.stdout),
        output => Err(failure(command, format!("{}\n{}", output.status, String::from_utf8_lossy(&output.stderr)))),
    }
}

/// Runs a command on `input` to its end, whatever its status.
pub fn finish(command: &mut Command, input: &[u8]) -> Result<Output, Error> {
    let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = spawned.map_err(|error| failure(command, error.to_string()))?;
    let stdin = child.stdin.take();
    let output = std::thread::scope(|scope| {
        // A program that stops reading early explains itself by its status.
        scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input)));
        child.wait_with_output()
    });
    output.map_err(|error| failure(command, error.to_string()))
}

fn failure(command: &Command, cause: String) -> Error {
    Error::new(format!("`{}` failed: {}", command.get_program().display(), cause.trim_end()))
}
