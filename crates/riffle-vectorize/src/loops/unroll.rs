//! Unrolls a small loop that stays scalar, where counting and branching take a good share of its cycles.
//!
//! A loop of several copies of the one block, each in the source's order, goes in front of it and does all the whole
//! steps but the last. The loop itself does the rest, so what follows it is unchanged.

use std::sync::Arc;

use riffle_ir::analysis::affine::Affine;
use riffle_ir::analysis::induction::{Cycle, ExitTest};
use riffle_ir::analysis::{LoopId, Loops};
use riffle_ir::{Block, Builder, Context, CostModel, Flags, Function, Inst, IntPredicate, Op, Sign, Type, Value};
use smallvec::SmallVec;

use super::trips::is_steady;
use crate::body::Lanes;
use crate::emit::{Argument, Scratch};

/// The most operations in a loop that is unrolled, its counting included, and in the unrolled loop.
const MAX_OPERATIONS: usize = 10;
const MAX_UNROLLED: usize = 28;
/// The recurrence of a counter or of an integer sum, which the copies share.
const SHARED_LATENCY: f32 = 1.0;
/// The unrolled loop must take at most this share of the cycles.
const WORTHWHILE: f32 = 0.9;

/// Returns the number of copies, if it unrolled the loop.
pub(super) fn run(
    func: &mut Function,
    cx: &Context,
    model: &dyn CostModel,
    affine: &mut Affine,
    loops: &mut Arc<Loops>,
    id: LoopId,
) -> Option<u32> {
    let cycle = Cycle::new(func, loops, id)?;
    let (block, branch) = (cycle.header, func.terminator(cycle.header)?);
    let (copies, test) = candidate(func, cx, affine, cycle)?;
    let rolled = repeat(func, cx, block, 1).price(cx, model)?.body;
    let may_gain = rolled.latency <= SHARED_LATENCY.max(rolled.throughput * WORTHWHILE);
    if !may_gain {
        return None;
    }
    let scratch = repeat(func, cx, block, copies);
    if scratch.price(cx, model)?.body.cycles() >= rolled.cycles() * copies as f32 * WORTHWHILE {
        return None;
    }
    let preheader = loops.ensure_preheader(func, id)?;
    let entry = func.split_edge(preheader, block);
    func.remove_terminator(preheader);
    func[branch].flags |= Flags::REMAINDER;

    let (unrolled, location) = (func.add_block(), func[branch].location);
    let mut b = Builder::new(func, preheader).located(location);
    let passes = test.build_passes(&mut b, affine);
    let passes = b.resize(passes, 64, Sign::Unsigned);
    let limit = b.binary_int(Op::And, passes, -i128::from(copies));
    let too_few = b.icmp_int(IntPredicate::Eq, limit, 0);
    b.branch(too_few, entry, unrolled);
    b.block = unrolled;
    let side = b.func.pred_index(block, entry)?;
    let reached = scratch.splice(&mut b, |b, argument| match argument {
        Argument::Input(value) => value,
        Argument::State(phi) => b.func[phi].args[side],
        _ => limit,
    });
    b.jump(entry);
    b.block = entry;
    for (phi, reached) in b.func.phis(block).collect::<Lanes>().into_iter().zip(reached) {
        b.func[phi].args[side] = b.phi(b.ty(phi), &[b.func[phi].args[side], reached]);
    }
    Some(copies)
}

/// The copies to try and the test that counts the iterations, if the loop is of the kind that is unrolled.
pub(super) fn candidate(func: &Function, cx: &Context, affine: &mut Affine, cycle: Cycle) -> Option<(u32, ExitTest)> {
    let block = Some(cycle.header).filter(|&header| header == cycle.latch)?;
    let copies = if 4 * operations(func, affine, block)? <= MAX_UNROLLED { 4 } else { 2 };
    let is_forbidden = func.prefers_size()
        || cx.metadata.loop_hint(func[func.terminator(block)?].metadata, "llvm.loop.unroll.disable").is_some();
    if is_forbidden {
        return None;
    }
    let test = cycle.exit_test(func, cx, affine, block)?;
    // With a count that varies, a second loop would be a second mispredicted exit.
    is_steady(func, cycle.loops, cycle.id, &test).then_some((copies, test))
}

