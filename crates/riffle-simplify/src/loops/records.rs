//! Cuts the moves of small records in innermost loops into fields of one size, which vectors can carry. A back end joins
//! those that stay scalar again.
//!
//! ```text
//! memcpy(to, from, 3)    =>    r = from[0]; g = from[1]; b = from[2]; to[0] = r; to[1] = g; to[2] = b
//! ```
//!
//! A record also moves as an integer of an odd width, as calling conventions leave it, or in the uneven pieces of a
//! variable that held it. Its fields are then traced through shifts, masks and selects to the loads that they come from.

use riffle_ir::Sign::Unsigned;
use riffle_ir::analysis::affine::Affine;
use riffle_ir::analysis::induction::Cycle;
use riffle_ir::{Access, Align, Block, Builder, Context, Flags, Function, Inst, MetadataKind, Op, Type, Value, find};
use rustc_hash::FxHashMap;

use super::Forest;

const MAX_RECORD_BYTES: u32 = 32;
const MAX_FIELDS: u32 = 8;
/// A longer loop is left alone, as each new instruction is put in its place by a search.
const MAX_INSTS: usize = 300;
/// How many operations are looked through for one field.
const MAX_STEPS: u32 = 24;

pub fn run(func: &mut Function, cx: &Context, forest: &Forest) -> bool {
    let mut changed = false;
    for id in forest.innermost() {
        let is_record = |value: Value| func[value].flags.contains(Flags::BYTEWISE) || is_odd(func.ty(value));
        let is_move = |value: Value| match func[value].op {
            Op::MemCopy(_) | Op::MemMove(_) | Op::MemSet(_) => true,
            Op::Load(_) => is_record(value),
            Op::Store(_) => is_record(func[value].args[0]),
            _ => false,
        };
        if !forest.insts(func, id).any(is_move) {
            continue;
        }
        let insts: Vec<Value> = forest.insts(func, id).collect();
        let calls = insts.iter().any(|&value| matches!(func[value].op, Op::Call(_) | Op::Invoke(_)));
        if calls || insts.len() > MAX_INSTS {
            continue;
        }
        let Some(cycle) = Cycle::new(func, &forest.loops, id) else {
            continue;
        };
        let mut cutter = Cutter { func, cx, cycle, affine: Affine::default(), loaded: FxHashMap::default(), steps: 0 };
        for value in insts {
            changed |= cutter.cut(value).is_some();
        }
    }
    if changed {
        func.compact();
    }
    changed
}

/// Whether a type is an integer of whole bytes that no instruction loads.
fn is_odd(ty: Type) -> bool {
    ty.is_int() && !ty.is_vector() && ty.bits().is_multiple_of(8) && !ty.bits().is_power_of_two()
}

/// The widest field into which both a move of `bytes` and records `stride` apart can be cut, unless it takes too many.
fn field_type(bytes: u32, stride: u64) -> Option<Type> {
    let size = 1 << (u64::from(bytes) | stride | 8).trailing_zeros();
    (bytes <= MAX_RECORD_BYTES && (2..=MAX_FIELDS).contains(&(bytes / size))).then(|| Type::int(8 * size))
}

struct Cutter<'a> {
    func: &'a mut Function,
    cx: &'a Context,
    cycle: Cycle<'a>,
    affine: Affine,
    /// The load of each field of a wider load, by its offset and type.
    loaded: FxHashMap<(Value, u32, Type), Value>,
    steps: u32,
}

