//! Not yet written.

pub fn finish(_: &mut crate::mir::Function, _: &crate::Target) {}
