//! Vector constants: zeros, ones, or a whole register of read-only data, which any user can read from memory itself.

use riffle_codegen::lower::vector::ones;
use riffle_ir::{Constant, Sign, Type};
use smallvec::SmallVec;

use super::spacing::Form;
use super::{Avx, Lanes};
use crate::lower::Parts;
use crate::mir::Opcode::*;
use crate::mir::{Address, Base, Extra, Reg, Symbol};

pub(super) type LaneValues = SmallVec<[u64; 32]>;

/// The fewest first lanes whose repetition agrees with all that are known.
fn shortest_pattern(mut lanes: SmallVec<[Option<u64>; 32]>) -> SmallVec<[Option<u64>; 32]> {
    while lanes.len() > 1 {
        let (low, high) = lanes.split_at(lanes.len() / 2);
        if low.iter().zip(high).any(|(low, high)| low.zip(*high).is_some_and(|(low, high)| low != high)) {
            break;
        }
        lanes = low.iter().zip(high).map(|(low, high)| low.or(*high)).collect();
    }
    lanes
}

impl Avx<'_, '_> {
    /// A constant in some form. Its lanes are truncated if the stride is less than their width.
    pub(super) fn spaced_constant(&mut self, ty: Type, constant: &Constant, form: Form) -> Parts {
        let (layout, per_half) = (form.layout(ty), (128 / form.stride) as usize);
        let extend = |bits: u128| if form.sign == Some(Sign::Signed) { ty.signed(bits) as u64 } else { bits as u64 };
        let part = |part: usize| {
            let (at, used) = (Lanes::of(layout, part), layout.lanes_in(part) as usize);
            if let Some(bits) = constant.bits() {
                return self.splat_constant(at, extend(bits));
            }
            let element =
                |lane: usize| constant.element(form.chunk_in(part, lane / per_half) * per_half + lane % per_half);
            // An `undef` lane may have any value, but must still be extended. Beside a known lane it copies that.
            let is_open = (0..used).all(|lane| element(lane).is_undefined());
            if is_open && form.sign.is_some() && (0..used).any(|lane| element(lane) == Constant::Undef) {
                return self.zeros(at);
            }
            let mut reg = self.constant_of_lanes(at, (0..used).map(|lane| element(lane).bits().map(extend)));
            for lane in (0..used).filter(|&lane| element(lane).bits().is_none() && !element(lane).is_undefined()) {
                let address = self.constant_word(&element(lane), 0);
                reg = self.put_lane(at, reg, lane as u8, address);
            }
            reg
        };
        (0..layout.parts()).map(part).collect()
    }

    /// A register with these first lanes. Those left open continue the shortest pattern that the others allow.
    pub(super) fn constant_of_lanes(&mut self, at: Lanes, lanes: impl Iterator<Item = Option<u64>>) -> Reg {
        let lanes = lanes.map(|lane| Some(lane? & ones(at.bits))).chain(std::iter::repeat(None));
        let pattern = shortest_pattern(lanes.take(at.count()).collect());
        if *pattern == [None] {
            return self.undef(at.shape().kind());
        }
        let bytes = |lane: &Option<u64>| lane.unwrap_or(0).to_le_bytes().into_iter().take(at.bits as usize / 8);
        let bytes: SmallVec<[u8; 32]> = pattern.iter().cycle().take(at.count()).flat_map(bytes).collect();
        self.constant_bytes(&bytes)
    }

    pub(super) fn splat_constant(&mut self, at: Lanes, lane: u64) -> Reg {
        let word = ((lane & ones(at.bits)) * (u64::MAX / ones(at.bits))).to_le_bytes();
        self.constant_bytes(&[word; 4].as_flattened()[..at.width as usize / 8])
    }

    pub(super) fn zeros(&mut self, at: Lanes) -> Reg {
        self.op(Zero, at.shape(), &[])
    }

    /// A register with these 16 or 32 bytes.
    pub(super) fn constant_bytes(&mut self, bytes: &[u8]) -> Reg {
        let shape = Lanes::covering(8, 8 * bytes.len() as u32).shape();
        for (byte, op) in [(0, Zero), (u8::MAX, Ones)] {
            if bytes.iter().all(|&own| own == byte) {
                return self.op(op, shape, &[]);
            }
        }
        self.pool_constant(bytes)
    }

    /// The bytes of a register that holds a vector constant.
    fn known_bytes(&self, reg: Reg) -> Option<&[u8]> {
        let inst = self.def(reg)?;
        let size = inst.shape.bytes() as usize;
        match (inst.op, inst.extra) {
            _ if size < 16 => None,
            (Zero, _) => Some(&[0; 32][..size]),
            (Ones, _) => Some(&[u8::MAX; 32][..size]),
            (Vmovups, Extra::Mem(Address { base: Base::Symbol(Symbol::Constant(id)), offset: 0, scale: 0 })) => {
                self.mir.constants[id].get(..size)
            }
            _ => None,
        }
    }

    pub(super) fn is_constant(&self, reg: Reg) -> bool {
        self.known_bytes(reg).is_some()
    }

    /// Two operands that commute, with a constant second.
    pub(super) fn constant_last(&self, a: Reg, b: Reg) -> (Reg, Reg) {
        if self.is_constant(a) { (b, a) } else { (a, b) }
    }

    pub(super) fn is_zero(&self, reg: Reg) -> bool {
        self.def(reg).is_some_and(|inst| inst.op == Zero)
    }

    pub(super) fn is_all_ones(&self, reg: Reg, at: Lanes) -> bool {
        self.def(reg).is_some_and(|inst| inst.op == Ones && inst.shape.bits() >= at.width)
    }

    pub(super) fn constant_lanes(&self, reg: Reg, at: Lanes) -> Option<LaneValues> {
        let lanes = self.known_bytes(reg)?.get(..at.width as usize / 8)?.chunks(at.bits as usize / 8);
        Some(lanes.map(|bytes| bytes.iter().rfold(0, |lane, &byte| lane << 8 | u64::from(byte))).collect())
    }

    /// The constant that is in every lane of `reg`.
    pub(super) fn splat_value(&self, reg: Reg, at: Lanes) -> Option<u64> {
        let (bytes, size) = (self.known_bytes(reg)?.get(..at.width as usize / 8)?, at.bits as usize / 8);
        (bytes[size..] == bytes[..bytes.len() - size])
            .then(|| bytes[..size].iter().rfold(0, |lane, &byte| lane << 8 | u64::from(byte)))
    }

    /// If the registers are constants, the constant whose lanes are `change` of theirs.
    pub(super) fn fold<const N: usize>(
        &mut self,
        at: Lanes,
        regs: [Reg; N],
        change: impl Fn([u64; N]) -> u64,
    ) -> Option<Reg> {
        if !regs.iter().all(|&reg| self.is_constant(reg)) {
            return None;
        }
        let lanes = regs.iter().map(|&reg| self.constant_lanes(reg, at)).collect::<Option<SmallVec<[_; 2]>>>()?;
        let lane = |lane: usize| Some(change(std::array::from_fn(|index| lanes[index][lane])));
        Some(self.constant_of_lanes(at, (0..at.count()).map(lane)))
    }
}
