//! Chooses the extensions that become part of the shuffle in front of them.
//!
//! `vpshufb`, masks and shifts put zeros above a lane as they move it. The shuffles of each vector are planned both ways,
//! and the cheaper wins. An extension that a widening multiply or sum will absorb is free already, and stays.

use riffle_codegen::prepare::extends::{self, Extend};
use riffle_codegen::shuffle::split;
use riffle_ir::analysis::Uses;
use riffle_ir::{Function, Op, Sign, Value, mask};

use crate::cpu::Cpu;
use crate::isa::Class;
use crate::shuffle::{self, Byte, ByteMap, Price, Prices};

/// The most users of a vector whose shuffles are weighed.
const MAX_USERS: usize = 16;

/// Returns whether the function changed.
pub(super) fn run(func: &mut Function, cpu: Cpu) -> bool {
    let source = |value: Value| match func[value].op {
        Op::Ext(_) => func.shuffle(func[value].args[0]).filter(|(.., mask)| mask::splat_lane(mask).is_none()),
        _ => None,
    };
    let mut sources: Vec<Value> = func.insts().filter_map(source).map(|(source, ..)| source).collect();
    if sources.is_empty() {
        return false;
    }
    sources.sort_unstable();
    sources.dedup();
    let (uses, prices) = (Uses::new(func), Prices::of(cpu, true));
    let mut chosen: Vec<Value> =
        sources.into_iter().flat_map(|source| worth_folding(func, &uses, source, prices)).collect();
    chosen.sort_unstable();
    extends::fold(func, &chosen);
    !chosen.is_empty()
}

fn is_absorbed(func: &Function, uses: &Uses, extend: Value) -> bool {
    let is_extension = |&arg: &Value| matches!(func[arg].op, Op::Ext(_));
    uses.of(extend).iter().any(|&user| match func[user].op {
        Op::Mul | Op::PartialAdd | Op::PairwiseAdd(_) | Op::Reduce(_) => true,
        Op::Add => func[user].args.iter().all(is_extension),
        _ => false,
    })
}

fn worth_folding(func: &Function, uses: &Uses, source: Value, prices: &Prices) -> Vec<Value> {
    let (ty, users) = (func.ty(source), uses.of(source));
    let (mut extends, mut goals, mut prices_after) = (Vec::new(), [Vec::new(), Vec::new()], [0; 2]);
    for &user in users.iter().take(MAX_USERS) {
        let Some((a, b, mask)) = func.shuffle(user).filter(|&(a, b, _)| a == source && b != source) else { continue };
        let extend = uses.only(user).and_then(|extend| Some((extend, Extend::of(func, uses, extend)?)));
        // No instruction shifts the sign into a lane of 64 bits.
        let extend = extend.filter(|&(extend, Extend { sign, .. })| {
            (sign == Sign::Unsigned || func.ty(extend).lane_bits() < 64) && !is_absorbed(func, uses, extend)
        });
        if !riffle_codegen::prepare::vectors::is_packed(ty) || mask::operands_read(mask, ty.lanes() as usize)[1] {
            continue;
        }
        let plain = split(func, [a, b], mask, ty.lane_bits(), ty.lane_bits());
        goals[0].extend_from_slice(&plain);
        let Some((extend, Extend { sign, ratio, .. })) = extend else {
            goals[1].extend_from_slice(&plain);
            continue;
        };
        let wide = split(func, [a, b], mask, ty.lane_bits(), func.ty(extend).lane_bits());
        let (size, parts) = (ty.lane().bytes() as usize, wide.len() as Price);
        goals[1].extend(wide.iter().map(|goal| extended(goal, size, ratio * size, sign)));
        prices_after[0] += parts * prices.class(if ratio == 2 { Class::Shuffle } else { Class::Widen }, true);
        prices_after[1] += if sign == Sign::Signed { parts * prices.class(Class::VectorShift, true) } else { 0 };
        extends.push(extend);
    }
    let in_memory = matches!(func[source].op, Op::Load(_)).then_some(ty.bytes() as usize);
    let price = |way: usize| shuffle::plan(&goals[way], in_memory, prices).price + prices_after[way];
    if !extends.is_empty() && users.len() <= MAX_USERS && price(1) < price(0) { extends } else { Vec::new() }
}

/// A goal whose lanes of `size` bytes lie `stride` apart, with zeros above them, or raised to take their sign from there.
fn extended(goal: &ByteMap, size: usize, stride: usize, sign: Sign) -> ByteMap {
    ByteMap::from_fn(|at| match (sign, at % stride) {
        (Sign::Unsigned, within) if within >= size && goal.0[at - within] != Byte::ANY => Byte::ZERO,
        (Sign::Unsigned, _) => goal.0[at],
        (Sign::Signed, within) if within >= stride - size => goal.0[at - (stride - size)],
        (Sign::Signed, _) => Byte::ANY,
    })
}
