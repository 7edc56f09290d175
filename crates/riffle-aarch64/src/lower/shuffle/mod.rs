//! Not yet written.

use riffle_ir::Value;

use super::{Lower, Lowered};

impl Lower<'_> {
    pub(super) fn lower_shuffle(&mut self, _: Value) -> Lowered {
        Err(self.unsupported())
    }

    pub(super) fn try_lower_interleaved(&mut self, _: Value) -> Lowered<bool> {
        Ok(false)
    }
}
