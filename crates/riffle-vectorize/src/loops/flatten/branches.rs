//! If-conversion: a join becomes the selects that its branches would have made, and a block gets a predicate.
//!
//! ```text
//! if (c) x = a; else if (d) x = b;    =>    x = c ? a : d ? b : x;
//! ```

use riffle_ir::{Block, Flags, IntPredicate, Op, Type, Value};

use super::{Flattener, Missed};

impl Flattener<'_> {
    /// Whether each iteration that reaches the latch passes one of these blocks.
    pub(super) fn covers_every_path(&self, covering: &[Block]) -> bool {
        self.covers_paths(covering, self.blocks)
    }

    /// The same, for the iterations that keep to `blocks`.
    pub(super) fn covers_paths(&self, covering: &[Block], blocks: &[Block]) -> bool {
        let mut avoiding: Vec<Block> = Vec::new();
        for &block in blocks.iter().filter(|block| !covering.contains(block)) {
            if block == self.cycle.header || self.func[block].preds.iter().any(|pred| avoiding.contains(pred)) {
                avoiding.push(block);
            }
        }
        !avoiding.contains(&self.cycle.latch)
    }

    /// Whether one iteration can come to `to` from one of these blocks, or it is among them.
    pub(super) fn leads_to(&self, from: &[Block], to: Block) -> bool {
        let mut reached: Vec<Block> = Vec::new();
        for &block in self.blocks.iter().skip_while(|block| !from.contains(block)) {
            if from.contains(&block) || self.func[block].preds.iter().any(|pred| reached.contains(pred)) {
                reached.push(block);
            }
        }
        reached.contains(&to)
    }

    /// When a block runs; `None` for always.
    pub(super) fn predicate(&mut self, block: Block) -> Result<Option<Value>, Missed> {
        if self.blocks.len() == 1 || self.covers_every_path(&[block]) {
            return Ok(None);
        }
        if let Some(&known) = self.predicates.get(&block) {
            return Ok(known);
        }
        let [no, yes] = [0, 1].map(|bit| self.flat.body.func.int(Type::I1, bit));
        let runs = self.decide(block, |_| Some(yes), Some(no))?;
        self.predicates.insert(block, Some(runs));
        Ok(Some(runs))
    }

    pub(super) fn join(&mut self, block: Block, phi: Value) -> Result<Value, Missed> {
        let func = self.func;
        let mut arrivals = Vec::new();
        for (&pred, &arg) in func[block].preds.iter().zip(&func[phi].args) {
            if self.blocks.contains(&pred) {
                arrivals.push((pred, self.operand(arg)?));
            }
        }
        self.decide(block, |pred| Some(arrivals.iter().find(|arrival| arrival.0 == pred)?.1), None)
    }

    /// Nests selects as the branches before `target` nest: `arriving` gives the value for a path that reaches it
    /// from some block, and `missing` that for a path that does not, if it matters.
    fn decide(
        &mut self,
        target: Block,
        arriving: impl Fn(Block) -> Option<Value>,
        missing: Option<Value>,
    ) -> Result<Value, Missed> {
        let func = self.func;
        let earlier = &self.blocks[..self.blocks.iter().position(|&block| block == target).unwrap_or(0)];
        let mut outcomes: Vec<Option<Value>> = vec![None; earlier.len()];
        for (index, &block) in earlier.iter().enumerate().rev() {
            let outcome = |&succ: &Block| match earlier.iter().position(|&other| other == succ) {
                _ if succ == target => arriving(block),
                Some(later) if later > index => outcomes[later],
                _ if self.blocks.contains(&succ) => missing,
                // An iteration that takes an exit is never a vector's.
                _ => None,
            };
            let ways: Vec<Option<Value>> = func[block].succs.iter().map(outcome).collect();
            let mut known = ways.iter().flatten().copied();
            let Some(mut chosen) = known.next() else { continue };
            if known.any(|other| other != chosen) {
                let terminator = &func[func.terminator(block).ok_or(Missed::Shape)?];
                let tested = self.operand(terminator.args[0])?;
                // Cases exclude one another, so those that go as the first way does need no test.
                let first = chosen;
                let others =
                    ways.iter().enumerate().filter_map(|(case, way)| Some((case, way.filter(|&way| way != first)?)));
                for (case, way) in others {
                    let body = &mut self.flat.body;
                    chosen = if terminator.op == Op::Branch {
                        body.select(tested, chosen, way)
                    } else {
                        let case = body.import(func, terminator.args[case]);
                        let is_case = body.make(Op::ICmp(IntPredicate::Eq), Type::I1, &[tested, case], Flags::empty());
                        body.select(is_case, way, chosen)
                    };
                }
            }
            outcomes[index] = Some(chosen);
        }
        outcomes.first().copied().flatten().ok_or(Missed::Shape)
    }

    /// Adds the test for whether an iteration leaves the usual blocks from this one.
    pub(super) fn add_side_exit(&mut self, block: Block) -> Result<(), Missed> {
        let func = self.func;
        let terminator = &func[func.terminator(block).ok_or(Missed::Shape)?];
        if !matches!(terminator.op, Op::Branch | Op::Switch) {
            return Err(Missed::Shape);
        }
        let (tested, reached) = (self.operand(terminator.args[0])?, self.predicate(block)?);
        let body = &mut self.flat.body;
        let [no, yes] = [0, 1].map(|bit| body.func.int(Type::I1, bit));
        let leaves = |way: usize| if self.blocks.contains(&func[block].succs[way]) { no } else { yes };
        let mut exit = if terminator.op == Op::Branch { body.select(tested, leaves(0), leaves(1)) } else { leaves(0) };
        for (way, &case) in terminator.args.iter().enumerate().skip(1).filter(|&(way, _)| leaves(way) != leaves(0)) {
            let case = body.import(func, case);
            let predicate = if leaves(way) == yes { IntPredicate::Eq } else { IntPredicate::Ne };
            let test = body.make(Op::ICmp(predicate), Type::I1, &[tested, case], Flags::empty());
            exit = if exit == leaves(0) {
                test
            } else {
                body.join_tests(if leaves(way) == yes { Op::Or } else { Op::And }, exit, test)
            };
        }
        if let Some(reached) = reached {
            exit = body.join_tests(Op::And, reached, exit);
        }
        body.facts[exit].uses += 1;
        match self.flat.side_exits.last_mut() {
            Some(earlier) if !self.has_loaded => *earlier = body.join_tests(Op::Or, *earlier, exit),
            _ => self.flat.side_exits.push(exit),
        }
        self.has_loaded = false;
        Ok(())
    }
}
