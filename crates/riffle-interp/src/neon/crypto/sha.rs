//! The rounds and message schedules of SHA-1, SHA-256 and SHA-512.

use std::array;

use super::{Call, choose, majority, on_registers, parity, sum};
use crate::Datum;

pub(super) fn evaluate(call: &Call) -> Option<Datum> {
    match call.name {
        "sha1h" => call.map(|[n]| (n.low() as u32).rotate_left(30).into()),
        "sha1c" => on_registers(call, |registers| sha1_rounds(registers, choose)),
        "sha1p" => on_registers(call, |registers| sha1_rounds(registers, parity)),
        "sha1m" => on_registers(call, |registers| sha1_rounds(registers, majority)),
        "sha1su0" => on_registers(call, |[d, n, m]: [[u32; 4]; 3]| {
            array::from_fn(|lane| [d[2], d[3], n[0], n[1]][lane] ^ d[lane] ^ m[lane])
        }),
        "sha1su1" => on_registers(call, |[d, n]: [[u32; 4]; 2]| {
            let first = (d[0] ^ n[1]).rotate_left(1);
            array::from_fn(|lane| (d[lane] ^ [n[1], n[2], n[3], first][lane]).rotate_left(1))
        }),
        "sha256h" => on_registers(call, |[d, n, m]| sha256_rounds(d, n, m).0),
        "sha256h2" => on_registers(call, |[d, n, m]| sha256_rounds(n, d, m).1),
        "sha256su0" => on_registers(call, |[d, n]: [[u32; 4]; 2]| {
            let sigma = |x: u32| x.rotate_right(7) ^ x.rotate_right(18) ^ x >> 3;
            array::from_fn(|lane| sum([d[lane], sigma([d[1], d[2], d[3], n[0]][lane])]))
        }),
        "sha256su1" => on_registers(call, |[d, n, m]: [[u32; 4]; 3]| {
            let sigma = |x: u32| x.rotate_right(17) ^ x.rotate_right(19) ^ x >> 10;
            let (first, second) = (sum([d[0], n[1], sigma(m[2])]), sum([d[1], n[2], sigma(m[3])]));
            [first, second, sum([d[2], n[3], sigma(first)]), sum([d[3], m[0], sigma(second)])]
        }),
        "sha512h" => on_registers(call, |[d, n, m]: [[u64; 2]; 3]| {
            let sigma = |x: u64| x.rotate_right(14) ^ x.rotate_right(18) ^ x.rotate_right(41);
            let round = |start: u64, e, f, g| start.wrapping_add(sigma(e)).wrapping_add(choose(e, f, g));
            let high = round(d[1], m[1], n[0], n[1]);
            [round(d[0], high.wrapping_add(m[0]), m[1], n[0]), high]
        }),
        "sha512h2" => on_registers(call, |[d, n, m]: [[u64; 2]; 3]| {
            let sigma = |x: u64| x.rotate_right(28) ^ x.rotate_right(34) ^ x.rotate_right(39);
            let round = |start: u64, a, b, c| start.wrapping_add(sigma(a)).wrapping_add(majority(a, b, c));
            let high = round(d[1], m[0], m[1], n[0]);
            [round(d[0], high, m[0], m[1]), high]
        }),
        "sha512su0" => on_registers(call, |[d, n]: [[u64; 2]; 2]| {
            let sigma = |x: u64| x.rotate_right(1) ^ x.rotate_right(8) ^ x >> 7;
            [d[0].wrapping_add(sigma(d[1])), d[1].wrapping_add(sigma(n[0]))]
        }),
        "sha512su1" => on_registers(call, |[d, n, m]: [[u64; 2]; 3]| {
            let sigma = |x: u64| x.rotate_right(19) ^ x.rotate_right(61) ^ x >> 6;
            array::from_fn(|lane| d[lane].wrapping_add(sigma(n[lane])).wrapping_add(m[lane]))
        }),
        _ => None,
    }
}

fn sha1_rounds([state, [e, ..], words]: [[u32; 4]; 3], mix: fn(u32, u32, u32) -> u32) -> [u32; 4] {
    let round = |([a, b, c, d], e): ([u32; 4], u32), word| {
        ([sum([e, a.rotate_left(5), mix(b, c, d), word]), a, b.rotate_left(30), c], d)
    };
    words.into_iter().fold((state, e), round).0
}

fn sha256_rounds(low: [u32; 4], high: [u32; 4], words: [u32; 4]) -> ([u32; 4], [u32; 4]) {
    let sigma = |x: u32, [i, j, k]: [u32; 3]| x.rotate_right(i) ^ x.rotate_right(j) ^ x.rotate_right(k);
    words.into_iter().fold((low, high), |([a, b, c, d], [e, f, g, h]), word| {
        let shared = sum([h, sigma(e, [6, 11, 25]), choose(e, f, g), word]);
        ([sum([shared, sigma(a, [2, 13, 22]), majority(a, b, c)]), a, b, c], [sum([shared, d]), e, f, g])
    })
}
