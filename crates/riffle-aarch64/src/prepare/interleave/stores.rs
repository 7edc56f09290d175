//! Stores a shuffle with `stN`, if its fields are cheaper to make than it is.
//!
//! The stored lanes are traced back through concatenations, and then through the shuffles that serve
//! nothing else. Every `N`th of them is a field, which one shuffle must be able to make. For a plain
//! interleave those are its operands; for 6 or 8 fields, or a second level of interleaves, they are zips.

use riffle_ir::{Builder, Constant, Function, Op, Type, Value, mask};
use smallvec::SmallVec;

use super::{Group, Pass, permute_price, register_lanes};
use crate::shuffle::{PERMUTE, Price};

/// The concatenations and subvectors that a lane is traced through at a time.
const MAX_DEPTH: usize = 6;
/// The levels of interleaves that one `stN` may stand for.
const MAX_LEVELS: usize = 2;

/// A lane of a vector, unless it is poison.
type Lane = Option<(Value, usize)>;

enum Field {
    Constant(Constant),
    Shuffle([Value; 2], mask::Lanes),
}

/// The lane that `lane` is a copy of, if it belongs to a shuffle.
fn behind(func: &Function, (vector, index): (Value, usize)) -> Option<Lane> {
    let (a, b, mask) = func.shuffle(vector)?;
    let len = func.ty(a).lanes() as usize;
    Some(usize::try_from(mask[index]).ok().map(|read| (func.resolve([a, b][read / len]), read % len)))
}

/// Moves the lanes of the shuffles that `opens` accepts one step back. Returns those shuffles.
fn trace(func: &Function, lanes: &mut [Lane], opens: impl Fn(Value, &[i32]) -> bool) -> SmallVec<[Value; 8]> {
    let (mut opened, mut closed) = (SmallVec::<[Value; 8]>::new(), SmallVec::<[Value; 8]>::new());
    for lane in lanes {
        let Some((vector, index)) = lane.filter(|(vector, _)| !closed.contains(vector)) else { continue };
        if !opened.contains(&vector) {
            let is_open = func.shuffle(vector).is_some_and(|(.., mask)| opens(vector, mask));
            if is_open { opened.push(vector) } else { closed.push(vector) }
        }
        if opened.contains(&vector) {
            *lane = behind(func, (vector, index)).unwrap_or(*lane);
        }
    }
    opened
}

fn is_concatenation(mask: &[i32]) -> bool {
    mask.windows(2).filter(|pair| pair[0] >= 0 && pair[1] >= 0 && pair[1] != pair[0] + 1).count() <= 1 && mask.len() > 2
}

/// The price of a shuffle in registers. An interleave of 4, 8 or 16 fields is a butterfly network.
fn interleave_price(mask: &[i32], source: Type) -> Price {
    let is_interleave =
        |stages: &u32| mask::interleave_starts(mask, 1 << stages, 2 * source.lanes() as usize).is_some();
    let network = (2..=4)
        .find(is_interleave)
        .map(|stages| stages * mask.len().div_ceil(register_lanes(source)) as Price * PERMUTE);
    permute_price(mask, source).min(network.unwrap_or(Price::MAX))
}

impl Field {
    fn of(func: &Function, lanes: impl Iterator<Item = Lane> + Clone) -> Option<Field> {
        let element = |lane: Lane| {
            lane.map_or(Some(Constant::Poison), |(vector, index)| Some(func.constant(vector)?.element(index)))
        };
        if let Some(elements) = lanes.clone().map(element).collect() {
            return Some(Field::Constant(Constant::vector(elements)));
        }
        let (a, _) = lanes.clone().flatten().next()?;
        let b = lanes.clone().flatten().map(|(vector, _)| vector).find(|&vector| vector != a).unwrap_or(a);
        let read = |(vector, index): (Value, usize)| {
            [a, b]
                .iter()
                .position(|&operand| operand == vector)
                .map(|operand| (operand * func.ty(a).lanes() as usize + index) as i32)
        };
        let mask = lanes.map(|lane| lane.map_or(Some(mask::POISON), read)).collect::<Option<_>>()?;
        (func.ty(a) == func.ty(b)).then_some(Field::Shuffle([a, b], mask))
    }

    fn price(&self, func: &Function) -> Price {
        if let Field::Shuffle([a, _], mask) = self { permute_price(mask, func.ty(*a)) } else { 0 }
    }
}

