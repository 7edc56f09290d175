//! Selection for vectors, in two layers.
//!
//! The upper layer splits an IR operation by register ([`Layout`]), after bringing its operands' lanes to one spacing
//! (`spacing`). The lower layer builds one register's instruction, and fuses it with the machine instructions that made
//! its operands (`defs`). So `umlal2` by element comes about in one way, whether from a wide multiply, from shuffles
//! and casts, or from intrinsics.

mod abi;
mod arithmetic;
mod bitcast;
mod compare;
mod constants;
mod defs;
mod elements;
mod float;
mod indexed;
mod integer;
mod intrinsics;
mod logic;
mod memory;
mod multiply;
mod narrow;
mod reduce;
mod shift;
mod spacing;
mod sums;

pub(crate) use abi::abi_pieces;
use cranelift_entity::EntityRef;
pub(crate) use riffle_codegen::lower::vector::is_packed;
use riffle_codegen::lower::vector::{Arrangement, Fill, entry, ones};
use riffle_ir::{Constant, Function, Op, Type, Value};

use super::{Lower, Lowered, Neon, Parts, Place};
use crate::mir::{Extra, Opcode, Reg, RegKind, Shape};

pub(crate) type Layout = riffle_codegen::lower::vector::Layout<Shape>;

impl Arrangement for Shape {
    const REGISTER_BITS: u32 = 128;

    fn covering(lane_bits: u32, bits: u32) -> Shape {
        Shape::vector(lane_bits, bits > 64)
    }
}

/// What vector selection remembers about a function. The tables grow on demand.
#[derive(Default)]
pub(super) struct State {
    /// By value: its lanes as they were made, if that is not as its layout has them.
    spaced: Vec<Option<Box<spacing::Spaced>>>,
    /// By value: whether it is a scalar whose splat is a factor of a product.
    factors: Vec<bool>,
    /// By virtual register: one with the same bits, whose instruction says more about them.
    twins: Vec<Option<Reg>>,
}

impl State {
    /// Only the instructions that are `live` will be lowered, so only they can take over the work of their operands.
    pub fn new(func: &Function, live: impl Fn(Value) -> bool) -> State {
        let mut state = State::default();
        for value in func.insts().filter(|&value| func.ty(value).is_vector() && live(value)) {
            if let Op::Mul | Op::FMul | Op::Fma | Op::FMulAdd = func[value].op {
                let splat = |&factor: &Value| func.matches::<3>(func.shuffle(factor)?.0, Op::InsertElement);
                for [_, scalar, _] in func[value].args[..2].iter().filter_map(splat) {
                    *entry(&mut state.factors, scalar.index()) = true;
                }
            }
        }
        state
    }
}

impl<'a> Lower<'_, 'a> {
    fn neon(&mut self) -> Neon<'_, 'a> {
        Neon(Lower(self.0))
    }

    /// Lowers an instruction with a vector result or operand, or a NEON intrinsic.
    pub(super) fn lower_vector(&mut self, value: Value) -> Lowered {
        let inst = &self.func[value];
        let source = inst.args.first().map_or(Type::VOID, |&arg| self.func.ty(arg));
        let mut neon = self.neon();
        match inst.op {
            Op::Foreign(_) => return neon.intrinsic(value),
            Op::Load(_) | Op::GranuleLoad => neon.lower_vector_load(value),
            Op::Store(_) => neon.lower_vector_store(value),
            Op::Bitcast => neon.bitcast(value),
            Op::ExtractElement => neon.extract_element(value),
            Op::InsertElement => neon.insert_element(value),
            Op::Reduce(reduction) => neon.reduce(value, reduction),
            Op::PartialAdd => neon.partial_add(value),
            Op::PairwiseAdd(sign) => neon.pairwise_add(value, sign),
            Op::LookUp => neon.look_up(value),
            Op::Row => neon.load_row(value),
            Op::Select => neon.select(value),
            Op::ICmp(predicate) => neon.compare_integers(value, predicate),
            Op::FCmp(predicate) => neon.compare_floats(value, predicate),
            _ if inst.ty.is_float() || source.is_float() => return neon.float_operation(value),
            _ => return neon.integer_operation(value),
        }
        Ok(())
    }

    pub(super) fn vector_constant(&mut self, ty: Type, constant: &Constant) -> Parts {
        self.neon().spaced_constant(ty, constant, Layout::of(ty).bits, Fill::of_layout::<Shape>(ty))
    }

    /// A register with these bits: all 128 if `full`, else the low 64.
    pub(super) fn bits_constant(&mut self, bits: u128, full: bool) -> Reg {
        self.neon().constant_bits(bits, full)
    }

    /// A scalar in every lane of `shape`.
    pub(super) fn splat_scalar(&mut self, scalar: Value, shape: Shape) -> Reg {
        self.neon().splat(shape, scalar, 1)
    }

    /// One register from the low halves of two.
    pub(super) fn join_halves(&mut self, low: Reg, high: Reg) -> Reg {
        self.neon().join_halves(low, high)
    }

    /// Defines a vector whose lanes are `stride` bits apart, with garbage between them.
    pub(super) fn define_spaced(&mut self, value: Value, parts: Parts, stride: u32) {
        self.neon().finish_spaced(value, spacing::Spaced::raw(parts, stride));
    }

    /// `a * b + sum` of scalar floats, by element if a factor comes from a lane.
    pub(super) fn multiply_add_by_lane(&mut self, shape: Shape, operands: [Reg; 3], subtracts: bool) -> Reg {
        self.neon().fused_multiply_add(shape, operands, subtracts)
    }

    pub(super) fn load_vector(&mut self, ty: Type, place: Place) -> Parts {
        self.neon().read(ty, place)
    }

    pub(super) fn store_vector(&mut self, ty: Type, parts: &[Reg], place: Place) {
        self.neon().write(ty, parts, place);
    }

    /// The vector register and lane, counted in its own width, from which a scalar was taken.
    pub(super) fn lane_of(&mut self, scalar: Value) -> Option<(Reg, u8)> {
        let (reg, bits) = (*self.defined_parts(scalar).first()?, self.func.ty(scalar).lane_bits());
        self.neon().origin(reg, bits)
    }

    /// Stores a scalar straight from the vector lane that holds it, if one does.
    pub(super) fn try_store_lane(&mut self, store: Value) -> bool {
        self.vectors.are_present && self.neon().store_from_lane(store)
    }
}

impl Neon<'_, '_> {
    /// An instruction whose result takes all 128 bits, whatever its shape.
    fn op_full(&mut self, op: Opcode, shape: Shape, uses: &[Reg], extra: Extra) -> Reg {
        self.op_to(RegKind::Vector128, op, shape, uses, extra)
    }
}

/// The arrangement of the same size with other lanes.
fn with_lanes(shape: Shape, bits: u32) -> Shape {
    Shape::vector(bits, shape.is_full())
}
