//! Inline assembly with an empty template that names no register. Programs use it to hide a value from the optimizer.
//!
//! No instruction reads the operands, so they may have any type and stay wherever they are. An output holds what the
//! input tied to it held.

use riffle_ir::{AsmRole, AsmSource, Assembly, Type, Value};

use super::{Lower, Lowered, Parts, Place, Syntax};
use crate::isa::{Extra as _, Shape as _};
use crate::lower::Select;
use crate::mir::Role;

pub fn is_only_a_barrier<I: Syntax>(assembly: &Assembly) -> bool {
    assembly.template.trim().is_empty()
        && assembly.operands.iter().all(|operand| !operand.codes.contains('{') && operand.role != AsmRole::Label)
        && assembly.clobbers.iter().all(|name| I::register_named(name).is_none())
}

impl<I: Select> Lower<'_, I> {
    pub fn lower_barrier(&mut self, call: Value, assembly: &Assembly, result_types: &[Type]) -> Lowered {
        let mut results = Parts::new();
        self.lower_keep(call);
        for (number, (_, source)) in assembly.sources().enumerate() {
            let tied = self.tied_input(call, assembly, number);
            match (source, tied) {
                (AsmSource::Result(index), _) => {
                    let inputs = tied.map_or_else(Parts::new, |input| {
                        let parts = self.parts(input);
                        self.regrouped(parts, self.func.ty(input), result_types[index])
                    });
                    for (index, kind) in self.part_kinds(result_types[index]).into_iter().enumerate() {
                        let input = inputs.get(index).copied().unwrap_or_else(|| self.undef(kind));
                        let input = self.moved_to(kind.class(), input)?;
                        results.push(self.opaque(kind, input));
                    }
                }
                (AsmSource::Argument(index), Some(input)) => {
                    let address = self.operand_reg(call, index);
                    self.store_tied_input(call, index, input, Place::of_reg(address))?;
                }
                _ => {}
            }
        }
        self.effect(Role::KeepAlive, I::Shape::int(64), &[], I::Extra::NONE);
        self.define(call, &results);
        Ok(())
    }
}
