//! The branches of hand-made functions: falling through, relaxation, and an empty last block.

use super::*;
use crate::mir::{Cond, reg};

/// A test of bit 3 that skips `gap` instructions when it is set.
fn skipping(gap: usize) -> Code {
    let mut function = Function::default();
    let [entry, middle, exit] = [(); 3].map(|()| function.new_block());
    function.layout = vec![entry, middle, exit];
    for (from, to) in [(entry, middle), (entry, exit), (middle, exit)] {
        function.add_edge(from, to);
    }
    function.blocks[entry].insts = vec![Inst::new(Opcode::Tbz, Shape::W, &[], &[reg::x(0)], Extra::Imm(3))];
    function.blocks[middle].insts = vec![Inst::bare(Opcode::Nop); gap];
    function.blocks[middle].insts.push(Inst::bare(Opcode::B));
    function.blocks[exit].insts = vec![Inst::bare(Opcode::Return)];
    assemble(function, &Target::default()).unwrap()
}

fn words(code: &Code) -> Vec<u32> {
    code.bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

#[test]
fn a_branch_is_inverted_to_fall_through() {
    let code = skipping(1);
    assert_eq!(code.listing("L"), ["\ttbnz\tw0, #3, L1", "\tnop", "L1:\n\tret"]);
    assert_eq!(words(&code), [0x3718_0040, 0xd503_201f, 0xd65f_03c0]);
}

#[test]
fn a_branch_that_does_not_reach_goes_around_a_jump() {
    let code = skipping(8192);
    assert_eq!(code.listing("L")[..3], ["\ttbz\tw0, #3, L1", "\tb\tL2", "L1:\n\tnop"]);
    assert_eq!(words(&code)[..2], [0x3618_0040, 0x1400_2001]);
}

#[test]
fn an_empty_last_block_still_has_an_address_in_the_function() {
    let mut function = Function::default();
    let [entry, exit, dead] = [(); 3].map(|()| function.new_block());
    function.layout = vec![entry, exit, dead];
    function.add_edge(entry, dead);
    function.add_edge(entry, exit);
    function.blocks[entry].insts = vec![Inst::new(Opcode::BCond, Shape::X, &[], &[], Extra::Cond(Cond::Eq))];
    function.blocks[exit].insts = vec![Inst::bare(Opcode::Return)];
    function.blocks[dead].insts = vec![Inst::bare(Opcode::Unreachable)];
    assert_eq!(assemble(function, &Target::default()).unwrap().listing("L"), ["\tb.eq\tL1", "\tret", "L1:\n\tbrk\t#1"]);
}
