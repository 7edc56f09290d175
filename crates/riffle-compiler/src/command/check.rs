//! `riffle check`.

use clap::Args;
use riffle::Error;
use riffle_check::{Checker, Rig, Verdict};
use riffle_pipeline::Pipeline;

use crate::compile::Input;
use crate::files;
use crate::llvm_tools::{Tuning, pass_names};
use crate::report::{Failure, Outcome};

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    input: Input,
    /// How many inputs each function gets
    #[arg(long, value_name = "N", default_value_t = 24)]
    inputs: u32,
    /// Another seed gives other inputs
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Check these passes of `riffle opt` and the back end, instead of the whole pipeline
    #[arg(long, value_name = "LIST")]
    passes: Option<String>,
    /// Do not run the machine code, which needs clang and, on other hosts, QEMU
    #[arg(long)]
    interpret_only: bool,
    #[command(flatten)]
    tuning: Tuning,
}

impl Check {
    pub fn run(self) -> Outcome {
        let (mut settings, source) = (self.input.settings(), self.input.read(false)?);
        self.tuning.apply(&mut settings);
        let architecture = source.located(Pipeline::read(&settings, &source.text, None))?.0.architecture();
        let rig = (!self.interpret_only).then(|| Rig::new(architecture)).transpose();
        let rig = rig.map_err(|error| {
            Error::new(format!("{error}\nmachine code cannot be run here; `--interpret-only` checks the rest"))
        })?;
        let checker = Checker { settings: &settings, inputs: self.inputs, seed: self.seed, rig: rig.as_ref() };
        let mut verdicts = source.located(match &self.passes {
            None => checker.check(&source.text),
            Some(passes) => checker.check_passes(&source.text, |pipeline, module| {
                pass_names(passes).try_for_each(|pass| pipeline.run_named(pass, module).map(drop))
            }),
        })?;
        // The end of the output is what a reader sees.
        verdicts.sort_by_key(|(_, verdict)| matches!(verdict, Verdict::Differs { .. }));
        let count = |wanted: fn(&Verdict) -> bool| verdicts.iter().filter(|(_, verdict)| wanted(verdict)).count();
        let agree = count(|verdict| matches!(verdict, Verdict::Agrees { .. }));
        let wrong = count(|verdict| matches!(verdict, Verdict::Differs { .. }));
        let lines: String =
            verdicts.iter().map(|(name, verdict)| format!("@{}: {verdict}\n", name.escape_debug())).collect();
        files::print(&format!(
            "{lines}{agree} right, {wrong} wrong, {} not exercised\n",
            verdicts.len() - agree - wrong
        ))?;
        if wrong > 0 { Err(Failure::ERROR) } else { Ok(()) }
    }
}
