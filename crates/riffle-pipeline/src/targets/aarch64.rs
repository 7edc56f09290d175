//! AArch64's cores and features.

use std::collections::BTreeSet;

pub use riffle_aarch64::Target;
use riffle_aarch64::cpu::{Cpu, Features, architecture_for_assembly};
use riffle_codegen::emit::Code;
use riffle_ir::{Function, Module};

use super::{ByFunction, NATIVE, Request, System, is_enabled, wrong_core};
use crate::{Architecture, Error, Settings, output, refusals};

/// Clang's name for the Arm core that `name` stands for, which may be a chip's.
pub fn core_of(name: &str) -> Option<&'static str> {
    Cpu::from_name(name).map(Cpu::name)
}

pub(super) fn cores() -> impl Iterator<Item = &'static str> {
    Cpu::all().map(Cpu::name)
}

pub(super) fn settle(request: &Request, module: &Module) -> Result<ByFunction<Target>, Error> {
    let Request { settings, system, relocation, .. } = *request;
    let core = settings.cpu.as_deref().map(core_named).transpose()?;
    ByFunction::new(request, module, |wishes| {
        let own = Cpu::from_name(wishes.cpu).unwrap_or_default();
        // Some front ends write `generic` when nobody has asked for a tuning.
        let tuned = Cpu::from_name(wishes.tuning).filter(|&tuned| tuned != Cpu::default()).unwrap_or(own);
        let (cpu, base) = core.unwrap_or((tuned, own.features()));
        let list = wishes.features.split(',').chain(settings.features.split(','));
        refusals::check_features(Architecture::Aarch64, list.clone())?;
        // Apple's runtime has no helpers for atomics. Elsewhere they are hidden symbols, which only a static linker finds.
        let has_helpers = system != System::MacOs && !settings.in_process;
        Ok(Target {
            cpu,
            features: base.apply(wishes.features).apply(&settings.features),
            platform: system.platform(),
            relocation,
            reserves_x18: matches!(system, System::Android { .. } | System::MacOs)
                || is_enabled(list.clone(), "reserve-x18"),
            outlines_atomics: has_helpers && is_enabled(list.clone(), "outline-atomics"),
            avoids_erratum_835769: is_enabled(list, "fix-cortex-a53-835769"),
        })
    })
}

/// The core that a user asks for, and its extensions.
fn core_named(name: &str) -> Result<(Cpu, Features), Error> {
    match Cpu::from_name(name) {
        Some(cpu) => Ok((cpu, cpu.features())),
        None if name == NATIVE => Ok(Cpu::host()),
        None => Err(wrong_core(name, Architecture::Aarch64)),
    }
}

/// Whether a function's attributes give it no extension and no duty that one without any lacks.
pub(super) fn adds_nothing(targets: &ByFunction<Target>, func: &Function) -> bool {
    let (own, plain) = (targets.of(func), &targets.plain);
    plain.features.contains(own.features)
        && (plain.reserves_x18 || !own.reserves_x18)
        && (plain.avoids_erratum_835769 || !own.avoids_erratum_835769)
}

pub(super) fn required_extensions(targets: &ByFunction<Target>) -> Vec<&'static str> {
    targets.own.values().map(|target| target.features).collect::<Features>().names().collect()
}

/// The extensions of this machine, if it is an Arm.
pub fn host_extensions() -> Vec<&'static str> {
    Cpu::host().1.names().collect()
}

/// The operand of `.arch`: the extensions that the code uses, and for pasted text all that any function has.
pub(super) fn extensions(
    targets: &ByFunction<Target>,
    settings: &Settings,
    module: &Module,
    code: &[Option<Code>],
) -> String {
    let used = code.iter().flatten().flat_map(Code::features).map(|name| Features::empty().apply(name));
    if !output::needs_assembler(module, code) {
        return used.collect::<Features>().architecture();
    }
    let offered = module.functions.iter().map(|func| targets.of(func).features);
    let known: Features =
        used.chain(offered).chain([targets.plain.features.apply(&settings.assembly_features)]).collect();
    let lists = module.functions.iter().filter_map(|func| func.signature.attrs.string("target-features"));
    // What one function lacks, another may have.
    let stated: BTreeSet<&str> =
        lists.flat_map(|list| list.split(',')).filter(|entry| !entry.starts_with('-')).collect();
    architecture_for_assembly(known, stated.into_iter().chain([&*settings.features, &settings.assembly_features]))
}
