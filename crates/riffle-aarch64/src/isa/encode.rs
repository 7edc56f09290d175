//! Encoding: a row's fixed bits, its shape, and a field for each operand. An operand that does not fit its field
//! gives no encoding, so this is also where an instruction's limits are defined.

use super::format::{Element, Operand, View};
use super::table::{self, Row, float_type};
use super::{Opcode, Shape, imm};
use crate::isa::Instruction;
use crate::mir::{Address, Extend, Extra, Inst, Reg, RegClass, Shift, reg};

/// Takes an instruction's registers in the order of its format.
pub(super) struct Operands<'a> {
    pub inst: &'a Inst,
    pub shape: Shape,
    defs: &'a [Reg],
    uses: &'a [Reg],
}

impl<'a> Operands<'a> {
    pub fn new(inst: &'a Inst, row: Row) -> Operands<'a> {
        Operands { inst, shape: row.shape(inst.shape), defs: inst.defs(), uses: inst.uses() }
    }

    pub fn next_def(&mut self) -> Option<Reg> {
        self.defs.split_off_first().copied()
    }

    pub fn next_use(&mut self) -> Option<Reg> {
        self.uses.split_off_first().copied()
    }

    /// The registers of a table lookup: all uses but the last.
    pub fn tables(&mut self) -> Option<&'a [Reg]> {
        self.uses.split_off(..self.uses.len().checked_sub(1)?)
    }

    /// The vectors that `ld1` to `st4` move.
    pub fn structure(&mut self) -> Option<&'a [Reg]> {
        let count = self.inst.structure_len();
        if self.inst.op.stores_structure() {
            return self.uses.split_off(..count);
        }
        if matches!(self.inst.extra, Extra::MemLane(..)) {
            self.uses.split_off(..count)?;
        }
        self.defs.split_off(..count)
    }

    fn use_field(&mut self, at: u8, view: View) -> Option<u32> {
        let reg = self.next_use()?;
        self.field(reg, at, view)
    }

    fn field(&self, reg: Reg, at: u8, view: View) -> Option<u32> {
        let class = view.of(self.shape, &self.inst.extra).kind().class();
        let excluded = if view == View::OrSp { reg::ZR } else { Reg::SP };
        if view == View::EvenPair && !reg.number().is_multiple_of(2) {
            return None;
        }
        (reg.class() == class && reg != excluded).then_some(u32::from(reg.number()) << at)
    }

    fn vector_field(&mut self, at: u8) -> Option<u32> {
        self.use_field(at, View::Is(Shape::Q))
    }

    /// The base register, and the def that a write-back adds.
    fn base_field(&mut self) -> Option<u32> {
        if self.inst.extra.address().is_some_and(Address::writes_back) {
            self.next_def()?;
        }
        let base = self.next_use()?;
        (base.class() == RegClass::Int && base != reg::ZR).then_some(u32::from(base.number()) << 5)
    }
}

fn below(value: impl Into<i64>, limit: u32) -> Option<u32> {
    u32::try_from(value.into()).ok().filter(|&value| value < limit)
}

fn signed_field(value: i32, bits: u32) -> u32 {
    value as u32 & ((1 << bits) - 1)
}

/// The number of the first of up to four registers, each of which follows the one before.
fn list_start(regs: &[Reg]) -> Option<u32> {
    let follows = |pair: &[Reg]| pair[1].is_virtual() || pair[1].number() == (pair[0].number() + 1) % 32;
    let valid =
        regs.len() <= 4 && regs.iter().all(|reg| reg.class() == RegClass::Vector) && regs.windows(2).all(follows);
    if valid { Some(regs.first()?.number().into()) } else { None }
}

