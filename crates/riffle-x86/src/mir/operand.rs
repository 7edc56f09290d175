//! What an instruction has beside its opcode and registers: a shape, an address, an immediate or a condition.

use riffle_codegen::emit::FrameRule;
use riffle_codegen::isa;
use riffle_codegen::lower::vector::Arrangement;

use super::{RegKind, SlotId, Symbol, TableId, TransferId};

/// The width of an instruction's data. Lanes are part of the opcode.
///
/// A vector instruction works on `ymm` registers if its shape is `V256`, and otherwise on `xmm` registers, of which the
/// shape says how much matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Shape {
    /// A general register of 8, 16, 32 or 64 bits, by its AT&T suffix.
    B,
    W,
    L,
    Q,
    V8,
    V16,
    V32,
    V64,
    V128,
    V256,
}

impl Shape {
    /// The general register of exactly 1, 2, 4 or 8 bytes.
    pub const fn exact(bytes: u32) -> Shape {
        [Shape::B, Shape::W, Shape::L, Shape::Q][bytes.ilog2() as usize]
    }

    /// The general register, of 32 or 64 bits, that holds an integer of up to 64.
    pub const fn int(bits: u32) -> Shape {
        if bits > 32 { Shape::Q } else { Shape::L }
    }

    /// The fewest low bits of a vector register that hold this many.
    pub const fn vector(bits: u32) -> Shape {
        match bits {
            ..=8 => Shape::V8,
            9..=16 => Shape::V16,
            17..=32 => Shape::V32,
            33..=64 => Shape::V64,
            65..=128 => Shape::V128,
            _ => Shape::V256,
        }
    }

    pub const fn bytes(self) -> u32 {
        [1, 2, 4, 8, 1, 2, 4, 8, 16, 32][self as usize]
    }

    pub const fn bits(self) -> u32 {
        8 * self.bytes()
    }

    pub const fn kind(self) -> RegKind {
        match self {
            Shape::B | Shape::W | Shape::L | Shape::Q => RegKind::Int,
            Shape::V128 => RegKind::Vector128,
            Shape::V256 => RegKind::Vector256,
            _ => RegKind::Vector64,
        }
    }

    pub const fn of_kind(kind: RegKind) -> Shape {
        [Shape::Q, Shape::V64, Shape::V128, Shape::V256][kind as usize]
    }

    /// The width of the vector registers that an instruction of this shape names.
    pub const fn register_bytes(self) -> u32 {
        if matches!(self, Shape::V256) { 32 } else { 16 }
    }
}

impl isa::Shape for Shape {
    fn int(bits: u32) -> Shape {
        Shape::int(bits)
    }

    fn scalar(bits: u32) -> Shape {
        Shape::vector(bits)
    }

    fn of_kind(kind: RegKind) -> Shape {
        Shape::of_kind(kind)
    }

    fn kind(self) -> RegKind {
        self.kind()
    }

    fn bits(self) -> u32 {
        self.bits()
    }
}

impl Arrangement for Shape {
    const REGISTER_BITS: u32 = 256;

    fn covering(_lane_bits: u32, bits: u32) -> Shape {
        Shape::vector(bits.max(64))
    }
}

/// A test of the flags, in the order of its encoding. It is the immediate of `Jcc`, `Set` and `Cmov`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cond {
    O,
    No,
    B,
    Ae,
    E,
    Ne,
    Be,
    A,
    S,
    Ns,
    P,
    Np,
    L,
    Ge,
    Le,
    G,
    /// The two float comparisons that need both the zero and the parity flag. Only a branch takes them, as two jumps.
    NeOrP,
    EAndNp,
}

impl Cond {
    pub const ALL: [Cond; 18] = {
        use Cond::*;
        [O, No, B, Ae, E, Ne, Be, A, S, Ns, P, Np, L, Ge, Le, G, NeOrP, EAndNp]
    };

    pub const fn inverse(self) -> Cond {
        Cond::ALL[self as usize ^ 1]
    }

    pub fn name(self) -> String {
        format!("{self:?}").to_ascii_lowercase()
    }
}

