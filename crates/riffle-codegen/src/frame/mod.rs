//! What the stack frames of all targets have in common: what a function needs, the order of its slots, and where its
//! prologue goes. The target places the saved registers around those, and writes the code.

mod shrink_wrap;

use cranelift_entity::SecondaryMap;
pub use shrink_wrap::Region;

use crate::isa::{Extra as _, Isa};
use crate::mir::{Function, Reg, RegSet, Role, Slot, SlotId, SlotKind, When};

/// The alignment of the stack pointer at a call.
pub const STACK_ALIGN: u64 = 16;

#[derive(Clone, Copy, Default)]
pub struct Position {
    /// From the first slot, until the target moves it.
    pub offset: i64,
    /// What the address is rounded up to, if it needs more than the stack gives.
    pub round_to: Option<u64>,
}

/// What the instructions of a function ask of its frame.
#[derive(Default)]
pub struct Demands {
    pub written: RegSet,
    accessed: SecondaryMap<SlotId, bool>,
    address_taken: SecondaryMap<SlotId, bool>,
}

/// The slots that a function uses, in order, and their total size.
pub struct Slots {
    pub order: Vec<SlotId>,
    pub positions: SecondaryMap<SlotId, Position>,
    pub bytes: u64,
}

impl Demands {
    /// Also records in the function whether it has calls and dynamic allocations.
    pub fn survey<I: Isa>(func: &mut Function<I>) -> Demands {
        let mut demands = Demands::default();
        let info = &mut func.frame;
        (info.has_calls, info.has_dynamic_alloca) = (false, false);
        let mut sets_stack_pointer = false;
        for inst in func.layout.iter().flat_map(|&block| &func.blocks[block].insts) {
            match inst.role() {
                Role::Entry => continue,
                Role::Call => info.has_calls = true,
                Role::DynamicAlloca => info.has_dynamic_alloca = true,
                Role::StackRestore => sets_stack_pointer = true,
                _ => {}
            }
            demands.written =
                inst.defs().iter().filter(|&&def| def != Reg::SP).fold(demands.written, |set, &def| set.with(def));
            if let Some(slot) = inst.extra.as_slot() {
                demands.accessed[slot] = true;
                demands.address_taken[slot] |= inst.role() == Role::FrameAddress;
            }
        }
        // A function that keeps nothing on the stack may leave the stack pointer changed, as `llvm.write_register` asks.
        info.has_dynamic_alloca |= sets_stack_pointer
            && (info.has_calls
                || info.frame_pointer == When::Always
                || info.sign_return_address == When::Always
                || demands.accessed.values().any(|&is_accessed| is_accessed)
                || demands
                    .written
                    .iter()
                    .any(|reg| I::REGISTERS.link.contains(reg) || !I::REGISTERS.call_clobbered.contains(reg)));
        demands
    }

    /// Gives the slots that are used offsets from zero: small ones first, where they are easiest to reach, but what
    /// may overflow after all that it could harm, and the canary last. Offset zero will be a multiple of `base_align`.
    pub fn arrange_slots<I: Isa>(&self, func: &Function<I>, base_align: u64) -> Slots {
        let is_ours = |&slot: &SlotId| self.accessed[slot] && !matches!(func.slots[slot].kind, SlotKind::Incoming(_));
        let mut slots: Vec<SlotId> = func.slots.keys().filter(is_ours).collect();
        slots.sort_by_key(|&slot| {
            let Slot { kind, size, .. } = func.slots[slot];
            let exposure = if let SlotKind::Exposed(exposure) = kind { Some(exposure) } else { None };
            (kind == SlotKind::Canary, exposure, size)
        });
        let (mut positions, mut bytes) = (SecondaryMap::new(), 0_u64);
        for &slot in &slots {
            let data = &func.slots[slot];
            // Only a slot's address can show how it is aligned.
            let round_to = (data.align > base_align && self.address_taken[slot]).then_some(data.align);
            let natural = data.size.clamp(1, STACK_ALIGN).next_power_of_two();
            bytes = bytes.next_multiple_of(data.align.clamp(natural, base_align));
            positions[slot] = Position { offset: bytes as i64, round_to };
            bytes += data.size + round_to.map_or(0, |align| align - STACK_ALIGN);
        }
        Slots { order: slots, positions, bytes: bytes.next_multiple_of(STACK_ALIGN) }
    }
}
