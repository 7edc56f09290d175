//! Register allocation.
//!
//! A plan first gives the values that are tied together, or that live long, a home register each. One walk in dominance
//! order then follows the plan where it can, and spills by next use where it cannot. Its decisions are an
//! [`Allocation`], which debug builds check against the untouched function before it is applied.

mod check;
mod edges;
mod entry;
mod liveness;
mod moves;
mod occupancy;
mod operands;
mod plan;
mod rewrite;
mod slots;
mod state;
#[cfg(test)]
mod tests;
mod units;
mod walk;
mod webs;

use rustc_hash::FxHashMap;

use self::liveness::{Liveness, Origin, Point};
use self::moves::Move;
use self::plan::Plan;
use self::walk::Walk;
use crate::Target;
use crate::machine::cfg::Cfg;
use crate::mir::{Block, Function, Inst, Reg, RegClass, RegSet};

/// A move that happens before the instruction that reads at `point`, or after the one that writes there.
struct Edit {
    point: Point,
    step: Move,
}

/// The moves on one edge.
struct Edge {
    from: Block,
    to: Block,
    steps: Vec<Move>,
}

#[derive(Default)]
struct Allocation {
    /// The register of every operand of every instruction, in order.
    operands: Vec<Reg>,
    /// In order.
    edits: Vec<Edit>,
    edges: Vec<Edge>,
    /// By register index: the value is undefined, or is always remade, so its definition goes.
    dropped: Vec<bool>,
    /// The definitions of the values that are remade.
    recipes: FxHashMap<Reg, Inst>,
    /// The bytes of each spill slot.
    slots: Vec<u8>,
}

/// Replaces virtual registers by physical ones, and phis by moves. New blocks go last in the layout.
pub fn allocate(func: &mut Function, cfg: &Cfg, target: &Target) {
    let allocation = decide(func, cfg, units::allocatable(target.reserves_x18));
    if cfg!(debug_assertions)
        && let Err(fault) = check::check(func, &allocation)
    {
        panic!("register allocation is wrong: {fault}");
    }
    rewrite::apply(func, allocation);
}

/// The registers of a class that there are to allocate.
pub fn allocatable(class: RegClass, target: &Target) -> RegSet {
    RegSet(units::allocatable(target.reserves_x18) & units::of_class(class))
}

/// How many registers of a class there are to allocate.
pub fn register_count(class: RegClass, target: &Target) -> u32 {
    allocatable(class, target).0.count_ones()
}

fn decide(func: &Function, cfg: &Cfg, allocatable: units::Mask) -> Allocation {
    let live = Liveness::new(func, cfg);
    let mut walk = Walk::run(&live, Plan::new(&live, allocatable));
    walk.settle_spills();
    walk.pack_slots();
    let mut allocation = walk.out;
    allocation.edits.sort_by_key(|edit| edit.point);
    let is_dropped =
        |(value, track): (&liveness::Value, &walk::Track)| value.origin != Origin::Computed && !track.is_read;
    allocation.dropped = live.values.iter().zip(&walk.tracks).map(is_dropped).collect();
    let remade = allocation.moves().filter(|step| step.from == moves::Place::Remade);
    allocation.recipes = remade.map(|step| (step.value, live.definition(step.value).clone())).collect();
    allocation
}

impl Allocation {
    fn moves(&self) -> impl Iterator<Item = &Move> {
        self.edits.iter().map(|edit| &edit.step).chain(self.edges.iter().flat_map(|edge| &edge.steps))
    }

    fn drops(&self, inst: &Inst) -> bool {
        inst.defs().first().is_some_and(|def| def.is_virtual() && self.dropped[def.index()])
    }
}
