//! Load and store pairing: merges accesses of neighbouring memory into `ldp` and `stp`.
//!
//! A block's accesses are sorted by base and offset, and neighbours are paired from the lowest address up. Two loads
//! merge at the earlier and two stores at the later, if nothing between them conflicts with the one that moves.
//! The same order shows a vector that is loaded twice, as the overlapping windows of a stencil are.
//!
//! It needs SSA form, in which equal base registers are equal addresses.
//!
//! ```text
//! %a = ldr [%p, 16]
//! %b = ldr [%p, 24]    =>    %a, %b = ldp [%p, 16]
//! ```

use riffle_codegen::machine::Renaming;
use riffle_codegen::machine::access::{Access, Base};

use crate::isa::{Instruction, imm};
use crate::mir::{Address, AliasClass, Function, Inst, InstFlags, Opcode, Reg, Shape};

/// How many instructions apart the halves of a pair may be.
const FARTHEST: usize = 96;

/// The pair instruction that an access could be half of, and then where it is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Half {
    op: Opcode,
    shape: Shape,
    base: Base,
    offset: i64,
    index: usize,
}

impl Half {
    fn of(inst: &Inst, index: usize) -> Option<Half> {
        let op = match inst.op {
            Opcode::Ldr => Opcode::Ldp,
            Opcode::Ldrsw => Opcode::Ldpsw,
            Opcode::Str => Opcode::Stp,
            _ => return None,
        };
        let (base, offset) = match inst.extra.address()? {
            Address::Offset(offset) => (Base::Reg(*inst.regs.last()?), offset.into()),
            Address::Slot(slot, offset) => (Base::Slot(slot), offset.into()),
            _ => return None,
        };
        let shape = if inst.shape.is_int() { inst.shape } else { Shape::scalar(inst.shape.bits()) };
        (shape.bytes() >= 4 && !inst.flags.contains(InstFlags::VOLATILE)).then_some(Half {
            op,
            shape,
            base,
            offset,
            index,
        })
    }
}

pub fn run(func: &mut Function) {
    let (mut halves, mut repeats) = (Vec::new(), Vec::new());
    for &block in &func.layout {
        let insts = &mut func.blocks[block].insts;
        halves.clear();
        halves.extend(insts.iter().enumerate().filter_map(|(index, inst)| Half::of(inst, index)));
        if halves.len() > 1 {
            halves.sort_unstable();
            find_repeats(insts, &mut halves, &mut repeats);
            pair_block(insts, &halves);
        }
    }
    if !repeats.is_empty() {
        remove_repeats(func, &repeats);
    }
}

/// Takes out of `halves` each load of a vector that an earlier one has brought, and notes the results of both.
fn find_repeats(insts: &[Inst], halves: &mut Vec<Half>, repeats: &mut Vec<(Reg, Reg)>) {
    halves.dedup_by(|later, earlier| {
        let is_same = (later.op, later.shape) == (Opcode::Ldp, Shape::Q)
            && *later == Half { index: later.index, ..*earlier }
            && later.index - earlier.index <= FARTHEST;
        let is_repeat = is_same
            && Access::of(&insts[later.index]).is_none_or(|load| {
                !insts[earlier.index..later.index]
                    .iter()
                    .filter_map(Access::of)
                    .any(|other| load.conflicts_with(&other))
            });
        repeats.extend(is_repeat.then(|| (insts[later.index].regs[0], insts[earlier.index].regs[0])));
        is_repeat
    });
}

fn remove_repeats(func: &mut Function, repeats: &[(Reg, Reg)]) {
    let mut renaming = Renaming::new(func);
    repeats.iter().for_each(|&(later, earlier)| renaming.replace(later, earlier));
    for data in func.blocks.values_mut() {
        data.insts.retain_mut(|inst| {
            renaming.apply(inst.uses_mut());
            inst.defs().iter().all(|&def| renaming.resolve(def) == def)
        });
    }
    renaming.apply_to_phis(func);
}

fn pair_block(insts: &mut Vec<Inst>, halves: &[Half]) {
    // Filled when the first neighbours are found.
    let mut accesses: Vec<Option<Access>> = Vec::new();
    let (mut is_paired, mut is_gone) = (Vec::new(), Vec::new());
    for (position, low) in halves.iter().enumerate() {
        let bytes = insts[low.index].access_bytes();
        let wanted = Half { offset: low.offset + i64::from(bytes), index: low.index.saturating_sub(FARTHEST), ..*low };
        let rest = &halves[position..];
        let rest = rest[rest.partition_point(|half| *half < wanted)..].iter();
        for high in rest.take_while(|half| **half <= Half { index: low.index + FARTHEST, ..wanted }) {
            if accesses.is_empty() {
                accesses.extend(insts.iter().map(Access::of));
                (is_paired, is_gone) = (vec![false; insts.len()], vec![false; insts.len()]);
            }
            let (first, last) = (low.index.min(high.index), low.index.max(high.index));
            let (stays, moves) = if low.op == Opcode::Stp { (last, first) } else { (first, last) };
            let is_blocked =
                |moving: Access| accesses[first + 1..last].iter().flatten().any(|other| moving.conflicts_with(other));
            if is_paired[first]
                || is_paired[last]
                || !imm::is_pair_offset(low.offset, bytes)
                || accesses[moves].is_some_and(is_blocked)
            {
                continue;
            }
            insts[stays] = merge(&insts[low.index], &insts[high.index], low);
            (accesses[stays], accesses[moves]) = (Access::of(&insts[stays]), None);
            (is_paired[stays], is_paired[moves], is_gone[moves]) = (true, true, true);
        }
    }
    let mut is_gone = is_gone.into_iter();
    insts.retain(|_| is_gone.next() != Some(true));
}

fn merge(low: &Inst, high: &Inst, half: &Half) -> Inst {
    let mut pair = Inst { op: half.op, shape: half.shape, def_count: 2 * low.def_count, ..low.clone() };
    pair.regs.insert(1, high.regs[0]);
    pair.flags &= high.flags;
    if low.alias != high.alias {
        pair.alias = AliasClass::ANY;
    }
    pair
}
