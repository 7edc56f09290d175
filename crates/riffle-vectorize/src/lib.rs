//! Riffle's vectorizer: SLP, reductions and loops over one plan.
