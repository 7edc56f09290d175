//! The way from text to bytes, which the command can also watch or run in part.
//!
//! Functions are compiled independently and their results kept in the order of the text, so the number of threads
//! changes nothing in the output.

mod assembler;
mod assertions;
mod diagnostics;
mod load;
mod named;
mod nests;
mod output;
mod refusals;
mod running;
mod settings;
mod targets;
pub mod tools;

use std::sync::Arc;

use riffle_codegen::emit::{Code, Failure};
use riffle_codegen::{Backend, Relocation, prepare};
use riffle_ir::{Attr, Context, Function, Global, GlobalKind, Linkage, Location, Module, Visibility, verify};

pub use riffle_ir::Error;
pub use riffle_object::Architecture;

pub use self::assembler::Assembler;
pub use self::diagnostics::{Plan, Remark, SourceLine, Warning};
pub use self::load::load_object;
pub use self::running::{Event, Observer, Subject};
use self::running::{Runner, guarded};
pub use self::settings::Settings;
use self::targets::Targets;
pub use self::targets::core_of;

type Remarks = Vec<riffle_ir::Remark>;

const OPTNONE_REMARK: &str =
    "optimised although it is `optnone`; `clang -O2 -Xclang -disable-llvm-passes` gives IR with more to work from";

/// The form of the output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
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
#[non_exhaustive]
pub struct Output {
    /// The object, or the text in UTF-8.
    pub bytes: Vec<u8>,
    /// In the order of the functions. Empty unless `Compiler::remarks` asks for them.
    pub remarks: Vec<Remark>,
    /// In the order of the text.
    pub warnings: Vec<Warning>,
}

/// One module's compilation.
pub struct Pipeline<'a> {
    settings: &'a Settings,
    targets: Targets,
    runner: Runner<'a>,
    prices: riffle_vectorize::Prices,
}

impl<'a> Pipeline<'a> {
    /// Parses and verifies a module. With an observer, all work stays on this thread.
    pub fn read(settings: &'a Settings, text: &str, observer: Option<Observer<'a>>) -> Result<(Self, Module), Error> {
        let runner = Runner::new(settings.threads, text.len(), observer);
        let parse = if runner.is_parallel() { riffle_text::parse_in_parallel } else { riffle_text::parse };
        let mut module = runner.on_module("parse", || parse(text))?;
        Ok((Pipeline::start(settings, runner, &mut module)?, module))
    }

    /// Verifies a module that was built in memory.
    pub fn adopt(settings: &'a Settings, module: &mut Module, observer: Option<Observer<'a>>) -> Result<Self, Error> {
        const BYTES_PER_VALUE: usize = 50;
        let values: usize = module.functions.iter().map(|func| func.values.len()).sum();
        Pipeline::start(settings, Runner::new(settings.threads, values * BYTES_PER_VALUE, observer), module)
    }

    fn start(settings: &'a Settings, runner: Runner<'a>, module: &mut Module) -> Result<Self, Error> {
        let targets = Targets::settle(settings, module)?;
        verify::verify_globals(&module.cx)?;
        runner.on_each(module, |func, cx| runner.step("verify", func, cx, |func| verify::verify_function(func, cx)))?;
        Ok(Pipeline { settings, targets, runner, prices: Default::default() })
    }

    /// The whole pipeline.
    pub fn compile(&self, module: &mut Module, emit: Emit) -> Result<Output, Error> {
        let remarks = self.optimise(module)?;
        let remarks = remarks.into_iter().map(|remark| Remark::resolve(remark, &module.cx)).collect();
        Ok(Output { remarks, ..self.write(module, emit)? })
    }

    /// What `llc` does: for code that is already vectors, only improves them on the way to the machine.
    pub fn back_end(&self, module: &mut Module, emit: Emit) -> Result<Output, Error> {
        if self.settings.level > 0 {
            self.runner.on_each(module, |func, cx| self.combine(func, cx))?;
        }
        self.write(module, emit)
    }

    /// The passes from IR to IR.
    pub fn optimise(&self, module: &mut Module) -> Result<Remarks, Error> {
        self.optimise_at(self.settings.level, module)
    }

