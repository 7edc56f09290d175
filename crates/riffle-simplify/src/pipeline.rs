//! The order of the passes on one function. Each runs a bounded number of times, and again only if the step before it
//! gave it something to do.

use riffle_ir::{Context, Function};

use crate::flow::Selects;
use crate::flow::threading::{self, Evidence};
use crate::loops::{idioms, invariants, rotate, unroll, versions, widen};
use crate::memory::{loads, stores};
use crate::module::scopes;
use crate::peephole::{self, Stage};
use crate::{Options, flow, scalars, sink, tail_calls};

/// How often folding follows a change of the graph that made new instructions.
const SETTLING_ROUNDS: usize = 3;
/// How often jump threading may follow on what it has brought to light.
const THREADING_ROUNDS: usize = 3;
/// How many levels of a nest may be unrolled.
const UNROLLING_ROUNDS: usize = 3;
/// How often a loop may be doubled.
const VERSIONING_ROUNDS: usize = 2;

pub struct Pipeline<'a> {
    pub func: &'a mut Function,
    pub cx: &'a Context,
    pub options: &'a Options<'a>,
}

impl Pipeline<'_> {
    pub fn run(&mut self, name: &'static str, pass: impl FnOnce(&mut Function, &Context) -> bool) -> bool {
        let changed = pass(self.func, self.cx);
        if let Some(observe) = self.options.after_pass {
            observe(name, self.func, self.cx);
        }
        changed
    }

    fn fold(&mut self, stage: Stage) {
        self.run("instcombine", |func, cx| peephole::run(func, cx, stage));
    }

    fn tidy(&mut self, selects: Selects) -> bool {
        self.run("simplifycfg", |func, cx| flow::run(func, cx, selects))
    }

    fn thread(&mut self, evidence: Evidence) -> bool {
        self.run("jump-threading", |func, cx| threading::run(func, cx, evidence))
    }

    pub fn settle(&mut self, stage: Stage) {
        for _ in 0..SETTLING_ROUNDS {
            self.fold(stage);
            if !self.tidy(if stage == Stage::Early { Selects::Harmless } else { Selects::All }) {
                break;
            }
        }
    }

    /// What makes a function small, and so is done before it is inlined anywhere.
    pub fn shrink(&mut self) {
        let mut is_unsettled = false;
        for _ in 0..THREADING_ROUNDS {
            self.fold(Stage::Early);
            is_unsettled = self.tidy(Selects::None);
            if !(self.run("sroa", scalars::run) | self.thread(Evidence::Constants)) {
                break;
            }
            is_unsettled = true;
        }
        if is_unsettled | self.tidy(Selects::Harmless) | self.run("gvn", loads::run) {
            self.settle(Stage::Early);
            if self.run("sroa", scalars::run) | self.thread(Evidence::Constants) {
                self.settle(Stage::Early);
            }
        }
        for _ in 0..UNROLLING_ROUNDS {
            if !self.run("loop-unroll-full", unroll::run) {
                break;
            }
            self.settle(Stage::Early);
            if self.run("sroa", scalars::run) | self.run("gvn", loads::run) {
                self.settle(Stage::Early);
            }
        }
    }

    /// What is done once, to the functions that remain after inlining.
    pub fn finish(&mut self, has_inlined: bool) {
        self.tidy(Selects::All);
        if self.thread(Evidence::Conditions) {
            self.tidy(Selects::All);
        }
        let has_loops = !flow::loop_headers(self.func, &self.func.reverse_postorder()).is_empty();
        let check_scopes = |this: &mut Self| has_inlined.then(|| scopes::drop_stale(this.func, this.cx));
        if has_loops {
            if self.run("loop-rotate", rotate::run) {
                self.tidy(Selects::None);
            }
            check_scopes(self);
            self.run("licm", invariants::run);
            self.run("indvars", widen::run);
            self.run("gvn", loads::run);
        }
        self.settle(Stage::Late);
        if has_loops {
            for _ in 0..VERSIONING_ROUNDS {
                check_scopes(self);
                self.run("licm", invariants::run);
                if !(self.run("loop-idiom", idioms::run) || self.run("simple-loop-unswitch", versions::run)) {
                    break;
                }
                self.settle(Stage::Late);
            }
            self.tidy(Selects::None);
        }
        check_scopes(self);
        self.run("dse", stores::run);
        self.run("sink", sink::run);
        self.run("tailcallelim", tail_calls::run);
        sort_blocks(self.func);
    }
}

/// Lays the blocks out in reverse postorder.
pub fn sort_blocks(func: &mut Function) {
    let mut order = func.reverse_postorder();
    if order.len() != func.layout.len() {
        let unreached: Vec<_> = func.layout.iter().copied().filter(|block| func[*block].label.is_some() && !order.contains(block)).collect();
        order.extend(unreached);
    }
    func.layout = order;
}
