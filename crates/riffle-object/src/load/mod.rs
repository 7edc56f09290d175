//! Loading a unit into this process. `link` lays it out and relocates it, on any host; `system` holds all that is
//! unsafe: mapping memory, making it executable, and finding the process's symbols.

#[cfg_attr(
    not(all(target_os = "linux", any(target_arch = "aarch64", target_arch = "x86_64"))),
    path = "no_debugger.rs"
)]
mod debugger;
mod link;
#[cfg_attr(
    not(any(
        all(target_arch = "aarch64", any(target_os = "linux", target_os = "android", target_vendor = "apple")),
        all(target_arch = "x86_64", target_os = "linux")
    )),
    path = "foreign.rs"
)]
mod system;

use std::io::Write;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::{Architecture, Binding, Place, SymbolKind, Unit};

/// A unit in memory. No page of it is ever writable and executable at once, and dropping it frees them all.
#[derive(Debug)]
pub struct Image {
    symbols: FxHashMap<Arc<str>, usize>,
    /// The address, size and name of each function.
    functions: Vec<(usize, u64, Arc<str>)>,
    /// The code and the unwind table.
    code: Range<usize>,
    frames: Range<usize>,
    /// It goes before the memory that it describes.
    registration: Option<debugger::Registration>,
    _memory: system::Memory,
}

/// The largest page of any host.
const LARGEST_PAGE: u64 = 1 << 16;

/// Fails, saying why, if no host could load the unit.
pub(crate) fn check(unit: &Unit) -> Result<(), String> {
    link::Plan::new(unit, LARGEST_PAGE).map(drop)
}

impl Image {
    /// Fails, saying why, on a host that cannot run any generated code.
    pub fn check_host() -> Result<(), String> {
        system::page_size().map(drop)
    }

    /// Loads a unit. An undefined symbol comes from `supplied`, else from the process, its maths library or its
    /// compiler's helpers.
    pub fn load(mut unit: Unit, supplied: impl Fn(&str) -> Option<usize>) -> Result<Image, String> {
        let page = system::page_size()?;
        if Architecture::HOST != Some(unit.architecture) {
            let architecture = unit.architecture;
            return Err(format!(
                "this machine cannot run {architecture} code: use the interpreter, which is `Module::interpret`"
            ));
        }
        unit.add_frame_table();
        let plan = link::Plan::new(&unit, page)?;
        let mut memory = system::Memory::map(&plan.segments)?;
        let addresses =
            plan.addresses(memory.address(), |name| supplied(name).or_else(|| system::find_symbol(name)))?;
        memory.fill(&plan.segments, |base, bytes| plan.write(base, &addresses, bytes))?;
        let (base, table) = (memory.address(), plan.frame_table().unwrap_or_default());
        if !table.is_empty() {
            memory.register_frames(table.start);
        }
        let (code, frames) = (base..base + plan.segments.read_only, base + table.start..base + table.end);
        let (mut symbols, mut functions) = (FxHashMap::default(), Vec::new());
        for (symbol, address) in unit.symbols.iter().zip(addresses) {
            if symbol.place != Place::Undefined && matches!(symbol.binding, Binding::Global | Binding::Weak) {
                symbols.insert(symbol.name.clone(), address);
            }
            if let (SymbolKind::Function, Place::Defined { size, .. }) = (symbol.kind, symbol.place) {
                functions.push((address, size, symbol.name.clone()));
            }
        }
        Ok(Image { symbols, functions, code, frames, registration: None, _memory: memory })
    }

    /// The address of a function or variable that the unit exports.
    pub fn address(&self, name: &str) -> Option<usize> {
        self.symbols.get(name).copied()
    }

    /// Tells GDB the names and the unwind rules of the functions, until the image is dropped.
    pub fn register_with_debugger(&mut self) -> Result<(), String> {
        self.registration = Some(debugger::Registration::new(self)?);
        Ok(())
    }

    /// Adds the functions to `/tmp/perf-PID.map`, where Linux's `perf` looks for the names of generated code.
    pub fn write_perf_map(&self) -> std::io::Result<()> {
        let line =
            |(address, size, name): &(usize, u64, Arc<str>)| format!("{address:x} {size:x} {}\n", name.escape_debug());
        let mut options = std::fs::OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NOFOLLOW);
        let mut file = options.append(true).create(true).open(format!("/tmp/perf-{}.map", std::process::id()))?;
        file.write_all(self.functions.iter().map(line).collect::<String>().as_bytes())
    }
}
