//! The rounds of AES and SM4. Both S-boxes are an inversion in a field of 256 elements between affine maps.

use std::array;
use std::sync::LazyLock;

use super::{Call, on_registers, spread};
use crate::Datum;

/// The polynomials of the two fields, without their highest term.
const AES_FIELD: u8 = 0x1b;
const SM4_FIELD: u8 = 0xf5;

type Table = LazyLock<[u8; 256]>;

static AES_BOX: Table =
    LazyLock::new(|| array::from_fn(|x| affine(invert(x as u8, AES_FIELD), &[0, 1, 2, 3, 4], 0x63)));

static INVERSE_AES_BOX: Table =
    LazyLock::new(|| array::from_fn(|x| invert(affine(x as u8, &[1, 3, 6], 0x05), AES_FIELD)));

static SM4_BOX: Table = LazyLock::new(|| {
    let map = |x| affine(x, &[0, 1, 3, 6, 7], 0xd3);
    array::from_fn(|x| map(invert(map(x as u8), SM4_FIELD)))
});

pub(super) fn evaluate(call: &Call) -> Option<Datum> {
    match call.name {
        "aese" => on_registers(call, |[state, key]| aes_round(state, key, 1, &AES_BOX)),
        "aesd" => on_registers(call, |[state, key]| aes_round(state, key, 3, &INVERSE_AES_BOX)),
        "aesmc" => on_registers(call, |[state]| mix_columns(state, [2, 3, 1, 1])),
        "aesimc" => on_registers(call, |[state]| mix_columns(state, [14, 11, 13, 9])),
        "sm4e" => on_registers(call, |[state, keys]| sm4_rounds(state, keys, &[0, 2, 10, 18, 24])),
        "sm4ekey" => on_registers(call, |[state, constants]| sm4_rounds(state, constants, &[0, 13, 23])),
        _ => None,
    }
}

fn multiply(x: u8, y: u8, field: u8) -> u8 {
    (0..8).rev().fold(0, |product: u8, bit| (product << 1) ^ ((product >> 7) * field) ^ ((y >> bit & 1) * x))
}

/// Zero for zero.
fn invert(x: u8, field: u8) -> u8 {
    (1..=u8::MAX).find(|&y| multiply(x, y, field) == 1).unwrap_or(0)
}

fn affine(x: u8, rotations: &[u32], constant: u8) -> u8 {
    rotations.iter().fold(constant, |result, &count| result ^ x.rotate_left(count))
}

/// The state is four columns of four bytes. Each row moves left by `shift` columns more than the one above.
fn aes_round(state: [u8; 16], key: [u8; 16], shift: usize, substitutes: &[u8; 256]) -> [u8; 16] {
    array::from_fn(|index| {
        let source = (index + 4 * shift * (index % 4)) % 16;
        substitutes[usize::from(state[source] ^ key[source])]
    })
}

fn mix_columns(state: [u8; 16], factors: [u8; 4]) -> [u8; 16] {
    array::from_fn(|index| {
        let term = |step: usize| multiply(state[index / 4 * 4 + (index + step) % 4], factors[step], AES_FIELD);
        term(0) ^ term(1) ^ term(2) ^ term(3)
    })
}

fn sm4_rounds(state: [u32; 4], keys: [u32; 4], rotations: &[u32]) -> [u32; 4] {
    keys.into_iter().fold(state, |[a, b, c, d], key| {
        let substituted = (b ^ c ^ d ^ key).to_le_bytes().map(|byte| SM4_BOX[usize::from(byte)]);
        [b, c, d, a ^ spread(u32::from_le_bytes(substituted), rotations)]
    })
}
