//! Makes the odd lanes of a demand like the rest, by exchanging each for an equal value of the common operation:
//! `x` for `x + 0`, `x << 1` for `x * 2`, `a - b` for `a + b * -1`.

use riffle_ir::{Constant, Flags, Function, IntPredicate, Op, Sign, Type, Value, fold};
use smallvec::SmallVec;

use super::{DemandId, Planner, Strategy, are_alike};
use crate::body::{Lanes, Role};

/// How many of a demand's commonest operations are tried as the one for all lanes.
const CANDIDATES: usize = 3;

/// How a lane becomes the common operation.
#[derive(Clone, Copy)]
enum Recipe {
    /// The operation of a value and a constant.
    WithConstant(Value, i128),
    Swapped,
    /// `a + b * factor`, exact for floats too.
    PlusMultiple(Value, Value, i128),
    /// `a * b + -0.0`.
    FusedProduct(Value, Value),
    /// A sign bit flipped, or not.
    SignFlip(Value, bool),
    /// `(x & sign bit)` compared with zero.
    SignTest(Value),
    /// An extension of a constant that fits.
    Narrowed(i128),
}

/// For a comparison that only tests the sign, how the sign bit alone compares with zero.
fn sign_test(predicate: IntPredicate, constant: Option<i128>) -> Option<IntPredicate> {
    match (predicate, constant?) {
        (IntPredicate::Gt(Sign::Signed), -1) | (IntPredicate::Ge(Sign::Signed), 0) => Some(IntPredicate::Eq),
        (IntPredicate::Lt(Sign::Signed), 0) | (IntPredicate::Le(Sign::Signed), -1) => Some(IntPredicate::Ne),
        _ => None,
    }
}

/// The value of a constant that is no pointer, in lanes of up to 64 bits.
fn integer(func: &Function, value: Value) -> Option<i128> {
    let ty = func.ty(value);
    if ty.is_int() && ty.lane_bits() <= 64 { func.signed(value).map(i128::from) } else { None }
}

