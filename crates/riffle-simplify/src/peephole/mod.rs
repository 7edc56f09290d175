//! Instruction combining and dominator-based value numbering (Briggs, Cooper and Simpson), in one walk down the
//! dominator tree. It needs only a compact function. The rules are written as `riffle_ir::rules` explains.
//!
//! ```text
//! %c = icmp slt %a, %b
//! %m = select %c, %a, %b      =>      %m = smin %a, %b
//! %r = add %m, 0
//! ```
//!
//! Each instruction is visited once, after its operands. A rule answers with a value that exists or one that it
//! makes, and what it makes is visited at once, so nothing is repeated to a fixed point. The walk carries ranges and
//! the conditions of the branches above it, and never enters a block that a folded branch has cut off.
//! `walk` says what a repeated run passes over.

mod aggregates;
mod arithmetic;
mod calls;
mod casts;
mod clamps;
mod compare;
mod control;
mod counts;
mod facts;
mod floats;
mod logic;
mod pointers;
mod reversal;
mod select;
mod shifts;
mod snapshot;
mod walk;

use std::hash::BuildHasher;

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use riffle_ir::Sign::Unsigned;
use riffle_ir::analysis::Dominators;
use riffle_ir::analysis::ranges::Ranges;
use riffle_ir::rules::{self, Expr, Rewriter};
use riffle_ir::{
    Block, Constant, Context, Flags, Function, Inst, IntPredicate, Location, Op, Sign, Type, Value, find, fold,
};
use rustc_hash::{FxBuildHasher, FxHashMap};

use self::facts::{Relation, Undo};
pub use self::snapshot::Snapshot;
use self::walk::Scopes;
pub use self::walk::{has_late_rules, run};

const ZEXT: Op = Op::Ext(Unsigned);
const LSHR: Op = Op::Shr(Unsigned);
const NO_WRAP: Flags = Flags::NSW.union(Flags::NUW);

/// How deep rules may fire on the instructions that other rules make.
const MAX_NESTING: u32 = 10;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// The function may yet be inlined, so it keeps its assumptions and open questions.
    Early,
    /// The last run before the vectorizer.
    Late,
    /// Vector instructions have been chosen by their price, and are only folded and numbered.
    Vectorized,
}

#[derive(Clone, Copy, Default)]
struct Note {
    /// An estimate, which only decides whether a rewrite pays.
    uses: u32,
    /// One more than the index of the newest relation that has this value on its left.
    relation: u32,
    /// Pure users that have it as the newer of their first two operands. Most values have few, which need no hashing.
    numbered: [PackedOption<Value>; 2],
    /// For a load, `Peephole::writes` where it stands.
    writes: u32,
    /// For a pointer, `Peephole::calls` where it was last accessed, and how many bytes were.
    accessed: (u32, u16),
    /// Whether it differs from what an earlier walk left.
    is_fresh: bool,
    /// Whether its users need a closer look: it is fresh or replaced, or a fresh branch has tested it.
    disturbs: bool,
    /// Whether a branch has ever narrowed its range.
    refined: bool,
    /// Whether it, or an operand, has lost a flag on which its range may have rested.
    weakened: bool,
}

struct Peephole<'a> {
    func: &'a mut Function,
    cx: &'a Context,
    stage: Stage,
    folded: &'a mut Snapshot,
    dominators: &'a Dominators,
    block: Block,
    location: Location,
    nesting: u32,
    /// Counts the blocks and the side effects so far: between equal counts, memory is the same.
    writes: u32,
    /// Counts the blocks and all that may free memory: between equal counts, what was readable still is.
    calls: u32,
    changed: bool,
    cut_edges: bool,
    notes: SecondaryMap<Value, Note>,
    /// The newest instruction with each hash, of those that found no room in a note.
    numbered: FxHashMap<u32, PackedOption<Value>>,
    ranges: Ranges,
    relations: Vec<Relation>,
    undo: Vec<Undo>,
    scopes: Scopes,
    /// The block's terminator, as its list is out while it is refilled.
    terminator: Value,
    /// An empty list, to hold a block's instructions while it is refilled.
    spare: Vec<Value>,
}

impl Rewriter for Peephole<'_> {
    #[inline(always)]
    fn func(&self) -> &Function {
        self.func
    }

    fn func_mut(&mut self) -> &mut Function {
        self.func
    }

    fn make(&mut self, op: Op, ty: Type, args: &[Value], flags: Flags) -> Value {
        let value = self.create(op, ty, args, flags);
        self.visit(value)
    }
}

