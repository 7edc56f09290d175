//! Emission: an allocated function becomes bytes, with the facts that an object file needs about them.
//!
//! `expand` turns the blocks into a list of items, each one instruction, and encodes all but the branches. `relax` then
//! settles the length of each branch and the padding before each loop, and the items are written out.

mod expand;
mod listing;
mod relax;

use std::ops::Range;

use cranelift_entity::EntityRef;
use riffle_codegen::emit::{Code, Failure, Fixup, FrameRule, Offsets, Pasted, landing_sites};

use crate::mir::{Block, Cond, Function, Inst, Location};

/// A place in the code: the start of a block, by its index, or one made within an expansion.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Label(usize);

enum Kind {
    Table(Inst),
    /// An instruction that is not in the table, by its text.
    Spelled(&'static str),
    Branch {
        cond: Option<Cond>,
        target: Label,
        is_long: bool,
    },
    /// No-ops before a loop that ends before the item `end`, up to a multiple of 2 to the power `align`.
    Padding {
        end: usize,
        align: u8,
    },
}

struct Item {
    kind: Kind,
    /// In `Emitter::encoded`; none for a branch or padding.
    bytes: Range<u32>,
    location: Location,
}

impl Item {
    fn is_empty_padding(&self) -> bool {
        matches!(self.kind, Kind::Padding { align: 0, .. })
    }
}

/// The facts that are waiting for offsets each name an item by its index.
#[derive(Default)]
struct Emitter {
    function: Function,
    items: Vec<Item>,
    encoded: Vec<u8>,
    labels: Vec<Option<usize>>,
    /// The offset in each counts from its item.
    fixups: Vec<(usize, Fixup)>,
    /// The items that take the address of the function's start, in their last four bytes.
    start_references: Vec<usize>,
    unwind: Vec<(usize, FrameRule)>,
    pasted: Vec<(usize, Pasted)>,
    guarded_calls: Vec<(usize, Block)>,
    table_bases: Vec<Option<(Block, u32)>>,
    location: Location,
}

/// The no-ops that the vendors recommend, by length.
const NOPS: [&[u8]; 10] = [
    &[0x90],
    &[0x66, 0x90],
    &[0x0f, 0x1f, 0],
    &[0x0f, 0x1f, 0x40, 0],
    &[0x0f, 0x1f, 0x44, 0, 0],
    &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
    &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
    &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
    &[0x66, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
    &[0x66, 0x2e, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
];

/// Finishes a function that has physical registers and a frame.
pub fn assemble(function: Function) -> Result<Code, Failure> {
    let (layout, sites) = (function.layout.clone(), landing_sites(&function));
    let loop_ends = relax::innermost_loops(&function);
    let mut emitter = Emitter {
        labels: vec![None; function.blocks.len()],
        table_bases: vec![None; function.tables.len()],
        function,
        ..Emitter::default()
    };
    let mut open_loop = None;
    for (position, &block) in layout.iter().enumerate() {
        if let Some(last) = loop_ends[position] {
            open_loop = Some((emitter.items.len(), last));
            emitter.add(Kind::Padding { end: 0, align: 0 }, &[]);
        }
        emitter.bind(Label(block.index()));
        if emitter.function.frame.branch_targets && (position == 0 || sites[block.index()]) {
            emitter.landing_mark();
        }
        for inst in std::mem::take(&mut emitter.function.blocks[block].insts) {
            emitter.location = inst.location;
            emitter.expand(inst, block, layout.get(position + 1).copied())?;
        }
        if let Some((padding, _)) = open_loop.take_if(|open| open.1 == position) {
            emitter.items[padding].kind = Kind::Padding { end: emitter.items.len(), align: 0 };
        }
    }
    emitter.finish()
}

impl Emitter {
    fn add(&mut self, kind: Kind, bytes: &[u8]) {
        let start = self.encoded.len() as u32;
        self.encoded.extend_from_slice(bytes);
        self.items.push(Item { kind, bytes: start..self.encoded.len() as u32, location: self.location });
    }

    fn new_label(&mut self) -> Label {
        self.labels.push(None);
        Label(self.labels.len() - 1)
    }

    fn bind(&mut self, label: Label) {
        self.labels[label.0] = Some(self.items.len());
    }

    fn finish(mut self) -> Result<Code, Failure> {
        self.guard_end()?;
        let item_at = |label: Label| self.labels[label.0];
        let mut jumps: Vec<(u32, u32)> = self.start_references.iter().map(|&item| (item as u32, 0)).collect();
        for (index, item) in self.items.iter().enumerate() {
            if let Kind::Branch { target, .. } = item.kind {
                let target = item_at(target).ok_or_else(|| Failure::Internal("a branch leaves the layout".into()))?;
                jumps.push((index as u32, target as u32));
            }
        }
        jumps.sort_unstable();
        let offsets = relax::settle(&mut self.items, &jumps).ok_or(Failure::TooLarge)?;

        let mut code = Code::default();
        (code.align, code.bytes) = (relax::function_alignment(&self.items), self.write(&offsets, &jumps));
        let listed = offsets.iter().zip(&self.items).filter(|(_, item)| !item.is_empty_padding());
        code.insts = listed.map(|(&offset, item)| (offset, item.location)).collect();
        for (_, target) in &mut jumps {
            *target += u32::from(self.items[*target as usize].is_empty_padding());
        }
        let placed = |(item, fixup): (usize, Fixup)| Fixup { offset: offsets[item] + fixup.offset, ..fixup };
        code.fixups = self.fixups.into_iter().map(placed).collect();
        code.unwind = self.unwind.into_iter().map(|(item, rule)| (offsets[item], rule)).collect();
        code.pasted =
            self.pasted.into_iter().map(|(item, pasted)| Pasted { offset: offsets[item], ..pasted }).collect();
        let guarded: Vec<_> = self.guarded_calls.iter().map(|&(item, pad)| (offsets[item], pad)).collect();
        let block = |block: Block| Some(offsets[self.labels[block.index()]?]);
        let places = Offsets { block: &block, table_bases: &self.table_bases, guarded_calls: &guarded };
        code.finish(self.function, &places, Box::new(listing::Items { items: self.items, jumps }))
    }

    fn write(&self, offsets: &[u32], jumps: &[(u32, u32)]) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(offsets[self.items.len()] as usize);
        for (item, &end) in self.items.iter().zip(&offsets[1..]) {
            match item.kind {
                Kind::Branch { cond: None, is_long: false, .. } => bytes.push(0xeb),
                Kind::Branch { cond: None, .. } => bytes.push(0xe9),
                Kind::Branch { cond: Some(cond), is_long: false, .. } => bytes.push(0x70 + cond as u8),
                Kind::Branch { cond: Some(cond), .. } => bytes.extend([0x0f, 0x80 + cond as u8]),
                Kind::Padding { .. } => {
                    while bytes.len() < end as usize {
                        bytes.extend_from_slice(NOPS[(end as usize - bytes.len()).min(NOPS.len()) - 1]);
                    }
                }
                _ => bytes.extend_from_slice(&self.encoded[item.bytes.start as usize..item.bytes.end as usize]),
            }
            bytes.resize(end as usize, 0);
        }
        for &(from, to) in jumps {
            let end = offsets[from as usize + 1];
            let width =
                if matches!(self.items[from as usize].kind, Kind::Branch { is_long: false, .. }) { 1 } else { 4 };
            let distance = offsets[to as usize].wrapping_sub(end).to_le_bytes();
            bytes[end as usize - width..end as usize].copy_from_slice(&distance[..width]);
        }
        bytes
    }
}
