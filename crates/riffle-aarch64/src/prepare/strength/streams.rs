//! Groups a loop's accesses into streams.

use riffle_ir::analysis::affine::Linear;
use riffle_ir::analysis::induction::Progression;
use riffle_ir::{Op, Type, Value};

use super::Reducer;
use crate::isa::imm;

/// The cost of one addition, in the units of [`Stream::update_cost`].
pub(super) const ADDITION: usize = 2;
/// The furthest that a pair of vector registers reaches from its base.
const MAX_PAIR_OFFSET: i64 = 1008;

pub(super) struct Access {
    pub inst: Value,
    /// The position of the address among its operands.
    pub operand: usize,
    /// From the start of the stream.
    pub offset: i64,
    /// What is loaded or stored; void if the instruction takes no offset.
    pub ty: Type,
    loads_vector_register: bool,
}

pub(super) struct Stream {
    pub progression: Progression,
    pub accesses: Vec<Access>,
    /// Whether some access is made in every iteration.
    pub runs_always: bool,
}

impl Access {
    /// Whether one instruction does it, with any addressing mode.
    fn is_single(&self) -> bool {
        let widest = if self.ty.is_vector() || self.ty.is_float() { 16 } else { 8 };
        self.ty.bytes().is_power_of_two() && self.ty.bytes() <= widest
    }

    fn fits_at(&self, offset: i64) -> bool {
        let unit = self.ty.bytes().next_power_of_two().min(16);
        imm::is_offset(offset, unit) && (self.is_single() || offset <= MAX_PAIR_OFFSET)
    }
}

impl Stream {
    /// Whether the accesses can reach their addresses from a pointer this far before the stream's own.
    pub fn fits_at(&self, distance: i64) -> bool {
        self.accesses.iter().all(|access| access.fits_at(access.offset.wrapping_add(distance)))
    }

    /// Whether a base and an index are all that its accesses need.
    pub fn is_indexable(&self) -> bool {
        self.accesses.iter().all(|access| access.offset == 0 && access.is_single())
    }

    /// The scale with which an index of this step addresses the stream, if it can.
    pub fn scale(&self, step: i64) -> Option<u32> {
        let (own, size) = (self.progression.step.as_constant()?, self.accesses[0].ty.bytes());
        if !self.is_indexable() {
            return None;
        }
        // Scaling by 16 is slow on most cores.
        let is_scaled = size < 16
            && step.checked_mul(size.into()) == Some(own)
            && self.accesses.iter().all(|access| access.ty.bytes() == size);
        if own == step { Some(1) } else { is_scaled.then_some(size) }
    }

    /// What it costs to advance a pointer of its own. A load into a vector register does that nearly for free.
    pub fn update_cost(&self) -> usize {
        if self.accesses.iter().all(|access| access.loads_vector_register) { 1 } else { ADDITION }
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
        let loads_vector_register = ty == inst.ty && (ty.is_vector() || ty.is_float());
        Some(Access { inst: value, operand, offset: 0, ty, loads_vector_register })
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
                Some((offset, last)) if access.fits_at(offset) => {
                    last.accesses.push(Access { offset, ..access });
                    last.runs_always |= runs_always;
                }
                _ => streams.push(Stream { progression, accesses: vec![access], runs_always }),
            }
        }
        streams
    }
}
