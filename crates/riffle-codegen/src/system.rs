//! What surrounds the code: the operating system, and how it is loaded.

/// The operating system, which decides the calling convention and the object format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Platform {
    #[default]
    Linux,
    Apple,
}

/// Where the code may be loaded, which decides how it finds other objects' symbols and its thread-locals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Relocation {
    /// Part of an executable, position-independent or not.
    #[default]
    Executable,
    /// Part of a shared library: a symbol without `dso_local` may be another object's, even if defined here.
    Shared,
}
