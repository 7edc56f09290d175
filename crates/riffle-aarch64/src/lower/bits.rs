//! Logic, shifts, bit fields and bit counts of integers of up to 64 bits.

use riffle_codegen::lower::Extent;
use riffle_ir::{Flags, Op, Sign, Type, Value};

use super::operands::{Operands, low_mask_width};
use super::{Lower, shape_of, signed};
use crate::isa::imm;
use crate::mir::{Extra, Opcode, Reg, Shape};

/// How many casts and masks of a shift's count are looked through.
const MAX_COUNT_STEPS: usize = 2;

/// `width` bits of a value from bit `from`, moved to bit `to`, with zeros all around.
#[derive(Clone, Copy)]
struct Field {
    source: Value,
    from: u32,
    to: u32,
    width: u32,
}

impl Field {
    fn mask(self) -> u64 {
        u64::MAX >> (64 - self.width) << self.to
    }
}

impl Lower<'_, '_> {
    /// The operand and count of a shift by a constant that is in range.
    fn constant_shift(&self, value: Value, op: Op) -> Option<(Value, u32)> {
        let [source, count] = self.func.matches(value, op)?;
        let count = self.func.bits(count).filter(|&count| count < self.func.ty(value).bits().into())?;
        Some((source, count as u32))
    }

    /// The operand and mask of an `and` with a constant.
    fn masked(&self, value: Value) -> Option<(Value, u64)> {
        let [source, mask] = self.func.matches(value, Op::And)?;
        Some((source, self.func.bits(mask)? as u64))
    }

    /// `x`, if `value` is `!x`.
    pub(super) fn inverted(&self, value: Value) -> Option<Value> {
        let [x, ones] = self.func.matches(value, Op::Xor)?;
        (self.func.signed(ones) == Some(-1)).then_some(x)
    }

    /// Sees `value` as a field, through up to two masks, extensions and shifts.
    fn field(&self, value: Value) -> Option<Field> {
        let bits = self.func.ty(value).bits();
        let outer = self.narrow_field(Field { source: value, from: 0, to: 0, width: bits })?;
        let inner = if self.is_in_current_block(outer.source) { self.narrow_field(outer) } else { None };
        Some(inner.filter(|inner| inner.from == 0 || inner.to == 0).unwrap_or(outer))
    }

    /// The same field in terms of its source's operand.
    fn narrow_field(&self, field: Field) -> Option<Field> {
        let (value, inst) = (field.source, &self.func[field.source]);
        let bits = inst.ty.bits();
        // The bits `low..high` of the value are those of `source` from `start`, and the others are zero.
        let (source, start, low, high) = match inst.op {
            Op::And => {
                let (source, mask) = self.masked(value)?;
                let low = mask.trailing_zeros();
                (source, low, low, low + low_mask_width(mask.checked_shr(low)?)?)
            }
            Op::Shl => self.constant_shift(value, inst.op).map(|(source, count)| (source, 0, count, bits))?,
            Op::Shr(sign) => {
                let (source, count) = self.constant_shift(value, inst.op)?;
                if sign == Sign::Signed && field.from + field.width > bits - count {
                    return None;
                }
                (source, count, 0, bits - count)
            }
            Op::Ext(Sign::Unsigned) => (inst.args[0], 0, 0, self.func.ty(inst.args[0]).bits()),
            _ => return None,
        };
        let (first, end) = (field.from.max(low), (field.from + field.width).min(high));
        (first < end).then(|| Field {
            source,
            from: start + first - low,
            to: field.to + first - field.from,
            width: end - first,
        })
    }

    /// `width` bits from bit `low`, extended to `shape`.
    pub(super) fn extract_field(&mut self, sign: Sign, shape: Shape, x: Reg, low: u32, width: u32) -> Reg {
        let (shift, extract) = signed(sign, (Opcode::Asr, Opcode::Sbfx), (Opcode::Lsr, Opcode::Ubfx));
        if low == 0 {
            self.extend_reg(x, width, sign, shape)
        } else if self.is_extended(x, low + width, sign, shape) {
            self.shift_constant(shift, shape, x, low)
        } else {
            self.op_with(extract, shape, &[x], Extra::Field(low as u8, width as u8))
        }
    }

