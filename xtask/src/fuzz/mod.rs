//! `cargo xtask fuzz`: generates functions, checks them as `riffle check` does, and reduces those that fail.
//!
//! A batch is one module, of one family, compiled in one way. Its number and the seed decide all of it.

mod case;
mod exhaustive;
mod expression;
mod families;
mod patterns;
mod reduce;
mod stress;
mod trial;
mod types;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{env, fs};

use clap::ValueEnum;
use fastrand::Rng;
use indicatif::ProgressBar;
use rayon::prelude::*;
use riffle_check::Rig;
use riffle_pipeline::Architecture;
use riffle_pipeline::tools::RUNNABLE;

use self::case::Case;
use self::families::Family;
use self::trial::{Fault, Outcome, Trial};
use crate::Result;
use crate::process::{cargo, root, run};

/// How many faults with one cause are reduced and saved.
const SAVED_PER_CAUSE: usize = 3;

#[derive(clap::Args)]
pub struct Fuzz {
    /// How many functions to generate
    #[arg(long, default_value_t = 10_000)]
    functions: usize,
    /// The same seed gives the same functions
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// The families to draw from, in turn [default: all]
    #[arg(long, value_delimiter = ',')]
    family: Vec<Family>,
    /// Generate code only for `aarch64` or `x86-64` [default: each in turn]
    #[arg(long, value_parser = parse_architecture)]
    architecture: Option<Architecture>,
    /// How many inputs each function gets
    #[arg(long, default_value_t = 6)]
    inputs: u32,
    /// How many functions share a module
    #[arg(long, default_value_t = 250, value_parser = clap::value_parser!(u16).range(1..))]
    batch: u16,
    /// Compile the functions of `llvm-stress` instead, looking only for internal errors
    #[arg(long)]
    llvm_stress: bool,
    /// Check every small expression's rewrites and every four-lane shuffle instead
    #[arg(long, conflicts_with_all = ["llvm_stress", "functions", "seed", "family"])]
    exhaustive: bool,
    /// Where reduced failures are written [default: target/fuzz/failures]
    #[arg(long)]
    output: Option<PathBuf>,
}

fn parse_architecture(name: &str) -> Result<Architecture> {
    let is_named = |architecture: &Architecture| architecture.to_string().eq_ignore_ascii_case(name);
    RUNNABLE.iter().copied().find(is_named).ok_or_else(|| "no such architecture runs here".into())
}

#[derive(Default)]
struct Tally {
    agreed: usize,
    not_exercised: usize,
    /// How often each cause was met.
    faults: BTreeMap<String, usize>,
}

impl Tally {
    /// Counts a fault, and says whether it is to be saved.
    fn is_among_first(&mut self, cause: &str) -> bool {
        let seen = self.faults.entry(cause.into()).or_default();
        *seen += 1;
        *seen <= SAVED_PER_CAUSE
    }
}

