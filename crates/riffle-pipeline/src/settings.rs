//! Every option of a compilation. The library's `Compiler` offers those that are here to stay.

use crate::{Assembler, Emit, Error, Output, Pipeline};

/// What to compile for, and how hard to try.
#[derive(Clone, Debug)]
pub struct Settings {
    /// 0 only generates code, 1 also simplifies, and 2 and 3 also vectorize.
    pub level: u8,
    /// Spends as little time as still gives loops their vectors.
    pub quick: bool,
    /// Without one, each function's `target-cpu` counts, or else `generic` or `x86-64-v3`.
    pub cpu: Option<String>,
    /// Applied after the core's and the function's own.
    pub features: String,
    /// Overrides the module's.
    pub triple: Option<String>,
    /// Makes code for a shared library even if the module's flags do not ask for it.
    pub shared: bool,
    /// Whether the code is to be loaded into this process, and so never meets a static linker.
    pub in_process: bool,
    /// 0 is one for each core.
    pub threads: usize,
    /// Collects remarks.
    pub remarks: bool,
    /// Leaves `optnone` functions as they are. Clang marks every function so unless it is given `-O`.
    pub obey_optnone: bool,
    /// Vectorizes loops, from level 2.
    pub vectorize_loops: bool,
    /// Vectorizes straight-line code, from level 2.
    pub vectorize_slp: bool,
    /// Uses Riffle's own elementary functions even where the IR has no `afn`, as `-fveclib` asks.
    pub vector_math: bool,
    /// Overrides for the vectorizer's own choices.
    pub tuning: riffle_vectorize::Options,
    /// Gives each function an ELF section of its own, so that the linker can drop it.
    pub function_sections: bool,
    /// The same for each variable.
    pub data_sections: bool,
    /// More features that inline and module-level assembly may use, though Riffle's own code does not.
    pub assembly_features: String,
    /// Makes the object of a module with such assembly, which is otherwise refused.
    pub assembler: Option<Assembler>,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            level: 3,
            quick: false,
            cpu: None,
            features: String::new(),
            triple: None,
            shared: false,
            in_process: false,
            threads: 0,
            remarks: false,
            obey_optnone: false,
            vectorize_loops: true,
            vectorize_slp: true,
            vector_math: false,
            tuning: riffle_vectorize::Options::default(),
            function_sections: false,
            data_sections: false,
            assembly_features: String::new(),
            assembler: None,
        }
    }
}

impl Settings {
    /// Takes IR text through the whole pipeline.
    pub fn compile(&self, text: &str, emit: Emit) -> Result<Output, Error> {
        let (pipeline, mut module) = Pipeline::read(self, text, None)?;
        pipeline.compile(&mut module, emit)
    }
}
