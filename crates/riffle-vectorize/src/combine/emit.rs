//! Makes instructions. Constants fold, chains of casts collapse, equal instructions of a block are shared, and what
//! does not change in a loop of one block is made before it.

use std::cmp::Ordering;

use riffle_ir::{Args, Block, Builder, Flags, Function, Location, Op, Sign, Type, Value, fold, mask, rules};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::EXPECTED_VALUES;

pub(super) struct FoldingBuilder<'f> {
    pub func: &'f mut Function,
    pub location: Location,
    block: Block,
    /// The block that leads into this one, if this one is a whole loop.
    preheader: Option<Block>,
    known: FxHashMap<(Block, Op, Type, Args), Value>,
}

/// The scalar in every lane of a splat.
pub(super) fn splat_scalar(func: &Function, value: Value) -> Option<Value> {
    let (source, _, lanes) = func.shuffle(value)?;
    let [_, scalar, lane] = func.matches(source, Op::InsertElement)?;
    (mask::splat_lane(lanes) == Some(0) && func.bits(lane) == Some(0)).then_some(scalar)
}

impl<'f> FoldingBuilder<'f> {
    pub fn new(func: &'f mut Function) -> Self {
        let known = FxHashMap::with_capacity_and_hasher(func.values.len().min(EXPECTED_VALUES), FxBuildHasher);
        FoldingBuilder { block: func.entry(), func, location: Location::default(), preheader: None, known }
    }

    /// Starts on a block, and returns its instructions. The caller places each again.
    pub fn enter(&mut self, block: Block) -> Vec<Value> {
        let outside = match self.func[block].preds[..] {
            [a, b] if a == block => Some(b),
            [a, b] if b == block => Some(a),
            _ => None,
        };
        let just_branches =
            |&from: &Block| self.func.terminator(from).is_some_and(|last| self.func[last].op.call().is_none());
        (self.block, self.preheader) = (block, outside.filter(just_branches));
        self.func.take_insts(block)
    }

    /// Puts an original instruction back. One that is `shared` may serve in place of a new one.
    pub fn place(&mut self, value: Value, shared: bool) {
        self.func[self.block].insts.push(value);
        let inst = &self.func[value];
        if shared && inst.ty.is_int() && inst.op.is_pure() && !inst.flags.contains(Flags::STRICT) {
            self.known.entry((self.block, inst.op, inst.ty, inst.args.clone())).or_insert(value);
        }
    }

    /// Whether work on this value costs nothing in the current block.
    pub fn is_free(&self, value: Value) -> bool {
        match self.func[value].op {
            Op::Const(_) => true,
            // An extension stays beside its users, for the target to fold, even if its operand is invariant.
            Op::Ext(_) => self.is_invariant(self.func[value].args[0]),
            _ => self.is_invariant(value),
        }
    }

    fn is_invariant(&self, value: Value) -> bool {
        self.preheader.is_some() && self.func.block_of(value) != Some(self.block)
    }

    pub fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        if let Some(known) =
            rules::unchanged_operand(self.func, op, args).or_else(|| fold::fold(self.func, op, ty, args))
        {
            return known;
        }
        let stays = matches!(op, Op::Div(_) | Op::Rem(_)) || matches!(op, Op::Ext(_)) && ty.is_vector();
        let is_hoisted = !stays && args.iter().all(|&arg| self.is_invariant(arg));
        let block = if is_hoisted { self.preheader.unwrap_or(self.block) } else { self.block };
        let value = *self
            .known
            .entry((block, op, ty, Args::from_slice(args)))
            .or_insert_with(|| Builder::new(self.func, block).located(self.location).push(op, ty, args));
        self.func[value].flags.remove(Flags::POISONING);
        value
    }

    pub fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.emit(op, self.func.ty(a), &[a, b])
    }

    pub fn binary_int(&mut self, op: Op, a: Value, b: i128) -> Value {
        let b = self.func.int(self.func.ty(a), b);
        self.binary(op, a, b)
    }

    pub fn shuffle(&mut self, a: Value, b: Value, lanes: &[i32]) -> Value {
        let ty = self.func.ty(a);
        if mask::is_identity(lanes, ty.lanes() as usize) {
            return a;
        }
        let id = self.func.intern_mask(lanes);
        self.emit(Op::Shuffle(id), ty.vector(lanes.len() as u32), &[a, b])
    }

    pub fn permute(&mut self, x: Value, lanes: &[i32]) -> Value {
        let poison = self.func.poison(self.func.ty(x));
        self.shuffle(x, poison, lanes)
    }

    /// The lanes of a power of two of vectors of one type.
    pub fn concat(&mut self, parts: &[Value]) -> Value {
        debug_assert!(parts.len().is_power_of_two());
        let mut parts = Args::from_slice(parts);
        while let [first, _, ..] = parts[..] {
            let both = mask::sequence(0, 2 * self.func.ty(first).lanes() as usize);
            parts = parts.chunks(2).map(|pair| self.shuffle(pair[0], pair[1], &both)).collect();
        }
        parts[0]
    }

    pub fn splat(&mut self, scalar: Value, lanes: u32) -> Value {
        let ty = self.func.ty(scalar).vector(lanes);
        let (poison, first) = (self.func.poison(ty), self.func.int(Type::I64, 0));
        let inserted = self.emit(Op::InsertElement, ty, &[poison, scalar, first]);
        self.permute(inserted, &mask::from_fn(lanes as usize, |_| 0))
    }

    /// Truncates integer lanes to `bits`, or extends them with `sign`.
    pub fn resize(&mut self, mut value: Value, bits: u32, mut sign: Sign) -> Value {
        let inst = &self.func[value];
        let (ty, from) = (inst.ty, inst.ty.lane_bits());
        match inst.op {
            _ if bits == from => return value,
            Op::Ext(inner) if bits < from || inner == sign || inner == Sign::Unsigned => {
                (value, sign) = (inst.args[0], inner)
            }
            Op::Trunc if bits < from => value = inst.args[0],
            _ => {}
        }
        match bits.cmp(&self.func.ty(value).lane_bits()) {
            Ordering::Equal => value,
            Ordering::Greater => self.emit(Op::Ext(sign), ty.with_int(bits), &[value]),
            Ordering::Less => match splat_scalar(self.func, value) {
                Some(scalar) => {
                    let narrow = self.resize(scalar, bits, sign);
                    self.splat(narrow, ty.lanes())
                }
                None => self.emit(Op::Trunc, ty.with_int(bits), &[value]),
            },
        }
    }
}
