//! Neighbouring stores of constants, or of the pieces of one number, become one store.
//!
//! A run is a series of stores to different bytes near one address, with nothing between them that could see memory.
//! They may be made in any order, so each merged store takes the place of the run's last.

use riffle_ir::analysis::affine::{Affine, Linear};
use riffle_ir::{Attr, Block, Builder, Constant, Context, Function, Op, Sign, Type, Value};
use smallvec::SmallVec;

use super::{Slice, as_one_number};
use crate::prepare::insert_at;

const MAX_RUN: usize = 64;
/// A vector constant takes two instructions to load, which pays once it replaces this many stores.
const MIN_STORES_FOR_VECTOR: usize = 4;

#[derive(Clone, Copy)]
struct Store {
    inst: Value,
    /// A constant, or the number of which `slice` is stored.
    source: Value,
    slice: Slice,
}

pub(super) fn merge(func: &mut Function, cx: &Context, affine: &mut Affine, block: Block) -> bool {
    let (mut run, mut end, mut changed) = (SmallVec::<[Value; 8]>::new(), 0, false);
    // Going backwards keeps the positions that are still to come.
    for position in (0..=func[block].insts.len()).rev() {
        let value = position.checked_sub(1).map(|position| func[block].insts[position]);
        let store = value.filter(|&value| is_narrow_store(func, value));
        let is_transparent = |value: Value| func[value].op.is_pure() || matches!(func[value].op, Op::Forward | Op::Nop);
        if store.is_none() && value.is_some_and(|value| is_transparent(value) && !func.has_side_effects(cx, value)) {
            continue;
        }
        if store.is_none() || run.len() == MAX_RUN {
            changed |= run.len() > 1 && merge_run(func, affine, &run, (block, end));
            run.clear();
        }
        if run.is_empty() {
            end = position;
        }
        run.extend(store);
    }
    changed
}

fn is_narrow_store(func: &Function, value: Value) -> bool {
    let inst = &func[value];
    let is_narrow = |ty: Type| !ty.is_vector() && matches!(ty.bits(), 8 | 16 | 32 | 64);
    matches!(inst.op, Op::Store(_)) && inst.is_plain_access() && is_narrow(func.ty(inst.args[0]))
}

/// The number from which a value was cut, and the shift.
fn source_of(func: &Function, value: Value) -> (Value, u32) {
    let untruncated = |value| func.matches(value, Op::Trunc).map_or(value, |[wide]| wide);
    let wide = untruncated(value);
    match (func[wide].op, &func[wide].args[..]) {
        (Op::Shr(_), &[source, count]) => match func.bits(count) {
            Some(count @ ..64) if count as u32 + func.ty(value).bits() <= func.ty(wide).bits() => (untruncated(source), count as u32),
            _ => (wide, 0),
        },
        _ => (wide, 0),
    }
}

/// The stores come last first, and end at `end`. Those before the last with another base or an overlap are left.
fn merge_run(func: &mut Function, affine: &mut Affine, run: &[Value], (block, end): (Block, usize)) -> bool {
    let is_candidate = |&store: &Value| matches!(func[func[store].args[0]].op, Op::Const(_) | Op::Trunc);
    if run.iter().filter(|store| is_candidate(store)).count() < 2 {
        return false;
    }
    let (mut group, mut origin, mut changed) = (Vec::<Store>::new(), Linear::default(), false);
    for &inst in run {
        let (stored, address) = (func[inst].args[0], affine.of(func, func[inst].args[1]));
        let ((source, shift), bytes) = (source_of(func, stored), func.ty(stored).bytes());
        let is_apart = |offset: &i64| {
            group.iter().all(|other| !(1 - i64::from(bytes)..other.slice.bytes.into()).contains(&offset.wrapping_sub(other.slice.offset)))
        };
        let offset = address.distance_from(&origin).filter(is_apart).unwrap_or_else(|| {
            changed |= merge_group(func, &mut group, block, end);
            origin = address;
            0
        });
        group.push(Store { inst, source, slice: Slice { offset, bytes, shift } });
    }
    changed | merge_group(func, &mut group, block, end)
}

