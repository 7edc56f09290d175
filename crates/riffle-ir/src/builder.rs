//! Appends instructions to a block, before its terminator if it has one. It never folds.

use std::cmp::Ordering;

use crate::{
    Access, Align, Block, Constant, Flags, Function, Inst, IntPredicate, Location, Op, Sign, Type, Value, mask,
};

/// A new block gets room for this many instructions.
const USUAL_BLOCK: usize = 14;

pub struct Builder<'f> {
    pub func: &'f mut Function,
    pub block: Block,
    /// Given to each new instruction.
    pub location: Location,
}

impl<'f> Builder<'f> {
    pub fn new(func: &'f mut Function, block: Block) -> Self {
        Builder { func, block, location: Location::default() }
    }

    pub fn located(self, location: Location) -> Self {
        Builder { location, ..self }
    }

    /// Appends an instruction that exists but is in no block's list.
    #[inline]
    pub fn place(&mut self, value: Value) {
        let terminated = self.func.terminator(self.block).is_some();
        self.append(value);
        if terminated {
            let insts = &mut self.func[self.block].insts;
            let last = insts.len() - 1;
            insts.swap(last - 1, last);
        }
    }

    /// As `place`, in a block that has no terminator yet.
    #[inline]
    pub fn append(&mut self, value: Value) {
        self.func[value].block = self.block.into();
        let insts = &mut self.func[self.block].insts;
        if insts.capacity() == 0 {
            insts.reserve(USUAL_BLOCK);
        }
        insts.push(value);
    }

    /// Appends a new instruction just as it is given, location included.
    #[inline]
    pub fn insert(&mut self, inst: Inst) -> Value {
        let value = self.func.values.push(inst);
        self.place(value);
        value
    }

    #[inline]
    pub fn push(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.push_flagged(op, ty, args, Flags::empty())
    }

    #[inline]
    pub fn push_flagged(&mut self, op: Op, ty: Type, args: &[Value], flags: Flags) -> Value {
        self.insert(Inst { flags, location: self.location, ..Inst::new(op, ty, args) })
    }

    /// Adds a phi after the block's other phis.
    pub fn phi(&mut self, ty: Type, args: &[Value]) -> Value {
        let inst = Inst { block: self.block.into(), location: self.location, ..Inst::new(Op::Phi, ty, args) };
        let phi = self.func.values.push(inst);
        let index = self.func.end_of_phis(self.block);
        self.func[self.block].insts.insert(index, phi);
        phi
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.func.ty(value)
    }

    pub fn int(&mut self, ty: Type, value: i128) -> Value {
        self.func.int(ty, value)
    }

    pub fn unary(&mut self, op: Op, x: Value) -> Value {
        self.push(op, self.ty(x), &[x])
    }

