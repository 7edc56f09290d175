//! What the vectorizer may know of a core.

mod native;

use riffle_ir::{Context, CostModel, Function, Op, Price, Type};

use crate::Target;

impl CostModel for Target {
    fn vector_bits(&self) -> u32 {
        256
    }

    fn permute_bits(&self) -> u32 {
        128
    }

    fn is_native(&self, op: Op, result: Type, operand: Type) -> bool {
        native::is_native(op, result, operand)
    }

    fn price(&self, scratch: &Function, cx: &Context) -> Option<Price> {
        riffle_codegen::price::price(self, scratch, cx)
    }
}
