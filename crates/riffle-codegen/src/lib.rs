//! What Riffle's back ends share: all of the way from optimised IR to machine code that names no opcode and no register.
//!
//! ```text
//! prepare ─ lower ─ sweep ─ hoist ─ schedule ─ allocate ─ frame ─ emit
//! Legalize  Select  └──────────────────── Isa ─────────────────────┘
//! ```
//!
//! A target is one type with those three traits and a cost model, which make it a [`Backend`].

pub mod backend;
pub mod cost;
pub mod emit;
pub mod floats;
pub mod frame;
pub mod isa;
pub mod lower;
pub mod machine;
pub mod mir;
pub mod prepare;
pub mod price;
pub mod regalloc;
pub mod shuffle;
mod system;

pub use backend::Backend;
pub use system::{Platform, Relocation};
