//! Copies one iteration of a loop into a body without branches.
//!
//! `branches` is the if-conversion. In `accesses` each address becomes a base, which is an induction where possible, plus
//! an offset, and `readable` says which loads must keep their conditions.

mod accesses;
mod branches;
mod readable;

use accesses::{Arm, Cell};
use riffle_ir::analysis::affine::{Affine, Linear, Term};
use riffle_ir::analysis::alias::{Aliases, Region};
use riffle_ir::analysis::induction::Cycle;
use riffle_ir::{Align, Block, Context, CostModel, Flags, Function, Op, Sign, Type, Value};
use rustc_hash::FxHashMap;

use super::Missed;
use super::exits::Exits;
use super::stream::{Start, Stream};
use crate::body::{Body, Lanes, Role, is_packable_in_memory};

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
    /// Its address, where the region's pointer is a choice of two.
    pub chosen: Option<Linear>,
    /// Whether it keeps its order with the others that are so.
    pub is_serial: bool,
}

pub(super) struct Flat {
    pub body: Body,
    /// What the inputs that are no value of the function stand for.
    pub starts: Vec<(Value, Start)>,
    /// Each induction's phi in the function, and its step.
    pub inductions: Vec<(Value, Linear)>,
    pub carries: Vec<Carry>,
    pub touches: Vec<Touch>,
    /// The tests for side exits, in order. Each but the first follows a load that an iteration makes only if it has passed
    /// the one before.
    pub side_exits: Vec<Value>,
    /// The loads that every iteration makes as it gets that far, and those that cannot fault in any that is counted.
    pub vouching: Lanes,
    pub readable: Lanes,
    /// Whether a running total's store is left out, for the last iteration to make in the scalar loop.
    pub defers_store: bool,
    /// Whether a load is safe only if a further iteration follows.
    pub reads_ahead: bool,
    /// Whether a serial store may overwrite what a load that is not serial reads.
    pub loads_first: bool,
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
    restrictions: &'a Restrictions,
    last: Option<u64>,
    /// Whether a load has been met since the last side exit.
    has_loaded: bool,
}

/// Whether the target has a gather of such lanes.
pub(super) fn has_gather(model: &dyn CostModel, lane: Type) -> bool {
    let is_lane = is_packable_in_memory(lane) && !lane.is_vector() && !lane.is_ptr();
    is_lane && model.is_native(Op::Gather(Align::BYTE), lane.vector(2), lane.vector(2))
}

/// The accesses of the source that are not free to move.
#[derive(Default)]
pub(super) struct Restrictions {
    /// Those that keep their order among themselves.
    pub serial: Vec<Value>,
    /// The loads that keep their conditions, each with the address that it chooses.
    masked: Vec<(Value, Arm)>,
}

/// `last` is the number of the last iteration that the loop can start, if that is a constant.
pub(super) fn flatten(
    func: &Function,
    cx: &Context,
    model: &dyn CostModel,
    cycle: Cycle,
    aliases: &mut Aliases,
    (exits, last): (&Exits, Option<u64>),
    restrictions: &mut Restrictions,
) -> Result<Flat, Missed> {
    // Which loads may fault is known only once all are seen. Masking some makes no others unsafe.
    loop {
        let mut flattener = Flattener {
            func,
            cx,
            cycle,
            blocks: &exits.blocks,
            affine: &mut aliases.affine,
            flat: Flat::new(func, model, exits),
            streams: Vec::new(),
            cells: Vec::new(),
            cell_ids: FxHashMap::default(),
            predicates: FxHashMap::default(),
            short_lived: Lanes::new(),
            restrictions,
            last,
            has_loaded: true,
        };
        let unproven = flattener.copy_iteration(exits)?;
        let Flattener { flat, short_lived, .. } = flattener;
        let is_touched = |&variable: &Value| {
            flat.touches.iter().any(|touch| !aliases.are_distinct(func, cx, variable, touch.region.pointer))
        };
        if short_lived.iter().any(is_touched) {
            return Err(Missed::Instruction("a variable in memory that lives for one iteration"));
        }
        if unproven.is_empty() {
            return Ok(flat);
        }
        restrictions.masked.extend(unproven);
    }
}

impl Flat {
    fn new(func: &Function, model: &dyn CostModel, exits: &Exits) -> Flat {
        let mut body = Body::new(func, true, model.vector_bits() / 8);
        body.may_leave = exits.may_leave;
        Flat {
            body,
            starts: Vec::new(),
            inductions: Vec::new(),
            carries: Vec::new(),
            touches: Vec::new(),
            side_exits: Vec::new(),
            vouching: Lanes::new(),
            readable: Lanes::new(),
            defers_store: false,
            reads_ahead: false,
            loads_first: false,
        }
    }

    /// Whether it only looks for the iteration that leaves.
    pub fn is_search(&self) -> bool {
        self.body.may_leave && self.carries.is_empty() && self.touches.iter().all(|touch| !touch.is_store)
    }
}

impl Flattener<'_> {
    /// Returns the loads that the body makes in more iterations than the source, at the risk of a fault.
    fn copy_iteration(&mut self, exits: &Exits) -> Result<Vec<(Value, Arm)>, Missed> {
        let func = self.func;
        for &block in self.blocks {
            for &value in &func[block].insts {
                self.copy(block, value)?;
            }
            if exits.side.contains(&block) {
                self.add_side_exit(block)?;
            }
        }
        for index in 0..self.flat.carries.len() {
            let next = func.incoming(self.flat.carries[index].original, self.cycle.latch).ok_or(Missed::Shape)?;
            let next = self.operand(next)?;
            self.flat.body.facts[next].uses += 1;
            self.flat.carries[index].next = next;
        }
        self.settle_cells()
    }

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
            Op::MemCopy(_) | Op::MemMove(_) | Op::MemSet(_) => return Err(Missed::Block),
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
        let mut stream = (ty.lane_bits() > narrow.lane_bits()).then(|| self.stream_of(counter))??;
        stream.start.sum.keep_low_bits(self.func, self.cx, u16::BITS - mask.leading_zeros());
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
        body.facts[input].zeros = if ty == Type::I64 { start.sum.trailing_zeros(self.func, self.cx) } else { 0 };
        self.flat.starts.push((input, start));
        input
    }
}
