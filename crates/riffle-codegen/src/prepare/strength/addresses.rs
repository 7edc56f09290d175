//! Gives the accesses of a stream their new addresses.

use riffle_ir::analysis::affine::{Linear, Term};
use riffle_ir::{Builder, Op, Type, Value};

use super::needs::Induction;
use super::streams::{ADDITION, Access, Stream};
use super::{Index, Reducer};

impl Reducer<'_> {
    pub(super) fn give_pointer(&mut self, stream: &Stream) {
        let first = self.build(&stream.progression.start, Type::PTR);
        let (pointer, next) = self.new_induction(first, &stream.progression.step);
        let (Some(step), true) = (stream.progression.step.as_constant(), self.is_chain(stream)) else {
            return self.redirect(stream, |b, offset| b.offset(pointer, offset));
        };
        let (last, reached) = stream.accesses.iter().fold((pointer, 0), |(pointer, reached), access| {
            (self.set_address(access, |b| b.offset(pointer, access.offset - reached)), access.offset)
        });
        let rest = self.func.int(Type::I64, step.wrapping_sub(reached).into());
        self.func[next].args.copy_from_slice(&[last, rest]);
    }

    /// Whether the accesses take no offsets and come in order, so that each can advance the pointer for the next.
    fn is_chain(&self, stream: &Stream) -> bool {
        let mut insts = self.func[self.cycle.latch].insts.iter();
        stream.accesses.iter().all(|access| access.ty == Type::VOID && insts.any(|&value| value == access.inst))
    }

    /// Lets a stream ride on an induction that stays.
    pub(super) fn try_share(&mut self, stream: &Stream, induction: &Induction) -> bool {
        let Induction { phi, ref progression, .. } = *induction;
        let Some((first, _)) = self.cycle.phi_inputs(self.func, phi) else { return false };
        if self.func.ty(phi) == Type::I64 {
            let step = progression.step.as_constant();
            return step.is_some_and(|step| {
                self.try_index(stream, &Index { value: phi, start: progression.start.clone(), first, step })
            });
        }
        let Some(distance) = stream.progression.start.distance_from(&progression.start) else { return false };
        let fits = self.func.ty(phi).is_ptr()
            && stream.progression.step == progression.step
            && stream.fits_at(self.target, distance);
        if fits {
            self.redirect(stream, |b, offset| b.offset(phi, offset + distance));
        }
        fits
    }

    pub(super) fn try_index(&mut self, stream: &Stream, index: &Index) -> bool {
        let Some(scale) = stream.scale(self.target, index.step) else { return false };
        let computed = Linear::term(Term { value: index.first, extension: None });
        let [expanded, whole] =
            [&index.start, &computed].map(|start| stream.progression.start.clone().plus(start, -i64::from(scale)));
        let base = self.build(if whole.terms.len() < expanded.terms.len() { &whole } else { &expanded }, Type::PTR);
        self.index_from(stream, base, index.value, scale);
        true
    }

    /// Lets the streams that advance by the first step which is no constant share one index, if that saves additions.
    pub(super) fn share_variable_step(&mut self, streams: &mut Vec<Stream>) {
        let varies =
            |stream: &&Stream| stream.progression.step.as_constant().is_none() && stream.is_indexable(self.target, 1);
        let Some(step) = streams.iter().find(varies).map(|stream| stream.progression.step.clone()) else { return };
        let shares = |stream: &Stream| stream.progression.step == step && stream.is_indexable(self.target, 1);
        if streams.iter().filter(|stream| shares(stream)).map(Stream::update_cost).sum::<usize>() < 2 * ADDITION {
            return;
        }
        let zero = self.func.int(Type::I64, 0);
        let (index, _) = self.new_induction(zero, &step);
        for stream in streams.extract_if(.., |stream| shares(stream)) {
            let base = self.build(&stream.progression.start, Type::PTR);
            self.index_from(&stream, base, index, 1);
        }
    }

    fn index_from(&mut self, stream: &Stream, base: Value, index: Value, scale: u32) {
        self.redirect(stream, |b, offset| {
            let indexed = b.binary(Op::PtrAdd(scale), base, index);
            b.offset(indexed, offset)
        });
    }

    /// Gives each access of a stream the address that `address` builds from its offset.
    fn redirect(&mut self, stream: &Stream, address: impl Fn(&mut Builder, i64) -> Value) {
        for access in &stream.accesses {
            self.set_address(access, |b| address(b, access.offset));
        }
    }

    fn set_address(&mut self, access: &Access, address: impl FnOnce(&mut Builder) -> Value) -> Value {
        let pointer = self.insertions.before(self.func, access.inst, address);
        self.func[access.inst].args[access.operand] = pointer;
        pointer
    }
}
