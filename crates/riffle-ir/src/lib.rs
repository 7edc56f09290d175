//! Riffle's intermediate representation and its analyses.
