//! Superword-level parallelism (Larsen and Amarasinghe), bottom up from seeds such as neighbouring stores. It needs alias
//! analysis and the target's prices.
//!
//! ```text
//! a[0] = b[0] + c[0];    =>    a[0..2] = b[0..2] + c[0..2];
//! a[1] = b[1] + c[1];
//! ```
//!
//! In each block it finds seeds, copies the code under each group of them into a body, plans it, and replaces that code
//! if the target prices the vector form lower. A group that fails is tried seed by seed, and a run of stores that fails
//! in halves. What follows a loop that now carries a vector is looked at again.

mod candidate;
mod exits;
mod lanes;
mod region;
mod replace;
mod seeds;
mod window;

use candidate::{Candidate, RegionPlan};
use exits::Exit;
use region::Region;
use riffle_ir::analysis::Uses;
use riffle_ir::analysis::affine::Affine;
use riffle_ir::analysis::alias::Aliases;
use riffle_ir::{Block, Context, CostModel, Flags, Function, Op, Remark, Value, WeighedPlan};
use seeds::Seed;
use window::Window;

use crate::Options;
use crate::plan::Strategy;

const PASS: &str = "slp-vectorizer";
/// How many times its own size a block may be looked over.
const FUEL_PER_INST: usize = 6;
/// The fewest cycles that vector code must save if it needs an overlap test.
const LEAST_CHECKED_GAIN: f32 = 6.0;
/// It must also save a third of the scalar code's cycles, as that code stays beside it.
const CHECKED_GAIN_DIVISOR: f32 = 3.0;
/// The instructions of a test are simple, and independent of each other.
const TEST_INSTRUCTIONS_PER_CYCLE: f32 = 3.0;
/// How many times the scalar code's instructions or cycles make a plan hopeless.
const HOPELESS: f32 = 1.6;
/// One unit of `Options::slp_threshold`: about the cycles of one simple instruction.
const THRESHOLD_UNIT: f32 = 0.25;

/// Vectorizes the straight-line code of a function; returns whether it changed any.
pub fn vectorize_straight_line(
    func: &mut Function,
    cx: &Context,
    model: &dyn CostModel,
    options: &Options,
    remarks: &mut Vec<Remark>,
) -> bool {
    if model.vector_bits() == 0 || !func.layout.iter().any(|&block| seeds::may_exist(func, block)) {
        return false;
    }
    let Some(exits) = sweep(func, cx, model, options, remarks, |_| true) else { return false };
    if !exits.is_empty() {
        let mut joins: Vec<Block> = exits.iter().map(|exit| exit.join(func)).collect();
        joins.sort_unstable();
        func.remove_dead_code(cx);
        let known = remarks.len();
        sweep(func, cx, model, options, remarks, |block| joins.binary_search(&block).is_ok());
        let again = remarks.split_off(known);
        remarks.extend(again.into_iter().filter(|remark| remark.applied));
    }
    true
}

