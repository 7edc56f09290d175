//! Checks a compilation by running it: each function before and after every pass in the interpreter, and then as
//! machine code, on generated inputs.
//!
//! An input counts only if the source runs on it without undefined behaviour. A later form may refine the source,
//! which is to say give a value where the source gives poison or leaves a choice, and may do nothing else.

mod compare;
mod execute;
mod inputs;
mod reach;

use std::fmt;
use std::sync::{Mutex, PoisonError};

use riffle_interp::{Cause, Options, Stop};
use riffle_ir::{Context, Function, GlobalKind, Module, Symbol};
use rustc_hash::FxHashMap;

use self::compare::Expectation;
pub use self::execute::{Buffer, Build, Call, Crash, Effects, Rig, Timing};
use self::execute::{exported_name, public_name};
use self::inputs::Generator;
use self::reach::Reach;
use riffle_pipeline::{Emit, Error};
use riffle_pipeline::{Event, Pipeline, Settings, Subject};

/// The interpreter's steps for one input of the source.
const SOURCE_STEPS: u64 = 2_000_000;

/// A later form may take this many times as many, since each lane of a vector is a step.
const STEP_ALLOWANCE: u64 = 16;

/// What stands in a verdict for the passes that have no IR to interpret.
pub const MACHINE_CODE: &str = "machine code";

/// How to check.
#[derive(Clone, Copy)]
pub struct Checker<'a> {
    /// The compilation to check.
    pub settings: &'a Settings,
    /// How many inputs each function gets.
    pub inputs: u32,
    /// The same seed gives the same inputs.
    pub seed: u64,
    /// Runs the machine code. Without one, only the passes from IR to IR are checked.
    pub rig: Option<&'a Rig>,
}

/// What was found for one function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Every form agreed with the source.
    Agrees {
        /// On how many inputs.
        inputs: usize,
        /// The percentage of the source's instructions that they ran, leaving out those that end in `unreachable`.
        coverage: usize,
    },
    /// No input was found on which the source runs, for this reason.
    NotExercised(String),
    /// A fault in Riffle.
    Differs {
        /// The first pass whose result is wrong, or [`MACHINE_CODE`].
        pass: &'static str,
        /// The call, as `riffle run` takes it.
        input: String,
        /// What went wrong.
        difference: String,
    },
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Verdict::Agrees { inputs, coverage } => {
                write!(out, "agrees on {inputs} input{}", if *inputs == 1 { "" } else { "s" })?;
                if *coverage < 100 { write!(out, ", running {coverage}% of its instructions") } else { Ok(()) }
            }
            Verdict::NotExercised(reason) => write!(out, "not exercised: {reason}"),
            Verdict::Differs { pass: MACHINE_CODE, input, difference } => {
                write!(out, "WRONG as machine code: {difference}\n  {input}")
            }
            Verdict::Differs { pass, input, difference } => {
                write!(out, "WRONG after `{pass}`: {difference}\n  {input}")
            }
        }
    }
}

/// A compilation with every form that its functions went through.
struct History {
    /// With everything that the source has, and all that passes added.
    cx: Context,
    source: FxHashMap<Symbol, Function>,
    /// Each form that differs from the one before, with the pass that made it.
    forms: Vec<(&'static str, Function)>,
    object: Vec<u8>,
}

/// One function's inputs, on each of which its source runs.
struct Trial<'h> {
    cx: &'h Context,
    reach: Reach<'h>,
    cases: Vec<(Call, Effects)>,
    coverage: usize,
}

