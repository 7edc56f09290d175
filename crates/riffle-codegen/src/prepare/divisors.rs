//! The multipliers that stand in for constant divisors, of scalars and of vectors.

use riffle_ir::rules;

/// The least `shift`, and its `factor`, for which `n * factor >> (bits + shift)` is `n / divisor` whenever `n` is at
/// most 2 to the power `range`. The divisor is no power of two, and `bits` is at most 64.
pub(super) fn reciprocal(divisor: i128, bits: u32, range: u32) -> (i128, i128) {
    debug_assert!(divisor.count_ones() > 1 && bits <= 64);
    let at = |shift: u32| Some((rules::reciprocal(divisor as u128, 1 << range, bits + shift)? as i128, shift.into()));
    (0..=bits).find_map(at).expect("a shift of twice the width is always precise enough")
}

/// The inverse, modulo 2⁶⁴, of a divisor's odd part. Multiplying by it does a division that leaves no remainder.
pub(super) fn odd_inverse(divisor: i128) -> i128 {
    let odd = (divisor >> divisor.trailing_zeros()) as u64;
    // Each step doubles the number of right bits, of which `odd` has three.
    i128::from((0..5).fold(odd, |guess, _| guess.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(guess)))))
}
