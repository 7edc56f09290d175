//! Redundant load elimination, also where a load is only partially redundant: it takes the value that an earlier load
//! or store of the same bytes had. It needs dominators and alias analysis.
//!
//! ```text
//! if (c) *p = x; else y = *p;    =>    if (c) *p = x; else y = *p;
//! return *p;                           return c ? x : y;
//! ```
//!
//! A load whose address has been seen before looks back through its block, then through all paths to it, for such an
//! access with no write in between. If only one way into the block has none, the load moves there.

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use riffle_ir::analysis::{Dominators, Loops};
use riffle_ir::ssa::Ssa;
use riffle_ir::{Attachments, Block, Builder, Constant, Context, Flags, Function, Inst, MetadataKind, Op, Value};
use rustc_hash::FxHashMap;

use super::{LazyAliases, Span};
use crate::edit::{ends_in, is_marked, unscoped_region};

/// How many accesses and blocks one load may look at. A question to the alias analysis counts as several.
const MAX_STEPS: u32 = 400;
const ALIAS_STEPS: u32 = 4;
const BLOCK_STEPS: u32 = 6;

/// An instruction that loads, may write or may stop.
#[derive(Clone, Copy)]
struct Event {
    value: Value,
    span: Option<Span>,
    writes: bool,
    /// The last write before it.
    previous_write: usize,
}

enum Found {
    Source(Value),
    Clobber,
    Nothing,
}

struct Search<'a> {
    func: &'a mut Function,
    cx: &'a Context,
    aliases: LazyAliases,
    loops: Option<Arc<Loops>>,
    events: Vec<Event>,
    events_of: SecondaryMap<Block, Range<usize>>,
    /// The last search that came through each block.
    visited: SecondaryMap<Block, Option<Value>>,
    steps: u32,
}

pub fn run(func: &mut Function, cx: &Context) -> bool {
    let (mut events, mut events_of) = (Vec::with_capacity(func.values.len() / 4), riffle_ir::table(func.blocks.len()));
    for &block in &func.layout {
        let first = events.len();
        for &value in func[block].insts.iter().filter(|&&value| !func[value].op.is_pure()) {
            let previous_write = events
                .last()
                .map_or(0, |last: &Event| if last.writes { events.len() - 1 } else { last.previous_write });
            let event =
                Event { value, span: Span::of(func, cx, value), writes: func.writes_memory(cx, value), previous_write };
            if event.span.is_some() || event.writes || func.may_stop(cx, value) {
                events.push(event);
            }
        }
        events_of[block] = first..events.len();
    }
    if events.iter().filter(|event| event.span.is_some()).count() < 2 {
        return false;
    }
    let dominators = OnceCell::new();
    let mut search = Search {
        func,
        cx,
        aliases: LazyAliases::default(),
        loops: None,
        events,
        events_of,
        visited: SecondaryMap::new(),
        steps: 0,
    };
    let mut seen = FxHashMap::with_capacity_and_hasher(search.events.len() / 2, Default::default());
    let (mut ssa, mut changed) = (None, false);
    for block in search.func.layout.clone() {
        for index in search.events_of[block].clone() {
            let value = search.events[index].value;
            // Its base may be a load that has just been replaced.
            let is_stale = |span: Span| changed && search.func[span.base].is_gone();
            let renewed = |span| if is_stale(span) { Span::of(search.func, cx, value) } else { Some(span) };
            let Some(span) = search.events[index].span.and_then(renewed) else { continue };
            search.events[index].span = Some(span);
            let is_fill = matches!(search.func[value].op, Op::MemSet(_));
            let earlier = seen.insert((span.base, (!is_fill).then_some(span.offset)), index);
            let is_repeat = earlier.is_some() || seen.contains_key(&(span.base, None));
            if is_repeat && !search.events[index].writes {
                changed |= search.replace(block, [index, earlier.unwrap_or(0)], span, &dominators, &mut ssa).is_some();
            }
        }
    }
    if changed {
        func.compact();
    }
    changed
}

fn can_poison(kind: &MetadataKind) -> bool {
    match kind {
        MetadataKind::Other(name) => matches!(&**name, "nonnull" | "align" | "nofpclass"),
        _ => *kind == MetadataKind::Range,
    }
}

