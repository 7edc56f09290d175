//! Signed and unsigned ranges and known bits of integers, over all lanes of a value.
//!
//! A range holds wherever the value is not poison, so it may rest on the value's flags: whoever drops a flag must
//! forget the ranges of that value and its users. Nothing iterates: [`Ranges`] visits each value once, and
//! [`range_of`] looks a few operands deep. A loop's counter is bounded by its flags and its exit test.

mod range;
mod transfer;

use cranelift_entity::SecondaryMap;

pub use self::range::{Range, limits, low_bits};
use crate::Sign::{Signed, Unsigned};
use crate::{
    Attributes, Constant, Context, Flags, Function, IntPredicate, MetadataKind, Op, Reduction, Value, mask, table,
};

/// How many levels of operands `range_of` visits.
const QUERY_DEPTH: u32 = 4;
/// How many levels `Ranges` visits below a value that it has not reached yet.
const UNVISITED_DEPTH: u32 = 1;
/// A search treats a phi of more operands as unknown.
const QUERY_PHI_OPERANDS: usize = 3;

/// The range of one value, by a short search; `None` unless its lanes are integers of up to 64 bits.
pub fn range_of(func: &Function, cx: &Context, value: Value) -> Option<Range> {
    Ranges::default().search(func, cx, value, QUERY_DEPTH)
}

/// A table of ranges. It may start empty and be filled by `update`, operands first, while a pass makes instructions.
#[derive(Default, Clone)]
pub struct Ranges {
    /// One more than each value's place in `known`, or zero. Ranges are large, and most values have none.
    places: SecondaryMap<Value, u32>,
    known: Vec<Range>,
}

impl Ranges {
    /// An empty table.
    pub fn with_room_for(func: &Function) -> Ranges {
        Ranges { places: table(func.values.len()), known: Vec::with_capacity(func.values.len() / 4) }
    }

    /// The ranges of all reachable instructions.
    pub fn new(func: &Function, cx: &Context) -> Ranges {
        let mut ranges = Ranges::with_room_for(func);
        for block in func.reverse_postorder() {
            func[block].insts.iter().for_each(|&value| _ = ranges.update(func, cx, value));
        }
        ranges
    }

    /// The range of any value, recorded or not; `None` unless its lanes are integers of up to 64 bits.
    #[inline]
    pub fn get(&self, func: &Function, cx: &Context, value: Value) -> Option<Range> {
        self.search(func, cx, value, UNVISITED_DEPTH)
    }

    /// Works out and records the range of a new or changed value.
    #[inline]
    pub fn update(&mut self, func: &Function, cx: &Context, value: Value) -> Option<Range> {
        let range = self.transfer(func, cx, value, Range::width_of(func.ty(value))?, UNVISITED_DEPTH);
        self.set(value, range);
        Some(range)
    }

    /// Records a range that the caller has proved, if only for the paths that it is about to follow.
    #[inline]
    pub fn set(&mut self, value: Value, range: Range) {
        if let Some(place) = self.places[value].checked_sub(1) {
            self.known[place as usize] = range;
        } else {
            self.known.push(range);
            self.places[value] = self.known.len() as u32;
        }
    }

    #[inline]
    pub fn recorded(&self, value: Value) -> Option<Range> {
        self.places[value].checked_sub(1).map(|place| self.known[place as usize])
    }

    /// Leaves a value's range to be worked out from its operands' again.
    pub fn forget(&mut self, value: Value) {
        self.places[value] = 0;
    }

    #[inline]
    fn search(&self, func: &Function, cx: &Context, value: Value, depth: u32) -> Option<Range> {
        self.recorded(value).or_else(|| self.derive(func, cx, value, depth))
    }

    fn derive(&self, func: &Function, cx: &Context, value: Value, depth: u32) -> Option<Range> {
        let inst = &func[value];
        let bits = Range::width_of(inst.ty)?;
        Some(match inst.op {
            Op::Const(id) => match func[id] {
                Constant::Bits(constant) => Range::constant(bits, constant as u64),
                ref other => of_constant(other, bits).unwrap_or_else(|| Range::full(bits)),
            },
            Op::Forward => return self.search(func, cx, func.resolve(value), depth),
            Op::Phi if inst.args.len() > QUERY_PHI_OPERANDS => Range::full(bits),
            // What is recorded of an operand may hold in this iteration only, and the phi has it from the one before.
            Op::Phi if !self.known.is_empty() => return Ranges::default().derive(func, cx, value, depth),
            _ if depth == 0 && !inst.args.is_empty() => Range::full(bits),
            Op::Load(_) if !inst.metadata.may_have(&MetadataKind::Range) => Range::full(bits),
            _ => self.transfer(func, cx, value, bits, depth.saturating_sub(1)),
        })
    }

