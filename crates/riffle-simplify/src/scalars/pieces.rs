//! Takes values apart and puts them together by their bytes in little-endian memory.

use riffle_ir::Sign::Unsigned;
use riffle_ir::{Builder, Op, Type, Value, build, mask};

/// The same bytes as another type of that size.
pub(super) fn convert(b: &mut Builder, mut value: Value, ty: Type) -> Value {
    let from = b.ty(value);
    if from == ty {
        return value;
    }
    if from.is_ptr() {
        value = b.push(Op::PtrToInt, from.with_int(64), &[value]);
    }
    if from.bits() != ty.bits() {
        value = b.bitcast(value, Type::int(from.bits()));
        value = b.resize(value, ty.bits(), Unsigned);
    }
    value = b.bitcast(value, if ty.is_ptr() { ty.with_int(64) } else { ty });
    if ty.is_ptr() { b.push(Op::IntToPtr, ty, &[value]) } else { value }
}

/// A type for some bytes whose meaning is unknown.
pub(super) fn raw_type(bytes: u32) -> Type {
    if bytes <= 16 { Type::int(8 * bytes) } else { Type::I8.vector(bytes) }
}

/// The vector as which `whole` has a `part` at `offset` in whole lanes.
fn lanes_for(whole: Type, offset: u32, part: Type) -> Option<Type> {
    let fits = |lane: &Type| {
        lane.bits().is_multiple_of(8)
            && lane.bytes().is_power_of_two()
            && lane.bytes() <= 8
            && [whole.bytes(), offset, part.bytes()].iter().all(|bytes| bytes.is_multiple_of(lane.bytes()))
    };
    let lane = [part.lane(), whole.lane(), Type::I8].into_iter().find(fits)?;
    whole.is_vector().then(|| lane.vector(whole.bytes() / lane.bytes()))
}

pub(super) fn extract(b: &mut Builder, whole: Value, offset: u32, ty: Type) -> Value {
    let size = b.ty(whole).bytes();
    let part = if size == ty.bytes() {
        whole
    } else if let Some(vector) = lanes_for(b.ty(whole), offset, ty) {
        let (lanes, width) = (convert(b, whole, vector), vector.lane().bytes());
        match ty.bytes() / width {
            1 => b.extract(lanes, offset / width),
            count => b.permute(lanes, &mask::sequence((offset / width) as usize, count as usize)),
        }
    } else {
        let bits = convert(b, whole, Type::int(8 * size));
        let lowered = b.binary_int(Op::Shr(Unsigned), bits, (8 * offset).into());
        b.resize(lowered, 8 * ty.bytes(), Unsigned)
    };
    convert(b, part, ty)
}

/// As [`insert`], for a store. Poison in one byte of memory does not spread to the next, as it would in one lane.
pub(super) fn overwrite(b: &mut Builder, whole: Value, offset: u32, part: Value) -> Value {
    let ty = b.ty(whole);
    let keeps_lanes = lanes_for(ty, offset, b.ty(part)).is_some_and(|vector| vector.lanes() == ty.lanes());
    let [whole, part] = [whole, part].map(|value| if keeps_lanes { value } else { b.unary(Op::Freeze, value) });
    insert(b, whole, offset, part)
}

pub(super) fn insert(b: &mut Builder, whole: Value, offset: u32, part: Value) -> Value {
    let (ty, size) = (b.ty(whole), b.ty(part).bytes());
    let joined = if let Some(vector) = lanes_for(ty, offset, b.ty(part)) {
        let (lanes, lane) = (convert(b, whole, vector), vector.lane());
        let (first, count, total) =
            ((offset / lane.bytes()) as i32, (size / lane.bytes()) as i32, vector.lanes() as i32);
        if count == 1 {
            let scalar = convert(b, part, lane);
            b.insert_lane(lanes, scalar, first as u32)
        } else {
            let short = convert(b, part, lane.vector(count as u32));
            let long = b.permute(
                short,
                &(0..total).map(|lane| if lane < count { lane } else { mask::POISON }).collect::<Vec<_>>(),
            );
            let source = |lane: i32| if (first..first + count).contains(&lane) { total + lane - first } else { lane };
            b.shuffle(lanes, long, &(0..total).map(source).collect::<Vec<_>>())
        }
    } else {
        let bits = 8 * ty.bytes();
        let [ones, narrow] = [b.int(Type::int(8 * size), -1), convert(b, part, Type::int(8 * size))];
        let [field, placed] =
            [ones, narrow].map(|low| build!(b, Shl({ b.resize(low, bits, Unsigned) }, { 8 * offset })));
        build!(b, Or(And({ convert(b, whole, Type::int(bits)) }, Xor(field, { -1 })), placed))
    };
    convert(b, joined, ty)
}
