//! Loops that may leave early. A vector loop only looks for the first step in which some iteration would leave;
//! the scalar loop takes over from the start of that step, and does the leaving.
//!
//! The source reads nothing past its exit, but a load cannot fault if each aligned granule (a register's width) that it touches holds an
//! element that the source reads. With one array, each step reads one granule; the first may begin before the array,
//! and those lanes are masked. With two, a step ends at the next boundary of a granule in either, and so overlaps the
//! step before; the first elements are tested one by one.

use riffle_ir::{Builder, Flags, Function, IntPredicate, Op, Reduction, Sign, Type, Value};

use super::Missed;
use super::carried::Carried;
use super::flatten::Flat;
use super::step::{LoopPlan, close_loop, open_loop};
use crate::body::{Body, is_packable_in_memory};
use crate::emit::{Argument, Emitter, Reducer, Scratch, lane_numbers};
use crate::plan::{Node, NodeKind, Plan, Strategy};

/// The fewest iterations in a step that gain, for each array.
const MIN_WIDTH: u32 = 4;

pub(super) struct Search {
    /// Looks from `Argument::First` on. Its result is the start of a step that may leave, or that ends past the limit.
    pub scratch: Scratch,
    /// Its results are whether the first iterations may leave, where the scalar loop then starts, and where the
    /// first step does.
    pub opening: Scratch,
    pub width: u32,
}

pub(super) fn emit(source: &Function, flat: &mut Flat, carried: &Carried, is_counted: bool) -> Result<Search, Missed> {
    if !flat.body.stores.is_empty() || !flat.carries.is_empty() {
        return Err(Missed::EarlyExit("it also stores or accumulates"));
    }
    let mut plan = |strategy| LoopPlan::new(flat, carried, strategy, false).map(|planned| planned.plan);
    let across = plan(Strategy::Across).ok_or(Missed::TooLarge)?;
    let scalar = (across.loads.len() == 2).then(|| plan(Strategy::Scalar).ok_or(Missed::TooLarge)).transpose()?;
    let (test, width) = (flat.leaves_early.ok_or(Missed::Shape)?, width(flat, &across)?);
    let searcher = Searcher { source, body: &flat.body, plan: &across, test, width };
    let opening = scalar.map_or_else(|| searcher.first_granule(), |scalar| searcher.first_elements(&scalar));
    Ok(Search { scratch: searcher.steps(is_counted), opening, width })
}

/// The iterations in a step, if the loop can be searched at all.
fn width(flat: &Flat, plan: &Plan) -> Result<u32, Missed> {
    let body = &flat.body;
    let (&[load] | &[load, _]) = &plan.loads[..] else {
        return Err(Missed::EarlyExit("its tests do not read one or two arrays"));
    };
    let size = body.func.ty(load).bytes();
    let is_in_sequence = |&load: &Value| {
        let ty = body.func.ty(load);
        (body.step(body.place(load).0), ty.bytes()) == (Some(size.into()), size)
            && is_packable_in_memory(ty)
            && !ty.is_vector()
            && body.align(load).bytes() >= size.into()
    };
    let is_scalar_or_unsafe = |node: &Node| node.kind == NodeKind::Scalar || !body.func.is_speculatable(node.lanes[0]);
    let why = if !plan.loads.iter().all(is_in_sequence) {
        "its tests do not read aligned elements one after another"
    } else if plan.nodes.iter().any(is_scalar_or_unsafe) || flat.starts.iter().any(|(_, start)| start.wraps()) {
        "its tests cannot be made ahead of time"
    } else if body.register_bytes / size < MIN_WIDTH * plan.loads.len() as u32 {
        "too few of its elements fit in a vector to gain"
    } else {
        return Ok(body.register_bytes / size);
    };
    Err(Missed::EarlyExit(why))
}

struct Searcher<'a> {
    source: &'a Function,
    body: &'a Body,
    plan: &'a Plan,
    test: Value,
    width: u32,
}

fn any(b: Builder, tests: Value) -> Value {
    Reducer { b, reduction: Reduction::Or, flags: Flags::empty() }.rows(&[tests], 1)
}

