//! Works out what each function is compiled for, from the options, the module and the function's attributes.

use std::collections::BTreeSet;

use riffle_aarch64::Target;
use riffle_aarch64::cpu::{Cpu, Features, architecture_for_assembly};
use riffle_codegen::emit::Code;
use riffle_codegen::{Backend, Platform, Relocation};
use riffle_ir::{Function, Module, Symbol};
use rustc_hash::FxHashMap;

use crate::{Error, Settings, output, refusals};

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
        refusals::check_code_flags(&cx.metadata)?;
        if let Some(triple) = &settings.triple {
            let platform_of = |triple| System::of(triple).ok().map(System::platform);
            if cx.triple.as_deref().is_some_and(|own| platform_of(own) != platform_of(triple)) {
                cx.data_layout = None;
            }
            cx.triple = Some(triple.as_str().into());
        }
        let host = if cfg!(target_os = "macos") { System::MacOs } else { System::Elf };
        let triple = cx.triple.as_deref().filter(|triple| !["", "unknown-unknown-unknown"].contains(triple));
        let system = triple.map_or(Ok(host), System::of)?;
        if system == (System::Android { emulates_tls: true })
            && let Some(global) = cx.globals.values().find(|global| global.thread_local.is_some())
        {
            let cause = format!(
                "the thread-local `{}` needs Android's API level {NATIVE_TLS_LEVEL} or later, as in \
                 `aarch64-linux-android{NATIVE_TLS_LEVEL}`",
                global.name
            );
            return Err(Error { line: global.line, ..Error::new(cause) });
        }
        let platform = system.platform();
        let has_flag = |name| cx.metadata.module_flag(name).and_then(|flag| flag.int()).is_some_and(|level| level > 0);
        let shared = settings.shared || has_flag("PIC Level") && !has_flag("PIE Level");
        let relocation = if shared { Relocation::Shared } else { Relocation::Executable };
        let core = settings.cpu.as_deref().map(core_named).transpose()?;
        let target = |[cpu, tuning, features]: [&str; 3]| {
            let own = Cpu::from_name(cpu).unwrap_or_default();
            // Some front ends write `generic` when nobody has asked for a tuning.
            let tuned = Cpu::from_name(tuning).filter(|&tuned| tuned != Cpu::default()).unwrap_or(own);
            let (cpu, base) = core.unwrap_or((tuned, own.features()));
            let list = features.split(',').chain(settings.features.split(','));
            refusals::check_features(list.clone())?;
            Ok::<_, Error>(Target {
                cpu,
                features: base.apply(features).apply(&settings.features),
                platform,
                relocation,
                reserves_x18: system != System::Elf || is_enabled(list.clone(), "reserve-x18"),
                // Apple's runtime has no such helpers.
                outlines_atomics: system != System::MacOs && is_enabled(list.clone(), "outline-atomics"),
                avoids_erratum_835769: is_enabled(list, "fix-cortex-a53-835769"),
            })
        };
        let mut targets = Targets { platform, plain: target([""; 3])?, by_function: FxHashMap::default() };
        // Neighbours nearly always have the same attributes.
        let mut last = ([""; 3], targets.plain);
        for func in functions.iter() {
            refusals::check_attributes(&func.signature.attrs, cx[func.symbol].line)?;
            let attributes = ["target-cpu", "tune-cpu", "target-features"]
                .map(|key| func.signature.attrs.string(key).unwrap_or_default());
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

    /// What an assembler must allow: the extensions that the code uses, and for pasted text all that any function has.
    pub fn architecture(&self, settings: &Settings, module: &Module, code: &[Option<Code>]) -> String {
        let used = code.iter().flatten().flat_map(Code::features).map(|name| Features::empty().apply(name));
        if !output::needs_assembler(module, code) {
            return used.collect::<Features>().architecture();
        }
        let offered = module.functions.iter().map(|func| self.target(func).features);
        let known: Features =
            used.chain(offered).chain([self.plain.features.apply(&settings.assembly_features)]).collect();
        let lists = module.functions.iter().filter_map(|func| func.signature.attrs.string("target-features"));
        // What one function lacks, another may have.
        let stated: BTreeSet<&str> =
            lists.flat_map(|list| list.split(',')).filter(|entry| !entry.starts_with('-')).collect();
        architecture_for_assembly(known, stated.into_iter().chain([&*settings.features, &settings.assembly_features]))
    }

    /// A triple that gives an assembler the dialect and the format of this platform.
    pub fn assembler_triple(&self) -> &'static str {
        if self.platform == Platform::Apple { "arm64-apple-macosx" } else { "aarch64-unknown-linux-gnu" }
    }

    pub fn of(&self, func: &Function) -> &dyn Backend {
        self.target(func)
    }

    fn target(&self, func: &Function) -> &Target {
        self.by_function.get(&func.symbol).unwrap_or(&self.plain)
    }
}

