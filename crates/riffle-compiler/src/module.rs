//! A module as the library's users hold it: with nothing of the IR in sight.

use std::collections::BTreeSet;
use std::fmt;

use riffle_ir::{Global, Linkage, Visibility};

use crate::Error;

/// Functions and data, from the [`builder`](crate::builder) or from text. It displays as LLVM IR.
///
/// ```
/// let module = riffle::Module::parse("define i8 @one() { ret i8 1 }")?;
/// assert!(module.to_string().contains("\n  ret i8 1\n"));
/// # Ok::<(), riffle::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Module {
    pub(crate) ir: riffle_ir::Module,
    /// The functions of the C library that the builder's vector math calls.
    pub(crate) library_calls: BTreeSet<String>,
}

impl Module {
    /// Reads LLVM IR text.
    pub fn parse(text: &str) -> Result<Module, Error> {
        let ir = riffle_text::parse(text)?;
        riffle_ir::verify::verify_module(&ir)?;
        Ok(Module { ir, library_calls: BTreeSet::new() })
    }

    /// Joins two modules, so that each one's calls can be inlined from the other. As in a linker, a definition meets the
    /// declarations of its name, private names stay apart, and two strong definitions of one name are an error.
    ///
    /// ```
    /// use riffle::Module;
    ///
    /// let kernel = Module::parse("declare i8 @one()\ndefine i8 @f() {\n  %x = call i8 @one()\n  ret i8 %x\n}")?;
    /// let helpers = Module::parse("define i8 @one() { ret i8 1 }")?;
    /// assert_eq!(kernel.link(helpers)?.export_only(&["f"])?.interpret::<u8>("f", [])?, 1);
    /// # Ok::<(), riffle::Error>(())
    /// ```
    pub fn link(self, other: Module) -> Result<Module, Error> {
        [&self, &other].into_iter().try_for_each(|module| riffle_ir::verify::verify_module(&module.ir))?;
        Ok(Module {
            ir: riffle_text::link(self.ir, other.ir)?,
            library_calls: &self.library_calls | &other.library_calls,
        })
    }

    /// Makes every other definition private, so that helpers which are not used, or are inlined, are not compiled.
    pub fn export_only(mut self, names: &[&str]) -> Result<Module, Error> {
        let is_exported = |global: &Global| {
            global.is_defined()
                && !global.linkage.is_local()
                && !matches!(global.linkage, Linkage::AvailableExternally | Linkage::Appending)
        };
        let exported = self.ir.cx.globals.values().filter(|global| is_exported(global)).map(|global| &*global.name);
        if let Some(name) = names.iter().find(|&&name| exported.clone().all(|own| own != name)) {
            return Err(Error::unknown("export", name, exported));
        }
        for global in self.ir.cx.globals.values_mut().filter(|global| is_exported(global)) {
            if !names.contains(&&*global.name) {
                (global.linkage, global.visibility, global.comdat) = (Linkage::Internal, Visibility::Default, None);
                (global.dso_local, global.preemptible) = (true, false);
            } else if global.linkage.is_discardable() {
                global.linkage = if global.linkage == Linkage::LinkOnceOdr { Linkage::WeakOdr } else { Linkage::Weak };
            }
        }
        Ok(self)
    }

    /// In an object, an export takes the place of the C library's function of that name.
    pub(crate) fn check_library_calls(&self) -> Result<(), Error> {
        let cx = &self.ir.cx;
        let is_exported =
            |name: &&String| cx.symbol(name).is_some_and(|own| cx[own].is_defined() && !cx[own].linkage.is_local());
        self.library_calls.iter().find(is_exported).map_or(Ok(()), |name| {
            Err(Error::new(format!("`{name}` cannot be exported: the module's vector math needs the C library's")))
        })
    }
}

impl fmt::Display for Module {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&riffle_text::print(&self.ir))
    }
}
