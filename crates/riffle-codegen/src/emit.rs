//! A finished function: its bytes, with the facts that an object file needs about them.

use cranelift_entity::EntityRef;
pub use riffle_object::{Architecture, Entry, FrameRule, RelocationKind, SYMBOL_PLACEHOLDER};

use crate::isa::Isa;
use crate::mir::{AssemblySize, Block, Catches, Constant, Function, Inst, Location, Piece, Reg, Role, Symbol};

/// Every offset is in bytes from the function's start.
#[derive(Default)]
pub struct Code {
    pub bytes: Vec<u8>,
    /// The offset and the origin of each instruction.
    pub insts: Vec<(u32, Location)>,
    /// The base-2 logarithm of the alignment that its blocks rely on.
    pub align: u8,
    pub fixups: Vec<Fixup>,
    /// What `Symbol::Constant`, `Symbol::Table` and `Symbol::Runtime` name, by index. Only some may have fixups.
    pub constants: Vec<Constant>,
    pub tables: Vec<JumpTable>,
    pub runtime_names: Vec<&'static str>,
    /// The blocks whose address is taken, each with the label of its IR block and its offset.
    pub addressed_blocks: Vec<(Block, u32, u32)>,
    pub unwind: Vec<(u32, FrameRule)>,
    pub frame_bytes: u64,
    pub signs_with_b_key: bool,
    pub guarded_calls: Vec<GuardedCall>,
    /// The type that each selector stands for, from 1.
    pub caught_types: Vec<Option<Symbol>>,
    /// Its inline assembly, in order. Each statement with code counts as one instruction in every offset.
    pub pasted: Vec<Pasted>,
    listing: Option<Box<dyn Listing>>,
}

/// A target's instructions, kept so that they are spelled only if someone asks.
pub trait Listing: Send + Sync {
    /// A string for each entry of [`Code::insts`], after its label if it has one. Labels are `prefix` and a number.
    fn lines(&self, prefix: &str) -> Vec<String>;
    /// LLVM's names of the extensions that the instructions need.
    fn features(&self) -> Vec<&'static str>;
}

/// Each entry is the distance from `base` to a target, in four bytes.
#[derive(Clone, Debug, Default)]
pub struct JumpTable {
    pub base: u32,
    pub targets: Vec<u32>,
}

/// A field that the linker fills with part of a symbol's address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fixup {
    pub offset: u32,
    pub kind: RelocationKind,
    pub symbol: Symbol,
    pub addend: i32,
}

/// A call that unwinds to a landing pad.
#[derive(Clone, Debug)]
pub struct GuardedCall {
    pub offset: u32,
    pub pad: u32,
    pub catches: Catches,
}

/// Why a function has no code.
#[derive(Debug)]
pub enum Failure {
    /// It uses something that the target does not have.
    Refused(riffle_ir::Error),
    /// Its branches would not reach across it.
    TooLarge,
    /// An earlier pass has left something that cannot be.
    Internal(String),
}

/// A statement whose registers have been filled in.
#[derive(Clone, Debug)]
pub struct Pasted {
    /// The text goes before everything at this offset, and after the instruction that stands in for it.
    pub offset: u32,
    /// None of them is a register.
    pub pieces: Vec<Piece>,
    /// Whether it is more than comments.
    pub has_code: bool,
    /// Where it is in the IR text.
    pub line: u32,
}

/// Where a target's emitter has put what the tables refer to.
pub struct Offsets<'a> {
    /// Of a block; `None` if it has been dropped.
    pub block: &'a dyn Fn(Block) -> Option<u32>,
    /// For each jump table in use, its block and the offset that its entries count from.
    pub table_bases: &'a [Option<(Block, u32)>],
    /// Each call that may unwind, and its landing pad.
    pub guarded_calls: &'a [(u32, Block)],
}

impl Code {
    /// The first statement that only an assembler can turn into bytes.
    pub fn needs_assembler(&self) -> Option<&Pasted> {
        self.pasted.iter().find(|pasted| pasted.has_code)
    }

    pub fn listing(&self, prefix: &str) -> Vec<String> {
        self.listing.as_ref().map_or_else(Vec::new, |listing| listing.lines(prefix))
    }