/// Tries the seeds of the `wanted` blocks. `None` if it changed nothing.
fn sweep(
    func: &mut Function,
    cx: &Context,
    model: &dyn CostModel,
    options: &Options,
    remarks: &mut Vec<Remark>,
    wanted: impl Fn(Block) -> bool,
) -> Option<Vec<Exit>> {
    let (dominators, loops) = func.dominators_and_loops();
    let (uses, mut exits) = (Uses::new(func), Vec::new());
    let (mut affine, mut aliases) = (Affine::default(), None);
    let (mut positions, mut changed) = (riffle_ir::table(func.values.len()), false);
    // In this order no block has yet given new users to the values of the next.
    for &block in dominators.reverse_postorder() {
        let innermost = loops.innermost(block);
        let is_done = |id| {
            func.terminator(loops[id].latches[0]).is_some_and(|branch| func[branch].flags.intersects(Flags::FINAL_LOOP))
        };
        if !wanted(block) || !seeds::may_exist(func, block) || innermost.is_some_and(is_done) {
            continue;
        }
        let mut window = Window::new(func, block, &uses, &mut positions, model.vector_bits() / 8);
        window.header = innermost.filter(|&id| loops.latch(id) == Some(block)).map(|id| loops[id].header);
        window.around = innermost.map(|id| (&*loops, id));
        let seeds = seeds::find(&window, &mut affine, options.horizontal);
        if seeds.iter().all(|seed| options.slp_threshold >= 0 && seeds::is_idle_pair(&window, seed)) {
            continue;
        }
        let aliases = aliases.get_or_insert_with(|| Aliases::new(window.func, cx, dominators.reverse_postorder()));
        window.find_effects(cx);
        let mut pending = seeds::cluster(&window, &mut affine, seeds);
        pending.reverse();
        let fuel = FUEL_PER_INST * window.insts.len();
        let mut vectorizer =
            BlockVectorizer { window, cx, model, options, aliases, remarks, in_loop: innermost.is_some(), fuel };
        while let Some(group) = pending.pop() {
            match vectorizer.try_group(&group) {
                Verdict::Vectorized => changed = true,
                Verdict::Hopeless if group.len() == 1 => {}
                Verdict::Hopeless | Verdict::Left => pending.extend(smaller_groups(group).into_iter().rev()),
            }
        }
        exits.extend(vectorizer.window.exit.take());
        vectorizer.window.finish();
    }
    if changed {
        func.remove_dead_code(cx);
    }
    changed.then_some(exits)
}

fn smaller_groups(group: Vec<Seed>) -> Vec<Vec<Seed>> {
    match &group[..] {
        [Seed::Stores(stores)] if stores.len() > 2 => {
            let (low, high) = stores.split_at(stores.len().next_power_of_two() / 2);
            [low, high].into_iter().filter(|half| half.len() > 1).map(|half| vec![Seed::Stores(half.into())]).collect()
        }
        [_] => Vec::new(),
        _ => group.into_iter().map(|seed| vec![seed]).collect(),
    }
}

enum Verdict {
    Vectorized,
    Left,
    /// The vector code lost by so much that no part of a seed is worth a try.
    Hopeless,
}

struct BlockVectorizer<'a> {
    window: Window<'a>,
    cx: &'a Context,
    model: &'a dyn CostModel,
    options: &'a Options,
    aliases: &'a mut Aliases,
    remarks: &'a mut Vec<Remark>,
    in_loop: bool,
    fuel: usize,
}

