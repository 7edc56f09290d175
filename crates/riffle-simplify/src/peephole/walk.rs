//! The order of the walk, and what it may pass over. An instruction that is as the last walk left it, and whose
//! operands are too, is only numbered. What the branches above a block prove is worked out when a rule first runs
//! there, so a part of the function where nothing has changed costs little.

use riffle_ir::analysis::ranges::Ranges;
use riffle_ir::{Block, Context, Flags, Function, Location, Op, Value, table};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::{Note, Peephole, Snapshot, Stage};

/// The block at hand and those that dominate it.
#[derive(Default)]
pub(super) struct Scopes {
    stack: Vec<Scope>,
    /// The facts of this many, from the entry on, have been learnt.
    learnt: usize,
    /// Whether what is being learnt was put off, and so is no reason to look at an instruction again.
    pub is_recalling: bool,
}

#[derive(Clone, Copy)]
struct Scope {
    block: Block,
    /// The length of the undo list before its facts.
    mark: usize,
    /// Whether its phis were passed over, so that their ranges and bounds are among those facts.
    has_passed_phis: bool,
}

/// Returns whether any instruction was rewritten. Rules are tried only near what differs from `folded`, which is
/// brought up to date.
pub fn run(func: &mut Function, cx: &Context, stage: Stage, folded: &mut Snapshot) -> bool {
    let dominators = func.dominators();
    let mut notes = table::<Value, Note>(func.values.len() + func.values.len() / 8 + 4);
    let mut count = 0;
    for &block in &func.layout {
        count += func[block].insts.len();
        for &value in &func[block].insts {
            let inst = &func[value];
            inst.args.iter().for_each(|&arg| notes[arg].uses += 1);
            let note = &mut notes[value];
            note.is_fresh = !folded.has(value, inst) | (inst.op == Op::Assume);
            note.disturbs = note.is_fresh;
        }
    }
    let mut walk = Peephole {
        block: func.entry(),
        terminator: func[func.entry()].insts[0],
        ranges: Ranges::with_room_for(func),
        spare: Vec::new(),
        func,
        cx,
        stage,
        folded,
        dominators: &dominators,
        location: Location::default(),
        nesting: 0,
        writes: 0,
        calls: 0,
        changed: false,
        cut_edges: false,
        notes,
        numbered: FxHashMap::with_capacity_and_hasher(count / 16, FxBuildHasher),
        relations: Vec::new(),
        undo: Vec::new(),
        scopes: Scopes::default(),
    };
    dominators.preorder().iter().for_each(|&block| walk.visit_block(block));
    let changed = walk.changed;
    if walk.cut_edges || dominators.preorder().len() != func.layout.len() {
        func.remove_unreachable_blocks();
    }
    func.remove_dead_code(cx);
    changed
}

/// Whether some rule for this operation waits for `Stage::Late`, or gains from the branches as they finally are.
pub fn has_late_rules(op: Op) -> bool {
    use Op::*;
    matches!(op, Expect | IsConstant | Select | PtrAdd(_) | ICmp(_) | Phi) || op.is_terminator()
}

