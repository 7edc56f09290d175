//! Not yet written.

pub fn run(_: &mut riffle_ir::Function, _: &riffle_ir::Context) {}
