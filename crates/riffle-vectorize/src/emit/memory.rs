//! Loads and stores of runs: accesses of one type, close together from one base.
//!
//! If the runs of successive iterations tile memory, one wide access serves the whole step, and a shuffle picks or
//! places each field. Otherwise each iteration accesses its own run. A run may have holes only if it is loaded.

use std::ops::Range;

use riffle_ir::{Access, Align, Inst, Op, Sign, Type, Value, mask};
use smallvec::SmallVec;

use super::{Emitter, Spot};
use crate::body::{Body, Lanes, Role, is_packable_in_memory};
use crate::plan::{Need, Node, NodeKind, Plan};

/// The most fields in a record that is loaded whole however few of them are used.
pub(super) const MAX_SPARSE_FIELDS: i64 = 8;
/// The most bytes that one run may span, and that a hole in it may have.
const MAX_RUN_BYTES: i64 = 1024;
const MAX_HOLE_BYTES: i64 = 12;
/// The fewest bytes that make half a register.
const MIN_ROW_BYTES: i64 = 8;

/// The most loads from one base among which fields of other types are looked for.
const MAX_NEIGHBOURS: usize = 16;

/// The loads of a plan, sorted by place and cut into runs.
pub(super) struct Runs {
    loads: Vec<Value>,
    runs: Vec<(Range<usize>, bool)>,
}

fn sort_by_place(body: &Body, accesses: &mut [Value]) {
    accesses.sort_by_key(|&access| {
        let ((base, offset), ty) = (body.place(access), body.moved(access));
        (base, ty.kind() as u8, ty.lane_bits(), ty.lanes(), offset)
    });
}

/// How many bytes `b` lies after `a`, if both can be elements of one vector.
pub(super) fn distance(body: &Body, a: Value, b: Value) -> Option<i64> {
    let ((base, offset), (other_base, other_offset), ty) = (body.place(a), body.place(b), body.moved(a));
    if base != other_base || ty != body.moved(b) || !is_packable_in_memory(ty) {
        return None;
    }
    let distance = other_offset.checked_sub(offset)?;
    (distance % i64::from(ty.lane().bytes()) == 0).then_some(distance)
}

/// The loads from the base of `load` that one record's length could hold together with it. `loads` is sorted by place.
fn neighbours(body: &Body, loads: &[Value], load: Value) -> impl Iterator<Item = Value> {
    let (base, offset) = body.place(load);
    let record = body.step(base).map_or(0, i64::unsigned_abs);
    let from_base = loads[loads.partition_point(|&other| body.place(other).0 < base)..].iter().copied();
    let from_base = from_base.take_while(move |&other| body.place(other).0 == base).take(MAX_NEIGHBOURS);
    from_base.filter(move |&other| body.place(other).1.abs_diff(offset) < record)
}

