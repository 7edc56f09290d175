//! Gives each web a home: a register that no other web has while it is live.
//!
//! Chains that can have a fixed register that they come from or go to take it first. The rest follow, longest and
//! hottest first. A web that finds nothing stays homeless. Homes are only advice to the walk, which alone decides what
//! is where, so nothing here can make the code wrong.

use super::liveness::{Liveness, Span};
use super::occupancy::Occupancy;
use super::units::{self, Mask, Unit, bit};
use super::webs::{Chain, WebId, Webs};
use crate::isa::{Isa, Registers};
use crate::machine::cfg::LoopId;
use crate::mir::Reg;

/// The instructions per run of the function that one more callee-saved register must save.
const SAVE_COST: f32 = 0.5;

/// The most spans that are claimed for a web that gets its home late.
const LATE_CLAIM_LIMIT: usize = 16;

pub struct Plan {
    pub webs: Webs,
    homes: Vec<Option<Unit>>,
    pub occupancy: Occupancy,
    /// For each loop, the homes of the values defined in it.
    pub loop_homes: Vec<Mask>,
    pub allocatable: Mask,
    registers: &'static Registers,
    /// The units that cost nothing more to use: those that need no saving, and those already saved.
    pub paid: Mask,
    save_cost: f32,
}

impl Plan {
    pub fn new<I: Isa>(live: &Liveness<I>, allocatable: Mask) -> Plan {
        let webs = Webs::new(live, allocatable);
        let mut plan = Plan {
            homes: vec![None; webs.webs.len()],
            webs,
            occupancy: Occupancy::new(live.point_count()),
            loop_homes: vec![0; live.cfg.loops.len()],
            allocatable,
            registers: &I::REGISTERS,
            paid: allocatable & !I::REGISTERS.callee_saved.0 | if live.has_calls() { I::REGISTERS.link.0 } else { 0 },
            // A spill and its reloads are more code than half a pair of saves, however seldom they run.
            save_cost: if live.func.frame.prefers_size { f32::MIN_POSITIVE } else { SAVE_COST },
        };
        plan.follow_hints();
        plan.settle_the_rest();
        plan.find_loop_homes(live);
        plan
    }

    pub fn home(&self, reg: Reg) -> Option<Unit> {
        self.homes[self.webs.of(reg)?]
    }

    pub fn allowed(&self, reg: Reg) -> Mask {
        self.webs.of(reg).map_or(self.allocatable & units::of_class(reg.class()), |id| self.webs.webs[id].allowed)
    }

    pub fn crosses_blocks(&self, reg: Reg) -> bool {
        self.webs.of(reg).is_some_and(|id| self.webs.webs[id].crosses_blocks)
    }

    pub fn is_chained(&self, reg: Reg) -> bool {
        self.webs.of(reg).is_some_and(|id| self.webs.is_chained(id))
    }

    /// Whether a value will have to be at its home sooner or later: to outlive a call, or as an argument or result.
    pub fn must_reach(&self, reg: Reg, home: Unit) -> bool {
        let web = self.webs.of(reg).map(|id| &self.webs.webs[id]);
        web.is_some_and(|web| {
            web.preserved != !0 && web.preserved & bit(home) != 0 || web.hints.iter().any(|hint| hint.0 == home)
        })
    }

    /// Lets the rest of a homeless value's chain follow it to `unit`.
    pub fn adopt(&mut self, reg: Reg, unit: Unit) {
        let Some(id) = self.webs.of(reg).filter(|&id| self.homes[id].is_none()) else { return };
        let (chain, position) = self.webs.chain(id);
        let base = units::step(unit, -(position as isize));
        if chain.len() > 1 && chain.iter().all(|&id| self.webs.webs[id].spans.len() <= LATE_CLAIM_LIMIT) {
            self.settle(&chain, base);
        } else if !self.webs.webs[id].is_constant {
            self.homes[id] = Some(unit);
        }
    }

    /// Makes `unit` the home of a loop's phi, and so of what flows back to it.
    pub fn rehome_phi(&mut self, reg: Reg, unit: Unit, id: LoopId, span: Span) {
        self.adopt(reg, unit);
        if let Some(web) = self.webs.of(reg).filter(|&web| !self.webs.is_chained(web)) {
            self.homes[web] = Some(unit);
        }
        self.occupancy.claim(span, bit(unit));
        self.loop_homes[id] |= bit(unit);
    }

