//! Branch relaxation and loop alignment.
//!
//! Every branch starts short, and one that does not reach grows. That moves the others, so offsets are worked out again
//! until nothing grows. A core fetches one 64-byte line in a cycle, so a small hot loop gets the least padding with which
//! it touches the fewest lines.

use super::{Item, Kind};
use crate::mir::Function;

/// The base-2 logarithms of a line, and of the alignment that every function has.
const LINE: u8 = 6;
const LEAST_ALIGNMENT: u8 = 4;
/// One line more or less makes no difference to a longer loop.
const LONGEST_ALIGNED: u32 = 256;
/// A loop is aligned if it runs this often for each run of its function, and this many times more than it is entered.
const HOT: f32 = 1.0;
const FEWEST_TRIPS: f32 = 4.0;
/// After this many rounds all branches are made long, which bounds the work.
const MOST_ROUNDS: usize = 12;

/// For each position in the layout at which a hot innermost loop starts, the position of its last block.
pub fn innermost_loops(function: &Function) -> Vec<Option<usize>> {
    let (layout, mut ends) = (&function.layout, vec![None; function.layout.len()]);
    if function.frame.prefers_size {
        return ends;
    }
    let mut positions = cranelift_entity::SecondaryMap::with_default(usize::MAX);
    // Loops that start before this position contain an aligned one.
    let mut free_from = 1;
    for (position, &block) in layout.iter().enumerate() {
        positions[block] = position;
        let starts = function.blocks[block].succs.iter().map(|&succ| positions[succ]);
        if let Some(start) = starts.filter(|start| (free_from..=position).contains(start)).max() {
            let [before, first] = [start - 1, start].map(|at| &function.blocks[layout[at]]);
            let falls_in = before.succs.contains(&layout[start]);
            let repeats = !falls_in || first.frequency >= FEWEST_TRIPS * before.frequency;
            if first.loop_depth > 0 && first.frequency >= HOT && repeats {
                (ends[start], free_from) = (Some(position), position + 1);
            }
        }
    }
    ends
}

pub fn function_alignment(items: &[Item]) -> u8 {
    let counts_lines = items.iter().any(|item| matches!(item.kind, Kind::Padding { .. }));
    if counts_lines { LINE } else { LEAST_ALIGNMENT }
}

fn length(item: &Item) -> u32 {
    match item.kind {
        Kind::Branch { is_long: false, .. } => 2,
        Kind::Branch { cond, .. } => 5 + u32::from(cond.is_some()),
        _ => item.bytes.len() as u32,
    }
}

/// The alignment for a loop of this many bytes that would start at `offset`.
fn best_alignment(offset: u32, bytes: u32) -> u8 {
    let lines = |align: u8| (offset.next_multiple_of(1 << align) % (1 << LINE) + bytes).div_ceil(1 << LINE);
    if bytes > LONGEST_ALIGNED || lines(0) == lines(LINE) { 0 } else { LINE }
}

/// The offset of each item, and of the end. `jumps` has each item that refers to another, and that other. `None` if the
/// function is too large for a long branch.
pub fn settle(items: &mut [Item], jumps: &[(u32, u32)]) -> Option<Vec<u32>> {
    let mut offsets = vec![0; items.len() + 1];
    for round in 0.. {
        for index in 0..items.len() {
            let mut end: u32 = offsets[index] + length(&items[index]);
            if let Kind::Padding { end: last, .. } = items[index].kind {
                let align = best_alignment(end, items[index..last].iter().map(length).sum());
                (items[index].kind, end) = (Kind::Padding { end: last, align }, end.next_multiple_of(1 << align));
            }
            if end > i32::MAX as u32 {
                return None;
            }
            offsets[index + 1] = end;
        }
        let mut has_grown = false;
        for &(from, to) in jumps {
            let distance = i64::from(offsets[to as usize]) - i64::from(offsets[from as usize + 1]);
            if let Kind::Branch { is_long: is_long @ false, .. } = &mut items[from as usize].kind
                && (i8::try_from(distance).is_err() || round == MOST_ROUNDS)
            {
                (*is_long, has_grown) = (true, true);
            }
        }
        if !has_grown {
            break;
        }
    }
    Some(offsets)
}
