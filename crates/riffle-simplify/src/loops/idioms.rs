//! Loop idiom recognition and final value replacement. A loop goes if it only fills or copies memory, or does nothing,
//! and its results have `closed_forms`. It needs one exit, at the latch, and a trip count,
//! which may be one of the `bit_counts`. Another loop may still hold one of the `recurrences`.
//!
//! ```text
//! for (i = 0; i < n; i++) a[i] = 0;    =>    memset(a, 0, n * sizeof *a); i = n;
//! ```

use riffle_ir::Sign::Unsigned;
use riffle_ir::analysis::affine::{Affine, Linear};
use riffle_ir::analysis::induction::{Cycle, Progression};
use riffle_ir::analysis::{LoopId, Uses};
use riffle_ir::{Block, Builder, Context, Function, Op, Type, Value};

use super::Forest;
use super::bit_counts::BitCount;
use super::closed_forms::{Form, LastValue};
use super::recurrences::{carry_chosen_element, carry_stored_value};
use crate::edit::allows_builtin;
use crate::memory::LazyAliases;

/// A store that walks up through memory without gaps.
struct Bulk {
    op: Op,
    destination: Linear,
    /// A byte to fill with, or where to copy from.
    source: Result<Value, Linear>,
    size: u32,
}

pub fn run(func: &mut Function, cx: &Context, forest: &Forest) -> bool {
    let (mut uses, mut aliases, mut affine) = (None, LazyAliases::default(), Affine::default());
    let (mut emptied, mut remaining, mut has_summed) = (Vec::new(), Vec::new(), false);
    // Earlier loops go first, so that no new code reads a value of a loop that is emptied later.
    for id in forest.loops.ids().rev().filter(|&id| forest.loops[id].is_innermost) {
        let effects: Vec<Value> = forest
            .insts(func, id)
            .filter(|&value| func.has_side_effects(cx, value) && !matches!(func[value].op, Op::Jump | Op::Branch))
            .take(2)
            .collect();
        let mut replacing = Replacing { func, cx, forest, id, affine: &mut affine };
        if effects.len() < 2 {
            if let Some(edge) = replacing.replace(effects.first().copied(), &mut uses, &mut aliases) {
                emptied.push(edge);
                continue;
            }
            remaining.push((id, effects.first().copied()));
        }
        has_summed |= replacing.replace_sums(&mut uses).is_some();
    }
    let mut has_carried = false;
    for (id, effect) in remaining {
        let cycle = forest.preheader(func, id).and_then(|_| Cycle::new(func, &forest.loops, id));
        let carried = cycle.and_then(|cycle| match effect {
            Some(store) => carry_stored_value(func, cycle, store, &mut affine),
            None => carry_chosen_element(func, cycle, &mut affine),
        });
        has_carried |= carried.is_some();
    }
    for &(latch, exit) in &emptied {
        func.keep_only_edge(latch, exit);
    }
    let changed = has_carried || has_summed || !emptied.is_empty();
    if changed {
        func.compact();
    }
    changed
}

struct Replacing<'a> {
    func: &'a mut Function,
    cx: &'a Context,
    forest: &'a Forest,
    id: LoopId,
    affine: &'a mut Affine,
}

