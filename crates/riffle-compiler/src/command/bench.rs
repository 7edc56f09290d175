//! `riffle bench`.

use clap::Args;
use riffle_check::{Build, Call, Timing};
use riffle_pipeline::{Emit, Pipeline, Settings};

use crate::compile::Input;
use crate::files;
use crate::report::{self, Failure, Outcome};

#[derive(Args)]
pub struct Bench {
    #[command(flatten)]
    input: Input,
    /// The call, as in 'dot([random; 4096], [0..9; 4096], 4096)'
    call: String,
}

impl Bench {
    pub fn run(self) -> Outcome {
        let settings = self.input.settings();
        if settings.cpu.is_none() && settings.triple.is_none() && !Settings::suits_this_process() {
            return self.show_code(Settings { remarks: true, ..settings });
        }
        let settings = settings.for_this_process();
        let source = self.input.read_for(&settings, false)?;
        let (_, module) = source.located(Pipeline::read(&settings, &source.text, None))?;
        let call = Call::parse(&self.call, &module)?;
        #[expect(unsafe_code, reason = "code is called from here")]
        // SAFETY: the user asked to run this code, as they might any program.
        let timings = source.located(unsafe { call.time(&settings, &source.text, &module) })?;
        let mut text = String::new();
        for Timing { build, nanoseconds, .. } in &timings {
            text += &format!("{:6} {nanoseconds:12.1} ns", name(*build));
            if *build != Build::Scalar {
                text += &format!("  {:6.2} times as fast as scalar", timings[0].nanoseconds / nanoseconds);
            }
            text += "\n";
        }
        if timings.iter().all(|timing| timing.build != Build::Clang) {
            text += "clang is not installed\n";
        }
        let differ = |timing: &Timing| {
            Some(format!("{} DIFFERS from scalar: {}\n", name(timing.build), timing.difference.as_ref()?))
        };
        let differences: String = timings.iter().filter_map(differ).collect();
        files::print(&(text + if differences.is_empty() { "all agree\n" } else { &differences }))?;
        if differences.is_empty() { Ok(()) } else { Err(Failure::ERROR) }
    }

    /// What is left to show on a machine that runs none of Riffle's code.
    fn show_code(&self, settings: Settings) -> Outcome {
        let source = self.input.read(true)?;
        let compiled = source.located(settings.compile(&source.text, Emit::Assembly))?;
        files::print(&String::from_utf8_lossy(&compiled.bytes))?;
        report::remarks(&source, &compiled.remarks);
        files::print("Nothing was timed: that needs AArch64, or x86-64 Linux with AVX2.\n")
    }
}

fn name(build: Build) -> &'static str {
    match build {
        Build::Scalar => "scalar",
        Build::Vector => "vector",
        Build::Clang => "clang",
    }
}