impl Pass<'_> {
    pub(super) fn rewrite_store(&self, builder: &mut Builder, store: Value) -> Option<()> {
        let func = &*builder.func;
        if !matches!(func[store].op, Op::Store(_)) || !func[store].is_plain_access() {
            return None;
        }
        let stored = func[store].args[0];
        let is_cast = func[stored].op == Op::Bitcast && self.uses.only(stored).is_some();
        let value = if is_cast { func[stored].args[0] } else { stored };
        let (.., mask) = func.shuffle(value)?;
        if self.uses.only(value).is_none() || is_concatenation(mask) {
            return None;
        }
        let (group, fields) = self.best_fields(func, value)?;

        let (lane, ty) = (func.ty(value).lane(), func.ty(value).vector(group.records as u32));
        let build = |field: Field| match field {
            Field::Constant(constant) => builder.func.intern(ty, constant),
            Field::Shuffle([a, _], mask) if mask::is_identity(&mask, builder.ty(a).lanes() as usize) => a,
            Field::Shuffle([a, b], mask) => builder.shuffle(a, b, &mask),
        };
        let fields: SmallVec<[Value; 4]> = fields.into_iter().map(build).collect();
        for (first, ty) in group.chunks(lane) {
            let mask = mask::sequence(first, ty.lanes() as usize);
            let chunk: SmallVec<[Value; 4]> = fields.iter().map(|&field| builder.permute(field, &mask)).collect();
            self.access(builder, store, group.fields, (first, ty), &chunk);
        }
        [stored, value, store].into_iter().for_each(|old| builder.func.remove(old));
        Some(())
    }

    fn best_fields(&self, func: &Function, value: Value) -> Option<(Group, Vec<Field>)> {
        let ty = func.ty(value);
        let mut lanes: Vec<Lane> = (0..ty.lanes() as usize).map(|lane| Some((value, lane))).collect();
        let price = |&shuffle: &Value| {
            let dies = if self.uses.only(shuffle).is_some() { func.shuffle(shuffle) } else { None };
            dies.map_or(0, |(a, _, mask)| interleave_price(mask, func.ty(a)))
        };
        let (mut plain, mut best) = (0, None::<(Price, Group, Vec<Field>)>);
        for _ in 0..MAX_LEVELS {
            let opened = trace(func, &mut lanes, |shuffle, mask| {
                self.uses.only(shuffle).is_some() && mask::splat_lane(mask).is_none()
            });
            if opened.is_empty() {
                break;
            }
            plain += opened.iter().map(price).sum::<Price>();
            for _ in 0..MAX_DEPTH {
                plain += trace(func, &mut lanes, |_, mask| is_concatenation(mask)).iter().map(price).sum::<Price>();
            }
            for count in (2..=4).filter(|count| lanes.len().is_multiple_of(*count) && has_records(&lanes, *count)) {
                let Some(group) = Group::new(count, lanes.len() / count, ty.lane()) else { continue };
                let field = |index| Field::of(func, lanes.iter().copied().skip(index).step_by(count));
                let Some::<Vec<_>>(fields) = (0..count).map(field).collect() else { continue };
                let making: Price = fields.iter().map(|field| field.price(func)).sum();
                // Only fields that are there already are sure to do as well as their price says.
                let total = group.surcharge(self.prices().structure_store, ty.lane())
                    + making
                    + if making > 0 { PERMUTE } else { 0 };
                if let Some(gain) =
                    plain.checked_sub(total).filter(|&gain| plain > 0 && best.as_ref().is_none_or(|best| gain > best.0))
                {
                    best = Some((gain, group, fields));
                }
            }
        }
        best.map(|(_, group, fields)| (group, fields))
    }
}

/// A quick test: whether some lane is followed by its neighbour one record later, or two.
fn has_records(lanes: &[Lane], fields: usize) -> bool {
    let steps = |distance: usize| {
        let is_neighbour =
            |(&a, &b): (&Lane, &Lane)| a.zip(b).is_some_and(|(a, b)| a.0 == b.0 && a.1.abs_diff(b.1) == 1);
        lanes.iter().zip(lanes.iter().skip(distance)).any(is_neighbour)
    };
    steps(fields) || steps(2 * fields)
}
