//! Checks every variant and shape of every instruction against `llvm-mc`: it must read the same instruction from our text
//! as from our bytes.

use std::io::Write;
use std::process::Command;

use super::form::{Field, Immediate, Variant};
use super::{Opcode, encode, print};
use crate::mir::reg::{self, RBP};
use crate::mir::{Address, Base, Extra, Inst, Reg, RegClass, Shape};

/// Registers for the operands in turn. A VEX instruction whose last register alone is a high one is left out, as the
/// assembler would commute it.
const REGISTER_SETS: [[u8; 4]; 3] = [[1, 6, 7, 3], [9, 13, 10, 15], [14, 12, 5, 8]];

fn addresses() -> [(Address, Vec<Reg>); 8] {
    [
        (Address::offset(0), vec![reg::r(7)]),
        (Address::offset(0), vec![reg::r(13)]),
        (Address::offset(-128), vec![Reg::SP]),
        (Address::offset(128), vec![reg::r(12)]),
        (Address::indexed(1, 0), vec![RBP, reg::r(12)]),
        (Address::indexed(8, 1 << 20), vec![reg::r(9), reg::r(2)]),
        (Address { base: Base::Absolute, scale: 4, offset: 3 }, vec![reg::r(11)]),
        (Address::new(Base::Thread, 40), vec![]),
    ]
}

fn example(
    op: Opcode,
    variant: &Variant,
    shape: Shape,
    numbers: [u8; 4],
    memory: Option<&(Address, Vec<Reg>)>,
) -> Inst {
    let (mut defs, mut uses, mut numbers) = (Vec::new(), Vec::new(), numbers.into_iter().cycle());
    for operand in variant.operands.iter().filter(|operand| !operand.may_be_memory() || memory.is_none()) {
        let number = if operand.field == Field::Count { 1 } else { numbers.next().unwrap() };
        let reg = Reg::physical(operand.size.class(), number);
        defs.extend(operand.is_written.then_some(reg));
        uses.extend(operand.is_read.then_some(reg));
    }
    let mut extra = match variant.immediate {
        Immediate::None => Extra::None,
        Immediate::Byte | Immediate::Condition => Extra::Imm(13),
        Immediate::SignedByte => Extra::Imm(-3),
        Immediate::Sized => Extra::Imm(0x1234_5678 & (u64::MAX >> (65 - shape.bits())) as i64),
        Immediate::Whole => Extra::Imm(0x1234_5678_1abc_def0 & (u64::MAX >> (65 - shape.bits())) as i64),
    };
    if let Some((address, regs)) = memory {
        uses.extend(regs);
        if variant.operands.iter().any(|operand| operand.field == Field::RmGather) {
            *uses.last_mut().unwrap() = Reg::physical(RegClass::Vector, 4);
        }
        extra = extra.at(*address);
    }
    Inst::new(op, shape, &defs, &uses, extra)
}

fn examples() -> Vec<Inst> {
    let mut found = Vec::new();
    for &op in Opcode::ALL {
        let row = op.row();
        assert_eq!(row.codes.len(), row.form.variants.len(), "{op:?}");
        for (variant, &shape) in
            row.form.variants.iter().flat_map(|each| row.form.shapes.iter().map(move |s| (each, s)))
        {
            let has = |field| variant.operands.iter().any(|operand| operand.field == field);
            if !has(Field::RmMemory) && !has(Field::RmGather) {
                found.extend(REGISTER_SETS.map(|numbers| example(op, variant, shape, numbers, None)));
            }
            for (memory, numbers) in addresses().iter().zip(REGISTER_SETS.into_iter().cycle()) {
                if has(Field::Rm) || has(Field::RmMemory) || has(Field::RmGather) && memory.0.scale != 0 {
                    found.push(example(op, variant, shape, numbers, Some(memory)));
                }
            }
        }
    }
    found
}

/// The instructions that `llvm-mc` reads from some text, in its own spelling.
fn read_with_llvm(flags: &[&str], text: &str) -> Vec<String> {
    let mut input = tempfile::NamedTempFile::new().unwrap();
    input.write_all(text.as_bytes()).unwrap();
    let output = Command::new("llvm-mc-22").arg("-triple=x86_64").args(flags).arg(input.path()).output();
    let output = output.expect("llvm-mc-22 is needed: `cargo xtask test` installs it");
    assert!(output.status.success() && output.stderr.is_empty(), "{}", String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8(output.stdout).unwrap().replace("lock\n", "lock");
    let code =
        text.lines().map(|line| line.split('#').next().unwrap().split_whitespace().collect::<Vec<_>>().join(" "));
    code.filter(|line| !line.is_empty() && !line.starts_with('.')).collect()
}

#[test]
fn text_and_bytes_mean_the_same_to_llvm() {
    let (examples, mut text, mut bytes) = (examples(), String::new(), String::new());
    for inst in &examples {
        text += &(print(inst, "").unwrap_or_else(|| panic!("{inst:?} has no text")) + "\n");
        let mut encoded = Vec::new();
        encode(inst, &mut encoded).unwrap_or_else(|| panic!("{inst:?} has no encoding"));
        bytes += &(encoded.iter().map(|byte| format!("{byte:#x} ")).collect::<String>() + "\n");
    }
    let (from_text, from_bytes) = (read_with_llvm(&[], &text), read_with_llvm(&["--disassemble"], &bytes));
    for ((inst, from_text), from_bytes) in examples.iter().zip(&from_text).zip(&from_bytes) {
        assert_eq!(from_text, from_bytes, "{inst:?}");
    }
    assert_eq!([from_text.len(), from_bytes.len()], [examples.len(); 2]);
}