    fn optimise_at(&self, level: u8, module: &mut Module) -> Result<Remarks, Error> {
        if level == 0 {
            keep_uninlined_copies(module);
            return Ok(Vec::new());
        }
        let mut remarks = self.overrule_optnone(module);
        let vectorizes_loops = level > 1 && self.settings.vectorize_loops;
        let reshapes_loops = vectorizes_loops && !self.settings.quick;
        let packs = level > 1 && self.settings.vectorize_slp && !self.settings.quick;
        self.simplify(module, reshapes_loops)?;
        let vectorized = self.runner.on_each(module, |func, cx| {
            let has_rolled = reshapes_loops && self.settle_unrolling(func, cx)?;
            if reshapes_loops {
                self.pass("loop-versioning", func, cx, |func, _| riffle_simplify::specialize_loops(func, cx))?;
            }
            let (mut remarks, scalar) = (Vec::new(), riffle_simplify::Snapshot::of(func));
            let nests = reshapes_loops && self.vectorize_nests(func, cx, &mut remarks)?;
            let loops = vectorizes_loops && self.vectorize_loops(func, cx, &mut remarks)?;
            let trees = packs && self.vectorize_straight_line(func, cx, &mut remarks)?;
            if self.combine(func, cx)? | nests | loops | trees {
                self.pass("clean-up", func, cx, |func, _| {
                    if self.settings.quick {
                        riffle_simplify::sweep_up(func, cx);
                    } else {
                        riffle_simplify::clean_up(func, cx, scalar);
                    }
                })?;
            }
            if has_rolled {
                self.pass("loop-unroll-full", func, cx, |func, _| riffle_simplify::unroll_around_steps(func, cx))?;
            }
            Ok(remarks)
        })?;
        remarks.extend(vectorized.into_iter().flatten());
        Ok(remarks)
    }

    /// The passes from IR to machine code. The result is parallel to the module's functions, with nothing for those
    /// that another object provides.
    pub fn generate(&self, module: &mut Module) -> Result<Vec<Option<Code>>, Error> {
        module.functions.iter_mut().for_each(riffle_simplify::answer_queries);
        assertions::refuse_forbidden_calls(module)?;
        self.runner.on_each(module, |func, cx| {
            let is_own = cx[func.symbol].linkage != Linkage::AvailableExternally;
            is_own.then(|| self.generate_function(func, cx)).transpose()
        })
    }

    fn generate_function(&self, func: &mut Function, cx: &Context) -> Result<Code, Error> {
        let (runner, target, name) = (&self.runner, self.target(func), &*cx[func.symbol].name);
        let after = |pass, code: &dyn std::fmt::Debug| runner.announce(pass, Subject::Machine(name, code));
        runner.step("prepare", func, cx, |func| {
            let prepare = if self.settings.quick { prepare::legalize } else { prepare::run };
            prepare(func, cx, target);
            refusals::check_calls(func)
        })?;
        let compile = || {
            target.compile(func, cx, self.settings.quick, &after).map_err(|failure| explain(failure, &cx[func.symbol]))
        };
        guarded("code generation", Some(name), compile)
            .inspect(|code| runner.announce("emit", Subject::Code(name, code)))
    }

    /// Generates code for an optimised module and writes it, or writes the module itself.
    pub fn write(&self, module: &mut Module, emit: Emit) -> Result<Output, Error> {
        let plain = |bytes| Output { bytes, remarks: Vec::new(), warnings: Vec::new() };
        if emit == Emit::Ir {
            return self.runner.on_module("print", || Ok(plain(riffle_text::print(module).into_bytes())));
        }
        let code = self.generate(module)?;
        let Settings { function_sections, data_sections, .. } = *self.settings;
        let Targets { architecture, platform, relocation, .. } = self.targets;
        let shared = relocation == Relocation::Shared;
        let options =
            output::Options { architecture, platform, shared, function_sections, data_sections, is_loaded: false };
        let mut warnings = assertions::warnings(module, &code);
        let text = || output::assembly(module, &code, &options, self.targets.extensions(self.settings, module, &code));
        let bytes = self.runner.on_module("write", || {
            if emit == Emit::Assembly {
                return Ok(text()?.text.into_bytes());
            }
            if let Some(assembler) = &self.settings.assembler
                && output::needs_assembler(module, &code)
            {
                let (object, more) = assembler.run(self.targets.assembler_triple(), &text()?)?;
                warnings.extend(more);
                return Ok(object);
            }
            output::object(module, &code, &options)
        })?;
        warnings.sort_by_key(|warning| warning.line);
        Ok(Output { warnings, ..plain(bytes) })
    }

    /// Runs a pass of the caller's own on each function, with the observer and the guards that Riffle's passes have.
    pub fn run_pass(
        &self,
        name: &'static str,
        module: &mut Module,
        run: impl Fn(&mut Function, &Context) + Sync,
    ) -> Result<(), Error> {
        self.runner.on_each(module, |func, cx| self.pass(name, func, cx, |func, _| run(func, cx))).map(drop)
    }

