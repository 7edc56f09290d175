//! The stack frame: where everything goes, and the code that makes and removes it.
//!
//! ```text
//! stack arguments      <- the CFA
//! slots, if they are few
//! callee-saved registers
//! x29, x30             <- x29
//! slots, otherwise
//! dynamic allocations
//! outgoing arguments   <- sp
//! ```
//!
//! One pre-indexed store makes the part down to x29, which is all of most frames. The stack pointer is never realigned:
//! a slot that wants more than 16 bytes of alignment is padded, and its address is rounded up where it is used.

mod shrink_wrap;
mod writer;

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::mir::{Address, Block, Function, Opcode, Reg, RegSet, Slot, SlotId, SlotKind, When};

const STACK_ALIGN: u64 = 16;
/// The farthest that a pair, and a single register, can push and pop.
const PAIR_REACH: u64 = 496;
const SINGLE_REACH: u64 = 240;
/// The most probes that are made without a loop.
const UNROLLED_PROBES: u64 = 4;

/// One or two registers of a class, saved at this offset from the bottom of the save area.
struct Save {
    regs: SmallVec<[Reg; 2]>,
    offset: i32,
}

#[derive(Clone, Copy, Default)]
struct Position {
    /// From the bottom of the save area.
    offset: i64,
    /// What the address is rounded up to, if it needs more than the stack gives.
    round_to: Option<u64>,
}

#[derive(Default)]
pub struct Frame {
    saves: Vec<Save>,
    positions: SecondaryMap<SlotId, Position>,
    /// The bytes above and below the bottom of the save area.
    upper: u64,
    lower: u64,
    outgoing: u64,
    has_pointer: bool,
    is_signed: bool,
    /// The block that makes the frame, and the blocks that begin with it made.
    prologue: Option<Block>,
    framed: SecondaryMap<Block, bool>,
}

/// What the instructions of a function ask of its frame.
#[derive(Default)]
struct Demands {
    written: RegSet,
    accessed: SecondaryMap<SlotId, bool>,
    address_taken: SecondaryMap<SlotId, bool>,
}

impl Frame {
    /// Lays out the frame of an allocated function. It may copy a returning block, so that some paths need no frame.
    pub fn plan(func: &mut Function) -> Frame {
        let demands = survey(func);
        let info = &func.frame;
        let applies = |when| when == When::Always || when == When::NonLeaf && info.has_calls;
        let mut frame =
            Frame { outgoing: u64::from(info.outgoing_bytes).next_multiple_of(STACK_ALIGN), ..Frame::default() };
        let (slots, slot_bytes) = frame.arrange_slots(func, &demands);
        let probes_in_loop =
            info.probe_interval.is_some_and(|step| slot_bytes + frame.outgoing > UNROLLED_PROBES * step);
        frame.has_pointer = applies(info.frame_pointer) || info.has_dynamic_alloca || probes_in_loop;
        let saves_link = info.has_calls || frame.has_pointer || demands.written.contains(Reg::LR);
        frame.is_signed =
            info.sign_return_address == When::Always || info.sign_return_address == When::NonLeaf && saves_link;
        let save_bytes = frame.arrange_saves(demands.written, saves_link);

        let reach = frame.saves.first().map_or(0, |save| if save.regs.len() == 2 { PAIR_REACH } else { SINGLE_REACH });
        let reach = reach.min(info.probe_interval.unwrap_or(reach));
        // A canary must lie between dynamic allocations and the return address.
        let guards_record =
            info.has_dynamic_alloca && slots.iter().any(|&slot| func.slots[slot].kind == SlotKind::Canary);
        let slots_above = save_bytes + slot_bytes <= reach && !guards_record;
        frame.upper = save_bytes + if slots_above { slot_bytes } else { 0 };
        frame.lower = frame.outgoing + if slots_above { 0 } else { slot_bytes };
        for slot in slots {
            frame.positions[slot].offset += if slots_above { save_bytes as i64 } else { -(slot_bytes as i64) };
        }
        for (slot, data) in &func.slots {
            if let SlotKind::Incoming(offset) = data.kind {
                frame.positions[slot].offset = frame.upper as i64 + offset;
            }
        }
        if frame.upper + frame.lower > 0 || frame.is_signed {
            let on_every_path = info.frame_pointer == When::Always || info.sign_return_address == When::Always;
            shrink_wrap::place_prologue(&mut frame, func, on_every_path);
        }
        func.frame.bytes = frame.upper + frame.lower;
        frame
    }

