//! Selection for vectors, in two layers.
//!
//! The upper layer splits an IR operation by register ([`Layout`]), after bringing its operands' lanes to one form
//! (`spacing`, `weave`). The lower layer builds one register's instructions, and looks through those that made its
//! operands (`defs`) for constants, masks and lanes that are narrower than their type.

mod abi;
mod arithmetic;
mod bitcast;
mod constants;
mod counts;
mod defs;
mod elements;
mod families;
mod fields;
mod float;
mod horizontal;
mod indexed;
mod inserts;
mod integer;
mod intrinsics;
mod logic;
mod masked;
mod masks;
mod memory;
mod multiply;
mod products;
mod reduce;
mod registers;
mod resize;
mod shift;
mod shuffle;
mod spacing;
mod sums;
mod tables;
mod weave;

use riffle_codegen::lower::Wishes;
use riffle_ir::{Constant, Op, Type, Value};

pub(crate) use self::abi::abi_pieces;
pub(crate) use self::intrinsics::stem as intrinsic_stem;
use self::registers::Lanes;
use super::{Avx, Lower, Lowered, Parts, Place, Shared};
use crate::mir::{Block, Reg, Shape};

pub type Layout = riffle_codegen::lower::vector::Layout<Shape>;

/// What vector selection remembers about a function.
#[derive(Default)]
pub struct State {
    /// By value: its lanes as they were made, if that is not as its layout has them. The table grows on demand.
    spaced: Vec<Option<Box<spacing::Spaced>>>,
    weave: weave::Weave,
    /// The last vector that was put in memory to be indexed, the block that did so, and its slot.
    spilled: Option<(Value, Block, Place)>,
}

impl<'l, 'a> Avx<'l, 'a> {
    fn of(shared: &'l mut Shared<'a>) -> Self {
        Avx(Lower(shared))
    }

    /// Defines a value by a rule that may not apply, and says whether it did.
    fn finish_if(&mut self, value: Value, rule: impl FnOnce(&mut Self, Value) -> Option<Parts>) -> bool {
        rule(self, value).map(|parts| self.finish(value, &parts)).is_some()
    }
}

impl<'a> Lower<'_, 'a> {
    fn avx(&mut self) -> Avx<'_, 'a> {
        Avx::of(self.0)
    }

    pub(super) fn begin(&mut self) {
        let func = self.func;
        if self.vectors.are_present {
            let dominators = func.dominators();
            let insts = dominators.reverse_postorder().iter().flat_map(|&block| func[block].insts.iter().copied());
            let is_lowered = |&value: &Value| self.wishes(value).contains(Wishes::LIVE) && func.touches_vectors(value);
            self.own.vectors.weave = weave::Weave::new(func, &insts.filter(is_lowered).collect::<Vec<_>>());
        }
    }

    /// Any instruction that touches vectors, but for `freeze` and a select by one condition; and target intrinsics.
    pub(super) fn lower_vector(&mut self, value: Value) -> Lowered {
        let inst = &self.func[value];
        let source = inst.args.first().map_or(Type::VOID, |&arg| self.func.ty(arg));
        let mut avx = self.avx();
        match inst.op {
            Op::Foreign(_) => return avx.intrinsic(value),
            Op::Load(_) | Op::GranuleLoad => avx.lower_vector_load(value),
            Op::Store(_) => avx.lower_vector_store(value),
            Op::MaskedLoad(_) => avx.masked_load(value),
            Op::MaskedStore(_) => avx.masked_store(value),
            Op::Gather(_) => avx.gather(value),
            Op::Shuffle(_)
                if avx.finish_if(value, Avx::alternate_signs) || avx.finish_if(value, Avx::interleave_fields) => {}
            Op::Shuffle(_) => return avx.shuffle(value),
            Op::Bitcast => avx.bitcast(value),
            Op::ExtractElement => avx.extract_element(value),
            Op::InsertElement => avx.insert_element(value),
            Op::Reduce(reduction) => avx.reduce(value, reduction),
            Op::PartialAdd => avx.partial_add(value),
            Op::PairwiseAdd(sign) => avx.pairwise_add(value, sign),
            Op::LookUp => avx.look_up_lanes(value),
            Op::Row => avx.load_row(value),
            Op::Select => avx.select(value),
            Op::ICmp(predicate) => avx.compare_integers(value, predicate),
            Op::FCmp(predicate) => avx.compare_floats(value, predicate),
            op if !op.is_lanewise() => return Err(self.unsupported()),
            Op::Add | Op::Sub | Op::FAdd | Op::FSub if avx.finish_if(value, Avx::join_shuffled_neighbours) => {}
            _ if inst.ty.is_float() || source.is_float() => return avx.float_operation(value),
            _ => return avx.integer_operation(value),
        }
        Ok(())
    }

    /// Stores a scalar straight from the vector lane that holds it, if one does.
    pub(super) fn try_store_lane(&mut self, store: Value) -> bool {
        self.vectors.are_present && self.avx().store_from_lane(store)
    }

    /// The fewest bytes, up to eight, that are known to repeat through all 32 of a register.
    pub(super) fn period_of(&mut self, reg: Reg) -> Option<usize> {
        let avx = self.avx();
        [1, 2, 4, 8].into_iter().find(|&bytes| avx.repeats_every(reg, Lanes::whole(64), 8 * bytes as u32))
    }

    pub(super) fn vector_constant(&mut self, ty: Type, constant: &Constant) -> Parts {
        self.avx().spaced_constant(ty, constant, spacing::Form::of_layout(ty))
    }

    pub(super) fn load_vector(&mut self, ty: Type, place: Place) -> Parts {
        self.avx().read(ty, place)
    }

    pub(super) fn store_vector(&mut self, ty: Type, parts: &[Reg], place: Place) {
        self.avx().write(ty, parts, place);
    }
}
