//! The back end as the pipeline sees it, and the order of its passes.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::hash::{Hash, Hasher};

use cranelift_entity::EntityRef;
use riffle_ir::{Context, CostModel, Function, Value};

use crate::cost::{self, Costs};
use crate::emit::{Code, Failure};
use crate::lower::{self, Select};
use crate::machine::cfg::Cfg;
use crate::machine::{branches, carry, frequency, hoist, repeats, schedule, sweep, tails};
use crate::prepare::{self, Legalize};
use crate::{mir, regalloc};

/// Is shown the machine IR after each group of passes, with the group's name.
pub type Watcher<'a> = &'a dyn Fn(&'static str, &dyn Debug);

/// A cost model that can also compile. Every target that implements [`Select`] and [`CostModel`] is one.
pub trait Backend: CostModel + Legalize + Send {
    fn core(&self) -> &'static str;

    /// Compiles a function that [`prepare::run`] has been over. If `quick`, instructions are reordered only to
    /// spare spills.
    fn compile(&self, func: &Function, cx: &Context, quick: bool, after: Watcher) -> Result<Code, Failure>;

    /// Prepares and compiles a function so that each instruction's location is the line of the IR that it was made for.
    /// Also gives the costs of each line.
    fn trace(&self, func: &mut Function, cx: &Context) -> Result<(Code, BTreeMap<u32, Costs>), Failure>;

    /// Hashes all that decides the code.
    fn identify(&self, state: &mut dyn Hasher);
}

impl<I: Select + CostModel> Backend for I {
    fn core(&self) -> &'static str {
        self.core_name()
    }

    fn compile(&self, func: &Function, cx: &Context, quick: bool, after: Watcher) -> Result<Code, Failure> {
        let mut code = lower::run(func, cx, self).map_err(Failure::Refused)?;
        after("lower", &code);
        finish(&mut code, self, quick, after);
        self.assemble(code)
    }

    fn trace(&self, func: &mut Function, cx: &Context) -> Result<(Code, BTreeMap<u32, Costs>), Failure> {
        prepare::run(func, cx, self);
        let mut code = lower::run_traced(func, cx, self).map_err(Failure::Refused)?;
        for inst in code.blocks.values_mut().flat_map(|block| &mut block.insts) {
            inst.location =
                func.values.get(Value::new(inst.location as usize)).map_or(0, |origin| origin.location.line);
        }
        finish(&mut code, self, false, &|_, _| {});
        let costs = cost::by_line(&code, self);
        Ok((self.assemble(code)?, costs))
    }

    fn identify(&self, mut state: &mut dyn Hasher) {
        self.hash(&mut state);
    }
}

impl Hash for dyn Backend + '_ {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identify(state);
    }
}

/// The passes that decide which instructions there are, and in which blocks. The function stays in SSA form.
pub(crate) fn improve<I: Select>(func: &mut mir::Function<I>, target: &I) -> Cfg {
    let cfg = Cfg::order(func);
    frequency::estimate(func, &cfg);
    sweep::run(func);
    hoist::run(func, &cfg, target);
    target.improve(func);
    cfg
}

/// Turns freshly lowered code into code that can be emitted.
fn finish<I: Select>(func: &mut mir::Function<I>, target: &I, quick: bool, after: Watcher) {
    let cfg = improve(func, target);
    after("hoist", func);
    target.polish(func, &cfg);
    if quick {
        schedule::avoid_spills(func, &cfg, target);
    } else {
        schedule::run(func, &cfg, target);
    }
    carry::run(func, &cfg);
    after("schedule", func);
    regalloc::allocate(func, &cfg, target);
    after("allocate", func);
    repeats::remove(func);
    branches::tidy(func);
    if func.frame.prefers_size {
        tails::merge(func);
        branches::tidy(func);
    }
    target.build_frame(func);
    after("frame", func);
}
