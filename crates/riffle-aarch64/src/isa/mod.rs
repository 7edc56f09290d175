//! The instruction set.

pub mod imm;
mod opcode;
mod shape;

pub use opcode::Opcode;
pub use shape::Shape;

/// The system register that holds the thread pointer, for `Mrs`.
pub const TPIDR_EL0: i64 = 0xde82;
/// The floating-point control register, for `Mrs` and `Msr`.
pub const FPCR: i64 = 0xda20;
/// The floating-point status register, for `Mrs` and `Msr`.
pub const FPSR: i64 = 0xda21;
