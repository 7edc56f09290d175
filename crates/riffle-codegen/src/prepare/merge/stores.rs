//! Neighbouring stores of constants, of the pieces of one number, or of neighbouring loads, become one store.
//!
//! A run is a series of stores to different bytes near one address, with nothing between them that could see memory.
//! They may be made in any order, so each merged store takes the place of the run's last.

use riffle_ir::analysis::affine::Linear;
use riffle_ir::{Attr, Block, Builder, Constant, Flags, Function, Op, Sign, Type, Value};
use smallvec::SmallVec;

use super::Merger;

/// Each store of a run is compared with every other.
const MAX_RUN: usize = 64;
/// How far before the end of a run the loads of a copy may be.
const MAX_COPY_DISTANCE: usize = 128;
/// A vector of zeros takes an instruction to make, which pays once two stores share it.
const MIN_ZERO_BYTES: u32 = 32;
/// A vector constant takes two instructions to load, which pays once it replaces this many stores.
const MIN_STORES_FOR_VECTOR: usize = 4;

#[derive(Clone, Copy)]
struct Store {
    inst: Value,
    /// A constant, or the number of which `slice` is stored.
    source: Value,
    slice: Slice,
}

impl Merger<'_> {
    pub(super) fn merge_stores(&mut self, block: Block) {
        let mut run = SmallVec::<[Value; 8]>::new();
        for position in 0..self.func[block].insts.len() {
            let value = self.func[block].insts[position];
            let is_store = is_narrow_store(self.func, value);
            if run.len() == MAX_RUN || !is_store && !run.is_empty() && !self.func.is_speculatable(value) {
                self.merge_run(&run, position);
                run.clear();
            }
            if is_store {
                run.push(value);
            }
        }
    }

    /// Cuts the stores into groups wherever the base changes or they overlap. `end` is the position after them.
    fn merge_run(&mut self, run: &[Value], end: usize) {
        let is_candidate =
            |&&store: &&Value| matches!(self.func[self.func[store].args[0]].op, Op::Const(_) | Op::Trunc | Op::Load(_));
        if run.iter().filter(is_candidate).count() < 2 {
            return;
        }
        let (mut group, mut origin) = (Vec::<Store>::new(), Linear::default());
        for &inst in run {
            let (stored, address) = (self.func[inst].args[0], self.affine.of(self.func, self.func[inst].args[1]));
            let ((source, shift), bytes) = (source_of(self.func, stored), self.func.ty(stored).bytes());
            let overlaps = |offset: i64, other: Slice| {
                (1 - i64::from(bytes)..other.bytes.into()).contains(&offset.wrapping_sub(other.offset))
            };
            let is_apart = |&offset: &i64| !group.iter().any(|other| overlaps(offset, other.slice));
            let offset = address.distance_from(&origin).filter(is_apart).unwrap_or_else(|| {
                self.merge_group(std::mem::take(&mut group), end);
                origin = address;
                0
            });
            group.push(Store { inst, source, slice: Slice { offset, bytes, shift } });
        }
        self.merge_group(group, end);
    }

    fn merge_group(&mut self, mut group: Vec<Store>, end: usize) {
        let Some(&Store { inst: last, .. }) = group.last() else { return };
        group.sort_unstable_by_key(|store| store.slice.offset);
        let zeros = group.iter().filter(|store| self.func.bits(store.source) == Some(0));
        let has_many_zeros = zeros.map(|store| store.slice.bytes).sum::<u32>() >= MIN_ZERO_BYTES;
        let mut rest = &group[..];
        while rest.len() > 1 {
            let merged = [16, 8, 4, 2].into_iter().find_map(|bytes| {
                let stores = covering(rest, bytes)?;
                let value = merged_value(self.func, stores, bytes, has_many_zeros)
                    .or_else(|| self.merged_copy(stores, bytes, end))?;
                let first = self.func[stores[0].inst].clone();
                self.insertions.before(self.func, last, |b| {
                    let stored = value.build(b, Type::int(8 * bytes));
                    b.push(first.op, Type::VOID, &[stored, first.args[1]])
                });
                stores.iter().for_each(|store| self.func.remove(store.inst));
                Some(stores.len())
            });
            rest = &rest[merged.unwrap_or(1)..];
        }
    }

    /// One load for all, if the stores write the fields of one copy in the order in which they were loaded.
    fn merged_copy(&mut self, stores: &[Store], bytes: u32, end: usize) -> Option<Merged> {
        let (func, first) = (&*self.func, stores[0].source);
        let is_field = |store: &Store| {
            let load = &func[store.source];
            load.is_plain_access() && load.flags.contains(Flags::BYTEWISE) && func[store.inst].args[0] == store.source
        };
        if !stores.iter().all(is_field) || bytes > 8 && func.signature.attrs.has(Attr::NOIMPLICITFLOAT) {
            return None;
        }
        let before = &func[func.block_of(stores[0].inst)?].insts[end.saturating_sub(MAX_COPY_DISTANCE)..end];
        let origin = self.affine.of(func, func[first].args[0]);
        let after = &before[before.iter().rposition(|&value| value == first)?..];
        let quiet = || after.iter().take_while(|&&value| func[value].op.is_pure() || is_plain_load(func, value));
        for store in stores {
            let distance = self.affine.of(func, func[store.source].args[0]).distance_from(&origin)?;
            if distance != store.slice.offset.wrapping_sub(stores[0].slice.offset)
                || !quiet().any(|&value| value == store.source)
            {
                return None;
            }
        }
        let (load, ty) = (func[first].clone(), if bytes > 8 { Type::I8.vector(bytes) } else { Type::int(8 * bytes) });
        Some(Merged::Whole(
            self.insertions.before(self.func, first, |b| b.push_flagged(load.op, ty, &load.args, load.flags)),
        ))
    }
}

