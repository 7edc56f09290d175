//! The first sweep. It folds constants and what ranges decide, gives each idiom one spelling in its own lanes, shares
//! the equal instructions of a block, and records ranges. Every value keeps all its bits.

use cranelift_entity::packed_option::ReservedValue;
use riffle_ir::Sign::{Signed, Unsigned};
use riffle_ir::analysis::ranges::{Range, Ranges, range_of};
use riffle_ir::rules::{self, Expr, Rewriter};
use riffle_ir::{Args, Block, Context, CostModel, Flags, Function, Op, Type, Value, fold};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::emit::splat_scalar;
use super::{EXPECTED_VALUES, convert, is_vector_code};

/// One idiom may uncover another: a select becomes an absolute value, and that an absolute difference.
const MAX_RESPELLINGS: usize = 3;
/// The most terms of a sum in which a weighted mean is looked for.
const MAX_BLEND_TERMS: usize = 4;

pub(super) fn run(func: &mut Function, cx: &Context, model: &dyn CostModel, order: &[Block]) -> Ranges {
    let mut tidy = Tidy { current: Value::reserved_value(), ranges: Ranges::with_room_for(func), func, cx, model };
    let mut known = FxHashMap::with_capacity_and_hasher(tidy.func.values.len().min(EXPECTED_VALUES), FxBuildHasher);
    let mut has_replaced = false;
    for &block in order {
        for index in 0..tidy.func[block].insts.len() {
            let value = tidy.func[block].insts[index];
            if has_replaced {
                tidy.func.resolve_args(value);
            }
            if !is_vector_code(tidy.func, value) {
                continue;
            }
            let equal = tidy.simplify(value).or_else(|| {
                let inst = &tidy.func[value];
                let is_shared = inst.op.is_pure() && !inst.flags.contains(Flags::STRICT);
                is_shared
                    .then(|| *known.entry((block, inst.op, inst.ty, inst.flags, inst.args.clone())).or_insert(value))
            });
            if let Some(equal) = equal.filter(|&equal| equal != value) {
                tidy.func.replace(value, equal);
                has_replaced = true;
            }
        }
    }
    if has_replaced {
        tidy.func.compact();
    }
    tidy.ranges
}

pub(super) struct Tidy<'a> {
    pub func: &'a mut Function,
    cx: &'a Context,
    pub model: &'a dyn CostModel,
    ranges: Ranges,
    /// The instruction that rules are tried on.
    current: Value,
}

impl Rewriter for Tidy<'_> {
    fn func(&self) -> &Function {
        self.func
    }

    fn func_mut(&mut self) -> &mut Function {
        self.func
    }

    /// Respells the current instruction where it stands.
    fn make(&mut self, op: Op, ty: Type, args: &[Value], _: Flags) -> Value {
        let inst = &mut self.func[self.current];
        debug_assert!(ty == inst.ty && !args.contains(&self.current), "a rule made more than one instruction");
        (inst.op, inst.args, inst.flags) = (op, Args::from_slice(args), Flags::empty());
        rules::put_constant_last(self.func, self.current);
        self.current
    }
}

impl Tidy<'_> {
    pub(super) fn range(&self, value: Value) -> Option<Range> {
        self.ranges.get(self.func, self.cx, value)
    }

    /// Respells an instruction and records its range. Returns an earlier value, if one is the same.
    fn simplify(&mut self, value: Value) -> Option<Value> {
        if let Some(constant) = fold::fold_inst(self.func, value) {
            return Some(constant);
        }
        let Expr { ty, flags, a, .. } = Expr::of(self.func, value);
        if flags.contains(Flags::STRICT) || ty.lane_bits() > 128 || self.func.ty(a).lane_bits() > 128 {
            return None;
        }
        if self.is_undefined(value) {
            return Some(self.func.poison(ty));
        }
        if ty.is_int() {
            rules::put_constant_last(self.func, value);
        }
        self.current = value;
        for _ in 0..MAX_RESPELLINGS {
            let e = Expr::of(self.func, value);
            match rules::simplify(self, e).or_else(|| self.idiom(e)) {
                Some(other) if other != value => return Some(other),
                Some(_) => {}
                None => break,
            }
        }
        // A scalar's range comes from a search of limited depth; recording its operands first takes that further.
        if let Some([_, scalar, _]) = self.func.matches(value, Op::InsertElement)
            && let Some(range) = range_of(self.func, self.cx, scalar)
        {
            self.ranges.set(scalar, range);
        }
        let Some(mut range) = self.ranges.update(self.func, self.cx, value) else {
            return self.decided(Expr::of(self.func, value));
        };
        if convert::fits_word(self.func, value) {
            range = Range::between(range.bits(), i32::MIN.into(), i32::MAX.into());
            self.ranges.set(value, range);
        }
        if let Some(blend) = self.blend_range(value) {
            range = range.intersect(&blend);
            self.ranges.set(value, range);
        }
        match range.as_constant() {
            Some(constant) if self.func[value].op.is_pure() => Some(self.func.int(ty, constant.into())),
            _ => self.decided(Expr::of(self.func, value)),
        }
    }

    /// Whether an instruction divides by zero in some lane, or shifts too far in every lane.
    fn is_undefined(&self, value: Value) -> bool {
        let inst = &self.func[value];
        let Some(second) = inst.args.get(1).and_then(|&arg| self.func.constant(arg)) else { return false };
        let mut lanes = (0..inst.ty.lanes() as usize).map(|lane| second.element(lane));
        match inst.op {
            Op::Div(_) | Op::Rem(_) => lanes.any(|lane| lane.is_undefined() || lane.bits() == Some(0)),
            Op::Shl | Op::Shr(_) => lanes.all(|lane| lane.is_undefined() || lane.bits() > Some(inst.ty.top_bit())),
            _ => false,
        }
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
        let has_variable_factors =
            |term: Value| func.matches(term, Op::Mul).is_some_and(|[_, b]| func.constant(b).is_none());
        terms.iter().filter(|&&term| has_variable_factors(term)).nth(1)?;
        let factors =
            |index: usize| func.matches(terms[index], Op::Mul).into_iter().flat_map(|[a, b]| [(a, b), (b, a)]);
        let mut pairs = (0..terms.len())
            .flat_map(|first| (0..terms.len()).map(move |second| (first, second)))
            .filter(|(first, second)| first != second);
        pairs.find_map(|(first, second)| {
            let mut choices = factors(first).flat_map(|one| factors(second).map(move |other| (one, other)));
            let (x, y, total) =
                choices.find_map(|((x, w), (y, rest))| Some((x, y, self.complement_total(w, rest)?)))?;
            let (least, most) = self.range(x)?.union(&self.range(y)?).bounds(Signed);
            let blend = Range::between(func.ty(sum).lane_bits(), least * total, most * total);
            let mut others = (0..terms.len()).filter(|&index| index != first && index != second);
            others.try_fold(blend, |all, index| Some(all.binary(Op::Add, Flags::empty(), &self.range(terms[index])?)))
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
