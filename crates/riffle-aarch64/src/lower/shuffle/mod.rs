//! Lowers `shufflevector`, and the intrinsics that move lanes.
//!
//! The mask is split by destination register, each part becomes a byte map over the operands'
//! registers, and [`crate::shuffle`] plans them together. Before that, a splat of a scalar and a
//! shuffle of a load get their chance to do without those registers.

mod intrinsics;
mod loads;
mod sources;

use riffle_codegen::lower::vector::repeated_scalar;
use riffle_codegen::shuffle::split;
use riffle_ir::{Constant, Value};
use smallvec::{SmallVec, smallvec};

use super::vector::{Layout, is_packed};
use super::{Lower, Lowered, Parts};
use crate::mir::{Extra, Opcode, Reg, RegKind, Shape, reg};
use crate::shuffle::{Action, Byte, ByteMap, Motion, Operand, PERMUTE, Permute, Plan};

type Goals = riffle_codegen::shuffle::Goals<16>;
type Request = riffle_codegen::shuffle::Request<16>;

impl Lower<'_, '_> {
    pub(super) fn lower_shuffle(&mut self, value: Value) -> Lowered {
        let (a, b, mask) = self.func.shuffle(value).ok_or_else(|| self.unsupported())?;
        let (ty, layout) = (self.func.ty(value), self.result_layout(value));
        let parts = match self.splat_of_scalar(layout, a, mask).or_else(|| self.renamed(layout, [a, b], mask)) {
            Some(parts) => parts,
            None => {
                let goals = split(self.func, [a, b], mask, Layout::of(self.func.ty(a)).bits, layout.bits);
                self.shuffle_of_load(value, a, &goals)
                    .or_else(|| self.shuffle_among_constants(value, [a, b], &goals))
                    .unwrap_or_else(|| self.shuffle_of_registers([a, b], &goals))
            }
        };
        if layout.bits == Layout::of(ty).bits {
            self.define(value, &parts)
        } else {
            self.define_spaced(value, parts, layout.bits)
        }
        Ok(())
    }

    /// A short vector of integers that is only returned is made as it travels: spread over 64 bits.
    fn result_layout(&self, value: Value) -> Layout {
        let ty = self.func.ty(value);
        let is_short = ty.is_int() && ty.lane_bits() >= 8 && ty.bits() < 64 && matches!(ty.lanes(), 2 | 4);
        let layout = Layout::of(ty);
        if is_short && self.is_only_returned(value) { layout.with_bits(64 / ty.lanes()) } else { layout }
    }

    fn splat_of_scalar(&mut self, layout: Layout, vector: Value, mask: &[i32]) -> Option<Parts> {
        let scalar = repeated_scalar(self.func, vector, mask)?;
        Some(Parts::from_elem(self.splat_scalar(scalar, layout.shape(0)), layout.parts()))
    }

    /// In a loop, the bytes that come from a constant are left zero and then set by `orr`, where that costs less than
    /// having the constant in a table.
    fn shuffle_among_constants(&mut self, value: Value, [a, b]: [Value; 2], goals: &[ByteMap]) -> Option<Parts> {
        let (ty, constant) = (self.func.ty(b), self.func.constant(b)?);
        if !self.in_loop() || !is_packed(ty) || constant.is_undefined() || *constant == Constant::ZERO {
            return None;
        }
        let (first, size) = (Layout::of(ty).parts(), ty.lane().bytes() as usize);
        let byte = |at: usize| constant.element(at / size).bits().map(|lane| lane >> (8 * (at % size)) & 0xff);
        let set_in = |goal: &ByteMap| -> Option<u128> {
            let known = goal.reads().filter(|&(_, source, _)| source >= first);
            known.map(|(at, source, offset)| Some(byte(16 * (source - first) + offset)? << (8 * at))).sum()
        };
        let set: SmallVec<[u128; 4]> = goals.iter().map(set_in).collect::<Option<_>>()?;
        let without = |source: usize, offset: usize| if source < first { Byte::of(source, offset) } else { Byte::ZERO };
        let blanked: Goals = goals.iter().map(|goal| goal.traced(without)).collect();
        let [whole, apart] = [goals, &blanked].map(|goals| {
            let request = self.request([a, b], goals, 1);
            self.best_plan(request).0.price
        });
        if apart + PERMUTE * set.iter().filter(|&&bits| bits != 0).count() as u32 > whole {
            return None;
        }
        let moved =
            self.shuffle_of_load(value, a, &blanked).unwrap_or_else(|| self.shuffle_of_registers([a, b], &blanked));
        let join = |((&part, goal), bits): ((&Reg, &ByteMap), u128)| {
            if bits == 0 {
                return part;
            }
            let is_full = goal.size() == 16;
            let bits = self.bits_constant(bits, is_full);
            self.op(Opcode::Orr, Shape::vector(8, is_full), &[part, bits])
        };
        Some(moved.iter().zip(goals).zip(set).map(join).collect())
    }

    fn shuffle_of_registers(&mut self, operands: [Value; 2], goals: &[ByteMap]) -> Parts {
        let request = self.request(operands, goals, 1);
        self.permute(request)
    }

