//! Look-ups in a table that lies in registers: `vpshufb` in each row of 16 bytes, or `vpermd` in each row of eight 32-bit
//! entries, and then a tree of blends by the index's higher bits.

use riffle_codegen::prepare::vectors::tables::ROW_BYTES;
use riffle_ir::Value;

use super::spacing::Spaced;
use super::{Avx, Lanes, Layout};
use crate::lower::{Parts, Place};
use crate::mir::Opcode::{Add, Vpermd, Vpshufb};
use crate::mir::{Reg, Shape};

impl Avx<'_, '_> {
    pub(super) fn look_up_lanes(&mut self, value: Value) {
        let (inst, ty) = (&self.func[value], self.func.ty(value));
        let (layout, mut rows) = (Layout::of(ty), self.parts(inst.args[0]));
        if layout.bits == 8 {
            let count = self.func.ty(inst.args[0]).bytes() / ROW_BYTES;
            let row = |row: usize| {
                let half = (rows[row / 2], row % 2);
                if layout.bytes_in(0) > 16 { self.pick_halves([half; 2]) } else { self.half_of(half.0, half.1) }
            };
            rows = (0..count as usize).map(row).collect();
        }
        let indices = self.parts(inst.args[1]);
        let part = |(part, &indices)| self.look_up_in_rows(Lanes::of(layout, part), &rows, indices);
        let parts = indices.iter().enumerate().map(part).collect();
        self.finish_spaced(value, Spaced::laid_out(ty, parts));
    }

    pub(super) fn load_row(&mut self, value: Value) {
        let inst = &self.func[value];
        let (table, mut index) = (self.table_reg(inst.args[0]), self.reg(inst.args[1]));
        // An address scales its index by 8 at most.
        if inst.ty.bytes() > 8 {
            index = self.op(Add, Shape::Q, &[index, index]);
        }
        let memory = self.address(Place::of_reg(table)).indexed(index, 8);
        let row = self.load_from(Shape::vector(inst.ty.bits()), &memory);
        self.finish_spaced(value, Spaced::laid_out(inst.ty, [row].into_iter().collect()));
    }

    fn look_up_in_rows(&mut self, at: Lanes, rows: &[Reg], indices: Reg) -> Reg {
        let in_row = |&row: &Reg| match at.bits {
            8 => self.emit(Vpshufb, at, &[row, indices]),
            _ => self.emit(Vpermd, at, &[indices, row]),
        };
        let mut found: Parts = rows.iter().map(in_row).collect();
        let mut row_bit = if at.bits == 8 { 4 } else { 3 };
        while found.len() > 1 {
            let signs = self.shift_left_loosely(at, indices, at.bits - 1 - row_bit);
            let choose = |pair: &[Reg]| match *pair {
                [even, odd] => self.blend_by_sign(at, signs, odd, even),
                _ => pair[0],
            };
            found = found.chunks(2).map(choose).collect();
            row_bit += 1;
        }
        found[0]
    }
}
