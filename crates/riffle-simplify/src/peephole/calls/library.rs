//! Rules for calls of the C library: those that an operation of the IR, or a few, can stand for.

use riffle_ir::IntPredicate::Ne;
use riffle_ir::Sign::Unsigned;
use riffle_ir::{Align, Flags, Op, Type, Value, build};

use super::{Outcome, Peephole};
use crate::peephole::Rewriter;
use crate::{edit, roots};

/// The most bytes that are compared in line.
const MAX_COMPARED: u128 = 32;

impl Peephole<'_> {
    pub(super) fn library_call(&mut self, call: Value) -> Option<Outcome> {
        let callee = &self.cx[self.func.callee(call)?];
        let (ty, args) = (self.ty(call), self.func[call].args.clone());
        let is_allowed = |this: &Self| edit::library_name(this.func, this.cx, call).is_some();
        let types: smallvec::SmallVec<[Type; 4]> = args[1..].iter().take(5).map(|&arg| self.ty(arg)).collect();
        let bulk = |name: &str| match name.trim_start_matches('_').trim_end_matches("_chk") {
            "memcpy" => Op::MemCopy(Align::BYTE),
            "memmove" => Op::MemMove(Align::BYTE),
            _ => Op::MemSet(Align::BYTE),
        };
        let result = match (&*callee.name, ty, &types[..]) {
            ("strlen", Type::I64, [Type::PTR]) if is_allowed(self) => {
                let length = edit::constant_string(self.func, self.cx, args[1])?.len() - 1;
                self.int(ty, length as u128)
            }
            ("strcmp", Type::I32, [Type::PTR, Type::PTR]) if is_allowed(self) => {
                self.compare_strings(args[1], args[2], u128::MAX)?
            }
            ("strncmp", Type::I32, [Type::PTR, Type::PTR, Type::I64]) if is_allowed(self) => {
                self.compare_strings(args[1], args[2], self.bits(args[3])?)?
            }
            (name @ ("strchr" | "strrchr"), Type::PTR, [Type::PTR, Type::I32]) if is_allowed(self) => {
                let (string, wanted) = (edit::constant_string(self.func, self.cx, args[1])?, self.bits(args[2])? as u8);
                let mut places = (0..string.len()).filter(|&place| string[place] == wanted);
                match if name == "strchr" { places.next() } else { places.next_back() } {
                    Some(place) => build!(self, PtrAdd[1]({ args[1] }, { self.int(Type::I64, place as u128) })),
                    None => self.int(ty, 0),
                }
            }
            ("abs", Type::I32, [Type::I32]) | ("labs" | "llabs", Type::I64, [Type::I64]) if is_allowed(self) => {
                self.make(Op::Abs, ty, &args[1..], Flags::POISON_EDGE)
            }
            ("sqrt" | "sqrtf", ..) => {
                let x = roots::operand(self.func, self.cx, call)?;
                let spares_errno = !self.func.writes_memory(self.cx, call) || self.is_never_below_zero(x);
                spares_errno.then(|| self.make_unary(Op::Sqrt, ty, x))?
            }
            (name @ ("memcmp" | "bcmp"), Type::I32, [Type::PTR, Type::PTR, Type::I64]) if is_allowed(self) => {
                self.compare_bytes(args[1], args[2], self.bits(args[3])?, name == "memcmp")?
            }
            (
                name @ ("memcpy" | "memmove" | "__memcpy_chk" | "__memmove_chk"),
                Type::PTR,
                [Type::PTR, Type::PTR, Type::I64, ..],
            )
            | (name @ ("memset" | "__memset_chk"), Type::PTR, [Type::PTR, Type::I32, Type::I64, ..])
                if is_allowed(self) =>
            {
                let has_room =
                    |&room: &Value| self.ty(room) == Type::I64 && self.is_below(Unsigned, args[3], room, false, 1);
                if !args.get(4).is_none_or(has_room) {
                    return None;
                }
                let source =
                    if types[1] == Type::I32 { self.make_unary(Op::Trunc, Type::I8, args[2]) } else { args[2] };
                let operation = self.create(bulk(name), Type::VOID, &[args[1], source, args[3]], Flags::empty());
                self.visit_effect(operation);
                args[1]
            }
            _ => return None,
        };
        Some(Outcome::Becomes(result))
    }

    /// The order of two constant strings, by at most `limit` bytes.
    fn compare_strings(&mut self, a: Value, b: Value, limit: u128) -> Option<Value> {
        let [a, b] = [a, b].map(|pointer| edit::constant_string(self.func, self.cx, pointer));
        let limit = usize::try_from(limit).unwrap_or(usize::MAX);
        let order = a?.iter().take(limit).cmp(b?.iter().take(limit));
        Some(self.int(Type::I32, u128::from(order as i32 as u32)))
    }

    fn compare_bytes(&mut self, a: Value, b: Value, length: u128, is_ordered: bool) -> Option<Value> {
        if length == 0 {
            return Some(self.int(Type::I32, 0));
        }
        if length > MAX_COMPARED {
            return None;
        }
        let size = 1 << length.min(8).ilog2();
        let (ty, last) = (Type::int(8 * size as u32), length - size);
        let words_at = |this: &mut Self, offset: u128| {
            let offset = this.int(Type::I64, offset);
            [a, b].map(|pointer| {
                let address = this.make_binary(Op::PtrAdd(1), pointer, offset);
                this.make_load(ty, address, Align::BYTE)
            })
        };
        // The first words that differ decide. The last ones may overlap those before them.
        let mut words = words_at(self, last);
        for index in (0..last.div_ceil(size)).rev() {
            let earlier = words_at(self, index * size);
            let differ = self.make_binary(Op::ICmp(Ne), earlier[0], earlier[1]);
            words = [0, 1].map(|side| self.make_select(differ, earlier[side], words[side]));
        }
        if !is_ordered {
            let differ = self.make_binary(Op::ICmp(Ne), words[0], words[1]);
            return Some(self.resize(differ, Type::I32, Unsigned));
        }
        if length > 1 {
            words = words.map(|word| self.make_unary(Op::Bswap, ty, word));
        }
        Some(self.make(Op::ThreeWayCmp(Unsigned), Type::I32, &words, Flags::empty()))
    }
}
