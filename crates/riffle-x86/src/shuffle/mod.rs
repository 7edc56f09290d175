//! Finds AVX2 instructions for shuffles, knowing nothing of the IR.
//!
//! A shuffle is a list of goals, one for each destination register, and a goal is a [`ByteMap`]: lane types play no
//! part. Goals that share sources are planned as a group (`group`), and each other alone (`search`), down to goals that
//! one instruction makes (`direct`). Most instructions stay within the 128-bit halves of a register, so the few that
//! cross come first or last (`halves`), or loads do the crossing (`memory`). Equal steps are made and charged once
//! (`graph`), and a group that was planned before is recalled.

mod direct;
mod goal;
mod graph;
mod group;
mod halves;
mod memory;
mod permute;
mod prices;
mod search;
#[cfg(test)]
mod tests;

use std::cell::RefCell;
use std::rc::Rc;

pub use riffle_codegen::shuffle::{Operand, Price};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::graph::Graph;
pub use self::permute::{HALF, Permute, WHOLE};
pub use self::prices::Prices;
use self::search::Search;

pub type Byte = riffle_codegen::shuffle::Byte<WHOLE>;
pub type ByteMap = riffle_codegen::shuffle::ByteMap<WHOLE>;
pub type Plan = riffle_codegen::shuffle::Plan<Action>;

/// The most goals that are planned together: those of a transpose of 16 by 16 words.
const MAX_GROUP: usize = 16;
/// The groups that a thread remembers before it starts again.
const MAX_REMEMBERED: usize = 1 << 10;

/// One instruction, apart from the constant that it may need.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Action {
    pub work: Work,
    /// Whether the high half of its result matters.
    pub is_wide: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Work {
    Permute(Permute),
    /// Joins two registers that each have zeros where the other has bytes.
    Or,
    /// Loads from this many bytes after the first source.
    Load {
        offset: u32,
        size: u8,
    },
    /// The same, into every lane of that size.
    LoadRepeated {
        offset: u32,
        size: u8,
    },
}

/// A group of goals whose sources are numbered from 0.
#[derive(PartialEq, Eq, Hash)]
struct Problem {
    goals: Vec<ByteMap>,
    in_memory: Option<usize>,
    prices: Prices,
}

/// Plans `goals`. If the sources are the parts of a load that serves nothing else, `in_memory` is its size.
pub fn plan(goals: &[ByteMap], in_memory: Option<usize>, prices: &Prices) -> Plan {
    let mut plan = Plan::new(goals.len());
    let mut moving = Vec::new();
    for (index, goal) in goals.iter().enumerate() {
        match (goal.unchanged(), goal.sources()) {
            (Some(source), _) => plan.results[index] = Some(Operand::Source(source)),
            (_, sources) if sources.is_empty() => plan.results[index] = goal.has_zeros().then_some(Operand::Zeros),
            (_, sources) => moving.push((index, sources)),
        }
    }
    for (members, mut sources) in groups(moving) {
        if in_memory.is_some() {
            sources = (sources[0]..=sources[sources.len() - 1]).collect();
        }
        let renumbered =
            |goal: &ByteMap| goal.traced(|source, at| Byte::of(sources.partition_point(|&other| other < source), at));
        let (mut distinct, mut places) = (Vec::new(), SmallVec::<[usize; 8]>::new());
        for goal in members.iter().map(|&member| renumbered(&goals[member])) {
            places.push(distinct.iter().position(|&other| other == goal).unwrap_or(distinct.len()));
            distinct.extend(places.last().is_some_and(|&place| place == distinct.len()).then_some(goal));
        }
        let skipped = WHOLE * sources[0];
        let in_memory = in_memory.map(|bytes| (bytes - skipped).min(WHOLE * sources.len()));
        let part = solve(Problem { goals: distinct, in_memory, prices: *prices }, sources.len());
        let results = append(&mut plan, &part, &sources, skipped as u32);
        members.iter().zip(places).for_each(|(&member, place)| plan.results[member] = results[place]);
    }
    plan
}

type Sources = SmallVec<[usize; 16]>;

/// The goals that are linked by their sources, and those sources in order.
fn groups(goals: Vec<(usize, Sources)>) -> Vec<(Vec<usize>, Sources)> {
    let mut groups: Vec<(Vec<usize>, Sources)> = Vec::new();
    for (index, sources) in goals {
        let is_linked = |(members, others): &(Vec<usize>, Sources)| {
            members.len() < MAX_GROUP && sources.iter().any(|source| others.contains(source))
        };
        // The goals of one group are seldom far apart.
        match groups.iter_mut().rev().take(MAX_GROUP).find(|group| is_linked(group)) {
            Some((members, all)) => {
                members.push(index);
                all.extend(sources);
                all.sort_unstable();
                all.dedup();
            }
            None => groups.push((vec![index], sources)),
        }
    }
    groups
}

fn solve(problem: Problem, sources: usize) -> Rc<Plan> {
    thread_local! {
        static REMEMBERED: RefCell<FxHashMap<Problem, Rc<Plan>>> = RefCell::default();
    }
    REMEMBERED.with_borrow_mut(|remembered| {
        if remembered.len() == MAX_REMEMBERED {
            remembered.clear();
        }
        let planned = remembered.entry(problem).or_insert_with_key(|Problem { goals, in_memory, prices }| {
            let source_price = if in_memory.is_some() { prices.load() } else { 0 };
            let mut search = Search::new(Graph::new(prices, sources, source_price), *in_memory);
            let results = search.solve_all(goals);
            Rc::new(search.graph.plan(&results))
        });
        Rc::clone(planned)
    })
}

/// Adds the steps of `part`, whose sources are `sources` and whose loads start `skipped` bytes on. Returns its results.
fn append(plan: &mut Plan, part: &Plan, sources: &[usize], skipped: u32) -> SmallVec<[Option<Operand>; 8]> {
    let mut made = SmallVec::<[Operand; 16]>::new();
    let moved = |made: &[Operand], operand: Operand| match operand {
        Operand::Source(source) => Operand::Source(sources[source]),
        Operand::Step(step) => made[step],
        Operand::Zeros => Operand::Zeros,
    };
    for step in &part.steps {
        let mut action = step.action;
        if let Work::Load { offset, .. } | Work::LoadRepeated { offset, .. } = &mut action.work {
            *offset += skipped;
        }
        made.push(plan.step(action, step.operands.iter().map(|&operand| moved(&made, operand))));
    }
    plan.price += part.price;
    part.results.iter().map(|result| result.map(|result| moved(&made, result))).collect()
}
