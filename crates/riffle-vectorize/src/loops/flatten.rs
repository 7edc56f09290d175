//! Copies one iteration of a loop into a body without branches.
//!
//! A join becomes the selects that its branches would have made. Each address becomes a base, which is an induction
//! where possible, plus an offset. Loads and stores of one place are resolved against each other, which leaves one
//! load and one store of it at most; whether different places overlap is for `dependence` to say. A load that
//! only some iterations make, and that might fault in the others, keeps its condition, if the target can mask it.

use riffle_ir::analysis::affine::{Affine, Linear, Term};
use riffle_ir::analysis::alias::{self, Aliases, Region};
use riffle_ir::analysis::induction::Cycle;
use riffle_ir::{Align, Block, Context, CostModel, Flags, Function, IntPredicate, Op, Sign, Type, Value};
use rustc_hash::FxHashMap;

use super::Missed;
use super::stream::{Start, Stream};
use crate::body::{Body, Lanes, Role, is_packable_in_memory};
use crate::emit::store_runs;

/// A header phi that is no induction.
pub(super) struct Carry {
    pub original: Value,
    /// In the body.
    pub phi: Value,
    pub next: Value,
}

/// An access as the source makes it, in source order.
pub(super) struct Touch {
    pub original: Value,
    pub region: Region,
    pub base: Value,
    pub offset: i64,
    pub ty: Type,
    pub is_store: bool,
}

pub(super) struct Flat {
    pub body: Body,
    /// What the inputs that are no value of the function stand for.
    pub starts: Vec<(Value, Start)>,
    /// Each induction's phi in the function, and its step.
    pub inductions: Vec<(Value, Linear)>,
    pub carries: Vec<Carry>,
    pub touches: Vec<Touch>,
    /// Whether an iteration leaves by an exit that does not count.
    pub leaves_early: Option<Value>,
    /// Whether a running total's store is left out, for the last iteration to make in the scalar loop.
    pub defers_store: bool,
}

/// What one iteration has done to one place so far.
#[derive(Default)]
struct Cell {
    loaded: Option<Value>,
    /// The last store, the value that the place then holds, and when, unless always.
    stored: Option<(Value, Value, Option<Value>)>,
    accessed_in: Vec<Block>,
    stored_in: Vec<Block>,
    /// The loads of the source that read memory.
    loads: Lanes,
}

struct Flattener<'a> {
    func: &'a Function,
    cx: &'a Context,
    cycle: Cycle<'a>,
    blocks: &'a [Block],
    affine: &'a mut Affine,
    flat: Flat,
    streams: Vec<(Stream, Type, Value)>,
    cells: Vec<Cell>,
    cell_ids: FxHashMap<(Value, i64, Type), usize>,
    predicates: FxHashMap<Block, Option<Value>>,
    /// The variables whose lifetimes start or end in the loop. The body has no such marks.
    short_lived: Lanes,
    /// The loads of the source that keep their conditions.
    masked: &'a [Value],
}

/// `uncounted` are the exiting blocks whose tests the body has to make.
pub(super) fn flatten(
    func: &Function,
    cx: &Context,
    model: &dyn CostModel,
    cycle: Cycle,
    aliases: &mut Aliases,
    uncounted: &[Block],
) -> Result<Flat, Missed> {
    let mut attempt = |masked: &[Value]| copy_iteration(func, cx, model, cycle, aliases, uncounted, masked);
    let (flat, unproven) = attempt(&[])?;
    let Some(&first) = unproven.first() else { return Ok(flat) };
    let missed = Missed::ConditionalLoad(func[first].args[0]);
    let is_maskable = |&load: &Value| is_native_load(model, Op::MaskedLoad, func.ty(load));
    if !uncounted.is_empty() || !unproven.iter().all(is_maskable) {
        return Err(missed);
    }
    let (flat, unproven) = attempt(&unproven)?;
    let (body, ty) = (&flat.body, |load: Value| flat.body.func.ty(load));
    let has_vector_form = |load: Value| {
        body.step(body.place(load).0) == Some(ty(load).bytes().into())
            || body.look_up(load).is_some() && is_native_load(model, Op::Gather, ty(load))
    };
    if unproven.is_empty() && body.conditional_loads().all(has_vector_form) { Ok(flat) } else { Err(missed) }
}

