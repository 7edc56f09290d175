//! Generates inputs on which a function's source is defined.
//!
//! Nothing says which integers are counts or how long a buffer must be. So an attempt starts with edge values and roomy
//! buffers, and gets tamer each time that the source is undefined on it. Each buffer is then cut to the bytes that the
//! source touched and moved against unmapped memory, so that any further access faults.

use std::hash::{BuildHasher, BuildHasherDefault};

use fastrand::Rng;
use riffle_interp::{Cause, Datum, Int, Machine, Options};
use riffle_ir::{Attr, Attributes, Block, Context, Function, Op, Type};

use super::reach::Reach;
use crate::execute::{Buffer, Call, Effects, MAX_BUFFERS, Pointee, float_bits, lane_types};

/// How many inputs in a row may fail, at every temper, before the search ends.
const MAX_FAILURES: usize = 6;

/// Trip counts go up to this, which is past two rounds of the widest vector loop on most lanes.
const MAX_COUNT: u64 = 70;

/// Part of a buffer is before the pointer, for negative indices: this share of it.
const LEAD_SHARE: usize = 8;

/// The pointers in records get no more buffers once a call has this many.
const MAX_RECORD_BUFFERS: usize = 32;

/// How adventurous the values of an attempt are.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Temper {
    /// Edge values and random bits everywhere.
    Wild,
    /// Scalar integers are plausible counts.
    Counted,
    /// Other integers are small too, so that sums do not overflow.
    Small,
    /// Every integer is a plausible index, divisor or shift, and the buffers are large.
    Tiny,
    /// Every integer in memory is 0 or 1, in case a callee reads it as a `bool`.
    Binary,
}

pub(super) struct Generator<'a> {
    func: &'a Function,
    cx: &'a Context,
    reach: &'a Reach<'a>,
    pointees: Vec<Pointee>,
    rng: Rng,
    temper: Temper,
    /// When few distinct values are drawn, equal lanes and ties are likely.
    favourites: Option<u64>,
    /// The blocks that no input has run.
    unreached: Vec<Block>,
}

impl<'a> Generator<'a> {
    pub fn new(func: &'a Function, cx: &'a Context, reach: &'a Reach<'a>, seed: u64) -> Self {
        // A function gets the same inputs whatever else is in its module.
        let rng = Rng::with_seed(
            seed ^ BuildHasherDefault::<rustc_hash::FxHasher>::default().hash_one(&cx[func.symbol].name),
        );
        Generator {
            func,
            cx,
            reach,
            pointees: Pointee::of_parameters(func, cx),
            rng,
            temper: Temper::Wild,
            favourites: None,
            unreached: func.layout[1..].to_vec(),
        }
    }

    /// Up to `wanted` calls with their effects, or why there are none.
    pub fn cases(&mut self, wanted: usize) -> Result<Vec<(Call, Effects)>, String> {
        let wanted = if self.func.params.is_empty() { 1 } else { wanted };
        let (mut cases, mut failures, mut reason) = (Vec::new(), 0, "no inputs were asked for".to_owned());
        if self.func.params.len() >= MAX_BUFFERS {
            return Err(format!("it has {MAX_BUFFERS} parameters or more"));
        }
        while cases.len() < wanted && failures < MAX_FAILURES {
            match self.case(cases.len() + failures) {
                Ok(case) => {
                    cases.push(case);
                    failures = 0;
                }
                Err(why) => (reason, failures) = (why, failures + 1),
            }
        }
        if cases.is_empty() { Err(reason) } else { Ok(cases) }
    }

    /// The percentage of the instructions that the inputs so far have run, but for blocks that never go on.
    pub fn coverage(&self) -> usize {
        let func = self.func;
        let goes_on = |&&block: &&Block| {
            func.terminator(block).is_some_and(|last| !matches!(func[last].op, Op::Unreachable | Op::Resume))
        };
        let size =
            |blocks: &[Block]| blocks.iter().filter(goes_on).map(|&block| func[block].insts.len()).sum::<usize>();
        100 - (100 * size(&self.unreached)).div_ceil(size(&func.layout).max(1))
    }