    fn transfer(&self, func: &Function, cx: &Context, value: Value, bits: u32, depth: u32) -> Range {
        transfer(func, cx, value, bits, |operand| self.search(func, cx, operand, depth))
    }
}

/// Gives the range of any value.
trait Operands: Fn(Value) -> Option<Range> + Copy {}

impl<F: Fn(Value) -> Option<Range> + Copy> Operands for F {}

/// One step: the range of `value`, whose lanes have `bits`, given those of other values.
fn transfer(func: &Function, cx: &Context, value: Value, bits: u32, of: impl Operands) -> Range {
    let inst = &func[value];
    let arg = |index: usize| of(inst.args[index]);
    let known = || match inst.op {
        Op::Const(id) => of_constant(&func[id], bits),
        Op::Param(index) => of_attribute(&func.signature.params.get(index as usize)?.attrs, bits),
        Op::Load(_) => of_metadata(func, cx, value),
        Op::Call(id) | Op::Invoke(id) | Op::Foreign(id) => {
            of_attribute(&func[id].signature.result.attrs, bits).or_else(|| of_metadata(func, cx, value))
        }
        Op::Phi => of_counter(func, value, of).or_else(|| any_of(func, &inst.args, of)),
        Op::Select => any_of(func, &inst.args[1..], of),
        Op::InsertElement => any_of(func, &inst.args[..2], of),
        Op::Shuffle(id) => {
            if let Some([_, scalar, lane]) = func.matches(inst.args[0], Op::InsertElement)
                && mask::splat_lane(&func[id]).is_some_and(|read| func.bits(lane) == Some(read as u128))
                && func.bits(lane) < Some(func.ty(inst.args[0]).lanes().into())
            {
                return of(scalar);
            }
            match mask::operands_read(&func[id], func.ty(inst.args[0]).lanes() as usize) {
                [true, true] => any_of(func, &inst.args, of),
                [_, second] => arg(second.into()),
            }
        }
        Op::Forward | Op::Expect | Op::ExtractElement | Op::Reduce(Reduction::Min(_) | Reduction::Max(_)) => arg(0),
        Op::LookUp => arg(0),
        Op::Reduce(op @ (Reduction::And | Reduction::Or)) => arg(0).map(|x| x.binary(op.op(), Flags::empty(), &x)),
        Op::Reduce(Reduction::Add) => Some(arg(0)?.sum(func.ty(inst.args[0]).lanes(), Unsigned, bits)),
        Op::PairwiseAdd(sign) => Some(arg(0)?.sum(func.ty(inst.args[0]).lanes() / inst.ty.lanes(), sign, bits)),
        Op::ICmp(predicate) => Some(Range::constant(1, arg(0)?.compare(predicate, &arg(1)?)?.into())),
        Op::ThreeWayCmp(_) => Some(Range::between(bits, -1, 1)),
        Op::Mul if inst.args[0] == inst.args[1] => {
            let x = arg(0)?;
            let size = x.unary(Op::Abs, Flags::empty(), bits);
            Some(x.binary(Op::Mul, inst.flags, &x).intersect(&size.binary(Op::Mul, Flags::empty(), &size)))
        }
        Op::Shr(Unsigned) if inst.ty.is_vector() => {
            let range = arg(0)?.binary(inst.op, inst.flags, &arg(1)?);
            Some(of_fields(func, value).map_or(range, |fields| fields.intersect(&range)))
        }
        Op::Fshl => {
            let count = func.bits(inst.args[2]).filter(|count| (1..bits.into()).contains(count))? as u64;
            let shifted = |x: Range, op, count| x.binary(op, Flags::empty(), &Range::constant(bits, count));
            let low = shifted(arg(1)?, Op::Shr(Unsigned), u64::from(bits) - count);
            Some(shifted(arg(0)?, Op::Shl, count).binary(Op::Or, Flags::empty(), &low))
        }
        Op::Freeze => None,
        op if op.is_lanewise() => match inst.args.len() {
            1 => Some(arg(0)?.unary(op, inst.flags, bits)),
            2 => Some(arg(0)?.binary(op, inst.flags, &arg(1)?)),
            _ => None,
        },
        _ => None,
    };
    known().unwrap_or_else(|| Range::full(bits))
}

/// The range of a value that is one of these.
fn any_of(func: &Function, values: &[Value], of: impl Operands) -> Option<Range> {
    union(values.iter().filter(|&&value| func.constant(value) != Some(&Constant::Poison)).map(|&value| of(value)))
}

/// `None` if there are no ranges, or one is unknown.
fn union(mut ranges: impl Iterator<Item = Option<Range>>) -> Option<Range> {
    ranges.next()?.and_then(|first| ranges.try_fold(first, |all, range| Some(all.union(&range?))))
}

