//! Estimates what code would cost once some values are known, without changing it. The inliner previews a callee
//! with its arguments, and the unroller a loop one iteration at a time. Only decisions rest on it, never results.

use cranelift_entity::SecondaryMap;
use riffle_ir::{Block, Context, Function, Op, Value, fold, table};

use crate::edit::{constant_at, fold_bits, target_for};

/// What a call costs before its arguments.
pub const CALL_COST: u32 = 5;

/// Roughly how many machine instructions an instruction becomes.
pub fn cost(func: &Function, value: Value) -> u32 {
    let inst = &func[value];
    match inst.op {
        Op::Phi | Op::Nop | Op::Forward | Op::Jump | Op::Return | Op::Unreachable | Op::Alloca(_) | Op::Freeze => 0,
        Op::LifetimeStart | Op::LifetimeEnd | Op::Assume | Op::Expect | Op::ExtractValue(_) | Op::InsertValue(_) => 0,
        Op::Trunc | Op::Bitcast | Op::PtrToInt | Op::IntToPtr => 0,
        Op::Ext(_) if matches!(func[inst.args[0]].op, Op::Load(_)) => 0,
        Op::PtrAdd(_) if func.constant(inst.args[1]).is_some() => 0,
        Op::Call(_) | Op::Invoke(_) | Op::MemCopy(_) | Op::MemMove(_) | Op::MemSet(_) | Op::Math(_) => {
            CALL_COST + inst.args.len() as u32
        }
        Op::Switch => inst.args.len() as u32,
        _ => 1,
    }
}

/// An unknown value, or zero, plus a constant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Known {
    pub base: Option<Value>,
    pub bits: u128,
}

/// Where control goes from a block.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub enum Flow {
    #[default]
    NotWalked,
    Nowhere,
    Anywhere,
    To(Block),
}

pub struct Preview<'a> {
    func: &'a Function,
    cx: &'a Context,
    known: SecondaryMap<Value, Option<Known>>,
    flows: SecondaryMap<Block, Flow>,
    /// Parameters that point to a caller's variables.
    variables: Vec<Value>,
}

impl<'a> Preview<'a> {
    pub fn new(func: &'a Function, cx: &'a Context) -> Self {
        Preview { func, cx, known: table(func.values.len()), flows: table(func.blocks.len()), variables: Vec::new() }
    }

    pub fn set(&mut self, value: Value, known: Known) {
        self.known[value] = Some(known);
    }

    pub fn set_variable(&mut self, param: Value) {
        self.variables.push(param);
    }

    #[inline]
    pub fn get(&self, value: Value) -> Known {
        self.known[value].unwrap_or_else(|| self.as_written(value))
    }

    fn as_written(&self, value: Value) -> Known {
        let (func, inst) = (self.func, &self.func[value]);
        let known = match inst.op {
            Op::Const(id) => func[id].bits().map(|bits| Known { base: None, bits }),
            Op::Add | Op::PtrAdd(1) => func.bits(inst.args[1]).map(|bits| Known { base: Some(inst.args[0]), bits }),
            _ => None,
        };
        known.unwrap_or(Known { base: Some(value), bits: 0 })
    }

    #[inline]
    pub fn constant(&self, value: Value) -> Option<u128> {
        match self.known[value] {
            Some(known) => known.base.is_none().then_some(known.bits),
            None => self.func.bits(value),
        }
    }

    pub fn flow(&self, block: Block) -> Flow {
        self.flows[block]
    }

    pub fn may_take(&self, from: Block, to: Block) -> bool {
        self.flows[from] == Flow::Anywhere || self.flows[from] == Flow::To(to)
    }

    /// The cost of what remains of `blocks`, which are in reverse postorder; `None` once that passes `limit`.
    /// The phis of the first block keep what they were set to.
    pub fn walk(&mut self, blocks: &[Block], limit: u32) -> Option<u32> {
        let (func, mut total) = (self.func, 0);
        blocks.iter().for_each(|&block| self.flows[block] = Flow::NotWalked);
        for &block in blocks {
            if block != blocks[0] && !func[block].preds.iter().any(|&pred| self.may_take(pred, block)) {
                self.flows[block] = Flow::Nowhere;
                continue;
            }
            for &value in &func[block].insts {
                let is_free = match func[value].op {
                    Op::Phi if block == blocks[0] => true,
                    op if op.is_terminator() => {
                        self.flows[block] = self.target(block, value).map_or(Flow::Anywhere, Flow::To);
                        self.flows[block] != Flow::Anywhere
                    }
                    _ => {
                        self.known[value] = self.evaluate(block, value);
                        self.is_free(value)
                    }
                };
                total += if is_free { 0 } else { cost(func, value) };
            }
            if total > limit {
                return None;
            }
        }
        Some(total)
    }

    fn is_free(&self, value: Value) -> bool {
        let inst = &self.func[value];
        let is_slot = |pointer| {
            self.get(pointer)
                .base
                .is_some_and(|base| matches!(self.func[base].op, Op::Alloca(_)) || self.variables.contains(&base))
        };
        self.known[value].is_some_and(|known| known.base.is_none() || inst.op != Op::Add)
            || inst.address().is_some_and(is_slot)
    }

    fn target(&self, block: Block, terminator: Value) -> Option<Block> {
        let inst = &self.func[terminator];
        match inst.op {
            Op::Jump => Some(self.func[block].succs[0]),
            Op::Branch | Op::Switch => Some(target_for(self.func, block, terminator, self.constant(inst.args[0])?)),
            _ => None,
        }
    }

    fn evaluate(&self, block: Block, value: Value) -> Option<Known> {
        let (func, inst) = (self.func, &self.func[value]);
        if inst.ty.is_vector() {
            return None;
        }
        let (&first, ty) = (inst.args.first()?, inst.ty);
        let moved = |known: Known, by: u128| Known { bits: known.bits.wrapping_add(by) & ty.lane_mask(), ..known };
        let bits = match inst.op {
            Op::Phi => {
                let is_open = |pred: Block| self.may_take(pred, block) || self.flows[pred] == Flow::NotWalked;
                let mut inputs = func[block].preds.iter().zip(&inst.args).filter(|&(&pred, _)| is_open(pred));
                let (Some((_, &only)), None) = (inputs.next(), inputs.next()) else { return None };
                return Some(self.get(only));
            }
            Op::Select => return Some(self.get(inst.args[2 - self.constant(first)? as usize])),
            Op::Add if self.constant(first).is_some() => {
                return Some(moved(self.get(inst.args[1]), self.constant(first)?));
            }
            Op::Add => return Some(moved(self.get(first), self.constant(inst.args[1])?)),
            Op::PtrAdd(scale) => {
                return Some(moved(self.get(first), self.constant(inst.args[1])?.wrapping_mul(scale.into())));
            }
            Op::ICmp(predicate) => {
                let (a, b) = (self.get(first), self.get(inst.args[1]));
                (a.base == b.base).then(|| fold::compare(predicate, func.ty(first), a.bits, b.bits).into())?
            }
            Op::Load(_) => {
                let address = self.get(first);
                constant_at(func, self.cx, address.base?, address.bits as u64, ty)?.bits()?
            }
            op if op.is_lanewise() => fold_bits(func, value, |index| self.constant(inst.args[index]))?,
            _ => return None,
        };
        Some(Known { base: None, bits })
    }
}
