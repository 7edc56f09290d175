//! The instructions that touch memory.

use riffle_ir::{Align, Flags, Function, Inst, NanRule, Op, RmwOp, Type};

use crate::datum::{self, Byte};
use crate::memory::Region;
use crate::pure::map_lanes;
use crate::{Cause, Datum, Machine, Outcome, require};

fn aligned(address: u64, align: Align) -> Outcome<u64> {
    require(address.is_multiple_of(align.bytes()), "a misaligned access").map(|()| address)
}

impl Machine<'_> {
    pub(crate) fn load_value(&self, ty: Type, address: u64) -> Outcome<Datum> {
        let bytes = self.memory.read(address, self.cx.types.store_size(ty))?;
        Ok(Datum::decode(ty, &self.cx.types, bytes))
    }

    /// Freezes the poison bytes of each lane that has others too.
    fn load_bytewise(&self, ty: Type, address: u64) -> Outcome<Datum> {
        let mut bytes = self.memory.read(address, self.cx.types.store_size(ty))?.to_vec();
        for lane in bytes.chunks_mut(ty.lane().bytes() as usize) {
            if lane.iter().any(|byte| byte.poison != u8::MAX) {
                lane.iter_mut().for_each(|byte| {
                    *byte = Byte::new(byte.bits & !byte.poison | self.options.arbitrary & byte.poison)
                });
            }
        }
        Ok(Datum::decode(ty, &self.cx.types, &bytes))
    }

    pub(crate) fn store_value(&mut self, ty: Type, address: u64, value: &Datum) -> Outcome<()> {
        let bytes = self.memory.write(address, self.cx.types.store_size(ty))?;
        value.encode(ty, &self.cx.types, bytes);
        if self.options.arbitrary != 0 {
            for (leaf, offset) in self.cx.types.leaves(ty).filter(|(leaf, _)| !leaf.bits().is_multiple_of(8)) {
                bytes[offset as usize + leaf.bits() as usize / 8].bits |=
                    self.options.arbitrary & u8::MAX << (leaf.bits() % 8);
            }
        }
        Ok(())
    }

    pub(crate) fn copy(&mut self, to: u64, from: u64, size: u64, may_overlap: bool) -> Outcome<()> {
        require(may_overlap || to == from || to.abs_diff(from) >= size, "a memcpy between overlapping ranges")?;
        let bytes = self.memory.read(from, size)?.to_vec();
        self.memory.write(to, size)?.copy_from_slice(&bytes);
        self.spend(size / 8)
    }

    pub(crate) fn fill(&mut self, to: u64, value: &Datum, size: u64) -> Outcome<()> {
        self.memory.write(to, size)?.fill(value.bits(0).map_or(Byte::POISON, |bits| Byte::new(bits as u8)));
        self.spend(size / 8)
    }

    /// Runs an instruction that is neither pure, a call nor a terminator. `varargs` points at the frame's own.
    pub(crate) fn access(&mut self, func: &Function, inst: &Inst, args: &[&Datum], varargs: u64) -> Outcome<Datum> {
        let word = |index: usize| args[index].word(0);
        let ty_of = |index: usize| func.ty(inst.args[index]);
        // The address of each lane that the mask enables.
        let enabled = |vector: Type, pointer: usize, align| {
            let is_scattered = ty_of(pointer).is_vector();
            (0..vector.lanes() as usize).map(move |lane| {
                if args[pointer + 1].word(lane)? == 0 {
                    return Ok(None);
                }
                let step = if is_scattered { 0 } else { lane as u64 * u64::from(vector.lane().bytes()) };
                Ok(Some(aligned(args[pointer].word(lane)?, align)?.wrapping_add(step)))
            })
        };
        match inst.op {
            Op::Alloca(align) => {
                self.spend(word(0)?.min(self.options.memory) / 8)?;
                return self.memory.allocate(Region::Stack, word(0)?, align, self.options.arbitrary).map(Datum::scalar);
            }
            Op::Load(access) if inst.flags.contains(Flags::BYTEWISE) => {
                return self.load_bytewise(inst.ty, aligned(word(0)?, access.align)?);
            }
            Op::Load(access) => return self.load_value(inst.ty, aligned(word(0)?, access.align)?),
            Op::Store(access) => self.store_value(ty_of(0), aligned(word(1)?, access.align)?, args[0])?,
            Op::GranuleLoad => return self.load_granule(inst.ty, word(0)?),
            Op::MaskedLoad(align) | Op::Gather(align) => {
                let lanes = enabled(inst.ty, 0, align).zip(&args[2].0).map(|(address, other)| match address? {
                    Some(address) => Ok(self.load_value(inst.ty.lane(), address)?.lane(0).clone()),
                    None => Ok(other.clone()),
                });
                return lanes.collect();
            }
            Op::MaskedStore(align) | Op::Scatter(align) => {
                for (address, lane) in enabled(ty_of(0), 1, align).zip(&args[0].0) {
                    if let Some(address) = address? {
                        self.store_value(ty_of(0).lane(), address, &Datum::from_iter([lane.clone()]))?;
                    }
                }
            }
            Op::MemCopy(_) | Op::MemMove(_) | Op::MemSet(_) if word(2)? == 0 => {}
            Op::MemCopy(align) | Op::MemMove(align) => {
                let may_overlap = matches!(inst.op, Op::MemMove(_));
                self.copy(aligned(word(0)?, align)?, aligned(word(1)?, align)?, word(2)?, may_overlap)?;
            }
            Op::MemSet(align) => self.fill(aligned(word(0)?, align)?, args[1], word(2)?)?,
            Op::AtomicRmw(op, access) => {
                let old = self.load_value(inst.ty, aligned(word(0)?, access.align)?)?;
                self.store_value(inst.ty, word(0)?, &self.updated(op, inst.ty, &old, args[1])?)?;
                return Ok(old);
            }
            Op::CmpXchg(access, _) => {
                let mut old = self.load_value(ty_of(1), aligned(word(0)?, access.align)?)?;
                old.word(0).and(word(1))?;
                let is_equal = old == *args[1];
                if is_equal {
                    self.store_value(ty_of(1), word(0)?, args[2])?;
                }
                old.0.push(Some(is_equal.into()));
                return Ok(old);
            }
            Op::LifetimeStart | Op::LifetimeEnd => {
                if let Some(variable) = args[0].bits(0).and_then(|start| self.memory.allocation(start as u64)) {
                    variable.writable = inst.op == Op::LifetimeStart;
                    variable.bytes.fill(if variable.writable {
                        Byte::new(self.options.arbitrary)
                    } else {
                        Byte::POISON
                    });
                    let size = variable.bytes.len() as u64;
                    self.spend(size / 8)?;
                }
            }
            Op::StackSave => return Ok(Datum::scalar(self.memory.stack_mark())),
            Op::StackRestore => self.memory.release_stack(word(0)?),
            Op::VaStart => self.start_list(word(0)?, varargs)?,
            Op::VaCopy => self.copy_list(word(0)?, word(1)?)?,
            Op::VaArg => return self.next_in_list(word(0)?, inst.ty),
            Op::Assume => require(word(0)? == 1, "an assumption that is false")?,
            Op::Trap => return Err(Cause::Trap),
            Op::Fence(_) | Op::VaEnd | Op::Prefetch | Op::Keep => {}
            op => return Err(Cause::Unsupported(format!("{op:?}"))),
        }
        Ok(Datum::default())
    }

    fn load_granule(&self, ty: Type, address: u64) -> Outcome<Datum> {
        let granule = u64::from(ty.bytes());
        let bytes: Vec<_> = (0..granule)
            .map(|index| self.memory.peek(address.wrapping_add(index), 1).ok().map(|byte| byte[0]))
            .collect();
        let boundary = granule - address % granule;
        for mut part in [0..boundary, boundary..granule].into_iter().filter(|part| !part.is_empty()) {
            let readable = part.find(|&index| bytes[index as usize].is_some());
            self.memory.read(address + readable.ok_or(Cause::Undefined("a granule load with no readable byte"))?, 1)?;
        }
        let bytes: Vec<_> = bytes.iter().map(|byte| byte.unwrap_or(Byte::new(self.options.arbitrary))).collect();
        Ok(datum::decode(ty, &bytes).collect())
    }

    /// What an atomic update stores.
    fn updated(&self, op: RmwOp, ty: Type, old: &Datum, operand: &Datum) -> Outcome<Datum> {
        let apply = |op, a, b| map_lanes(op, Flags::empty(), ty, ty, &[a, b]);
        let op = match op {
            RmwOp::Xchg => return Ok(operand.clone()),
            RmwOp::Nand => return apply(Op::Xor, &apply(Op::And, old, operand)?, &Datum::of(ty, [-1])),
            RmwOp::Add => Op::Add,
            RmwOp::Sub => Op::Sub,
            RmwOp::And => Op::And,
            RmwOp::Or => Op::Or,
            RmwOp::Xor => Op::Xor,
            RmwOp::Min(sign) => Op::Min(sign),
            RmwOp::Max(sign) => Op::Max(sign),
            RmwOp::FAdd => Op::FAdd,
            RmwOp::FSub => Op::FSub,
            RmwOp::FMin => Op::FMin(NanRule::Number),
            RmwOp::FMax => Op::FMax(NanRule::Number),
        };
        Ok(self.with_chosen_floats(ty, Flags::empty(), apply(self.with_chosen_rule(op), old, operand)?))
    }
}
