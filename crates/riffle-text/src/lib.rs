//! LLVM IR text in and out of Riffle.