    pub fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.push(op, self.ty(a), &[a, b])
    }

    pub fn binary_int(&mut self, op: Op, a: Value, b: i128) -> Value {
        let b = self.int(self.ty(a), b);
        self.binary(op, a, b)
    }

    pub fn not(&mut self, x: Value) -> Value {
        self.binary_int(Op::Xor, x, -1)
    }

    pub fn icmp(&mut self, predicate: IntPredicate, a: Value, b: Value) -> Value {
        self.push(Op::ICmp(predicate), self.ty(a).with_int(1), &[a, b])
    }

    pub fn icmp_int(&mut self, predicate: IntPredicate, a: Value, b: i128) -> Value {
        let b = self.int(self.ty(a), b);
        self.icmp(predicate, a, b)
    }

    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.push(Op::Select, self.ty(then), &[condition, then, otherwise])
    }

    /// Extends or truncates integer lanes to `bits`, if they have another width.
    pub fn resize(&mut self, x: Value, bits: u32, sign: Sign) -> Value {
        let ty = self.ty(x);
        match bits.cmp(&ty.lane_bits()) {
            Ordering::Less => self.push(Op::Trunc, ty.with_int(bits), &[x]),
            Ordering::Equal => x,
            Ordering::Greater => self.push(Op::Ext(sign), ty.with_int(bits), &[x]),
        }
    }

    pub fn bitcast(&mut self, x: Value, ty: Type) -> Value {
        if self.ty(x) == ty { x } else { self.push(Op::Bitcast, ty, &[x]) }
    }

    /// `pointer` plus a constant number of bytes.
    pub fn offset(&mut self, pointer: Value, bytes: i64) -> Value {
        if bytes == 0 {
            return pointer;
        }
        let bytes = self.int(Type::I64, bytes.into());
        self.binary(Op::PtrAdd(1), pointer, bytes)
    }

    pub fn load(&mut self, ty: Type, pointer: Value, align: Align) -> Value {
        self.push(Op::Load(Access::plain(align)), ty, &[pointer])
    }

    pub fn load_flagged(&mut self, ty: Type, pointer: Value, align: Align, flags: Flags) -> Value {
        self.push_flagged(Op::Load(Access::plain(align)), ty, &[pointer], flags)
    }

    pub fn store(&mut self, value: Value, pointer: Value, align: Align) -> Value {
        self.push(Op::Store(Access::plain(align)), Type::VOID, &[value, pointer])
    }

    pub fn extract(&mut self, vector: Value, lane: u32) -> Value {
        let lane = self.int(Type::I64, lane.into());
        self.push(Op::ExtractElement, self.ty(vector).lane(), &[vector, lane])
    }

    pub fn insert_lane(&mut self, vector: Value, scalar: Value, lane: u32) -> Value {
        let lane = self.int(Type::I64, lane.into());
        self.push(Op::InsertElement, self.ty(vector), &[vector, scalar, lane])
    }

    pub fn shuffle(&mut self, a: Value, b: Value, mask: &[i32]) -> Value {
        let id = self.func.intern_mask(mask);
        self.push(Op::Shuffle(id), self.ty(a).vector(mask.len() as u32), &[a, b])
    }

    /// A shuffle of one vector, or the vector itself if the mask changes nothing.
    pub fn permute(&mut self, x: Value, mask: &[i32]) -> Value {
        if mask.iter().copied().eq(0..self.ty(x).lanes() as i32) {
            return x;
        }
        let poison = self.func.poison(self.ty(x));
        self.shuffle(x, poison, mask)
    }

    /// `x`, followed by poison up to `lanes`.
    pub fn pad(&mut self, x: Value, lanes: usize) -> Value {
        self.permute(x, &mask::padding(self.ty(x).lanes() as usize, lanes))
    }

    /// The lanes of all `parts` in one vector. The parts may differ in length.
    pub fn concat(&mut self, parts: &[Value]) -> Value {
        if let [only] = parts {
            return *only;
        }
        let (low, high) = parts.split_at(parts.len().next_power_of_two() / 2);
        let halves = [self.concat(low), self.concat(high)];
        let [low_lanes, high_lanes] = halves.map(|half| self.ty(half).lanes() as i32);
        let lanes = low_lanes.max(high_lanes);
        let [low, high] = halves.map(|half| self.pad(half, lanes as usize));
        self.shuffle(low, high, &(0..low_lanes).chain(lanes..lanes + high_lanes).collect::<Vec<_>>())
    }

    /// A vector with `scalar` in every lane, in LLVM's form: an insert and a shuffle.
    pub fn splat(&mut self, scalar: Value, lanes: u32) -> Value {
        let ty = self.ty(scalar).vector(lanes);
        if let Some(constant) = self.func.constant(scalar) {
            let splat = Constant::vector(vec![constant.clone(); lanes as usize]);
            return self.func.intern(ty, splat);
        }
        let poison = self.func.poison(ty);
        let first = self.insert_lane(poison, scalar, 0);
        self.shuffle(first, poison, &vec![0; lanes as usize])
    }

    /// Ends the block. The caller extends the phis of the targets.
    pub fn terminate(&mut self, op: Op, args: &[Value], targets: &[Block]) -> Value {
        for &target in targets {
            self.func.add_edge(self.block, target);
        }
        self.push(op, Type::VOID, args)
    }

    pub fn jump(&mut self, target: Block) -> Value {
        self.terminate(Op::Jump, &[], &[target])
    }

    pub fn branch(&mut self, condition: Value, then: Block, otherwise: Block) -> Value {
        self.terminate(Op::Branch, &[condition], &[then, otherwise])
    }

    pub fn ret(&mut self, result: Option<Value>) -> Value {
        self.terminate(Op::Return, result.as_slice(), &[])
    }
}
