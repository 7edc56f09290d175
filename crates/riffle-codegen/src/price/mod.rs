//! Prices the vectorizer's candidates by compiling them as far as register allocation, and counting.
//!
//! Throughput comes from the pipes that the instructions occupy, with the copies and spills that the allocator would
//! add. Latency comes from following the data as if there were pipes without number. In a loop, `memory` adds what the
//! addresses of its accesses show.
//!
//! It needs a scratch function of the shape that `CostModel::price` describes. A loop with one `fadd` into a phi and four
//! loads, on a core with two load pipes and additions of 3 cycles, has a throughput of 2 and a latency of 3.

mod memory;
mod pipes;

use riffle_ir::{Context, Cost, Price};
use smallvec::SmallVec;

use self::memory::Streams;
pub use self::pipes::Pipes;
use crate::isa::{Effects, Isa, Model, Timing};
use crate::lower::{self, Select};
use crate::machine::live::{Live, by_class};
use crate::machine::schedule;
use crate::mir::{BlockData, Function, Inst, Reg, RegClass, Role};
use crate::{backend, prepare};

/// A recurrence is timed over this many iterations, after as many have let it settle.
const TIMED_ITERATIONS: i32 = 2;

/// A callee is taken to be like the usual path of `expf` or `logf`: this many instructions, of which this many are
/// floating-point operations, and this many cycles from argument to result.
const CALLEE_INSTRUCTIONS: u8 = 40;
const CALLEE_FLOAT_OPERATIONS: u8 = 24;
const CALLEE_LATENCY: u8 = 40;

/// The time of a value that does not depend on the instruction being followed.
const UNRELATED: i32 = i32::MIN / 2;

/// [`CostModel::price`](riffle_ir::CostModel::price), for any target.
pub fn price<I: Select>(target: &I, scratch: &riffle_ir::Function, cx: &Context) -> Option<Price> {
    let scratch = &mut scratch.clone();
    prepare::run(scratch, cx, target);
    let mut func = lower::run(scratch, cx, target).ok()?;
    let cfg = backend::improve(&mut func, target);
    price_code(&func, target, false).or_else(|| {
        // Only now is the order of the instructions worth its cost.
        schedule::relieve_pressure(&mut func, &cfg, target);
        price_code(&func, target, true)
    })
}

/// An instruction and its timing.
type Timed<'a, I> = (&'a Inst<I>, Timing);

/// `None` if the body spills and may not.
fn price_code<I: Isa>(func: &Function<I>, target: &I, may_spill: bool) -> Option<Price> {
    let has_loop = func.layout.iter().any(|&block| func.blocks[block].loop_depth > 0);
    let (mut body, mut setup) = (Vec::with_capacity(func.reg_count), Vec::with_capacity(func.reg_count));
    let mut header = None;
    for data in func.layout.iter().map(|&block| &func.blocks[block]) {
        header = header.or((data.loop_depth > 0).then_some(data));
        for inst in
            data.insts.iter().filter(|inst| !matches!(inst.role(), Role::Jump | Role::Return | Role::Unreachable))
        {
            let is_setup = if has_loop { data.loop_depth == 0 } else { inst.is_rematerializable() };
            let insts: &mut Vec<Timed<I>> = if is_setup { &mut setup } else { &mut body };
            if !insts.last().is_some_and(|(previous, _)| I::is_absorbed(inst, previous)) {
                insts.push((inst, timing_with_callee(inst, target)));
            }
        }
    }
    let crowding = Crowding::measure(func, header, &body, target);
    if !may_spill && crowding.loads.iter().any(|&loads| loads > 0) {
        return None;
    }
    // The last entry stands for the flags.
    let mut times = vec![0; func.reg_count + 1];
    let setup_latency = follow_data(&setup, &mut times);
    times.fill(0);
    let streams = header.map(|header| Streams::find(header, &body, func.reg_count));
    let latency = match header.zip(streams.as_ref()) {
        Some((header, streams)) => recurrence(header, &body, &mut times).max(streams.recurrence(&body, &mut times)),
        None => follow_data(&body, &mut times) as f32,
    };
    Some(Price {
        body: count(&body, latency, crowding, streams.as_ref(), target),
        setup: count(&setup, setup_latency as f32, Crowding::default(), None, target),
    })
}

fn timing_with_callee<I: Isa>(inst: &Inst<I>, target: &I) -> Timing {
    let mut timing = target.timing(inst);
    if inst.role() == Role::Call {
        timing.add(target.unit_timing().pipes[0].mask, CALLEE_FLOAT_OPERATIONS);
        timing.micro_ops += CALLEE_INSTRUCTIONS - CALLEE_FLOAT_OPERATIONS;
        (timing.latency, timing.accumulate) = (CALLEE_LATENCY, CALLEE_LATENCY);
    }
    timing
}

