//! One vector register: its lanes, the instructions on it, and its two halves.

use riffle_codegen::lower::vector::ones;
use riffle_ir::Type;
use smallvec::SmallVec;

use super::{Avx, Layout};
use crate::lower::Place;
use crate::lower::address::Memory;
use crate::mir::Opcode::{self, *};
use crate::mir::{Extra, Reg, RegKind, Shape};

/// How an instruction sees a register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Lanes {
    pub bits: u32,
    /// 128 or 256.
    pub width: u32,
    /// Which of two equal instructions to take; it changes no result.
    pub is_float: bool,
}

impl Lanes {
    pub fn covering(bits: u32, width: u32) -> Lanes {
        Lanes { bits, width: if width > 128 { 256 } else { 128 }, is_float: false }
    }

    pub fn whole(bits: u32) -> Lanes {
        Lanes::covering(bits, 256)
    }

    pub fn of(layout: Layout, part: usize) -> Lanes {
        Lanes::covering(layout.bits, 8 * layout.bytes_in(part))
    }

    pub fn with_bits(self, bits: u32) -> Lanes {
        Lanes { bits, ..self }
    }

    /// For values of this type.
    pub fn holding(self, ty: Type) -> Lanes {
        Lanes { is_float: ty.is_float() && ty.lane_bits() >= 32, ..self }
    }

    pub fn half(self) -> Lanes {
        Lanes { width: 128, ..self }
    }

    pub fn is_whole(self) -> bool {
        self.width == 256
    }

    pub fn count(self) -> usize {
        (self.width / self.bits) as usize
    }

    pub fn shape(self) -> Shape {
        Shape::vector(self.width)
    }

    pub fn signed(self, lane: u64) -> i64 {
        ((lane & ones(self.bits)) << (64 - self.bits)) as i64 >> (64 - self.bits)
    }
}

/// The kind of register that an instruction writes.
fn result_kind(op: Opcode, at: Lanes) -> RegKind {
    match op {
        Vpmovmskb | Vmovmskps | Vmovmskpd | Vpextrb | Vpextrw | Vpextrd | Vpextrq => RegKind::Int,
        Vextracti128 | Vcvtpd2ps | Vcvtpd2dq | Vcvttpd2dq | Vcvtps2ph => RegKind::Vector128,
        _ => at.shape().kind(),
    }
}

impl Avx<'_, '_> {
    pub(super) fn emit(&mut self, op: Opcode, at: Lanes, uses: &[Reg]) -> Reg {
        let uses = self.read_at(at, uses);
        self.op_to(result_kind(op, at), op, at.shape(), &uses, Extra::None)
    }

    pub(super) fn emit_imm(&mut self, op: Opcode, at: Lanes, uses: &[Reg], immediate: u8) -> Reg {
        let uses = self.read_at(at, uses);
        self.op_to(result_kind(op, at), op, at.shape(), &uses, Extra::Imm(immediate.into()))
    }

    /// An instruction on halves reads them from before they were joined, so that the join may go unused.
    fn read_at(&self, at: Lanes, uses: &[Reg]) -> SmallVec<[Reg; 3]> {
        let is_halved = |reg: Reg| !at.is_whole() && reg.is_virtual() && reg.kind() == RegKind::Vector256;
        uses.iter().map(|&reg| if is_halved(reg) { self.low_half(reg) } else { reg }).collect()
    }

    fn with_memory(&mut self, inputs: &[Reg], place: Place, immediate: Option<u8>) -> (SmallVec<[Reg; 4]>, Extra) {
        let Memory { address, regs } = self.address(place);
        let extra = immediate.map_or(Extra::Mem(address), |immediate| Extra::MemImm(address, immediate.into()));
        (inputs.iter().copied().chain(regs).collect(), extra)
    }

    /// An instruction whose last input is memory.
    pub(super) fn emit_load(
        &mut self,
        op: Opcode,
        at: Lanes,
        inputs: &[Reg],
        place: Place,
        immediate: Option<u8>,
    ) -> Reg {
        let (uses, extra) = self.with_memory(inputs, place, immediate);
        self.op_to(result_kind(op, at), op, at.shape(), &uses, extra)
    }

