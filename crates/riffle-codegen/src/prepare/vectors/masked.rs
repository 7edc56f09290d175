//! Masked loads and stores, gathers and scatters, without branches: every lane is accessed, but a lane that the mask
//! leaves out is pointed at a spare stack slot. A long store first tests for a mask that is empty or full.

use riffle_ir::{Align, Builder, Function, Inst, IntPredicate, Op, Sign, Type, Value, build};

use super::Expander;
use crate::prepare::{Legalize, Treatment};

/// A store of fewer lanes costs less than a mispredicted branch around it.
const MIN_SKIPPED_LANES: u32 = 4;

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
            let (size, entry) = (x.int(Type::I64, bytes.into()), x.func.entry());
            let alloca = Op::Alloca(Align::of(bytes.min(16).into()));
            let slot = Builder::new(x.func, entry).push(alloca, Type::PTR, &[size]);
            let bits = (2..=64).contains(&ty.lanes()).then(|| as_bits(x, mask));
            (slot, bits)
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
