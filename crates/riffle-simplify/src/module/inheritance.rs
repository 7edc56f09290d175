//! Inlined code runs under its caller's attributes. Each that matters either forbids inlining or passes to the caller.

use riffle_ir::fold::denormals::may_flush;
use riffle_ir::{Attr, Attributes, Function};

use super::attributes;
use crate::flow::loop_headers;

/// From the weakest to the strongest.
const PROTECTORS: Attr = Attr::SSP.union(Attr::SSPSTRONG).union(Attr::SSPREQ);
/// Requests that cost the rest of the caller little.
const INHERITED_STRINGS: [&str; 2] = ["probe-stack", "no-jump-tables"];

/// Whether code with the function attributes `own` may be compiled under those of its caller.
pub fn keeps_its_meaning_under(own: &Attributes, caller: &Attributes) -> bool {
    let reads_null = |attrs: &Attributes| attrs.has(Attr::NULL_POINTER_IS_VALID);
    let has_feature = |feature: &str| {
        !feature.starts_with('+') || caller.string("target-features").unwrap_or("").split(',').any(|has| has == feature)
    };
    let is_kept = |(key, value): &(Box<str>, Box<str>)| match &**key {
        "target-features" => caller.string(key) == Some(value) || value.split(',').all(has_feature),
        _ => !key.starts_with("no-builtin") || caller.string(key).is_some(),
    };
    let ignores_zero_signs = |attrs: &Attributes| attrs.string("no-signed-zeros-fp-math") == Some("true");
    own.has(Attr::STRICTFP) == caller.has(Attr::STRICTFP)
        && (!reads_null(own) || reads_null(caller))
        && own.strings.iter().all(is_kept)
        && (!may_flush(own) || may_flush(caller))
        && (!ignores_zero_signs(caller) || ignores_zero_signs(own))
}

/// Gives `caller` what its inlined `callee` asks for, and takes away what the callee does not promise.
pub fn inherit(caller: &mut Function, callee: &Function) {
    let own = &callee.signature.attrs;
    // A caller without a protector may be the one that changes the guard.
    let protectors = if caller.signature.attrs.has(PROTECTORS) { PROTECTORS } else { Attr::empty() };
    let mut flags = caller.signature.attrs.flags | own.flags & (protectors | Attr::NOIMPLICITFLOAT);
    flags = (flags - PROTECTORS) | (flags & PROTECTORS).iter().last().unwrap_or_default();
    if (flags - own.flags).contains(Attr::MUSTPROGRESS) && !loop_headers(callee, &callee.layout).is_empty() {
        flags -= Attr::MUSTPROGRESS;
    }
    if flags != caller.signature.attrs.flags {
        attributes::edit(caller).attrs.make_mut().flags = flags;
    }
    for (key, value) in
        own.strings.iter().filter(|(key, value)| INHERITED_STRINGS.contains(&&**key) && &**value != "false")
    {
        if caller.signature.attrs.string(key).is_none_or(|held| held == "false") {
            let strings = &mut attributes::edit(caller).attrs.make_mut().strings;
            strings.retain(|(held, _)| held != key);
            strings.push((key.clone(), value.clone()));
        }
    }
}
