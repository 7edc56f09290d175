//! Stack objects, and what the function's attributes ask of its frame.

use std::cell::OnceCell;

use riffle_ir::{Align, Attr, Op, Value};
use rustc_hash::FxHashMap;

use super::protector::Exposures;
use super::{Lower, Lowered, Place};
use crate::frame::STACK_ALIGN;
use crate::isa::{Extra as _, Shape as _};
use crate::lower::Select;
use crate::mir::{Block, Reg, Role, Slot, SlotId, SlotKind, When};

/// The distance between probes unless another is asked for: the smallest page, and so the smallest guard.
const DEFAULT_PROBE_INTERVAL: u64 = 4096;
/// The largest page. To probe more often than is asked is always right.
const MAX_PROBE_INTERVAL: u64 = 1 << 16;
/// The deepest caller whose frame may be asked for.
pub const MAX_FRAME_DEPTH: u32 = 255;

#[derive(Default)]
pub struct Frame {
    slots: FxHashMap<Value, SlotId>,
    /// The size of all of `slots`.
    bytes: u128,
    pub canary: Option<Place>,
    /// Empty without a canary.
    pub exposures: Exposures,
    hosts: OnceCell<FxHashMap<Value, Value>>,
    is_dynamic: OnceCell<bool>,
    /// The last block in which the stack pointer has moved.
    moved_in: Option<Block>,
    /// Where the result goes, if the convention returns it in memory.
    pub result_address: Option<Reg>,
    /// The size of the named arguments on the stack.
    pub incoming_bytes: u64,
}

