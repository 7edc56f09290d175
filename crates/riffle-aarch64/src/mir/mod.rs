//! The shared machine IR, with AArch64's opcodes, operands and registers.

mod operand;
pub mod reg;

pub use operand::*;
pub use riffle_codegen::mir::*;

use crate::Target;
pub use crate::isa::{Opcode, Shape};

pub type Inst = riffle_codegen::mir::Inst<Target>;
pub type Function = riffle_codegen::mir::Function<Target>;
pub type BlockData = riffle_codegen::mir::BlockData<Target>;
