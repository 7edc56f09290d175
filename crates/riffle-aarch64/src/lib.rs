//! Riffle's AArch64 back end: the instruction table, the cores, the calling convention, selection and frames. It knows no
//! file format and no vectorizer. [`Target`] is a [`riffle_codegen::Backend`].

mod abi;
#[cfg(test)]
mod allocation_tests;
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
mod target;

pub use target::Target;