impl Runs {
    pub(super) fn new(body: &Body, plan: &Plan, width: u32) -> Runs {
        // Neighbours that are looked up together, such as the row of a table, make runs too.
        let looked_up = plan
            .nodes
            .iter()
            .filter(|node| node.kind == NodeKind::Scalar)
            .map(|node| node.lanes[0])
            .filter(|&value| body.is_load(value) && body.role(value) == Role::Computed)
            .filter(|&load| body.condition(load).is_none());
        let mut loads: Vec<Value> = plan.loads.to_vec();
        if width > 1 || plan.is_packed() {
            loads.extend(looked_up);
        }
        sort_by_place(body, &mut loads);
        loads.dedup();
        let mut runs = Vec::new();
        let mut start = 0;
        while let Some(&first) = loads.get(start) {
            let ty = body.moved(first);
            let size = i64::from(ty.bytes());
            let record = body.step(body.place(first).0).map_or(0, i64::saturating_abs);
            let within =
                |limit: i64| move |&&load: &&Value| distance(body, first, load).is_some_and(|at| at + size <= limit);
            let fields = loads[start..].iter().take_while(within(record.min(MAX_RUN_BYTES))).count();
            let others = neighbours(body, &loads, first).filter(|&load| body.moved(load) != ty);
            let used = fields as i64 * size + others.map(|load| i64::from(body.moved(load).bytes())).sum::<i64>();
            let is_dense =
                record <= MAX_SPARSE_FIELDS * size && size < body.register_bytes.into() || record <= 2 * used;
            // The next iteration's load of the leading field shows a gap to be there, unless that may never be made.
            let is_backwards = body.step(body.place(first).0) < Some(0);
            let leading = if is_backwards { loads[start + fields.saturating_sub(1)] } else { first };
            let may_overread =
                (body.may_leave || body.facts[leading].is_vouched_ahead) && fields as i64 * size < record;
            // Such a row is as well loaded by itself, and the gap after the last one is then not read.
            let is_row = (MIN_ROW_BYTES..record).contains(&used)
                && used % MIN_ROW_BYTES == 0
                && fields > 1
                && distance(body, first, loads[start + fields - 1]) == Some(used - size);
            let tiles = width > 1
                && !is_row
                && !may_overread
                && fields > 0
                && is_dense
                && record <= MAX_RUN_BYTES
                && record % i64::from(ty.lane().bytes()) == 0;
            let length = if tiles {
                fields
            } else {
                let is_close = |pair: &&[Value]| {
                    distance(body, pair[0], pair[1]).is_some_and(|at| (size..=size + MAX_HOLE_BYTES).contains(&at))
                };
                1 + loads[start..]
                    .windows(2)
                    .take_while(|pair| is_close(pair) && within(MAX_RUN_BYTES)(&&pair[1]))
                    .count()
            };
            runs.push((start..start + length, tiles));
            start += length;
        }
        Runs { loads, runs }
    }
}

/// Whether each store to a base fills memory by itself, so that later iterations overwrite what the others leave.
pub(crate) fn are_layered(body: &Body, base: Value) -> bool {
    let mut stores = body.stores.iter().filter(|&&store| body.place(store).0 == base);
    stores.all(|&store| body.step(base).map(i64::unsigned_abs) == Some(body.moved(store).bytes().into()))
}

/// The body's stores, in runs that have no holes and one condition.
pub(crate) fn store_runs(body: &Body) -> Vec<Lanes> {
    let mut stores = body.stores.clone();
    sort_by_place(body, &mut stores);
    let follows = |&a: &Value, &b: &Value| {
        distance(body, a, b) == Some(body.moved(a).bytes().into())
            && body.condition(a) == body.condition(b)
            && !(body.is_loop && are_layered(body, body.place(a).0))
    };
    stores.chunk_by(follows).map(Lanes::from_slice).collect()
}

