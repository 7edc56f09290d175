use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::affine::Affine;
use super::induction::Cycle;
use super::{Dominators, Loops};
use crate::{Block, Builder, Context, Function, IntPredicate, Op, Sign, Signature, Symbol, Type, fold};

fn function() -> Function {
    Function::new(Symbol::from_u32(0), Arc::new(Signature::default()))
}

fn reaches_avoiding(func: &Function, target: Block, avoided: Option<Block>) -> bool {
    let mut seen: Vec<Block> = Some(func.entry()).filter(|&entry| Some(entry) != avoided).into_iter().collect();
    let mut next = 0;
    while let Some(&block) = seen.get(next) {
        for &succ in &func[block].succs {
            if Some(succ) != avoided && !seen.contains(&succ) {
                seen.push(succ);
            }
        }
        next += 1;
    }
    seen.contains(&target)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_block_dominates_those_that_cannot_be_reached_without_it(edges in prop::collection::vec((0..10usize, 1..10usize), 0..24)) {
        let mut func = function();
        (1..10).for_each(|_| _ = func.add_block());
        let blocks = func.layout.clone();
        edges.into_iter().for_each(|(from, to)| func.add_edge(blocks[from], blocks[to]));
        let dominators = Dominators::new(&func);
        for (&a, &b) in blocks.iter().flat_map(|a| blocks.iter().map(move |b| (a, b))) {
            prop_assert_eq!(dominators.dominates(a, b), reaches_avoiding(&func, b, None) && !reaches_avoiding(&func, b, Some(a)));
        }
    }
}

/// The passes that the analysis finds for `do i += step while (i predicate bound)` on bytes.
fn counted_passes(first: u8, step: i8, predicate: IntPredicate, bound: u8) -> Option<u64> {
    let mut func = function();
    let (entry, body, exit) = (func.entry(), func.add_block(), func.add_block());
    let mut b = Builder::new(&mut func, entry);
    b.jump(body);
    b.block = body;
    let first = b.int(Type::I8, first.into());
    let counter = b.phi(Type::I8, &[first]);
    let next = b.binary_int(Op::Add, counter, step.into());
    b.func[counter].args.push(next);
    let stays = b.icmp_int(predicate, next, bound.into());
    b.branch(stays, body, exit);
    let (loops, mut affine) = (Loops::new(&func, &Dominators::new(&func)), Affine::default());
    let cycle = Cycle::new(&func, &loops, loops.innermost(body)?)?;
    cycle.exit_test(&func, &Context::default(), &mut affine, body)?.constant_passes(&func, &mut affine)
}

#[test]
fn trip_counts_equal_those_of_running_the_loop() {
    let ordered = [IntPredicate::Lt, IntPredicate::Le, IntPredicate::Gt, IntPredicate::Ge];
    let predicates =
        ordered.iter().flat_map(|predicate| [Sign::Signed, Sign::Unsigned].map(predicate)).chain([IntPredicate::Ne]);
    let edges = [0, 1, 6, 126, 127, 128, 129, 250, 255];
    let mut counted = 0;
    for (predicate, step) in predicates.flat_map(|predicate| [-4, -3, -1, 1, 2, 5].map(|step| (predicate, step))) {
        for (first, bound) in edges.into_iter().flat_map(|first| edges.map(|bound| (first, bound))) {
            let Some(passes) = counted_passes(first, step, predicate, bound) else { continue };
            let values = (1..=256).map(|turn: i32| (i32::from(first) + turn * i32::from(step)) as u8);
            let run =
                values.take_while(|&value| fold::compare(predicate, Type::I8, value.into(), bound.into())).count();
            assert_eq!(passes, run as u64, "from {first} by {step} while {predicate:?} {bound}");
            counted += 1;
        }
    }
    assert!(counted > 1500, "only {counted} loops were counted");
}
