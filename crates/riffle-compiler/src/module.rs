//! A module as the library's users hold it: with nothing of the IR in sight.

use std::fmt;

use crate::Error;

/// Functions and data, from the [`builder`](crate::builder) or from text. It displays as LLVM IR.
///
/// ```
/// let module = riffle::Module::parse("define i8 @one() { ret i8 1 }")?;
/// assert!(module.to_string().contains("\n  ret i8 1\n"));
/// # Ok::<(), riffle::Error>(())
/// ```
#[derive(Debug)]
pub struct Module {
    pub(crate) ir: riffle_ir::Module,
}

impl Module {
    /// Reads LLVM IR text.
    pub fn parse(text: &str) -> Result<Module, Error> {
        let ir = riffle_text::parse(text)?;
        riffle_ir::verify::verify_module(&ir)?;
        Ok(Module { ir })
    }
}

impl fmt::Display for Module {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&riffle_text::print(&self.ir))
    }
}
