//! Turns an allocated instruction into bytes: prefixes, REX or VEX, the opcode, ModRM, SIB, displacement and immediate.

use super::form::{Field, Immediate, Size};
use super::query::{Binding, bind, sign_extended};
use super::table::{LOCK, SECOND_BYTE, W};
use super::{Instruction, Opcode};
use crate::mir::reg::{SP_NUMBER, encoding};
use crate::mir::{Address, Base, Inst, Shape};

/// In ModRM's `r/m` and in SIB's base, with no displacement, this stands for "no register" and not for rbp or r13.
const NO_BASE: u8 = 5;
const FS_PREFIX: u8 = 0x64;

/// The register number in each field, of which the fourth bit goes in the prefix.
#[derive(Default)]
struct Fields {
    reg: Option<u8>,
    rm: Option<u8>,
    index: u8,
    vvvv: u8,
    in_opcode: Option<u8>,
    trailing: Option<u8>,
    /// An operand is one of spl, bpl, sil and dil, which only a REX prefix can name.
    needs_rex: bool,
    /// The shape decides the size of some operand.
    is_sized: bool,
}

impl Fields {
    fn of(inst: &Inst, binding: &Binding) -> Fields {
        let mut fields = Fields::default();
        for &(operand, index) in &binding.operands {
            fields.is_sized |= operand.size == Size::Int;
            let Some(number) = index.map(|index| encoding(inst.regs[index])) else { continue };
            fields.needs_rex |= matches!(operand.size, Size::Int | Size::Bytes(_))
                && operand.size.bytes(inst.shape) == 1
                && (4..8).contains(&number);
            match operand.field {
                Field::Reg => fields.reg = Some(number),
                Field::Vvvv => fields.vvvv = number,
                Field::Opcode => fields.in_opcode = Some(number),
                Field::Trailing => fields.trailing = Some(number),
                Field::Implied | Field::Count => {}
                _ => fields.rm = Some(number),
            }
        }
        if let Some(address) = inst.extra.address() {
            let regs = inst.address_regs();
            fields.rm = address.has_base_register().then(|| encoding(regs[0]));
            fields.index = if address.scale == 0 { SP_NUMBER } else { encoding(regs[regs.len() - 1]) };
        }
        fields
    }

    /// REX's `R`, `X` and `B`.
    fn extension_bits(&self) -> u8 {
        self.reg.unwrap_or(0) >> 3 << 2 | self.index >> 3 << 1 | self.rm.or(self.in_opcode).unwrap_or(0) >> 3
    }
}

/// Appends an instruction. Returns how many bytes of immediate end it, or `None` if it has no encoding. A displacement
/// that a linker fills is left zero, and comes just before those bytes.
pub fn encode(inst: &Inst, out: &mut Vec<u8>) -> Option<u8> {
    let binding = bind(inst)?;
    let (fields, code, address) = (Fields::of(inst, &binding), binding.code, inst.extra.address());
    let [mut opcode, escape, prefix, _] = code.to_le_bytes();
    let is_wide = code & W != 0 || fields.is_sized && inst.shape == Shape::Q;
    if address.is_some_and(|address| address.base == Base::Thread) {
        out.push(FS_PREFIX);
    }
    if inst.op.row().form.is_vex {
        vex(out, &fields, [prefix, escape], is_wide, inst.shape == Shape::V256);
    } else {
        out.extend((fields.is_sized && inst.shape == Shape::W).then_some(0x66));
        out.extend((code & LOCK != 0).then_some(0xf0));
        out.extend((prefix != 0).then_some(prefix));
        let rex = u8::from(is_wide) << 3 | fields.extension_bits();
        out.extend((rex != 0 || fields.needs_rex).then_some(0x40 | rex));
        out.extend((escape != 0).then_some(0x0f));
        out.extend((escape > 0x0f).then_some(escape));
    }
    let value = inst.extra.imm().unwrap_or(0);
    match binding.immediate {
        Immediate::Condition => opcode += value as u8,
        _ => opcode -= u8::from(fields.is_sized && inst.shape == Shape::B),
    }
    out.push(opcode + fields.in_opcode.map_or(0, |number| number & 7));
    let reg = fields.reg.unwrap_or((code >> 28) as u8) & 7;
    match (address, fields.rm) {
        (Some(address), _) => memory(out, reg, address, &fields, inst.op)?,
        (None, Some(rm)) => out.push(0xc0 | reg << 3 | rm & 7),
        (None, None) => out.extend((code & SECOND_BYTE != 0).then_some(0xc0 | reg << 3)),
    }
    let (value, length) = match (binding.immediate, fields.trailing) {
        (_, Some(number)) => (i64::from(number << 4), 1),
        (Immediate::None | Immediate::Condition, _) => (0, 0),
        (Immediate::Byte | Immediate::SignedByte, _) => (value, 1),
        (Immediate::Sized, _) => (sign_extended(value, inst.shape), inst.shape.bytes().min(4)),
        (Immediate::Whole, _) => (value, inst.shape.bytes()),
    };
    out.extend_from_slice(&value.to_le_bytes()[..length as usize]);
    Some(length as u8)
}

/// The two-byte prefix serves if only `R` is needed, in the first opcode map.
fn vex(out: &mut Vec<u8>, fields: &Fields, [prefix, escape]: [u8; 2], is_wide: bool, is_long: bool) {
    let implied = match prefix {
        0x66 => 1,
        0xf3 => 2,
        0xf2 => 3,
        _ => 0,
    };
    let map = match escape {
        0x38 => 2,
        0x3a => 3,
        _ => 1,
    };
    let (inverted, last) = (!fields.extension_bits() << 5, (!fields.vvvv & 15) << 3 | u8::from(is_long) << 2 | implied);
    if map == 1 && !is_wide && fields.extension_bits() & 3 == 0 {
        out.extend([0xc5, inverted & 0x80 | last]);
    } else {
        out.extend([0xc4, inverted | map, u8::from(is_wide) << 7 | last]);
    }
}

/// ModRM, SIB and the displacement.
fn memory(out: &mut Vec<u8>, reg: u8, address: Address, fields: &Fields, op: Opcode) -> Option<()> {
    let is_gather = op.row().form.variants[0].operands.iter().any(|operand| operand.field == Field::RmGather);
    if address.scale != 0 && fields.index == SP_NUMBER && !is_gather {
        return None;
    }
    let sib = |base: u8| (address.scale.max(1).ilog2() as u8) << 6 | (fields.index & 7) << 3 | base;
    match (address.base, fields.rm.map(|base| base & 7)) {
        (Base::Slot(_), _) => return None,
        (Base::Absolute | Base::Thread, _) => {
            out.extend([reg << 3 | SP_NUMBER, sib(NO_BASE)]);
            out.extend(address.offset.to_le_bytes());
        }
        (_, None) if address.scale != 0 => return None,
        (_, None) => out.extend([reg << 3 | NO_BASE, 0, 0, 0, 0]),
        (kind, Some(base)) => {
            let (mode, length, offset) = match address.offset {
                _ if kind != Base::Reg => (2, 4, 0),
                0 if base != NO_BASE => (0, 0, 0),
                offset @ -128..128 => (1, 1, offset),
                offset => (2, 4, offset),
            };
            if address.scale != 0 || base == SP_NUMBER {
                out.extend([mode << 6 | reg << 3 | SP_NUMBER, sib(base)]);
            } else {
                out.push(mode << 6 | reg << 3 | base);
            }
            out.extend_from_slice(&offset.to_le_bytes()[..length]);
        }
    }
    Some(())
}
