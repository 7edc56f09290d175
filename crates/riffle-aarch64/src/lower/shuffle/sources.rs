//! Reads a shuffle's bytes from behind the permutes that made its operands.
//!
//! The IR's shuffles are merged before they get here. What remains is invisible there: shuffles on
//! either side of a bitcast, truncations, concatenations of half registers, and the calling convention.

use smallvec::SmallVec;

use super::Goals;
use crate::lower::{Lower, Parts};
use crate::mir::{Extra, Opcode, Reg, RegKind};
use crate::shuffle::{self, Byte, ByteMap, Motion, PERMUTE, Permute, Plan, Price, Prices};

/// The layers of permutes that are looked through.
const MAX_LAYERS: usize = 2;
/// The registers that a shuffle may read for that to be tried.
const MAX_SOURCES: usize = 8;

/// Byte maps, and the registers that they name by position.
#[derive(Default)]
pub(super) struct Request {
    pub sources: Parts,
    /// For each source, whether nothing reads it afterwards.
    pub dies: SmallVec<[bool; 8]>,
    pub goals: Goals,
}

impl Request {
    fn number(&mut self, source: Reg, dies: bool) -> usize {
        self.sources.iter().position(|&known| known == source).unwrap_or_else(|| {
            self.sources.push(source);
            self.dies.push(dies);
            self.sources.len() - 1
        })
    }

    fn most_sources(&self) -> usize {
        self.goals.iter().map(|goal| goal.sources().len()).max().unwrap_or(0)
    }
}

impl Lower<'_, '_> {
    /// The cheapest plan for `request` or for one that reads further back, and that request.
    pub(super) fn best_plan(&self, request: Request) -> (Plan, Request) {
        let prices = Prices::of(self.target.cpu, self.in_loop());
        let plan = |request: &Request| shuffle::plan(&request.goals, &request.dies, prices);
        let (mut best, mut request) = (plan(&request), request);
        let only_renames = best.price == 0 && request.goals.iter().all(|goal| goal.size() == 16);
        for _ in 0..if only_renames || request.sources.len() > MAX_SOURCES { 0 } else { MAX_LAYERS } {
            let Some((deeper, freed)) = self.one_layer_back(&request) else { break };
            let other = plan(&deeper);
            // At an equal price the chain is shorter, but more registers may stay alive.
            if other.price >= best.price + freed + Price::from(deeper.most_sources() <= request.most_sources().max(2)) {
                break;
            }
            (best, request) = (other, deeper);
        }
        (best, request)
    }

    /// The same bytes before the permutes that made the sources, and the price of those that then die.
    fn one_layer_back(&self, request: &Request) -> Option<(Request, Price)> {
        let mut is_read = SmallVec::<[bool; 8]>::from_elem(false, request.sources.len());
        request.goals.iter().flat_map(ByteMap::reads).for_each(|(_, source, _)| is_read[source] = true);
        let sources = || request.sources.iter().zip(&is_read).map(|(&reg, &is_read)| is_read.then_some(reg));
        let permutes: SmallVec<[_; 4]> = sources().map(|reg| self.permute_behind(reg?)).collect();
        permutes.iter().flatten().next()?;
        let (mut deeper, mut freed) = (Request::default(), 0);
        let mut numbers = SmallVec::<[[usize; 2]; 4]>::new();
        for ((reg, &dies), permute) in sources().zip(&request.dies).zip(&permutes) {
            freed += if dies && permute.is_some() { PERMUTE } else { 0 };
            numbers.push(match permute {
                Some((_, operands)) => operands.map(|operand| deeper.number(operand, dies)),
                None => [reg.map_or(0, |reg| deeper.number(reg, dies)); 2],
            });
        }
        let back = |byte: Byte| {
            let Some((source, offset)) = byte.origin() else { return byte };
            let read = permutes[source].map_or(Some(offset as u8), |(permute, _)| permute.byte(offset as u8));
            read.map_or(Byte::ZERO, |read| Byte::of(numbers[source][usize::from(read / 16)], usize::from(read % 16)))
        };
        deeper.goals = request.goals.iter().map(|goal| ByteMap(goal.0.map(back))).collect();
        Some((deeper, freed))
    }

    /// The permute in this block that made `reg`, with its operands.
    fn permute_behind(&self, reg: Reg) -> Option<(Permute, [Reg; 2])> {
        use Opcode::*;
        let inst = self.def(reg).filter(|inst| self.defined_here(reg) && !inst.shape.is_int())?;
        let operands = [*inst.uses().first()?, *inst.uses().last()?];
        let (lane, mut size) = ((inst.shape.lane_bits() / 8) as u8, inst.shape.bytes() as u8);
        let motion = match (inst.op, inst.extra) {
            (Zip1 | Zip2, _) => Motion::Zip { second: inst.op == Zip2 },
            (Uzp1 | Uzp2, _) => Motion::Unzip { second: inst.op == Uzp2 },
            (Trn1 | Trn2, _) => Motion::Transpose { second: inst.op == Trn2 },
            (Ext, Extra::Imm(start)) if lane == 1 => Motion::Extract { start: start as u8 },
            (Rev16, _) => Motion::Reverse { group: 2 },
            (Rev32, _) => Motion::Reverse { group: 4 },
            (Rev64, _) => Motion::Reverse { group: 8 },
            (Dup, Extra::Lane(from)) => Motion::Duplicate { from },
            (Ins, Extra::Lanes(to, from)) => {
                size = 16;
                Motion::Insert { to, from }
            }
            // The low half of a narrowing is that of an unzip.
            (Xtn, _) if reg.kind() == RegKind::Vector64 => {
                size = 16;
                Motion::Unzip { second: false }
            }
            _ => return None,
        };
        Some((Permute { motion, lane, size }, operands))
    }
}
