//! Stream compaction: a counter that only some iterations advance, and the stores at it.
//!
//! ```text
//! if (keep) out[count++] = x;
//! ```
//!
//! A register holds the last elements that were kept. For each group of lanes, the bits of their tests name a row of a
//! table, and a look-up by that row shifts the kept lanes in. The register is then stored so that it ends at the cursor.
//! So only elements that the source writes are written, and each with its final value. Until enough are kept to fill the
//! register, it goes to a stack slot instead, from which they are copied after the loop.

use cranelift_entity::EntitySet;
use riffle_ir::{Align, Builder, Constant, Flags, IntPredicate, Op, Sign, Type, Value, mask};
use smallvec::SmallVec;

use super::carried::{Carried, CarryKind};
use super::flatten::{Carry, Flat};
use crate::body::{Body, Lanes, Role, is_packable_in_memory};
use crate::emit::{Argument, Emitter, advance, lane_numbers};

/// The bytes of the register, and the most lanes in a group: the table has a row for each subset of them.
const WINDOW_BYTES: u32 = 16;
const MAX_GROUP: u32 = 8;
/// Two tests are compared by their truth tables, over at most this many comparisons.
const MAX_ATOMS: usize = 6;
/// How many operations are followed back from a test or from the counter's next value.
const MAX_DEPTH: u32 = 12;

pub(super) struct Filter {
    pub carry: usize,
    pub keeps: Value,
    pub stores: Lanes,
    /// The lanes that one look-up serves.
    pub group: u32,
}

/// Takes each cursor that only its stores read out of the serial work. `has_last` says that the scalar loop can be left a
/// whole iteration.
pub(super) fn find(flat: &mut Flat, carried: &mut Carried, has_last: bool) {
    for carry in 0..flat.carries.len() {
        if carried.kinds[carry] == CarryKind::Serial
            && flat.side_exits.is_empty()
            && let Some(filter) = filter_of(flat, carry)
        {
            // What is written where nothing is kept, the next iteration overwrites.
            let writes_all = filter.stores.iter().any(|&store| flat.body.condition(store).is_none());
            if !writes_all || has_last {
                flat.defers_store |= writes_all;
                flat.body.stores.retain(|store| !filter.stores.contains(store));
                carried.kinds[carry] = CarryKind::Cursor;
                carried.filters.push(filter);
            }
        }
    }
}

fn filter_of(flat: &mut Flat, index: usize) -> Option<Filter> {
    let (body, carry) = (&mut flat.body, &flat.carries[index]);
    let (mut dependents, mut stores) = (EntitySet::new(), Lanes::new());
    dependents.insert(carry.phi);
    for &value in &body.func[body.main].insts {
        if body.func[value].any_arg(|arg| dependents.contains(arg)) {
            dependents.insert(value);
            stores.extend(matches!(body.func[value].op, Op::Load(_) | Op::Store(_)).then_some(value));
        }
    }
    let is_read = flat.carries.iter().any(|other| other.phi != carry.phi && dependents.contains(other.next));
    if is_read || stores.is_empty() || !stores.iter().all(|store| body.stores.contains(store)) {
        return None;
    }
    let mut counting = Counting { unit: None, flags: Flags::all() };
    let keeps = counting.advances(body, carry, carry.next, MAX_DEPTH)?;
    let mut atoms = Lanes::new();
    let truth = truth_table(body, keeps, &mut atoms, MAX_DEPTH)?;
    // Each store gets a window of its own, so two to one array would not keep their order.
    let bases = Lanes::from_iter(stores.iter().map(|&store| body.place(store).0));
    let are_apart = (1..bases.len()).all(|at| !bases[..at].contains(&bases[at]));
    let is_kept = |&store: &Value| {
        let (ty, base) = (body.moved(store), body.place(store).0);
        is_packable_in_memory(ty)
            && !ty.is_vector()
            && !ty.is_ptr()
            && counting.stride(body, carry, base) == Some(ty.bytes().into())
            && body.role(body.func[store].args[0]) != Role::Serial
            && body.condition(store).is_none_or(|test| truth_table(body, test, &mut atoms, MAX_DEPTH) == Some(truth))
    };
    let are_kept = are_apart && stores.iter().all(is_kept);
    let widest = stores.iter().map(|&store| body.moved(store).bytes()).max()?;
    let (narrowest, group) =
        (stores.iter().map(|&store| body.moved(store).bytes()).min()?, MAX_GROUP.min(WINDOW_BYTES / widest));
    let is_free = atoms.iter().all(|&atom| body.role(atom) != Role::Serial);
    (are_kept && is_free && narrowest * group >= WINDOW_BYTES / 2).then_some(Filter {
        carry: index,
        keeps,
        stores,
        group,
    })
}

