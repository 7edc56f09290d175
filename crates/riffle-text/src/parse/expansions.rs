//! Turns a call of a generic intrinsic into operations of the IR, whichever version of LLVM spelled it.

use riffle_ir::{
    Access, Align, Args, Constant, Flags, FloatPredicate, IntPredicate, Op, Operand, Sign, Type, Value, mask,
};

use super::body::Body;
use crate::intrinsics::{self, CONSTRAINED, operation};
use crate::spelling::{binary, cast, float_predicate};

const NO_FLAGS: Flags = Flags::empty();

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Intrinsic {
    Operation(Op),
    Constrained(Op, Flags),
    /// It only informs debuggers or optimizers.
    Nothing,
    /// It returns its first argument.
    Identity,
    ScopeDeclaration,
    Reverse,
    Splice {
        from_right: bool,
    },
    Insert,
    Extract,
    Interleave,
    Deinterleave,
    Compress,
    CompressStore,
    ExpandLoad,
    StepVector,
    ActiveLanes,
    LoadRelative,
    FromHalf,
    ToHalf,
    Foreign,
}

impl Intrinsic {
    pub fn named(name: &str) -> Intrinsic {
        let stem = intrinsics::stem(name);
        if let Some(stem) = stem.strip_prefix(CONSTRAINED) {
            let op = match stem {
                "fcmp" | "fcmps" => Some(Op::FCmp(FloatPredicate::False)),
                _ => operation::parse(stem).or(binary::parse(stem)).or(cast::parse(stem)),
            };
            let signaling = if stem == "fcmps" { Flags::SIGNALING } else { NO_FLAGS };
            return op.map_or(Intrinsic::Foreign, |op| Intrinsic::Constrained(op, Flags::STRICT | signaling));
        }
        let stem = stem.strip_prefix("experimental.").unwrap_or(stem);
        match stem.trim_end_matches(|letter: char| letter.is_ascii_digit() && stem.contains("interleave")) {
            "dbg.value" | "dbg.declare" | "dbg.addr" | "dbg.label" | "dbg.assign" | "donothing" => Intrinsic::Nothing,
            "invariant.start" | "invariant.end" | "var.annotation" | "pseudoprobe" => Intrinsic::Nothing,
            "launder.invariant.group" | "strip.invariant.group" | "ssa.copy" => Intrinsic::Identity,
            "annotation" | "ptr.annotation" => Intrinsic::Identity,
            "arithmetic.fence" => Intrinsic::Operation(Op::Freeze),
            "sideeffect" => Intrinsic::Operation(Op::Keep),
            "noalias.scope.decl" => Intrinsic::ScopeDeclaration,
            "vector.reverse" => Intrinsic::Reverse,
            "vector.splice" | "vector.splice.left" => Intrinsic::Splice { from_right: false },
            "vector.splice.right" => Intrinsic::Splice { from_right: true },
            "vector.insert" => Intrinsic::Insert,
            "vector.extract" => Intrinsic::Extract,
            "vector.interleave" => Intrinsic::Interleave,
            "vector.deinterleave" => Intrinsic::Deinterleave,
            "vector.compress" => Intrinsic::Compress,
            "masked.compressstore" => Intrinsic::CompressStore,
            "masked.expandload" => Intrinsic::ExpandLoad,
            "stepvector" => Intrinsic::StepVector,
            "get.active.lane.mask" => Intrinsic::ActiveLanes,
            "load.relative" => Intrinsic::LoadRelative,
            "convert.from.fp16" => Intrinsic::FromHalf,
            "convert.to.fp16" => Intrinsic::ToHalf,
            _ => operation::parse(stem).map_or(Intrinsic::Foreign, Intrinsic::Operation),
        }
    }
}

pub(super) struct IntrinsicCall {
    pub ty: Type,
    pub args: Args,
    pub flags: Flags,
    /// The first argument that is metadata.
    pub metadata: Option<Operand>,
}

