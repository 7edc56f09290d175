//! The pipeline's end for a JIT: code in this process's memory.

use riffle_codegen::Platform;
use riffle_ir::{Linkage, Module, Visibility};
use riffle_object::Image;

use crate::{Error, Pipeline, Remark, Settings, output};

const HOST: Platform = if cfg!(target_vendor = "apple") { Platform::Apple } else { Platform::Linux };

impl Settings {
    /// These settings, for code that is to be loaded here. Unless they name a CPU, it is `native`.
    pub fn for_this_process(mut self) -> Settings {
        self.cpu.get_or_insert_with(|| "native".into());
        // The helpers for atomics are hidden symbols, which only a static linker finds.
        self.features += ",-outline-atomics";
        self
    }
}

impl Pipeline<'_> {
    /// Compiles a module and loads it. `resolve` is asked first for the address of each symbol that it only declares.
    pub fn load(
        &self,
        module: &mut Module,
        resolve: impl Fn(&str) -> Option<usize>,
    ) -> Result<(Image, Vec<Remark>), Error> {
        if !module.functions.is_empty() && self.targets.platform != HOST {
            return Err(Error::new("this IR follows the calling convention of another operating system"));
        }
        let remarks = self.optimise(module)?;
        let remarks = remarks.into_iter().map(|remark| Remark::resolve(remark, &module.cx)).collect();
        // What the module defines is close by and final. Everything else may be anywhere in the address space.
        for global in module.cx.globals.values_mut() {
            global.dso_local = global.is_defined() && global.linkage != Linkage::AvailableExternally;
            global.visibility = if global.dso_local { Visibility::Protected } else { Visibility::Default };
        }
        let code = self.generate(module)?;
        let options = output::Options { platform: HOST, ..Default::default() };
        let unit = output::finished_unit(module, &code, &options)?;
        let image = Image::load(unit, resolve).map_err(Error::new)?;
        Ok((image, remarks))
    }
}