impl Replacing<'_> {
    /// Does the loop's work in its preheader, and returns the edge by which it can then leave at once.
    fn replace(
        &mut self,
        effect: Option<Value>,
        uses: &mut Option<Uses>,
        aliases: &mut LazyAliases,
    ) -> Option<(Block, Block)> {
        let (forest, id) = (self.forest, self.id);
        let (cycle, preheader) = (Cycle::new(self.func, &forest.loops, id)?, forest.preheader(self.func, id)?);
        let [exit] = forest.loops.exits(self.func, id).collect::<Vec<_>>()[..] else { return None };
        if exit.0 != cycle.latch || forest.may_spin_inside(self.func, id) {
            return None;
        }
        let bulk = match effect {
            Some(store) => Some(self.bulk(&cycle, store, aliases)?),
            None => None,
        };
        let uses = uses.get_or_insert_with(|| Uses::new(self.func));
        let mut results = Vec::new();
        for value in forest.insts(self.func, id).filter(|&value| is_result(self.func, cycle, uses, value)) {
            results.push((value, LastValue::of(self.func, cycle, self.affine, value)?));
        }
        let location = self.func[effect.or(self.func.terminator(cycle.latch))?].location;
        let mut b = Builder::new(self.func, preheader).located(location);
        let repeats = match cycle.exit_test(b.func, self.cx, self.affine, cycle.latch) {
            Some(test) => test.build_passes(&mut b, self.affine),
            None => BitCount::of(b.func, cycle)?.build_repeats(&mut b),
        };
        let repeats = b.resize(repeats, 64, Unsigned);
        if let Some((store, Bulk { op, destination, source, size })) = effect.zip(bulk) {
            let trips = b.binary_int(Op::Add, repeats, 1);
            let source = source.unwrap_or_else(|address| address.build(&mut b, Type::PTR));
            let args = [destination.build(&mut b, Type::PTR), source, b.binary_int(Op::Mul, trips, size.into())];
            b.push(op, Type::VOID, &args);
            b.func.remove(store);
        }
        // What is left of the loop runs once, for nothing, so only the users outside may see the last values.
        give_last_values(&mut b, cycle, uses, &results, repeats);
        Some(exit)
    }

    /// Works out the sums of counters that a loop carries beside its real work.
    fn replace_sums(&mut self, uses: &mut Option<Uses>) -> Option<()> {
        let (func, loops) = (&*self.func, &self.forest.loops);
        let cycle = Cycle::new(func, loops, self.id)?;
        let sum = |phi: Value| {
            let (_, next) = cycle.phi_inputs(func, phi)?;
            let is_counter =
                func[next].args.iter().any(|&arg| cycle.is_invariant(func, arg)) && func[next].args.contains(&phi);
            let form = if is_counter { None } else { Form::of(func, cycle, next) };
            Some((next, LastValue::Polynomial(form.filter(|form| form.degree() > 1)?)))
        };
        let mut sums: Vec<_> = func.phis(cycle.header).filter_map(sum).collect();
        sums.retain(|&(next, _)| is_result(func, cycle, uses.get_or_insert_with(|| Uses::new(func)), next));
        if sums.is_empty() || loops.exits(func, self.id).any(|(from, _)| from != cycle.latch) {
            return None;
        }
        let test = cycle.exit_test(func, self.cx, self.affine, cycle.latch)?;
        let (preheader, location) = (self.forest.preheader(func, self.id)?, func[sums[0].0].location);
        let mut b = Builder::new(self.func, preheader).located(location);
        let repeats = test.build_passes(&mut b, self.affine);
        let repeats = b.resize(repeats, 64, Unsigned);
        give_last_values(&mut b, cycle, uses.as_ref()?, &sums, repeats);
        Some(())
    }

    fn bulk(&mut self, cycle: &Cycle, store: Value, aliases: &mut LazyAliases) -> Option<Bulk> {
        let (func, cx, inst) = (&*self.func, self.cx, &self.func[store]);
        let (Op::Store(access), &[stored, address]) = (inst.op, &inst.args[..]) else { return None };
        let ty = func.ty(stored);
        if !inst.is_plain_access() || cycle.header != cycle.latch || !ty.bits().is_multiple_of(8) || ty.is_aggregate() {
            return None;
        }
        let mut start_of = |address: Value| {
            let sum = self.affine.of(func, address);
            let Progression { start, step } = cycle.progression(func, self.affine, &sum)?;
            (step.as_constant() == Some(ty.bytes().into())).then_some(start)
        };
        let destination = start_of(address)?;
        let mut loads = func[cycle.header].insts.iter().filter(|&&value| func.reads_memory(cx, value));
        let (name, op, source) = match (func[stored].op, loads.next(), loads.next()) {
            (Op::Load(read), Some(&load), None)
                if load == stored && aliases.get(func, cx).are_distinct(func, cx, address, func[load].args[0]) =>
            {
                ("memcpy", Op::MemCopy(access.align.min(read.align)), Err(start_of(func[load].args[0])?))
            }
            (_, None, _) if ty == Type::I8 && cycle.is_invariant(func, stored) => {
                ("memset", Op::MemSet(access.align), Ok(stored))
            }
            (_, None, _) => {
                let bits = func.bits(stored).filter(|&bits| {
                    ty.lane_bits().is_multiple_of(8)
                        && ty.lane_bits() <= 128
                        && bits == ((bits & 0xff) * (u128::MAX / 0xff)) & ty.lane_mask()
                })?;
                ("memset", Op::MemSet(access.align), Ok(self.func.int(Type::I8, bits as i128)))
            }
            _ => return None,
        };
        (allows_builtin(&self.func.signature.attrs, name) && &*cx[self.func.symbol].name != name).then_some(Bulk {
            op,
            destination,
            source,
            size: ty.bytes(),
        })
    }
}

fn is_result(func: &Function, cycle: Cycle, uses: &Uses, value: Value) -> bool {
    uses.of(value).iter().any(|&user| cycle.is_invariant(func, user))
}

fn give_last_values(b: &mut Builder, cycle: Cycle, uses: &Uses, results: &[(Value, LastValue)], repeats: Value) {
    let built: Vec<_> = results.iter().map(|(value, last)| (*value, last.build(b, *value, repeats))).collect();
    for (value, last) in built {
        for &user in uses.of(value) {
            if cycle.is_invariant(b.func, user) {
                b.func[user].args.iter_mut().filter(|arg| **arg == value).for_each(|arg| *arg = last);
            }
        }
    }
}
