//! A shuffle over machine registers, and the same shuffle read from behind the permutes that made them.

use smallvec::SmallVec;

use super::{Byte, ByteMap, Plan, Price};
use crate::lower::Parts;
use crate::mir::Reg;

/// The layers of permutes that are looked through.
const MAX_LAYERS: usize = 2;
/// The registers that a shuffle may read for that to be tried.
const MAX_SOURCES: usize = 8;

pub type Goals<const N: usize> = SmallVec<[ByteMap<N>; 2]>;

/// Byte maps, and the registers that they name by position.
#[derive(Default)]
pub struct Request<const N: usize> {
    pub sources: Parts,
    /// For each source, whether nothing reads it afterwards.
    pub dies: SmallVec<[bool; 8]>,
    pub goals: Goals<N>,
}

/// How a register was permuted from others, and at what price.
#[derive(Clone)]
pub struct Origin<const N: usize> {
    pub map: ByteMap<N>,
    pub operands: Parts,
    pub price: Price,
}

impl<const N: usize> Request<N> {
    fn number(&mut self, source: Reg, dies: bool) -> usize {
        self.sources.iter().position(|&known| known == source).unwrap_or_else(|| {
            self.sources.push(source);
            self.dies.push(dies);
            self.sources.len() - 1
        })
    }

    /// The cheapest plan for this request or for one that reads further back, and that request.
    pub fn cheapest<A>(
        self,
        plan: impl Fn(&Self) -> Plan<A>,
        origin: impl Fn(Reg) -> Option<Origin<N>>,
    ) -> (Plan<A>, Self) {
        let (mut best, mut request) = (plan(&self), self);
        let only_renames = best.price == 0 && request.goals.iter().all(|goal| usize::from(goal.size()) == N);
        for _ in 0..if only_renames || request.sources.len() > MAX_SOURCES { 0 } else { MAX_LAYERS } {
            let Some((deeper, freed)) = request.one_layer_back(&origin) else { break };
            let other = plan(&deeper);
            // At an equal price the chain is shorter, but more registers may stay alive.
            if other.price >= best.price + freed + Price::from(deeper.most_sources() <= request.most_sources().max(2)) {
                break;
            }
            (best, request) = (other, deeper);
        }
        (best, request)
    }

    fn most_sources(&self) -> usize {
        self.goals.iter().map(|goal| goal.sources().len()).max().unwrap_or(0)
    }

    /// The same bytes before the permutes that made the sources, and the price of those that then die.
    fn one_layer_back(&self, origin: impl Fn(Reg) -> Option<Origin<N>>) -> Option<(Self, Price)> {
        let mut is_read = SmallVec::<[bool; 8]>::from_elem(false, self.sources.len());
        self.goals.iter().flat_map(ByteMap::reads).for_each(|(_, source, _)| is_read[source] = true);
        let sources = || self.sources.iter().zip(&is_read).map(|(&reg, &is_read)| is_read.then_some(reg));
        let origins: SmallVec<[_; 4]> = sources().map(|reg| origin(reg?)).collect();
        origins.iter().flatten().next()?;
        // Equal instructions are made once, so a register may hold more than its origin says.
        let is_unknown = |source: usize, offset: usize| {
            origins[source].as_ref().is_some_and(|origin| origin.map.0[offset] == Byte::ANY)
        };
        if self.goals.iter().flat_map(ByteMap::reads).any(|(_, source, offset)| is_unknown(source, offset)) {
            return None;
        }
        let (mut deeper, mut freed) = (Self::default(), 0);
        let mut numbers = SmallVec::<[SmallVec<[usize; 2]>; 4]>::new();
        for ((reg, &dies), origin) in sources().zip(&self.dies).zip(&origins) {
            freed += origin.as_ref().map_or(0, |origin| if dies { origin.price } else { 0 });
            let operands = origin.as_ref().map_or(reg.as_slice(), |origin| &origin.operands);
            numbers.push(operands.iter().map(|&operand| deeper.number(operand, dies)).collect());
        }
        let back = |source: usize, offset: usize| {
            let byte = origins[source].as_ref().map_or(Byte::of(0, offset), |origin| origin.map.0[offset]);
            byte.origin().map_or(byte, |(operand, offset)| Byte::of(numbers[source][operand], offset))
        };
        deeper.goals = self.goals.iter().map(|goal| goal.traced(back)).collect();
        Some((deeper, freed))
    }
}
