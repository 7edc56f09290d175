//! The cores, which differ only in their timings, and the floor that all code assumes: `x86-64-v3`.

mod cores;
mod floor;
mod timing;

pub use floor::{FLOOR, check_features, check_host, check_name};

use self::cores::{ice_lake, skylake, zen};

struct Core {
    name: &'static str,
    timings: &'static timing::Timings,
}

/// The first is the default. A core without timings of its own has those of the nearest.
static CORES: &[Core] = &[
    Core { name: FLOOR, timings: &ice_lake::TIMINGS },
    Core { name: "x86-64-v4", timings: &ice_lake::TIMINGS },
    Core { name: "haswell", timings: &skylake::TIMINGS },
    Core { name: "core-avx2", timings: &skylake::TIMINGS },
    Core { name: "broadwell", timings: &skylake::TIMINGS },
    Core { name: "skylake", timings: &skylake::TIMINGS },
    Core { name: "skylake-avx512", timings: &skylake::TIMINGS },
    Core { name: "cascadelake", timings: &skylake::TIMINGS },
    Core { name: "cooperlake", timings: &skylake::TIMINGS },
    Core { name: "icelake-client", timings: &ice_lake::TIMINGS },
    Core { name: "icelake-server", timings: &ice_lake::TIMINGS },
    Core { name: "tigerlake", timings: &ice_lake::TIMINGS },
    Core { name: "rocketlake", timings: &ice_lake::TIMINGS },
    Core { name: "alderlake", timings: &ice_lake::TIMINGS },
    Core { name: "raptorlake", timings: &ice_lake::TIMINGS },
    Core { name: "meteorlake", timings: &ice_lake::TIMINGS },
    Core { name: "arrowlake", timings: &ice_lake::TIMINGS },
    Core { name: "lunarlake", timings: &ice_lake::TIMINGS },
    Core { name: "sapphirerapids", timings: &ice_lake::TIMINGS },
    Core { name: "emeraldrapids", timings: &ice_lake::TIMINGS },
    Core { name: "graniterapids", timings: &ice_lake::TIMINGS },
    Core { name: "znver1", timings: &zen::TIMINGS },
    Core { name: "znver2", timings: &zen::TIMINGS },
    Core { name: "znver3", timings: &zen::TIMINGS },
    Core { name: "znver4", timings: &zen::TIMINGS },
    Core { name: "znver5", timings: &zen::TIMINGS },
];

riffle_codegen::index_cores!(crate::isa::Class);

impl Cpu {
    /// For `native`, see [`Cpu::host`].
    pub fn from_name(name: &str) -> Option<Cpu> {
        Cpu::all().find(|cpu| cpu.name() == name)
    }

    /// The core that is most like this machine's. [`check_host`] says whether the machine can run Riffle's code.
    pub fn host() -> Cpu {
        Cpu::from_name(host_name()).unwrap_or_default()
    }
}

/// Only AMD's cores have SSE4a, and of Intel's, those from Ice Lake on have GFNI.
fn host_name() -> &'static str {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("sse4a") {
        return "znver3";
    } else if !is_x86_feature_detected!("gfni") {
        return "skylake";
    }
    "icelake-server"
}
