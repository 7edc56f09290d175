//! Instruction selection: prepared IR in, machine IR in SSA form out.
//!
//! Blocks are lowered forwards, in reverse postorder. Each IR value maps to a short list of virtual registers, its
//! parts. A rule looks through the definitions of its operands and uses the parts of whatever it finds there. What it
//! folds away has been emitted already, and the sweep that follows lowering removes it, so no rule has to know whether
//! it was the last user.

mod arithmetic;
mod assembly;
mod atomic;
mod bits;
mod block_memory;
mod call;
mod condition;
mod control;
mod exceptions;
mod extent;
mod float;
mod memory;
mod place;
mod protector;
mod registers;
mod select;
mod shuffle;
mod sink;
mod stack;
mod switch;
mod symbols;
mod system;
mod usage;
mod values;
mod variadic;
pub(crate) mod vector;
mod wide;

use cranelift_entity::EntityRef;
use riffle_ir::analysis::{Dominators, Loops};
use riffle_ir::{Context, Error, Flags, Function, Op, Sign, Type, Value};
use smallvec::SmallVec;

pub(crate) use place::Place;

use crate::Target;
use crate::cpu::Features;
use crate::mir::{self, Reg};

pub(crate) type Parts = SmallVec<[Reg; 4]>;
pub(crate) type Lowered<T = ()> = Result<T, Error>;

/// Lowers a prepared function.
pub fn run(func: &Function, cx: &Context, target: &Target) -> Result<mir::Function, Error> {
    Lower::new(func, cx, target, false).lower_function()
}

/// As [`run`], but each instruction's `location` is the index of the IR value that it was made for.
pub fn run_traced(func: &Function, cx: &Context, target: &Target) -> Result<mir::Function, Error> {
    Lower::new(func, cx, target, true).lower_function()
}

pub(crate) struct Lower<'a> {
    func: &'a Function,
    cx: &'a Context,
    target: &'a Target,
    features: Features,
    mir: mir::Function,
    /// The machine block being filled.
    block: mir::Block,
    /// The IR instruction being lowered.
    current: Option<Value>,
    traced: bool,
    /// The first refusal by a helper that has no way to return one.
    refusal: Option<Error>,
    usage: usage::Usage,
    values: values::Values,
    sink: sink::Sink,
    edges: control::Edges,
    frame: stack::Frame,
    vectors: vector::State,
}

impl<'a> Lower<'a> {
    fn new(func: &'a Function, cx: &'a Context, target: &'a Target, traced: bool) -> Self {
        let mut mir = mir::Function::default();
        let block = mir.new_block();
        Lower {
            func,
            cx,
            target,
            features: target.features,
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
            vectors: vector::State::default(),
        }
    }

    fn lower_function(mut self) -> Lowered<mir::Function> {
        let func = self.func;
        let dominators = Dominators::new(func);
        let order = dominators.reverse_postorder();
        self.usage = usage::Usage::of(func, self.cx, order);
        self.vectors = vector::State::new(func, |value| self.wishes(value).contains(usage::Wishes::LIVE));
        self.create_blocks(order, &Loops::new(func, &dominators));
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
        let func = self.func;
        let inst = &func[value];
        if inst.ty.is_aggregate() {
            self.check_aggregate(inst.ty)?;
        }
        match inst.op {
            Op::Phi => {}
            Op::Freeze => self.lower_freeze(value),
            Op::Expect => self.alias(value, inst.args[0]),
            Op::ExtractValue(index) => self.lower_extract_value(value, index),
            Op::InsertValue(index) => self.lower_insert_value(value, index),
            Op::Keep => self.lower_keep(value),
            Op::Call(id) => return self.lower_call(value, id),
            Op::Asm(id) => return self.lower_assembly(value, id),
            Op::VaArg => return self.lower_va_arg(value),
            Op::Shuffle(_) => return self.lower_shuffle(value),
            Op::Foreign(_) => return self.lower_foreign(value),
            op if op.is_terminator() => return self.lower_terminator(value),
            _ if func.touches_vectors(value) => {
                return self.lower_vector(value);
            }
            _ => return self.lower_scalar(value),
        }
        Ok(())
    }

    fn lower_foreign(&mut self, value: Value) -> Lowered {
        if self.try_lower_tuple_intrinsic(value)? || self.try_lower_system(value)? {
            return Ok(());
        }
        self.lower_vector(value)
    }

