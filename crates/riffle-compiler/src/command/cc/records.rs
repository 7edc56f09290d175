//! What a compilation tells about itself, in clang's formats: remarks (`-Rpass`, `-fsave-optimization-record`), times
//! (`-ftime-trace`, `-ftime-report`) and its entry in a compilation database (`-MJ`).

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use regex_lite::Regex;
use riffle::{Error, Remark};
use riffle_pipeline::{Event, Observer};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::arguments::Arguments;
use super::jobs::Job;
use crate::files::{self, Source};
use crate::report::{self, Outcome};

/// Which remarks a job asks for. Each pattern is for the names of passes.
pub struct Remarks<'a> {
    all: bool,
    applied: Option<Regex>,
    /// Riffle's remark on a missed chance includes the analysis of why.
    missed: [Option<Regex>; 2],
    record: Option<(&'a Path, Regex)>,
}

impl<'a> Remarks<'a> {
    pub fn of(job: &'a Job, arguments: &Arguments) -> Outcome<Self> {
        let regex = |pattern: &str| report::pass_pattern(pattern).map_err(Error::new);
        let asked_by = |group: &str| {
            let (on, off) = (format!("-R{group}"), format!("-Rno-{group}"));
            let last = job.words().rev().find(|word| *word == off || word.split('=').next() == Some(&on));
            let pattern = last.and_then(|word| word.strip_prefix(&on));
            pattern.map(|pattern| regex(pattern.trim_start_matches('='))).transpose()
        };
        let recorded = regex(&job.value("-opt-record-passes").unwrap_or_default().to_string_lossy())?;
        Ok(Remarks {
            all: arguments.remarks,
            applied: asked_by("pass")?,
            missed: [asked_by("pass-missed")?, asked_by("pass-analysis")?],
            record: job.value("-opt-record-file").map(|path| (Path::new(path), recorded)),
        })
    }

    pub fn are_wanted(&self) -> bool {
        self.all || self.applied.is_some() || self.missed.iter().any(Option::is_some) || self.record.is_some()
    }

    pub fn report(&self, source: &Source, remarks: &[Remark]) -> Outcome {
        let is_shown = |remark: &&Remark| {
            let patterns = if remark.applied { std::slice::from_ref(&self.applied) } else { &self.missed };
            self.all || patterns.iter().flatten().any(|pattern| pattern.is_match(remark.pass))
        };
        report::remarks(source, remarks.iter().filter(is_shown));
        let Some((path, passes)) = &self.record else { return Ok(()) };
        let record: String = remarks.iter().filter(|remark| passes.is_match(remark.pass)).map(yaml).collect();
        files::write(path, record.as_bytes())
    }
}

/// A remark as a document of an optimization record.
fn yaml(remark: &Remark) -> String {
    let quoted = |text: &str| format!("'{}'", text.replace('\'', "''"));
    let (kind, name) = if remark.applied { ("Passed", "Vectorized") } else { ("Missed", "NotVectorized") };
    let place = remark.source.as_ref().map(|at| {
        format!("DebugLoc:        {{ File: {}, Line: {}, Column: {} }}\n", quoted(&at.file), at.line, at.column)
    });
    format!(
        "--- !{kind}\nPass:            {}\nName:            {name}\n{}Function:        {}\nArgs:\n  - String:          {}\n...\n",
        remark.pass,
        place.unwrap_or_default(),
        quoted(&remark.function),
        quoted(&remark.message)
    )
}

/// Riffle's passes in the order in which they ran, if the job asks for times.
pub struct Timeline {
    trace: Option<Trace>,
    prints_totals: bool,
    spans: Mutex<Vec<Span>>,
}

struct Span {
    pass: &'static str,
    function: String,
    time: Duration,
}

struct Trace {
    path: PathBuf,
    /// Before version 16, clang takes no name for its trace, and puts it beside its output, which is here.
    folder: Option<TempDir>,
}