/// Whether the target has a masked load, or a gather, of such lanes.
pub(super) fn is_native_load(model: &dyn CostModel, op: fn(Align) -> Op, lane: Type) -> bool {
    let is_lane = is_packable_in_memory(lane) && !lane.is_vector() && !lane.is_ptr();
    is_lane && model.is_native(op(Align::BYTE), lane.vector(2), lane.vector(2))
}

/// Returns the body, and the loads that it makes in more iterations than the source, at the risk of a fault.
fn copy_iteration(
    func: &Function,
    cx: &Context,
    model: &dyn CostModel,
    cycle: Cycle,
    aliases: &mut Aliases,
    uncounted: &[Block],
    masked: &[Value],
) -> Result<(Flat, Vec<Value>), Missed> {
    let flat = Flat {
        body: Body::new(func, true, model.vector_bits() / 8),
        starts: Vec::new(),
        inductions: Vec::new(),
        carries: Vec::new(),
        touches: Vec::new(),
        leaves_early: None,
        defers_store: false,
    };
    let (streams, cells, cell_ids, predicates, short_lived) = Default::default();
    let (blocks, affine) = (&cycle.loops[cycle.id].blocks, &mut aliases.affine);
    let mut flattener =
        Flattener { func, cx, cycle, blocks, affine, flat, streams, cells, cell_ids, predicates, short_lived, masked };
    for &block in blocks {
        for &value in &func[block].insts {
            flattener.copy(block, value)?;
        }
    }
    for &block in uncounted {
        flattener.add_exit(block)?;
    }
    for index in 0..flattener.flat.carries.len() {
        let next = func.incoming(flattener.flat.carries[index].original, cycle.latch).ok_or(Missed::Shape)?;
        let next = flattener.operand(next)?;
        flattener.flat.body.facts[next].uses += 1;
        flattener.flat.carries[index].next = next;
    }
    let mut unproven = flattener.settle_cells()?;
    let Flattener { flat, short_lived, .. } = flattener;
    let is_touched = |&variable: &Value| {
        flat.touches.iter().any(|touch| !aliases.are_distinct(func, cx, variable, touch.region.pointer))
    };
    if short_lived.iter().any(is_touched) {
        return Err(Missed::Instruction("a variable in memory that lives for one iteration"));
    }
    unproven.retain(|&load| !alias::is_dereferenceable(func, cx, func[load].args[0], func.ty(load).bytes().into()));
    Ok((flat, unproven))
}

/// Whether the stores that only some iterations make are one run, which the next iteration's follows.
fn can_mask_stores(body: &Body) -> bool {
    let mut runs = store_runs(body);
    runs.retain(|run| body.condition(run[0]).is_some());
    let [run] = &runs[..] else { return false };
    let ty = body.moved(run[0]);
    is_packable_in_memory(ty)
        && !ty.is_vector()
        && body.step(body.place(run[0]).0) == Some(run.len() as i64 * i64::from(ty.bytes()))
}

