//! The loop vectorizer. Each innermost loop is counted, flattened into a body, and checked for dependences;
//! then its candidates are priced, and the best is put in front of it. A small one that stays scalar may be unrolled.

mod analysis;
mod bounds;
mod brackets;
mod carried;
mod choose;
mod cursor;
mod dependence;
mod exits;
mod filter;
mod flatten;
mod forecast;
mod granules;
mod hazards;
mod hints;
mod magnitudes;
mod missed;
mod objective;
mod pools;
mod quick;
mod reentry;
mod selection;
mod skeleton;
mod step;
mod stream;
mod tables;
mod trips;
mod unroll;

use std::sync::Arc;

use analysis::Analysis;
use choose::{Choice, Chooser};
use flatten::Flat;
pub(crate) use forecast::{Forecast, Forecaster};
use hints::Hints;
use missed::{Hindrance, Missed, Wording};
use reentry::Reentry;
use riffle_ir::analysis::alias::Aliases;
use riffle_ir::analysis::induction::Cycle;
use riffle_ir::analysis::{Dominators, LoopId, Loops, Uses};
use riffle_ir::{Block, Context, CostModel, Flags, Function, Remark, Type, Value, WeighedPlan};
use skeleton::{Ending, ExitValue, Skeleton};

use trips::Trips;

use crate::Options;
use crate::nests::packed_cycles;

