//! `asm goto`, which LLVM spells `callbr`. It becomes inline assembly with an exit, and a `switch` on that exit.

use std::sync::Arc;

use riffle_ir::{Aggregate, Args, AsmRole, Assembly, CallSite, Callee, Constant, Flags, Op, Signature, Type, Value};

use super::body::Body;
use super::cursor::{Parsed, fault};

const NO_FLAGS: Flags = Flags::empty();

impl Body<'_, '_, '_> {
    /// Reads the labels of the `callbr` at `start`, whose call has been read. Returns its result.
    pub(super) fn assembly_with_labels(
        &mut self,
        mut assembly: Assembly,
        mut signature: Signature,
        mut args: Args,
        start: usize,
    ) -> Parsed<Option<Value>> {
        self.expect_word("to")?;
        self.successor()?;
        self.expect(b'[')?;
        let mut first = true;
        while self.next_item(&mut first, b']')? {
            self.successor()?;
        }
        let labels = self.func[self.block].succs.len() - 1;
        let ty = signature.result.ty;
        let outputs = match self.cx.types.aggregate(ty) {
            Some(Aggregate::Struct { fields, .. }) if assembly.result_count() > 1 => fields.to_vec(),
            _ if ty == Type::VOID => Vec::new(),
            _ => vec![ty],
        };
        if assembly.label_count() == 0 {
            self.mark_label_arguments(&mut assembly, &mut signature, &mut args, labels);
        }
        if assembly.label_count() != labels {
            return fault(start, "the labels of this `callbr` do not match its constraints");
        }

        if labels > 0 {
            signature.result = self.cx.types.tuple(&[&outputs[..], &[Type::I32]].concat()).into();
        }
        // Leaving by a label is an effect, even if the statement does not say that it has any.
        assembly.side_effects = true;
        let whole_type = signature.result.ty;
        let site = self.func.add_call(Arc::new(CallSite { callee: Callee::Asm(assembly.into()), signature }));
        let whole = self.emit(Op::Asm(site), whole_type, &args, NO_FLAGS);
        if labels == 0 {
            self.emit(Op::Jump, Type::VOID, &[], NO_FLAGS);
            return Ok(Some(whole));
        }

        let mut result = None;
        for (index, &output) in (0..).zip(&outputs) {
            let member = self.emit(Op::ExtractValue(index), output, &[whole], NO_FLAGS);
            result = Some(if outputs.len() == 1 {
                member
            } else {
                let so_far = result.unwrap_or_else(|| self.func.intern(ty, Constant::Poison));
                self.emit(Op::InsertValue(index), ty, &[so_far, member], NO_FLAGS)
            });
        }
        let mut cases = vec![self.emit(Op::ExtractValue(outputs.len() as u32), Type::I32, &[whole], NO_FLAGS)];
        cases.extend((1..=labels).map(|exit| self.func.intern(Type::I32, Constant::Bits(exit as u128))));
        self.emit(Op::Switch, Type::VOID, &cases, NO_FLAGS);
        Ok(result)
    }

    /// Clang 14 passes the address of each label as an argument, in the order of the labels.
    fn mark_label_arguments(&self, assembly: &mut Assembly, signature: &mut Signature, args: &mut Args, labels: usize) {
        let inputs = assembly.operands.iter_mut().filter(|operand| !operand.is_output());
        let mut left = labels;
        for (operand, index) in inputs.rev().zip((0..args.len()).rev()) {
            if left > 0 && matches!(self.func.constant(args[index]), Some(Constant::BlockAddress(..))) {
                (operand.role, operand.codes) = (AsmRole::Label, "i".into());
                args.remove(index);
                signature.params.remove(index);
                left -= 1;
            }
        }
    }
}
