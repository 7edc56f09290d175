//! A vectorizing compiler from LLVM IR to AArch64 NEON.
