//! Replaces instructions by sequences of simpler ones. What an expansion builds is looked at again, so a rule only
//! takes one step. The scalar and the vector rules share this.

use std::ops::{Deref, DerefMut};

use riffle_ir::{Builder, Context, Function, Inst, Op, Type, Value};

use crate::prepare::Legalize;

/// A builder that stands where the instruction being expanded stood.
pub struct Expander<'a> {
    builder: Builder<'a>,
    pub cx: &'a Context,
    pub target: &'a dyn Legalize,
}

/// Builds the equal of an instruction.
pub type Rule = fn(&mut Expander, &Inst) -> Value;

/// Expands every instruction for which there is a `rule`, and says whether there was any.
pub fn expand(
    func: &mut Function,
    cx: &Context,
    target: &dyn Legalize,
    rule: impl Fn(&Function, &Inst, &dyn Legalize) -> Option<Rule>,
) -> bool {
    let mut pending = Vec::new();
    let mut changed = false;
    for index in 0..func.layout.len() {
        let block = func.layout[index];
        if !func[block].insts.iter().any(|&value| rule(func, &func[value], target).is_some()) {
            continue;
        }
        changed = true;
        pending.extend(func.take_insts(block).into_iter().rev());
        let mut expander = Expander { builder: Builder::new(func, block), cx, target };
        while let Some(value) = pending.pop() {
            expander.func.resolve_args(value);
            let Some(rule) = rule(expander.func, &expander.func[value], target) else {
                expander.place(value);
                continue;
            };
            let inst = expander.func[value].clone();
            let done = expander.func[block].insts.len();
            expander.location = inst.location;
            let expansion = rule(&mut expander, &inst);
            expander.func.replace(value, expansion);
            pending.extend(expander.func[block].insts.drain(done..).rev());
        }
    }
    if changed {
        func.compact();
    }
    changed
}

impl Expander<'_> {
    /// A struct of two members.
    pub fn pair(&mut self, ty: Type, members: [Value; 2]) -> Value {
        let empty = self.func.poison(ty);
        let first = self.push(Op::InsertValue(0), ty, &[empty, members[0]]);
        self.push(Op::InsertValue(1), ty, &[first, members[1]])
    }
}

impl<'a> Deref for Expander<'a> {
    type Target = Builder<'a>;

    fn deref(&self) -> &Builder<'a> {
        &self.builder
    }
}

impl DerefMut for Expander<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.builder
    }
}
