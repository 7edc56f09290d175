//! `memcpy`, `memmove` and `memset`. A short one of known length becomes the widest accesses that cover it, of which
//! the last may overlap the one before.

use riffle_ir::{Attr, Flags, Op, Type, Value};
use smallvec::SmallVec;

use super::{Lower, Place};
use crate::isa::Shape as _;
use crate::lower::Select;
use crate::mir::{Reg, RegClass};

/// The longest copy, move and fill that is done in line.
const MAX_COPY: u64 = 256;
const MAX_MOVE: u64 = 128;
const MAX_FILL: u64 = 512;
/// A copy loads this many pieces before it stores them, so that they can pair up.
const PIECES_IN_FLIGHT: usize = 4;

/// Offsets and sizes.
type Pieces = SmallVec<[(i64, u32); 16]>;

impl<I: Select> Lower<'_, I> {
    fn pieces(&self, length: u64) -> Pieces {
        let widest = if self.func.signature.attrs.has(Attr::NOIMPLICITFLOAT) {
            8
        } else {
            I::REGISTERS.widest_vector.bytes().into()
        };
        let may_overlap = self.current.is_none_or(|current| !self.func[current].flags.contains(Flags::VOLATILE));
        let (mut pieces, mut offset) = (Pieces::new(), 0);
        while offset < length {
            let left = length - offset;
            let overlaps = may_overlap && left < widest && left.next_power_of_two() <= length;
            let size = if overlaps { left.next_power_of_two() } else { widest.min(1 << left.ilog2()) };
            pieces.push((offset.min(length - size) as i64, size as u32));
            offset += size;
        }
        pieces
    }

    fn store_piece(&mut self, size: u32, reg: Reg, place: Place) {
        if reg.class() == RegClass::Int {
            I::store_int(self, size, reg, place);
        } else {
            I::store(self, I::Shape::scalar(8 * size), reg, place);
        }
    }

    fn copy_pieces(&mut self, mut to: Place, mut from: Place, length: u64, in_flight: usize) {
        let pieces = self.pieces(length);
        if pieces.len() > 1 {
            (to, from) = (I::shared_place(self, to), I::shared_place(self, from));
        }
        for group in pieces.chunks(in_flight) {
            let load = |&(offset, size): &(i64, u32)| match size {
                16.. => I::load(self, I::Shape::scalar(8 * size), from.at(offset)),
                _ => I::load_int(self, size, from.at(offset)),
            };
            let loaded: SmallVec<[Reg; 8]> = group.iter().map(load).collect();
            for (&(offset, size), reg) in group.iter().zip(loaded) {
                self.store_piece(size, reg, to.at(offset));
            }
        }
    }

    /// Copies between places that do not overlap.
    pub fn copy_bytes(&mut self, to: Place, from: Place, length: u64) {
        if length <= MAX_COPY {
            return self.copy_pieces(to, from, length, PIECES_IN_FLIGHT);
        }
        let args = [self.place_reg(to), self.place_reg(from), self.int_constant(length)];
        self.call_runtime("memcpy", &Self::word_arguments(args), Type::VOID);
    }

    pub fn lower_copy(&mut self, value: Value) {
        let inst = &self.func[value];
        let (to, from, is_move) = (inst.args[0], inst.args[1], matches!(inst.op, Op::MemMove(_)));
        match self.func.bits(inst.args[2]) {
            Some(length) if length <= (if is_move { MAX_MOVE } else { MAX_COPY }).into() => {
                let (to, from) = (self.place(to), self.place(from));
                self.copy_pieces(to, from, length as u64, if is_move { usize::MAX } else { PIECES_IN_FLIGHT });
            }
            _ => {
                let args = [self.reg(to), self.reg(from), self.zext(inst.args[2], I::Shape::int(64))];
                self.call_runtime(if is_move { "memmove" } else { "memcpy" }, &Self::word_arguments(args), Type::VOID);
            }
        }
    }

    pub fn lower_fill(&mut self, value: Value) {
        let args = &self.func[value].args;
        let Some(length) = self.func.bits(args[2]).filter(|&length| length <= MAX_FILL.into()) else {
            let args = [self.reg(args[0]), self.reg(args[1]), self.zext(args[2], I::Shape::int(64))];
            self.call_runtime("memset", &Self::word_arguments(args), Type::VOID);
            return;
        };
        let (mut pieces, mut to, byte) = (self.pieces(length as u64), self.place(args[0]), self.func.bits(args[1]));
        if byte == Some(0) && length == 16 {
            pieces = Pieces::from_slice(&[(0, 8), (8, 8)]);
        }
        if pieces.len() > 1 {
            to = I::shared_place(self, to);
        }
        let Some(&(_, widest)) = pieces.first() else { return };
        let pattern = I::fill_pattern(self, args[1], widest);
        for (offset, size) in pieces {
            self.store_piece(size, pattern, to.at(offset));
        }
    }
}