fn is_plain_load(func: &Function, value: Value) -> bool {
    matches!(func[value].op, Op::Load(_)) && func[value].is_plain_access()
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
            Some(count @ ..64) if count as u32 + func.ty(value).bits() <= func.ty(wide).bits() => {
                (untruncated(source), count as u32)
            }
            _ => (wide, 0),
        },
        _ => (wide, 0),
    }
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
    Whole(Value),
    Piece { source: Value, shift: u32, is_swapped: bool },
}

fn merged_value(func: &mut Function, stores: &[Store], bytes: u32, has_many_zeros: bool) -> Option<Merged> {
    let placed =
        |store: &Store| Some(func.bits(store.source)? << (8 * store.slice.offset.wrapping_sub(stores[0].slice.offset)));
    let constant = |store: &Store| if store.source == func[store.inst].args[0] { placed(store) } else { None };
    let Some(bits) = stores.iter().map(constant).sum::<Option<u128>>() else {
        let (source, (shift, is_swapped)) = (stores[0].source, as_one_number(stores.iter().map(|store| store.slice))?);
        let is_one = bytes <= 8 && stores.iter().all(|store| store.source == source);
        return is_one.then_some(Merged::Piece { source, shift, is_swapped });
    };
    if bytes < 16 {
        return Some(Merged::Whole(func.int(Type::int(8 * bytes), bits as i128)));
    }
    let pays = if bits == 0 { has_many_zeros } else { stores.len() >= MIN_STORES_FOR_VECTOR };
    let halves = Constant::vector([bits as u64, (bits >> 64) as u64].map(|half| Constant::Bits(half.into())).into());
    (pays && !func.signature.attrs.has(Attr::NOIMPLICITFLOAT))
        .then(|| Merged::Whole(func.intern(Type::I64.vector(2), halves)))
}

impl Merged {
    fn build(&self, b: &mut Builder, ty: Type) -> Value {
        match *self {
            Merged::Whole(whole) => whole,
            Merged::Piece { source, shift, is_swapped } => {
                let shifted =
                    if shift == 0 { source } else { b.binary_int(Op::Shr(Sign::Unsigned), source, shift.into()) };
                let piece = b.resize(shifted, ty.bits(), Sign::Unsigned);
                if is_swapped { b.unary(Op::Bswap, piece) } else { piece }
            }
        }
    }
}

/// Some bytes of memory, and the bit of a number at which they stand.
#[derive(Clone, Copy)]
struct Slice {
    offset: i64,
    bytes: u32,
    shift: u32,
}

/// Whether slices that follow each other in memory form one number: its lowest bit, and whether it is big-endian.
fn as_one_number(slices: impl Iterator<Item = Slice> + Clone) -> Option<(u32, bool)> {
    let mut pairs = slices.clone().zip(slices.clone().skip(1));
    let lowest = slices.map(|slice| slice.shift).min()?;
    if !pairs.clone().all(|(a, b)| a.offset.wrapping_add(a.bytes.into()) == b.offset) {
        None
    } else if pairs.clone().all(|(a, b)| a.shift + 8 * a.bytes == b.shift) {
        Some((lowest, false))
    } else {
        pairs.all(|(a, b)| (a.bytes, b.bytes) == (1, 1) && a.shift == b.shift + 8).then_some((lowest, true))
    }
}