    pub(super) fn emit_store(&mut self, op: Opcode, at: Lanes, inputs: &[Reg], place: Place, immediate: Option<u8>) {
        let (uses, extra) = self.with_memory(inputs, place, immediate);
        self.effect(op, at.shape(), &uses, extra);
    }

    /// The register and the half from which one half of `reg` was copied.
    pub(super) fn trace_half(&self, mut reg: Reg, mut half: usize) -> (Reg, usize) {
        const MAX_MOVES: usize = 4;
        for _ in 0..MAX_MOVES {
            let Some(def) = self.made_by(reg).filter(|def| !def.reads_memory && self.defined_here(reg)) else { break };
            let control = usize::from(def.immediate.unwrap_or(0));
            (reg, half) = match def.op {
                Vinserti128 | Vinsertf128 if control == half => (def.uses[1], 0),
                Vinserti128 | Vinsertf128 => (def.uses[0], half),
                Vextracti128 | Vextractf128 if half == 0 => (def.uses[0], control),
                Vperm2i128 | Vperm2f128 if control & 0x88 == 0 => {
                    let source = control >> (4 * half) & 3;
                    (def.uses[source / 2], source % 2)
                }
                Vpblendd if def.width == 256 && control == 0xf0 => (def.uses[half], half),
                _ => break,
            };
        }
        (reg, half)
    }

    pub(super) fn high_half(&mut self, x: Reg) -> Reg {
        if let Some(words) = self.constant_lanes(x, Lanes::whole(64)) {
            return self.constant_of_lanes(Lanes::covering(64, 128), words[2..].iter().copied().map(Some));
        }
        match self.trace_half(x, 1) {
            (source, 0) => source,
            (source, _) if self.repeats_every(source, Lanes::whole(64), 64) => source,
            (source, _) => self.emit_imm(Vextracti128, Lanes::whole(64), &[source], 1),
        }
    }

    pub(super) fn low_half(&self, x: Reg) -> Reg {
        if let (source, 0) = self.trace_half(x, 0) { source } else { x }
    }

    pub(super) fn half_of(&mut self, x: Reg, half: usize) -> Reg {
        if half == 0 { self.low_half(x) } else { self.high_half(x) }
    }

    /// A register whose low and high halves are these halves of others.
    pub(super) fn pick_halves(&mut self, halves: [(Reg, usize); 2]) -> Reg {
        let at = Lanes::whole(64);
        match halves.map(|(reg, half)| self.trace_half(reg, half)) {
            [(low, 0), (high, 1)] if low == high => low,
            [(low, 0), (high, 1)] => self.emit_imm(Vpblendd, at, &[low, high], 0xf0),
            [(low, 0), (high, _)] => self.emit_imm(Vinserti128, at, &[low, high], 1),
            [(low, _), (high, half)] => self.emit_imm(Vperm2i128, at, &[low, high], 0x21 | (half as u8) << 4),
        }
    }

    pub(super) fn with_upper_half_clear(&mut self, x: Reg) -> Reg {
        self.op_to(RegKind::Vector256, Vmovaps, Shape::V128, &[x], Extra::None)
    }

    pub(super) fn join_halves(&mut self, low: Reg, high: Reg) -> Reg {
        self.pick_halves([(low, 0), (high, 0)])
    }

    /// A register that starts with the bytes of `x` from `offset` to the end of their half.
    pub(super) fn bytes_from(&mut self, x: Reg, offset: u32) -> Reg {
        let (half, at) = (self.half_of(x, offset as usize / 16), Lanes::covering(8, 128));
        match offset % 16 {
            0 => half,
            8 => self.emit(Vunpckhpd, at, &[half, half]),
            bytes => self.emit_imm(Vpsrldq, at, &[half], bytes as u8),
        }
    }
}
