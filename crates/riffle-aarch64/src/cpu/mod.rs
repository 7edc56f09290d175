//! The cores: which instructions each has, and how long they take.

mod cores;
mod features;
mod host;
mod timing;

pub use features::Features;
pub use timing::{Model, PipeUse, Timing};

/// A core to tune for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Cpu {
    /// Armv8.0, tuned for the common out-of-order cores.
    #[default]
    Generic,
    CortexA53,
    CortexA72,
    CortexA76,
    NeoverseN1,
    NeoverseV1,
    NeoverseV2,
    AppleM1,
}

impl Cpu {
    pub const ALL: [Cpu; 8] = {
        use Cpu::*;
        [Generic, CortexA53, CortexA72, CortexA76, NeoverseN1, NeoverseV1, NeoverseV2, AppleM1]
    };

    /// The core of this name. For `native`, see [`Cpu::host`].
    pub fn from_name(name: &str) -> Option<Cpu> {
        Cpu::ALL.into_iter().find(|cpu| cpu.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Cpu::Generic => "generic",
            Cpu::CortexA53 => "cortex-a53",
            Cpu::CortexA72 => "cortex-a72",
            Cpu::CortexA76 => "cortex-a76",
            Cpu::NeoverseN1 => "neoverse-n1",
            Cpu::NeoverseV1 => "neoverse-v1",
            Cpu::NeoverseV2 => "neoverse-v2",
            Cpu::AppleM1 => "apple-m1",
        }
    }

    pub fn model(self) -> &'static Model {
        match self {
            Cpu::CortexA53 => &cores::cortex_a53::MODEL,
            Cpu::CortexA72 => &cores::cortex_a72::MODEL,
            Cpu::Generic | Cpu::CortexA76 | Cpu::NeoverseN1 => &cores::neoverse_n1::MODEL,
            // `llvm-mca` models no core of the M1. V1 is as wide, and has as many load and vector pipes.
            Cpu::NeoverseV1 | Cpu::AppleM1 => &cores::neoverse_v1::MODEL,
            Cpu::NeoverseV2 => &cores::neoverse_v2::MODEL,
        }
    }

    pub fn features(self) -> Features {
        use Features as F;
        match self {
            Cpu::Generic => F::empty(),
            Cpu::CortexA53 | Cpu::CortexA72 => F::CRC | F::CRYPTO,
            Cpu::CortexA76 | Cpu::NeoverseN1 => F::V8_1 | F::CRYPTO | F::FP16 | F::DOTPROD | F::RCPC,
            Cpu::NeoverseV1 => F::all() - F::FRINT,
            Cpu::NeoverseV2 => F::V8_6 | F::FP16 | F::FHM,
            Cpu::AppleM1 => F::V8_5 | F::CRYPTO | F::SHA3 | F::FP16 | F::FHM,
        }
    }
}