/// The machine word, with zeros where a label or symbol goes.
pub fn encode(inst: &Inst) -> Option<u32> {
    let row = table::find(inst.op, inst.shape, &inst.extra)?;
    let mut operands = Operands::new(inst, row);
    let mut word = row.sizing.apply(row.bits, operands.shape);
    for &operand in row.format.operands {
        word |= encode_operand(operand, &mut operands)?;
    }
    if let Extra::Order(order) = inst.extra {
        let (acquire, release) = if matches!(inst.op, Opcode::Cas | Opcode::Casp) { (22, 15) } else { (23, 22) };
        word |= u32::from(order.acquires()) << acquire | u32::from(order.releases()) << release;
    }
    (operands.defs.is_empty() && operands.uses.is_empty()).then_some(word)
}

fn encode_operand(operand: Operand, operands: &mut Operands) -> Option<u32> {
    let (shape, extra) = (operands.shape, operands.inst.extra);
    let other_shape = match extra {
        Extra::Gpr(gpr, _) => u32::from(gpr == Shape::X) << 31,
        Extra::From(source) if source == shape => return None,
        Extra::From(source) => float_type(source) << 22,
        _ => 0,
    };
    match operand {
        Operand::Def(at, view) => {
            let reg = operands.next_def()?;
            Some(operands.field(reg, at, view)? | other_shape)
        }
        Operand::Use(at, view) => operands.use_field(at, view),
        Operand::UseTwice(view) => operands.use_field(5, view).map(|field| field | field << 11),
        Operand::KeptHalf if !shape.is_full() => Some(0),
        Operand::Kept | Operand::KeptHalf => operands.next_use().map(|_| 0),
        Operand::Target => Some(0),
        Operand::Tables => {
            let tables = operands.tables()?;
            Some(list_start(tables)? << 5 | (tables.len() as u32 - 1) << 13)
        }
        Operand::Base => operands.base_field(),
        Operand::Address => single_address(operands),
        Operand::PairAddress => pair_address(operands),
        Operand::Structure(members) => structure(operands, members.into()),
        _ => match extra {
            Extra::Imm(value) => immediate(operand, value, shape),
            _ => modifier(operand, operands),
        },
    }
}

/// The operands that come from `Extra::Imm`.
fn immediate(operand: Operand, value: i64, shape: Shape) -> Option<u32> {
    let width = shape.lane_bits();
    Some(match operand {
        Operand::ArithmeticImm if value & !0xfff == 0 => (value as u32) << 10,
        Operand::ArithmeticImm if imm::is_arithmetic(value) => 1 << 22 | (value as u32) >> 2,
        Operand::LogicalImm => imm::logical(value as u64, shape)? << 10,
        Operand::Unsigned(at, bits) => below(value, 1 << bits)? << at,
        Operand::SystemRegister => below(value, 1 << 16)? << 5,
        Operand::BitIndex => below(value, width)? << 10,
        Operand::TestedBit => below(value, width).map(|bit| (bit >> 5) << 31 | (bit & 31) << 19)?,
        Operand::LeftCount => below(value, width).map(|n| ((width - n) % width) << 16 | (width - 1 - n) << 10)?,
        Operand::RightCount => below(value, width)? << 16 | (width - 1) << 10,
        Operand::Zero | Operand::FloatZero => below(value, 1)?,
        Operand::LaneWidth if value == width.into() => 0,
        Operand::FloatImm => below(value, 256)? << 13,
        Operand::VectorFloatImm => vector_byte(below(value, 256)?),
        Operand::VectorImm => {
            let bit = |byte| matches!(byte, 0 | 255).then_some(u32::from(byte) & 1);
            0xe000
                | vector_byte(value.to_be_bytes().into_iter().try_fold(0, |bits, byte| Some(bits << 1 | bit(byte)?))?)
        }
        Operand::LanesLeft => (width + below(value, width)?) << 16,
        Operand::LanesRight => (2 * width - 1 - below(value.checked_sub(1)?, width)?) << 16,
        Operand::ByteIndex => below(value, if shape.is_full() { 16 } else { 8 })? << 11,
        _ => return None,
    })
}

