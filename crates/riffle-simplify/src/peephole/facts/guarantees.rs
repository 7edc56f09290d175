//! Proofs that a pointer is not null, and that a value is not poison. Each looks a few operands deep for attributes,
//! metadata and operations that guarantee it.

use riffle_ir::IntPredicate::Ne;
use riffle_ir::{Attr, Attributes, Block, Constant, Flags, Linkage, Op, Value};

use super::{PROOF_DEPTH, Peephole, Relation};
use crate::edit::is_marked;

/// The phis through which a proof has passed.
#[derive(Clone, Copy)]
struct Behind {
    /// The first, which may count on itself.
    phi: Value,
    /// A block that dominates them all. A value that is not made above it may be an earlier iteration's, of which the
    /// branches above the walk say nothing.
    block: Block,
}

impl Peephole<'_> {
    pub(super) fn is_non_null(&self, pointer: Value) -> bool {
        !self.ty(pointer).is_vector() && self.is_non_null_within(pointer, None, 2 * PROOF_DEPTH)
    }

    fn is_non_null_within(&self, pointer: Value, behind: Option<Behind>, depth: u32) -> bool {
        let pointer = self.func.resolve(pointer);
        let is_test = |known: Relation| known.predicate == Ne && self.bits(known.right) == Some(0);
        let is_tested = self.relations_of(pointer).any(is_test)
            && behind.is_none_or(|behind| self.is_made_above(pointer, behind.block));
        if is_tested || behind.is_some_and(|behind| behind.phi == pointer) {
            return true;
        }
        let (inst, signature) = (&self.func[pointer], &self.func.signature);
        let null_is_no_object = || !signature.attrs.has(Attr::NULL_POINTER_IS_VALID);
        let promises =
            |attrs: &Attributes| attrs.has(Attr::NONNULL) || attrs.dereferenceable > 0 && null_is_no_object();
        let all = |sources: &[Value], behind| {
            depth > 0 && sources.iter().all(|&source| self.is_non_null_within(source, behind, depth - 1))
        };
        match inst.op {
            Op::Alloca(_) => true,
            Op::Const(id) => match self.func[id] {
                Constant::Address(symbol, 0..) => self.cx[symbol].linkage != Linkage::ExternWeak,
                _ => self.bits(pointer).is_some_and(|address| address != 0),
            },
            Op::Param(index) => signature.params.get(index as usize).is_some_and(|param| promises(&param.attrs)),
            Op::Call(id) | Op::Invoke(id) => promises(&self.func[id].signature.result.attrs),
            Op::Load(_) => is_marked(self.func, self.cx, pointer, "nonnull"),
            Op::PtrAdd(_) => {
                (inst.flags.contains(Flags::NUW) || inst.flags.contains(Flags::INBOUNDS) && null_is_no_object())
                    && all(&inst.args[..1], behind)
            }
            Op::Select => all(&inst.args[1..], behind),
            Op::Phi if inst.args.len() <= 2 => {
                let block =
                    if let (Some(home), None) = (inst.block.expand(), behind) { home } else { self.func.entry() };
                all(&inst.args, Some(Behind { phi: behind.map_or(pointer, |behind| behind.phi), block }))
            }
            _ => false,
        }
    }

    /// Whether the value is neither poison nor `undef`.
    pub(in crate::peephole) fn is_never_poison(&self, value: Value) -> bool {
        self.is_never_poison_within(value, &[], PROOF_DEPTH)
    }

    /// Whether `value` can be poison only if `other` is.
    pub(in crate::peephole) fn is_poison_only_with(&self, value: Value, other: Value) -> bool {
        let inst = &self.func[other];
        let shared = if matches!(inst.op, Op::ICmp(_) | Op::FCmp(_)) { &inst.args[..] } else { &[] };
        value == other || self.is_never_poison_within(value, shared, PROOF_DEPTH)
    }

    fn is_never_poison_within(&self, value: Value, excused: &[Value], depth: u32) -> bool {
        let inst = &self.func[value];
        match inst.op {
            _ if excused.contains(&value) => true,
            Op::Freeze | Op::Alloca(_) => true,
            Op::Const(id) => matches!(self.func[id], Constant::Bits(_) | Constant::Address(..)),
            Op::Param(index) => {
                self.func.signature.params.get(index as usize).is_some_and(|param| param.attrs.has(Attr::NOUNDEF))
            }
            Op::Call(id) | Op::Invoke(id) => self.func[id].signature.result.attrs.has(Attr::NOUNDEF),
            Op::Load(_) => is_marked(self.func, self.cx, value, "noundef"),
            Op::Add
            | Op::Sub
            | Op::Mul
            | Op::And
            | Op::Or
            | Op::Xor
            | Op::Ext(_)
            | Op::Trunc
            | Op::Select
            | Op::ICmp(_)
            | Op::FCmp(_)
            | Op::Min(_)
            | Op::Max(_) => {
                depth > 0
                    && !inst.flags.intersects(Flags::POISONING)
                    && inst.args.iter().all(|&arg| self.is_never_poison_within(arg, excused, depth - 1))
            }
            _ => false,
        }
    }
}
