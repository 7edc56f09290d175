//! Look-ups in a table that registers hold.
//!
//! Entries of several bytes are kept in planes, one for each of their bytes. So one vector of byte indices serves all
//! planes, and an interleave puts the entries together again.

use riffle_ir::{Align, Builder, Constant, Op, Reduction, Sign, Type, Value, mask};

use super::Emitter;
use crate::body::Lanes;

/// The bytes that one instruction looks up in, for each register of a table.
pub(crate) const ROW_BYTES: u32 = 16;

pub(crate) struct Table {
    /// The index of the first entry, and the number of entries.
    pub first: i64,
    pub count: u32,
    /// The bytes from the table's pointer to that entry, and from each entry to the next.
    pub offset: i64,
    pub stride: u32,
    /// An entry as registers hold it.
    pub lane: Type,
    /// Whether the target looks up such entries without planes.
    pub is_whole: bool,
    pub entries: Entries,
}

pub(crate) enum Entries {
    /// Constants, which are extended with this sign.
    Known(Vec<u64>, Sign),
    /// They are loaded before the loop.
    Readable,
    /// The table may end after any entry. So each step loads the aligned granules up to its greatest index's.
    UpToGreatest,
}

impl Table {
    /// The bytes from the first entry to the end of the last.
    pub fn span(&self) -> u32 {
        (self.count - 1) * self.stride + self.lane.bytes()
    }
}

impl Emitter<'_> {
    /// The entries that `load` reads, given its index in each iteration.
    pub(super) fn look_up(&mut self, load: Value, table: &Table, pointer: Value, indices: Value) -> Value {
        let (width, size, ty) = (self.width, table.lane.bytes(), self.body.func.ty(load));
        let mut b = self.builder();
        let indices = b.resize(indices, if table.is_whole { table.lane.bits() } else { 8 }, Sign::Signed);
        let mut indices = b.binary_int(Op::Sub, indices, table.first.into());
        let (planes, sign): (Lanes, _) = match &table.entries {
            Entries::Known(numbers, sign) => (constant_planes(&mut b, table, numbers), *sign),
            Entries::Readable => {
                let mut b = self.setup();
                let first = b.offset(pointer, table.offset);
                let bytes = b.load(Type::I8.vector(table.span()), first, Align::BYTE);
                (planes_of(&mut b, table, bytes), Sign::Unsigned)
            }
            Entries::UpToGreatest => {
                let bytes = self.load_granules(table, pointer, &mut indices);
                (planes_of(&mut self.builder(), table, bytes), Sign::Unsigned)
            }
        };
        let mut b = self.builder();
        let in_plane = |&plane: &Value| match b.func.bits(plane) {
            Some(same) => b.int(b.ty(indices), same as i128),
            None => b.push(Op::LookUp, b.ty(indices), &[plane, indices]),
        };
        let found: Lanes = planes.iter().map(in_plane).collect();
        let mut entries = b.concat(&found);
        if found.len() > 1 {
            entries = b.permute(entries, &mask::interleave(size as usize, width as usize));
            entries = b.bitcast(entries, table.lane.vector(width));
        }
        let entries = b.resize(entries, ty.bits(), sign);
        b.bitcast(entries, ty.vector(width))
    }

    /// The bytes from the granule of the first entry on. `indices` are moved to count from there.
    fn load_granules(&mut self, table: &Table, pointer: Value, indices: &mut Value) -> Value {
        let (width, granule) = (self.width, i128::from(ROW_BYTES));
        let (lane, scale) = (self.scratch.func.ty(*indices).lane(), table.stride.ilog2().into());
        let mut b = self.setup();
        let (first, aligning) = (b.offset(pointer, table.offset), b.int(Type::I64, -granule));
        let (start, address) = (b.binary(Op::PtrMask, first, aligning), b.push(Op::PtrToInt, Type::I64, &[first]));
        let skipped = b.binary_int(Op::And, address, granule - 1);
        let skipped = b.binary_int(Op::Shr(Sign::Unsigned), skipped, scale);
        let skipped = b.resize(skipped, lane.bits(), Sign::Unsigned);
        let skipped = b.splat(skipped, width);
        let mut b = self.builder();
        *indices = b.binary(Op::Add, *indices, skipped);
        let greatest = b.push(Op::Reduce(Reduction::Max(Sign::Unsigned)), lane, &[*indices]);
        let greatest = b.resize(greatest, 64, Sign::Unsigned);
        let furthest = b.binary_int(Op::Shl, greatest, scale);
        let furthest = b.binary_int(Op::And, furthest, -granule);
        let count = (table.span() + ROW_BYTES - table.stride).div_ceil(ROW_BYTES);
        let load = |number: u32| {
            let at = match number {
                0 => b.int(Type::I64, 0),
                _ if number == count - 1 => furthest,
                _ => b.binary_int(Op::Min(Sign::Unsigned), furthest, granule * i128::from(number)),
            };
            let place = b.binary(Op::PtrAdd(1), start, at);
            b.push(Op::GranuleLoad, Type::I8.vector(ROW_BYTES), &[place])
        };
        let granules: Lanes = (0..count).map(load).collect();
        b.concat(&granules)
    }
}

/// The entries of a plane: whole rows, or whole registers of the target that takes whole entries.
fn padded_count(table: &Table, count: u32) -> usize {
    count.next_multiple_of(if table.is_whole && table.lane != Type::I8 { ROW_BYTES / 2 } else { ROW_BYTES }) as usize
}

fn constant_planes(b: &mut Builder, table: &Table, numbers: &[u64]) -> Lanes {
    let (lane, count) = (if table.is_whole { table.lane } else { Type::I8 }, padded_count(table, table.count));
    let plane = |plane: u32| {
        let entry = |at: usize| Constant::int(lane, (numbers[at.min(numbers.len() - 1)] >> (8 * plane)).into());
        b.func.intern(lane.vector(count as u32), Constant::vector((0..count).map(entry).collect()))
    };
    (0..table.lane.bytes() / lane.bytes()).map(plane).collect()
}

/// The planes of the entries that lie in `bytes`.
fn planes_of(b: &mut Builder, table: &Table, bytes: Value) -> Lanes {
    let (size, stride) = (table.lane.bytes() as usize, table.stride as usize);
    let own = (b.ty(bytes).lanes() as usize - size) / stride + 1;
    let count = padded_count(table, own as u32);
    let source = |entry: usize, byte: usize| if entry < own { (entry * stride + byte) as i32 } else { mask::POISON };
    if table.is_whole {
        let picks: Vec<i32> = (0..count * size).map(|at| source(at / size, at % size)).collect();
        let entries = b.permute(bytes, &picks);
        return Lanes::from_elem(b.bitcast(entries, table.lane.vector(count as u32)), 1);
    }
    (0..size).map(|byte| b.permute(bytes, &(0..count).map(|entry| source(entry, byte)).collect::<Vec<_>>())).collect()
}
