//! Holds the range analysis to the interpreter: at three bits, for every pair of intervals, and at 64 near the limits.

use std::sync::Arc;

use riffle_interp::{Datum, Machine, Options};
use riffle_ir::Sign::{Signed, Unsigned};
use riffle_ir::analysis::ranges::{Range, Ranges};
use riffle_ir::{Builder, Context, Flags, Function, Global, GlobalKind, IntPredicate, Op, Signature, Type};

/// The result of `op` for each pair of these numbers; `None` for poison and for undefined behaviour.
fn table(op: Op, flags: Flags, [from, to]: [u32; 2], numbers: &[u64], operands: usize) -> Vec<Vec<Option<u64>>> {
    let (from, to, mut cx) = (Type::int(from), Type::int(to), Context::default());
    let signature = Arc::new(Signature::new(to, [from, from]));
    let symbol = cx.declare(Global::new("f", GlobalKind::Function { signature: signature.clone(), defined: true }));
    let mut func = Function::new(symbol, signature);
    let (params, entry) = (func.params.clone(), func.entry());
    let mut b = Builder::new(&mut func, entry);
    let result = b.push_flagged(op, to, &params[..operands], flags);
    b.ret(Some(result));
    let mut machine = Machine::with_functions(&cx, [], Options::default()).unwrap();
    let mut run = |a, b| Some(machine.run(&func, &[Datum::scalar(a), Datum::scalar(b)]).ok()?.bits(0)? as u64);
    numbers.iter().map(|&a| numbers.iter().map(|&b| run(a, b)).collect()).collect()
}

fn check_width(bits: u32, numbers: &[u64]) {
    // Each run of the numbers, which wraps round, as an interval; and each pair of them, which has known bits.
    let count = numbers.len();
    let point = |index: usize| Range::constant(bits, numbers[index % count]);
    let runs = (0..count).flat_map(|start| {
        [1, 2, 3, 5, count]
            .map(|length| (start + 1..start + length).fold(point(start), |all, index| all.union(&point(index))))
    });
    let ranges: Vec<Range> = runs.chain((0..count).map(|start| point(start).union(&point(start + 2)))).collect();
    let members: Vec<Vec<usize>> =
        ranges.iter().map(|range| (0..count).filter(|&index| range.contains(numbers[index])).collect()).collect();
    let check = |op: Op, flags: Flags, to: u32, operands: usize, holds: &dyn Fn(&Range, &Range) -> Range| {
        let results = table(op, flags, [bits, to], numbers, operands);
        for (a, xs) in ranges.iter().zip(&members) {
            for (b, ys) in ranges.iter().zip(&members).take(if operands == 1 { 1 } else { usize::MAX }) {
                let range = holds(a, b);
                for result in xs.iter().flat_map(|&x| ys.iter().filter_map(|&y| results[x][y]).collect::<Vec<_>>()) {
                    assert!(range.contains(result), "{op:?} {flags:?} of {a:?} and {b:?} may be {result}: {range:?}");
                }
            }
        }
    };
    let signed: [fn(_) -> Op; 13] = [
        Op::Shr,
        Op::RoundingShr,
        Op::Div,
        Op::Rem,
        Op::Min,
        Op::Max,
        Op::AddSat,
        Op::SubSat,
        Op::AbsDiff,
        Op::HalvingAdd,
        Op::RoundingHalvingAdd,
        Op::HalvingSub,
        Op::MulHigh,
    ];
    let plain = [Op::And, Op::Or, Op::Xor, Op::DoublingMulHigh, Op::RoundingDoublingMulHigh];
    let unflagged =
        signed.into_iter().flat_map(|op| [op(Signed), op(Unsigned)]).chain(plain).map(|op| (op, Flags::empty()));
    let wrap_flags = [Flags::empty(), Flags::NSW, Flags::NUW];
    let flagged = [Op::Add, Op::Sub, Op::Mul, Op::Shl].into_iter().flat_map(|op| wrap_flags.map(|flags| (op, flags)));
    for (op, flags) in unflagged.chain(flagged) {
        check(op, flags, bits, 2, &|a, b| a.binary(op, flags, b));
    }
    let counts = [Op::Abs, Op::Ctlz, Op::Cttz]
        .into_iter()
        .flat_map(|op| [Flags::empty(), Flags::POISON_EDGE].map(|flags| (op, flags, bits)));
    let truncations = wrap_flags.map(|flags| (Op::Trunc, flags, bits - 1));
    let saturations = [(Signed, Signed), (Signed, Unsigned), (Unsigned, Unsigned)]
        .map(|(from, to)| (Op::TruncSat(from, to), Flags::empty(), bits - 1));
    let extensions = [(Signed, Flags::empty()), (Unsigned, Flags::empty()), (Unsigned, Flags::NNEG)]
        .map(|(sign, flags)| (Op::Ext(sign), flags, bits + 2));
    let others = [Op::Ctpop, Op::BitReverse].map(|op| (op, Flags::empty(), bits));
    for (op, flags, to) in
        counts.chain(truncations).chain(saturations).chain(extensions).chain(others).filter(|case| case.2 <= 64)
    {
        check(op, flags, to, 1, &|a, _| a.unary(op, flags, to));
    }
    for predicate in [IntPredicate::Eq, IntPredicate::Ne, IntPredicate::Lt(Signed), IntPredicate::Ge(Unsigned)] {
        check(Op::ICmp(predicate), Flags::empty(), 1, 2, &|a, b| {
            a.compare(predicate, b).map_or(Range::full(1), |always| Range::constant(1, always.into()))
        });
    }
}

#[test]
fn ranges_hold_at_three_bits() {
    check_width(3, &[0, 1, 2, 3, 4, 5, 6, 7]);
}

#[test]
fn ranges_hold_at_the_limits_of_64_bits() {
    check_width(64, &[0, 1, 63, 1 << 32, u64::MAX >> 1, 1 << 63, u64::MAX - 1, u64::MAX]);
}

#[test]
fn a_counter_is_bounded_by_its_exit_test() {
    let text = "define void @f() {\nentry:\nbr label %loop\nloop:\n%i = phi i32 [ 0, %entry ], [ %next, %loop ]\n\
        %next = add i32 %i, 1\n%done = icmp eq i32 %next, 16\nbr i1 %done, label %exit, label %loop\nexit:\nret void\n}";
    let module = riffle_text::parse(text).unwrap();
    let func = &module.functions[0];
    let counter = func.phis(func.layout[1]).next().unwrap();
    assert_eq!(Ranges::new(func, &module.cx).get(func, &module.cx, counter).unwrap().bounds(Signed), (0, 15));
}
