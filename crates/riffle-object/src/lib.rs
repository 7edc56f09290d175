//! ELF, Mach-O and in-memory output for Riffle.
