//! Groups a loop's accesses into streams.

use riffle_ir::analysis::affine::Linear;
use riffle_ir::analysis::induction::Progression;
use riffle_ir::{Op, Type, Value};

use super::Reducer;
use crate::prepare::Legalize;

/// The cost of one addition, in the units of [`Stream::update_cost`].
pub(super) const ADDITION: usize = 2;

pub(super) struct Access {
    pub inst: Value,
    /// The position of the address among its operands.
    pub operand: usize,
    /// From the start of the stream.
    pub offset: i64,
    /// What is loaded or stored; void if the instruction takes no offset.
    pub ty: Type,
    steps_cheaply: bool,
}

pub(super) struct Stream {
    pub progression: Progression,
    pub accesses: Vec<Access>,
    /// Whether some access is made in every iteration.
    pub runs_always: bool,
}

impl Stream {
    /// Whether the accesses can reach their addresses from a pointer this far before the stream's own.
    pub fn fits_at(&self, target: &dyn Legalize, distance: i64) -> bool {
        self.accesses.iter().all(|access| target.takes_offset(access.ty, access.offset.wrapping_add(distance)))
    }

    /// Whether a base and an index times `scale` are all that its accesses need.
    pub fn is_indexable(&self, target: &dyn Legalize, scale: u32) -> bool {
        self.accesses.iter().all(|access| target.takes_index(access.ty, access.offset, scale))
    }

    /// The scale with which an index of this step addresses the stream, if it can.
    pub fn scale(&self, target: &dyn Legalize, step: i64) -> Option<u32> {
        let own = self.progression.step.as_constant()?;
        let scale = u32::try_from(own.checked_div(step)?).ok()?;
        (own % step == 0 && self.is_indexable(target, scale)).then_some(scale)
    }

    /// What it costs to advance a pointer of its own.
    pub fn update_cost(&self) -> usize {
        if self.accesses.iter().all(|access| access.steps_cheaply) { 1 } else { ADDITION }
    }
}

impl Reducer<'_> {
    /// The instruction as an access, if it has one address.
    fn access(&self, value: Value) -> Option<Access> {
        let inst = &self.func[value];
        let (operand, ty) = match inst.op {
            Op::Load(_) | Op::Store(_) if !inst.is_plain_access() => return None,
            Op::Load(_) | Op::GranuleLoad => (0, inst.ty),
            Op::Store(_) => (1, self.func.ty(inst.args[0])),
            Op::Prefetch => (0, Type::I64),
            Op::Foreign(_) => (inst.args.iter().position(|&arg| self.func.ty(arg) == Type::PTR)?, Type::VOID),
            _ => return None,
        };
        let steps_cheaply = ty == inst.ty && self.target.steps_cheaply(ty);
        Some(Access { inst: value, operand, offset: 0, ty, steps_cheaply })
    }

    pub(super) fn streams(&mut self) -> Vec<Stream> {
        let accesses: Vec<Access> = self.insts().filter_map(|value| self.access(value)).collect();
        let mut advancing: Vec<(Progression, Access)> = Vec::with_capacity(accesses.len());
        for access in accesses {
            let address = self.affine.of(self.func, self.func[access.inst].args[access.operand]);
            let Some(found) = self.cycle.progression(self.func, self.affine, &address) else { continue };
            // A pointer that already moves by a variable step cannot be bettered.
            let is_pointer_phi =
                |value: Value| self.func.ty(value).is_ptr() && !self.cycle.is_invariant(self.func, value);
            let is_reduced =
                found.step.as_constant().is_none() && address.terms.iter().any(|(term, _)| is_pointer_phi(term.value));
            if found.step != Linear::default() && !is_reduced {
                advancing.push((found, access));
            }
        }
        fn order((Progression { start, step }, _): &(Progression, Access)) -> impl Ord {
            (&start.terms, &step.terms, step.constant, start.constant)
        }
        advancing.sort_by(|a, b| order(a).cmp(&order(b)));

        let mut streams: Vec<Stream> = Vec::new();
        for (progression, access) in advancing {
            let block = self.func.block_of(access.inst);
            let runs_always = block.is_some_and(|block| self.dominators.dominates(block, self.cycle.latch));
            let last = streams.last_mut().filter(|last| last.progression.step == progression.step);
            match last.and_then(|last| Some((progression.start.distance_from(&last.progression.start)?, last))) {
                Some((offset, last)) if self.target.takes_offset(access.ty, offset) => {
                    last.accesses.push(Access { offset, ..access });
                    last.runs_always |= runs_always;
                }
                _ => streams.push(Stream { progression, accesses: vec![access], runs_always }),
            }
        }
        streams
    }
}
