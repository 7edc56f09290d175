//! Switch lowering by binary search. The sorted cases are halved, at the widest gap near the middle, until a group is a
//! few comparisons, a bit test for each of a few targets, or dense enough for a jump table.
//!
//! So 1 to 20 with a target each, and 1000, become one comparison between the two groups, a table, and a test for 1000.

use riffle_ir::{Block, IntPredicate, Op, Sign, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Lower;
use super::values::shape_of;
use crate::isa::{Extra as _, Shape as _};
use crate::lower::{Edge, Select, Word};
use crate::mir::{self, Reg, Role};

/// Up to this many ranges are compared one after another.
const MAX_COMPARED: usize = 3;
/// A jump table needs this many ranges, and may have this many entries for each.
const MIN_TABLE_RANGES: usize = 6;
const MAX_ENTRIES_PER_RANGE: i128 = 12;
const MAX_BIT_TEST_TARGETS: usize = 3;

/// The values from `low` to `high`, both included, go to `target`.
#[derive(Clone, Copy)]
struct Case {
    low: i128,
    high: i128,
    target: mir::Block,
}

struct Switch<I: Select> {
    x: Reg,
    shape: I::Shape,
    sign: Sign,
    /// None if the default is unreachable.
    default: Option<mir::Block>,
    may_use_tables: bool,
}

/// Cases still to be told apart in `block`, where the value is known to lie within `bounds`.
struct Group<'c> {
    block: mir::Block,
    cases: &'c [Case],
    bounds: (i128, i128),
}

