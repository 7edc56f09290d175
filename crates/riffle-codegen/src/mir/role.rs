//! The instructions that shared passes make and recognise. Each target has an opcode for each, and emits it its own way.

/// What an opcode is to the shared passes. Below, `d` is a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// `d, source`, between any two registers. Its shape says how much matters.
    Copy,
    /// `d`, with any bits.
    Undef,
    /// `d` and an immediate of any value.
    Immediate,
    /// `d` and a symbol with an offset: its address, computed or loaded from the global offset table.
    SymbolAddress,
    GotAddress,
    /// `d` and a slot with an offset: its address.
    FrameAddress,
    /// `d, bytes`, and the alignment as an immediate.
    DynamicAlloca,
    /// Read the stack pointer into `d`, and set it.
    StackSave,
    StackRestore,
    /// Emits nothing, but needs its inputs computed.
    KeepAlive,
    /// `d, source` in one register. Emits nothing, and hides where the value came from.
    Opaque,
    /// These six have a [`Transfer`](super::Transfer). The first two start a block, and the last two end one.
    Entry,
    LandingPad,
    Call,
    Assembly,
    TailCall,
    Return,
    /// The other terminators, but for conditional branches. Their targets are the block's successors.
    Jump,
    IndirectJump,
    JumpTable,
    Unreachable,
    /// Any other instruction, of which the passes know only what the [`Isa`](crate::isa::Isa) tells them.
    Ordinary,
}

/// Pairs each [`Role`] with an opcode: the one of the same name, or the one after `=`.
#[macro_export]
macro_rules! assign_roles {
    ($opcode:ident: $($same:ident)*; $($role:ident = $other:ident)*) => {
        impl $crate::isa::Opcode for $opcode {
            #[inline]
            fn role(self) -> $crate::mir::Role {
                match self {
                    $($opcode::$same => $crate::mir::Role::$same,)*
                    $($opcode::$other => $crate::mir::Role::$role,)*
                    _ => $crate::mir::Role::Ordinary,
                }
            }
        }

        impl From<$crate::mir::Role> for $opcode {
            #[inline]
            fn from(role: $crate::mir::Role) -> $opcode {
                match role {
                    $($crate::mir::Role::$same => $opcode::$same,)*
                    $($crate::mir::Role::$role => $opcode::$other,)*
                    $crate::mir::Role::Ordinary => unreachable!("many opcodes are ordinary"),
                }
            }
        }
    };
}
