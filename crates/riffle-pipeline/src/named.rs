//! Single passes under LLVM's names, for `riffle opt` and for tests.

use riffle_codegen::prepare::sink;
use riffle_ir::{Context, Function, Module};

use crate::{Error, Pipeline, Remark, Remarks};

type FunctionPass = fn(&Pipeline<'_>, &mut Function, &Context, &mut Remarks) -> Result<bool, Error>;

/// The passes on one function, other than the scalar optimizer's.
const FUNCTION_PASSES: [(&str, FunctionPass); 7] = [
    ("verify", |_, func, cx, _| riffle_ir::verify::verify_function(func, cx).map(|()| false)),
    ("loop-nests", |pipeline, func, cx, remarks| pipeline.vectorize_nests(func, cx, remarks)),
    ("loop-vectorize", |pipeline, func, cx, remarks| pipeline.vectorize_loops(func, cx, remarks)),
    ("slp-vectorizer", |pipeline, func, cx, remarks| pipeline.vectorize_straight_line(func, cx, remarks)),
    ("vector-combine", |pipeline, func, cx, _| pipeline.combine(func, cx)),
    ("interleaved-access", |pipeline, func, cx, _| {
        pipeline.pass("interleaved-access", func, cx, |func, target| target.join_shuffles(func, cx))
    }),
    ("codegenprepare", |pipeline, func, cx, _| {
        pipeline.pass("codegenprepare", func, cx, |func, target| sink::run(func, cx, target))
    }),
];

/// The pipeline of each level.
const LEVELS: [&str; 4] = ["default<O0>", "default<O1>", "default<O2>", "default<O3>"];

impl Pipeline<'_> {
    /// Every name that `riffle opt` takes.
    pub fn pass_names() -> impl Iterator<Item = &'static str> {
        let scalar = riffle_simplify::PASSES.iter().map(|(name, _)| *name);
        LEVELS.into_iter().chain(FUNCTION_PASSES.map(|(name, _)| name)).chain(scalar).chain(["print<cost-model>"])
    }

    /// Runs the pass or the pipeline that has this name, and returns its remarks.
    pub fn run_named(&self, name: &str, module: &mut Module) -> Result<Vec<Remark>, Error> {
        let remarks = if let Some(level) = LEVELS.iter().position(|&level| level == name) {
            self.optimise_at(level as u8, module)?
        } else if let Some((_, run)) = FUNCTION_PASSES.iter().find(|(known, _)| *known == name) {
            let each = self.runner.on_each(module, |func, cx| {
                let mut remarks = Vec::new();
                run(self, func, cx, &mut remarks).map(|_| remarks)
            })?;
            each.into_iter().flatten().collect()
        } else if let Some((name, run)) = riffle_simplify::PASSES.iter().find(|(known, _)| *known == name) {
            self.run_pass(name, module, |func, cx| _ = run(func, cx))?;
            Vec::new()
        } else {
            return Err(Error::unknown("pass", name, Pipeline::pass_names()));
        };
        Ok(remarks.into_iter().map(|remark| Remark::resolve(remark, &module.cx)).collect())
    }
}
