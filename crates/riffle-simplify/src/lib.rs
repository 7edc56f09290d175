//! Riffle's scalar optimizer.
