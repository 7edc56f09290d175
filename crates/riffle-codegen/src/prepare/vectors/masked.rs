//! Masked loads and stores, gathers and scatters, without branches: every lane is accessed, but a lane that the mask
//! leaves out is pointed at a spare stack slot. A long store first tests for a mask that is empty or full.
//!
//! A long load goes by aligned granules in place of lanes, since it cannot fault in one that some lane reads. A table
//! look-up then moves the bytes into place.

use riffle_ir::{Align, Builder, Function, Inst, IntPredicate, Op, Sign, Type, Value, build, mask};

use super::{Expander, is_packed};
use crate::prepare::{Legalize, Treatment};

/// A store of fewer lanes costs less than a mispredicted branch around it.
const MIN_SKIPPED_LANES: u32 = 4;
const GRANULE_BYTES: u32 = 16;
/// Fewer lanes are cheaper one by one. The bits of more, once shifted by their place in a granule, would not fit a word.
const GRANULAR_LANES: std::ops::RangeInclusive<u32> = 8..=32;

/// Puts each long masked store in a block of its own, which runs only if the mask has some lanes and not all.
pub fn branch_around_stores(func: &mut Function, target: &dyn Legalize) {
    for block in func.layout.clone() {
        for position in (0..func[block].insts.len()).rev() {
            let inst = &func[func[block].insts[position]];
            let (Op::MaskedStore(align), &[vector, pointer, mask]) = (inst.op, &inst.args[..]) else { continue };
            let is_long = (MIN_SKIPPED_LANES..=64).contains(&func.ty(mask).lanes());
            if func.constant(mask).is_some() || !is_long || matches!(target.treatment(func, inst), Treatment::Keep) {
                continue;
            }
            let location = inst.location;
            let [rest, by_lane] = [position + 1, position].map(|cut| func.split_block(block, cut));
            let [not_empty, whole] = [(); 2].map(|()| func.add_block());
            let mut b = Builder::new(func, block).located(location);
            let bits = as_bits(&mut b, mask);
            let has_lane = b.icmp_int(IntPredicate::Ne, bits, 0);
            b.branch(has_lane, not_empty, rest);
            b.block = not_empty;
            let lacks_lane = b.icmp_int(IntPredicate::Ne, bits, (1 << b.ty(mask).lanes()) - 1);
            b.branch(lacks_lane, by_lane, whole);
            b.block = whole;
            b.store(vector, pointer, align);
            [whole, by_lane].into_iter().for_each(|from| _ = Builder::new(func, from).located(location).jump(rest));
        }
    }
}

fn as_bits(b: &mut Builder, mask: Value) -> Value {
    let bits = b.bitcast(mask, Type::int(b.ty(mask).lanes()));
    b.resize(bits, 64, Sign::Unsigned)
}

fn spare_slot(b: &mut Builder, bytes: u32) -> Value {
    let (size, entry) = (b.int(Type::I64, bytes.into()), b.func.entry());
    Builder::new(b.func, entry).push(Op::Alloca(Align::of(bytes.min(16).into())), Type::PTR, &[size])
}

/// Where the lanes of one masked access are.
struct Addresses {
    /// The first lane's address, or a vector of each lane's.
    pointers: Value,
    mask: Value,
    lane: Type,
    /// For a mask that is no constant: the spare slot, and the mask as an integer if it fits one.
    spare: Option<(Value, Option<Value>)>,
}

impl Addresses {
    fn new(x: &mut Expander, ty: Type, pointers: Value, mask: Value) -> Addresses {
        let spare = x.func.constant(mask).is_none().then(|| {
            let bytes = ty.lane().bytes().next_power_of_two();
            (spare_slot(x, bytes), (2..=64).contains(&ty.lanes()).then(|| as_bits(x, mask)))
        });
        Addresses { pointers, mask, lane: ty.lane(), spare }
    }

    /// The address to access for a lane, unless the lane is known to be left out.
    fn of(&self, x: &mut Expander, lane: u32) -> Option<Value> {
        if x.func.constant(self.mask).is_some_and(|mask| mask.element(lane as usize).bits() != Some(1)) {
            return None;
        }
        let own = if x.ty(self.pointers).is_vector() {
            x.lane(self.pointers, lane)
        } else {
            x.offset(self.pointers, (lane * self.lane.bytes()).into())
        };
        let Some((slot, bits)) = self.spare else { return Some(own) };
        let wanted = match bits {
            Some(bits) => build!(x, ICmp[Ne](And(bits, { 1u64 << lane }), 0)),
            None => x.lane(self.mask, lane),
        };
        Some(x.select(wanted, own, slot))
    }
}

