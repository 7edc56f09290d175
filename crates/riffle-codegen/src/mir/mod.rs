//! Machine IR: the instructions of some [`Isa`](crate::isa::Isa) over registers, in blocks.
//!
//! Lowering makes it in SSA form over virtual registers. The allocator rewrites the same structure to physical
//! registers and removes the phis; frame layout then removes frame slots and adds the prologue and epilogues. The
//! condition flags are an implicit operand and never live across blocks or calls.

mod assembly;
mod function;
mod inst;
mod print;
mod reg;
mod role;

pub use assembly::*;
pub use function::*;
pub use inst::*;
pub use reg::*;
pub use role::Role;
