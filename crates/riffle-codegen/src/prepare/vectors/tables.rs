//! Brings `Op::LookUp` to the form that every target selects: bytes, in a table of whole 16-byte rows.
//!
//! ```text
//! lookup <8 x i16> %table, %i    =>    lookup <16 x i8> %table, (%i * 0x0202 + 0x0100)
//! ```

use riffle_ir::{Constant, Function, Inst, Op, Type, Value, mask};

use super::{Expander, Rule, expand_lifted, is_packed};

/// The bytes that one instruction looks up in, for each register of the table.
pub const ROW_BYTES: u32 = 16;
/// The longest table that is looked up in registers: an index of a byte keeps its top bit clear.
const MAX_BYTES: u32 = 128;

pub(super) fn rule(table: Type) -> Option<Rule> {
    Some(match table.lane_bits() {
        _ if !is_packed(table) || table.bytes() > MAX_BYTES => expand_lifted,
        _ if !table.bytes().is_multiple_of(ROW_BYTES) => |x, inst| pad(x, inst, ROW_BYTES),
        8 => return None,
        _ => by_bytes,
    })
}

/// The same look-up, in a table whose size is a multiple of `bytes`.
pub fn pad(x: &mut Expander, inst: &Inst, bytes: u32) -> Value {
    let ty = x.ty(inst.args[0]);
    let lanes = ty.lanes().next_multiple_of(bytes / ty.lane().bytes());
    let padding = x.func.intern(ty, Constant::Undef);
    let picks = mask::from_fn(lanes as usize, |lane| lane.min(ty.lanes() as usize));
    let table = x.shuffle(inst.args[0], padding, &picks);
    x.push(Op::LookUp, inst.ty, &[table, inst.args[1]])
}

/// Each index becomes the indices of its entry's bytes.
fn by_bytes(x: &mut Expander, inst: &Inst) -> Value {
    let (size, bytes) = (inst.ty.lane().bytes(), Type::I8.vector(inst.ty.bytes()));
    let table = x.ty(inst.args[0]);
    let table = x.bitcast(inst.args[0], Type::I8.vector(table.bytes()));
    let first = x.binary_int(Op::Shl, inst.args[1], size.ilog2().into());
    let first = x.bitcast(first, bytes);
    let size = size as usize;
    let repeated = x.permute(first, &mask::from_fn(bytes.lanes() as usize, |byte| byte - byte % size));
    let within = x.constant(bytes, (0..bytes.lanes() as usize).map(|byte| (byte % size) as i128));
    let indices = x.binary(Op::Or, repeated, within);
    let found = x.push(Op::LookUp, bytes, &[table, indices]);
    x.bitcast(found, inst.ty)
}

/// Targets select an `Op::Row` of 8 or 16 bytes from a constant, by an index that a mask keeps within it.
pub(super) fn row_rule(func: &Function, inst: &Inst) -> Option<Rule> {
    let (table, index) = (func.ty(inst.args[0]), inst.args[1]);
    let is_row = inst.ty.lane() == Type::I8 && matches!(inst.ty.lanes(), 8 | 16);
    if !is_row
        || func.constant(inst.args[0]).is_none()
        || !table.lanes().is_power_of_two()
        || table.lanes() < inst.ty.lanes()
    {
        return Some(expand_lifted);
    }
    let rows = table.lanes() / inst.ty.lanes();
    let is_within = match (func[index].op, &func[index].args[..]) {
        (Op::And, &[_, mask]) => func.bits(mask).is_some_and(|mask| mask < rows.into()),
        _ => false,
    };
    (!is_within).then_some(|x, inst| {
        let rows = x.ty(inst.args[0]).lanes() / inst.ty.lanes();
        let index = x.binary_int(Op::And, inst.args[1], (rows - 1).into());
        x.push(Op::Row, inst.ty, &[inst.args[0], index])
    })
}