fn vector_byte(byte: u32) -> u32 {
    (byte >> 5) << 16 | (byte & 31) << 5
}

/// The operands that come from the other kinds of `Extra`.
fn modifier(operand: Operand, operands: &mut Operands) -> Option<u32> {
    use Operand::*;
    let shape = operands.shape;
    let (width, size) = (shape.lane_bits(), shape.lane_size());
    let lane_field = |lane: u8| Some((below(lane, 16 >> size)? << 1 | 1) << (16 + size));
    Some(match (operand, operands.inst.extra) {
        (Shifted | ShiftedOrRotated, Extra::None) | (ArithmeticImm, Extra::Symbol(..)) => 0,
        (Shifted, Extra::Shift(Shift::Ror, _)) => return None,
        (Shifted | ShiftedOrRotated, Extra::Shift(shift, count)) => (shift as u32) << 22 | below(count, width)? << 10,
        (ExtendedUse, Extra::Extend(extend, count)) => {
            operands.use_field(16, View::Same)? | (extend as u32) << 13 | below(count, 5)? << 10
        }
        (ExtractedField | InsertedField, Extra::Field(low, bits)) => {
            let low = below(low, width)?;
            let last = below(i64::from(bits) - 1, width - low)?;
            if operand == ExtractedField {
                low << 16 | (low + last) << 10
            } else {
                ((width - low) % width) << 16 | last << 10
            }
        }
        (WideImm, Extra::ShiftedImm(bits, shift)) if shift % 16 == 0 => {
            below(shift, width)? << 17 | u32::from(bits) << 5
        }
        (VectorImm, Extra::ShiftedImm(byte, shift)) if shift % 8 == 0 => {
            [0xe000, 0x8000, 0][size as usize] | below(shift, width)? << 10 | vector_byte(below(byte, 256)?)
        }
        (VectorImm, Extra::OnesImm(byte, shift @ (8 | 16))) if width == 32 => {
            0xc000 | u32::from(shift / 16) << 12 | vector_byte(byte.into())
        }
        (Condition, Extra::Cond(cond)) => (cond as u32) << 12,
        (InverseCondition, Extra::Cond(cond)) => (cond.inverse() as u32) << 12,
        (BranchCondition, Extra::Cond(cond)) => cond as u32,
        (Comparand, Extra::CondCompare(cond, flags, value)) => {
            let comparand = match value {
                Some(value) if shape.is_int() => below(value, 32)? << 16 | 1 << 11,
                _ => operands.use_field(16, View::Same)?,
            };
            comparand | (cond as u32) << 12 | below(flags, 16)?
        }
        (FractionBits, Extra::Gpr(_, 0)) => 1 << 21,
        (FractionBits, Extra::Gpr(gpr, bits)) => (63 - below(bits - 1, gpr.bits())?) << 10,
        (AddRotation, Extra::Rotate(degrees @ (90 | 270), _)) => u32::from(degrees / 180) << 12,
        (MultiplyRotation(at), Extra::Rotate(degrees @ (0 | 90 | 180 | 270), _)) => u32::from(degrees / 90) << at,
        (ByElement(element), Extra::Lane(lane) | Extra::Rotate(_, Some(lane))) => by_element(operands, element, lane)?,
        (RoundWord, Extra::Lane(lane)) => operands.vector_field(16)? | below(lane, 4)? << 12,
        (LaneUse, Extra::Lane(lane)) => operands.vector_field(5)? | lane_field(lane)?,
        (LaneDef, Extra::Lane(lane) | Extra::Lanes(lane, _)) => {
            list_start(&[operands.next_def()?])? | lane_field(lane)?
        }
        (SourceLane, Extra::Lanes(_, lane)) => operands.vector_field(5)? | below(lane, 16 >> size)? << (11 + size),
        (PrefetchKind, Extra::MemLane(address, kind)) if !address.writes_back() => below(kind, 32)?,
        _ => return None,
    })
}