pub fn load(x: &mut Expander, inst: &Inst) -> Value {
    let (pointers, mask, passthrough) = (inst.args[0], inst.args[1], inst.args[2]);
    if x.func.bits(mask) == Some(1) && !x.ty(pointers).is_vector() {
        return x.load(inst.ty, pointers, Align::BYTE);
    }
    if let Op::MaskedLoad(align) = inst.op
        && x.func.constant(mask).is_none()
        && is_packed(inst.ty)
        && !inst.ty.is_ptr()
        && align.bytes() >= inst.ty.lane().bytes().into()
        && inst.ty.lanes() >= *GRANULAR_LANES.start()
    {
        let loaded = load_granules(x, inst.ty, pointers, mask);
        return if x.func.is_undefined(passthrough) { loaded } else { x.select(mask, loaded, passthrough) };
    }
    let addresses = Addresses::new(x, inst.ty, pointers, mask);
    let needs_select = addresses.spare.is_some() && !x.func.is_undefined(passthrough);
    let mut loaded = if needs_select { x.func.poison(inst.ty) } else { passthrough };
    for lane in 0..inst.ty.lanes() {
        if let Some(address) = addresses.of(x, lane) {
            let scalar = x.load(inst.ty.lane(), address, Align::BYTE);
            loaded = x.insert_lane(loaded, scalar, lane);
        }
    }
    if needs_select { x.select(mask, loaded, passthrough) } else { loaded }
}

/// The lanes that the mask leaves out are frozen.
fn load_granules(x: &mut Expander, ty: Type, pointer: Value, mask: Value) -> Value {
    let (size, spare, row) = (ty.lane().bytes(), spare_slot(x, GRANULE_BYTES), Type::I8.vector(GRANULE_BYTES));
    let steady = with_same_low_bits(x, pointer);
    let address = x.push(Op::PtrToInt, Type::I64, &[steady]);
    // Under an empty mask the pointer may be poison.
    let address = x.unary(Op::Freeze, address);
    let skew = x.binary_int(Op::And, address, (GRANULE_BYTES - 1).into());
    let first = build!(x, PtrAdd[1](pointer, Sub({ x.int(Type::I64, 0) }, skew)));
    let skipped = x.binary_int(Op::Shr(Sign::Unsigned), skew, size.ilog2().into());
    let (shift, counting) = (x.resize(skew, 8, Sign::Unsigned), x.constant(row, 0..GRANULE_BYTES.into()));
    let shift = x.splat(shift, GRANULE_BYTES);
    let indices = x.binary(Op::Add, shift, counting);

    let (per_granule, mut rows) = (GRANULE_BYTES / size, Vec::new());
    for start in (0..ty.lanes()).step_by(*GRANULAR_LANES.end() as usize) {
        let lanes = (ty.lanes() - start).min(*GRANULAR_LANES.end());
        let part = x.permute(mask, &mask::sequence(start as usize, lanes as usize));
        let bits = as_bits(x, part);
        let bits = x.binary(Op::Shl, bits, skipped);
        let granule = |index: u32| {
            let own = x.binary_int(Op::And, bits, ((1 << per_granule) - 1) << (index * per_granule));
            let is_read = x.icmp_int(IntPredicate::Ne, own, 0);
            let address = x.offset(first, (start * size + index * GRANULE_BYTES).into());
            let address = x.select(is_read, address, spare);
            x.push(Op::GranuleLoad, row, &[address])
        };
        let granules: Vec<Value> = (0..=lanes.div_ceil(per_granule)).map(granule).collect();
        for pair in granules.windows(2) {
            let table = x.concat(pair);
            rows.push(x.push(Op::LookUp, row, &[table, indices]));
        }
    }
    let bytes = x.concat(&rows);
    let bytes = x.permute(bytes, &mask::sequence(0, ty.bytes() as usize));
    x.bitcast(bytes, ty)
}

/// A pointer at the same place in its granule. Where a loop steps by whole granules it is the first, which is invariant.
fn with_same_low_bits(x: &mut Expander, pointer: Value) -> Value {
    let (moving, offset) = match x.func.matches(pointer, Op::PtrAdd(1)) {
        Some([base, offset]) if x.func.bits(offset).is_some() => (base, x.func.signed(offset).unwrap_or(0)),
        _ => (pointer, 0),
    };
    let (Op::PtrAdd(scale), &[base, index]) = (x.func[moving].op, &x.func[moving].args[..]) else { return pointer };
    let steps_by_granules = |next: Value| {
        let Some([own, step]) = x.func.matches(next, Op::Add) else { return false };
        own == index
            && x.func.bits(step).is_some_and(|step| (step * u128::from(scale)) % u128::from(GRANULE_BYTES) == 0)
    };
    match x.func.matches(index, Op::Phi) {
        Some([first, next] | [next, first]) if x.ty(index) == Type::I64 && steps_by_granules(next) => {
            let start = x.binary(Op::PtrAdd(scale), base, first);
            x.offset(start, offset)
        }
        _ => pointer,
    }
}

pub fn store(x: &mut Expander, inst: &Inst) -> Value {
    let (vector, pointers, mask) = (inst.args[0], inst.args[1], inst.args[2]);
    if x.func.bits(mask) == Some(1) && !x.ty(pointers).is_vector() {
        return x.store(vector, pointers, Align::BYTE);
    }
    let ty = x.ty(vector);
    let addresses = Addresses::new(x, ty, pointers, mask);
    for lane in 0..ty.lanes() {
        if let Some(address) = addresses.of(x, lane) {
            let scalar = x.lane(vector, lane);
            x.store(scalar, address, Align::BYTE);
        }
    }
    // Nothing uses a store's result.
    vector
}
