//! Loop unswitching and bounds-check elimination by versioning: makes two versions of a small inner loop, and chooses
//! between them once, in its preheader.
//!
//! ```text
//! for (i = 0; i < n; i++) {        =>    if (n <= length) for (i = 0; i < n; i++) a[i] = 0;
//!     if (i >= length) panic();          else the loop as it was
//!     a[i] = 0;
//! }
//! ```
//!
//! The choice is an invariant condition that the loop branches on (unswitching), or whether all its bounds checks
//! will pass, which follows from the number of iterations that each would allow. A filter's cursor is taken to advance in
//! every iteration.

use riffle_ir::IntPredicate::{Eq, Ge, Le, Lt, Ne};
use riffle_ir::Op::{Add, Ext, ICmp};
use riffle_ir::Sign::Unsigned;
use riffle_ir::analysis::LoopId;
use riffle_ir::analysis::affine::Affine;
use riffle_ir::analysis::induction::{Cycle, ExitTest};
use riffle_ir::copy::{Copier, can_copy};
use riffle_ir::versions::version;
use riffle_ir::{Block, Builder, Context, Flags, Function, Op, Type, Value, build, find};

use super::Forest;
use crate::edit::{branch_of, is_cold};

/// The most that a copied loop may cost.
const MAX_COST: u32 = 100;
/// How many choices are followed back from a cursor's next value.
const MAX_CHOICES: u32 = 3;

pub fn run(func: &mut Function, cx: &Context, forest: &Forest) -> bool {
    if func.prefers_size() {
        return false;
    }
    let mut plans = Vec::new();
    for id in forest.innermost() {
        let blocks = &forest.loops[id].blocks;
        if blocks.len() > 1
            && forest.cost(func, id) <= MAX_COST
            && can_copy(func, cx, blocks)
            && let Some(preheader) = forest.preheader(func, id)
            && let Some(plan) =
                unswitching(func, forest, id).or_else(|| without_checks(func, cx, forest, id, preheader))
        {
            plans.push((id, preheader, plan));
        }
    }
    let mut copier = Copier::default();
    for (id, preheader, plan) in plans {
        let this = &forest.loops[id];
        // The loop may never have reached its branch, so the condition may be poison.
        let condition = Builder::new(func, preheader).unary(Op::Freeze, plan.condition);
        version(func, &mut copier, &this.blocks, preheader, condition);
        for &(block, edge) in &plan.settled {
            settle(func, block, edge);
            if plan.is_unswitching {
                settle(func, copier.block(block), 1 - edge);
            }
        }
        if !plan.is_unswitching
            && let Some(branch) = func.terminator(copier.block(this.latches[0]))
        {
            func[branch].flags |= Flags::FALLBACK;
        }
    }
    copier.finish(func)
}

/// Leaves the edges for the next folding to remove, since the copier still counts on them.
fn settle(func: &mut Function, block: Block, edge: usize) {
    if let Some(branch) = func.terminator(block) {
        func[branch].args[0] = func.int(Type::I1, (edge == 0).into());
    }
}

struct Plan {
    condition: Value,
    /// The edges that these blocks take where the condition holds.
    settled: Vec<(Block, usize)>,
    /// Whether they take the other edge where it does not.
    is_unswitching: bool,
}

fn unswitching(func: &Function, forest: &Forest, id: LoopId) -> Option<Plan> {
    let branches = || forest.loops[id].blocks.iter().filter_map(|&block| Some((block, branch_of(func, block)?.0)));
    let (_, condition) = branches()
        .find(|&(_, condition)| forest.loops.is_invariant(func, id, condition) && func.constant(condition).is_none())?;
    let settled = branches().filter(|&(_, other)| other == condition).map(|(block, _)| (block, 0)).collect();
    Some(Plan { condition, settled, is_unswitching: true })
}

