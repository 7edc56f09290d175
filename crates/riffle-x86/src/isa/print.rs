//! An allocated instruction in AT&T syntax.

use super::form::{Field, Immediate, Operand, Suffix};
use super::query::{bind, sign_extended};
use super::table::LOCK;
use super::{Instruction, Opcode};
use crate::mir::{Address, Base, Inst, Shape, reg};

/// `symbol` stands for whatever the address names, with its offset. `None` if the instruction has no encoding.
pub fn print(inst: &Inst, symbol: &str) -> Option<String> {
    let (row, binding) = (inst.op.row(), bind(inst)?);
    let mut text = String::from(if binding.code & LOCK != 0 { "lock " } else { "" });
    text += &row.mnemonic.map_or_else(|| row.name.to_ascii_lowercase(), str::to_owned);
    let mut operands = Vec::new();
    match (binding.immediate, inst.extra.imm()) {
        (Immediate::Condition, _) => text += &inst.extra.as_cond()?.name(),
        (Immediate::Byte, Some(value)) => operands.push(format!("${}", value as u8)),
        (_, Some(value)) => operands.push(format!("${}", sign_extended(value, inst.shape))),
        (_, None) => {}
    }
    if binding.immediate == Immediate::Whole && inst.shape == Shape::Q {
        text += "abs";
    }
    match row.form.suffix {
        Suffix::Int => text.push(['b', 'w', 'l', 'q'][inst.shape as usize]),
        Suffix::Source if inst.extra.address().is_some() => {
            text.push(if inst.shape == Shape::V256 { 'y' } else { 'x' })
        }
        _ => {}
    }
    let star = if matches!(inst.op, Opcode::CallTo | Opcode::JumpTo) { "*" } else { "" };
    for &(operand, index) in binding.operands.iter().rev().filter(|bound| bound.0.field != Field::Implied) {
        operands.push(match index {
            Some(index) => format!("{star}%{}", reg::name(inst.regs[index], operand.size.name_bytes(inst.shape))),
            None => format!("{star}{}", memory(inst, inst.extra.address()?, operand, symbol)),
        });
    }
    Some(if operands.is_empty() { text } else { format!("{text}\t{}", operands.join(", ")) })
}

fn memory(inst: &Inst, address: Address, operand: Operand, symbol: &str) -> String {
    let regs = inst.address_regs();
    let base = if address.has_base_register() { format!("%{}", reg::name(regs[0], 8)) } else { String::new() };
    let index_bytes = if operand.field == Field::RmGather { operand.size.bytes(inst.shape) } else { 8 };
    let registers = match (address.scale, regs.last()) {
        (_, None) => String::new(),
        (0, _) => format!("({base})"),
        (1, Some(&index)) => format!("({base},%{})", reg::name(index, index_bytes)),
        (scale, Some(&index)) => format!("({base},%{},{scale})", reg::name(index, index_bytes)),
    };
    match (address.base, address.offset) {
        (Base::Thread, offset) => format!("%fs:{offset}"),
        (Base::Reg | Base::Absolute, 0) if !regs.is_empty() => registers,
        (Base::Reg | Base::Absolute, offset) => format!("{offset}{registers}"),
        (Base::ThreadLocal(_), _) => format!("{symbol}{registers}"),
        _ => format!("{symbol}(%rip)"),
    }
}
