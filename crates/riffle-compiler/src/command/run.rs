//! `riffle run`.

use clap::Args;
use riffle::execute::Call;
use riffle::pipeline::Pipeline;
use riffle::{Compiler, Error, Jit};
use riffle_interp::Options;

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
        let (compiler, source) = (self.input.compiler(), self.input.read(false)?);
        let (_, module) = source.located(Pipeline::read(&compiler, &source.text, None))?;
        let call = Call::parse(&self.call, &module)?;
        let effects = source.located(if cfg!(target_arch = "aarch64") && !self.interpret {
            let mut jit = Jit::new();
            jit.compiler = Compiler { cpu: compiler.cpu.clone().or(jit.compiler.cpu), ..compiler.clone() };
            #[expect(unsafe_code, reason = "code is called from here")]
            // SAFETY: the user asked to run this code, as they might any program.
            unsafe {
                call.make_in_process(&jit, &source.text, &module)
            }
        } else {
            let outcome = call.interpret(&module.cx, &module.functions, Options::default());
            outcome
                .map(|(effects, _)| effects)
                .map_err(|stop| Error { line: stop.line, ..Error::new(stop.cause.to_string()) })
        })?;
        files::print(&(call.show_effects(&effects, &module.cx).join("\n") + "\n"))
    }
}
