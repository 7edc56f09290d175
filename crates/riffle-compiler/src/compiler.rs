//! The options of a compilation, and the entry points that take text or a module.

use riffle_ir::Module;

use crate::pipeline::Pipeline;
use crate::{Error, Remark};

/// What to compile for, and how hard to try. Start from [`Compiler::new`] and change the fields that matter.
#[derive(Clone, Debug)]
pub struct Compiler {
    /// 0 only generates code, 1 also simplifies, and 2 and 3 also vectorize.
    pub level: u8,
    /// The core to tune for, or `native`. By default it is each function's `target-cpu`, or else `generic`.
    pub cpu: Option<String>,
    /// Extensions to add or take away after the core's and the function's own, as in `+dotprod,-fullfp16`.
    pub features: String,
    /// Overrides the module's triple, which may then be another architecture's.
    pub triple: Option<String>,
    /// Makes code for a shared library even if the module's flags do not ask for it.
    pub shared: bool,
    /// How many threads may work on a large module; 0 is one for each core. The output never depends on it.
    pub threads: usize,
    /// Collects remarks on what was vectorized and what was not.
    pub remarks: bool,
    /// Leaves `optnone` functions as they are. Clang marks every function so unless it is given `-O`.
    pub obey_optnone: bool,
    /// Vectorizes loops, from level 2.
    pub vectorize_loops: bool,
    /// Vectorizes straight-line code, from level 2.
    pub vectorize_slp: bool,
    /// Overrides for the vectorizer's own choices.
    pub tuning: riffle_vectorize::Options,
    /// Gives each function an ELF section of its own, so that the linker can drop it.
    pub function_sections: bool,
    /// The same for each variable.
    pub data_sections: bool,
}

/// The form of the output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Emit {
    /// Assembly in the dialect of the target's system.
    Assembly,
    /// An ELF or Mach-O object.
    Object,
    /// The optimised module as LLVM IR.
    Ir,
}

/// The result of a compilation.
#[derive(Clone, Debug)]
pub struct Output {
    /// The object, or the text in UTF-8.
    pub bytes: Vec<u8>,
    /// In the order of the functions. Empty unless [`Compiler::remarks`] is set.
    pub remarks: Vec<Remark>,
}

impl Default for Compiler {
    fn default() -> Self {
        Compiler::new()
    }
}

impl Compiler {
    /// A compiler that optimises fully, for the target that the module names.
    pub fn new() -> Compiler {
        Compiler {
            level: 3,
            cpu: None,
            features: String::new(),
            triple: None,
            shared: false,
            threads: 0,
            remarks: false,
            obey_optnone: false,
            vectorize_loops: true,
            vectorize_slp: true,
            tuning: riffle_vectorize::Options::default(),
            function_sections: false,
            data_sections: false,
        }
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
        let (pipeline, mut module) = Pipeline::read(self, text, None)?;
        pipeline.compile(&mut module, emit)
    }

    /// Compiles a module that was built in memory. It is verified first.
    pub fn compile_module(&self, mut module: Module, emit: Emit) -> Result<Output, Error> {
        Pipeline::adopt(self, &mut module, None)?.compile(&mut module, emit)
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
