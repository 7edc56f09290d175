//! Instruction selection: prepared IR in, machine IR in SSA form out.
//!
//! Blocks are lowered forwards, in reverse postorder. Each IR value maps to a short list of virtual registers, its
//! parts. A rule looks through the definitions of its operands and uses the parts of whatever it finds there. What it
//! folds away has been emitted already, and the sweep that follows lowering removes it, so no rule has to know whether
//! it was the last user.
//!
//! This module lowers what is the same everywhere: control flow, aggregates, calls, stack objects, block copies, wide
//! integers and inline assembly. It hands every other instruction to the target's [`Select`], whose rules have all of
//! [`Lower`] to work with.

pub mod assembly;
mod block_memory;
mod call;
mod conditions;
mod control;
mod convention;
mod entry;
mod exceptions;
mod extent;
mod fused;
mod lifetimes;
mod memory;
mod place;
mod protector;
mod runtime;
mod select;
mod sink;
mod stack;
mod switch;
mod symbols;
mod tail_call;
mod usage;
mod values;
pub mod vector;
mod wide;

use cranelift_entity::EntityRef;
use riffle_ir::{Context, Error, Flags, Function, Op, Sign, Type, Value};
use smallvec::SmallVec;

pub use self::call::Fixed;
pub use self::control::Edge;
pub use self::convention::{Arguments, Convention, Location, Piece, Pieces, class_of, pieces_of};
pub use self::extent::Extent;
pub use self::fused::FusedProduct;
pub use self::memory::odd_pieces;
pub use self::place::{Base, Place, slot_offset};
pub use self::select::{Select, Word, WordOp};
pub use self::stack::MAX_FRAME_DEPTH;
pub use self::usage::Wishes;
use self::values::Kinds;
use crate::mir::{self, Reg};

pub type Parts = SmallVec<[Reg; 4]>;
pub type Lowered<T = ()> = Result<T, Error>;

/// Lowers a prepared function.
pub fn run<I: Select>(func: &Function, cx: &Context, target: &I) -> Result<mir::Function<I>, Error> {
    Lower::new(func, cx, target, false).lower_function()
}

/// As [`run`], but each instruction's `location` is the index of the IR value that it was made for.
pub fn run_traced<I: Select>(func: &Function, cx: &Context, target: &I) -> Result<mir::Function<I>, Error> {
    Lower::new(func, cx, target, true).lower_function()
}

/// The lowering of one function.
pub struct Lower<'a, I: Select> {
    pub func: &'a Function,
    pub cx: &'a Context,
    pub target: &'a I,
    pub mir: mir::Function<I>,
    /// The machine block being filled.
    pub block: mir::Block,
    /// The IR instruction being lowered.
    pub current: Option<Value>,
    traced: bool,
    /// The first refusal by a helper that has no way to return one.
    refusal: Option<Error>,
    usage: usage::Usage,
    values: values::Values,
    pub sink: sink::Sink<I>,
    edges: control::Edges,
    pub frame: stack::Frame,
    pub vectors: vector::Uses,
    /// What the target's rules remember.
    pub own: I::State,
}

impl<'a, I: Select> Lower<'a, I> {
    fn new(func: &'a Function, cx: &'a Context, target: &'a I, traced: bool) -> Self {
        let mut mir = mir::Function::default();
        let block = mir.new_block();
        Lower {
            func,
            cx,
            target,
            mir,
            block,
            current: None,
            traced,
            refusal: None,
            usage: usage::Usage::default(),
            values: values::Values::new(func),
            sink: sink::Sink::new(func),
            edges: control::Edges::default(),
            frame: stack::Frame::default(),
            vectors: vector::Uses::default(),
            own: I::State::default(),
        }
    }

    fn lower_function(mut self) -> Lowered<mir::Function<I>> {
        let func = self.func;
        let (dominators, loops) = func.dominators_and_loops();
        let order = dominators.reverse_postorder();
        self.usage = usage::Usage::of::<I>(func, self.cx, order);
        self.find_vector_uses();
        I::begin(&mut self);
        self.create_blocks(order, &loops);
        self.enter_function()?;
        for &block in order {
            self.enter_block(block);
            for &value in &func[block].insts {
                if !self.wishes(value).contains(usage::Wishes::LIVE) {
                    continue;
                }
                self.start(value);
                let first = self.mir.blocks[self.block].insts.len();
                self.lower_inst(value)?;
                if func[value].flags.contains(Flags::STRICT) {
                    self.pin_since(first);
                }
                if let Some(refusal) = self.refusal.take() {
                    return Err(refusal);
                }
                if self.has_left_block() {
                    break;
                }
            }
        }
        Ok(self.mir)
    }

    fn lower_inst(&mut self, value: Value) -> Lowered {
        let inst = &self.func[value];
        if inst.ty.is_aggregate() {
            self.check_aggregate(inst.ty)?;
        }
        match inst.op {
            Op::Phi => {}
            Op::Expect => self.alias(value, inst.args[0]),
            Op::ExtractValue(index) => self.lower_extract_value(value, index),
            Op::InsertValue(index) => self.lower_insert_value(value, index),
            Op::Keep => self.lower_keep(value),
            Op::Call(id) => return self.lower_call(value, id),
            Op::Asm(id) => return self.lower_assembly(value, id),
            Op::MemCopy(_) | Op::MemMove(_) => self.lower_copy(value),
            Op::MemSet(_) => self.lower_fill(value),
            Op::Alloca(align) => self.lower_alloca(value, align),
            Op::StackSave | Op::StackRestore => self.lower_stack_pointer(value),
            Op::ThreadLocal => self.lower_thread_local(value),
            Op::LandingPad => return self.lower_landing_pad(value),
            op if op.is_terminator() => return self.lower_terminator(value),
            _ => return I::select(self, value),
        }
        Ok(())
    }

    /// Makes `value` the origin of the instructions that follow.
    pub fn start(&mut self, value: Value) {
        self.current = Some(value);
        self.trace(value);
        self.describe_access(value);
    }

    pub fn trace(&mut self, value: Value) {
        let debug = self.func[value].location.debug.expand();
        self.sink.location =
            if self.traced { value.index() as u32 } else { debug.map_or(0, |node| node.index() as u32 + 1) };
    }

    /// An error at the current instruction.
    pub fn refuse(&self, why: impl Into<String>) -> Error {
        Error::new(why).at(self.current.map_or(self.cx[self.func.symbol].line, |value| self.func[value].location.line))
    }

    /// Records an error, to be returned once the current instruction is done.
    pub fn refuse_later(&mut self, why: impl Into<String>) {
        let error = self.refuse(why);
        self.refusal.get_or_insert(error);
    }

    pub fn unsupported(&self) -> Error {
        let what = self.current.map_or_else(String::new, |value| {
            let inst = &self.func[value];
            format!("{:?} of {}", inst.op, self.func.ty(inst.args.first().copied().unwrap_or(value)))
        });
        self.refuse(format!("the operation {what} is not supported"))
    }
}

/// Whether a scalar is an integer of several registers.
pub fn is_wide(ty: Type) -> bool {
    ty.is_int() && ty.lane_bits() > 64
}

/// The signed or the unsigned form of something.
pub fn signed<T>(sign: Sign, signed: T, unsigned: T) -> T {
    if sign == Sign::Signed { signed } else { unsigned }
}
