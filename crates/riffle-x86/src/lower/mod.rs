//! x86-64's rules of instruction selection, for the shared [`riffle_codegen::lower`].
//!
//! Two habits run through them. A rule loads into a register and leaves memory operands to `machine::fold`. And since
//! most arithmetic changes the flags, a rule fetches all its operands before it compares.

mod address;
mod arithmetic;
mod assembly;
mod atomic;
mod bits;
mod condition;
mod control;
mod extent;
mod float;
mod freeze;
mod memory;
mod select;
mod shuffle;
mod system;
mod thread_locals;
mod variadic;
pub(crate) mod vector;
mod wide;

use riffle_codegen::lower::{Arguments, Convention, Edge, Fixed, Pieces, Select, Word, WordOp};
pub(crate) use riffle_codegen::lower::{Lowered, Parts, Place, is_wide, signed};
use riffle_codegen::{Platform, Relocation, select_by_methods, wrap_lower};
use riffle_ir::{Constant, IntPredicate, Op, Sign, Signature, TlsModel, Type, Types, Value};

use crate::mir::{Block, Extra, Inst, Opcode, Reg, Shape, Symbol, TableId, reg};
use crate::{Target, abi};

type Shared<'a> = riffle_codegen::lower::Lower<'a, Target>;

wrap_lower!(Target: Lower, Avx);

#[derive(Default)]
pub struct State {
    vectors: vector::State,
    shuffles: shuffle::State,
    save_area: Option<variadic::SaveArea>,
}

impl Select for Target {
    type State = State;

    const CONVENTION: Convention = Convention {
        result_address: reg::RDI,
        returned_address: Some(reg::RAX),
        vector_count: Some(reg::RAX),
        extends_results: false,
        long_double_is_quad: false,
        // Every offset must fit 32 bits, with room for padding and spills.
        max_frame_bytes: (1 << 31) - (1 << 28),
        realigns_stack: true,
    };

    fn platform(&self) -> Platform {
        Platform::Linux
    }

    fn relocation(&self) -> Relocation {
        self.relocation
    }

    fn arguments(&self, types: &Types, signature: &Signature) -> Arguments {
        abi::arguments(types, signature)
    }

    fn result(types: &Types, ty: Type) -> Option<Pieces> {
        abi::result(types, ty)
    }

    fn vector_pieces(ty: Type) -> (Type, u32) {
        vector::abi_pieces(ty)
    }

    select_by_methods!(Lower);
}

/// The register, or the unit of several, that holds a scalar.
fn shape_of(ty: Type) -> Shape {
    if ty.is_float() { Shape::vector(ty.lane_bits()) } else { Shape::int(ty.lane_bits()) }
}

impl Lower<'_, '_> {
    fn select(&mut self, value: Value) -> Lowered {
        let inst = &self.func[value];
        match inst.op {
            Op::Freeze => self.lower_freeze(value),
            Op::VaArg => return self.lower_va_arg(value),
            Op::Select if !self.func.ty(inst.args[0]).is_vector() => self.lower_select(value),
            Op::Foreign(_) if self.try_lower_system(value)? => {}
            Op::Foreign(_) => return self.lower_vector(value),
            _ if self.func.touches_vectors(value) => return self.lower_vector(value),
            _ => return self.lower_scalar(value),
        }
        Ok(())
    }

    fn lower_scalar(&mut self, value: Value) -> Lowered {
        let inst = &self.func[value];
        let operand = inst.args.first().map_or(Type::VOID, |&arg| self.func.ty(arg));
        match inst.op {
            Op::Load(access) => return self.lower_load(value, access),
            Op::Store(access) => return self.lower_store(value, access),
            Op::AtomicRmw(op, access) => return self.lower_atomic_update(value, op, access),
            Op::CmpXchg(access, _) => return self.lower_compare_exchange(value, access),
            Op::Fence(ordering) => self.lower_fence(value, ordering),
            Op::Prefetch => self.lower_prefetch(value),
            Op::VaStart => self.lower_va_start(value),
            Op::VaCopy => self.lower_va_copy(value),
            Op::Trap => self.push(Inst::bare(Opcode::Ud2)),
            Op::ICmp(_) | Op::FCmp(_) => self.lower_comparison(value),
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
            Op::PtrAdd(_) => self.select_ptr_add(value),
            Op::Add => self.select_add(value),
            Op::Sub => self.select_sub(value),
            Op::Mul => self.select_mul(value),
            Op::MulHigh(sign) => {
                let [x, y] = self.operand_regs(value);
                self.wide_product(sign, Shape::Q, x, y)[1]
            }
            Op::Div(sign) | Op::Rem(sign) => self.select_division(value, sign),
            Op::Min(sign) | Op::Max(sign) => self.select_extremum(value, sign),
            Op::Abs => self.select_abs(value),
            Op::And | Op::PtrMask => self.select_and(value),
            Op::Or | Op::Xor => self.select_or(value),
            Op::Shl | Op::Shr(_) => self.select_shift(value),
            Op::Fshl | Op::Fshr => self.select_funnel(value),
            Op::Ctpop | Op::Ctlz | Op::Cttz | Op::Bswap => self.select_bit_count(value),
            Op::ThreeWayCmp(sign) => self.select_three_way(value, sign),
            Op::Ext(sign) => self.extend(inst.args[0], sign, shape_of(inst.ty)),
            Op::IntToPtr => self.zext(inst.args[0], Shape::Q),
            Op::Trunc | Op::PtrToInt | Op::Bitcast => self.reg(inst.args[0]),
            _ => return None,
        })
    }

    /// The first part of each of an instruction's first operands.
    fn operand_regs<const N: usize>(&mut self, value: Value) -> [Reg; N] {
        std::array::from_fn(|index| self.operand_reg(value, index))
    }

    /// An instruction with one result of its own shape, and an immediate.
    pub(crate) fn op_imm(&mut self, op: Opcode, shape: Shape, uses: &[Reg], immediate: i64) -> Reg {
        self.op_with(op, shape, uses, Extra::Imm(immediate))
    }
}
