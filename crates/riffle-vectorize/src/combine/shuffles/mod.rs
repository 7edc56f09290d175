//! Merges, moves and removes shuffles.
//!
//! A shuffle or a chain of inserts is a list of lanes, each of some other value. The list is traced
//! back through shuffles, inserts and extracts, and through lane-wise operations where all its lanes
//! come from the same kind (`trace`). What remains is gathered afresh (`gather`), and the new code
//! replaces the old if it is cheaper than all that dies with it. So shuffles of shuffles merge,
//! built vectors become shuffles, and a permutation cancels its inverse across any arithmetic. At a
//! store or a reduction the same is tried with the inverse of a permutation found below it.

mod gather;
mod reload;
#[cfg(test)]
mod tests;
mod trace;

use cranelift_entity::{EntitySet, SecondaryMap};
use riffle_ir::{Block, Builder, Constant, Flags, Function, Inst, Op, Type, Value, mask};
use smallvec::SmallVec;

use super::is_vector_code;
use gather::{Lane, Lanes};
use trace::Tracer;

/// The instructions that one rewrite looks at, beyond a few for each lane.
const MAX_REACH: usize = 48;
/// The longest vector that is rewritten: the work grows with the square of the lanes.
const MAX_LANES: u32 = 256;
/// The inserts and shuffles that an extract looks through.
const MAX_EXTRACT_DEPTH: usize = 64;

/// Returns whether the function changed.
pub fn run(func: &mut Function, register_bits: u32) -> bool {
    if !func.insts().any(|value| matches!(func[value].op, Op::Shuffle(_) | Op::InsertElement) || is_blend(func, value))
    {
        return false;
    }
    let mut uses = riffle_ir::table(func.values.len());
    let (mut extended, mut stored) = (EntitySet::new(), EntitySet::new());
    for value in func.insts() {
        func[value].args.iter().for_each(|&arg| uses[arg] += 1);
        if let Some((base, ..)) = inserted(func, value) {
            extended.insert(base);
        } else if let Some((a, b, _)) = func.shuffle(value) {
            [a, b].into_iter().filter(|&part| is_concatenation(func, part)).for_each(|part| _ = extended.insert(part));
        } else if let Op::Store(_) = func[value].op {
            stored.insert(func[value].args[0]);
        }
    }
    let (block, loaded_in) = (func.entry(), SecondaryMap::new());
    let mut pass = Pass {
        func,
        uses,
        stored,
        loaded_in,
        epoch: 0,
        lasting: EntitySet::new(),
        block,
        register_bits,
        changed: false,
    };
    for block in pass.func.reverse_postorder() {
        if !pass.func[block].insts.iter().any(|&value| is_vector_code(pass.func, value)) {
            pass.note_lasting_loads(block);
            continue;
        }
        (pass.block, pass.epoch) = (block, pass.epoch + 1);
        let mut permuted = false;
        for value in pass.func.take_insts(block) {
            pass.func.resolve_args(value);
            pass.blend_to_shuffle(value);
            match pass.func[value].op {
                // These are traced with the value that they are part of.
                Op::InsertElement | Op::Shuffle(_) if extended.contains(value) && pass.uses[value] == 1 => {}
                Op::Shuffle(_) | Op::InsertElement => {
                    permuted |= is_reordering(pass.func, value);
                    pass.simplify(value);
                }
                Op::ExtractElement => pass.simplify_extract(value),
                Op::Store(_) | Op::Reduce(_) if permuted => _ = pass.reorder_operand(value),
                _ => {}
            }
            match pass.func[value].op {
                Op::Load(_) if pass.func[value].is_plain_access() => pass.loaded_in[value] = pass.epoch,
                op => pass.epoch += u32::from(!op.is_pure() && op != Op::Forward),
            }
            pass.func[block].insts.push(value);
        }
        pass.note_lasting_loads(block);
    }
    if pass.changed {
        pass.func.compact();
    }
    pass.changed
}

