//! One way to compile and check generated functions.

use fastrand::Rng;
use riffle::Emit;
use riffle::internal::{Checker, Rig, Settings, Verdict};

use super::case::Case;
use super::families::Family;
use super::types::{one_in, pick};

#[derive(Clone)]
pub struct Fault {
    /// The same for faults that are probably one.
    pub cause: String,
    pub report: String,
}

#[derive(Clone)]
pub enum Outcome {
    Agrees,
    NotExercised,
    Fails(Fault),
}

pub struct Trial<'a> {
    settings: Settings,
    rig: &'a Rig,
    inputs: u32,
}

impl<'a> Trial<'a> {
    pub fn choose(rng: &mut Rng, family: Family, rig: &'a Rig, inputs: u32) -> Trial<'a> {
        let cpu = pick(rng, &["generic", "neoverse-n1", "neoverse-n1", "neoverse-v2", "neoverse-v2", "cortex-a53"]);
        // Without the optimizer, the back end meets forms that it otherwise would not.
        let needs_optimizer = matches!(family, Family::Packs | Family::Loops | Family::Pressure);
        let level = if !needs_optimizer && one_in(rng, 2) { 0 } else { 3 };
        let mut settings = Settings { level, cpu: Some(cpu.into()), threads: 1, ..Settings::default() };
        // Forced plans reach more of the vectorizer than profitable ones do.
        if level > 0 && rng.bool() {
            settings.tuning.slp_threshold = -1000;
            settings.tuning.force_width = Some(pick(rng, &[2, 4, 4, 8, 16]));
        }
        Trial { settings, rig, inputs }
    }

    /// The command that repeats the check.
    pub fn command(&self) -> String {
        let Settings { level, cpu, tuning, .. } = &self.settings;
        let forced = tuning
            .force_width
            .map(|width| format!(" --force-vector-width={width} --slp-threshold={}", tuning.slp_threshold));
        format!(
            "riffle check -O{level} --cpu {}{} --inputs 100",
            cpu.as_deref().unwrap_or("generic"),
            forced.unwrap_or_default()
        )
    }

    pub fn check(&self, cases: &[Case]) -> Vec<Outcome> {
        let texts: Vec<String> =
            cases.iter().enumerate().map(|(index, case)| case.text(&format!("f{index}"))).collect();
        let mut outcomes = vec![Outcome::Agrees; cases.len()];
        if self.check_together(&texts, &mut outcomes).is_ok() {
            return outcomes;
        }
        // One function that does not compile stops its whole module.
        let mut rest = Vec::new();
        for (text, outcome) in texts.into_iter().zip(&mut outcomes) {
            match self.settings.compile(&text, Emit::Object) {
                Ok(_) => rest.push(text),
                Err(error) => *outcome = failure(&error),
            }
        }
        if let Err(error) = self.check_together(&rest, &mut outcomes) {
            outcomes
                .iter_mut()
                .filter(|outcome| matches!(outcome, Outcome::Agrees))
                .for_each(|outcome| *outcome = failure(&error));
        }
        outcomes
    }

    fn check_together(&self, texts: &[String], outcomes: &mut [Outcome]) -> Result<(), riffle::Error> {
        let checker = Checker { settings: &self.settings, inputs: self.inputs, seed: 1, rig: Some(self.rig) };
        for (name, verdict) in checker.check(&texts.concat())? {
            let Ok(index) = name[1..].trim_end_matches(".callee").parse::<usize>() else { continue };
            outcomes[index] = match (&verdict, &outcomes[index]) {
                (Verdict::Agrees(_), _) | (_, Outcome::Fails(_)) => continue,
                (Verdict::NotExercised(_), _) => Outcome::NotExercised,
                (Verdict::Differs { pass, .. }, _) => {
                    Outcome::Fails(Fault { cause: format!("wrong after {pass}"), report: verdict.to_string() })
                }
            };
        }
        Ok(())
    }
}

fn failure(error: &riffle::Error) -> Outcome {
    // Names and numbers differ between faults of one kind.
    let words =
        error.message.split_whitespace().filter(|word| !word.contains(|c: char| c.is_ascii_digit() || c == '@'));
    Outcome::Fails(Fault { cause: words.take(14).collect::<Vec<_>>().join(" "), report: error.message.clone() })
}