    /// The registers that hold `goals`, whose bytes name `sources` by position.
    pub(super) fn permute_bytes(&mut self, sources: &[Reg], goals: &[ByteMap]) -> Parts {
        self.permute(Request { sources: sources.into(), dies: smallvec![false; sources.len()], goals: goals.into() })
    }

    fn permute(&mut self, request: Request) -> Parts {
        let sizes: SmallVec<[u8; 8]> = request.goals.iter().map(ByteMap::size).collect();
        let (Plan { steps, results, .. }, Request { sources, goals, .. }) = self.best_plan(request);
        let has_zeros = goals.iter().any(ByteMap::has_zeros);
        let mut made = Parts::new();
        let register = |this: &mut Self, made: &[Reg], operand| match operand {
            Operand::Source(source) => sources[source],
            Operand::Step(step) => made[step],
            Operand::Zeros => this.bits_constant(0, true),
        };
        for step in steps {
            let uses: Parts = step.operands.iter().map(|&operand| register(self, &made, operand)).collect();
            let reg = self.emit_step(step.action, &uses, step.operands.last() == Some(&Operand::Zeros));
            made.push(if has_zeros { self.with_cleared_half(reg) } else { reg });
        }
        let result = |(result, size)| match result {
            Some(operand) => register(self, &made, operand),
            None => self.undef(if size == 8 { RegKind::Vector64 } else { RegKind::Vector128 }),
        };
        results.into_iter().zip(sizes).map(result).collect()
    }

    /// A plan may count on the zeros above a 64-bit result, which only a whole register keeps through a copy or a spill.
    fn with_cleared_half(&mut self, reg: Reg) -> Reg {
        let (Some(inst), RegKind::Vector64) = (self.def(reg), reg.kind()) else { return reg };
        let (op, shape, extra, uses) = (inst.op, inst.shape, inst.extra, Parts::from_slice(inst.uses()));
        self.op_to(RegKind::Vector128, op, shape, &uses, extra)
    }

    fn emit_step(&mut self, action: Action, uses: &[Reg], last_is_zero: bool) -> Reg {
        let mut constant = |bytes: [u8; 16], size: u8| {
            let bits = u128::from_le_bytes(bytes) & u128::MAX >> (128 - 8 * size);
            (self.bits_constant(bits, size == 16), Shape::vector(8, size == 16))
        };
        match action {
            Action::Permute(permute) => self.emit_permute(permute, [uses[0], uses[1]], last_is_zero),
            Action::Select { keep, size } => match constant(keep, size) {
                (keep, shape) if last_is_zero => self.op(Opcode::And, shape, &[uses[0], keep]),
                (keep, shape) => self.op(Opcode::Bsl, shape, &[keep, uses[0], uses[1]]),
            },
            Action::Table { indices, size, over } => {
                let (indices, shape) = constant(indices, size);
                let uses: SmallVec<[Reg; 6]> = uses.iter().copied().chain([indices]).collect();
                self.op(if over { Opcode::Tbx } else { Opcode::Tbl }, shape, &uses)
            }
        }
    }

    fn emit_permute(&mut self, Permute { motion, lane, size }: Permute, [x, y]: [Reg; 2], y_is_zero: bool) -> Reg {
        use Opcode::*;
        let bits = 8 * u32::from(lane);
        let shape = Shape::vector(bits, size == 16);
        let either = |forms: [Opcode; 2], second: bool| forms[usize::from(second)];
        let count = |bytes: u8| Extra::Imm(8 * i64::from(bytes));
        match motion {
            Motion::Zip { second: false } if lane == 8 => self.join_halves(x, y),
            Motion::Zip { second } => self.op(either([Zip1, Zip2], second), shape, &[x, y]),
            Motion::Unzip { second } => self.op(either([Uzp1, Uzp2], second), shape, &[x, y]),
            Motion::Transpose { second } => self.op(either([Trn1, Trn2], second), shape, &[x, y]),
            Motion::Extract { start } => self.op_with(Ext, shape, &[x, y], Extra::Imm(start.into())),
            Motion::Reverse { group } => self.op([Rev16, Rev32, Rev64][group.ilog2() as usize - 1], shape, &[x]),
            Motion::Duplicate { from } if lane == size => self.op_with(Dup, Shape::D, &[x], Extra::Lane(from)),
            Motion::Duplicate { from } => {
                match self
                    .def(x)
                    .filter(|def| def.op == FmovFromGpr && def.shape.bits() >= bits)
                    .map(|def| def.uses()[0])
                {
                    Some(general) if from == 0 => self.op(Dup, shape, &[general]),
                    _ => self.op_with(Dup, shape, &[x], Extra::Lane(from)),
                }
            }
            Motion::Insert { to, .. } if y_is_zero => self.op_with(Ins, shape, &[x, reg::ZR], Extra::Lane(to)),
            Motion::Insert { to, from } => self.op_with(Ins, shape, &[x, y], Extra::Lanes(to, from)),
            Motion::Shift { left, bytes } => self.op_with(either([Ushr, Shl], left), shape, &[x], count(bytes)),
            Motion::ShiftInsert { left, bytes } => self.op_with(either([Sri, Sli], left), shape, &[x, y], count(bytes)),
            Motion::Extend { second } => {
                self.op_to(RegKind::Vector128, Ushll, Shape::vector(bits, second), &[x], count(0))
            }
        }
    }
}
