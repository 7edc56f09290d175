//! The first sweep. It folds constants and what ranges decide, gives each idiom one spelling in its own lanes, shares
//! the equal instructions of a block, and records ranges. Every value keeps all its bits.

use riffle_ir::Sign::{Signed, Unsigned};
use riffle_ir::analysis::ranges::{Range, Ranges};
use riffle_ir::{Args, Block, Context, CostModel, Flags, Function, IntPredicate, Op, Value, fold};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::emit::{splat_scalar, unchanged_operand};
use super::{has_plain_lanes, is_vector_code, lane_for};

/// The most terms of a sum in which a weighted mean is looked for.
const MAX_BLEND_TERMS: usize = 4;

pub(super) fn run(func: &mut Function, cx: &Context, model: &dyn CostModel, order: &[Block]) -> Ranges {
    let mut tidy = Tidy { func, cx, model, ranges: Ranges::default() };
    let mut known = FxHashMap::default();
    for &block in order {
        for index in 0..tidy.func[block].insts.len() {
            let value = tidy.func[block].insts[index];
            tidy.func.resolve_args(value);
            if !is_vector_code(tidy.func, value) {
                continue;
            }
            let equal = tidy.simplify(value).or_else(|| {
                let inst = &tidy.func[value];
                let is_shared = inst.op.is_pure() && !inst.flags.contains(Flags::STRICT);
                is_shared
                    .then(|| *known.entry((block, inst.op, inst.ty, inst.flags, inst.args.clone())).or_insert(value))
            });
            equal.into_iter().for_each(|equal| tidy.func.replace(value, equal));
        }
    }
    tidy.func.compact();
    tidy.ranges
}

struct Tidy<'a> {
    func: &'a mut Function,
    cx: &'a Context,
    model: &'a dyn CostModel,
    ranges: Ranges,
}

