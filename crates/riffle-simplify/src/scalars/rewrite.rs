//! Rewrites the accesses of objects as reads and writes of their slots.

use riffle_ir::analysis::Dominators;
use riffle_ir::ssa::Ssa;
use riffle_ir::{Align, Block, Builder, Constant, Context, Flags, Function, Inst, Op, Type, Value};
use smallvec::SmallVec;

use super::slots::Slot;
use super::{Objects, Pointer, pieces};

/// A slot's number, a block, and its value there.
type Record = (usize, Block, Value);

struct Rewriter<'a> {
    b: Builder<'a>,
    cx: &'a Context,
    objects: &'a Objects,
    slots: &'a [Slot],
    /// For each slot, the last block to read or write it, and its value there.
    latest: Vec<Option<(Block, Value)>>,
    writes: Vec<Record>,
    /// Reads of what a slot held on entry to a block, each with the value that stands in for it.
    reads: Vec<Record>,
}

pub(super) fn run(func: &mut Function, cx: &Context, dominators: &Dominators, objects: &Objects, slots: &[Slot]) {
    let b = Builder::new(func, func.entry());
    let mut rewriter =
        Rewriter { b, cx, objects, slots, latest: vec![None; slots.len()], writes: Vec::new(), reads: Vec::new() };
    let mut insts = Vec::new();
    for &block in dominators.preorder() {
        rewriter.b.block = block;
        insts.append(&mut rewriter.b.func[block].insts);
        for value in insts.drain(..) {
            if rewriter.rewrite(value).is_none() {
                rewriter.b.func[block].insts.push(value);
            }
        }
    }
    let Rewriter { mut writes, mut reads, .. } = rewriter;
    if !reads.is_empty() {
        writes.sort_by_key(|&(slot, ..)| slot);
        reads.sort_by_key(|&(slot, ..)| slot);
        let mut ssa = Ssa::new(func, dominators);
        for reads in reads.chunk_by(|a, b| a.0 == b.0) {
            let slot = reads[0].0;
            let own =
                writes[writes.partition_point(|write| write.0 < slot)..].iter().take_while(|write| write.0 == slot);
            ssa.begin(slots[slot].ty, own.map(|&(_, block, value)| (block, value)));
            for &(_, block, stand_in) in reads {
                let value = ssa.read(func, block, false);
                func.replace(stand_in, value);
            }
        }
    }
    func.compact();
}

