//! Interleaved access: turns wide loads and stores with their shuffles into `ld2`-`ld4` and `st2`-`st4`.
//!
//! A group is records of 2, 3, 4, 6 or 8 fields. One of 6 or 8 is accessed as twice as many records of
//! half the fields, and one permute for each register finishes the job. The instruction
//! is weighed against plain accesses and permutes by the core's figures. Volatile and atomic accesses
//! are left alone, and no access grows.
//!
//! ```text
//! %v = load <32 x i8>, %p
//! %even = shuffle %v, <0, 2, ..>    =>    %even, %odd = ld2 %p
//! %odd  = shuffle %v, <1, 3, ..>
//! ```

mod extends;
mod loads;
mod lookups;
mod stores;

use std::cell::OnceCell;
use std::sync::Arc;

use riffle_ir::analysis::{Loops, Uses};
use riffle_ir::{
    Attr, Block, Builder, CallSite, Callee, Context, Function, Inst, Kind, MemoryEffects, Op, Signature, Type, Value,
    mask,
};

use crate::Target;
use crate::shuffle::{PERMUTE, Price, Prices};

const FIELD_COUNTS: [usize; 5] = [2, 3, 4, 6, 8];
/// The most fields that one `ldN` or `stN` has.
const MOST_FIELDS: usize = 4;

/// Returns whether the function changed. Fields that nothing uses are left for the caller to remove.
pub fn run(func: &mut Function, cx: &Context, target: &Target) -> bool {
    let rearranges = |value| func.shuffle(value).is_some_and(|(.., mask)| mask.iter().any(|&read| read > 0));
    if !func.insts().any(|value| rearranges(value) || lookups::lookup(func, value).is_some()) {
        return false;
    }
    func.remove_unreachable_blocks();
    let mut pass = Pass { cx, target, uses: Uses::new(func), loops: OnceCell::new() };
    let extended = pass.fold_extends(func);
    if extended {
        func.remove_dead_code(cx);
        pass.uses = Uses::new(func);
    }
    let mut changed = extended;
    for _ in 0..ROUNDS {
        let known = func.values.len();
        changed |= pass.split_accesses(func);
        let picks_from_load = |inst: &Inst| {
            matches!(inst.op, Op::Shuffle(_))
                && matches!(func[inst.args[0]].op, Op::Load(_))
                && func.ty(inst.args[0]).lanes() > inst.ty.lanes()
        };
        if !func.values.values().skip(known).any(picks_from_load) {
            break;
        }
        func.remove_dead_code(cx);
        pass.uses = Uses::new(func);
    }
    changed
}

/// Records that `ldN` or `stN` can move.
#[derive(Clone, Copy, PartialEq)]
struct Group {
    fields: usize,
    records: usize,
}

impl Group {
    fn new(fields: usize, records: usize, lane: Type) -> Option<Group> {
        let bits = lane.lane_bits() as usize;
        let is_legal =
            matches!(bits, 8 | 16 | 32 | 64) && (bits < 64 || fields <= MOST_FIELDS) && FIELD_COUNTS.contains(&fields);
        let group = Group { fields, records };
        let unit = if bits == 64 { 128 } else { 64 };
        (is_legal && records > 1 && (group.direct().records * bits).is_multiple_of(unit)).then_some(group)
    }

    /// The same memory as the instructions see it.
    fn direct(self) -> Group {
        if self.fields > MOST_FIELDS { Group { fields: self.fields / 2, records: 2 * self.records } } else { self }
    }

    /// What its instructions cost beyond plain accesses, given that figure for two to four whole registers.
    fn surcharge(self, each: [Price; 3], lane: Type) -> Price {
        self.chunks(lane).map(|(_, ty)| each[self.direct().fields - 2] * ty.bits() / 128).sum()
    }

    /// The first record and the field type of each instruction.
    fn chunks(self, lane: Type) -> impl Iterator<Item = (usize, Type)> {
        let (records, per_register) = (self.direct().records, register_lanes(lane));
        (0..records)
            .step_by(per_register)
            .map(move |first| (first, lane.vector(per_register.min(records - first) as u32)))
    }
}

fn register_lanes(ty: Type) -> usize {
    (128 / ty.lane_bits().next_power_of_two()).max(1) as usize
}

struct Pass<'a> {
    cx: &'a Context,
    target: &'a Target,
    uses: Uses,
    loops: OnceCell<Arc<Loops>>,
}

/// A field that goes straight from a load to a store becomes a pick from that load only once the store is split.
const ROUNDS: usize = 2;

impl Pass<'_> {
    fn split_accesses(&self, func: &mut Function) -> bool {
        let (mut loads, mut changed) = (self.plan_loads(func), false);
        for block in func.reverse_postorder() {
            if !func[block].insts.iter().any(|&value| func.touches_vectors(value)) {
                continue;
            }
            for value in func.take_insts(block) {
                let location = func[value].location;
                let builder = &mut Builder::new(func, block).located(location);
                changed |= loads.rewrite(self, builder, value)
                    || self.rewrite_store(builder, value).or_else(|| lookups::rewrite(builder, value)).is_some();
                func[block].insts.push(value);
            }
        }
        if changed {
            loads.remove(self, func);
            func.compact();
        }
        changed
    }

    fn in_loop(&self, func: &Function, block: Block) -> bool {
        func.layout.len() > 1 && self.loops.get_or_init(|| func.loops()).depth(block) > 0
    }

    fn prices(&self) -> &Prices {
        Prices::of(self.target.cpu, true)
    }

    /// Calls `ldN` or `stN`, as `access` is a load or a store, on the chunk that starts at record `first`.
    fn access(
        &self,
        builder: &mut Builder,
        access: Value,
        fields: usize,
        (first, ty): (usize, Type),
        stored: &[Value],
    ) -> Value {
        let (verb, result, memory) = match stored {
            [] => ("ld", self.cx.types.tuple(&vec![ty; fields]), MemoryEffects::READ_ARGS),
            _ => ("st", Type::VOID, MemoryEffects::WRITE_ARGS),
        };
        let base = builder.func[access].args[usize::from(!stored.is_empty())];
        let args = [stored, &[builder.offset(base, (first * fields) as i64 * i64::from(ty.lane().bytes()))]].concat();
        call_intrinsic(builder, &format!("{verb}{fields}"), ty, result, &args, memory)
    }
}

/// Calls the form of a NEON intrinsic that is for vectors of type `ty`.
fn call_intrinsic(
    builder: &mut Builder,
    stem: &str,
    ty: Type,
    result: Type,
    args: &[Value],
    memory: MemoryEffects,
) -> Value {
    let (letters, bits) = match ty.kind() {
        Kind::Ptr => ("p", 0),
        Kind::BFloat => ("bf", 16),
        _ => (if ty.is_float() { "f" } else { "i" }, ty.lane_bits()),
    };
    let name = format!("llvm.aarch64.neon.{stem}.v{}{letters}{bits}.p0", ty.lanes());
    let mut signature = Signature::new(result, args.iter().map(|&arg| builder.ty(arg)));
    let attrs = signature.attrs.make_mut();
    (attrs.flags, attrs.memory) = (Attr::NOUNWIND | Attr::WILLRETURN, memory);
    let call = builder.func.add_call(Arc::new(CallSite { callee: Callee::Intrinsic(name.into()), signature }));
    builder.push(Op::Foreign(call), result, args)
}

/// Roughly the price of a shuffle in registers.
fn permute_price(mask: &[i32], source: Type) -> Price {
    mask::permutes(mask, source.lanes() as usize, register_lanes(source)) as Price * PERMUTE
}
