//! What a module asks of its object file outside any function's code: in its triple, its named metadata, its module
//! flags and the attachments of its globals. Each request that changes a program is passed on or refused.

use riffle_ir::{Constant, Context, Global, Metadata, Operand};
use riffle_object::{Protections, Unit, Version};

use crate::Error;
use crate::refusals::{check_object, has_attachment, is_set};

pub(super) fn pass_on(cx: &Context, unit: &mut Unit) -> Result<(), Error> {
    check_object(cx, unit.format)?;
    let metadata = &cx.metadata;
    unit.note_protections(Protections {
        branch_targets: is_set(metadata, "branch-target-enforcement")
            || is_set(metadata, "cf-protection-branch")
            || is_set(metadata, "cf-protection-branch"),
        signed_returns: is_set(metadata, "sign-return-address"),
        guarded_stack: is_set(metadata, "guarded-control-stack")
            || is_set(metadata, "cf-protection-return")
            || is_set(metadata, "cf-protection-return"),
    });
    for name in string_lists(metadata, "llvm.dependent-libraries")?.concat() {
        unit.note_library(name);
    }
    for words in string_lists(metadata, "llvm.linker.options")? {
        unit.note_linker_option(&words);
    }
    for line in string_lists(metadata, "llvm.commandline")?.concat() {
        unit.note_command_line(line);
    }
    unit.oldest_macos = cx.triple.as_deref().and_then(macos_of).unwrap_or_default().max(Version::default());
    unit.sdk = sdk_of(metadata);
    Ok(())
}

/// Whether an ELF linker must keep the global for as long as it keeps another. Keeping it always does that.
pub(super) fn is_associated(metadata: &Metadata, global: &Global) -> bool {
    has_attachment(metadata, global, "associated")
}

/// The nodes of the named metadata `name`, each of which must be a list of strings.
fn string_lists<'a>(metadata: &'a Metadata, name: &str) -> Result<Vec<Vec<&'a str>>, Error> {
    let nodes = metadata.named.iter().filter(|list| *list.0 == *name).flat_map(|list| &list.1);
    let word = |operand: &'a Operand| operand.string().filter(|word| !word.contains('\0'));
    let lists: Option<Vec<Vec<_>>> = nodes.map(|&node| metadata.operands(node).iter().map(word).collect()).collect();
    let mut lists = lists.ok_or_else(|| Error::new(format!("`!{name}` must hold lists of strings without NULs")))?;
    lists.retain(|words| !words.is_empty());
    Ok(lists)
}

/// Parts that are left out are zero.
fn version(mut parts: impl Iterator<Item = u128>) -> Option<Version> {
    let major = parts.next()?.try_into().ok()?;
    let [minor, patch] = [parts.next(), parts.next()].map(|part| part.unwrap_or(0).try_into().ok());
    Some(Version { major, minor: minor?, patch: patch? })
}

/// The release that a triple such as `arm64-apple-macosx14.2` or `arm64-apple-darwin23` names.
fn macos_of(triple: &str) -> Option<Version> {
    let after = |system: &str| {
        let numbers = triple.split('-').find_map(|part| part.strip_prefix(system))?;
        version(numbers.split('.').map_while(|number| number.parse().ok()))
    };
    let Some(kernel) = after("darwin") else { return after("macosx").or_else(|| after("macos")) };
    // Darwin 20 to 24 are macOS 11 to 15, and Darwin 25 is macOS 26.
    let major = if kernel.major < 25 { kernel.major.saturating_sub(9) } else { kernel.major.saturating_add(1) };
    Some(Version { major, minor: 0, patch: 0 })
}

fn sdk_of(metadata: &Metadata) -> Option<Version> {
    let Operand::Constant(_, Constant::Elements(parts)) = metadata.module_flag("SDK Version")? else { return None };
    version(parts.iter().map_while(Constant::bits))
}
