//! The cores: which instructions each has, and how long they take.

mod cores;
mod extensions;
mod features;
mod host;
mod timing;

pub use extensions::architecture_for_assembly;
pub use features::Features;
use riffle_codegen::isa::Model;

use self::Features as F;
use self::cores::{cortex_a53, cortex_a72, neoverse_n1, neoverse_v1, neoverse_v2};

struct Core {
    name: &'static str,
    model: &'static timing::Timings,
    features: &'static [Features],
    /// The implementer and the part number of each chip that is taken for this core, as in its main ID register.
    chips: &'static [(u8, u16)],
}

const ARM: u8 = 0x41;
const MICROSOFT: u8 = 0x6d;
const AMPERE: u8 = 0xc0;

const A53_FEATURES: &[Features] = &[F::CRC, F::CRYPTO];
const N1_FEATURES: &[Features] = &[F::V8_1, F::CRYPTO, F::FP16, F::DOTPROD, F::RCPC];
const V1_FEATURES: &[Features] = &[F::all().difference(F::FRINT)];
const V2_FEATURES: &[Features] = &[F::V8_6, F::FP16, F::FHM];
const M1_FEATURES: &[Features] = &[F::V8_5, F::CRYPTO, F::SHA3, F::FP16, F::FHM];
const M2_FEATURES: &[Features] = &[F::all().difference(F::SM4)];

