//! A machine function: its blocks, and the tables that its instructions refer to.

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Assembly, Inst, Placement, Reg, RegKind, RegSet};
use crate::isa::{Extra, Isa};

macro_rules! ids {
    ($($name:ident $prefix:literal),*) => {$(
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(u32);
        entity_impl!($name, $prefix);
    )*};
}
ids!(Block "block", SlotId "slot", ConstantId "constant", TableId "table", TransferId "transfer");

/// Something whose address the linker knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    /// A function, variable or alias of the module, by the index of its id.
    Global(u32),
    /// A routine or variable of the C or compiler runtime: see `Function::runtime_symbol`.
    Runtime(u32),
    Constant(ConstantId),
    Table(TableId),
    Block(Block),
}

#[derive(Clone, Default)]
pub struct Function<I: Isa> {
    pub blocks: PrimaryMap<Block, BlockData<I>>,
    /// The blocks to emit, in order. The first is the entry.
    pub layout: Vec<Block>,
    /// How many virtual registers have been made.
    pub reg_count: usize,
    pub slots: PrimaryMap<SlotId, Slot>,
    pub transfers: PrimaryMap<TransferId, Transfer>,
    /// For each jump table, the position in its block's `succs` of each case's target.
    pub tables: PrimaryMap<TableId, Vec<u32>>,
    pub constants: PrimaryMap<ConstantId, Constant>,
    constant_ids: FxHashMap<Constant, ConstantId>,
    /// The names behind `Symbol::Runtime`.
    pub runtime_names: Vec<&'static str>,
    /// Blocks whose address is taken, each with the index of its IR block.
    pub addressed_blocks: Vec<(Block, u32)>,
    pub frame: FrameInfo,
}

#[derive(Clone, Debug, Default)]
pub struct BlockData<I: Isa> {
    pub phis: Vec<Phi>,
    /// The last is the only terminator. It names no block: its targets are `succs`.
    pub insts: Vec<Inst<I>>,
    pub preds: SmallVec<[Block; 2]>,
    /// A conditional branch goes to the first if taken and to the second if not. Emission drops or inverts branches
    /// to fall through. A block that ends in a call that may unwind and a `B` has its landing pad second.
    pub succs: SmallVec<[Block; 2]>,
    /// Estimated runs for each run of the function.
    pub frequency: f32,
    pub loop_depth: u8,
    /// The probability of the first successor of a two-way branch, where the source gives one.
    pub taken: Option<f32>,
    /// The base-2 logarithm of the alignment that the block wants, or zero.
    pub align: u8,
    /// What the block catches, if it is a landing pad.
    pub catches: Option<Box<Catches>>,
}

#[derive(Clone, Debug)]
pub struct Phi {
    pub def: Reg,
    /// Parallel to the block's `preds`.
    pub args: SmallVec<[Reg; 2]>,
}

/// The clauses of a landing pad. A type is the symbol of its descriptor, or `None` for every type.
#[derive(Clone, Debug, Default)]
pub struct Catches {
    pub cleanup: bool,
    pub clauses: Vec<Clause>,
}

#[derive(Clone, Debug)]
pub enum Clause {
    Catch(Option<Symbol>),
    Filter(Vec<Option<Symbol>>),
}

/// Read-only data for one register, aligned to its length, which is a power of two.
pub type Constant = SmallVec<[u8; 16]>;

#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub size: u64,
    pub align: u64,
    pub kind: SlotKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlotKind {
    Local,
    /// A local that may overflow, in a function with a canary.
    Exposed(Exposure),
    Spill,
    /// The stack protector's canary, which goes above every local.
    Canary,
    /// The caller's memory, at this offset from the stack pointer at entry.
    Incoming(i64),
}

/// Why a local may overflow. The later the reason, the nearer the local is to the canary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exposure {
    AddressTaken,
    SmallArray,
    LargeArray,
}

