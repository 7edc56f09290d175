//! Writes the inner loop of a nest as a loop over tiles.

use riffle_ir::{Access as Mode, Align, Flags, IntPredicate, Op, Sign, Type, Value};
use rustc_hash::FxHashMap;

use super::Widener;
use crate::body::Lanes;
use crate::emit::advance;
use crate::nests::nest::{Access, Spread};
use crate::nests::tiles::{Tile, transpose};

/// A crosswise access in one tile: where each lane's row starts, and the vector of each iteration.
struct Square {
    rows: Lanes,
    columns: Lanes,
}

impl Widener<'_> {
    /// Starts in the block before the loop, and ends in the one after it.
    pub(super) fn run_tiles(&mut self, tile: &Tile, is_sunk: &dyn Fn(Value) -> bool) {
        let (nest, source, side) = (self.nest, self.source, i128::from(tile.side));
        let trips = tile.trips.map_values(&mut |value| self.first(value));
        let trips = trips.build_number(&mut self.setup(), true);
        let last = self.setup().binary_int(Op::Add, trips, -side);
        let top = self.scratch.func.add_block();
        let zero = self.builder().int(Type::I64, 0);
        self.builder().jump(top);
        self.block = top;
        let index = self.builder().phi(Type::I64, &[zero]);

        let insts = tile.blocks.iter().flat_map(|&block| &source[block].insts[source.end_of_phis(block)..]).copied();
        let is_hoisted = |value: &Value| self.firsts.contains_key(value) || self.vectors.contains_key(value);
        let insts: Lanes = insts.filter(|&value| !is_hoisted(&value) && !is_sunk(value)).collect();
        let mut squares: FxHashMap<Value, Square> = FxHashMap::default();
        for iteration in 0..tile.side as usize {
            let number = self.builder().binary_int(Op::Add, index, iteration as i128);
            self.open_inner_counters(tile, number);
            for &value in &insts {
                self.firsts.remove(&value);
                self.vectors.remove(&value);
                let is_own = |access: &&Access| access.inst == value && tile.crosswise.contains(&value);
                let Some(access) = nest.accesses.iter().find(is_own) else {
                    self.widen(value);
                    continue;
                };
                let square = squares.entry(value).or_insert_with(|| self.open_square(access));
                if access.is_store {
                    square.columns.push(self.vector(source[value].args[0]));
                } else {
                    self.vectors.insert(value, square.columns[iteration]);
                }
            }
        }
        for store in &tile.crosswise {
            let (Op::Store(Mode { align, .. }), Square { rows, columns }) = (source[*store].op, &squares[store]) else {
                continue;
            };
            let align = align.min(Align::of(source.ty(source[*store].args[0]).bytes().into()));
            let mut b = self.builder().located(source[*store].location);
            for (row, &pointer) in transpose(&mut b, columns).into_iter().zip(rows) {
                b.store(row, pointer, align);
            }
        }

        let mut b = self.builder();
        let (done, after) = (b.icmp(IntPredicate::Eq, index, last), b.binary_int(Op::Add, index, side));
        let next = b.binary(Op::Min(Sign::Unsigned), after, last);
        b.func[index].args.push(next);
        let exit = b.func.add_block();
        let branch = b.branch(done, exit, top);
        b.func[branch].flags |= Flags::WIDENED;
        self.block = exit;
    }

    fn open_inner_counters(&mut self, tile: &Tile, iteration: Value) {
        let width = self.width;
        for &(phi, ref step) in &tile.counters {
            let start = self.source.incoming(phi, tile.inner.entering).unwrap_or(phi);
            let (first, step) = (self.first(start), self.step(phi, step));
            let reached = advance(&mut self.builder(), first, step, iteration);
            self.firsts.insert(phi, reached);
            if self.nest.spread(phi) == Spread::Counted && !self.source.ty(phi).is_ptr() {
                let starts = self.vector(start);
                let mut b = self.builder();
                let zero = b.int(b.ty(first), 0);
                let moved = advance(&mut b, zero, step, iteration);
                let moved = b.splat(moved, width);
                let vector = b.binary(Op::Add, starts, moved);
                self.vectors.insert(phi, vector);
            }
        }
    }

    /// In a tile's first iteration. A load is made here for all of them.
    fn open_square(&mut self, access: &Access) -> Square {
        let (inst, ty) = (&self.source[access.inst], access.ty.vector(self.width));
        let rows = self.lane_pointers(inst.args[inst.args.len() - 1], access.stride.clone());
        let Op::Load(Mode { align, .. }) = inst.op else { return Square { rows, columns: Lanes::new() } };
        let (mut b, align) = (self.builder().located(inst.location), align.min(Align::of(access.ty.bytes().into())));
        let loaded: Lanes = rows.iter().map(|&row| b.load_flagged(ty, row, align, inst.flags)).collect();
        Square { columns: transpose(&mut b, &loaded), rows }
    }
}