/// Whether the last entry that names a feature turns it on.
fn is_enabled<'a>(list: impl DoubleEndedIterator<Item = &'a str>, name: &str) -> bool {
    let last = list.map(str::trim).rfind(|entry| entry.trim_start_matches(['+', '-']) == name);
    last.is_some_and(|entry| !entry.starts_with('-'))
}

/// Clang's name for the core that `name` stands for, which may be a chip's.
pub fn core_of(name: &str) -> Option<&'static str> {
    Cpu::from_name(name).map(Cpu::name)
}

/// The core that a user asks for, and its extensions.
pub(crate) fn core_named(name: &str) -> Result<(Cpu, Features), Error> {
    match Cpu::from_name(name) {
        Some(cpu) => Ok((cpu, cpu.features())),
        None if name == "native" => Ok(Cpu::host()),
        None => Err(Error::unknown("CPU", name, Cpu::all().map(Cpu::name).chain(["native"]))),
    }
}

/// The systems whose rules Riffle follows.
#[derive(Clone, Copy, PartialEq, Eq)]
enum System {
    /// Linux, FreeBSD, NetBSD or none: Arm's ELF conventions as they stand.
    Elf,
    /// The same, with x18 reserved.
    Android {
        emulates_tls: bool,
    },
    MacOs,
}

/// Before this API level, Android emulates thread-local storage.
const NATIVE_TLS_LEVEL: u32 = 29;

impl System {
    fn of(triple: &str) -> Result<System, Error> {
        let mut parts = triple.split('-');
        let architecture = parts.next().unwrap_or_default();
        if !matches!(architecture, "aarch64" | "arm64" | "arm64e") {
            let advice =
                "to compile such IR anyway, name a target such as `aarch64-linux-gnu` with `--target` or `-mtriple`";
            return Err(Error::new(format!("Riffle compiles for little-endian AArch64, not `{triple}`; {advice}")));
        }
        let names: Vec<&str> =
            parts.map(|part| part.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.')).collect();
        let is_plain = |name: &&str| {
            matches!(*name, "" | "unknown" | "none" | "pc" | "arm" | "elf" | "eabi" | "eabihf")
                || matches!(*name, "gnu" | "gnueabi" | "gnueabihf" | "musl" | "musleabi" | "musleabihf")
        };
        let is_system = |name: &&str| matches!(*name, "linux" | "freebsd" | "netbsd" | "darwin" | "macos" | "macosx");
        // Before a system's name stands only its vendor, who may be anyone.
        let start = names.iter().take(2).position(is_system).unwrap_or(0);
        let level = triple.rsplit_once("android").and_then(|(_, level)| level.split('.').next()?.parse().ok());
        let refuse = |cause: &str| Err(Error::new(format!("`{triple}` is not supported: {cause}")));
        match &names[start..] {
            _ if architecture == "arm64e" => refuse("Riffle does not authenticate pointers"),
            ["darwin" | "macos" | "macosx"] => Ok(System::MacOs),
            ["linux", "android"] => Ok(System::Android { emulates_tls: level < Some(NATIVE_TLS_LEVEL) }),
            ["linux" | "freebsd" | "netbsd", rest @ ..] | rest if rest.iter().all(is_plain) => Ok(System::Elf),
            _ => refuse("Riffle writes 64-bit ELF and Mach-O, for Linux, Android, FreeBSD, NetBSD, macOS or no system"),
        }
    }

    fn platform(self) -> Platform {
        if self == System::MacOs { Platform::Apple } else { Platform::Linux }
    }
}
