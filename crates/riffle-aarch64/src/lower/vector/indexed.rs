//! Inserts, extracts and look-ups at an index that is not constant. An index out of range gives poison, so it may pick any lane,
//! but it never reaches outside the vector's memory.

use riffle_codegen::lower::vector::is_packed;
use riffle_ir::{Type, Value};

use super::spacing::{Fill, Spaced};
use super::{Layout, Neon, with_lanes};
use crate::lower::{Parts, Place};
use crate::mir::Opcode::{self, *};
use crate::mir::{Address, Extend, Extra, Reg, Shape};

/// The most registers that `tbl` reads as one table.
const TABLE_REGISTERS: usize = 4;

/// The load and the store of a scalar of type `ty` in a `bits`-wide lane in memory, and their shape.
fn lane_access(ty: Type, bits: u32) -> ([Opcode; 2], Shape) {
    match bits {
        _ if ty.is_float() => ([Ldr, Str], Shape::scalar(bits)),
        8 => ([Ldrb, Strb], Shape::W),
        16 => ([Ldrh, Strh], Shape::W),
        _ => ([Ldr, Str], Shape::int(bits)),
    }
}

impl Neon<'_, '_> {
    /// Stores the parts of `layout` in a new slot. Returns it, and the registers and mode that address one lane there.
    fn spill_for_lane(&mut self, layout: Layout, parts: &[Reg], index: Reg) -> (Place, [Reg; 2], Extra) {
        // The slot is rounded up so that no index, once masked, reaches outside it.
        let (room, bytes) = (layout.lanes.next_power_of_two(), layout.bits / 8);
        let slot = self.stack_place((room * bytes).max(16).into(), 16);
        for (offset, &part) in (0..).step_by(16).zip(parts) {
            self.store(Shape::Q, part, slot.at(offset));
        }
        let (regs, mode) = self.lane_address(layout, slot, index);
        (slot, regs, mode)
    }

    fn lane_address(&mut self, layout: Layout, vector: Place, index: Reg) -> ([Reg; 2], Extra) {
        let in_range = self.logic_constant(And, Shape::W, index, (layout.lanes.next_power_of_two() - 1).into());
        ([self.place_reg(vector), in_range], Extra::Mem(Address::Indexed(Extend::Uxtw, layout.bits > 8)))
    }

    /// An insert at a variable index: a selection within one register, else a store between a spill and a reload.
    pub(super) fn insert_anywhere(&mut self, value: Value) {
        let inst = &self.func[value];
        let (scalar, stride) = (inst.args[1], self.working_stride(inst.ty, &inst.args[..1]));
        let layout = Layout::of(inst.ty).with_bits(stride);
        let (mut parts, index) =
            (self.spaced_at(inst.args[0], stride, Fill::ANY).parts, self.zext(inst.args[2], Shape::W));
        if let [part] = &mut parts[..] {
            let bytes = with_lanes(layout.shape(0), 8);
            let numbers = self.constant_of_lanes(bytes, (0..16).map(|byte| Some(byte / u64::from(stride / 8))));
            let (indices, scalars) = (self.op(Dup, bytes, &[index]), self.splat(layout.shape(0), scalar, 1));
            let chosen = self.op(Cmeq, bytes, &[indices, numbers]);
            *part = self.bit_select(bytes, chosen, scalars, *part);
        } else {
            let (slot, [base, index], mode) = self.spill_for_lane(layout, &parts, index);
            let ([_, store], shape) = lane_access(inst.ty, stride);
            let scalar = self.reg(scalar);
            self.effect(store, shape, &[scalar, base, index], mode);
            parts = (0..parts.len()).map(|part| self.load(Shape::Q, slot.at(16 * part as i64))).collect();
        }
        self.finish_spaced(value, Spaced::raw(parts, stride));
    }

    /// `tbl` in the first registers of the table, and `tbx` in each further group of them.
    pub(super) fn look_up(&mut self, value: Value) {
        let args = &self.func[value].args;
        let table = self.parts(args[0]);
        let (result, _) = self.map_parts(&args[1..], None, |neon, shape, indices| {
            let (mut found, mut indices) = (None, indices[0]);
            for group in table.chunks(TABLE_REGISTERS) {
                if found.is_some() {
                    let passed = neon.splat_constant(shape, 16 * TABLE_REGISTERS as u64);
                    indices = neon.op(Sub, shape, &[indices, passed]);
                }
                let uses: Parts = found.into_iter().chain(group.iter().copied()).chain([indices]).collect();
                found = Some(neon.op(if found.is_some() { Tbx } else { Tbl }, shape, &uses));
            }
            found.expect("a table has a register")
        });
        self.finish_spaced(value, result);
    }

    pub(super) fn load_row(&mut self, value: Value) {
        let inst = &self.func[value];
        let (regs, shape) = ([self.table_reg(inst.args[0]), self.reg(inst.args[1])], Shape::scalar(inst.ty.bits()));
        let row = self.op_with(Ldr, shape, &regs, Extra::Mem(Address::Indexed(Extend::Uxtw, true)));
        self.define(value, &[row]);
    }

    pub(super) fn extract_anywhere(&mut self, value: Value, vector: Value, index: Value) {
        let ty = self.func.ty(value);
        let spaced = self.spaced(vector);
        let layout = Layout::of(self.func.ty(vector)).with_bits(spaced.stride);
        let index = self.zext(index, Shape::W);
        let is_loaded = is_packed(ty) && layout.lanes.is_power_of_two() && self.is_own_load(vector);
        let scalar = match *spaced.parts {
            _ if is_loaded => self.in_place_of(vector, |neon, place| {
                let (([load, _], shape), (regs, mode)) =
                    (lane_access(ty, layout.bits), neon.lane_address(layout, place, index));
                neon.op_with(load, shape, &regs, mode)
            }),
            [part] if layout.bits == 8 => {
                let selector = self.op(FmovFromGpr, Shape::S, &[index]);
                let byte = self.op(Tbl, Shape::V8B, &[part, selector]);
                self.lane_in_general(byte, 8, 0)
            }
            [part] if !layout.shape(0).is_full() && !ty.is_float() => {
                let (word, count) =
                    (self.lane_in_general(part, 64, 0), self.op_imm(Lsl, Shape::W, index, layout.bits.ilog2().into()));
                self.op(Lsr, Shape::X, &[word, count])
            }
            _ => {
                let (_, regs, mode) = self.spill_for_lane(layout, &spaced.parts, index);
                let ([load, _], shape) = lane_access(ty, layout.bits);
                self.op_with(load, shape, &regs, mode)
            }
        };
        self.define(value, &[scalar]);
    }
}