impl BlockVectorizer<'_> {
    fn try_group(&mut self, group: &[Seed]) -> Verdict {
        let is_forced = self.options.slp_threshold < 0;
        if !is_forced && matches!(group, [seed] if seeds::is_idle_pair(&self.window, seed)) {
            return Verdict::Left;
        }
        let Some(mut region) = region::gather(&self.window, self.cx, self.aliases, group, &mut self.fuel) else {
            self.remark(group, false, Vec::new(), || {
                "it cannot move past the accesses among it: add `restrict`".into()
            });
            return Verdict::Left;
        };
        let (func, size) = (&*self.window.func, region.removed.len());
        let mut plan = |strategy| RegionPlan::new(func, &mut region, group, strategy, self.options.horizontal);
        let packed = plan(Strategy::Packed);
        let alternating = packed
            .as_ref()
            .filter(|packed| packed.plan.could_alternate)
            .and_then(|_| plan(Strategy::alternating(self.model)));
        // Crossing lanes is slow, so a reduction must pack a fair part of what it sums.
        let limit = if matches!(group, [Seed::Reduction(_)]) { size - size / 5 } else { size };
        let is_slow = |&value: &Value| matches!(func[value].op, Op::Div(_) | Op::Rem(_) | Op::FDiv | Op::Sqrt);
        let ignores_size = is_forced || region.removed.iter().any(is_slow);
        let may_gain = |plan: &RegionPlan| ignores_size || plan.least_size(&region.body, self.cx) < limit;
        let plans: Vec<RegionPlan> = packed.into_iter().chain(alternating).filter(may_gain).collect();
        let weigh = |plan: &RegionPlan, region: &Region| plan.weigh(func, self.cx, self.model, region, self.in_loop);
        let mut candidates: Vec<Candidate> = plans.iter().filter_map(|plan| weigh(plan, &region)).collect();
        // A scalar operation is about one instruction, so these plans lose without its price being asked.
        let is_bloated = |candidate: &Candidate| candidate.weighed.instructions as f32 > HOPELESS * size as f32;
        if !ignores_size && !candidates.is_empty() && candidates.iter().all(is_bloated) {
            self.remark(group, false, Vec::new(), || "vectors would take more instructions than scalars".into());
            return Verdict::Hopeless;
        }
        let scalar =
            candidates.first().and_then(|_| RegionPlan::new(func, &mut region, group, Strategy::Scalar, false));
        let Some(scalar) = scalar.and_then(|plan| weigh(&plan, &region)) else {
            self.remark(group, false, Vec::new(), || "too little of the code under it packs".into());
            return Verdict::Left;
        };
        candidates.insert(0, scalar);
        let cycles = |index: usize| candidates[index].weighed.cycles;
        let best = (1..candidates.len()).min_by(|&a, &b| cycles(a).total_cmp(&cycles(b))).unwrap_or(0);
        let (scalar, vector) = (cycles(0), cycles(best) + self.cycles_around(&region, group));
        // Keeping the scalar code as well has to pay for its size.
        let margin = if region.test.is_empty() { 0.0 } else { (scalar / CHECKED_GAIN_DIVISOR).max(LEAST_CHECKED_GAIN) };
        let grows =
            !region.test.is_empty() || candidates[best].weighed.instructions > candidates[0].weighed.instructions;
        let gains = scalar - vector > margin + self.options.slp_threshold as f32 * THRESHOLD_UNIT;
        if gains && grows && func.prefers_size() && !is_forced {
            self.remark(group, false, Vec::new(), || "vectors would be larger, and the function has `optsize`".into());
            return Verdict::Left;
        }
        candidates[if gains { best } else { 0 }].weighed.chosen = true;
        let proviso = if region.test.is_empty() { "" } else { ", after a test for overlap that `restrict` would save" };
        let weighed = candidates.iter().map(|candidate| candidate.weighed.clone()).collect();
        self.remark(group, gains, weighed, || {
            format!("{vector:.2} cycles as vectors{proviso}, {scalar:.2} as scalars")
        });
        if !gains {
            return if vector > HOPELESS * scalar { Verdict::Hopeless } else { Verdict::Left };
        }
        replace::replace(&mut self.window, &region, group, &candidates[best].scratch);
        Verdict::Vectorized
    }

    /// What the vector code needs outside the region: overlap tests, and lanes of its phi that others read.
    fn cycles_around(&self, region: &Region, group: &[Seed]) -> f32 {
        let phis = group.iter().flat_map(|seed| if let Seed::Phis(phis, _) = seed { &phis[..] } else { &[] });
        let extracts = phis.filter(|&&phi| self.window.users(phi).any(|user| !region.removed.contains(&user))).count();
        region.test.instructions() as f32 / TEST_INSTRUCTIONS_PER_CYCLE + extracts as f32
    }

    fn remark(&mut self, group: &[Seed], applied: bool, plans: Vec<WeighedPlan>, detail: impl FnOnce() -> String) {
        let (func, seed) = (&*self.window.func, &group[0]);
        if self.options.remarks && self.window.contains(seed.roots()[0]) {
            let stores: usize =
                group.iter().map(|seed| if let Seed::Stores(stores) = seed { stores.len() } else { 0 }).sum();
            let what = if stores > 0 { format!("{stores} stores") } else { seed.name().into() };
            let message = if applied {
                format!("vectorized {what}: {}", detail())
            } else {
                format!("{what} not vectorized: {}", detail())
            };
            self.remarks.push(Remark {
                pass: PASS,
                function: func.symbol,
                location: func[seed.roots()[0]].location,
                applied,
                message,
                plans,
            });
        }
    }
}
