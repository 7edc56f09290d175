//! The place at which a filter writes: an address that only some iterations advance. It has no evolution, but it stays
//! between its start and where its largest step would take it.
//!
//! ```text
//! if (keep) *out++ = x;        out[count] = x; count += keep;
//! ```

use riffle_ir::analysis::LoopId;
use riffle_ir::analysis::affine::{Affine, Linear, Term};
use riffle_ir::analysis::evolution::{Evolver, Span, Sweep};
use riffle_ir::analysis::induction::Cycle;
use riffle_ir::analysis::ranges::range_of;
use riffle_ir::{Context, Function, Op, Sign, Type, Value};

/// How many choices are followed back from a cursor's next value.
const MAX_CHOICES: u32 = 3;
/// A larger step is no filter's.
const MAX_STEP: i128 = 1 << 16;

pub(super) struct Cursor {
    pub start: Linear,
    /// In bytes. It never goes back.
    pub most_step: i64,
}

impl Cursor {
    pub fn of(func: &Function, cx: &Context, cycle: Cycle, affine: &mut Affine, pointer: Value) -> Option<Cursor> {
        let mut start = affine.of(func, pointer);
        let mut moving = start.terms.iter().filter(|(term, _)| !cycle.is_invariant(func, term.value));
        let (Some(&(phi, factor @ 1..)), None) = (moving.next(), moving.next()) else { return None };
        let (first, next) = cycle.phi_inputs(func, phi.value)?;
        let most = most_advance(func, cx, cycle, affine, phi, next, MAX_CHOICES)?.checked_mul(factor.into())?;
        start.add_term(phi, -factor);
        let start = start.plus(&affine.of_term(func, Term { value: first, ..phi }), factor);
        (most <= MAX_STEP).then_some(Cursor { start, most_step: most as i64 })
    }

    pub fn span(&self, evolver: &mut Evolver, id: LoopId) -> Option<Span> {
        let sweep = Sweep { step: self.most_step.into(), count: evolver.last_iteration(id)? };
        Some(Span { start: evolver.of_sum(&self.start)?.start, sweeps: vec![sweep] })
    }
}

/// The most by which `value` exceeds `phi`, if it is never less.
fn most_advance(
    func: &Function,
    cx: &Context,
    cycle: Cycle,
    affine: &mut Affine,
    phi: Term,
    value: Value,
    choices: u32,
) -> Option<i128> {
    let sum = affine.of_term(func, Term { value, ..phi });
    let (mut least, mut most, mut bases) = (i128::from(sum.constant), i128::from(sum.constant), 0);
    for &(term, factor) in &sum.terms {
        let inst = &func[term.value];
        let arms = match inst.op {
            _ if factor != 1 || term.extension != phi.extension || choices == 0 => &[][..],
            Op::Select => &inst.args[1..],
            Op::Phi if func.block_of(term.value) != Some(cycle.header) => &inst.args[..],
            _ => &[],
        };
        let advances = arms.iter().map(|&arm| most_advance(func, cx, cycle, affine, phi, arm, choices - 1));
        if (term, factor) == (phi, 1) {
            bases += 1;
        } else if let Some(advance) = advances.collect::<Option<Vec<_>>>().and_then(|all| all.into_iter().max()) {
            (most, bases) = (most + advance, bases + 1);
        } else {
            let sign = if inst.ty == Type::I64 { Sign::Signed } else { term.extension? };
            let (low, high) = range_of(func, cx, term.value)?.bounds(sign);
            let [low, high] =
                [low, high].map(|end| end.saturating_mul(factor.into()).clamp(-2 * MAX_STEP, 2 * MAX_STEP));
            (least, most) = (least + low.min(high), most + low.max(high));
        }
    }
    (bases == 1 && least >= 0 && most <= MAX_STEP).then_some(most)
}
