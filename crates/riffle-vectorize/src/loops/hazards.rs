//! What a vector loop assumes, and the test before it: that its narrow indices do not wrap, and that no store is
//! followed, within a step, by an access to its bytes from another base.
//!
//! Two bases that move at one rate keep their distance, so only distances below a step's length are hazards, and a
//! narrower step has fewer. Of others, all that they span must be apart.

use std::sync::Arc;

use riffle_ir::analysis::alias::Aliases;
use riffle_ir::analysis::evolution::{Evolution, Evolver, Span};
use riffle_ir::analysis::induction::{Cycle, ExitTest};
use riffle_ir::analysis::{LoopId, Loops};
use riffle_ir::versions::{Assumptions, LoopTest, Test};
use riffle_ir::{Builder, Context, Function, Type, Value};

use super::Missed;
use super::cursor::Cursor;
use super::flatten::{Flat, Touch};

/// Bounds the work, which grows with the square of the number of arrays. What a test costs is weighed elsewhere.
const MAX_PAIRS: usize = 2048;
/// The width at which tests are priced and tried. They are as large at any other.
const LEAST_WIDTH: u32 = 2;

/// The accesses from one base, in source order.
struct Array<'a> {
    touches: Vec<(usize, &'a Touch)>,
    cursor: Option<Cursor>,
}

/// Two bases that move at one rate.
struct Neighbours {
    /// From the other's lowest byte to the lowest that is stored.
    distance: Span,
    stored_bytes: i64,
    other_bytes: i64,
    step: i64,
    /// The fewest iterations after a store at which the other access matters: 1 if it comes first in the source.
    soonest: i64,
}

pub(super) struct Hazards {
    id: LoopId,
    vector_bits: u32,
    /// What is assumed at any width.
    fixed: Assumptions,
    neighbours: Vec<Neighbours>,
    /// About how many instructions the tests take each time that the loop is entered.
    pub instructions: u32,
    /// The two pointers of the first test for overlap.
    pub first_tested: Option<(Value, Value)>,
    /// Whether no load can read what a store from another base writes.
    pub can_repeat: bool,
}

impl Hazards {
    pub fn find(
        func: &Function,
        cx: &Context,
        aliases: &mut Aliases,
        cycle: Cycle,
        flat: &Flat,
        counted: &[ExitTest],
    ) -> Result<Hazards, Missed> {
        let mut found = Hazards {
            id: cycle.id,
            vector_bits: flat.body.register_bytes * 8,
            fixed: Assumptions::default(),
            neighbours: Vec::new(),
            instructions: 0,
            first_tested: None,
            can_repeat: true,
        };
        let mut arrays = Array::all(flat);
        let pairs = found.overlapping(func, cx, aliases, &arrays);
        if pairs.is_empty() && !flat.starts.iter().any(|(_, start)| start.wraps()) {
            return Ok(found);
        }
        for array in arrays.iter_mut().filter(|array| !flat.body.is_regular(array.touches[0].1.base)) {
            array.cursor = Cursor::of(func, cx, cycle, &mut aliases.affine, array.pointer());
        }
        let pointers = |(stored, other): (usize, usize)| (arrays[stored].pointer(), arrays[other].pointer());
        found.first_tested = pairs.first().copied().map(pointers);
        if pairs.len() > MAX_PAIRS {
            return Err(Missed::TooLarge);
        }
        // The address of an access that no iteration makes may be poison, as may the bound of an exit that none reaches.
        found.fixed.may_be_poison = cycle.header != cycle.latch;
        let mut evolver = Evolver::new(func, cx, cycle.loops, &mut aliases.affine, cycle.id, cycle.id);
        if let Some(test) = counted.last() {
            evolver.count_by(test);
        }
        evolver.assumed.extend(flat.starts.iter().flat_map(|(_, start)| start.assumed.iter().cloned()));
        for &(stored, other) in &pairs {
            if found.keep_apart(flat, &mut evolver, &arrays[stored], &arrays[other]).is_none() {
                let (stored, other) = pointers((stored, other));
                return Err(Missed::Overlap(stored, other));
            }
        }
        let wraps = Missed::Instruction("a 32-bit index that may wrap round");
        found.fixed.keep_in_range(evolver.take_assumed().ok_or(wraps)?);
        let mut all = found.near(LEAST_WIDTH);
        all.extend(found.fixed.clone());
        let Some(tests) = found.plan(func, cx, cycle.loops, all) else {
            return Err(found.first_tested.map_or(wraps, |(stored, _)| Missed::Dependence(stored)));
        };
        if tests.is_empty() {
            found.first_tested = None;
        }
        found.instructions = tests.instructions();
        Ok(found)
    }

