//! Works out what each function is compiled for, from the options, the module and the function's attributes.

use riffle_aarch64::cpu::{Cpu, Features};
use riffle_aarch64::emit::Platform;
use riffle_aarch64::{Relocation, Target};
use riffle_ir::{Context, Function};

use crate::{Compiler, Error};

/// What all functions of a module have in common.
#[derive(Clone, Copy)]
pub(crate) struct Targets<'a> {
    /// The core that the options name, if any.
    core: Option<(Cpu, Features)>,
    features: &'a str,
    pub platform: Platform,
    relocation: Relocation,
}

impl<'a> Targets<'a> {
    /// Checks that the module suits the target, and records a triple from the options in it.
    pub fn settle(compiler: &'a Compiler, cx: &mut Context) -> Result<Self, Error> {
        let layout = cx.data_layout.as_deref().unwrap_or_default();
        if layout.split('-').any(|part| part == "E" || part.starts_with("p:32") || part.starts_with("p:16")) {
            return Err(Error::new(
                "this IR lays out data for a big-endian or 32-bit machine: generate it for aarch64",
            ));
        }
        if let Some(triple) = &compiler.triple {
            if cx.triple.as_deref().is_some_and(|own| platform_of(own).ok() != platform_of(triple).ok()) {
                cx.data_layout = None;
            }
            cx.triple = Some(triple.as_str().into());
        }
        let host = if cfg!(target_os = "macos") { Platform::Apple } else { Platform::Linux };
        let platform = cx
            .triple
            .as_deref()
            .filter(|triple| !["", "unknown-unknown-unknown"].contains(triple))
            .map_or(Ok(host), platform_of)?;
        let has_flag = |name| cx.metadata.module_flag(name).and_then(|flag| flag.int()).is_some_and(|level| level > 0);
        let shared = compiler.shared || has_flag("PIC Level") && !has_flag("PIE Level");
        Ok(Targets {
            core: compiler.cpu.as_deref().map(core_named).transpose()?,
            features: &compiler.features,
            platform,
            relocation: if shared { Relocation::Shared } else { Relocation::Executable },
        })
    }

    pub fn of(&self, func: &Function) -> Target {
        let attribute = |key| func.signature.attrs.string(key).unwrap_or_default();
        let (cpu, features) = self.core.unwrap_or_else(|| {
            let cpu = Cpu::from_name(attribute("target-cpu")).unwrap_or_default();
            (cpu, cpu.features())
        });
        let features = features.apply(attribute("target-features")).apply(self.features);
        Target { cpu, features, platform: self.platform, relocation: self.relocation }
    }
}

/// The core that a user asks for, and its extensions.
pub(crate) fn core_named(name: &str) -> Result<(Cpu, Features), Error> {
    match Cpu::from_name(name) {
        Some(cpu) => Ok((cpu, cpu.features())),
        None if name == "native" => Ok(Cpu::host()),
        None => Err(Error::unknown("CPU", name, Cpu::ALL.map(Cpu::name).into_iter().chain(["native"]))),
    }
}

fn platform_of(triple: &str) -> Result<Platform, Error> {
    let mut parts = triple.split('-');
    if !matches!(parts.next(), Some("aarch64" | "arm64")) {
        let advice = "to compile IR from another 64-bit machine anyway, name a target such as `aarch64-linux-gnu` with `--target` or `-mtriple`";
        return Err(Error::new(format!("Riffle compiles for little-endian AArch64, not `{triple}`; {advice}")));
    }
    let mentions = |prefixes: &[&str]| parts.clone().any(|part| prefixes.iter().any(|prefix| part.starts_with(prefix)));
    if mentions(&["windows", "win32", "mingw", "uefi", "gnu_ilp32"]) {
        return Err(Error::new(format!("`{triple}` is not supported: Riffle writes 64-bit ELF and Mach-O")));
    }
    Ok(if mentions(&["apple", "darwin", "macos", "ios"]) { Platform::Apple } else { Platform::Linux })
}
