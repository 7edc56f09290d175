//! Joins values that want the same register into webs, and webs that want consecutive registers into chains.
//!
//! A phi and its arguments, or a tied result and its input, share a web if they are never live together. The members of
//! a tuple are linked into a chain, which carries each position back to the instruction that produces the value. Wishes
//! are granted most frequent first. A short-lived value with no wishes is in no web.

use smallvec::SmallVec;

use super::liveness::{Liveness, Origin, Point, Span};
use super::units::{self, Mask, Unit};
use crate::isa::Isa;
use crate::machine::frequency::edge_frequency;
use crate::mir::{Inst, Placement, Reg, RegSet};

pub type WebId = usize;

// What a wish weighs, beside the frequency of the copy that granting it saves.
/// A copy on a critical edge costs a branch too.
const ON_CRITICAL_EDGE: f32 = 1.5;
/// Two values that come from or go to the same fixed register save a second copy.
const WITH_SHARED_HINT: f32 = 1.1;
/// A tuple's inputs yield to ties, whose copies no other choice of register can avoid.
const IN_TUPLE: f32 = 0.9;
/// Any commuting input will do, so this wish yields to all that have no choice.
const COMMUTING: f32 = 0.7;
/// The tie-breaks between a value's fixed registers: for where a local one goes, and where any other comes from.
const LOCAL_DESTINATION: f32 = 1.01;
const LASTING_SOURCE: f32 = 1.1;
/// Remaking a constant costs this much of a reload for each instruction, since nothing waits for memory.
const REMAKING: f32 = 0.25;

/// The most registers in a chain of overlapping tuples.
const LONGEST_CHAIN: usize = 8;

pub type Chain = SmallVec<[WebId; LONGEST_CHAIN]>;

#[derive(Default)]
pub struct Web {
    /// The web that this one was merged into.
    merged: Option<u32>,
    below: Option<u32>,
    above: Option<u32>,
    /// In order, and apart.
    pub spans: SmallVec<[Span; 2]>,
    /// The units that every member may be in.
    pub allowed: Mask,
    /// Those of `allowed` in which it would outlive the calls that it crosses.
    pub preserved: Mask,
    /// What a preserved register would save, in instructions run.
    pub call_cost: f32,
    /// The total frequency of its uses, and the greatest.
    pub weight: f32,
    pub hottest: f32,
    /// The fixed registers that members come from or go to, and how often.
    pub hints: SmallVec<[(Unit, f32); 2]>,
    pub crosses_blocks: bool,
    pub is_constant: bool,
}

/// `second` wants the register of `first`, or if `adjacent` the one after.
struct Wish {
    first: Reg,
    second: Reg,
    adjacent: bool,
    weight: f32,
}

pub struct Webs {
    pub webs: Vec<Web>,
    /// By register index.
    web_of: Vec<Option<u32>>,
    allocatable: Mask,
}

impl Webs {
    pub fn new<I: Isa>(live: &Liveness<I>, allocatable: Mask) -> Webs {
        let mut webs = Webs {
            webs: Vec::with_capacity(live.values.len() / 2),
            web_of: vec![None; live.values.len()],
            allocatable,
        };
        let mut wishes = webs.collect_wishes(live);
        for wish in &mut wishes {
            wish.weight *= if webs.share_a_hint(wish.first, wish.second) { WITH_SHARED_HINT } else { 1.0 };
        }
        wishes.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        for wish in wishes {
            let (Some(first), Some(second)) = (webs.ensure(live, wish.first), webs.ensure(live, wish.second)) else {
                continue;
            };
            if wish.adjacent { webs.link(first, second) } else { webs.unify(first, second) }
        }
        for value in live.defined() {
            if webs.web_of[value.reg.index()].is_some()
                || !live.is_local(value.reg)
                || live.calls_crossed(value.reg) > 0.0
            {
                webs.web_of[value.reg.index()] = webs.ensure(live, value.reg).map(|id| id as u32);
            }
        }
        webs
    }

    pub fn of(&self, reg: Reg) -> Option<WebId> {
        self.web_of[reg.index()].map(|id| id as WebId)
    }

    /// The lowest web of each chain. A web alone is a chain of one.
    pub fn chain_starts(&self) -> impl Iterator<Item = WebId> {
        (0..self.webs.len()).filter(|&id| self.webs[id].merged.is_none() && self.webs[id].below.is_none())
    }

    pub fn is_chained(&self, id: WebId) -> bool {
        self.webs[id].below.is_some() || self.webs[id].above.is_some()
    }

    /// The chain that a web is in, and its position there.
    pub fn chain(&self, id: WebId) -> (Chain, usize) {
        let downward = std::iter::successors(Some(id), |&id| self.webs[id].below.map(|id| id as WebId));
        let (position, lowest) = downward.enumerate().last().unwrap_or((0, id));
        (std::iter::successors(Some(lowest), |&id| self.webs[id].above.map(|id| id as WebId)).collect(), position)
    }

