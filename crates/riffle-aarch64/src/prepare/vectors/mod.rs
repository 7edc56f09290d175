//! Not yet written.

pub fn legalize(_: &mut riffle_ir::Function, _: &riffle_ir::Context, _: crate::cpu::Features) {}
