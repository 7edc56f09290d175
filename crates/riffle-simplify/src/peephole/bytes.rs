//! An integer that is put together byte by byte may be a byte swap, or one load.

use riffle_ir::Sign::Unsigned;
use riffle_ir::{Access, Flags, Op, Value};

use super::{Expr, LSHR, Peephole};

/// How many instructions one search may look at.
const MAX_STEPS: u32 = 48;

/// For each byte of an integer, the value and the byte of it that it copies; `None` is zero.
type Bytes = [Option<(Value, u8)>; 8];

impl Peephole<'_> {
    pub(super) fn gather_bytes(&mut self, e: Expr) -> Option<Value> {
        if !matches!(e.ty.bits(), 16 | 32 | 64) || e.ty.is_vector() || self.is_constant(e.b) {
            return None;
        }
        let [a, b] = [e.a, e.b].map(|operand| self.possible_bits(operand).to_le_bytes());
        if a.iter().zip(b).any(|(&a, b)| a != 0 && b != 0) {
            return None;
        }
        let bytes = self.trace_bytes(e, &mut { MAX_STEPS })?;
        let count = bytes.iter().take_while(|byte| byte.is_some()).count();
        if !matches!(count, 2 | 4 | 8) || bytes[count..].iter().any(Option::is_some) {
            return None;
        }
        let (first, _) = bytes[0]?;
        let from_one_value = bytes.iter().flatten().all(|&(source, _)| source == first);
        let mut places = [0; 8];
        for (place, &(source, byte)) in places.iter_mut().zip(bytes.iter().flatten()) {
            *place = i64::from(byte).wrapping_add(if from_one_value { 0 } else { self.offset_of_load(source, first)? });
        }
        let lowest = places[0].min(places[count - 1]);
        let is_swapped = places[0] != lowest;
        let expected = |index: usize| lowest.wrapping_add(if is_swapped { count - 1 - index } else { index } as i64);
        if (0..count).any(|index| places[index] != expected(index)) {
            return None;
        }
        let ty = e.ty.with_int(8 * count as u32);
        let mut whole = if from_one_value {
            (lowest == 0).then(|| self.resize(first, ty, Unsigned))?
        } else {
            let (load, byte) = bytes[if is_swapped { count - 1 } else { 0 }]?;
            let (Op::Load(Access { align, .. }), 0) = (self.op(load), byte) else { return None };
            let flags = bytes.iter().flatten().fold(Flags::empty(), |all, &(part, _)| all | self.flags(part));
            self.make_flagged_load(ty, self.func[load].args[0], align, flags & Flags::BYTEWISE)
        };
        if is_swapped {
            whole = self.make_unary(Op::Bswap, ty, whole);
        }
        Some(self.resize(whole, e.ty, Unsigned))
    }

    /// Where `load` reads, from the base of `like`, if memory has not changed since and nothing else needs it.
    fn offset_of_load(&self, load: Value, like: Value) -> Option<i64> {
        if !self.is_current_load(load) || !self.is_current_load(like) || !self.has_one_use(load) {
            return None;
        }
        let [(base, offset), (other, _)] =
            [load, like].map(|load| crate::edit::base_and_offset(self.func, self.func[load].args[0]));
        (base == other).then_some(offset)
    }

    fn bytes_of(&self, value: Value, steps: &mut u32) -> Option<Bytes> {
        let bits = self.ty(value).bits();
        if !bits.is_multiple_of(8) || bits > 64 {
            return None;
        }
        *steps = steps.checked_sub(1)?;
        let opaque = || std::array::from_fn(|byte| (byte < bits as usize / 8).then_some((value, byte as u8)));
        Some(self.trace_bytes(self.expr(value), steps).unwrap_or_else(opaque))
    }

    fn trace_bytes(&self, e: Expr, steps: &mut u32) -> Option<Bytes> {
        let size = e.ty.bytes() as usize;
        let whole_bytes = |count: Value| {
            self.bits(count)
                .filter(|&count| count % 8 == 0 && count < e.ty.bits().into())
                .map(|count| count as usize / 8)
        };
        let moved = |bytes: Bytes, from: &dyn Fn(usize) -> usize| -> Bytes {
            std::array::from_fn(|byte| if byte < size { bytes.get(from(byte)).copied().flatten() } else { None })
        };
        Some(match e.op {
            Op::Or => {
                let (mut bytes, others) = (self.bytes_of(e.a, steps)?, self.bytes_of(e.b, steps)?);
                for (byte, other) in bytes.iter_mut().zip(others).filter(|(_, other)| other.is_some()) {
                    if std::mem::replace(byte, other).is_some() {
                        return None;
                    }
                }
                bytes
            }
            Op::And => {
                let mask = (self.bits(e.b)? as u64).to_le_bytes();
                if mask.iter().any(|byte| !matches!(byte, 0 | 0xff)) {
                    return None;
                }
                moved(self.bytes_of(e.a, steps)?, &|byte| if mask[byte] == 0 { usize::MAX } else { byte })
            }
            Op::Shl | Op::Shr(Unsigned) => {
                let count = whole_bytes(e.b)?;
                moved(self.bytes_of(e.a, steps)?, &|byte| {
                    if e.op == LSHR { byte + count } else { byte.wrapping_sub(count) }
                })
            }
            Op::Fshl if e.a == e.b => {
                let count = whole_bytes(e.c)?;
                moved(self.bytes_of(e.a, steps)?, &|byte| (byte + size - count) % size)
            }
            Op::Bswap => moved(self.bytes_of(e.a, steps)?, &|byte| size - 1 - byte),
            Op::Ext(Unsigned) | Op::Trunc => moved(self.bytes_of(e.a, steps)?, &|byte| byte),
            _ => return None,
        })
    }
}