    fn share_a_hint(&self, a: Reg, b: Reg) -> bool {
        let hints = |reg: Reg| self.of(reg).into_iter().flat_map(|id| &self.webs[id].hints).map(|hint| hint.0);
        hints(a).any(|unit| hints(b).any(|other| other == unit))
    }

    /// Also records hints and limits, which concern one value each.
    fn collect_wishes<I: Isa>(&mut self, live: &Liveness<I>) -> Vec<Wish> {
        let func = live.func;
        let mut wishes = Vec::new();
        for &block in &func.layout {
            let data = &func.blocks[block];
            let preds = if data.phis.is_empty() { &[][..] } else { &data.preds };
            for (index, &pred) in preds.iter().enumerate() {
                let weight = edge_frequency(func, pred, block)
                    * if func.blocks[pred].succs.len() > 1 { ON_CRITICAL_EDGE } else { 1.0 };
                let args = data.phis.iter().map(|phi| (phi.def, phi.args[index]));
                wishes.extend(args.map(|(first, second)| Wish { first, second, adjacent: false, weight }));
            }
            for (point, inst) in live.insts(block) {
                self.inst_wishes(live, inst, point, data.frequency, &mut wishes);
            }
        }
        wishes
    }

    fn inst_wishes<I: Isa>(
        &mut self,
        live: &Liveness<I>,
        inst: &Inst<I>,
        point: Point,
        weight: f32,
        wishes: &mut Vec<Wish>,
    ) {
        if let Some(transfer) = live.func.transfer(inst) {
            for (&input, place) in inst.regs.iter().zip(&transfer.places) {
                if let Placement::TiedTo(result) = *place {
                    wishes.push(Wish { first: inst.regs[result], second: input, adjacent: false, weight });
                }
            }
            return transfer.fixed(inst).for_each(|operand| self.hint(live, inst, operand, weight));
        }
        if !I::may_have_constraints(inst) {
            return;
        }
        let constraints = inst.constraints();
        for &(operand, fixed) in constraints.fixed {
            self.hint(live, inst, (inst.regs[operand as usize], fixed), weight);
        }
        let mut wish =
            |first: Reg, second: Reg, adjacent, weight| wishes.push(Wish { first, second, adjacent, weight });
        let dies = |reg: Reg| reg.is_virtual() && !live.is_live(reg, point + 1);
        if !constraints.commuting.is_empty() {
            let inputs = constraints.commuting.map(|operand| inst.regs[operand as usize]);
            inputs.filter(|&reg| dies(reg)).for_each(|reg| wish(inst.regs[0], reg, false, COMMUTING * weight));
            return;
        }
        for &(def, used) in constraints.tied.iter().filter(|&&(_, used)| dies(inst.regs[used as usize])) {
            wish(inst.regs[def as usize], inst.regs[used as usize], false, weight);
        }
        for tuple in &constraints.tuples {
            for pair in inst.regs[tuple.start as usize..tuple.end as usize].windows(2) {
                // Results can land nowhere else, so their order comes first.
                wish(
                    pair[0],
                    pair[1],
                    true,
                    if tuple.start < inst.def_count { f32::INFINITY } else { IN_TUPLE * weight },
                );
            }
        }
        if let Some((operand, RegSet(choices))) = constraints.confined
            && let Some(id) = self.ensure(live, inst.regs[operand as usize])
        {
            self.webs[id].allowed &= choices;
        }
    }

    /// Notes that an operand must be in a fixed register.
    fn hint<I: Isa>(&mut self, live: &Liveness<I>, inst: &Inst<I>, (reg, fixed): (Reg, Reg), weight: f32) {
        let Some(id) = self.ensure(live, reg) else { return };
        // Within a block, a value that must move anyway is best at home where it is going. One that lives longer would
        // be in others' way until it got there.
        let weight = match (live.is_local(reg), inst.defs().contains(&reg)) {
            (true, false) => weight * LOCAL_DESTINATION,
            (false, true) => weight * LASTING_SOURCE,
            _ => weight,
        };
        add_hint(&mut self.webs[id], (units::unit_of(fixed), weight));
    }

