//! Bit-width reduction and idiom recognition for vector code. It needs ranges, and asks the target only which operations
//! it has. Before its three sweeps `pyramids` finds reductions and `merge` joins them, and before and after them `shuffles` merges moves of lanes.
//!
//! ```text
//! %x = zext <16 x i8> %a to <16 x i32>    =>    %r = HalvingAdd(Unsigned) %a, %b
//! %y = zext <16 x i8> %b to <16 x i32>
//! %s = lshr (add %x, %y), 1
//! %r = trunc %s to <16 x i8>
//! ```
//!
//! `tidy` goes forwards: it folds, shares equal instructions and records ranges. `demand` goes backwards, and notes
//! how many low bits of each value are read and in which lanes its users will work. The last sweep gives each integer
//! vector a [`Number`]: the narrowest value from which an extension restores those bits. Its rules match the original
//! instructions, which stay untouched until the end, and build on the numbers of their operands. So no rule sees
//! another's output, nothing is visited twice, and a wide user simply extends: `op(ext, ext)` is a long or a wide
//! instruction for the target to select.

mod accumulators;
mod bits;
mod convert;
mod demand;
mod divide;
mod emit;
mod idioms;
mod invariants;
mod merge;
mod narrow;
mod pyramids;
mod reduce;
mod saturate;
mod shifts;
mod shuffles;
mod splats;
mod sums;
mod tables;
#[cfg(test)]
mod tests;
mod tidy;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntitySet, SecondaryMap};
use riffle_ir::analysis::ranges::{Range, Ranges};
use riffle_ir::{Block, Context, CostModel, Flags, Function, Op, Type, Value};

use demand::{Goal, Usage};
use emit::FoldingBuilder;
use narrow::Number;

/// Hash tables start with room for up to this many instructions.
const EXPECTED_VALUES: usize = 200;
/// A function with no more blocks than a vectorizer's candidate has is not searched for scalar ones.
const SCRATCH_BLOCKS: usize = 3;

/// Improves the vector code of a function. It leaves the function compacted, and returns whether it changed.
pub fn combine(func: &mut Function, cx: &Context, model: &dyn CostModel) -> bool {
    let register_bits = model.vector_bits();
    if register_bits == 0 || !func.insts().any(|value| is_vector_code(func, value)) {
        return false;
    }
    let count = |func: &Function| func.layout.iter().map(|&block| func[block].insts.len()).sum::<usize>();
    let size = count(func);
    if pyramids::run(func) | splats::run(func, register_bits) {
        func.remove_dead_code(cx);
    }
    merge::run(func);
    let shuffled = shuffles::run(func, register_bits);
    let mut order = func.reverse_postorder();
    if order.len() > SCRATCH_BLOCKS {
        order.retain(|&block| func[block].insts.iter().any(|&value| is_or_reads_vector_code(func, value)));
    }
    let ranges = tidy::run(func, cx, model, &order);
    let usages = demand::analyze(func, cx, model, &ranges, &order);
    let is_dead = |&value: &Value| usages[value].uses == 0 && func[value].op.is_pure() && is_vector_code(func, value);
    let has_dead_code = order.iter().any(|&block| func[block].insts.iter().any(is_dead));
    let known_values = func.values.len();
    let mut combiner = Combiner {
        narrowed: riffle_ir::table(func.values.len()),
        tabulable: tables::tabulable(func, &order, &ranges, &usages),
        out: FoldingBuilder::new(func),
        cx,
        model,
        ranges,
        usages,
        inexact: EntitySet::new(),
        replacements: Vec::new(),
        reformed_loops: Vec::new(),
    };
    for block in order {
        for value in combiner.out.enter(block) {
            combiner.visit(value);
        }
    }
    let Combiner { replacements, reformed_loops, .. } = combiner;
    replacements.iter().for_each(|&(old, new)| func.replace(old, new));
    if has_dead_code || !replacements.is_empty() || func.values.len() > known_values {
        func.remove_dead_code(cx);
    }
    reformed_loops.into_iter().for_each(|block| accumulators::sink_results(func, block));
    if !replacements.is_empty() {
        shuffles::run(func, register_bits);
    }
    shuffled || !replacements.is_empty() || count(func) != size
}

fn is_vector_code(func: &Function, value: Value) -> bool {
    let inst = &func[value];
    inst.ty.is_vector() || inst.args.first().is_some_and(|&arg| func.ty(arg).is_vector())
}

/// Whether an instruction makes or reads a vector, or reads a scalar that vector code makes.
fn is_or_reads_vector_code(func: &Function, value: Value) -> bool {
    func.ty(value).is_vector() || func[value].any_arg(|arg| is_vector_code(func, arg))
}

/// Whether the lanes are integers of a width that vector registers hold.
fn has_plain_lanes(ty: Type) -> bool {
    ty.is_int() && matches!(ty.lane_bits(), 8 | 16 | 32 | 64)
}