impl Search<'_> {
    fn replace<'d>(
        &mut self,
        block: Block,
        [index, earlier]: [usize; 2],
        span: Span,
        dominators: &'d OnceCell<Arc<Dominators>>,
        ssa: &mut Option<Ssa<'d>>,
    ) -> Option<()> {
        let (load, before) = (self.events[index].value, self.events_of[block].start..index);
        self.steps = MAX_STEPS;
        // Of the loads since the last write, only the last one of this address matters.
        let last = self.events[index].previous_write.max(if before.contains(&earlier) { earlier } else { 0 });
        let dominators = match self.scan(load, span, before.start..index.min(last + 1)) {
            Found::Source(source) => return self.take_from(load, source),
            Found::Clobber => return None,
            Found::Nothing if self.func.block_of(span.base) == Some(block) || block == self.func.entry() => {
                return None;
            }
            Found::Nothing => dominators.get_or_init(|| self.func.dominators()),
        };
        let known = self.in_predecessors(load, span, block, before, dominators)?;
        let ssa = ssa.get_or_insert_with(|| Ssa::new(self.func, dominators));
        // A later load may take its value from the phi, and could not then reach the promises behind it.
        let promises = if known.len() > 1 { Attachments::NONE } else { self.func[load].metadata };
        let writes: Vec<_> =
            known.into_iter().map(|(block, source)| (block, self.value_of(load, promises, source))).collect();
        ssa.begin(self.func.ty(load), writes);
        ssa.confine(|other| other == block || self.visited[other] == Some(load));
        let value = ssa.read(self.func, block, false);
        self.func.replace(load, value);
        Some(())
    }

    /// The type of the value that a load or store has, or had before it was replaced.
    fn type_of(&self, access: Value) -> riffle_ir::Type {
        let inst = &self.func[access];
        if matches!(inst.op, Op::Store(_)) { self.func.ty(inst.args[0]) } else { inst.ty }
    }

    /// Whether a load or a store at the same address has a value that `load` can be made from.
    fn can_supply(&self, source: Value, load: Value) -> bool {
        let (inst, from, to) = (&self.func[source], self.type_of(source), self.func.ty(load));
        let is_bytewise = self.func[load].flags.contains(Flags::BYTEWISE);
        match inst.op {
            // A cast to wider lanes would spread the poison of one.
            Op::Store(_) => !is_bytewise || from.lane_bits().is_multiple_of(to.lane_bits()),
            Op::Load(_) => from == to,
            _ => from == to && (!is_bytewise || inst.flags.contains(Flags::BYTEWISE)),
        }
    }

    /// The value that `source` leaves in memory for `load`, with no cause for poison but these `promises`.
    fn value_of(&mut self, load: Value, promises: Attachments, source: Value) -> Value {
        match self.func[source].op {
            Op::Store(_) => self.func[source].args[0],
            Op::MemSet(_) => self.func.intern(self.func.ty(load), Constant::ZERO),
            _ => {
                let bytewise = self.func[load].flags & Flags::BYTEWISE;
                self.func[source].flags |= bytewise;
                let (source, metadata) = (self.func.resolve(source), &self.cx.metadata);
                // A broken promise makes the source poison where `load` is not, unless that is undefined anyway.
                if !is_marked(self.func, self.cx, source, "noundef") {
                    let holds = |entry: &(MetadataKind, _)| {
                        !can_poison(&entry.0) || metadata.attached(promises).contains(entry)
                    };
                    self.func[source].metadata = metadata.filter(self.func[source].metadata, holds);
                }
                source
            }
        }
    }

    /// Replaces the load, by a cast if need be.
    fn take_from(&mut self, load: Value, source: Value) -> Option<()> {
        let value = self.value_of(load, self.func[load].metadata, source);
        let (from, to) = (self.func.ty(value), self.func.ty(load));
        if from == to {
            self.func.replace(load, value);
            return Some(());
        }
        let is_int = |ty: riffle_ir::Type| ty.is_int() && !ty.is_vector() && ty.bits().is_multiple_of(8);
        let op = match (from.is_ptr(), to.is_ptr()) {
            (false, false) if from.bits() == to.bits() && !from.is_aggregate() => Op::Bitcast,
            (false, false) if is_int(from) && is_int(to) => Op::Trunc,
            (true, false) if to == riffle_ir::Type::I64 && !from.is_vector() => Op::PtrToInt,
            _ => return None,
        };
        let Inst { block, location, .. } = self.func[load];
        self.func[load] = Inst { block, location, ..Inst::new(op, to, &[value]) };
        Some(())
    }

    fn scan(&mut self, load: Value, span: Span, events: Range<usize>) -> Found {
        for index in events.rev() {
            let Event { value, span: other, writes, .. } = self.events[index];
            self.steps = self.steps.saturating_sub(1);
            let is_source = other.is_some_and(|other| {
                other.covers(span)
                    && match self.func[value].op {
                        Op::MemSet(_) => self.func.bits(self.func[value].args[1]) == Some(0),
                        Op::MemCopy(_) | Op::MemMove(_) => false,
                        _ => other.offset == span.offset && self.can_supply(value, load),
                    }
            });
            if is_source {
                return Found::Source(value);
            }
            if self.steps == 0 {
                return Found::Clobber;
            }
            if writes && !other.is_some_and(|other| other.is_beside(span)) {
                self.steps = self.steps.saturating_sub(ALIAS_STEPS);
                let region = unscoped_region(self.func, self.cx, load);
                if region.is_none_or(|region| {
                    self.aliases.get(self.func, self.cx).may_feed(self.func, self.cx, value, region)
                }) {
                    return Found::Clobber;
                }
            }
        }
        Found::Nothing
    }

    /// The last accesses on all paths into `block`, with their blocks.
    fn in_predecessors(
        &mut self,
        load: Value,
        span: Span,
        block: Block,
        before: Range<usize>,
        dominators: &Dominators,
    ) -> Option<Vec<(Block, Value)>> {
        self.loops.get_or_insert_with(|| self.func.loops());
        let (mut sources, mut missing) = (Vec::new(), None);
        for index in 0..self.func[block].preds.len() {
            let pred = self.func[block].preds[index];
            if !self.on_all_paths(load, span, pred, &mut sources) && missing.replace(pred).is_some() {
                return None;
            }
        }
        if let Some(pred) = missing {
            let is_certain = !self.events[before].iter().any(|event| self.func.may_stop(self.cx, event.value));
            let is_forward_jump = ends_in(self.func, pred, |op| op == Op::Jump) && !dominators.dominates(block, pred);
            if sources.is_empty() || !is_certain || !is_forward_jump {
                return None;
            }
            let model = self.func[load].clone();
            let mut b = Builder::new(self.func, pred).located(model.location);
            let address = b.offset(span.base, span.offset);
            sources.push((pred, b.insert(Inst { args: [address][..].into(), ..model })));
        }
        (!sources.is_empty()).then_some(sources)
    }

    /// A value kept through a loop that does not use it takes a register there, to save one load.
    fn is_deeper(&self, block: Block, load: Value) -> bool {
        self.loops
            .as_ref()
            .zip(self.func.block_of(load))
            .is_some_and(|(loops, home)| loops.depth(block) > loops.depth(home))
    }

    /// Adds the sources on the paths to the end of `last`, unless some path has none.
    fn on_all_paths(&mut self, load: Value, span: Span, last: Block, sources: &mut Vec<(Block, Value)>) -> bool {
        let (mark, mut blocks, mut next) = (sources.len(), smallvec::SmallVec::<[Block; 16]>::new(), 0);
        if self.visited[last].replace(load) != Some(load) {
            blocks.push(last);
        }
        while let Some(&block) = blocks.get(next) {
            next += 1;
            self.steps = self.steps.saturating_sub(BLOCK_STEPS);
            let has_room = self.func[block].preds.len() < self.steps as usize;
            let is_first = self.func.block_of(span.base).unwrap_or(self.func.entry()) == block;
            match self.scan(load, span, self.events_of[block].clone()) {
                Found::Source(source)
                    if matches!(self.func[source].op, Op::MemSet(_)) || self.type_of(source) == self.func.ty(load) =>
                {
                    sources.push((block, source))
                }
                Found::Nothing if !is_first && has_room && !self.is_deeper(block, load) => {
                    blocks.extend(
                        self.func[block]
                            .preds
                            .iter()
                            .copied()
                            .filter(|&pred| self.visited[pred].replace(load) != Some(load)),
                    );
                }
                _ => {
                    blocks.into_iter().for_each(|block| self.visited[block] = None);
                    sources.truncate(mark);
                    return false;
                }
            }
        }
        true
    }
}
