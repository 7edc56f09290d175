//! Loops that may leave early. A vector loop only looks for the first step in which some iteration would leave;
//! the scalar loop takes over from the start of that step, and does the leaving.
//!
//! The source reads nothing past its exit, so each step reads one aligned granule of the one array that the tests
//! look at, which cannot fault. The first granule may begin before the array; those lanes are masked.

use riffle_ir::{Builder, Constant, Flags, Function, IntPredicate, Op, Reduction, Sign, Type, Value};

use super::Missed;
use super::flatten::Flat;
use super::step::{LoopPlan, open_loop};
use crate::body::is_packable_in_memory;
use crate::emit::{Argument, Emitter, Reducer, Scratch};

const GRANULE: u32 = 16;

pub(super) struct Search {
    /// Looks from `Argument::First` on. Its result is the start of a step that may leave, or that ends past the limit.
    pub scratch: Scratch,
    /// Its results are whether the first granule may leave, and the iteration at which the second starts.
    pub opening: Scratch,
    pub width: u32,
}

pub(super) fn emit(source: &Function, flat: &Flat, plan: &LoopPlan, is_counted: bool) -> Result<Search, Missed> {
    let (body, test) = (&flat.body, flat.leaves_early.ok_or(Missed::Shape)?);
    let is_scalar_or_unsafe =
        |node: &crate::plan::Node| node.kind == crate::plan::Kind::Scalar || !body.func.is_speculatable(node.lanes[0]);
    let &[load] = &plan.plan.loads[..] else {
        return Err(Missed::EarlyExit("its tests do not read exactly one array"));
    };
    let ((base, offset), size) = (body.place(load), body.func.ty(load).bytes());
    if !body.stores.is_empty() || !flat.carries.is_empty() {
        return Err(Missed::EarlyExit("it also stores or accumulates"));
    }
    if body.step(base) != Some(size.into())
        || !is_packable_in_memory(body.func.ty(load))
        || body.align(load).bytes() < size.into()
        || body.func.ty(load).is_vector()
    {
        return Err(Missed::EarlyExit("its tests do not read aligned elements one after another"));
    }
    if plan.plan.nodes.iter().any(is_scalar_or_unsafe) || flat.starts.iter().any(|(_, start)| start.wraps()) {
        return Err(Missed::EarlyExit("its tests cannot be made ahead of time"));
    }
    let width = GRANULE / size;
    let emitter = || {
        let mut emitter = Emitter::new(source, body, &plan.plan, width);
        emitter.reads_granules = true;
        emitter
    };
    let leaves = |emitter: &mut Emitter| {
        emitter.emit_nodes();
        let tests = emitter.vector(&[test]);
        emitter.builder().unary(Op::Freeze, tests)
    };
    let any =
        |b: Builder, tests: Value| Reducer { b, reduction: Reduction::Or, flags: Flags::empty() }.rows(&[tests], 1);

    let mut opening = emitter();
    let start = opening.invariant(body.func[base].args[0]);
    let mut b = opening.builder();
    let address = b.offset(start, offset);
    let address = b.push(Op::PtrToInt, Type::I64, &[address]);
    let within = b.binary_int(Op::And, address, (GRANULE - 1).into());
    let skipped = b.binary_int(Op::Shr(Sign::Unsigned), within, size.ilog2().into());
    let zero = b.int(Type::I64, 0);
    let index = b.binary(Op::Sub, zero, skipped);
    (opening.index, opening.steps_evenly) = (Some((index, index)), false);
    let tests = leaves(&mut opening);
    let mut b = opening.builder();
    let counting = Constant::vector((0..width).map(|lane| Constant::Bits(lane.into())).collect());
    let counting = b.func.intern(Type::int(8 * size).vector(width), counting);
    let skipped = b.resize(skipped, 8 * size, Sign::Unsigned);
    let skipped = b.splat(skipped, width);
    let is_real = b.icmp(IntPredicate::Ge(Sign::Unsigned), counting, skipped);
    let (tests, second) = (b.binary(Op::And, tests, is_real), b.binary_int(Op::Add, index, width.into()));
    let found = any(b, tests);
    opening.scratch.finish(opening.block, &[found, second]);

    let mut main = emitter();
    let [first, limit] = [Argument::First, Argument::Limit].map(|argument| main.scratch.argument(argument, Type::I64));
    let (index, exit) = open_loop(&mut main, first);
    let tests = leaves(&mut main);
    let mut stops = any(main.builder(), tests);
    let mut b = main.builder();
    let next = b.binary_int(Op::Add, index, width.into());
    b.func[index].args.push(next);
    if is_counted {
        let is_last = b.icmp(IntPredicate::Gt(Sign::Unsigned), next, limit);
        stops = b.binary(Op::Or, stops, is_last);
    }
    let branch = b.branch(stops, exit, b.block);
    b.func[branch].flags |= Flags::VECTORIZED;
    main.scratch.finish(exit, &[index]);
    Ok(Search { scratch: main.scratch, opening: opening.scratch, width })
}
