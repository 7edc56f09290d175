//! Turns the steps of a plan into machine instructions.

use riffle_ir::Value;
use smallvec::{SmallVec, smallvec};

use crate::lower::Lower;
use crate::mir::Opcode::{self, *};
use crate::mir::{Extra, Reg, Shape};
use crate::shuffle::{Action, ByteMap, HALF, Operand, Permute, Plan, Work};

/// The orders of `vpshufd` that repeat each even dword, and each odd one.
const EVEN_TWICE: u8 = 0b10_10_00_00;
const ODD_TWICE: u8 = 0b11_11_01_01;
/// In `vperm2i128`'s immediate, a half of zeros.
const ZERO_HALF: u8 = 8;

/// A plan whose steps are emitted as its results ask for them.
pub(super) struct Steps<'a> {
    plan: &'a Plan,
    sources: &'a [Reg],
    /// The load that the plan's own loads stand for.
    load: Option<Value>,
    /// Which of two equal instructions to take. Some cores delay a value that goes between the two kinds.
    is_float: bool,
    made: SmallVec<[Option<Reg>; 8]>,
}

impl<'a> Steps<'a> {
    pub fn new(plan: &'a Plan, sources: &'a [Reg], load: Option<Value>, is_float: bool) -> Self {
        Steps { plan, sources, load, is_float, made: smallvec![None; plan.steps.len()] }
    }

    pub fn result(&mut self, lower: &mut Lower, index: usize, goal: &ByteMap) -> Reg {
        let shape = Shape::vector(8 * u32::from(goal.size()));
        match self.plan.results[index] {
            Some(operand) => self.operand(lower, operand, shape),
            None => lower.undef(shape.kind()),
        }
    }

    /// Recurses as deep as the search did.
    fn operand(&mut self, lower: &mut Lower, operand: Operand, shape: Shape) -> Reg {
        let index = match operand {
            Operand::Source(source) => return self.sources[source],
            Operand::Zeros => return lower.zero_vector(shape),
            Operand::Step(index) => index,
        };
        if let Some(made) = self.made[index] {
            return made;
        }
        let step = &self.plan.steps[index];
        let Action { work, is_wide } = step.action;
        let shape = if is_wide { Shape::V256 } else { Shape::V128 };
        let uses: SmallVec<[Reg; 3]> =
            step.operands.iter().map(|&operand| self.operand(lower, operand, shape)).collect();
        let reg = match work {
            Work::Permute(permute) => self.permute(lower, permute, shape, uses),
            Work::Or => lower.op(self.either(Vpor, Vorps), shape, &uses),
            Work::Load { offset, size } => self.load(lower, None, Shape::vector(8 * u32::from(size)), offset),
            Work::LoadRepeated { offset, size } => self.load(lower, Some(self.broadcast(size, shape)), shape, offset),
        };
        *self.made[index].insert(reg)
    }

    fn either(&self, int: Opcode, float: Opcode) -> Opcode {
        if self.is_float { float } else { int }
    }

    fn broadcast(&self, bytes: u8, shape: Shape) -> Opcode {
        match bytes {
            1 => Vpbroadcastb,
            2 => Vpbroadcastw,
            4 => self.either(Vpbroadcastd, Vbroadcastss),
            8 => self.either(Vpbroadcastq, if shape == Shape::V256 { Vbroadcastsd } else { Vmovddup }),
            _ => self.either(Vbroadcasti128, Vbroadcastf128),
        }
    }

    fn load(&self, lower: &mut Lower, op: Option<Opcode>, shape: Shape, offset: u32) -> Reg {
        let load = self.load.expect("a plan loads only if its sources are in memory");
        let place = lower.operand_place(load, 0).at(offset.into());
        lower.with_access(load, |lower| match op {
            Some(op) => lower.load_with(op, shape, place),
            None => lower.load(shape, place),
        })
    }