impl Rewriter<'_> {
    fn pointer(&self, value: Value) -> Option<Pointer> {
        self.objects.pointers[value].filter(|pointer| !self.objects.list[pointer.object as usize].escapes)
    }

    /// `None` if the instruction stays as it is.
    fn rewrite(&mut self, value: Value) -> Option<()> {
        let inst = &self.b.func[value];
        let (op, ty, &first) = (inst.op, inst.ty, inst.args.first()?);
        self.b.location = inst.location;
        match op {
            Op::Alloca(_) | Op::PtrAdd(_) => _ = self.pointer(value)?,
            Op::LifetimeEnd => _ = self.pointer(first)?,
            Op::LifetimeStart => {
                for slot in self.objects.list[self.pointer(first)?.object as usize].slots.clone() {
                    let undef = self.b.func.intern(self.slots[slot].ty, Constant::Undef);
                    self.set(slot, undef);
                }
            }
            Op::Load(_) => {
                let loaded = self.load(self.pointer(first)?, ty, inst.flags.contains(Flags::BYTEWISE));
                self.b.func.replace(value, loaded);
                return Some(());
            }
            Op::Store(_) => self.store(self.pointer(inst.args[1])?, first),
            Op::MemSet(_) => {
                let (to, byte, length) =
                    (self.pointer(first)?, self.b.func.bits(inst.args[1])?, self.b.func.bits(inst.args[2])?);
                for (offset, ty) in self.pieces(to, length as u32) {
                    let bytes = self.b.int(Type::I8.vector(ty.bytes()), byte as i128);
                    let filled = pieces::convert(&mut self.b, bytes, ty);
                    self.store(to.at(offset), filled);
                }
            }
            Op::MemCopy(align) | Op::MemMove(align) => {
                self.copy(first, inst.args[1], self.b.func.bits(inst.args[2])? as u32, align)?
            }
            _ => return None,
        }
        self.b.func.remove(value);
        Some(())
    }

    fn copy(&mut self, destination: Value, source: Value, length: u32, align: Align) -> Option<()> {
        let (to, from) = (self.pointer(destination), self.pointer(source));
        let mut loaded = SmallVec::<[(u32, Value); 8]>::new();
        for (offset, ty) in self.pieces(to.or(from)?, length) {
            let is_bytewise = to
                .is_none_or(|to| self.overlapping(to.at(offset), ty.bytes()).any(|slot| self.slots[slot].is_bytewise));
            let value = match from {
                Some(from) => self.load(from.at(offset), ty, is_bytewise),
                None => {
                    let address = self.b.offset(source, offset.into());
                    let flags = if is_bytewise { Flags::BYTEWISE } else { Flags::empty() };
                    self.b.load_flagged(ty, address, align.at_offset(offset.into()), flags)
                }
            };
            loaded.push((offset, value));
        }
        for (offset, value) in loaded {
            match to {
                Some(to) => self.store(to.at(offset), value),
                None => {
                    let address = self.b.offset(destination, offset.into());
                    self.b.store(value, address, align.at_offset(offset.into()));
                }
            }
        }
        Some(())
    }

    /// An object's first slot, if an access is of just that, as those of plain variables are.
    fn whole_slot(&self, pointer: Pointer, ty: Type) -> Option<usize> {
        let own = &self.objects.list[pointer.object as usize].slots;
        let is_whole = |slot: &Slot| (slot.start, slot.ty) == (pointer.offset as u32, ty);
        (!own.is_empty() && is_whole(&self.slots[own.start])).then_some(own.start)
    }

    /// The slots that overlap some bytes.
    fn overlapping(&self, pointer: Pointer, length: u32) -> std::ops::Range<usize> {
        let (all, start) = (self.objects.list[pointer.object as usize].slots.clone(), pointer.offset as u32);
        let own = &self.slots[all.clone()];
        let first = all.start + own.partition_point(|slot| slot.end() <= start);
        first..if length == 0 { first } else { all.start + own.partition_point(|slot| slot.start < start + length) }
    }

    /// Where the part of a slot that lies within some bytes starts in the object, and a type for it.
    fn piece(&self, slot: usize, pointer: Pointer, length: u32) -> (u32, Type) {
        let slot = self.slots[slot];
        let (start, end) = (slot.start.max(pointer.offset as u32), slot.end().min(pointer.offset as u32 + length));
        (start, if end - start == slot.ty.bytes() { slot.ty } else { pieces::raw_type(end - start) })
    }

    /// Some bytes as the pieces of slots that they are, with their offsets from `pointer`.
    fn pieces(&self, pointer: Pointer, length: u32) -> SmallVec<[(u32, Type); 8]> {
        let pieces = self.overlapping(pointer, length).map(|slot| self.piece(slot, pointer, length));
        pieces.map(|(start, ty)| (start - pointer.offset as u32, ty)).collect()
    }

    fn members(&self, ty: Type) -> Vec<(u32, Type, u32)> {
        let count = if self.cx.types.size(ty) == 0 { 0 } else { self.cx.types.member_count(ty) };
        (0..count)
            .filter_map(|index| {
                self.cx.types.member(ty, index).map(|(member, offset)| (index as u32, member, offset as u32))
            })
            .collect()
    }

    /// `is_bytewise` has the meaning of `Flags::BYTEWISE`.
    fn load(&mut self, pointer: Pointer, ty: Type, is_bytewise: bool) -> Value {
        if let Some(slot) = self.whole_slot(pointer, ty) {
            return self.get(slot);
        }
        if ty.is_aggregate() {
            let empty = self.b.func.intern(ty, Constant::Undef);
            return self.members(ty).into_iter().fold(empty, |whole, (index, member, offset)| {
                let member = self.load(pointer.at(offset), member, is_bytewise);
                self.b.push(Op::InsertValue(index), ty, &[whole, member])
            });
        }
        let mut whole = None;
        for slot in self.overlapping(pointer, ty.bytes()) {
            let ((start, part), mut contents) = (self.piece(slot, pointer, ty.bytes()), self.get(slot));
            let within = start - self.slots[slot].start;
            let (held, lane) = (self.slots[slot].ty, ty.lane().bytes());
            let keeps_lanes_apart =
                !held.is_vector() || [held.lane().bytes(), within].iter().all(|bytes| bytes.is_multiple_of(lane));
            if is_bytewise && !(part.bytes() == ty.bytes() && keeps_lanes_apart) {
                contents = self.b.unary(Op::Freeze, contents);
            }
            if part.bytes() == ty.bytes() {
                return pieces::extract(&mut self.b, contents, within, ty);
            }
            let part = pieces::extract(&mut self.b, contents, within, part);
            let rest =
                whole.unwrap_or_else(|| self.b.int(if ty.is_vector() { ty } else { pieces::raw_type(ty.bytes()) }, 0));
            whole = Some(pieces::insert(&mut self.b, rest, start - pointer.offset as u32, part));
        }
        match whole {
            Some(whole) => pieces::convert(&mut self.b, whole, ty),
            None => self.b.func.intern(ty, Constant::Undef),
        }
    }

    fn store(&mut self, pointer: Pointer, value: Value) {
        let ty = self.b.ty(value);
        if let Some(slot) = self.whole_slot(pointer, ty) {
            return self.set(slot, value);
        }
        if ty.is_aggregate() {
            for (index, member, offset) in self.members(ty) {
                let member = self.b.push(Op::ExtractValue(index), member, &[value]);
                self.store(pointer.at(offset), member);
            }
            return;
        }
        for slot in self.overlapping(pointer, ty.bytes()) {
            let (start, part) = self.piece(slot, pointer, ty.bytes());
            let contents = if part == self.slots[slot].ty {
                pieces::extract(&mut self.b, value, start - pointer.offset as u32, part)
            } else {
                let part = if part.bytes() == ty.bytes() {
                    value
                } else {
                    pieces::extract(&mut self.b, value, start - pointer.offset as u32, part)
                };
                let old = self.get(slot);
                pieces::overwrite(&mut self.b, old, start - self.slots[slot].start, part)
            };
            self.set(slot, contents);
        }
    }

    fn get(&mut self, slot: usize) -> Value {
        let block = self.b.block;
        if let Some((_, value)) = self.latest[slot].filter(|&(home, _)| home == block) {
            return value;
        }
        if block == self.b.func.entry() {
            return self.b.func.intern(self.slots[slot].ty, Constant::Undef);
        }
        let stand_in = self.b.func.values.push(Inst::new(Op::Nop, self.slots[slot].ty, &[]));
        self.reads.push((slot, block, stand_in));
        self.latest[slot] = Some((block, stand_in));
        stand_in
    }

    fn set(&mut self, slot: usize, value: Value) {
        self.latest[slot] = Some((self.b.block, value));
        if self.b.func.layout.len() > 1 {
            self.writes.push((slot, self.b.block, value));
        }
    }
}

impl Pointer {
    fn at(self, bytes: u32) -> Pointer {
        Pointer { offset: self.offset + bytes as i32, ..self }
    }
}
