//! Compiles what `llvm-stress` generates. Its functions are mostly undefined, so they are not run: each must compile or
//! be refused, without an internal error.

use fastrand::Rng;
use indicatif::ProgressBar;
use rayon::prelude::*;
use riffle::Compiler;
use riffle_pipeline::Architecture;
use riffle_pipeline::tools::Tool;

use super::trial::{Fault, any_cpu};
use super::types::pick;
use super::{Fuzz, Tally};
use crate::Result;
use crate::process::output;

/// A function that did not compile.
struct Failure {
    seed: u32,
    command: String,
    text: String,
    error: riffle::Error,
}

impl Fuzz {
    pub(super) fn stress(&self, progress: &ProgressBar) -> Result<Tally> {
        let first = Rng::with_seed(self.seed).u32(..1 << 30);
        let seeds = (first..first + u32::try_from(self.functions)?).into_par_iter().inspect(|_| progress.inc(1));
        let failures: Vec<Failure> =
            seeds.filter_map(|seed| compile(seed, self.architectures()).transpose()).collect::<Result<_>>()?;
        let mut tally = Tally { agreed: self.functions - failures.len(), ..Tally::default() };
        for Failure { seed, command, text, error } in failures {
            if !error.internal {
                tally.not_exercised += 1;
                continue;
            }
            let fault = Fault::from(&error);
            if tally.is_among_first(&fault.cause) {
                self.save(&format!("stress-{seed}.ll"), &command, &text, &fault, progress)?;
            }
        }
        Ok(tally)
    }
}

fn compile(seed: u32, architectures: &[Architecture]) -> Result<Option<Failure>> {
    let rng = &mut Rng::with_seed(seed.into());
    let architecture = pick(rng, architectures);
    let (size, cpu) = (pick(rng, &[30, 100, 300]), any_cpu(rng, architecture));
    let flags = [format!("-seed={seed}"), format!("-size={size}")];
    let text = output(Tool::Llvm("llvm-stress").command()?.args(flags))?;
    Ok([0, 3].into_iter().find_map(|level| {
        let error = Compiler::new().level(level).cpu(cpu).threads(1).object(&text).err()?;
        Some(Failure { seed, command: format!("riffle compile -O{level} --cpu {cpu}"), text: text.clone(), error })
    }))
}