fn without_checks(func: &mut Function, cx: &Context, forest: &Forest, id: LoopId, preheader: Block) -> Option<Plan> {
    let (cycle, mut affine) = (Cycle::new(func, &forest.loops, id)?, Affine::default());
    let is_plain = |test: &ExitTest| test.step.unsigned_abs() == 1 && !matches!(test.stays_while, Le(_) | Ge(_));
    let end = cycle.exit_test(func, cx, &mut affine, cycle.latch)?;
    let is_final = func.terminator(cycle.latch).is_some_and(|branch| func[branch].flags.intersects(Flags::FINAL_LOOP));
    let mut checks = Vec::new();
    for (from, to) in forest.loops.exits(func, id).filter(|&(from, _)| from != cycle.latch) {
        if is_final || !is_cold(func, to) {
            return None;
        }
        let edge = usize::from(func[from].succs[0] == to);
        let counted = cycle.exit_test(func, cx, &mut affine, from);
        let check = match counted {
            Some(check) if is_plain(&end) && forest.dominators.dominates(from, cycle.latch) => check,
            None if is_plain(&end) || end.stays_while == Ne => cursor_check(func, cycle, &mut affine, from, edge)?,
            _ => return None,
        };
        checks.push((from, edge, check));
    }
    let mut b = Builder::new(func, preheader);
    let mut passes = |b: &mut Builder, test: &ExitTest| {
        let passes = test.build_passes(b, &mut affine);
        b.resize(passes, 64, Unsigned)
    };
    let repeats = (!checks.is_empty()).then(|| passes(&mut b, &end))?;
    // If a check fails at once, the other bounds are never read and may be poison. That check must still be refused.
    let repeats = b.unary(Op::Freeze, repeats);
    let mut condition = b.int(Type::I1, 1);
    if !is_plain(&end) {
        // A counter that steps over its bound goes on until a check fails.
        let distance = passes(&mut b, &ExitTest { step: end.step.signum(), ..end.clone() });
        let left = b.binary_int(Op::Rem(Unsigned), distance, end.step.unsigned_abs().into());
        let is_met = b.icmp_int(Eq, left, 0);
        condition = b.unary(Op::Freeze, is_met);
    }
    for (.., check) in &checks {
        condition = build!(b, And(Freeze(ICmp[Gt(Unsigned)]({ passes(&mut b, check) }, repeats)), condition));
    }
    Some(Plan {
        condition,
        settled: checks.into_iter().map(|(block, edge, _)| (block, edge)).collect(),
        is_unswitching: false,
    })
}

/// A check `cursor < length` that passes along `edge`, as if the cursor advanced in every iteration.
fn cursor_check(func: &Function, cycle: Cycle, affine: &mut Affine, block: Block, edge: usize) -> Option<ExitTest> {
    let (condition, _) = branch_of(func, block)?;
    let (predicate, counter, bound) = find!(func, condition, ICmp[p](counter, bound) => (p, counter, bound))?;
    let stays_while = if edge == 0 { predicate } else { predicate.inverse() };
    let (start, next) = cycle.phi_inputs(func, counter)?;
    let is_check = stays_while == Lt(Unsigned) && func.ty(counter) == Type::I64 && cycle.is_invariant(func, bound);
    (is_check && advances_by_one_at_most(func, cycle, counter, next, MAX_CHOICES)).then(|| ExitTest {
        counter,
        first: affine.of(func, start),
        step: 1,
        stays_while,
        bound,
    })
}

fn advances_by_one_at_most(func: &Function, cycle: Cycle, cursor: Value, value: Value, choices: u32) -> bool {
    let inst = &func[value];
    let arms = match inst.op {
        _ if value == cursor => return true,
        Op::Add => {
            return find!(func, value, Add(=cursor, 1) => ())
                .or_else(|| find!(func, value, Add(=cursor, Ext[Unsigned](bool _)) => ()))
                .is_some();
        }
        Op::Select => &inst.args[1..],
        Op::Phi if func.block_of(value) != Some(cycle.header) => &inst.args[..],
        _ => return false,
    };
    choices > 0 && arms.iter().all(|&arm| advances_by_one_at_most(func, cycle, cursor, arm, choices - 1))
}
