//! The shared machine IR, with x86-64's opcodes, operands and registers.
//!
//! An instruction's `regs` are its results, then its register inputs in Intel's order, then the base and the index of
//! its address. A register that is both read and written appears as a result and as the first input:
//!
//! ```text
//! vpaddd  ymm0, ymm1, [rax + 4*rcx]      regs: ymm0 = ymm1, rax, rcx     extra: Mem
//! add     eax, 5                         regs: eax = eax                 extra: Imm(5)
//! add     [rax], ecx                     regs: = ecx, rax                extra: Mem
//! ```

mod operand;
pub mod reg;

pub use operand::*;
pub use riffle_codegen::mir::*;

use crate::Target;
pub use crate::isa::Opcode;

pub type Inst = riffle_codegen::mir::Inst<Target>;
pub type Function = riffle_codegen::mir::Function<Target>;