impl Peephole<'_> {
    fn visit_block(&mut self, block: Block) {
        self.writes += 1;
        self.calls += 1;
        let is_entered = self.func[block].preds.iter().any(|&pred| !self.dominators.dominates(block, pred));
        if !is_entered && block != self.func.entry() {
            for succ in std::mem::take(&mut self.func[block].succs) {
                self.func.remove_pred(succ, block);
            }
            return;
        }
        let mut insts = std::mem::take(&mut self.spare);
        insts.append(&mut self.func[block].insts);
        (self.block, self.terminator) = (block, insts[insts.len() - 1]);
        self.enter_scope();
        let (phis, rest) = insts.split_at(insts.iter().take_while(|&&value| self.op(value) == Op::Phi).count());
        // A phi may have lost an edge during this walk.
        if phis.iter().all(|&phi| self.is_calm(phi) && self.folded.has(phi, &self.func[phi])) {
            self.pass_over_phis(phis);
        } else {
            self.recall_facts();
            self.visit_phis(phis);
        }
        for &value in rest {
            let op = self.op(value);
            if self.is_calm(value) && !self.may_be_decided(value) {
                self.pass_over(value);
                continue;
            }
            self.recall_facts();
            self.location = self.func[value].location;
            self.update_operands(value);
            if op.is_pure() {
                self.visit(value);
            } else if op.is_terminator() {
                self.visit_terminator(value);
            } else {
                self.visit_effect(value);
            }
        }
        insts.clear();
        self.spare = insts;
    }

    fn enter_scope(&mut self) {
        let (block, dominators) = (self.block, self.dominators);
        while let Some(scope) = self.scopes.stack.pop_if(|scope| !dominators.dominates(scope.block, block)) {
            if self.scopes.learnt > self.scopes.stack.len() {
                self.scopes.learnt -= 1;
                self.forget_since(scope.mark);
            }
        }
        let branch = if let [pred] = self.func[block].preds[..] { self.func.terminator(pred) } else { None };
        let is_news = branch.is_some_and(|branch| self.notes[branch].is_fresh && !self.func[branch].args.is_empty());
        if is_news {
            self.recall_facts();
        }
        self.scopes.stack.push(Scope { block, mark: self.undo.len(), has_passed_phis: false });
        if is_news {
            self.scopes.learnt += 1;
            self.learn_from_edge(block);
        }
    }

    /// Learns what has been put off. This must come before anything else is learnt, or asked.
    #[inline(always)]
    pub(super) fn recall_facts(&mut self) {
        if self.scopes.learnt < self.scopes.stack.len() {
            self.learn_scopes();
        }
    }

    fn learn_scopes(&mut self) {
        self.scopes.is_recalling = true;
        while let Some(scope) = self.scopes.stack.get_mut(self.scopes.learnt) {
            scope.mark = self.undo.len();
            let Scope { block, has_passed_phis, .. } = *scope;
            self.scopes.learnt += 1;
            self.learn_from_edge(block);
            if has_passed_phis {
                let phis: SmallVec<[Value; 8]> = self.func.phis(block).collect();
                // Worked out later, these could use none of the ranges recorded so far.
                phis.iter().for_each(|&phi| _ = self.ranges.update(self.func, self.cx, phi));
                phis.into_iter().for_each(|phi| _ = self.bound_counter(block, phi));
            }
        }
        self.scopes.is_recalling = false;
    }

    #[inline(always)]
    fn is_calm(&self, value: Value) -> bool {
        !self.notes[value].is_fresh && !self.func[value].any_arg(|arg| self.notes[arg].disturbs)
    }

    /// Whether this is a branch on a condition that another may have tested.
    #[inline(always)]
    fn may_be_decided(&self, value: Value) -> bool {
        self.unary(value, Op::Branch).is_some_and(|condition| !self.has_one_use(condition))
    }

    fn pass_over_phis(&mut self, phis: &[Value]) {
        phis.iter().for_each(|&phi| self.func[self.block].insts.push(phi));
        if let Some(scope) = self.scopes.stack.last_mut() {
            scope.has_passed_phis = !phis.is_empty();
        }
    }

    /// Places an instruction that no rule needs to see again. Its range is worked out if a user asks.
    fn pass_over(&mut self, value: Value) {
        if !self.op(value).is_pure() {
            self.note_effect(value);
        } else if !self.flags(value).contains(Flags::STRICT)
            && let Some(earlier) = self.number(value)
        {
            return self.replace(value, earlier);
        }
        self.func[self.block].insts.push(value);
    }

    fn update_operands(&mut self, value: Value) {
        let may_differ = |arg: Value| matches!(self.op(arg), Op::Forward | Op::Select) | self.notes[arg].refined;
        if !self.func[value].any_arg(may_differ) {
            return;
        }
        for index in 0..self.func[value].args.len() {
            let old = self.func.resolve(self.func[value].args[index]);
            let new = self.in_context(old);
            if std::mem::replace(&mut self.func[value].args[index], new) != new {
                self.freshen(value);
            }
            if new != old {
                self.move_use(old, new);
            }
        }
    }
}
