//! Every test runs its function in the interpreter before and after the pass.

use std::sync::Arc;

use riffle_interp::{Datum, Machine, Options};
use riffle_ir::{Align, Constant, Context, Global, GlobalKind, IntPredicate, Reduction, Sign, Signature};

use super::*;

const VECTOR: Type = Type::I16.vector(8);

/// Combines the body that `make` builds from two vectors, and returns the shuffles, inserts and extracts left.
fn moves_left(make: impl FnOnce(&mut Builder, Value, Value) -> Value) -> usize {
    let mut cx = Context::default();
    let signature = Arc::new(Signature::new(Type::VOID, [VECTOR, VECTOR, Type::PTR]));
    let symbol = cx.declare(Global::new("f", GlobalKind::Function { signature: signature.clone(), defined: true }));
    let mut before = Function::new(symbol, signature);
    let (params, entry) = (before.params.clone(), before.entry());
    let builder = &mut Builder::new(&mut before, entry);
    let result = make(builder, params[0], params[1]);
    builder.store(result, params[2], Align::BYTE);
    builder.ret(None);
    before.remove_dead_code(&cx);
    let mut after = before.clone();
    run(&mut after, 128);

    let ty = before.ty(result);
    let [expected, actual] = [&before, &after].map(|func| {
        let mut machine = Machine::with_functions(&cx, [func], Options::default()).unwrap();
        let address = machine.buffer(&[0; 512], Align::BYTE).unwrap();
        let lanes = |start: u128| Datum::of(VECTOR, (start..start + 8).map(|lane| lane * 0x1357));
        machine.run(func, &[lanes(1), lanes(9), Datum::scalar(u128::from(address))]).unwrap();
        machine.load(ty, address).unwrap()
    });
    assert!(actual.refines(&expected, ty, &cx.types), "{before:?}\nbecame\n{after:?}");
    after
        .insts()
        .filter(|&value| matches!(after[value].op, Op::Shuffle(_) | Op::InsertElement | Op::ExtractElement))
        .count()
}

#[test]
fn shuffles_of_shuffles_merge() {
    let left = moves_left(|builder, a, b| {
        let zipped = builder.shuffle(a, b, &mask::interleave(2, 8)[..8]);
        builder.permute(zipped, &mask::reverse(8))
    });
    assert_eq!(left, 1);
}

#[test]
fn a_vector_built_from_truncated_extracts_is_a_shuffle() {
    let left = moves_left(|builder, a, b| {
        let start = builder.func.poison(Type::I8.vector(4));
        [(a, 3), (b, 0), (a, 7), (b, 5)].into_iter().zip(0..).fold(start, |built, ((source, lane), at)| {
            let wide = builder.extract(source, lane);
            let narrow = builder.resize(wide, 8, Sign::Unsigned);
            builder.insert_lane(built, narrow, at)
        })
    });
    assert_eq!(left, 1);
}

#[test]
fn reverses_cancel_across_a_shared_operation() {
    let left = moves_left(|builder, a, b| {
        let [a, b] = [a, b].map(|vector| builder.permute(vector, &mask::reverse(8)));
        let difference = builder.binary(Op::Sub, a, b);
        let is_small = builder.icmp_int(IntPredicate::Lt(Sign::Signed), difference, 9);
        let chosen = builder.select(is_small, difference, a);
        builder.permute(chosen, &mask::reverse(8))
    });
    assert_eq!(left, 0);
}

#[test]
fn equal_work_on_every_field_needs_no_de_interleave() {
    let left = moves_left(|builder, a, _| {
        let fields = [0, 1, 2, 3].map(|field| {
            let lanes = builder.permute(a, &mask::strided(field, 4, 2));
            builder.binary_int(Op::Mul, lanes, 3 + field as i128)
        });
        let all = builder.concat(&fields);
        builder.permute(all, &mask::interleave(4, 2))
    });
    assert_eq!(left, 0);
}

#[test]
fn a_store_reverses_once_and_a_reduction_never() {
    let product = |builder: &mut Builder, a, b| {
        let [a, b] = [a, b].map(|vector| builder.permute(vector, &mask::reverse(8)));
        builder.binary(Op::Mul, a, b)
    };
    assert_eq!(moves_left(product), 1);
    let left = moves_left(|builder, a, b| {
        let product = product(builder, a, b);
        builder.push(Op::Reduce(Reduction::Add), Type::I16, &[product])
    });
    assert_eq!(left, 0);
}

#[test]
fn random_lane_traffic_keeps_its_meaning() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        moves_left(|builder, a, b| {
            let constant = Constant::vector((0..8).map(|lane| Constant::Bits(lane % 3)).collect());
            let mut values = vec![a, b, builder.func.intern(VECTOR, constant)];
            for _ in 0..random.usize(2..12) {
                let x = values[values.len() - 1 - random.usize(..3)];
                let like: Vec<_> = values.iter().copied().filter(|&y| builder.ty(y) == builder.ty(x)).collect();
                let (y, lanes) = (like[random.usize(..like.len())], builder.ty(x).lanes());
                values.push(match random.u32(..8) {
                    0 => builder.permute(x, &mask::reverse(lanes as usize)),
                    1 | 2 => {
                        let len = random.usize(1..12);
                        builder.shuffle(x, y, &(0..len).map(|_| random.i32(-1..2 * lanes as i32)).collect::<Vec<_>>())
                    }
                    3 => {
                        let scalar = builder.extract(y, random.u32(..lanes));
                        let scalar = if random.bool() { scalar } else { builder.binary_int(Op::Add, scalar, 1) };
                        if random.bool() {
                            builder.insert_lane(x, scalar, random.u32(..lanes))
                        } else {
                            builder.splat(scalar, lanes)
                        }
                    }
                    4 => builder.resize(x, 8 << random.u32(..3), Sign::Signed),
                    5 => builder.push_flagged(Op::Add, builder.ty(x), &[x, y], Flags::NUW),
                    _ => builder.binary(Op::Add, x, y),
                });
            }
            values[values.len() - 1]
        });
    }
}
