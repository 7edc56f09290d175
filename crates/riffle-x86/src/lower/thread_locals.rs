//! The addresses of thread-locals.

use riffle_codegen::lower::{self};
use riffle_ir::TlsModel;

use super::Lower;
use super::address::Memory;
use crate::mir::reg::{RAX, REGISTERS};
use crate::mir::{Address, Base, Callee, Extra, Opcode, Reg, RegKind, Shape, Symbol, Transfer};

impl Lower<'_, '_> {
    pub(super) fn thread_pointer(&mut self) -> Reg {
        // The first word of the control block is its own address.
        self.op_with(Opcode::Mov, Shape::Q, &[], Extra::Mem(Address::new(Base::Thread, 0)))
    }

    pub(super) fn thread_local_address(&mut self, symbol: Symbol, model: TlsModel) -> Reg {
        if model >= TlsModel::InitialExec {
            let pointer = self.thread_pointer();
            if model == TlsModel::LocalExec {
                return self.op_with(
                    Opcode::Lea,
                    Shape::Q,
                    &[pointer],
                    Extra::Mem(Address::new(Base::ThreadLocal(symbol), 0)),
                );
            }
            let offset =
                self.op_with(Opcode::Mov, Shape::Q, &[], Extra::Mem(Address::new(Base::ThreadOffset(symbol), 0)));
            return self.lea(Shape::Q, &Memory::of_reg(pointer, 0).indexed(offset, 1));
        }
        let mut defs = lower::Fixed::new();
        let address = self.receive(RegKind::Int, RAX, &mut defs);
        let call =
            Transfer { callee: Callee::ThreadLocal(symbol), clobbers: REGISTERS.call_clobbered, ..Transfer::default() };
        self.transfer(Opcode::Call, &defs, &[], None, call);
        address
    }
}
