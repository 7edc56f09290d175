//! Input and output. `-` is the standard stream, and a failure leaves an existing file as it was.

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use riffle::Error;

use crate::cc::FrontEnd;
use crate::origin::{self, Origin};
use crate::report::{self, Failure, Outcome};

/// IR text, and where it came from.
pub struct Source {
    /// For messages.
    pub name: String,
    pub text: String,
    /// What made the text from the named file, if its lines are not that file's.
    pub front_end: Option<FrontEnd>,
}

impl Source {
    pub fn read(path: &Path) -> Outcome<Source> {
        let name = name_of(path);
        let text = crate::decode::decode(&read(path)?).map_err(|error| Error::new(format!("{name}: {error}")))?;
        Ok(Source { name, text, front_end: None })
    }

    pub fn generated(path: &Path, ir: Vec<u8>, front_end: FrontEnd) -> Source {
        let text = String::from_utf8(ir).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
        Source { name: name_of(path), text, front_end: Some(front_end) }
    }

    /// Where a line of the text came from, if clang made it.
    pub fn origin(&self, line: u32) -> Option<Origin> {
        self.front_end.as_ref().map(|front_end| origin::of(&self.text, line, front_end))
    }

    /// The place of a line, and a message about it, for a report of one line.
    pub fn describe(&self, message: &str, line: u32) -> (String, String) {
        let Some(origin) = self.origin(line) else { return (format!("{}:{line}", self.name), message.to_owned()) };
        let place = origin.place.as_ref().map(|place| format!("{}:{}", place.file, place.line));
        (place.unwrap_or_else(|| self.name.clone()), origin.introduce(message))
    }

    /// Reports an error as one about this source.
    pub fn located<T>(&self, result: Result<T, Error>) -> Outcome<T> {
        result.map_err(|error| report::error(&error, Some(self)))
    }
}

pub fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

/// What messages call an input.
pub fn name_of(path: &Path) -> String {
    if is_standard(path) { "<stdin>".to_owned() } else { path.display().to_string() }
}

pub fn read(path: &Path) -> Outcome<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = if is_standard(path) { io::stdin().read_to_end(&mut bytes).map(|_| bytes) } else { fs::read(path) };
    Ok(read.map_err(|error| Error::new(format!("cannot read `{}`: {error}", name_of(path))))?)
}

/// The file in the current folder that has the input's name and this extension.
pub fn named_after(input: &Path, extension: &str) -> PathBuf {
    Path::new(input.file_name().unwrap_or_default()).with_extension(extension)
}

pub fn scratch_folder() -> Outcome<tempfile::TempDir> {
    Ok(tempfile::tempdir().map_err(|error| Error::new(format!("cannot make a temporary folder: {error}")))?)
}

pub fn print(text: &str) -> Outcome {
    write(Path::new("-"), text.as_bytes())
}

/// Writes the output, unless that would destroy the input.
pub fn write_from(input: &Path, output: &Path, bytes: &[u8]) -> Outcome {
    if !is_standard(output) && output.is_file() && fs::canonicalize(input).ok() == fs::canonicalize(output).ok() {
        return Err(Error::new(format!("the output `{}` is the input", output.display())).into());
    }
    write(output, bytes)
}

pub fn write(path: &Path, bytes: &[u8]) -> Outcome {
    let written = if is_standard(path) {
        let mut stdout = io::stdout().lock();
        stdout.write_all(bytes).and_then(|()| stdout.flush())
    } else if path.metadata().is_ok_and(|existing| !existing.is_file()) {
        fs::write(path, bytes)
    } else {
        replace(&fs::canonicalize(path).unwrap_or_else(|_| path.to_owned()), bytes)
    };
    written.map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => Failure::CLOSED_PIPE,
        _ if is_standard(path) => Error::new(format!("cannot write to standard output: {error}")).into(),
        _ => Error::new(format!("cannot write `{}`: {error}", path.display())).into(),
    })
}

/// Writes a new file beside `path`, and renames it once it is whole.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // Past this limit the system would end the process, and the draft would stay.
    #[cfg(unix)]
    if rustix::process::getrlimit(rustix::process::Resource::Fsize)
        .current
        .is_some_and(|most| bytes.len() as u64 > most)
    {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    let create = |draft: &Path| fs::File::create_new(draft);
    let mut draft = tempfile::Builder::new().prefix(".riffle").make_in(path.parent().unwrap_or(path), create)?;
    draft.as_file_mut().write_all(bytes)?;
    draft.persist(path).map(drop).map_err(|failure| failure.error)
}
