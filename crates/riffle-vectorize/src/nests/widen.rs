//! Copies a nest into a scratch function, with several iterations of its outer loop in the lanes of each vector.
//!
//! The control flow stays as it is. Each value gets every form that it may be needed in, a scalar for the first lane and
//! a vector for all, and what is not needed is removed as dead code.

mod tiled;

use riffle_ir::analysis::affine::Linear;
use riffle_ir::analysis::polynomial::Polynomial;
use riffle_ir::{
    Access as Mode, Block, Builder, Flags, Function, Inst, IntPredicate, Op, Reduction, Sign, Type, Value, mask,
};
use rustc_hash::FxHashMap;

use super::dependence::{Dependences, Reload};
use super::forks::Fork;
use super::nest::{Access, Nest, Role, Spread};
use super::tiles::Tile;
use crate::body::Lanes;
use crate::emit::{Argument, Reducer, Scratch, advance, lane_numbers};
use crate::plan::identity;

/// Lanes that are at most this many elements apart are picked from whole vectors.
pub(super) const MAX_DENSE_STRIDE: i64 = 4;

/// One vector loop in the place of the outer one.
pub(super) struct Stage {
    /// It runs from `Argument::First` to `Argument::Limit`. Its results are the iteration reached, the next value of each
    /// phi of the header that is no induction, and what else is used after the nest.
    pub scratch: Scratch,
    pub width: u32,
    /// Whether the last step moves back, over iterations that are done, to end exactly at the limit.
    pub overlaps: bool,
}

/// Where an edge of the copy leads.
enum Target {
    CopyOf(Block),
    New(Block),
}

struct Widener<'a> {
    nest: &'a Nest<'a>,
    tile: Option<&'a Tile<'a>>,
    source: &'a Function,
    width: u32,
    scratch: Scratch,
    block: Block,
    /// The copy of each block.
    heads: FxHashMap<Block, Block>,
    firsts: FxHashMap<Value, Value>,
    vectors: FxHashMap<Value, Value>,
    /// Each serial value in the lane that is being computed.
    serials: FxHashMap<Value, Value>,
    /// The lanes that take the arm that is being copied.
    active: Option<Value>,
}

/// `outputs` are the values that are used after the nest.
pub(super) fn widen(
    nest: &Nest,
    tile: Option<&Tile>,
    dependences: &Dependences,
    outputs: &[Value],
    width: u32,
    overlaps: bool,
) -> Stage {
    let scratch = Scratch::new(nest.func);
    let (heads, firsts, vectors, serials) = Default::default();
    let block = scratch.func.entry();
    let mut widener =
        Widener { nest, tile, source: nest.func, width, scratch, block, heads, firsts, vectors, serials, active: None };
    widener.run(dependences, outputs, overlaps);
    Stage { scratch: widener.scratch, width, overlaps }
}

