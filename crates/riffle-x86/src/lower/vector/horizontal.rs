//! The instructions that do a permute's work with their arithmetic: sums of neighbours, and sums that alternate with
//! differences.

use riffle_codegen::lower::FusedProduct;
use riffle_ir::{Flags, Op, Type, Value};
use smallvec::SmallVec;

use super::{Avx, Lanes, Layout};
use crate::lower::Parts;
use crate::mir::Opcode::*;
use crate::shuffle::{Byte, ByteMap};

/// A lane of a vector.
type Lane = (Value, usize);

impl Avx<'_, '_> {
    /// A sum or difference of two shuffles that pick neighbouring lanes.
    pub(super) fn join_shuffled_neighbours(&mut self, value: Value) -> Option<Parts> {
        let (func, inst) = (self.func, &self.func[value]);
        let &[first, second] = &inst.args[..] else { return None };
        // Two permutes of wider lanes take no longer.
        if !self.is_foldable(first) || !self.is_foldable(second) || self.in_loop() && inst.ty.lane_bits() > 16 {
            return None;
        }
        let (first, second) = (func.shuffle(first)?, func.shuffle(second)?);
        let pair = |lane: usize| {
            let [first, second] = [&first, &second].map(|&(a, b, mask)| {
                let (read, lanes) = (usize::try_from(mask[lane]).ok()?, func.ty(a).lanes() as usize);
                Some(([a, b][read / lanes], read % lanes))
            });
            Some([first?, second?])
        };
        let pairs: SmallVec<[_; 16]> = (0..inst.ty.lanes() as usize).map(pair).collect();
        self.join_neighbours(inst.op, inst.flags, inst.ty, &pairs)
    }

    /// A vector whose scalars are each the sum, or each the difference, of two neighbouring lanes.
    pub(super) fn join_extracted_neighbours(&mut self, ty: Type, scalars: &[Option<Value>]) -> Option<Parts> {
        let func = self.func;
        let op = func[scalars.iter().flatten().nth(1).copied()?].op;
        let lane = |scalar: Value| {
            let [vector, index] = func.matches(scalar, Op::ExtractElement)?;
            Some((vector, func.bits(index).filter(|&index| index < func.ty(vector).lanes().into())? as usize))
        };
        let pair = |scalar: &Option<Value>| {
            let Some(scalar) = *scalar else { return Some(None) };
            let [a, b] = if ty.is_int() { self.folded(scalar, op) } else { self.folded_float(scalar, op) }?;
            Some(Some([lane(a)?, lane(b)?]))
        };
        let pairs: SmallVec<[_; 16]> = scalars.iter().map(pair).collect::<Option<_>>()?;
        self.join_neighbours(op, Flags::empty(), ty, &pairs)
    }