impl Tidy<'_> {
    fn range(&self, value: Value) -> Option<Range> {
        self.ranges.get(self.func, self.cx, value)
    }

    /// Respells an instruction and records its range. Returns an earlier value, if one is the same.
    fn simplify(&mut self, value: Value) -> Option<Value> {
        if let Some(constant) = fold::fold_inst(self.func, value) {
            return Some(constant);
        }
        let ty = self.func.ty(value);
        Range::of_type(ty)?;
        self.put_constant_last(value);
        if let Some((op, args)) = has_plain_lanes(ty).then(|| self.idiom(value)).flatten() {
            let inst = &mut self.func[value];
            (inst.op, inst.args, inst.flags) = (op, args, Flags::empty());
            self.put_constant_last(value);
        }
        // A scalar's range comes from a search of limited depth; recording its operands first takes that further.
        if let Some([_, scalar, _]) = self.func.matches(value, Op::InsertElement)
            && let Some(range) = riffle_ir::analysis::ranges::range_of(self.func, self.cx, scalar)
        {
            self.ranges.set(scalar, range);
        }
        let mut range = self.ranges.update(self.func, self.cx, value)?;
        if let Some(blend) = self.blend_range(value) {
            range = range.intersect(&blend);
            self.ranges.set(value, range);
        }
        match range.as_constant() {
            Some(constant) if self.func[value].op.is_pure() => Some(self.func.int(ty, constant.into())),
            _ => self.same_operand(value),
        }
    }

    fn put_constant_last(&mut self, value: Value) {
        let inst = &self.func[value];
        if inst.args.first().is_some_and(|&first| self.func.constant(first).is_some()) {
            match inst.op {
                Op::ICmp(predicate) => self.func[value].op = Op::ICmp(predicate.swapped()),
                op if op.is_commutative() => {}
                _ => return,
            }
            self.func[value].args.swap(0, 1);
        }
    }

    /// The operand that an instruction gives back unchanged.
    fn same_operand(&self, value: Value) -> Option<Value> {
        let inst = &self.func[value];
        let arg = |index: usize| self.range(inst.args[index]);
        let decided = |predicate| arg(0)?.compare(predicate, &arg(1)?).map(|first| inst.args[usize::from(!first)]);
        let same = match inst.op {
            Op::Min(sign) => decided(IntPredicate::Le(sign)),
            Op::Max(sign) => decided(IntPredicate::Ge(sign)),
            Op::And => (arg(0)?.possible() & !arg(1)?.ones() == 0).then(|| inst.args[0]),
            Op::Abs => arg(0)?.is_non_negative().then(|| inst.args[0]),
            Op::Select => self.func.bits(inst.args[0]).map(|bit| inst.args[2 - bit as usize]),
            Op::Bitcast => {
                self.func.matches(inst.args[0], Op::Bitcast).map(|[x]| x).filter(|&x| self.func.ty(x) == inst.ty)
            }
            _ => None,
        };
        same.or_else(|| unchanged_operand(self.func, inst.op, inst.ty, &inst.args))
    }

    /// The one operation that an instruction and its operands spell out.
    fn idiom(&self, value: Value) -> Option<(Op, Args)> {
        let func = &*self.func;
        let inst = &func[value];
        let binary = |value: Value| Some((func[value].op, <[Value; 2]>::try_from(func[value].args.as_slice()).ok()?));
        let is_same_pair = |[a, b]: [Value; 2], other: [Value; 2]| other == [a, b] || other == [b, a];
        let (op, operands) = match (inst.op, inst.args.as_slice()) {
            (Op::Abs, &[difference]) => {
                let [a, b] = func.matches(difference, Op::Sub)?;
                let is_exact = func[difference].flags.contains(Flags::NSW)
                    || self.range(a)?.never_overflows(Op::Sub, Signed, &self.range(b)?);
                is_exact.then_some((Op::AbsDiff(Signed), [a, b]))?
            }
            (Op::Select, &[condition, then, otherwise]) => return self.select_idiom(condition, then, otherwise),
            (Op::Add | Op::Sub | Op::Or | Op::Xor, &[x, y]) => match (inst.op, binary(x)?, binary(y)?) {
                (Op::Sub, (Op::Max(sign), pair), (Op::Min(other), again))
                    if sign == other && is_same_pair(pair, again) =>
                {
                    (Op::AbsDiff(sign), pair)
                }
                (Op::Add | Op::Or | Op::Xor, (Op::SubSat(Unsigned), [a, b]), (Op::SubSat(Unsigned), back))
                    if back == [b, a] =>
                {
                    (Op::AbsDiff(Unsigned), [a, b])
                }
                // The common bits and half of the differing ones make a mean that cannot overflow.
                (Op::Add, (Op::And, pair), (Op::Shr(sign), [differing, one]))
                | (Op::Add, (Op::Shr(sign), [differing, one]), (Op::And, pair))
                | (Op::Sub, (Op::Or, pair), (Op::Shr(sign), [differing, one]))
                    if func.bits(one) == Some(1) && is_same_pair(pair, func.matches(differing, Op::Xor)?) =>
                {
                    (if inst.op == Op::Add { Op::HalvingAdd(sign) } else { Op::RoundingHalvingAdd(sign) }, pair)
                }
                _ => return None,
            },
            _ => return None,
        };
        self.lifted(op, operands)
    }

    fn select_idiom(&self, condition: Value, then: Value, otherwise: Value) -> Option<(Op, Args)> {
        let func = &*self.func;
        if func.ty(condition).is_vector() && func.bits(otherwise) == Some(0) {
            let sign = [(1, Unsigned), (-1, Signed)].into_iter().find(|&(all, _)| func.signed(then) == Some(all));
            if let Some((_, sign)) = sign {
                return Some((Op::Ext(sign), Args::from_slice(&[condition])));
            }
        }
        let (Op::ICmp(predicate), &[a, b]) = (func[condition].op, func[condition].args.as_slice()) else { return None };
        let (sign, [larger, smaller]) = match predicate {
            IntPredicate::Gt(sign) | IntPredicate::Ge(sign) => (sign, [a, b]),
            IntPredicate::Lt(sign) | IntPredicate::Le(sign) => (sign, [b, a]),
            IntPredicate::Eq | IntPredicate::Ne => return None,
        };
        let op = match [then, otherwise] {
            arms if arms == [larger, smaller] => Op::Max(sign),
            arms if arms == [smaller, larger] => Op::Min(sign),
            _ if func.matches(then, Op::Sub)? != [larger, smaller] => return None,
            _ if func.matches(otherwise, Op::Sub) == Some([smaller, larger]) => Op::AbsDiff(sign),
            _ if sign == Unsigned && func.bits(otherwise) == Some(0) => Op::SubSat(sign),
            _ => return None,
        };
        self.lifted(op, [larger, smaller])
    }

    /// `op`, if the target has it in some lanes that hold the operands.
    fn lifted(&self, op: Op, [a, b]: [Value; 2]) -> Option<(Op, Args)> {
        let both = self.range(a)?.union(&self.range(b)?);
        let ty = self.func.ty(a).with_int(lane_for(both.bits_needed(Signed).min(both.bits_needed(Unsigned))));
        (matches!(op, Op::Min(_) | Op::Max(_)) || self.model.is_native(op, ty, ty))
            .then(|| (op, Args::from_slice(&[a, b])))
    }

    /// Bounds `x * w + y * (K - w) + ...` by `max(x, y) * K`, which intervals alone cannot see.
    fn blend_range(&self, sum: Value) -> Option<Range> {
        let func = &*self.func;
        let mut terms = SmallVec::<[Value; MAX_BLEND_TERMS]>::from_slice(&func.matches::<2>(sum, Op::Add)?);
        while let Some(index) = terms.iter().position(|&term| func[term].op == Op::Add) {
            if terms.len() == MAX_BLEND_TERMS {
                return None;
            }
            let inner = terms.swap_remove(index);
            terms.extend_from_slice(&func[inner].args);
        }
        let factors =
            |index: usize| func.matches(terms[index], Op::Mul).into_iter().flat_map(|[a, b]| [(a, b), (b, a)]);
        let mut pairs = (0..terms.len()).flat_map(|first| (0..terms.len()).map(move |second| (first, second)));
        pairs.find_map(|(first, second)| {
            let mut choices = factors(first).flat_map(|one| factors(second).map(move |other| (one, other)));
            let (x, y, total) =
                choices.find_map(|((x, w), (y, rest))| Some((x, y, self.complement_total(w, rest)?)))?;
            let (least, most) = self.range(x)?.union(&self.range(y)?).bounds(Signed);
            let blend = Range::between(func.ty(sum).lane_bits(), least * total, most * total);
            let mut others = (0..terms.len()).filter(|&index| index != first && index != second);
            let all = others
                .try_fold(blend, |all, index| Some(all.binary(Op::Add, Flags::empty(), &self.range(terms[index])?)));
            all.filter(|_| first != second)
        })
    }

    /// `K`, if `rest` is `K - weight` and neither is negative.
    fn complement_total(&self, weight: Value, rest: Value) -> Option<i128> {
        let func = &*self.func;
        let core = |mut value: Value| {
            for _ in 0..3 {
                let inner = func.matches(value, Op::Ext(Unsigned)).map(|[x]| x).or_else(|| splat_scalar(func, value));
                value = inner.unwrap_or(value);
            }
            value
        };
        let rest = &func[core(rest)];
        let (total, inner) = match (rest.op, rest.args.as_slice()) {
            (Op::Xor, &[inner, ones]) => (func.bits(ones).filter(|ones| ones & ones.wrapping_add(1) == 0)?, inner),
            (Op::Sub, &[total, inner]) => (func.bits(total)?, inner),
            _ => return None,
        };
        let total = i128::from(u32::try_from(total).ok()?);
        (core(inner) == core(weight) && self.range(weight)?.max(Unsigned) <= total).then_some(total)
    }
}
