//! LLVM IR text in and out of Riffle.
//!
//! The parser reads what LLVM 14 to 22 and other front ends write, and the printer writes what LLVM 22 reads.
//! This crate knows no pass and no target.

pub mod debug;
mod intrinsics;
mod link;
mod parse;
mod print;
mod spelling;

pub use link::link;
pub use parse::{MAX_NESTING, parse, parse_in_parallel};
pub use print::{instruction_lines, print, print_function, print_unexpanded, type_name};
