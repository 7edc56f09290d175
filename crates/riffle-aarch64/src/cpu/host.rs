//! The core that this process runs on.

use std::process::Command;
use std::sync::LazyLock;

use super::{Cpu, Features};

const APPLE: u8 = 0x61;
/// Stands for the chips of Apple's that are not known, which are later ones.
const LATEST_APPLE_CORE: &str = "apple-m4";

impl Cpu {
    /// The nearest known core, and the extensions that the host really has. Other architectures get the baseline.
    pub fn host() -> (Cpu, Features) {
        static HOST: LazyLock<Cpu> = LazyLock::new(|| ask_system().unwrap_or_default());
        (*HOST, detect())
    }
}

fn ask_system() -> Option<Cpu> {
    if !cfg!(target_arch = "aarch64") {
        None
    } else if cfg!(target_vendor = "apple") {
        let brand = Command::new("/usr/sbin/sysctl").args(["-n", "machdep.cpu.brand_string"]).output();
        identify_brand(&String::from_utf8_lossy(&brand.map(|output| output.stdout).unwrap_or_default()))
    } else {
        identify(&std::fs::read_to_string("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1").ok()?)
    }
}

/// The core whose main ID register has this hexadecimal value.
fn identify(register: &str) -> Option<Cpu> {
    let id = u64::from_str_radix(register.trim().trim_start_matches("0x"), 16).ok()?;
    match ((id >> 24) as u8, (id >> 4) as u16 & 0xfff) {
        // The parts of the M1 family are numbered from 0x20, those of the M2 from 0x30, and so on.
        (APPLE, part) => apple_core(&format!("m{}", (part >> 4).saturating_sub(1))),
        chip => Cpu::all().find(|cpu| cpu.core().chips.contains(&chip)),
    }
}

/// The core of a chip such as `Apple M2 Pro`.
fn identify_brand(brand: &str) -> Option<Cpu> {
    apple_core(&brand.split_whitespace().nth(1).unwrap_or_default().to_ascii_lowercase())
}

fn apple_core(family: &str) -> Option<Cpu> {
    Cpu::from_name(&format!("apple-{family}")).or(Cpu::from_name(LATEST_APPLE_CORE))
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
    let name = |register| identify(register).map(Cpu::name);
    assert_eq!(name("0x00000000413fd0c1\n"), Some("neoverse-n1"));
    assert_eq!(name("0x00000000412fd050\n"), Some("cortex-a55"));
    assert_eq!(name("0x00000000c00fac30\n"), Some("ampere1"));
    assert_eq!(name("0x00000000611f0330\n"), Some("apple-m2"));
    assert_eq!(name("0x00000000510f8000\n"), None);
}

#[test]
fn identifies_apples_cores_by_their_brand() {
    let names = ["Apple M1\n", "Apple M3 Max\n", "Apple M9\n"].map(|brand| identify_brand(brand).unwrap().name());
    assert_eq!(names, ["apple-m1", "apple-m3", "apple-m4"]);
}