/// The vector, scalar and lane of an insert at a constant position.
fn inserted(func: &Function, value: Value) -> Option<(Value, Value, usize)> {
    let [vector, scalar, lane] = func.matches(value, Op::InsertElement)?;
    Some((vector, scalar, constant_lane(func, vector, lane)?))
}

/// The vector and lane of an extract at a constant position.
fn extracted(func: &Function, value: Value) -> Option<(Value, usize)> {
    let [vector, lane] = func.matches(value, Op::ExtractElement)?;
    Some((vector, constant_lane(func, vector, lane)?))
}

fn constant_lane(func: &Function, vector: Value, lane: Value) -> Option<usize> {
    func.bits(lane).filter(|&lane| lane < func.ty(vector).lanes().into()).map(|lane| lane as usize)
}

/// The lane that entry `read` of a mask over two vectors of `len` lanes names.
fn shuffled([a, b]: [Value; 2], len: usize, read: i32) -> Lane {
    let read = usize::try_from(read).ok()?;
    Some(if read < len { (a, read) } else { (b, read - len) })
}

fn is_concatenation(func: &Function, value: Value) -> bool {
    func.shuffle(value).is_some_and(|(a, _, mask)| {
        mask.len() > func.ty(a).lanes() as usize && mask.is_sorted_by(|a, b| a < b || *b < 0)
    })
}

/// Whether `value` is a select whose choice of lanes is a constant.
fn is_blend(func: &Function, value: Value) -> bool {
    func.matches(value, Op::Select)
        .is_some_and(|[choice, _, _]| matches!(func.constant(choice), Some(Constant::Elements(_))))
}

/// Whether `value` holds the lanes of one vector in another order.
fn is_reordering(func: &Function, value: Value) -> bool {
    func.shuffle(value).is_some_and(|(a, _, mask)| mask::is_permutation(mask, func.ty(a).lanes() as usize))
}

struct Pass<'f> {
    func: &'f mut Function,
    uses: SecondaryMap<Value, u32>,
    stored: EntitySet<Value>,
    /// The epoch of each plain load. A new one starts with each block, and with anything that may write.
    loaded_in: SecondaryMap<Value, u32>,
    epoch: u32,
    /// The plain loads of earlier blocks that could as well be the last thing there, as those hoisted from a loop are.
    lasting: EntitySet<Value>,
    block: Block,
    register_bits: u32,
    changed: bool,
}

