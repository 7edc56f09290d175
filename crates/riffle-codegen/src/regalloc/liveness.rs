//! Where each value is live, and where it is used.
//!
//! Points number the function in layout order. A block starts with one pair of points for its phis; each instruction
//! then has a pair, the first where it reads and the second where it writes. A phi's argument is read at the last point
//! of the predecessor. A value's spans come from walking back from its uses to its definition, so the work is the size
//! of the result, and there are no per-block sets.

use std::ops::Range;

use rustc_hash::FxHashSet;

use crate::isa::Isa;
use crate::machine::cfg::{Cfg, LoopId, Rank, pred_index};
use crate::machine::live::{Pressure, by_class};
use crate::mir::{Block, Function, Inst, Reg, Role};

pub type Point = u32;

/// The points from `start` up to, but without, `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub start: Point,
    pub end: Point,
}

/// How a value that is in no register gets into one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// From its spill slot.
    Computed,
    /// By running its definition again, which takes this many instructions.
    Constant(u8),
    /// Any bits will do, as only one operand of one instruction reads it. An undefined value that more read counts as
    /// computed, so that they agree: `x + x` is even, and a minimum is the value that it compared.
    Undefined,
}

#[derive(Clone)]
pub struct Value {
    pub reg: Reg,
    pub origin: Origin,
    pub def: Point,
    /// The end of the last span.
    pub end: Point,
    spans: Range<u32>,
    uses: Range<u32>,
}

/// What leaving a loop adds to the distance to a use.
const LOOP_EXIT_DISTANCE: u32 = 1 << 20;

/// Scanning for the blocks where a value is live beats sorting them if at least one in this many is among them.
const DENSE: usize = 8;

pub struct Liveness<'a, I: Isa> {
    pub func: &'a Function<I>,
    pub cfg: &'a Cfg,
    /// By register index.
    pub values: Vec<Value>,
    spans: Vec<Span>,
    uses: Vec<Point>,
    /// The first point of each rank, and then the end of the function.
    starts: Vec<Point>,
    /// The rank of each pair of points.
    ranks: Vec<u32>,
    /// The point of each call, with the total frequency of the calls up to and with it.
    calls: Vec<(Point, f64)>,
    /// Some call may return a second time, when slots that seemed dead are read again.
    pub returns_twice: bool,
}

