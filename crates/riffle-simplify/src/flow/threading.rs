//! Jump threading: a predecessor that settles a short block's branch gets its own copy of the block, without the
//! branch. It needs the block to be one that may be copied; `copy` repairs SSA form afterwards.
//!
//! ```text
//! a: br join                           =>    a: br yes
//! join: %c = phi [true, a], [%x, b]          join: br %x, yes, no
//!       br %c, yes, no
//! ```

use riffle_ir::IntPredicate::{Gt, Lt};
use riffle_ir::Sign::Unsigned;
use riffle_ir::copy::{BackEdges, Copier, can_copy};
use riffle_ir::{Block, Context, Function, Op, Value};
use smallvec::SmallVec;

use super::loop_headers;
use crate::edit::{branch_of, ends_in, fold_bits, target_for};
use crate::preview::cost;

/// The most that a copied block may cost.
const MAX_COST: u32 = 8;
/// How many instructions deep a condition is evaluated.
const MAX_DEPTH: u32 = 4;
/// A block with more predecessors is left alone.
const MAX_PREDS: usize = 64;

/// What may settle a branch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Evidence {
    Constants,
    /// Also an earlier branch on the same condition. That comes second, as two selects are better than a copy.
    Conditions,
}

pub fn run(func: &mut Function, cx: &Context, evidence: Evidence) -> bool {
    let is_choice = |func: &Function, block: Block| {
        (2..=MAX_PREDS).contains(&func[block].preds.len())
            && ends_in(func, block, |op| matches!(op, Op::Branch | Op::Switch))
    };
    let is_settled =
        |block: Block| func[block].preds.iter().any(|&pred| Edge { func, evidence, pred, block }.target().is_some());
    if !func.layout.iter().any(|&block| is_choice(func, block) && is_settled(block)) {
        return false;
    }
    let order = func.reverse_postorder();
    let headers = loop_headers(func, &order);
    let mut copier = Copier::default();
    for block in order {
        // A copy of a header would give its loop a second entry.
        if !is_choice(func, block) || headers.contains(block) {
            continue;
        }
        let mut settled: SmallVec<[(Block, Block); 4]> = func[block]
            .preds
            .iter()
            .filter_map(|&pred| Some((Edge { func, evidence, pred, block }.target()?, pred)))
            .collect();
        settled.retain(|&mut (target, _)| !headers.contains(target) || func[block].preds.len() == 2);
        if settled.is_empty()
            || func[block].insts.iter().map(|&value| cost(func, value)).sum::<u32>()
                > MAX_COST + func[block].succs.len() as u32
            || !can_copy(func, cx, &[block])
        {
            continue;
        }
        settled.sort_by_key(|&(target, _)| target);
        for group in settled.chunk_by(|a, b| a.0 == b.0) {
            let preds: SmallVec<[Block; 4]> = group.iter().map(|&(_, pred)| pred).collect();
            copier.copy(func, &[block], &preds, BackEdges::ToOriginal);
            func.keep_only_edge(copier.block(block), group[0].0);
        }
    }
    copier.finish(func)
}

struct Edge<'a> {
    func: &'a Function,
    evidence: Evidence,
    pred: Block,
    block: Block,
}

impl Edge<'_> {
    /// Where the block goes when it is entered by this edge.
    fn target(&self) -> Option<Block> {
        let terminator = self.func.terminator(self.block)?;
        let tested = self.evaluate(self.func[terminator].args[0], MAX_DEPTH)?;
        Some(target_for(self.func, self.block, terminator, tested))
    }

    fn evaluate(&self, value: Value, depth: u32) -> Option<u128> {
        let (func, inst) = (self.func, &self.func[value]);
        if func.block_of(value) != Some(self.block) {
            return self.before(value);
        }
        let operand = |index: usize| self.evaluate(inst.args[index], depth.checked_sub(1)?);
        match inst.op {
            _ if inst.ty.is_vector() => None,
            Op::Phi => self.before(func.incoming(value, self.pred)?),
            Op::Select => operand(2 - operand(0)? as usize),
            // Nothing is below zero.
            Op::ICmp(Gt(Unsigned)) if operand(0) == Some(0) => Some(0),
            Op::ICmp(Lt(Unsigned)) if operand(1) == Some(0) => Some(0),
            op if op.is_lanewise() && func.is_speculatable(value) => fold_bits(func, value, operand),
            _ => None,
        }
    }

    /// What a value is at the end of the predecessor: a constant, or the condition that led there.
    fn before(&self, mut value: Value) -> Option<u128> {
        let func = self.func;
        if func.block_of(value) == Some(self.pred)
            && let Some([input]) = func.matches(value, Op::Phi)
        {
            value = func.constant(input).map_or(value, |_| input);
        }
        let outcome = |from: Block, to: Block| {
            branch_of(func, from).filter(|&(tested, _)| tested == value).map(|(_, [then, _])| u128::from(then == to))
        };
        let further = || match func[self.pred].preds[..] {
            [above] if func.block_of(value) != Some(self.pred) => outcome(above, self.pred),
            _ => None,
        };
        // A block of phis alone is copied for nothing.
        let is_admitted = || {
            self.evidence == Evidence::Conditions || func.phis(self.block).count() + 1 == func[self.block].insts.len()
        };
        func.bits(value).or_else(|| outcome(self.pred, self.block).or_else(further).filter(|_| is_admitted()))
    }
}
