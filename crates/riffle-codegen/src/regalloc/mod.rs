//! Register allocation on SSA form, by a plan and a walk.
//!
//! It needs a function in SSA form whose layout is [`Cfg::order`]'s, and block frequencies. It gives every operand a
//! register, and adds the copies, spills and reloads that this takes.
//!
//! 1. `liveness` numbers the instructions, and finds the spans in which each value is live.
//! 2. `webs` coalesces: a phi and its arguments, or a tied result and its input, join one *web* if they are never live
//!    together. Webs that must lie in consecutive registers form a *chain*.
//! 3. `plan` colours the webs greedily, hottest first. A web's colour is its *home*. One that finds none stays homeless.
//! 4. `walk` visits the blocks in dominance order, as in Braun and Hack's "Register Spilling and Live-Range Splitting for
//!    SSA-Form Programs", and decides where each value is at each point. A value goes to its home if it can. When no
//!    register is free, Belady's rule evicts the value whose next use is farthest. `entry` chooses what is in registers
//!    as a block begins, and `operands` meets each instruction's constraints.
//! 5. `edges` adds the parallel moves that reconcile a block's end with its successor's start, and `slots` moves spills
//!    up to definitions and packs their slots.
//!
//! The plan is only advice, so it can cost moves but cannot make the code wrong. With two registers:
//!
//! ```text
//! %a = load %p        r1 = load r0
//! %b = load %p+8      spill r1            <- %a is needed later than %p
//! store %b, %p        r1 = load r0+8
//! return %a           store r1, r0
//!                     r0 = reload         <- straight into the result's register
//!                     return r0
//! ```
//!
//! The decisions are an [`Allocation`], which `check` proves right against the untouched function in debug builds, and
//! which `rewrite` then applies.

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
mod units;
mod walk;
mod webs;

use rustc_hash::FxHashMap;

pub use self::check::check;
use self::liveness::{Liveness, Origin, Point};
use self::moves::Move;
use self::plan::Plan;
pub use self::rewrite::apply;
use self::walk::Walk;
use crate::isa::Isa;
use crate::machine::cfg::Cfg;
use crate::mir::{Block, Function, Inst, Reg, RegKind, RegSet};

/// Stands for an input that its instruction reads from memory. Commuting may move it before it is folded.
const FOLDED: Reg = Reg::new_virtual(0, RegKind::Int);

/// A move that happens before the instruction that reads at `point`, or after the one that writes there.
#[derive(Clone)]
struct Edit {
    point: Point,
    step: Move,
}

/// The moves on one edge.
#[derive(Clone)]
struct Edge {
    from: Block,
    to: Block,
    steps: Vec<Move>,
}

/// Where every value is, and the moves that take it there.
#[derive(Clone, Default)]
pub struct Allocation<I: Isa> {
    /// The register of every operand of every instruction, in order.
    operands: Vec<Reg>,
    /// In order.
    edits: Vec<Edit>,
    edges: Vec<Edge>,
    /// By register index: the value is undefined, or is always remade, so its definition goes.
    dropped: Vec<bool>,
    /// The definitions of the values that are remade.
    recipes: FxHashMap<Reg, Inst<I>>,
    /// The bytes of each spill slot.
    slots: Vec<u8>,
}

/// Replaces virtual registers by physical ones, and phis by moves. New blocks go last in the layout.
pub fn allocate<I: Isa>(func: &mut Function<I>, cfg: &Cfg, target: &I) {
    let reserved = target.reserved().union(I::reserved_by_frame(func));
    let allocation = decide(func, cfg, RegSet(I::REGISTERS.allocatable.0 & !reserved.0));
    if cfg!(debug_assertions)
        && let Err(fault) = check(func, &allocation)
    {
        panic!("register allocation is wrong: {fault}");
    }
    apply(func, allocation);
}

pub fn decide<I: Isa>(func: &Function<I>, cfg: &Cfg, RegSet(allocatable): RegSet) -> Allocation<I> {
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

impl<I: Isa> Allocation<I> {
    fn moves(&self) -> impl Iterator<Item = &Move> {
        self.edits.iter().map(|edit| &edit.step).chain(self.edges.iter().flat_map(|edge| &edge.steps))
    }

    /// How many copies, spills and reloads there are.
    pub fn move_count(&self) -> usize {
        self.moves().filter(|step| step.from != moves::Place::Anything).count()
    }

    pub fn slot_count(&self) -> usize {
        self.slots.len()
    }

    /// The same with one move within a block left out, for testing the checker; `None` if there are not that many.
    pub fn without_move(&self, index: usize) -> Option<Allocation<I>> {
        self.edits.get(index)?;
        let mut faulty = self.clone();
        faulty.edits.remove(index);
        Some(faulty)
    }

    fn drops(&self, inst: &Inst<I>) -> bool {
        inst.defs().first().is_some_and(|def| def.is_virtual() && self.dropped[def.index()])
    }
}