/// The first is the default: Armv8.0, tuned for the common out-of-order cores. A core without timings of its own has
/// those of the nearest: A53's if it runs in order, N1's if it has two vector pipes, and V1's or V2's if it has more.
static CORES: &[Core] = &[
    Core { name: "generic", model: &neoverse_n1::MODEL, features: &[], chips: &[] },
    Core { name: "cortex-a53", model: &cortex_a53::MODEL, features: A53_FEATURES, chips: &[(ARM, 0xd03)] },
    Core { name: "cortex-a55", model: &cortex_a53::MODEL, features: N1_FEATURES, chips: &[(ARM, 0xd05)] },
    Core { name: "cortex-a57", model: &cortex_a72::MODEL, features: A53_FEATURES, chips: &[(ARM, 0xd07)] },
    Core { name: "cortex-a72", model: &cortex_a72::MODEL, features: A53_FEATURES, chips: &[(ARM, 0xd08)] },
    Core { name: "cortex-a73", model: &cortex_a72::MODEL, features: A53_FEATURES, chips: &[(ARM, 0xd09)] },
    Core { name: "cortex-a75", model: &neoverse_n1::MODEL, features: N1_FEATURES, chips: &[(ARM, 0xd0a)] },
    Core { name: "cortex-a76", model: &neoverse_n1::MODEL, features: N1_FEATURES, chips: &[(ARM, 0xd0b)] },
    Core { name: "cortex-a77", model: &neoverse_n1::MODEL, features: N1_FEATURES, chips: &[(ARM, 0xd0d)] },
    Core { name: "cortex-a78", model: &neoverse_n1::MODEL, features: N1_FEATURES, chips: &[(ARM, 0xd41)] },
    Core { name: "cortex-a78c", model: &neoverse_n1::MODEL, features: N1_FEATURES, chips: &[(ARM, 0xd4b)] },
    Core { name: "cortex-a510", model: &cortex_a53::MODEL, features: V2_FEATURES, chips: &[(ARM, 0xd46)] },
    Core { name: "cortex-a520", model: &cortex_a53::MODEL, features: V2_FEATURES, chips: &[(ARM, 0xd80)] },
    Core { name: "cortex-a710", model: &neoverse_n1::MODEL, features: V2_FEATURES, chips: &[(ARM, 0xd47)] },
    Core { name: "cortex-a715", model: &neoverse_n1::MODEL, features: V2_FEATURES, chips: &[(ARM, 0xd4d)] },
    Core { name: "cortex-a720", model: &neoverse_n1::MODEL, features: V2_FEATURES, chips: &[(ARM, 0xd81)] },
    Core { name: "cortex-a725", model: &neoverse_n1::MODEL, features: V2_FEATURES, chips: &[(ARM, 0xd87)] },
    Core { name: "cortex-x1", model: &neoverse_v1::MODEL, features: N1_FEATURES, chips: &[(ARM, 0xd44)] },
    Core { name: "cortex-x2", model: &neoverse_v2::MODEL, features: V2_FEATURES, chips: &[(ARM, 0xd48)] },
    Core { name: "cortex-x3", model: &neoverse_v2::MODEL, features: V2_FEATURES, chips: &[(ARM, 0xd4e)] },
    Core { name: "cortex-x4", model: &neoverse_v2::MODEL, features: V2_FEATURES, chips: &[(ARM, 0xd82)] },
    Core { name: "cortex-x925", model: &neoverse_v2::MODEL, features: V2_FEATURES, chips: &[(ARM, 0xd85)] },
    Core { name: "neoverse-n1", model: &neoverse_n1::MODEL, features: N1_FEATURES, chips: &[(ARM, 0xd0c)] },
    Core { name: "neoverse-n2", model: &neoverse_n1::MODEL, features: V2_FEATURES, chips: &[(ARM, 0xd49)] },
    Core { name: "neoverse-n3", model: &neoverse_n1::MODEL, features: V2_FEATURES, chips: &[(ARM, 0xd8e)] },
    Core { name: "neoverse-v1", model: &neoverse_v1::MODEL, features: V1_FEATURES, chips: &[(ARM, 0xd40)] },
    Core { name: "neoverse-v2", model: &neoverse_v2::MODEL, features: V2_FEATURES, chips: &[(ARM, 0xd4f)] },
    Core { name: "neoverse-v3", model: &neoverse_v2::MODEL, features: V2_FEATURES, chips: &[(ARM, 0xd84)] },
    Core { name: "grace", model: &neoverse_v2::MODEL, features: &[F::all()], chips: &[] },
    Core { name: "cobalt-100", model: &neoverse_n1::MODEL, features: V2_FEATURES, chips: &[(MICROSOFT, 0xd49)] },
    Core { name: "ampere1", model: &neoverse_n1::MODEL, features: M2_FEATURES, chips: &[(AMPERE, 0xac3)] },
    Core { name: "ampere1a", model: &neoverse_n1::MODEL, features: &[F::all()], chips: &[(AMPERE, 0xac4)] },
    Core { name: "ampere1b", model: &neoverse_n1::MODEL, features: &[F::all()], chips: &[(AMPERE, 0xac5)] },
    // `llvm-mca` models no core of Apple's. V1 has as many load and vector pipes.
    Core { name: "apple-m1", model: &neoverse_v1::MODEL, features: M1_FEATURES, chips: &[] },
    Core { name: "apple-m2", model: &neoverse_v1::MODEL, features: M2_FEATURES, chips: &[] },
    Core { name: "apple-m3", model: &neoverse_v1::MODEL, features: M2_FEATURES, chips: &[] },
    Core { name: "apple-m4", model: &neoverse_v1::MODEL, features: M2_FEATURES, chips: &[] },
];

/// Chips that are better known than their cores, and the names that clang writes for Apple's.
const ALIASES: &[(&str, &str)] = &[
    ("apple-a14", "apple-m1"),
    ("apple-a15", "apple-m2"),
    ("apple-a16", "apple-m3"),
    ("altra", "neoverse-n1"),
    ("graviton2", "neoverse-n1"),
    ("graviton3", "neoverse-v1"),
    ("graviton4", "neoverse-v2"),
];

/// A core to tune for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Cpu(u8);

impl Cpu {
    pub(crate) const COUNT: usize = CORES.len();

    pub fn all() -> impl Iterator<Item = Cpu> {
        (0..Cpu::COUNT as u8).map(Cpu)
    }

    /// The core of this name, or of the chip of this name. For `native`, see [`Cpu::host`].
    pub fn from_name(name: &str) -> Option<Cpu> {
        let name = ALIASES.iter().find(|(alias, _)| *alias == name).map_or(name, |(_, core)| core);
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
        &self.core().model.model
    }

    pub fn features(self) -> Features {
        self.core().features.iter().copied().collect()
    }
}