    fn lower_scalar(&mut self, value: Value) -> Lowered {
        let inst = &self.func[value];
        let operand = inst.args.first().map_or(Type::VOID, |&arg| self.func.ty(arg));
        match inst.op {
            Op::Load(access) => return self.lower_load(value, access),
            Op::Store(access) => return self.lower_store(value, access),
            Op::AtomicRmw(op, access) => return self.lower_atomic_update(value, op, access),
            Op::CmpXchg(access, failure) => return self.lower_compare_exchange(value, access, failure),
            Op::Fence(ordering) => self.lower_fence(value, ordering),
            Op::MemCopy(_) | Op::MemMove(_) => self.lower_copy(value),
            Op::MemSet(_) => self.lower_fill(value),
            Op::Prefetch => self.lower_prefetch(value),
            Op::Alloca(align) => self.lower_alloca(value, align),
            Op::StackSave | Op::StackRestore => self.lower_stack_pointer(value),
            Op::VaStart => self.lower_va_start(value),
            Op::VaCopy => self.lower_va_copy(value),
            Op::ThreadLocal => self.lower_thread_local(value),
            Op::LandingPad => return self.lower_landing_pad(value),
            Op::Trap => self.trap(control::TRAP_CODE),
            Op::Select => self.lower_select(value),
            Op::ICmp(_) | Op::FCmp(_) => self.lower_comparison(value),
            Op::PtrAdd(scale) => self.lower_ptr_add(value, scale),
            _ if inst.ty.is_float() || operand.is_float() => return self.lower_float(value),
            _ if is_wide(inst.ty) || is_wide(operand) => return self.lower_wide(value),
            Op::AddOverflow(_) | Op::SubOverflow(_) | Op::MulOverflow(_) => self.lower_overflow(value),
            _ => {
                let result = self.select_integer(value).ok_or_else(|| self.unsupported())?;
                self.define(value, &[result]);
            }
        }
        Ok(())
    }

    fn select_integer(&mut self, value: Value) -> Option<Reg> {
        let inst = &self.func[value];
        Some(match inst.op {
            Op::Add => self.select_add(value),
            Op::Sub => self.select_sub(value),
            Op::Mul => self.select_mul(value),
            Op::MulHigh(sign) => self.select_mul_high(value, sign),
            Op::Div(sign) | Op::Rem(sign) => self.select_division(value, sign),
            Op::Min(_) | Op::Max(_) => self.select_extremum(value),
            Op::Abs => self.select_abs(value),
            Op::And | Op::PtrMask => self.select_and(value),
            Op::Or => self.select_or(value),
            Op::Xor => self.select_xor(value),
            Op::Shl => self.select_shl(value),
            Op::Shr(sign) => self.select_shr(value, sign),
            Op::Fshl | Op::Fshr => self.select_funnel(value),
            Op::Ctpop | Op::Ctlz | Op::Cttz | Op::Bswap | Op::BitReverse => self.select_bit_count(value),
            Op::ThreeWayCmp(sign) => self.select_three_way(value, sign),
            Op::Ext(sign) => self.select_extension(value, sign),
            Op::IntToPtr => self.extend(inst.args[0], Sign::Unsigned, mir::Shape::X),
            Op::Trunc | Op::PtrToInt | Op::Bitcast => self.reg(inst.args[0]),
            _ => return None,
        })
    }

    /// Makes `value` the origin of the instructions that follow.
    fn start(&mut self, value: Value) {
        self.current = Some(value);
        self.trace(value);
        self.describe_access(value);
    }

    fn trace(&mut self, value: Value) {
        let debug = self.func[value].location.debug.expand();
        self.sink.location =
            if self.traced { value.index() as u32 } else { debug.map_or(0, |node| node.index() as u32 + 1) };
    }

    /// An error at the current instruction.
    fn refuse(&self, why: impl Into<String>) -> Error {
        match self.current {
            Some(value) => Error::at(self.func[value].location, why),
            None => Error { line: self.cx[self.func.symbol].line, ..Error::at(Default::default(), why) },
        }
    }

    /// Records an error, to be returned once the current instruction is done.
    fn refuse_later(&mut self, why: impl Into<String>) {
        let error = self.refuse(why);
        self.refusal.get_or_insert(error);
    }

    fn unsupported(&self) -> Error {
        let what = self.current.map_or_else(String::new, |value| {
            let inst = &self.func[value];
            format!("{:?} of {}", inst.op, self.func.ty(inst.args.first().copied().unwrap_or(value)))
        });
        self.refuse(format!("the operation {what} is not supported"))
    }
}

/// Whether a scalar is an integer of several registers.
fn is_wide(ty: Type) -> bool {
    ty.is_int() && ty.lane_bits() > 64
}

/// The signed or the unsigned form of something.
fn signed<T>(sign: Sign, signed: T, unsigned: T) -> T {
    if sign == Sign::Signed { signed } else { unsigned }
}
