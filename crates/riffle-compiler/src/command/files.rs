//! Input and output. `-` is the standard stream, and a failure leaves an existing file as it was.

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use riffle::Error;

use crate::report::{self, Failure, Outcome};

/// IR text, and where it came from.
pub struct Source {
    /// For messages.
    pub name: String,
    pub text: String,
    /// Whether clang made the text from the named file, so that its lines are not that file's.
    pub generated: bool,
}

impl Source {
    pub fn read(path: &Path) -> Outcome<Source> {
        let (name, bytes) = if is_standard(path) {
            let mut bytes = Vec::new();
            ("<stdin>".to_owned(), io::stdin().read_to_end(&mut bytes).map(|_| bytes))
        } else {
            (path.display().to_string(), fs::read(path))
        };
        let bytes = bytes.map_err(|error| Error::new(format!("cannot read `{name}`: {error}")))?;
        let text = riffle::internal::decode(bytes).map_err(|error| Error::new(format!("{name}: {error}")))?;
        Ok(Source { name, text, generated: false })
    }

    pub fn generated(origin: &Path, ir: Vec<u8>) -> Outcome<Source> {
        let text = String::from_utf8(ir).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
        Ok(Source { name: origin.display().to_string(), text, generated: true })
    }

    /// Reports an error as one about this source.
    pub fn located<T>(&self, result: Result<T, Error>) -> Outcome<T> {
        result.map_err(|error| report::error(&error, Some(self)))
    }
}

pub fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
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
