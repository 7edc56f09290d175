//! Sibling-call optimization: which calls may become jumps.
//!
//! The call must be the last thing that the function does, its result must be the function's, and its arguments must fit
//! the stack that the function's own came in.

use riffle_ir::{Attr, Constant, Flags, Linkage, Op, Signature, Value};

use super::Lower;
use super::call::promised_extension;
use crate::lower::Select;

impl<I: Select> Lower<'_, I> {
    /// Whether a call may replace the function's frame with the callee's.
    pub(super) fn may_jump_to(&self, call: Value, callee: &Signature) -> bool {
        let (func, own) = (self.func, &*self.func.signature);
        let is_required = func[call].flags.contains(Flags::MUST_TAIL);
        let is_allowed =
            func[call].flags.contains(Flags::TAIL) && own.attrs.string("disable-tail-calls") != Some("true");
        if !is_required && !is_allowed {
            return false;
        }
        let Some(returned) = self.returned_after(call) else { return false };
        let extension = |signature: &Signature| promised_extension(signature.result.ty, &signature.result.attrs);
        let result_fits = match returned {
            Some(value) if value == call => extension(own).is_none_or(|sign| extension(callee) == Some(sign)),
            Some(value) if !func.is_undefined(value) => false,
            _ => self.frame.result_address.is_none() && I::result(&self.cx.types, callee.result.ty).is_some(),
        };
        let is_weak = func.constant(func[call].args[0]).is_some_and(
            |address| matches!(*address, Constant::Address(symbol, _) if self.cx[symbol].linkage == Linkage::ExternWeak),
        );
        let [passed, received] = [callee, own].map(|signature| self.target.arguments(&self.cx.types, signature));
        let stack_fits = passed.stack_bytes <= self.frame.incoming_bytes
            && passed.stack_align <= received.stack_align.max(crate::frame::STACK_ALIGN)
            && own.params.iter().chain(&callee.params).all(|param| param.attrs.byval.is_none());
        let returns_twice = func.call_has(self.cx, call, Attr::RETURNS_TWICE);
        let passes_on = |sret| func[call].args.get(1) == Some(&sret) && callee.params[0].attrs.sret.is_some();
        let address_fits = I::CONVENTION.returned_address.is_none() || self.own_sret().is_none_or(passes_on);
        result_fits
            && stack_fits
            && address_fits
            && own.variadic.is_none()
            && !returns_twice
            && (is_required || !is_weak)
    }

    /// What the function returns right after `call`, if it does nothing else first.
    fn returned_after(&self, call: Value) -> Option<Option<Value>> {
        let func = self.func;
        let emits_code = |value: &Value| !matches!(func[*value].op, Op::LifetimeEnd | Op::Assume | Op::Phi);
        let block = &func[self.current_block()];
        let mut backwards = block.insts.iter().rev().copied().filter(emits_code);
        let last = backwards.next()?;
        if backwards.next() != Some(call) {
            return None;
        }
        if func[last].op == Op::Return {
            return Some(func[last].args.first().copied());
        }
        let (Op::Jump, &[exit]) = (func[last].op, &block.succs[..]) else { return None };
        let first = func[exit].insts.iter().copied().find(emits_code).filter(|&first| func[first].op == Op::Return)?;
        match func[first].args.first() {
            Some(&phi) if func.block_of(phi) == Some(exit) => self.incoming(phi, exit).map(Some),
            returned => Some(returned.copied()),
        }
    }
}
