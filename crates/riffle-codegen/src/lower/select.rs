//! What lowering asks of a target.

use riffle_ir::{Constant, IntPredicate, Sign, Signature, TlsModel, Type, Types, Value};

use super::assembly::Syntax;
use super::vector::Arrangement;
use super::{Arguments, Convention, Edge, Fixed, Lower, Lowered, Parts, Pieces, Place};
use crate::isa::{Isa, Shape as _};
use crate::mir::{Block, Inst, Reg, Symbol, TableId};
use crate::prepare::Legalize;
use crate::{Platform, Relocation};

/// An operand in a general register, or one that may become an immediate.
#[derive(Clone, Copy)]
pub enum Word {
    Reg(Reg),
    Constant(i64),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WordOp {
    And,
    Or,
    Xor,
    Mul,
    MulHigh(Sign),
    Shl,
    Shr(Sign),
}

/// A target's instruction selector and calling convention.
pub trait Select: Isa<Shape: Arrangement> + Legalize + Syntax {
    /// What its rules remember about a function.
    type State: Default;

    const CONVENTION: Convention;

    fn platform(&self) -> Platform;
    fn relocation(&self) -> Relocation;

    fn is_apple(&self) -> bool {
        self.platform() == Platform::Apple
    }

    fn arguments(&self, types: &Types, signature: &Signature) -> Arguments;
    /// The registers of a result, or `None` if it is returned in memory.
    fn result(types: &Types, ty: Type) -> Option<Pieces>;
    /// The type and number of the separate arguments that stand for a vector.
    fn vector_pieces(ty: Type) -> (Type, u32);

    // Instructions.

    /// Fills [`Lower::own`], once it is known how each value is used.
    fn begin(lower: &mut Lower<Self>);
    /// Lowers any instruction that [`Lower`] does not.
    fn select(lower: &mut Lower<Self>, value: Value) -> Lowered;
    /// Records what a machine instruction leaves in the upper bits of its result.
    fn note_extent(lower: &mut Lower<Self>, inst: &Inst<Self>);

    // Scalars.

    /// The instructions for a float operation, if there are any.
    fn select_float(lower: &mut Lower<Self>, value: Value) -> Option<Reg>;
    fn float_constant(lower: &mut Lower<Self>, ty: Type, bits: u128) -> Reg;
    /// The bits of a float in general registers, and a float of type `ty` with the bits of an integer.
    fn float_to_words(lower: &mut Lower<Self>, ty: Type, x: Reg) -> Parts;
    fn float_from_words(lower: &mut Lower<Self>, ty: Type, source: Value) -> Reg;
    /// A comparison whose result has so far been only in the flags, as 0 or 1.
    fn boolean(lower: &mut Lower<Self>, comparison: Value) -> Reg;
    /// The same for the condition that [`Code::Flags`](super::assembly::Code::Flags) names.
    fn read_flags(lower: &mut Lower<Self>, condition: u8) -> Reg;
    /// Extends the low `bits` of a register, which is not yet so extended, to `shape`.
    fn write_extension(lower: &mut Lower<Self>, reg: Reg, bits: u32, sign: Sign, shape: Self::Shape) -> Reg;
    fn add_constant(lower: &mut Lower<Self>, shape: Self::Shape, x: Reg, amount: i64) -> Reg;
    /// A factor is never a constant, and a constant count may be zero.
    fn word_op(lower: &mut Lower<Self>, op: WordOp, shape: Self::Shape, x: Reg, y: Word) -> Reg;
    fn multiply_add_word(lower: &mut Lower<Self>, x: Reg, y: Reg, sum: Reg) -> Reg;
    /// The sum or difference of two numbers of equally many words.
    fn add_words(lower: &mut Lower<Self>, a: &[Reg], b: &[Reg], subtract: bool) -> Parts;
    /// The high word of `[high, low] << count`, or the low word of `>> count`. A register counts modulo 64.
    fn funnel_words(lower: &mut Lower<Self>, words: [Reg; 2], count: Word, is_left: bool) -> Reg;
    fn choose_words(lower: &mut Lower<Self>, tested: Reg, mask: i64, if_set: &[Reg], if_clear: &[Reg]) -> Parts;

    /// `width` bits of a word from bit `start` on, zero-extended. They are fewer than 64.
    fn field_of_word(lower: &mut Lower<Self>, word: Reg, start: u32, width: u32) -> Reg {
        let shape = Self::Shape::int(64);
        let low = Self::word_op(lower, WordOp::Shr(Sign::Unsigned), shape, word, Word::Constant(start.into()));
        lower.extend_reg(low, width, Sign::Unsigned, shape)
    }

