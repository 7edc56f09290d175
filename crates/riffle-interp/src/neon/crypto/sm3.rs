//! The rounds and the message schedule of SM3.

use std::array;

use super::{Call, choose, majority, on_registers, parity, spread, sum};
use crate::Datum;

/// The rotations that make the standard's two permutations.
const P0: &[u32] = &[0, 9, 17];
const P1: &[u32] = &[0, 15, 23];

pub(super) fn evaluate(call: &Call) -> Option<Datum> {
    match call.name {
        "sm3ss1" => on_registers(call, |[n, m, a]: [[u32; 4]; 3]| {
            [0, 0, 0, sum([n[3].rotate_left(12), m[3], a[3]]).rotate_left(7)]
        }),
        "sm3partw1" => on_registers(call, |[d, n, m]: [[u32; 4]; 3]| {
            let word = |lane: usize, earlier: u32| spread(d[lane] ^ n[lane] ^ earlier.rotate_left(15), P1);
            [word(0, m[1]), word(1, m[2]), word(2, m[3]), word(3, word(0, m[1]))]
        }),
        "sm3partw2" => on_registers(call, |[d, n, m]: [[u32; 4]; 3]| {
            let term = |lane: usize| n[lane] ^ m[lane].rotate_left(7);
            array::from_fn(|lane| d[lane] ^ term(lane) ^ [0, 0, 0, spread(term(0).rotate_left(15), P1)][lane])
        }),
        "sm3tt1a" => round(call, parity),
        "sm3tt1b" => round(call, majority),
        "sm3tt2a" => round(call, parity),
        "sm3tt2b" => round(call, choose),
        _ => None,
    }
}

/// Half of a round. The last operand picks the word of the message.
fn round(call: &Call, mix: fn(u32, u32, u32) -> u32) -> Option<Datum> {
    let (lane, args) = call.args.split_last()?;
    let lane = lane.bits(0).filter(|&lane| lane < 4)? as usize;
    on_registers(&Call { args, ..*call }, |[d, n, m]: [[u32; 4]; 3]| {
        let common = sum([mix(d[3], d[2], d[1]), d[0], m[lane]]);
        if call.name.starts_with("sm3tt1") {
            [d[1], d[2].rotate_left(9), d[3], sum([common, n[3] ^ d[3].rotate_left(12)])]
        } else {
            [d[1], d[2].rotate_left(19), d[3], spread(sum([common, n[3]]), P0)]
        }
    })
}
