//! The functions of the C library that a compiler may call or reason about: memory, strings, allocation and libm.

mod complex;
mod heap;
mod math;
mod strings;

use riffle_ir::{Flags, Op, Signature, Symbol, Type};

use crate::pure::map_lanes;
use crate::{Cause, Datum, Machine, Outcome};

/// One call of a function that has no body.
struct Call<'a> {
    name: &'a str,
    signature: &'a Signature,
    args: &'a [Datum],
}

impl Call<'_> {
    fn ty(&self) -> Type {
        self.signature.result.ty
    }

    fn arg_ty(&self, index: usize) -> Type {
        self.signature.params.get(index).map_or(Type::VOID, |param| param.ty)
    }

    fn has_type(&self, result: Type, params: &[Type]) -> bool {
        self.ty() == result
            && self.args.len() == params.len()
            && params.iter().enumerate().all(|(index, &ty)| self.arg_ty(index) == ty)
    }

    fn word(&self, index: usize) -> Outcome<u64> {
        self.args[index].word(0)
    }
}

impl Machine<'_> {
    pub(crate) fn library_call(&mut self, symbol: Symbol, site: &Signature, args: &[Datum]) -> Outcome<Datum> {
        let call = Call { name: &self.cx[symbol].name, signature: site, args };
        if let Some(result) = self.math(&call)? {
            return Ok(result);
        }
        if let Some(result) = complex::evaluate(&call, &self.cx.types)? {
            return Ok(result);
        }
        let ty = call.ty();
        let result = match (call.name, args) {
            ("abs" | "labs" | "llabs", [x]) if ty.is_int() && ty == call.arg_ty(0) => {
                return map_lanes(Op::Abs, Flags::empty(), ty, ty, &[x]);
            }
            ("abort" | "__assert_fail" | "__stack_chk_fail", _) => return Err(Cause::Trap),
            ("exit" | "_exit", [status]) => return Err(Cause::Exit(status.word(0)? as i32)),
            _ => match self.strings(&call)? {
                Some(result) => result,
                None => self.heap(&call)?.ok_or_else(|| self.no_body(symbol))?,
            },
        };
        match ty {
            Type::VOID => Ok(Datum::default()),
            _ if ty.is_vector() || ty.is_aggregate() => Err(Cause::Undefined("a call of the wrong type")),
            _ => Ok(Datum::of(ty, [result])),
        }
    }

    /// An `int` that the library may choose.
    fn arbitrary_int(&self) -> i32 {
        i32::from_le_bytes([self.options.arbitrary; 4])
    }
}
