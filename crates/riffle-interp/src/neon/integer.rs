//! The integer intrinsics. Most names start with `s` or `u` for the sign with which they read their operands.

use riffle_ir::Sign::{self, Signed, Unsigned};

use super::Call;
use crate::intrinsic::checksum;
use crate::{Datum, Int};

pub(super) fn evaluate(call: &Call) -> Option<Datum> {
    if !call.ty().is_int() || !call.arg_ty(0).is_int() {
        return None;
    }
    let by_sign = || match call.name.split_at_checked(1)? {
        ("s", stem) => with_sign(call, stem, Signed),
        ("u", stem) => with_sign(call, stem, Unsigned),
        _ => None,
    };
    by_name(call).or_else(by_sign)
}

fn by_name(call: &Call) -> Option<Datum> {
    let (bits, from) = (call.ty().lane_bits(), call.arg_ty(0).lane_bits());
    let signed = |lane: &Int| lane.read(from, Signed);
    let doubled = |a: &Int, b: &Int| (signed(a) * signed(b)) << 1;
    let rounds = call.name.starts_with('r') || call.name.starts_with("sqr");
    let count = |lane: &Int| lane.low().min(from.into()) as u32;
    match call.name {
        "abs" => call.map(|[a]| signed(a).abs()),
        "sqabs" => call.map(|[a]| signed(a).abs().saturate(bits, Signed)),
        "sqneg" => call.map(|[a]| (Int::ZERO - signed(a)).saturate(bits, Signed)),
        "cls" => {
            call.map(|[a]| ((0..bits - 1).rev().take_while(|&at| a.bit(at) == a.bit(bits - 1)).count() as u32).into())
        }
        "rbit" => call.map(|[a]| Int::from_fn(bits, |at| a.bit(bits - 1 - at))),
        "addp" => call.pairwise(Int::clone, |a, b| a + b),
        "addhn" | "raddhn" => call.map(|[a, b]| shift_right(a + b, bits, rounds)),
        "subhn" | "rsubhn" => call.map(|[a, b]| shift_right(a - b, bits, rounds)),
        "rshrn" => call.map(|[a, n]| shift_right(a.clone(), count(n), true)),
        "sqshrun" | "sqrshrun" => call.map(|[a, n]| shift_right(signed(a), count(n), rounds).saturate(bits, Unsigned)),
        "sqxtun" | "scalar.sqxtun" => call.map(|[a]| signed(a).saturate(bits, Unsigned)),
        "scalar.sqxtn" => with_sign(call, "qxtn", Signed),
        "scalar.uqxtn" => with_sign(call, "qxtn", Unsigned),
        "sqshlu" => call.map(|[a, n]| shift(signed(a), n, false).saturate(bits, Unsigned)),
        "suqadd" => call.map(|[a, b]| (signed(a) + b).saturate(bits, Signed)),
        "usqadd" => call.map(|[a, b]| (a + signed(b)).saturate(bits, Unsigned)),
        "sqdmull" | "sqdmulls.scalar" => call.map(|[a, b]| doubled(a, b).saturate(bits, Signed)),
        "sqdmulh" | "sqrdmulh" => call.map(|[a, b]| shift_right(doubled(a, b), bits, rounds).saturate(bits, Signed)),
        "sqdmulh.lane" | "sqdmulh.laneq" | "sqrdmulh.lane" | "sqrdmulh.laneq" => {
            let [a, b, lane] = call.args else { return None };
            let factor = Datum::from_iter([b.lane(lane.bits(0)? as usize).clone()]);
            by_name(&Call { name: call.name.split_once('.')?.0, args: &[a, &factor], ..*call })
        }
        "sqrdmlah" | "sqrdmlsh" => call.map(|[sum, a, b]| {
            let term = if call.name == "sqrdmlah" { doubled(a, b) } else { Int::ZERO - doubled(a, b) };
            (signed(sum) + shift_right(term, bits, true)).saturate(bits, Signed)
        }),
        "vsli" => call.map(|[a, b, n]| (b.clone() << count(n)) | a.wrap(count(n))),
        "vsri" => call.map(|[a, b, n]| (b.clone() >> count(n)) | (a - a.wrap(bits - count(n)))),
        "pmul" | "pmull" => call.map(|[a, b]| carryless_product(a, b, from)),
        "pmull64" => {
            let product = call.args[0].lane(0).as_ref().zip(call.args.get(1)?.lane(0).as_ref());
            let product = product.map(|(a, b)| carryless_product(a, b, from));
            call.generate(|lane| Some(product.clone()? >> (lane as u32 * bits)))
        }
        "usdot" => dot(call, [Unsigned, Signed], false),
        "usmmla" => dot(call, [Unsigned, Signed], true),
        name => {
            let size = name.strip_prefix("crc32")?;
            let length = 8 << "bhwx".find(size.trim_start_matches('c'))?;
            call.map(|[crc, data]| checksum(crc, data, length, size.starts_with('c')))
        }
    }
}

