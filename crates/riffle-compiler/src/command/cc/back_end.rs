//! Riffle in the place of LLVM's optimizer and back end, for one job of `clang -cc1`.

use std::ffi::{OsStr, OsString};
use std::mem::ManuallyDrop;
use std::path::Path;

use annotate_snippets::Level;
use riffle::{Emit, Error, Output};
use riffle_pipeline::{Assembler, Observer, Pipeline, Settings};

use super::arguments::Arguments;
use super::front_end::{FrontEnd, Translation};
use super::jobs::Job;
use super::records::{Remarks, Timeline};
use super::refusals;
use crate::compile::names_vector_library;
use crate::files::{self, Source};
use crate::origin;
use crate::report::{self, Failure, Outcome};

/// How many of a file's refused functions are reported. Each costs another compilation.
const MAX_ERRORS: usize = 5;

pub fn run(job: &Job, arguments: &Arguments) -> Outcome {
    let mut job = job.clone();
    if arguments.remarks {
        // This makes clang track locations, without debug information in the output. No pass has that name.
        job.arguments.insert(1, "-Rpass=riffle".into());
    }
    let unit = Unit { job: &job, arguments, front_end: FrontEnd::new(&job)?, remarks: Remarks::of(&job, arguments)? };
    unit.run()
}

struct Unit<'a> {
    job: &'a Job,
    arguments: &'a Arguments,
    front_end: FrontEnd,
    remarks: Remarks<'a>,
}

