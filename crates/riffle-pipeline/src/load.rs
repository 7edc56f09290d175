//! The pipeline's end for a JIT: code in this process's memory.

use riffle_codegen::Platform;
use riffle_ir::{Linkage, Module, Visibility};
use riffle_object::{Image, Needs, Unit};

use crate::{Architecture, Error, Pipeline, Remark, Settings, output, targets, tools};

const HOST: Platform = if cfg!(target_vendor = "apple") { Platform::Apple } else { Platform::Linux };

impl Settings {
    /// Whether any settings give code that can be loaded here.
    pub fn suits_this_process() -> bool {
        Image::check_host().is_ok() && Architecture::HOST.is_some_and(tools::is_native)
    }

    /// These settings, for code that is to be loaded here. Unless they name a CPU, it is `native`.
    pub fn for_this_process(mut self) -> Settings {
        self.cpu.get_or_insert_with(|| "native".into());
        Settings { in_process: true, ..self }
    }
}

impl Pipeline<'_> {
    /// Fails, saying why, unless this process can run the code.
    pub fn check_loadable(&self) -> Result<(), Error> {
        Image::check_host().map_err(Error::new)?;
        let architecture = self.architecture();
        let cause = if Architecture::HOST != Some(architecture) {
            format!("this machine cannot run code for {architecture}, which the triple or the core asks for")
        } else if !tools::is_native(architecture) {
            "this machine lacks some of x86-64-v3, which Riffle's code needs".into()
        } else if self.targets.platform != HOST {
            "this IR follows the calling convention of another operating system".into()
        } else {
            return Ok(());
        };
        Err(Error::new(format!(
            "{cause}: use the interpreter, which is `Module::interpret` or `riffle run --interpret`"
        )))
    }

    /// Compiles a module and loads it. `resolve` is asked first for the address of each symbol that it only declares.
    pub fn load(
        &self,
        module: &mut Module,
        resolve: impl Fn(&str) -> Option<usize>,
    ) -> Result<(Image, Vec<Remark>), Error> {
        self.check_loadable()?;
        let (unit, remarks) = self.loadable_unit(module)?;
        Ok((Image::load(unit, resolve).map_err(Error::new)?, remarks))
    }

    /// Compiles a module to an object for [`load_object`].
    pub fn loadable_object(&self, module: &mut Module) -> Result<Vec<u8>, Error> {
        let (unit, _) = self.loadable_unit(module)?;
        let needs = Needs {
            system: system_name(self.targets.platform).into(),
            extensions: Vec::from_iter(self.targets.required_extensions().into_iter().map(String::from)),
        };
        unit.into_sealed_object(&needs).map_err(Error::new)
    }

    fn loadable_unit(&self, module: &mut Module) -> Result<(Unit, Vec<Remark>), Error> {
        let remarks = self.optimise(module)?;
        let remarks = remarks.into_iter().map(|remark| Remark::resolve(remark, &module.cx)).collect();
        // What the module defines is close by and final. Everything else may be anywhere in the address space.
        for global in module.cx.globals.values_mut() {
            global.dso_local = global.is_defined() && global.linkage != Linkage::AvailableExternally;
            global.visibility = if global.dso_local { Visibility::Protected } else { Visibility::Default };
        }
        let code = self.generate(module)?;
        let (architecture, platform) = (self.architecture(), self.targets.platform);
        let unit = output::finished_unit(
            module,
            &code,
            &output::Options { architecture, platform, is_loaded: true, ..Default::default() },
        )?;
        Ok((unit, remarks))
    }
}

/// As stored objects spell it.
fn system_name(platform: Platform) -> &'static str {
    match platform {
        Platform::Linux => "linux",
        Platform::Apple => "macos",
    }
}

/// Loads what [`Pipeline::loadable_object`] has made, if it is whole and this machine can run it.
pub fn load_object(object: &[u8], resolve: impl Fn(&str) -> Option<usize>) -> Result<Image, Error> {
    let (unit, needs) = Unit::from_sealed_object(object).map_err(Error::new)?;
    let (architecture, own) = (unit.architecture, targets::host_extensions());
    let lacking = if !tools::is_native(architecture) {
        Some(if Architecture::HOST == Some(architecture) { "a CPU with AVX2".into() } else { architecture.to_string() })
    } else if needs.system != system_name(HOST) {
        Some(needs.system)
    } else {
        needs.extensions.iter().find(|name| !own.contains(&name.as_str())).map(|name| format!("a CPU with `{name}`"))
    };
    match lacking {
        Some(what) => Err(Error::new(format!("the object is for {what}, which this machine is not: compile it again"))),
        None => Image::load(unit, resolve).map_err(Error::new),
    }
}
