//! What an assembler must allow for inline assembly, which may use extensions that Riffle's own code never does.

use super::Features;

/// The extensions that no version of the architecture implies in every assembler, by their names in a feature string.
/// The name that `.arch` takes follows an `=` where it differs.
const OTHER_EXTENSIONS: &str = "crc lse rdm ras pauth flagm sb ssbs predres mte=memtag rand=rng spe=profile ls64 mops hbc \
    wfxt cssc rcpc3 lse128 d128 the gcs lut faminmax fp8 fp8fma fp8dot2 fp8dot4 sve f32mm f64mm sve2 sve2p1 sve2-aes \
    sve2-sha3 sve2-sm4 sve2-bitperm sve-aes sve-sha3 sve-sm4 sve-bitperm sve-b16b16 sme sme2 sme2p1 sme-f64f64 \
    sme-i16i64 sme-f16f16 sme-fa64";

/// An operand for `.arch` that has `known`, and all that these feature strings leave switched on.
pub fn architecture_for_assembly<'a>(known: Features, lists: impl IntoIterator<Item = &'a str>) -> String {
    let mut enabled = Vec::new();
    for entry in lists.into_iter().flat_map(|list| list.split(',')).map(str::trim) {
        match entry.strip_prefix('-') {
            Some(name) => enabled.retain(|&other| other != name),
            None => enabled.push(entry.trim_start_matches('+')),
        }
    }
    let own = known.architecture();
    let (own_version, own_extensions) = own.split_at(own.find('+').unwrap_or(own.len()));
    let stated = enabled.iter().filter_map(|name| Some(format!("arm{}-a", version(name)?)));
    // Riffle's own choice may be a version that the core lacks, for the sake of an extension that has no name.
    let version = stated.chain([own_version.to_owned()]).max().unwrap_or_default();
    let mut text = version + own_extensions;
    for extension in OTHER_EXTENSIONS.split_whitespace() {
        let (feature, name) = extension.split_once('=').unwrap_or((extension, extension));
        if enabled.contains(&feature) {
            text = text + "+" + name;
        }
    }
    text
}

/// `v8.2` of `v8.2a`. Versions sort as text, as no minor number has two digits.
fn version(feature: &str) -> Option<&str> {
    let number = feature.strip_suffix('a')?;
    match number.as_bytes() {
        [b'v', b'8' | b'9'] | [b'v', b'8' | b'9', b'.', b'1'..=b'9'] => Some(number),
        _ => None,
    }
}

#[test]
fn the_latest_version_and_each_named_extension_are_allowed() {
    let allowed = |list| architecture_for_assembly(Features::empty().apply(list), [list]);
    assert_eq!(allowed("+neon,+v8a,+unknown"), "armv8-a");
    assert_eq!(allowed("+v8.1a,+v8.2a,+dotprod,+sve,+mte,+sve2,-sve2"), "armv8.2-a+fp16+dotprod+memtag+sve");
    assert!(allowed("+v8.5a,+v9a").starts_with("armv9-a+"));
}