    /// Puts the low `width` bits of `field` at bit `start` of a word, which has zeros there.
    fn put_field(lower: &mut Lower<Self>, word: Reg, field: Reg, start: u32, width: u32) -> Reg {
        let shape = Self::Shape::int(64);
        let clean = if start + width == 64 { field } else { lower.extend_reg(field, width, Sign::Unsigned, shape) };
        let placed = Self::word_op(lower, WordOp::Shl, shape, clean, Word::Constant(start.into()));
        Self::word_op(lower, WordOp::Or, shape, word, Word::Reg(placed))
    }

    // Branches. Each ends the block, and goes to the first of its targets if its test holds.

    fn branch(lower: &mut Lower<Self>, condition: Value, edges: &[Edge; 2]);
    fn branch_on_comparison(
        lower: &mut Lower<Self>,
        predicate: IntPredicate,
        shape: Self::Shape,
        x: Reg,
        y: Word,
        targets: [Block; 2],
    );
    /// Tests the bit of `mask` that the low six bits of `index` number.
    fn branch_on_bit(lower: &mut Lower<Self>, mask: Reg, index: Reg, targets: [Block; 2]);
    /// The index has 64 bits, and is in range.
    fn jump_through_table(lower: &mut Lower<Self>, index: Reg, table: TableId, edges: &[Edge]);

    // Memory.

    /// The same place for several accesses, which then share one base register.
    fn shared_place(_lower: &mut Lower<Self>, place: Place) -> Place {
        place
    }

    fn load(lower: &mut Lower<Self>, shape: Self::Shape, place: Place) -> Reg;
    fn store(lower: &mut Lower<Self>, shape: Self::Shape, reg: Reg, place: Place);
    /// Loads 1 to 8 bytes, zero-extended, into a general register.
    fn load_int(lower: &mut Lower<Self>, bytes: u32, place: Place) -> Reg;
    fn store_int(lower: &mut Lower<Self>, bytes: u32, reg: Reg, place: Place);
    /// Loads 1, 2 or 4 bytes, sign-extended to a wider `shape`.
    fn load_signed(lower: &mut Lower<Self>, bytes: u32, shape: Self::Shape, place: Place) -> Reg;
    /// A register in which `bytes` bytes each hold `byte`: a general one for up to 8.
    fn fill_pattern(lower: &mut Lower<Self>, byte: Value, bytes: u32) -> Reg;
    /// The value of the stack protector's canary.
    fn load_guard(lower: &mut Lower<Self>) -> Reg;
    fn thread_local_address(lower: &mut Lower<Self>, symbol: Symbol, model: TlsModel) -> Reg;

    // Vectors. Only the loads and stores see lanes of more than 64 bits.

    fn vector_constant(lower: &mut Lower<Self>, ty: Type, constant: &Constant) -> Parts;
    fn load_vector(lower: &mut Lower<Self>, ty: Type, place: Place) -> Parts;
    fn store_vector(lower: &mut Lower<Self>, ty: Type, parts: &[Reg], place: Place);
    /// The parts of a vector from the registers in which it is passed, and the reverse.
    fn vector_from_abi(lower: &mut Lower<Self>, ty: Type, regs: &[Reg]) -> Parts;
    fn vector_to_abi(lower: &mut Lower<Self>, ty: Type, parts: &[Reg]) -> Parts;
    /// The same for a parameter, which it defines, and for a result. A target may know more of these than their parts.
    fn receive_vector(lower: &mut Lower<Self>, value: Value, regs: &[Reg]);
    fn pass_vector(lower: &mut Lower<Self>, value: Value) -> Parts;

    // Variable argument lists.

    /// Refuses a type that cannot be passed unnamed.
    fn check_unnamed(&self, _ty: Type) -> Result<(), String> {
        Ok(())
    }

