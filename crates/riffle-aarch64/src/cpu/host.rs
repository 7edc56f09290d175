//! The core that this process runs on.

use super::{Cpu, Features};

const APPLE: u8 = 0x61;
/// Stands for all of Apple's.
const APPLE_CORE: &str = "apple-m1";

impl Cpu {
    /// The nearest known core, and the extensions that the host really has. Other architectures get the baseline.
    pub fn host() -> (Cpu, Features) {
        if !cfg!(target_arch = "aarch64") {
            return (Cpu::default(), Features::empty());
        }
        let identity = || std::fs::read_to_string("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1").ok();
        let cpu = if cfg!(target_vendor = "apple") {
            Cpu::from_name(APPLE_CORE)
        } else {
            identity().and_then(|id| identify(&id))
        };
        (cpu.unwrap_or_default(), detect())
    }
}

/// The core whose main ID register has this hexadecimal value.
fn identify(register: &str) -> Option<Cpu> {
    let id = u64::from_str_radix(register.trim().trim_start_matches("0x"), 16).ok()?;
    match ((id >> 24) as u8, (id >> 4) as u16 & 0xfff) {
        (APPLE, _) => Cpu::from_name(APPLE_CORE),
        chip => Cpu::all().find(|cpu| cpu.core().chips.contains(&chip)),
    }
}

#[cfg(target_arch = "aarch64")]
fn detect() -> Features {
    macro_rules! detected {
        ($($feature:ident $name:tt)*) => {
            [$((Features::$feature, std::arch::is_aarch64_feature_detected!($name))),*]
        };
    }
    let found = detected! {
        CRC "crc" LSE "lse" RDM "rdm" FP16 "fp16" FHM "fhm" DOTPROD "dotprod" RCPC "rcpc" COMPLEX "fcma" FRINT "frintts"
        I8MM "i8mm" BF16 "bf16" AES "aes" SHA2 "sha2" SHA3 "sha3" SM4 "sm4" LSE2 "lse2"
    };
    found.into_iter().filter(|entry| entry.1).map(|entry| entry.0).collect()
}

#[cfg(not(target_arch = "aarch64"))]
fn detect() -> Features {
    Features::empty()
}

#[test]
fn identifies_cores_by_their_part_number() {
    assert_eq!(identify("0x00000000413fd0c1\n"), Cpu::from_name("neoverse-n1"));
    assert_eq!(identify("0x00000000510f8000\n"), None);
}