    fn case(&mut self, number: usize) -> Result<(Call, Effects), String> {
        // Wild counts mostly overrun a buffer or run for ever, and finding that out is slow.
        let may_loop = self.reach.bodies.iter().any(|body| body.layout.len() > 1);
        let boldest = if may_loop && number % 8 != 7 { Temper::Counted } else { Temper::Wild };
        let (mut reason, mut fallback) = (String::new(), None);
        for temper in [Temper::Wild, Temper::Counted, Temper::Small, Temper::Tiny, Temper::Binary]
            .into_iter()
            .filter(|&temper| temper >= boldest)
        {
            (self.temper, self.favourites) = (temper, (self.rng.u8(..3) == 0).then(|| self.rng.u64(..)));
            let call = self.roomy_call(may_loop, number % 3 == 2);
            match self.reach.run(&call, self.cx, Options::default()) {
                Ok((effects, machine)) => {
                    self.unreached.retain(|&block| !machine.has_reached(self.func.symbol, block));
                    let tight = self.tightened(&call, &machine, number % 4 != 3);
                    let case = self
                        .reach
                        .run(&tight, self.cx, Options::default())
                        .map_or((call, effects), |(effects, _)| (tight, effects));
                    // Poison agrees with anything, so a tamer input says more.
                    if !case.1.result.0.contains(&None) && !case.1.memory.iter().any(|bytes| bytes.contains(&None)) {
                        return Ok(case);
                    }
                    fallback = Some(case);
                }
                Err(stop) if matches!(stop.cause, Cause::Unsupported(_)) => reason = stop.cause.to_string(),
                Err(stop) => reason = format!("every input failed, the last with {}", stop.cause),
            }
        }
        fallback.ok_or(reason)
    }

    fn roomy_call(&mut self, may_loop: bool, overlap: bool) -> Call {
        let size = if self.temper >= Temper::Tiny {
            1 << 16
        } else if may_loop {
            1 << 13
        } else {
            1 << 11
        };
        let mut call = Call { function: self.func.symbol, args: Vec::new(), buffers: Vec::new() };
        for (index, param) in self.func.signature.params.iter().enumerate() {
            let partner = (0..index).rev().find(|&other| overlap && self.may_overlap(other, index) && self.rng.bool());
            let arg = if let Some(other) = partner {
                let step = self.align(index).max(self.pointees[index].lane().map_or(1, |lane| lane.bytes().into()));
                let reach = *self.rng.choice(&[1, 4, 20]).unwrap_or(&1);
                let distance = self.rng.i64(-reach..=reach) * step as i64;
                Datum::scalar((call.args[other].bits(0).unwrap_or(0) as u64).wrapping_add_signed(distance))
            } else if let Some(end) = self.end_pointer(&call, index) {
                Datum::scalar(end)
            } else if param.ty == Type::PTR {
                let size =
                    size + self.promised_bytes(&param.attrs).min(1 << 20).next_multiple_of(size as u64) as usize * 2;
                Datum::scalar(self.add_pointee(&mut call, index, size))
            } else {
                self.value(param.ty, &param.attrs, &mut call)
            };
            call.args.push(arg);
        }
        call
    }

    /// A pointer that is only compared may mark the end of the array before it.
    fn end_pointer(&mut self, call: &Call, index: usize) -> Option<u64> {
        let is_end = self.pointees[index].is_bound() && self.temper > Temper::Wild;
        let start = if is_end { index.checked_sub(1)? } else { return None };
        let lane = self.pointees[start].lane()?;
        let step = self.align(start).max(self.align(index)).max(lane.bytes().into());
        Some(call.args[start].bits(0)? as u64 + step * self.rng.u64(..=MAX_COUNT))
    }

    fn may_overlap(&self, a: usize, b: usize) -> bool {
        let is_free = |index: usize| {
            let param = &self.func.signature.params[index];
            param.ty == Type::PTR
                && !param.attrs.has(Attr::NOALIAS)
                && param.attrs.sret.is_none()
                && !self.pointees[index].lanes.is_empty()
                && self.pointees[index].record_fields().iter().all(|field| field.target.is_none())
        };
        let [tags, other_tags] = [a, b].map(|index| &self.pointees[index].tags);
        // Unoptimised code says `restrict` only in attributes, so a callee's may be broken too.
        let has_restrict_callee = self.reach.bodies[1..]
            .iter()
            .any(|body| body.signature.params.iter().any(|param| param.attrs.has(Attr::NOALIAS)));
        // Another type's bits make floats of any size, whose sums depend on their order.
        let spoils_floats = self.reach.inexact && self.pointees[a].lanes != self.pointees[b].lanes;
        let types_agree = tags == other_tags && tags.len() <= 1 && !spoils_floats;
        is_free(a) && is_free(b) && !self.reach.scoped && !has_restrict_callee && types_agree
    }

