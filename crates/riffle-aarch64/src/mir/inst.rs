//! One machine instruction. What it does to its operands is read from the table in [`crate::isa`].

use riffle_ir::short_list;
use smallvec::SmallVec;

use super::{Address, Extra, Opcode, Reg, Shape};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct InstFlags: u8 {
        /// Never removed, merged or moved across another access. Atomic accesses have it too.
        const VOLATILE = 1;
        /// A load that cannot fault, of memory that never changes: it may move anywhere.
        const INVARIANT = 2;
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
pub struct Inst {
    pub op: Opcode,
    pub shape: Shape,
    pub flags: InstFlags,
    /// How many of `regs` are defs.
    pub def_count: u8,
    /// The defs, then the uses in assembly order. The old value of a def that is also read is the first use.
    pub regs: SmallVec<[Reg; 4]>,
    pub extra: Extra,
    pub alias: AliasClass,
    pub location: Location,
}

impl Clone for Inst {
    /// The derived form would copy the registers one by one.
    #[inline]
    fn clone(&self) -> Inst {
        Inst { regs: short_list(&self.regs), ..*self }
    }
}

impl Inst {
    #[inline]
    pub fn new(op: Opcode, shape: Shape, defs: &[Reg], uses: &[Reg], extra: Extra) -> Inst {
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
        Inst { op, shape, flags: InstFlags::empty(), def_count, regs, extra, alias: AliasClass::ANY, location: 0 }
    }

    /// An instruction without operands or shape.
    pub fn bare(op: Opcode) -> Inst {
        Inst::new(op, Shape::X, &[], &[], Extra::None)
    }

    /// A copy of all that matters of `from`.
    pub fn copy(to: Reg, from: Reg) -> Inst {
        Inst::new(Opcode::Copy, Shape::of_kind(from.kind()), &[to], &[from], Extra::None)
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
    pub fn defs_mut(&mut self) -> &mut [Reg] {
        &mut self.regs[..self.def_count as usize]
    }

    #[inline]
    pub fn uses_mut(&mut self) -> &mut [Reg] {
        &mut self.regs[self.def_count as usize..]
    }

    #[inline]
    pub fn address(&self) -> Option<Address> {
        match self.extra {
            Extra::Mem(address) | Extra::MemLane(address, _) => Some(address),
            _ => None,
        }
    }

    pub fn address_mut(&mut self) -> Option<&mut Address> {
        match &mut self.extra {
            Extra::Mem(address) | Extra::MemLane(address, _) => Some(address),
            _ => None,
        }
    }
}
