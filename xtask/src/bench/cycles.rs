//! Estimates the cycles of a trace: `llvm-mca` replays its instructions, and each branch that a simple predictor
//! misses adds a fixed cost. There is no cache, and no delay from a store to a later load.

use std::collections::HashMap;

use riffle_pipeline::tools::{self, Tool};

use super::kernel::Argument;
use super::trace::Step;
use crate::Result;

const MISPREDICTION_CYCLES: f64 = 11.0;
/// The misses of each branch that are put down to a cold predictor.
const FREE_MISSES: u32 = 2;
/// A short trace is repeated until it has about this many instructions, but no more than `MAX_REPEATS` times.
const REPLAYED_INSTRUCTIONS: usize = 4000;
const MAX_REPEATS: usize = 20;
/// The iterations over which a loop reaches its steady state.
const LOOP_ITERATIONS: usize = 200;
const ARGUMENT_REGISTERS: usize = 8;

/// The cycles of one call among many in a row.
pub fn of_call(trace: &[Step], arguments: &[Argument], cpu: &str) -> Result<f64> {
    // Writing the arguments afresh keeps a call from waiting for the results of the one before.
    let floats = arguments.iter().filter(|argument| argument.is_float()).count();
    let integers = (0..(arguments.len() - floats).min(ARGUMENT_REGISTERS)).map(|index| format!("mov x{index}, #1\n"));
    let set_up: String =
        integers.chain((0..floats.min(ARGUMENT_REGISTERS)).map(|index| format!("movi d{index}, #0\n"))).collect();
    let repeats = (REPLAYED_INSTRUCTIONS / trace.len()).clamp(1, MAX_REPEATS);
    Ok(replay(&set_up, trace, cpu, repeats)? + MISPREDICTION_CYCLES * f64::from(mispredictions(trace)))
}

/// The cycles of one iteration of a loop.
pub fn of_iteration(body: &[Step], cpu: &str) -> Result<f64> {
    replay("", body, cpu, LOOP_ITERATIONS)
}

/// One iteration of the innermost loop with vector instructions in which the trace spends most.
pub fn hottest_vector_loop(trace: &[Step]) -> Option<&[Step]> {
    let (mut starts, mut spent) = (HashMap::new(), HashMap::<(u64, usize), (usize, &[Step])>::new());
    let mut last_return = 0;
    for (index, pair) in trace.windows(2).enumerate().filter(|(_, pair)| pair[1].address <= pair[0].address) {
        if let Some(start) = starts.insert(pair[1].address, index + 1).filter(|&start| start == last_return) {
            let body = &trace[start..=index];
            spent.entry((pair[1].address, body.len())).or_insert((0, body)).0 += body.len();
        }
        last_return = index + 1;
    }
    let has_vectors = |body: &[Step]| body.iter().any(|step| step.text.contains(" v") || step.text.contains(" q"));
    let loops = spent.into_iter().filter(|(_, (_, body))| has_vectors(body));
    loops.max_by_key(|&(key, (total, _))| (total, key)).map(|(_, (_, body))| body)
}

/// The cycles for which some code occupies the busiest pipe, or the issue slots.
pub fn of_busiest_pipe(code: &str, cpu: &str) -> Result<f64> {
    model(code, cpu, 1, "Block RThroughput:")
}

fn replay(set_up: &str, trace: &[Step], cpu: &str, repeats: usize) -> Result<f64> {
    let code = trace.iter().fold(set_up.to_owned(), |code, step| code + &for_model(&step.text) + "\n");
    Ok(model(&code, cpu, repeats, "Total Cycles:")? / repeats as f64)
}

/// One figure of `llvm-mca`'s summary.
fn model(code: &str, cpu: &str, repeats: usize, label: &str) -> Result<f64> {
    let mut mca = Tool::Llvm("llvm-mca").command()?;
    mca.args(["-mtriple=aarch64", "-instruction-info=false", "-resource-pressure=false"]);
    mca.args([format!("-mcpu={cpu}"), format!("-iterations={repeats}")]);
    let report = String::from_utf8(tools::output(&mut mca, code.as_bytes())?)?;
    let figure = report.lines().find_map(|line| line.strip_prefix(label)).ok_or("llvm-mca gave no summary")?;
    Ok(figure.trim().parse()?)
}

/// Respells what `llvm-mca` would misjudge. A call is a jump, as the callee's instructions follow it. The update of
/// the address of a store or a lane load is an addition of its own, which does not wait for the data.
fn for_model(text: &str) -> String {
    if let Some(rest) = text.strip_prefix("bl").filter(|rest| rest.starts_with([' ', 'r'])) {
        return format!("b{rest}");
    }
    let updated = || {
        let may_update = text.starts_with("st") || text.contains("}[");
        let (access, address) = if may_update { text.rsplit_once('[')? } else { return None };
        let (base, step) = address.split_once("], ").or_else(|| address.strip_suffix("]!")?.split_once(", "))?;
        Some(format!("{access}[{base}]\nadd {base}, {base}, {step}"))
    };
    updated().unwrap_or_else(|| text.into())
}

/// A branch is predicted to go where it went after the same last 32 outcomes, or else where it has gone most often.
fn mispredictions(trace: &[Step]) -> u32 {
    let is_decision = |step: &Step| ["b.", "br ", "cb", "tbz", "tbnz"].iter().any(|start| step.text.starts_with(start));
    let mut history = 0u32;
    let mut latest = HashMap::new();
    let mut branches = HashMap::<u64, (Vec<(u64, u32)>, u32)>::new();
    for pair in trace.windows(2).filter(|pair| is_decision(&pair[0])) {
        let (address, target) = (pair[0].address, pair[1].address);
        let (targets, misses) = branches.entry(address).or_default();
        let usual = targets.iter().rev().max_by_key(|(_, count)| count).map_or(target, |&(usual, _)| usual);
        *misses += u32::from(latest.insert((address, history), target).unwrap_or(usual) != target);
        match targets.iter_mut().find(|(known, _)| *known == target) {
            Some((_, count)) => *count += 1,
            None => targets.push((target, 1)),
        }
        history = history << 1 | u32::from(target != address + 4);
    }
    branches.values().map(|(_, misses)| misses.saturating_sub(FREE_MISSES)).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn address_updates_of_stores_are_split_off() {
        assert_eq!(for_model("stp q0, q1, [x8], #32"), "stp q0, q1, [x8]\nadd x8, x8, #32");
        assert_eq!(for_model("str x0, [sp, #-16]!"), "str x0, [sp]\nadd sp, sp, #-16");
        assert_eq!(for_model("ld1 { v0.s }[1], [x1], x2"), "ld1 { v0.s }[1], [x1]\nadd x1, x1, x2");
        assert_eq!(for_model("ldr q0, [x8], #16"), "ldr q0, [x8], #16");
        assert_eq!(for_model("blr x3"), "br x3");
    }

    #[test]
    fn a_steady_loop_is_found_and_predicted_and_a_random_branch_is_not() {
        let step = |address, text: &str| Step { address, text: text.into() };
        let steady = vec![[step(0, "add v0.4s, v0.4s, v1.4s"), step(4, "b.ne #-4")]; 100].concat();
        assert_eq!((mispredictions(&steady), hottest_vector_loop(&steady).map(<[Step]>::len)), (0, Some(2)));
        let mut random = fastrand::Rng::with_seed(1);
        let erratic: Vec<Step> =
            (0..200).flat_map(|_| [step(0, "cbz x0, #8"), step(4 << random.u8(..2), "nop")]).collect();
        assert!((70..130).contains(&mispredictions(&erratic)));
    }
}
