//! Code and data on their way out: to assembly text, to an ELF or Mach-O object, or into this process's memory.
//!
//! The caller describes a [`Unit`] once, and each writer reads that same description. This crate knows nothing of the
//! IR, and of each [`Architecture`] only its relocations, its unwinding and how to jump.

mod architecture;
mod assembly;
mod exceptions;
mod frames;
mod lines;
mod load;
mod load_commands;
mod notes;
mod references;
mod relocation;
mod sealed;
mod section;
mod unit;
mod writer;

pub use architecture::Architecture;
pub use assembly::{AssemblyText, LABEL_PLACEHOLDER, Pasted, Piece, SYMBOL_PLACEHOLDER};
pub use exceptions::{Action, CallSite};
pub use frames::{Frame, FrameRule};
pub use lines::{Line, SourceFile};
pub use load::Image;
pub use notes::{Protections, Version};
pub use relocation::{Entry, Relocation, RelocationKind};
pub use sealed::Needs;
pub use section::{Group, Section, SectionKind};
pub use unit::{Binding, Definition, Format, Function, Place, Symbol, SymbolId, SymbolKind, Unit, Visibility};