impl Widener<'_> {
    fn builder(&mut self) -> Builder<'_> {
        Builder::new(&mut self.scratch.func, self.block)
    }

    fn setup(&mut self) -> Builder<'_> {
        let entry = self.scratch.func.entry();
        Builder::new(&mut self.scratch.func, entry)
    }

    fn run(&mut self, dependences: &Dependences, outputs: &[Value], overlaps: bool) {
        let (nest, width) = (self.nest, i128::from(self.width));
        let [mut first, limit] =
            [Argument::First, Argument::Limit].map(|argument| self.scratch.argument(argument, Type::I64));
        let last = overlaps.then(|| self.setup().binary_int(Op::Add, limit, -width));
        if let Some(last) = last {
            first = self.setup().binary(Op::Min(Sign::Unsigned), first, last);
        }
        let top = self.scratch.func.add_block();
        self.setup().jump(top);
        self.block = top;
        let index = self.builder().phi(Type::I64, &[first]);
        let carried = self.open_carries();
        if !nest.is_interchanged() {
            self.vectors.extend(carried.iter().copied().filter(|&(phi, _)| nest.totals.contains(phi)));
            self.open_counters(index);
        }
        let reload = dependences.reload.as_ref().map(|reload| (self.open_reload(reload, first), reload.stored));
        dependences.hoisted.iter().for_each(|(load, start)| self.hoist(*load, start, index));
        let refused = self.check_step();
        self.copy_blocks(&dependences.sunk, index, &carried);
        if let Some((phi, stored)) = reload {
            let stored = self.vector(stored);
            self.scratch.func[phi].args.push(stored);
        }

        let mut reached: Lanes = carried.iter().map(|&(_, phi)| phi).collect();
        self.run_serial_lanes(&carried, &mut reached);
        for (&(original, phi), reached) in carried.iter().zip(&mut reached) {
            if nest.spread(original) != Spread::Serial {
                *reached = self.vector(self.next(original));
            }
            self.scratch.func[phi].args.push(*reached);
        }
        let mut b = self.builder();
        let step = b.int(Type::I64, width);
        let after = b.push_flagged(Op::Add, Type::I64, &[index, step], Flags::NUW);
        let done = b.icmp(IntPredicate::Eq, after, limit);
        let next = last.map_or(after, |last| b.binary(Op::Min(Sign::Unsigned), after, last));
        b.func[index].args.push(next);
        let exit = b.func.add_block();
        let branch = b.branch(done, exit, top);
        b.func[branch].flags |= Flags::WIDENED;

        let mut end = limit;
        if let Some(way_out) = refused {
            b.func[way_out].succs.push(exit);
            b.func[exit].preds.push(way_out);
            b.block = exit;
            end = b.phi(Type::I64, &[limit, index]);
            for (&(_, phi), reached) in carried.iter().zip(&mut reached) {
                *reached = b.phi(b.ty(phi), &[*reached, phi]);
            }
        }
        self.block = exit;
        let mut results = Lanes::from_slice(&[end]);
        for (&(original, _), &reached) in carried.iter().zip(&reached) {
            results.push(self.close_total(original, reached));
        }
        for &output in outputs {
            let carry = carried.iter().position(|&(phi, _)| self.next(phi) == output && nest.totals.contains(phi));
            results.push(carry.map_or_else(|| self.lane(output, self.width - 1), |carry| results[1 + carry]));
        }
        self.scratch.finish(exit, &results);
    }

    fn next(&self, phi: Value) -> Value {
        self.source.incoming(phi, self.nest.whole.latch).unwrap_or(phi)
    }

    /// The phis that one step hands on to the next, each with its copy.
    fn open_carries(&mut self) -> Vec<(Value, Value)> {
        let mut carried = Vec::new();
        for &(phi, ref role) in &self.nest.roles {
            let ty = self.source.ty(phi);
            let start = match *role {
                Role::Induction(_) => continue,
                Role::Total(reduction, _) => identity(&mut self.scratch.func, reduction, ty.vector(self.width)),
                Role::Serial => self.scratch.argument(Argument::State(phi), ty),
            };
            let mut b = self.builder();
            carried.push((phi, b.phi(b.ty(start), &[start])));
        }
        carried
    }

    /// A phi in the place of a load. Only the first step, which starts at `first`, reads memory.
    fn open_reload(&mut self, reload: &Reload, first: Value) -> Value {
        let entry = self.scratch.func.entry();
        let loaded = self.load_early(reload.load, &reload.start, Some(first), entry);
        let mut b = self.builder();
        let phi = b.phi(b.ty(loaded), &[loaded]);
        self.vectors.insert(reload.load, phi);
        phi
    }

    /// Makes a load in `block`, ahead of its own place: of one element, or of the lanes from `first` on.
    fn load_early(&mut self, load: Value, start: &Polynomial, first: Option<Value>, block: Block) -> Value {
        let (inst, width) = (&self.source[load], self.width);
        let start = start.map_values(&mut |value| self.first(value));
        let mut pointer = start.build(&mut self.setup(), Type::PTR);
        let mut b = Builder::new(&mut self.scratch.func, block).located(inst.location);
        if let Some(first) = first {
            pointer = b.binary(Op::PtrAdd(inst.ty.bytes()), pointer, first);
        }
        b.load_flagged(
            if first.is_some() { inst.ty.vector(width) } else { inst.ty },
            pointer,
            riffle_ir::Align::BYTE,
            inst.flags,
        )
    }

    fn hoist(&mut self, load: Value, start: &Polynomial, index: Value) {
        if self.nest.spread(load) == Spread::Uniform {
            let loaded = self.load_early(load, start, None, self.scratch.func.entry());
            self.firsts.insert(load, loaded);
        } else {
            let loaded = self.load_early(load, start, Some(index), self.block);
            self.vectors.insert(load, loaded);
        }
    }

    fn step(&mut self, counter: Value, step: &Linear) -> Value {
        let (ty, mut step) = (self.source.ty(counter), step.clone());
        step.terms.iter_mut().for_each(|term| term.0.value = self.first(term.0.value));
        step.build(&mut self.setup(), if ty.is_ptr() { Type::I64 } else { ty })
    }

    /// Gives each counter its values in the step that starts at `index`.
    fn open_counters(&mut self, index: Value) {
        let (nest, width) = (self.nest, self.width);
        for (phi, role) in &nest.roles {
            let (Role::Induction(step), ty) = (role, self.source.ty(*phi)) else { continue };
            let start = self.first(self.source.incoming(*phi, nest.lanes.entering).unwrap_or(*phi));
            let step = self.step(*phi, step);
            let first = advance(&mut self.builder(), start, step, index);
            self.firsts.insert(*phi, first);
            if !ty.is_ptr() {
                let mut setup = self.setup();
                let (numbers, steps) = (lane_numbers(setup.func, ty.vector(width)), setup.splat(step, width));
                let offsets = setup.binary(Op::Mul, steps, numbers);
                let mut b = self.builder();
                let firsts = b.splat(first, width);
                let vector = b.binary(Op::Add, firsts, offsets);
                self.vectors.insert(*phi, vector);
            }
        }
    }

    fn close_total(&mut self, phi: Value, reached: Value) -> Value {
        let Some(&(_, Role::Total(reduction, flags))) = self.nest.roles.iter().find(|role| role.0 == phi) else {
            return reached;
        };
        let start = self.scratch.argument(Argument::State(phi), self.source.ty(phi));
        let mut reducer = Reducer { b: self.builder(), reduction, flags };
        let total = reducer.rows(&[reached], 1);
        reducer.join(start, total)
    }

    /// Makes the checks of all lanes at once. Returns the block that is reached if one fails, whose jump has no target yet.
    fn check_step(&mut self) -> Option<Block> {
        let mut all = None;
        for &(condition, outcome) in &self.nest.step_checks {
            let lanes = self.speculate(condition, &mut FxHashMap::default());
            let mut b = self.builder();
            let lanes = b.unary(Op::Freeze, lanes);
            let passes = if outcome { lanes } else { b.not(lanes) };
            all = Some(all.map_or(passes, |all| b.binary(Op::And, all, passes)));
        }
        let (all, mut b) = (all?, self.builder());
        let passes = b.push(Op::Reduce(Reduction::And), Type::I1, &[all]);
        let (way_out, rest) = (b.func.add_block(), b.func.add_block());
        b.branch(passes, rest, way_out);
        Builder::new(b.func, way_out).push(Op::Jump, Type::VOID, &[]);
        self.block = rest;
        Some(way_out)
    }

    /// A vector for a value whose own block has not been reached.
    fn speculate(&mut self, value: Value, made: &mut FxHashMap<Value, Value>) -> Value {
        let inst = &self.source[value];
        if self.nest.is_invariant(value) || inst.op == Op::Phi {
            return self.vector(value);
        }
        if let Some(&known) = made.get(&value) {
            return known;
        }
        let args: Lanes = inst.args.iter().map(|&arg| self.speculate(arg, made)).collect();
        let vector = self.copy(value, inst.ty.vector(self.width), &args);
        made.insert(value, vector);
        vector
    }

    fn copy_blocks(&mut self, sunk: &[usize], index: Value, carried: &[(Value, Value)]) {
        let (nest, source) = (self.nest, self.source);
        let is_sunk = |value: Value| sunk.iter().any(|&index| nest.accesses[index].inst == value);
        // The source of each edge, the copy that it leaves, and its target.
        let mut edges = Vec::new();
        if nest.is_interchanged() {
            self.builder().push(Op::Jump, Type::VOID, &[]);
            edges.push((nest.whole.entering, self.block, Target::CopyOf(nest.whole.header)));
        }
        let mut end = self.block;
        let mut blends = FxHashMap::default();
        for &block in &nest.blocks {
            let is_arm = nest.forks.iter().flat_map(Fork::arms).any(|(arm, _)| arm == block);
            if is_arm || self.tile.is_some_and(|tile| tile.blocks[1..].contains(&block)) {
                continue;
            }
            if block != nest.whole.header || nest.is_interchanged() {
                self.block = self.scratch.func.add_block();
            }
            self.heads.insert(block, self.block);
            if let Some(tile @ &Tile { inner, .. }) = self.tile.filter(|tile| tile.inner.header == block) {
                self.run_tiles(tile, &is_sunk);
                source[block].insts.iter().filter(|&&value| is_sunk(value)).for_each(|&value| self.widen(value));
                self.builder().push(Op::Jump, Type::VOID, &[]);
                let exit = source[inner.latch].succs[usize::from(source[inner.latch].succs[0] == block)];
                edges.push((inner.latch, self.block, Target::CopyOf(exit)));
                continue;
            }
            let phis = source.end_of_phis(block);
            source.phis(block).filter(|&phi| !nest.is_stepped(phi)).for_each(|phi| self.widen(phi));
            if block == nest.lanes.header && nest.is_interchanged() {
                self.open_counters(index);
            }
            source[block].insts[phis..].iter().filter(|&&value| !is_sunk(value)).for_each(|&value| self.widen(value));
            end = self.block;
            if block == nest.whole.latch && !nest.is_interchanged() {
                break;
            }
            if let Some(fork) = nest.fork(block) {
                blends.extend(self.run_arms(fork).into_iter().map(|(phi, blend)| ((phi, block), blend)));
                self.builder().push(Op::Jump, Type::VOID, &[]);
                edges.push((block, self.block, Target::CopyOf(fork.join)));
                continue;
            }
            let targets: Vec<Block> =
                source[block].succs.iter().copied().filter(|&succ| nest.takes(block, succ)).collect();
            let is_latch = targets.iter().any(|target| self.heads.contains_key(target));
            let (from, branch) = (self.block, &source[source[block].insts[source[block].insts.len() - 1]]);
            let condition: Lanes = branch.args[..targets.len() - 1].iter().map(|&arg| self.first(arg)).collect();
            let op = if condition.is_empty() { Op::Jump } else { Op::Branch };
            self.builder().located(branch.location).push_flagged(
                op,
                Type::VOID,
                &condition,
                Flags::WIDENED.only_if(is_latch),
            );
            for target in targets {
                if !is_latch || self.heads.contains_key(&target) {
                    edges.push((block, from, Target::CopyOf(target)));
                    continue;
                }
                // A loop gets an exit of its own, for its last stores and for what narrowing moves out of it.
                let exit = self.scratch.func.add_block();
                edges.push((block, from, Target::New(exit)));
                (self.block, end) = (exit, exit);
                source[block].insts.iter().filter(|&&value| is_sunk(value)).for_each(|&value| self.widen(value));
                if block != nest.whole.latch {
                    self.builder().push(Op::Jump, Type::VOID, &[]);
                    edges.push((block, exit, Target::CopyOf(target)));
                }
            }
        }
        for (block, from, target) in edges {
            let target = match target {
                Target::CopyOf(target) => target,
                Target::New(exit) => {
                    self.scratch.func.add_edge(from, exit);
                    continue;
                }
            };
            self.scratch.func.add_edge(from, self.heads[&target]);
            self.block = from;
            if self.tile.is_some_and(|tile| tile.inner.header == target) {
                continue;
            }
            for phi in source.phis(target).filter(|&phi| !nest.is_stepped(phi)) {
                let arg = source.incoming(phi, block).unwrap_or(phi);
                if let Some(&copy) = self.firsts.get(&phi) {
                    let first = self.first(arg);
                    self.scratch.func[copy].args.push(first);
                }
                if let Some(&copy) = self.vectors.get(&phi) {
                    let handed_on = carried.iter().find(|carry| carry.0 == phi && block == nest.whole.entering);
                    let made = handed_on.map(|carry| carry.1).or(blends.get(&(phi, block)).copied());
                    let vector = made.unwrap_or_else(|| self.vector(arg));
                    self.scratch.func[copy].args.push(vector);
                }
            }
        }
        self.block = end;
    }

    /// Returns each phi of the join, with the vector that the fork hands to it.
    fn run_arms(&mut self, fork: &Fork) -> Vec<(Value, Value)> {
        let (source, holds) = (self.source, self.vector(fork.condition));
        for (arm, outcome) in fork.arms() {
            self.active = Some(if outcome { holds } else { self.builder().not(holds) });
            source[arm].insts.iter().for_each(|&value| self.widen(value));
        }
        self.active = None;
        let blend = |phi: Value| {
            let [then, otherwise] = fork.ends.map(|end| self.vector(source.incoming(phi, end).unwrap_or(phi)));
            (phi, self.builder().select(holds, then, otherwise))
        };
        source.phis(fork.join).map(blend).collect()
    }

    fn copy(&mut self, value: Value, ty: Type, args: &[Value]) -> Value {
        let inst = &self.source[value];
        let op = self.scratch.func.import_op(self.source, inst.op);
        // A lane's share of a total may overflow where the whole does not, and so may the address of a lane that is
        // masked out.
        let may_be_masked = !self.nest.forks.is_empty() && self.nest.spread(value) == Spread::Counted;
        let flags = inst.flags - Flags::POISONING.only_if(self.nest.totals.contains(value) || may_be_masked);
        self.builder().insert(Inst { flags, location: inst.location, ..Inst::new(op, ty, args) })
    }

    fn widen(&mut self, value: Value) {
        let (nest, inst) = (self.nest, &self.source[value]);
        let spread = nest.spread(value);
        if matches!(inst.op, Op::Jump | Op::Branch | Op::Assume) || spread == Spread::Serial || nest.is_invariant(value)
        {
            return;
        }
        if matches!(inst.op, Op::Load(_)) && (self.firsts.contains_key(&value) || self.vectors.contains_key(&value)) {
            return;
        }
        // What is made from hoisted loads alone is hoisted too, so that it is priced as set-up.
        let entry = self.scratch.func.entry();
        let is_early = |&arg: &Value| {
            nest.is_invariant(arg)
                || self.firsts.get(&arg).is_some_and(|&copy| self.scratch.func.block_of(copy) == Some(entry))
        };
        if spread == Spread::Uniform && self.source.is_speculatable(value) && inst.args.iter().all(is_early) {
            self.first(value);
            return;
        }
        if let Some(access) =
            nest.accesses.iter().find(|access| access.inst == value && (access.is_store || spread != Spread::Uniform))
        {
            return self.access(access);
        }
        let operands = if inst.op == Op::Phi { &[] } else { &inst.args[..] };
        if spread <= Spread::Counted {
            let args: Lanes = operands.iter().map(|&arg| self.first(arg)).collect();
            let first = self.copy(value, inst.ty, &args);
            self.firsts.insert(value, first);
        }
        if spread != Spread::Uniform && !inst.ty.is_ptr() && !inst.any_arg(|arg| self.source.ty(arg).is_ptr()) {
            let args: Lanes = operands.iter().map(|&arg| self.vector(arg)).collect();
            let vector = self.copy(value, inst.ty.vector(self.width), &args);
            self.vectors.insert(value, vector);
        }
    }

    /// The first lane of a uniform or a counted value.
    fn first(&mut self, value: Value) -> Value {
        if let Some(&known) = self.firsts.get(&value) {
            return known;
        }
        let (source, inst) = (self.source, &self.source[value]);
        let first = if let Some(constant) = source.constant(value) {
            self.scratch.func.intern(inst.ty, constant.clone())
        } else if self.nest.whole.is_invariant(source, value) && !matches!(inst.op, Op::Ext(_)) {
            self.scratch.argument(Argument::Input(value), inst.ty)
        } else {
            // An extension is copied so that narrowing sees it.
            let args: Lanes = inst.args.iter().map(|&arg| self.first(arg)).collect();
            let op = self.scratch.func.import_op(source, inst.op);
            self.setup().push_flagged(op, inst.ty, &args, inst.flags)
        };
        self.firsts.insert(value, first);
        first
    }

    fn vector(&mut self, value: Value) -> Value {
        if let Some(&known) = self.vectors.get(&value) {
            return known;
        }
        let (first, width) = (self.first(value), self.width);
        if self.scratch.func.block_of(first).is_none_or(|block| block == self.scratch.func.entry()) {
            self.setup().splat(first, width)
        } else {
            self.builder().splat(first, width)
        }
    }

    /// One lane of a value that is no pointer of a phi's making.
    fn lane(&mut self, value: Value, lane: u32) -> Value {
        let inst = &self.source[value];
        let role = self.nest.roles.iter().find(|role| role.0 == value).map(|role| &role.1);
        match (self.nest.spread(value), role) {
            (Spread::Uniform, _) => self.first(value),
            (Spread::Serial, _) => self.serials[&value],
            (_, Some(Role::Induction(step))) => {
                let (first, step, lane) =
                    (self.first(value), self.step(value, step), self.scratch.func.int(Type::I64, lane.into()));
                advance(&mut self.builder(), first, step, lane)
            }
            _ if matches!(inst.op, Op::PtrAdd(_) | Op::Ext(_)) => {
                let args: Lanes = inst.args.iter().map(|&arg| self.lane(arg, lane)).collect();
                self.copy(value, inst.ty, &args)
            }
            _ => {
                let vector = self.vector(value);
                self.builder().extract(vector, lane)
            }
        }
    }

    fn run_serial_lanes(&mut self, carried: &[(Value, Value)], reached: &mut [Value]) {
        let nest = self.nest;
        let is_serial = |value: Value| nest.spread(value) == Spread::Serial;
        let insts: Lanes = nest.insts().filter(|&value| is_serial(value) && self.source[value].op.is_pure()).collect();
        for lane in 0..self.width {
            self.serials.extend(carried.iter().zip(&*reached).map(|(&(phi, _), &value)| (phi, value)));
            for &value in &insts {
                let args: Lanes = self.source[value].args.iter().map(|&arg| self.lane(arg, lane)).collect();
                let copy = self.copy(value, self.source.ty(value), &args);
                self.serials.insert(value, copy);
            }
            for (&(phi, _), reached) in carried.iter().zip(&mut *reached).filter(|(entry, _)| is_serial(entry.0)) {
                *reached = self.lane(self.next(phi), lane);
            }
        }
    }

    fn access(&mut self, access: &Access) {
        let (inst, width, size) = (&self.source[access.inst], self.width as usize, i64::from(access.ty.bytes()));
        let pointer = inst.args[inst.args.len() - 1];
        let (Op::Load(Mode { align, .. }) | Op::Store(Mode { align, .. })) = inst.op else { return };
        let align = align.min(riffle_ir::Align::of(size as u64));
        let stride = access.stride.clone();
        let elements = stride
            .as_ref()
            .and_then(Polynomial::as_constant)
            .filter(|bytes| bytes % size == 0)
            .map(|bytes| bytes / size);
        let stored = access.is_store.then(|| self.vector(inst.args[0]));
        let vector = match (self.active, elements, stored) {
            (Some(active), ..) => {
                let (first, ty) = (self.first(pointer), access.ty.vector(self.width));
                let mut b = self.builder().located(inst.location);
                if let Some(stored) = stored {
                    b.push(Op::MaskedStore(align), Type::VOID, &[stored, first, active]);
                    return;
                }
                let zeros = b.int(ty, 0);
                b.push(Op::MaskedLoad(align), ty, &[first, active, zeros])
            }
            (_, Some(direction @ (1 | -1)), _) => {
                let (first, backwards) = (self.first(pointer), mask::reverse(width));
                let mut b = self.builder().located(inst.location);
                let order =
                    |b: &mut Builder, vector| if direction < 0 { b.permute(vector, &backwards) } else { vector };
                let lowest = b.offset(first, direction.min(0) * size * (width as i64 - 1));
                if let Some(stored) = stored {
                    let stored = order(&mut b, stored);
                    b.store(stored, lowest, align);
                    return;
                }
                let loaded = b.load_flagged(access.ty.vector(width as u32), lowest, align, inst.flags);
                order(&mut b, loaded)
            }
            // The second half ends at the last lane, so that nothing beyond it is read.
            (_, Some(apart @ 2..=MAX_DENSE_STRIDE), None) if width.is_multiple_of(2) => {
                let (first, half, apart) = (self.first(pointer), width * apart as usize / 2, apart as usize);
                let mut b = self.builder().located(inst.location);
                let [low, high] = [0, half - (apart - 1)].map(|start| {
                    let pointer = b.offset(first, start as i64 * size);
                    b.load_flagged(access.ty.vector(half as u32), pointer, align, inst.flags)
                });
                b.shuffle(
                    low,
                    high,
                    &mask::from_fn(width, |lane| lane * apart + if lane < width / 2 { 0 } else { apart - 1 }),
                )
            }
            _ => {
                let mut vector = self.scratch.func.poison(access.ty.vector(self.width));
                for (lane, pointer) in (0..).zip(self.lane_pointers(pointer, stride)) {
                    let mut b = self.builder().located(inst.location);
                    if let Some(stored) = stored {
                        let element = b.extract(stored, lane);
                        b.store(element, pointer, align);
                    } else {
                        let element = b.load_flagged(access.ty, pointer, align, inst.flags);
                        vector = b.insert_lane(vector, element, lane);
                    }
                }
                vector
            }
        };
        self.vectors.insert(access.inst, vector);
    }

    fn lane_pointers(&mut self, pointer: Value, stride: Option<Polynomial>) -> Lanes {
        let Some(stride) = stride else { return (0..self.width).map(|lane| self.lane(pointer, lane)).collect() };
        let (first, width) = (self.first(pointer), self.width);
        let stride = stride.map_values(&mut |value| self.first(value));
        let stride = stride.build_number(&mut self.setup(), false);
        let lane = |lane: u32| {
            let offset = self.setup().binary_int(Op::Mul, stride, lane.into());
            self.builder().binary(Op::PtrAdd(1), first, offset)
        };
        [first].into_iter().chain((1..width).map(lane)).collect()
    }
}