impl Flattener<'_> {
    fn copy(&mut self, block: Block, value: Value) -> Result<(), Missed> {
        let inst = &self.func[value];
        if let Some(narrowed) = self.low_bits_of_counter(value) {
            self.flat.body.bind(value, narrowed);
            return Ok(());
        }
        let copy = match inst.op {
            Op::Jump | Op::Branch | Op::Switch | Op::Assume | Op::Prefetch => return Ok(()),
            Op::LifetimeStart | Op::LifetimeEnd => {
                self.short_lived.push(inst.args[0]);
                return Ok(());
            }
            _ if inst.flags.contains(Flags::STRICT) => {
                return Err(Missed::Instruction("a constrained float operation"));
            }
            Op::Load(_) | Op::Store(_) if inst.is_plain_access() => return self.access(block, value),
            Op::Phi if block == self.cycle.header => {
                self.header_phi(value);
                return Ok(());
            }
            Op::Phi => self.join(block, value)?,
            // Most of these are only addresses, so they wait until something else reads them.
            Op::PtrAdd(_) | Op::Trunc if self.stream_of(value).is_some_and(|stream| !stream.start.wraps()) => {
                return Ok(());
            }
            op if op.is_pure() || matches!(op, Op::Foreign(_)) && self.is_pure_call(value) => {
                let args = inst.args.iter().map(|&arg| self.operand(arg)).collect::<Result<Lanes, _>>()?;
                let guard = if matches!(op, Op::Div(_) | Op::Rem(_)) && !self.func.is_speculatable(value) {
                    self.predicate(block)?
                } else {
                    None
                };
                let body = &mut self.flat.body;
                let Some(runs) = guard else {
                    body.copy(self.func, value);
                    return Ok(());
                };
                let one = body.func.int(inst.ty, 1);
                let divisor = body.select(runs, args[1], one);
                body.binary(op, args[0], divisor, Flags::empty())
            }
            Op::Load(_) | Op::Store(_) | Op::AtomicRmw(..) | Op::CmpXchg(..) | Op::Fence(_) => {
                return Err(Missed::Instruction("a volatile or atomic access"));
            }
            Op::Call(_) | Op::Invoke(_) => return Err(Missed::Call(self.func.callee(value))),
            _ => return Err(Missed::Instruction("an instruction with side effects")),
        };
        self.flat.body.bind(value, copy);
        Ok(())
    }

    /// A counter under a short mask, such as a bit's number in its byte, is a counter of its own in narrow lanes.
    fn low_bits_of_counter(&mut self, value: Value) -> Option<Value> {
        let [counter, mask] = self.func.matches(value, Op::And)?;
        let (ty, mask) = (self.func.ty(value), u16::try_from(self.func.bits(mask)?).ok()?);
        let narrow = if mask <= u8::MAX.into() { Type::I8 } else { Type::I16 };
        let stream = (ty.lane_bits() > narrow.lane_bits()).then(|| self.stream_of(counter))??;
        let counter = (!stream.start.wraps()).then(|| self.induction(stream, narrow))?;
        let body = &mut self.flat.body;
        let mask = body.func.int(narrow, mask.into());
        let masked = body.binary(Op::And, counter, mask, Flags::empty());
        Some(body.make(Op::Ext(Sign::Unsigned), ty, &[masked], Flags::empty()))
    }

    fn is_pure_call(&self, call: Value) -> bool {
        !self.func.has_side_effects(self.cx, call) && !self.func.reads_memory(self.cx, call)
    }

    fn header_phi(&mut self, phi: Value) {
        let ty = self.func.ty(phi);
        let is_scalar = (ty.is_int() || ty.is_ptr()) && !ty.is_vector() && ty.lane_bits() <= 64;
        let term = Term { value: phi, extension: None };
        if let Some(induction) = is_scalar.then(|| self.cycle.induction(self.func, self.affine, term)).flatten() {
            self.flat.inductions.push((phi, induction.step));
            return;
        }
        let copy = self.flat.body.phi(Role::Carried, ty, &[]);
        self.flat.body.bind(phi, copy);
        self.flat.carries.push(Carry { original: phi, phi: copy, next: copy });
    }

    fn stream_of(&mut self, value: Value) -> Option<Stream> {
        Stream::of(self.func, self.cx, self.cycle, self.affine, value)
    }

    /// The body's value for an operand.
    fn operand(&mut self, value: Value) -> Result<Value, Missed> {
        if self.cycle.is_invariant(self.func, value) || self.flat.body.copy_of(value).is_some() {
            return Ok(self.flat.body.import(self.func, value));
        }
        let stream = self.stream_of(value).ok_or(Missed::Shape)?;
        let induction = self.induction(stream, self.func.ty(value));
        self.flat.body.bind(value, induction);
        Ok(induction)
    }

    fn induction(&mut self, stream: Stream, ty: Type) -> Value {
        if let Some(known) = self.streams.iter().find(|known| known.0 == stream && known.1 == ty) {
            return known.2;
        }
        let mut value = self.input(stream.start.clone(), ty);
        if stream.step.as_constant() != Some(0) {
            let step = self.input(stream.step.clone().into(), if ty.is_ptr() { Type::I64 } else { ty });
            value = self.flat.body.phi(Role::Induction, ty, &[value, step]);
        }
        self.streams.push((stream, ty, value));
        value
    }

    fn input(&mut self, start: Start, ty: Type) -> Value {
        let body = &mut self.flat.body;
        if let Some(constant) = start.as_constant() {
            return body.func.int(ty, constant.into());
        }
        let input = body.func.add_input(ty);
        self.flat.starts.push((input, start));
        input
    }

    fn access(&mut self, block: Block, access: Value) -> Result<(), Missed> {
        let inst = &self.func[access];
        let region = Region::of(self.func, self.cx, access).ok_or(Missed::Shape)?;
        let is_store = matches!(inst.op, Op::Store(_));
        let ty = if is_store { self.func.ty(inst.args[0]) } else { inst.ty };
        if ty.is_aggregate() {
            return Err(Missed::Instruction("an access to a whole struct"));
        }
        let (base, offset) = self.address(region.pointer)?;
        self.flat.touches.push(Touch { original: access, region, base, offset, ty, is_store });
        let id = *self.cell_ids.entry((base, offset, ty)).or_insert(self.cells.len());
        if id == self.cells.len() {
            self.cells.push(Cell::default());
        }
        self.cells[id].accessed_in.push(block);
        if is_store {
            let (value, when) = (self.operand(inst.args[0])?, self.predicate(block)?);
            let (cell, body) = (&mut self.cells[id], &mut self.flat.body);
            cell.stored_in.push(block);
            cell.stored = Some(match (cell.stored, when) {
                (Some((_, earlier, before)), Some(when)) => (
                    access,
                    body.select(when, value, earlier),
                    before.map(|before| body.join_tests(Op::Or, before, when)),
                ),
                _ => (access, value, when),
            });
            return Ok(());
        }
        let follows_store = self.leads_to(&self.cells[id].stored_in, block);
        let condition = if self.masked.contains(&access) { self.predicate(block)? } else { None };
        let (cell, body) = (&mut self.cells[id], &mut self.flat.body);
        let value = match cell.stored.filter(|_| follows_store) {
            Some((_, value, None)) => value,
            stored => {
                body.load_flags |= inst.flags & Flags::BYTEWISE;
                let loaded = if let Some(condition) = condition {
                    body.access(inst, &[condition, base], offset)
                } else {
                    cell.loads.push(access);
                    *cell.loaded.get_or_insert_with(|| body.access(inst, &[base], offset))
                };
                stored.and_then(|(_, value, when)| Some(body.select(when?, value, loaded))).unwrap_or(loaded)
            }
        };
        body.bind(access, value);
        Ok(())
    }

    fn address(&mut self, pointer: Value) -> Result<(Value, i64), Missed> {
        if let Some(mut stream) = self.stream_of(pointer) {
            let offset = std::mem::take(&mut stream.start.sum.constant);
            return Ok((self.induction(stream, Type::PTR), offset));
        }
        let inst = &self.func[pointer];
        match (inst.op, inst.args.get(1).and_then(|&index| self.func.signed(index))) {
            (Op::PtrAdd(scale), Some(index)) => Ok((self.operand(inst.args[0])?, index.wrapping_mul(scale.into()))),
            _ => Ok((self.operand(pointer)?, 0)),
        }
    }

    /// Makes the one store of each place. Returns the loads that some iterations do not make.
    fn settle_cells(&mut self) -> Result<Vec<Value>, Missed> {
        let mut places: Vec<_> = self.cell_ids.iter().map(|(&(base, offset, _), &id)| (id, base, offset)).collect();
        places.sort_unstable();
        let (mut unproven, mut conditional) = (Vec::new(), None);
        for (id, base, offset) in places {
            let cell = &self.cells[id];
            if self.is_running_total(cell, base, offset) {
                self.flat.defers_store = true;
            } else if let Some((store, value, when)) = cell.stored {
                let when = when.filter(|_| !self.covers_every_path(&cell.stored_in));
                let operands: Lanes = [value].into_iter().chain(when).chain([base]).collect();
                conditional = conditional.or(when.map(|_| self.func[store].args[1]));
                let store = self.flat.body.access(&self.func[store], &operands, offset);
                self.flat.body.stores.push(store);
            }
            if !cell.loads.is_empty() && !self.covers_every_path(&cell.accessed_in) {
                unproven.extend(&cell.loads);
            }
        }
        match conditional.filter(|_| !can_mask_stores(&self.flat.body)) {
            Some(pointer) => Err(Missed::ConditionalStore(pointer)),
            None => Ok(unproven),
        }
    }

    /// Whether every iteration overwrites this one place with what it carries on, and none reads it.
    fn is_running_total(&self, cell: &Cell, base: Value, offset: i64) -> bool {
        let Some((_, value, None)) = cell.stored else { return false };
        let end = offset.saturating_add(self.flat.body.func.ty(value).bytes().into());
        let reads_it = |touch: &Touch| {
            let overlaps = touch.offset < end && offset < touch.offset.saturating_add(touch.ty.bytes().into());
            !touch.is_store && touch.base == base && overlaps
        };
        self.flat.body.is_invariant(base)
            && self.flat.carries.iter().any(|carry| carry.next == value)
            && !self.flat.touches.iter().any(reads_it)
            && self.cycle.loops.exits(self.func, self.cycle.id).all(|(from, _)| from == self.cycle.latch)
    }

    /// Whether each iteration that reaches the latch passes one of these blocks.
    fn covers_every_path(&self, covering: &[Block]) -> bool {
        let mut avoiding: Vec<Block> = Vec::new();
        for &block in self.blocks.iter().filter(|block| !covering.contains(block)) {
            if block == self.cycle.header || self.func[block].preds.iter().any(|pred| avoiding.contains(pred)) {
                avoiding.push(block);
            }
        }
        !avoiding.contains(&self.cycle.latch)
    }

    /// Whether one iteration can come to `to` from one of these blocks, or it is among them.
    fn leads_to(&self, from: &[Block], to: Block) -> bool {
        let mut reached: Vec<Block> = Vec::new();
        for &block in self.blocks.iter().skip_while(|block| !from.contains(block)) {
            if from.contains(&block) || self.func[block].preds.iter().any(|pred| reached.contains(pred)) {
                reached.push(block);
            }
        }
        reached.contains(&to)
    }

    /// When a block runs; `None` for always.
    fn predicate(&mut self, block: Block) -> Result<Option<Value>, Missed> {
        if self.blocks.len() == 1 || self.covers_every_path(&[block]) {
            return Ok(None);
        }
        if let Some(&known) = self.predicates.get(&block) {
            return Ok(known);
        }
        let [no, yes] = [0, 1].map(|bit| self.flat.body.func.int(Type::I1, bit));
        let runs = self.decide(block, |_| Some(yes), Some(no))?;
        self.predicates.insert(block, Some(runs));
        Ok(Some(runs))
    }

    fn join(&mut self, block: Block, phi: Value) -> Result<Value, Missed> {
        let func = self.func;
        let args = func[phi].args.iter().map(|&arg| self.operand(arg)).collect::<Result<Lanes, _>>()?;
        self.decide(block, |pred| func.pred_index(block, pred).map(|index| args[index]), None)
    }

    /// Nests selects as the branches before `target` nest: `arriving` gives the value for a path that reaches it
    /// from some block, and `missing` that for a path that does not, if it matters.
    fn decide(
        &mut self,
        target: Block,
        arriving: impl Fn(Block) -> Option<Value>,
        missing: Option<Value>,
    ) -> Result<Value, Missed> {
        let (func, cycle) = (self.func, self.cycle);
        let earlier = &self.blocks[..self.blocks.iter().position(|&block| block == target).unwrap_or(0)];
        let mut outcomes: Vec<Option<Value>> = vec![None; earlier.len()];
        for (index, &block) in earlier.iter().enumerate().rev() {
            let outcome = |&succ: &Block| match earlier.iter().position(|&other| other == succ) {
                _ if succ == target => arriving(block),
                Some(later) if later > index => outcomes[later],
                // An iteration that leaves the loop is never a vector's.
                _ => missing.filter(|_| cycle.loops.contains(cycle.id, succ)),
            };
            let ways: Vec<Option<Value>> = func[block].succs.iter().map(outcome).collect();
            let mut known = ways.iter().flatten().copied();
            let Some(mut chosen) = known.next() else { continue };
            if known.any(|other| other != chosen) {
                let terminator = &func[func.terminator(block).ok_or(Missed::Shape)?];
                let tested = self.operand(terminator.args[0])?;
                // Cases exclude one another, so those that go as the first way does need no test.
                let first = chosen;
                let others =
                    ways.iter().enumerate().filter_map(|(case, way)| Some((case, way.filter(|&way| way != first)?)));
                for (case, way) in others {
                    let body = &mut self.flat.body;
                    chosen = if terminator.op == Op::Branch {
                        body.select(tested, chosen, way)
                    } else {
                        let case = body.import(func, terminator.args[case]);
                        let is_case = body.make(Op::ICmp(IntPredicate::Eq), Type::I1, &[tested, case], Flags::empty());
                        body.select(is_case, way, chosen)
                    };
                }
            }
            outcomes[index] = Some(chosen);
        }
        outcomes.first().copied().flatten().ok_or(Missed::Shape)
    }

    fn add_exit(&mut self, block: Block) -> Result<(), Missed> {
        let func = self.func;
        let terminator = &func[func.terminator(block).ok_or(Missed::Shape)?];
        let tested = self.operand(terminator.args[0])?;
        let body = &mut self.flat.body;
        let [no, yes] = [0, 1].map(|bit| body.func.int(Type::I1, bit));
        let leaves =
            |way: usize| if self.cycle.loops.contains(self.cycle.id, func[block].succs[way]) { no } else { yes };
        let mut exit = if terminator.op == Op::Branch { body.select(tested, leaves(0), leaves(1)) } else { leaves(0) };
        for (way, &case) in terminator.args.iter().enumerate().skip(1).filter(|&(way, _)| leaves(way) != leaves(0)) {
            let case = body.import(func, case);
            let predicate = if leaves(way) == yes { IntPredicate::Eq } else { IntPredicate::Ne };
            let test = body.make(Op::ICmp(predicate), Type::I1, &[tested, case], Flags::empty());
            exit = if exit == leaves(0) {
                test
            } else {
                body.join_tests(if leaves(way) == yes { Op::Or } else { Op::And }, exit, test)
            };
        }
        self.flat.leaves_early =
            Some(self.flat.leaves_early.map_or(exit, |earlier| body.join_tests(Op::Or, earlier, exit)));
        Ok(())
    }
}
