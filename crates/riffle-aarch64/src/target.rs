//! What the code is compiled for.

use riffle_codegen::{Platform, Relocation};

use crate::cpu::{Cpu, Features};

/// A core, the extensions that one function may use, and the conventions of its system.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Target {
    /// Decides the timings alone.
    pub cpu: Cpu,
    pub features: Features,
    pub platform: Platform,
    pub relocation: Relocation,
    /// The system or the program keeps x18, the platform register, for itself.
    pub reserves_x18: bool,
    /// Without LSE, atomic updates call the runtime's helpers, which use LSE on the machines that have it.
    pub outlines_atomics: bool,
    /// The code may run on a Cortex-A53 that has erratum 835769.
    pub avoids_erratum_835769: bool,
}

impl Target {
    /// A Linux executable for this core, with all of its features.
    pub fn new(cpu: Cpu) -> Target {
        Target {
            cpu,
            features: cpu.features(),
            platform: Platform::Linux,
            relocation: Relocation::Executable,
            reserves_x18: false,
            outlines_atomics: false,
            avoids_erratum_835769: false,
        }
    }

    pub(crate) fn is_apple(&self) -> bool {
        self.platform == Platform::Apple
    }
}
