//! Riffle's AArch64 back end.

pub mod cpu;
pub mod isa;
pub mod mir;