impl Unit<'_> {
    fn run(&self) -> Outcome {
        if let Err(refusal) = refusals::check_job(self.job, self.arguments) {
            return self.refuse_file(&refusal.message);
        }
        let timeline = Timeline::of(self.job)?;
        let Translation { source, messages } = self.translate(&timeline)?;
        let Some(source) = source else {
            if self.front_end.needs_other_vectors()? {
                return self.refuse_file("this file needs SVE, SME or AVX-512, which Riffle does not generate");
            }
            report::tell(&messages);
            return Err(Failure::ERROR);
        };
        let compiled = timeline.over(|observer| self.compile(&source.text, observer));
        if let Err(refusal) = &compiled
            && self.arguments.fallback
        {
            let (place, cause) = source.describe(&refusal.message, refusal.line);
            warn_of_fallback(&place, &cause);
            return self.front_end.fall_back();
        }
        report::tell(&messages);
        let output = compiled.map_err(|refusal| self.report_refusals(&source, refusal))?;
        self.report_warnings(&source, &output)?;
        self.remarks.report(&source, &output.remarks)?;
        timeline.report()?;
        files::write(Path::new(self.job.value("-o").unwrap_or_default()), &output.bytes)
    }

    /// IR text is read as it is, so that errors name its lines. Bitcode, as from `-save-temps`, goes through clang.
    fn translate(&self, timeline: &Timeline) -> Outcome<Translation> {
        let input = self.job.input();
        let is_ir = self.job.value("-x").is_some_and(|language| language == "ir");
        if is_ir && input.is_file() && input.extension().is_none_or(|extension| extension != "bc") {
            return Ok(Translation { source: Some(Source::read(input)?), messages: String::new() });
        }
        self.front_end.translate(timeline.ir_file().as_deref())
    }

    fn compile(&self, text: &str, observer: Option<Observer<'_>>) -> Result<Output, Error> {
        let settings = self.settings();
        let (pipeline, module) = Pipeline::read(&settings, text, observer)?;
        // The process is about to end, which frees the module faster.
        let mut module = ManuallyDrop::new(module);
        refusals::check_module(self.job, &module)?;
        pipeline.compile(&mut module, if self.job.has("-emit-obj") { Emit::Object } else { Emit::Assembly })
    }

    fn settings(&self) -> Settings {
        let job = self.job;
        let level = match job.joined_value("-O") {
            None | Some("0") => 0,
            Some("" | "1" | "g" | "z") => 1,
            Some("2" | "s") => 2,
            Some(_) => 3,
        };
        // IR text keeps its own triple, unless the user names one.
        let triple = self.arguments.target().and(job.value("-triple"));
        Settings {
            level,
            triple: triple.map(|triple| triple.to_string_lossy().into_owned()),
            vectorize_loops: job.has("-vectorize-loops"),
            vectorize_slp: job.has("-vectorize-slp"),
            vector_math: names_vector_library(&job.arguments),
            function_sections: job.has("-ffunction-sections"),
            data_sections: job.has("-fdata-sections"),
            remarks: self.remarks.are_wanted(),
            obey_optnone: true,
            assembly_features: job.features(),
            assembler: Some(self.assembler()),
            // The build system is already running a compiler on each core.
            threads: 1,
            ..Settings::default()
        }
    }

    /// The assembler gets the user's flags for it, and the folders in which `.include` looks.
    fn assembler(&self) -> Assembler {
        let folders = self.job.values("-I").flat_map(|folder| [OsStr::new("-I"), folder]);
        Assembler { arguments: folders.chain(self.arguments.for_assembler()).map(OsString::from).collect() }
    }

    /// Refuses the file for a cause that has no line, or falls back.
    fn refuse_file(&self, cause: &str) -> Outcome {
        let name = files::name_of(self.job.input());
        if !self.arguments.fallback {
            return Err(Error::new(format!("{name}: {cause}; `--fallback` hands such a file to clang")).into());
        }
        warn_of_fallback(&name, cause);
        self.front_end.fall_back()
    }

    /// The pipeline stops at its first error. To find the next, that function is emptied and the rest compiled again.
    fn report_refusals(&self, source: &Source, mut refusal: Error) -> Failure {
        let failure = report::error(&refusal, Some(source));
        let mut text = source.text.clone();
        for _ in 1..MAX_ERRORS {
            let Some(rest) = origin::without_body_around(&text, refusal.line) else { break };
            text = rest;
            match self.compile(&text, None) {
                Err(next) if origin::without_body_around(&text, next.line).is_some() => refusal = next,
                _ => break,
            }
            report::error(&refusal, Some(source));
        }
        failure
    }

    fn report_warnings(&self, source: &Source, output: &Output) -> Outcome {
        let mut outcome = Ok(());
        for warning in &output.warnings {
            let Some(level) = self.level_of(warning.kind) else { continue };
            if level == Level::ERROR {
                outcome = Err(Failure::ERROR);
            }
            report::warnings(level, source, std::slice::from_ref(warning));
        }
        outcome
    }

    /// What the job's `-W` flags make of a kind of warning. The last flag counts, and one that names it before others.
    fn level_of(&self, kind: &str) -> Option<Level<'static>> {
        let last_of = |starts: &[&str], name: &str| {
            let flags: Vec<String> = starts.iter().map(|start| format!("{start}{name}")).collect();
            // `-Wframe-larger-than=` ends in its limit.
            let mut words = self
                .job
                .words()
                .rev()
                .map(|word| word.trim_end_matches(|end: char| end.is_ascii_digit() || end == '='));
            words.find(|word| flags.iter().any(|flag| flag == word))
        };
        let switch = last_of(&["-W", "-Wno-", "-Werror="], kind).or(last_of(&["-W", "-Wno-"], "everything"));
        if self.job.has("-w") || switch.is_some_and(|flag| flag.starts_with("-Wno-")) {
            return None;
        }
        let severity = last_of(&["-Werror=", "-Wno-error="], kind).or(last_of(&["-Werror", "-Wno-error"], ""));
        Some(if severity.is_some_and(|flag| flag.starts_with("-Werror")) { Level::ERROR } else { Level::WARNING })
    }
}

fn warn_of_fallback(place: &str, cause: &str) {
    report::tell(&format!("{place}: warning: clang compiles this file instead: {cause} [--fallback]\n"));
}
