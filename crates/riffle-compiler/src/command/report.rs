//! Everything that the command writes to standard error: errors, remarks, dumps and times.

use std::fs;
use std::io::{IsTerminal, Write};
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};
use regex_lite::Regex;
use riffle::{Error, Remark, Warning};
use riffle_pipeline::Event;

use crate::files::Source;
use crate::origin::Origin;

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
    match source {
        Some(source) => show_at(Level::ERROR, &error.message, source, error.line, error.column as usize),
        None => show(Group::with_title(Level::ERROR.primary_title(&error.message))),
    }
    if error.internal { Failure::INTERNAL } else { Failure::ERROR }
}

pub fn warnings(level: Level<'_>, source: &Source, warnings: &[Warning]) {
    for warning in warnings {
        show_at(level.clone(), &warning.message, source, warning.line, 0);
    }
}

/// Shows a message about a line of the IR: at that line, or at the C that it came from.
fn show_at(level: Level<'_>, message: &str, source: &Source, number: u32, column: usize) {
    if let Some(origin) = source.origin(number) {
        return show_in_c(level, message, source, &origin);
    }
    let Some(line) = number.checked_sub(1).and_then(|index| source.text.split('\n').nth(index as usize)) else {
        return show(Group::with_title(level.primary_title(format!("{}: {message}", source.name))));
    };
    let line = line.trim_start_matches('\u{feff}');
    let mut group =
        Group::with_title(level.primary_title(message)).element(snippet(&source.name, line, number as usize, column));
    if column == 1 && looks_like_c(line) {
        group = group.element(
            Level::HELP.message("this looks like C: name the file `.c` or `.cpp`, and Riffle will run clang on it"),
        );
    }
    show(group);
}

fn show_in_c(level: Level<'_>, message: &str, source: &Source, origin: &Origin) {
    let message = origin.introduce(message);
    let Some(place) = &origin.place else {
        return show(Group::with_title(level.primary_title(format!("{}: {message}", source.name))));
    };
    let bytes = if Path::new(&place.file).is_file() { fs::read(&place.file).unwrap_or_default() } else { Vec::new() };
    let text = String::from_utf8_lossy(&bytes);
    let Some(line) = text.lines().nth(place.line - 1) else {
        return show(Group::with_title(level.primary_title(format!("{}:{}: {message}", place.file, place.line))));
    };
    let column = line.char_indices().take_while(|&(at, _)| at < place.column).count();
    show(Group::with_title(level.primary_title(message)).element(snippet(&place.file, line, place.line, column)));
}

/// A line with a mark under one character, counted from 1, or for column 0 under all of it.
fn snippet<'a>(path: &'a str, line: &'a str, number: usize, column: usize) -> Snippet<'a, Annotation<'a>> {
    let line = line.trim_end();
    let span = match column.checked_sub(1).map(|index| line.char_indices().nth(index)) {
        None => line.len() - line.trim_start().len()..line.len(),
        Some(Some((at, letter))) => at..at + letter.len_utf8(),
        Some(None) => line.len()..line.len(),
    };
    Snippet::source(line).path(path).line_start(number).annotation(AnnotationKind::Primary.span(span))
}

fn show(group: Group<'_>) {
    let renderer = if wants_colour(&std::io::stderr()) { Renderer::styled() } else { Renderer::plain() };
    tell(&format!("{}\n", renderer.render(&[group])));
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
            None if source.front_end.is_some() || remark.line == 0 => source.name.clone(),
            None => format!("{}:{}", source.name, remark.line),
        };
        let kind = if remark.applied { "remark" } else { "missed" };
        tell(&format!("{place}: {kind}: in `{}`: {} [{}]\n", remark.function, remark.message, remark.pass));
    }
}

/// A regular expression that picks remarks by the name of their pass.
pub fn pass_pattern(pattern: &str) -> Result<Regex, String> {
    Regex::new(pattern).map_err(|error| format!("`{pattern}` is not a regular expression: {error}"))
}

/// Prints the total time of each pass, in the order in which they first ran.
pub fn pass_times(runs: impl IntoIterator<Item = (&'static str, Duration)>) {
    let mut times = Vec::<(&str, Duration)>::new();
    for (pass, time) in runs {
        match times.iter_mut().find(|(other, _)| *other == pass) {
            Some((_, total)) => *total += time,
            None => times.push((pass, time)),
        }
    }
    let total: Duration = times.iter().map(|(_, time)| *time).sum();
    times.push(("total", total));
    for (pass, time) in times {
        tell(&format!("{:10.3} ms {:5.1}%  {pass}\n", time.as_secs_f64() * 1e3, 100.0 * time.div_duration_f64(total)));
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
    pub fn over<T>(&self, work: impl FnOnce(Option<riffle_pipeline::Observer<'_>>) -> T) -> T {
        let times = Mutex::new(Vec::<(&str, Duration)>::new());
        let observe = |event: Event<'_>| {
            times.lock().unwrap_or_else(PoisonError::into_inner).push((event.pass, event.elapsed));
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
            pass_times(times.into_inner().unwrap_or_else(PoisonError::into_inner));
        }
        result
    }
}
