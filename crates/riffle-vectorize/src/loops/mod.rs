//! The loop vectorizer. Each innermost loop is counted, flattened into a body, and checked for dependences;
//! then its candidates are priced, and the best is put in front of it. A small one that stays scalar may be unrolled.

mod bounds;
mod carried;
mod choose;
mod dependence;
mod early_exit;
mod flatten;
mod hazards;
mod hints;
mod missed;
mod pools;
mod search;
mod selection;
mod skeleton;
mod step;
mod stream;
mod unroll;

use carried::CarryKind;
use choose::Chooser;
use flatten::Flat;
use hazards::Hazards;
use hints::Hints;
use missed::Missed;
use riffle_ir::analysis::alias::Aliases;
use riffle_ir::analysis::induction::{Cycle, ExitTest};
use riffle_ir::analysis::{Dominators, LoopId, Loops, Uses};
use riffle_ir::{Block, Context, CostModel, Flags, Function, Op, Reduction, Remark, Type, Value, WeighedPlan};
use skeleton::{Ending, ExitValue, Skeleton};

use crate::Options;

const PASS: &str = "loop-vectorize";
const MAX_BLOCKS: usize = 48;
const MAX_INSTS: usize = 1500;

/// Vectorizes the innermost loops of a function; returns whether it changed any.
pub fn vectorize_loops(
    func: &mut Function,
    cx: &Context,
    model: &dyn CostModel,
    options: &Options,
    remarks: &mut Vec<Remark>,
) -> bool {
    if func.layout.len() < 2 || model.vector_bits() == 0 {
        return false;
    }
    let dominators = Dominators::new(func);
    let mut loops = Loops::new(func, &dominators);
    let headed =
        |&block: &Block| loops.innermost(block).filter(|&id| loops[id].header == block && loops[id].is_innermost);
    // In this order a loop's results get their phis before any new code can use them.
    let innermost: Vec<LoopId> = dominators.reverse_postorder().iter().filter_map(headed).collect();
    if innermost.is_empty() {
        return false;
    }
    let (mut aliases, uses) = (Aliases::new(func, cx, dominators.reverse_postorder()), Uses::new(func));
    let mut changed = false;
    for id in innermost {
        let branch = func.terminator(loops[id].latches[0]).map(|branch| &func[branch]);
        let Some((location, flags, metadata)) = branch.map(|branch| (branch.location, branch.flags, branch.metadata))
        else {
            continue;
        };
        if flags.intersects(Flags::FINAL_LOOP) || cx.metadata.loop_hint(metadata, "llvm.loop.isvectorized").is_some() {
            continue;
        }
        let mut vectorizer = LoopVectorizer {
            cx,
            model,
            options,
            dominators: &dominators,
            uses: &uses,
            aliases: &mut aliases,
            weighed: Vec::new(),
        };
        let outcome = vectorizer.run(func, &mut loops, id);
        let plans = vectorizer.weighed;
        let may_unroll = outcome.as_ref().is_err_and(|missed| !matches!(missed, Missed::Disabled));
        let copies = may_unroll.then(|| unroll::run(func, cx, model, &mut aliases.affine, &mut loops, id)).flatten();
        changed |= outcome.is_ok() || copies.is_some();
        if options.remarks {
            let applied = outcome.is_ok();
            let unrolled = copies.map(|copies| format!("; unrolled {copies} times")).unwrap_or_default();
            let message = outcome.unwrap_or_else(|missed| {
                format!("loop not vectorized: {}{unrolled}", missed.describe(func, cx, &aliases))
            });
            remarks.push(Remark { pass: PASS, function: func.symbol, location, applied, message, plans });
        }
    }
    changed
}

struct LoopVectorizer<'a> {
    cx: &'a Context,
    model: &'a dyn CostModel,
    options: &'a Options,
    dominators: &'a Dominators,
    uses: &'a Uses,
    aliases: &'a mut Aliases,
    weighed: Vec<WeighedPlan>,
}

/// The ways out of a loop.
struct Exits {
    counted: Vec<ExitTest>,
    uncounted: Vec<Block>,
    /// Where the latch leads out, if nothing else does.
    from_latch_alone: Option<Block>,
}

