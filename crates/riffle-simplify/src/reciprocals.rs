//! Divisions that `arcp` allows to be products: those of one block that share a divisor. Code motion does the same for
//! a divisor that a loop does not change.
//!
//! ```text
//! x / d, y / d    =>    r = 1 / d; x * r, y * r
//! ```

use riffle_ir::{Builder, Context, Flags, Function, Op, Sign, Value};
use rustc_hash::FxHashMap;

/// The divisor, if a division may multiply by its reciprocal, and is not that reciprocal itself.
pub fn divisor(func: &Function, division: Value) -> Option<Value> {
    let [dividend, divisor] = func.matches(division, Op::FDiv)?;
    let is_allowed = func[division].flags & (Flags::ARCP | Flags::STRICT) == Flags::ARCP;
    (is_allowed && func.float(dividend) != Some(1.0) && func.constant(divisor).is_none()).then_some(divisor)
}

/// The reciprocal of a tiny number is infinite, so neither it nor its products keep the promises about values.
const PROMISES: Flags = Flags::NINF.union(Flags::NNAN);

/// Builds the reciprocal of a division's divisor.
pub fn build(b: &mut Builder, division: Value) -> Value {
    let (ty, flags, divisor) = (b.ty(division), b.func[division].flags, b.func[division].args[1]);
    let one = b.int(ty.with_int(32), 1);
    let one = riffle_ir::fold::fold(b.func, Op::IntToFp(Sign::Signed), ty, &[one])
        .unwrap_or_else(|| b.push(Op::IntToFp(Sign::Signed), ty, &[one]));
    b.push_flagged(Op::FDiv, ty, &[one, divisor], flags - PROMISES)
}

pub fn multiply(func: &mut Function, division: Value, reciprocal: Value) {
    let inst = &mut func[division];
    (inst.op, inst.args[1], inst.flags) = (Op::FMul, reciprocal, inst.flags - PROMISES);
}

pub fn run(func: &mut Function, _: &Context) -> bool {
    let mut changed = false;
    for index in 0..func.layout.len() {
        let block = func.layout[index];
        let mut divisions: FxHashMap<Value, (u32, Option<Value>)> = FxHashMap::default();
        for divisor in func[block].insts.iter().filter_map(|&value| divisor(func, value)) {
            divisions.entry(divisor).or_default().0 += 1;
        }
        if divisions.values().all(|&(count, _)| count < 2) {
            continue;
        }
        for value in func.take_insts(block) {
            let location = func[value].location;
            let mut b = Builder::new(func, block).located(location);
            if let Some((2.., reciprocal)) = divisor(b.func, value).and_then(|divisor| divisions.get_mut(&divisor)) {
                let reciprocal = *reciprocal.get_or_insert_with(|| build(&mut b, value));
                multiply(b.func, value, reciprocal);
            }
            b.append(value);
        }
        changed = true;
    }
    changed
}
