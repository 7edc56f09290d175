//! Accumulators of a loop of one block. One may be carried in another form than the source's, which is restored once,
//! after the loop.

use cranelift_entity::EntitySet;
use riffle_ir::Sign::Signed;
use riffle_ir::analysis::ranges::Range;
use riffle_ir::{Block, Builder, Function, Op, Reduction, Value};

use super::narrow::common_sign;
use super::{Combiner, Number};
use crate::plan::identity;

/// A phi that nothing reads but the instruction that updates it.
#[derive(Clone, Copy)]
pub(super) struct Accumulator {
    pub phi: Value,
    /// The index of the phi's operand from the loop itself.
    back: usize,
    block: Block,
}

/// The block that follows a loop of one block, if nothing else leads there.
fn own_exit(func: &Function, block: Block) -> Option<Block> {
    let exit = match func[block].succs[..] {
        [a, b] if a == block => b,
        [a, b] if b == block => a,
        _ => return None,
    };
    let is_pad = func[exit].insts.iter().map(|&value| func[value].op).find(|&op| op != Op::Phi) == Some(Op::LandingPad);
    (func[exit].preds.len() == 1 && !is_pad).then_some(exit)
}

impl Combiner<'_> {
    pub(super) fn accumulator(&self, phi: Value, update: Value) -> Option<Accumulator> {
        let func = &*self.out.func;
        let (args, block) = (self.single::<2>(phi, Op::Phi)?, func.block_of(phi)?);
        let back = func.pred_index(block, block).filter(|&back| args[back] == update)?;
        own_exit(func, block).map(|_| Accumulator { phi, back, block })
    }

    /// A new phi beside an accumulator. `carry` gives it its next value.
    pub(super) fn add_accumulator(&mut self, beside: Accumulator, start: Value) -> Accumulator {
        if self.reformed_loops.last() != Some(&beside.block) {
            self.reformed_loops.push(beside.block);
        }
        let ty = self.out.func.ty(start);
        Accumulator { phi: Builder::new(self.out.func, beside.block).phi(ty, &[start, start]), ..beside }
    }

    /// An accumulator that only picks values or bits need be no wider than what joins it. Its start joins at the end.
    pub(super) fn narrow_accumulator(&mut self, update: Value) -> Option<Number> {
        let inst = &self.out.func[update];
        let (op @ (Op::And | Op::Or | Op::Xor | Op::Min(_) | Op::Max(_)), &[a, b]) = (inst.op, inst.args.as_slice())
        else {
            return None;
        };
        let (wide, term) =
            [(a, b), (b, a)].into_iter().find_map(|(phi, term)| Some((self.accumulator(phi, update)?, term)))?;
        let x = self.number(term);
        let (lane, full) = (self.lane(x), x.range.bits());
        if !(8..full).contains(&lane) {
            return None;
        }
        let sign = common_sign(&[x], lane)?;
        let narrow_op = match op {
            Op::Min(Signed) => Op::Min(sign),
            Op::Max(Signed) => Op::Max(sign),
            op => op,
        };
        let start = identity(self.out.func, Reduction::of(narrow_op)?, self.out.func.ty(x.value));
        let narrow = self.add_accumulator(wide, start);
        let value = self.out.binary(narrow_op, narrow.phi, x.value);
        self.carry(narrow, value);
        let total = Number { value, range: Range::full(lane).resize(full, sign) };
        let start = self.out.func[wide.phi].args[1 - wide.back];
        if start == identity(self.out.func, Reduction::of(op)?, self.out.func.ty(update)) {
            self.ranges.set(update, total.range);
            return Some(total);
        }
        let total = self.at(total, full);
        Some(Number { value: self.out.binary(op, start, total), range: Range::full(full) })
    }

    pub(super) fn carry(&mut self, accumulator: Accumulator, next: Value) {
        self.out.func[accumulator.phi].args[accumulator.back] = next;
    }
}

/// Moves the vector arithmetic that is only used after a loop to the loop's exit.
pub(super) fn sink_results(func: &mut Function, block: Block) {
    let Some(exit) = own_exit(func, block) else { return };
    let mut needed = EntitySet::new();
    func.phis(block).chain(func.phis(exit)).flat_map(|phi| &func[phi].args).for_each(|&arg| _ = needed.insert(arg));
    let (mut kept, mut moved) = (Vec::new(), Vec::new());
    for value in func.take_insts(block).into_iter().rev() {
        if func.ty(value).is_vector() && func.is_speculatable(value) && !needed.contains(value) {
            func[value].block = exit.into();
            moved.push(value);
        } else {
            func[value].args.iter().for_each(|&arg| _ = needed.insert(arg));
            kept.push(value);
        }
    }
    func[block].insts.extend(kept.into_iter().rev());
    let leading = func[exit].insts.iter().take_while(|&&value| func[value].op == Op::Phi).count();
    func[exit].insts.splice(leading..leading, moved.into_iter().rev());
}
