//! Reads and writes of registers by name: `llvm.read_register`, `llvm.read_volatile_register` and `llvm.write_register`,
//! which are ACLE's `__arm_rsr` and `__arm_wsr` and C's global register variables.

use riffle_ir::{CallSite, Type, Value};

use super::{Lower, Lowered};
use crate::isa::system::{self, FPCR, FPSR};
use crate::mir::{Extra, Opcode, Reg, Shape, reg};

impl Lower<'_, '_> {
    /// `intrinsic` is the callee's name, less `llvm.`.
    pub(super) fn try_lower_register_access(&mut self, value: Value, intrinsic: &str) -> Lowered<bool> {
        let (func, inst) = (self.func, &self.func[value]);
        let name = inst.op.call().and_then(|id| func[id].signature.attrs.string(CallSite::REGISTER));
        let written = match (inst.ty, &inst.args[..]) {
            (Type::I64, []) => None,
            (Type::VOID, &[written]) if func.ty(written) == Type::I64 => Some(written),
            _ => return Ok(false),
        };
        match (intrinsic, name, written) {
            ("aarch64.set.fpcr", _, Some(written)) => self.write_system_register(FPCR, written),
            ("aarch64.set.fpsr", _, Some(written)) => self.write_system_register(FPSR, written),
            ("write_register.i64", Some(name), Some(written)) => self.write_register(name, written)?,
            ("read_register.i64" | "read_volatile_register.i64", Some(name), None) => {
                let contents = self.read_register(name)?;
                self.define(value, &[contents]);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn read_register(&mut self, name: &str) -> Lowered<Reg> {
        if name.eq_ignore_ascii_case("sp") {
            return Ok(self.op(Opcode::StackSave, Shape::X, &[]));
        }
        let register = self.register_named(name)?;
        Ok(self.system_register(register))
    }

    fn write_register(&mut self, name: &str, written: Value) -> Lowered {
        if name.eq_ignore_ascii_case("sp") {
            self.set_stack_pointer(written);
        } else if let Some(field) = self.func.bits(written).and_then(|bits| system::state_field(name, bits)) {
            self.effect(Opcode::Msr, Shape::X, &[reg::ZR], Extra::Imm(field));
        } else if system::is_read_only(name) {
            return Err(self.refuse(format!("the register `{name}` cannot be written")));
        } else {
            self.write_system_register(self.register_named(name)?, written);
        }
        Ok(())
    }

    fn register_named(&self, name: &str) -> Lowered<i64> {
        system::register(name).ok_or_else(|| {
            self.refuse(format!(
                "the register `{name}` is not supported: name `sp`, or give a system register as `op0:op1:CRn:CRm:op2`, \
                 where op0 is 2 or 3"
            ))
        })
    }

    pub(super) fn system_register(&mut self, register: i64) -> Reg {
        self.op_with(Opcode::Mrs, Shape::X, &[], Extra::Imm(register))
    }

    fn write_system_register(&mut self, register: i64, written: Value) {
        let contents = self.reg_or_zero(written);
        self.effect(Opcode::Msr, Shape::X, &[contents], Extra::Imm(register));
    }
}
