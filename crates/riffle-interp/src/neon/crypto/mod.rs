//! The cryptography intrinsics. Operands are named `d`, `n` and `m`, after the registers of their instructions.

mod ciphers;
mod sha;
mod sm3;

use std::ops::{BitAnd, BitXor};

use super::Call;
use crate::{Datum, Int};

pub(super) fn evaluate(call: &Call) -> Option<Datum> {
    if !call.ty().is_int() {
        return None;
    }
    let word = |lane: &Int| lane.low() as u64;
    match call.name {
        "eor3s" | "eor3u" => call.map(|[a, b, c]| a ^ b ^ c),
        "bcaxs" | "bcaxu" => call.map(|[a, b, c]| a ^ b ^ (b & c)),
        "rax1" => call.map(|[a, b]| (word(a) ^ word(b).rotate_left(1)).into()),
        "xar" => call.map(|[a, b, count]| (word(a) ^ word(b)).rotate_right(count.low() as u32).into()),
        _ => ciphers::evaluate(call).or_else(|| sha::evaluate(call)).or_else(|| sm3::evaluate(call)),
    }
}

/// Applies `function` to `N` whole registers of `LANES` lanes. Poison in any lane poisons them all.
fn on_registers<T, const LANES: usize, const N: usize>(
    call: &Call,
    function: impl Fn([[T; LANES]; N]) -> [T; LANES],
) -> Option<Datum>
where
    T: Copy + Default + TryFrom<u128> + Into<Int>,
{
    let ty = call.ty();
    if call.args.len() != N || ty.lanes() as usize != LANES || ty.bits() != 128 {
        return None;
    }
    if call.args.iter().any(|arg| arg.0.contains(&None)) {
        return call.generate(|_| None);
    }
    let mut registers = [[T::default(); LANES]; N];
    for (register, arg) in registers.iter_mut().zip(call.args) {
        for (index, lane) in register.iter_mut().enumerate() {
            *lane = arg.lane(index).as_ref()?.low().try_into().ok()?;
        }
    }
    Some(Datum::of(ty, function(registers)))
}

/// The bits of `y` where `x` is set, and those of `z` elsewhere.
fn choose<T: Copy + BitAnd<Output = T> + BitXor<Output = T>>(x: T, y: T, z: T) -> T {
    ((y ^ z) & x) ^ z
}

fn majority<T: Copy + BitAnd<Output = T> + BitXor<Output = T>>(x: T, y: T, z: T) -> T {
    choose(x ^ y, z, y)
}

fn parity(x: u32, y: u32, z: u32) -> u32 {
    x ^ y ^ z
}

fn sum<const N: usize>(terms: [u32; N]) -> u32 {
    terms.into_iter().fold(0, u32::wrapping_add)
}

/// The exclusive or of `x` rotated left by each count.
fn spread(x: u32, counts: &[u32]) -> u32 {
    counts.iter().fold(0, |result, &count| result ^ x.rotate_left(count))
}
