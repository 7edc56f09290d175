//! Assembly text for one instruction with physical registers, in the syntax that GNU `as` and LLVM share.

use std::fmt::{self, Display, Write};

use super::encode::{Operands, is_scaled};
use super::format::{Element, Operand, View};
use super::table::{self, Row, Sizing};
use super::{Opcode, Shape, imm};
use crate::isa::Instruction;
use crate::mir::{Address, Cond, Extend, Extra, Inst, Reg, reg};

const LANE_LETTERS: [char; 5] = ['b', 'h', 's', 'd', 'q'];

/// A register as a scalar or with its arrangement.
struct Named(Reg, Shape);

impl Display for Named {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Named(reg, shape) = *self;
        let (number, letter) = (reg.number(), LANE_LETTERS[shape.lane_size() as usize]);
        match (reg, shape) {
            (Reg::SP, Shape::W) => f.write_str("wsp"),
            (Reg::SP, _) => f.write_str("sp"),
            (reg::ZR, Shape::W) => f.write_str("wzr"),
            (reg::ZR, _) => f.write_str("xzr"),
            (_, Shape::W) => write!(f, "w{number}"),
            (_, Shape::X) => write!(f, "x{number}"),
            _ if shape.is_vector() => write!(f, "v{number}.{}{letter}", shape.lanes()),
            _ => write!(f, "{letter}{number}"),
        }
    }
}

/// The name of a variant, in lower case.
fn lower(name: impl fmt::Debug) -> String {
    format!("{name:?}").to_ascii_lowercase()
}

/// Appends the instruction's text. `target` stands for its label or symbol, with any relocation operator.
/// It fails if the instruction has no encoding.
pub fn print(inst: &Inst, target: &str, out: &mut String) -> fmt::Result {
    let row = table::find(inst.op, inst.shape, &inst.extra).ok_or(fmt::Error)?;
    let mut printer = Printer { operands: Operands::new(inst, row), row, target, out, separator: "\t" };
    if !printer.alias()? {
        printer.mnemonic()?;
        row.format.operands.iter().try_for_each(|&operand| printer.operand(operand))?;
    }
    Ok(())
}

struct Printer<'a> {
    operands: Operands<'a>,
    row: Row,
    target: &'a str,
    out: &'a mut String,
    separator: &'static str,
}