    fn align(&self, param: usize) -> u64 {
        let promised = self.func.signature.params[param].attrs.align.map_or(1, |align| align.bytes());
        promised.max(self.pointees[param].align)
    }

    fn promised_bytes(&self, attrs: &Attributes) -> u64 {
        attrs.dereferenceable.max(attrs.byval.or(attrs.sret).map_or(0, |ty| self.cx.types.size(ty)))
    }

    /// Returns a pointer into a new buffer, in which each field of a record has a value of its own type.
    fn add_pointee(&mut self, call: &mut Call, index: usize, size: usize) -> u64 {
        let lane = self.pointees[index].lane().or(self.reach.floats.first().copied()).unwrap_or(Type::I8);
        let pointer = self.add_buffer(call, lane, size);
        let own = call.buffers.len() - 1;
        if self.pointees[index].has_flags && self.pointees[index].lanes == [Type::I8] {
            // Long runs of one value let a search or a fold get somewhere.
            let odds = [2, 128, 254][self.rng.usize(..3)];
            call.buffers[own].bytes.fill_with(|| (self.rng.u8(..) < odds).into());
        }
        for field in self.pointees[index].record_fields().to_vec() {
            let bits = match field.target {
                Some(target) if call.buffers.len() + self.func.params.len() < MAX_RECORD_BUFFERS => {
                    self.add_pointee(call, target, size).into()
                }
                Some(_) => continue,
                None if field.is_flag => self.rng.bool().into(),
                None => self.lane(field.ty, true),
            };
            let (buffer, length) = (&mut call.buffers[own], field.ty.bytes() as usize);
            let start = buffer.offset_of(pointer.wrapping_add_signed(field.offset));
            if let Some(bytes) = start.and_then(|start| buffer.bytes.get_mut(start as usize..start as usize + length)) {
                bytes.copy_from_slice(&bits.to_le_bytes()[..length]);
            }
        }
        pointer
    }

    /// Returns a pointer into the new buffer. Pointers in a buffer point into a further one.
    fn add_buffer(&mut self, call: &mut Call, lane: Type, size: usize) -> u64 {
        let target = (lane.is_ptr() && call.buffers.len() + self.func.params.len() < MAX_BUFFERS)
            .then(|| self.add_buffer(call, Type::I8, size));
        // The contents repeat at a distance that no loop steps by, which makes large buffers cheap.
        const PERIOD: usize = 251;
        let mut pattern = Vec::with_capacity(PERIOD * lane.bytes() as usize);
        for _ in 0..PERIOD {
            let bits = match target {
                Some(target) => u128::from(target + 64 * self.rng.u64(..8)),
                None => self.lane(lane, false),
            };
            pattern.extend_from_slice(&bits.to_le_bytes()[..lane.bytes() as usize]);
        }
        let mut bytes = pattern.repeat(size.div_ceil(pattern.len()));
        bytes.truncate(size);
        let buffer = Buffer::placed(call.buffers.len(), bytes, lane, 1, false);
        let pointer = buffer.address + (size.next_power_of_two() / LEAD_SHARE) as u64;
        call.buffers.push(buffer);
        pointer
    }

    fn value(&mut self, ty: Type, attrs: &Attributes, call: &mut Call) -> Datum {
        let has_pointers =
            lane_types(self.cx, ty).any(Type::is_ptr) && call.buffers.len() + self.func.params.len() < MAX_BUFFERS;
        let target = if has_pointers { self.add_buffer(call, Type::I8, 1 << 12) } else { 0 };
        let lanes = lane_types(self.cx, ty);
        let lane = |lane: Type| {
            let bits = match attrs.range {
                _ if lane.is_ptr() => Int::from(target + 64 * self.rng.u64(..16)),
                Some((_, low, high)) => {
                    Int::from(low)
                        + Int::from(self.lane(lane, lane == ty) % (high.wrapping_sub(low) & lane.lane_mask()).max(1))
                }
                None if lane.bits() > 128 && self.temper == Temper::Wild => {
                    Int::from_bytes(&(0..lane.bytes()).map(|_| self.rng.u8(..)).collect::<Vec<_>>())
                }
                None => Int::from(self.lane(lane, lane == ty)),
            };
            Some(bits.wrap(lane.bits()))
        };
        lanes.map(lane).collect()
    }