/// The instructions of a block that are likely to become machine instructions, if they are few and simple.
/// Neighbouring stores are left for the straight-line vectorizer.
fn operations(func: &Function, affine: &mut Affine, block: Block) -> Option<usize> {
    let (mut operations, mut stores) = (0, SmallVec::<[&Inst; 2]>::new());
    if func[block].insts.len() > 3 * MAX_OPERATIONS {
        return None;
    }
    for inst in func[block].insts.iter().map(|&value| &func[value]) {
        let is_simple = inst.op.is_lanewise() || inst.is_plain_access() || matches!(inst.op, Op::Phi | Op::Branch);
        let folds = matches!(inst.op, Op::PtrAdd(_) | Op::Ext(_) | Op::Trunc | Op::Shl | Op::Shr(_));
        operations += usize::from(!folds && !matches!(inst.op, Op::Phi | Op::Branch));
        if let Op::Store(_) = inst.op {
            stores.push(inst);
        }
        let is_scalar = !inst.ty.is_vector() && !inst.ty.is_aggregate();
        if !is_simple || !is_scalar || operations > MAX_OPERATIONS {
            return None;
        }
    }
    let mut follows = |a: &Inst, b: &Inst| {
        affine.of(func, b.args[1]).distance_from(&affine.of(func, a.args[1])) == Some(func.ty(a.args[0]).bytes().into())
    };
    let may_pack = stores.len() > 1 && stores.iter().any(|a| stores.iter().any(|b| follows(a, b)));
    (!may_pack).then_some(operations)
}

/// Whether a phi only gathers an integer sum that nothing in the loop reads.
fn is_sum(func: &Function, block: Block, phi: Value) -> bool {
    let uses =
        |value: Value| func[block].insts.iter().flat_map(|&user| &func[user].args).filter(|&&arg| arg == value).count();
    func.incoming(phi, block).is_some_and(|next| {
        let adds = func.block_of(next) == Some(block)
            && func.matches::<2>(next, Op::Add).is_some_and(|terms| terms.contains(&phi));
        adds && uses(phi) == 1 && uses(next) == 1
    })
}

/// A loop that does `copies` iterations a step, up to `Argument::Limit`. Its results are the phis' next values.
/// The terms that a step adds to a sum are added up first, which shortens the recurrence.
fn repeat(source: &Function, cx: &Context, block: Block, copies: u32) -> Scratch {
    let mut scratch = Scratch::new(source);
    let (entry, main, exit) = (scratch.func.entry(), scratch.func.add_block(), scratch.func.add_block());
    Builder::new(&mut scratch.func, entry).jump(main);
    let phis: Lanes = source.phis(block).collect();
    let starts: Lanes = phis.iter().map(|&phi| scratch.argument(Argument::State(phi), source.ty(phi))).collect();
    let limit = scratch.argument(Argument::Limit, Type::I64);
    let mut b = Builder::new(&mut scratch.func, main);
    let own_phis: Lanes = starts.iter().map(|&start| b.phi(b.ty(start), &[start])).collect();
    let (insts, back) = (&source[block].insts, usize::from(source[block].preds[1] == block));
    let sums: SmallVec<[usize; 2]> = (0..phis.len()).filter(|&phi| is_sum(source, block, phis[phi])).collect();
    let mut carried = own_phis.clone();
    sums.iter().for_each(|&sum| carried[sum] = b.int(b.ty(carried[sum]), 0));
    for _ in 0..copies {
        // Parallel to the block's instructions.
        let mut made: SmallVec<[Value; 16]> = carried.iter().copied().collect();
        let copy_of = |scratch: &mut Scratch, made: &[Value], value: Value| match (
            insts.iter().position(|&own| own == value),
            source.constant(value),
        ) {
            (Some(position), _) => made[position],
            (_, Some(constant)) => scratch.func.intern(source.ty(value), constant.clone()),
            _ => scratch.argument(Argument::Input(value), source.ty(value)),
        };
        for inst in insts[phis.len()..insts.len() - 1].iter().map(|&value| &source[value]) {
            let args: Lanes = inst.args.iter().map(|&arg| copy_of(&mut scratch, &made, arg)).collect();
            let regrouped = inst.args.iter().position(|arg| sums.iter().any(|&sum| phis[sum] == *arg));
            let mut b = Builder::new(&mut scratch.func, main).located(inst.location);
            made.push(match regrouped {
                Some(side) if b.func.bits(args[side]) == Some(0) => args[1 - side],
                Some(_) => b.push(inst.op, inst.ty, &args),
                None => b.push_flagged(inst.op, inst.ty, &args, inst.flags),
            });
        }
        carried = phis.iter().map(|&phi| copy_of(&mut scratch, &made, source[phi].args[back])).collect();
    }
    let mut b = Builder::new(&mut scratch.func, main);
    sums.iter().for_each(|&sum| carried[sum] = b.binary(Op::Add, own_phis[sum], carried[sum]));
    own_phis.iter().zip(&carried).for_each(|(&phi, &next)| b.func[phi].args.push(next));
    let zero = b.int(Type::I64, 0);
    let index = b.phi(Type::I64, &[zero]);
    let step = b.int(Type::I64, copies.into());
    let next = b.push_flagged(Op::Add, Type::I64, &[index, step], Flags::NUW);
    b.func[index].args.push(next);
    let done = b.icmp(IntPredicate::Eq, next, limit);
    let branch = b.branch(done, exit, main);
    b.func[branch].flags |= Flags::WIDENED;
    scratch.finish(exit, &carried);
    scratch.func.remove_dead_code(cx);
    scratch
}
