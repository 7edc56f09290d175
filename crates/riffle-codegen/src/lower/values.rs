//! The registers that hold each IR value.
//!
//! An integer or pointer takes a general register for each 64 bits, least significant first; a float takes a vector
//! register; an aggregate takes the parts of its leaves, in order. Constants and the addresses of stack slots are made
//! where they are used.

use cranelift_entity::EntityRef;
use riffle_ir::{Aggregate, Constant, Function, Op, Type, Value};
use smallvec::{SmallVec, smallvec};

use super::vector::{Layout, has_layout};
use super::{Lower, Lowered, Parts};
use crate::isa::{Extra as _, Shape as _};
use crate::lower::Select;
use crate::mir::{Inst, Reg, RegKind, Role};

/// The largest aggregate that may be a value, as opposed to an object in memory.
const MAX_AGGREGATE_BYTES: u64 = 1 << 14;

/// The most registers that one machine instruction keeps alive.
const KEPT_AT_ONCE: usize = 4;

pub type Kinds = SmallVec<[RegKind; 4]>;

pub struct Values {
    /// By value: where its parts start and end in `parts`.
    spans: Vec<(u32, u32)>,
    parts: Vec<Reg>,
}

impl Values {
    pub fn new(func: &Function) -> Values {
        Values { spans: vec![(0, 0); func.values.len()], parts: Vec::with_capacity(func.values.len()) }
    }
}

/// The register, or the unit of several, that holds a scalar or one register's worth of a vector.
pub fn shape_of<I: Select>(ty: Type) -> I::Shape {
    if ty.is_float() || ty.is_vector() { I::Shape::scalar(ty.bits()) } else { I::Shape::int(ty.bits()) }
}

