//! The cores and features of x86-64, none of which may be below the floor.

use riffle_ir::{Attr, Callee, Context, Function, Module, Signature};
pub use riffle_x86::Target;
use riffle_x86::cpu::{Cpu, FLOOR, check_features, check_host, check_name};

use super::{ByFunction, NATIVE, Request, System, is_enabled, wrong_core};
use crate::{Architecture, Error, refusals};

/// The best known of the cores that lack some of the floor.
const OLDER_CORES: [&str; 8] =
    ["x86-64", "x86-64-v2", "core2", "penryn", "nehalem", "westmere", "sandybridge", "ivybridge"];

pub(super) fn is_core(name: &str) -> bool {
    Cpu::from_name(name).is_some() || OLDER_CORES.contains(&name)
}

pub(super) fn cores() -> impl Iterator<Item = &'static str> {
    Cpu::all().map(Cpu::name)
}

/// Whether this machine is an x86-64 with all of the floor.
pub fn host_has_x86_floor() -> bool {
    check_host().is_ok()
}

pub(super) fn settle(request: &Request, module: &Module) -> Result<ByFunction<Target>, Error> {
    let Request { settings, system, relocation, .. } = *request;
    let core = settings.cpu.as_deref().map(core_named).transpose()?;
    let targets = ByFunction::new(request, module, |wishes| {
        let features = format!("{},{}", wishes.features, settings.features);
        check_features(&features).map_err(|feature| {
            Error::new(format!("the feature `-{feature}` is not supported: Riffle's code needs all of {FLOOR}"))
        })?;
        refusals::check_features(Architecture::X86_64, features.split(','))?;
        let own = || match check_name(wishes.cpu, &features) {
            Ok(()) => Ok(Cpu::from_name(wishes.tuning).or(Cpu::from_name(wishes.cpu)).unwrap_or_default()),
            Err(feature) => Err(Error::new(format!(
                "this code is for `{}`, which lacks {feature}, and Riffle's needs all of {FLOOR}: \
                 pass `-march={FLOOR}` to clang, `-C target-cpu={FLOOR}` to rustc, or `--cpu {FLOOR}` to Riffle",
                wishes.cpu
            ))),
        };
        Ok(Target { cpu: core.map_or_else(own, Ok)?, relocation })
    })?;
    for func in &module.functions {
        let refuse = |cause: &str| Err(Error::new(cause).at(module.cx[func.symbol].line));
        if system != System::Linux && func.signature.attrs.has(Attr::SSP | Attr::SSPSTRONG | Attr::SSPREQ) {
            return refuse("on x86-64, the stack protector is supported only for Linux");
        }
        if passes_in_zmm(func, &module.cx) {
            return refuse("with AVX-512, a vector of over 256 bits is passed in registers that Riffle does not use");
        }
    }
    Ok(targets)
}

fn core_named(name: &str) -> Result<Cpu, Error> {
    match Cpu::from_name(name) {
        Some(cpu) => Ok(cpu),
        None if name == NATIVE && Architecture::HOST != Some(Architecture::X86_64) => Ok(Cpu::default()),
        None if name == NATIVE => check_host().map(|()| Cpu::host()).map_err(|feature| {
            Error::new(format!(
                "this machine lacks {feature}, and Riffle's code needs all of {FLOOR}: \
                 pass `--cpu {FLOOR}` to compile for another machine, or use the interpreter"
            ))
        }),
        None if is_core(name) => {
            Err(Error::new(format!("`{name}` lacks AVX2, which Riffle's code needs: choose `{FLOOR}` or a later core")))
        }
        None => Err(wrong_core(name, Architecture::X86_64)),
    }
}

/// Whether another compiler's code would hand the function a vector in an AVX-512 register, or expect one from it.
fn passes_in_zmm(func: &Function, cx: &Context) -> bool {
    let features = func.signature.attrs.string("target-features").unwrap_or_default();
    if !features.contains("+avx512f") || !is_enabled(features.split(','), "avx512f") {
        return false;
    }
    let is_wide = |signature: &Signature| {
        let mut leaves = signature.params.iter().chain([&signature.result]).flat_map(|param| cx.types.leaves(param.ty));
        leaves.any(|(ty, _)| ty.is_vector() && ty.bits() > 256)
    };
    let leaves_module = |value| func.callee(value).is_none_or(|callee| !cx[callee].linkage.is_local());
    let mut sites = func.insts().filter_map(|value| Some((value, &func[func[value].op.call()?])));
    !cx[func.symbol].linkage.is_local() && is_wide(&func.signature)
        || sites.any(|(value, site)| site.callee == Callee::Pointer && leaves_module(value) && is_wide(&site.signature))
}