/// What the increments of a counter have in common.
struct Counting {
    unit: Option<i64>,
    flags: Flags,
}

impl Counting {
    /// The test under which `value` is the counter plus one unit, if otherwise it is the counter.
    fn advances(&mut self, body: &mut Body, carry: &Carry, value: Value, depth: u32) -> Option<Value> {
        let inst = body.func[value].clone();
        let (scale, amount) = match (inst.op, &inst.args[..]) {
            _ if value == carry.phi => return Some(body.func.int(Type::I1, 0)),
            (Op::Select, &[test, then, otherwise]) => {
                let then = self.advances(body, carry, then, depth.checked_sub(1)?)?;
                let otherwise = self.advances(body, carry, otherwise, depth - 1)?;
                return Some(body.select(test, then, otherwise));
            }
            (Op::Add, &[own, amount] | &[amount, own]) if own == carry.phi => (1, amount),
            (Op::PtrAdd(scale), &[own, amount]) if own == carry.phi => (scale.into(), amount),
            _ => return None,
        };
        let (unit, test) = match (body.func.signed(amount), body.func.matches(amount, Op::Ext(Sign::Unsigned))) {
            (Some(amount), _) => (amount.checked_mul(scale)?, body.func.int(Type::I1, 1)),
            (_, Some([test])) if body.func.ty(test) == Type::I1 => (scale, test),
            _ => return None,
        };
        self.flags &= inst.flags;
        (*self.unit.get_or_insert(unit) == unit).then_some(test)
    }

    /// How many bytes a base moves when the counter advances.
    fn stride(&self, body: &Body, carry: &Carry, base: Value) -> Option<i64> {
        let (Op::PtrAdd(scale), &[array, index]) = (body.func[base].op, &body.func[base].args[..]) else {
            return if base == carry.phi { self.unit } else { None };
        };
        let extension = &body.func[index];
        let is_exact = body.func.ty(carry.phi) == Type::I64
            || match extension.op {
                Op::Ext(Sign::Unsigned) if !extension.flags.contains(Flags::NNEG) => self.flags.contains(Flags::NUW),
                _ => self.flags.contains(Flags::NSW),
            };
        (body.is_invariant(array) && body.unextended(index) == carry.phi && is_exact && self.unit == Some(1))
            .then_some(scale.into())
    }
}

/// One bit for each way that the `atoms` can come out. New atoms are added to those.
fn truth_table(body: &Body, test: Value, atoms: &mut Lanes, depth: u32) -> Option<u64> {
    let inst = &body.func[test];
    let mut operand = |index: usize| truth_table(body, inst.args[index], atoms, depth.checked_sub(1)?);
    Some(match inst.op {
        Op::Const(_) if body.func.bits(test).is_some() => 0u64.wrapping_sub(body.func.bits(test)? as u64),
        Op::Freeze => operand(0)?,
        Op::And => operand(0)? & operand(1)?,
        Op::Or => operand(0)? | operand(1)?,
        Op::Xor => operand(0)? ^ operand(1)?,
        Op::Select => operand(0)? & operand(1)? | !operand(0)? & operand(2)?,
        _ => {
            atoms.extend((!atoms.contains(&test)).then_some(test));
            let atom = atoms.iter().position(|&other| other == test).filter(|&atom| atom < MAX_ATOMS)?;
            (0..u64::BITS).filter(|case| case >> atom & 1 == 1).fold(0, |table, case| table | 1 << case)
        }
    })
}

/// One filter's stores in a vector loop.
pub(super) struct Filtering {
    pub carry: usize,
    outputs: SmallVec<[Output; 2]>,
}

struct Output {
    /// Where the first element goes, and its stand-in on the stack.
    first: Value,
    head: Value,
    /// The type of the register's elements.
    ty: Type,
    /// After a step: the bytes that are kept so far, and those that are still only on the stack.
    written: Value,
    waiting: Value,
}

impl Filtering {
    /// `start` is the counter's value before the loop. Every load must have been made.
    pub fn step(emitter: &mut Emitter, filter: &Filter, start: Value, slots: &mut usize) -> Filtering {
        let tests = emitter.vector(&[filter.keeps]);
        let bits = emitter.as_bits(tests);
        let outputs = filter.stores.iter().map(|&store| {
            *slots += 1;
            Output::step(emitter, store, (start, *slots), bits, filter.group)
        });
        Filtering { carry: filter.carry, outputs: outputs.collect() }
    }