/// Only the body of a loop has `streams`.
fn count<I: Isa>(insts: &[Timed<I>], latency: f32, crowding: Crowding, streams: Option<&Streams>, target: &I) -> Cost {
    let mut pipes = Pipes::new(target.model());
    let mut instructions = 0;
    for (inst, timing) in insts {
        pipes.add(timing);
        instructions += inst.size();
    }
    for class in RegClass::ALL {
        let added = [crowding.copies, crowding.loads, crowding.stores].map(|counts| counts[class as usize]);
        for (timing, count) in target.move_timings(class).iter().zip(added) {
            (0..count).for_each(|_| pipes.add(timing));
            instructions += count;
        }
    }
    let (throughput, busiest) = match streams {
        Some(streams) => loop_bottleneck(pipes, insts, streams, target.model()),
        None => pipes.bottleneck(),
    };
    Cost { instructions, throughput, busiest, latency, spills: crowding.loads.iter().sum(), room: crowding.room }
}

/// [`Pipes::bottleneck`], with what a core loses where it repeats the same work.
fn loop_bottleneck<I: Isa>(
    mut pipes: Pipes,
    body: &[Timed<I>],
    streams: &Streams,
    model: &Model,
) -> (f32, &'static str) {
    let cache_pipes = model.cache.map_or(0, |cache| cache.pipes);
    for (position, chance) in streams.splits(model) {
        let repeated = body[position].1.pipes.iter().filter(|pipe| pipe.mask & cache_pipes != 0);
        repeated.for_each(|pipe| pipes.occupy(pipe.mask, chance));
    }
    let (cycles, busiest) = pipes.bottleneck();
    let on_vectors = body.iter().filter(|(inst, _)| inst.regs.iter().any(|reg| reg.class() == RegClass::Vector));
    let vector_work: u32 = on_vectors.map(|(_, timing)| u32::from(timing.micro_ops)).sum();
    let others = [
        (vector_work as f32 / model.vector_rate, "issue width"),
        (streams.commit_cycles(model), "stores to several lines"),
        (model.least_loop_cycles, "taken branch"),
    ];
    others
        .into_iter()
        .fold((cycles + pipes.imbalance(), busiest), |limit, other| if other.0 > limit.0 { other } else { limit })
}

/// The cycles from the start of the first instruction to the end of the last, if that depends on it.
fn follow_from<I: Isa>(insts: &[Timed<I>], times: &mut [i32]) -> Option<i32> {
    let [(first, timing), rest @ ..] = insts else { return None };
    times.fill(UNRELATED);
    let mut done = i32::from(timing.latency);
    first.defs().iter().filter(|def| def.is_virtual()).for_each(|def| times[def.index()] = done);
    // A base that is written back does not wait for the data.
    I::updated_base(first)
        .into_iter()
        .filter(|base| base.is_virtual())
        .for_each(|base| times[base.index()] = UNRELATED);
    for inst in rest {
        done = advance(inst, times, UNRELATED);
    }
    (done >= 0).then_some(done)
}

/// Sets the time of each result from those of the inputs, and returns the latest.
fn follow_data<I: Isa>(insts: &[Timed<I>], times: &mut [i32]) -> i32 {
    insts.iter().map(|inst| advance(inst, times, 0)).max().unwrap_or(0)
}

/// The same for one instruction. `start` is the time of what comes from no virtual register.
fn advance<I: Isa>((inst, timing): &Timed<I>, times: &mut [i32], start: i32) -> i32 {
    let time = |reg: Reg| if reg.is_virtual() { times[reg.index()] } else { start };
    let is_late = |index| timing.accumulate < timing.latency && I::is_read_late(inst, index);
    let delay = |index| i32::from(if is_late(index) { timing.accumulate } else { timing.latency });
    let (effects, (defs, uses)) = (inst.effects(), inst.regs.split_at(inst.def_count.into()));
    let mut done = effects.contains(Effects::READS_FLAGS).then(|| times[times.len() - 1] + delay(0));
    for (index, &reg) in (defs.len()..).zip(uses) {
        done = done.max(Some(time(reg) + delay(index)));
    }
    let done = done.unwrap_or(start + i32::from(timing.latency));
    defs.iter().filter(|def| def.is_virtual()).for_each(|def| times[def.index()] = done);
    if effects.contains(Effects::WRITES_FLAGS) {
        times[times.len() - 1] = done;
    }
    done
}

/// How much later the slowest phi is with each iteration.
fn recurrence<I: Isa>(header: &BlockData<I>, body: &[Timed<I>], times: &mut [i32]) -> f32 {
    let slice = feeding_phis(header, body, times.len());
    let mut iterate = || {
        let mut arrivals = SmallVec::<[i32; 16]>::new();
        for _ in 0..TIMED_ITERATIONS {
            slice.iter().rev().for_each(|inst| _ = advance(inst, times, 0));
            arrivals = header
                .phis
                .iter()
                .map(|phi| phi.args.iter().map(|arg| times[arg.index()]).max().unwrap_or(0))
                .collect();
            header.phis.iter().zip(&arrivals).for_each(|(phi, &time)| times[phi.def.index()] = time);
        }
        arrivals
    };
    let (settled, timed) = (iterate(), iterate());
    timed.iter().zip(settled).map(|(late, early)| late - early).max().unwrap_or(0) as f32 / TIMED_ITERATIONS as f32
}

