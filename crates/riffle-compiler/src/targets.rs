//! Works out what each function is compiled for, from the options, the module and the function's attributes.

use riffle_aarch64::cpu::{Cpu, Features};
use riffle_aarch64::{Platform, Relocation, Target, unmet_request};
use riffle_ir::{Function, Metadata, Module, Symbol};
use rustc_hash::FxHashMap;

use crate::Error;
use crate::pipeline::Settings;

pub(crate) struct Targets {
    pub platform: Platform,
    /// For a function without attributes.
    plain: Target,
    by_function: FxHashMap<Symbol, Target>,
}

impl Targets {
    /// Checks that the module suits the target, and records a triple from the options in it.
    pub fn settle(settings: &Settings, Module { cx, functions }: &mut Module) -> Result<Self, Error> {
        let layout = cx.data_layout.as_deref().unwrap_or_default();
        if layout.split('-').any(|part| part == "E" || part.starts_with("p:32") || part.starts_with("p:16")) {
            return Err(Error::new(
                "this IR lays out data for a big-endian or 32-bit machine: generate it for aarch64",
            ));
        }
        refuse_module_flags(&cx.metadata)?;
        if let Some(triple) = &settings.triple {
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
        let shared = settings.shared || has_flag("PIC Level") && !has_flag("PIE Level");
        let relocation = if shared { Relocation::Shared } else { Relocation::Executable };
        let core = settings.cpu.as_deref().map(core_named).transpose()?;
        let target = |[cpu, features]: [&str; 2]| {
            let own = Cpu::from_name(cpu).unwrap_or_default();
            let (cpu, base) = core.unwrap_or((own, own.features()));
            refuse_restrictions(features.split(',').chain(settings.features.split(',')), platform)?;
            Ok::<_, Error>(Target {
                cpu,
                features: base.apply(features).apply(&settings.features),
                platform,
                relocation,
            })
        };
        let mut targets = Targets { platform, plain: target([""; 2])?, by_function: FxHashMap::default() };
        // Neighbours nearly always have the same attributes.
        let mut last = ([""; 2], targets.plain);
        for func in functions.iter() {
            if let Some(cause) = unmet_request(&func.signature.attrs) {
                return Err(Error { line: cx[func.symbol].line, ..Error::new(cause) });
            }
            let attributes =
                ["target-cpu", "target-features"].map(|key| func.signature.attrs.string(key).unwrap_or_default());
            if attributes != last.0 {
                last = (attributes, target(attributes).map_err(|error| Error { line: cx[func.symbol].line, ..error })?);
            }
            targets.by_function.insert(func.symbol, last.1);
        }
        Ok(targets)
    }

    pub fn is_shared(&self) -> bool {
        self.plain.relocation == Relocation::Shared
    }

    pub fn of(&self, func: &Function) -> Target {
        self.by_function.get(&func.symbol).copied().unwrap_or(self.plain)
    }
}

fn refuse_module_flags(metadata: &Metadata) -> Result<(), Error> {
    const LARGE_MODEL: u128 = 4;
    let is_unmet = |name: &&str| {
        metadata.module_flag(name).is_some_and(|value| match *name {
            "Code Model" => value.int() == Some(LARGE_MODEL),
            _ => value.int() != Some(0) && value.string() != Some("global"),
        })
    };
    let unmet =
        ["Code Model", "kcfi", "stack-protector-guard", "stack-protector-guard-symbol"].into_iter().find(is_unmet);
    unmet.map_or(Ok(()), |name| Err(Error::new(format!("this value of the module flag `{name}` is not supported"))))
}

/// Some features forbid what any of Riffle's code may do. A later entry of the list overrides an earlier one.
fn refuse_restrictions<'a>(list: impl DoubleEndedIterator<Item = &'a str>, platform: Platform) -> Result<(), Error> {
    let mut settled = Vec::new();
    for entry in list.rev().map(str::trim) {
        let name = entry.trim_start_matches(['+', '-']);
        let (restricts, cause) = match name {
            "neon" | "fp-armv8" => (entry.starts_with('-'), "uses the vector registers"),
            "strict-align" => (!entry.starts_with('-'), "makes unaligned accesses"),
            "harden-sls-retbr" | "harden-sls-blr" => (!entry.starts_with('-'), "has no speculation barriers"),
            "reserve-x18" if platform == Platform::Apple => continue,
            _ if name.starts_with("reserve-x") => (!entry.starts_with('-'), "uses that register"),
            _ => continue,
        };
        if restricts && !settled.contains(&name) {
            return Err(Error::new(format!("the feature `{entry}` is not supported: Riffle's code {cause}")));
        }
        settled.push(name);
    }
    Ok(())
}

/// The core that a user asks for, and its extensions.
pub(crate) fn core_named(name: &str) -> Result<(Cpu, Features), Error> {
    match Cpu::from_name(name) {
        Some(cpu) => Ok((cpu, cpu.features())),
        None if name == "native" => Ok(Cpu::host()),
        None => Err(Error::unknown("CPU", name, Cpu::all().map(Cpu::name).chain(["native"]))),
    }
}

fn platform_of(triple: &str) -> Result<Platform, Error> {
    let mut parts = triple.split('-');
    if !matches!(parts.next(), Some("aarch64" | "arm64")) {
        let advice =
            "to compile such IR anyway, name a target such as `aarch64-linux-gnu` with `--target` or `-mtriple`";
        return Err(Error::new(format!("Riffle compiles for little-endian AArch64, not `{triple}`; {advice}")));
    }
    let mentions = |prefixes: &[&str]| parts.clone().any(|part| prefixes.iter().any(|prefix| part.starts_with(prefix)));
    if mentions(&["windows", "win32", "mingw", "uefi", "gnu_ilp32"]) {
        return Err(Error::new(format!("`{triple}` is not supported: Riffle writes 64-bit ELF and Mach-O")));
    }
    Ok(if mentions(&["apple", "darwin", "macos", "ios"]) { Platform::Apple } else { Platform::Linux })
}
