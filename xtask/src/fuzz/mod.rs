//! `cargo xtask fuzz`: generates functions, checks them as `riffle check` does, and reduces those that fail.
//!
//! A batch is one module, of one family, compiled in one way. Its number and the seed decide all of it.

mod case;
mod expression;
mod families;
mod patterns;
mod reduce;
mod trial;
mod types;

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::sync::Mutex;

use clap::ValueEnum;
use fastrand::Rng;
use indicatif::ProgressBar;
use rayon::prelude::*;
use riffle::internal::Rig;

use self::families::Family;
use self::trial::{Fault, Outcome, Trial};
use crate::Result;
use crate::process::root;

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
    /// How many inputs each function gets
    #[arg(long, default_value_t = 6)]
    inputs: u32,
    /// How many functions share a module
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u16).range(1..))]
    batch: u16,
    /// Where reduced failures are written [default: target/fuzz]
    #[arg(long)]
    output: Option<PathBuf>,
}

#[derive(Default)]
struct Tally {
    agreed: usize,
    not_exercised: usize,
    /// How often each cause was met.
    faults: BTreeMap<String, usize>,
}

impl Fuzz {
    pub fn run(self) -> Result {
        crate::tools::install_missing()?;
        let progress = ProgressBar::new(self.functions as u64);
        let Tally { agreed, not_exercised, faults } = self.check_all(&progress)?;
        progress.finish_and_clear();
        faults.iter().for_each(|(cause, count)| println!("{count:6}  {cause}"));
        let failed: usize = faults.values().sum();
        println!("{agreed} functions agree, {not_exercised} were not exercised, {failed} fail");
        if failed > 0 { Err("the fuzzer found faults".into()) } else { Ok(()) }
    }

    fn check_all(&self, progress: &ProgressBar) -> Result<Tally> {
        let (rig, tally) = (Rig::new()?, Mutex::new(Tally::default()));
        let batches = 0..self.functions.div_ceil(self.batch.into());
        batches.par_bridge().try_for_each(|batch| self.check_batch(batch, &rig, &tally, progress))?;
        Ok(tally.into_inner().map_err(|error| error.to_string())?)
    }

    fn check_batch(&self, batch: usize, rig: &Rig, tally: &Mutex<Tally>, progress: &ProgressBar) -> Result {
        let families = if self.family.is_empty() { Family::value_variants() } else { &self.family };
        let family = families[batch % families.len()];
        let mut rng = Rng::with_seed(Rng::with_seed(self.seed).u64(..) ^ batch as u64).fork();
        let trial = Trial::choose(&mut rng, family, rig, self.inputs);
        let count = (self.functions - batch * usize::from(self.batch)).min(self.batch.into());
        let cases: Vec<_> = (0..count).map(|_| family.generate(&mut rng)).collect();
        for (index, (case, outcome)) in cases.iter().zip(trial.check(&cases)).enumerate() {
            let mut tally = tally.lock().map_err(|error| error.to_string())?;
            match outcome {
                Outcome::Agrees => tally.agreed += 1,
                Outcome::NotExercised => tally.not_exercised += 1,
                Outcome::Fails(fault) => {
                    let seen = tally.faults.entry(format!("{family:?}: {}", fault.cause)).or_default();
                    *seen += 1;
                    if *seen <= SAVED_PER_CAUSE {
                        drop(tally);
                        let (case, fault) = reduce::reduce(&trial, case.clone(), fault);
                        let name = format!("{family:?}-{}-{batch}-{index}.ll", self.seed).to_lowercase();
                        let path = self.save(&name, &trial, &case.text("f"), &fault)?;
                        progress.suspend(|| println!("{}: {}", path.display(), fault.cause));
                    }
                }
            }
        }
        progress.inc(count as u64);
        Ok(())
    }

    /// Writes a failure as a test file.
    fn save(&self, name: &str, trial: &Trial, text: &str, fault: &Fault) -> Result<PathBuf> {
        let folder = self.output.clone().unwrap_or_else(|| root().join("target/fuzz"));
        fs::create_dir_all(&folder)?;
        let report: String =
            fault.report.lines().map(|line| format!("; {}\n", line.chars().take(400).collect::<String>())).collect();
        let path = folder.join(name);
        fs::write(&path, format!("; {}\n{report}\n{text}", trial.command()))?;
        Ok(path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_run_is_clean() {
        let output = tempfile::tempdir().unwrap();
        let fuzz = Fuzz {
            functions: 84,
            seed: 1,
            family: Vec::new(),
            inputs: 3,
            batch: 12,
            output: Some(output.path().into()),
        };
        let tally = fuzz.check_all(&ProgressBar::hidden()).unwrap();
        assert!(
            tally.faults.is_empty(),
            "{:?}: see `cargo xtask fuzz --functions 84 --batch 12 --inputs 3`",
            tally.faults
        );
        assert!(tally.agreed > 75, "only {} functions were exercised", tally.agreed);
    }
}
