//! The scalar code that a plan is made from: a private copy of one loop iteration, or of a region of a block.
//!
//! The copy has no control flow. Each access is a base plus a constant offset, all loads come before all stores
//! (but for the serial ones), and whatever is made outside is an input. Planning may add to it freely; the function itself stays untouched.

use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use riffle_ir::{
    Align, Block, Builder, Flags, FloatPredicate, Function, Inst, IntPredicate, NanRule, Op, Reduction, Sign,
    Signature, Type, Value,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// How many operations behind an input are copied with it, so that narrowing sees where it came from.
const INPUT_DEPTH: u32 = 3;
/// A body's tables start with room for this many values.
const USUAL_SIZE: usize = 28;

/// Values of one type side by side. In a loop each stands for that value in every iteration of a vector step.
pub(crate) type Lanes = SmallVec<[Value; 8]>;

#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub(crate) enum Role {
    #[default]
    Computed,
    /// A phi of `[start, step]`.
    Induction,
    /// A phi that the loop keeps in a vector.
    Carried,
    /// A phi or a load that equals its source of so many iterations before.
    Previous(u8),
    /// Its source in all iterations so far, joined to the start of this phi.
    Scan(Reduction, Flags, Value),
    /// Part of a recurrence that has to go one iteration at a time, or made from one.
    Serial,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Facts {
    pub role: Role,
    /// More than that of any operand; 0 for an invariant.
    pub height: u32,
    pub uses: u32,
    /// What vectors make a `Role::Previous` or a `Role::Scan` from, in place of its operands.
    pub source: Option<Value>,
    /// Of an access, in bytes from its base.
    pub offset: i64,
    /// Whether it is never poison: a join of tests, or a phi that starts frozen and gathers frozen terms.
    pub frozen: bool,
    /// Of a load that the source may skip, whether only an access of the next iteration shows its memory to be there.
    pub is_vouched_ahead: bool,
    /// Of an input, how many of its low bits are known to be zero.
    pub zeros: u32,
    /// Of a carried value that is the last iteration's, the bits that its start needs, unsigned and signed.
    pub start_bits: Option<[u8; 2]>,
}

pub(crate) struct Body {
    /// Its entry holds the invariants, and `main` the rest.
    pub func: Function,
    pub main: Block,
    pub is_loop: bool,
    /// The size of the target's vector registers.
    pub register_bytes: u32,
    pub facts: SecondaryMap<Value, Facts>,
    /// The stores that follow all loads, and those that keep their places among the serial ones.
    pub stores: Vec<Value>,
    pub serial_stores: Vec<Value>,
    /// Whether a loop may end before it has done the iterations that are counted.
    pub may_leave: bool,
    /// `Flags::BYTEWISE` if any load has it. Loads are regrouped freely, so all get it then.
    pub load_flags: Flags,
    /// Inputs that can also be had side by side in a vector.
    pub pools: Vec<Lanes>,
    /// The loads that look up in a table that registers can hold.
    pub tables: FxHashMap<Value, crate::emit::tables::Table>,
    /// The function's value for each input that has one.
    pub sources: FxHashMap<Value, Value>,
    copies: FxHashMap<Value, Value>,
}

impl Body {
    pub fn new(source: &Function, is_loop: bool, register_bytes: u32) -> Body {
        let mut func = Function::new(
            source.symbol,
            Arc::new(Signature { attrs: source.signature.attrs.clone(), ..Signature::default() }),
        );
        let main = func.add_block();
        let (sources, copies) =
            (FxHashMap::default(), FxHashMap::with_capacity_and_hasher(USUAL_SIZE, Default::default()));
        Body {
            func,
            main,
            is_loop,
            register_bytes,
            facts: riffle_ir::table(USUAL_SIZE),
            stores: Vec::new(),
            serial_stores: Vec::new(),
            may_leave: false,
            load_flags: Flags::empty(),
            pools: Vec::new(),
            tables: FxHashMap::default(),
            sources,
            copies,
        }
    }

    pub fn is_invariant(&self, value: Value) -> bool {
        self.func.block_of(value) != Some(self.main)
    }

    pub fn role(&self, value: Value) -> Role {
        self.facts[value].role
    }

    pub fn is_load(&self, value: Value) -> bool {
        matches!(self.func[value].op, Op::Load(_))
    }

    /// What `value` extends, or else itself.
    pub fn unextended(&self, value: Value) -> Value {
        if matches!(self.func[value].op, Op::Ext(_)) { self.func[value].args[0] } else { value }
    }

    /// The base and offset of a load or a store.
    pub fn place(&self, access: Value) -> (Value, i64) {
        let args = &self.func[access].args;
        (args[args.len() - 1], self.facts[access].offset)
    }

    /// The test under which a load or a store is made, unless it always is. It is the operand before the base.
    pub fn condition(&self, access: Value) -> Option<Value> {
        let own = &self.func[access].args[usize::from(!self.is_load(access))..];
        if let [condition, _] = *own { Some(condition) } else { None }
    }

    pub fn has_conditional_access(&self) -> bool {
        let is_access = |value: Value| matches!(self.func[value].op, Op::Load(_) | Op::Store(_));
        self.func[self.main].insts.iter().any(|&value| is_access(value) && self.condition(value).is_some())
    }

    /// What vectors make a value from.
    pub fn operands(&self, value: Value) -> &[Value] {
        match &self.facts[value].source {
            Some(source) => std::slice::from_ref(source),
            None => &self.func[value].args,
        }
    }

    /// For a load of `table[index]`, where the table is invariant: that address.
    pub fn look_up(&self, load: Value) -> Option<&Inst> {
        let address = &self.func[self.is_load(load).then(|| self.place(load).0)?];
        let (Op::PtrAdd(_), &[table, index]) = (address.op, &address.args[..]) else { return None };
        let is_lane = |ty: Type| is_packable_in_memory(ty) && !ty.is_vector() && !ty.is_ptr();
        let fits = self.is_invariant(table) && !self.is_invariant(index) && is_lane(self.func.ty(index));
        (fits && is_lane(self.func.ty(load))).then_some(address)
    }

    /// The type that a load or a store moves.
    pub fn moved(&self, access: Value) -> Type {
        self.func.ty(if self.is_load(access) { access } else { self.func[access].args[0] })
    }

    pub fn align(&self, access: Value) -> Align {
        match self.func[access].op {
            Op::Load(access) | Op::Store(access) => access.align,
            _ => Align::BYTE,
        }
    }

    /// How far a value moves in each iteration, if that is a constant.
    pub fn step(&self, value: Value) -> Option<i64> {
        match self.role(value) {
            Role::Induction => self.func.signed(self.func[value].args[1]),
            _ => self.is_invariant(value).then_some(0),
        }
    }

    /// For a load of `array[i >> shift]`, where `i` counts up by one from the start of an element: the array, `i`, and the
    /// shift with its sign.
    pub fn shared_element(&self, load: Value) -> Option<(Value, Value, u32, Sign)> {
        let (func, ty) = (&self.func, self.func.ty(load));
        let is_element =
            self.is_load(load) && self.condition(load).is_none() && is_packable_in_memory(ty) && !ty.is_vector();
        let [array, index] = func.matches(is_element.then(|| self.place(load).0)?, Op::PtrAdd(ty.bytes()))?;
        let quotient = &func[self.unextended(index)];
        let (Op::Shr(sign), &[counter, shift]) = (quotient.op, &quotient.args[..]) else { return None };
        let shift = func.bits(shift).filter(|shift| (1..=8).contains(shift))? as u32;
        let start = (self.step(counter) == Some(1)).then(|| func[counter].args[0])?;
        let zeros = func.bits(start).map_or(self.facts[start].zeros, u128::trailing_zeros);
        let is_whole = match quotient.ty {
            Type::I64 => zeros >= shift,
            // It may wrap, but not in the middle of a step.
            Type::I32 => zeros >= 32 && sign == Sign::Unsigned,
            _ => false,
        };
        (self.is_invariant(array) && is_whole).then_some((array, counter, shift, sign))
    }

    /// Whether a value is known for any iteration without computing others.
    pub fn is_regular(&self, value: Value) -> bool {
        self.is_invariant(value) || self.role(value) == Role::Induction
    }

    /// Adds an instruction: among the invariants, if it is one in a loop.
    pub fn add(&mut self, inst: Inst) -> Value {
        let can_hoist = self.is_loop && inst.op.is_pure() && !matches!(inst.op, Op::Div(_) | Op::Rem(_));
        let is_invariant = can_hoist && inst.args.iter().all(|&arg| self.is_invariant(arg));
        self.add_to(if is_invariant { self.func.entry() } else { self.main }, inst)
    }

    fn add_to(&mut self, block: Block, inst: Inst) -> Value {
        let mut height = 0;
        for &arg in &inst.args {
            self.facts[arg].uses += 1;
            height = height.max(self.facts[arg].height);
        }
        let value = Builder::new(&mut self.func, block).insert(inst);
        self.facts[value].height = height + u32::from(block == self.main);
        value
    }

    pub fn make(&mut self, op: Op, ty: Type, args: &[Value], flags: Flags) -> Value {
        self.add(Inst { flags, ..Inst::new(op, ty, args) })
    }

    /// As `make`, but never among the invariants, so that it can be a lane of a node.
    pub fn make_variant(&mut self, op: Op, ty: Type, args: &[Value], flags: Flags) -> Value {
        self.add_to(self.main, Inst { flags, ..Inst::new(op, ty, args) })
    }

    pub fn binary(&mut self, op: Op, a: Value, b: Value, flags: Flags) -> Value {
        self.make(op, self.func.ty(a), &[a, b], flags)
    }

    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        let (ty, none) = (self.func.ty(then), Flags::empty());
        if then == otherwise {
            return then;
        }
        if ty != Type::I1 {
            return self.make(Op::Select, ty, &[condition, then, otherwise], none);
        }
        // A short-circuit chain becomes a tree of one operation, once no poison can leak out of an unreached test.
        match (self.func.bits(then), self.func.bits(otherwise)) {
            (Some(1), Some(0)) => condition,
            (Some(0), Some(1)) => self.binary(Op::Xor, condition, otherwise, none),
            (Some(1), _) => self.join_tests(Op::Or, condition, otherwise),
            (_, Some(0)) => self.join_tests(Op::And, condition, then),
            _ => self.make(Op::Select, ty, &[condition, then, otherwise], none),
        }
    }

    pub fn join_tests(&mut self, op: Op, a: Value, b: Value) -> Value {
        let [a, b] = [a, b].map(|test| self.freeze(test));
        let joined = self.binary(op, a, b, Flags::empty());
        self.facts[joined].frozen = true;
        joined
    }

    pub fn freeze(&mut self, value: Value) -> Value {
        if self.facts[value].frozen {
            return value;
        }
        let frozen = self.make(Op::Freeze, self.func.ty(value), &[value], Flags::empty());
        self.facts[frozen].frozen = true;
        frozen
    }

    pub fn phi(&mut self, role: Role, ty: Type, args: &[Value]) -> Value {
        let phi = self.make(Op::Phi, ty, args, Flags::empty());
        self.facts[phi].role = role;
        phi
    }

    /// Has vectors make `value` from other iterations' `source`, which must not depend on it, and so after that.
    pub fn derive(&mut self, value: Value, role: Role, source: Value) {
        (self.facts[value].role, self.facts[value].source) = (role, Some(source));
        // Only a source can come after its user, so each pass settles at least one more of them.
        let mut is_settled = false;
        while !std::mem::replace(&mut is_settled, true) {
            for &user in &self.func[self.main].insts {
                let operands = self.operands(user).iter().map(|&operand| self.facts[operand].height);
                let height = 1 + operands.max().unwrap_or(0);
                is_settled &= std::mem::replace(&mut self.facts[user].height, height) == height;
            }
        }
    }

    /// A load or a store like `access`, with the given operands: the base is the last.
    pub fn access(&mut self, access: &Inst, args: &[Value], offset: i64) -> Value {
        let value = self.add(Inst { location: access.location, ..Inst::new(access.op, access.ty, args) });
        self.facts[value].offset = offset;
        self.load_flags |= access.flags & Flags::BYTEWISE;
        value
    }

    pub fn bind(&mut self, original: Value, copy: Value) {
        self.copies.insert(original, copy);
    }

    pub fn copy_of(&self, original: Value) -> Option<Value> {
        self.copies.get(&original).copied()
    }

    /// The copy of a value, or else a constant or an input for it.
    pub fn import(&mut self, source: &Function, value: Value) -> Value {
        self.import_within(source, value, INPUT_DEPTH)
    }

    fn import_within(&mut self, source: &Function, value: Value, depth: u32) -> Value {
        let value = source.resolve(value);
        let inst = &source[value];
        if let Some(copy) = self.copy_of(value) {
            return copy;
        }
        let copy = if let Some(constant) = source.constant(value) {
            self.func.intern(inst.ty, constant.clone())
        } else if depth > 0 && shapes_lanes(source, inst) {
            let args: Lanes = inst.args.iter().map(|&arg| self.import_within(source, arg, depth - 1)).collect();
            let op = self.func.import_op(source, inst.op);
            let block = if args.iter().all(|&arg| self.is_invariant(arg)) { self.func.entry() } else { self.main };
            self.add_to(block, Inst { flags: inst.flags, ..Inst::new(op, inst.ty, &args) })
        } else {
            let input = self.func.add_input(inst.ty);
            self.sources.insert(input, value);
            input
        };
        self.bind(value, copy);
        copy
    }

    /// Copies a pure instruction.
    pub fn copy(&mut self, source: &Function, original: Value) -> Value {
        let inst = &source[original];
        let args: Lanes = inst.args.iter().map(|&arg| self.import(source, arg)).collect();
        let flags = inst.flags;
        let extreme = if inst.op == Op::Select { self.float_extreme(&args, flags) } else { None };
        let copy = match (inst.op, extreme) {
            // The select's `ninf` says nothing of the operand that it leaves.
            (_, Some(op)) => self.binary(op, args[1], args[2], flags - (Flags::NINF - self.func[args[0]].flags)),
            (Op::Select, _) if inst.ty == Type::I1 => self.select(args[0], args[1], args[2]),
            (Op::Expect, _) => args[0],
            (Op::ExtractValue(member), _) if self.is_loop => {
                self.overflow_member(args[0], member).unwrap_or_else(|| self.make(inst.op, inst.ty, &args, flags))
            }
            (op, _) => {
                let op = self.func.import_op(source, op);
                self.add(Inst { flags, location: inst.location, ..Inst::new(op, inst.ty, &args) })
            }
        };
        self.bind(original, copy);
        copy
    }

    /// A member of a checked sum or difference, in operations that have lanes: it overflows if saturating changes it.
    fn overflow_member(&mut self, checked: Value, member: u32) -> Option<Value> {
        let (wrapping, saturating) = match self.func[checked].op {
            Op::AddOverflow(sign) => (Op::Add, Op::AddSat(sign)),
            Op::SubOverflow(sign) => (Op::Sub, Op::SubSat(sign)),
            _ => return None,
        };
        let ([a, b], none) = ([0, 1].map(|index| self.func[checked].args[index]), Flags::empty());
        let wrapped = self.binary(wrapping, a, b, none);
        if member == 0 {
            return Some(wrapped);
        }
        let saturated = self.binary(saturating, a, b, none);
        Some(self.make(Op::ICmp(IntPredicate::Ne), self.func.ty(a).with_int(1), &[wrapped, saturated], none))
    }

    /// The minimum or maximum that a select stands for when neither NaNs nor the sign of zero matter.
    fn float_extreme(&self, select: &[Value], flags: Flags) -> Option<Op> {
        use FloatPredicate::*;
        let test = &self.func[select[0]];
        let Op::FCmp(mut predicate) = test.op else { return None };
        if test.args[..] == [select[2], select[1]] {
            predicate = predicate.swapped();
        } else if test.args[..] != select[1..] {
            return None;
        }
        match predicate {
            _ if !flags.contains(Flags::NSZ) || !test.flags.contains(Flags::NNAN) => None,
            Ogt | Oge | Ugt | Uge => Some(Op::FMax(NanRule::Number)),
            Olt | Ole | Ult | Ule => Some(Op::FMin(NanRule::Number)),
            _ => None,
        }
    }
}

/// Whether an instruction outside the body tells how wide its value really is, or which lane it repeats.
fn shapes_lanes(source: &Function, inst: &Inst) -> bool {
    match inst.op {
        Op::Ext(_) => true,
        Op::Add | Op::Sub | Op::And | Op::Xor | Op::Shr(_) => {
            inst.args.iter().any(|&arg| source.constant(arg).is_some()) && inst.ty.lane_bits() > 8
        }
        Op::Shuffle(id) => riffle_ir::mask::splat_lane(&source[id]).is_some(),
        Op::InsertElement => source.is_undefined(inst.args[0]),
        _ => false,
    }
}

/// Whether values of a type can be lanes.
pub(crate) fn is_packable(ty: Type) -> bool {
    !ty.is_aggregate() && matches!(ty.lane_bits(), 1 | 8 | 16 | 32 | 64)
}

/// Whether an access of this type can be part of a wider one.
pub(crate) fn is_packable_in_memory(ty: Type) -> bool {
    is_packable(ty) && ty.lane_bits() >= 8
}
