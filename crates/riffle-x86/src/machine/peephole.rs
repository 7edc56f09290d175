//! The last choices of instruction, which depend on the registers and on where the flags are live.
//!
//! Until now zeros are made by `mov` and constants are added by `lea`, which leave the flags alone and so can go
//! anywhere. Sums of registers are made by `add`, which can take a memory operand.
//!
//! ```text
//! mov  $0, %eax           =>  xor  %eax, %eax           lea  8(%rdi), %rdi   =>  add  $8, %rdi
//! mov  %rdi, %rax         =>  lea  (%rdi,%rsi), %rax    cmp  $0, %eax        =>  test %eax, %eax
//! add  %rsi, %rax
//! ```

use super::needs_flags;
use crate::isa::{Effects, Instruction};
use crate::mir::{Address, Base, Extra, Function, Inst, Opcode, Reg, RegClass, Shape};

/// The most instructions that are searched for the one that set the flags.
const REACH: usize = 8;

pub fn run(func: &mut Function) {
    let mut earlier = Vec::new();
    for &block in &func.layout {
        let data = &mut func.blocks[block];
        keep_compare_beside_branch(&mut data.insts);
        // The block is rebuilt from its end, where the liveness of the flags is known.
        earlier.append(&mut data.insts);
        let mut flags_are_live = false;
        while let Some(mut inst) = earlier.pop() {
            if let Some(merged) = earlier.last().and_then(|copy| three_address(copy, &inst)) {
                earlier.pop();
                inst = merged;
            }
            match inst.op {
                Opcode::Set => clear_before_compare(&mut earlier, &mut inst),
                // Some cores wait for the old value of the result.
                Opcode::Popcnt | Opcode::Lzcnt | Opcode::Tzcnt if data.loop_depth > 0 => {
                    earlier.extend((!inst.uses().contains(&inst.regs[0])).then(|| zero(inst.regs[0], &inst)));
                }
                _ => shorten(&mut inst, flags_are_live),
            }
            flags_are_live = needs_flags(&inst, flags_are_live);
            data.insts.push(inst);
        }
        data.insts.reverse();
    }
}

fn rewritten(inst: &Inst, op: Opcode, uses: &[Reg], extra: Extra) -> Inst {
    Inst { location: inst.location, ..Inst::new(op, inst.shape, inst.defs(), uses, extra) }
}

fn zero(reg: Reg, beside: &Inst) -> Inst {
    Inst { location: beside.location, ..Inst::new(Opcode::Xor, Shape::L, &[reg], &[reg, reg], Extra::None) }
}

/// A copy and the sum or small shift that overwrites it, as one `lea`.
fn three_address(copy: &Inst, inst: &Inst) -> Option<Inst> {
    let (Opcode::Copy, &[to, from]) = (copy.op, &copy.regs[..]) else { return None };
    if inst.defs() != [to]
        || from.class() != RegClass::Int
        || from == Reg::SP
        || inst.regs.contains(&Reg::SP)
        || inst.shape < Shape::L
        || inst.effects() != Effects::CLOBBERS_FLAGS
    {
        return None;
    }
    let scaled = |scale| Extra::Mem(Address { base: Base::Absolute, scale, offset: 0 });
    Some(match (inst.op, inst.inputs(), inst.extra) {
        (Opcode::Add, &[_, other], Extra::None) => rewritten(
            inst,
            Opcode::Lea,
            &[from, if other == to { from } else { other }],
            Extra::Mem(Address::indexed(1, 0)),
        ),
        (Opcode::Shl, _, Extra::Imm(count @ 1..=3)) => rewritten(inst, Opcode::Lea, &[from], scaled(1 << count)),
        _ => return None,
    })
}

fn shorten(inst: &mut Inst, flags_are_live: bool) {
    *inst = match (inst.op, &inst.regs[..], inst.extra) {
        (Opcode::Cmp, &[x], Extra::Imm(0)) => rewritten(inst, Opcode::Test, &[x, x], Extra::None),
        _ if flags_are_live => return,
        (Opcode::Immediate, &[result], Extra::Imm(0)) => zero(result, inst),
        (Opcode::Lea, &[result, base], Extra::Mem(Address { base: Base::Reg, offset, .. })) if result == base => {
            // 128 is the one amount that fits a byte only when it is negated.
            let (op, amount) = if offset == 128 { (Opcode::Sub, -128) } else { (Opcode::Add, offset) };
            rewritten(inst, op, &[result], Extra::Imm(amount.into()))
        }
        (Opcode::Lea, &[result, a, b], Extra::Mem(address))
            if address == Address::indexed(1, 0) && [a, b].contains(&result) =>
        {
            rewritten(inst, Opcode::Add, &[result, if a == result { b } else { a }], Extra::None)
        }
        _ => return,
    };
}

/// `setcc` writes one byte. Clearing the register before the comparison is quicker than extending it afterwards, and does
/// not wait for its old value.
fn clear_before_compare(earlier: &mut Vec<Inst>, set: &mut Inst) {
    let result = set.regs[0];
    for (position, inst) in earlier.iter().enumerate().rev().take(REACH) {
        let effects = inst.effects();
        if inst.regs.contains(&result) || effects.contains(Effects::BARRIER) {
            return;
        }
        if effects.contains(Effects::WRITES_FLAGS) && !effects.contains(Effects::READS_FLAGS) {
            earlier.insert(position, zero(result, set));
            (set.op, set.shape) = (Opcode::Setcc, Shape::B);
            return;
        }
    }
}

/// A comparison and the branch right after it are one operation to the core, so moves between them go first if they can.
fn keep_compare_beside_branch(insts: &mut [Inst]) {
    let [body @ .., Inst { op: Opcode::Jcc, .. }] = insts else { return };
    let sets_flags = |inst: &Inst| inst.effects().contains(Effects::WRITES_FLAGS);
    let Some(distance) = body.iter().rev().take(REACH).position(sets_flags) else { return };
    let start = body.len() - 1 - distance;
    let (compare, between) = (&body[start], &body[start + 1..]);
    let may_pass = |inst: &Inst| {
        let accesses = compare.effects().contains(Effects::LOAD) && inst.effects().contains(Effects::STORE);
        !inst.effects().intersects(Effects::READS_FLAGS | Effects::BARRIER)
            && !accesses
            && inst.defs().iter().all(|def| !compare.regs.contains(def))
            && inst.uses().iter().all(|used| !compare.defs().contains(used))
    };
    if compare.flags.difference(crate::mir::InstFlags::FLAGS_READ).is_empty()
        && !compare.effects().intersects(Effects::BARRIER | Effects::STORE)
        && between.iter().all(may_pass)
    {
        body[start..].rotate_left(1);
    }
}