    pub fn is_empty(&self) -> bool {
        self.instructions == 0 && self.neighbours.is_empty()
    }

    /// Each array that is stored to, with each other that may depend on it.
    fn overlapping(
        &mut self,
        func: &Function,
        cx: &Context,
        aliases: &Aliases,
        arrays: &[Array],
    ) -> Vec<(usize, usize)> {
        let (mut pairs, kinds): (_, Vec<_>) = (Vec::new(), arrays.iter().map(Array::kinds).collect());
        for (stored, own) in kinds.iter().enumerate() {
            let keeps_order = |other: usize| other == stored || own[0].is_serial && kinds[other][0].is_serial;
            for (other, theirs) in kinds.iter().enumerate().filter(|&(other, _)| !keeps_order(other)) {
                let stores = own.iter().filter(|touch| touch.is_store);
                let mut regions = stores.flat_map(|a| theirs.iter().map(|b| (a.region, b.region)));
                // A conversion in place needs no test, but its input is gone afterwards.
                self.can_repeat &= !regions.clone().any(|(a, b)| aliases.may_share_bytes(func, cx, a, b));
                if regions.any(|(a, b)| aliases.may_ever_depend(func, cx, a, b)) {
                    pairs.push((stored, other));
                }
            }
        }
        pairs
    }

    /// `None` if no test before the loop can tell where the two will be.
    fn keep_apart(&mut self, flat: &Flat, evolver: &mut Evolver, stored: &Array, other: &Array) -> Option<()> {
        let ((stored_offset, stored_bytes), (other_offset, other_bytes)) = (stored.extent(true), other.extent(false));
        let [step, other_step] = [stored, other].map(|array| flat.body.step(array.touches[0].1.base));
        if let Some(step) = step.filter(|&step| other_step == Some(step) && step.unsigned_abs() < 1 << 32) {
            let [first, other_first] = [stored, other].map(|array| array.evolution(evolver));
            let distance = (first?.start - &other_first?.start).offset(stored_offset.wrapping_sub(other_offset));
            let soonest = other.is_read_before(stored).into();
            self.neighbours.push(Neighbours { distance: distance.into(), stored_bytes, other_bytes, step, soonest });
            return Some(());
        }
        // A filter in place writes behind what it reads.
        if let (Some(cursor), Some(step)) = (&stored.cursor, other_step)
            && let (Some(first), Some(other_first)) = (evolver.of_sum(&cursor.start), other.evolution(evolver))
            && let Some(distance) = (first.start - &other_first.start).as_constant()
            && cursor.most_step <= step
            && other.is_read_before(stored)
            && [distance, stored_offset, stored_bytes].map(i128::from).iter().sum::<i128>()
                <= i128::from(other_offset) + i128::from(step)
        {
            return Some(());
        }
        let [stored, other] = [(stored, stored_offset), (other, other_offset)].map(|(array, offset)| {
            let span = match &array.cursor {
                Some(cursor) => cursor.span(evolver, self.id)?,
                None => evolver.reach(array.pointer())?,
            };
            Some(Span { start: span.start.offset(offset), ..span })
        });
        self.fixed.keep_apart((&stored?, stored_bytes), (&other?, other_bytes));
        Some(())
    }

    /// What steps of `width` assume beyond `fixed`.
    fn near(&self, width: u32) -> Assumptions {
        let mut assumptions = Assumptions::default();
        assumptions.may_be_poison = self.fixed.may_be_poison;
        for &Neighbours { ref distance, stored_bytes, other_bytes, step, soonest } in &self.neighbours {
            let moves = [soonest * step, i64::from(width - 1) * step];
            let least = moves[0].min(moves[1]).saturating_sub(stored_bytes - 1);
            assumptions.avoid(distance.clone(), least, moves[0].max(moves[1]).saturating_add(other_bytes - 1));
        }
        assumptions
    }

