//! The instruction set. One table of forms drives encoding, printing, operand limits, features and cost classes.
//!
//! To add an instruction, name it in `opcode.rs` and give it a row in `table/`. The tests then check each of its
//! shapes against `llvm-mc`.

mod answers;
mod class;
mod encode;
mod format;
pub mod imm;
mod opcode;
mod print;
mod query;
mod shape;
pub mod system;
mod table;
#[cfg(test)]
mod tests;

pub use class::Class;
pub use encode::encode;
pub use opcode::Opcode;
pub use print::print;
pub use query::{Instruction, result_kind, supports};
pub use riffle_codegen::isa::Effects;
pub use shape::Shape;
pub use system::{FPCR, FPSR, TPIDR_EL0};