/// Empties the group.
fn merge_group(func: &mut Function, group: &mut Vec<Store>, block: Block, end: usize) -> bool {
    let last = group.first().and_then(|last| func[block].insts[..end].iter().rposition(|&value| value == last.inst));
    let Some(position) = last else { return false };
    group.sort_unstable_by_key(|store| store.slice.offset);
    let zeros: u32 = group.iter().filter(|store| func.bits(store.source) == Some(0)).map(|store| store.slice.bytes).sum();
    let (mut rest, mut changed) = (&group[..], false);
    while rest.len() > 1 {
        let merged = [16, 8, 4, 2].into_iter().find_map(|bytes| {
            let stores = covering(rest, bytes)?;
            let value = merged_value(func, stores, bytes, zeros >= 32)?;
            let first = func[stores[0].inst].clone();
            insert_at(func, block, position, |b| {
                let stored = value.build(b, Type::int(8 * bytes));
                b.push(first.op, Type::VOID, &[stored, first.args[1]])
            });
            stores.iter().for_each(|store| func.remove(store.inst));
            Some(stores.len())
        });
        changed |= merged.is_some();
        rest = &rest[merged.unwrap_or(1)..];
    }
    group.clear();
    changed
}

/// The first stores, if several of them write exactly the next `bytes`.
fn covering(stores: &[Store], bytes: u32) -> Option<&[Store]> {
    let mut covered = 0;
    let continues = |store: &&Store| {
        let continues = covered < bytes && store.slice.offset.wrapping_sub(stores[0].slice.offset) == covered.into();
        covered += if continues { store.slice.bytes } else { 0 };
        continues
    };
    let count = stores.iter().take_while(continues).count();
    (covered == bytes && count > 1).then(|| &stores[..count])
}

enum Merged {
    Constant(Value),
    Piece { source: Value, shift: u32, is_swapped: bool },
}

fn merged_value(func: &mut Function, stores: &[Store], bytes: u32, has_many_zeros: bool) -> Option<Merged> {
    let placed = |store: &Store| Some(func.bits(store.source)? << (8 * store.slice.offset.wrapping_sub(stores[0].slice.offset)));
    let is_constant = |store: &Store| store.source == func[store.inst].args[0];
    let Some(bits) = stores.iter().map(|store| placed(store).filter(|_| is_constant(store))).sum::<Option<u128>>() else {
        let (source, (shift, is_swapped)) = (stores[0].source, as_one_number(stores.iter().map(|store| store.slice))?);
        let is_one = bytes <= 8 && stores.iter().all(|store| store.source == source);
        return is_one.then_some(Merged::Piece { source, shift, is_swapped });
    };
    if bytes < 16 {
        return Some(Merged::Constant(func.int(Type::int(8 * bytes), bits as i128)));
    }
    let pays = if bits == 0 { has_many_zeros } else { stores.len() >= MIN_STORES_FOR_VECTOR };
    let halves = Constant::vector([bits as u64, (bits >> 64) as u64].map(|half| Constant::Bits(half.into())).into());
    (pays && !func.signature.attrs.has(Attr::NOIMPLICITFLOAT)).then(|| Merged::Constant(func.intern(Type::I64.vector(2), halves)))
}

impl Merged {
    fn build(&self, b: &mut Builder, ty: Type) -> Value {
        match *self {
            Merged::Constant(constant) => constant,
            Merged::Piece { source, shift, is_swapped } => {
                let shifted = if shift == 0 { source } else { b.binary_int(Op::Shr(Sign::Unsigned), source, shift.into()) };
                let piece = b.resize(shifted, ty.bits(), Sign::Unsigned);
                if is_swapped { b.unary(Op::Bswap, piece) } else { piece }
            }
        }
    }
}
