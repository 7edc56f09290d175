//! Clang's part of a job that generates code: from the source file to unoptimised IR.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::Path;
use std::process::{Output, Stdio};
use std::rc::Rc;

use riffle::Error;

use super::jobs::Job;
use crate::files::{self, Source};
use crate::report::{self, Outcome};

/// A job of `clang -cc1` that can be run more than once: for its IR, for the place of an error, and as a fallback.
#[derive(Clone)]
pub struct FrontEnd {
    /// As clang planned it.
    job: Job,
    /// A copy of an input that can be read only once, such as a pipe.
    replay: Option<Rc<File>>,
}

/// What the front end made of a file.
pub struct Translation {
    /// Nothing, if the file has errors.
    pub source: Option<Source>,
    /// Clang's warnings and errors, which the caller prints unless clang is to see the file again.
    pub messages: String,
}

impl FrontEnd {
    pub fn new(job: &Job) -> Outcome<FrontEnd> {
        let (mut job, input) = (job.clone(), job.input());
        if input.is_file() && !files::is_standard(input) {
            return Ok(FrontEnd { job, replay: None });
        }
        let bytes = files::read(input)?;
        let copy = tempfile::tempfile().and_then(|mut copy| copy.write_all(&bytes).map(|()| copy));
        job.arguments.pop();
        job.add(["-"]);
        Ok(FrontEnd { job, replay: Some(Rc::new(copy.map_err(cannot_keep_input)?)) })
    }

    /// Runs the front end. The IR goes through a pipe, or else through the file `by_way_of`.
    pub fn translate(&self, by_way_of: Option<&Path>) -> Outcome<Translation> {
        let output = self.emit_ir(&self.job.portable(), by_way_of.unwrap_or(Path::new("-")), &[])?;
        let messages = String::from_utf8_lossy(&output.stderr).into_owned();
        if self.job.conclude(output.status).is_err() {
            return Ok(Translation { source: None, messages });
        }
        let ir = by_way_of.map_or(Ok(output.stdout), files::read)?;
        Ok(Translation { source: Some(Source::generated(self.job.input(), ir, self.clone())), messages })
    }

    /// The IR once more, with this kind of debug information.
    pub fn with_debug_information(&self, kind: &str) -> Option<String> {
        let flags = [&format!("-debug-info-kind={kind}"), "-dwarf-version=4"];
        let output = self.emit_ir(&self.job.portable(), Path::new("-"), &flags).ok()?;
        Some(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    /// For a file that the front end has rejected: whether it would have passed with SVE or AVX-512 left on.
    pub fn needs_other_vectors(&self) -> Outcome<bool> {
        let had_them = self.job.portable().arguments != self.job.arguments;
        Ok(had_them && self.emit_ir(&self.job, Path::new("-"), &[])?.status.success())
    }

    /// Has clang do the whole job. Unless the file needs those, in C or in inline assembly, it sees the same macros as the
    /// program's other files, so that they agree on every type.
    pub fn fall_back(&self) -> Outcome {
        let portable = self.job.portable();
        if portable.arguments != self.job.arguments {
            let output = self.output_of(&portable)?;
            if output.status.success() {
                report::tell(&String::from_utf8_lossy(&output.stderr));
                return files::write(Path::new("-"), &output.stdout);
            }
        }
        self.job.run_on(self.stdin()?)
    }

    fn emit_ir(&self, job: &Job, output: &Path, flags: &[&str]) -> Outcome<Output> {
        let action = job.code_action().unwrap_or_default();
        let mut emit = job.clone();
        for argument in emit.arguments.iter_mut().filter(|argument| *argument == action) {
            *argument = OsString::from("-emit-llvm");
        }
        emit.add(["-disable-llvm-passes"].iter().chain(flags));
        emit.add([Path::new("-o"), output]);
        self.output_of(&emit)
    }

    fn output_of(&self, job: &Job) -> Outcome<Output> {
        Ok(job.command().stdin(self.stdin()?).output().map_err(|error| job.cannot_start(error))?)
    }

    fn stdin(&self) -> Outcome<Stdio> {
        let Some(replay) = &self.replay else { return Ok(Stdio::null()) };
        let rewound = replay.try_clone().and_then(|mut file| file.rewind().map(|()| file));
        Ok(rewound.map_err(cannot_keep_input)?.into())
    }
}

fn cannot_keep_input(error: io::Error) -> Error {
    Error::new(format!("cannot keep the input in a temporary file: {error}"))
}