    fn permute(&self, lower: &mut Lower, permute: Permute, shape: Shape, mut uses: SmallVec<[Reg; 3]>) -> Reg {
        if let Some(bytes) = permute.constant() {
            uses.push(lower.pool_constant(&bytes[..shape.bytes() as usize]));
        }
        let (op, immediate) = self.instruction(permute, shape);
        if matches!(permute, Permute::Align { .. } | Permute::AnyDwords { .. }) {
            uses.reverse();
        }
        // A result that counts on the zeros above an `xmm` register must keep them through a copy or a spill.
        let own = match permute {
            Permute::Low { .. } | Permute::InsertDword { .. } => Shape::V128,
            Permute::ExtractHalf => Shape::V256,
            _ => shape,
        };
        lower.op_to(
            shape.kind(),
            op,
            own,
            &uses,
            immediate.map_or(Extra::None, |immediate| Extra::Imm(immediate.into())),
        )
    }

    fn instruction(&self, permute: Permute, shape: Shape) -> (Opcode, Option<u8>) {
        let by_size = |ops: &[Opcode], bytes: u8| ops[bytes.ilog2() as usize];
        match permute {
            Permute::Blend { lane: 2, mask } => (Vpblendw, Some(mask)),
            Permute::Blend { mask, .. } => (self.either(Vpblendd, Vblendps), Some(mask)),
            Permute::Select { .. } => (Vpblendvb, None),
            Permute::Keep { .. } => (self.either(Vpand, Vandps), None),
            Permute::Low { bytes } => (if usize::from(bytes) == HALF { Vmovaps } else { Vmovq }, None),
            Permute::Shift { lane, left, bytes } => {
                let ops = if left { [Vpsllw, Vpslld, Vpsllq, Vpslldq] } else { [Vpsrlw, Vpsrld, Vpsrlq, Vpsrldq] };
                (by_size(&ops, lane / 2), Some(if usize::from(lane) == HALF { bytes } else { 8 * bytes }))
            }
            Permute::Unpack { lane, high: false } => {
                let ops =
                    [Vpunpcklbw, Vpunpcklwd, self.either(Vpunpckldq, Vunpcklps), self.either(Vpunpcklqdq, Vunpcklpd)];
                (by_size(&ops, lane), None)
            }
            Permute::Unpack { lane, high: true } => {
                let ops =
                    [Vpunpckhbw, Vpunpckhwd, self.either(Vpunpckhdq, Vunpckhps), self.either(Vpunpckhqdq, Vunpckhpd)];
                (by_size(&ops, lane), None)
            }
            Permute::Pack { lane } => (by_size(&[Vpackuswb, Vpackusdw], lane), None),
            Permute::Dwords { order: EVEN_TWICE } if self.is_float => (Vmovsldup, None),
            Permute::Dwords { order: ODD_TWICE } if self.is_float => (Vmovshdup, None),
            Permute::Dwords { order } => (self.either(Vpshufd, Vpermilps), Some(order)),
            Permute::Words { high, order } => (if high { Vpshufhw } else { Vpshuflw }, Some(order)),
            Permute::DwordPairs { order } => (Vshufps, Some(order)),
            Permute::QwordPair { high } => (Vshufpd, Some(high)),
            Permute::Align { start } => (Vpalignr, Some(start)),
            Permute::InsertDword { to, from } => (Vinsertps, Some(from << 6 | to << 4)),
            Permute::Bytes { .. } => (Vpshufb, None),
            Permute::Broadcast { lane } => (self.broadcast(lane, shape), None),
            Permute::Extend { from: 1, to } => (by_size(&[Vpmovzxbw, Vpmovzxbd, Vpmovzxbq], to / 2), None),
            Permute::Extend { from: 2, to } => (by_size(&[Vpmovzxwd, Vpmovzxwq], to / 4), None),
            Permute::Extend { .. } => (Vpmovzxdq, None),
            Permute::Qwords { order } => (self.either(Vpermq, Vpermpd), Some(order)),
            Permute::AnyDwords { .. } => (self.either(Vpermd, Vpermps), None),
            Permute::ExtractHalf => (self.either(Vextracti128, Vextractf128), Some(1)),
            Permute::InsertHalf => (self.either(Vinserti128, Vinsertf128), Some(1)),
            Permute::Halves { picks } => {
                let [low, high] = picks.map(|pick| pick.unwrap_or(ZERO_HALF));
                (self.either(Vperm2i128, Vperm2f128), Some(low | high << 4))
            }
        }
    }
}
