//! Stands for `system` on a host that cannot run the code. Asking for the page size fails, so nothing else is reached.

use super::link::Segments;

fn refusal() -> String {
    let (arch, os) = (std::env::consts::ARCH, std::env::consts::OS);
    format!(
        "generated code runs only on AArch64 Linux and macOS, and on x86-64 Linux, not on {arch} {os}: use the interpreter, which is `Module::interpret`"
    )
}

pub fn page_size() -> Result<u64, String> {
    Err(refusal())
}

pub fn find_symbol(_name: &str) -> Option<usize> {
    None
}

#[derive(Debug)]
pub enum Memory {}

impl Memory {
    pub fn map(_segments: &Segments) -> Result<Memory, String> {
        Err(refusal())
    }

    pub fn address(&self) -> usize {
        match *self {}
    }

    pub fn fill(&mut self, _: &Segments, _: impl FnOnce(usize, &mut [u8]) -> Result<(), String>) -> Result<(), String> {
        match *self {}
    }

    pub fn register_frames(&mut self, _offset: usize) {
        match *self {}
    }
}
