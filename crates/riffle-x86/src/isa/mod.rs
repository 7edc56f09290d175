//! The instruction set. One [`table`] gives each opcode a [`form`], its opcode bytes and a cost class; encoding, printing,
//! effects, register constraints and the folding of loads are all read from it.

mod answers;
mod class;
mod encode;
mod form;
mod print;
mod query;
mod table;
#[cfg(test)]
mod tests;

pub use class::Class;
pub use encode::encode;
pub use print::print;
pub use query::Instruction;
pub use riffle_codegen::isa::Effects;
pub use table::Opcode;
