//! Where arguments and results go: AAPCS64, and Apple's variant of it.
//!
//! Pieces are placed in order, keeping the members of an array together.

#[cfg(test)]
mod tests;

use riffle_codegen::lower::{Arguments, Location, Piece, Pieces, class_of, pieces_of};
use riffle_ir::{Aggregate, Attr, Param, Signature, Type, Types};

use crate::Target;
use crate::mir::{Reg, RegClass, reg};

/// The registers of each file that carry arguments and results.
pub const ARGUMENT_REGISTERS: u8 = 8;
/// Holds the address of a result that is returned in memory.
pub const RESULT_ADDRESS: Reg = reg::x(8);
/// Holds a `nest` argument.
const STATIC_CHAIN: Reg = reg::x(15);

/// Places the arguments of one call, from the first to the last.
struct Assigner<'a> {
    types: &'a Types,
    apple: bool,
    placed: Arguments,
}

/// The registers of a result, or `None` if it is returned in memory.
pub fn result(types: &Types, ty: Type) -> Option<Pieces> {
    let mut assigner = Assigner::new(types, false);
    let mut pieces = Pieces::new();
    for (leaf, _) in types.leaves(ty) {
        let (ty, count) = pieces_of::<Target>(leaf);
        for _ in 0..count {
            pieces.push(Piece { ty, location: assigner.register(class_of(ty))? });
        }
    }
    Some(pieces)
}

pub fn arguments(types: &Types, signature: &Signature, apple: bool) -> Arguments {
    let mut assigner = Assigner::new(types, apple);
    let params = (0..signature.params.len()).map(|index| assigner.assign(signature, index)).collect();
    Arguments { params, ..assigner.placed }
}

impl<'a> Assigner<'a> {
    fn new(types: &'a Types, apple: bool) -> Self {
        Assigner { types, apple, placed: Arguments::default() }
    }

    fn register(&mut self, class: RegClass) -> Option<Location> {
        let next = &mut self.placed.registers[class as usize];
        (*next < ARGUMENT_REGISTERS).then(|| {
            *next += 1;
            Location::Register(Reg::physical(class, *next - 1))
        })
    }

    /// Places parameter `index` of a signature.
    fn assign(&mut self, signature: &Signature, index: usize) -> Pieces {
        let param = &signature.params[index];
        let whole = |location| Pieces::from_slice(&[Piece { ty: param.ty, location }]);
        if let Some(copied) = param.attrs.byval {
            return whole(self.placed.take_copy(self.types, param, copied));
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
        let (ty, each) = pieces_of::<Target>(first);
        let (class, count) = (class_of(ty), members * each as usize);
        if class == RegClass::Int && ty.bits() < 64 {
            return None;
        }
        if !on_stack && usize::from(self.placed.registers[class as usize]) + count <= ARGUMENT_REGISTERS.into() {
            return (0..count).map(|_| Some(Piece { ty, location: self.register(class)? })).collect();
        }
        if !on_stack {
            self.placed.registers[class as usize] = ARGUMENT_REGISTERS;
        }
        let align = param.attrs.align_stack.map_or(self.types.align(first), |align| align.bytes()).min(16);
        self.placed.take_stack(0, if self.apple && !on_stack { align } else { align.max(8) });
        Some((0..count).map(|_| Piece { ty, location: self.placed.take_stack(ty.bytes().into(), 1) }).collect())
    }

    fn assign_leaf(&mut self, leaf: Type, on_stack: bool, is_member: bool, pieces: &mut Pieces) {
        let (ty, count) = pieces_of::<Target>(leaf);
        // Apple packs only the small integers that are named and stand alone.
        let is_promoted = self.apple && (on_stack || is_member) && !leaf.is_vector() && ty.is_int() && ty.bits() < 32;
        let ty = if is_promoted { Type::I32 } else { ty };
        let class = class_of(ty);
        let starts_pair = class == RegClass::Int && ty.bits() > 32 && count > 1;
        if starts_pair && !on_stack {
            let next = &mut self.placed.registers[class as usize];
            *next += u8::from(*next % 2 == 1 && (!self.apple || *next == ARGUMENT_REGISTERS - 1));
        }
        for index in 0..count {
            let natural = u64::from(ty.bytes()).next_power_of_two();
            let size = if self.apple && !on_stack { natural } else { natural.max(8) };
            let align = if starts_pair && index == 0 { 16 } else { size };
            let register = if on_stack { None } else { self.register(class) };
            pieces.push(Piece { ty, location: register.unwrap_or_else(|| self.placed.take_stack(size, align)) });
        }
    }
}
