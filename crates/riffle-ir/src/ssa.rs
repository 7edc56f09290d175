//! SSA construction (after Cytron and others): turns a variable that several blocks write into values and phis. It
//! needs the dominator tree.
//!
//! A phi can be needed only in the iterated dominance frontier of the writes. Those blocks and the writing ones are
//! sorted in dominator order, so the one that reaches a read is found by a search, and a phi is made only when a read
//! reaches it.

use cranelift_entity::SecondaryMap;

use crate::analysis::Dominators;
use crate::{Block, Constant, Function, Inst, Op, Type, Value};

pub struct Ssa<'a> {
    dominators: &'a Dominators,
    blocks: SecondaryMap<Block, BlockInfo>,
    /// Lists of blocks, each with the place of the next.
    frontiers: Vec<(Block, Option<u32>)>,
    variable: u32,
    ty: Type,
    sites: Vec<Site>,
    has_joins: bool,
    unfilled: Vec<Value>,
}

#[derive(Clone, Default)]
struct BlockInfo {
    /// Where its dominance frontier starts in `Ssa::frontiers`.
    frontier: Option<u32>,
    /// Its place in the dominator tree's preorder.
    place: u32,
    /// The last variable that had a site here, and which site that was until they were sorted.
    site: (u32, usize),
}

#[derive(Clone, Copy)]
struct Site {
    block: Block,
    written: Option<Value>,
    is_join: bool,
    phi: Option<Value>,
    /// The nearest site that dominates this one.
    above: Option<usize>,
}

impl<'a> Ssa<'a> {
    pub fn new(func: &Function, dominators: &'a Dominators) -> Self {
        let mut blocks = crate::table::<Block, BlockInfo>(func.blocks.len());
        let mut frontiers = Vec::<(Block, Option<u32>)>::with_capacity(func.layout.len());
        for (place, &block) in (0..).zip(dominators.preorder()) {
            blocks[block].place = place;
            if func[block].preds.len() < 2 {
                continue;
            }
            for &pred in &func[block].preds {
                let (mut runner, above) = (Some(pred), dominators.idom(block));
                while runner != above
                    && let Some(at) = runner
                {
                    let first = &mut blocks[at].frontier;
                    if first.is_some_and(|first| frontiers[first as usize].0 == block) {
                        break;
                    }
                    frontiers.push((block, first.replace(frontiers.len() as u32)));
                    runner = dominators.idom(at);
                }
            }
        }
        Ssa {
            dominators,
            blocks,
            frontiers,
            variable: 0,
            ty: Type::VOID,
            sites: Vec::new(),
            has_joins: false,
            unfilled: Vec::new(),
        }
    }

    /// Starts on a variable that has these values at the ends of these blocks. A block's last entry counts.
    pub fn begin(&mut self, ty: Type, writes: impl IntoIterator<Item = (Block, Value)>) {
        self.variable += 1;
        (self.ty, self.has_joins) = (ty, false);
        self.sites.clear();
        for (block, value) in writes {
            if self.dominators.is_reachable(block) {
                self.site(block).written = Some(value);
            }
        }
    }

    fn site(&mut self, block: Block) -> &mut Site {
        if self.blocks[block].site.0 != self.variable {
            self.blocks[block].site = (self.variable, self.sites.len());
            self.sites.push(Site { block, written: None, is_join: false, phi: None, above: None });
        }
        &mut self.sites[self.blocks[block].site.1]
    }

    /// Looks for joins only in these blocks, which must include all that the variable is live into (pruned SSA).
    /// The work is then in line with their number, however far the frontiers of the writes lead.
    pub fn confine(&mut self, may_be_live: impl Fn(Block) -> bool) {
        self.add_joins(may_be_live);
    }

