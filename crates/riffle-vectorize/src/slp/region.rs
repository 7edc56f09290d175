//! The code that some seeds stand on, copied into a body. If its plan wins, all of it moves down to the last seed.
//!
//! The region takes in every operation that feeds the seeds and that nothing outside needs before that point, and
//! every load that no store on the way can change. Whatever else it reads is an input.

use std::collections::BinaryHeap;

use riffle_ir::analysis::affine::Terms;
use riffle_ir::analysis::alias::{self, Aliases};
use riffle_ir::{Context, Flags, MemoryEffects, Op, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::seeds::Seed;
use super::window::Window;
use crate::body::Body;

/// The most instructions in a region, and the most with effects that one access may move past.
const MAX_REGION: usize = 2048;
const MAX_PASSED: usize = 512;

pub(super) struct Region {
    pub body: Body,
    /// The position that the code moves to.
    pub anchor: usize,
    /// The instructions that go away, and those among them that the outside reads.
    pub removed: Vec<Value>,
    pub outputs: Vec<Value>,
    /// For each base of the body, a pointer of the function and how far that lies from the base.
    pub bases: FxHashMap<Value, (Value, i64)>,
}

/// `None` if the stores cannot all move to the last of them.
pub(super) fn gather(
    window: &Window,
    cx: &Context,
    aliases: &mut Aliases,
    seeds: &[Seed],
    fuel: &mut usize,
) -> Option<Region> {
    let func = &*window.func;
    let roots: Vec<Value> = seeds.iter().flat_map(|seed| seed.roots()).copied().collect();
    if !roots.iter().all(|&root| window.contains(root)) {
        return None;
    }
    let anchor = roots.iter().map(|&root| window.position(root)).max()?;
    let is_store = |value: Value| matches!(func[value].op, Op::Store(_));
    let stores: FxHashSet<Value> = roots.iter().copied().filter(|&root| is_store(root)).collect();
    let mut mover = Mover { window, cx, aliases, anchor, stores: &stores };
    if !roots.iter().all(|&root| !is_store(root) || mover.can_move(root)) {
        return None;
    }
    let mut queue: BinaryHeap<usize> = roots.iter().map(|&root| window.position(root)).collect();
    let (mut members, mut removed, mut outputs, mut gone) = (Vec::new(), Vec::new(), Vec::new(), FxHashSet::default());
    let mut last = None;
    // Users come later than their operands, so each value's users are settled before it is.
    while let Some(position) = queue.pop().filter(|_| members.len() < MAX_REGION) {
        if last.replace(position) == Some(position) {
            continue;
        }
        *fuel = fuel.checked_sub(1)?;
        let value = window.insts[position];
        let inst = &func[value];
        let mut outside = window.users(value).filter(|user| !gone.contains(user)).peekable();
        let is_read_outside = outside.peek().is_some();
        let is_needed_sooner = !outside.all(|user| window.precedes(anchor, user));
        let is_load = matches!(inst.op, Op::Load(_));
        let joins = match inst.op {
            Op::Store(_) => true,
            Op::Load(_) => inst.is_plain_access() && !inst.ty.is_aggregate() && mover.can_move(value),
            op => op.is_pure() && !inst.ty.is_ptr() && !inst.flags.contains(Flags::STRICT) && !is_needed_sooner,
        };
        if !joins {
            continue;
        }
        members.push(value);
        // A load that others read stays as well: that is cheaper than an extract.
        if !(is_load && is_read_outside) {
            gone.insert(value);
            removed.push(value);
            outputs.extend(is_read_outside.then_some(value));
        }
        let operands = &inst.args[..inst.args.len() - usize::from(inst.address().is_some())];
        queue.extend(operands.iter().filter(|&&arg| window.contains(arg)).map(|&arg| window.position(arg)));
    }
    if !roots.iter().all(|root| gone.contains(root)) {
        return None;
    }
    let mut region = Region { body: Body::new(func, false), anchor, removed, outputs, bases: FxHashMap::default() };
    let mut bases: FxHashMap<Terms, Value> = FxHashMap::default();
    for &value in members.iter().rev() {
        let (inst, body) = (&func[value], &mut region.body);
        let Some(pointer) = inst.address().map(|pointer| func.resolve(pointer)) else {
            body.copy(func, value, Flags::empty());
            continue;
        };
        let address = aliases.affine.of(func, pointer);
        let base = *bases.entry(address.terms).or_insert_with(|| body.func.add_input(Type::PTR));
        let (pointer, origin) = *region.bases.entry(base).or_insert((pointer, address.constant));
        // A base that is itself loaded here would not survive the move.
        if gone.contains(&pointer) {
            return None;
        }
        let offset = address.constant.wrapping_sub(origin);
        let copy = if is_store(value) {
            let stored = body.import(func, inst.args[0]);
            let store = body.access(inst, &[stored, base], offset);
            body.stores.push(store);
            store
        } else {
            body.access(inst, &[base], offset)
        };
        body.bind(value, copy);
    }
    for &output in &region.outputs {
        let copy = region.body.import(func, output);
        region.body.facts[copy].uses += 1;
    }
    // An input that is computed from the region's own values would have to wait for it.
    region.body.sources.values().all(|source| !gone.contains(source)).then_some(region)
}

struct Mover<'a> {
    window: &'a Window<'a>,
    cx: &'a Context,
    aliases: &'a mut Aliases,
    anchor: usize,
    stores: &'a FxHashSet<Value>,
}

impl Mover<'_> {
    /// Whether an access can move down to the anchor, where the region's loads come before its stores.
    fn can_move(&mut self, access: Value) -> bool {
        let (func, cx) = (&*self.window.func, self.cx);
        let Some(region) = alias::Region::of(func, cx, access) else { return false };
        let is_store = self.stores.contains(&access);
        let effects = if is_store { MemoryEffects::all() } else { MemoryEffects::WRITE };
        let mut passed = self.window.effects_between(self.window.position(access), self.anchor).enumerate();
        passed.all(|(count, other)| match func[other].op {
            _ if count == MAX_PASSED => false,
            Op::Load(_) if !is_store && func[other].is_plain_access() => true,
            Op::Store(_) if !is_store && self.stores.contains(&other) => true,
            _ => !(is_store && func.may_stop(cx, other) || self.aliases.may_touch(func, cx, other, effects, region)),
        })
    }
}
