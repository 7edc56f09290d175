//! Loads and stores of one place are resolved against each other, which leaves one load and one store of it at most;
//! whether different places overlap is for `dependence` to say. A serial access stays as and where it is.
//!
//! A load from one of two arrays is a load from each, under the test that chooses:
//!
//! ```text
//! x = (c ? a : b)[i];    =>    x = c ? a[i] : b[i];
//! ```

use riffle_ir::analysis::affine::{Linear, Term};
use riffle_ir::analysis::alias::Region;
use riffle_ir::{Block, Flags, Op, Type, Value};
use smallvec::SmallVec;

use super::{Flattener, Missed, Stream, Touch};
use crate::body::{Lanes, Role};
use crate::emit::SPARE_BYTES;

/// For a load that chooses its address, the outcome of the test that leads to this one.
pub(super) type Arm = Option<bool>;

/// What one iteration has done to one place so far.
pub(super) struct Cell {
    pub base: Value,
    pub offset: i64,
    pub ty: Type,
    pub loaded: Option<Value>,
    /// The last store, the value that the place then holds, and when, unless always.
    stored: Option<(Value, Value, Option<Value>)>,
    /// The blocks that are sure to access it.
    pub accessed_in: Vec<Block>,
    stored_in: Vec<Block>,
    /// The loads of the source that `loaded` stands for.
    pub loads: SmallVec<[(Value, Arm); 2]>,
}

