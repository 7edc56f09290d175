//! `riffle run`.

use clap::Args;
use riffle_check::Call;
use riffle_ir::{Callee, Module, ModuleAssembly};
use riffle_pipeline::{Pipeline, tools};

use crate::compile::Input;
use crate::files;
use crate::report::Outcome;

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    input: Input,
    /// The call, as in 'dot([1,2,3], [4,5,6], 3)'
    call: String,
    /// Use the interpreter, which reports undefined behaviour, though this machine could run the code
    #[arg(long)]
    interpret: bool,
}

impl Run {
    pub fn run(self) -> Outcome {
        let mut settings = self.input.settings();
        let has_jit = tools::RUNNABLE.iter().any(|&architecture| tools::is_native(architecture));
        let here = if has_jit { settings.clone().for_this_process() } else { settings.clone() };
        let source = self.input.read_for(&here, false)?;
        let mut module = source.located(riffle_text::parse(&source.text))?;
        if !names_instructions(&module) {
            settings = here;
        }
        let pipeline = source.located(Pipeline::adopt(&settings, &mut module, None))?;
        let call = Call::parse(&self.call, &module)?;
        let effects = source.located(if !self.interpret && call.needs_program(&module) {
            call.make_in_program(&settings, &source.text)
        } else if !self.interpret && pipeline.check_loadable().is_ok() {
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

/// Whether a module has assembly or Arm's intrinsics. Without a triple it then means AArch64, whatever the host is.
fn names_instructions(module: &Module) -> bool {
    let mut callees = module
        .functions
        .iter()
        .flat_map(|func| func.insts().filter_map(|value| Some(&func[func[value].op.call()?].callee)));
    ModuleAssembly::has_code(&module.cx.assembly)
        || callees.any(|callee| match callee {
            Callee::Asm(assembly) => !assembly.is_blank(),
            Callee::Intrinsic(name) => name.starts_with("llvm.aarch64."),
            Callee::Pointer => false,
        })
}
