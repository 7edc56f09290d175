//! The order of the passes on one function. Each runs a bounded number of times, and again only if the step before it
//! gave it something to do.

use riffle_ir::{Block, Context, Function, Op};

use crate::blame::blaming;
use crate::flow::threading::{self, Evidence};
use crate::flow::{Selects, sort_blocks};
use crate::loops::{
    Forest, extremes, flags, idioms, invariants, meetings, peel, records, rotate, unroll, versions, widen,
};
use crate::memory::{constants, loads, stores};
use crate::module::scopes;
use crate::peephole::{self, Snapshot, Stage};
use crate::{Options, approximations, flow, object_sizes, reciprocals, roots, scalars, sink, tail_calls};

/// How often jump threading may follow on what it has brought to light.
const THREADING_ROUNDS: usize = 3;
/// How many levels of a nest may be unrolled.
const UNROLLING_ROUNDS: usize = 3;
/// How often loops may be replaced or doubled. One round that peels them is not counted.
const RESHAPING_ROUNDS: usize = 2;

pub struct Pipeline<'a> {
    pub func: &'a mut Function,
    pub cx: &'a Context,
    pub options: &'a Options<'a>,
    /// What needs no more folding.
    pub folded: Snapshot,
}

impl<'a> Pipeline<'a> {
    pub fn new(func: &'a mut Function, cx: &'a Context, options: &'a Options<'a>) -> Self {
        Pipeline { func, cx, options, folded: Snapshot::default() }
    }

    pub fn run(&mut self, name: &'static str, pass: impl FnOnce(&mut Function, &Context) -> bool) -> bool {
        blaming(name, self.func.symbol, self.cx, || {
            let changed = pass(self.func, self.cx);
            if let Some(observe) = self.options.after_pass {
                observe(name, self.func, self.cx);
            }
            changed
        })
    }

    fn fold(&mut self, stage: Stage) {
        let mut folded = std::mem::take(&mut self.folded);
        self.run("instcombine", |func, cx| peephole::run(func, cx, stage, &mut folded));
        self.folded = if self.func.reclaim_ids() { Snapshot::of(self.func) } else { folded };
    }

    fn tidy(&mut self, selects: Selects) -> bool {
        self.func.layout.len() > 1 && self.run("simplifycfg", |func, cx| flow::run(func, cx, selects))
    }

    fn thread(&mut self, evidence: Evidence) -> bool {
        let threads = |this: &mut Self| this.run("jump-threading", |func, cx| threading::run(func, cx, evidence));
        (0..THREADING_ROUNDS).take_while(|_| threads(self).then(|| self.tidy(Selects::None)).is_some()).count() > 0
    }

    pub fn settle(&mut self, stage: Stage) {
        let selects = if stage == Stage::Early { Selects::Harmless } else { Selects::All };
        self.fold(stage);
        // The last selects that a caller's own folding will see can wait for it.
        if self.tidy(selects) && stage != Stage::Early {
            self.fold(stage);
            self.tidy(Selects::None);
        }
    }

    /// What makes a function small, and so is done before it is inlined anywhere.
    pub fn shrink(&mut self) {
        // Variables that are still in memory would keep loops scalar.
        if self.options.quick && !self.func.insts().any(|value| matches!(self.func[value].op, Op::Alloca(_))) {
            self.tidy(Selects::None);
            return;
        }
        self.run("memcpyopt", constants::run);
        self.fold(Stage::Early);
        let mut changed = self.tidy(Selects::None);
        changed |= self.run("sroa", scalars::run);
        changed |= self.thread(Evidence::Constants);
        changed |= self.tidy(Selects::Harmless);
        if changed | self.run("gvn", loads::run) {
            self.settle(Stage::Early);
            if self.run("sroa", scalars::run) | self.thread(Evidence::Constants) {
                self.settle(Stage::Early);
            }
        }
        self.unroll();
    }

    /// Follows up the constants that a function has been given since it was shrunk.
    pub fn specialize(&mut self) {
        self.settle(Stage::Early);
        self.unroll();
    }

    fn unroll(&mut self) {
        if self.options.quick {
            return;
        }
        let defers = self.options.defers_unrolling;
        self.unroll_unless(&|_| defers, defers);
    }

    /// `may_wait` names the loops that stay deferred, and `defers` says whether those that unrolling makes innermost may.
    pub fn unroll_unless(&mut self, may_wait: &dyn Fn(Block) -> bool, defers: bool) {
        for round in 0..UNROLLING_ROUNDS {
            let may_wait = |header| if round == 0 { may_wait(header) } else { defers };
            if !self.run("loop-unroll-full", |func, cx| unroll::run(func, cx, &may_wait)) {
                break;
            }
            self.settle(Stage::Early);
            if self.run("sroa", scalars::run) | self.run("gvn", loads::run) {
                self.settle(Stage::Early);
            }
        }
    }