impl Planner<'_> {
    /// Both operands of a butterfly want the same values, so the second takes what was made for the first.
    pub(super) fn take_exchanged(&mut self, demand: DemandId, lanes: &mut Lanes) {
        // Whoever asks for one value names it again when it is emitted, and would not find another in its place.
        if self.plan.demands[demand].lanes.len() == 1 {
            return;
        }
        for lane in lanes {
            if let Some(&new) = self.exchanged.get(lane).filter(|&&new| !self.waits(demand, new)) {
                self.exchange(demand, std::mem::replace(lane, new), new);
            }
        }
    }

    fn exchange(&mut self, demand: DemandId, old: Value, new: Value) {
        self.plan.demands[demand].lanes.iter_mut().filter(|lane| **lane == old).for_each(|lane| *lane = new);
    }

    pub(super) fn conform(&mut self, demand: DemandId, lanes: &mut Lanes) {
        let body = &*self.body;
        let ty = body.func.ty(lanes[0]);
        if lanes.iter().all(|&lane| are_alike(body, lanes[0], lane)) || ty.is_vector() || ty.lane_bits() > 64 {
            return;
        }
        let mut kinds: SmallVec<[(Value, usize); 4]> = SmallVec::new();
        for &lane in lanes.iter().filter(|&&lane| !self.is_leaf(lane) && body.role(lane) == Role::Computed) {
            match kinds.iter_mut().find(|(model, _)| are_alike(body, *model, lane)) {
                Some((model, count)) => {
                    *count += 1;
                    *model = std::cmp::max_by_key(lane, *model, |&value| body.facts[value].height);
                }
                None => kinds.push((lane, 1)),
            }
        }
        let negates = |value: Value| body.func[value].op == Op::FNeg;
        // A mask that comes last bounds all the lanes.
        let masks = |value: Value| body.func[value].op == Op::And;
        kinds.sort_by_key(|&(model, count)| {
            std::cmp::Reverse((negates(model), count, body.facts[model].height, masks(model)))
        });
        let alternates = |a, b| {
            kinds.iter().any(|kind| body.func[kind.0].op == a) && kinds.iter().any(|kind| body.func[kind.0].op == b)
        };
        let alternates = alternates(Op::Add, Op::Sub) || alternates(Op::FAdd, Op::FSub);
        self.plan.could_alternate |= alternates;
        if alternates && self.strategy == Strategy::Packed {
            return;
        }
        for &(model, count) in kinds.iter().take(CANDIDATES) {
            let recipe = |&lane: &Value| self.recipe(lane, model, alternates, 2 * count >= lanes.len());
            let Some(recipes) = lanes.iter().map(recipe).collect::<Option<Vec<_>>>() else { continue };
            for (lane, recipe) in lanes.iter_mut().zip(recipes) {
                let old = *lane;
                *lane = recipe.map_or(old, |recipe| self.follow(recipe, old, model));
                self.exchange(demand, old, *lane);
                if alternates && self.strategy == Strategy::Exchanging {
                    self.exchanged.insert(old, *lane);
                }
            }
            return;
        }
    }

    /// How `lane` can become like `model`: `Some(None)` if it is already. Identities only fill a minority of lanes.
    fn recipe(&self, lane: Value, model: Value, alternates: bool, may_fill: bool) -> Option<Option<Recipe>> {
        let (body, func) = (&*self.body, &self.body.func);
        let (inst, wanted) = (&func[lane], func[model].op);
        let arg = |index: usize| inst.args[index];
        let own = if body.is_invariant(lane) { Op::Nop } else { inst.op };
        let constant = inst.args.get(1).and_then(|&operand| integer(func, operand));
        let is_shift = constant.is_some_and(|count| (0..inst.ty.lane_bits().into()).contains(&count));
        Some(Some(match (own, wanted) {
            _ if body.role(lane) == Role::Serial => return None,
            (Op::FNeg, Op::FNeg) => Recipe::SignFlip(arg(0), true),
            (_, Op::FNeg) => Recipe::SignFlip(lane, false),
            (Op::Add | Op::FAdd, Op::Add | Op::Sub | Op::FAdd | Op::FSub) if alternates => {
                let like_model = |index| super::likeness::score(body, func[model].args[1], arg(index));
                let swap = match [(1, 0), (0, 1)].map(|(a, b)| self.differences.contains(&(arg(a), arg(b)))) {
                    [false, false] => like_model(0) > like_model(1),
                    [is_reversed, _] => is_reversed != (self.strategy == Strategy::Exchanging),
                };
                Recipe::PlusMultiple(arg(swap.into()), arg((!swap).into()), 1)
            }
            (Op::Sub | Op::FSub, Op::Add | Op::Sub | Op::FAdd | Op::FSub) if alternates => {
                Recipe::PlusMultiple(arg(0), arg(1), -1)
            }
            _ if own != Op::Nop && are_alike(body, lane, model) => return Some(None),
            (Op::Shl, Op::Mul) if is_shift => Recipe::WithConstant(arg(0), 1 << constant?),
            (Op::Or, Op::Add) if inst.flags.contains(Flags::DISJOINT) && constant.is_some() => {
                Recipe::WithConstant(arg(0), constant?)
            }
            (Op::FMul, Op::FMulAdd | Op::Fma) => Recipe::FusedProduct(arg(0), arg(1)),
            (Op::ICmp(own), Op::ICmp(wanted)) if func.ty(arg(0)) == func.ty(func[model].args[0]) => match own {
                _ if own.swapped() == wanted => Recipe::Swapped,
                _ if sign_test(own, constant) == Some(wanted) => Recipe::SignTest(arg(0)),
                _ => return None,
            },
            (Op::FCmp(own), Op::FCmp(wanted))
                if own.swapped() == wanted && func.ty(arg(0)) == func.ty(func[model].args[0]) =>
            {
                Recipe::Swapped
            }
            _ if !may_fill => return None,
            (Op::Nop, Op::Ext(sign)) => {
                let (bits, narrow) = (func.bits(lane)?, func.ty(func[model].args[0]));
                let value =
                    if sign == Sign::Signed { narrow.signed(bits) } else { (bits & narrow.lane_mask()) as i128 };
                (Constant::int(inst.ty, value).bits() == Some(bits)).then_some(Recipe::Narrowed(value))?
            }
            (_, Op::Add | Op::Sub | Op::Or | Op::Xor | Op::Shl | Op::Shr(_)) => Recipe::WithConstant(lane, 0),
            (_, Op::Mul) => Recipe::WithConstant(lane, 1),
            // The tightest mask keeps the range of all the lanes small.
            (Op::Shr(Sign::Unsigned), Op::And) if is_shift => {
                let source = func.matches(arg(0), Op::Ext(Sign::Unsigned)).map_or(arg(0), |[narrow]| narrow);
                Recipe::WithConstant(lane, (func.ty(source).lane_mask() >> constant?) as i128)
            }
            (_, Op::And) => Recipe::WithConstant(lane, -1),
            _ => return None,
        }))
    }

    /// The opposite of a comparison, if that can be like `model` and the comparison itself cannot.
    pub(super) fn inverted_like(&mut self, test: Value, model: Value) -> Option<Value> {
        let inst = &self.body.func[test];
        let (Op::ICmp(own), Op::ICmp(wanted)) = (inst.op, self.body.func[model].op) else { return None };
        let (inverse, args) = (own.inverse(), inst.args.clone());
        let constant = integer(&self.body.func, args[1]);
        let fits = [inverse, inverse.swapped()].contains(&wanted) || sign_test(inverse, constant) == Some(wanted);
        fits.then(|| self.body.make_variant(Op::ICmp(inverse), Type::I1, &args, Flags::empty()))
    }

    fn follow(&mut self, recipe: Recipe, lane: Value, model: Value) -> Value {
        let body = &mut *self.body;
        let (ty, op, none) = (body.func.ty(lane), body.func[model].op, Flags::empty());
        let float_flags = body.func[lane].flags & Flags::FAST;
        let sign_bit = |ty: Type| 1 << (ty.lane_bits() - 1);
        match recipe {
            Recipe::WithConstant(x, constant) => {
                let constant = body.func.int(ty, constant);
                // An identity overflows nowhere, so it can promise whatever its neighbours do. A bit has no signed 1.
                let flags = if x == lane && ty != Type::I1 { body.func[model].flags } else { none };
                body.make_variant(op, ty, &[x, constant], flags)
            }
            Recipe::Swapped => {
                let args = [1, 0].map(|index| body.func[lane].args[index]);
                body.make_variant(op, ty, &args, body.func[lane].flags)
            }
            Recipe::PlusMultiple(a, b, factor) if ty.is_float() => {
                let factor = body.func.int(Type::I32, factor);
                let factor = fold::fold(&mut body.func, Op::IntToFp(Sign::Signed), ty, &[factor]).unwrap_or(factor);
                body.make_variant(Op::Fma, ty, &[b, factor, a], float_flags)
            }
            Recipe::PlusMultiple(a, b, factor) => {
                let factor = body.func.int(ty, factor);
                let multiple = body.make_variant(Op::Mul, ty, &[b, factor], none);
                body.make_variant(Op::Add, ty, &[a, multiple], none)
            }
            Recipe::FusedProduct(a, b) => {
                let minus_zero = body.func.int(ty, sign_bit(ty));
                body.make_variant(op, ty, &[a, b, minus_zero], float_flags)
            }
            Recipe::SignFlip(x, flips) => {
                let int = Type::int(ty.lane_bits());
                let flip = body.func.int(int, if flips { sign_bit(ty) } else { 0 });
                let bits = body.make_variant(Op::Bitcast, int, &[x], none);
                let flipped = body.make_variant(Op::Xor, int, &[bits, flip], none);
                body.make_variant(Op::Bitcast, ty, &[flipped], none)
            }
            Recipe::SignTest(x) => {
                let tested = body.func.ty(x);
                let [bit, zero] = [sign_bit(tested), 0].map(|constant| body.func.int(tested, constant));
                let masked = body.make_variant(Op::And, tested, &[x, bit], none);
                body.make_variant(op, ty, &[masked, zero], none)
            }
            Recipe::Narrowed(value) => {
                let narrow = body.func.int(body.func.ty(body.func[model].args[0]), value);
                body.make_variant(op, ty, &[narrow], none)
            }
        }
    }
}
