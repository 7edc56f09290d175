//! Landing pads and `resume`, in the Itanium ABI that C++ and Rust share.

use riffle_ir::{Constant, Flags, Type, Value};

use super::call::Fixed;
use super::{Lower, Lowered};
use crate::isa::{Extra as _, Shape as _};
use crate::lower::Select;
use crate::mir::{Catches, Clause, Reg, RegKind, Role, Symbol, Transfer};

/// The symbol of a type's descriptor; none for null, which catches everything.
fn descriptor(constant: &Constant) -> Option<Symbol> {
    if let Constant::Address(symbol, _) = constant { Some(Symbol::Global(symbol.as_u32())) } else { None }
}

impl<I: Select> Lower<'_, I> {
    pub fn lower_landing_pad(&mut self, value: Value) -> Lowered {
        let (func, inst) = (self.func, &self.func[value]);
        let mut catches = Catches { cleanup: inst.flags.contains(Flags::CLEANUP), clauses: Vec::new() };
        for &clause in &inst.args {
            let constant =
                func.constant(clause).ok_or_else(|| self.refuse("a landing pad's clause must be a constant"))?;
            let members = 0..self.cx.types.member_count(func.ty(clause)) as usize;
            catches.clauses.push(if func.ty(clause).is_aggregate() {
                Clause::Filter(members.map(|index| descriptor(&constant.element(index))).collect())
            } else {
                self.mir.type_selector(descriptor(constant));
                Clause::Catch(descriptor(constant))
            });
        }
        if self.part_kinds(inst.ty)[..] != [RegKind::Int; 2] {
            return Err(self.refuse("a landing pad must give a pointer and an integer"));
        }
        self.mir.blocks[self.block].catches = Some(Box::new(catches));
        let mut defs = Fixed::new();
        let parts = I::REGISTERS.exception.map(|reg| self.receive(RegKind::Int, reg, &mut defs));
        self.transfer(Role::LandingPad, &defs, &[], None, Transfer::default());
        self.define(value, &parts);
        Ok(())
    }

    pub fn lower_resume(&mut self, value: Value) -> Lowered {
        let exception =
            self.parts(self.func[value].args[0]).first().copied().filter(|part| part.kind() == RegKind::Int);
        let exception = exception.ok_or_else(|| self.refuse("`resume` must take what a landing pad gives"))?;
        self.call_runtime("_Unwind_Resume", &Self::word_arguments([exception]), Type::VOID);
        self.terminate(Role::Unreachable, I::Shape::int(64), &[], I::Extra::NONE, &[]);
        Ok(())
    }

    /// `llvm.eh.typeid.for`.
    pub fn type_selector(&mut self, descriptor_address: Value) -> Reg {
        let selector = self.mir.type_selector(self.func.constant(descriptor_address).and_then(descriptor));
        self.int_constant(selector.into())
    }
}
