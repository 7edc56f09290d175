//! The cores and features of x86-64.

use riffle_ir::Module;
pub use riffle_x86::Target;
use riffle_x86::cpu::{self, Cpu, FLOOR};

use super::{ByFunction, NATIVE, Request, wrong_core};
use crate::{Architecture, Error, refusals};

pub(super) fn is_core(name: &str) -> bool {
    Cpu::from_name(name).is_some()
}

pub(super) fn cores() -> impl Iterator<Item = &'static str> {
    Cpu::all().map(Cpu::name)
}

pub(super) fn settle(request: &Request, module: &Module) -> Result<ByFunction<Target>, Error> {
    let Request { settings, relocation, .. } = *request;
    let core = settings.cpu.as_deref().map(core_named).transpose()?;
    if settings.in_process
        || settings.cpu.as_deref() == Some(NATIVE) && Architecture::HOST == Some(Architecture::X86_64)
    {
        cpu::check_host().map_err(|feature| {
            Error::new(format!(
                "this machine lacks `{feature}`, and Riffle's code needs all of {FLOOR}: pass `--cpu {FLOOR}` to compile for another"
            ))
        })?;
    }
    ByFunction::new(request, module, |wishes| {
        let features = format!("{},{}", wishes.features, settings.features);
        refusals::check_features(Architecture::X86_64, features.split(','))?;
        cpu::check_features(&features).map_err(|feature| {
            Error::new(format!(
                "`{feature}` is turned off, and Riffle's code needs all of {FLOOR}: pass `--features=+{feature}`"
            ))
        })?;
        cpu::check_name(core.map_or(wishes.cpu, |core| core.name()), &features).map_err(|feature| {
            Error::new(format!(
                "`{}` lacks `{feature}`, and Riffle's code needs all of {FLOOR}: pass `--cpu {FLOOR}`, or give clang `-march={FLOOR}`",
                wishes.cpu
            ))
        })?;
        let own = Cpu::from_name(wishes.tuning).or(Cpu::from_name(wishes.cpu));
        Ok(Target { cpu: core.or(own).unwrap_or_default(), relocation })
    })
}

fn core_named(name: &str) -> Result<Cpu, Error> {
    match Cpu::from_name(name) {
        Some(cpu) => Ok(cpu),
        None if name == NATIVE => Ok(Cpu::host()),
        None => Err(wrong_core(name, Architecture::X86_64)),
    }
}