impl Timeline {
    pub fn of(job: &Job) -> Outcome<Timeline> {
        let beside_output = Path::new(job.value("-o").unwrap_or_default()).with_extension("json");
        let trace = match job.joined_value("-ftime-trace=") {
            Some(path) if !Path::new(path).is_dir() => Some(Trace { path: path.into(), folder: None }),
            _ if job.has("-ftime-trace") => Some(Trace { path: beside_output, folder: Some(files::scratch_folder()?) }),
            _ => None,
        };
        Ok(Timeline { trace, prints_totals: job.has("-ftime-report"), spans: Mutex::default() })
    }

    /// The file to which the front end must write its IR, for its trace to be found.
    pub fn ir_file(&self) -> Option<PathBuf> {
        Some(self.trace.as_ref()?.folder.as_ref()?.path().join("unit.ll"))
    }

    /// Calls `work` with an observer, if times are wanted.
    pub fn over<T>(&self, work: impl FnOnce(Option<Observer<'_>>) -> T) -> T {
        let observe = |event: Event<'_>| {
            let function = event.function_name().unwrap_or_default().to_owned();
            let mut spans = self.spans.lock().unwrap_or_else(PoisonError::into_inner);
            spans.push(Span { pass: event.pass, function, time: event.elapsed });
        };
        work(if self.trace.is_some() || self.prints_totals { Some(&observe) } else { None })
    }

    /// Prints the totals, and continues the front end's trace with Riffle's passes.
    pub fn report(&self) -> Outcome {
        let spans = self.spans.lock().unwrap_or_else(PoisonError::into_inner);
        if self.prints_totals {
            report::pass_times(spans.iter().map(|span| (span.pass, span.time)));
        }
        let Some(Trace { path, .. }) = &self.trace else { return Ok(()) };
        let front_end = self.ir_file().map_or_else(|| path.clone(), |ir| ir.with_extension("json"));
        // For IR text there was no front end.
        let front_end = std::fs::read(front_end).ok().and_then(|bytes| serde_json::from_slice::<Value>(&bytes).ok());
        let mut trace = front_end.filter(Value::is_object).unwrap_or_else(|| json!({}));
        let mut events = trace["traceEvents"].as_array().cloned().unwrap_or_default();
        events.retain(|event| event["cat"] != "riffle");
        let field = |event: &Value, name: &str| event[name].as_u64().unwrap_or(0);
        let (pid, tid) = events.first().map_or((0, 0), |first| (field(first, "pid"), field(first, "tid")));
        let mut now = events.iter().map(|event| field(event, "ts") + field(event, "dur")).max().unwrap_or(0);
        let mut add = |name: &str, detail: &str, start: u64, time: u64| {
            events.push(json!({
                "pid": pid, "tid": tid, "ph": "X", "cat": "riffle", "ts": start, "dur": time,
                "name": name, "args": { "detail": detail },
            }));
        };
        let start = now;
        for span in spans.iter() {
            let time = span.time.as_micros() as u64;
            add(span.pass, &span.function, now, time);
            now += time;
        }
        add("Backend", "Riffle", start, now - start);
        trace["traceEvents"] = events.into();
        files::write(path, trace.to_string().as_bytes())
    }
}

/// Writes an entry for each source file, followed by a comma, so that the files of a build can be joined.
pub fn write_database(path: &Path, driver: &Job, jobs: &[Job]) -> Outcome {
    let directory = std::env::current_dir().map_err(|error| Error::new(format!("cannot find this folder: {error}")))?;
    let is_given = |job: &&Job| job.is_clang() && driver.arguments.iter().any(|argument| argument == job.input());
    let first_jobs: Vec<&Job> = jobs.iter().filter(is_given).collect();
    let mut entries = String::new();
    for job in &first_jobs {
        let is_another_source = |word: &Path| word != job.input() && first_jobs.iter().any(|job| job.input() == word);
        let words = driver.arguments.iter().map(Path::new).filter(|word| !is_another_source(word));
        let words: Vec<_> = [&*driver.program].into_iter().chain(words).map(Path::to_string_lossy).collect();
        let entry = json!({
            "directory": directory.to_string_lossy(),
            "file": job.input().to_string_lossy(),
            "output": job.value("-o").unwrap_or_default().to_string_lossy(),
            "arguments": words,
        });
        entries += &format!("{entry},\n");
    }
    files::write(path, entries.as_bytes())
}
