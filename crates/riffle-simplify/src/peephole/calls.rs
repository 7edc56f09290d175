//! Rules for instructions that touch memory or call, and for questions to the compiler.

mod library;

use riffle_ir::{Access, Align, Constant, Flags, MetadataKind, Op, Type, Value};

use super::{Expr, MAX_NESTING, Peephole, Stage};
use crate::edit::{self, base_and_offset};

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
        self.place(value);
        self.note_effect(value);
        let inst = &self.func[value];
        if inst.op.call().is_some() || inst.metadata.may_have(&MetadataKind::Range) {
            self.ranges.update(self.func, self.cx, value);
        }
    }

    /// Notes what an instruction that is not pure does to memory.
    pub(super) fn note_effect(&mut self, value: Value) {
        let inst = &self.func[value];
        let is_plain = inst.is_plain_access();
        match (inst.op, &inst.args[..]) {
            (Op::Load(_), &[pointer]) if is_plain => {
                self.notes[pointer].accessed = (self.calls, inst.ty.bytes() as u16);
                self.notes[value].writes = self.writes;
                return;
            }
            (Op::Store(_), &[stored, pointer]) if is_plain => {
                self.notes[pointer].accessed = (self.calls, self.func.ty(stored).bytes() as u16)
            }
            (op, _) => self.calls += u32::from(op != Op::LifetimeStart),
        }
        self.writes += 1;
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
                let known = edit::constant_at(self.func, self.cx, e.a, 0, e.ty)
                    .map(|constant| self.func.intern(e.ty, constant));
                known.or_else(|| self.load_both_arms(e)).map(Outcome::Becomes)
            }
            // Leaving the old contents would not do for `undef`, as they may be poison.
            Op::Store(_) if self.func[value].is_plain_access() => {
                let tag = |access: Value| self.cx.metadata.find(self.func[access].metadata, &MetadataKind::Tbaa);
                // Under another tag, the store changes the type of the memory.
                let is_idle = self.func.constant(e.a) == Some(&Constant::Poison)
                    || self.is_current_load(e.a) && self.func[e.a].address() == Some(e.b) && tag(e.a) == tag(value);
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

    /// Loading from either of two variables would keep both in memory, as `std::min` does.
    fn load_both_arms(&mut self, e: Expr) -> Option<Value> {
        let [condition, then, otherwise] = self.func.matches(e.a, Op::Select)?;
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
        let pays = is_readable(then) && is_readable(otherwise) && (is_variable(then) || is_variable(otherwise));
        (self.nesting < MAX_NESTING && pays).then(|| {
            self.nesting += 1;
            let [then, otherwise] =
                [then, otherwise].map(|pointer| self.make_flagged_load(e.ty, pointer, Align::BYTE, e.flags));
            self.nesting -= 1;
            self.make_select(condition, then, otherwise)
        })
    }

    pub(super) fn make_store(&mut self, contents: Value, pointer: Value, align: Align) {
        let store = self.create(Op::Store(Access::plain(align)), Type::VOID, &[contents, pointer], Flags::empty());
        self.place_effect(store);
    }

    pub(super) fn make_load(&mut self, ty: Type, pointer: Value, align: Align) -> Value {
        self.make_flagged_load(ty, pointer, align, Flags::empty())
    }

    pub(super) fn make_flagged_load(&mut self, ty: Type, pointer: Value, align: Align, flags: Flags) -> Value {
        let load = self.create(Op::Load(Access::plain(align)), ty, &[pointer], flags);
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
            _ => self.make_flagged_load(ty, e.b, align, Flags::BYTEWISE),
        };
        self.make_store(contents, e.a, align);
        Some(Outcome::Gone)
    }

    /// The size of a variable is known at once, which lets the checks on it fold early. `object_sizes` does the rest.
    pub(super) fn object_size(&mut self, e: Expr) -> Option<Value> {
        let place = self.place_in_variable(e.a)?;
        Some(self.int(e.ty, place.size.saturating_sub(place.offset).into()))
    }

    /// `Expect` and `IsConstant`. Inlining may still change the answer to the second.
    pub(super) fn query(&mut self, e: Expr) -> Option<Value> {
        let is_final = self.stage > Stage::Early;
        if e.op == Op::Expect {
            return (is_final || self.is_constant(e.a)).then_some(e.a);
        }
        let is_constant = self.bits(e.a).is_some();
        (is_constant || is_final).then(|| self.int(e.ty, is_constant.into()))
    }
}
