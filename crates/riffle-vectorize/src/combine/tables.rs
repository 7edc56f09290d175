//! Tables that were spelled without memory: any long enough function of one small number, and a chain of selects
//! between constants. Each becomes a look-up.
//!
//! ```text
//! x == 1 ? 7 : x == 2 ? 9 : x == 4 ? 5 : 0    =>    lookup <7, 9, 0, 5, 0>, umin(x - 1, 4)
//! ```

use cranelift_entity::SecondaryMap;
use riffle_ir::IntPredicate::{Eq, Ne};
use riffle_ir::Op::*;
use riffle_ir::Sign::Unsigned;
use riffle_ir::analysis::ranges::Ranges;
use riffle_ir::{Block, Constant, Function, Type, Value, find, fold};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::demand::Usage;
use super::narrow::bits_needed;
use super::{Combiner, Goal, Number, has_plain_lanes, lane_for};
use crate::emit::tables::ROW_BYTES;

/// Two rows are looked up in for less than the comparisons and selects of this many cases.
const MIN_CASES: usize = 3;
/// The longest table, of four rows.
const MAX_BYTES: u32 = 64;

/// The most operations that are evaluated for one entry.
const MAX_STEPS: u32 = 64;
/// About how many instructions a look-up takes for each row, on the target where it takes most.
const ROW_WORK: u32 = 2;

/// A value that is made from constants and one `source`, which is small enough to index a table.
#[derive(Clone, Copy)]
pub(super) struct Tabulable {
    source: Value,
    /// The operations that only it needs, and all that evaluating it visits.
    work: u32,
    steps: u32,
    /// Whether its one user is a function of the same source.
    is_continued: bool,
}

/// Finds them, in code that chooses between constants or divides by them. Other arithmetic is seldom long enough.
pub(super) fn tabulable(
    func: &Function,
    order: &[Block],
    ranges: &Ranges,
    usages: &SecondaryMap<Value, Usage>,
) -> FxHashMap<Value, Tabulable> {
    let mut found = FxHashMap::<Value, Tabulable>::default();
    let values = || order.iter().flat_map(|&block| func[block].insts.iter().copied());
    let is_costly =
        |value: Value| matches!(func[value].op, Select | Div(_) | Rem(_)) && func.bits(func[value].args[1]).is_some();
    if !values().any(is_costly) {
        return found;
    }
    for value in values().filter(|&value| func.ty(value).is_vector() && func.ty(value).is_int()) {
        let inst = &func[value];
        let part = |&arg: &Value| {
            let is_small =
                || ranges.recorded(arg).is_some_and(|range| (2..MAX_BYTES.into()).contains(&range.max(Unsigned)));
            let alone = Tabulable { source: arg, work: 0, steps: 0, is_continued: false };
            let part = found.get(&arg).copied().or_else(|| is_small().then_some(alone))?;
            Some(if usages[arg].uses == 1 { part } else { Tabulable { work: 0, ..part } })
        };
        let variables = || inst.args.iter().filter(|&&arg| func.bits(arg).is_none());
        let Some(parts) = variables().map(part).collect::<Option<SmallVec<[_; 3]>>>() else { continue };
        let Some(&Tabulable { source, .. }) = parts.first() else { continue };
        let steps = 1 + parts.iter().map(|part| part.steps).sum::<u32>();
        if !inst.op.is_lanewise()
            || inst.op == Freeze
            || steps > MAX_STEPS
            || parts.iter().any(|part| part.source != source)
        {
            continue;
        }
        let own = match inst.op {
            Ext(_) | Trunc => 0,
            // A long multiply of each half, and a shift.
            Div(_) | Rem(_) => 4,
            _ => 1,
        };
        let work = own + parts.iter().map(|part| part.work).sum::<u32>();
        // A table of bytes may have to end before a user that needs more.
        let is_byte = ranges.recorded(value).is_some_and(|range| bits_needed(&range, usages[value].goal.bits) <= 8);
        for arg in variables().filter(|&&arg| is_byte && usages[arg].uses == 1) {
            found.entry(*arg).and_modify(|part| part.is_continued = true);
        }
        found.insert(value, Tabulable { source, work, steps, is_continued: false });
    }
    found
}

