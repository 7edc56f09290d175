//! Whether a core, a list of features or this machine has all of `x86-64-v3`.

use super::Cpu;

pub const FLOOR: &str = "x86-64-v3";

/// What the floor adds to the first x86-64, by LLVM's names. Each of the older extensions follows from one of these.
const NEEDED: [&str; 8] = ["avx2", "fma", "bmi", "bmi2", "f16c", "lzcnt", "movbe", "popcnt"];
const IMPLIED: [&str; 9] = ["sse", "sse2", "sse3", "ssse3", "sse4.1", "sse4.2", "avx", "cx16", "cmov"];

/// Whether an entry of a list such as `+avx2,-fma` turns a feature on or off. The last one counts.
fn setting(features: &str, name: &str) -> Option<bool> {
    let last = features.split(',').map(str::trim).rfind(|entry| entry.trim_start_matches(['+', '-']) == name);
    last.map(|entry| !entry.starts_with('-'))
}

/// The first feature of the floor that a list turns off.
pub fn check_features(features: &str) -> Result<(), &'static str> {
    NEEDED.into_iter().chain(IMPLIED).find(|name| setting(features, name) == Some(false)).map_or(Ok(()), Err)
}

/// The first feature of the floor that a function lacks, given its `target-cpu` and `target-features`. One that names
/// no core takes what it is given.
pub fn check_name(cpu: &str, features: &str) -> Result<(), &'static str> {
    check_features(features)?;
    if cpu.is_empty() || Cpu::from_name(cpu).is_some() {
        return Ok(());
    }
    NEEDED.into_iter().find(|name| setting(features, name).is_none()).map_or(Ok(()), Err)
}

/// The first feature of the floor that this machine lacks.
pub fn check_host() -> Result<(), &'static str> {
    #[cfg(target_arch = "x86_64")]
    let present = [
        is_x86_feature_detected!("avx2"),
        is_x86_feature_detected!("fma"),
        is_x86_feature_detected!("bmi1"),
        is_x86_feature_detected!("bmi2"),
        is_x86_feature_detected!("f16c"),
        is_x86_feature_detected!("lzcnt"),
        is_x86_feature_detected!("movbe"),
        is_x86_feature_detected!("popcnt"),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let present = [false; NEEDED.len()];
    NEEDED.into_iter().zip(present).find(|&(_, is_present)| !is_present).map_or(Ok(()), |(name, _)| Err(name))
}

#[test]
fn a_function_meets_the_floor_by_its_core_or_by_its_features() {
    assert_eq!(check_name("", ""), Ok(()));
    assert_eq!(check_name("znver4", "+avx512f"), Ok(()));
    assert_eq!(check_name("x86-64", "+sse2"), Err("avx2"));
    assert_eq!(check_name("x86-64", &NEEDED.map(|name| format!("+{name}")).join(",")), Ok(()));
    assert_eq!(check_name("haswell", "+fma,-fma"), Err("fma"));
}
