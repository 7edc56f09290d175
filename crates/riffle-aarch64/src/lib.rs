//! Riffle's AArch64 back end: IR in, encoded machine code out. It knows no file format and no vectorizer.

mod abi;
pub mod cost;
pub mod cpu;
pub mod emit;
mod floats;
mod frame;
pub mod isa;
pub mod lower;
pub mod machine;
pub mod mir;
pub mod prepare;
pub mod price;
mod regalloc;
mod requests;
pub mod shuffle;
mod target;

pub use requests::unmet_request;
pub use target::{Platform, Relocation, Target};
