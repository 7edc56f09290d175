//! The builder's arithmetic against Rust's own.

use std::fmt::Debug;

use riffle::Scalar;
use riffle::builder::Type;

use super::mapping::{Mapping, Operation};

/// Every pair of the values, compiled and interpreted.
#[track_caller]
fn agree<T: Scalar + Debug, R: Scalar + Default + Debug>(ty: Type, values: &[T], built: Operation, own: fn(T, T) -> R) {
    let (a, b): (Vec<T>, Vec<T>) = values.iter().flat_map(|&a| values.iter().map(move |&b| (a, b))).unzip();
    let mapping = Mapping::new(ty, built);
    for results in [mapping.compiled::<T, R>(&a, &b), mapping.interpreted(&a, &b)] {
        for ((&a, &b), result) in a.iter().zip(&b).zip(results) {
            // As text, NaNs are equal and zeros have signs.
            assert_eq!(format!("{result:?}"), format!("{:?}", own(a, b)), "of {a:?} and {b:?}");
        }
    }
}

macro_rules! integers {
    ($($name:ident: $int:ident $ty:ident $(=> $wide:ident)?;)*) => {$(
        #[test]
        fn $name() {
            let mixed = 0x1234_5678_9abc_def0_0fed_cba9_8765_4321u128 as $int;
            let (ty, values) = (Type::$ty, &[0, 1, 3, 12, $int::MIN, $int::MAX, !0, mixed, !mixed]);
            agree(ty, values, |f, a, _| f.leading_zeros(a), |a, _| a.leading_zeros() as $int);
            agree(ty, values, |f, a, _| f.trailing_zeros(a), |a, _| a.trailing_zeros() as $int);
            agree(ty, values, |f, a, _| f.swap_bytes(a), |a, _| a.swap_bytes());
            agree(ty, values, |f, a, _| f.reverse_bits(a), |a, _| a.reverse_bits());
            agree(ty, values, |f, a, b| f.rotate_left(a, b), |a, b| a.rotate_left(b as u32));
            agree(ty, values, |f, a, b| f.rotate_right(a, b), |a, b| a.rotate_right(b as u32));
            agree(ty, values, |f, a, b| f.overflowing_add(a, b).1, |a, b| a.overflowing_add(b).1);
            agree(ty, values, |f, a, b| f.overflowing_sub(a, b).1, |a, b| a.overflowing_sub(b).1);
            agree(ty, values, |f, a, b| f.overflowing_mul(a, b).1, |a, b| a.overflowing_mul(b).1);
            agree(ty, values, |f, a, b| f.overflowing_mul(a, b).0, $int::wrapping_mul);
            agree(ty, values, |f, a, _| f.cast(a, Type::F32), |a, _| a as f32);
            $(
                agree(ty, values, |f, a, b| f.widening_add(a, b), |a, b| $wide::from(a) + $wide::from(b));
                agree(ty, values, |f, a, b| f.widening_mul(a, b), |a, b| $wide::from(a) * $wide::from(b));
            )?
        }
    )*};
}

integers! {
    bytes: u8 U8 => u16;
    signed_halves: i16 I16 => i32;
    words: u32 U32 => u64;
    signed_longs: i64 I64 => i128;
    signed_128_bits: i128 I128;
    unsigned_128_bits: u128 U128;
}

#[test]
fn a_constant_may_have_128_bits() {
    agree(Type::I128, &[0, 7, i128::MIN], |f, a, _| f.div(a, f.wide_int(Type::I128, -3 << 70)), |a, _| a / (-3 << 70));
}

#[test]
fn floats_round_and_fuse() {
    let (ty, values) = (Type::F64, &[0.0, -0.0, 0.5, -1.5, 2.5, 0.1, -2.7, 1e300, f64::INFINITY]);
    agree(ty, values, |f, a, _| f.round(a), |a, _| a.round());
    agree(ty, values, |f, a, _| f.round_ties_even(a), |a, _| a.round_ties_even());
    agree(ty, values, |f, a, _| f.trunc(a), |a, _| a.trunc());
    agree(ty, values, |f, a, b| f.copysign(a, b), f64::copysign);
    agree(ty, values, |f, a, b| f.fma(a, b, f.float(Type::F64, -0.01)), |a, b| a.mul_add(b, -0.01));
    agree(ty, values, |f, a, _| f.bitcast(a, Type::U64), |a, _| a.to_bits());
    agree(ty, values, |f, a, _| f.cast(a, Type::I128), |a, _| a as i128);
}

#[test]
fn floats_of_16_bits_are_computed_and_converted() {
    // These, and their products, are exact in both formats.
    let values = &[0.0f32, -1.0, 0.375, 3.0, -10.0];
    let products: [Operation; 2] = [
        |f, a, b| {
            let [a, b] = [a, b].map(|value| f.cast(value, Type::F16));
            let product = f.mul(a, b);
            f.cast(product, Type::F32)
        },
        |f, a, b| {
            let [a, b] = [a, b].map(|value| f.cast(value, Type::BF16));
            let product = f.mul(a, b);
            f.cast(product, Type::F32)
        },
    ];
    products.into_iter().for_each(|product| agree(Type::F32, values, product, |a, b| a * b));
    let bits = &[0u16, 0x3f80, 0xc049, 0x7f80, 1];
    agree(Type::BF16, bits, |f, a, _| f.cast(a, Type::F32), |a, _| f32::from_bits(u32::from(a) << 16));
    agree(Type::F16, &[0x3c00u16], |f, a, _| f.cast(a, Type::BF16), |_, _| 0x3f80u16);
    agree(Type::F16, &[0x3c00u16], |f, a, _| f.sub(a, f.float(Type::F16, 0.25)), |_, _| 0x3a00u16);
}
