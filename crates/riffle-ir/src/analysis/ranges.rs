//! analysis/ranges
