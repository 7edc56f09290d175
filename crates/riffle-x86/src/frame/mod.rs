//! The stack frame: where everything goes, and the code that makes and removes it.
//!
//! ```text
//! stack arguments      <- the CFA
//! return address
//! rbp                  <- rbp, if it is the frame pointer
//! other saved registers
//! slots
//! dynamic allocations
//! outgoing arguments   <- rsp
//! ```
//!
//! A leaf with few slots keeps them in the red zone, below rsp. If a slot or an outgoing argument wants more than 16
//! bytes of alignment, rsp is rounded down, and rbp leads back. Slots are reached from rsp unless that moves.

mod writer;

use cranelift_entity::SecondaryMap;
use riffle_codegen::frame::{Demands, Position, Region, STACK_ALIGN};
use smallvec::SmallVec;

use crate::mir::reg::{RBP, REGISTERS};
use crate::mir::{Function, Opcode, Reg, RegSet, SlotId, SlotKind, When};

/// How far below rsp no signal handler writes.
const RED_ZONE: u64 = 128;
const WORD: u64 = 8;

#[derive(Default)]
pub struct Frame {
    /// In the order of their pushes, with the frame pointer first.
    saves: SmallVec<[Reg; 6]>,
    /// From the end of the outgoing arguments.
    positions: SecondaryMap<SlotId, Position>,
    outgoing: u64,
    /// The bytes below the saved registers, and how many of them rsp moves past.
    size: u64,
    adjustment: u64,
    align: u64,
    has_pointer: bool,
    /// The interval of the probes, if the frame is so large that it needs some.
    probes: Option<u64>,
    region: Region,
}

fn has(func: &Function, ops: &[Opcode]) -> bool {
    func.layout.iter().flat_map(|&block| &func.blocks[block].insts).any(|inst| ops.contains(&inst.op))
}

/// The alignment that locals and arguments must have.
fn required_alignment(func: &Function) -> u64 {
    let locals = func.slots.values().filter(|slot| slot.kind != SlotKind::Spill).map(|slot| slot.align);
    locals.fold(func.frame.outgoing_align.max(STACK_ALIGN), u64::max)
}

/// Whether the allocator must leave rbp alone.
pub fn may_need_pointer(func: &Function) -> bool {
    func.frame.frame_pointer != When::Never
        || required_alignment(func) > STACK_ALIGN
        || has(func, &[Opcode::DynamicAlloca, Opcode::StackRestore])
}

impl Frame {
    /// Lays out the frame of an allocated function. It may copy a returning block, so that some paths need no frame.
    pub fn plan(func: &mut Function) -> Frame {
        let demands = Demands::survey(func);
        let info = &func.frame;
        // Inline assembly may call.
        let may_call = info.has_calls || has(func, &[Opcode::Assembly]);
        let mut align = required_alignment(func);
        // A spill of 32 bytes should not straddle two cache lines, but that is not worth a register.
        if !demands.written.contains(RBP) && !info.has_dynamic_alloca {
            align = func.slots.values().map(|slot| slot.align).fold(align, u64::max);
        }
        let slots = demands.arrange_slots(func, if info.has_dynamic_alloca { STACK_ALIGN } else { align });
        if slots.bytes == 0 {
            align = info.outgoing_align.max(STACK_ALIGN);
        }
        let has_pointer = info.frame_pointer == When::Always
            || info.frame_pointer == When::NonLeaf && info.has_calls
            || info.has_dynamic_alloca
            || align > STACK_ALIGN;
        let others = REGISTERS.callee_saved.iter().filter(|&reg| demands.written.contains(reg));
        let saves: SmallVec<_> =
            has_pointer.then_some(RBP).into_iter().chain(others.filter(|&reg| reg != RBP || !has_pointer)).collect();

        let (pushed, outgoing) =
            (WORD * (1 + saves.len() as u64), u64::from(info.outgoing_bytes).next_multiple_of(align));
        let is_aligned = may_call || slots.bytes > 0 || info.has_dynamic_alloca;
        let size = outgoing + slots.bytes + if is_aligned { pushed % STACK_ALIGN } else { 0 };
        let moves = may_call || info.has_dynamic_alloca || align > STACK_ALIGN || info.avoids_red_zone;
        let mut frame = Frame {
            adjustment: if moves { size } else { size.saturating_sub(RED_ZONE) },
            probes: info.probe_interval.filter(|&interval| size + align - STACK_ALIGN >= interval),
            positions: slots.positions,
            region: Region::default(),
            saves,
            outgoing,
            size,
            align,
            has_pointer,
        };
        if frame.probes.is_some() {
            frame.adjustment = size;
        }
        if size > 0 || !frame.saves.is_empty() {
            // The probes need r11, which is free only at the entry.
            let on_every_path = info.frame_pointer == When::Always
                || frame.probes.is_some()
                || may_call && has(func, &[Opcode::Assembly]);
            frame.region = Region::choose(func, frame.saved(), on_every_path);
        }
        func.frame.bytes = pushed - WORD + size;
        frame
    }

    fn saved(&self) -> RegSet {
        self.saves.iter().fold(RegSet::EMPTY, |set, &reg| set.with(reg))
    }

    /// The distance from the last saved register to the CFA.
    fn pushed(&self) -> u64 {
        WORD * (1 + self.saves.len() as u64)
    }
}
