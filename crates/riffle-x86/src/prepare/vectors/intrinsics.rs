//! Intrinsics become operations of the IR where those say the same and may then fold: shifts and permutes by constants,
//! and the one that has no row in the table.

use riffle_codegen::prepare::vectors::foreign::intrinsic_name;
use riffle_codegen::prepare::vectors::is_packed;
use riffle_codegen::prepare::{Expander, Rule};
use riffle_ir::Sign::{Signed, Unsigned};
use riffle_ir::{Align, Function, Inst, IntPredicate, Op, Type, Value, mask};
use smallvec::SmallVec;

use crate::lower::vector::intrinsic_stem;

fn stem<'f>(func: &'f Function, inst: &Inst) -> &'f str {
    intrinsic_name(func, inst).and_then(intrinsic_stem).unwrap_or_default()
}

pub(super) fn rule(func: &Function, inst: &Inst) -> Option<Rule> {
    let types: SmallVec<[Type; 4]> = inst.args.iter().map(|&arg| func.ty(arg)).collect();
    match (stem(func, inst), &types[..]) {
        ("maskmov.dqu", &[bytes, mask, Type::PTR]) if bytes == Type::I8.vector(16) && mask == bytes => {
            Some(store_bytes)
        }
        (_, &[first, _]) if first != inst.ty || !is_packed(first) || !matches!(first.bits(), 128 | 256) => None,
        (_, [_, _]) if constant_shift(func, inst).is_some() => Some(shift),
        (_, [_, _]) => permutation(func, inst).map(|_| permute as Rule),
        _ => None,
    }
}

fn constant_shift(func: &Function, inst: &Inst) -> Option<(Op, u128)> {
    let (kind, form) = stem(func, inst).split_at_checked(4)?;
    let op = match kind {
        "psll" => Op::Shl,
        "psrl" => Op::Shr(Unsigned),
        "psra" => Op::Shr(Signed),
        _ => return None,
    };
    let (counts, ty) = (func.constant(inst.args[1])?, func.ty(inst.args[1]));
    let low_word = |lane: u32| Some(counts.element(lane as usize).bits()? << (lane * ty.lane_bits()));
    let count = if form.starts_with('.') { (0..64 / ty.lane_bits().max(1)).map(low_word).sum() } else { counts.bits() };
    inst.ty.is_int().then_some((op, count?))
}

fn shift(x: &mut Expander, inst: &Inst) -> Value {
    match constant_shift(x.func, inst) {
        Some((op, count)) if count <= inst.ty.top_bit() || op == Op::Shr(Signed) => {
            x.binary_int(op, inst.args[0], count.min(inst.ty.top_bit()) as i128)
        }
        _ => x.int(inst.ty, 0),
    }
}

/// The mask of a shuffle of the first operand and zeros.
fn permutation(func: &Function, inst: &Inst) -> Option<mask::Lanes> {
    let (indices, lanes) = (func.constant(inst.args[1])?, inst.ty.lanes() as i32);
    let (stem, half) = (stem(func, inst), 128 / inst.ty.lane_bits() as i32);
    let source = |lane: i32| {
        let element = indices.element(lane as usize);
        let (index, base) =
            (if element.is_undefined() { 0 } else { i32::from(element.bits()? as u8) }, lane - lane % half);
        match stem {
            "pshuf.b" | "vpermilvar.ps" | "vpermilvar.pd" | "permd" | "permps" if element.is_undefined() => {
                Some(mask::POISON)
            }
            "pshuf.b" if index >= 0x80 => Some(lanes),
            "pshuf.b" | "vpermilvar.ps" => Some(base + index % half),
            "vpermilvar.pd" => Some(base + index / 2 % half),
            "permd" | "permps" => Some(index % lanes),
            _ => None,
        }
    };
    (0..lanes).map(source).collect()
}

fn permute(x: &mut Expander, inst: &Inst) -> Value {
    let (mask, zeros) = (permutation(x.func, inst).unwrap_or_default(), x.int(inst.ty, 0));
    x.shuffle(inst.args[0], zeros, &mask)
}

fn store_bytes(x: &mut Expander, inst: &Inst) -> Value {
    let mask = x.icmp_int(IntPredicate::Lt(Signed), inst.args[1], 0);
    x.push(Op::MaskedStore(Align::BYTE), Type::VOID, &[inst.args[0], inst.args[2], mask])
}
