//! One machine instruction. What it does to its operands is for its [`Isa`] to say.

use riffle_ir::short_list;
use smallvec::SmallVec;

use super::{Reg, Role};
use crate::isa::{Constraints, Effects, Extra, Isa, Opcode, Shape};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct InstFlags: u8 {
        /// Never removed, merged or moved across another access. Atomic accesses have it too.
        const VOLATILE = 1;
        /// A load that cannot fault, of memory that never changes: it may move anywhere.
        const INVARIANT = 2;
        /// What it leaves in the flags is read, so it writes them where its opcode would only clobber them.
        const FLAGS_READ = 4;
    }
}

/// Accesses of two different classes never overlap, unless one is `ANY`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct AliasClass(pub u32);

impl AliasClass {
    pub const ANY: AliasClass = AliasClass(0);

    pub fn may_alias(self, other: AliasClass) -> bool {
        self == other || self == AliasClass::ANY || other == AliasClass::ANY
    }
}

/// The bits of the IR's source location; zero is none.
pub type Location = u32;

#[derive(PartialEq, Eq, Hash)]
pub struct Inst<I: Isa> {
    pub op: I::Opcode,
    pub shape: I::Shape,
    pub flags: InstFlags,
    /// How many of `regs` are defs.
    pub def_count: u8,
    /// The defs, then the uses in assembly order. The old value of a def that is also read is the first use.
    pub regs: SmallVec<[Reg; 4]>,
    pub extra: I::Extra,
    pub alias: AliasClass,
    pub location: Location,
}

impl<I: Isa> Clone for Inst<I> {
    /// The derived form would copy the registers one by one.
    #[inline]
    fn clone(&self) -> Inst<I> {
        Inst { regs: short_list(&self.regs), ..*self }
    }
}

impl<I: Isa> Inst<I> {
    #[inline]
    pub fn new(op: impl Into<I::Opcode>, shape: I::Shape, defs: &[Reg], uses: &[Reg], extra: I::Extra) -> Inst<I> {
        let regs = match (defs, uses) {
            (&[def], &[a]) => SmallVec::from_buf_and_len([def, a, a, a], 2),
            (&[def], &[a, b]) => SmallVec::from_buf_and_len([def, a, b, b], 3),
            ([], regs) | (regs, []) => short_list(regs),
            _ => {
                let mut regs = short_list(defs);
                uses.iter().for_each(|&reg| regs.push(reg));
                regs
            }
        };
        let def_count = defs.len() as u8;
        Inst {
            op: op.into(),
            shape,
            flags: InstFlags::empty(),
            def_count,
            regs,
            extra,
            alias: AliasClass::ANY,
            location: 0,
        }
    }

    /// An instruction without operands or shape.
    pub fn bare(op: impl Into<I::Opcode>) -> Inst<I> {
        Inst::new(op, I::Shape::int(64), &[], &[], I::Extra::NONE)
    }

    /// A copy of all that matters of `from`.
    pub fn copy(to: Reg, from: Reg) -> Inst<I> {
        Inst::new(Role::Copy, I::Shape::of_kind(from.kind()), &[to], &[from], I::Extra::NONE)
    }

    #[inline]
    pub fn defs(&self) -> &[Reg] {
        &self.regs[..self.def_count as usize]
    }

    #[inline]
    pub fn uses(&self) -> &[Reg] {
        &self.regs[self.def_count as usize..]
    }

    #[inline]
    pub fn uses_mut(&mut self) -> &mut [Reg] {
        &mut self.regs[self.def_count as usize..]
    }

    #[inline]
    pub fn role(&self) -> Role {
        self.op.role()
    }

    #[inline]
    pub fn effects(&self) -> Effects {
        I::effects(self)
    }

    #[inline]
    pub fn constraints(&self) -> Constraints {
        I::constraints(self)
    }

    /// How many machine instructions it becomes.
    pub fn size(&self) -> u32 {
        I::size(self)
    }

    /// Whether its defs depend only on its operands, and are all that anything sees of it.
    #[inline]
    pub fn is_pure(&self) -> bool {
        let effects = self.effects() - Effects::CLOBBERS_FLAGS;
        effects.is_empty() || effects == Effects::LOAD && self.flags == InstFlags::INVARIANT
    }

    /// Whether it may be repeated, shared, or moved to wherever its inputs are available and the flags are not in use.
    #[inline]
    pub fn is_movable(&self) -> bool {
        self.is_pure() && !self.flags.contains(InstFlags::VOLATILE) && !self.regs.contains(&Reg::SP)
    }

    /// Whether it makes the same value from no register, and can be repeated between any two instructions.
    pub fn is_rematerializable(&self) -> bool {
        self.def_count == 1
            && self.uses().iter().all(|&reg| reg == Reg::NONE)
            && self.is_pure()
            && !self.effects().contains(Effects::CLOBBERS_FLAGS)
    }
}
