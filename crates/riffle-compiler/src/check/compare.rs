//! Decides whether what a call did is something that its source may do.
//!
//! Whatever changes with the interpreter's arbitrary choices is the compiler's to choose, and so are the bits of a NaN
//! and the addresses of anything but the caller's buffers.

use riffle_interp::{Lane, Machine, Options};
use riffle_ir::{Context, Type};

use super::reach::Reach;
use crate::execute::{Call, Effects, float_value, lane_at, lane_types, show_memory};

/// The further bytes that stand in for `undef`, after 0.
const ARBITRARY_BYTES: [u8; 5] = [0xff, 0x55, 0xaa, 0x80, 0x01];

/// Signs and payloads for the NaNs that the source computes.
const NAN_BITS: [u128; 3] = [0, u128::MAX, u128::MAX / 3];

pub(super) struct Expectation<'a> {
    call: &'a Call,
    cx: &'a Context,
    reach: &'a Reach<'a>,
    /// With poison for all that may be anything.
    effects: Effects,
}

impl<'a> Expectation<'a> {
    /// `None` if some arbitrary choice makes the source undefined, so that anything goes.
    pub fn new(call: &'a Call, cx: &'a Context, reach: &'a Reach<'a>) -> Option<Self> {
        let (mut effects, machine) = reach.run(call, cx, Options::default()).ok()?;
        for arbitrary in ARBITRARY_BYTES {
            let (other, _) = reach.run(call, cx, Options { arbitrary, ..Options::default() }).ok()?;
            forget_differences(&mut effects.result.0, &other.result.0);
            effects.memory.iter_mut().zip(&other.memory).for_each(|(own, other)| forget_differences(own, other));
        }
        forget_addresses(&mut effects, call, &machine);
        Some(Expectation { call, cx, reach, effects })
    }

    /// Whether the source goes on to use the bits of a NaN that it computed, so that its other results are open too.
    pub fn depends_on_nan_bits(&self) -> bool {
        NAN_BITS.iter().any(|&bits| {
            let other = self.reach.run(self.call, self.cx, Options { nan_bits: Some(bits), ..Options::default() });
            !other.is_ok_and(|(effects, _)| self.difference(&effects).is_none())
        })
    }

    /// The first thing that is wrong, in words.
    pub fn difference(&self, found: &Effects) -> Option<String> {
        let (call, cx, expected) = (self.call, self.cx, &self.effects);
        let ty = call.result_type(cx);
        let mut lanes = lane_types(cx, ty).zip(expected.result.0.iter().zip(&found.result.0));
        if !lanes.all(|(ty, (expected, found))| self.accepts(ty, expected, found)) {
            let [found, expected] = [found, expected].map(|effects| call.show_value(&effects.result, ty, cx));
            return Some(format!("the result is {found}, not {expected}"));
        }
        expected.memory.iter().zip(&found.memory).enumerate().find_map(|(index, (expected, found))| {
            let at = (0..expected.len()).find(|&at| {
                expected[at].is_some() && expected[at] != found[at] && !self.is_float_slack(expected, found, at)
            })?;
            let (name, lane) = call.describe_memory(index, cx);
            let size = lane.bytes() as usize;
            let range = at / size * size..expected.len().min(at / size * size + size);
            let [found, expected] = [found, expected].map(|bytes| show_memory(&bytes[range.clone()], lane));
            Some(format!("element {} of {name} is {found}, not {expected}", at / size).replace(['[', ']'], ""))
        })
    }

    fn accepts(&self, ty: Type, expected: &Lane, found: &Lane) -> bool {
        match (expected, found) {
            (None, _) => true,
            (_, None) => false,
            (Some(expected), Some(found)) => {
                expected == found || ty.is_float() && self.is_close(ty, expected.low(), found.low())
            }
        }
    }

    fn is_close(&self, ty: Type, expected: u128, found: u128) -> bool {
        let [expected, found] = [expected, found].map(|bits| float_value(ty, bits));
        let tolerance = if ty.bits() == 16 { 0.05 } else { 1e-3 };
        expected.is_nan() && found.is_nan()
            || self.reach.inexact && (expected - found).abs() <= tolerance * expected.abs().max(1.0)
    }

    /// Whether a byte that differs is part of a float that may.
    fn is_float_slack(&self, expected: &[Option<u8>], found: &[Option<u8>], at: usize) -> bool {
        self.reach.floats.iter().any(|&ty| {
            let start = at / ty.bytes() as usize * ty.bytes() as usize;
            let [expected, found] =
                [expected, found].map(|bytes| lane_at(bytes.get(start..start + ty.bytes() as usize)?));
            expected.is_some() && self.accepts(ty, &expected, &found)
        })
    }
}

fn forget_differences<T: PartialEq>(own: &mut [Option<T>], other: &[Option<T>]) {
    own.iter_mut().zip(other).filter(|(own, other)| **own != **other).for_each(|(own, _)| *own = None);
}

fn forget_addresses(effects: &mut Effects, call: &Call, machine: &Machine<'_>) {
    let is_private = |lane: &Lane| {
        let address = lane.as_ref().and_then(|bits| u64::try_from(bits.low()).ok());
        address.is_some_and(|address| {
            machine.bytes(address, 1).is_ok() && call.buffers.iter().all(|buffer| buffer.offset_of(address).is_none())
        })
    };
    effects.result.0.iter_mut().filter(|lane| is_private(lane)).for_each(|lane| *lane = None);
    let words = effects.memory.iter_mut().flat_map(|bytes| bytes.chunks_exact_mut(8));
    words.filter(|word| is_private(&lane_at(word))).for_each(|word| word.fill(None));
}
