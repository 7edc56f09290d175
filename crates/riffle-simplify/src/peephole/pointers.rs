//! Rules for addresses. The canonical address is a base, then 64-bit indices, with a constant in bytes.

use riffle_ir::Op::{Ext, PtrToInt, Shl, Sub};
use riffle_ir::Sign::{Signed, Unsigned};
use riffle_ir::{Constant, Flags, GlobalKind, IntPredicate, Op, Sign, Symbol, Type, UnnamedAddr, Value, find};

use super::{Expr, Peephole, Stage};
use crate::edit::base_and_offset;

/// How deep in an index a constant is looked for.
const INDEX_DEPTH: u32 = 4;

/// Both targets add an index that is shifted this far in one instruction.
const MAX_SCALE_SHIFT: u128 = 3;

/// Where a pointer points in a variable whose size is certain.
pub(super) struct Place {
    /// `None` on the stack.
    global: Option<Symbol>,
    pub offset: u64,
    pub size: u64,
}

impl Peephole<'_> {
    pub(super) fn pointer_add(&mut self, e: Expr, scale: u32) -> Option<Value> {
        if e.ty.is_vector() {
            return None;
        }
        if scale == 0 || self.bits(e.b) == Some(0) {
            return Some(e.a);
        }
        if self.ty(e.b) != Type::I64 {
            let index = (self.ty(e.b).lane_bits() <= 128).then(|| self.resize(e.b, Type::I64, Signed))?;
            return Some(self.make_flagged(e.op, e.a, index, e.flags));
        }
        if let Some(index) = self.func.signed(e.b) {
            let bytes = index.wrapping_mul(scale.into());
            let (base, offset, flags) = match self.with_constant(e.a, Op::PtrAdd(1)) {
                Some((base, offset)) => (base, offset as i64, e.flags & self.flags(e.a)),
                None if scale == 1 => return None,
                None => (e.a, 0, e.flags),
            };
            return Some(self.make_offset(base, offset.wrapping_add(bytes), flags));
        }
        if scale == 1
            && let Some((end, start)) = find!(self.func, e.b, Sub(PtrToInt(end), PtrToInt(start)) => (end, start))
            && start == e.a
            && self.root(end) == self.root(start)
        {
            return Some(end);
        }
        // The record that a narrow number selects: the address scales it for nothing.
        if self.stage == Stage::Late
            && let Some((x, count)) = find!(self.func, e.b, Ext[Unsigned](shifted @ Shl(x @ Ext[Unsigned](_), #count))
                if count <= MAX_SCALE_SHIFT && scale == 1 && self.has(shifted, Flags::NUW) => (x, count))
        {
            let index = self.resize(x, Type::I64, Unsigned);
            return Some(self.make_flagged(Op::PtrAdd(1 << count), e.a, index, e.flags));
        }
        // Neighbouring elements then share one address, and differ in an offset that the access takes for free.
        let constant = if self.stage == Stage::Late { self.constant_part(e.b, None, INDEX_DEPTH) } else { 0 };
        (constant != 0).then(|| {
            let index = self.variable_part(e.b, None, INDEX_DEPTH);
            let element = self.make_binary(e.op, e.a, index);
            self.make_offset(element, constant.wrapping_mul(scale.into()), Flags::empty())
        })
    }

    pub(super) fn make_offset(&mut self, base: Value, bytes: i64, flags: Flags) -> Value {
        let bytes = self.func.int(Type::I64, bytes.into());
        self.make_flagged(Op::PtrAdd(1), base, bytes, flags)
    }

    fn root(&self, mut pointer: Value) -> Value {
        for _ in 0..INDEX_DEPTH {
            pointer = if matches!(self.op(pointer), Op::PtrAdd(_)) { self.func[pointer].args[0] } else { pointer };
        }
        pointer
    }

    /// The constant term of an index, which is widened to 64 bits with `extension` if it is narrower.
    fn constant_part(&self, index: Value, extension: Option<Sign>, depth: u32) -> i64 {
        let e = self.expr(index);
        if let Some(bits) = self.bits(index) {
            return if extension == Some(Unsigned) { bits as i64 } else { e.ty.signed(bits) as i64 };
        }
        let part = |operand, extension| self.constant_part(operand, extension, depth - 1);
        let is_exact = extension.is_none_or(|sign| e.flags.contains(Flags::no_wrap(sign)));
        // A counter's next value is needed anyway.
        let takes = |phi: Value| self.op(phi) == Op::Phi && self.func[phi].args.contains(&index);
        let is_counter =
            takes(e.a) || self.op(e.a) == Op::Phi && matches!(self.func[e.a].args[..], [a, b] if takes(a) || takes(b));
        match e.op {
            _ if depth == 0 || is_counter => 0,
            Op::Ext(sign) if extension.is_none() => part(e.a, Some(self.best_extension(e, sign))),
            Op::Add if is_exact => part(e.a, extension).wrapping_add(part(e.b, extension)),
            Op::Or if e.flags.contains(Flags::DISJOINT) && self.is_constant(e.b) => {
                part(e.a, extension).wrapping_add(part(e.b, extension))
            }
            Op::Mul if is_exact && self.bits(e.b).is_some() => part(e.a, extension).wrapping_mul(part(e.b, extension)),
            Op::Shl if is_exact => self.bits(e.b).map_or(0, |count| part(e.a, extension).wrapping_shl(count as u32)),
            _ => 0,
        }
    }

    fn best_extension(&self, extension: Expr, sign: Sign) -> Sign {
        let is_either = extension.flags.contains(Flags::NNEG) && !self.flags(extension.a).contains(Flags::NUW);
        if is_either { Signed } else { sign }
    }

    /// An index less its `constant_part`, in 64 bits.
    fn variable_part(&mut self, index: Value, extension: Option<Sign>, depth: u32) -> Value {
        let e = self.expr(index);
        if self.bits(index).is_some() {
            return self.int(Type::I64, 0);
        }
        if self.constant_part(index, extension, depth) == 0 {
            return self.resize(index, Type::I64, extension.unwrap_or(Signed));
        }
        if let Op::Ext(sign) = e.op {
            return self.variable_part(e.a, Some(self.best_extension(e, sign)), depth - 1);
        }
        let left = self.variable_part(e.a, extension, depth - 1);
        let (op, right) = match e.op {
            Op::Add | Op::Or => (Op::Add, self.variable_part(e.b, extension, depth - 1)),
            _ => (e.op, self.resize(e.b, Type::I64, extension.unwrap_or(Signed))),
        };
        self.make_binary(op, left, right)
    }

    /// The step, if any, that leads from `base` to `pointer`; `None` if it takes more than one.
    fn step_from(&self, pointer: Value, base: Value) -> Option<Option<Expr>> {
        let e = self.expr(pointer);
        if pointer == base {
            Some(None)
        } else {
            (matches!(e.op, Op::PtrAdd(_)) && e.a == base && self.ty(e.b) == Type::I64).then_some(Some(e))
        }
    }

    /// Both pointers as offsets in bytes from one base, and whether both stay inside its object.
    pub(super) fn common_offsets(&mut self, a: Value, b: Value) -> Option<([Value; 2], bool)> {
        let bases = [a, b, self.expr(a).a];
        let (left, right) = bases.into_iter().find_map(|base| self.step_from(a, base).zip(self.step_from(b, base)))?;
        let in_bounds = [left, right].iter().flatten().all(|step| step.flags.contains(Flags::INBOUNDS));
        let offsets = [left, right].map(|step| match step {
            Some(Expr { op: Op::PtrAdd(scale), b: index, flags, .. }) => {
                let signed = if flags.contains(Flags::INBOUNDS) { Flags::NSW } else { Flags::empty() };
                self.make_with(Op::Mul, index, scale.into(), signed | flags & Flags::NUW)
            }
            _ => self.int(Type::I64, 0),
        });
        Some((offsets, in_bounds))
    }

    pub(super) fn compare_pointers(&mut self, e: Expr, predicate: IntPredicate) -> Option<Value> {
        if e.ty.is_vector() {
            return None;
        }
        if predicate.sign().is_none() && self.are_inside_different_objects(e.a, e.b) {
            return Some(self.int(e.ty, (predicate == IntPredicate::Ne).into()));
        }
        if let Some(address) = self.unary(e.a, Op::IntToPtr).filter(|&address| self.ty(address) == Type::I64)
            && let Some(constant) = self.bits(e.b)
        {
            return Some(self.make_compare(predicate, address, constant));
        }
        if predicate.sign() != Some(Signed)
            && let Some(([left, right], in_bounds)) = self.common_offsets(e.a, e.b)
            && (in_bounds || predicate.sign().is_none())
        {
            return Some(self.make_binary(Op::ICmp(predicate.with_sign(Signed)), left, right));
        }
        self.bits(e.b).and_then(|_| self.compare_arms(e, predicate))
    }

    /// Stack slots whose lifetimes differ may share an address, so one of the objects must be a global.
    fn are_inside_different_objects(&self, a: Value, b: Value) -> bool {
        let object = |pointer| {
            let Place { global, offset, size } = self.place_in_variable(pointer)?;
            let has_own_address = global.is_none_or(|symbol| self.cx[symbol].unnamed_addr == UnnamedAddr::No);
            (has_own_address && offset < size).then_some(global)
        };
        object(a).zip(object(b)).is_some_and(|(a, b)| a != b)
    }

    /// The bits of an address in a variable that `mask` picks, if the variable's alignment settles them.
    pub(super) fn bits_below_alignment(&self, address: Value, mask: u128) -> Option<u128> {
        let (base, offset) = base_and_offset(self.func, self.unary(address, Op::PtrToInt).unwrap_or(address));
        let (align, start) = match (self.op(base), self.func.constant(base)) {
            (Op::Alloca(align), _) => (align, 0),
            (_, Some(&Constant::Address(symbol, start)))
                if matches!(self.cx[symbol].kind, GlobalKind::Variable { .. }) =>
            {
                (self.cx[symbol].align?, start)
            }
            _ => return None,
        };
        (mask < align.bytes().into()).then(|| start.wrapping_add(offset) as u128 & mask)
    }

    pub(super) fn place_in_variable(&self, pointer: Value) -> Option<Place> {
        let (base, offset) = base_and_offset(self.func, pointer);
        let (global, start, size) = match (self.op(base), self.func.constant(base)) {
            (Op::Alloca(_), _) => (None, 0, self.bits(self.func[base].args[0])? as u64),
            (_, Some(&Constant::Address(symbol, start))) if !self.cx[symbol].is_interposable() => {
                let GlobalKind::Variable { ty, initializer: Some(_), .. } = self.cx[symbol].kind else { return None };
                (Some(symbol), start, self.cx.types.size(ty))
            }
            _ => return None,
        };
        Some(Place { global, offset: start.wrapping_add(offset) as u64, size })
    }
}
