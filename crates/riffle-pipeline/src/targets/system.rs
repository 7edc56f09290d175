//! What a triple names: an architecture, and a system whose rules Riffle follows.

use riffle_codegen::Platform;
use riffle_ir::Context;

use crate::{Architecture, Error};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum System {
    Linux,
    /// FreeBSD, NetBSD or none: the architecture's ELF conventions as they stand.
    OtherElf,
    /// The same, with x18 reserved.
    Android {
        emulates_tls: bool,
    },
    MacOs,
}

/// Before this API level, Android emulates thread-local storage.
const NATIVE_TLS_LEVEL: u32 = 29;

pub(super) fn architecture_of(triple: &str) -> Option<Architecture> {
    match triple.split('-').next()? {
        "aarch64" | "arm64" | "arm64e" => Some(Architecture::Aarch64),
        "x86_64" | "amd64" | "x86_64h" => Some(Architecture::X86_64),
        _ => None,
    }
}

impl System {
    /// For IR that names none.
    pub const HOST: System = if cfg!(target_os = "macos") { System::MacOs } else { System::Linux };

    pub fn of(triple: &str) -> Result<(Architecture, System), Error> {
        let Some(architecture) = architecture_of(triple) else {
            let advice =
                "to compile such IR anyway, name a target such as `aarch64-linux-gnu` with `--target` or `-mtriple`";
            return Err(Error::new(format!(
                "Riffle compiles for little-endian AArch64 and x86-64, not `{triple}`; {advice}"
            )));
        };
        let parts = triple.split('-').skip(1);
        let names: Vec<&str> =
            parts.map(|part| part.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.')).collect();
        let is_plain = |name: &&str| {
            matches!(*name, "" | "unknown" | "none" | "pc" | "arm" | "elf" | "eabi" | "eabihf")
                || matches!(*name, "gnu" | "gnueabi" | "gnueabihf" | "musl" | "musleabi" | "musleabihf")
        };
        let is_system = |name: &&str| matches!(*name, "linux" | "freebsd" | "netbsd" | "darwin" | "macos" | "macosx");
        // Before a system's name stands only its vendor, who may be anyone.
        let start = names.iter().take(2).position(is_system).unwrap_or(0);
        let level = triple.rsplit_once("android").and_then(|(_, level)| level.split('.').next()?.parse().ok());
        let refuse = |cause: &str| Err(Error::new(format!("`{triple}` is not supported: {cause}")));
        let system = match &names[start..] {
            ["darwin" | "macos" | "macosx"] => Some(System::MacOs),
            ["linux", "android"] => Some(System::Android { emulates_tls: level < Some(NATIVE_TLS_LEVEL) }),
            ["linux", rest @ ..] if rest.iter().all(is_plain) => Some(System::Linux),
            ["freebsd" | "netbsd", rest @ ..] | rest if rest.iter().all(is_plain) => Some(System::OtherElf),
            _ => None,
        };
        match (architecture, system) {
            _ if triple.split('-').next() == Some("arm64e") => refuse("Riffle does not authenticate pointers"),
            (Architecture::Aarch64, Some(system)) | (_, Some(system @ (System::Linux | System::OtherElf))) => {
                Ok((architecture, system))
            }
            (Architecture::Aarch64, None) => {
                refuse("Riffle writes 64-bit ELF and Mach-O, for Linux, Android, FreeBSD, NetBSD, macOS or no system")
            }
            (Architecture::X86_64, _) => {
                refuse("on x86-64, Riffle writes 64-bit ELF, for Linux, FreeBSD, NetBSD or no system")
            }
        }
    }

    pub fn platform(self) -> Platform {
        if self == System::MacOs { Platform::Apple } else { Platform::Linux }
    }

    pub fn refuse_emulated_thread_locals(self, cx: &Context) -> Result<(), Error> {
        if self == (System::Android { emulates_tls: true })
            && let Some(global) = cx.globals.values().find(|global| global.thread_local.is_some())
        {
            let cause = format!(
                "the thread-local `{}` needs Android's API level {NATIVE_TLS_LEVEL} or later, as in \
                 `aarch64-linux-android{NATIVE_TLS_LEVEL}`",
                global.name
            );
            return Err(Error::new(cause).at(global.line));
        }
        Ok(())
    }
}
