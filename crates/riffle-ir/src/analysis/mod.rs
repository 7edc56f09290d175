//! Facts about a compacted function. Each holds until the function changes in a way that bears on it.

pub mod ranges;