/// One lane of a value, where that of `source` is `entry`.
fn evaluate(func: &Function, value: Value, source: Value, entry: u128) -> Option<Constant> {
    if let Some(bits) = if value == source { Some(entry) } else { func.bits(value) } {
        return Some(Constant::Bits(bits));
    }
    let inst = &func[value];
    let args: SmallVec<[_; 3]> =
        inst.args.iter().map(|&arg| evaluate(func, arg, source, entry)).collect::<Option<_>>()?;
    fold::lane(inst.op, inst.ty.lane(), func.ty(inst.args[0]).lane(), &args)
}

impl Combiner<'_> {
    pub(super) fn function_as_table(&mut self, original: Value, goal: Goal) -> Option<Number> {
        let Tabulable { source, work, is_continued: false, .. } = *self.tabulable.get(&original)? else { return None };
        let (x, func) = (self.number(source), &*self.out.func);
        let entries = x.range.max(Unsigned) as u32 + 1;
        // Each further register of wider lanes takes an instruction to narrow or to extend.
        let resizing = (self.lane(x) / 8).saturating_sub(1) + (goal.lane / 8).saturating_sub(1);
        let pays = work > ROW_WORK * entries.div_ceil(ROW_BYTES) + resizing;
        if !pays || bits_needed(&self.range(original), goal.bits) > 8 || !self.has_table(original, entries, 8) {
            return None;
        }
        let entry = |entry: u32| Some(evaluate(func, original, source, entry.into())?.bits().unwrap_or(0) as i128);
        let (table, indices) = ((0..entries).map(entry).collect::<Option<Vec<_>>>()?, self.at(x, 8));
        Some(self.look_up(original, indices, &table))
    }

    /// A chain of selects that each compare one value with a constant, and give a constant.
    pub(super) fn selects_as_table(&mut self, original: Value, goal: Goal) -> Option<Number> {
        let func = &*self.out.func;
        let link = |select: Value| {
            find!(func, select, Select(ICmp[Eq](x, #case), #entry, rest) => (x, case, entry, rest))
                .or_else(|| find!(func, select, Select(ICmp[Ne](x, #case), rest, #entry) => (x, case, entry, rest)))
        };
        let (tested, mut rest, mut cases) = (link(original)?.0, original, Vec::new());
        while let Some((x, case, entry, further)) = link(rest) {
            if x != tested || cases.len() == MAX_BYTES as usize || rest != original && self.usages[rest].uses > 1 {
                return None;
            }
            cases.push((case, entry));
            rest = further;
        }
        let (default, ty) = (func.bits(rest)?, func.ty(tested));
        if cases.len() < MIN_CASES || !ty.is_vector() || !has_plain_lanes(ty) {
            return None;
        }
        let (x, bits) = (self.number(tested), lane_for(bits_needed(&self.range(original), goal.bits)));
        let (least, most) = (cases.iter().map(|case| case.0).min()?, cases.iter().map(|case| case.0).max()?);
        // All other values share one entry after the cases.
        let (first, last, lane) = (least, most + 1, lane_for(bits_needed(&x.range, u32::MAX)));
        let can_occur = cases.iter().all(|case| x.range.contains(case.0 as u64));
        if !can_occur || last - first >= MAX_BYTES.into() || !self.has_table(original, (last - first) as u32 + 1, bits)
        {
            return None;
        }
        let indices = self.at(x, lane);
        let indices = self.out.binary_int(Sub, indices, first as i128);
        let indices = self.out.binary_int(Min(Unsigned), indices, (last - first) as i128);
        let indices = self.out.resize(indices, bits, Unsigned);
        let entry = |case: u128| cases.iter().find(|own| own.0 == case).map_or(default, |own| own.1) as i128;
        Some(self.look_up(original, indices, &(first..=last).map(entry).collect::<Vec<_>>()))
    }

    pub(super) fn has_table(&self, like: Value, entries: u32, bits: u32) -> bool {
        entries * bits / 8 <= MAX_BYTES && self.is_native(LookUp, like, 8)
    }

    pub(super) fn look_up(&mut self, original: Value, indices: Value, entries: &[i128]) -> Number {
        let ty: Type = self.out.func.ty(indices);
        let count = entries.len().next_multiple_of((ROW_BYTES * 8 / ty.lane_bits()) as usize);
        let lanes = (0..count).map(|at| Constant::int(ty.lane(), entries[at.min(entries.len() - 1)]));
        let table = self.out.func.intern(ty.vector(count as u32), Constant::vector(lanes.collect()));
        Number { value: self.out.emit(LookUp, ty, &[table, indices]), range: self.range(original) }
    }
}