    /// The web of a value, which is made if there is none. `None` if the value needs no register.
    fn ensure<I: Isa>(&mut self, live: &Liveness<I>, reg: Reg) -> Option<WebId> {
        if !reg.is_virtual() || live.origin(reg) == Origin::Undefined {
            return None;
        }
        if let Some(id) = self.of(reg) {
            return Some(self.root(id));
        }
        let frequencies = live.uses(reg).iter().map(|&point| live.frequency_at(point));
        let (weight, hottest) = frequencies.fold((0.0, 0.0), |(total, most), one| (total + one, one.max(most)));
        let (crossed, born) = (live.calls_crossed(reg), live.frequency_at(live.value(reg).def));
        let call_cost = match live.origin(reg) {
            Origin::Constant(size) => (crossed.min(weight) - born).max(0.0) * REMAKING * f32::from(size),
            _ => crossed.min(weight) + crossed.min(born),
        };
        self.webs.push(Web {
            spans: SmallVec::from_slice(live.spans(reg)),
            allowed: self.allocatable & units::of_class(reg.class()),
            preserved: if crossed > 0.0 { I::REGISTERS.preserved(reg.kind()) } else { !0 },
            call_cost,
            weight,
            hottest: born.max(hottest),
            crosses_blocks: !live.is_local(reg),
            is_constant: live.origin(reg) != Origin::Computed,
            ..Web::default()
        });
        self.web_of[reg.index()] = Some(self.webs.len() as u32 - 1);
        Some(self.webs.len() - 1)
    }

    fn root(&mut self, mut id: WebId) -> WebId {
        while let Some(parent) = self.webs[id].merged {
            self.webs[id].merged = self.webs[parent as usize].merged.or(Some(parent));
            id = parent as WebId;
        }
        id
    }

    fn link(&mut self, lower: WebId, upper: WebId) {
        match (self.webs[lower].above, self.webs[upper].below) {
            (Some(above), _) => self.unify(above as WebId, upper),
            (_, Some(below)) => self.unify(lower, below as WebId),
            _ => {
                let (low, high) = (self.chain(lower).0, self.chain(upper).0);
                if low[0] != high[0] && low.len() + high.len() <= LONGEST_CHAIN {
                    self.set_chain(&[lower, upper]);
                }
            }
        }
    }

    /// Merges two webs, and so their chains, if no two values in one register would be live together.
    fn unify(&mut self, a: WebId, b: WebId) {
        let mut sides = [self.chain(a), self.chain(b)];
        sides.sort_by_key(|side| std::cmp::Reverse(side.1));
        let [(mut chain, position), (other, other_position)] = sides;
        let shift = position - other_position;
        if chain[0] == other[0]
            || shift + other.len() > LONGEST_CHAIN
            || chain[shift..].iter().zip(&other).any(|(&a, &b)| overlap(&self.webs[a].spans, &self.webs[b].spans))
        {
            return;
        }
        for (index, &id) in other.iter().enumerate() {
            match chain.get_mut(shift + index) {
                Some(kept) => *kept = self.merge(*kept, id),
                None => chain.push(id),
            }
        }
        self.set_chain(&chain);
    }

    fn set_chain(&mut self, chain: &[WebId]) {
        for pair in chain.windows(2) {
            self.webs[pair[0]].above = Some(pair[1] as u32);
            self.webs[pair[1]].below = Some(pair[0] as u32);
        }
    }

    fn merge(&mut self, a: WebId, b: WebId) -> WebId {
        let (large, small) = if self.webs[a].spans.len() >= self.webs[b].spans.len() { (a, b) } else { (b, a) };
        let from = std::mem::replace(&mut self.webs[small], Web { merged: Some(large as u32), ..Web::default() });
        let web = &mut self.webs[large];
        from.spans.into_iter().for_each(|span| insert(&mut web.spans, span));
        from.hints.into_iter().for_each(|hint| add_hint(web, hint));
        web.allowed &= from.allowed;
        web.preserved &= from.preserved;
        web.call_cost += from.call_cost;
        web.weight += from.weight;
        web.hottest = web.hottest.max(from.hottest);
        web.crosses_blocks |= from.crosses_blocks;
        web.is_constant = false;
        large
    }
}

fn add_hint(web: &mut Web, (unit, weight): (Unit, f32)) {
    match web.hints.iter_mut().find(|hint| hint.0 == unit) {
        Some(hint) => hint.1 += weight,
        None => web.hints.push((unit, weight)),
    }
}

fn overlap(a: &[Span], b: &[Span]) -> bool {
    let (few, many) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    few.iter().any(|span| {
        many.get(many.partition_point(|other| other.end <= span.start)).is_some_and(|other| other.start < span.end)
    })
}

fn insert(spans: &mut SmallVec<[Span; 2]>, span: Span) {
    let at = spans.partition_point(|other| other.end < span.start);
    match spans.get(at).copied() {
        Some(before) if before.end == span.start => {
            let bridges = spans.get(at + 1).is_some_and(|after| after.start == span.end);
            spans[at].end = if bridges { spans.remove(at + 1).end } else { span.end };
        }
        Some(after) if after.start == span.end => spans[at].start = span.start,
        _ => spans.insert(at, span),
    }
}
