//! Operand sinking: brings a multiply's operands to its block, since selection folds only within one.
//!
//! `splat(ext x)` becomes `ext(splat x)`: the narrow splat is made where the wide one was, outside any
//! loop, and the extension goes beside the multiply, which becomes a widening multiply. Extensions of
//! both operands, and a splat of a lane that a by-element form can read, are copied from other blocks.
//!
//! ```text
//!       %k = splat (sext i16 %c to i32)                %n = splat i16 %c
//! loop: %y = mul (sext %x), %k             =>    loop: %y = mul (sext %x), (sext %n)
//! ```

use riffle_ir::{Builder, Context, Function, Inst, Op, Sign, Value, mask};
use rustc_hash::FxHashMap;

use super::Legalize;

/// Returns whether the function changed.
pub fn run(func: &mut Function, cx: &Context, target: &dyn Legalize) -> bool {
    let multiplies: Vec<Value> = func.insts().filter(|&value| is_multiply(func, value)).collect();
    let mut narrowed = FxHashMap::default();
    for &multiply in multiplies.iter().filter(|&&value| func[value].op == Op::Mul) {
        let [a, b] = [0, 1].map(|position| func[multiply].args[position]);
        for (splat, other) in [(a, b), (b, a)] {
            if let Some(narrow) = Narrow::of(func, splat, other) {
                narrowed.entry(splat).or_insert(narrow);
            }
        }
    }
    let mut changed = !narrowed.is_empty();
    if !changed
        && !multiplies.iter().any(|&multiply| (0..2).any(|position| should_sink(func, target, multiply, position)))
    {
        return false;
    }
    // For each wide splat, its extension of a narrow splat.
    let mut extended = FxHashMap::default();
    for block in func.reverse_postorder() {
        let mut copies = FxHashMap::default();
        for value in func.take_insts(block) {
            let location = func[value].location;
            let builder = &mut Builder::new(func, block).located(location);
            if let Some(narrow) = narrowed.get(&value) {
                extended.insert(value, narrow.build(builder, value));
            } else if is_multiply(builder.func, value) {
                for arg in builder.func[value].args.iter_mut() {
                    *arg = extended.get(arg).copied().unwrap_or(*arg);
                }
                for position in 0..2 {
                    if should_sink(builder.func, target, value, position) {
                        let operand = builder.func[value].args[position];
                        builder.func[value].args[position] =
                            *copies.entry(operand).or_insert_with(|| copy(builder, target, operand));
                        changed = true;
                    }
                }
            }
            func[block].insts.push(value);
        }
    }
    func.remove_dead_code(cx);
    changed
}

fn is_multiply(func: &Function, value: Value) -> bool {
    use Op::*;
    let inst = &func[value];
    matches!(inst.op, Mul | FMul | Fma | FMulAdd | DoublingMulHigh | RoundingDoublingMulHigh) && inst.ty.is_vector()
}

/// The narrow value and the sign of an extension to at least twice the width.
fn extension(func: &Function, value: Value) -> Option<(Value, Sign)> {
    let Op::Ext(sign) = func[value].op else { return None };
    let narrow = func[value].args[0];
    let (from, to) = (func.ty(narrow).lane_bits(), func.ty(value).lane_bits());
    (matches!(from, 8 | 16 | 32) && matches!(to, 16 | 32 | 64)).then_some((narrow, sign))
}

/// Whether `value` repeats a lane that a by-element instruction can read from its register.
fn is_element(func: &Function, target: &dyn Legalize, value: Value) -> bool {
    let ty = func.ty(value);
    let has_form = target.multiplies_by_lane(ty);
    func.shuffle(value).is_some_and(|(source, _, mask)| {
        has_form && mask::splat_lane(mask).is_some() && (ty.is_float() || func[source].op != Op::InsertElement)
    })
}

fn should_sink(func: &Function, target: &dyn Legalize, multiply: Value, position: usize) -> bool {
    let args = &func[multiply].args;
    let is_long = || func[multiply].op == Op::Mul && args.iter().all(|&arg| extension(func, arg).is_some());
    let is_elsewhere = func.block_of(args[position]).is_some_and(|block| Some(block) != func.block_of(multiply));
    is_elsewhere && (is_element(func, target, args[position]) || is_long())
}

/// Repeats `value` here, with the splat below it if that folds too.
fn copy(builder: &mut Builder, target: &dyn Legalize, value: Value) -> Value {
    let mut inst = Inst { location: builder.location, ..builder.func[value].clone() };
    if extension(builder.func, value).is_some() && is_element(builder.func, target, inst.args[0]) {
        inst.args[0] = builder.insert(builder.func[inst.args[0]].clone());
    }
    builder.insert(inst)
}

/// A splat of an extension, seen as an extension of a splat.
struct Narrow {
    /// The scalar or vector that was extended.
    source: Value,
    sign: Sign,
    /// The lane of `source` that is repeated.
    lane: usize,
    /// The width and sign of the multiply's narrow operands.
    operands: (u32, Sign),
}

impl Narrow {
    fn of(func: &Function, splat: Value, other: Value) -> Option<Narrow> {
        let (vector, _, mask) = func.shuffle(splat)?;
        let lane = mask::splat_lane(mask).filter(|&lane| lane < func.ty(vector).lanes() as usize)?;
        let (source, sign) = match func.matches(vector, Op::InsertElement) {
            Some([_, scalar, at]) if func.bits(at) == Some(lane as u128) => extension(func, scalar)?,
            _ => extension(func, vector)?,
        };
        let bits = func.ty(source).lane_bits();
        // A narrower splat is first extended to match the other operand; if unsigned, it then suits either sign.
        let operands = match extension(func, other).map(|(other, sign)| (func.ty(other).lane_bits(), sign)) {
            Some((wider, other_sign)) if wider > bits => (wider, if sign == Sign::Signed { sign } else { other_sign }),
            _ => (bits, sign),
        };
        Some(Narrow { source, sign, lane, operands })
    }

    fn build(&self, builder: &mut Builder, splat: Value) -> Value {
        let (ty, (bits, sign)) = (builder.ty(splat), self.operands);
        let source = builder.resize(self.source, bits, self.sign);
        let narrow = match builder.ty(source).is_vector() {
            true => builder.permute(source, &mask::strided(self.lane, 0, ty.lanes() as usize)),
            false => builder.splat(source, ty.lanes()),
        };
        builder.resize(narrow, ty.lane_bits(), sign)
    }
}
