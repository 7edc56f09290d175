//! The addresses of globals and thread-locals.

use riffle_ir::{Attr, Constant, GlobalKind, Linkage, Signature, Symbol, TlsModel, Value};

use super::{Lower, Place};
use crate::Relocation;
use crate::isa::{Extra as _, Shape as _};
use crate::lower::Select;
use crate::mir::{self, Reg, Role};

impl<I: Select> Lower<'_, I> {
    /// Whether a call takes this function's address from the global offset table, as `-fno-plt` asks. A library
    /// function that the optimizer has declared has no `nonlazybind`, and goes by the module's flag.
    pub fn bypasses_plt(&self, callee: Symbol) -> bool {
        let global = &self.cx[callee];
        let is_eager = |signature: &Signature| signature.attrs.has(Attr::NONLAZYBIND);
        !global.is_near(self.target.relocation() == Relocation::Shared)
            && (global.signature().is_some_and(|signature| is_eager(signature))
                || !global.is_defined() && self.runtime_bypasses_plt())
    }

    pub fn runtime_bypasses_plt(&self) -> bool {
        self.cx.metadata.module_flag("RtLibUseGOT").is_some_and(|flag| flag.int() != Some(0))
    }

    pub fn symbol_place(&mut self, symbol: Symbol) -> Place {
        let (global, name) = (&self.cx[symbol], mir::Symbol::Global(symbol.as_u32()));
        if global.thread_local.is_some() {
            return Place::of_reg(self.own_copy(symbol));
        }
        let is_strong = global.is_defined() && global.linkage == Linkage::External;
        if !(global.is_near(self.target.relocation() == Relocation::Shared) || self.target.is_apple() && is_strong) {
            return Place::of_reg(self.op_with(Role::GotAddress, I::Shape::int(64), &[], I::Extra::symbol(name, 0)));
        }
        let GlobalKind::Variable { ty, .. } = global.kind else { return Place::of_symbol(name, 1, 0) };
        let types = &self.cx.types;
        Place::of_symbol(name, global.align.map_or(types.align(ty), |align| align.bytes()), types.size(ty))
    }

    pub fn lower_thread_local(&mut self, value: Value) {
        let variable = self.func[value].args[0];
        match self.func.constant(variable) {
            Some(&Constant::Address(symbol, offset)) => {
                let address = self.own_copy(symbol);
                let address = I::add_constant(self, I::Shape::int(64), address, offset);
                self.define(value, &[address]);
            }
            _ => self.alias(value, variable),
        }
    }

    /// The address of this thread's copy, by the cheapest model that is sure to work.
    fn own_copy(&mut self, symbol: Symbol) -> Reg {
        let (global, name) = (&self.cx[symbol], mir::Symbol::Global(symbol.as_u32()));
        let possible = match self.target.relocation() {
            Relocation::Shared => TlsModel::GeneralDynamic,
            Relocation::Executable if global.is_near(false) => TlsModel::LocalExec,
            Relocation::Executable => TlsModel::InitialExec,
        };
        I::thread_local_address(self, name, global.thread_local.map_or(possible, |asked| asked.max(possible)))
    }
}
