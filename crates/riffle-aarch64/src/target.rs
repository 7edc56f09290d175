//! What the code is compiled for.

use crate::cpu::{Cpu, Features};

/// A core, the extensions that one function may use, and the conventions of its system.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub cpu: Cpu,
    pub features: Features,
    pub platform: Platform,
    pub relocation: Relocation,
}

/// The operating system, which decides the calling convention and the object format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Platform {
    #[default]
    Linux,
    Apple,
}

/// Where the code may be loaded, which decides how it finds other objects' symbols and its thread-locals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Relocation {
    /// Part of an executable, position-independent or not.
    #[default]
    Executable,
    /// Part of a shared library: a symbol without `dso_local` may be another object's, even if defined here.
    Shared,
}

impl Target {
    /// A Linux executable for this core, with all of its features.
    pub fn new(cpu: Cpu) -> Target {
        Target { cpu, features: cpu.features(), platform: Platform::Linux, relocation: Relocation::Executable }
    }

    pub(crate) fn is_apple(&self) -> bool {
        self.platform == Platform::Apple
    }
}
