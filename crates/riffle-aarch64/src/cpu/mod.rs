//! The cores: which instructions each has, and how long they take.

mod cores;
mod extensions;
mod features;
mod host;
mod timing;

pub use extensions::architecture_for_assembly;
pub use features::Features;

use self::Features as F;
use self::cores::{cortex_a53, cortex_a72, neoverse_n1, neoverse_v1, neoverse_v2};

struct Core {
    name: &'static str,
    timings: &'static timing::Timings,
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
    Core { name: "generic", timings: &neoverse_n1::TIMINGS, features: &[], chips: &[] },
    Core { name: "cortex-a53", timings: &cortex_a53::TIMINGS, features: A53_FEATURES, chips: &[(ARM, 0xd03)] },
    Core { name: "cortex-a55", timings: &cortex_a53::TIMINGS, features: N1_FEATURES, chips: &[(ARM, 0xd05)] },
    Core { name: "cortex-a57", timings: &cortex_a72::TIMINGS, features: A53_FEATURES, chips: &[(ARM, 0xd07)] },
    Core { name: "cortex-a72", timings: &cortex_a72::TIMINGS, features: A53_FEATURES, chips: &[(ARM, 0xd08)] },
    Core { name: "cortex-a73", timings: &cortex_a72::TIMINGS, features: A53_FEATURES, chips: &[(ARM, 0xd09)] },
    Core { name: "cortex-a75", timings: &neoverse_n1::TIMINGS, features: N1_FEATURES, chips: &[(ARM, 0xd0a)] },
    Core { name: "cortex-a76", timings: &neoverse_n1::TIMINGS, features: N1_FEATURES, chips: &[(ARM, 0xd0b)] },
    Core { name: "cortex-a77", timings: &neoverse_n1::TIMINGS, features: N1_FEATURES, chips: &[(ARM, 0xd0d)] },
    Core { name: "cortex-a78", timings: &neoverse_n1::TIMINGS, features: N1_FEATURES, chips: &[(ARM, 0xd41)] },
    Core { name: "cortex-a78c", timings: &neoverse_n1::TIMINGS, features: N1_FEATURES, chips: &[(ARM, 0xd4b)] },
    Core { name: "cortex-a510", timings: &cortex_a53::TIMINGS, features: V2_FEATURES, chips: &[(ARM, 0xd46)] },
    Core { name: "cortex-a520", timings: &cortex_a53::TIMINGS, features: V2_FEATURES, chips: &[(ARM, 0xd80)] },
    Core { name: "cortex-a710", timings: &neoverse_n1::TIMINGS, features: V2_FEATURES, chips: &[(ARM, 0xd47)] },
    Core { name: "cortex-a715", timings: &neoverse_n1::TIMINGS, features: V2_FEATURES, chips: &[(ARM, 0xd4d)] },
    Core { name: "cortex-a720", timings: &neoverse_n1::TIMINGS, features: V2_FEATURES, chips: &[(ARM, 0xd81)] },
    Core { name: "cortex-a725", timings: &neoverse_n1::TIMINGS, features: V2_FEATURES, chips: &[(ARM, 0xd87)] },
    Core { name: "cortex-x1", timings: &neoverse_v1::TIMINGS, features: N1_FEATURES, chips: &[(ARM, 0xd44)] },
    Core { name: "cortex-x2", timings: &neoverse_v2::TIMINGS, features: V2_FEATURES, chips: &[(ARM, 0xd48)] },
    Core { name: "cortex-x3", timings: &neoverse_v2::TIMINGS, features: V2_FEATURES, chips: &[(ARM, 0xd4e)] },
    Core { name: "cortex-x4", timings: &neoverse_v2::TIMINGS, features: V2_FEATURES, chips: &[(ARM, 0xd82)] },
    Core { name: "cortex-x925", timings: &neoverse_v2::TIMINGS, features: V2_FEATURES, chips: &[(ARM, 0xd85)] },
    Core { name: "neoverse-n1", timings: &neoverse_n1::TIMINGS, features: N1_FEATURES, chips: &[(ARM, 0xd0c)] },
    Core { name: "neoverse-n2", timings: &neoverse_n1::TIMINGS, features: V2_FEATURES, chips: &[(ARM, 0xd49)] },
    Core { name: "neoverse-n3", timings: &neoverse_n1::TIMINGS, features: V2_FEATURES, chips: &[(ARM, 0xd8e)] },
    Core { name: "neoverse-v1", timings: &neoverse_v1::TIMINGS, features: V1_FEATURES, chips: &[(ARM, 0xd40)] },
    Core { name: "neoverse-v2", timings: &neoverse_v2::TIMINGS, features: V2_FEATURES, chips: &[(ARM, 0xd4f)] },
    Core { name: "neoverse-v3", timings: &neoverse_v2::TIMINGS, features: V2_FEATURES, chips: &[(ARM, 0xd84)] },
    Core { name: "grace", timings: &neoverse_v2::TIMINGS, features: &[F::all()], chips: &[] },
    Core { name: "cobalt-100", timings: &neoverse_n1::TIMINGS, features: V2_FEATURES, chips: &[(MICROSOFT, 0xd49)] },
    Core { name: "ampere1", timings: &neoverse_n1::TIMINGS, features: M2_FEATURES, chips: &[(AMPERE, 0xac3)] },
    Core { name: "ampere1a", timings: &neoverse_n1::TIMINGS, features: &[F::all()], chips: &[(AMPERE, 0xac4)] },
    Core { name: "ampere1b", timings: &neoverse_n1::TIMINGS, features: &[F::all()], chips: &[(AMPERE, 0xac5)] },
    // `llvm-mca` models no core of Apple's. V1 has as many load and vector pipes.
    Core { name: "apple-m1", timings: &neoverse_v1::TIMINGS, features: M1_FEATURES, chips: &[] },
    Core { name: "apple-m2", timings: &neoverse_v1::TIMINGS, features: M2_FEATURES, chips: &[] },
    Core { name: "apple-m3", timings: &neoverse_v1::TIMINGS, features: M2_FEATURES, chips: &[] },
    Core { name: "apple-m4", timings: &neoverse_v1::TIMINGS, features: M2_FEATURES, chips: &[] },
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

riffle_codegen::index_cores!(crate::isa::Class);

impl Cpu {
    /// The core of this name, or of the chip of this name. For `native`, see [`Cpu::host`].
    pub fn from_name(name: &str) -> Option<Cpu> {
        let name = ALIASES.iter().find(|(alias, _)| *alias == name).map_or(name, |(_, core)| core);
        Cpu::all().find(|cpu| cpu.name() == name)
    }

    pub fn features(self) -> Features {
        self.core().features.iter().copied().collect()
    }
}
