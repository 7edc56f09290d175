//! Chooses where each operand of a statement goes, among the places that its constraint offers.

use riffle_ir::{AsmOperand, AsmRole, AsmSource, Assembly, Constant, Type, Value};

use super::{Code, Operand, Spelling, Syntax, carrier_in};
use crate::lower::{Lower, Lowered, Select, class_of};
use crate::mir::{self, Reg, RegClass, RegKind, RegSet};

/// The place that has been chosen for an operand.
#[derive(Clone, Copy)]
pub(super) enum Choice {
    /// A constant, a label, or an input that is wherever its output is.
    Spelled(Spelling),
    Tied(usize),
    Registers(RegClass, RegSet),
    Named(Reg),
    Flags(u8),
    Memory,
}

impl<I: Select> Lower<'_, I> {
    /// The places of the first alternative that suits every operand.
    pub(super) fn choose_places<'s>(
        &self,
        call: Value,
        assembly: &'s Assembly,
        results: &[Type],
    ) -> Lowered<Vec<Operand<'s>>> {
        let attempt = |alternative: usize| {
            let mut operands = Vec::new();
            for (number, (constraint, source)) in assembly.sources().enumerate() {
                let (ty, value) = match source {
                    AsmSource::Result(index) => (results[index], None),
                    AsmSource::Argument(index) if constraint.is_indirect => (self.element_type(call, index), None),
                    AsmSource::Argument(index) => {
                        (self.func.ty(self.func[call].args[index]), Some(self.func[call].args[index]))
                    }
                    AsmSource::Exit(_) => (Type::VOID, None),
                };
                let text = constraint.codes.split('|').take(alternative + 1).last().unwrap_or_default();
                let choice = match (constraint.role, source) {
                    (AsmRole::Tied(output), _) => Some(Choice::Tied(output)),
                    (_, AsmSource::Exit(exit)) => Some(Choice::Spelled(Spelling::Label(exit))),
                    _ => self.choose_place(constraint, &I::codes(text), ty, value),
                };
                let choice = choice.ok_or_else(|| self.refuse(unmet_constraint::<I>(number, text, value.is_some())))?;
                operands.push(Operand { constraint, source, ty, choice, results: 0..0 });
            }
            Ok(operands)
        };
        let alternatives = assembly.operands.iter().map(|operand| operand.codes.split('|').count()).max().unwrap_or(1);
        (1..alternatives).fold(attempt(0), |chosen, alternative| chosen.or_else(|_| attempt(alternative)))
    }

    /// `value` is that of a direct input.
    fn choose_place(&self, operand: &AsmOperand, codes: &[Code], ty: Type, value: Option<Value>) -> Option<Choice> {
        let constant = value.and_then(|value| self.func.constant(value));
        let as_constant = |&code: &Code| match code {
            Code::Constant(letter) => self.constant_operand(letter, ty, constant?),
            Code::Anything => self.constant_operand('i', ty, constant?),
            _ => None,
        };
        let natural = Code::Registers(class_of(ty), RegSet::of(class_of(ty), !0));
        let kinds_of = |ty| if ty == Type::VOID { Default::default() } else { self.part_kinds(ty) };
        let kinds = kinds_of(ty);
        let fits_one = |class| match kinds_of(carrier_in(class, ty))[..] {
            [kind] => class == RegClass::Vector || kind.bytes() <= 8,
            _ => false,
        };
        let fits_several = |class| kinds.len() > 1 && kinds.iter().all(|kind| kind.class() == class);
        let in_register = |&code: &Code| match if code == Code::Anything { natural } else { code } {
            Code::Registers(class, set) if fits_one(class) || fits_several(class) => {
                Some(Choice::Registers(class, RegSet(set.0 & self.operand_registers(class).0)))
            }
            Code::Named(reg) if fits_one(reg.class()) => Some(Choice::Named(reg)),
            Code::Flags(cond) if operand.is_output() && kinds[..] == [RegKind::Int] => Some(Choice::Flags(cond)),
            _ => None,
        };
        let offers_memory = codes.iter().any(|code| matches!(code, Code::Memory | Code::Anything));
        let in_memory = (offers_memory && (operand.is_indirect || value.is_some())).then_some(Choice::Memory);
        if in_memory.is_some() && kinds.len() != 1 {
            return in_memory;
        }
        (codes.iter().find_map(as_constant).map(Choice::Spelled))
            .or_else(|| codes.iter().find_map(in_register))
            .or(in_memory)
    }

    /// On every target, `i` and `s` accept an address that the linker knows.
    fn constant_operand(&self, letter: char, ty: Type, constant: &Constant) -> Option<Spelling> {
        match (letter, constant) {
            ('i' | 's', &Constant::Address(symbol, offset)) => {
                Some(Spelling::Symbol(mir::Symbol::Global(symbol.as_u32()), offset))
            }
            ('i' | 's', &Constant::BlockAddress(function, label)) => {
                Some(Spelling::Symbol(self.block_symbol(function, label)?, 0))
            }
            _ => I::constant_operand(letter, ty, constant),
        }
    }
}

fn unmet_constraint<I: Syntax>(number: usize, text: &str, is_input: bool) -> String {
    let codes = I::codes(text);
    if let Some(Code::Unknown(word)) = codes.iter().find(|code| matches!(code, Code::Unknown(_))) {
        return format!("the constraint `{word}` of this inline assembly is not supported");
    }
    let wants_constant = is_input && codes.iter().all(|code| matches!(code, Code::Constant(_)));
    let cause = if wants_constant { "is not a constant that fits" } else { "has a type that does not fit" };
    format!("operand {number} of this inline assembly {cause} its constraint `{text}`")
}