impl Peephole<'_> {
    fn freshen(&mut self, value: Value) {
        let note = &mut self.notes[value];
        (note.is_fresh, note.disturbs) = (true, true);
    }

    fn move_use(&mut self, old: Value, new: Value) {
        self.notes[old].uses = self.notes[old].uses.saturating_sub(1);
        self.notes[new].uses += 1;
        self.changed = true;
    }

    /// Simplifies a pure instruction that is in no block yet, and places it unless another value stands for it.
    fn visit(&mut self, value: Value) -> Value {
        let is_strict = self.func[value].flags.contains(Flags::STRICT);
        let simpler = if is_strict { None } else { self.simplify(value) };
        match simpler {
            Some(simpler) => self.replace(value, simpler),
            None => self.place(value),
        }
        simpler.unwrap_or(value)
    }

    fn simplify(&mut self, value: Value) -> Option<Value> {
        if !self.func[value].any_arg(|arg| !self.is_constant(arg))
            && let Some(constant) = fold::fold_inst(self.func, value)
        {
            return Some(constant);
        }
        rules::put_constant_last(self.func, value);
        let expr = self.expr(value);
        let is_priced = self.stage == Stage::Vectorized && (expr.ty.is_vector() || self.ty(expr.a).is_vector());
        if !is_priced {
            if self.nesting < MAX_NESTING {
                self.nesting += 1;
                let rewritten = self.rewrite(expr);
                self.nesting -= 1;
                if rewritten.is_some() {
                    return rewritten;
                }
            }
            self.func[value].flags = expr.flags | self.provable_flags(expr);
            if let Some(constant) = self.record_range(value) {
                return Some(constant);
            }
        }
        self.number(value)
    }

    fn rewrite(&mut self, e: Expr) -> Option<Value> {
        use Op::*;
        if e.ty.lane_bits() > 128 || self.ty(e.a).lane_bits() > 128 {
            return None;
        }
        let is_poison = |value| matches!(self.func.constant(value), Some(Constant::Poison));
        if (is_poison(e.a) || is_poison(e.b)) && e.op.is_lanewise() && !matches!(e.op, Select | Freeze) {
            return Some(self.func.poison(e.ty));
        }
        if let Some(simpler) = rules::simplify(self, e) {
            return Some(simpler);
        }
        let rewritten = match e.op {
            Add | Sub if e.ty.lane_bits() == 1 => Some(self.make_binary(Xor, e.a, e.b)),
            Mul if e.ty.lane_bits() == 1 => Some(self.make_binary(And, e.a, e.b)),
            Add => self.add(e),
            Sub => self.sub(e),
            Mul => self.mul(e),
            Div(sign) => self.cheaper_division(e, sign, Div(Unsigned)).or_else(|| self.div(e, sign)),
            Rem(sign) => self.cheaper_division(e, sign, Rem(Unsigned)).or_else(|| self.rem(e, sign)),
            Min(sign) | Max(sign) => self.min_max(e, sign),
            Abs | AddSat(_) | SubSat(_) => self.saturating(e),
            And => self.and(e),
            Or => self.or(e),
            Xor => self.xor(e),
            Shl | Shr(_) => self.shift(e),
            Fshl | Fshr => self.funnel_shift(e).or_else(|| self.reverse_bits(e)),
            Bswap => self.unary(e.a, e.op).or_else(|| self.reverse_bits(e)),
            BitReverse => self.unary(e.a, e.op),
            ICmp(predicate) => self.compare(e, predicate),
            Select => self.select(e),
            Freeze => self.is_never_poison(e.a).then_some(e.a),
            Trunc => self.truncate(e),
            Ext(sign) => self.extend(e, sign),
            Bitcast | PtrToInt | IntToPtr => self.reinterpret(e),
            FAdd | FSub | FMul | FDiv | FNeg | FAbs | Fma | FMulAdd | FCmp(_) | FpTrunc | Math(_) => self.float(e),
            PtrAdd(scale) => self.pointer_add(e, scale),
            ExtractValue(index) => self.extract_member(e, index),
            InsertValue(index) => self.reassembled(e, index),
            ExtractElement => self.extract_lane(e),
            AddOverflow(_) | SubOverflow(_) | MulOverflow(_) => self.checked(e),
            ObjectSize => self.object_size(e),
            Expect | IsConstant => self.query(e),
            _ => None,
        };
        rewritten.or_else(|| self.apply_to_arms(e)).or_else(|| if e.op == Trunc { None } else { self.piecewise(e) })
    }

    /// An earlier instruction that computes the same, with only the flags that both have.
    fn number(&mut self, value: Value) -> Option<Value> {
        let func = &*self.func;
        let inst = &func[value];
        let (first, second) = (inst.args[0], inst.args[1.min(inst.args.len() - 1)]);
        let is_same = |earlier: Value| {
            let other = &func[earlier];
            let is_commuted = || other.args[..2] == [second, first] && other.args[2..] == inst.args[2..];
            (other.op, other.ty) == (inst.op, inst.ty)
                && (other.args == inst.args || inst.op.is_commutative() && is_commuted())
        };
        let [low, high] = [first.min(second), first.max(second)];
        let slot = match self.notes[high].numbered.iter_mut().find(|slot| slot.expand().is_none_or(is_same)) {
            Some(slot) => slot,
            None => {
                let hash = FxBuildHasher.hash_one((low, high, inst.args.get(2), inst.ty, inst.op));
                self.numbered.entry(hash as u32).or_default()
            }
        };
        let is_available = |&earlier: &Value| {
            func.block_of(earlier).is_some_and(|home| self.dominators.dominates(home, self.block)) && is_same(earlier)
        };
        let Some(earlier) = slot.expand().filter(|&earlier| earlier != value).filter(is_available) else {
            *slot = value.into();
            return None;
        };
        self.merge_facts(earlier, value);
        Some(earlier)
    }

    #[inline(always)]
    fn place(&mut self, value: Value) {
        self.func[value].block = self.block.into();
        self.func[self.block].insts.push(value);
        self.folded.add(self.func, value);
    }

    fn replace(&mut self, old: Value, new: Value) {
        debug_assert_eq!(self.ty(old), self.ty(new), "a rule changed the type of {:?}", self.op(old));
        self.notes[new].uses += self.notes[old].uses;
        self.notes[old].disturbs = true;
        self.release_operands(old);
        self.func.replace(old, new);
        self.changed = true;
    }

    fn remove(&mut self, value: Value) {
        self.release_operands(value);
        self.func.remove(value);
        self.changed = true;
    }

    /// Takes back the uses that an instruction makes, and those of the operands that die with it.
    fn release_operands(&mut self, value: Value) {
        for &arg in &self.func[value].args {
            self.notes[arg].uses = self.notes[arg].uses.saturating_sub(1);
            if self.notes[arg].uses == 0 {
                for &inner in &self.func[arg].args {
                    self.notes[inner].uses = self.notes[inner].uses.saturating_sub(1);
                }
            }
        }
    }

    /// A new instruction that is in no block yet.
    fn create(&mut self, op: Op, ty: Type, args: &[Value], flags: Flags) -> Value {
        args.iter().for_each(|&arg| self.notes[arg].uses += 1);
        let value = self.func.values.push(Inst { flags, location: self.location, ..Inst::new(op, ty, args) });
        self.freshen(value);
        value
    }

    fn make_unary(&mut self, op: Op, ty: Type, x: Value) -> Value {
        self.make(op, ty, &[x], Flags::empty())
    }

    fn make_binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.make_flagged(op, a, b, Flags::empty())
    }

    fn make_flagged(&mut self, op: Op, a: Value, b: Value, flags: Flags) -> Value {
        let ty = if matches!(op, Op::ICmp(_) | Op::FCmp(_)) { self.ty(a).with_int(1) } else { self.ty(a) };
        self.make(op, ty, &[a, b], flags)
    }

    /// An operation with the low bits of `constant` on its right.
    fn make_with(&mut self, op: Op, a: Value, constant: u128, flags: Flags) -> Value {
        let constant = self.int(self.ty(a), constant);
        self.make_flagged(op, a, constant, flags)
    }

    fn make_compare(&mut self, predicate: IntPredicate, a: Value, constant: u128) -> Value {
        self.make_with(Op::ICmp(predicate), a, constant, Flags::empty())
    }

    fn make_select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.make(Op::Select, self.ty(then), &[condition, then, otherwise], Flags::empty())
    }

    /// Extends or truncates `x` to `ty`.
    fn resize(&mut self, x: Value, ty: Type, sign: Sign) -> Value {
        match ty.lane_bits().cmp(&self.ty(x).lane_bits()) {
            std::cmp::Ordering::Less => self.make_unary(Op::Trunc, ty, x),
            std::cmp::Ordering::Equal => x,
            std::cmp::Ordering::Greater => self.make_unary(Op::Ext(sign), ty, x),
        }
    }

    fn int(&mut self, ty: Type, bits: u128) -> Value {
        self.func.intern(ty, Constant::Bits(bits & ty.lane_mask()))
    }

    fn op(&self, value: Value) -> Op {
        self.func[value].op
    }

    fn ty(&self, value: Value) -> Type {
        self.func[value].ty
    }

    fn flags(&self, value: Value) -> Flags {
        self.func[value].flags
    }

    fn bits(&self, value: Value) -> Option<u128> {
        self.func.bits(value)
    }

    fn is_constant(&self, value: Value) -> bool {
        matches!(self.op(value), Op::Const(_))
    }

    fn has(&self, value: Value, flags: Flags) -> bool {
        self.flags(value).contains(flags)
    }

    fn has_one_use(&self, value: Value) -> bool {
        self.notes[value].uses <= 1
    }

    #[inline]
    fn expr(&self, value: Value) -> Expr {
        Expr::of(self.func, value)
    }

    #[inline(always)]
    fn unary(&self, value: Value, op: Op) -> Option<Value> {
        self.func.matches(value, op).map(|[x]| x)
    }

    #[inline(always)]
    fn binary(&self, value: Value, op: Op) -> Option<(Value, Value)> {
        self.func.matches(value, op).map(|[a, b]| (a, b))
    }

    /// The left operand of an `op`, and the constant on its right.
    #[inline(always)]
    fn with_constant(&self, value: Value, op: Op) -> Option<(Value, u128)> {
        let (x, constant) = self.binary(value, op)?;
        Some((x, self.bits(constant)?))
    }

    fn inverted(&self, value: Value) -> Option<Value> {
        find!(self.func, value, (Op::Xor)(x, -1) => x)
    }
}
