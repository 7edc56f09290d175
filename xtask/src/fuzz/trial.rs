//! One way to compile and check generated functions.

use fastrand::Rng;

use riffle_check::{Checker, Rig, Verdict};
use riffle_pipeline::{Architecture, Settings};

use super::case::Case;
use super::families::Family;
use super::types::{one_in, pick};

/// One of the cores of an architecture, most often a common one.
pub fn any_cpu(rng: &mut Rng, architecture: Architecture) -> &'static str {
    match architecture {
        Architecture::Aarch64 => {
            pick(rng, &["generic", "neoverse-n1", "neoverse-n1", "neoverse-v2", "neoverse-v2", "cortex-a53"])
        }
        Architecture::X86_64 => pick(rng, &["x86-64-v3", "x86-64-v3", "skylake", "znver3"]),
    }
}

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
    /// The one pass of `riffle opt` that meets the functions as they are, in place of the whole optimizer.
    pass: Option<&'static str>,
    rig: &'a Rig,
    inputs: u32,
}

impl<'a> Trial<'a> {
    pub fn choose(rng: &mut Rng, family: Family, rig: &'a Rig, inputs: u32) -> Trial<'a> {
        let cpu = any_cpu(rng, rig.architecture());
        // Without the optimizer, the back end meets forms that it otherwise would not.
        let needs_optimizer =
            !matches!(family, Family::Scalars | Family::Vectors | Family::Shuffles | Family::Signatures);
        let level = if !needs_optimizer && one_in(rng, 2) { 0 } else { 3 };
        let mut settings = Settings { level, cpu: Some(cpu.into()), threads: 1, ..Settings::default() };
        // Forced plans reach more of the vectorizer than profitable ones do.
        if level > 0 && rng.bool() {
            settings.tuning.slp_threshold = -1000;
            settings.tuning.force_width = Some(pick(rng, &[2, 4, 4, 8, 8, 16, 32]));
        }
        settings.quick = level > 0 && one_in(rng, 6);
        let pass = match family {
            Family::Loops | Family::Masks | Family::Recurrences => "loop-vectorize",
            Family::Versions => "loop-versioning",
            Family::Nests => "loop-nests",
            Family::Packs => "slp-vectorizer",
            _ => "vector-combine",
        };
        Trial { settings, pass: (level > 0 && one_in(rng, 4)).then_some(pass), rig, inputs }
    }

    /// The command that repeats the check.
    pub fn command(&self) -> String {
        let Settings { level, quick, cpu, tuning, .. } = &self.settings;
        let forced = tuning
            .force_width
            .map(|width| format!(" --force-vector-width={width} --slp-threshold={}", tuning.slp_threshold));
        format!(
            "riffle check -O{level}{} --cpu {}{}{} --inputs 100",
            if *quick { " --quick" } else { "" },
            cpu.as_deref().unwrap_or("generic"),
            forced.unwrap_or_default(),
            self.pass.map(|pass| format!(" --passes {pass}")).unwrap_or_default()
        )
    }

    pub fn check(&self, cases: &[Case]) -> Vec<Outcome> {
        let mut outcomes = vec![Outcome::Agrees; cases.len()];
        self.check_group(cases, 0, &mut outcomes);
        outcomes
    }

    /// One function that does not compile stops its whole module, which is then tried in halves.
    fn check_group(&self, cases: &[Case], first: usize, outcomes: &mut [Outcome]) {
        match self.verdicts(cases, first) {
            Ok(verdicts) => verdicts.iter().for_each(|(name, verdict)| {
                let index: usize = name[1..].trim_end_matches(".callee").parse().expect("a generated name");
                let outcome = &mut outcomes[index - first];
                match verdict {
                    Verdict::NotExercised(_) if !name.contains('.') => *outcome = Outcome::NotExercised,
                    Verdict::Differs { pass, .. } => {
                        *outcome =
                            Outcome::Fails(Fault { cause: format!("wrong after {pass}"), report: verdict.to_string() })
                    }
                    _ => {}
                }
            }),
            Err(error) if cases.len() == 1 => outcomes[0] = Outcome::Fails(Fault::from(&error)),
            Err(_) => {
                let half = cases.len() / 2;
                self.check_group(&cases[..half], first, &mut outcomes[..half]);
                self.check_group(&cases[half..], first + half, &mut outcomes[half..]);
            }
        }
    }

    fn verdicts(&self, cases: &[Case], first: usize) -> Result<Vec<(String, Verdict)>, riffle::Error> {
        let [text, foreign] = [Case::text, Case::foreign_text].map(|write| {
            (first..).zip(cases).map(|(index, case)| write(case, &format!("f{index}"))).collect::<String>()
        });
        let (text, rig) = (super::case::module(&text), self.rig.with_library(foreign));
        let checker = Checker { settings: &self.settings, inputs: self.inputs, seed: 1, rig: Some(&rig) };
        match self.pass {
            Some(pass) => checker.check_passes(&text, |pipeline, module| pipeline.run_named(pass, module).map(drop)),
            None => checker.check(&text),
        }
    }
}

impl From<&riffle::Error> for Fault {
    fn from(error: &riffle::Error) -> Fault {
        // Names and numbers differ between faults of one kind.
        let words =
            error.message.split_whitespace().filter(|word| !word.contains(|c: char| c.is_ascii_digit() || c == '@'));
        Fault { cause: words.take(14).collect::<Vec<_>>().join(" "), report: error.message.clone() }
    }
}