    fn follow_hints(&mut self) {
        let mut hints = Vec::new();
        for start in self.webs.chain_starts() {
            for (position, &id) in self.webs.chain(start).0.iter().enumerate() {
                let web = &self.webs.webs[id];
                let bases = web.hints.iter().map(|&(unit, weight)| (units::step(unit, -(position as isize)), weight));
                hints.extend(bases.map(|(base, weight)| (weight, web.spans[0].start, start, base)));
            }
        }
        hints.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        for (_, _, start, base) in hints {
            let chain = self.webs.chain(start).0;
            if self.homes[start].is_none()
                && !chain.iter().any(|&id| self.avoids_calls(id) || self.is_remade_after_calls(id))
                && self.bases(&chain, |id| self.free_for(id)) & bit(base) != 0
            {
                self.settle(&chain, base);
            }
        }
    }

    fn settle_the_rest(&mut self) {
        let mut starts: Vec<WebId> = self.webs.chain_starts().filter(|&id| self.homes[id].is_none()).collect();
        starts.sort_by_cached_key(|&id| {
            let web = &self.webs.webs[id];
            // Within a block, the order of definition packs registers without gaps. Floats above zero sort as bits.
            let weight = if web.crosses_blocks || web.call_cost > 0.0 { web.weight.to_bits() } else { 0 };
            (!self.webs.is_chained(id), !web.hottest.to_bits(), !weight, web.spans[0].start)
        });
        for start in starts {
            let chain = self.webs.chain(start).0;
            if let Some(base) = self.choose_base(&chain) {
                self.settle(&chain, base);
            }
        }
    }

    fn choose_base(&self, chain: &Chain) -> Option<Unit> {
        let free = self.bases(chain, |id| self.free_for(id));
        let paid = free & self.bases(chain, |_| self.paid);
        let &[id] = &chain[..] else { return self.registers.first_of([paid, free]) };
        let web = &self.webs.webs[id];
        let worth_saving = if self.avoids_calls(id) { web.preserved & free } else { 0 };
        if self.is_remade_after_calls(id) {
            return None;
        }
        // A value that a call will displace anyway is not worth a register that must be saved.
        let last_resort = if web.preserved == !0 { free } else { 0 };
        self.registers.first_of([paid & web.preserved, worth_saving, paid, last_resort])
    }

    fn avoids_calls(&self, id: WebId) -> bool {
        let web = &self.webs.webs[id];
        web.call_cost >= self.save_cost && web.preserved != 0
    }

    fn is_remade_after_calls(&self, id: WebId) -> bool {
        let web = &self.webs.webs[id];
        web.is_constant && web.preserved != !0 && !self.avoids_calls(id)
    }

    fn free_for(&self, id: WebId) -> Mask {
        let web = &self.webs.webs[id];
        web.spans.iter().fold(web.allowed, |free, &span| free & !self.occupancy.claimed(span))
    }

    /// The units at which a chain can start, if each web must be in one of its `choices`.
    fn bases(&self, chain: &Chain, choices: impl Fn(WebId) -> Mask) -> Mask {
        chain.iter().enumerate().fold(!0, |bases, (position, &id)| bases & units::step_back(choices(id), position))
    }

    fn settle(&mut self, chain: &Chain, base: Unit) {
        for (position, &id) in chain.iter().enumerate() {
            let unit = units::step(base, position as isize);
            self.homes[id] = Some(unit);
            self.paid |= bit(unit);
            for &span in &self.webs.webs[id].spans {
                self.occupancy.claim(span, bit(unit));
            }
        }
    }

    fn find_loop_homes<I: Isa>(&mut self, live: &Liveness<I>) {
        if live.cfg.loops.is_empty() {
            return;
        }
        for value in live.defined() {
            if let (Some(home), Some(id)) = (self.home(value.reg), live.cfg.innermost(live.block_at(value.def))) {
                self.loop_homes[id] |= bit(home);
            }
        }
        for (id, data) in live.cfg.loops.iter().enumerate() {
            if let Some(parent) = data.parent {
                self.loop_homes[parent] |= self.loop_homes[id];
            }
        }
    }
}
