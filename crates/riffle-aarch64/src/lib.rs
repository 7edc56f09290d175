//! Riffle's AArch64 back end.
