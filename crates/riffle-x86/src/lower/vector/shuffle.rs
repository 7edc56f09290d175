//! The shuffles that need no plan of their own: splats, and those of masks. The rest go to [`crate::lower::shuffle`].

use riffle_codegen::lower::vector::repeated_scalar;
use riffle_codegen::shuffle::split;
use riffle_ir::Sign::Signed;
use riffle_ir::Value;

use super::spacing::{Form, Spaced};
use super::{Avx, Lanes, Layout};
use crate::lower::{Lowered, Parts};

impl Avx<'_, '_> {
    pub(super) fn shuffle(&mut self, value: Value) -> Lowered {
        let (ty, layout) = (self.func.ty(value), Layout::of(self.func.ty(value)));
        let (a, b, mask) = self.func.shuffle(value).ok_or_else(|| self.unsupported())?;
        if ty.lane_bits() == 1 {
            self.shuffle_masks(value, [a, b], mask);
            return Ok(());
        }
        let parts = match repeated_scalar(self.func, a, mask) {
            Some(scalar) => {
                let uses = u32::from(self.use_count(a) == 1);
                Parts::from_elem(self.splat(Lanes::of(layout, 0), scalar, uses), layout.parts())
            }
            None => self.shuffle_parts(value)?,
        };
        self.finish(value, &parts);
        Ok(())
    }

    /// Moves the lanes of masks as far apart as they were made.
    fn shuffle_masks(&mut self, value: Value, operands: [Value; 2], mask: &[i32]) {
        let form = Form::in_order(self.working_form(value, &operands).stride, Some(Signed));
        let sources: Parts = operands.iter().flat_map(|&operand| self.parts_as(operand, form)).collect();
        let goals = split(self.func, operands, mask, form.stride, form.stride);
        let parts = self.permute_bytes(&sources, &goals);
        self.finish_spaced(value, Spaced { parts, form });
    }
}
