//! Decides whether what a call did is something that its source may do.
//!
//! Whatever changes with the interpreter's arbitrary choices is the compiler's to choose, and so are the bits of a NaN
//! and the addresses of anything but the caller's buffers. Memory has no types, so a float that the source computed is
//! known there by changing when the source's arithmetic is disturbed.

use std::cell::OnceCell;

use riffle_interp::{Lane, Machine, Nan, Options, Skew};
use riffle_ir::{Context, Type};

use super::reach::Reach;
use crate::execute::{Call, Effects, float_value, lane_at, lane_types, show_memory};

/// The further bytes that stand in for `undef`, after 0, and how they drift from one `freeze` to the next.
const ARBITRARY_BYTES: [(u8, u8); 7] =
    [(0xff, 0), (0x55, 0), (0xaa, 0), (0x80, 0), (0x01, 0), (0x01, 0x3b), (0xfe, 0x95)];

/// Payloads for the NaNs that the source computes. Each is tried with both signs.
const NAN_PAYLOADS: [Option<u128>; 4] = [None, Some(0), Some(u128::MAX), Some(u128::MAX / 3)];

/// By how many units in the last place an inexact result is taken to be off.
const SKEWS: [i8; 2] = [2, -2];

pub(super) struct Expectation<'a> {
    call: &'a Call,
    cx: &'a Context,
    reach: &'a Reach<'a>,
    /// With poison for all that may be anything.
    effects: Effects,
    /// Parallel to the memory of `effects`: the bits that some choice changes.
    open_bits: Vec<Vec<u8>>,
    /// What the source does when every computed float is disturbed; `None` if it then fails.
    disturbed: OnceCell<Option<Vec<Effects>>>,
}

impl<'a> Expectation<'a> {
    /// `None` if some arbitrary choice makes the source undefined, so that anything goes.
    pub fn new(call: &'a Call, cx: &'a Context, reach: &'a Reach<'a>) -> Option<Self> {
        let (mut effects, machine) = reach.run(call, cx, Options::default()).ok()?;
        forget_addresses(&mut effects, &machine);
        let mut open_bits: Vec<_> = effects.memory.iter().map(|bytes| vec![0; bytes.len()]).collect();
        for (arbitrary, drift) in ARBITRARY_BYTES {
            let (other, _) = reach.run(call, cx, Options { arbitrary, drift, ..Options::default() }).ok()?;
            forget_differences(&mut effects.result.0, &other.result.0);
            let bytes = effects.memory.iter().flatten().zip(other.memory.iter().flatten());
            for (open, (own, other)) in open_bits.iter_mut().flatten().zip(bytes) {
                *open |= own.zip(*other).map_or(u8::MAX, |(own, other)| own ^ other);
            }
        }
        // The bits above a stored `i1` or `i7` leave the rest of their byte certain. Any other choice may not.
        let is_padding = |open: u8| open != u8::MAX && open.leading_ones() == open.count_ones();
        let bytes = effects.memory.iter_mut().flatten().zip(open_bits.iter().flatten());
        bytes.filter(|&(_, &open)| !is_padding(open)).for_each(|(byte, _)| *byte = None);
        // What is computed from a frozen choice may agree in some of its bytes for all the choices that were tried.
        if machine.has_frozen_poison {
            for (index, bytes) in effects.memory.iter_mut().enumerate() {
                let size = call.describe_memory(index, cx).1.bytes() as usize;
                bytes.chunks_mut(size).filter(|element| element.contains(&None)).for_each(|element| element.fill(None));
            }
        }
        Some(Expectation { call, cx, reach, effects, open_bits, disturbed: OnceCell::new() })
    }

    /// Whether the source goes on to use what is left open about a float, so that its other results are open too.
    pub fn depends_on_float_choices(&self) -> bool {
        self.float_choices(false).any(|choices| {
            !self.reach.run(self.call, self.cx, choices).is_ok_and(|(effects, _)| self.difference(&effects).is_none())
        })
    }

    fn float_choices(&self, moves_all: bool) -> impl Iterator<Item = Options> {
        let nans = NAN_PAYLOADS
            .into_iter()
            .flat_map(|payload| [false, true].map(|is_negative| Nan { is_negative, payload }))
            .map(|nan| Options { nan: Some(nan), ..Options::default() });
        let skews = SKEWS.map(|ulps| Options { skew: Some(Skew { ulps, moves_all }), ..Options::default() });
        nans.chain(self.reach.inexact.then_some(skews).into_iter().flatten())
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
                let [wanted, got] =
                    [expected, found].map(|bytes| bytes[at].map(|byte| byte & !self.open_bits[index][at]));
                wanted.is_some() && wanted != got && !self.is_float_slack(index, found, at)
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
                expected == found || ty.is_float() && is_close(ty, expected.low(), found.low(), self.reach.inexact)
            }
        }
    }

    /// Whether a byte that differs is part of a float that may.
    fn is_float_slack(&self, index: usize, found: &[Option<u8>], at: usize) -> bool {
        self.reach.floats.iter().any(|&ty| {
            let start = at / ty.bytes() as usize * ty.bytes() as usize;
            let lane_of = |bytes: &[Option<u8>]| lane_at(bytes.get(start..start + ty.bytes() as usize)?);
            let (expected, found) = (lane_of(&self.effects.memory[index]), lane_of(found));
            let is_zero = |lane: &Lane| lane.as_ref().is_some_and(|bits| float_value(ty, bits.low()) == 0.0);
            let is_computed =
                || self.disturbed().is_none_or(|runs| runs.iter().any(|run| lane_of(&run.memory[index]) != expected));
            expected.is_some()
                && self.accepts(ty, &expected, &found)
                && (is_zero(&expected) && is_zero(&found) || is_computed())
        })
    }

    fn disturbed(&self) -> Option<&[Effects]> {
        let run = |choices| Some(self.reach.run(self.call, self.cx, choices).ok()?.0);
        self.disturbed.get_or_init(|| self.float_choices(true).map(run).collect()).as_deref()
    }
}

/// Whether two floats are both NaNs or, if `inexact` arithmetic made them, nearly equal.
pub(super) fn is_close(ty: Type, expected: u128, found: u128, inexact: bool) -> bool {
    let [expected, found] = [expected, found].map(|bits| float_value(ty, bits));
    let tolerance = if ty.bits() == 16 { 0.05 } else { 1e-3 };
    expected.is_nan() && found.is_nan() || inexact && (expected - found).abs() <= tolerance * expected.abs().max(1.0)
}

fn forget_differences(own: &mut [Lane], other: &[Lane]) {
    own.iter_mut().zip(other).filter(|(own, other)| **own != **other).for_each(|(own, _)| *own = None);
}

fn forget_addresses(effects: &mut Effects, machine: &Machine<'_>) {
    let is_private = |lane: &Lane| {
        lane.as_ref().and_then(|bits| u64::try_from(bits.low()).ok()).is_some_and(|address| machine.has_placed(address))
    };
    effects.result.0.iter_mut().filter(|lane| is_private(lane)).for_each(|lane| *lane = None);
    for bytes in &mut effects.memory {
        for start in 0..bytes.len().saturating_sub(7) {
            if is_private(&lane_at(&bytes[start..start + 8])) {
                bytes[start..start + 8].fill(None);
            }
        }
    }
}
