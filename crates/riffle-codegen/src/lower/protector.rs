//! The stack protector, by LangRef's rules for `ssp`, `sspstrong` and `sspreq`: which functions get a canary, which
//! locals go next to it, and the code that sets and checks it.
//!
//! ```text
//! canary
//! large arrays, and structs that hold one      an overflow runs upwards
//! small arrays, and structs that hold one
//! other locals whose address is taken
//! the remaining locals, and spills
//! ```

use riffle_ir::{Attr, Flags, Function, IntPredicate, Op, Value, protector};
use rustc_hash::FxHashMap;

use super::{Lower, Place};
use crate::isa::{Extra as _, Shape as _};
use crate::lower::{Select, Word};
use crate::mir::{AliasClass, Exposure, InstFlags, Reg, Role, Slot, SlotKind};

/// The `alloca`s that may overflow.
pub type Exposures = FxHashMap<Value, Exposure>;

/// How many steps are followed from a pointer towards its object. A longer chain counts as taking the address.
const MAX_STEPS: usize = 8;

/// The pointer from which constant steps lead to this one, and their sum.
fn base_and_offset(func: &Function, mut pointer: Value) -> (Value, i128) {
    let mut offset = 0_i128;
    for _ in 0..MAX_STEPS {
        let inst = &func[pointer];
        let Op::PtrAdd(scale) = inst.op else { break };
        let (Some(index), bits @ 1..=64) = (func.bits(inst.args[1]), func.ty(inst.args[1]).bits()) else { break };
        let unused = 128 - bits;
        offset = offset.saturating_add(((index as i128) << unused >> unused).saturating_mul(scale.into()));
        pointer = inst.args[0];
    }
    (pointer, offset)
}

impl<I: Select> Lower<'_, I> {
    fn find_exposures(&self) -> Exposures {
        let (func, mut exposures) = (self.func, Exposures::default());
        let large = protector::buffer_bytes(&func.signature.attrs).into();
        for user in func.insts() {
            let inst = &func[user];
            if let Op::Alloca(_) = inst.op {
                let size = self.static_size(user);
                if size.is_none_or(|size| size >= large && !inst.flags.contains(Flags::NO_LARGE_ARRAY)) {
                    exposures.insert(user, Exposure::LargeArray);
                } else if !inst.flags.contains(Flags::NO_ARRAY) {
                    exposures.insert(user, Exposure::SmallArray);
                }
            }
            for (index, &arg) in inst.args.iter().enumerate() {
                let (object, offset) = base_and_offset(func, arg);
                if matches!(func[object].op, Op::Alloca(_)) && !self.stays_within(user, index, object, offset) {
                    exposures.entry(object).or_insert(Exposure::AddressTaken);
                }
            }
        }
        exposures
    }

    /// Whether an operand, which points `offset` bytes into `object`, is sure to reach nothing outside it.
    fn stays_within(&self, user: Value, operand: usize, object: Value, offset: i128) -> bool {
        let (func, inst) = (self.func, &self.func[user]);
        let bytes = match (inst.op, operand) {
            (Op::LifetimeStart | Op::LifetimeEnd, _) => return true,
            // The users of a constant step are judged in their turn.
            (Op::PtrAdd(_), 0) => return base_and_offset(func, user).0 == object,
            (Op::Load(_), 0) => Some(self.cx.types.store_size(inst.ty).into()),
            (Op::Store(_), 1) => Some(self.cx.types.store_size(func.ty(inst.args[0])).into()),
            (Op::MemCopy(_) | Op::MemMove(_) | Op::MemSet(_), _) => func.bits(inst.args[2]),
            _ => None,
        };
        match (u128::try_from(offset), bytes, self.static_size(object)) {
            (Ok(start), Some(bytes), Some(size)) => start.saturating_add(bytes) <= size,
            _ => false,
        }
    }

    fn needs_canary(&self, exposures: &Exposures) -> bool {
        let attrs = &self.func.signature.attrs;
        // Apple's compilers take a large array of anything for a string.
        let is_string = |(&alloca, &exposure): (&Value, &Exposure)| {
            exposure == Exposure::LargeArray
                && (self.target.is_apple() || !self.func[alloca].flags.contains(Flags::NO_LARGE_STRING))
        };
        attrs.has(Attr::SSPREQ)
            || attrs.has(Attr::SSPSTRONG) && !exposures.is_empty()
            || exposures.iter().any(is_string)
    }

    /// Reads the guard anew each time, as a copy in a register could be spilled within an overflow's reach.
    fn read_guard(&mut self) -> Reg {
        self.sink.access = (InstFlags::VOLATILE, AliasClass::ANY);
        I::load_guard(self)
    }

    pub fn place_canary(&mut self) {
        if !self.func.signature.attrs.has(Attr::SSP | Attr::SSPSTRONG | Attr::SSPREQ) {
            return;
        }
        let exposures = self.find_exposures();
        if self.needs_canary(&exposures) {
            self.frame.exposures = exposures;
            let canary = Place::of_slot(self.mir.slots.push(Slot { size: 8, align: 8, kind: SlotKind::Canary }));
            let guard = self.read_guard();
            I::store(self, I::Shape::int(64), guard, canary);
            self.frame.canary = Some(canary);
        }
    }

    pub fn check_canary(&mut self) {
        let Some(canary) = self.frame.canary else { return };
        let (guard, kept) = (self.read_guard(), I::load(self, I::Shape::int(64), canary));
        let (smashed, intact) = (self.mir.new_block(), self.mir.new_block());
        I::branch_on_comparison(self, IntPredicate::Ne, I::Shape::int(64), guard, Word::Reg(kept), [smashed, intact]);
        self.switch_to(smashed);
        self.call_runtime("__stack_chk_fail", &[], riffle_ir::Type::VOID);
        self.terminate(Role::Unreachable, I::Shape::int(64), &[], I::Extra::NONE, &[]);
        self.switch_to(intact);
    }
}
