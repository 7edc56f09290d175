//! Riffle's AArch64 back end.

pub mod cpu;
pub mod emit;
pub mod isa;
pub mod mir;
