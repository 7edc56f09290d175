//! What is known of a shuffle's source registers: the permutes that made them, and whether they repeat one lane.
//!
//! The IR's shuffles are merged before they get here. What remains is invisible there: shuffles on either side of a
//! bitcast, concatenations of half registers, and the permutes that put packed lanes in order.

use super::{Origin, Request};
use crate::isa::Class;
use crate::lower::Lower;
use crate::mir::{Extra, Opcode, Reg};
use crate::shuffle::{self, Byte, ByteMap, Operand, Permute, Plan, Price};

impl Lower<'_, '_> {
    /// The cheapest plan for `request` or for one that reads further back, and that request.
    pub(super) fn cheapest_plan(&mut self, mut request: Request) -> (Plan, Request) {
        self.follow_neighbours(&mut request);
        let prices = self.shuffle_prices();
        request.cheapest(|request| shuffle::plan(&request.goals, None, prices), |reg| self.permute_behind(reg))
    }

    /// Any lane of a splat will do, so each is read where the last other lane was. A constant field of a record, such
    /// as an opaque alpha, then interleaves as the others do.
    fn follow_neighbours(&mut self, request: &mut Request) {
        let periods: Vec<Option<usize>> = request.sources.iter().map(|&source| self.period_of(source)).collect();
        if periods.iter().all(Option::is_none) {
            return;
        }
        for goal in &mut request.goals {
            let Some((.., mut last)) = goal.reads().find(|&(_, source, _)| periods[source].is_none()) else { continue };
            *goal = goal.traced(|source, offset| match periods[source] {
                Some(period) => Byte::of(source, last - last % period + offset % period),
                None => {
                    last = offset;
                    Byte::of(source, offset)
                }
            });
        }
    }

    fn permute_behind(&self, reg: Reg) -> Option<Origin> {
        use Opcode::*;
        if !self.defined_here(reg) {
            return None;
        }
        let inst = self.def(reg)?;
        if let Some(origin) = self.own.shuffles.origins.get(&reg) {
            return Some(origin.clone());
        }
        let (permute, class) = match (inst.op, inst.extra) {
            (Vpermq | Vpermpd, Extra::Imm(order)) => (Permute::Qwords { order: order as u8 }, Class::Permute),
            (Vinserti128 | Vinsertf128, Extra::Imm(1)) => (Permute::InsertHalf, Class::Half),
            (Vperm2i128 | Vperm2f128, Extra::Imm(picks)) if picks & !0x33 == 0 => {
                (Permute::Halves { picks: [picks & 3, picks >> 4].map(|pick| Some(pick as u8)) }, Class::PermuteHalves)
            }
            _ => return None,
        };
        let map = ByteMap::from_fn(|at| permute.byte(at as u8).map_or(Byte::ZERO, |read| Byte::of(0, read.into())));
        Some(Origin { map, operands: inst.uses().into(), price: self.shuffle_prices().class(class, true) })
    }

    /// Records what the results hold, each with an equal share of the price.
    pub(super) fn note_origins(&mut self, plan: &Plan, request: &Request, results: &[Reg]) {
        let is_made = |index: &usize| matches!(plan.results[*index], Some(Operand::Step(_)));
        let price = plan.price / (0..results.len()).filter(is_made).count().max(1) as Price;
        for index in (0..results.len()).filter(is_made) {
            let (goal, sources) = (&request.goals[index], request.goals[index].sources());
            let operands = sources.iter().map(|&source| request.sources[source]).collect();
            self.own.shuffles.origins.insert(results[index], Origin { map: goal.pattern(), operands, price });
        }
    }
}
