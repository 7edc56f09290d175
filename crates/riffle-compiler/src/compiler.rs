//! The entry points that give assembly, an object or IR.

use riffle_pipeline::{Pipeline, Settings};

use crate::{Emit, Error, Module, Output};

/// What to compile for, and how hard to try. It keeps no state between compilations.
///
/// ```
/// use riffle::{Compiler, Emit};
///
/// let compiler = Compiler::new().cpu("apple-m1").target("arm64-apple-macosx");
/// let object = compiler.compile("define void @f() {\n  ret void\n}", Emit::Object)?.bytes;
/// assert!(object.starts_with(b"\xcf\xfa\xed\xfe"));
/// # Ok::<(), riffle::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Compiler {
    pub(crate) settings: Settings,
}

impl Compiler {
    /// A compiler that optimises fully, for the target that the module names or else for this operating system.
    pub fn new() -> Compiler {
        Compiler::default()
    }

    /// 0 only generates code, 1 also simplifies, 2 also vectorizes where that is worth the size, and 3 or more vectorizes
    /// for speed. At first it is 3.
    pub fn level(mut self, level: u8) -> Compiler {
        self.settings.level = level;
        self
    }

    /// Whether to save compile time, as a JIT may want for code that runs briefly. Off at first.
    ///
    /// An innermost loop still gets one vector loop, whose width is estimated. Loops are not unrolled, versioned or
    /// interchanged, and straight-line code stays scalar.
    pub fn quick(mut self, enable: bool) -> Compiler {
        self.settings.quick = enable;
        self
    }

    /// The core to compile for, such as `neoverse-n1`, `x86-64-v3` or `native`, which also gives the architecture of a
    /// module without a triple. Without one, each function's `target-cpu` counts, or else the architecture's default.
    /// An unknown name is an error of each compilation.
    pub fn cpu(mut self, name: &str) -> Compiler {
        self.settings.cpu = Some(name.into());
        self
    }

    /// Extensions to add or take away after the core's and the function's own, as in `+dotprod,-fullfp16`.
    pub fn features(mut self, list: &str) -> Compiler {
        self.settings.features = list.into();
        self
    }

    /// Overrides the module's triple, which may then be another architecture's.
    pub fn target(mut self, triple: &str) -> Compiler {
        self.settings.triple = Some(triple.into());
        self
    }

    /// Whether to make code for a shared library even if the module's flags do not ask for it.
    pub fn pic(mut self, enable: bool) -> Compiler {
        self.settings.shared = enable;
        self
    }

    /// How many threads may work on a large module. At first it is 0, which is one for each core. The output never
    /// depends on it.
    pub fn threads(mut self, count: usize) -> Compiler {
        self.settings.threads = count;
        self
    }

    /// Whether to collect [`Remark`](crate::Remark)s on what was vectorized and what was not.
    pub fn remarks(mut self, enable: bool) -> Compiler {
        self.settings.remarks = enable;
        self
    }

    /// Compiles LLVM IR text.
    ///
    /// ```
    /// use riffle::{Compiler, Emit};
    ///
    /// let ir = "define i32 @f(i32 %x) {\n  %y = add i32 %x, 0\n  ret i32 %y\n}";
    /// let output = Compiler::new().compile(ir, Emit::Ir)?;
    /// assert!(String::from_utf8_lossy(&output.bytes).contains("ret i32 %x"));
    /// # Ok::<(), riffle::Error>(())
    /// ```
    pub fn compile(&self, text: &str, emit: Emit) -> Result<Output, Error> {
        self.settings.compile(text, emit)
    }

    /// Compiles a module, such as one from the [`builder`](crate::builder).
    pub fn compile_module(&self, mut module: Module, emit: Emit) -> Result<Output, Error> {
        module.check_library_calls()?;
        Pipeline::adopt(&self.settings, &mut module.ir, None)?.compile(&mut module.ir, emit)
    }

    /// Compiles LLVM IR text to assembly.
    pub fn assembly(&self, text: &str) -> Result<String, Error> {
        Ok(String::from_utf8_lossy(&self.compile(text, Emit::Assembly)?.bytes).into_owned())
    }

    /// Compiles LLVM IR text to an object file.
    pub fn object(&self, text: &str) -> Result<Vec<u8>, Error> {
        Ok(self.compile(text, Emit::Object)?.bytes)
    }
}
