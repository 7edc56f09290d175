//! Finds instructions for shuffles, knowing nothing of the IR.
//!
//! A shuffle is a list of goals, one for each destination register, and a goal is a [`ByteMap`]:
//! lane types play no part, so every permute is tried at every width. Goals that share many sources
//! are first tried as a group (`butterfly`). Each other goal gets the cheapest of a few permutes
//! (`search`), a bitwise select, and table look-ups (`cover`). Inside a loop a table's mask is
//! nearly free, so the same prices lead to other choices. Equal goals and equal steps are made once.

mod butterfly;
mod cover;
mod permute;
mod prices;
mod search;
#[cfg(test)]
mod tests;

pub use riffle_codegen::shuffle::{Operand, Price};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

pub use permute::{Motion, Permute};
use prices::COPY;
pub use prices::{PERMUTE, Prices};
use search::{FIRST_STEP, Goal, MAX_SOURCES, Problem, Sequence, Spare, ZEROS};

pub type Byte = riffle_codegen::shuffle::Byte<16>;
pub type ByteMap = riffle_codegen::shuffle::ByteMap<16>;
pub type Plan = riffle_codegen::shuffle::Plan<Action>;

/// The most goals whose order is chosen. More than that are not replaced in place.
const MAX_REORDERED: usize = 4;

/// One instruction, apart from the constant that it may need.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    Permute(Permute),
    /// Each byte from the first operand where `keep` is all ones, and from the second elsewhere.
    Select {
        keep: [u8; 16],
        size: u8,
    },
    /// `tbl` on the operands or, if `over`, `tbx` over the first operand on the others.
    Table {
        indices: [u8; 16],
        size: u8,
        over: bool,
    },
}

/// Plans `goals`. `dies[source]` says that nothing reads that register after the shuffle.
pub fn plan(goals: &[ByteMap], dies: &[bool], prices: &Prices) -> Plan {
    let order = order(goals);
    let mut last_reader: SmallVec<[usize; 8]> = dies.iter().map(|&dies| if dies { 0 } else { usize::MAX }).collect();
    for (turn, &index) in order.iter().enumerate() {
        let goal = &goals[index];
        // A source that is a result as it stands lives on.
        let until = if goal.unchanged().is_some() { usize::MAX } else { turn };
        goal.reads().for_each(|(_, source, _)| last_reader[source] = last_reader[source].max(until));
    }
    let mut planner = Planner { prices, plan: Plan::new(goals.len()), last_reader, turn: 0, home: 0, alike: 1 };
    if let [goal] = goals {
        planner.plan.results[0] = planner.single(goal);
        return planner.plan;
    }
    let mut known_goals = planner.groups(goals);
    let mut patterns = FxHashMap::<ByteMap, FxHashSet<&ByteMap>>::default();
    for (turn, &index) in order.iter().enumerate() {
        let goal = &goals[index];
        (planner.turn, planner.home) = (turn, index);
        if let Some(source) = goal.unchanged() {
            planner.plan.results[index] = Some(Operand::Source(source));
            continue;
        }
        planner.plan.results[index] = *known_goals.entry(*goal).or_insert_with(|| {
            planner.plain(goal).or_else(|| {
                if patterns.is_empty() {
                    goals.iter().for_each(|goal| _ = patterns.entry(goal.pattern()).or_default().insert(goal));
                }
                planner.alike = patterns[&goal.pattern()].len() as Price;
                planner.searched(goal)
            })
        });
    }
    planner.plan
}