    pub fn features(&self) -> Vec<&'static str> {
        self.listing.as_ref().map_or_else(Vec::new, |listing| listing.features())
    }

    /// The position among the instructions of the one that has this byte.
    pub fn inst_at(&self, offset: u32) -> usize {
        self.insts.partition_point(|inst| inst.0 <= offset) - 1
    }

    /// The offset after the instruction that has this byte.
    pub fn inst_end(&self, offset: u32) -> u32 {
        self.insts.get(self.inst_at(offset) + 1).map_or(self.bytes.len() as u32, |next| next.0)
    }

    /// Completes the bytes with the function's tables.
    pub fn finish<I: Isa>(
        mut self,
        function: Function<I>,
        offsets: &Offsets,
        listing: Box<dyn Listing>,
    ) -> Result<Code, Failure> {
        let find = |block| (offsets.block)(block).ok_or_else(|| Failure::Internal("a branch leaves the layout".into()));
        for (cases, base) in function.tables.values().zip(offsets.table_bases) {
            let mut table = JumpTable::default();
            if let Some((block, base)) = *base {
                let targets = cases.iter().map(|&case| find(function.blocks[block].succs[case as usize]));
                table = JumpTable { base, targets: targets.collect::<Result<_, _>>()? };
            }
            self.tables.push(table);
        }
        for &(offset, pad) in offsets.guarded_calls {
            let catches = function.blocks[pad].catches.as_deref().cloned();
            let catches = catches.ok_or_else(|| Failure::Internal("a call has no landing pad".into()))?;
            self.guarded_calls.push(GuardedCall { offset, pad: find(pad)?, catches });
        }
        // A block that nothing can reach has been dropped, and any address serves for it.
        let addressed = function.addressed_blocks.iter();
        Ok(Code {
            addressed_blocks: addressed.map(|&(block, label)| (block, label, find(block).unwrap_or(0))).collect(),
            constants: function.constants.values().cloned().collect(),
            runtime_names: function.runtime_names,
            caught_types: function.frame.caught_types,
            frame_bytes: function.frame.bytes,
            signs_with_b_key: function.frame.sign_with_b_key,
            listing: Some(listing),
            ..self
        })
    }
}

impl Pasted {
    /// The text of an allocated statement, at offset 0. `name` spells a register in the view of a letter.
    pub fn of<I: Isa>(function: &Function<I>, inst: &Inst<I>, name: impl Fn(Reg, char) -> String) -> Option<Pasted> {
        let assembly = function.transfer(inst)?.assembly.as_deref()?;
        let filled = |piece: &Piece| match *piece {
            Piece::Register(index, letter) => Piece::Text(name(inst.regs[index], letter)),
            _ => piece.clone(),
        };
        let (pieces, has_code) = (assembly.pieces.iter().map(filled).collect(), assembly.size != AssemblySize::Blank);
        Some(Pasted { offset: 0, pieces, has_code, line: assembly.line })
    }
}

/// Which blocks an indirect branch may reach, by their index; empty unless branch targets are enforced.
pub fn landing_sites<I: Isa>(function: &Function<I>) -> Vec<bool> {
    if !function.frame.branch_targets {
        return Vec::new();
    }
    let mut sites = vec![false; function.blocks.len()];
    for &block in &function.layout {
        let data = &function.blocks[block];
        sites[block.index()] |= data.catches.is_some();
        if data.insts.last().is_some_and(|last| matches!(last.role(), Role::IndirectJump | Role::JumpTable)) {
            data.succs.iter().for_each(|target| sites[target.index()] = true);
        }
    }
    sites
}

/// Whether the conditional branch that ends a block should be inverted, so that it goes to the second successor. `next`
/// is the block to fall into. If that is neither, the likelier edge should be the one that needs a single branch.
pub fn inverts_branch<I: Isa>(function: &Function<I>, block: Block, next: Option<Block>) -> bool {
    let data = &function.blocks[block];
    let is_unlikely = data.taken.is_some_and(|chance| chance < 0.5);
    Some(data.succs[0]) == next || is_unlikely && Some(data.succs[1]) != next
}

/// [`Listing::lines`]. `jumps` has, in order, the index of each instruction that refers to another, and that other's.
/// `spell` is given an instruction, and the text for what it refers to.
pub fn labelled_lines<T>(
    insts: &[T],
    jumps: &[(u32, u32)],
    prefix: &str,
    spell: impl Fn(&T, &str) -> String,
) -> Vec<String> {
    let mut labelled: Vec<u32> = jumps.iter().map(|jump| jump.1).collect();
    labelled.sort_unstable();
    labelled.dedup();
    let label = |index: u32| labelled.binary_search(&index).ok().map(|number| format!("{prefix}{}", number + 1));
    let mut jumps = jumps.iter().peekable();
    let line = |(index, inst): (u32, &T)| {
        let target = jumps.next_if(|jump| jump.0 == index).and_then(|jump| label(jump.1));
        let start = label(index).map_or_else(|| "\t".into(), |label| label + ":\n\t");
        start + &spell(inst, target.as_deref().unwrap_or(SYMBOL_PLACEHOLDER))
    };
    (0..).zip(insts).map(line).collect()
}