/// What an address starts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    Reg,
    /// Nothing: the address is a scaled index and an offset.
    Absolute,
    /// Until the frame is laid out.
    Slot(SlotId),
    /// The thread's control block, as `%fs:offset`.
    Thread,
    /// A register, plus a thread-local's distance from the thread pointer.
    ThreadLocal(Symbol),
    /// The others count from the instruction pointer, and take no index.
    Symbol(Symbol),
    /// The start of the function, from which jump tables count.
    Start,
    /// The entries of the global offset table: a symbol's address, and a thread-local's distance from the thread pointer.
    Got(Symbol),
    ThreadOffset(Symbol),
}

/// `base + scale * index + offset`. The registers are the instruction's last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub base: Base,
    /// 1, 2, 4 or 8, or zero if there is no index.
    pub scale: u8,
    pub offset: i32,
}

impl Address {
    pub const fn new(base: Base, offset: i32) -> Address {
        Address { base, scale: 0, offset }
    }

    /// From a base register.
    pub const fn offset(offset: i32) -> Address {
        Address::new(Base::Reg, offset)
    }

    pub const fn indexed(scale: u8, offset: i32) -> Address {
        Address { base: Base::Reg, scale, offset }
    }

    pub const fn has_base_register(self) -> bool {
        matches!(self.base, Base::Reg | Base::ThreadLocal(_))
    }

    pub const fn reg_count(self) -> usize {
        self.has_base_register() as usize + (self.scale != 0) as usize
    }

    /// Whether what is there can always be read, and never changes.
    pub const fn is_constant(self) -> bool {
        matches!(self.base, Base::Symbol(Symbol::Constant(_)) | Base::Got(_) | Base::ThreadOffset(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extra {
    None,
    Imm(i64),
    Mem(Address),
    MemImm(Address, i32),
    Table(TableId),
    Transfer(TransferId),
    Unwind(FrameRule),
}

impl Extra {
    pub const fn cond(cond: Cond) -> Extra {
        Extra::Imm(cond as i64)
    }

    pub const fn address(self) -> Option<Address> {
        match self {
            Extra::Mem(address) | Extra::MemImm(address, _) => Some(address),
            _ => None,
        }
    }

    pub const fn imm(self) -> Option<i64> {
        match self {
            Extra::Imm(value) => Some(value),
            Extra::MemImm(_, value) => Some(value as i64),
            _ => None,
        }
    }

    /// The immediate of an instruction that takes a condition.
    pub fn as_cond(self) -> Option<Cond> {
        Cond::ALL.get(usize::try_from(self.imm()?).ok()?).copied()
    }

    /// With this address, and the same immediate, which must fit 32 bits.
    #[must_use]
    pub fn at(self, address: Address) -> Extra {
        self.imm().map_or(Extra::Mem(address), |value| Extra::MemImm(address, value as i32))
    }

    /// With this immediate, and the same address.
    #[must_use]
    pub fn with_imm(self, value: i32) -> Extra {
        self.address().map_or(Extra::Imm(value.into()), |address| Extra::MemImm(address, value))
    }
}

impl isa::Extra for Extra {
    const NONE: Extra = Extra::None;

    fn immediate(value: i64) -> Extra {
        Extra::Imm(value)
    }

    fn symbol(symbol: Symbol, offset: i32) -> Extra {
        Extra::Mem(Address::new(Base::Symbol(symbol), offset))
    }

    fn slot(slot: SlotId, offset: i32) -> Extra {
        Extra::Mem(Address::new(Base::Slot(slot), offset))
    }

    fn transfer(id: TransferId) -> Extra {
        Extra::Transfer(id)
    }

    fn as_immediate(self) -> Option<i64> {
        self.imm()
    }

    fn as_slot(self) -> Option<SlotId> {
        if let Base::Slot(slot) = self.address()?.base { Some(slot) } else { None }
    }

    fn as_transfer(self) -> Option<TransferId> {
        if let Extra::Transfer(id) = self { Some(id) } else { None }
    }
}