    /// Gives the slots that are used offsets from zero: small ones first, where they are easiest to reach, but what
    /// may overflow after all that it could harm, and the canary last. Returns them and their total size.
    fn arrange_slots(&mut self, func: &Function, demands: &Demands) -> (Vec<SlotId>, u64) {
        let is_ours =
            |&slot: &SlotId| demands.accessed[slot] && !matches!(func.slots[slot].kind, SlotKind::Incoming(_));
        let mut slots: Vec<SlotId> = func.slots.keys().filter(is_ours).collect();
        slots.sort_by_key(|&slot| {
            let Slot { kind, size, .. } = func.slots[slot];
            let exposure = if let SlotKind::Exposed(exposure) = kind { Some(exposure) } else { None };
            (kind == SlotKind::Canary, exposure, size)
        });
        let mut bytes = 0_u64;
        for &slot in &slots {
            let data = &func.slots[slot];
            // Only a slot's address can show how it is aligned.
            let round_to = (data.align > STACK_ALIGN && demands.address_taken[slot]).then_some(data.align);
            let natural = data.size.clamp(1, STACK_ALIGN).next_power_of_two();
            bytes = bytes.next_multiple_of(data.align.clamp(natural, STACK_ALIGN));
            self.positions[slot] = Position { offset: bytes as i64, round_to };
            bytes += data.size + round_to.map_or(0, |align| align - STACK_ALIGN);
        }
        (slots, bytes.next_multiple_of(STACK_ALIGN))
    }

    /// Returns the size of the save area.
    fn arrange_saves(&mut self, written: RegSet, saves_link: bool) -> u64 {
        // Inline assembly may write x29 in a function that has no frame pointer.
        let saves_pointer = self.has_pointer || written.contains(Reg::FP);
        let record = [saves_pointer.then_some(Reg::FP), saves_link.then_some(Reg::LR)];
        let others = (19..=28).map(Reg::x).chain((8..=15).map(Reg::v)).filter(|&reg| written.contains(reg));
        let mut offset = 0;
        for reg in record.into_iter().flatten().chain(others) {
            match self.saves.last_mut() {
                Some(save) if save.regs.len() == 1 && save.regs[0].class() == reg.class() => save.regs.push(reg),
                _ => self.saves.push(Save { regs: SmallVec::from_slice(&[reg]), offset }),
            }
            offset += 8;
        }
        (offset as u64).next_multiple_of(STACK_ALIGN)
    }

    fn saved(&self) -> RegSet {
        self.saves.iter().flat_map(|save| &save.regs).fold(RegSet::default(), |set, &reg| set.with(reg))
    }
}

fn survey(func: &mut Function) -> Demands {
    let mut demands = Demands::default();
    let info = &mut func.frame;
    (info.has_calls, info.has_dynamic_alloca) = (false, false);
    let mut sets_stack_pointer = false;
    for inst in func.layout.iter().flat_map(|&block| &func.blocks[block].insts) {
        match inst.op {
            Opcode::Entry => continue,
            Opcode::Call => info.has_calls = true,
            Opcode::DynamicAlloca => info.has_dynamic_alloca = true,
            Opcode::StackRestore => sets_stack_pointer = true,
            _ => {}
        }
        demands.written =
            inst.defs().iter().filter(|&&def| def != Reg::SP).fold(demands.written, |set, &def| set.with(def));
        if let Some(Address::Slot(slot, _)) = inst.address() {
            demands.accessed[slot] = true;
            demands.address_taken[slot] |= inst.op == Opcode::FrameAddress;
        }
    }
    // A function that keeps nothing on the stack may leave the stack pointer changed, as `llvm.write_register` asks.
    info.has_dynamic_alloca |= sets_stack_pointer
        && (info.has_calls
            || info.frame_pointer == When::Always
            || info.sign_return_address == When::Always
            || demands.accessed.values().any(|&is_accessed| is_accessed)
            || demands.written.iter().any(|reg| reg == Reg::LR || !RegSet::CALL_CLOBBERED.contains(reg)));
    demands
}