impl Checker<'_> {
    /// Checks the whole pipeline on a module. Returns each exported function's name and verdict, in the order of the text.
    /// The others run when their callers do.
    ///
    /// The cost of linking and of starting QEMU is paid once, so a hundred small functions in one module are cheap.
    pub fn check(&self, text: &str) -> Result<Vec<(String, Verdict)>, Error> {
        self.check_passes(text, |pipeline, module| pipeline.optimise(module).map(drop))
    }

    /// As [`Checker::check`], with `passes` in the place of the optimizer.
    pub fn check_passes(
        &self,
        text: &str,
        passes: impl FnOnce(&Pipeline<'_>, &mut Module) -> Result<(), Error>,
    ) -> Result<Vec<(String, Verdict)>, Error> {
        let (order, history) = self.record(text, passes)?;
        let mut verdicts = Vec::new();
        let mut survivors = Vec::new();
        for symbol in order.into_iter().filter(|&symbol| exported_name(&history.cx, symbol).is_some()) {
            let verdict = match self.trial(&history, symbol) {
                Err(reason) => Verdict::NotExercised(reason),
                Ok(trial) => trial.first_difference(&history.forms).unwrap_or_else(|| {
                    let verdict = Verdict::Agrees { inputs: trial.cases.len(), coverage: trial.coverage };
                    survivors.push((verdicts.len(), trial));
                    verdict
                }),
            };
            verdicts.push((public_name(&history.cx, symbol).to_owned(), verdict));
        }
        let calls: Vec<&Call> = survivors.iter().flat_map(|(_, trial)| &trial.cases).map(|(call, _)| call).collect();
        let (Some(rig), false) = (self.rig, calls.is_empty()) else { return Ok(verdicts) };
        let adds_features = !self.settings.features.is_empty() || text.contains("target-features");
        let cpu = if adds_features { None } else { self.settings.cpu.as_deref() };
        let mut outcomes = rig.run(text, &history.object, cpu, &calls)?.into_iter();
        for (index, trial) in &survivors {
            let own: Vec<_> = outcomes.by_ref().take(trial.cases.len()).collect();
            let judge = |(case, outcome): (_, Result<_, _>)| {
                trial.judge(MACHINE_CODE, case, outcome.map_err(|crash: Crash| crash.to_string()))
            };
            if let Some(verdict) = trial.cases.iter().zip(own).find_map(judge) {
                verdicts[*index].1 = verdict;
            }
        }
        Ok(verdicts)
    }

    /// Compiles, and returns the functions in order and all that happened to them.
    fn record(
        &self,
        text: &str,
        passes: impl FnOnce(&Pipeline<'_>, &mut Module) -> Result<(), Error>,
    ) -> Result<(Vec<Symbol>, History), Error> {
        let seen = Mutex::new((FxHashMap::default(), Vec::new(), Vec::new()));
        let observer = |event: Event<'_>| {
            let Subject::Ir(func, cx) = event.subject else { return };
            let (latest, forms, globals) = &mut *seen.lock().unwrap_or_else(PoisonError::into_inner);
            // Each global is kept as it first was, since an early form may use one that a later pass removes.
            globals.extend(cx.globals.values().skip(globals.len()).cloned());
            let text = event.text();
            if latest.insert(func.symbol, text.clone()).is_some_and(|before| before != text) {
                forms.push((event.pass, func.clone()));
            }
        };
        let (pipeline, mut module) = Pipeline::read(self.settings, text, Some(&observer))?;
        if self.rig.is_some_and(|rig| rig.architecture() != pipeline.architecture()) {
            return Err(Error::new(format!("this rig does not run {} code", pipeline.architecture())));
        }
        let order = module.functions.iter().map(|func| func.symbol).collect();
        let source = module.functions.iter().map(|func| (func.symbol, func.clone())).collect();
        passes(&pipeline, &mut module)?;
        let object = pipeline.write(&mut module, Emit::Object)?.bytes;
        let (_, forms, globals) = std::mem::take(&mut *seen.lock().unwrap_or_else(PoisonError::into_inner));
        for (last, first) in module.cx.globals.values_mut().zip(globals) {
            if !matches!(first.kind, GlobalKind::Removed) {
                *last = first;
            }
        }
        Ok((order, History { cx: module.cx, source, forms, object }))
    }

    /// Finds inputs for a function, or says why there are none.
    fn trial<'h>(&self, history: &'h History, symbol: Symbol) -> Result<Trial<'h>, String> {
        let cx = &history.cx;
        let reach = Reach::from(symbol, cx, &history.source);
        let mut generator = Generator::new(&history.source[&symbol], cx, &reach, self.seed);
        let (cases, coverage) = (generator.cases(self.inputs as usize)?, generator.coverage());
        Ok(Trial { cx, reach, cases, coverage })
    }
}

impl Trial<'_> {
    fn first_difference(&self, forms: &[(&'static str, Function)]) -> Option<Verdict> {
        let mut bodies: FxHashMap<Symbol, &Function> =
            self.reach.bodies.iter().map(|&func| (func.symbol, func)).collect();

        forms.iter().find_map(|(pass, form)| {
            *bodies.get_mut(&form.symbol)? = form;
            // The back end drops the `freeze` of a mask that only comparisons make.
            let frozen_masks = *pass == "prepare";
            let options = Options { steps: SOURCE_STEPS * STEP_ALLOWANCE, frozen_masks, ..Options::default() };
            self.cases.iter().find_map(|case| match case.0.interpret(self.cx, bodies.values().copied(), options) {
                // The machine code will speak for a form that the interpreter cannot run.
                Err(Stop { cause: Cause::Unsupported(_) | Cause::MemoryLimit, .. }) => None,
                outcome => self.judge(pass, case, outcome.map(|(effects, _)| effects).map_err(|stop| stop.to_string())),
            })
        })
    }

    /// The verdict, if an outcome is wrong.
    fn judge(
        &self,
        pass: &'static str,
        (call, expected): &(Call, Effects),
        outcome: Result<Effects, String>,
    ) -> Option<Verdict> {
        if outcome.as_ref() == Ok(expected) {
            return None;
        }
        let expectation = Expectation::new(call, self.cx, &self.reach)?;
        let difference = outcome.map_or_else(Some, |found| expectation.difference(&found))?;
        (!expectation.depends_on_float_choices()).then(|| Verdict::Differs {
            pass,
            input: call.show(self.cx),
            difference,
        })
    }
}
