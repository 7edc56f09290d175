//! Stack objects, the stack protector, and what the function's attributes ask of its frame.

use riffle_ir::{Align, Attr, Op, Value};
use rustc_hash::FxHashMap;

use super::variadic::SaveAreas;
use super::{Lower, Lowered, Place};
use crate::mir::{AliasClass, Block, Cond, Extra, InstFlags, Opcode, Reg, Shape, Slot, SlotId, SlotKind, When};

/// Under `ssp`, the least size of an object that gets a protector, unless the function states another.
const PROTECTED_BYTES: u128 = 8;

/// The most that a function's stack objects of fixed size may take together.
const MAX_FRAME_BYTES: u128 = 1 << 32;

#[derive(Default)]
pub(super) struct Frame {
    slots: FxHashMap<Value, SlotId>,
    /// The size of all of `slots`.
    bytes: u128,
    canary: Option<Place>,
    /// The last block in which the stack pointer has moved.
    moved_in: Option<Block>,
    /// Where the result goes, if the convention returns it in memory.
    pub result_address: Option<Reg>,
    /// The size of the named arguments on the stack.
    pub incoming_bytes: u64,
    pub save_areas: Option<SaveAreas>,
}

impl Lower<'_> {
    pub(super) fn read_frame_attributes(&mut self) -> Lowered {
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
        frame.branch_targets = targets.map_or_else(|| module_asks("branch-target-enforcement"), |on| on != "false");
        frame.probe_stack = attrs.string("probe-stack").is_some();
        Ok(())
    }

    /// The size of an `alloca` that runs once and so has a slot.
    fn static_size(&self, alloca: Value) -> Option<u128> {
        self.func.bits(self.func[alloca].args[0]).filter(|_| self.func.block_of(alloca) == Some(self.func.entry()))
    }

    pub(super) fn slot_of(&mut self, alloca: Value) -> SlotId {
        if let Some(&slot) = self.frame.slots.get(&alloca) {
            return slot;
        }
        let size = self.static_size(alloca).unwrap_or(0).max(1) as u64;
        self.frame.bytes += u128::from(size);
        if self.frame.bytes > MAX_FRAME_BYTES {
            self.refuse_later(format!("the stack frame is larger than the limit of {MAX_FRAME_BYTES} bytes"));
        }
        let align = if let Op::Alloca(align) = self.func[alloca].op { align.bytes() } else { 1 };
        // Wide accesses to a large object can then use scaled offsets.
        let slot = Slot { size, align: align.max(1 << size.ilog2().min(4)), kind: SlotKind::Local };
        let slot = self.mir.slots.push(slot);
        self.frame.slots.insert(alloca, slot);
        slot
    }

    pub(super) fn lower_alloca(&mut self, value: Value, align: Align) {
        if self.static_size(value).is_none() {
            let bytes = self.zext(self.func[value].args[0], Shape::X);
            let address = self.op_imm(Opcode::DynamicAlloca, Shape::X, bytes, align.bytes() as i64);
            self.frame.moved_in = Some(self.block);
            self.define(value, &[address]);
        }
    }

    /// Where a call's stack arguments go. Arithmetic on `sp` would be shared or scheduled across a change to it.
    pub(super) fn outgoing_place(&mut self) -> Place {
        let has_moved = self.frame.moved_in == Some(self.block);
        Place::of_reg(if has_moved { self.op(Opcode::StackSave, Shape::X, &[]) } else { Reg::SP })
    }

    pub(super) fn lower_stack_pointer(&mut self, value: Value) {
        if let Some(&saved) = self.func[value].args.first() {
            let saved = self.reg(saved);
            self.effect(Opcode::StackRestore, Shape::X, &[saved], Extra::None);
            self.frame.moved_in = Some(self.block);
        } else {
            let pointer = self.op(Opcode::StackSave, Shape::X, &[]);
            self.define(value, &[pointer]);
        }
    }

    fn needs_canary(&self) -> bool {
        let (func, attrs) = (self.func, &self.func.signature.attrs);
        let stated = || attrs.string("stack-protector-buffer-size")?.parse().ok();
        let least = if attrs.has(Attr::SSPSTRONG) { 0 } else { stated().unwrap_or(PROTECTED_BYTES) };
        let is_protected = |value: Value| {
            matches!(func[value].op, Op::Alloca(_)) && self.static_size(value).is_none_or(|size| size >= least)
        };
        attrs.has(Attr::SSPREQ) || attrs.has(Attr::SSP | Attr::SSPSTRONG) && func.insts().any(is_protected)
    }

    /// Reads the guard anew each time, as a copy in a register could be spilled within an overflow's reach.
    fn load_guard(&mut self) -> Reg {
        self.sink.access = (InstFlags::VOLATILE, AliasClass::ANY);
        let guard = self.mir.runtime_symbol("__stack_chk_guard");
        let address = self.op_with(Opcode::GotAddress, Shape::X, &[], Extra::Symbol(guard, 0));
        self.load(Shape::X, Place::of_reg(address))
    }

    pub(super) fn place_canary(&mut self) {
        if self.needs_canary() {
            let canary = Place::of_slot(self.mir.slots.push(Slot { size: 8, align: 8, kind: SlotKind::Canary }));
            let guard = self.load_guard();
            self.store(Shape::X, guard, canary);
            self.frame.canary = Some(canary);
        }
    }

    pub(super) fn check_canary(&mut self) {
        let Some(canary) = self.frame.canary else { return };
        let uses = [self.load_guard(), self.load(Shape::X, canary)];
        let (smashed, intact) = (self.mir.new_block(), self.mir.new_block());
        self.set_flags(Opcode::Cmp, Shape::X, &uses, Extra::None);
        self.branch_on_flags(Cond::Ne, smashed, intact);
        self.switch_to(smashed);
        self.call_runtime("__stack_chk_fail", &[], riffle_ir::Type::VOID);
        self.terminate(Opcode::Unreachable, Shape::X, &[], Extra::None, &[]);
        self.switch_to(intact);
    }

    /// The frame record of this function, or of the caller `depth` levels up.
    pub(super) fn frame_record(&mut self, depth: u32) -> Reg {
        self.mir.frame.frame_pointer = When::Always;
        let own = self.op(Opcode::Mov, Shape::X, &[Reg::FP]);
        (0..depth).fold(own, |record, _| self.load(Shape::X, Place::of_reg(record)))
    }
}
