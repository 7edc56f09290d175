//! Division by a constant as a multiplication by its scaled reciprocal (Granlund and Montgomery).

/// The least `shift` from `least` on, and its `factor`, with which `n * factor >> shift` is `n / divisor` for every `n`
/// up to `most`. The divisor and `most` are at most 2⁶⁴, the divisor is above 1, and `least` is from 1 to 128.
pub fn reciprocal(divisor: u128, most: u128, least: u32) -> (u128, u32) {
    debug_assert!(divisor > 1 && (1..=128).contains(&least));
    // The factor is 2 to the `shift` over the divisor, rounded up. What that adds must never add up to a whole one.
    let at = |shift: u32| {
        let below_scale = u128::MAX >> (128 - shift);
        let excess = divisor - 1 - below_scale % divisor;
        (excess * most <= below_scale).then(|| (below_scale / divisor + 1, shift))
    };
    (least..=128).find_map(at).expect("a shift of twice the width is always precise enough")
}