    /// What is done once, to the functions that remain after inlining.
    pub fn finish(&mut self, has_loop_scopes: bool) {
        if self.options.quick {
            self.finish_quickly(has_loop_scopes);
        } else {
            self.finish_thoroughly(has_loop_scopes);
        }
        // Any pass may have done away with a loop.
        if has_loop_scopes {
            scopes::drop_stale(self.func, self.cx);
        }
        self.run("tailcallelim", tail_calls::run);
        sort_blocks(self.func);
    }

    fn finish_thoroughly(&mut self, has_loop_scopes: bool) {
        self.tidy(Selects::All);
        if self.thread(Evidence::Conditions) {
            self.tidy(Selects::All);
        }
        let check_scopes = |this: &mut Self| has_loop_scopes.then(|| scopes::drop_stale(this.func, this.cx));
        let mut forest = Forest::new(self.func, self.cx);
        if forest.as_ref().is_some_and(|forest| self.run("loop-rotate", |func, cx| rotate::run(func, cx, forest))) {
            self.tidy(Selects::None);
            forest = Forest::new(self.func, self.cx);
        }
        if let Some(forest) = &mut forest {
            check_scopes(self);
            self.run("loop-records", |func, cx| records::run(func, cx, forest));
            self.run("licm", |func, cx| invariants::run(func, cx, forest));
            self.run("loop-flags", |func, cx| flags::assume_continuing(func, forest) | flags::narrow(func, cx, forest));
            self.run("indvars", |func, _| meetings::run(func, forest) | widen::run(func, forest));
            self.run("gvn", loads::run);
        }
        self.run("lower-constant-intrinsics", object_sizes::run);
        self.reopen_for_late_rules(forest.as_ref());
        self.settle(Stage::Late);
        let mut has_peeled = false;
        for round in 0..=RESHAPING_ROUNDS {
            let goes_on = forest.is_some() && (round < RESHAPING_ROUNDS || has_peeled);
            let Some(mut forest) = goes_on.then(|| Forest::new(self.func, self.cx)).flatten() else { break };
            check_scopes(self);
            if round > 0 {
                self.run("licm", |func, cx| invariants::run(func, cx, &mut forest));
            }
            if self.run("loop-idiom", |func, cx| idioms::run(func, cx, &forest))
                || self.run("loop-flags", |func, cx| {
                    flags::exit_when_settled(func, cx, &forest) || extremes::run(func, &forest)
                })
            {
                self.settle(Stage::Late);
                continue;
            }
            if !has_peeled && self.run("loop-peel", |func, cx| peel::run(func, cx, &forest)) {
                has_peeled = true;
            } else if !self.run("simple-loop-unswitch", |func, cx| versions::run(func, cx, &forest)) {
                break;
            }
            self.fold(Stage::Late);
            self.tidy(Selects::None);
        }
        self.run("reciprocals", reciprocals::run);
        self.expand_math();
        self.run("dse", stores::run);
        self.run("sink", sink::run);
        if forest.is_some() {
            self.tidy(Selects::None);
        }
        self.run("partially-inline-libcalls", roots::run);
    }

    /// Gives loops the form that the vectorizer needs, and folds once.
    fn finish_quickly(&mut self, has_loop_scopes: bool) {
        let mut forest = Forest::new(self.func, self.cx);
        if forest.as_ref().is_some_and(|forest| self.run("loop-rotate", |func, cx| rotate::run(func, cx, forest))) {
            self.tidy(Selects::None);
            forest = Forest::new(self.func, self.cx);
        }
        if has_loop_scopes {
            scopes::drop_stale(self.func, self.cx);
        }
        if let Some(forest) = &mut forest {
            self.run("licm", |func, cx| invariants::run(func, cx, forest));
            self.run("indvars", |func, _| widen::run(func, forest));
        }
        self.run("lower-constant-intrinsics", object_sizes::run);
        self.reopen_for_late_rules(forest.as_ref());
        self.fold(Stage::Late);
        self.tidy(Selects::All);
        self.expand_math();
    }

    fn expand_math(&mut self) {
        let allows_all = self.options.approximates;
        if self.run("vector-math", |func, cx| approximations::run(func, cx, allows_all)) {
            self.fold(Stage::Late);
        }
    }

    /// The late stage has rules of its own, and loops in their final form give new facts.
    fn reopen_for_late_rules(&mut self, forest: Option<&Forest>) {
        for &block in &self.func.layout {
            let is_in_loop = forest.is_some_and(|forest| forest.loops.innermost(block).is_some());
            for &value in &self.func[block].insts {
                if is_in_loop || peephole::has_late_rules(self.func[value].op) {
                    self.folded.forget(value);
                }
            }
        }
    }
}
