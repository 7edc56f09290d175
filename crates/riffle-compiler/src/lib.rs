//! A vectorizing compiler from LLVM IR to AArch64 NEON.
//!
//! A [`Compiler`] is a set of options. It keeps no state and prints nothing, so any number of threads may share one.
//!
//! ```
//! let ir = "
//!     define <4 x i32> @twice(<4 x i32> %v) {
//!       %r = add <4 x i32> %v, %v
//!       ret <4 x i32> %r
//!     }";
//! let compiler = riffle::Compiler { cpu: Some("neoverse-n1".into()), ..riffle::Compiler::new() };
//! assert!(compiler.assembly(ir)?.contains("v0.4s"));
//!
//! let error = compiler.object("define i32 @f() {\n  ret i32 %x\n}").unwrap_err();
//! assert_eq!(error.to_string(), "2:11: `%x` is not defined");
//! # Ok::<(), riffle::Error>(())
//! ```

pub mod builder;
#[cfg(feature = "command")]
pub mod check;
mod compiler;
mod diagnostics;
#[cfg(feature = "command")]
pub mod execute;
#[cfg(feature = "command")]
pub mod explain;
pub mod input;
mod jit;
#[cfg(feature = "command")]
mod llvm_cost;
mod output;
pub mod pipeline;
mod targets;
#[cfg(feature = "command")]
pub mod tools;

pub use compiler::{Compiler, Emit, Output};
pub use diagnostics::{Error, Remark, SourceLine};
pub use jit::{Function, Jit, Program};
pub use riffle_ir as ir;