fn with_sign(call: &Call, stem: &str, sign: Sign) -> Option<Datum> {
    let (bits, from) = (call.ty().lane_bits(), call.arg_ty(0).lane_bits());
    let read = |lane: &Int| lane.read(from, sign);
    let rounds = stem.trim_start_matches('q').starts_with('r');
    let saturate = |exact: Int| if stem.starts_with('q') { exact.saturate(bits, sign) } else { exact };
    match stem {
        "abd" => call.map(|[a, b]| (read(a) - read(b)).abs()),
        "hadd" | "rhadd" => call.map(|[a, b]| shift_right(read(a) + read(b), 1, rounds)),
        "hsub" => call.map(|[a, b]| (read(a) - read(b)) >> 1),
        "qadd" => call.map(|[a, b]| saturate(read(a) + read(b))),
        "qsub" => call.map(|[a, b]| saturate(read(a) - read(b))),
        "max" => call.map(|[a, b]| read(a).max(read(b))),
        "min" => call.map(|[a, b]| read(a).min(read(b))),
        "mull" => call.map(|[a, b]| read(a) * read(b)),
        "shl" | "rshl" | "qshl" | "qrshl" => call.map(|[a, n]| saturate(shift(read(a), n, rounds))),
        "shll" => call.map(|[a, n]| shift(read(a), n, false)),
        "qshrn" | "qrshrn" => call.map(|[a, n]| saturate(shift_right(read(a), n.low().min(64) as u32, rounds))),
        "qxtn" => call.map(|[a]| saturate(read(a))),
        "maxp" | "maxv" => call.pairwise(read, |a, b| a.max(b).clone()),
        "minp" | "minv" => call.pairwise(read, |a, b| a.min(b).clone()),
        "addlp" | "addlv" => call.pairwise(read, |a, b| a + b),
        "addv" => {
            let sum = call.pairwise(read, |a, b| a + b)?;
            call.generate(|_| Some(read(&sum.lane(0).as_ref()?.wrap(from))))
        }
        "dot" | "mmla" => dot(call, [sign; 2], stem == "mmla"),
        _ => None,
    }
}

fn shift_right(exact: Int, count: u32, rounds: bool) -> Int {
    (exact + (Int::from(rounds) << count >> 1)) >> count
}

/// Shifts left by the signed low byte of `count`, or right if that is negative.
fn shift(exact: Int, count: &Int, rounds: bool) -> Int {
    let count = count.low() as i8;
    if count < 0 { shift_right(exact, count.unsigned_abs().into(), rounds) } else { exact << count as u32 }
}

fn carryless_product(a: &Int, b: &Int, bits: u32) -> Int {
    (0..bits).filter(|&at| b.bit(at)).fold(Int::ZERO, |product, at| product ^ (a.clone() << at))
}

/// Adds to each lane the dot product of two runs of bytes: its own four, or a row and a column of 2x8 matrices.
fn dot(call: &Call, signs: [Sign; 2], is_matrix: bool) -> Option<Datum> {
    let [sums, a, b] = call.args else { return None };
    call.generate(|lane| {
        let (left, right, length) = if is_matrix { (lane / 2, lane % 2, 8) } else { (lane, lane, 4) };
        (0..length).try_fold(sums.lane(lane).clone()?, |sum, index| {
            let x = a.lane(left * length + index).as_ref()?.read(8, signs[0]);
            Some(sum + x * b.lane(right * length + index).as_ref()?.read(8, signs[1]))
        })
    })
}