impl<'a> Searcher<'a> {
    fn emitter(&self) -> Emitter<'a> {
        let mut emitter = Emitter::new(self.source, self.body, self.plan, self.width);
        emitter.reads_granules = true;
        emitter
    }

    /// Whether each iteration of a step leaves.
    fn leaves(&self, emitter: &mut Emitter) -> Value {
        emitter.emit_nodes();
        let tests = emitter.vector(&[self.test]);
        emitter.builder().unary(Op::Freeze, tests)
    }

    /// How many elements lie before the first of an array, in its granule.
    fn skipped(&self, emitter: &mut Emitter, array: usize) -> Value {
        let (base, offset) = self.body.place(self.plan.loads[array]);
        let start = emitter.invariant(self.body.func[base].args[0]);
        let mut b = emitter.setup();
        let address = b.offset(start, offset);
        let address = b.push(Op::PtrToInt, Type::I64, &[address]);
        let within = b.binary_int(Op::And, address, (self.body.register_bytes - 1).into());
        b.binary_int(Op::Shr(Sign::Unsigned), within, (self.body.register_bytes / self.width).ilog2().into())
    }

    fn first_granule(&self) -> Scratch {
        let (mut emitter, width) = (self.emitter(), self.width);
        let skipped = self.skipped(&mut emitter, 0);
        let zero = emitter.builder().int(Type::I64, 0);
        let index = emitter.builder().binary(Op::Sub, zero, skipped);
        (emitter.index, emitter.steps_evenly) = (Some((index, index)), false);
        let tests = self.leaves(&mut emitter);
        let (mut b, bits) = (emitter.builder(), 8 * self.body.register_bytes / width);
        let counting = lane_numbers(b.func, Type::int(bits).vector(width));
        let skipped = b.resize(skipped, bits, Sign::Unsigned);
        let skipped = b.splat(skipped, width);
        let is_real = b.icmp(IntPredicate::Ge(Sign::Unsigned), counting, skipped);
        let (tests, second) = (b.binary(Op::And, tests, is_real), b.binary_int(Op::Add, index, width.into()));
        let found = any(b, tests);
        emitter.scratch.finish(emitter.block, &[found, zero, second]);
        emitter.scratch
    }

    fn first_elements(&self, scalar: &Plan) -> Scratch {
        let mut emitter = Emitter::new(self.source, self.body, scalar, 1);
        let [a, b] = [0, 1].map(|array| self.skipped(&mut emitter, array));
        let mut setup = emitter.setup();
        let [zero, width] = [0, self.width].map(|number| setup.int(Type::I64, number.into()));
        let most_skipped = setup.binary(Op::Max(Sign::Unsigned), a, b);
        let first_step = setup.binary(Op::Sub, width, most_skipped);
        let (index, exit) = open_loop(&mut emitter, zero);
        emitter.emit_nodes();
        let found = emitter.scalar(self.test, 0);
        let mut b = emitter.builder();
        let (found, next) = (b.unary(Op::Freeze, found), b.binary_int(Op::Add, index, 1));
        let is_last = b.icmp(IntPredicate::Eq, next, width);
        let stops = b.binary(Op::Or, found, is_last);
        close_loop(b, index, next, stops, exit);
        emitter.scratch.finish(exit, &[found, index, first_step]);
        emitter.scratch
    }

    /// How far this step is from the next: with two arrays, by turns the two distances between their boundaries.
    fn stride(&self, emitter: &mut Emitter) -> Value {
        let width = emitter.setup().int(Type::I64, self.width.into());
        if self.plan.loads.len() == 1 {
            return width;
        }
        let [one, other] = [0, 1].map(|array| self.skipped(emitter, array));
        let mut setup = emitter.setup();
        let apart = setup.binary(Op::Sub, one, other);
        let apart = setup.unary(Op::Abs, apart);
        let (second, coincide) = (setup.binary(Op::Sub, width, apart), setup.icmp_int(IntPredicate::Eq, apart, 0));
        let first = setup.select(coincide, width, apart);
        let toggle = setup.binary(Op::Xor, first, second);
        let mut b = emitter.builder();
        let stride = b.phi(Type::I64, &[first]);
        let next = b.binary(Op::Xor, stride, toggle);
        b.func[stride].args.push(next);
        stride
    }

    fn steps(&self, is_counted: bool) -> Scratch {
        let mut emitter = self.emitter();
        emitter.steps_evenly = self.plan.loads.len() == 1;
        let [first, limit] =
            [Argument::First, Argument::Limit].map(|argument| emitter.scratch.argument(argument, Type::I64));
        let (index, exit) = open_loop(&mut emitter, first);
        let (stride, tests) = (self.stride(&mut emitter), self.leaves(&mut emitter));
        let mut stops = any(emitter.builder(), tests);
        let next = emitter.builder().binary(Op::Add, index, stride);
        if is_counted {
            let last_start = emitter.setup().binary_int(Op::Add, limit, -i128::from(self.width));
            let (start, most) = if emitter.steps_evenly { (next, limit) } else { (index, last_start) };
            let is_last = emitter.builder().icmp(IntPredicate::Gt(Sign::Unsigned), start, most);
            stops = emitter.builder().binary(Op::Or, stops, is_last);
        }
        close_loop(emitter.builder(), index, next, stops, exit);
        emitter.scratch.finish(exit, &[index]);
        emitter.scratch
    }
}