    /// One horizontal instruction on up to two registers, and a permute if its results are wanted elsewhere.
    fn join_neighbours(&mut self, op: Op, flags: Flags, ty: Type, pairs: &[Option<[Lane; 2]>]) -> Option<Parts> {
        let instruction = match (op, ty.lane()) {
            _ if flags.contains(Flags::STRICT) || ty.bits() > 256 => return None,
            (Op::Add, Type::I16) => Vphaddw,
            (Op::Add, Type::I32) => Vphaddd,
            (Op::Sub, Type::I16) => Vphsubw,
            (Op::Sub, Type::I32) => Vphsubd,
            (Op::FAdd, Type::F32) => Vhaddps,
            (Op::FAdd, Type::F64) => Vhaddpd,
            (Op::FSub, Type::F32) => Vhsubps,
            (Op::FSub, Type::F64) => Vhsubpd,
            _ => return None,
        };
        let (size, per_half) = (ty.lane_bits() as usize / 8, 128 / ty.lane_bits() as usize);
        let (mut sources, mut reads) = (SmallVec::<[Value; 2]>::new(), SmallVec::<[_; 16]>::new());
        for (lane, mut pair) in pairs.iter().enumerate().filter_map(|(lane, pair)| Some((lane, (*pair)?))) {
            if op.is_commutative() {
                pair.sort_unstable();
            }
            let [(source, even), odd] = pair;
            if even % 2 == 1 || odd != (source, even + 1) || self.func.ty(source).bits() > 256 {
                return None;
            }
            if !sources.contains(&source) {
                sources.push(source);
            }
            reads.push((lane, source, even));
        }
        if sources.len() > 2 || reads.len() < 2 {
            return None;
        }
        // The first operand's sums fill the low quarter of each half.
        let side_of = |lane: usize| 2 * (lane % per_half) / per_half;
        if side_of(reads[0].0) == 1 {
            sources.reverse();
        }
        let mut goal = ByteMap::ANY;
        for &(lane, source, even) in &reads {
            let side = if sources.len() == 1 { side_of(lane) } else { usize::from(source == sources[1]) };
            let place = even / per_half * per_half + (side * per_half + even % per_half) / 2;
            (0..size).for_each(|byte| goal.0[lane * size + byte] = Byte::of(0, place * size + byte));
        }
        let is_wide = reads.iter().any(|&(_, _, even)| even >= per_half);
        let uses = [sources[0], sources[sources.len() - 1]].map(|source| self.reg(source));
        let joined = self.emit(instruction, Lanes::covering(ty.lane_bits(), if is_wide { 256 } else { 128 }), &uses);
        Some(self.permute_bytes(&[joined], &[goal]))
    }

    /// A shuffle that takes its even lanes from a difference and its odd lanes from the sum of the same floats. With a
    /// fused product they may also be the other way round.
    pub(super) fn alternate_signs(&mut self, value: Value) -> Option<Parts> {
        let (func, ty) = (self.func, self.func.ty(value));
        let (a, b, mask) = func.shuffle(value)?;
        let takes_in_turn = |sides: [usize; 2]| {
            mask.iter()
                .enumerate()
                .all(|(lane, &read)| read < 0 || read as usize == lane + sides[lane % 2] * mask.len())
        };
        let is_candidate = matches!(ty.lane(), Type::F32 | Type::F64) && func.ty(a) == ty;
        if !is_candidate
            || [a, b].iter().any(|&side| !self.is_foldable(side) || func[side].flags.contains(Flags::STRICT))
        {
            return None;
        }
        let [even, odd] = [[0, 1], [1, 0]].into_iter().find(|&sides| takes_in_turn(sides))?.map(|side| [a, b][side]);
        let are_same = |x: &[Value], y: &[Value]| x == y || x == [y[1], y[0]];
        let (ops, operands): (_, SmallVec<[Value; 3]>) = match [even, odd].map(|side| self.fused_product(side)) {
            [Some(FusedProduct { operands: x, negated: [false, subtracts] }), Some(other)]
                if other.negated == [false, !subtracts]
                    && are_same(&x[..2], &other.operands[..2])
                    && x[2] == other.operands[2] =>
            {
                let ops = if subtracts { [Vfmaddsub231ps, Vfmaddsub231pd] } else { [Vfmsubadd231ps, Vfmsubadd231pd] };
                (ops, SmallVec::from_buf([x[2], x[0], x[1]]))
            }
            _ => {
                let (difference, sum) = (func.matches::<2>(even, Op::FSub)?, func.matches::<2>(odd, Op::FAdd)?);
                if !are_same(&difference, &sum) {
                    return None;
                }
                ([Vaddsubps, Vaddsubpd], SmallVec::from_slice(&difference))
            }
        };
        let (layout, op) = (Layout::of(ty), ops[usize::from(ty.lane_bits() == 64)]);
        let operands: SmallVec<[Parts; 3]> = operands.iter().map(|&operand| self.parts(operand)).collect();
        let part = |part: usize| {
            self.emit(op, Lanes::of(layout, part), &operands.iter().map(|parts| parts[part]).collect::<Parts>())
        };
        Some((0..layout.parts()).map(part).collect())
    }
}