    fn add_joins(&mut self, may_be_live: impl Fn(Block) -> bool) {
        let mut next = 0;
        while let Some(&Site { block, .. }) = self.sites.get(next) {
            let mut link = self.blocks[block].frontier;
            while let Some((join, rest)) = link.map(|link| self.frontiers[link as usize]) {
                if may_be_live(join) {
                    self.site(join).is_join = true;
                }
                link = rest;
            }
            next += 1;
        }
        self.sites.sort_unstable_by_key(|site| self.blocks[site.block].place);
        for index in 0..self.sites.len() {
            self.sites[index].above = self.climb(index.checked_sub(1), self.sites[index].block);
        }
        self.has_joins = true;
    }

    fn climb(&self, from: Option<usize>, block: Block) -> Option<usize> {
        std::iter::successors(from, |&site| self.sites[site].above)
            .find(|&site| self.dominators.dominates(self.sites[site].block, block))
    }

    /// The variable's value on entry to `block`, or on leaving it if `at_end`.
    pub fn read(&mut self, func: &mut Function, block: Block, at_end: bool) -> Value {
        if let [Site { block: home, written: Some(value), .. }] = self.sites[..]
            && self.dominators.dominates(home, block)
            && (at_end || home != block)
        {
            return value;
        }
        if !self.has_joins {
            self.add_joins(|_| true);
        }
        let value = self.reaching(func, block, at_end);
        while let Some(phi) = self.unfilled.pop() {
            let preds = func.block_of(phi).map(|join| func[join].preds.clone()).unwrap_or_default();
            func[phi].args = preds.into_iter().map(|pred| self.reaching(func, pred, true)).collect();
        }
        value
    }

    fn reaching(&mut self, func: &mut Function, block: Block, at_end: bool) -> Value {
        let after = self.sites.partition_point(|site| self.blocks[site.block].place <= self.blocks[block].place);
        let mut nearest = self.climb(after.checked_sub(1), block);
        while let Some(index) = nearest {
            let site = &mut self.sites[index];
            if (at_end || site.block != block)
                && let Some(value) = site.written
            {
                return value;
            }
            if site.is_join {
                let join = site.block;
                return *site.phi.get_or_insert_with(|| {
                    let location = func[func[join].insts[0]].location;
                    let phi =
                        func.values.push(Inst { block: join.into(), location, ..Inst::new(Op::Phi, self.ty, &[]) });
                    func[join].insts.insert(0, phi);
                    self.unfilled.push(phi);
                    phi
                });
            }
            nearest = site.above;
        }
        func.intern(self.ty, Constant::Undef)
    }
}

#[cfg(test)]
mod tests {
    use cranelift_entity::EntityRef;

    use super::*;
    use crate::{Builder, Symbol};

    /// Each point of a resumable function is in the frontier of the one before, so one write would reach them all.
    #[test]
    fn a_confined_variable_has_no_joins_where_it_is_dead() {
        let func = &mut Function::new(Symbol::new(0), Default::default());
        let mut operands = vec![func.add_input(Type::I32)];
        operands.extend((1..100).map(|point| func.int(Type::I32, point)));
        let points: Vec<Block> = (0..=100).map(|_| func.add_block()).collect();
        Builder::new(func, func.entry()).terminate(Op::Switch, &operands, &points[..100]);
        points.windows(2).for_each(|pair| _ = Builder::new(func, pair[0]).jump(pair[1]));
        Builder::new(func, points[100]).ret(None);
        let (dominators, entry, written) = (Dominators::new(func), func.entry(), func.int(Type::I32, 7));
        let [first, second] = [0, 1].map(|edge| func[entry].succs[edge]);
        let mut ssa = Ssa::new(func, &dominators);
        ssa.begin(Type::I32, [(entry, func.params[0]), (first, written)]);
        ssa.confine(|block| block == second);
        let joined = ssa.read(func, second, false);
        assert!(func[joined].op == Op::Phi && func[joined].args.contains(&written));
        assert_eq!(ssa.sites.len(), 3);
    }
}
