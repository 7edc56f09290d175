//! Works out what each function is compiled for, from the options, the module and the function's attributes.
//!
//! The architecture is that of the options' triple, or else of the module's, or else of the options' core, or else
//! AArch64. Only the two files named after the architectures know their back ends.

mod aarch64;
mod system;
mod x86;

use std::collections::BTreeSet;
use std::sync::Arc;

use riffle_codegen::emit::Code;
use riffle_codegen::{Backend, Platform, Relocation};
use riffle_ir::{Function, GlobalKind, Module, Symbol};
use rustc_hash::FxHashMap;

pub use self::aarch64::{core_of, host_extensions};
use self::system::System;
pub use self::x86::host_has_x86_floor;
use crate::{Architecture, Error, Settings, refusals, tools};

/// The name for this machine's core.
const NATIVE: &str = "native";
const FEATURES: &str = "target-features";

pub(crate) struct Targets {
    pub architecture: Architecture,
    pub platform: Platform,
    pub relocation: Relocation,
    backends: Backends,
}

enum Backends {
    Aarch64(ByFunction<aarch64::Target>),
    X86(ByFunction<x86::Target>),
}

/// What holds for all of a module's functions.
struct Request<'a> {
    settings: &'a Settings,
    system: System,
    relocation: Relocation,
    /// Whether the module was written for another architecture, whose cores and features its attributes name.
    is_foreign: bool,
}

/// What a function's attributes ask for. Each is empty if they do not say.
#[derive(Clone, Copy, Default, PartialEq)]
struct Wishes<'a> {
    cpu: &'a str,
    tuning: &'a str,
    features: &'a str,
}

struct ByFunction<T> {
    /// For a function without attributes.
    plain: T,
    own: FxHashMap<Symbol, T>,
}

impl<T: Copy> ByFunction<T> {
    fn new(request: &Request, module: &Module, target: impl Fn(Wishes) -> Result<T, Error>) -> Result<Self, Error> {
        let (plain, mut own) = (target(Wishes::default())?, FxHashMap::default());
        // Neighbours nearly always have the same attributes.
        let mut last = (Wishes::default(), plain);
        for func in &module.functions {
            let (attrs, line) = (&func.signature.attrs, module.cx[func.symbol].line);
            refusals::check_attributes(attrs, line)?;
            let [cpu, tuning, features] =
                ["target-cpu", "tune-cpu", FEATURES].map(|key| attrs.string(key).unwrap_or_default());
            let wishes = Wishes { cpu, tuning, features };
            if wishes != last.0 && !request.is_foreign {
                last = (wishes, target(wishes).map_err(|error| error.at(line))?);
            }
            own.insert(func.symbol, last.1);
        }
        Ok(ByFunction { plain, own })
    }

    fn of(&self, func: &Function) -> &T {
        self.own.get(&func.symbol).unwrap_or(&self.plain)
    }
}

impl Targets {
    /// Checks that the module suits the target, and records in it a triple that the options name or imply.
    pub fn settle(settings: &Settings, module: &mut Module) -> Result<Self, Error> {
        let cx = &mut module.cx;
        let layout = cx.data_layout.as_deref().unwrap_or_default();
        if layout.split('-').any(|part| part == "E" || part.starts_with("p:32") || part.starts_with("p:16")) {
            return Err(Error::new(
                "this IR lays out data for a big-endian or 32-bit machine: generate it for aarch64 or x86_64",
            ));
        }
        let own = cx.triple.clone().filter(|triple| is_specific(triple));
        let named = settings.triple.as_deref().filter(|triple| is_specific(triple)).or(own.as_deref());
        let triple = match (named, settings.architecture_of_core()?) {
            (Some(triple), _) => Some(triple),
            (None, Architecture::Aarch64) => None,
            (None, other) => Some(tools::triple(other)),
        };
        let (architecture, system) = triple.map_or(Ok((Architecture::Aarch64, System::HOST)), System::of)?;
        let (platform, is_foreign) =
            (system.platform(), own.as_deref().is_some_and(|own| system::architecture_of(own) != Some(architecture)));
        if is_foreign
            || own.as_deref().is_some_and(|own| !System::of(own).is_ok_and(|own| own.1.platform() == platform))
        {
            cx.data_layout = None;
        }
        if let Some(triple) = triple {
            cx.triple = Some(triple.into());
        }
        refusals::check_code_flags(architecture, &cx.metadata)?;
        system.refuse_emulated_thread_locals(cx)?;
        let has_flag = |name| cx.metadata.module_flag(name).and_then(|flag| flag.int()).is_some_and(|level| level > 0);
        let shared = settings.shared || has_flag("PIC Level") && !has_flag("PIE Level");
        let relocation = if shared { Relocation::Shared } else { Relocation::Executable };
        let request = Request { settings, system, relocation, is_foreign };
        let backends = match architecture {
            Architecture::Aarch64 => Backends::Aarch64(aarch64::settle(&request, module)?),
            Architecture::X86_64 => Backends::X86(x86::settle(&request, module)?),
        };
        let targets = Targets { architecture, platform, relocation, backends };
        targets.share_features(module);
        Ok(targets)
    }

