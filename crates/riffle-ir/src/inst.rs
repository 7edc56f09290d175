//! One instruction: its operation, operands, flags and origin.

use bitflags::bitflags;
use cranelift_entity::entity_impl;
use cranelift_entity::packed_option::PackedOption;
use smallvec::SmallVec;

use crate::{Attachments, Block, NodeId, Op, Ordering, Sign, Type};

/// An instruction, a parameter or a constant of one function.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "v");

pub type Args = SmallVec<[Value; 4]>;

/// As `SmallVec::from_slice`, without its call of `memcpy` for the few items that most lists have.
#[inline(always)]
pub fn short_list<T: Copy>(items: &[T]) -> SmallVec<[T; 4]> {
    match items.len() {
        0 => SmallVec::new(),
        length @ 1..=4 => {
            let item = |index: usize| items[index.min(length - 1)];
            SmallVec::from_buf_and_len([item(0), item(1), item(2), item(3)], length)
        }
        _ => long_list(items),
    }
}

#[cold]
fn long_list<T: Copy>(items: &[T]) -> SmallVec<[T; 4]> {
    SmallVec::from_slice(items)
}

bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
    pub struct Flags: u32 {
        const NSW = 1 << 0;
        const NUW = 1 << 1;
        const EXACT = 1 << 2;
        const DISJOINT = 1 << 3;
        const NNEG = 1 << 4;
        const SAME_SIGN = 1 << 5;
        const INBOUNDS = 1 << 6;
        const NUSW = 1 << 7;
        /// `Abs` of the least value, or `Ctlz` or `Cttz` of zero, is poison.
        const POISON_EDGE = 1 << 8;
        const NNAN = 1 << 9;
        const NINF = 1 << 10;
        const NSZ = 1 << 11;
        const ARCP = 1 << 12;
        const CONTRACT = 1 << 13;
        const AFN = 1 << 14;
        const REASSOC = 1 << 15;
        const VOLATILE = 1 << 16;
        const WEAK = 1 << 17;
        const SINGLE_THREAD = 1 << 18;
        const TAIL = 1 << 19;
        const MUST_TAIL = 1 << 20;
        const NO_TAIL = 1 << 21;
        const CLEANUP = 1 << 22;
        /// A constrained float operation: it is never folded, moved or removed.
        const STRICT = 1 << 23;
        /// A constrained comparison that signals on quiet NaNs.
        const SIGNALING = 1 << 24;
        /// On a latch's branch, like the next two: the vectorizer made this loop, to do several iterations in each step.
        const WIDENED = 1 << 25;
        /// The source's loop, which now only does the iterations that a widened one leaves.
        const REMAINDER = 1 << 27;
        /// The copy of a loop that keeps its bounds checks, and runs only if one of them will fail.
        const FALLBACK = 1 << 28;
        /// On a load that stands for a copy of memory: a lane is poison only if all its bytes are. The other poison bytes
        /// are frozen. Unlike most flags it adds to what is defined, so a load that takes its place must have it too.
        const BYTEWISE = 1 << 26;
        /// What the type of an `Alloca` rules out, for the stack protector: see [`crate::protector`].
        const NO_ARRAY = 1 << 29;
        const NO_LARGE_ARRAY = 1 << 30;
        const NO_LARGE_STRING = 1 << 31;

        /// A loop with any of these is not vectorized, unrolled or versioned again.
        const FINAL_LOOP = Self::WIDENED.bits() | Self::REMAINDER.bits() | Self::FALLBACK.bits();
        const FAST = 0x7f << 9;
        /// The flags that can make a result poison.
        const POISONING = (1 << 11) - 1;
    }
}

impl Flags {
    /// The flag that rules out overflow with this sign.
    pub fn no_wrap(sign: Sign) -> Flags {
        if sign == Sign::Signed { Flags::NSW } else { Flags::NUW }
    }

    pub fn only_if(self, holds: bool) -> Flags {
        if holds { self } else { Flags::empty() }
    }
}

/// Where an instruction came from: its line in the IR text (0 if none), and its `!dbg` node.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Location {
    pub line: u32,
    pub debug: PackedOption<NodeId>,
}

#[derive(Debug)]
pub struct Inst {
    pub op: Op,
    pub ty: Type,
    pub flags: Flags,
    pub args: Args,
    /// The block that holds it: none for parameters and constants.
    pub block: PackedOption<Block>,
    pub metadata: Attachments,
    pub location: Location,
}

impl Clone for Inst {
    /// The derived form would copy the operands one by one.
    #[inline]
    fn clone(&self) -> Inst {
        Inst { args: short_list(&self.args), ..*self }
    }
}

impl Inst {
    #[inline]
    pub fn new(op: Op, ty: Type, args: &[Value]) -> Inst {
        Inst {
            op,
            ty,
            flags: Flags::empty(),
            args: short_list(args),
            block: None.into(),
            metadata: Attachments::NONE,
            location: Location::default(),
        }
    }

    /// Whether some operand passes a quick test. A loop over one or two would mostly end in a mispredicted branch,
    /// so the first and the last are always tested, even if they are one, and then those between.
    #[inline(always)]
    pub fn any_arg(&self, mut test: impl FnMut(Value) -> bool) -> bool {
        let args = &self.args[..];
        let Some((&first, &last)) = args.first().zip(args.last()) else { return false };
        test(first) | test(last) || args.len() > 2 && args[1..args.len() - 1].iter().any(|&arg| test(arg))
    }

    /// Whether it has been removed or replaced, and only waits for `Function::compact`.
    #[inline]
    pub fn is_gone(&self) -> bool {
        matches!(self.op, Op::Nop | Op::Forward)
    }

    /// Whether this is a load or a store that is neither volatile nor atomic.
    #[inline]
    pub fn is_plain_access(&self) -> bool {
        matches!(self.op, Op::Load(access) | Op::Store(access) if access.ordering == Ordering::NotAtomic)
            && !self.flags.contains(Flags::VOLATILE)
    }

    /// The pointer of a load or a store.
    #[inline]
    pub fn address(&self) -> Option<Value> {
        match self.op {
            Op::Load(_) | Op::GranuleLoad | Op::MaskedLoad(_) => Some(self.args[0]),
            Op::Store(_) | Op::MaskedStore(_) => Some(self.args[1]),
            _ => None,
        }
    }
}