/// The backward slice of the phis, last instruction first. The last of the `places` stands for the flags.
fn feeding_phis<'b, 'a, I: Isa>(
    header: &BlockData<I>,
    body: &'b [Timed<'a, I>],
    places: usize,
) -> Vec<&'b Timed<'a, I>> {
    let (mut is_needed, mut slice) = (vec![false; places], Vec::with_capacity(body.len()));
    header.phis.iter().flat_map(|phi| &phi.args).for_each(|arg| is_needed[arg.index()] = true);
    for timed @ (inst, _) in body.iter().rev() {
        let effects = inst.effects();
        let gives_flags = effects.contains(Effects::WRITES_FLAGS) && std::mem::take(&mut is_needed[places - 1]);
        if gives_flags || inst.defs().iter().any(|def| def.is_virtual() && is_needed[def.index()]) {
            inst.uses().iter().filter(|reg| reg.is_virtual()).for_each(|reg| is_needed[reg.index()] = true);
            is_needed[places - 1] |= effects.contains(Effects::READS_FLAGS);
            slice.push(timed);
        }
    }
    slice
}

/// What the allocator would add to the body, for each register class.
#[derive(Clone, Copy, Default)]
struct Crowding {
    copies: [u32; RegClass::COUNT],
    loads: [u32; RegClass::COUNT],
    stores: [u32; RegClass::COUNT],
    /// As [`Cost::room`].
    room: u32,
}

impl Crowding {
    /// Walks the body backward, counting what is live.
    fn measure<I: Isa>(func: &Function<I>, header: Option<&BlockData<I>>, body: &[Timed<I>], target: &I) -> Crowding {
        let mut crowding = Crowding::default();
        let phis = header.map_or(&[][..], |header| &header.phis);
        let mut is_inner = vec![false; func.reg_count];
        let defs = body.iter().flat_map(|(inst, _)| inst.defs()).chain(phis.iter().map(|phi| &phi.def));
        defs.filter(|def| def.is_virtual()).for_each(|def| is_inner[def.index()] = true);
        let mut live = Live::new(func.reg_count);
        if header.is_some() {
            // What comes into a loop is live throughout it.
            let uses = body.iter().flat_map(|(inst, _)| inst.uses());
            uses.filter(|reg| reg.is_virtual() && !is_inner[reg.index()]).for_each(|&reg| live.insert(reg));
        }
        let invariants = live.count;
        phis.iter().flat_map(|phi| &phi.args).filter(|arg| is_inner[arg.index()]).for_each(|&arg| live.insert(arg));
        let mut peak = live.count;
        let (mut clobbered, mut counted) = (Vec::new(), 0);
        for (inst, _) in body.iter().rev() {
            if inst.role() == Role::Call
                && let Some(transfer) = func.transfer(inst)
            {
                let kept = |reg: Reg| {
                    I::REGISTERS.surviving(transfer.clobbers, reg.kind()) & target.allocatable(reg.class()).0
                };
                let is_lost = |&reg: &Reg| live.contains(reg) && !inst.defs().contains(&reg) && kept(reg) == 0;
                // What was live at the call after this one has been counted there.
                clobbered.extend(live.changed_since(counted).iter().copied().filter(is_lost));
                counted = live.mark();
            }
            let constraints = inst.constraints();
            let has_choice = constraints.commuting.clone().any(|used| !live.contains(inst.regs[used as usize]));
            let copied = if inst.size() == 0 || has_choice { &[][..] } else { &constraints.tied };
            for &(_, used) in copied {
                let input = inst.regs[used as usize];
                crowding.copies[input.class() as usize] += u32::from(live.contains(input));
            }
            live.step_over(inst);
            peak = by_class(|class| peak[class].max(live.count[class]));
        }
        for class in RegClass::ALL {
            let index = class as usize;
            crowding.loads[index] = (peak[index] as u32).saturating_sub(target.register_count(class));
            // Invariants give way first, and need no store.
            crowding.stores[index] = crowding.loads[index].saturating_sub(invariants[index] as u32);
        }
        let room = |class: RegClass| {
            let (shared, own) = (invariants[class as usize], peak[class as usize] - invariants[class as usize]);
            target.register_count(class).saturating_sub(shared as u32) / own.max(1) as u32
        };
        // Copies share their counters and addresses too, so general registers only have to be plentiful.
        crowding.room = if room(RegClass::Int) > 1 && clobbered.is_empty() { room(RegClass::Vector) } else { 0 };
        // What no register can keep across a call waits in memory.
        for reg in clobbered {
            crowding.loads[reg.class() as usize] += 1;
            crowding.stores[reg.class() as usize] += u32::from(is_inner[reg.index()]);
        }
        crowding
    }
}
