//! Riffle's vectorizer: SLP, reductions and loops over one plan.

mod combine;

pub use combine::combine;