impl Cutter<'_> {
    fn cut(&mut self, value: Value) -> Option<()> {
        self.func.resolve_args(value);
        let inst = self.func[value].clone();
        match inst.op {
            _ if inst.flags.contains(Flags::VOLATILE) => None,
            Op::MemCopy(align) | Op::MemMove(align) | Op::MemSet(align) => self.cut_bulk(value, &inst, align),
            Op::Store(access) if inst.is_plain_access() => self.cut_store(value, &inst, access.align),
            Op::Trunc | Op::And | Op::Shr(Unsigned) => self.read_field(value, &inst),
            _ => None,
        }
    }

    fn cut_bulk(&mut self, bulk: Value, inst: &Inst, align: Align) -> Option<()> {
        let bytes = self.func.bits(inst.args[2])?.try_into().ok()?;
        let ty = field_type(bytes, 0)?;
        let offsets = (0..bytes).step_by(ty.bytes() as usize);
        let fields: Vec<Value> = if let Op::MemSet(_) = inst.op {
            let field = self.func.int(ty, (self.func.bits(inst.args[1])? * (u128::MAX / 0xff)) as i128);
            offsets.map(|_| field).collect()
        } else {
            offsets.map(|at| self.access(bulk, None, ty, inst.args[1], at, align)).collect()
        };
        self.store_fields(bulk, &fields, inst.args[0], align);
        Some(())
    }

    fn cut_store(&mut self, store: Value, inst: &Inst, align: Align) -> Option<()> {
        let (func, stored, whole) = (&*self.func, inst.args[0], self.func.ty(inst.args[0]));
        let is_copy = |value: Value| func[value].flags.contains(Flags::BYTEWISE);
        let is_moved =
            is_copy(stored) || func.matches(stored, Op::Select).is_some_and(|[_, a, b]| is_copy(a) && is_copy(b));
        let stride = if is_odd(whole) {
            0
        } else if is_moved && whole.is_int() && !whole.is_vector() {
            let address = self.affine.of(func, inst.args[1]);
            self.cycle.progression(func, &mut self.affine, &address)?.step.as_constant()?.unsigned_abs()
        } else {
            return None;
        };
        let ty = field_type(whole.bytes(), stride)?;
        let field = |at: u32| {
            self.steps = MAX_STEPS;
            self.field(store, stored, at, ty)
        };
        let fields: Vec<Value> = (0..whole.bytes()).step_by(ty.bytes() as usize).map(field).collect();
        self.store_fields(store, &fields, inst.args[1], align);
        Some(())
    }

    /// An instruction that takes just one field out of a load of an odd width.
    fn read_field(&mut self, reader: Value, inst: &Inst) -> Option<()> {
        let (func, source) = (&*self.func, inst.args[0]);
        let whole = Some(func.ty(source)).filter(|&whole| is_odd(whole))?;
        let ty = field_type(whole.bytes(), 0)?;
        let (shifted, is_one_field) = match inst.op {
            Op::Trunc => (source, inst.ty == ty),
            Op::And => (source, func.bits(inst.args[1]) == Some(ty.lane_mask())),
            _ => (reader, func.bits(inst.args[1]) == Some((whole.bits() - ty.bits()).into())),
        };
        let load = find!(func, shifted, (Op::Shr(Unsigned))(load, _) => load).unwrap_or(shifted);
        if !is_one_field || !self.can_cut(load) {
            return None;
        }
        self.steps = MAX_STEPS;
        let field = self.field(reader, shifted, 0, ty);
        let read = self.before(reader, |b| b.resize(field, inst.ty.bits(), Unsigned));
        self.func.replace(reader, read);
        Some(())
    }

    fn can_cut(&self, load: Value) -> bool {
        let inst = &self.func[load];
        matches!(inst.op, Op::Load(_)) && inst.is_plain_access() && !self.cycle.is_invariant(self.func, load)
    }

    /// The `ty` at byte `at` of an integer, made before `user`.
    fn field(&mut self, user: Value, value: Value, at: u32, ty: Type) -> Value {
        let value = self.func.resolve(value);
        let (inst, size) = (self.func[value].clone(), ty.bytes());
        if 8 * at >= inst.ty.bits() {
            return self.func.int(ty, 0);
        }
        let count = inst.args.get(1).and_then(|&count| self.func.bits(count));
        let moved = count.filter(|&count| count < inst.ty.bits().into() && count % u128::from(ty.bits()) == 0);
        self.steps = self.steps.saturating_sub(1);
        match (inst.op, moved.map(|count| count as u32 / 8)) {
            _ if self.steps == 0 || !inst.ty.bits().is_multiple_of(ty.bits()) || inst.ty == ty => {}
            (Op::Load(access), _) if self.can_cut(value) => {
                if let Some(&known) = self.loaded.get(&(value, at, ty)) {
                    return known;
                }
                let load = self.access(value, None, ty, inst.args[0], at, access.align);
                self.loaded.insert((value, at, ty), load);
                return load;
            }
            (Op::Ext(Unsigned) | Op::Trunc, _) => return self.field(user, inst.args[0], at, ty),
            (Op::Shl, Some(bytes)) if at + size <= bytes => return self.func.int(ty, 0),
            (Op::Shl, Some(bytes)) => return self.field(user, inst.args[0], at - bytes, ty),
            (Op::Shr(Unsigned), Some(bytes)) => return self.field(user, inst.args[0], at + bytes, ty),
            (Op::And | Op::Or | Op::Xor, _) => {
                let [a, b] = [0, 1].map(|index| self.field(user, inst.args[index], at, ty));
                return self.before(user, |builder| builder.binary(inst.op, a, b));
            }
            (Op::Select, _) => {
                let [then, otherwise] = [1, 2].map(|index| self.field(user, inst.args[index], at, ty));
                return self.before(user, |b| b.select(inst.args[0], then, otherwise));
            }
            _ => {}
        }
        self.before(user, |b| {
            let lowered = b.binary_int(Op::Shr(Unsigned), value, (8 * at).into());
            b.resize(lowered, ty.bits(), Unsigned)
        })
    }

    fn store_fields(&mut self, whole: Value, fields: &[Value], pointer: Value, align: Align) {
        for (number, &field) in (0..).zip(fields) {
            let ty = self.func.ty(field);
            self.access(whole, Some(field), ty, pointer, number * ty.bytes(), align);
        }
        self.func.remove(whole);
    }

    /// A load or a store of one field, before the instruction that moves the `whole`.
    fn access(
        &mut self,
        whole: Value,
        stored: Option<Value>,
        ty: Type,
        pointer: Value,
        at: u32,
        align: Align,
    ) -> Value {
        let (inst, access) = (&self.func[whole], Access::plain(align.at_offset(at.into())));
        let is_copy = !matches!(inst.op, Op::Load(_)) || inst.flags.contains(Flags::BYTEWISE);
        let is_scope = |(kind, _): &(MetadataKind, _)| matches!(kind, MetadataKind::AliasScope | MetadataKind::NoAlias);
        let metadata = self.cx.metadata.filter(inst.metadata, is_scope);
        self.before(whole, |b| {
            let address = b.offset(pointer, at.into());
            let made = match stored {
                Some(stored) => b.push(Op::Store(access), Type::VOID, &[stored, address]),
                None => b.push_flagged(Op::Load(access), ty, &[address], Flags::BYTEWISE.only_if(is_copy)),
            };
            b.func[made].metadata = metadata;
            made
        })
    }

    fn before(&mut self, anchor: Value, build: impl FnOnce(&mut Builder) -> Value) -> Value {
        let block: Block = self.func.block_of(anchor).expect("an instruction of the loop is in a block");
        let position = self.func[block].insts.iter().position(|&value| value == anchor).unwrap_or_default();
        let (rest, location) = (self.func[block].insts.split_off(position), self.func[anchor].location);
        let made = build(&mut Builder::new(self.func, block).located(location));
        self.func[block].insts.extend(rest);
        made
    }
}
