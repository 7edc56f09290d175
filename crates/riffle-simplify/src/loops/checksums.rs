//! Turns a checksum that a loop updates bit by bit, as a CRC is, into a lookup for each byte.
//!
//! Shifts, masks, exclusive ors and choices by one bit are linear in the bits of their source. If all but eight of
//! those bits are merely shifted, a table holds what the eight contribute. Only what a phi carries is looked at:
//! independent values are better left to the vectorizer.
//!
//! ```text
//! for (k = 0; k < 8; k++) c = c >> 1 ^ (c & 1 ? POLY : 0);    =>    c = c >> 8 ^ table[c & 255];
//! ```
//!
//! It needs that inner loop to be unrolled already.

use riffle_ir::IntPredicate::{Eq, Gt, Lt, Ne};
use riffle_ir::Sign::{Signed, Unsigned};
use riffle_ir::{Builder, Constant, Context, Flags, Function, Op, Value, build};
use rustc_hash::FxHashMap;

use crate::flow::tables::look_up;

const INDEX_BITS: u32 = 8;
/// The fewest operations in a row that a lookup is quicker than.
const MIN_CHAIN: u32 = 14;
/// How many operations in a row are followed, and how many in all.
const MAX_DEPTH: u32 = 64;
const MAX_TRACED: usize = 96;
/// The most tables for one function.
const MAX_TABLES: usize = 16;

/// The exclusive or of a constant and of one column for each set bit of the source.
#[derive(Clone, Copy)]
struct BitMap {
    source: Option<Value>,
    columns: [u64; 64],
    constant: u64,
    /// The most operations between the source and here.
    chain: u32,
}

pub fn run(func: &mut Function, cx: &mut Context) -> bool {
    if func.layout.len() == 1 || func.prefers_size() {
        return false;
    }
    let may_end_step = |&value: &Value| {
        matches!(func[value].op, Op::Xor | Op::Select | Op::Trunc) && matches!(func.ty(value).bits(), 8 | 16 | 32 | 64)
    };
    let carried = func.layout.iter().flat_map(|&block| func.phis(block)).flat_map(|phi| &func[phi].args);
    let carried: Vec<Value> = carried.copied().filter(may_end_step).collect();
    let replaced = carried.into_iter().filter_map(|value| {
        let map = Tracer { func, known: FxHashMap::default() }.trace(value, MAX_DEPTH)?;
        (map.chain >= MIN_CHAIN).then(|| tabulate(func, cx, value, &map))?
    });
    let changed = replaced.take(MAX_TABLES).count() > 0;
    if changed {
        func.remove_dead_code(cx);
    }
    changed
}

fn tabulate(func: &mut Function, cx: &mut Context, value: Value, map: &BitMap) -> Option<()> {
    let (source, ty, block, location) = (map.source?, func.ty(value), func.block_of(value)?, func[value].location);
    let (first, (kept, shift)) =
        (0..=u64::BITS - INDEX_BITS).find_map(|first| Some((first, map.shifted_outside(first)?)))?;
    let columns = &map.columns[first as usize..][..INDEX_BITS as usize];
    let entry = |index: u32| {
        (0..).zip(columns).fold(map.constant, |sum, (bit, column)| sum ^ (u64::from(index >> bit & 1) * column))
    };
    let entries = (0..1 << INDEX_BITS).map(|index| Constant::Bits(entry(index).into())).collect();

    let position = func[block].insts.iter().position(|&own| own == value)?;
    let rest = func[block].insts.split_off(position);
    let mut b = Builder::new(func, block).located(location);
    // Poison would make the load undefined.
    let source = b.unary(Op::Freeze, source);
    let source = b.resize(source, b.ty(source).bits().max(ty.bits()), Unsigned);
    let index = build!(b, And(Shr[Unsigned](source, first), { (1 << INDEX_BITS) - 1 }));
    let looked_up = look_up(&mut b, cx, index, ty, entries);
    let moved = build!(b, { if shift < 0 { Shr(Unsigned) } else { Shl } }(And(source, kept), { shift.abs() }));
    let moved = b.resize(moved, ty.bits(), Unsigned);
    let result = b.binary(Op::Xor, looked_up, moved);
    func[block].insts.extend(rest);
    func.replace(value, result);
    Some(())
}

impl BitMap {
    fn constant(constant: u64) -> BitMap {
        BitMap { source: None, columns: [0; 64], constant, chain: 0 }
    }

    /// Applies a function that distributes over exclusive or.
    fn through(&self, linear: impl Fn(u64) -> u64) -> BitMap {
        BitMap { columns: self.columns.map(&linear), constant: linear(self.constant), ..*self }
    }

    fn xor(&self, other: &BitMap) -> Option<BitMap> {
        self.source.zip(other.source).is_none_or(|(own, theirs)| own == theirs).then(|| BitMap {
            source: self.source.or(other.source),
            columns: std::array::from_fn(|bit| self.columns[bit] ^ other.columns[bit]),
            constant: self.constant ^ other.constant,
            chain: self.chain.max(other.chain),
        })
    }