/// The order to build goals in. Where it can, a goal waits for the others that read the source that it replaces.
fn order(goals: &[ByteMap]) -> SmallVec<[usize; 8]> {
    let mut order: SmallVec<[usize; 8]> = (0..goals.len()).collect();
    if (2..=MAX_REORDERED).contains(&goals.len()) {
        let reads: SmallVec<[_; 4]> = goals.iter().map(ByteMap::sources).collect();
        for turn in 0..goals.len() {
            let waiting = &order[turn..];
            let holds_up = |reader: usize, index: usize| reader != index && reads[reader].contains(&index);
            // In a cycle, the goal that holds up the most goes first, unless it is best made in place.
            let urgency = |index: usize| match waiting.iter().any(|&reader| holds_up(reader, index)) {
                true if goals[index].reads().all(|(at, _, offset)| at == offset) => 0,
                true => waiting.iter().filter(|&&other| holds_up(index, other)).count(),
                false => usize::MAX,
            };
            let next = (0..waiting.len()).rev().max_by_key(|&place| urgency(waiting[place])).unwrap_or(0);
            order[turn..=turn + next].rotate_right(1);
        }
    }
    order
}

struct Planner<'a> {
    prices: &'a Prices,
    plan: Plan,
    /// For each source, the turn of the last goal that reads it; past all turns if it lives on.
    last_reader: SmallVec<[usize; 8]>,
    /// Of the goal being planned: its turn, the source that it replaces, and how many goals would share its constants.
    turn: usize,
    home: usize,
    alike: Price,
}

