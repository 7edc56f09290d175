//! A function body: its values, its blocks, and the constants, masks and call sites that they refer to.
//!
//! There are no use lists. A pass marks instructions with `replace` and `remove`, reads operands through `resolve`
//! meanwhile, and ends with one `compact`. To insert among a block's instructions it takes the list with
//! `take_insts`, and puts each back through a `Builder`.

mod names;
mod renumber;

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use cranelift_entity::{EntityRef, Keys, PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

pub use self::names::Names;
use crate::analysis::Remembered;
use crate::{Args, CallSite, Callee, Constant, Inst, Op, Signature, Symbol, Type, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "b");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ConstId(u32);
entity_impl!(ConstId, "const");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MaskId(u32);
entity_impl!(MaskId, "mask");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CallId(u32);
entity_impl!(CallId, "call");

/// How many values a function of unknown size has room for.
const SMALL_BODY: usize = 32;
/// About one value in this many is a constant, or starts a block.
const VALUES_PER_CONSTANT: usize = 8;
const VALUES_PER_BLOCK: usize = 16;

pub type Blocks = SmallVec<[Block; 4]>;

/// A side table that has its first `len` entries already, since growing by one entry at a time is slow.
pub fn table<K: EntityRef, V: Clone + Default>(len: usize) -> SecondaryMap<K, V> {
    let mut table = SecondaryMap::with_capacity(len + len / 8);
    table.resize(len);
    table
}

#[derive(Clone, Default, Debug)]
pub struct BlockData {
    /// Phis first, the terminator last. A removed block has none.
    pub insts: Vec<Value>,
    /// Each predecessor once, however many edges it has to this block.
    pub preds: Blocks,
    /// The terminator's targets, which may repeat.
    pub succs: Blocks,
    /// Set if a `Constant::BlockAddress` names the block, which must then stay, and stay in this function.
    pub label: Option<u32>,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub symbol: Symbol,
    /// The same as the symbol's.
    pub signature: Arc<Signature>,
    pub personality: Option<Symbol>,
    pub params: Vec<Value>,
    pub values: PrimaryMap<Value, Inst>,
    pub blocks: PrimaryMap<Block, BlockData>,
    /// The blocks that exist, in printing order, the entry first.
    pub layout: Vec<Block>,
    /// Names from the text, other than numbers.
    pub value_names: Names<Value>,
    pub block_names: Names<Block>,
    /// Whether every `noalias` scope is entered outside all loops, and so holds between iterations too.
    pub scopes_span_loops: bool,
    pub(crate) flow: Remembered,
    constants: PrimaryMap<ConstId, Constant>,
    /// Most constants are numbers of one word, whose entries take a quarter of the room.
    number_values: FxHashMap<(Type, u64), Value>,
    constant_values: FxHashMap<(Type, Constant), Value>,
    masks: PrimaryMap<MaskId, Arc<[i32]>>,
    mask_ids: FxHashMap<Arc<[i32]>, MaskId>,
    calls: PrimaryMap<CallId, Arc<CallSite>>,
    intrinsic_ids: FxHashMap<Arc<CallSite>, CallId>,
}

impl Function {
    /// A function with its parameters and an empty entry block.
    pub fn new(symbol: Symbol, signature: Arc<Signature>) -> Function {
        Function::with_room(symbol, signature, SMALL_BODY)
    }

    /// Whether small code matters more than quick code, as under `-Os`.
    pub fn prefers_size(&self) -> bool {
        self.signature.attrs.has(crate::Attr::OPTSIZE | crate::Attr::MINSIZE)
    }

    /// As `new`, for a body of about this many values.
    pub fn with_room(symbol: Symbol, signature: Arc<Signature>, expected: usize) -> Function {
        let mut values = PrimaryMap::with_capacity(signature.params.len() + expected);
        let (constants, blocks) = (expected / VALUES_PER_CONSTANT, 1 + expected / VALUES_PER_BLOCK);
        let params = (0..).zip(&signature.params);
        let params = params.map(|(index, param)| values.push(Inst::new(Op::Param(index), param.ty, &[]))).collect();
        let mut function = Function {
            symbol,
            signature,
            personality: None,
            params,
            values,
            blocks: PrimaryMap::with_capacity(blocks),
            layout: Vec::with_capacity(blocks),
            value_names: Names::default(),
            block_names: Names::default(),
            scopes_span_loops: false,
            flow: Remembered::default(),
            constants: PrimaryMap::with_capacity(constants),
            number_values: FxHashMap::with_capacity_and_hasher(constants, FxBuildHasher),
            constant_values: FxHashMap::default(),
            masks: PrimaryMap::new(),
            mask_ids: FxHashMap::default(),
            calls: PrimaryMap::new(),
            intrinsic_ids: FxHashMap::default(),
        };
        function.add_block();
        function
    }

    /// Adds an input to a scratch function: a parameter that the signature does not list.
    pub fn add_input(&mut self, ty: Type) -> Value {
        let input = self.values.push(Inst::new(Op::Param(self.params.len() as u32), ty, &[]));
        self.params.push(input);
        input
    }

    #[inline]
    pub fn entry(&self) -> Block {
        self.layout[0]
    }

    pub fn add_block(&mut self) -> Block {
        let block = self.blocks.push(BlockData::default());
        self.layout.push(block);
        block
    }

    /// Every id, removed instructions included.
    pub fn value_ids(&self) -> Keys<Value> {
        self.values.keys()
    }

    /// The instructions of all blocks, in layout order.
    pub fn insts(&self) -> impl Iterator<Item = Value> {
        self.layout.iter().flat_map(|&block| self[block].insts.iter().copied())
    }

    /// The phis of a block, passing over those that were removed or replaced.
    pub fn phis(&self, block: Block) -> impl Iterator<Item = Value> {
        let leading = self[block].insts.iter().copied().take_while(|&value| self.may_precede_phi(value));
        leading.filter(|&value| self[value].op == Op::Phi)
    }

    /// The position in a block that no phi is at or after.
    pub fn end_of_phis(&self, block: Block) -> usize {
        self[block].insts.iter().take_while(|&&value| self.may_precede_phi(value)).count()
    }

    fn may_precede_phi(&self, value: Value) -> bool {
        matches!(self[value].op, Op::Phi | Op::Nop | Op::Forward)
    }

    #[inline]
    pub fn terminator(&self, block: Block) -> Option<Value> {
        self[block].insts.last().copied().filter(|&last| self[last].op.is_terminator())
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self[value].ty
    }

    #[inline]
    pub fn block_of(&self, value: Value) -> Option<Block> {
        self[value].block.expand()
    }

    /// Whether the result or an operand is a vector.
    #[inline]
    pub fn touches_vectors(&self, value: Value) -> bool {
        self.ty(value).is_vector() || self[value].any_arg(|arg| self.ty(arg).is_vector())
    }

    /// The operands of `value` if it is an `op` with `N` of them.
    #[inline(always)]
    pub fn matches<const N: usize>(&self, value: Value, op: Op) -> Option<[Value; N]> {
        let inst = &self[value];
        if inst.op == op { inst.args.as_slice().try_into().ok() } else { None }
    }

    /// The one value for this constant.
    #[inline]
    pub fn intern(&mut self, ty: Type, constant: Constant) -> Value {
        match constant.bits().map(u64::try_from) {
            Some(Ok(number)) => self.intern_number(ty, number),
            _ => self.intern_other(ty, constant),
        }
    }

    fn intern_number(&mut self, ty: Type, number: u64) -> Value {
        *self.number_values.entry((ty, number)).or_insert_with(|| {
            self.values.push(Inst::new(Op::Const(self.constants.push(Constant::Bits(number.into()))), ty, &[]))
        })
    }

    fn intern_other(&mut self, ty: Type, constant: Constant) -> Value {
        if let Constant::Address(symbol, offset) = constant
            && offset != 0
        {
            // Address analysis needs a value to stand for the symbol itself.
            self.intern_other(ty, Constant::Address(symbol, 0));
        }
        *self.constant_values.entry((ty, constant)).or_insert_with_key(|(_, constant)| {
            self.values.push(Inst::new(Op::Const(self.constants.push(constant.clone())), ty, &[]))
        })
    }

    /// The constants that may mention a symbol, used or not, in no fixed order.
    pub fn symbolic_constants(&self) -> impl Iterator<Item = Value> {
        self.constant_values.iter().filter(|((_, constant), _)| !constant.is_undefined()).map(|(_, &value)| value)
    }

    pub(crate) fn find_address(&self, ty: Type, symbol: Symbol) -> Option<Value> {
        self.constant_values.get(&(ty, Constant::Address(symbol, 0))).copied()
    }

    /// An integer, the bits of a float, or a splat of either.
    pub fn int(&mut self, ty: Type, value: i128) -> Value {
        self.intern(ty, Constant::int(ty, value))
    }

    pub fn poison(&mut self, ty: Type) -> Value {
        self.intern(ty, Constant::Poison)
    }

    #[inline]
    pub fn constant(&self, value: Value) -> Option<&Constant> {
        if let Op::Const(id) = self[value].op { Some(&self.constants[id]) } else { None }
    }

    /// The bits of a scalar constant or of a splat's lane.
    #[inline]
    pub fn bits(&self, value: Value) -> Option<u128> {
        self.constant(value)?.bits()
    }

    /// As `bits`, read as a signed number, if that fits.
    #[inline]
    pub fn signed(&self, value: Value) -> Option<i64> {
        let (bits, ty) = (self.bits(value)?, self.ty(value));
        if ty.lane_bits() > 128 { bits.try_into().ok() } else { ty.signed(bits).try_into().ok() }
    }

    /// Whether `value` is this number, wrapped to its lanes, or a splat of it.
    #[inline]
    pub fn is_number(&self, value: Value, number: i128) -> bool {
        let ty = self.ty(value);
        self.bits(value)
            .is_some_and(|bits| bits == number as u128 & ty.lane_mask() && (number >= 0 || ty.lane_bits() <= 128))
    }

    /// The value of a `float` or `double` constant, or of a splat's lane.
    #[inline]
    pub fn float(&self, value: Value) -> Option<f64> {
        let bits = self.bits(value)?;
        match self.ty(value).lane() {
            Type::F32 => Some(f32::from_bits(bits as u32).into()),
            Type::F64 => Some(f64::from_bits(bits as u64)),
            _ => None,
        }
    }

    /// Whether `value` is the constant `undef` or `poison`.
    #[inline]
    pub fn is_undefined(&self, value: Value) -> bool {
        self.constant(value).is_some_and(Constant::is_undefined)
    }

    /// The one id for this shuffle mask, in which -1 is a poison lane.
    pub fn intern_mask(&mut self, mask: &[i32]) -> MaskId {
        if let Some(&id) = self.mask_ids.get(mask) {
            return id;
        }
        let id = self.masks.push(mask.into());
        self.mask_ids.insert(self.masks[id].clone(), id);
        id
    }

    /// The operands and mask of a shuffle.
    #[inline]
    pub fn shuffle(&self, value: Value) -> Option<(Value, Value, &Arc<[i32]>)> {
        let inst = &self[value];
        if let Op::Shuffle(id) = inst.op { Some((inst.args[0], inst.args[1], &self.masks[id])) } else { None }
    }

    /// Equal intrinsic call sites get one id, so that their instructions compare equal.
    pub fn add_call(&mut self, site: Arc<CallSite>) -> CallId {
        if matches!(site.callee, Callee::Intrinsic(_)) {
            *self.intrinsic_ids.entry(site).or_insert_with_key(|site| self.calls.push(site.clone()))
        } else {
            self.calls.push(site)
        }
    }

    /// The function that a call or an invoke names directly.
    pub fn callee(&self, call: Value) -> Option<Symbol> {
        let inst = &self[call];
        let (Op::Call(_) | Op::Invoke(_)) = inst.op else { return None };
        if let Constant::Address(symbol, 0) = self.constant(inst.args[0])? { Some(*symbol) } else { None }
    }

    /// The full name of an `Op::Foreign`.
    pub fn foreign_name(&self, value: Value) -> Option<&str> {
        if let Callee::Intrinsic(name) = &self[self[value].op.call()?].callee { Some(name) } else { None }
    }

    /// This function's spelling of another function's operation. Constants go through `intern` instead.
    pub fn import_op(&mut self, from: &Function, op: Op) -> Op {
        match op {
            Op::Shuffle(id) => Op::Shuffle(self.intern_mask(&from[id])),
            Op::Call(id) => Op::Call(self.add_call(from[id].clone())),
            Op::Invoke(id) => Op::Invoke(self.add_call(from[id].clone())),
            Op::Foreign(id) => Op::Foreign(self.add_call(from[id].clone())),
            Op::Asm(id) => Op::Asm(self.add_call(from[id].clone())),
            _ => op,
        }
    }

    /// Empties a block's list, to be refilled in order.
    pub fn take_insts(&mut self, block: Block) -> Vec<Value> {
        let capacity = self[block].insts.len();
        std::mem::replace(&mut self[block].insts, Vec::with_capacity(capacity))
    }

    /// Makes every use of `old` mean `new`, and removes `old`.
    #[inline]
    pub fn replace(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        if old != new {
            let inst = &mut self[old];
            (inst.op, inst.args) = (Op::Forward, Args::from_slice(&[new]));
        }
    }

    /// Removes an instruction that is unused, or whose users are being removed too.
    #[inline]
    pub fn remove(&mut self, value: Value) {
        let inst = &mut self[value];
        inst.op = Op::Nop;
        inst.args.clear();
    }

    /// What `value` stands for after the replacements so far.
    #[inline]
    pub fn resolve(&self, mut value: Value) -> Value {
        while let Inst { op: Op::Forward, args, .. } = &self[value] {
            value = args[0];
        }
        value
    }

    /// Brings one instruction's operands up to date with the replacements so far.
    #[inline(always)]
    pub fn resolve_args(&mut self, value: Value) {
        if self[value].any_arg(|arg| matches!(self[arg].op, Op::Forward)) {
            self.follow_forwards(value);
        }
    }

    /// Also points each link of a chain of replacements at its end.
    pub(crate) fn follow_forwards(&mut self, value: Value) {
        for index in 0..self[value].args.len() {
            let target = self.resolve(self[value].args[index]);
            let mut link = std::mem::replace(&mut self[value].args[index], target);
            while link != target {
                link = std::mem::replace(&mut self[link].args[0], target);
            }
        }
    }

    /// Applies all replacements, and drops removed instructions from their blocks and empty blocks from the layout.
    pub fn compact(&mut self) {
        for position in 0..self.layout.len() {
            let block = self.layout[position];
            let (mut insts, mut kept) = (std::mem::take(&mut self[block].insts), 0);
            for index in 0..insts.len() {
                // Whether each is gone is hard to predict, so nothing branches on it.
                let value = insts[index];
                self.resolve_args(value);
                insts[kept] = value;
                kept += usize::from(!self[value].is_gone());
            }
            insts.truncate(kept);
            self[block].insts = insts;
        }
        self.drop_empty_blocks();
    }

    /// Keeps in the layout the blocks that have any instruction.
    pub fn drop_empty_blocks(&mut self) {
        self.layout.retain(|&block| !self.blocks[block].insts.is_empty());
    }
}

macro_rules! index_by {
    ($($id:ty => $field:ident: $output:ty),*) => {$(
        impl Index<$id> for Function {
            type Output = $output;

            #[inline]
            fn index(&self, id: $id) -> &$output {
                &self.$field[id]
            }
        }
    )*};
}

index_by!(Value => values: Inst, Block => blocks: BlockData, ConstId => constants: Constant);
index_by!(MaskId => masks: Arc<[i32]>, CallId => calls: Arc<CallSite>);

impl IndexMut<Value> for Function {
    #[inline]
    fn index_mut(&mut self, value: Value) -> &mut Inst {
        &mut self.values[value]
    }
}

impl IndexMut<Block> for Function {
    #[inline]
    fn index_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block]
    }
}