impl<'a, I: Isa> Liveness<'a, I> {
    pub fn new(func: &'a Function<I>, cfg: &'a Cfg) -> Liveness<'a, I> {
        let unused = Value { reg: Reg::NONE, origin: Origin::Undefined, def: 0, end: 0, spans: 0..0, uses: 0..0 };
        let pairs = func.layout.iter().map(|&block| func.blocks[block].insts.len() + 1).sum();
        let mut live = Liveness {
            func,
            cfg,
            values: vec![unused; func.reg_count],
            spans: Vec::with_capacity(pairs),
            uses: Vec::new(),
            starts: Vec::with_capacity(func.layout.len() + 1),
            ranks: Vec::with_capacity(pairs),
            calls: Vec::new(),
            returns_twice: func.transfers.values().any(|transfer| transfer.returns_twice),
        };
        let uses = live.number(pairs);
        live.group_uses(&uses);
        live.find_spans();
        live
    }

    /// Records the definitions and calls, and returns the uses in order.
    fn number(&mut self, pairs: usize) -> Vec<(Reg, Point)> {
        let func = self.func;
        let mut uses = Vec::with_capacity(2 * pairs);
        let mut call_total = 0.0;
        let mut read_undefined = FxHashSet::default();
        for (rank, &block) in func.layout.iter().enumerate() {
            let data = &func.blocks[block];
            let mut point = 2 * self.ranks.len() as Point;
            self.starts.push(point);
            self.ranks.resize(self.ranks.len() + data.insts.len() + 1, rank as u32);
            for phi in &data.phis {
                self.define(phi.def, point, Origin::Computed);
            }
            for inst in &data.insts {
                point += 2;
                for &reg in inst.uses().iter().filter(|reg| reg.is_virtual()) {
                    uses.push((reg, point));
                    if self.origin(reg) == Origin::Undefined && !read_undefined.insert(reg) {
                        self.values[reg.index()].origin = Origin::Computed;
                    }
                }
                for &def in inst.defs().iter().filter(|reg| reg.is_virtual()) {
                    self.define(def, point + 1, origin(inst));
                }
                if inst.role() == Role::Call {
                    call_total += f64::from(data.frequency);
                    self.calls.push((point, call_total));
                }
            }
            for &succ in data.succs.iter().filter(|&&succ| !func.blocks[succ].phis.is_empty()) {
                let index = pred_index(func, block, succ);
                uses.extend(func.blocks[succ].phis.iter().map(|phi| (phi.args[index], point + 1)));
            }
        }
        self.starts.push(2 * self.ranks.len() as Point);
        uses
    }

    fn define(&mut self, reg: Reg, def: Point, origin: Origin) {
        let value = &mut self.values[reg.index()];
        (value.reg, value.def, value.origin) = (reg, def, origin);
    }

    /// A counting sort by value.
    fn group_uses(&mut self, uses: &[(Reg, Point)]) {
        for (reg, _) in uses {
            self.values[reg.index()].uses.end += 1;
        }
        let mut total = 0;
        for value in &mut self.values {
            let count = value.uses.end;
            value.uses = total..total;
            total += count;
        }
        self.uses = vec![0; uses.len()];
        for &(reg, point) in uses {
            let range = &mut self.values[reg.index()].uses;
            self.uses[range.end as usize] = point;
            range.end += 1;
        }
    }

    fn find_spans(&mut self) {
        // For the value at hand: the ranks where it is live, and its end in each.
        let (mut touched, mut ends) = (Vec::new(), vec![0; self.starts.len()]);
        for index in 0..self.values.len() {
            let Value { reg, origin, def, .. } = self.values[index];
            if origin == Origin::Undefined {
                continue;
            }
            let (first, home) = (self.spans.len(), self.rank_at(def));
            let last_use = self.uses(reg).last().copied().unwrap_or(def);
            if self.rank_at(last_use) == home {
                self.spans.push(Span { start: def, end: last_use + 1 });
            } else {
                self.walk_back(reg, &mut touched, &mut ends);
                let last = touched.iter().copied().max().unwrap_or(home);
                if last - home < DENSE * touched.len() && touched.iter().all(|&rank| rank >= home) {
                    touched.clear();
                    touched.extend((home..=last).filter(|&rank| ends[rank] != 0));
                } else {
                    touched.sort_unstable();
                }
                for rank in touched.drain(..) {
                    let start = if rank == home { def } else { self.starts[rank] };
                    let end = std::mem::take(&mut ends[rank]);
                    match self.spans[first..].last_mut() {
                        Some(last) if last.end == start => last.end = end,
                        _ => self.spans.push(Span { start, end }),
                    }
                }
            }
            self.values[index].spans = first as u32..self.spans.len() as u32;
            self.values[index].end = self.spans[self.spans.len() - 1].end;
        }
    }

    fn walk_back(&self, reg: Reg, touched: &mut Vec<Rank>, ends: &mut [Point]) {
        let mut reach = |touched: &mut Vec<Rank>, rank: Rank, end: Point| {
            if ends[rank] == 0 {
                touched.push(rank);
            }
            ends[rank] = ends[rank].max(end);
        };
        let def = self.value(reg).def;
        reach(touched, self.rank_at(def), def + 1);
        for &point in self.uses(reg) {
            reach(touched, self.rank_at(point), point + 1);
        }
        let mut next = 1;
        while let Some(&rank) = touched.get(next) {
            next += 1;
            for &pred in &self.func.blocks[self.func.layout[rank]].preds {
                let pred = self.cfg.rank(pred);
                reach(touched, pred, self.starts[pred + 1]);
            }
        }
    }

    pub fn value(&self, reg: Reg) -> &Value {
        &self.values[reg.index()]
    }

    pub fn origin(&self, reg: Reg) -> Origin {
        self.value(reg).origin
    }

    /// The values that need a place: those that are defined, and not as [`Origin::Undefined`].
    pub fn defined(&self) -> impl Iterator<Item = &Value> {
        self.values.iter().filter(|value| value.origin != Origin::Undefined)
    }

    pub fn spans(&self, reg: Reg) -> &[Span] {
        let range = &self.value(reg).spans;
        &self.spans[range.start as usize..range.end as usize]
    }

    pub fn uses(&self, reg: Reg) -> &[Point] {
        let range = &self.value(reg).uses;
        &self.uses[range.start as usize..range.end as usize]
    }

    pub fn uses_in(&self, reg: Reg, span: Span) -> &[Point] {
        let uses = self.uses(reg);
        &uses[uses.partition_point(|&point| point < span.start)..uses.partition_point(|&point| point < span.end)]
    }

    pub fn point_count(&self) -> Point {
        self.starts[self.starts.len() - 1]
    }

    fn rank_at(&self, point: Point) -> Rank {
        self.ranks[point as usize / 2] as Rank
    }

    pub fn block_at(&self, point: Point) -> Block {
        self.func.layout[self.rank_at(point)]
    }

    pub fn frequency_at(&self, point: Point) -> f32 {
        self.func.blocks[self.block_at(point)].frequency
    }

    /// The instruction that defines a value other than a phi.
    pub fn definition(&self, reg: Reg) -> &'a Inst<I> {
        let def = self.value(reg).def;
        &self.func.blocks[self.block_at(def)].insts[(def - self.starts[self.rank_at(def)]) as usize / 2 - 1]
    }

    pub fn block_span(&self, block: Block) -> Span {
        let rank = self.cfg.rank(block);
        Span { start: self.starts[rank], end: self.starts[rank + 1] }
    }

    pub fn loop_span(&self, id: LoopId) -> Span {
        let ranks = &self.cfg.loops[id].ranks;
        Span { start: self.starts[ranks.start], end: self.starts[ranks.end] }
    }

    /// A block's instructions, each with the point where it reads.
    pub fn insts(&self, block: Block) -> impl Iterator<Item = (Point, &'a Inst<I>)> + use<'a, I> {
        (self.block_span(block).start + 2..).step_by(2).zip(&self.func.blocks[block].insts)
    }

    pub fn span_at(&self, reg: Reg, point: Point) -> Option<Span> {
        let spans = self.spans(reg);
        spans.get(spans.partition_point(|span| span.end <= point)).copied().filter(|span| span.start <= point)
    }

    pub fn is_live(&self, reg: Reg, point: Point) -> bool {
        let value = self.value(reg);
        if value.spans.len() == 1 {
            value.def <= point && point < value.end
        } else {
            self.span_at(reg, point).is_some()
        }
    }

    /// Whether the value comes into the block from its predecessors, other than as a phi's argument.
    pub fn is_live_in(&self, reg: Reg, block: Block) -> bool {
        let start = self.block_span(block).start;
        self.value(reg).def != start && self.is_live(reg, start)
    }

    pub fn is_local(&self, reg: Reg) -> bool {
        let value = self.value(reg);
        self.rank_at(value.def) == self.rank_at(value.end - 1)
    }

    pub fn has_calls(&self) -> bool {
        !self.calls.is_empty()
    }

    /// The total frequency of the calls that a value live in this span must outlive.
    pub fn calls_in(&self, span: Span) -> f32 {
        let first = self.calls.partition_point(|call| call.0 < span.start);
        if self.calls.get(first).is_none_or(|call| call.0 >= span.end - 1) {
            return 0.0;
        }
        let total = |count: usize| self.calls[..count].last().map_or(0.0, |call| call.1);
        (total(self.calls.partition_point(|call| call.0 < span.end - 1)) - total(first)) as f32
    }

    pub fn calls_crossed(&self, reg: Reg) -> f32 {
        if self.has_calls() { self.spans(reg).iter().map(|&span| self.calls_in(span)).sum() } else { 0.0 }
    }

    /// The total frequency of these uses.
    pub fn weight(&self, uses: &[Point]) -> f32 {
        uses.iter().map(|&point| self.frequency_at(point)).sum()
    }

    /// How far off the next use is. A use in the next iteration of a loop is near if `carried` says that the value
    /// goes round that loop in a register, and a use outside the loop is far.
    pub fn distance(&self, reg: Reg, point: Point, carried: impl Fn(LoopId) -> bool) -> u32 {
        let uses = self.uses(reg);
        let next = uses.get(uses.partition_point(|&used| used < point)).copied();
        let mut exits = 0_u32;
        for id in self.cfg.loops_around(self.block_at(point)) {
            let span = self.loop_span(id);
            if next.is_some_and(|next| next < span.end) {
                break;
            }
            if self.value(reg).def < span.start
                && let Some(first) = self.uses_in(reg, span).first()
                && carried(id)
            {
                return exits.saturating_add(span.end - point + first - span.start);
            }
            exits = exits.saturating_add(LOOP_EXIT_DISTANCE);
        }
        next.map_or(u32::MAX, |next| exits.saturating_add(next - point))
    }

    /// For each point, how many values of each register class are live.
    pub fn pressure(&self) -> Vec<Pressure> {
        let mut counts = vec![Pressure::default(); self.point_count() as usize + 1];
        for value in self.defined() {
            for span in self.spans(value.reg) {
                counts[span.start as usize][value.reg.class() as usize] += 1;
                counts[span.end as usize][value.reg.class() as usize] -= 1;
            }
        }
        let mut total = Pressure::default();
        for count in &mut counts {
            total = by_class(|class| total[class] + count[class]);
            *count = total;
        }
        counts
    }
}

fn origin<I: Isa>(inst: &Inst<I>) -> Origin {
    match inst.role() {
        Role::Undef => Origin::Undefined,
        _ if inst.is_rematerializable() && inst.is_movable() => Origin::Constant(inst.size() as u8),
        _ => Origin::Computed,
    }
}