    fn possible_bits(&self) -> u64 {
        self.columns.iter().fold(self.constant, |all, column| all | column)
    }

    /// The bits outside the index at `first` that matter, and how far left they move, if they all move alike.
    fn shifted_outside(&self, first: u32) -> Option<(u64, i32)> {
        let is_outside = |&(bit, column): &(u32, u64)| column != 0 && !(first..first + INDEX_BITS).contains(&bit);
        let (mut kept, mut shift) = (0, None);
        for (bit, column) in (0..).zip(self.columns).filter(is_outside) {
            let own = column.trailing_zeros() as i32 - bit as i32;
            if !column.is_power_of_two() || *shift.get_or_insert(own) != own {
                return None;
            }
            kept |= 1 << bit;
        }
        Some((kept, shift.unwrap_or(0)))
    }
}

struct Tracer<'a> {
    func: &'a Function,
    known: FxHashMap<Value, BitMap>,
}

impl Tracer<'_> {
    /// `None` for what is no integer of up to 64 bits. What is not linear in one source is a source itself.
    fn trace(&mut self, value: Value, depth: u32) -> Option<BitMap> {
        let (value, func) = (self.func.resolve(value), self.func);
        let ty = Some(func.ty(value)).filter(|ty| ty.is_int() && !ty.is_vector() && ty.bits() <= 64)?;
        if let Some(known) =
            func.bits(value).map(|bits| BitMap::constant(bits as u64)).or(self.known.get(&value).copied())
        {
            return Some(known);
        }
        let identity =
            || BitMap { source: Some(value), columns: std::array::from_fn(|bit| 1 << bit), ..BitMap::constant(0) };
        let derived = if depth > 0 && self.known.len() < MAX_TRACED { self.derive(value, depth - 1) } else { None };
        let map = derived.map_or_else(identity, |map| BitMap { chain: map.chain + 1, ..map });
        Some(*self.known.entry(value).or_insert(map.through(|bits| bits & ty.lane_mask() as u64)))
    }

    fn derive(&mut self, value: Value, depth: u32) -> Option<BitMap> {
        let (func, inst) = (self.func, &self.func[value]);
        let (ty, right) =
            (func.ty(*inst.args.first()?), inst.args.get(1).and_then(|&arg| func.bits(arg)).map(|bits| bits as u64));
        let count = right.filter(|&count| count < ty.bits().into());
        let mut operand = |index: usize| self.trace(inst.args[index], depth);
        let one_bit = |map: Option<BitMap>| map.filter(|map| map.possible_bits().is_power_of_two());
        let extended = |bits: u64| ty.signed(bits.into()) as i64;
        Some(match (inst.op, right, count) {
            (Op::Xor, ..) => operand(0)?.xor(&operand(1)?)?,
            (Op::Or, ..) if inst.flags.contains(Flags::DISJOINT) => operand(0)?.xor(&operand(1)?)?,
            (Op::And, Some(mask), _) => operand(0)?.through(|bits| bits & mask),
            (Op::Shl, _, Some(count)) => operand(0)?.through(|bits| bits << count),
            (Op::Shr(Unsigned), _, Some(count)) => operand(0)?.through(|bits| bits >> count),
            (Op::Shr(Signed), _, Some(count)) => operand(0)?.through(|bits| (extended(bits) >> count) as u64),
            (Op::Ext(Signed), ..) => operand(0)?.through(|bits| extended(bits) as u64),
            (Op::Ext(Unsigned) | Op::Trunc, ..) => operand(0)?,
            (Op::Mul, Some(factor), _) => one_bit(operand(0))?.through(|bits| bits.wrapping_mul(factor)),
            (Op::Sub, ..) if func.bits(inst.args[0]) == Some(0) => one_bit(operand(1))?.through(u64::wrapping_neg),
            (Op::ICmp(predicate @ (Eq | Ne)), Some(0), _) => {
                let is_set = one_bit(operand(0))?.through(|bits| (bits != 0).into());
                is_set.xor(&BitMap::constant((predicate == Eq).into()))?
            }
            (Op::ICmp(Lt(Signed)), Some(0), _) => operand(0)?.through(|bits| (extended(bits) < 0).into()),
            (Op::ICmp(Gt(Signed)), ..) if func.signed(inst.args[1]) == Some(-1) => {
                operand(0)?.through(|bits| (extended(bits) < 0).into()).xor(&BitMap::constant(1))?
            }
            (Op::Select, ..) => {
                let otherwise = operand(2)?;
                let change = operand(1)?.xor(&otherwise).filter(|change| change.columns == [0; 64])?;
                operand(0)?.through(|bit| bit * change.constant).xor(&otherwise)?
            }
            _ => return None,
        })
    }
}
