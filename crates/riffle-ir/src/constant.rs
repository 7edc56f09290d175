//! Constants. A constant is a tree that owns its parts and takes its type from where it stands,
//! so it moves freely between functions and globals.

use std::sync::Arc;

use crate::{Symbol, Type};

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Constant {
    Undef,
    Poison,
    /// The zero-extended bits of an integer, float or pointer; a splat of them in a vector. An aggregate is all zero.
    Bits(u128),
    /// An integer that needs more than 128 bits, least significant word first.
    Wide(Arc<[u64]>),
    /// An array of `i8`.
    Bytes(Arc<[u8]>),
    /// The members of an aggregate, or the lanes of a vector that is no splat of `Bits`.
    Elements(Arc<[Constant]>),
    /// A symbol's address plus an offset, as a pointer or an `i64`.
    Address(Symbol, i64),
    /// The first address less the second, plus an offset, as an `i32` or an `i64`. Only in a global's initializer.
    Difference(Symbol, Symbol, i64),
    /// The address of the block of that function that has this `BlockData::label`.
    BlockAddress(Symbol, u32),
}

impl Constant {
    pub const ZERO: Constant = Constant::Bits(0);

    /// An integer or a splat, sign-extended or truncated to the lanes of `ty`.
    pub fn int(ty: Type, value: i128) -> Constant {
        let bits = ty.lane_bits();
        if bits <= 128 || value >= 0 {
            return Constant::Bits(value as u128 & ty.lane_mask());
        }
        let word = |index: u32| {
            let unused = (64 * (index + 1)).saturating_sub(bits);
            (value >> (64 * index).min(127)) as u64 & u64::MAX >> unused
        };
        let wide = Constant::Wide((0..bits.div_ceil(64)).map(word).collect());
        if ty.is_vector() { Constant::vector(vec![wide; ty.lanes() as usize]) } else { wide }
    }

    /// A vector of these lanes, in its one canonical spelling.
    pub fn vector(lanes: Vec<Constant>) -> Constant {
        match lanes.first() {
            Some(first @ (Constant::Bits(_) | Constant::Undef | Constant::Poison))
                if lanes.iter().all(|lane| lane == first) =>
            {
                first.clone()
            }
            _ => Constant::Elements(lanes.into()),
        }
    }

    /// A lane of a vector or a member of an aggregate; a scalar is its own lane.
    pub fn element(&self, index: usize) -> Constant {
        match self {
            Constant::Elements(elements) => elements.get(index).cloned().unwrap_or(Constant::Poison),
            Constant::Bytes(bytes) => bytes.get(index).map_or(Constant::Poison, |&byte| Constant::Bits(byte.into())),
            _ => self.clone(),
        }
    }

    #[inline]
    pub fn bits(&self) -> Option<u128> {
        if let Constant::Bits(bits) = self { Some(*bits) } else { None }
    }

    #[inline]
    pub fn is_undefined(&self) -> bool {
        matches!(self, Constant::Undef | Constant::Poison)
    }

    /// Whether any function may use the constant. A block's address is only for its own function and for initializers.
    pub fn is_portable(&self) -> bool {
        match self {
            Constant::Elements(elements) => elements.iter().all(Constant::is_portable),
            _ => !matches!(self, Constant::BlockAddress(..) | Constant::Difference(..)),
        }
    }

    /// Calls `visit` on every symbol that the constant mentions.
    pub fn for_each_symbol(&self, mut visit: impl FnMut(Symbol)) {
        let mut pending = smallvec::SmallVec::<[&Constant; 8]>::from_slice(&[self]);
        while let Some(constant) = pending.pop() {
            match constant {
                Constant::Elements(elements) => pending.extend(elements.iter().rev()),
                Constant::Address(symbol, _) | Constant::BlockAddress(symbol, _) => visit(*symbol),
                Constant::Difference(plus, minus, _) => [*plus, *minus].into_iter().for_each(&mut visit),
                _ => {}
            }
        }
    }
}
