//! Riffle's x86-64 back end, for cores with AVX2: the instruction table, the cores, the System V convention, selection
//! and frames. It knows no file format and no vectorizer. [`Target`] is a [`riffle_codegen::Backend`].

mod abi;
pub mod cpu;
mod emit;
mod frame;
mod isa;
mod lower;
mod machine;
mod mir;
mod prepare;
mod price;
mod shuffle;

use riffle_codegen::Relocation;

use crate::cpu::Cpu;

/// What the code is compiled for. Every core gets the instructions of `x86-64-v3`, and no others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Target {
    /// Decides the timings alone.
    pub cpu: Cpu,
    pub relocation: Relocation,
}

impl Target {
    /// A Linux executable for this core.
    pub fn new(cpu: Cpu) -> Target {
        Target { cpu, relocation: Relocation::Executable }
    }
}