    /// A function is inlined only into one that lists its features. So one that lists none, such as the builder's, is
    /// given the lists of those that get no more from theirs than it has.
    fn share_features(&self, module: &mut Module) {
        let list = |func: &Function| func.signature.attrs.string(FEATURES).map(Box::<str>::from);
        if module.functions.iter().all(|func| func.signature.attrs.string(FEATURES).is_some()) {
            return;
        }
        let adds_nothing = |func: &&Function| match &self.backends {
            Backends::Aarch64(targets) => aarch64::adds_nothing(targets, func),
            Backends::X86(_) => true,
        };
        let lists: BTreeSet<Box<str>> = module.functions.iter().filter(adds_nothing).filter_map(list).collect();
        let enabled = lists.iter().flat_map(|list| list.split(',')).filter(|entry| entry.starts_with('+'));
        let shared = Vec::from_iter(BTreeSet::from_iter(enabled)).join(",");
        for func in module.functions.iter_mut().filter(|func| !shared.is_empty() && list(func).is_none()) {
            Arc::make_mut(&mut func.signature).attrs.make_mut().strings.push((FEATURES.into(), shared.as_str().into()));
            module.cx[func.symbol].kind = GlobalKind::Function { signature: func.signature.clone(), defined: true };
        }
    }

    /// The extensions that a machine must have to run the code, beyond its architecture's floor.
    pub fn required_extensions(&self) -> Vec<&'static str> {
        match &self.backends {
            Backends::Aarch64(targets) => aarch64::required_extensions(targets),
            Backends::X86(_) => Vec::new(),
        }
    }

    /// What an assembler must be told to allow, if its dialect needs that.
    pub fn extensions(&self, settings: &Settings, module: &Module, code: &[Option<Code>]) -> Option<String> {
        match &self.backends {
            Backends::Aarch64(targets) => Some(aarch64::extensions(targets, settings, module, code)),
            Backends::X86(_) => None,
        }
    }

    /// A triple that gives an assembler the dialect and the format of this target.
    pub fn assembler_triple(&self) -> &'static str {
        match (self.architecture, self.platform) {
            (Architecture::X86_64, _) => "x86_64-unknown-linux-gnu",
            (Architecture::Aarch64, Platform::Apple) => "arm64-apple-macosx",
            (Architecture::Aarch64, Platform::Linux) => "aarch64-unknown-linux-gnu",
        }
    }

    pub fn of(&self, func: &Function) -> &dyn Backend {
        match &self.backends {
            Backends::Aarch64(targets) => targets.of(func),
            Backends::X86(targets) => targets.of(func),
        }
    }
}

impl Settings {
    /// What these settings compile a module without a triple for.
    pub fn architecture(&self) -> Result<Architecture, Error> {
        match self.triple.as_deref().filter(|triple| is_specific(triple)) {
            Some(triple) => Ok(System::of(triple)?.0),
            None => self.architecture_of_core(),
        }
    }

    fn architecture_of_core(&self) -> Result<Architecture, Error> {
        match self.cpu.as_deref() {
            None => Ok(Architecture::Aarch64),
            Some(NATIVE) => Ok(Architecture::HOST.filter(|host| tools::RUNNABLE.contains(host)).unwrap_or_default()),
            Some(name) if core_of(name).is_some() => Ok(Architecture::Aarch64),
            Some(name) if x86::is_core(name) => Ok(Architecture::X86_64),
            Some(name) => Err(Error::unknown("CPU", name, aarch64::cores().chain(x86::cores()).chain([NATIVE]))),
        }
    }

    /// The flags with which clang has the same triple and core.
    pub fn clang_flags(&self) -> Result<Vec<String>, Error> {
        let architecture = self.architecture()?;
        let triple = self.triple.as_deref().unwrap_or(tools::triple(architecture));
        let core = match self.cpu.as_deref() {
            Some(NATIVE) if Architecture::HOST != Some(architecture) => None,
            Some(name) if self.architecture_of_core()? != architecture => return Err(wrong_core(name, architecture)),
            core => core,
        };
        let flag = if architecture == Architecture::X86_64 { "-march" } else { "-mcpu" };
        Ok([format!("--target={triple}")].into_iter().chain(core.map(|core| format!("{flag}={core}"))).collect())
    }
}

fn is_specific(triple: &str) -> bool {
    !["", "unknown-unknown-unknown"].contains(&triple)
}

fn wrong_core(name: &str, architecture: Architecture) -> Error {
    Error::new(format!(
        "`{name}` is no core of {architecture}, which the triple names: choose another core, or another triple with `--target`"
    ))
}

/// Whether the last entry that names a feature turns it on.
fn is_enabled<'a>(list: impl DoubleEndedIterator<Item = &'a str>, name: &str) -> bool {
    let last = list.map(str::trim).rfind(|entry| entry.trim_start_matches(['+', '-']) == name);
    last.is_some_and(|entry| !entry.starts_with('-'))
}