    /// What the module is compiled for.
    pub fn architecture(&self) -> Architecture {
        self.targets.architecture
    }

    /// What a function is compiled for.
    pub fn target(&self, func: &Function) -> &dyn Backend {
        self.targets.of(func)
    }

    fn simplify(&self, module: &mut Module, defers_unrolling: bool) -> Result<(), Error> {
        let after_pass = |pass, func: &Function, cx: &Context| self.runner.after(pass, func, cx);
        let options = riffle_simplify::Options {
            parallel: self.runner.is_parallel(),
            after_pass: Some(&after_pass),
            defers_unrolling,
            approximates: self.settings.vector_math,
            quick: self.settings.quick,
        };
        self.runner.on_module("simplify", || {
            riffle_simplify::simplify_module(module, &options);
            Ok(())
        })
    }

    fn vectorize_nests(&self, func: &mut Function, cx: &Context, remarks: &mut Remarks) -> Result<bool, Error> {
        self.pass("loop-nests", func, cx, |func, target| {
            riffle_vectorize::vectorize_nests(func, cx, &self.prices.over(target), &self.tuning(), remarks)
        })
    }

    fn vectorize_loops(&self, func: &mut Function, cx: &Context, remarks: &mut Remarks) -> Result<bool, Error> {
        self.pass("loop-vectorize", func, cx, |func, target| {
            riffle_vectorize::vectorize_loops(func, cx, &self.prices.over(target), &self.tuning(), remarks)
        })
    }

    fn vectorize_straight_line(&self, func: &mut Function, cx: &Context, remarks: &mut Remarks) -> Result<bool, Error> {
        self.pass("slp-vectorizer", func, cx, |func, target| {
            riffle_vectorize::vectorize_straight_line(func, cx, &self.prices.over(target), &self.tuning(), remarks)
        })
    }

    fn combine(&self, func: &mut Function, cx: &Context) -> Result<bool, Error> {
        self.pass("vector-combine", func, cx, |func, target| riffle_vectorize::combine(func, cx, target))
    }

    fn tuning(&self) -> riffle_vectorize::Options {
        riffle_vectorize::Options {
            remarks: self.settings.remarks,
            quick: self.settings.quick,
            frugal: self.settings.level == 2,
            ..self.settings.tuning
        }
    }

    /// Runs an optional pass, unless the function is `optnone`.
    fn pass<T: Default>(
        &self,
        name: &'static str,
        func: &mut Function,
        cx: &Context,
        run: impl FnOnce(&mut Function, &dyn Backend) -> T,
    ) -> Result<T, Error> {
        if func.signature.attrs.has(Attr::OPTNONE) {
            return Ok(T::default());
        }
        let target = self.target(func);
        self.runner.step(name, func, cx, |func| Ok(run(func, target)))
    }

    /// Someone who asks for optimization has rarely meant the `optnone noinline` that clang adds without `-O`.
    fn overrule_optnone(&self, module: &mut Module) -> Remarks {
        let mut remarks = Vec::new();
        for func in module
            .functions
            .iter_mut()
            .filter(|func| !self.settings.obey_optnone && func.signature.attrs.has(Attr::OPTNONE))
        {
            Arc::make_mut(&mut func.signature).attrs.make_mut().flags -= Attr::OPTNONE | Attr::NOINLINE;
            let global = &mut module.cx[func.symbol];
            global.kind = GlobalKind::Function { signature: func.signature.clone(), defined: true };
            remarks.extend(self.settings.remarks.then(|| riffle_ir::Remark {
                pass: "optnone",
                function: func.symbol,
                location: Location { line: global.line, ..Location::default() },
                applied: true,
                message: OPTNONE_REMARK.into(),
                plans: Vec::new(),
            }));
        }
        remarks
    }
}

/// Why a function has no code, as an error.
pub fn explain(failure: Failure, Global { name, line, .. }: &Global) -> Error {
    match failure {
        Failure::Refused(error) => error,
        Failure::TooLarge => Error::new("the function is too large for its branches to reach").at(*line),
        Failure::Internal(cause) => Error::internal("emit", Some(name), &cause).at(*line),
    }
}

/// No library need have a function that is always inlined, so without inlining the module keeps its own copy.
fn keep_uninlined_copies(module: &mut Module) {
    for func in module.functions.iter().filter(|func| func.signature.attrs.has(Attr::ALWAYSINLINE)) {
        let global = &mut module.cx[func.symbol];
        if global.linkage == Linkage::AvailableExternally {
            (global.linkage, global.visibility, global.dso_local) = (Linkage::Internal, Visibility::Default, true);
        }
    }
}
