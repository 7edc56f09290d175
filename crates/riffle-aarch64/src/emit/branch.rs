//! Terminators: falling through, jump tables, and branch relaxation for conditional branches that do not reach.
//!
//! ```text
//! tbz w0, #3, far    =>    tbnz w0, #3, next;  b far
//! ```

use cranelift_entity::EntityRef;
use riffle_codegen::emit::inverts_branch;

use super::{Emitter, Entry, Failure, Label, RelocationKind};
use crate::mir::{
    Address, AssemblySize, Block, Extend, Extra, Function, Inst, Opcode, Reg, Shape, Symbol, TableId, reg,
};

/// The most instructions that one pseudo-instruction or terminator becomes.
const LONGEST_EXPANSION: u64 = 12;

/// The width of the field that holds a branch's signed distance, in instructions.
fn distance_bits(op: Opcode) -> u32 {
    match op {
        Opcode::B => 26,
        Opcode::Tbz | Opcode::Tbnz => 14,
        _ => 19,
    }
}

/// The bits that make an instruction refer to the one `distance` further on.
pub(super) fn field(op: Opcode, distance: i32) -> u32 {
    (distance as u32 & ((1 << distance_bits(op)) - 1)) << if op == Opcode::B { 0 } else { 5 }
}

/// A place in the function, if every instruction before it took its longest form.
#[derive(Clone, Copy, Default)]
struct Position {
    instructions: u64,
    /// How many statements of inline assembly of unknown size come before it.
    unknowns: u32,
}

/// Where each block starts and ends.
pub(super) struct Reach(Vec<(Position, Position)>);

impl Reach {
    pub fn measure(function: &Function) -> Result<Reach, Failure> {
        let mut spans = vec![Default::default(); function.blocks.len()];
        let mut end = Position::default();
        for &block in &function.layout {
            let data = &function.blocks[block];
            let start = end;
            end.instructions += (1 << data.align) / 4 + 3;
            for inst in &data.insts {
                let assembly = function.transfer(inst).and_then(|transfer| transfer.assembly.as_deref());
                match assembly.map(|assembly| assembly.size) {
                    Some(AssemblySize::AtMost(count)) => end.instructions += u64::from(count),
                    Some(AssemblySize::Unknown) => end.unknowns += 1,
                    _ if inst.op.is_pseudo() && inst.op != Opcode::Copy => end.instructions += LONGEST_EXPANSION,
                    _ => end.instructions += 1,
                }
            }
            spans[block.index()] = (start, end);
        }
        if end.instructions >= 1 << (distance_bits(Opcode::B) - 1) {
            return Err(Failure::TooLarge);
        }
        Ok(Reach(spans))
    }

    fn reaches(&self, op: Opcode, from: Block, to: Block) -> bool {
        let (branch, target) = (self.0[from.index()].1, self.0[to.index()].0);
        branch.unknowns == target.unknowns
            && branch.instructions.abs_diff(target.instructions) + 2 * LONGEST_EXPANSION < 1 << (distance_bits(op) - 1)
    }
}

fn inverted(mut branch: Inst) -> Inst {
    match (branch.op, &mut branch.extra) {
        (_, Extra::Cond(cond)) => *cond = cond.inverse(),
        (Opcode::Cbz, _) => branch.op = Opcode::Cbnz,
        (Opcode::Cbnz, _) => branch.op = Opcode::Cbz,
        (Opcode::Tbz, _) => branch.op = Opcode::Tbnz,
        _ => branch.op = Opcode::Tbz,
    }
    branch
}

impl Emitter {
    pub(super) fn successor(&self, index: usize) -> Block {
        self.function.blocks[self.current].succs[index]
    }

    fn goto(&mut self, target: Block) {
        self.refer(Label(target.index()));
        self.push_bare(Opcode::B);
    }

    pub(super) fn jump(&mut self, target: Block) {
        if Some(target) != self.next {
            self.goto(target);
        }
    }

    pub(super) fn branch(&mut self, mut branch: Inst) {
        let (mut taken, mut other) = (self.successor(0), self.successor(1));
        if taken == other {
            return self.jump(taken);
        }
        if inverts_branch(&self.function, self.current, self.next) {
            (branch, taken, other) = (inverted(branch), other, taken);
        }
        if self.reach.reaches(branch.op, self.current, taken) {
            self.refer(Label(taken.index()));
            self.insts.push(branch);
        } else {
            let past = self.new_label();
            self.refer(past);
            self.insts.push(inverted(branch));
            self.goto(taken);
            self.bind(past);
        }
        self.jump(other);
    }

    /// The table's entries count from an instruction here, so the table itself needs no relocation.
    pub(super) fn jump_table(&mut self, index: Reg, table: TableId) {
        let (target, entry, symbol) = (reg::SCRATCH, reg::SCRATCH2, Symbol::Table(table));
        self.page(target, Entry::Symbol, symbol, 0);
        self.add_low(target, RelocationKind::Low12(Entry::Symbol), symbol, 0);
        self.push(
            Opcode::Ldrsw,
            Shape::X,
            &[entry],
            &[target, index],
            Extra::Mem(Address::Indexed(Extend::Uxtx, true)),
        );
        let base = self.new_label();
        self.table_bases[table.index()] = Some((self.current, 4 * self.position()));
        self.bind(base);
        self.refer(base);
        self.push(Opcode::Adr, Shape::X, &[target], &[], Extra::Symbol(symbol, 0));
        self.push(Opcode::Add, Shape::X, &[target], &[target, entry], Extra::None);
        self.push(Opcode::Br, Shape::X, &[], &[target], Extra::None);
    }
}
