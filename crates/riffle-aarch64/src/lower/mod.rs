//! AArch64's rules of instruction selection, for the shared [`riffle_codegen::lower`].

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
mod multiply;
mod operands;
mod place;
mod registers;
mod select;
mod shuffle;
mod system;
mod thread_locals;
mod variadic;
pub(crate) mod vector;
mod wide;

use riffle_codegen::lower::{Arguments, Convention, Edge, Fixed, Pieces, Select, Wishes, Word, WordOp};
pub(crate) use riffle_codegen::lower::{Lowered, Parts, Place, is_wide, signed};
use riffle_codegen::{Platform, Relocation, select_by_methods, wrap_lower};
use riffle_ir::{Constant, IntPredicate, Op, Sign, Signature, TlsModel, Type, Types, Value};

use crate::mir::{Block, Reg, Shape, Symbol, TableId};
use crate::{Target, abi};

type Shared<'a> = riffle_codegen::lower::Lower<'a, Target>;

wrap_lower!(Target: Lower, Neon);

#[derive(Default)]
pub struct State {
    vectors: vector::State,
    save_areas: Option<variadic::SaveAreas>,
}

impl Select for Target {
    type State = State;

    const CONVENTION: Convention = Convention {
        result_address: abi::RESULT_ADDRESS,
        returned_address: None,
        vector_count: None,
        extends_results: true,
        long_double_is_quad: true,
        max_frame_bytes: 1 << 32,
        realigns_stack: false,
    };

    fn platform(&self) -> Platform {
        self.platform
    }

    fn relocation(&self) -> Relocation {
        self.relocation
    }

    fn arguments(&self, types: &Types, signature: &Signature) -> Arguments {
        abi::arguments(types, signature, self.is_apple())
    }

    fn result(types: &Types, ty: Type) -> Option<Pieces> {
        abi::result(types, ty)
    }

    fn vector_pieces(ty: Type) -> (Type, u32) {
        vector::abi_pieces(ty)
    }

    fn check_unnamed(&self, ty: Type) -> Result<(), String> {
        if self.is_apple() && ty.is_float() && !ty.is_vector() && ty.bits() < 64 {
            return Err("on Apple's systems, a variadic float must be passed as a `double`".into());
        }
        Ok(())
    }

    select_by_methods! { Lower;
        fn shared_place(place: Place) -> Place;
        fn field_of_word(word: Reg, start: u32, width: u32) -> Reg;
        fn put_field(word: Reg, field: Reg, start: u32, width: u32) -> Reg;
    }
}

/// The register, or the unit of several, that holds a scalar.
fn shape_of(ty: Type) -> Shape {
    if ty.is_float() { Shape::scalar(ty.lane_bits()) } else { Shape::int(ty.lane_bits()) }
}

impl Lower<'_, '_> {
    fn begin(&mut self) {
        if self.vectors.are_present {
            self.own.vectors = vector::State::new(self.func, |value| self.wishes(value).contains(Wishes::LIVE));
        }
    }

    fn select(&mut self, value: Value) -> Lowered {
        match self.func[value].op {
            Op::Freeze => self.lower_freeze(value),
            Op::VaArg => return self.lower_va_arg(value),
            Op::Shuffle(_) => return self.lower_shuffle(value),
            Op::Foreign(_) => return self.lower_foreign(value),
            _ if self.func.touches_vectors(value) => return self.lower_vector(value),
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
            Op::Prefetch => self.lower_prefetch(value),
            Op::VaStart => self.lower_va_start(value),
            Op::VaCopy => self.lower_va_copy(value),
            Op::Trap => self.trap(control::TRAP_CODE),
            Op::Select => self.lower_select(value),
            Op::ICmp(_) | Op::FCmp(_) => self.lower_comparison(value),
            Op::PtrAdd(scale) => self.lower_ptr_add(value, scale),
            _ if inst.ty.is_float() || operand.is_float() => return self.lower_float(value),
            _ if is_wide(inst.ty) || is_wide(operand) => return self.lower_wide(value),
            Op::AddOverflow(_) | Op::SubOverflow(_) => self.lower_overflow(value),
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
            Op::Min(sign) | Op::Max(sign) => self.select_extremum(value, sign),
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
            Op::IntToPtr => self.extend(inst.args[0], Sign::Unsigned, Shape::X),
            Op::Trunc | Op::PtrToInt | Op::Bitcast => self.reg(inst.args[0]),
            _ => return None,
        })
    }
}