impl<I: Select> Lower<'_, I> {
    pub fn read_frame_attributes(&mut self) -> Lowered {
        let attrs = &self.func.signature.attrs;
        if attrs.has(Attr::NAKED) {
            return Err(self.refuse("a `naked` function is not supported"));
        }
        let when = |key| match attrs.string(key) {
            Some("all") => When::Always,
            Some("non-leaf" | "non-leaf-no-reserve") => When::NonLeaf,
            _ => When::Never,
        };
        // Older front ends state branch protection for the whole module.
        let module_asks =
            |flag| self.cx.metadata.module_flag(flag).and_then(|value| value.int()).is_some_and(|on| on == 1);
        let frame = &mut self.mir.frame;
        frame.frame_pointer = match when("frame-pointer") {
            When::Never if self.target.is_apple() => When::NonLeaf,
            asked => asked,
        };
        frame.sign_return_address = match attrs.string("sign-return-address") {
            None if module_asks("sign-return-address-all") => When::Always,
            None if module_asks("sign-return-address") => When::NonLeaf,
            _ => when("sign-return-address"),
        };
        let key = attrs.string("sign-return-address-key");
        frame.sign_with_b_key = key.map_or_else(|| module_asks("sign-return-address-with-bkey"), |key| key == "b_key");
        let targets = attrs.string("branch-target-enforcement");
        let by_module = || module_asks("branch-target-enforcement") || module_asks("cf-protection-branch");
        frame.branch_targets = targets.map_or_else(by_module, |on| on != "false");
        frame.avoids_red_zone = attrs.others.iter().any(|name| &**name == "noredzone");
        frame.prefers_size = self.func.prefers_size();
        let module_flag = |name| self.cx.metadata.module_flag(name);
        if attrs.string("probe-stack").is_some() || module_flag("probe-stack").is_some() {
            let asked = attrs.string("stack-probe-size").and_then(|size| size.parse().ok());
            let asked = asked.or_else(|| module_flag("stack-probe-size")?.int()?.try_into().ok());
            // The stack pointer moves by multiples of 16.
            frame.probe_interval = Some(asked.unwrap_or(DEFAULT_PROBE_INTERVAL).clamp(16, MAX_PROBE_INTERVAL) & !15);
        }
        Ok(())
    }

    /// The size of an `alloca` that runs once and so has a slot. A target that aligns slots by rounding the stack
    /// pointer cannot do so if that moves.
    pub fn static_size(&self, alloca: Value) -> Option<u128> {
        let inst = &self.func[alloca];
        let is_overaligned = matches!(inst.op, Op::Alloca(align) if align.bytes() > STACK_ALIGN);
        if inst.block.expand() != Some(self.func.entry())
            || is_overaligned && I::CONVENTION.realigns_stack && self.has_dynamic_stack()
        {
            return None;
        }
        self.func.bits(inst.args[0])
    }

    pub(super) fn has_dynamic_stack(&self) -> bool {
        let func = self.func;
        let moves = |value: Value| match func[value].op {
            Op::Alloca(_) => func.block_of(value) != Some(func.entry()) || func.bits(func[value].args[0]).is_none(),
            op => op == Op::StackRestore,
        };
        *self.frame.is_dynamic.get_or_init(|| func.insts().any(moves))
    }

    /// The object whose slot this one lies in, which may be itself.
    pub(super) fn host_of(&self, alloca: Value) -> Value {
        self.frame.hosts.get_or_init(|| self.find_hosts()).get(&alloca).copied().unwrap_or(alloca)
    }

    /// A large object gets more than it asks for, so that wide accesses can use scaled offsets.
    pub(super) fn slot_align(&self, alloca: Value) -> u64 {
        let asked = if let Op::Alloca(align) = self.func[alloca].op { align.bytes() } else { 1 };
        asked.max(1 << self.static_size(alloca).unwrap_or(0).max(1).ilog2().min(4))
    }

    pub fn slot_of(&mut self, alloca: Value) -> SlotId {
        let alloca = self.host_of(alloca);
        if let Some(&slot) = self.frame.slots.get(&alloca) {
            return slot;
        }
        let size = self.static_size(alloca).unwrap_or(0).max(1) as u64;
        self.frame.bytes += u128::from(size);
        let limit = I::CONVENTION.max_frame_bytes;
        if self.frame.bytes > limit.into() {
            self.refuse_later(format!("the stack frame is larger than the limit of {limit} bytes"));
        }
        let kind = self.frame.exposures.get(&alloca).map_or(SlotKind::Local, |&exposure| SlotKind::Exposed(exposure));
        let slot = Slot { size, align: self.slot_align(alloca), kind };
        let slot = self.mir.slots.push(slot);
        self.frame.slots.insert(alloca, slot);
        slot
    }

    pub fn lower_alloca(&mut self, value: Value, align: Align) {
        if self.static_size(value).is_none() {
            let bytes = self.zext(self.func[value].args[0], I::Shape::int(64));
            let address = self.op_with(
                Role::DynamicAlloca,
                I::Shape::int(64),
                &[bytes],
                I::Extra::immediate(align.bytes() as i64),
            );
            self.frame.moved_in = Some(self.block);
            self.define(value, &[address]);
        }
    }

    /// Where a call's stack arguments go. Arithmetic on `sp` would be shared or scheduled across a change to it.
    pub fn outgoing_place(&mut self) -> Place {
        let has_moved = self.frame.moved_in == Some(self.block);
        Place::of_reg(if has_moved { self.op(Role::StackSave, I::Shape::int(64), &[]) } else { Reg::SP })
    }

    pub fn lower_stack_pointer(&mut self, value: Value) {
        if let Some(&saved) = self.func[value].args.first() {
            self.set_stack_pointer(saved);
        } else {
            let pointer = self.op(Role::StackSave, I::Shape::int(64), &[]);
            self.define(value, &[pointer]);
        }
    }

    pub fn set_stack_pointer(&mut self, pointer: Value) {
        let pointer = self.reg(pointer);
        self.effect(Role::StackRestore, I::Shape::int(64), &[pointer], I::Extra::NONE);
        self.frame.moved_in = Some(self.block);
    }

    /// The frame record of this function, or of the caller `depth` levels up. `mov` is the target's move of a register.
    pub fn frame_record(&mut self, mov: I::Opcode, depth: u32) -> Reg {
        self.mir.frame.frame_pointer = When::Always;
        let own = self.op(mov, I::Shape::int(64), &[I::REGISTERS.frame_pointer]);
        (0..depth).fold(own, |record, _| I::load(self, I::Shape::int(64), Place::of_reg(record)))
    }
}
