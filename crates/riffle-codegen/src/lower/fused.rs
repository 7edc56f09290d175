//! Finds the float operations that are one fused multiply-add, with the negations that it can absorb.

use riffle_ir::{Flags, Op, Value};

use super::{Lower, Select};

/// `±(a * b) ± addend`.
pub struct FusedProduct {
    pub operands: [Value; 3],
    /// Whether the product is, and whether the addend is.
    pub negated: [bool; 2],
}

impl<I: Select> Lower<'_, I> {
    /// `x`, if `value` is `-x` or `-0.0 - x`.
    pub fn negated_float(&self, value: Value) -> Option<Value> {
        let inst = &self.func[value];
        match (inst.op, &inst.args[..]) {
            _ if inst.flags.contains(Flags::STRICT) => None,
            (Op::FNeg, &[x]) => Some(x),
            (Op::FSub, &[zero, x]) if self.func.bits(zero) == Some(inst.ty.sign_bit()) => Some(x),
            _ => None,
        }
    }

    pub fn folded_float<const N: usize>(&self, value: Value, op: Op) -> Option<[Value; N]> {
        if self.func[value].flags.contains(Flags::STRICT) { None } else { self.folded(value, op) }
    }

    /// An explicit fused operation, or a sum or difference with a product if both allow contraction.
    pub fn fused_product(&self, value: Value) -> Option<FusedProduct> {
        let (func, inst) = (self.func, &self.func[value]);
        let allows = |value: Value| func[value].flags & (Flags::CONTRACT | Flags::STRICT) == Flags::CONTRACT;
        let subtracts = inst.op == Op::FSub;
        let (mut operands, mut negated) = match inst.op {
            Op::Fma | Op::FMulAdd => ([0, 1, 2].map(|index| inst.args[index]), [false; 2]),
            Op::FAdd | Op::FSub if allows(value) => [1, 0].into_iter().find_map(|side| {
                let [a, b] = self.folded(inst.args[side], Op::FMul)?;
                let negated = [subtracts && side == 1, subtracts && side == 0];
                allows(inst.args[side]).then_some(([a, b, inst.args[1 - side]], negated))
            })?,
            _ => return None,
        };
        for (position, operand) in operands.iter_mut().enumerate() {
            if let Some(plain) = self.negated_float(*operand) {
                (*operand, negated[position / 2]) = (plain, !negated[position / 2]);
            }
        }
        Some(FusedProduct { operands, negated })
    }
}