impl Printer<'_> {
    fn item(&mut self, text: impl Display) -> fmt::Result {
        write!(self.out, "{}{text}", std::mem::replace(&mut self.separator, ", "))
    }

    fn next_use(&mut self) -> Result<Reg, fmt::Error> {
        self.operands.next_use().ok_or(fmt::Error)
    }

    fn next_def(&mut self) -> Result<Reg, fmt::Error> {
        self.operands.next_def().ok_or(fmt::Error)
    }

    /// Prints a move of a constant or of the stack pointer as people write it, and says whether it was one.
    fn alias(&mut self) -> Result<bool, fmt::Error> {
        let inst = self.operands.inst;
        let source = match (inst.op, inst.extra) {
            (Opcode::Movz, Extra::ShiftedImm(bits, shift)) if bits != 0 || shift == 0 => {
                format!("#{}", i64::from(bits) << shift)
            }
            (Opcode::Movn, Extra::ShiftedImm(bits, 0)) if bits != u16::MAX => format!("#{}", !i64::from(bits)),
            (Opcode::Add, Extra::Imm(0)) if inst.regs.contains(&Reg::SP) => Named(inst.regs[1], inst.shape).to_string(),
            _ => return Ok(false),
        };
        write!(self.out, "mov\t{}, {source}", Named(inst.regs[0], inst.shape)).map(|()| true)
    }

    fn mnemonic(&mut self) -> fmt::Result {
        let (inst, shape) = (self.operands.inst, self.operands.shape);
        let start = self.out.len();
        self.out.push_str(inst.op.name());
        self.out[start..].make_ascii_lowercase();
        if let Some(Address::Offset(offset)) = inst.extra.address()
            && self.row.format.operands.contains(&Operand::Address)
            && !is_scaled(offset, inst.access_bytes())
        {
            self.out.insert(start + if inst.op == Opcode::Prfm { 3 } else { 2 }, 'u');
        }
        let order = if let Extra::Order(order) = inst.extra { Some(order) } else { None };
        let suffixes = [
            ('a', order.is_some_and(|order| order.acquires())),
            ('l', order.is_some_and(|order| order.releases())),
            ('b', self.row.sizing == Sizing::Ordered && shape == Shape::B),
            ('h', self.row.sizing == Sizing::Ordered && shape == Shape::H),
            ('2', shape.is_full() && self.row.format.has_halves()),
        ];
        self.out.extend(suffixes.into_iter().filter(|suffix| suffix.1).map(|suffix| suffix.0));
        Ok(())
    }

    fn register(&mut self, reg: Reg, view: View) -> fmt::Result {
        let (inst, shape) = (self.operands.inst, self.operands.shape);
        match (view, view.of(shape, &inst.extra)) {
            (View::EvenPair, _) => self.item(format_args!("x{}, x{}", reg.number(), reg.number() + 1)),
            (View::HalfLanes, _) => self.item(format_args!("v{}.{}h", reg.number(), shape.lanes())),
            (View::TwoLanes, Shape::V4H) => self.item(format_args!("v{}.2h", reg.number())),
            (View::Wide, Shape::Q) => self.item(format_args!("v{}.1q", reg.number())),
            (View::Same, _) if matches!(self.row.sizing, Sizing::Access | Sizing::Pair) && shape.is_vector() => {
                self.item(Named(reg, Shape::scalar(shape.bits())))
            }
            (_, shape) => self.item(Named(reg, shape)),
        }
    }

    fn lane(&mut self, reg: Reg, lane: u8) -> fmt::Result {
        let letter = LANE_LETTERS[self.operands.shape.lane_size() as usize];
        self.item(format_args!("v{}.{letter}[{lane}]", reg.number()))
    }

    fn condition(&mut self, cond: Cond) -> fmt::Result {
        self.item(lower(cond))
    }

    fn operand(&mut self, operand: Operand) -> fmt::Result {
        use Operand::*;
        let (shape, extra) = (self.operands.shape, self.operands.inst.extra);
        match (operand, extra) {
            (Def(_, view), _) => self.next_def().and_then(|reg| self.register(reg, view)),
            (Use(_, view) | UseTwice(view), _) => self.next_use().and_then(|reg| self.register(reg, view)),
            (KeptHalf, _) if !shape.is_full() => Ok(()),
            (Kept | KeptHalf, _) => self.next_use().map(drop),
            (Target, _) | (ArithmeticImm, Extra::Symbol(..)) => self.item(self.target),
            (Address | PairAddress | Base, _) => self.address(),
            (Tables, _) => {
                let tables = self.operands.tables().ok_or(fmt::Error)?;
                self.list(tables, "16b")
            }
            (Structure(_), _) => self.structure(),
            (_, Extra::Imm(value)) => self.immediate(operand, value),
            (_, Extra::None | Extra::Gpr(_, 0)) => Ok(()),
            (_, Extra::Shift(shift, count)) => self.item(format_args!("{} #{count}", lower(shift))),
            (_, Extra::Extend(extend, count)) => {
                let reg = self.next_use()?;
                let is_whole = matches!(extend, Extend::Uxtx | Extend::Sxtx);
                self.item(Named(reg, if is_whole { shape } else { Shape::W }))?;
                self.item(lower(extend))?;
                if count == 0 { Ok(()) } else { write!(self.out, " #{count}") }
            }
            (_, Extra::Field(low, bits)) => self.item(format_args!("#{low}, #{bits}")),
            (_, Extra::ShiftedImm(bits, 0)) => self.item(format_args!("#{bits}")),
            (_, Extra::ShiftedImm(bits, shift)) => self.item(format_args!("#{bits}, lsl #{shift}")),
            (_, Extra::OnesImm(bits, shift)) => self.item(format_args!("#{bits}, msl #{shift}")),
            (BranchCondition, Extra::Cond(cond)) => write!(self.out, ".{}", lower(cond)),
            (_, Extra::Cond(cond)) => self.condition(cond),
            (_, Extra::CondCompare(cond, flags, value)) => {
                match value {
                    Some(value) => self.item(format_args!("#{value}"))?,
                    None => self.operand(Use(16, View::Same))?,
                }
                self.item(format_args!("#{flags}"))?;
                self.condition(cond)
            }
            (ByElement(element @ (Element::Half | Element::FourBytes | Element::TwoHalves)), Extra::Lane(lane)) => {
                let group = match element {
                    Element::FourBytes => "4b",
                    Element::TwoHalves => "2h",
                    _ => "h",
                };
                let reg = self.next_use()?;
                self.item(format_args!("v{}.{group}[{lane}]", reg.number()))
            }
            (LaneDef, Extra::Lane(lane) | Extra::Lanes(lane, _)) => {
                self.next_def().and_then(|reg| self.lane(reg, lane))
            }
            (_, Extra::Lane(lane) | Extra::Lanes(_, lane)) | (ByElement(_), Extra::Rotate(_, Some(lane))) => {
                self.next_use().and_then(|reg| self.lane(reg, lane))
            }
            (_, Extra::Rotate(degrees, _)) => self.item(format_args!("#{degrees}")),
            (_, Extra::Gpr(_, number) | Extra::MemLane(_, number)) => self.item(format_args!("#{number}")),
            _ => Err(fmt::Error),
        }
    }

    fn immediate(&mut self, operand: Operand, value: i64) -> fmt::Result {
        match operand {
            Operand::ArithmeticImm if value > 0xfff => self.item(format_args!("#{}, lsl #12", value >> 12)),
            Operand::LogicalImm if self.operands.shape == Shape::W => self.item(format_args!("#{:#x}", value as u32)),
            Operand::LogicalImm | Operand::VectorImm if value != 0 => self.item(format_args!("#{value:#x}")),
            Operand::FloatZero => self.item("#0.0"),
            Operand::FloatImm | Operand::VectorFloatImm => {
                self.item(format_args!("#{:?}", f64::from_bits(imm::expand_float(value as u8, 64))))
            }
            Operand::SystemRegister => match value {
                super::TPIDR_EL0 => self.item("tpidr_el0"),
                super::FPCR => self.item("fpcr"),
                super::FPSR => self.item("fpsr"),
                _ => {
                    let [op0, op1, n, m, op2] =
                        [value >> 14, value >> 11 & 7, value >> 7 & 15, value >> 3 & 15, value & 7];
                    self.item(format_args!("s{op0}_{op1}_c{n}_c{m}_{op2}"))
                }
            },
            _ => match (self.operands.inst.op, value) {
                (Opcode::Dmb | Opcode::Dsb, 9) => self.item("ishld"),
                (Opcode::Dmb | Opcode::Dsb, 11) => self.item("ish"),
                _ => self.item(format_args!("#{value}")),
            },
        }
    }

    fn list(&mut self, regs: &[Reg], arrangement: &str) -> fmt::Result {
        let names: Vec<_> = regs.iter().map(|reg| format!("v{}.{arrangement}", reg.number())).collect();
        self.item(format_args!("{{ {} }}", names.join(", ")))
    }

    fn structure(&mut self) -> fmt::Result {
        let shape = self.operands.shape;
        let regs = self.operands.structure().ok_or(fmt::Error)?;
        let letter = LANE_LETTERS[shape.lane_size() as usize];
        if let Extra::MemLane(_, lane) = self.operands.inst.extra {
            self.list(regs, &letter.to_string())?;
            write!(self.out, "[{lane}]")?;
        } else {
            self.list(regs, &format!("{}{letter}", shape.lanes()))?;
        }
        self.address()
    }

    fn address(&mut self) -> fmt::Result {
        let inst = self.operands.inst;
        let base = Named(self.next_use()?, Shape::X);
        match inst.extra.address().unwrap_or(Address::Offset(0)) {
            Address::Offset(0) => self.item(format_args!("[{base}]")),
            Address::Offset(offset) => self.item(format_args!("[{base}, #{offset}]")),
            Address::PreIndex(offset) => self.item(format_args!("[{base}, #{offset}]!")),
            Address::PostIndex(offset) => self.item(format_args!("[{base}], #{offset}")),
            Address::PostRegister => {
                let step = Named(self.next_use()?, Shape::X);
                self.item(format_args!("[{base}], {step}"))
            }
            Address::Indexed(extend, scaled) => {
                let is_whole = matches!(extend, Extend::Uxtx | Extend::Sxtx);
                let index = Named(self.next_use()?, if is_whole { Shape::X } else { Shape::W });
                match (extend, if scaled { inst.access_bytes().ilog2() } else { 0 }) {
                    (Extend::Uxtx, 0) => self.item(format_args!("[{base}, {index}]")),
                    (Extend::Uxtx, shift) => self.item(format_args!("[{base}, {index}, lsl #{shift}]")),
                    (_, 0) => self.item(format_args!("[{base}, {index}, {}]", lower(extend))),
                    (_, shift) => self.item(format_args!("[{base}, {index}, {} #{shift}]", lower(extend))),
                }
            }
            Address::Low12(..) => {
                let target = self.target;
                self.item(format_args!("[{base}, {target}]"))
            }
            Address::Slot(..) => Err(fmt::Error),
        }
    }
}