impl LoopVectorizer<'_> {
    /// Returns what was done, if remarks are wanted.
    fn run(&mut self, func: &mut Function, loops: &mut Loops, id: LoopId) -> Result<String, Missed> {
        let (cx, blocks) = (self.cx, &loops[id].blocks);
        if blocks.len() > MAX_BLOCKS || blocks.iter().map(|&block| func[block].insts.len()).sum::<usize>() > MAX_INSTS {
            return Err(Missed::TooLarge);
        }
        // Code put in after an earlier loop may have changed the way in.
        let cycle = Cycle::new(func, loops, id).ok_or(Missed::Shape)?;
        let (header, latch) = (cycle.header, cycle.latch);
        let (hints, licence) = Hints::read(func, cx, self.options, latch)?;
        if !hints.forced && func.phis(header).any(|phi| func.ty(phi).is_vector()) {
            return Err(Missed::Instruction("vectors of its own to carry round"));
        }
        let exits = self.exits(func, cycle)?;
        let mut flat = flatten::flatten(func, cx, self.model, cycle, self.aliases, &exits.uncounted)?;
        if flat.carries.len() > carried::MAX_CARRIES {
            return Err(Missed::TooLarge);
        }
        let carried = carried::classify(&mut flat.body, &flat.carries, licence);
        if flat.leaves_early.is_some() {
            return self.search(func, loops, id, flat, &carried, &exits);
        }
        let dependences = dependence::analyze(&flat)?;
        let hazards = Hazards::find(func, cx, self.aliases, cycle, &flat, &exits.counted)?;
        flat.body.pools = pools::find(func, cx, &mut self.aliases.affine, &flat.body, self.model.permute_bits() / 8);
        let ending = exits
            .from_latch_alone
            .filter(|_| !flat.defers_store)
            .and_then(|exit| self.ending(func, cycle, &flat, exit));
        let passes = exits
            .counted
            .iter()
            .map(|test| test.constant_passes(func, &mut self.aliases.affine))
            .collect::<Option<Vec<_>>>();
        let count = passes
            .and_then(|passes| passes.into_iter().min())
            .map(|passes| passes.saturating_add(ending.is_some().into()));
        let is_idempotent = |kind: &CarryKind| {
            matches!(
                kind,
                CarryKind::Reduction {
                    reduction: Reduction::And | Reduction::Or | Reduction::Min(_) | Reduction::Max(_),
                    ..
                }
            )
        };
        // Shared elements need steps that start at multiples of their width.
        let shares_elements =
            flat.body.func[flat.body.main].insts.iter().any(|&value| flat.body.shared_element(value).is_some());
        let can_repeat =
            dependences.can_repeat && hazards.can_repeat && !shares_elements && carried.kinds.iter().all(is_idempotent);
        let max_width = dependences.max_width;
        let mut chooser = Chooser {
            func,
            cx,
            model: self.model,
            carried: &carried,
            hints,
            max_width,
            count,
            can_repeat,
            is_tested: hazards.first_tested.is_some(),
            may_unroll: unroll::candidate(func, cx, &mut self.aliases.affine, cycle).is_some(),
            is_one_block: header == latch,
            explains: self.options.remarks,
            weighed: Vec::new(),
        };
        let choice = chooser.choose(&mut flat);
        self.weighed = chooser.weighed;
        let choice = choice
            .map_err(|missed| dependences.limited_by.filter(|_| max_width < 4).map_or(missed, Missed::Dependence))?;

        let (widest, narrowest) = (choice.stages[0].shape.width, choice.stages[choice.stages.len() - 1].shape.width);
        let reads_ahead = choice.stages.iter().any(|stage| stage.reads_ahead);
        let ending = ending.filter(|_| !reads_ahead);
        let check_cycles = hazards.instructions as f32 / 3.0;
        let break_even =
            if hints.forced { 0 } else { (check_cycles / (choice.scalar_cycles - choice.vector_cycles)) as u32 };
        let guard = hazards.guard(func, cx, loops, widest, narrowest);
        let preheader = loops.ensure_preheader(func, id).ok_or(Missed::Shape)?;
        let may_be_zero = ending.is_none() || exits.counted.iter().any(|test| func.ty(test.counter).lane_bits() < 64);
        let is_nested = loops[id].parent.is_some() && !hazards.is_empty();
        let mut skeleton = Skeleton::open(func, &flat, preheader, header, latch);
        let passes = skeleton
            .build_passes(&exits.counted, &mut self.aliases.affine, ending.is_some())
            .expect("a loop without early exits has a counted one");
        // An iteration that leaves in its middle may not reach the load that vouches for a gap.
        let count = if reads_ahead && exits.from_latch_alone.is_none() { skeleton.one_fewer(passes) } else { passes };
        let most = (!carried.selections.is_empty()).then_some(selection::MAX_ITERATIONS);
        let least = narrowest.max(break_even);
        let mut too_few = (least > 1 || may_be_zero).then(|| skeleton.is_below(count, least));
        // A loop that is entered over and over makes one test of them all, which is predicted if any always holds.
        // Otherwise the count goes first: without a whole iteration, a pointer may be poison.
        if !is_nested || ending.is_none() {
            skeleton.go_scalar_on_any(too_few.take().as_slice());
        }
        skeleton.build_inputs();
        let too_many = most.map(|most| skeleton.is_above(count, most));
        skeleton.pass(&guard, loops, too_many.into_iter().chain(too_few).collect());
        skeleton.run_stages(&choice.stages, count, ending.as_ref());
        skeleton.close();
        if !self.options.remarks {
            return Ok(String::new());
        }
        let mut done = format!(
            "vectorized loop, {widest} iterations a step: {:.2} cycles an iteration in place of {:.2}",
            choice.vector_cycles, choice.scalar_cycles
        );
        if let Some((stored, other)) = hazards.first_tested {
            let names = [stored, other].map(|pointer| missed::name_of(func, cx, self.aliases, pointer));
            done += &format!("; {}", missed::describe_overlap(names, ", which is tested first"));
        }
        Ok(done)
    }

    fn exits(&mut self, func: &Function, cycle: Cycle) -> Result<Exits, Missed> {
        let mut edges: Vec<(Block, Block)> = cycle.loops.exits(func, cycle.id).collect();
        let from_latch_alone = if let [(from, to)] = edges[..] { (from == cycle.latch).then_some(to) } else { None };
        let mut exits = Exits { counted: Vec::new(), uncounted: Vec::new(), from_latch_alone };
        edges.dedup_by_key(|edge| edge.0);
        // Only an irreducible cycle inside the loop has an edge that goes back to any block but the header.
        let blocks = &cycle.loops[cycle.id].blocks;
        let goes_back =
            |(index, &block): (usize, &Block)| func[block].succs.iter().any(|succ| blocks[1..=index].contains(succ));
        if edges.is_empty() || blocks.iter().enumerate().any(goes_back) {
            return Err(if edges.is_empty() { Missed::Uncounted } else { Missed::Shape });
        }
        for (from, _) in edges {
            if !self.dominators.dominates(from, cycle.latch) {
                return Err(Missed::Shape);
            }
            match cycle.exit_test(func, self.cx, &mut self.aliases.affine, from) {
                Some(test) => exits.counted.push(test),
                None => exits.uncounted.push(from),
            }
        }
        let stores = |&block: &Block| func[block].insts.iter().any(|&value| matches!(func[value].op, Op::Store(_)));
        if !exits.uncounted.is_empty() && blocks.iter().any(stores) {
            return Err(if exits.counted.is_empty() { Missed::Uncounted } else { Missed::EarlyExit("it also stores") });
        }
        Ok(exits)
    }

    /// `None` if something is used after the loop that only the scalar loop computes.
    fn ending(&mut self, func: &Function, cycle: Cycle, flat: &Flat, exit: Block) -> Option<Ending> {
        let mut values = Vec::new();
        for &value in cycle.loops[cycle.id].blocks.iter().flat_map(|&block| &func[block].insts) {
            let users: Vec<Value> =
                self.uses.of(value).iter().copied().filter(|&user| cycle.is_invariant(func, user)).collect();
            if users.is_empty() {
                continue;
            }
            let ty = func.ty(value);
            let outcome =
                match flat.carries.iter().position(|carry| func.incoming(carry.original, cycle.latch) == Some(value)) {
                    Some(carry) => ExitValue::Carry(carry),
                    None if ty.is_vector() || ty.lane_bits() > 64 || !(ty.is_int() || ty == Type::PTR) => return None,
                    None => {
                        let sum = self.aliases.affine.of(func, value);
                        ExitValue::Counted(cycle.progression(func, &mut self.aliases.affine, &sum)?)
                    }
                };
            values.push((value, outcome, users));
        }
        Some(Ending { exit, values })
    }
}

/// Whether a test allows the same count each time that the loops around this one enter it.
fn is_steady(func: &Function, loops: &Loops, id: LoopId, test: &ExitTest) -> bool {
    let outermost = loops.nest(loops[id].header).last().unwrap_or(id);
    let mut ends = test.first.terms.iter().map(|(term, _)| term.value).chain([test.bound]);
    ends.all(|value| loops.is_invariant(func, outermost, value))
}