    /// `value` in at most one instruction, if it is a field that starts or ends up at bit 0.
    fn select_field(&mut self, value: Value) -> Option<Reg> {
        let Field { source, from, to, width } = self.field(value).filter(|field| field.from == 0 || field.to == 0)?;
        let (ty, x) = (self.func.ty(value), self.reg(source));
        let shape = shape_of(ty);
        Some(if to == 0 {
            let shape = if from == 0 { shape } else { Shape::int(from + width) };
            self.extract_field(Sign::Unsigned, shape, x, from, width)
        } else if to + width == ty.bits() || self.is_extended(x, width, Sign::Unsigned, shape) {
            self.shift_constant(Opcode::Lsl, shape, x, to)
        } else {
            self.op_with(Opcode::Ubfiz, shape, &[x], Extra::Field(to as u8, width as u8))
        })
    }

    /// `op` is `And`, `Orr` or `Eor`, and `inverting` the form that inverts its last operand.
    fn select_logic(&mut self, value: Value, op: Opcode, inverting: Opcode) -> Reg {
        let [a, b] = self.commuted(value, Operands::Logical);
        let ty = self.func.ty(value);
        if let Some(bits) = self.func.bits(b) {
            let (x, shape, bits) = (self.reg(a), shape_of(ty), bits as u64);
            let shape = if op == Opcode::And && bits >> 32 == 0 { Shape::W } else { shape };
            // The bits above a narrow type are free to choose.
            let choices = [bits, ty.signed(bits.into()) as u64, imm::replicate(bits, ty.bits().next_power_of_two())];
            let mask = choices.into_iter().find(|&mask| imm::logical(mask, shape).is_some());
            return self.logic_constant(op, shape, x, mask.unwrap_or(bits));
        }
        match (self.inverted(a), self.inverted(b)) {
            (_, Some(inverted)) => self.binary(inverting, a, inverted, Operands::Logical),
            (Some(inverted), _) => self.binary(inverting, b, inverted, Operands::Logical),
            _ => self.binary(op, a, b, Operands::Logical),
        }
    }

    pub(super) fn select_and(&mut self, value: Value) -> Reg {
        let special = self.chained_boolean(value).or_else(|| self.select_field(value));
        special.unwrap_or_else(|| self.select_logic(value, Opcode::And, Opcode::Bic))
    }

    pub(super) fn select_or(&mut self, value: Value) -> Reg {
        let inst = &self.func[value];
        let (a, b, shape) = (inst.args[0], inst.args[1], shape_of(inst.ty));
        if let Some(chained) = self.chained_boolean(value) {
            return chained;
        }
        if inst.flags.contains(Flags::DISJOINT)
            && let Some(amount) = self.func.signed(b)
            && imm::logical(amount as u64, shape).is_none()
            && imm::is_arithmetic(amount)
        {
            let x = self.reg(a);
            return self.add_constant(shape, x, amount);
        }
        let joined = self.join_fields(a, b).or_else(|| self.join_fields(b, a));
        joined.unwrap_or_else(|| self.select_logic(value, Opcode::Orr, Opcode::Orn))
    }

    /// `rest | inserted` by `extr`, `bfi` or `bfxil`.
    fn join_fields(&mut self, rest: Value, inserted: Value) -> Option<Reg> {
        let ty = self.func.ty(rest);
        let shape = shape_of(ty);
        if ty.bits() == shape.bits()
            && let Some((high, left)) = self.constant_shift(rest, Op::Shl)
            && let Some((low, right)) = self.constant_shift(inserted, Op::Shr(Sign::Unsigned))
            && left + right == ty.bits()
        {
            let halves = [self.reg(high), self.reg(low)];
            return Some(self.op_with(Opcode::Extr, shape, &halves, Extra::Imm(right.into())));
        }
        let field =
            self.field(inserted).filter(|field| self.is_foldable(inserted) && (field.from == 0 || field.to == 0))?;
        let kept = match self.masked(rest) {
            Some((source, mask)) if self.is_foldable(rest) && u128::from(mask ^ field.mask()) == ty.lane_mask() => {
                source
            }
            // The field of a narrower value needs no clearing above if the inserted one reaches the top.
            _ => {
                let [narrow] = self.folded(rest, Op::Ext(Sign::Unsigned))?;
                let fills = self.func.ty(narrow).bits() == field.to && field.to + field.width == ty.bits();
                if !fills || self.defined_parts(rest) == self.defined_parts(narrow) {
                    return None;
                }
                narrow
            }
        };
        let uses = [self.reg(kept), self.reg(field.source)];
        let (op, low) = if field.from == 0 { (Opcode::Bfi, field.to) } else { (Opcode::Bfxil, field.from) };
        (low + field.width <= shape.bits())
            .then(|| self.op_with(op, shape, &uses, Extra::Field(low as u8, field.width as u8)))
    }

