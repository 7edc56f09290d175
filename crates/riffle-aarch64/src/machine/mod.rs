//! The passes on machine IR that only AArch64 needs.

pub mod erratum;
pub mod pair;
pub mod writeback;
