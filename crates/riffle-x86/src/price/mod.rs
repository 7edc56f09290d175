//! What the vectorizer may know of a core.

use riffle_ir::{Context, CostModel, Function, Op, Price, Type};

use crate::Target;

impl CostModel for Target {
    /// None, as long as selection has no rules for vectors.
    fn vector_bits(&self) -> u32 {
        0
    }

    fn is_native(&self, _op: Op, _result: Type, _operand: Type) -> bool {
        false
    }

    fn price(&self, scratch: &Function, cx: &Context) -> Option<Price> {
        riffle_codegen::price::price(self, scratch, cx)
    }
}
