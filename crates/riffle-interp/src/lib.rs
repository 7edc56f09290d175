//! The meaning of Riffle's IR, with poison and undefined behaviour.
