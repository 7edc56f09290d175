//! Constants seen as little-endian bits: bitcasts, and loads from a global's initializer.

use crate::{Aggregate, Constant, Type, Types};

/// Whether a scalar constant may take another type of its width. An address is never a float.
fn may_become(constant: &Constant, ty: Type) -> bool {
    !ty.is_float() || constant.bits().is_some() || constant.is_undefined()
}

pub(super) fn bitcast(constant: &Constant, from: Type, to: Type) -> Option<Constant> {
    if constant.is_undefined() || *constant == Constant::ZERO || !from.is_vector() && !to.is_vector() {
        return may_become(constant, to).then(|| constant.clone());
    }
    let (source_bits, lane_bits) = (from.lane_bits(), to.lane_bits());
    if source_bits > 128 || lane_bits > 128 {
        return None;
    }
    let lane = |index: u32| {
        let (mut bits, mut filled, mut all_poison) = (0, 0, true);
        while filled < lane_bits {
            let position = index * lane_bits + filled;
            let source = constant.element((position / source_bits) as usize);
            all_poison &= source == Constant::Poison;
            let known = if source.is_undefined() { 0 } else { source.bits()? };
            bits |= known >> (position % source_bits) << filled;
            filled += source_bits - position % source_bits;
        }
        Some(if all_poison { Constant::Poison } else { Constant::Bits(bits & to.lane_mask()) })
    };
    if to.is_vector() { (0..to.lanes()).map(lane).collect::<Option<_>>().map(Constant::vector) } else { lane(0) }
}

/// What a load of the scalar or vector `ty` finds `offset` bytes into `contents`, which has the type `whole`.
pub fn read(types: &Types, whole: Type, contents: &Constant, offset: u64, ty: Type) -> Option<Constant> {
    if ty.is_aggregate() || offset.checked_add(ty.bytes().into())? > types.size(whole) {
        return None;
    }
    let scalar = |offset: u64| {
        let (leaf_ty, leaf, within) = leaf_at(types, whole, contents, offset)?;
        if within == 0 && leaf_ty.bits() == ty.lane_bits() && leaf.is_portable() {
            return may_become(&leaf, ty).then_some(leaf);
        }
        if !ty.lane_bits().is_multiple_of(8) || ty.lane_bits() > 128 {
            return None;
        }
        let mut bytes = (0..u64::from(ty.lane().bytes())).rev();
        let bits = bytes.try_fold(0, |bits: u128, byte| {
            let (_, leaf, within) = leaf_at(types, whole, contents, offset + byte)?;
            let known = if leaf.is_undefined() { 0 } else { leaf.bits()? };
            Some(bits << 8 | known.unbounded_shr(8 * within.min(16) as u32) & 0xff)
        });
        bits.map(Constant::Bits)
    };
    if !ty.is_vector() {
        return scalar(offset);
    }
    let stride = ty.lane_bits().is_multiple_of(8).then_some(u64::from(ty.lane().bytes()))?;
    (0..u64::from(ty.lanes())).map(|lane| scalar(offset + lane * stride)).collect::<Option<_>>().map(Constant::vector)
}

/// The scalar at or before `offset`, and how far into it that is. Padding reads as zero.
fn leaf_at(types: &Types, mut ty: Type, contents: &Constant, mut offset: u64) -> Option<(Type, Constant, u64)> {
    let mut constant = contents.clone();
    while let Some(aggregate) = types.aggregate(ty) {
        let index = match aggregate {
            Aggregate::Array { element, .. } => offset.checked_div(types.size(*element))?,
            Aggregate::Struct { fields, .. } => {
                let starts_by_then = |&index: &u64| types.member(ty, index).is_some_and(|(_, start)| start <= offset);
                (0..fields.len() as u64).take_while(starts_by_then).last()?
            }
        };
        let (member, start) = types.member(ty, index)?;
        (ty, constant, offset) = (member, constant.element(index as usize), offset - start);
        if offset >= types.store_size(ty) {
            return Some((Type::I8, Constant::ZERO, 0));
        }
    }
    if !ty.is_vector() {
        return Some((ty, constant, offset));
    }
    let stride = ty.lane_bits().is_multiple_of(8).then_some(u64::from(ty.lane().bytes()))?;
    Some((ty.lane(), constant.element((offset / stride) as usize), offset % stride))
}
