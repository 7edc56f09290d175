//! Masked loads and stores, and gathers, of lanes of 32 and 64 bits. A lane whose mask is clear is not touched, and
//! cannot fault.

use riffle_codegen::lower::vector::join_pairs;
use riffle_ir::Sign::Signed;
use riffle_ir::{Op, Reduction, Value};
use smallvec::SmallVec;

use super::spacing::Form;
use super::{Avx, Lanes, Layout};
use crate::lower::Parts;
use crate::mir::Opcode::{self, *};
use crate::mir::{Address, Base, Extra, Inst, Reg};

pub(super) fn masked_move(at: Lanes) -> Opcode {
    [[Vpmaskmovd, Vpmaskmovq], [Vmaskmovps, Vmaskmovpd]][usize::from(at.is_float)][usize::from(at.bits == 64)]
}

/// The addresses of a gather's lanes: a base, if there is one, plus scaled indices.
#[derive(Clone, Copy)]
pub(super) struct Scattered {
    pub base: Option<Reg>,
    pub indices: Reg,
    pub index_bits: u32,
    pub scale: u8,
}

impl Avx<'_, '_> {
    /// The registers of a mask for the lanes of `layout`, in which the lanes that it lacks are clear.
    fn access_masks(&mut self, layout: Layout, mask: Value) -> Parts {
        let mut parts = self.parts_as(mask, Form::in_order(layout.bits, Some(Signed)));
        let (last, at) = (parts.len() - 1, Lanes::of(layout, parts.len() - 1));
        parts[last] = self.pad(Reduction::Add, at, parts[last], layout.lanes_in(last), at.count() as u32);
        parts
    }

    pub(super) fn masked_load(&mut self, value: Value) {
        let (inst, place) = (&self.func[value], self.operand_place(value, 0));
        let layout = Layout::of(inst.ty);
        let (masks, kept) = (self.access_masks(layout, inst.args[1]), self.parts(inst.args[2]));
        let part = |part: usize| {
            let at = Lanes::of(layout, part).holding(inst.ty);
            let signs = self.sign_source(at, masks[part]);
            let loaded = self.emit_load(masked_move(at), at, &[signs], place.at(32 * part as i64), None);
            let is_done = self.func.is_undefined(inst.args[2]) || self.is_zero(kept[part]);
            if is_done { loaded } else { self.blend(at, masks[part], loaded, kept[part]) }
        };
        let parts: Parts = (0..layout.parts()).map(part).collect();
        self.finish(value, &parts);
    }

    pub(super) fn masked_store(&mut self, store: Value) {
        let (args, place) = (&self.func[store].args, self.operand_place(store, 1));
        let ty = self.func.ty(args[0]);
        let (masks, stored) = (self.access_masks(Layout::of(ty), args[2]), self.parts(args[0]));
        for (part, (mask, stored)) in masks.into_iter().zip(stored).enumerate() {
            let at = Lanes::of(Layout::of(ty), part).holding(ty);
            let signs = self.sign_source(at, mask);
            self.emit_store(masked_move(at), at, &[signs, stored], place.at(32 * part as i64), None);
        }
    }

    /// A vector of pointers as a base, a vector of indices and their scale.
    fn split_pointers(&mut self, pointers: Value) -> (Option<Reg>, Value, u8) {
        let func = self.func;
        let (Op::PtrAdd(scale @ (1 | 2 | 4 | 8)), &[base, indices]) = (func[pointers].op, &func[pointers].args[..])
        else {
            return (None, pointers, 1);
        };
        let indices = func.matches(indices, Op::Ext(Signed)).map_or(indices, |[narrow]| narrow);
        (Some(self.reg(base)), indices, scale as u8)
    }

    pub(super) fn gather(&mut self, value: Value) {
        let (func, inst) = (self.func, &self.func[value]);
        let (base, indices, scale) = self.split_pointers(inst.args[0]);
        let is_short = |narrow: Value| func.ty(narrow).lane_bits() < 32;
        let (indices, form) = match func[indices].op {
            Op::Ext(sign) if is_short(func[indices].args[0]) => (func[indices].args[0], Form::in_order(32, Some(sign))),
            _ => (indices, Form::in_order(Layout::of(func.ty(indices)).bits.max(32), Some(Signed))),
        };
        let (layout, indices) = (Layout::of(inst.ty), self.parts_as(indices, form));
        // Each instruction takes as many lanes as the wider of indices and data have in a register.
        let steps = layout.with_bits(layout.bits.max(form.stride));
        let (masks, kept) = (self.access_masks(layout, inst.args[1]), self.parts(inst.args[2]));
        let is_overwritten = func.is_undefined(inst.args[2]) || func.bits(inst.args[1]) == Some(1);
        let mut results = Parts::new();
        for step in 0..steps.parts() {
            let mut piece = |parts: &Parts, bits: u32| {
                if bits == steps.bits { parts[step] } else { self.half_of(parts[step / 2], step % 2) }
            };
            let (indices, mask, kept) =
                (piece(&indices, form.stride), piece(&masks, layout.bits), piece(&kept, layout.bits));
            let at = Lanes::covering(layout.bits, steps.lanes_in(step) * layout.bits).holding(inst.ty);
            // Starting from zeros breaks the dependence on whatever the register held.
            let kept = if is_overwritten { self.zeros(at) } else { kept };
            let lanes = Scattered { base, indices, index_bits: form.stride, scale };
            results.push(self.gather_register(at, Lanes::of(steps, step), lanes, mask, kept));
        }
        if steps.bits > layout.bits {
            results = join_pairs(&results, |low, high| self.join_halves(low, high));
        }
        self.finish(value, &results);
    }

    /// `at` are the result's lanes, and `wider` those of the result or the indices, whichever take more room.
    pub(super) fn gather_register(&mut self, at: Lanes, wider: Lanes, lanes: Scattered, mask: Reg, kept: Reg) -> Reg {
        let op = match (lanes.index_bits, at.bits) {
            (32, 32) => [Vpgatherdd, Vgatherdps],
            (32, _) => [Vpgatherdq, Vgatherdpd],
            (_, 32) => [Vpgatherqd, Vgatherqps],
            _ => [Vpgatherqq, Vgatherqpd],
        }[usize::from(at.is_float)];
        let kind = at.shape().kind();
        let (defs, mask) = ([(); 2].map(|()| self.new_reg(kind)), self.sign_source(at, mask));
        let uses: SmallVec<[Reg; 4]> = [kept, mask].into_iter().chain(lanes.base).chain([lanes.indices]).collect();
        let address = Address {
            base: if lanes.base.is_some() { Base::Reg } else { Base::Absolute },
            scale: lanes.scale,
            offset: 0,
        };
        self.push(Inst::new(op, wider.shape(), &defs, &uses, Extra::Mem(address)));
        defs[0]
    }
}
