//! `freeze`.

use riffle_ir::Value;

use super::Lower;
use crate::mir::Shape;

impl Lower<'_, '_> {
    /// Every instruction gives one definite value, so only what none has written needs pinning down: a register, or the
    /// upper part of one that is kept for its lower part alone.
    pub(super) fn lower_freeze(&mut self, value: Value) {
        let source = self.func[value].args[0];
        let mut parts = self.parts(source);
        for (part, kind) in parts.iter_mut().zip(self.part_kinds(self.func.ty(value))) {
            if self.is_unwritten(*part) {
                let shape = Shape::of_kind(kind);
                *part = if shape == Shape::Q { self.int_constant(0) } else { self.zero_vector(shape) };
            } else if part.kind().bytes() < kind.bytes() {
                *part = self.opaque(kind, *part);
            }
        }
        self.define(value, &parts);
    }
}
