//! The passes on machine IR, but for the allocator and the frame. [`crate::backend`] runs them in order.

pub mod access;
pub(crate) mod branches;
pub(crate) mod carry;
pub mod cfg;
pub mod frequency;
pub(crate) mod hoist;
pub mod layout;
pub mod live;
mod renaming;
pub(crate) mod repeats;
pub(crate) mod schedule;
pub(crate) mod sweep;
pub(crate) mod tails;

pub use renaming::Renaming;
