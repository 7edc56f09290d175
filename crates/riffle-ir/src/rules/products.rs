//! Products of bytes, which a dot instruction sums in fours. `combine` gives them this spelling, and targets select it.
//!
//! ```text
//! mul (sext <16 x i8> %a to <16 x i32>), (sext <16 x i8> %b to <16 x i32>)
//! ```

use crate::Sign::{self, Signed, Unsigned};
use crate::analysis::ranges::limits;
use crate::{Function, Op, Value};

/// The vector of `bits`-wide lanes of which `value` is an extension, with its sign. A constant is its own, with
/// whichever sign it fits.
pub fn unextended(func: &Function, value: Value, bits: u32, preferred: Sign) -> Option<(Value, Sign)> {
    let inst = &func[value];
    if let Op::Ext(sign) = inst.op {
        return (func.ty(inst.args[0]).lane_bits() == bits).then_some((inst.args[0], sign));
    }
    let constant = func.constant(value)?;
    let fits = |&sign: &Sign| {
        let (least, most) = limits(bits, sign);
        let lane_fits = |lane: u128| (least..=most).contains(&inst.ty.signed(lane));
        (0..inst.ty.lanes() as usize).all(|lane| constant.element(lane).bits().is_some_and(lane_fits))
    };
    [preferred, Unsigned, Signed].into_iter().find(fits).map(|sign| (value, sign))
}

/// The factors, as [`unextended`] gives them, if the lanes of `value` are products of bytes once `extension` is applied.
/// Of two signs, the unsigned comes first.
pub fn byte_product(func: &Function, value: Value, extension: Option<Sign>) -> Option<[(Value, Sign); 2]> {
    let ([a, b], bits @ 16..) = (func.matches(value, Op::Mul)?, func.ty(value).lane_bits()) else { return None };
    let first = unextended(func, a, 8, Unsigned)?;
    let second = unextended(func, b, 8, first.1)?;
    let is_exact = match (extension, first.1, second.1) {
        (Some(Signed), Unsigned, Unsigned) => bits > 16,
        (Some(Unsigned), a, b) => a == Unsigned && b == Unsigned,
        _ => true,
    };
    is_exact.then_some(if (first.1, second.1) == (Signed, Unsigned) { [second, first] } else { [first, second] })
}