    fn plan(&self, func: &Function, cx: &Context, loops: &Loops, assumptions: Assumptions) -> Option<LoopTest> {
        assumptions.test_before(func, cx, loops, self.id, self.vector_bits)
    }

    /// Plans the tests for the widths of the stages, the widest first. The function must still be as it was.
    pub fn guard(&self, func: &Function, cx: &Context, loops: &Loops, widest: u32, narrowest: u32) -> Guard {
        let [fixed, wide] = [self.fixed.clone(), self.near(widest)].map(|assumed| self.plan(func, cx, loops, assumed));
        let mut guard = Guard { fixed, wide, narrow: None };
        if narrowest < widest && !self.neighbours.is_empty() {
            let narrow = self.near(narrowest).test(func, cx, self.vector_bits);
            guard.narrow = narrow.filter(|test| test.instructions() <= MAX_SECOND_TEST);
        }
        guard
    }
}

/// The test for a narrower loop is seldom made, so it is left out if it takes more instructions than this.
const MAX_SECOND_TEST: u32 = 32;

/// The tests before one loop's stages. `None` stands for one that fails.
pub(super) struct Guard {
    fixed: Option<LoopTest>,
    wide: Option<LoopTest>,
    /// What the narrowest stage needs where only the `wide` test fails.
    pub narrow: Option<Test>,
}

impl Guard {
    /// Whether all vector steps would be wrong, and whether the widest would. Lifted tests go before their loops.
    pub fn build(&self, b: &mut Builder, loops: &mut Arc<Loops>) -> [Value; 2] {
        [&self.fixed, &self.wide].map(|test| match test {
            Some(test) => test.build_fails(b, loops),
            None => b.int(Type::I1, 1),
        })
    }
}

impl<'a> Array<'a> {
    fn all(flat: &'a Flat) -> Vec<Array<'a>> {
        let mut arrays: Vec<Array> = Vec::new();
        for (order, touch) in flat.touches.iter().enumerate() {
            match arrays.iter_mut().find(|array| array.touches[0].1.base == touch.base) {
                Some(array) => array.touches.push((order, touch)),
                None => arrays.push(Array { touches: vec![(order, touch)], cursor: None }),
            }
        }
        arrays
    }

    fn pointer(&self) -> Value {
        self.touches[0].1.region.pointer
    }

    fn evolution(&self, evolver: &mut Evolver) -> Option<Evolution> {
        match &self.touches[0].1.chosen {
            Some(sum) => evolver.of_sum(sum),
            None => evolver.of(self.pointer()),
        }
    }

    /// Whether an iteration only reads it, and before it first writes to `stored`.
    fn is_read_before(&self, stored: &Array) -> bool {
        let first_store = stored.touches.iter().find(|(_, touch)| touch.is_store).map_or(0, |(order, _)| *order);
        self.touches.iter().all(|&(order, touch)| order < first_store && !touch.is_store)
    }

    /// One load and one store for each kind of metadata, which is all that tells its accesses apart.
    fn kinds(&self) -> Vec<&'a Touch> {
        let mut kinds: Vec<&Touch> = Vec::new();
        for &(_, touch) in &self.touches {
            if kinds.iter().all(|kind| (kind.region.metadata, kind.is_store) != (touch.region.metadata, touch.is_store))
            {
                kinds.push(touch);
            }
        }
        kinds
    }

    /// The bytes that one iteration accesses, or only stores to: how far from `pointer` they start, and their number.
    fn extent(&self, only_stored: bool) -> (i64, i64) {
        let touches = self.touches.iter().map(|(_, touch)| touch).filter(|touch| touch.is_store || !only_stored);
        let (low, high) = touches.fold((i64::MAX, i64::MIN), |(low, high), touch| {
            (low.min(touch.offset), high.max(touch.offset.saturating_add(touch.ty.bytes().into())))
        });
        (low.wrapping_sub(self.touches[0].1.offset), high.saturating_sub(low))
    }
}