    /// Writes what is still on the stack, and returns the counter's value after the loop.
    pub fn finish(&self, emitter: &mut Emitter, start: Value) -> Value {
        let mut b = emitter.builder();
        for &Output { first, head, ty, waiting, .. } in &self.outputs {
            let (size, counts) = (ty.lane().bytes(), ty.with_int(ty.lane_bits()));
            let (numbers, waiting) = (lane_numbers(b.func, counts), b.resize(waiting, ty.lane_bits(), Sign::Unsigned));
            let (starts, waiting) = (b.binary_int(Op::Mul, numbers, size.into()), b.splat(waiting, ty.lanes()));
            let is_waiting = b.icmp(IntPredicate::Lt(Sign::Unsigned), starts, waiting);
            let elements = b.load(ty, head, Align::BYTE);
            b.push(Op::MaskedStore(Align::BYTE), Type::VOID, &[elements, first, is_waiting]);
        }
        let Output { ty, written, .. } = self.outputs[0];
        if b.ty(start).is_ptr() {
            return b.binary(Op::PtrAdd(1), start, written);
        }
        let (kept, one) =
            (b.binary_int(Op::Shr(Sign::Unsigned), written, ty.lane().bytes().ilog2().into()), b.int(b.ty(start), 1));
        advance(&mut b, start, one, kept)
    }
}

impl Output {
    fn step(emitter: &mut Emitter, store: Value, (start, slot): (Value, usize), bits: Value, group: u32) -> Output {
        let (body, (base, offset)) = (emitter.body, emitter.body.place(store));
        let ty = body.moved(store).vector(group);
        let (bytes, row) = (ty.bytes(), Type::I8.vector(ty.bytes()));
        let first = match body.func[base].args[..] {
            [array, index] => {
                let (array, sign) = (emitter.invariant(array), body.func[index].op);
                let mut setup = emitter.setup();
                let index =
                    if sign == Op::Ext(Sign::Unsigned) { setup.resize(start, 64, Sign::Unsigned) } else { start };
                setup.binary(body.func[base].op, array, index)
            }
            _ => start,
        };
        let spare = emitter.scratch.argument(Argument::Spare(slot), Type::PTR);
        let mut setup = emitter.setup();
        let (first, head) = (setup.offset(first, offset), setup.offset(spare, bytes.into()));
        let (behind, table) = (setup.offset(first, -i64::from(bytes)), shift_table(&mut setup, ty));
        let [none, empty] = [Type::I64, row].map(|ty| setup.int(ty, 0));
        let phis = [empty, none, none].map(|start| emitter.phi(start));
        let [mut window, mut written, mut waiting] = phis;
        let (values, width) = (emitter.vector(&body.func[store].args[..1]), emitter.width);
        let mut b = emitter.builder().located(body.func[store].location);
        for lane in (0..width).step_by(group as usize) {
            let own = b.permute(values, &mask::sequence(lane as usize, group as usize));
            let own = b.bitcast(own, row);
            let subset = b.binary_int(Op::Shr(Sign::Unsigned), bits, lane.into());
            let subset = b.binary_int(Op::And, subset, (1 << group) - 1);
            let (indices, both) = (b.push(Op::Row, row, &[table, subset]), b.concat(&[window, own]));
            window = b.push(Op::LookUp, row, &[both, indices]);
            // The first index is the number of bytes shifted in.
            let added = b.extract(indices, 0);
            let added = b.resize(added, 64, Sign::Unsigned);
            written = b.binary(Op::Add, written, added);
            let is_early = b.icmp_int(IntPredicate::Lt(Sign::Unsigned), written, bytes.into());
            waiting = b.select(is_early, written, waiting);
            let target = b.select(is_early, spare, behind);
            let target = b.binary(Op::PtrAdd(1), target, written);
            b.store(window, target, Align::BYTE);
        }
        phis.into_iter().zip([window, written, waiting]).for_each(|(phi, next)| b.func[phi].args.push(next));
        Output { first, head, ty, written, waiting }
    }
}

/// For each subset of a group's lanes, the bytes of the register and of the group that make the next register.
fn shift_table(b: &mut Builder, group: Type) -> Value {
    let (lanes, size) = (group.lanes(), group.lane().bytes());
    let row = |subset: u32| {
        let kept = (0..lanes).filter(move |lane| subset >> lane & 1 == 1).map(move |lane| lanes + lane);
        (subset.count_ones()..lanes).chain(kept).flat_map(move |lane| lane * size..(lane + 1) * size)
    };
    let bytes: Vec<Constant> = (0..1 << lanes).flat_map(row).map(|byte| Constant::Bits(byte.into())).collect();
    b.func.intern(Type::I8.vector(bytes.len() as u32), Constant::vector(bytes))
}
