//! The addresses of globals and thread-locals.

use riffle_ir::{Constant, GlobalKind, Linkage, Signature, Symbol, TlsModel, Value};

use super::call::Fixed;
use super::{Lower, Place};
use crate::Relocation;
use crate::mir::{self, Callee, Extra, Opcode, Reg, RegKind, RegSet, Shape, Transfer};

impl Lower<'_> {
    /// Whether a call takes this function's address from the global offset table, as `-fno-plt` asks. A library
    /// function that the optimizer has declared has no `nonlazybind`, and goes by the module's flag.
    pub(super) fn bypasses_plt(&self, callee: Symbol) -> bool {
        let global = &self.cx[callee];
        let is_eager = |signature: &Signature| signature.attrs.others.iter().any(|other| &**other == "nonlazybind");
        !global.is_near(self.target.relocation == Relocation::Shared)
            && (global.signature().is_some_and(|signature| is_eager(signature))
                || !global.is_defined() && self.runtime_bypasses_plt())
    }

    pub(super) fn runtime_bypasses_plt(&self) -> bool {
        self.cx.metadata.module_flag("RtLibUseGOT").is_some_and(|flag| flag.int() != Some(0))
    }

    pub(super) fn symbol_place(&mut self, symbol: Symbol) -> Place {
        let (global, name) = (&self.cx[symbol], mir::Symbol::Global(symbol.as_u32()));
        if global.thread_local.is_some() {
            return Place::of_reg(self.thread_local_address(symbol));
        }
        let is_strong = global.is_defined() && global.linkage == Linkage::External;
        if !(global.is_near(self.target.relocation == Relocation::Shared) || self.target.is_apple() && is_strong) {
            return Place::of_reg(self.op_with(Opcode::GotAddress, Shape::X, &[], Extra::Symbol(name, 0)));
        }
        let GlobalKind::Variable { ty, .. } = global.kind else { return Place::of_symbol(name, 1, 0) };
        let types = &self.cx.types;
        Place::of_symbol(name, global.align.map_or(types.align(ty), |align| align.bytes()), types.size(ty))
    }

    pub(super) fn lower_thread_local(&mut self, value: Value) {
        let variable = self.func[value].args[0];
        match self.func.constant(variable) {
            Some(&Constant::Address(symbol, offset)) => {
                let address = self.thread_local_address(symbol);
                let address = self.add_constant(Shape::X, address, offset);
                self.define(value, &[address]);
            }
            _ => self.alias(value, variable),
        }
    }

    fn thread_local_address(&mut self, symbol: Symbol) -> Reg {
        let (global, name) = (&self.cx[symbol], mir::Symbol::Global(symbol.as_u32()));
        let possible = match self.target.relocation {
            Relocation::Shared => TlsModel::GeneralDynamic,
            Relocation::Executable if global.is_near(false) => TlsModel::LocalExec,
            Relocation::Executable => TlsModel::InitialExec,
        };
        let callee = match global.thread_local.map_or(possible, |asked| asked.max(possible)) {
            _ if self.target.is_apple() => Callee::AppleThreadLocal(name),
            TlsModel::LocalExec => return self.op_with(Opcode::TlsLocalExec, Shape::X, &[], Extra::Symbol(name, 0)),
            TlsModel::InitialExec => {
                return self.op_with(Opcode::TlsInitialExec, Shape::X, &[], Extra::Symbol(name, 0));
            }
            TlsModel::GeneralDynamic | TlsModel::LocalDynamic => Callee::ThreadLocal(name),
        };
        let changed = [0, 1, 16, 17, 30].map(Reg::x);
        let (clobbers, mut defs) = (changed.into_iter().fold(RegSet::default(), RegSet::with), Fixed::new());
        let address = self.receive(RegKind::Int, Reg::x(0), &mut defs);
        self.transfer(Opcode::Call, &defs, &[], None, Transfer { callee, clobbers, ..Transfer::default() });
        address
    }
}