/// The registers and the target of an `Entry`, `Call`, `TailCall`, `Return`, `LandingPad` or `Assembly`.
#[derive(Clone, Debug, Default)]
pub struct Transfer {
    /// Where each operand must be, parallel to `Inst::regs`. An indirect callee is one more use, in any register. One
    /// value may appear several times.
    pub places: SmallVec<[Placement; 8]>,
    pub assembly: Option<Box<Assembly>>,
    pub callee: Callee,
    pub clobbers: RegSet,
    /// The call may unwind to its block's second successor.
    pub unwinds_to_pad: bool,
    pub returns_twice: bool,
    /// The bytes of the largest value that it takes in a register, and of the largest that it gives.
    pub widest_input: u32,
    pub widest_output: u32,
}

impl Transfer {
    /// Each operand of `inst` that has one register to be in, with that register.
    pub fn fixed<'a, I: Isa>(&'a self, inst: &'a Inst<I>) -> impl Iterator<Item = (Reg, Reg)> + 'a {
        inst.regs.iter().zip(&self.places).filter_map(|(&value, place)| Some((value, place.fixed()?)))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Callee {
    #[default]
    None,
    Direct(Symbol),
    /// The last use.
    Indirect,
    /// Gives a thread-local's address, in the way of the target's system.
    ThreadLocal(Symbol),
}

/// What lowering asks of frame layout, and what emission must know of the function.
#[derive(Clone, Debug, Default)]
pub struct FrameInfo {
    /// Stack arguments of calls, which are stored just above the stack pointer.
    pub outgoing_bytes: u32,
    /// The greatest alignment among them.
    pub outgoing_align: u64,
    /// The whole frame, without dynamic allocations. Zero until it is laid out.
    pub bytes: u64,
    pub has_calls: bool,
    pub has_dynamic_alloca: bool,
    pub frame_pointer: When,
    pub sign_return_address: When,
    pub sign_with_b_key: bool,
    pub branch_targets: bool,
    /// Nothing may be kept below the stack pointer.
    pub avoids_red_zone: bool,
    /// Padding is not worth its bytes.
    pub prefers_size: bool,
    /// The most that the stack grows by without being touched, if it is probed.
    pub probe_interval: Option<u64>,
    /// The type descriptors of the function's catch clauses. A type's selector is its position plus one.
    pub caught_types: Vec<Option<Symbol>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum When {
    #[default]
    Never,
    NonLeaf,
    Always,
}

/// The position of `item`, which is added if it is new.
pub fn intern<T: PartialEq>(items: &mut Vec<T>, item: T) -> usize {
    items.iter().position(|known| *known == item).unwrap_or_else(|| {
        items.push(item);
        items.len() - 1
    })
}

impl<I: Isa> Function<I> {
    pub fn new_reg(&mut self, kind: RegKind) -> Reg {
        self.reg_count += 1;
        Reg::new_virtual(self.reg_count - 1, kind)
    }

    /// An empty block, not yet in the layout.
    pub fn new_block(&mut self) -> Block {
        self.blocks.push(BlockData { frequency: 1.0, ..BlockData::default() })
    }

    pub fn entry(&self) -> Block {
        self.layout[0]
    }

    pub fn add_edge(&mut self, from: Block, to: Block) {
        self.blocks[from].succs.push(to);
        self.blocks[to].preds.push(from);
    }

    /// The symbol of a constant. Equal constants share one.
    pub fn constant(&mut self, bytes: &[u8]) -> Symbol {
        let id = self.constant_ids.entry(bytes.into()).or_insert_with(|| self.constants.push(bytes.into()));
        Symbol::Constant(*id)
    }

    /// The symbol of a runtime routine such as `memcpy` or `__divti3`.
    pub fn runtime_symbol(&mut self, name: &'static str) -> Symbol {
        Symbol::Runtime(intern(&mut self.runtime_names, name) as u32)
    }

    /// The selector that a landing pad receives for this type: the value of `llvm.eh.typeid.for`.
    pub fn type_selector(&mut self, descriptor: Option<Symbol>) -> u32 {
        intern(&mut self.frame.caught_types, descriptor) as u32 + 1
    }

    pub fn transfer(&self, inst: &Inst<I>) -> Option<&Transfer> {
        inst.extra.as_transfer().map(|id| &self.transfers[id])
    }
}