impl<I: Select> Lower<'_, I> {
    pub fn lower_switch(&mut self, value: Value) {
        let (func, inst) = (self.func, &self.func[value]);
        let (succs, ty) = (&func[self.current_block()].succs, func.ty(inst.args[0]));
        let has_negatives =
            ty.bits() >= 32 && inst.args[1..].iter().any(|&case| func.signed(case).is_some_and(i64::is_negative));
        let (sign, shape) = (if has_negatives { Sign::Signed } else { Sign::Unsigned }, shape_of::<I>(ty));

        // A target with phis is reached through a block that supplies their operands.
        let (mut targets, mut relays) = (FxHashMap::default(), Vec::new());
        let mut target_of = |this: &mut Self, succ: Block| {
            *targets.entry(succ).or_insert_with(|| {
                this.direct_target(succ).unwrap_or_else(|| {
                    let relay = this.mir.new_block();
                    relays.push((relay, succ));
                    relay
                })
            })
        };
        let is_exhaustive = func[func[succs[0]].insts[0]].op == Op::Unreachable;
        let mut cases = Vec::with_capacity(succs.len());
        for (&case, &succ) in inst.args[1..].iter().zip(&succs[1..]).filter(|&(_, &succ)| succ != succs[0]) {
            let bits = func.bits(case).unwrap_or(0);
            let number = if has_negatives { ty.signed(bits) } else { bits as i128 };
            cases.push(Case { low: number, high: number, target: target_of(self, succ) });
        }
        if cases.is_empty() {
            return self.jump(succs[0]);
        }
        cases.sort_unstable_by_key(|case| case.low);
        cases.dedup_by(|next, run| {
            let continues = next.target == run.target && (is_exhaustive || next.low == run.high + 1);
            run.high = if continues { next.high } else { run.high };
            continues
        });

        let x = self.extend(inst.args[0], sign, shape);
        let bits = self.extent(x).bits(sign, shape);
        let bounds = if has_negatives { (-1 << (bits - 1), (1 << (bits - 1)) - 1) } else { (0, (1 << bits) - 1) };
        let default = (!is_exhaustive).then(|| target_of(self, succs[0]));
        let may_use_tables = func.signature.attrs.string("no-jump-tables") != Some("true");
        self.dispatch(&Switch { x, shape, sign, default, may_use_tables }, &cases, bounds);
        for (relay, target) in relays {
            if !self.mir.blocks[relay].preds.is_empty() {
                self.switch_to(relay);
                self.jump(target);
            }
        }
    }

    fn dispatch(&mut self, switch: &Switch<I>, cases: &[Case], bounds: (i128, i128)) {
        let mut pending = vec![Group { block: self.block, cases, bounds }];
        while let Some(Group { block, cases, bounds }) = pending.pop() {
            if block != self.block {
                self.switch_to(block);
            }
            let span = cases[cases.len() - 1].high - cases[0].low + 1;
            if let Some(masks) = bit_masks(cases) {
                self.test_bits(switch, cases, bounds, &masks);
            } else if cases.len() <= MAX_COMPARED {
                self.compare_cases(switch, cases, bounds);
            } else if switch.may_use_tables
                && cases.len() >= MIN_TABLE_RANGES
                && span <= MAX_ENTRIES_PER_RANGE * cases.len() as i128
            {
                self.use_table(switch, cases, bounds);
            } else {
                let gap = |index: usize| (cases[index].low - cases[index - 1].high).ilog2();
                let middle = cases.len().div_ceil(4)..=cases.len() * 3 / 4;
                let split = middle.min_by_key(|&index| (u32::MAX - gap(index), index.abs_diff(cases.len() / 2)));
                let (below, above) = cases.split_at(split.unwrap_or(1));
                let (pivot, blocks) = (above[0].low, [self.mir.new_block(), self.mir.new_block()]);
                self.branch_on(switch, IntPredicate::Lt(switch.sign), switch.x, pivot, blocks);
                pending.push(Group { block: blocks[1], cases: above, bounds: (pivot, bounds.1) });
                pending.push(Group { block: blocks[0], cases: below, bounds: (bounds.0, pivot - 1) });
            }
        }
    }

    fn go_to(&mut self, target: mir::Block) {
        self.terminate(Role::Jump, I::Shape::int(64), &[], I::Extra::NONE, &[Edge::plain(target)]);
    }

    fn branch_on(
        &mut self,
        switch: &Switch<I>,
        predicate: IntPredicate,
        x: Reg,
        constant: i128,
        targets: [mir::Block; 2],
    ) {
        I::branch_on_comparison(self, predicate, switch.shape, x, Word::Constant(constant as i64), targets);
    }

    fn compare_cases(&mut self, switch: &Switch<I>, cases: &[Case], mut bounds: (i128, i128)) {
        let &Switch { x, sign, default, .. } = switch;
        for (index, case) in cases.iter().enumerate() {
            let is_last = index + 1 == cases.len();
            let (from_least, to_greatest) = (case.low <= bounds.0, case.high >= bounds.1);
            if is_last && default.is_none()
                || from_least && to_greatest && case.high >= bounds.0 && case.low <= bounds.1
            {
                return self.go_to(case.target);
            }
            let next = match default {
                Some(default) if is_last => default,
                _ => self.mir.new_block(),
            };
            let (predicate, left, constant) = match (from_least, to_greatest) {
                _ if case.low == case.high => (IntPredicate::Eq, x, case.low),
                (true, _) => (IntPredicate::Le(sign), x, case.high),
                (_, true) => (IntPredicate::Ge(sign), x, case.low),
                _ => (IntPredicate::Le(Sign::Unsigned), self.rebased(switch, case.low), case.high - case.low),
            };
            self.branch_on(switch, predicate, left, constant, [case.target, next]);
            if from_least {
                bounds.0 = bounds.0.max(case.high + 1);
            }
            if !is_last {
                self.switch_to(next);
            }
        }
    }

    fn rebased(&mut self, switch: &Switch<I>, base: i128) -> Reg {
        let amount = (base as i64).wrapping_neg();
        I::add_constant(
            self,
            switch.shape,
            switch.x,
            if switch.shape.bits() == 32 { amount as i32 as i64 } else { amount },
        )
    }

    /// The value less `first`, after leaving for the default if it is not from `first` to `last`.
    fn checked_index(&mut self, switch: &Switch<I>, (first, last): (i128, i128), bounds: (i128, i128)) -> Reg {
        let index = self.rebased(switch, first);
        if let Some(default) = switch.default
            && (bounds.0 < first || bounds.1 > last)
        {
            let within = self.mir.new_block();
            self.branch_on(switch, IntPredicate::Gt(Sign::Unsigned), index, last - first, [default, within]);
            self.switch_to(within);
        }
        index
    }

    fn test_bits(&mut self, switch: &Switch<I>, cases: &[Case], bounds: (i128, i128), masks: &[(mir::Block, u64)]) {
        let (low, last) = (cases[0].low, cases[cases.len() - 1].high);
        let first = if low >= 0 && last < 64 { 0 } else { low };
        let index = self.checked_index(switch, (first, last), bounds);
        let (tested, default) = match (switch.default, masks) {
            (None, [tested @ .., (untested, _)]) => (tested, *untested),
            (default, _) => (masks, default.unwrap_or(self.block)),
        };
        for &(target, mask) in tested {
            let (mask, next) = (self.int_constant(mask << (low - first)), self.mir.new_block());
            I::branch_on_bit(self, mask, index, [target, next]);
            self.switch_to(next);
        }
        self.go_to(default);
    }

    fn use_table(&mut self, switch: &Switch<I>, cases: &[Case], bounds: (i128, i128)) {
        // A few more entries are cheaper than a subtraction or a range check.
        const PADDING: i128 = 8;
        let (low, high) = (cases[0].low, cases[cases.len() - 1].high);
        let first = if (0..=PADDING).contains(&low) { 0 } else { low };
        let last = if (0..=PADDING).contains(&(bounds.1 - high)) { bounds.1 } else { high };
        let index = self.checked_index(switch, (first, last), bounds);
        let index = self.extend_reg(index, switch.shape.bits(), Sign::Unsigned, I::Shape::int(64));

        let (mut positions, mut edges) = (FxHashMap::default(), Vec::new());
        let mut position_of = |target| {
            *positions.entry(target).or_insert_with(|| {
                edges.push(Edge::plain(target));
                edges.len() as u32 - 1
            })
        };
        let mut entries = Vec::with_capacity((last - first + 1) as usize);
        let gap = Case { low: last + 1, high: last, target: cases[0].target };
        for case in cases.iter().chain([&gap]) {
            entries.resize_with((case.low - first) as usize, || position_of(switch.default.unwrap_or(case.target)));
            entries.resize_with((case.high - first + 1) as usize, || position_of(case.target));
        }
        let table = self.mir.tables.push(entries);
        I::jump_through_table(self, index, table, &edges);
    }
}

/// For each target, its cases as bits from the first case up, if testing those beats comparing.
fn bit_masks(cases: &[Case]) -> Option<SmallVec<[(mir::Block, u64); MAX_BIT_TEST_TARGETS]>> {
    let first = cases[0].low;
    if cases[cases.len() - 1].high - first >= 64 {
        return None;
    }
    let mut masks = SmallVec::<[(mir::Block, u64); MAX_BIT_TEST_TARGETS]>::new();
    for case in cases {
        let bits = u64::MAX >> (63 - (case.high - case.low)) << (case.low - first);
        match masks.iter_mut().find(|(target, _)| *target == case.target) {
            Some((_, mask)) => *mask |= bits,
            None => masks.push((case.target, bits)),
        }
    }
    (masks.len() <= MAX_BIT_TEST_TARGETS && cases.len() >= masks.len() + 2).then_some(masks)
}
