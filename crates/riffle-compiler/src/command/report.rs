//! Everything that the command writes to standard error: errors, remarks, dumps and times.

use std::io::{IsTerminal, Write};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use riffle::internal::Event;
use riffle::{Error, Remark};

use crate::files::Source;

/// The exit status of a command that stops early, and has said why.
pub struct Failure(pub u8);

impl Failure {
    /// Whoever read the output has left, which is no error.
    pub const CLOSED_PIPE: Failure = Failure(0);
    pub const ERROR: Failure = Failure(1);
    /// The status of any Rust program that panics.
    const INTERNAL: Failure = Failure(101);
}

pub type Outcome<T = ()> = Result<T, Failure>;

impl From<Error> for Failure {
    fn from(unreported: Error) -> Failure {
        error(&unreported, None)
    }
}

/// Writes to standard error. If that is closed there is nobody left to tell.
pub fn tell(text: &str) {
    _ = std::io::stderr().write_all(text.as_bytes());
}

pub fn wants_colour(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// Shows an error, with its line if it has one.
pub fn error(error: &Error, source: Option<&Source>) -> Failure {
    let line =
        source.zip(error.line.checked_sub(1)).and_then(|(source, index)| source.text.split('\n').nth(index as usize));
    let title = match (source, line) {
        (Some(source), None) => format!("{}: {}", source.name, error.message),
        _ => error.message.clone(),
    };
    let mut group = Group::with_title(Level::ERROR.primary_title(title));
    if let (Some(source), Some(line)) = (source, line) {
        let line = line.trim_start_matches('\u{feff}').trim_end();
        let span = match error.column as usize {
            0 => line.len() - line.trim_start().len()..line.len(),
            column => line
                .char_indices()
                .nth(column - 1)
                .map_or(line.len()..line.len(), |(at, letter)| at..at + letter.len_utf8()),
        };
        let path = if source.generated { format!("the IR of {}", source.name) } else { source.name.clone() };
        let snippet = Snippet::source(line).path(path).line_start(error.line as usize);
        group = group.element(snippet.annotation(AnnotationKind::Primary.span(span)));
        if error.column == 1 && looks_like_c(line) {
            group = group.element(
                Level::HELP.message("this looks like C: name the file `.c` or `.cpp`, and Riffle will run clang on it"),
            );
        }
    }
    let renderer = if wants_colour(&std::io::stderr()) { Renderer::styled() } else { Renderer::plain() };
    tell(&format!("{}\n", renderer.render(&[group])));
    if error.internal { Failure::INTERNAL } else { Failure::ERROR }
}

fn looks_like_c(line: &str) -> bool {
    let starts = [
        "#include",
        "#define",
        "#if",
        "#pragma",
        "//",
        "void ",
        "int ",
        "float ",
        "double ",
        "unsigned ",
        "static ",
        "typedef ",
        "extern ",
    ];
    starts.iter().any(|start| line.starts_with(start))
}

pub fn remarks<'a>(source: &Source, remarks: impl IntoIterator<Item = &'a Remark>) {
    for remark in remarks {
        let place = match &remark.source {
            Some(at) => format!("{}:{}:{}", at.file, at.line, at.column),
            None if source.generated || remark.line == 0 => source.name.clone(),
            None => format!("{}:{}", source.name, remark.line),
        };
        let kind = if remark.applied { "remark" } else { "missed" };
        tell(&format!("{place}: {kind}: in `{}`: {} [{}]\n", remark.function, remark.message, remark.pass));
    }
}

/// The flags that watch the passes as they run.
#[derive(clap::Args, Default)]
#[command(next_help_heading = "Watching the passes")]
pub struct Watch {
    /// Print each function after every pass
    #[arg(long)]
    print_after_all: bool,
    /// Print only these functions
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    filter_print_funcs: Vec<String>,
    /// Print the time that each pass takes
    #[arg(long)]
    time_passes: bool,
}

impl Watch {
    /// Calls `work` with the observer that the flags ask for, if any, and reports the times after it.
    pub fn over<T>(&self, work: impl FnOnce(Option<riffle::internal::Observer<'_>>) -> T) -> T {
        let times = Mutex::new(Vec::<(&str, Duration)>::new());
        let observe = |event: Event<'_>| {
            let mut times = times.lock().unwrap_or_else(PoisonError::into_inner);
            match times.iter_mut().find(|(pass, _)| *pass == event.pass) {
                Some((_, total)) => *total += event.elapsed,
                None => times.push((event.pass, event.elapsed)),
            }
            let chosen = |name: &&str| {
                self.filter_print_funcs.is_empty() || self.filter_print_funcs.iter().any(|other| other == name)
            };
            if self.print_after_all
                && let Some(name) = event.function_name().filter(chosen)
            {
                tell(&format!("; *** After {} on @{name} ***\n{}\n", event.pass, event.text()));
            }
        };
        let result = work((self.print_after_all || self.time_passes).then_some(&observe));
        if self.time_passes {
            let mut times = times.into_inner().unwrap_or_else(PoisonError::into_inner);
            let total: Duration = times.iter().map(|(_, time)| *time).sum();
            times.push(("total", total));
            for (pass, time) in times {
                tell(&format!(
                    "{:10.3} ms {:5.1}%  {pass}\n",
                    time.as_secs_f64() * 1e3,
                    100.0 * time.div_duration_f64(total)
                ));
            }
        }
        result
    }
}
