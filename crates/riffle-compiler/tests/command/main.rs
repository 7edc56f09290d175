//! The `riffle` command, as a user meets it.

#[cfg(any(target_arch = "aarch64", all(target_arch = "x86_64", target_os = "linux")))]
mod bench;
mod cc;
mod costs;
mod explain;
mod inputs;
mod limits;
mod manners;
mod remarks;
mod shuffles;
mod unsupported;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

const KERNEL: &str = "; A comment, and a name, in UTF-8: größe
define i32 @\"größe\"(i32 %x) {
entry:
  %y = mul i32 %x, 3
  ret i32 %y
}
";

/// A folder to work in.
struct Desk(tempfile::TempDir);

impl Desk {
    fn new() -> Desk {
        Desk(tempfile::tempdir().unwrap())
    }

    fn with(self, name: &str, contents: impl AsRef<[u8]>) -> Desk {
        fs::write(self.path(name), contents).unwrap();
        self
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap()).into_owned()
    }

    fn command(&self, line: &str) -> Command {
        let mut riffle = Command::new(env!("CARGO_BIN_EXE_riffle"));
        riffle.current_dir(self.0.path()).args(shlex::split(line).unwrap());
        riffle
    }

    /// Runs a command that must succeed, and returns all that it printed.
    #[track_caller]
    fn run(&self, line: &str) -> String {
        printed(self.command(line).output().unwrap(), 0)
    }

    /// Runs a command that must fail with status 1 and say `cause`.
    #[track_caller]
    fn refuse(&self, line: &str, cause: &str) {
        let said = printed(self.command(line).output().unwrap(), 1);
        assert!(said.contains(cause), "`{line}` said:\n{said}");
    }
}

#[track_caller]
fn printed(output: Output, status: i32) -> String {
    let text = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
    assert_eq!(output.status.code(), Some(status), "{text}");
    text
}
