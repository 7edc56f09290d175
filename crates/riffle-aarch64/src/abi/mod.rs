//! Where arguments and results go: AAPCS64, and Apple's variant of it.
//!
//! Pieces are placed in order, keeping the members of an array together.

#[cfg(test)]
mod tests;

pub use riffle_codegen::lower::{Arguments, Location, Piece, Pieces};
use riffle_ir::{Aggregate, Attr, Param, Signature, Type, Types};

use crate::lower::vector;
use crate::mir::{Reg, RegClass, reg};

/// The registers of each file that carry arguments and results.
pub const ARGUMENT_REGISTERS: u8 = 8;
/// Holds the address of a result that is returned in memory.
pub const RESULT_ADDRESS: Reg = reg::x(8);
/// Holds a `nest` argument.
const STATIC_CHAIN: Reg = reg::x(15);

/// Places the arguments of one call, from the first to the last.
pub struct Assigner<'a> {
    types: &'a Types,
    apple: bool,
    /// The next free general and vector register.
    pub next: [u8; 2],
    pub stack_bytes: u64,
}

fn class_of(ty: Type) -> RegClass {
    if ty.is_vector() || ty.is_float() { RegClass::Vector } else { RegClass::Int }
}

/// The type and number of the pieces of a scalar or a vector.
pub fn split(leaf: Type) -> (Type, u32) {
    let (piece, count) = if leaf.is_vector() { vector::abi_pieces(leaf) } else { (leaf, 1) };
    let is_wide = piece.is_int() && !piece.is_vector() && piece.bits() > 64;
    if is_wide { (Type::I64, count * piece.bits().div_ceil(64)) } else { (piece, count) }
}

/// The registers of a result, or `None` if it is returned in memory.
pub fn result(types: &Types, ty: Type) -> Option<Pieces> {
    let mut assigner = Assigner::new(types, false);
    let mut pieces = Pieces::new();
    for (leaf, _) in types.leaves(ty) {
        let (ty, count) = split(leaf);
        for _ in 0..count {
            pieces.push(Piece { ty, location: assigner.register(class_of(ty))? });
        }
    }
    Some(pieces)
}

pub fn arguments(types: &Types, signature: &Signature, apple: bool) -> Arguments {
    let mut assigner = Assigner::new(types, apple);
    let params = (0..signature.params.len()).map(|index| assigner.assign(signature, index)).collect();
    Arguments { params, registers: assigner.next, stack_bytes: assigner.stack_bytes, stack_align: 0 }
}

impl<'a> Assigner<'a> {
    pub fn new(types: &'a Types, apple: bool) -> Self {
        Assigner { types, apple, next: [0; 2], stack_bytes: 0 }
    }

    fn register(&mut self, class: RegClass) -> Option<Location> {
        let next = &mut self.next[class as usize];
        (*next < ARGUMENT_REGISTERS).then(|| {
            *next += 1;
            Location::Register(Reg::physical(class, *next - 1))
        })
    }

    fn stack(&mut self, size: u64, align: u64) -> Location {
        let offset = self.stack_bytes.checked_next_multiple_of(align).unwrap_or(u64::MAX);
        self.stack_bytes = offset.saturating_add(size);
        Location::Stack(offset)
    }

    /// Places parameter `index` of a signature.
    pub fn assign(&mut self, signature: &Signature, index: usize) -> Pieces {
        let param = &signature.params[index];
        let whole = |location| Pieces::from_slice(&[Piece { ty: param.ty, location }]);
        if let Some(copied) = param.attrs.byval {
            let align =
                param.attrs.align_stack.or(param.attrs.align).map_or(self.types.align(copied), |align| align.bytes());
            let size = self.types.size(copied).max(1).checked_next_multiple_of(8).unwrap_or(u64::MAX);
            return whole(self.stack(size, align.max(8)));
        }
        if param.attrs.sret.is_some() {
            return whole(Location::Register(RESULT_ADDRESS));
        }
        if param.attrs.has(Attr::NEST) {
            return whole(Location::Register(STATIC_CHAIN));
        }
        let on_stack = self.apple && signature.variadic.is_some_and(|fixed| index >= fixed as usize);
        if let Some(pieces) = self.assign_array(param, on_stack) {
            return pieces;
        }
        let mut pieces = Pieces::new();
        for (leaf, _) in self.types.leaves(param.ty) {
            self.assign_leaf(leaf, on_stack, param.ty.is_aggregate(), &mut pieces);
        }
        pieces
    }

    /// An array of floats, vectors or words goes in consecutive registers, or wholly on the stack without padding.
    fn assign_array(&mut self, param: &Param, on_stack: bool) -> Option<Pieces> {
        let Aggregate::Array { .. } = self.types.aggregate(param.ty)? else { return None };
        let mut leaves = self.types.leaves(param.ty).map(|(leaf, _)| leaf);
        let first = leaves.next()?;
        let members = leaves.try_fold(1, |count, leaf| (leaf == first).then_some(count + 1))?;
        let (ty, each) = split(first);
        let (class, count) = (class_of(ty), members * each as usize);
        if class == RegClass::Int && ty.bits() < 64 {
            return None;
        }
        if !on_stack && usize::from(self.next[class as usize]) + count <= ARGUMENT_REGISTERS.into() {
            return (0..count).map(|_| Some(Piece { ty, location: self.register(class)? })).collect();
        }
        if !on_stack {
            self.next[class as usize] = ARGUMENT_REGISTERS;
        }
        let align = param.attrs.align_stack.map_or(self.types.align(first), |align| align.bytes()).min(16);
        self.stack(0, if self.apple && !on_stack { align } else { align.max(8) });
        Some((0..count).map(|_| Piece { ty, location: self.stack(ty.bytes().into(), 1) }).collect())
    }

    fn assign_leaf(&mut self, leaf: Type, on_stack: bool, is_member: bool, pieces: &mut Pieces) {
        let (ty, count) = split(leaf);
        // Apple packs only the small integers that are named and stand alone.
        let is_promoted = self.apple && (on_stack || is_member) && !leaf.is_vector() && ty.is_int() && ty.bits() < 32;
        let ty = if is_promoted { Type::I32 } else { ty };
        let class = class_of(ty);
        let starts_pair = class == RegClass::Int && ty.bits() > 32 && count > 1;
        if starts_pair && !on_stack {
            let next = &mut self.next[class as usize];
            *next += u8::from(*next % 2 == 1 && (!self.apple || *next == ARGUMENT_REGISTERS - 1));
        }
        for index in 0..count {
            let natural = u64::from(ty.bytes()).next_power_of_two();
            let size = if self.apple && !on_stack { natural } else { natural.max(8) };
            let align = if starts_pair && index == 0 { 16 } else { size };
            let register = if on_stack { None } else { self.register(class) };
            pieces.push(Piece { ty, location: register.unwrap_or_else(|| self.stack(size, align)) });
        }
    }
}
