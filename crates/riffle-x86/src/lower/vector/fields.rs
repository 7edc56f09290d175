//! The fields of small structures, widened and narrowed where they lie.
//!
//! Every other byte of a vector, extended to 16 bits, is a mask or a shift of that vector. So is the way back, and
//! neither needs a permute.
//!
//! ```text
//! zext (shuffle x, [1, 3, 5, ..])                 =>    vpsrlw $8, x
//! shuffle (trunc a), (trunc b), [0, n, 1, ..]     =>    vpblendw a, (vpslld $16, b)
//! ```

use riffle_codegen::lower::vector::is_packed;
use riffle_ir::Sign::{self, Signed, Unsigned};
use riffle_ir::{Function, Op, Value, mask};
use smallvec::SmallVec;

use super::spacing::{Form, Spaced};
use super::{Avx, Lanes};
use crate::lower::Parts;
use crate::mir::Reg;

/// How many shuffles an interleaving may be spread over, as concatenations come first.
const MAX_SHUFFLES: usize = 3;

/// One field of each structure in a vector.
pub(super) struct Field {
    structures: Value,
    /// The bits from one structure to the next.
    pub stride: u32,
    /// The bits below the field in its structure.
    offset: u32,
}

/// The field that an extension reads, if its structures are no wider than the result's lanes.
pub(super) fn extended_field(func: &Function, value: Value) -> Option<Field> {
    let inst = &func[value];
    let Op::Ext(_) = inst.op else { return None };
    let (structures, _, lanes) = func.shuffle(inst.args[0])?;
    let ty = func.ty(structures);
    let count = ty.lanes() as usize / lanes.len();
    let start = mask::strided_start(lanes, count).filter(|&start| start < count)?;
    let (stride, offset) = (count as u32 * ty.lane_bits(), start as u32 * ty.lane_bits());
    let is_whole = matches!(count, 2 | 4 | 8) && count * lanes.len() == ty.lanes() as usize;
    (is_whole && is_packed(ty) && is_packed(inst.ty) && stride <= inst.ty.lane_bits()).then_some(Field {
        structures,
        stride,
        offset,
    })
}

/// The vector, itself no shuffle, that a lane comes from, and the lane in it.
fn lane_source(func: &Function, mut vector: Value, mut lane: usize) -> Option<(Value, usize)> {
    for _ in 0..=MAX_SHUFFLES {
        let Some((first, second, lanes)) = func.shuffle(vector) else { return Some((vector, lane)) };
        let (index, count) = (usize::try_from(lanes[lane]).ok()?, func.ty(first).lanes() as usize);
        (vector, lane) = if index < count { (first, index) } else { (second, index - count) };
    }
    None
}

impl Avx<'_, '_> {
    pub(super) fn extend_field(&mut self, value: Value, field: Field, sign: Sign) -> Spaced {
        let ty = self.func.ty(self.func[value].args[0]);
        let (spare, form) = (field.stride - ty.lane_bits(), Form::in_order(field.stride, Some(sign)));
        let is_shifted_down = field.offset == spare || sign == Signed && field.stride < 64;
        let structures = self.parts(field.structures);
        let part = |(part, &reg): (usize, &Reg)| {
            let at = Lanes::of(form.layout(ty), part);
            if is_shifted_down {
                let top = self.shift_left(at, reg, spare - field.offset);
                self.shift_right(sign, at, top, spare)
            } else {
                self.shift_right(Unsigned, at, reg, field.offset)
            }
        };
        let parts = structures.iter().enumerate().map(part).collect();
        let spaced = Spaced { parts, form: form.with_sign(is_shifted_down.then_some(sign)) };
        self.respace(ty, spaced, self.working_form(value, &[value]).with_sign(Some(sign)))
    }

    /// The vectors that a shuffle interleaves, if each has its lanes a whole structure apart already.
    fn spaced_fields(&self, shuffle: Value) -> Option<SmallVec<[Value; 4]>> {
        let (func, ty) = (self.func, self.func.ty(shuffle));
        let stride = self.form_of(lane_source(func, shuffle, 0)?.0).stride;
        let count = stride / ty.lane_bits();
        if !is_packed(ty) || !matches!(count, 2 | 4) || !ty.lanes().is_multiple_of(count) {
            return None;
        }
        let field = |index: usize| {
            let (field, _) = lane_source(func, shuffle, index)?;
            let (form, length) = (self.form_of(field), (ty.lanes() / count) as usize);
            let is_spaced = func.constant(field).is_some() || (form.stride, form.group()) == (stride, 1);
            let is_in_turn = |lane| lane_source(func, shuffle, lane * count as usize + index) == Some((field, lane));
            (is_spaced && func.ty(field).lanes() as usize == length && (0..length).all(is_in_turn)).then_some(field)
        };
        (0..count as usize).map(field).collect()
    }

    pub(super) fn interleave_fields(&mut self, shuffle: Value) -> Option<Parts> {
        let (fields, bits) = (self.spaced_fields(shuffle)?, self.func.ty(shuffle).lane_bits());
        let form = Form::in_order(bits * fields.len() as u32, None);
        let layout = form.layout(self.func.ty(fields[0]));
        let blends = fields.len() == 2 && bits > 8;
        let mut joined = Parts::new();
        for (index, &field) in fields.iter().enumerate() {
            let may_have_garbage = blends || index + 1 == fields.len();
            let parts = self.parts_as(field, if may_have_garbage { form } else { form.with_sign(Some(Unsigned)) });
            let part = |(part, &reg): (usize, &Reg)| {
                let at = Lanes::of(layout, part);
                let moved = self.shift_left(at, reg, bits * index as u32);
                match joined.get(part) {
                    None => moved,
                    Some(&lower) if blends => self.blend_odd(at.with_bits(bits), lower, moved),
                    Some(&lower) => self.or(at, lower, moved),
                }
            };
            joined = parts.iter().enumerate().map(part).collect();
        }
        Some(joined)
    }
}