impl Pass<'_> {
    fn note_lasting_loads(&mut self, block: Block) {
        let func = &*self.func;
        let is_load = |value: Value| matches!(func[value].op, Op::Load(_)) && func[value].is_plain_access();
        let is_quiet = |&&value: &&Value| {
            is_load(value)
                || func[value].op.is_pure()
                || func[value].is_gone()
                || matches!(func[value].op, Op::Jump | Op::Branch)
        };
        let quiet = func[block].insts.iter().rev().take_while(is_quiet);
        quiet.filter(|&&value| is_load(value)).for_each(|&load| _ = self.lasting.insert(load));
    }

    fn blend_to_shuffle(&mut self, value: Value) -> Option<()> {
        if !is_blend(self.func, value) {
            return None;
        }
        let [choice, _, _] = self.func.matches(value, Op::Select)?;
        let (choice, len) = (self.func.constant(choice)?, self.func.ty(value).lanes() as usize);
        let mask = mask::from_fn(len, |lane| if choice.element(lane) == Constant::ZERO { len + lane } else { lane });
        self.func[value].op = Op::Shuffle(self.func.intern_mask(&mask));
        self.func[value].flags = Flags::empty();
        self.func[value].args.remove(0);
        self.changed = true;
        Some(())
    }

    fn simplify(&mut self, root: Value) {
        let ty = self.func.ty(root);
        let lanes = || (0..ty.lanes() as usize).map(|lane| Some((root, lane))).collect();
        if self.uses[root] > 0
            && !self.is_settled(root)
            && let Some(new) = self.rewrite(root, &lanes(), 0)
        {
            self.replace(root, new);
        }
    }

    fn simplify_extract(&mut self, root: Value) {
        let Some(start) = extracted(self.func, root) else { return };
        let mut lane = Some(start);
        for _ in 0..MAX_EXTRACT_DEPTH {
            let Some((vector, index)) = lane else { break };
            lane = match (self.func.shuffle(vector), inserted(self.func, vector)) {
                (Some((a, b, mask)), _) => shuffled([a, b], self.func.ty(a).lanes() as usize, mask[index]),
                (_, Some((base, scalar, at))) => Some(if at == index { (scalar, 0) } else { (base, index) }),
                _ => break,
            };
        }
        if lane == Some(start) {
            return;
        }
        let ty = self.func.ty(root);
        let new = match lane {
            None => self.func.poison(ty),
            Some((scalar, _)) if !self.func.ty(scalar).is_vector() => scalar,
            Some((vector, index)) => match self.func.constant(vector).map(|constant| constant.element(index)) {
                Some(element) => self.func.intern(ty, element),
                None => self.build(root, |builder| builder.extract(vector, index as u32)),
            },
        };
        self.replace(root, new);
    }

    /// Computes the operand of a store or a reduction in the order that its inputs had before they were
    /// permuted. A store then permutes once; a reduction that may be regrouped need not.
    fn reorder_operand(&mut self, user: Value) -> Option<()> {
        let (position, any_order) = match self.func[user].op {
            Op::Reduce(reduction) if reduction.has_start() => (1, self.func[user].flags.contains(Flags::REASSOC)),
            op => (0, matches!(op, Op::Reduce(_))),
        };
        let root = self.func[user].args[position];
        let ty = self.func.ty(root);
        if !ty.is_vector() || self.uses[root] != 1 || !self.is_movable(root) {
            return None;
        }
        let dying = self.dying_with(root);
        let fits = |&&value: &&Value| self.func.ty(value).lanes() == ty.lanes() && is_reordering(self.func, value);
        let order = self.func.shuffle(*dying.iter().skip(usize::from(!any_order)).find(fits)?)?.2.clone();
        let mut lanes = Lanes::from_elem(None, order.len());
        mask::defined(&order).for_each(|(lane, read)| lanes[read] = Some((root, lane)));
        let afterwards = if any_order { 0 } else { mask::permutes(&order, order.len(), self.register_lanes(ty)) };
        // A store gains nothing from a tie, and would move the shuffle back and forth.
        let mut new = self.rewrite(root, &lanes, afterwards + usize::from(!any_order))?;
        if !any_order {
            new = self.build(root, |builder| builder.permute(new, &order));
        }
        self.replace(root, new);
        self.func.resolve_args(user);
        Some(())
    }

    /// Builds `lanes`, which are lanes of `root`, if that and `extra` cost less than what dies with `root`.
    fn rewrite(&mut self, root: Value, lanes: &Lanes, extra: usize) -> Option<Value> {
        if self.func.ty(root).lanes() > MAX_LANES {
            return None;
        }
        let dying = self.dying_with(root);
        // Operations are worth remaking only to reach other moves of lanes, or in fewer registers.
        let is_move =
            |&value: &Value| self.is_move(value) && !self.is_scalar_splat(value) && !is_concatenation(self.func, value);
        let operations = || dying.iter().filter(|&&value| !self.is_move(value));
        let is_fewer = |&value: &Value| {
            let ty = self.func.ty(value);
            ty.lanes() as usize > lanes.len()
                || ty.is_vector() && 2 * ty.bits() <= self.register_bits && (ty.lanes() as usize) < lanes.len()
        };
        let reaches = operations().any(|value| is_fewer(value) || self.func[*value].args.iter().any(is_move));
        for through_operations in [true, false].into_iter().skip(usize::from(!reaches)) {
            let dying = self.release(root);
            let recipe = Tracer::new(self, &dying, through_operations).trace(lanes);
            self.restore(&dying);
            recipe.inputs().for_each(|input| self.uses[input] += 1);
            let dying = self.dying_with(root);
            recipe.inputs().for_each(|input| self.uses[input] -= 1);
            let is_usable = recipe.fits() && recipe.inputs().all(|input| input != root);
            // The recipe may be no more than the root over again.
            let may_gain = dying.len() > 1
                || recipe.inputs().any(|input| !self.func[root].args.contains(&input))
                || self.is_degenerate(root);
            if is_usable && may_gain {
                let saved: usize = dying.iter().map(|&value| self.price(value)).sum();
                let is_tidier = || recipe.is_tidier_than(dying.len(), self.is_stored_interleave(root));
                if recipe.price() + extra < saved || recipe.price() + extra == saved && is_tidier() {
                    return Some(self.build(root, |builder| recipe.build(builder)));
                }
            }
            if !recipe.has_operations() {
                break;
            }
        }
        None
    }

    fn is_move(&self, value: Value) -> bool {
        matches!(self.func[value].op, Op::Shuffle(_) | Op::InsertElement | Op::ExtractElement)
    }

    /// Whether `value` may be simpler than it looks, whatever its operands are made of.
    fn is_degenerate(&self, value: Value) -> bool {
        self.func.shuffle(value).is_none_or(|(a, b, mask)| {
            let len = self.func.ty(a).lanes() as usize;
            let is_operand = mask.len() == len && mask::sequence_start(mask).is_some_and(|start| start % len == 0);
            let are_loads = [a, b].iter().all(|&arg| self.loaded_in[arg] == self.epoch);
            a == b || is_operand || are_loads || self.func.constant(a).is_some()
        })
    }

    /// A quick test for the common shuffle that nothing here can improve.
    fn is_settled(&self, value: Value) -> bool {
        let is_open = |&arg: &Value| self.func.shuffle(arg).is_some() || self.uses[arg] == 1 && self.is_movable(arg);
        self.is_scalar_splat(value) || !(self.func[value].args.iter().any(is_open) || self.is_degenerate(value))
    }

    /// Whether every lane of `value` is one scalar, so that any of them serves.
    fn is_scalar_splat(&self, value: Value) -> bool {
        self.func.shuffle(value).is_some_and(|(a, _, mask)| {
            inserted(self.func, a).is_some_and(|(.., at)| mask.iter().all(|&read| read == at as i32))
        })
    }

    /// Whether `value` may be remade here with its lanes in other places.
    fn is_movable(&self, value: Value) -> bool {
        let Inst { op, ty, args, .. } = &self.func[value];
        let keeps_lanes =
            |&arg: &Value| self.func.ty(arg).lanes() == ty.lanes() && self.func.ty(arg).is_vector() == ty.is_vector();
        let fits = match op {
            Op::Shuffle(_) | Op::InsertElement | Op::ExtractElement => true,
            // A frozen lane must not be frozen twice, and a divisor must not gain a poison lane.
            Op::Freeze | Op::Div(_) | Op::Rem(_) => false,
            _ => (op.is_cast() || op.is_lanewise() && ty.is_vector()) && args.iter().all(keeps_lanes),
        };
        fits && self.func.block_of(value) == Some(self.block) && self.func.is_speculatable(value)
    }

    /// Takes away the uses that `root` makes, and those of each instruction that so loses its last.
    /// Returns them all, `root` first.
    fn release(&mut self, root: Value) -> SmallVec<[Value; 16]> {
        let limit = MAX_REACH + 4 * self.func.ty(root).lanes() as usize;
        let mut dying = SmallVec::<[Value; 16]>::from_slice(&[root]);
        let mut next = 0;
        while let Some(&value) = dying.get(next) {
            for &arg in &self.func[value].args {
                self.uses[arg] -= 1;
                if self.uses[arg] == 0 && dying.len() < limit && self.is_movable(arg) {
                    dying.push(arg);
                }
            }
            next += 1;
        }
        dying
    }

    /// What [`Self::release`] would return.
    fn dying_with(&mut self, root: Value) -> SmallVec<[Value; 16]> {
        let dying = self.release(root);
        self.restore(&dying);
        dying
    }

    fn restore(&mut self, released: &[Value]) {
        released.iter().flat_map(|&value| &self.func[value].args).for_each(|&arg| self.uses[arg] += 1);
    }

    /// Adds instructions before the current one, with the location of `like`.
    fn build(&mut self, like: Value, make: impl FnOnce(&mut Builder) -> Value) -> Value {
        let (first, location) = (self.func[self.block].insts.len(), self.func[like].location);
        let new = make(&mut Builder::new(self.func, self.block).located(location));
        for &value in &self.func[self.block].insts[first..] {
            self.func[value].args.iter().for_each(|&arg| self.uses[arg] += 1);
        }
        new
    }

    fn replace(&mut self, old: Value, new: Value) {
        if self.stored.contains(old) {
            self.stored.insert(new);
        }
        self.uses[new] += std::mem::take(&mut self.uses[old]);
        for value in self.release(old) {
            self.func.remove(value);
        }
        self.func.replace(old, new);
        self.changed = true;
    }

    fn register_lanes(&self, ty: Type) -> usize {
        (self.register_bits / ty.lane_bits().next_power_of_two().max(8)).max(1) as usize
    }

    fn registers(&self, ty: Type) -> usize {
        (ty.lanes() as usize).div_ceil(self.register_lanes(ty))
    }

    /// Roughly the instructions of an operation on `lanes`: one for each register of its widest type,
    /// and in a conversion that for each doubling of the width.
    fn operation_price(&self, value: Value, lanes: u32) -> usize {
        let Inst { op, ty, args, .. } = &self.func[value];
        let widths = args.iter().map(|&arg| self.func.ty(arg)).chain([*ty]).map(|ty| ty.lane_bits().max(8).ilog2());
        let (narrowest, widest) = widths.fold((u32::MAX, 0), |(least, most), log| (least.min(log), most.max(log)));
        let first = if op.is_cast() && lanes > 1 { widest.min(narrowest + 1) } else { widest };
        (first..=widest).map(|log| self.registers(Type::int(1 << log).vector(lanes))).sum()
    }

    fn is_stored_interleave(&self, value: Value) -> bool {
        self.stored.contains(value)
            && self.func.shuffle(value).is_some_and(|(a, _, mask)| {
                let limit = 2 * self.func.ty(a).lanes() as usize;
                (2..=8).any(|fields| mask.len() >= 2 * fields && mask::interleave_starts(mask, fields, limit).is_some())
            })
    }

    /// Roughly the instructions that `value` takes. Targets fold de-interleaves into loads and
    /// interleaves into stores, so merging those with their neighbours gains less than it seems to.
    fn price(&self, value: Value) -> usize {
        let ty = self.func.ty(value);
        let Some((a, _, mask)) = self.func.shuffle(value) else {
            let moves_lane = matches!(self.func[value].op, Op::InsertElement | Op::ExtractElement);
            return if moves_lane { 1 } else { self.operation_price(value, ty.lanes()) };
        };
        let is_field = || (2..=8).any(|stride| mask::strided_start(mask, stride).is_some());
        if matches!(self.func[a].op, Op::Load(_)) && mask.len() > 2 && is_field() {
            return 0;
        }
        let permutes = mask::permutes(mask, self.func.ty(a).lanes() as usize, self.register_lanes(ty));
        if permutes > self.registers(ty) && self.is_stored_interleave(value) { self.registers(ty) } else { permutes }
    }
}