impl Body<'_, '_, '_> {
    /// The call's result, if it has one; `None` if the operands do not suit the intrinsic.
    pub fn expand(&mut self, intrinsic: Intrinsic, call: IntrinsicCall) -> Option<Option<Value>> {
        let ty = call.ty;
        let value = match (intrinsic, &call.args[..]) {
            (Intrinsic::Operation(op), _) => self.operation(op, call)?,
            (Intrinsic::Constrained(Op::FCmp(_), strict), args) => {
                let predicate = float_predicate::parse(call.metadata.as_ref()?.string()?)?;
                self.emit(Op::FCmp(predicate), ty, args, strict)
            }
            (Intrinsic::Constrained(op, strict), args) => self.emit(op, ty, args, call.flags | strict),
            (Intrinsic::Nothing, _) => return Some((ty != Type::VOID).then(|| self.func.poison(ty))),
            (Intrinsic::ScopeDeclaration, _) => {
                self.scope_declarations.push(self.func.layout.len() - 1);
                return Some(None);
            }
            (Intrinsic::Identity, &[first, ..]) => first,
            (Intrinsic::StepVector, []) if ty.is_int() && ty.is_vector() => self.step_vector(ty),
            (Intrinsic::ActiveLanes, &[base, limit])
                if ty.is_vector() && self.func.ty(base).is_int() && self.func.ty(limit).is_int() =>
            {
                let [base, limit] = [base, limit].map(|scalar| self.splat(scalar, ty.lanes()));
                let steps = self.step_vector(self.func.ty(base));
                let indices = self.emit(Op::AddSat(Sign::Unsigned), self.func.ty(base), &[base, steps], NO_FLAGS);
                self.emit(Op::ICmp(IntPredicate::Lt(Sign::Unsigned)), ty, &[indices, limit], NO_FLAGS)
            }
            (Intrinsic::LoadRelative, &[table, offset]) => {
                let entry = self.emit_ptr_add(table, offset, 1, NO_FLAGS);
                let distance = self.emit(Op::Load(Access::plain(Align::of(4))), Type::I32, &[entry], NO_FLAGS);
                self.emit_ptr_add(table, distance, 1, NO_FLAGS)
            }
            (Intrinsic::Compress, &[vector, mask, rest]) if self.func.ty(rest) == ty && self.func.ty(vector) == ty => {
                self.compress(vector, mask, rest)?
            }
            (Intrinsic::CompressStore, &[vector, pointer, mask]) => {
                let pointers = self.packed_addresses(pointer, mask, self.func.ty(vector))?;
                self.emit(Op::Scatter(Align::BYTE), Type::VOID, &[vector, pointers, mask], NO_FLAGS)
            }
            (Intrinsic::ExpandLoad, &[pointer, mask, rest]) => {
                let pointers = self.packed_addresses(pointer, mask, ty)?;
                self.emit(Op::Gather(Align::BYTE), ty, &[pointers, mask, rest], NO_FLAGS)
            }
            (Intrinsic::FromHalf, &[bits]) => {
                let half = self.emit(Op::Bitcast, Type::F16, &[bits], NO_FLAGS);
                self.emit(Op::FpExt, ty, &[half], NO_FLAGS)
            }
            (Intrinsic::ToHalf, &[wide]) => {
                let half = self.emit(Op::FpTrunc, Type::F16, &[wide], NO_FLAGS);
                self.emit(Op::Bitcast, ty, &[half], NO_FLAGS)
            }
            (_, args) => self.rearrange(intrinsic, ty, args)?,
        };
        (self.func.ty(value) == ty).then_some(Some(value))
    }

    /// Moves the arguments that LLVM requires to be constant into the operation or its flags.
    fn operation(&mut self, mut op: Op, IntrinsicCall { ty, mut args, mut flags, .. }: IntrinsicCall) -> Option<Value> {
        let align_of =
            |this: &Self, index: usize| Some(this.worker.arguments.get(index)?.attrs.align.unwrap_or(Align::BYTE));
        match (op, args.len()) {
            (Op::Abs | Op::Ctlz | Op::Cttz, 2) => flags.set(Flags::POISON_EDGE, self.func.bits(args.pop()?)? != 0),
            (Op::IsFpClass(_), 2) => op = Op::IsFpClass(self.func.bits(args.pop()?)? as u16 & 0x3ff),
            (Op::LifetimeStart | Op::LifetimeEnd, 2) => _ = args.remove(0),
            (Op::Expect, 3) => args.truncate(2),
            (Op::MemCopy(_) | Op::MemMove(_) | Op::MemSet(_), 4) => {
                flags.set(Flags::VOLATILE, self.func.bits(args.pop()?)? != 0);
                let source = usize::from(!matches!(op, Op::MemSet(_)));
                op = intrinsics::with_align(op, align_of(self, 0)?.min(align_of(self, source)?));
            }
            (Op::MaskedLoad(_) | Op::Gather(_) | Op::MaskedStore(_) | Op::Scatter(_), count @ (3 | 4)) => {
                let pointer = usize::from(ty == Type::VOID);
                let align = match count {
                    3 => align_of(self, pointer)?,
                    _ => Align::of((self.func.bits(args.remove(pointer + 1))? as u64).max(1)),
                };
                op = intrinsics::with_align(op, align);
            }
            _ => {}
        }
        Some(self.emit(op, ty, &args, flags))
    }

    /// The intrinsics that are shuffles.
    fn rearrange(&mut self, intrinsic: Intrinsic, ty: Type, args: &[Value]) -> Option<Value> {
        let first = *args.first()?;
        let source = Some(self.func.ty(first)).filter(|source| source.is_vector())?;
        let (lanes, result_lanes) = (source.lanes() as usize, ty.lanes() as usize);
        let position = |this: &Self, index: Value, limit: usize| {
            usize::try_from(this.func.signed(index)?).ok().filter(|&position| position <= limit)
        };
        Some(match (intrinsic, args) {
            (Intrinsic::Reverse, [_]) => self.permute(first, &mask::reverse(lanes)),
            (Intrinsic::Splice { from_right }, &[_, second, shift]) => {
                let shift = self.func.signed(shift).filter(|shift| shift.unsigned_abs() <= lanes as u64)?;
                let start = if shift < 0 || from_right { lanes as i64 - shift.abs() } else { shift };
                self.emit_shuffle([first, second], &mask::sequence(start as usize, lanes))
            }
            (Intrinsic::Extract, &[_, index]) => {
                let start = position(self, index, lanes.checked_sub(result_lanes)?)?;
                self.permute(first, &mask::sequence(start, result_lanes))
            }
            (Intrinsic::Insert, &[_, part, index]) if self.func.ty(part).is_vector() => {
                let length = self.func.ty(part).lanes() as usize;
                let start = position(self, index, lanes.checked_sub(length)?)?;
                self.overlay(first, part, start)
            }
            (Intrinsic::Interleave, _)
                if result_lanes == lanes * args.len() && args.iter().all(|&arg| self.func.ty(arg) == source) =>
            {
                let halves = args.split_at(args.len().div_ceil(2));
                let operands = [halves.0, halves.1].map(|half| self.concatenate(half, halves.0.len() * lanes));
                self.emit_shuffle([operands[0]?, operands[1]?], &mask::interleave(args.len(), lanes))
            }
            (Intrinsic::Deinterleave, [_]) => {
                let fields = Some(self.cx.types.member_count(ty) as usize)
                    .filter(|&fields| fields > 0 && lanes % fields == 0)?;
                let mut result = self.func.poison(ty);
                for field in 0..fields {
                    let member = self.permute(first, &mask::strided(field, fields, lanes / fields));
                    result = self.emit(Op::InsertValue(field as u32), ty, &[result, member], NO_FLAGS);
                }
                result
            }
            _ => return None,
        })
    }

    pub(super) fn permute(&mut self, vector: Value, lanes: &[i32]) -> Value {
        let poison = self.func.poison(self.func.ty(vector));
        self.emit_shuffle([vector, poison], lanes)
    }

    /// `vector`, followed by poison up to `lanes`.
    fn pad(&mut self, vector: Value, lanes: usize) -> Value {
        let own = self.func.ty(vector).lanes() as usize;
        if own == lanes { vector } else { self.permute(vector, &mask::padding(own, lanes)) }
    }

    /// `whole`, with `part` in its lanes from `start` on.
    fn overlay(&mut self, whole: Value, part: Value, start: usize) -> Value {
        let [lanes, length] = [whole, part].map(|vector| self.func.ty(vector).lanes() as usize);
        let padded = self.pad(part, lanes);
        let pick = |lane| if (start..start + length).contains(&lane) { lanes + lane - start } else { lane };
        self.emit_shuffle([whole, padded], &mask::from_fn(lanes, pick))
    }

    /// The lanes of all `parts`, padded to `lanes`.
    fn concatenate(&mut self, parts: &[Value], lanes: usize) -> Option<Value> {
        let (&first, rest) = parts.split_first()?;
        let mut joined = first;
        for &part in rest {
            let [have, more] = [joined, part].map(|vector| self.func.ty(vector).lanes() as usize);
            let padded = self.pad(part, have);
            joined = self.emit_shuffle([joined, padded], &mask::sequence(0, have + more));
        }
        Some(self.pad(joined, lanes))
    }

    pub(super) fn step_vector(&mut self, ty: Type) -> Value {
        let steps = (0..ty.lanes()).map(|lane| Constant::int(ty.lane(), lane.into())).collect();
        self.func.intern(ty, Constant::vector(steps))
    }

    pub fn splat(&mut self, scalar: Value, lanes: u32) -> Value {
        let ty = self.func.ty(scalar).vector(lanes);
        let args = [self.func.poison(ty), scalar, self.func.int(Type::I64, 0)];
        let first = self.emit(Op::InsertElement, ty, &args, NO_FLAGS);
        self.permute(first, &vec![0; lanes as usize])
    }
}
