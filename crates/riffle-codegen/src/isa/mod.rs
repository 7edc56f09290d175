//! What the passes on machine IR ask of a target.
//!
//! The passes are generic over [`Isa`], so each is compiled once for each target and its questions cost no more than a
//! table look-up. They never name an opcode or a register: only a [`Role`], or a set in [`Registers`].

mod constraints;
mod registers;
mod timing;

use std::fmt::Debug;
use std::hash::Hash;

pub use constraints::{Constraints, Effects};
pub use registers::Registers;
pub use timing::{Cache, Model, PipeUse, Timing};

use crate::emit::{Code, Failure};
use crate::machine::access::Footprint;
use crate::machine::cfg::Cfg;
use crate::mir::{Function, Inst, Reg, RegClass, RegKind, RegSet, Role, SlotId, Symbol, TransferId};

/// An instruction's name. [`assign_roles!`](crate::assign_roles) implements this.
pub trait Opcode: Copy + Debug + Eq + Hash + From<Role> {
    fn role(self) -> Role;
}

/// The size and arrangement of an instruction's data.
pub trait Shape: Copy + Debug + Eq + Hash {
    /// The general register, of 32 or 64 bits, that holds an integer of up to 64.
    fn int(bits: u32) -> Self;
    /// This many low bits of a vector register: a power of two, from 8 up.
    fn scalar(bits: u32) -> Self;
    /// The shape that copies a register of this kind.
    fn of_kind(kind: RegKind) -> Self;
    /// The kind of register that holds it.
    fn kind(self) -> RegKind;
    fn bits(self) -> u32;
}

/// What an instruction takes beside its registers. These are the forms that instructions with a [`Role`] need.
pub trait Extra: Copy + Debug + Eq + Hash {
    const NONE: Self;

    fn immediate(value: i64) -> Self;
    fn symbol(symbol: Symbol, offset: i32) -> Self;
    fn slot(slot: SlotId, offset: i32) -> Self;
    fn transfer(id: TransferId) -> Self;
    fn as_immediate(self) -> Option<i64>;
    /// The frame slot that any instruction addresses.
    fn as_slot(self) -> Option<SlotId>;
    fn as_transfer(self) -> Option<TransferId>;
}

/// An instruction set. A value is one core of it, with the features and the system of the function being compiled.
pub trait Isa: Copy + Debug + Default + Eq + Hash + Send + Sync + 'static {
    type Opcode: Opcode;
    type Shape: Shape;
    type Extra: Extra;

    const REGISTERS: Registers;
    /// Whether most integer instructions have [`Effects::CLOBBERS_FLAGS`].
    const ARITHMETIC_CLOBBERS_FLAGS: bool = false;
    /// All its cores reorder this many instructions so freely that their order matters only for their registers.
    const REORDERING_WINDOW: usize = 0;

    /// Those of [`Registers::allocatable`] that this function must leave alone.
    fn reserved(&self) -> RegSet {
        RegSet::EMPTY
    }

    /// Those that the frame of this lowered function needs.
    fn reserved_by_frame(_func: &Function<Self>) -> RegSet {
        RegSet::EMPTY
    }

    /// The registers of a class that there are to allocate.
    fn allocatable(&self, class: RegClass) -> RegSet {
        RegSet(Self::REGISTERS.allocatable.0 & !self.reserved().0 & RegSet::of(class, !0).0)
    }

    fn register_count(&self, class: RegClass) -> u32 {
        self.allocatable(class).0.count_ones()
    }

    // What an instruction does.

    fn effects(inst: &Inst<Self>) -> Effects;
    /// The memory that a load or store touches.
    fn footprint(inst: &Inst<Self>) -> Footprint;
    /// How many machine instructions it becomes.
    fn size(inst: &Inst<Self>) -> u32;
    /// Whether a conditional branch is taken if two things are equal, or if they differ; `None` for any other test.
    fn tests_equality(branch: &Inst<Self>) -> Option<bool>;
    /// What a 64-bit sum or difference adds to its only input, if that is a constant.
    fn constant_step(inst: &Inst<Self>) -> Option<i64>;
    /// The instruction for `to = from + amount`, where `-amount` is some [`Isa::constant_step`].
    fn step(to: Reg, from: Reg, amount: i64) -> Inst<Self>;
    /// An access or a sum that reads `new`, which is `old + step`, in place of `old`, which is its last input.
    fn restate(inst: &Inst<Self>, old: Reg, new: Reg, step: i64) -> Option<Inst<Self>>;

    // What the allocator needs.

    /// False only if it has no [`Constraints`], which is quicker to tell.
    fn may_have_constraints(inst: &Inst<Self>) -> bool;
    fn constraints(inst: &Inst<Self>) -> Constraints;
    /// Reorders an allocated instruction with [`Constraints::commuting`] inputs, so that the tied one is the one that
    /// has the result's register.
    fn commute(inst: &mut Inst<Self>);
    fn spill(kind: RegKind, from: Reg, slot: SlotId) -> Inst<Self>;
    fn reload(kind: RegKind, to: Reg, slot: SlotId) -> Inst<Self>;

    /// Whether the input at this index of `regs` can be read from memory: from its spill slot or, if it is a constant,
    /// from where its `definition` takes it.
    fn may_fold(_inst: &Inst<Self>, _operand: usize, _definition: Option<&Inst<Self>>) -> bool {
        false
    }

    /// Makes an allocated instruction read from memory an input that [`Isa::may_fold`] has offered. `load` is the
    /// reload, or the constant's definition, that it takes the place of.
    fn fold(_inst: &mut Inst<Self>, _operand: usize, _load: &Inst<Self>) {}

    // How long it takes.

    fn core_name(&self) -> &'static str;
    fn model(&self) -> &'static Model;
    fn timing(&self, inst: &Inst<Self>) -> Timing;
    /// The timings of a copy, a reload and a spill of a whole register.
    fn move_timings(&self, class: RegClass) -> [Timing; 3];
    /// The timing of a vector addition, which is the unit of reported costs.
    fn unit_timing(&self) -> Timing;
    /// Whether the core reads the input at this index of `regs` late, as it does what a product is added to.
    fn is_read_late(inst: &Inst<Self>, operand: usize) -> bool;
    /// Whether a pass that prices do not see will make the instruction before it do this one's work.
    fn is_absorbed(_inst: &Inst<Self>, _previous: &Inst<Self>) -> bool {
        false
    }
    /// The result that is an updated base, and is ready a cycle after the inputs.
    fn updated_base(_inst: &Inst<Self>) -> Option<Reg> {
        None
    }

    // The target's own passes, in the order in which they run.

    /// After hoisting, in SSA form. Prices see the result.
    fn improve(&self, func: &mut Function<Self>);
    /// Just before scheduling. Prices do not see the result.
    fn polish(&self, _func: &mut Function<Self>, _cfg: &Cfg) {}
    /// After allocation: lays out the frame, calls [`place_blocks`](crate::machine::layout::place_blocks), and writes
    /// the prologue and epilogues.
    fn build_frame(&self, func: &mut Function<Self>);
    fn assemble(&self, func: Function<Self>) -> Result<Code, Failure>;

    // Dumps.

    fn register_name(reg: Reg) -> String;
    /// The opcode with its shape, and the operands that are not registers.
    fn describe(inst: &Inst<Self>) -> (String, String);
}