    /// The registers that may hold unnamed arguments, in a function that reads some.
    fn receive_unnamed(lower: &mut Lower<Self>, named: &Arguments) -> Fixed;
    fn save_unnamed(lower: &mut Lower<Self>, unnamed: &Fixed);
}

/// Implements the functions of [`Select`] that take a [`Lower`], by the methods of the same names on a target's wrapper
/// around it. After the wrapper may come those with a default that the target replaces. The caller imports the types.
#[macro_export]
macro_rules! select_by_methods {
    ($wrapper:ident) => {
        $crate::select_by_methods! { $wrapper; }
    };
    ($wrapper:ident; $($replaced:tt)*) => {
        $crate::select_by_methods! { $wrapper:
            fn begin();
            fn select(value: Value) -> Lowered;
            fn note_extent(inst: &$crate::mir::Inst<Self>);
            fn select_float(value: Value) -> Option<Reg>;
            fn float_constant(ty: Type, bits: u128) -> Reg;
            fn float_to_words(ty: Type, x: Reg) -> Parts;
            fn float_from_words(ty: Type, source: Value) -> Reg;
            fn boolean(comparison: Value) -> Reg;
            fn read_flags(condition: u8) -> Reg;
            fn write_extension(reg: Reg, bits: u32, sign: Sign, shape: Self::Shape) -> Reg;
            fn add_constant(shape: Self::Shape, x: Reg, amount: i64) -> Reg;
            fn word_op(op: WordOp, shape: Self::Shape, x: Reg, y: Word) -> Reg;
            fn multiply_add_word(x: Reg, y: Reg, sum: Reg) -> Reg;
            fn add_words(a: &[Reg], b: &[Reg], subtract: bool) -> Parts;
            fn funnel_words(words: [Reg; 2], count: Word, is_left: bool) -> Reg;
            fn choose_words(tested: Reg, mask: i64, if_set: &[Reg], if_clear: &[Reg]) -> Parts;
            fn branch(condition: Value, edges: &[Edge; 2]);
            fn branch_on_comparison(predicate: IntPredicate, shape: Self::Shape, x: Reg, y: Word, targets: [Block; 2]);
            fn branch_on_bit(mask: Reg, index: Reg, targets: [Block; 2]);
            fn jump_through_table(index: Reg, table: TableId, edges: &[Edge]);
            fn load(shape: Self::Shape, place: Place) -> Reg;
            fn store(shape: Self::Shape, reg: Reg, place: Place);
            fn load_int(bytes: u32, place: Place) -> Reg;
            fn store_int(bytes: u32, reg: Reg, place: Place);
            fn load_signed(bytes: u32, shape: Self::Shape, place: Place) -> Reg;
            fn fill_pattern(byte: Value, bytes: u32) -> Reg;
            fn load_guard() -> Reg;
            fn thread_local_address(symbol: Symbol, model: TlsModel) -> Reg;
            fn vector_constant(ty: Type, constant: &Constant) -> Parts;
            fn load_vector(ty: Type, place: Place) -> Parts;
            fn store_vector(ty: Type, parts: &[Reg], place: Place);
            fn vector_from_abi(ty: Type, regs: &[Reg]) -> Parts;
            fn vector_to_abi(ty: Type, parts: &[Reg]) -> Parts;
            fn receive_vector(value: Value, regs: &[Reg]);
            fn pass_vector(value: Value) -> Parts;
            fn receive_unnamed(named: &Arguments) -> Fixed;
            fn save_unnamed(unnamed: &Fixed);
            $($replaced)*
        }
    };
    ($wrapper:ident: $(fn $name:ident($($arg:ident: $ty:ty),*) $(-> $result:ty)?;)*) => {$(
        #[inline]
        fn $name(lower: &mut $crate::lower::Lower<Self>, $($arg: $ty),*) $(-> $result)? {
            $wrapper(lower).$name($($arg),*)
        }
    )*};
}

/// Defines a target's two wrappers around [`Lower`], which can have methods of the target's own: one for scalars, and
/// one around that for vectors, whose rules have many of the same names. The caller imports `Place` and `Value`.
#[macro_export]
macro_rules! wrap_lower {
    ($target:ty: $scalars:ident, $vectors:ident) => {
        /// The lowering of one function, with the target's rules.
        pub(crate) struct $scalars<'l, 'a>(&'l mut $crate::lower::Lower<'a, $target>);

        /// The same, with the rules for vectors.
        struct $vectors<'l, 'a>($scalars<'l, 'a>);

        $crate::wrap_lower!(deref $scalars<'l, 'a> to $crate::lower::Lower<'a, $target>);
        $crate::wrap_lower!(deref $vectors<'l, 'a> to $scalars<'l, 'a>);

        impl $scalars<'_, '_> {
            /// Runs `emit` with the facts of another IR access, which it folds into the current instruction.
            fn with_access<T>(&mut self, access: Value, emit: impl FnOnce(&mut Self) -> T) -> T {
                let outer = self.fold_access(access);
                let result = emit(self);
                self.sink.access = outer;
                result
            }
        }

        impl $vectors<'_, '_> {
            /// Runs `emit` with the facts of a load, and the place that it reads.
            fn in_place_of<T>(&mut self, load: Value, emit: impl FnOnce(&mut $vectors, Place) -> T) -> T {
                self.with_access(load, |lower| {
                    let place = lower.operand_place(load, 0);
                    emit(&mut $vectors($scalars(lower.0)), place)
                })
            }
        }
    };
    (deref $wrapper:ident<$l:lifetime, $a:lifetime> to $inner:ty) => {
        impl<$l, $a> std::ops::Deref for $wrapper<$l, $a> {
            type Target = $inner;

            fn deref(&self) -> &Self::Target {
                &self.0
            }
        }

        impl std::ops::DerefMut for $wrapper<'_, '_> {
            fn deref_mut(&mut self) -> &mut Self::Target {
                &mut self.0
            }
        }
    };
}
