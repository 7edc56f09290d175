//! The addresses of thread-locals.

use riffle_codegen::lower::Fixed;
use riffle_ir::TlsModel;

use super::Lower;
use crate::mir::{Callee, Extra, Opcode, Reg, RegKind, RegSet, Shape, Symbol, Transfer, reg};

impl Lower<'_, '_> {
    pub(super) fn thread_local_address(&mut self, name: Symbol, model: TlsModel) -> Reg {
        match model {
            _ if self.target.is_apple() => {}
            TlsModel::LocalExec => return self.op_with(Opcode::TlsLocalExec, Shape::X, &[], Extra::Symbol(name, 0)),
            TlsModel::InitialExec => {
                return self.op_with(Opcode::TlsInitialExec, Shape::X, &[], Extra::Symbol(name, 0));
            }
            TlsModel::GeneralDynamic | TlsModel::LocalDynamic => {}
        }
        // The routine in a descriptor, or in one of Apple's thread-local variables, changes no other register.
        let callee = Callee::ThreadLocal(name);
        let changed = [0, 1, 16, 17, 30].map(reg::x);
        let (clobbers, mut defs) = (changed.into_iter().fold(RegSet::default(), RegSet::with), Fixed::new());
        let address = self.receive(RegKind::Int, reg::x(0), &mut defs);
        self.transfer(Opcode::Call, &defs, &[], None, Transfer { callee, clobbers, ..Transfer::default() });
        address
    }
}