impl<I: Select> Lower<'_, I> {
    pub fn define(&mut self, value: Value, parts: &[Reg]) {
        let start = self.values.parts.len() as u32;
        parts.iter().for_each(|&part| self.values.parts.push(part));
        self.values.spans[value.index()] = (start, start + parts.len() as u32);
    }

    /// Gives `value` the registers of `same`.
    pub fn alias(&mut self, value: Value, same: Value) {
        let parts = self.parts(same);
        self.define(value, &parts);
    }

    /// The parts of a value that has been lowered; none for a constant.
    pub fn defined_parts(&self, value: Value) -> &[Reg] {
        let (start, end) = self.values.spans[value.index()];
        &self.values.parts[start as usize..end as usize]
    }

    pub fn parts(&mut self, value: Value) -> Parts {
        match self.defined_parts(value) {
            [] => self.materialize(value),
            parts => Parts::from_slice(parts),
        }
    }

    /// The first part of an instruction's operand.
    pub fn operand_reg(&mut self, inst: Value, index: usize) -> Reg {
        self.reg(self.func[inst].args[index])
    }

    /// The first part of a value.
    pub fn reg(&mut self, value: Value) -> Reg {
        match self.defined_parts(value) {
            [] => self.materialize(value)[0],
            parts => parts[0],
        }
    }

    fn materialize(&mut self, value: Value) -> Parts {
        let (func, ty) = (self.func, self.func.ty(value));
        match func[value].op {
            Op::Const(id) => {
                let mut parts = Parts::new();
                self.append_constant(ty, &func[id], &mut parts);
                parts
            }
            Op::ICmp(_) | Op::FCmp(_) => smallvec![I::boolean(self, value)],
            Op::Alloca(_) => {
                let place = self.place(value);
                smallvec![self.place_reg(place)]
            }
            _ => self.part_kinds(ty).into_iter().map(|kind| self.undef(kind)).collect(),
        }
    }

    /// Recurses as deep as the type nests, which the reader limits.
    pub fn append_constant(&mut self, ty: Type, constant: &Constant, parts: &mut Parts) {
        if ty.is_aggregate() {
            if let Err(refusal) = self.check_aggregate(ty) {
                self.refusal.get_or_insert(refusal);
            } else if self.cx.types.size(ty) > 0 {
                for (index, (member, _)) in (0..).map_while(|index| self.cx.types.member(ty, index)).enumerate() {
                    self.append_constant(member, &constant.element(index), parts);
                }
            }
        } else if has_layout(ty) {
            parts.extend(I::vector_constant(self, ty, constant));
        } else if ty.is_vector() {
            parts.extend(self.constant_by_lane(ty, constant));
        } else if constant.is_undefined() {
            parts.extend(self.part_kinds(ty).into_iter().map(|kind| self.undef(kind)));
        } else if ty.is_float() {
            parts.push(I::float_constant(self, ty, constant.bits().unwrap_or(0)));
        } else {
            for word in 0..ty.lane_bits().div_ceil(64) {
                parts.push(self.constant_word(constant, word));
            }
        }
    }

    /// The given 64 bits of an integer or pointer constant.
    pub fn constant_word(&mut self, constant: &Constant, word: u32) -> Reg {
        match *constant {
            Constant::Bits(bits) => self.int_constant(bits.checked_shr(64 * word).unwrap_or(0) as u64),
            Constant::Wide(ref words) => self.int_constant(words.get(word as usize).copied().unwrap_or(0)),
            Constant::Address(symbol, offset) => {
                let place = self.symbol_place(symbol).at(offset);
                self.place_reg(place)
            }
            Constant::BlockAddress(symbol, label) => self.block_address(symbol, label),
            Constant::Undef | Constant::Poison => self.undef(RegKind::Int),
            _ => {
                self.refuse_later("a difference of addresses is supported only in a global's initializer");
                self.undef(RegKind::Int)
            }
        }
    }

    pub fn check_aggregate(&self, ty: Type) -> Lowered {
        if self.cx.types.size(ty) <= MAX_AGGREGATE_BYTES {
            return Ok(());
        }
        Err(self.refuse(format!("an aggregate value is limited to {MAX_AGGREGATE_BYTES} bytes: copy it with `memcpy`")))
    }

    pub fn part_kinds(&self, ty: Type) -> Kinds {
        let mut kinds = Kinds::new();
        let mut append = |leaf: Type| match leaf {
            _ if leaf.is_vector() => kinds.extend(Layout::<I::Shape>::kinds(leaf)),
            _ if leaf.is_float() => kinds.push(shape_of::<I>(leaf).kind()),
            _ => kinds.extend((0..leaf.lane_bits().div_ceil(64)).map(|_| RegKind::Int)),
        };
        if !ty.is_aggregate() {
            append(ty);
        } else if self.cx.types.size(ty) <= MAX_AGGREGATE_BYTES {
            self.cx.types.leaves(ty).for_each(|(leaf, _)| append(leaf));
        }
        kinds
    }

    /// Where a member's parts start among its aggregate's.
    fn first_part_of(&self, aggregate: Type, index: u32) -> usize {
        match self.cx.types.aggregate(aggregate) {
            Some(Aggregate::Array { element, .. }) => index as usize * self.part_kinds(*element).len(),
            Some(Aggregate::Struct { fields, .. }) => {
                fields[..index as usize].iter().map(|&field| self.part_kinds(field).len()).sum()
            }
            None => 0,
        }
    }

    pub fn lower_extract_value(&mut self, value: Value, index: u32) {
        let aggregate = self.func[value].args[0];
        let start = self.first_part_of(self.func.ty(aggregate), index);
        let count = self.part_kinds(self.func.ty(value)).len();
        let parts = self.parts(aggregate);
        self.define(value, parts.get(start..start + count).unwrap_or_default());
    }

    pub fn lower_insert_value(&mut self, value: Value, index: u32) {
        let inst = &self.func[value];
        let (mut parts, member) = (self.parts(inst.args[0]), self.parts(inst.args[1]));
        let start = self.first_part_of(inst.ty, index);
        parts[start..start + member.len()].copy_from_slice(&member);
        self.define(value, &parts);
    }

    pub fn lower_keep(&mut self, value: Value) {
        for &kept in &self.func[value].args {
            for parts in self.parts(kept).chunks(KEPT_AT_ONCE) {
                self.push(Inst::new(Role::KeepAlive, I::Shape::int(64), &[], parts, I::Extra::NONE));
            }
        }
    }
}
