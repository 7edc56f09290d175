//! `riffle run`.

use clap::Args;
use riffle_check::Call;
use riffle_pipeline::Pipeline;

use crate::compile::Input;
use crate::files;
use crate::report::Outcome;

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    input: Input,
    /// The call, as in 'dot([1,2,3], [4,5,6], 3)'
    call: String,
    /// Use the interpreter, which reports undefined behaviour, on an Arm host too
    #[arg(long)]
    interpret: bool,
}

impl Run {
    pub fn run(self) -> Outcome {
        let (settings, source) = (self.input.settings(), self.input.read(false)?);
        let (_, module) = source.located(Pipeline::read(&settings, &source.text, None))?;
        let call = Call::parse(&self.call, &module)?;
        let effects = source.located(if !self.interpret && call.needs_program(&module) {
            call.make_in_program(&settings, &source.text)
        } else if cfg!(target_arch = "aarch64") && !self.interpret {
            #[expect(unsafe_code, reason = "code is called from here")]
            // SAFETY: the user asked to run this code, as they might any program.
            unsafe {
                call.make_in_process(&settings, &source.text, &module)
            }
        } else {
            call.make_in_interpreter(&module)
        })?;
        files::print(&(call.show_effects(&effects, call.sign_of(&self.call), &module.cx).join("\n") + "\n"))
    }
}