/// The narrowest plain lane of at least `bits`.
fn lane_for(bits: u32) -> u32 {
    bits.next_power_of_two().max(8)
}

struct Combiner<'a> {
    out: FoldingBuilder<'a>,
    cx: &'a Context,
    model: &'a dyn CostModel,
    /// These and `usages` describe the original instructions.
    ranges: Ranges,
    usages: SecondaryMap<Value, Usage>,
    /// The value of each original's `Number`, where that is not the original itself.
    narrowed: SecondaryMap<Value, PackedOption<Value>>,
    tabulable: rustc_hash::FxHashMap<Value, tables::Tabulable>,
    /// The originals that may now differ in the bits that nothing reads.
    inexact: EntitySet<Value>,
    replacements: Vec<(Value, Value)>,
    /// The loops that have gained an accumulator.
    reformed_loops: Vec<Block>,
}

impl Combiner<'_> {
    fn visit(&mut self, value: Value) {
        let usage = self.usages[value];
        let func = &*self.out.func;
        if !func.ty(value).is_int() {
            return self.out.place(value, false);
        }
        let bits = func.ty(value).lane_bits();
        let has_inexact_operand = func[value].args.iter().any(|&arg| self.inexact.contains(arg));
        let is_candidate = usage.uses > 0 && !usage.is_absorbed && is_vector_code(func, value);
        self.out.location = func[value].location;
        let number = if is_candidate { self.rewrite(value, usage.goal) } else { None };
        if (has_inexact_operand || number.is_some()) && usage.goal.bits < bits {
            self.inexact.insert(value);
        }
        if has_inexact_operand {
            self.out.func[value].flags.remove(Flags::POISONING);
        }
        match number {
            Some(number) => {
                let range = self.range(value);
                let least = narrow::bits_needed(&range, usage.goal.bits);
                let narrow = if self.lane(number) < least { self.at(number, lane_for(least)) } else { number.value };
                let wide = self.at(Number { value: narrow, range }, bits);
                self.narrowed[value] = narrow.into();
                self.replacements.push((value, wide));
                self.out.place(value, false);
            }
            None => self.out.place(value, is_candidate),
        }
    }

    /// The number that stands for an instruction; `None` if the instruction is best left as it is.
    fn rewrite(&mut self, value: Value, goal: Goal) -> Option<Number> {
        let inst = &self.out.func[value];
        let (op, operand) = (inst.op, self.out.func.ty(*inst.args.first()?));
        if let Op::ICmp(predicate) = op {
            return has_plain_lanes(operand).then(|| self.compare(value, predicate))?;
        }
        if !has_plain_lanes(inst.ty) {
            return None;
        }
        if let Some(number) = self.narrow_accumulator(value).or_else(|| self.function_as_table(value, goal)) {
            return Some(number);
        }
        let lifted = match op {
            Op::Add | Op::Sub => return self.sum(value, goal),
            Op::Ext(_) | Op::Trunc => return has_plain_lanes(operand).then(|| self.cast(value, goal))?,
            Op::Reduce(reduction) => return self.reduction(value, reduction, goal),
            Op::PairwiseAdd(_) => return self.pairwise_sum(value, goal),
            Op::PartialAdd => return self.partial_sum(value),
            Op::Math(_) | Op::FpToInt(_) => return self.convert_to_words(value, goal),
            Op::Or => self.join_fields(value),
            Op::Shl => self.move_field(value, goal).or_else(|| self.shift_by_invariant(value, goal)),
            Op::Ctpop => self.narrow_count(value, goal),
            Op::Shr(sign) => self
                .lift_shift(value, sign, goal)
                .or_else(|| self.round_by_variable(value, sign, goal))
                .or_else(|| self.shift_by_invariant(value, goal)),
            Op::Select => self.selects_as_table(value, goal),
            Op::Min(_) | Op::Max(_) => self.saturate(value, goal),
            Op::Div(sign) | Op::Rem(sign) => self.divide(value, sign, goal),
            _ => None,
        };
        lifted.or_else(|| self.narrow(value, goal))
    }

    /// The range of an original whose lanes are integers of up to 64 bits.
    fn range(&self, value: Value) -> Range {
        self.ranges.get(self.out.func, self.cx, value).expect("only integers are narrowed")
    }

    /// The operands of an original `op` that nothing else uses.
    fn single<const N: usize>(&self, value: Value, op: Op) -> Option<[Value; N]> {
        if self.usages[value].uses == 1 { self.out.func.matches(value, op) } else { None }
    }

    fn is_native(&self, op: Op, like: Value, bits: u32) -> bool {
        let ty = self.out.func.ty(like).with_int(bits);
        self.model.is_native(op, ty, ty)
    }
}