fn by_element(operands: &mut Operands, element: Element, lane: u8) -> Option<u32> {
    let size = element.size(operands.shape);
    let bytes = if element == Element::Complex { operands.shape.bytes() } else { 16 };
    let reg = operands.next_use()?;
    if size == 1 && !reg.is_virtual() && reg.number() >= 16 {
        return None;
    }
    let half = below(lane, bytes >> size)? << (size - 1);
    Some(list_start(&[reg])? << 16 | (half >> 2) << 11 | (half & 3) << 20)
}

fn single_address(operands: &mut Operands) -> Option<u32> {
    const SCALED: u32 = 1 << 24;
    let bytes = operands.inst.access_bytes();
    let unscaled = |offset: i32| imm::is_unscaled_offset(offset.into()).then(|| signed_field(offset, 9) << 12);
    let address = operands.inst.extra.address()?;
    if let Address::Slot(..) = address {
        return Some(0);
    }
    let base = operands.base_field()?;
    let mode = match address {
        Address::Offset(offset) if is_scaled(offset, bytes) => SCALED | (offset as u32 / bytes) << 10,
        Address::Offset(offset) => unscaled(offset)?,
        Address::PreIndex(offset) => unscaled(offset)? | 0xc00,
        Address::PostIndex(offset) => unscaled(offset)? | 0x400,
        Address::Indexed(extend @ (Extend::Uxtw | Extend::Uxtx | Extend::Sxtw | Extend::Sxtx), scaled) => {
            let index = operands.use_field(16, View::Is(Shape::X))?;
            0x0020_0800 | index | (extend as u32) << 13 | u32::from(scaled && bytes > 1) << 12
        }
        Address::Low12(..) => SCALED,
        _ => return None,
    };
    Some(base | mode)
}

pub(super) fn is_scaled(offset: i32, bytes: u32) -> bool {
    u32::try_from(offset).is_ok_and(|offset| offset % bytes == 0 && offset / bytes < 4096)
}

fn pair_address(operands: &mut Operands) -> Option<u32> {
    let bytes = operands.inst.access_bytes() / 2;
    let (mode, offset) = match operands.inst.extra.address()? {
        Address::Slot(..) => return Some(0),
        Address::Offset(offset) => (2 << 23, offset),
        Address::PreIndex(offset) => (3 << 23, offset),
        Address::PostIndex(offset) => (1 << 23, offset),
        _ => return None,
    };
    if !imm::is_pair_offset(offset.into(), bytes) {
        return None;
    }
    let offset = signed_field(offset / bytes as i32, 7);
    Some(mode | offset << 15 | operands.base_field()?)
}

fn structure(operands: &mut Operands, members: usize) -> Option<u32> {
    let (inst, size) = (operands.inst, operands.shape.lane_size());
    let regs = operands.structure()?;
    let first = list_start(regs)?;
    let layout = match inst.extra {
        Extra::Mem(_) if matches!(inst.op, Opcode::Ld1 | Opcode::St1) => [0x5000, 0x8000, 0x4000, 0][regs.len() - 1],
        _ if regs.len() != members => return None,
        Extra::MemLane(_, lane) => {
            let byte = below(lane, 16 >> size)? << size;
            (byte >> 3) << 30 | (byte & 7) << 10 | size.min(2) << 14 | u32::from(size == 3) << 10
        }
        _ => 0,
    };
    let base = operands.base_field()?;
    let step = match inst.extra.address()? {
        Address::Offset(0) => 0,
        Address::PostIndex(bytes) if bytes as u32 == inst.access_bytes() => 1 << 23 | 31 << 16,
        Address::PostRegister if operands.uses != [reg::ZR] => 1 << 23 | operands.use_field(16, View::Is(Shape::X))?,
        _ => return None,
    };
    Some(first | layout | base | step)
}
