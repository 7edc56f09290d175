//! Prices the vectorizer's candidates by compiling them as far as register allocation, and counting.
//!
//! Throughput comes from the pipes that the instructions occupy, with the copies and spills that the allocator would
//! add. Latency comes from following the data as if there were pipes without number.

mod native;
mod pipes;
#[cfg(test)]
mod tests;

use riffle_ir::{Context, Cost, CostModel, Op, Price, Type};

pub(crate) use self::pipes::Pipes;
use crate::cpu::Timing;
use crate::isa::{Class, Effects};
use crate::machine::live::Live;
use crate::mir::{BlockData, Function, Inst, Opcode, Reg, RegClass};
use crate::{Target, lower, machine, prepare, regalloc};

/// A recurrence is timed over this many iterations, after as many have let it settle.
const TIMED_ITERATIONS: i32 = 2;

impl CostModel for Target {
    fn vector_bits(&self) -> u32 {
        128
    }

    fn is_native(&self, op: Op, result: Type, operand: Type) -> bool {
        native::is_native(op, result, operand, self.features)
    }

    fn price(&self, scratch: &riffle_ir::Function, cx: &Context) -> Option<Price> {
        let scratch = &mut scratch.clone();
        prepare::run(scratch, cx, self);
        let mut func = lower::run(scratch, cx, self).ok()?;
        let cfg = machine::improve(&mut func, self);
        let price = price_code(&func, self);
        if price.body.spills == 0 {
            return Some(price);
        }
        // Only now is the order of the instructions worth its cost.
        machine::schedule::relieve_pressure(&mut func, &cfg, self);
        Some(price_code(&func, self))
    }
}

/// An instruction and its timing.
type Timed<'a> = (&'a Inst, Timing);

fn price_code(func: &Function, target: &Target) -> Price {
    let has_loop = func.layout.iter().any(|&block| func.blocks[block].loop_depth > 0);
    let (mut body, mut setup) = (Vec::with_capacity(func.reg_count), Vec::with_capacity(func.reg_count));
    let mut header = None;
    for data in func.layout.iter().map(|&block| &func.blocks[block]) {
        header = header.or((data.loop_depth > 0).then_some(data));
        for inst in
            data.insts.iter().filter(|inst| !matches!(inst.op, Opcode::B | Opcode::Return | Opcode::Unreachable))
        {
            let is_setup = if has_loop { data.loop_depth == 0 } else { inst.is_rematerializable() };
            if is_setup { &mut setup } else { &mut body }.push((inst, target.cpu.timing(inst)));
        }
    }
    // The last entry stands for the flags.
    let mut times = vec![0; func.reg_count + 1];
    let setup_latency = follow_data(&setup, &mut times);
    times.fill(0);
    let latency = match header {
        Some(header) => recurrence(header, &body, &mut times),
        None => follow_data(&body, &mut times) as f32,
    };
    let crowding = Crowding::measure(func, header, &body, target);
    Price {
        body: count(&body, latency, crowding, target),
        setup: count(&setup, setup_latency as f32, Crowding::default(), target),
    }
}

fn count(insts: &[Timed], latency: f32, crowding: Crowding, target: &Target) -> Cost {
    let mut pipes = Pipes::new(target.cpu.model());
    let mut instructions = 0;
    for (inst, timing) in insts {
        pipes.add(timing);
        instructions += inst.size();
    }
    let classes =
        [[Class::Move, Class::Load, Class::Store], [Class::VectorLogic, Class::LoadVector, Class::StoreVector]];
    for (index, classes) in classes.into_iter().enumerate() {
        let added = [crowding.copies[index], crowding.loads[index], crowding.stores[index]];
        for (class, count) in classes.into_iter().zip(added) {
            (0..count).for_each(|_| pipes.add(&target.cpu.class_timing(class, true)));
            instructions += count;
        }
    }
    let (throughput, busiest) = pipes.bottleneck();
    Cost { instructions, throughput, busiest, latency, spills: crowding.loads.iter().sum() }
}

/// Sets the time of each result from those of the inputs, and returns the latest.
fn follow_data(insts: &[Timed], times: &mut [i32]) -> i32 {
    let mut latest = 0;
    for (inst, timing) in insts {
        let time = |reg: Reg| if reg.is_virtual() { times[reg.index()] } else { 0 };
        let accumulator = if timing.accumulate < timing.latency { inst.accumulator() } else { None };
        let delay = |index| i32::from(if Some(index) == accumulator { timing.accumulate } else { timing.latency });
        let inputs = (inst.def_count as usize..inst.regs.len()).map(|index| time(inst.regs[index]) + delay(index));
        let reads_flags = inst.effects().contains(Effects::READS_FLAGS);
        let flags = times[times.len() - 1];
        let done = inputs.chain(reads_flags.then(|| flags + delay(0))).max().unwrap_or(timing.latency.into());
        inst.defs().iter().filter(|def| def.is_virtual()).for_each(|def| times[def.index()] = done);
        if inst.effects().contains(Effects::WRITES_FLAGS) {
            times[times.len() - 1] = done;
        }
        latest = latest.max(done);
    }
    latest
}

/// How much later the slowest phi is with each iteration.
fn recurrence(header: &BlockData, body: &[Timed], times: &mut [i32]) -> f32 {
    let mut iterate = || {
        let mut arrivals = Vec::new();
        for _ in 0..TIMED_ITERATIONS {
            follow_data(body, times);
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

/// What the allocator would add to the body, for each register class.
#[derive(Clone, Copy, Default)]
struct Crowding {
    copies: [u32; 2],
    loads: [u32; 2],
    stores: [u32; 2],
}

impl Crowding {
    /// Walks the body backward, counting what is live.
    fn measure(func: &Function, header: Option<&BlockData>, body: &[Timed], target: &Target) -> Crowding {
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
        for (inst, _) in body.iter().rev() {
            let has_choice = machine::is_bit_select(inst) && !inst.uses().iter().all(|&reg| live.contains(reg));
            for &(_, used) in inst.constraints().tied.iter().filter(|_| inst.size() > 0 && !has_choice) {
                let input = inst.regs[used as usize];
                crowding.copies[input.class() as usize] += u32::from(live.contains(input));
            }
            live.step_over(inst);
            peak = [0, 1].map(|class| peak[class].max(live.count[class]));
        }
        for class in [RegClass::Int, RegClass::Vector] {
            let index = class as usize;
            crowding.loads[index] = (peak[index] as u32).saturating_sub(regalloc::register_count(class, target));
            // Invariants give way first, and need no store.
            crowding.stores[index] = crowding.loads[index].saturating_sub(invariants[index] as u32);
        }
        crowding
    }
}
