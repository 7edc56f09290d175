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

mod writer;

use cranelift_entity::SecondaryMap;
use riffle_codegen::frame::{Demands, Position, Region, STACK_ALIGN, Slots};
use smallvec::SmallVec;

use crate::mir::{Function, Reg, RegSet, SlotId, SlotKind, When, reg};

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

#[derive(Default)]
pub struct Frame {
    saves: Vec<Save>,
    /// From the bottom of the save area.
    positions: SecondaryMap<SlotId, Position>,
    /// The bytes above and below the bottom of the save area.
    upper: u64,
    lower: u64,
    outgoing: u64,
    has_pointer: bool,
    is_signed: bool,
    region: Region,
}

impl Frame {
    /// Lays out the frame of an allocated function. It may copy a returning block, so that some paths need no frame.
    pub fn plan(func: &mut Function) -> Frame {
        let demands = Demands::survey(func);
        let info = &func.frame;
        let applies = |when| when == When::Always || when == When::NonLeaf && info.has_calls;
        let mut frame =
            Frame { outgoing: u64::from(info.outgoing_bytes).next_multiple_of(STACK_ALIGN), ..Frame::default() };
        let Slots { order: slots, positions, bytes: slot_bytes } = demands.arrange_slots(func, STACK_ALIGN);
        frame.positions = positions;
        let probes_in_loop =
            info.probe_interval.is_some_and(|step| slot_bytes + frame.outgoing > UNROLLED_PROBES * step);
        frame.has_pointer = applies(info.frame_pointer) || info.has_dynamic_alloca || probes_in_loop;
        let saves_link = info.has_calls || frame.has_pointer || demands.written.contains(reg::LR);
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
            frame.region = Region::choose(func, frame.saved(), on_every_path);
        }
        func.frame.bytes = frame.upper + frame.lower;
        frame
    }

    /// Returns the size of the save area.
    fn arrange_saves(&mut self, written: RegSet, saves_link: bool) -> u64 {
        // Inline assembly may write x29 in a function that has no frame pointer.
        let saves_pointer = self.has_pointer || written.contains(reg::FP);
        let record = [saves_pointer.then_some(reg::FP), saves_link.then_some(reg::LR)];
        let others = (19..=28).map(reg::x).chain((8..=15).map(reg::v)).filter(|&reg| written.contains(reg));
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
