//! A vectorizing compiler from LLVM IR to AArch64 NEON and x86-64 AVX2.
//!
//! | To get | Use |
//! | --- | --- |
//! | assembly, an object or optimised IR | [`Compiler`] |
//! | code to call in this process | [`Jit`] |
//! | a [`Module`] without writing IR text | [`builder`] |
//! | a function's result on any host | [`Module::interpret`] |
//!
//! Nothing prints and there is no global state, so any number of threads may share each of these.
//!
//! ```
//! let ir = "
//!     define <4 x i32> @twice(<4 x i32> %v) {
//!       %r = add <4 x i32> %v, %v
//!       ret <4 x i32> %r
//!     }";
//! let compiler = riffle::Compiler::new().cpu("neoverse-n1");
//! assert!(compiler.assembly(ir)?.contains("v0.4s"));
//!
//! let error = compiler.object("define i32 @f() {\n  ret i32 %x\n}").unwrap_err();
//! assert_eq!(error.to_string(), "2:11: `%x` is not defined");
//! # Ok::<(), riffle::Error>(())
//! ```
//!
//! # Compatibility
//!
//! What these pages document keeps working in later releases. The wording of messages, the names of passes, the
//! estimates and the generated code itself may change.

#![warn(missing_docs)]

pub mod builder;
mod compiler;
mod interpret;
mod jit;
mod module;

pub use compiler::Compiler;
pub use interpret::{Argument, Scalar};
pub use jit::{Function, Jit, Program};
pub use module::Module;
#[doc(inline)]
pub use riffle_pipeline::{Emit, Error, Output, Plan, Remark, SourceLine, Warning};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/library.md")]
struct Guide;
