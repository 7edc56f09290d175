//! Rules for instructions that touch memory, for calls of the C library, and for questions to the compiler.

use riffle_ir::IntPredicate::Ne;
use riffle_ir::Sign::Unsigned;
use riffle_ir::{Access, Align, Attr, Constant, Flags, Op, Type, Value, fold};

use super::{Expr, MAX_NESTING, Peephole, Stage};
use crate::edit::{self, base_and_offset};

/// The longest constant string that is measured.
const MAX_STRING: u64 = 1024;

/// What becomes of an instruction.
enum Outcome {
    Gone,
    Becomes(Value),
}

impl Peephole<'_> {
    pub(super) fn visit_effect(&mut self, value: Value) {
        match self.rewrite_effect(value) {
            Some(Outcome::Gone) => self.remove(value),
            Some(Outcome::Becomes(result)) => self.replace(value, result),
            None => self.place_effect(value),
        }
    }

    fn place_effect(&mut self, value: Value) {
        self.note_effect(value);
        self.ranges.update(self.func, self.cx, value);
    }

    /// Places an instruction that is not pure, and notes what it does to memory.
    pub(super) fn note_effect(&mut self, value: Value) {
        self.place(value);
        let e = self.expr(value);
        match self.func[value].address().filter(|_| self.func[value].is_plain_access()) {
            Some(pointer) => {
                self.notes[pointer].accessed =
                    (self.calls, e.ty.bytes().max(if pointer == e.a { 0 } else { self.ty(e.a).bytes() }) as u16)
            }
            None => self.calls += u32::from(e.op != Op::LifetimeStart),
        }
        if matches!(self.op(value), Op::Load(_)) && self.func[value].is_plain_access() {
            self.notes[value].writes = self.writes;
        } else {
            self.writes += 1;
        }
    }

    fn rewrite_effect(&mut self, value: Value) -> Option<Outcome> {
        let e = self.expr(value);
        match e.op {
            _ if e.flags.contains(Flags::VOLATILE) => None,
            Op::Load(access) if e.ty.is_aggregate() && self.func[value].is_plain_access() => {
                self.load_members(e, access.align).map(Outcome::Becomes)
            }
            Op::Store(access) if self.ty(e.a).is_aggregate() && self.func[value].is_plain_access() => {
                self.store_members(e, access.align).map(|()| Outcome::Gone)
            }
            Op::Load(_) if self.func[value].is_plain_access() => {
                let known = self.constant_at(e.a, 0, e.ty).map(|constant| self.func.intern(e.ty, constant));
                known.or_else(|| self.load_both_arms(e)).map(Outcome::Becomes)
            }
            // Leaving the old contents would not do for `undef`, as they may be poison.
            Op::Store(_) if self.func[value].is_plain_access() => {
                let is_idle = self.func.constant(e.a) == Some(&Constant::Poison)
                    || self.is_current_load(e.a) && self.func[e.a].address() == Some(e.b);
                is_idle.then_some(Outcome::Gone)
            }
            Op::MemCopy(align) | Op::MemMove(align) | Op::MemSet(align) => self.shorten_bulk(e, align),
            Op::Assume => {
                self.learn(e.a, true);
                (self.bits(e.a) == Some(1) || self.stage > Stage::Early).then_some(Outcome::Gone)
            }
            Op::Call(_) => self.library_call(value),
            _ => None,
        }
    }

    /// Whether `value` is a plain load that would give the same here.
    pub(super) fn is_current_load(&self, value: Value) -> bool {
        self.notes[value].writes == self.writes
    }

    /// What a load finds `offset` bytes after a pointer into a constant.
    fn constant_at(&self, pointer: Value, offset: u64, ty: Type) -> Option<Constant> {
        let &Constant::Address(symbol, start) = self.func.constant(pointer)? else { return None };
        let (whole, contents) = self.cx[symbol].constant_contents()?;
        fold::read(&self.cx.types, whole, contents, u64::try_from(start).ok()? + offset, ty)
    }

    /// Loading from either of two variables would keep both in memory, as `std::min` does.
    fn load_both_arms(&mut self, e: Expr) -> Option<Value> {
        let [condition, then, otherwise] = self.func.matches(e.a, Op::Select).filter(|_| self.nesting < MAX_NESTING)?;
        let was_accessed = |(when, bytes): (u32, u16)| when == self.calls && u32::from(bytes) >= e.ty.bytes();
        let is_leaf = |pointer: Value| {
            was_accessed(self.notes[pointer].accessed) || edit::is_readable(self.func, self.cx, pointer, e.ty)
        };
        let is_readable = |pointer| {
            self.func.matches(pointer, Op::Select).map_or(is_leaf(pointer), |[_, a, b]| is_leaf(a) && is_leaf(b))
        };
        // Otherwise one load is better than two.
        let is_variable = |pointer: Value| {
            matches!(self.op(base_and_offset(self.func, pointer).0), Op::Alloca(_) | Op::Select | Op::Param(_))
        };
        (is_readable(then) && is_readable(otherwise) && (is_variable(then) || is_variable(otherwise))).then(|| {
            self.nesting += 1;
            let [then, otherwise] = [then, otherwise].map(|pointer| self.make_load(e.ty, pointer, Align::BYTE));
            self.nesting -= 1;
            self.make_select(condition, then, otherwise)
        })
    }

    pub(super) fn make_store(&mut self, contents: Value, pointer: Value, align: Align) {
        let store = self.create(Op::Store(Access::plain(align)), Type::VOID, &[contents, pointer], Flags::empty());
        self.place_effect(store);
    }

    pub(super) fn make_load(&mut self, ty: Type, pointer: Value, align: Align) -> Value {
        let load = self.create(Op::Load(Access::plain(align)), ty, &[pointer], Flags::empty());
        self.visit_effect(load);
        self.func.resolve(load)
    }

    /// A copy or a fill of no bytes, or of as many as one integer has.
    fn shorten_bulk(&mut self, e: Expr, align: Align) -> Option<Outcome> {
        let length = self.bits(e.c);
        if length == Some(0) || e.a == e.b {
            return Some(Outcome::Gone);
        }
        let ty = Type::int(8 * length.filter(|length| matches!(length, 1 | 2 | 4 | 8))? as u32);
        let contents = match e.op {
            Op::MemSet(_) => self.int(ty, self.bits(e.b)? * (u128::MAX / 0xff)),
            _ => self.make_load(ty, e.b, align),
        };
        self.make_store(contents, e.a, align);
        Some(Outcome::Gone)
    }

    fn library_call(&mut self, call: Value) -> Option<Outcome> {
        let callee = &self.cx[self.func.callee(call)?];
        let (ty, args) = (self.ty(call), self.func[call].args.clone());
        let is_allowed = |this: &Self| {
            !callee.is_defined()
                && !this.func.call_has(this.cx, call, Attr::NOBUILTIN)
                && edit::allows_builtin(this.func, &callee.name)
        };
        let types: smallvec::SmallVec<[Type; 4]> = args[1..].iter().take(5).map(|&arg| self.ty(arg)).collect();
        let bulk = |name: &str| match name.trim_start_matches('_').trim_end_matches("_chk") {
            "memcpy" => Op::MemCopy(Align::BYTE),
            "memmove" => Op::MemMove(Align::BYTE),
            _ => Op::MemSet(Align::BYTE),
        };
        let result = match (&*callee.name, ty, &types[..]) {
            ("strlen", Type::I64, [Type::PTR]) if is_allowed(self) => {
                let mut bytes = (0..MAX_STRING).map_while(|offset| self.constant_at(args[1], offset, Type::I8)?.bits());
                let length = bytes.position(|byte| byte == 0)?;
                self.int(ty, length as u128)
            }
            ("abs", Type::I32, [Type::I32]) | ("labs" | "llabs", Type::I64, [Type::I64]) if is_allowed(self) => {
                self.make(Op::Abs, ty, &args[1..], Flags::POISON_EDGE)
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
                args.get(4).is_none_or(has_room).then_some(())?;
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

    fn compare_bytes(&mut self, a: Value, b: Value, length: u128, is_ordered: bool) -> Option<Value> {
        if length == 0 {
            return Some(self.int(Type::I32, 0));
        }
        let ty = matches!(length, 1 | 2 | 4 | 8).then(|| Type::int(8 * length as u32))?;
        let mut words = [a, b].map(|pointer| self.make_load(ty, pointer, Align::BYTE));
        if !is_ordered {
            let differ = self.make_binary(Op::ICmp(Ne), words[0], words[1]);
            return Some(self.resize(differ, Type::I32, Unsigned));
        }
        if length > 1 {
            words = words.map(|word| self.make_unary(Op::Bswap, ty, word));
        }
        Some(self.make(Op::ThreeWayCmp(Unsigned), Type::I32, &words, Flags::empty()))
    }

    /// `Expect`, `IsConstant` and `ObjectSize`. Inlining may still change the answer to the last two.
    pub(super) fn query(&mut self, e: Expr) -> Option<Value> {
        let is_final = self.stage > Stage::Early;
        match e.op {
            Op::Expect => (is_final || self.is_constant(e.a)).then_some(e.a),
            Op::IsConstant => {
                let is_constant = self.bits(e.a).is_some();
                (is_constant || is_final).then(|| self.int(e.ty, is_constant.into()))
            }
            _ => {
                let unknown = if self.bits(e.b) == Some(1) { 0 } else { u128::MAX };
                self.bytes_left(e.a).map(u128::from).or(is_final.then_some(unknown)).map(|size| self.int(e.ty, size))
            }
        }
    }

    /// The bytes from a pointer to the end of its variable.
    fn bytes_left(&self, pointer: Value) -> Option<u64> {
        let (base, offset) = base_and_offset(self.func, pointer);
        let (size, offset) = match (self.op(base), self.func.constant(base)) {
            (Op::Alloca(_), _) => (self.bits(self.func[base].args[0])? as u64, offset),
            (_, Some(&Constant::Address(symbol, start))) if !self.cx[symbol].linkage.is_interposable() => {
                let riffle_ir::GlobalKind::Variable { ty, initializer: Some(_), .. } = self.cx[symbol].kind else {
                    return None;
                };
                (self.cx.types.size(ty), start.wrapping_add(offset))
            }
            _ => return None,
        };
        Some(size.saturating_sub(offset as u64))
    }
}
