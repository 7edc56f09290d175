//! Elementary functions. Each is expanded at once, so the interpreter and every target run the same operations, but
//! for the rare operands that are left to the C library.

use riffle_ir::math::Elementary;

use super::{FunctionBuilder, Type, Value};

macro_rules! functions {
    ($($(#[$doc:meta])* $name:ident($($operand:ident),+) = $function:ident;)*) => {$(
        $(#[$doc])*
        pub fn $name(&mut self, $($operand: Value),+) -> Value {
            self.elementary(stringify!($name), Elementary::$function, &[$($operand),+])
        }
    )*};
}

/// Each is within 3.5 ulps for every `F32` and `F64`, and vectorizes. A 16-bit float is worked out as an `F32`.
impl FunctionBuilder<'_> {
    functions! {
        /// e to the power of `a`.
        exp(a) = Exp;
        /// 2 to the power of `a`.
        exp2(a) = Exp2;
        /// The natural logarithm.
        log(a) = Log;
        /// The logarithm to base 2.
        log2(a) = Log2;
        /// The sine of an angle in radians.
        sin(a) = Sin;
        /// The cosine of an angle in radians.
        cos(a) = Cos;
        /// The hyperbolic tangent.
        tanh(a) = Tanh;
        /// The error function.
        erf(a) = Erf;
        /// `a` to the power of `b`, with the special cases of C's `pow`.
        pow(a, b) = Pow;
    }

    fn elementary(&mut self, name: &str, function: Elementary, operands: &[Value]) -> Value {
        let ty = operands[0].ty;
        self.require(ty.is_float(), format_args!("`{name}` does not apply to {ty:?}"));
        self.expect("the second operand", operands[operands.len() - 1], ty);
        let wide = if ty == Type::F64 { ty } else { Type::F32 };
        let operands: Vec<Value> = operands.iter().map(|&operand| self.cast(operand, wide)).collect();
        let Some(args) = self.operands(&operands) else { return operands[0] };
        let library = function.slow_path().map(|name| [name, if wide == Type::F32 { "f" } else { "" }].concat());
        self.builder.library_calls.extend(library);
        let location = self.location();
        let mut b = riffle_ir::Builder::new(&mut self.func, self.current).located(location);
        let result = function.expand(&mut b, &self.builder.module.cx.metadata, &args);
        self.current = b.block;
        self.cast(self.own(result, wide), ty)
    }
}
