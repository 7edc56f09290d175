//! The integer intrinsics, and those that only test bits.

use riffle_ir::Sign::{self, Signed, Unsigned};

use super::per_half;
use crate::intrinsic::{Call, checksum};
use crate::{Datum, Int};

pub(super) fn evaluate(call: &Call) -> Option<Datum> {
    let (bits, from) = (call.ty().lane_bits(), call.arg_ty(0).lane_bits());
    let signed = |lane: &Int| lane.read(from, Signed);
    let clamped = |sum: Int| if call.name.ends_with(".sw") { sum.saturate(bits, Signed) } else { sum };
    match call.stem() {
        "pavg" => call.map(|[a, b]| ((a + b) + Int::ONE) >> 1),
        "pmulh" => call.map(|[a, b]| (signed(a) * signed(b)) >> bits),
        "pmulhu" => call.map(|[a, b]| (a * b) >> bits),
        "pmul" if call.name == "pmul.hr.sw" => call.map(|[a, b]| (((signed(a) * signed(b)) >> 14) + Int::ONE) >> 1),
        "psign" => call.map(|[a, b]| a * &signed(b).clamp(Int::ZERO - Int::ONE, Int::ONE)),
        "phadd" => call.horizontal(|a, b| Some(clamped(signed(a) + signed(b)))),
        "phsub" => call.horizontal(|a, b| Some(clamped(signed(a) - signed(b)))),
        "pmadd" => call.generate(|lane| {
            let sign = if from == 8 { Unsigned } else { Signed };
            let product = |at: usize| Some(call.at(0, at)?.read(from, sign) * signed(&call.at(1, at)?));
            Some(clamped(product(2 * lane)? + product(2 * lane + 1)?))
        }),
        "psad" => call.generate(|lane| distance(call, 8 * lane, 8 * lane, 8)),
        "mpsadbw" => call.generate(|lane| {
            let (base, control) = (lane / 8 * 16, call.control()? >> (lane / 8 * 3));
            distance(call, base + (control & 4) + lane % 8, base + 4 * (control & 3), 4)
        }),
        "phminposuw" => call.generate(|lane| {
            let lanes = (0..8).map(|at| Some((call.at(0, at)?, Int::from(at as u32)))).collect::<Option<Vec<_>>>()?;
            Some(<[Int; 2]>::from(lanes.into_iter().min()?).get(lane).cloned().unwrap_or(Int::ZERO))
        }),
        "packsswb" | "packssdw" => pack(call, Signed),
        "packuswb" | "packusdw" => pack(call, Unsigned),
        "movmsk" | "pmovmskb" => call.generate(|_| {
            let signs = (0..call.args[0].0.len()).map(|lane| call.sign_at(0, lane)).collect::<Option<Vec<_>>>()?;
            Some(Int::from_fn(signs.len() as u32, |at| signs[at as usize]))
        }),
        "crc32" => call.map(|[crc, data]| checksum(crc, data, call.arg_ty(1).bits(), true)),
        "bzhi" => call.map(|[a, count]| a.wrap(u32::from(count.low() as u8).min(bits))),
        "bextr" => call.map(|[a, control]| {
            let [start, length, ..] = control.low().to_le_bytes().map(|byte| u32::from(byte).min(bits));
            (a.clone() >> start).wrap(length)
        }),
        "pdep" => {
            call.map(|[a, mask]| Int::from_fn(bits, |at| mask.bit(at) && a.bit(mask.wrap(at).low().count_ones())))
        }
        "pext" => call.map(|[a, mask]| {
            let kept: Vec<u32> = (0..bits).filter(|&at| mask.bit(at)).collect();
            Int::from_fn(kept.len() as u32, |at| a.bit(kept[at as usize]))
        }),
        "addcarry" | "subborrow" if call.args.len() == 3 => Some(with_carry(call)),
        stem => shift(call, stem).or_else(|| test(call, stem)),
    }
}

/// The sum of the absolute differences of `count` bytes of each operand.
fn distance(call: &Call, first: usize, second: usize, count: usize) -> Option<Int> {
    (0..count).try_fold(Int::ZERO, |sum, at| Some(sum + (call.at(0, first + at)? - call.at(1, second + at)?).abs()))
}

fn pack(call: &Call, sign: Sign) -> Option<Datum> {
    let (from, half) = (call.arg_ty(0), per_half(call.arg_ty(0)));
    call.generate(|lane| {
        let wide = call.at(lane / half % 2, lane / (2 * half) * half + lane % half)?;
        Some(wide.read(from.lane_bits(), Signed).saturate(call.ty().lane_bits(), sign))
    })
}

/// The carry or borrow out, and the result.
fn with_carry(call: &Call) -> Datum {
    let bits = call.arg_ty(1).bits();
    let exact = || {
        let term = call.at(2, 0)? + Int::from(call.at(0, 0)? != Int::ZERO);
        Some(if call.stem() == "addcarry" { call.at(1, 0)? + term } else { call.at(1, 0)? - term })
    };
    [exact().map(|sum| Int::from(!sum.fits(bits, Unsigned))), exact().map(|sum| sum.wrap(bits))].into_iter().collect()
}

/// A count is a scalar, one for each lane, or the low 64 bits of a vector. One that is too large empties the lane.
fn shift(call: &Call, stem: &str) -> Option<Datum> {
    let bits = call.ty().lane_bits();
    let (kind, form) = stem.split_at_checked(4)?;
    if !matches!(kind, "psll" | "psrl" | "psra") || !matches!(form, "" | "i" | "v") {
        return None;
    }
    let count = |lane: usize| match form {
        "v" => call.at(1, lane),
        "i" => call.at(1, 0),
        _ => (0..64 / bits.max(1)).try_fold(Int::ZERO, |low, at| Some(low | call.at(1, at as usize)? << (at * bits))),
    };
    call.generate(|lane| {
        let (x, count) = (call.at(0, lane)?, count(lane)?.low().min(bits.into()) as u32);
        Some(match kind {
            "psll" => x << count,
            "psrl" => x >> count,
            _ => x.read(bits, Signed) >> count,
        })
    })
}

/// `ptest` reads all bits, and `vtest` the signs.
fn test(call: &Call, stem: &str) -> Option<Datum> {
    let condition = stem.strip_prefix("ptest").or(stem.strip_prefix("vtest"))?;
    let skipped = if stem.starts_with('v') { call.arg_ty(0).lane_bits().saturating_sub(1) } else { 0 };
    call.generate(|_| {
        let (mut has_common, mut has_other) = (false, false);
        for lane in 0..call.args[0].0.len() {
            let [a, b] = [call.at(0, lane)?, call.at(1, lane)?].map(|bits| bits.low() >> skipped);
            has_common |= a & b != 0;
            has_other |= !a & b != 0;
        }
        Some(Int::from(match condition {
            "z" => !has_common,
            "c" => !has_other,
            _ => has_common && has_other,
        }))
    })
}