    pub(super) fn select_xor(&mut self, value: Value) -> Reg {
        let ty = self.func.ty(value);
        match self.inverted(value) {
            Some(_) if ty == Type::I1 && self.is_condition(value) => {
                let cond = self.condition(value);
                self.set_if(cond)
            }
            Some(x) if ty != Type::I1 => {
                if let Some([a, b]) = self.folded(x, Op::Xor) {
                    return self.binary(Opcode::Eon, a, b, Operands::Logical);
                }
                let (x, extra) = self.operand(x, Operands::Logical);
                self.op_with(Opcode::Mvn, shape_of(ty), &[x], extra)
            }
            _ => self.select_logic(value, Opcode::Eor, Opcode::Eon),
        }
    }

    /// The register for a shift's count, of which the instruction reads only the low 5 or 6 bits.
    fn shift_count(&mut self, mut count: Value, shape: Shape) -> Reg {
        let (func, read) = (self.func, shape.bits().ilog2());
        for _ in 0..MAX_COUNT_STEPS {
            count = match (func[count].op, self.masked(count)) {
                (Op::Ext(_), _) if func.ty(func[count].args[0]).bits() >= read => func[count].args[0],
                (_, Some((source, mask))) if mask.trailing_ones() >= read => source,
                _ => break,
            };
        }
        if func.ty(count).bits() < read {
            return self.zext(count, Shape::W);
        }
        let is_whole = |whole: Value| func.bits(whole).is_some_and(|bits| bits.trailing_zeros() >= read);
        let Some([rest, y]) = self.folded(count, Op::Sub) else { return self.reg(count) };
        let taken = match self.folded(rest, Op::Sub) {
            _ if is_whole(rest) => self.reg(y),
            // `width - x - y` is how a bit-stream reader shifts, and that needs `x + y` anyway, as its new position.
            Some([whole, x]) if is_whole(whole) => {
                let terms = [self.reg(x), self.reg(y)];
                self.op(Opcode::Add, Shape::W, &terms)
            }
            _ => return self.reg(count),
        };
        self.op(Opcode::Neg, Shape::W, &[taken])
    }

    pub(super) fn select_shl(&mut self, value: Value) -> Reg {
        let inst = &self.func[value];
        let shape = shape_of(inst.ty);
        if let Some((source, count)) = self.constant_shift(value, Op::Shl) {
            if let Some([narrow]) = self.func.matches(source, Op::Ext(Sign::Signed)) {
                let (x, width) = (self.reg(narrow), self.func.ty(narrow).bits().min(shape.bits() - count));
                return self.op_with(Opcode::Sbfiz, shape, &[x], Extra::Field(count as u8, width as u8));
            }
            if let Some(field) = self.select_field(value) {
                return field;
            }
        }
        let uses = [self.reg(inst.args[0]), self.shift_count(inst.args[1], shape)];
        self.op(Opcode::Lsl, shape, &uses)
    }

    pub(super) fn select_shr(&mut self, value: Value, sign: Sign) -> Reg {
        let inst = &self.func[value];
        let (bits, shape) = (inst.ty.bits(), shape_of(inst.ty));
        let Some((source, count)) = self.constant_shift(value, inst.op) else {
            let uses = [self.extend(inst.args[0], sign, shape), self.shift_count(inst.args[1], shape)];
            return self.op(signed(sign, Opcode::Asr, Opcode::Lsr), shape, &uses);
        };
        if sign == Sign::Unsigned
            && let Some(field) = self.select_field(value)
        {
            return field;
        }
        let (source, low, top) = match (self.constant_shift(source, Op::Shl), self.func.matches(source, Op::Ext(sign)))
        {
            (Some((inner, left)), _) if left <= count => (inner, count - left, bits - left),
            (Some((inner, left)), _) if sign == Sign::Signed => {
                let x = self.reg(inner);
                return self.op_with(
                    Opcode::Sbfiz,
                    shape,
                    &[x],
                    Extra::Field((left - count) as u8, (bits - left) as u8),
                );
            }
            (_, Some([narrow])) if count < self.func.ty(narrow).bits() => (narrow, count, self.func.ty(narrow).bits()),
            _ => (source, count, bits),
        };
        let x = self.reg(source);
        self.extract_field(sign, shape, x, low, top - low)
    }