fn of_constant(constant: &Constant, bits: u32) -> Option<Range> {
    let lane = |lane: &Constant| Some(Range::constant(bits, lane.bits()? as u64));
    let Constant::Elements(lanes) = constant else { return lane(constant) };
    union(lanes.iter().filter(|&lane| *lane != Constant::Poison).map(lane))
}

/// The range of `(x & masks) >> counts`, where each lane has a mask and a count of its own.
fn of_fields(func: &Function, shift: Value) -> Option<Range> {
    let (inst, bits) = (&func[shift], func.ty(shift).lane_bits());
    let Constant::Elements(counts) = func.constant(inst.args[1])? else { return None };
    let masks = func.constant(func.matches::<2>(inst.args[0], Op::And)?[1])?;
    let field = |(lane, count): (usize, &Constant)| masks.element(lane).bits()?.checked_shr(count.bits()? as u32);
    let possible = counts.iter().enumerate().try_fold(0, |all, lane| Some(all | field(lane)?))?;
    Some(Range::between(bits, 0, possible as i128))
}

/// From `low` up to but not including `high`, wrapping.
fn half_open(bits: u32, low: u128, high: u128) -> Range {
    let length = (high as u64).wrapping_sub(low as u64).wrapping_sub(1) & low_bits(bits);
    Range::between(bits, (low as u64).into(), i128::from(low as u64) + i128::from(length))
}

fn of_attribute(attributes: &Attributes, bits: u32) -> Option<Range> {
    attributes.range.filter(|(ty, ..)| ty.lane_bits() == bits).map(|(_, low, high)| half_open(bits, low, high))
}

fn of_metadata(func: &Function, cx: &Context, value: Value) -> Option<Range> {
    let bounds = cx.metadata.operands(cx.metadata.find(func[value].metadata, &MetadataKind::Range)?);
    let bits = func.ty(value).lane_bits();
    union(bounds.chunks_exact(2).map(|pair| Some(half_open(bits, pair[0].int()?, pair[1].int()?))))
}

/// The range of a phi that starts somewhere and then adds a constant to itself.
fn of_counter(func: &Function, phi: Value, of: impl Operands) -> Option<Range> {
    let (back, next, step) = func.matches::<2>(phi, Op::Phi)?.into_iter().enumerate().find_map(|(index, next)| {
        let [counter, step] = func.matches(next, Op::Add)?;
        if counter == phi { Some((index, next, i128::from(func.signed(step)?))) } else { None }
    })?;
    let start = of(func[phi].args[1 - back])?;
    let flags = func[next].flags;
    let mut range = Range::full(start.bits()).known(low_bits(start.trailing_zeros().min(step.trailing_zeros())), 0);
    if flags.contains(Flags::NUW) {
        range = range.clamped(Unsigned, (start.min(Unsigned), i128::MAX));
    }
    if flags.contains(Flags::NSW) {
        let bounds = if step < 0 { (i128::MIN, start.max(Signed)) } else { (start.min(Signed), i128::MAX) };
        range = range.clamped(Signed, bounds);
    }
    let range = range.tightened();
    let Some((predicate, bound)) = back_edge_test(func, phi, back, next) else { return Some(range) };
    let bound = of(bound)?;
    // Steps of one cannot pass a bound without meeting it.
    let meets = [Unsigned, Signed].into_iter().find_map(|sign| match step {
        _ if predicate != IntPredicate::Ne => None,
        1 if start.max(sign) < bound.min(sign) => Some((start.min(sign), bound.max(sign) - 1)),
        -1 if start.min(sign) > bound.max(sign) => Some((bound.min(sign) + 1, start.max(sign))),
        _ => None,
    });
    Some(match meets {
        Some((least, most)) => range.wrapping(least, most).tightened(),
        None => range.satisfying(predicate, &bound).union(&start),
    })
}

/// The comparison of `next` with a constant that holds whenever control takes the phi's edge number `back`.
fn back_edge_test(func: &Function, phi: Value, back: usize, next: Value) -> Option<(IntPredicate, Value)> {
    let header = func.block_of(phi)?;
    let latch = *func[header].preds.get(back)?;
    let [condition] = func.matches(func.terminator(latch)?, Op::Branch)?;
    let (Op::ICmp(predicate), &[tested, bound]) = (func[condition].op, func[condition].args.as_slice()) else {
        return None;
    };
    let &[then, otherwise] = func[latch].succs.as_slice() else { return None };
    let applies = tested == next && then != otherwise && func.bits(bound).is_some();
    applies.then_some((if then == header { predicate } else { predicate.inverse() }, bound))
}