impl Planner<'_> {
    /// This goal's share of the price of a constant that `movi` makes, or of one in memory.
    fn constant_price(&self, is_immediate: bool) -> Price {
        if is_immediate { self.prices.immediate() } else { self.prices.loaded() }.div_ceil(self.alike)
    }

    fn is_spare(&self, source: usize) -> bool {
        self.last_reader[source] <= self.turn
    }

    /// Whether the result may take this source's register. A result that replaces the same part of
    /// the first operand, as a returned or loop-carried value does, needs no copy afterwards.
    fn is_home(&self, source: usize) -> bool {
        self.is_spare(source) && source == self.home
    }

    /// Builds the goals that are best solved together.
    fn groups(&mut self, goals: &[ByteMap]) -> FxHashMap<ByteMap, Option<Operand>> {
        let mut built = FxHashMap::default();
        let moving = goals.iter().filter(|goal| goal.unchanged().is_none());
        let mut wide: Vec<_> = moving.map(|goal| (goal.sources(), *goal)).filter(|(s, _)| s.len() >= 4).collect();
        wide.sort_by(|a, b| (&a.0, a.1.0).cmp(&(&b.0, b.1.0)));
        wide.dedup();
        for group in wide.chunk_by(|a, b| a.0 == b.0).filter(|group| group.len() > 1) {
            let goals: Vec<_> = group.iter().map(|&(_, goal)| goal).collect();
            if let Some(network) = self.network(&goals) {
                built.extend(goals.into_iter().zip(self.build_network(&network)));
            }
        }
        built
    }

    fn network(&self, goals: &[ByteMap]) -> Option<butterfly::Network> {
        butterfly::network(goals, &|leaf| self.search(leaf, &leaf.sources(), PERMUTE + 1).is_some())
    }

    fn build_network(&mut self, network: &butterfly::Network) -> Vec<Option<Operand>> {
        let mut values: Vec<_> = network.leaves.iter().map(|leaf| self.single(leaf)).collect();
        for stage in &network.stages {
            let step = |&(permute, [x, y]): &(Permute, [usize; 2])| {
                Some(self.plan.step(Action::Permute(permute), [values[x]?, values[y]?]))
            };
            values = stage.iter().map(step).collect();
            self.plan.price += PERMUTE * stage.len() as Price;
        }
        values
    }

    /// Builds one goal in the cheapest way.
    fn single(&mut self, goal: &ByteMap) -> Option<Operand> {
        self.plain(goal).or_else(|| self.searched(goal))
    }

    /// Builds a goal that takes no instruction, or one permute.
    fn plain(&mut self, goal: &ByteMap) -> Option<Operand> {
        if let Some(source) = goal.unchanged() {
            return Some(Operand::Source(source));
        }
        let sources = goal.sources();
        if sources.is_empty() {
            return goal.has_zeros().then_some(Operand::Zeros);
        }
        let sequence = self.search(goal, &sources, PERMUTE + 1)?;
        Some(self.build_sequence(&sequence, &sources))
    }

    fn searched(&mut self, goal: &ByteMap) -> Option<Operand> {
        let sources = Some(goal.sources()).filter(|sources| !sources.is_empty())?;
        let cover = self.cover(goal, &sources);
        let select = self.select(goal, &sources).filter(|&(price, ..)| price <= cover.price);
        // Permutes win a tie: they need no constant and no tuple.
        let bound = select.map_or(cover.price, |(price, ..)| price) + 1;
        if let Some(sequence) = self.search(goal, &sources, bound) {
            return Some(self.build_sequence(&sequence, &sources));
        }
        if let Some((price, action, operands)) = select {
            self.plan.price += price;
            return Some(self.plan.step(action, operands));
        }
        let tree = (sources.len() as Price - 1) * PERMUTE;
        let network = if sources.len() > MAX_SOURCES && tree < bound { self.network(&[*goal]) } else { None };
        match network {
            Some(network) => self.build_network(&network)[0],
            None => self.build_cover(goal, &cover),
        }
    }

    fn search(&self, goal: &ByteMap, sources: &[usize], bound: Price) -> Option<Sequence> {
        if sources.len() > MAX_SOURCES {
            return None;
        }
        let (grain, lanes) = goal.lanes();
        let mut goal = Goal::default();
        for (at, byte) in (0..).zip(lanes.0).filter(|&(_, byte)| byte != Byte::ANY) {
            let numbered = |(source, offset)| (sources.partition_point(|&other| other < source) * 16 + offset) as u8;
            goal.want(at, byte.origin().map_or(ZEROS * 16, numbered))?;
        }
        let set =
            |test: fn(&Self, usize) -> bool| sources.iter().rfold(0, |set, &s| set << 1 | u8::from(test(self, s)));
        let home = set(Self::is_home);
        let spare = Spare { any: set(Self::is_spare), here: home, home };
        search::search(Problem { goal, grain, spare, zeros: self.prices.immediate(), bound })
    }

    fn build_sequence(&mut self, sequence: &Sequence, sources: &[usize]) -> Operand {
        let mut values = [Operand::Zeros; FIRST_STEP as usize + search::MAX_STEPS];
        values.iter_mut().zip(sources).for_each(|(value, &source)| *value = Operand::Source(source));
        for (place, &(permute, operands)) in (usize::from(FIRST_STEP)..).zip(sequence.steps.iter().flatten()) {
            values[place] =
                self.plan.step(Action::Permute(permute), operands.map(|operand| values[usize::from(operand)]));
        }
        self.plan.price += sequence.price;
        values[usize::from(sequence.result)]
    }

    /// A bitwise select, if every byte stays in place and there are two choices.
    fn select(&self, goal: &ByteMap, sources: &[usize]) -> Option<(Price, Action, [Operand; 2])> {
        let (kept, other) = match (sources, goal.has_zeros()) {
            (&[kept], true) => (kept, Operand::Zeros),
            (&[kept, other], false) => (kept, Operand::Source(other)),
            _ => return None,
        };
        if goal.reads().any(|(at, _, offset)| at != offset) {
            return None;
        }
        // A byte that does not matter copies the other half, since `movi` makes two equal halves.
        let wanted = |at: usize| if goal.0[at] == Byte::ANY { goal.0[at ^ 8] } else { goal.0[at] };
        let keeps = |at: usize| wanted(at).origin().is_some_and(|(source, _)| source == kept);
        let keep: [u8; 16] = std::array::from_fn(|at| if keeps(at) { 0xff } else { 0 });
        let mask = self.constant_price(keep[..8] == keep[8..]);
        let needs_copy = self.prices.in_loop && other != Operand::Zeros && !sources.iter().any(|&s| self.is_spare(s));
        let price = PERMUTE + mask + if needs_copy { COPY } else { 0 };
        Some((price, Action::Select { keep, size: goal.size() }, [Operand::Source(kept), other]))
    }
}