fn lock(tally: &Mutex<Tally>) -> MutexGuard<'_, Tally> {
    tally.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Fuzz {
    pub fn run(self) -> Result {
        // An unoptimised build is many times slower.
        if env::current_exe()?.parent().is_some_and(|folder| folder.ends_with("debug")) {
            let mut optimised = cargo(["run", "--profile", "fuzz", "--package", "xtask", "--"]);
            return run(optimised.current_dir(env::current_dir()?).args(env::args_os().skip(1)));
        }
        crate::tools::install_missing(&[])?;
        let progress = if self.exhaustive { ProgressBar::no_length() } else { ProgressBar::new(self.functions as u64) };
        let Tally { agreed, not_exercised, faults } = match (self.llvm_stress, self.exhaustive) {
            (true, _) => self.stress(&progress)?,
            (_, true) => self.exhaust(1, &progress)?,
            _ => self.check_all(&progress)?,
        };
        progress.finish_and_clear();
        faults.iter().for_each(|(cause, count)| println!("{count:6}  {cause}"));
        let failed: usize = faults.values().sum();
        let (good, left_out) = if self.llvm_stress { ("compile", "refused") } else { ("agree", "not exercised") };
        println!("{agreed} functions {good}, {not_exercised} were {left_out}, {failed} fail");
        if failed > 0 { Err("the fuzzer found faults".into()) } else { Ok(()) }
    }

    fn architectures(&self) -> &[Architecture] {
        self.architecture.as_ref().map_or(RUNNABLE, std::slice::from_ref)
    }

    fn rigs(&self) -> Result<Vec<Rig>> {
        self.architectures().iter().map(|&architecture| Ok(Rig::new(architecture)?)).collect()
    }

    fn check_all(&self, progress: &ProgressBar) -> Result<Tally> {
        let (rigs, tally) = (self.rigs()?, Mutex::new(Tally::default()));
        let batches = 0..self.functions.div_ceil(self.batch.into());
        batches.par_bridge().try_for_each(|batch| self.check_batch(batch, &rigs, &tally, progress))?;
        Ok(std::mem::take(&mut lock(&tally)))
    }

    fn check_batch(&self, batch: usize, rigs: &[Rig], tally: &Mutex<Tally>, progress: &ProgressBar) -> Result {
        let families = if self.family.is_empty() { Family::value_variants() } else { &self.family };
        let (rig, family) = (&rigs[batch % rigs.len()], families[batch / rigs.len() % families.len()]);
        let mut rng = Rng::with_seed(Rng::with_seed(self.seed).u64(..) ^ batch as u64).fork();
        let trial = Trial::choose(&mut rng, family, rig, self.inputs);
        let count = (self.functions - batch * usize::from(self.batch)).min(self.batch.into());
        let cases: Vec<_> = (0..count).map(|_| family.generate(&mut rng, rig.architecture())).collect();
        let kind = format!("{}-{family:?}", rig.architecture()).to_lowercase();
        self.check_cases(&trial, &cases, &kind, &format!("{}-{batch}", self.seed), tally, progress)
    }

    /// Checks functions of one kind as a module, and saves each failure under the kind, the label and its number.
    fn check_cases(
        &self,
        trial: &Trial,
        cases: &[Case],
        kind: &str,
        label: &str,
        tally: &Mutex<Tally>,
        progress: &ProgressBar,
    ) -> Result {
        for (index, (case, outcome)) in cases.iter().zip(trial.check(cases)).enumerate() {
            match outcome {
                Outcome::Agrees => lock(tally).agreed += 1,
                Outcome::NotExercised => lock(tally).not_exercised += 1,
                Outcome::Fails(fault) => {
                    if lock(tally).is_among_first(&format!("{kind}: {}", fault.cause)) {
                        let (case, fault) = reduce::reduce(trial, case.clone(), fault);
                        self.save(
                            &format!("{kind}-{label}-{index}.ll"),
                            &trial.command(),
                            &case::module(&case.text("f")),
                            &fault,
                            progress,
                        )?;
                    }
                }
            }
        }
        progress.inc(cases.len() as u64);
        Ok(())
    }

    /// Writes a failure as a test file.
    fn save(&self, name: &str, command: &str, text: &str, fault: &Fault, progress: &ProgressBar) -> Result {
        let folder = self.output.clone().unwrap_or_else(|| root().join("target/fuzz/failures"));
        fs::create_dir_all(&folder)?;
        let report: String =
            fault.report.lines().map(|line| format!("; {}\n", line.chars().take(400).collect::<String>())).collect();
        let path = folder.join(name);
        fs::write(&path, format!("; {command}\n{report}\n{text}"))?;
        progress.suspend(|| println!("{}: {}", path.display(), fault.cause));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns how many functions passed.
    fn clean_run(run: impl Fn(&Fuzz, &ProgressBar) -> Result<Tally>) -> usize {
        let folder = tempfile::tempdir().unwrap();
        let output = Some(folder.path().into());
        let fuzz = Fuzz {
            functions: 160,
            seed: 1,
            family: Vec::new(),
            inputs: 3,
            architecture: None,
            batch: 8,
            llvm_stress: false,
            exhaustive: false,
            output,
        };
        let tally = run(&fuzz, &ProgressBar::hidden()).unwrap();
        assert!(tally.faults.is_empty(), "{:?}: see {}", tally.faults, folder.keep().display());
        tally.agreed
    }

    #[test]
    fn a_short_run_is_clean() {
        assert!(clean_run(Fuzz::check_all) > 145);
    }

    #[test]
    fn a_sample_of_the_exhaustive_checks_is_clean() {
        assert!(clean_run(|fuzz, progress| fuzz.exhaust(4001, progress)) > 400);
    }
}
