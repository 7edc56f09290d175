//! What a module may ask for that Riffle does not do, and that must not be passed over in silence: attributes, target
//! features, module flags and attachments. docs/unsupported.md is the user's list of the same.
//!
//! A type or an operation that cannot be compiled is refused where it is met, by the parser or by selection. The flags
//! of `riffle cc` never reach the IR, so the command has its own list.

use riffle_ir::{Attributes, Context, Function, Global, Metadata, MetadataKind, Op};
use riffle_object::Format;

use crate::output::{is_emitted, refusal};
use crate::{Architecture, Error};

/// The starts of the names of attributes, of a function or a call: SME's modes and state, hardening, and instrumentation.
const UNMET_ATTRIBUTES: [&str; 23] = [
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
    "fentry-call",
    "fn_ret_thunk_extern",
    "no_caller_saved_registers",
    "stackrealign",
    "use-soft-float",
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

/// Module flags that are refused unless they are zero, each with what it asks for.
const UNMET_FLAGS: [(&str, &str); 6] = [
    ("Objective-C Image Info Section", "the image information of Objective-C and Swift"),
    ("darwin.target_variant.triple", "an object for two systems"),
    ("override-stack-alignment", "another alignment of the stack"),
    ("aarch64-elf-pauthabi-platform", "the pointer authentication ABI"),
    ("ptrauth-elf-got", "a signed global offset table"),
    ("ptrauth-sign-personality", "a signed pointer to the personality routine"),
];

/// The same for attachments of globals.
const UNMET_ATTACHMENTS: [(&str, &str); 3] = [
    ("exclude", "a section that the linker leaves out"),
    ("func_sanitize", "a signature in front of the function"),
    ("pcsections", "a table of addresses in the code"),
];

pub fn check_attributes(attrs: &Attributes, line: u32) -> Result<(), Error> {
    let strings = attrs.strings.iter().filter(|(_, value)| !IDLE.contains(&&**value)).map(|(key, _)| key);
    let unmet = strings.chain(&attrs.others).find(|name| UNMET_ATTRIBUTES.iter().any(|start| name.starts_with(start)));
    unmet.map_or(Ok(()), |name| Err(Error::new(format!("the attribute `{name}` is not supported")).at(line)))
}

/// The attributes of the calls that the optimizer has left.
pub fn check_calls(func: &Function) -> Result<(), Error> {
    func.insts().try_for_each(|value| match func[value].op {
        Op::Call(id) | Op::Invoke(id) => check_attributes(&func[id].signature.attrs, func[value].location.line),
        _ => Ok(()),
    })
}

/// Some features forbid what any of Riffle's code may do. A later entry of the list overrides an earlier one.
pub fn check_features<'a>(
    architecture: Architecture,
    list: impl DoubleEndedIterator<Item = &'a str>,
) -> Result<(), Error> {
    let mut settled = Vec::new();
    for entry in list.rev().map(str::trim) {
        let name = entry.trim_start_matches(['+', '-']);
        let Some((when_on, cause)) = conflict(architecture, name) else { continue };
        if when_on != entry.starts_with('-') && !settled.contains(&name) {
            return Err(Error::new(format!("the feature `{entry}` is not supported: Riffle's code {cause}")));
        }
        settled.push(name);
    }
    Ok(())
}

/// For a feature that can forbid something: whether it does so when it is on or when it is off, and what the code does.
fn conflict(architecture: Architecture, feature: &str) -> Option<(bool, &'static str)> {
    let is = |start| feature.starts_with(start);
    Some(match feature {
        "neon" | "fp-armv8" if architecture == Architecture::Aarch64 => (false, "uses the vector registers"),
        "soft-float" => (true, "uses the vector registers"),
        "strict-align" => (true, "makes unaligned accesses"),
        "tagged-globals" => (true, "puts no tags in addresses"),
        "reserve-x18" => return None,
        _ if is("harden-sls-") || is("retpoline") || is("lvi-") || is("seses") => (true, "has no speculation barriers"),
        _ if is("reserve-") => (true, "uses that register"),
        _ if is("call-saved-") => (true, "does not save that register"),
        _ if is("tpidr") => (true, "takes the thread pointer from `tpidr_el0`"),
        _ => return None,
    })
}

/// The module flags that bear on the code of every function.
pub fn check_code_flags(architecture: Architecture, metadata: &Metadata) -> Result<(), Error> {
    // The code models are tiny, small, kernel, medium and large, from 0.
    let (largest_model, guard) = match architecture {
        Architecture::Aarch64 => (3, "global"),
        Architecture::X86_64 => (1, "tls"),
    };
    let is_unmet = |name: &&str| {
        metadata.module_flag(name).is_some_and(|value| match *name {
            "Code Model" => value.int() > Some(largest_model),
            "stack-protector-guard-reg" | "stack-protector-guard-offset" => architecture == Architecture::X86_64,
            _ => value.int() != Some(0) && value.string() != Some(guard),
        })
    };
    let unmet = [
        "Code Model",
        "kcfi",
        "stack-protector-guard",
        "stack-protector-guard-symbol",
        "stack-protector-guard-reg",
        "stack-protector-guard-offset",
    ]
    .into_iter()
    .find(is_unmet);
    unmet.map_or(Ok(()), |name| Err(Error::new(format!("this value of the module flag `{name}` is not supported"))))
}

pub fn has_attachment(metadata: &Metadata, global: &Global, name: &str) -> bool {
    metadata
        .attached(global.metadata)
        .iter()
        .any(|(kind, _)| matches!(kind, MetadataKind::Other(own) if **own == *name))
}

pub fn is_set(metadata: &Metadata, flag: &str) -> bool {
    metadata.module_flag(flag).is_some_and(|value| value.int() != Some(0))
}

/// The requests that bear only on the object file, and so do not stop a module from being optimised or interpreted.
pub fn check_object(cx: &Context, format: Format) -> Result<(), Error> {
    for (flag, request) in UNMET_FLAGS {
        if is_set(&cx.metadata, flag) {
            return Err(Error::new(format!("the module flag `{flag}` is not supported: it asks for {request}")));
        }
    }
    for global in cx.globals.values().filter(|global| is_emitted(global)) {
        for (name, request) in UNMET_ATTACHMENTS {
            // As in LLVM, Mach-O has no excluded sections.
            let applies = name != "exclude" || format == Format::Elf;
            if applies && has_attachment(&cx.metadata, global, name) {
                return Err(refusal(global, &format!("has `!{name}`, which is not supported: it asks for {request}")));
            }
        }
    }
    Ok(())
}
