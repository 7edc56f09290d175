//! Which work a user may take over: the instruction behind a register, a load into a lane, a chain of inserts.

use cranelift_entity::EntityRef;
use riffle_ir::{Function, Op, Value};
use smallvec::{SmallVec, smallvec};

use super::{has_wide_lanes, is_packed};
use crate::lower::{Lower, Select, Wishes};
use crate::mir::Reg;

/// The tables grow on demand.
#[derive(Default)]
pub struct Uses {
    /// Whether the function has a vector.
    pub are_present: bool,
    /// By virtual register: whether several instructions use it.
    shared: Vec<bool>,
    /// By value: whether an insert at a constant index takes it as its vector.
    continued: Vec<bool>,
}

/// What a chain of inserts at constant indices does.
pub struct Inserts {
    /// The vector that the first of them takes.
    pub base: Value,
    /// The scalar that ends up in each lane, unless that is the base's.
    pub lanes: SmallVec<[Option<Value>; 16]>,
}

/// The scalars that go into one register, with the lane of each.
pub struct Placed(pub SmallVec<[(u8, Value); 16]>);

impl Placed {
    /// Those of `lanes` that are given and defined.
    pub fn new(func: &Function, lanes: &[Option<Value>]) -> Placed {
        let given = (0..).zip(lanes).filter_map(|(lane, scalar)| Some((lane, (*scalar)?)));
        Placed(given.filter(|&(_, scalar)| !func.is_undefined(scalar)).collect())
    }

    /// How many lanes the commonest scalar has, and that scalar: the first, among equals.
    pub fn commonest(&self) -> Option<(usize, Value)> {
        let count = |scalar: Value| self.0.iter().filter(|other| other.1 == scalar).count();
        self.0.iter().rev().map(|&(_, scalar)| (count(scalar), scalar)).max_by_key(|pair| pair.0)
    }
}

/// An entry of a table that grows on demand.
pub fn entry<T: Default>(table: &mut Vec<T>, index: usize) -> &mut T {
    if table.len() <= index {
        table.resize_with(index + 1, T::default);
    }
    &mut table[index]
}

impl<I: Select> Lower<'_, I> {
    /// Only the instructions that are live will be lowered, so only they can take over the work of their operands.
    pub(in crate::lower) fn find_vector_uses(&mut self) {
        let func = self.func;
        self.vectors.are_present = func.values.values().any(|inst| inst.ty.is_vector());
        if !self.vectors.are_present {
            return;
        }
        for value in func.insts() {
            if let Some([vector, _, index]) = func.matches(value, Op::InsertElement)
                && func[vector].block == func[value].block
                && func.bits(index).is_some()
                && self.wishes(value).contains(Wishes::LIVE)
            {
                *entry(&mut self.vectors.continued, vector.index()) = true;
            }
        }
    }

    /// Defines a vector, and notes whether its one user may absorb the instructions that made it.
    pub fn finish(&mut self, value: Value, parts: &[Reg]) {
        self.note_users(value, parts);
        self.define(value, parts);
    }

    pub fn note_users(&mut self, value: Value, parts: &[Reg]) {
        if self.use_count(value) > 1 {
            for part in parts.iter().filter(|part| part.is_virtual()) {
                *entry(&mut self.vectors.shared, part.index()) = true;
            }
        }
    }

    /// Whether doing the work of `reg` inside its user saves an instruction, and moves none into a loop.
    pub fn is_absorbable(&self, reg: Reg) -> bool {
        reg.is_virtual() && self.vectors.shared.get(reg.index()) != Some(&true) && self.defined_here(reg)
    }

    /// The load that a scalar is, if it may be done straight into a lane for its `uses` users.
    pub fn lane_load(&self, mut scalar: Value, uses: u32) -> Option<Value> {
        if self.use_count(scalar) != uses || !is_packed(self.func.ty(scalar)) {
            return None;
        }
        if let Some([source]) = self.func.matches(scalar, Op::Bitcast).filter(|&[source]| self.use_count(source) == 1) {
            scalar = source;
        }
        self.can_fold_load(scalar).then_some(scalar)
    }

    /// The chain that ends with an insert at a constant index, for the target to build. There is none if a later insert
    /// will take this one in, or if its lanes are whole registers, which are renamed here.
    pub fn inserts_to_build(&mut self, last: Value) -> Option<Inserts> {
        let chain = self.chain_of_inserts(last)?;
        if has_wide_lanes(self.func.ty(last)) {
            self.insert_wide_lanes(last, chain);
            return None;
        }
        Some(chain)
    }

    /// The lane that an extract at a constant `index` reads, for the target to move. There is none if the lane is whole
    /// registers or can be loaded alone, which is done here. `loaded` is the vector, or what it is a bitcast of.
    pub fn lane_to_extract(&mut self, value: Value, index: u128, loaded: Value) -> Option<u32> {
        let (vector, scalar) = (self.func[value].args[0], self.func.ty(value));
        let ty = self.func.ty(vector);
        // Any lane serves for one that is out of range.
        let lane = index.min((ty.lanes() - 1).into()) as u32;
        if has_wide_lanes(ty) {
            self.extract_wide_lane(value, vector, lane);
        } else if is_packed(ty) && self.is_own_load(loaded) {
            let parts = self.load_instead(loaded, scalar, (lane * scalar.bytes()).into());
            self.define(value, &parts[..1]);
        } else {
            return Some(lane);
        }
        None
    }

    fn chain_of_inserts(&self, last: Value) -> Option<Inserts> {
        let func = self.func;
        let is_inner = |link: Value| {
            func.matches(link, Op::InsertElement).is_some_and(|[_, _, index]| func.bits(index).is_some())
                && self.use_count(link) == 1
                && self.vectors.continued.get(link.index()) == Some(&true)
        };
        if is_inner(last) {
            return None;
        }
        let mut chain = Inserts { base: last, lanes: smallvec![None; func.ty(last).lanes() as usize] };
        while chain.base == last || is_inner(chain.base) {
            let args = &func[chain.base].args;
            if let Some(lane) = func.bits(args[2]).and_then(|index| chain.lanes.get_mut(usize::try_from(index).ok()?)) {
                lane.get_or_insert(args[1]);
            }
            chain.base = args[0];
        }
        Some(chain)
    }
}