    /// Of 32 or 64 bits.
    pub(super) fn select_funnel(&mut self, value: Value) -> Reg {
        let inst = &self.func[value];
        let (shape, is_left) = (shape_of(inst.ty), inst.op == Op::Fshl);
        let [high, low] = [0, 1].map(|index| self.reg(inst.args[index]));
        if let Some(count) = self.func.bits(inst.args[2]) {
            let count = count as u32 % shape.bits();
            let right = if is_left { shape.bits() - count } else { count };
            return match count {
                0 if is_left => high,
                _ if high == low => self.shift_constant(Opcode::Ror, shape, low, right),
                _ => self.op_with(Opcode::Extr, shape, &[high, low], Extra::Imm(right.into())),
            };
        }
        let count = self.shift_count(inst.args[2], shape);
        if high != low {
            return self.funnel(shape, [high, low], count, is_left);
        }
        let right = if is_left { self.op(Opcode::Neg, Shape::W, &[count]) } else { count };
        self.op(Opcode::Ror, shape, &[low, right])
    }

    /// The high half of a pair shifted left, or the low half of it shifted right, by a count modulo the width.
    pub(super) fn funnel(&mut self, shape: Shape, [high, low]: [Reg; 2], count: Reg, is_left: bool) -> Reg {
        let (main, other, towards, away) =
            if is_left { (high, low, Opcode::Lsl, Opcode::Lsr) } else { (low, high, Opcode::Lsr, Opcode::Lsl) };
        let complement = self.op(Opcode::Mvn, Shape::W, &[count]);
        let nudged = self.shift_constant(away, shape, other, 1);
        let pieces = [self.op(towards, shape, &[main, count]), self.op(away, shape, &[nudged, complement])];
        self.op(Opcode::Orr, shape, &pieces)
    }

    pub(super) fn select_bit_count(&mut self, value: Value) -> Reg {
        let inst = &self.func[value];
        let (source, bits, shape) = (inst.args[0], inst.ty.bits(), shape_of(inst.ty));
        let spare = shape.bits() - bits;
        match inst.op {
            Op::Ctpop => {
                let x = self.zext(source, shape);
                let vector = self.op(Opcode::FmovFromGpr, Shape::scalar(shape.bits()), &[x]);
                let counts = self.op(Opcode::Cnt, Shape::V8B, &[vector]);
                let sum = self.op(Opcode::Addv, Shape::V8B, &[counts]);
                let count = self.op_to(Shape::W.kind(), Opcode::FmovToGpr, Shape::S, &[sum], Extra::None);
                self.set_extent(count, Extent::unsigned(7));
                count
            }
            Op::Ctlz => {
                let x = self.zext(source, shape);
                let zeros = self.op(Opcode::Clz, shape, &[x]);
                self.add_constant(shape, zeros, -i64::from(spare))
            }
            Op::Cttz => {
                let mut x = self.reg(source);
                if spare > 0 && !inst.flags.contains(Flags::POISON_EDGE) {
                    x = self.logic_constant(Opcode::Orr, shape, x, 1 << bits);
                }
                let reversed = self.op(Opcode::Rbit, shape, &[x]);
                self.op(Opcode::Clz, shape, &[reversed])
            }
            _ => {
                let x = self.reg(source);
                if inst.op == Op::Bswap && bits == 16 && !self.wishes(value).contains(super::Wishes::ZERO) {
                    return self.op(Opcode::Rev16, shape, &[x]);
                }
                let reversed = self.op(if inst.op == Op::Bswap { Opcode::Rev } else { Opcode::Rbit }, shape, &[x]);
                self.shift_constant(Opcode::Lsr, shape, reversed, spare)
            }
        }
    }

    pub(super) fn select_extension(&mut self, value: Value, sign: Sign) -> Reg {
        let inst = &self.func[value];
        let (source, shape) = (inst.args[0], shape_of(inst.ty));
        if sign == Sign::Signed && self.func.ty(source) == Type::I1 && self.is_condition(source) {
            if let Some((tested, bit, true)) = self.bit_test(source) {
                let x = self.reg(tested);
                return self.extract_field(sign, if bit < 32 { shape } else { Shape::X }, x, bit, 1);
            }
            let cond = self.condition(source);
            return self.op_with(Opcode::Csetm, shape, &[], Extra::Cond(cond));
        }
        if sign == Sign::Signed
            && self.is_foldable(source)
            && let Some((inner, count)) = self.constant_shift(source, Op::Shr(sign))
        {
            let x = self.reg(inner);
            return self.extract_field(sign, shape, x, count, self.func.ty(source).bits() - count);
        }
        self.extend(source, sign, shape)
    }
}
