//! Answers `llvm.objectsize`, on which the checks of `_FORTIFY_SOURCE` rest.

use riffle_ir::Sign::{Signed, Unsigned};
use riffle_ir::{Constant, Op, Sign, Type, Value};

use crate::peephole::{Expr, Peephole, Stage};

/// How many offsets and selects are followed back to an object.
const MAX_STEPS: u32 = 6;

/// What is asked for.
#[derive(Clone, Copy)]
struct Question {
    wants_least: bool,
    /// Whether the answer may be computed at run time.
    is_dynamic: bool,
}

impl Peephole<'_> {
    /// The bytes from the pointer to the end of its object. Only a fixed place is answered before inlining is over.
    pub(in crate::peephole) fn object_size(&mut self, query: Value, e: Expr) -> Option<Value> {
        let [wants_least, is_dynamic] = [1, 3].map(|index| self.bits(self.func[query].args[index]) == Some(1));
        if let Some(place) = self.place_in_variable(e.a) {
            return Some(self.int(e.ty, place.size.saturating_sub(place.offset).into()));
        }
        (self.stage > Stage::Early).then_some(())?;
        let (start, question) = (self.int(Type::I64, 0), Question { wants_least, is_dynamic });
        let left = (e.ty == Type::I64).then(|| self.bytes_left(e.a, start, question, MAX_STEPS)).flatten();
        Some(left.unwrap_or_else(|| self.int(e.ty, if wants_least { 0 } else { u128::MAX })))
    }

    fn bytes_left(&mut self, pointer: Value, offset: Value, question: Question, steps: u32) -> Option<Value> {
        let (pointer, steps) = (self.func.resolve(pointer), steps.checked_sub(1)?);
        let e = self.expr(pointer);
        let size = match (e.op, self.func.constant(pointer)) {
            (Op::PtrAdd(scale), _) => {
                let index = self.usable(e.b, Signed, question)?;
                let scale = self.int(Type::I64, scale.into());
                let step = self.make_binary(Op::Mul, index, scale);
                let offset = self.make_binary(Op::Add, offset, step);
                return self.bytes_left(e.a, offset, question, steps);
            }
            (Op::Select, _) => {
                let then = self.bytes_left(e.b, offset, question, steps)?;
                let otherwise = self.bytes_left(e.c, offset, question, steps)?;
                let bound = if question.wants_least { Op::Min(Unsigned) } else { Op::Max(Unsigned) };
                return Some(match question.is_dynamic {
                    true => self.make_select(e.a, then, otherwise),
                    false => self.make_binary(bound, then, otherwise),
                });
            }
            (Op::Alloca(_), _) => self.usable(e.a, Unsigned, question)?,
            (Op::Call(_) | Op::Invoke(_), _) => self.allocated_bytes(pointer, question)?,
            (_, Some(Constant::Address(..))) => {
                let place = self.place_in_variable(pointer)?;
                let [size, start] = [place.size, place.offset].map(|bytes| self.int(Type::I64, bytes.into()));
                let offset = self.make_binary(Op::Add, offset, start);
                return Some(self.make_binary(Op::SubSat(Unsigned), size, offset));
            }
            _ => return None,
        };
        Some(self.make_binary(Op::SubSat(Unsigned), size, offset))
    }

    /// The product of the arguments that the call's `allocsize` names.
    fn allocated_bytes(&mut self, call: Value, question: Question) -> Option<Value> {
        let attrs = &self.func[self.func[call].op.call()?].signature.attrs;
        let list = attrs.others.iter().find_map(|other| other.strip_prefix("allocsize(")?.strip_suffix(')'))?;
        let argument =
            |index: &str| self.func[call].args.get(index.trim().parse::<usize>().ok()?.checked_add(1)?).copied();
        let factors: Vec<Value> = list.split(',').map(argument).collect::<Option<_>>()?;
        factors.into_iter().try_fold(self.int(Type::I64, 1), |product, factor| {
            let factor = self.usable(factor, Unsigned, question)?;
            Some(self.make_binary(Op::Mul, product, factor))
        })
    }

    /// An integer in 64 bits, if the answer may depend on it.
    fn usable(&mut self, number: Value, sign: Sign, question: Question) -> Option<Value> {
        let (number, ty) = (self.func.resolve(number), self.ty(number));
        let is_usable = ty.is_int() && !ty.is_vector() && (question.is_dynamic || self.bits(number).is_some());
        match ty.bits() {
            ..64 if is_usable => Some(self.make_unary(Op::Ext(sign), Type::I64, number)),
            64 if is_usable => Some(number),
            _ => None,
        }
    }
}