    fn lane(&mut self, ty: Type, may_count: bool) -> u128 {
        let seed = if may_count { None } else { self.favourites };
        let mut favourite = seed.map(|seed| Rng::with_seed(seed.wrapping_add(self.rng.u64(..4))));
        let rng = favourite.as_mut().unwrap_or(&mut self.rng);
        let bits = match self.temper {
            // Sums and products of these are exact in any order.
            _ if ty.is_float() && (self.reach.inexact || self.temper >= Temper::Tiny) => {
                float_bits(ty, rng.i32(-4..=4).into())
            }
            _ if ty.is_float() => float(rng, ty, self.temper < Temper::Small),
            _ if ty == Type::I1 => rng.bool().into(),
            Temper::Counted | Temper::Small if may_count => rng.u64(..=MAX_COUNT).into(),
            Temper::Wild | Temper::Counted => integer(rng, ty.bits().min(128)),
            Temper::Small => i128::from(rng.i16(-100..=127)) as u128,
            Temper::Tiny | Temper::Binary if may_count => rng.u128(1..20),
            Temper::Tiny => rng.u128(1..4),
            Temper::Binary => rng.u128(..2),
        };
        bits & ty.lane_mask()
    }

    /// The same call with each buffer that an argument points into cut down and moved to an end of its room.
    fn tightened(&self, call: &Call, machine: &Machine<'_>, at_end: bool) -> Call {
        let mut tight = call.clone();
        for (index, buffer) in call.buffers.iter().enumerate() {
            let params = self
                .func
                .signature
                .params
                .iter()
                .zip(&call.args)
                .enumerate()
                .filter(|(_, (param, _))| param.ty == Type::PTR);
            let pointers: Vec<_> = params
                .filter_map(|(number, (param, arg))| Some((number, param, buffer.offset_of(arg.bits(0)? as u64)?)))
                .collect();
            let touched =
                machine.touched(buffer.address).map(|span| span.start - buffer.address..span.end - buffer.address);
            let spans = pointers
                .iter()
                .map(|&(_, param, offset)| offset..offset + self.promised_bytes(&param.attrs))
                .chain(touched);
            let span = spans.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
            let (Some(span), false) = (span, pointers.is_empty()) else {
                continue;
            };
            let align = pointers
                .iter()
                .map(|&(number, ..)| self.align(number))
                .fold(buffer.lane.bytes().into(), u64::max)
                .min(4096);
            let (start, end) = (span.start / align * align, span.end.min(buffer.bytes.len() as u64));
            tight.buffers[index] =
                Buffer::placed(index, buffer.bytes[start as usize..end as usize].to_vec(), buffer.lane, align, at_end);
            for (number, _, offset) in pointers {
                tight.args[number] = Datum::scalar(tight.buffers[index].address + offset - start);
            }
        }
        tight
    }
}

fn integer(rng: &mut Rng, bits: u32) -> u128 {
    let near = |rng: &mut Rng, centre: u128| centre.wrapping_add_signed(rng.i128(-2..=1));
    match rng.u8(..8) {
        0 => near(rng, 0),
        1 => near(rng, 1 << (bits - 1)),
        2 => {
            let power = 1u128 << rng.u32(..bits);
            if rng.bool() { near(rng, power) } else { near(rng, power.wrapping_neg()) }
        }
        3 => rng.u32(..=bits).into(),
        _ => rng.u128(..),
    }
}

fn float(rng: &mut Rng, ty: Type, special: bool) -> u128 {
    let sign = u128::from(rng.bool()) << (ty.bits() - 1);
    let (infinity, quiet_nan) = (float_bits(ty, f64::INFINITY), float_bits(ty, f64::NAN));
    // Where conversions to integers saturate, or round half way.
    const BOUNDARIES: [f64; 8] = [0.5, 1.5, 2.5, 128.0, 32768.0, 2147483648.0, 4294967296.0, 9223372036854775808.0];
    sign | match rng.u8(if special { 0..24 } else { 8..24 }) {
        0 => infinity,
        1 => quiet_nan,
        // A signalling NaN.
        2 => infinity + 1,
        3 => *rng.choice(&[1, infinity - 1]).unwrap_or(&1),
        4 | 5 => float_bits(ty, BOUNDARIES[rng.usize(..BOUNDARIES.len())]) - rng.u128(..2),
        6 | 7 => rng.u128(..infinity),
        8..=10 => 0,
        11..=15 => float_bits(ty, rng.u8(1..10).into()),
        _ => float_bits(ty, rng.f64() * 100.0),
    }
}