const PASS: &str = "loop-vectorize";
const MAX_BLOCKS: usize = 48;
const MAX_INSTS: usize = 1500;
/// The count of a loop that only a side exit ends. It would take centuries.
const ENDLESS: i128 = 1 << 62;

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
    let (dominators, mut loops) = func.dominators_and_loops();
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
            hindrance: None,
            is_forecast: false,
        };
        let outcome = vectorizer.run(func, &mut loops, id);
        let LoopVectorizer { weighed: plans, hindrance, .. } = vectorizer;
        let may_unroll = !options.quick && outcome.as_ref().is_err_and(|missed| !matches!(missed, Missed::Disabled));
        let copies = may_unroll.then(|| unroll::run(func, cx, model, &mut aliases.affine, &mut loops, id)).flatten();
        changed |= outcome.is_ok() || copies.is_some();
        if options.remarks {
            let applied = outcome.is_ok();
            let unrolled = copies.map(|copies| format!("; unrolled {copies} times")).unwrap_or_default();
            let message = outcome.unwrap_or_else(|missed| {
                let why = Wording { func, cx, aliases: &aliases }.missed(missed, hindrance);
                format!("loop not vectorized: {why}{unrolled}")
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
    /// For the remark.
    weighed: Vec<WeighedPlan>,
    hindrance: Option<Hindrance>,
    is_forecast: bool,
}

/// The vector loops that have won, and what putting them in needs.
struct Decision {
    analysis: Analysis,
    choice: Choice,
    ending: Option<Ending>,
}

impl LoopVectorizer<'_> {
    /// Returns what was done, if remarks are wanted.
    fn run(&mut self, func: &mut Function, loops: &mut Arc<Loops>, id: LoopId) -> Result<String, Missed> {
        let mut decision = self.decide(func, loops, id)?;
        let cycle = Cycle::new(func, loops, id).ok_or(Missed::Shape)?;
        let (header, latch, mut reentry) = (cycle.header, cycle.latch, None);
        if decision.analysis.has_slow_path(cycle) {
            let preheader = loops.ensure_preheader(func, id).ok_or(Missed::Shape)?;
            let opened = Reentry::open(func, preheader, header).ok_or(Missed::Shape)?;
            // A loop that gains only from its own start stays scalar after a slow path.
            match self.decide(func, loops, id) {
                Ok(from_anywhere) => (decision, reentry) = (from_anywhere, Some(opened)),
                Err(_) => opened.abandon(func),
            }
        }
        let resume = self.splice(func, loops, id, &decision)?;
        let Choice { ref stages, vector_cycles, scalar_cycles, .. } = decision.choice;
        let width = stages[0].shape.width;
        if let Some(reentry) = reentry {
            reentry.close(func, header, latch, resume, width);
        }
        if !self.options.remarks {
            return Ok(String::new());
        }
        let kind = if decision.analysis.flat.is_search() { "search" } else { "loop" };
        let mut done = format!(
            "vectorized {kind}, {width} iterations a step: {vector_cycles:.2} cycles an iteration in place of {scalar_cycles:.2}"
        );
        if let Some((stored, other)) = decision.analysis.hazards.first_tested {
            let wording = Wording { func, cx: self.cx, aliases: self.aliases };
            done += &format!("; {}", wording.overlap(stored, other, ", which is tested first"));
        }
        Ok(done)
    }

    /// Finds the best vector loops, without changing the function.
    fn decide(&mut self, func: &Function, loops: &Loops, id: LoopId) -> Result<Decision, Missed> {
        let (cx, blocks) = (self.cx, &loops[id].blocks);
        if blocks.len() > MAX_BLOCKS || blocks.iter().map(|&block| func[block].insts.len()).sum::<usize>() > MAX_INSTS {
            return Err(Missed::TooLarge);
        }
        // Code put in after an earlier loop may have changed the way in.
        let cycle = Cycle::new(func, loops, id).ok_or(Missed::Shape)?;
        let (hints, licence) = Hints::read(func, cx, self.options, cycle.latch)?;
        if !hints.forced && func.phis(cycle.header).any(|phi| func.ty(phi).is_vector()) {
            return Err(Missed::Instruction("vectors of its own to carry round"));
        }
        let mut analysis = self.analyze(func, cycle, licence)?;
        let can_repeat = analysis.can_repeat();
        let Analysis { exits, flat, .. } = &mut analysis;
        flat.body.pools = pools::find(func, cx, &mut self.aliases.affine, &flat.body, self.model.permute_bits() / 8);
        let ending = match exits.from_latch_alone {
            Some(exit) if !flat.defers_store && !flat.body.may_leave => self.ending(func, cycle, flat, exit),
            _ => None,
        };
        let trips = Trips::of(func, cx, &mut self.aliases.affine, cycle, &analysis, ending.is_some());
        let Analysis { exits, flat, carried, dependences, hazards, .. } = &mut analysis;
        let mut chooser = Chooser {
            func,
            cx,
            model: self.model,
            carried,
            dependences,
            hints: Hints { is_forecast: self.is_forecast, ..hints },
            trips,
            is_counted: !exits.counted.is_empty() || !carried.selections.is_empty(),
            has_ending: ending.is_some(),
            can_repeat,
            test_instructions: hazards.instructions,
            has_erratic_branch: exits.has_erratic_branch(func, cx, cycle),
            run_share: exits.run_share(func, cycle),
            is_nested: loops[id].parent.is_some(),
            arrays: bounds::moving_bases(flat),
            may_unroll: !hints.quick && unroll::candidate(func, cx, &mut self.aliases.affine, cycle).is_some(),
            explains: self.options.remarks,
            weighed: Vec::new(),
        };
        let choice = chooser.choose(flat);
        self.weighed = chooser.weighed;
        if choice.is_err() && self.options.remarks {
            self.hindrance =
                if trips == Trips::Short { Some(Hindrance::LikelyShort) } else { analysis.hindrance(func) };
        }
        let choice = choice?;
        if !hints.forced
            && !hints.quick
            && packed_cycles(func, cx, self.model, self.options, loops, id)
                .is_some_and(|packed| choice.forecast.loses_to(packed))
        {
            self.weighed.iter_mut().for_each(|plan| plan.chosen = false);
            return Err(Missed::Instruction("a total for each field, which the straight-line vectorizer does better"));
        }
        let ending = if choice.stages.iter().any(|stage| stage.reads_ahead) { None } else { ending };
        Ok(Decision { analysis, choice, ending })
    }

    /// Puts the vector loops in front of the scalar one. Returns the block by which they go on to it.
    fn splice(
        &mut self,
        func: &mut Function,
        loops: &mut Arc<Loops>,
        id: LoopId,
        decision: &Decision,
    ) -> Result<Block, Missed> {
        let Decision { analysis: Analysis { exits, last, flat, carried, hazards, .. }, choice, ending } = decision;
        let (header, latch, stages) = (loops[id].header, loops[id].latches[0], &choice.stages);
        let guard = hazards.guard(func, self.cx, loops, stages[0].shape.width, stages[stages.len() - 1].shape.width);
        let preheader = loops.ensure_preheader(func, id).ok_or(Missed::Shape)?;
        let may_be_zero = ending.is_none() || exits.counted.iter().any(|test| func.ty(test.counter).lane_bits() < 64);
        let is_nested = loops[id].parent.is_some() && !hazards.is_empty();
        let most = (!carried.selections.is_empty()).then_some(selection::MAX_ITERATIONS);
        let mut skeleton = Skeleton::open(func, flat, preheader, header, latch);
        let passes = skeleton.build_passes(&exits.counted, &mut self.aliases.affine, ending.is_some());
        let count = match (passes, *last) {
            // A search changes nothing, so it may also look at the last iteration, whose memory is known to be there.
            (_, Some(last)) if flat.is_search() && choice.approaching.is_none() => {
                skeleton.b.int(Type::I64, last.saturating_add(1).into())
            }
            // An iteration that leaves in its middle may not reach the load that vouches for a gap.
            (Some(passes), _) if stages.iter().any(|stage| stage.reads_ahead) && exits.from_latch_alone.is_none() => {
                skeleton.one_fewer(passes)
            }
            (Some(passes), _) => passes,
            (None, _) => skeleton.b.int(Type::I64, most.unwrap_or(ENDLESS)),
        };
        let mut too_few = (choice.least > 1 || may_be_zero).then(|| skeleton.is_below(count, choice.least));
        // A loop that is entered over and over makes one test of them all, which is predicted if any always holds.
        // Otherwise the count goes first: without a whole iteration, a pointer may be poison.
        if !is_nested || ending.is_none() {
            skeleton.go_scalar_on_any(too_few.take().as_slice());
        }
        skeleton.build_inputs();
        let too_many = most.map(|most| skeleton.is_above(count, most));
        skeleton.pass(&guard, loops, too_many.into_iter().chain(too_few).collect());
        match &choice.approaching {
            Some(approaching) => approaching.run(&mut skeleton, &stages[0], count),
            None => skeleton.run_stages(stages, count, ending.as_ref()),
        }
        Ok(skeleton.close(if flat.is_search() { passes } else { None }))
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
