//! Compiles into this process's memory.

use std::marker::PhantomData;
use std::ops::Deref;

use riffle_object::Image;
use rustc_hash::FxHashMap;

use crate::{Compiler, Error, Module, Remark};
use riffle_pipeline::{Pipeline, Settings};

/// Turns IR into code that this process can call. It keeps no state between modules, so threads may share one.
///
/// It runs on AArch64 Linux and macOS, and on x86-64 Linux with AVX2. IR without a triple is compiled for the host. On
/// another host, or for IR of another architecture, compilation fails with an error that says so, and
/// [`Module::interpret`] serves.
///
/// ```
/// let ir = "define i32 @twice(i32 %x) {\n  %y = add i32 %x, %x\n  ret i32 %y\n}";
/// match riffle::Jit::new().compile(ir) {
///     Ok(program) => {
///         // SAFETY: this is the function's signature.
///         let twice = unsafe { program.function::<extern "C" fn(i32) -> i32>("twice") }.unwrap();
///         assert_eq!(twice(21), 42);
///     }
///     Err(error) => assert!(error.message.contains("interpreter")),
/// }
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Jit {
    settings: Settings,
    perf_map: bool,
    debugger: bool,
    symbols: FxHashMap<String, usize>,
}

impl Default for Jit {
    fn default() -> Jit {
        Jit::new()
    }
}

impl Jit {
    /// A JIT that optimises fully for this machine.
    pub fn new() -> Jit {
        Jit::with_compiler(Compiler::new())
    }

    /// A JIT with the options of `compiler`. Unless those name a CPU, it is `native`.
    pub fn with_compiler(compiler: Compiler) -> Jit {
        Jit {
            settings: compiler.settings.for_this_process(),
            perf_map: false,
            debugger: false,
            symbols: FxHashMap::default(),
        }
    }

    /// Gives the address of a function or variable that modules declare. Any other is looked for in the process, then
    /// in the maths library and the compiler's helpers.
    pub fn define(mut self, name: &str, address: *const ()) -> Jit {
        self.symbols.insert(name.into(), address.expose_provenance());
        self
    }

    /// Whether to name each function in `/tmp/perf-PID.map`, for Linux's `perf`.
    pub fn perf_map(mut self, enable: bool) -> Jit {
        self.perf_map = enable;
        self
    }

    /// Whether to register each program with GDB, on Linux, so that a backtrace names its functions and passes through them.
    pub fn debugger(mut self, enable: bool) -> Jit {
        self.debugger = enable;
        self
    }

    /// Compiles and loads LLVM IR text.
    pub fn compile(&self, text: &str) -> Result<Program, Error> {
        let (pipeline, module) = Pipeline::read(&self.settings, text, None)?;
        self.load(&pipeline, module)
    }

    /// Compiles and loads a module, such as one from the [`builder`](crate::builder).
    pub fn compile_module(&self, module: Module) -> Result<Program, Error> {
        let mut module = module.ir;
        let pipeline = Pipeline::adopt(&self.settings, &mut module, None)?;
        self.load(&pipeline, module)
    }

    /// Compiles a module to bytes for a cache, which [`Jit::load_object`] loads in this process or a later one, with this
    /// release of Riffle or a later one. They are an ELF object on every system.
    pub fn object(&self, module: Module) -> Result<Vec<u8>, Error> {
        let mut module = module.ir;
        Pipeline::adopt(&self.settings, &mut module, None)?.loadable_object(&mut module)
    }

    /// Loads what [`Jit::object`] has made. It is an error if that is damaged, or is for a CPU or a system that this machine
    /// is not. The checksum shows accidents, not forgery: the code is trusted as any other that the program calls.
    pub fn load_object(&self, object: &[u8]) -> Result<Program, Error> {
        self.announce(riffle_pipeline::load_object(object, |name| self.symbols.get(name).copied())?, Vec::new())
    }

    fn load(&self, pipeline: &Pipeline, mut module: riffle_ir::Module) -> Result<Program, Error> {
        let (image, remarks) = pipeline.load(&mut module, |name| self.symbols.get(name).copied())?;
        self.announce(image, remarks)
    }

    /// Tells the tools that are asked for about new code.
    fn announce(&self, mut image: Image, remarks: Vec<Remark>) -> Result<Program, Error> {
        if self.debugger {
            image.register_with_debugger().map_err(Error::new)?;
        }
        if self.perf_map {
            image.write_perf_map().map_err(|error| Error::new(format!("cannot write the perf map: {error}")))?;
        }
        Ok(Program { image, remarks })
    }
}

/// A module's code and data in memory, which dropping it frees.
#[derive(Debug)]
pub struct Program {
    image: Image,
    remarks: Vec<Remark>,
}

impl Program {
    /// In the order of the functions. Empty unless [`Compiler::remarks`] asks for them.
    pub fn remarks(&self) -> &[Remark] {
        &self.remarks
    }

    /// The address of an exported function, variable or alias. It is valid until the program is dropped.
    pub fn address(&self, name: &str) -> Option<*const ()> {
        self.image.address(name).map(std::ptr::with_exposed_provenance)
    }

    /// An exported function, which borrows the program.
    ///
    /// # Safety
    ///
    /// `F` must be an `extern "C"` or `extern "C-unwind"` function pointer with the function's signature. Each call
    /// must be one for which the IR has defined behaviour, and no copy of the pointer may outlive the program.
    #[expect(unsafe_code, reason = "code is called from here")]
    pub unsafe fn function<F: Copy>(&self, name: &str) -> Option<Function<'_, F>> {
        const { assert!(size_of::<F>() == size_of::<*const ()>(), "`F` must be a function pointer") };
        // SAFETY: the sizes agree, and the caller vouches for the rest.
        let pointer = unsafe { std::mem::transmute_copy(&self.address(name)?) };
        Some(Function { pointer, program: PhantomData })
    }
}

/// A function of a [`Program`]. Call it as the pointer that it holds.
#[derive(Clone, Copy, Debug)]
pub struct Function<'a, F> {
    pointer: F,
    program: PhantomData<&'a Program>,
}

impl<F> Deref for Function<'_, F> {
    type Target = F;

    fn deref(&self) -> &F {
        &self.pointer
    }
}
