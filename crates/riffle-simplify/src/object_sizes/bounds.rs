//! Constant answers: bounds on the bytes before and after each pointer. A choice of objects takes the loosest.
//! A pointer that a loop steps, or whose offset is not a choice of constants, has none.

use riffle_ir::Sign::{Signed, Unsigned};
use riffle_ir::{Function, Op, Sign, Value};
use rustc_hash::FxHashMap;

use super::Bound;
use super::sources::{Graph, Source};

/// How many values are looked at to bound one integer.
const MAX_CHOICES: usize = 32;

/// Either may be negative, for a pointer outside its object.
#[derive(Clone, Copy)]
struct Room {
    before: i128,
    after: i128,
}

impl Bound {
    fn looser(self, a: i128, b: i128) -> i128 {
        if self == Bound::Upper { a.max(b) } else { a.min(b) }
    }
}

pub(super) fn answer(func: &mut Function, graph: &Graph, questions: &[Value]) {
    let [upper, lower] = [Bound::Upper, Bound::Lower].map(|bound| {
        let mut rooms = FxHashMap::default();
        for pointer in &graph.order {
            if let Some(room) = room_of(func, &rooms, &graph.sources[pointer], bound) {
                rooms.insert(*pointer, room);
            }
        }
        rooms
    });
    for &question in questions {
        let (bound, ty) = (Bound::of(func, question), func.ty(question));
        let room = if bound == Bound::Upper { &upper } else { &lower }.get(&func[question].args[0]);
        let bytes = match room {
            Some(room) if room.before < 0 || room.after < 0 => 0,
            Some(room) if room.after as u128 <= ty.lane_mask() => room.after,
            _ => bound.unknown(),
        };
        let bytes = func.int(ty, bytes);
        func.replace(question, bytes);
    }
}

fn room_of(func: &Function, rooms: &FxHashMap<Value, Room>, source: &Source, bound: Bound) -> Option<Room> {
    match *source {
        Source::Object { ref factors, offset } => {
            let size = factors.iter().try_fold(1i128, |size, &factor| {
                let (least, most) = extremes(func, factor, Unsigned)?;
                size.checked_mul(bound.looser(least, most))
            })?;
            Some(Room { before: offset.into(), after: size.checked_sub(offset.into())? })
        }
        Source::Step { base, index, scale } => {
            let (room, (least, most)) = (rooms.get(&base)?, extremes(func, index, Signed)?);
            // An address wraps, so a distance that does not fit says nothing.
            let [least, most] =
                [least, most].map(|index| i64::try_from(index * i128::from(scale)).ok().map(i128::from));
            let (least, most) = (least?, most?);
            let after = room.after.checked_add(bound.looser(-least, -most))?;
            Some(Room { before: room.before + bound.looser(least, most), after })
        }
        Source::Same(other) => rooms.get(&other).copied(),
        Source::Choice(ref inputs) => inputs[1..].iter().try_fold(*rooms.get(&inputs[0])?, |all, input| {
            let own = rooms.get(input)?;
            Some(Room { before: bound.looser(all.before, own.before), after: bound.looser(all.after, own.after) })
        }),
        Source::Unknown => None,
    }
}

/// The least and the greatest value of an integer that is a choice of constants.
fn extremes(func: &Function, number: Value, sign: Sign) -> Option<(i128, i128)> {
    let (mut pending, mut found) = (vec![(number, sign)], Vec::new());
    for _ in 0..MAX_CHOICES {
        let Some((value, sign)) = pending.pop() else {
            return found.iter().copied().min().zip(found.iter().copied().max());
        };
        let inst = &func[value];
        match inst.op {
            Op::Select => pending.extend(inst.args[1..].iter().map(|&arm| (arm, sign))),
            Op::Phi if inst.args.len() < MAX_CHOICES => pending.extend(inst.args.iter().map(|&input| (input, sign))),
            Op::Ext(own) if own == sign || own == Unsigned => pending.push((inst.args[0], own)),
            Op::ICmp(_) | Op::FCmp(_) => found.extend([0, if sign == Signed { -1 } else { 1 }]),
            _ if sign == Signed => found.push(func.signed(value)?.into()),
            _ => found.push(func.bits(value)? as i128),
        }
    }
    None
}
