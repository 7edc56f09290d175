//! The cores: which instructions each has, and how long they take.

mod cores;
mod features;
mod host;
mod timing;

pub use features::Features;
pub use timing::{Model, PipeUse, Timing};

use self::Features as F;
use self::cores::{cortex_a53, cortex_a72, neoverse_n1, neoverse_v1, neoverse_v2};

struct Core {
    name: &'static str,
    model: &'static Model,
    features: &'static [Features],
    /// The implementer and the part number of each chip that is taken for this core, as in its main ID register.
    chips: &'static [(u8, u16)],
}

const ARM: u8 = 0x41;
const N1_FEATURES: &[Features] = &[F::V8_1, F::CRYPTO, F::FP16, F::DOTPROD, F::RCPC];

/// The first is the default: Armv8.0, tuned for the common out-of-order cores.
static CORES: &[Core] = &[
    Core { name: "generic", model: &neoverse_n1::MODEL, features: &[], chips: &[] },
    Core { name: "cortex-a53", model: &cortex_a53::MODEL, features: &[F::CRC, F::CRYPTO], chips: &[(ARM, 0xd03)] },
    Core {
        name: "cortex-a72",
        model: &cortex_a72::MODEL,
        features: &[F::CRC, F::CRYPTO],
        chips: &[(ARM, 0xd07), (ARM, 0xd08)],
    },
    Core { name: "cortex-a76", model: &neoverse_n1::MODEL, features: N1_FEATURES, chips: &[(ARM, 0xd0b)] },
    Core { name: "neoverse-n1", model: &neoverse_n1::MODEL, features: N1_FEATURES, chips: &[(ARM, 0xd0c)] },
    Core {
        name: "neoverse-v1",
        model: &neoverse_v1::MODEL,
        features: &[F::all().difference(F::FRINT)],
        chips: &[(ARM, 0xd40)],
    },
    Core {
        name: "neoverse-v2",
        model: &neoverse_v2::MODEL,
        features: &[F::V8_6, F::FP16, F::FHM],
        chips: &[(ARM, 0xd4f), (ARM, 0xd84)],
    },
    // `llvm-mca` models no core of the M1. V1 is as wide, and has as many load and vector pipes.
    Core {
        name: "apple-m1",
        model: &neoverse_v1::MODEL,
        features: &[F::V8_5, F::CRYPTO, F::SHA3, F::FP16, F::FHM],
        chips: &[],
    },
];

/// A core to tune for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Cpu(u8);

impl Cpu {
    pub(crate) const COUNT: usize = CORES.len();

    pub fn all() -> impl Iterator<Item = Cpu> {
        (0..Cpu::COUNT as u8).map(Cpu)
    }

    /// The core of this name. For `native`, see [`Cpu::host`].
    pub fn from_name(name: &str) -> Option<Cpu> {
        Cpu::all().find(|cpu| cpu.name() == name)
    }

    /// Below [`Cpu::COUNT`].
    pub(crate) fn index(self) -> usize {
        self.0.into()
    }

    fn core(self) -> &'static Core {
        &CORES[self.index()]
    }

    pub fn name(self) -> &'static str {
        self.core().name
    }

    #[inline]
    pub fn model(self) -> &'static Model {
        self.core().model
    }

    pub fn features(self) -> Features {
        self.core().features.iter().copied().collect()
    }
}
