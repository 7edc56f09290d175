//! Riffle's AArch64 back end: IR in, encoded machine code out. It knows no file format and no vectorizer.

mod abi;
pub mod cost;
pub mod cpu;
pub mod emit;
mod frame;
pub mod isa;
pub mod lower;
pub mod machine;
pub mod mir;
pub mod prepare;
pub mod price;
mod regalloc;
pub mod shuffle;
mod target;

use riffle_ir::{Context, Error, Function};

pub use target::{Relocation, Target};

/// Compiles one function, which it changes on the way.
pub fn compile(func: &mut Function, cx: &Context, target: &Target) -> Result<emit::Code, Error> {
    prepare::run(func, cx, target);
    let mut code = lower::run(func, cx, target)?;
    machine::finish(&mut code, target);
    emit::assemble(code).map_err(|message| Error { message, line: cx[func.symbol].line, column: 0 })
}
