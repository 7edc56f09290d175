//! The function attributes that ask for code which Riffle does not generate, and so must not be passed over.

use riffle_ir::Attributes;

/// The starts of their names: SME's modes and state, hardening, and instrumentation.
const UNMET: [&str; 18] = [
    "aarch64_pstate_sm_enabled",
    "aarch64_pstate_sm_body",
    "aarch64_new_z",
    "aarch64_in_z",
    "aarch64_out_z",
    "aarch64_inout_z",
    "aarch64_preserves_z",
    "aarch64_za_state_agnostic",
    "branch-protection-pauth-lr",
    "ptrauth-",
    "safestack",
    "shadowcallstack",
    "speculative_load_hardening",
    "split-stack",
    "zero-call-used-regs",
    "instrument-function-",
    "patchable-function-",
    "xray-instruction-threshold",
];

/// The values with which such an attribute asks for nothing.
const IDLE: [&str; 3] = ["false", "skip", "0"];

/// Why a function or a call with these attributes cannot be compiled, if it cannot.
pub fn unmet_request(attrs: &Attributes) -> Option<String> {
    let strings = attrs.strings.iter().filter(|(_, value)| !IDLE.contains(&&**value)).map(|(key, _)| key);
    let name = strings.chain(&attrs.others).find(|name| UNMET.iter().any(|unmet| name.starts_with(unmet)))?;
    Some(format!("the attribute `{name}` is not supported"))
}