impl Emitter<'_> {
    /// Accesses `ty` at `bytes` from the place of `like`, in one iteration. `stored` is a store's value, and its mask.
    pub(super) fn access(&mut self, like: Value, iteration: u32, bytes: i64, ty: Type, stored: &[Value]) -> Value {
        let pointer = self.address(like, iteration, bytes);
        self.access_at(pointer, like, bytes, ty, stored)
    }

    pub(super) fn address(&mut self, access: Value, iteration: u32, bytes: i64) -> Value {
        let (base, offset) = self.body.place(access);
        let base = self.scalar(base, iteration);
        self.builder().offset(base, offset.wrapping_add(bytes))
    }

    pub(super) fn access_at(&mut self, pointer: Value, like: Value, bytes: i64, ty: Type, stored: &[Value]) -> Value {
        debug_assert!(
            !(self.has_loaded_ahead && self.is_plain_load(like)),
            "a load comes after a store that it may meet"
        );
        let access = Access::plain(
            self.body.align(like).at_offset(bytes).min(Align::of(ty.lane().bytes().next_power_of_two().into())),
        );
        let inst = match *stored {
            [value] => Inst::new(Op::Store(access), Type::VOID, &[value, pointer]),
            [value, mask] => Inst::new(Op::MaskedStore(access.align), Type::VOID, &[value, pointer, mask]),
            _ if self.reads_granules && ty.is_vector() => Inst::new(Op::GranuleLoad, ty, &[pointer]),
            _ => Inst { flags: self.body.load_flags, ..Inst::new(Op::Load(access), ty, &[pointer]) },
        };
        let location = self.body.func[like].location;
        self.builder().insert(Inst { location, ..inst })
    }

    /// Makes now each load that would otherwise wait for its first use.
    pub fn load_ahead(&mut self) {
        let plan = self.plan;
        for demand in &plan.demands {
            for &load in &demand.lanes {
                if self.is_plain_load(load) && (demand.need == Need::Scalar || self.spot(load).is_none()) {
                    (0..self.width).for_each(|iteration| _ = self.scalar(load, iteration));
                }
            }
        }
        self.has_loaded_ahead = true;
    }

    /// A masked load or a gather. The lanes that it leaves out are zeros.
    pub(super) fn emit_vector_load(&mut self, node: &Node) {
        let (body, load, width) = (self.body, node.lanes[0], self.width);
        let Some(address) = body.look_up(load) else { return self.load_masked_run(load) };
        let operands: Lanes = node.operands.iter().map(|&operand| self.demanded(operand)).collect();
        if let Some(table) = body.tables.get(&load) {
            let pointer = self.invariant(address.args[0]);
            let entries = self.look_up(load, table, pointer, operands[0]);
            return self.define(&[load], entries);
        }
        let ty = body.func.ty(load).vector(width);
        let align = body.align(load).min(Align::of(ty.lane().bytes().into()));
        let table = self.invariant(address.args[0]);
        let table = self.setup().offset(table, body.place(load).1);
        let mut b = self.builder().located(body.func[load].location);
        let pointers = b.push(address.op, Type::PTR.vector(width), &[table, operands[0]]);
        let mask = if body.condition(load).is_some() { operands[operands.len() - 1] } else { b.int(ty.with_int(1), 1) };
        let zeros = b.int(ty, 0);
        let vector = b.push(Op::Gather(align), ty, &[pointers, mask, zeros]);
        self.define(&[load], vector);
    }

    /// Loads the run that holds `load`, unless that would be a vector of one element, or of odd ones.
    pub(super) fn load_run_of(&mut self, load: Value) {
        let body = self.body;
        let Some((run, tiles)) = self.runs.runs.iter().find(|(run, _)| self.runs.loads[run.clone()].contains(&load))
        else {
            return;
        };
        let (members, tiles) = (Lanes::from_slice(&self.runs.loads[run.clone()]), *tiles);
        let (first, ty) = (members[0], body.moved(load));
        let element = i64::from(ty.lane().bytes());
        let at = |member: Value| body.place(member).1 - body.place(first).1;
        let span = at(members[members.len() - 1]) + i64::from(ty.bytes());
        let step = body.step(body.place(first).0);
        let spot = match step {
            Some(step) if tiles => {
                // The gap lies on the side of the iterations to come.
                let (record, width) = (step.abs(), i64::from(self.width));
                // Fields of different types then come from the same registers.
                let others = neighbours(body, &self.runs.loads, first).filter(|&other| body.moved(other) != ty).map(at);
                let lowest = others.filter(|start| start % element == 0 && span - start <= record).fold(0, i64::min);
                let start = if step < 0 { span - record * width } else { lowest };
                self.reads_ahead |= span < record;
                let vector = self.access(first, 0, start, ty.vector((record * width / element) as u32), &[]);
                Spot { vector, first: (-start / element) as i32, stride: (step / element) as i32 }
            }
            _ if ty.is_vector() && !is_packable_in_memory(ty) => return,
            _ if members.len() == 1 && !ty.is_vector() && (step != Some(0) || self.width == 1) => return,
            _ => self.load_span(first, span),
        };
        for member in members {
            self.spots[member] = Some(Spot { first: spot.first + (at(member) / element) as i32, ..spot });
        }
    }

    /// Loads once each element that several iterations of the step read, if `load` is such. Steps start at multiples
    /// of their width from an element's start, so an element never starts in the middle of one and ends in the next.
    pub(super) fn load_shared_elements(&mut self, load: Value) -> Option<()> {
        if !self.starts_at_multiples || self.width == 1 {
            return None;
        }
        let (array, counter, shift, sign) = self.body.shared_element(load)?;
        let (ty, width, flags) = (self.body.func.ty(load), self.width, self.body.load_flags);
        let (array, counter, offset) = (self.invariant(array), self.scalar(counter, 0), self.body.place(load).1);
        let mut b = self.builder();
        let index = b.binary_int(Op::Shr(sign), counter, shift.into());
        let index = b.resize(index, 64, Sign::Unsigned);
        let first = b.binary(Op::PtrAdd(ty.bytes()), array, index);
        let first = b.offset(first, offset);
        let vector = if width >> shift > 1 {
            let elements = b.load_flagged(ty.vector(width >> shift), first, Align::BYTE, flags);
            b.permute(elements, &mask::from_fn(width as usize, |lane| lane >> shift))
        } else {
            let element = b.load_flagged(ty, first, Align::BYTE, flags);
            b.splat(element, width)
        };
        self.define(&[load], vector);
        Some(())
    }

    /// Loads `span` bytes from the place of `first` in each iteration.
    fn load_span(&mut self, first: Value, span: i64) -> Spot {
        let lane = self.body.moved(first).lane();
        let ty = lane.vector((span / i64::from(lane.bytes())) as u32);
        let is_fixed = self.body.step(self.body.place(first).0) == Some(0);
        let iterations = if is_fixed { 1 } else { self.width };
        let parts: Lanes = (0..iterations).map(|iteration| self.access(first, iteration, 0, ty, &[])).collect();
        Spot { vector: self.builder().concat(&parts), first: 0, stride: if is_fixed { 0 } else { ty.lanes() as i32 } }
    }

    /// Where the loads among `lanes` lie once they are loaded apart from their run, for those that are better so:
    /// a slice without holes that no whole register of the run holds.
    pub(super) fn load_slices(&mut self, lanes: &[Value]) -> SmallVec<[Option<Spot>; 8]> {
        let body = self.body;
        let mut spots = SmallVec::new();
        if self.width > 1 || lanes.len() < 2 || self.has_loaded_ahead {
            return spots;
        }
        let mut loads: Lanes = lanes.iter().copied().filter(|lane| self.runs.loads.contains(lane)).collect();
        sort_by_place(body, &mut loads);
        loads.dedup();
        let size = i64::from(body.func.ty(lanes[0]).bytes());
        spots.resize(lanes.len(), None);
        for slice in loads.chunk_by(|&a, &b| distance(body, a, b) == Some(size)).filter(|slice| slice.len() > 1) {
            let span = slice.len() as i64 * size;
            let run =
                self.runs.runs.iter().map(|(run, _)| &self.runs.loads[run.clone()]).find(|run| run.contains(&slice[0]));
            let start = run.and_then(|run| distance(body, run[0], slice[0])).unwrap_or(0);
            let register = i64::from(body.register_bytes);
            let is_upper_half = (start % register, span) == (register / 2, register / 2);
            if start % register == 0
                || is_upper_half
                || start / register == (start + span - 1) / register && slice.len() < loads.len()
            {
                continue;
            }
            let spot = self.load_span(slice[0], span);
            for (lane, found) in lanes.iter().zip(&mut spots) {
                if let Some(position) = slice.iter().position(|load| load == lane) {
                    *found = Some(Spot { first: (position as u32 * body.func.ty(*lane).lanes()) as i32, ..spot });
                }
            }
        }
        spots
    }
}