impl Flattener<'_> {
    pub(super) fn access(&mut self, block: Block, access: Value) -> Result<(), Missed> {
        let inst = &self.func[access];
        let region = Region::of(self.func, self.cx, access).ok_or(Missed::Shape)?;
        let is_store = matches!(inst.op, Op::Store(_));
        let ty = if is_store { self.func.ty(inst.args[0]) } else { inst.ty };
        if ty.is_aggregate() {
            return Err(Missed::Instruction("an access to a whole struct"));
        }
        self.has_loaded |= !is_store;
        let (is_serial, stream) = (self.restrictions.serial.contains(&access), self.stream_of(region.pointer));
        let touch =
            |(base, offset), chosen| Touch { original: access, region, base, offset, ty, is_store, chosen, is_serial };
        if stream.is_none()
            && !is_store
            && !is_serial
            && let Some((test, arms)) = self.choice_of_streams(region.pointer)
        {
            let (test, mut loaded) = (self.operand(test)?, Lanes::new());
            for ((sum, stream), outcome) in arms.into_iter().zip([true, false]) {
                let place = self.place_in(stream);
                self.flat.touches.push(touch(place, Some(sum)));
                loaded.push(self.load(block, access, place, Some((test, outcome)))?);
            }
            let value = self.flat.body.select(test, loaded[0], loaded[1]);
            self.flat.body.bind(access, value);
            return Ok(());
        }
        let place = match stream {
            Some(stream) => self.place_in(stream),
            None => self.computed_place(region.pointer)?,
        };
        self.flat.touches.push(touch(place, None));
        if is_serial {
            self.serial_access(block, access, place, ty)
        } else if is_store {
            self.store(block, access, place, ty)
        } else {
            let value = self.load(block, access, place, None)?;
            self.flat.body.bind(access, value);
            Ok(())
        }
    }

    fn place_in(&mut self, mut stream: Stream) -> (Value, i64) {
        let offset = std::mem::take(&mut stream.start.sum.constant);
        (self.induction(stream, Type::PTR), offset)
    }

    fn computed_place(&mut self, pointer: Value) -> Result<(Value, i64), Missed> {
        let inst = &self.func[pointer];
        match (inst.op, inst.args.get(1).and_then(|&index| self.func.signed(index))) {
            (Op::PtrAdd(scale), Some(index)) => Ok((self.operand(inst.args[0])?, index.wrapping_mul(scale.into()))),
            _ => Ok((self.operand(pointer)?, 0)),
        }
    }

    /// For an address that is one of two streams: the test that chooses, and each as a sum.
    fn choice_of_streams(&mut self, pointer: Value) -> Option<(Value, [(Linear, Stream); 2])> {
        let (func, cycle, sum) = (self.func, self.cycle, self.affine.of(self.func, pointer));
        let chooses = |term: &Term| func[term.value].op == Op::Select && !cycle.is_invariant(func, term.value);
        let &(choice, factor) = sum.terms.iter().find(|(term, _)| chooses(term))?;
        let [test, then, otherwise] = func.matches(choice.value, Op::Select)?;
        let [then, otherwise] = [then, otherwise].map(|value| {
            let mut sum = sum.clone().plus(&self.affine.of_term(func, Term { value, ..choice }), factor);
            sum.add_term(choice, factor.wrapping_neg());
            let stream = Stream::of_sum(func, self.cx, cycle, self.affine, &sum)?;
            let moves = stream.step.as_constant() != Some(0);
            (moves && !stream.start.wraps()).then_some((sum, stream))
        });
        Some((test, [then?, otherwise?]))
    }

    fn cell(&mut self, (base, offset): (Value, i64), ty: Type) -> usize {
        let id = *self.cell_ids.entry((base, offset, ty)).or_insert(self.cells.len());
        if id == self.cells.len() {
            let (loaded, stored, accessed_in, stored_in, loads) = Default::default();
            self.cells.push(Cell { base, offset, ty, loaded, stored, accessed_in, stored_in, loads });
        }
        id
    }

    /// Adds an access to the body. `stored` is the value of a store.
    fn add_access(
        &mut self,
        original: Value,
        stored: Option<Value>,
        when: Option<Value>,
        (base, offset): (Value, i64),
    ) -> Result<Value, Missed> {
        let operands: Lanes = stored.into_iter().chain(when).chain([base]).collect();
        let access = self.flat.body.access(&self.func[original], &operands, offset);
        let ty = self.flat.body.moved(access);
        let fits_spare = ty.bytes() <= SPARE_BYTES && ty.lane_bits() <= 128;
        if when.is_some() && !fits_spare { Err(Missed::Instruction("a long vector behind a test")) } else { Ok(access) }
    }

    fn serial_access(&mut self, block: Block, access: Value, place: (Value, i64), ty: Type) -> Result<(), Missed> {
        let inst = &self.func[access];
        let stored = if inst.ty == ty { None } else { Some(self.operand(inst.args[0])?) };
        let when = self.predicate(block)?;
        let copy = self.add_access(access, stored, when, place)?;
        let body = &mut self.flat.body;
        body.facts[copy].role = Role::Serial;
        body.serial_stores.extend(stored.map(|_| copy));
        body.bind(access, copy);
        Ok(())
    }

    fn store(&mut self, block: Block, store: Value, place: (Value, i64), ty: Type) -> Result<(), Missed> {
        let (value, when, id) = (self.operand(self.func[store].args[0])?, self.predicate(block)?, self.cell(place, ty));
        let (cell, body) = (&mut self.cells[id], &mut self.flat.body);
        cell.accessed_in.push(block);
        cell.stored_in.push(block);
        cell.stored = Some(match (cell.stored, when) {
            (Some((_, earlier, before)), Some(when)) => {
                (store, body.select(when, value, earlier), before.map(|before| body.join_tests(Op::Or, before, when)))
            }
            _ => (store, value, when),
        });
        Ok(())
    }

    /// `choice` is the test that leads to this place, and its outcome.
    fn load(
        &mut self,
        block: Block,
        load: Value,
        place: (Value, i64),
        choice: Option<(Value, bool)>,
    ) -> Result<Value, Missed> {
        let (id, arm) = (self.cell(place, self.func.ty(load)), choice.map(|choice| choice.1));
        self.cells[id].accessed_in.extend(choice.is_none().then_some(block));
        let stored = if self.leads_to(&self.cells[id].stored_in, block) { self.cells[id].stored } else { None };
        if let Some((_, value, None)) = stored {
            return Ok(value);
        }
        self.flat.body.load_flags |= self.func[load].flags & Flags::BYTEWISE;
        let loaded = if self.restrictions.masked.contains(&(load, arm)) {
            let (reached, body) = (self.predicate(block)?, &mut self.flat.body);
            let chosen = choice.map(|(test, outcome)| {
                let [then, otherwise] = [outcome, !outcome].map(|bit| body.func.int(Type::I1, bit.into()));
                body.select(test, then, otherwise)
            });
            let when = reached.into_iter().chain(chosen).reduce(|a, b| body.join_tests(Op::And, a, b));
            self.add_access(load, None, when, place)?
        } else {
            self.cells[id].loads.push((load, arm));
            match self.cells[id].loaded {
                Some(loaded) => loaded,
                None => self.first_load(block, load, id, arm)?,
            }
        };
        Ok(match stored {
            Some((_, value, Some(when))) => self.flat.body.select(when, value, loaded),
            _ => loaded,
        })
    }

    fn first_load(&mut self, block: Block, load: Value, cell: usize, arm: Arm) -> Result<Value, Missed> {
        let loaded = self.add_access(load, None, None, (self.cells[cell].base, self.cells[cell].offset))?;
        self.cells[cell].loaded = Some(loaded);
        if self.flat.body.may_leave && arm.is_none() && self.covers_every_path(&[block]) {
            self.flat.vouching.push(loaded);
        }
        Ok(loaded)
    }

    /// Makes the one store of each place. Returns the loads that some iterations do not make, and that may fault there.
    pub(super) fn settle_cells(&mut self) -> Result<Vec<(Value, Arm)>, Missed> {
        for id in 0..self.cells.len() {
            let cell = &self.cells[id];
            if self.is_running_total(cell) {
                self.flat.defers_store = true;
            } else if let Some((store, value, when)) = cell.stored {
                let when = if self.covers_every_path(&cell.stored_in) { None } else { when };
                let store = self.add_access(store, Some(value), when, (cell.base, cell.offset))?;
                self.flat.body.stores.push(store);
            }
        }
        Ok(self.unproven_loads())
    }

    /// Whether every iteration overwrites this one place with what it carries on, and none reads it.
    fn is_running_total(&self, cell: &Cell) -> bool {
        let Some((_, value, None)) = cell.stored else { return false };
        let end = cell.offset.saturating_add(cell.ty.bytes().into());
        let reads_it = |touch: &Touch| {
            let overlaps = touch.offset < end && cell.offset < touch.offset.saturating_add(touch.ty.bytes().into());
            !touch.is_store && touch.base == cell.base && overlaps
        };
        self.flat.body.is_invariant(cell.base)
            && self.flat.side_exits.is_empty()
            && self.flat.carries.iter().any(|carry| carry.next == value)
            && !self.flat.touches.iter().any(reads_it)
            && self.cycle.loops.exits(self.func, self.cycle.id).all(|(from, _)| from == self.cycle.latch)
    }
}
