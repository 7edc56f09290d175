//! Finds where straight-line trees may start, and groups the seeds that share computation.

use riffle_ir::analysis::affine::{Affine, Terms};
use riffle_ir::{Block, Flags, Function, Inst, Op, Type, Value};
use rustc_hash::FxHashMap;

use super::window::Window;
use crate::body::{Lanes, is_packable, is_packable_in_memory};
use crate::plan::{MAX_NODE_LANES, Tree};

/// Longer runs of stores, and larger groups of seeds, are cut.
pub(super) const MAX_SEED_LANES: usize = 64;
/// The phis of a loop cannot be cut, and this many floats fill the registers.
const MAX_CARRIED_LANES: usize = MAX_NODE_LANES;
/// How many operations a reduction needs to be worth a look, and at how many a long one is cut.
const MIN_TREE: u32 = 2;
const MAX_TREE: u32 = 255;
/// How many terms an ordered sum needs, for vectors to save more than taking their lanes costs.
const MIN_CHAIN: usize = 8;
/// How many operations may lie between a store and the load of a column.
const COLUMN_DEPTH: usize = 6;

#[derive(Clone)]
pub(super) enum Seed {
    /// Neighbours in memory, from the lowest address up.
    Stores(Lanes),
    /// The root of a tree of one associative operation.
    Reduction(Value),
    /// The last insert of a chain, and the scalars that the chain puts in the lanes from 0 up.
    Built(Value, Lanes),
    /// A comparison of two like values.
    Compare(Value),
    /// The end of a float sum that must keep its order, and the operands of its terms, which vectors may compute.
    Chain(Value, Vec<Lanes>),
    /// Phis of the loop that the block closes, and the values that they carry round.
    Phis(Lanes, Lanes),
}

impl Seed {
    /// The instructions that the seed replaces.
    pub fn roots(&self) -> &[Value] {
        match self {
            Seed::Stores(roots) | Seed::Phis(_, roots) => roots,
            Seed::Reduction(root) | Seed::Built(root, _) | Seed::Compare(root) | Seed::Chain(root, _) => {
                std::slice::from_ref(root)
            }
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Seed::Stores(_) => "stores",
            Seed::Reduction(_) => "a reduction",
            Seed::Built(..) => "a built vector",
            Seed::Compare(_) => "a comparison",
            Seed::Chain(..) => "the terms of an ordered sum",
            Seed::Phis(..) => "values carried round a loop",
        }
    }
}

/// A test that needs no analysis: every seed takes two stores, or two operations that could be lanes.
pub(super) fn may_exist(func: &Function, block: Block) -> bool {
    let insts = &func[block].insts;
    let count = |test: fn(&Inst) -> bool| insts.iter().filter(|&&value| test(&func[value])).take(2).count();
    let computes = |inst: &Inst| {
        inst.op == Op::InsertElement || inst.op.is_lanewise() && !matches!(inst.op, Op::PtrAdd(_) | Op::ICmp(_))
    };
    insts.len() > 2 && (count(|inst| matches!(inst.op, Op::Store(_))) == 2 || count(computes) == 2)
}

/// Whether a seed is two stores without like computations under them. The back end pairs those as well as a vector would.
pub(super) fn is_idle_pair(window: &Window, seed: &Seed) -> bool {
    let (func, Seed::Stores(stores)) = (&*window.func, seed) else { return false };
    let computes = |&store: &Value| {
        let stored = func.resolve(func[store].args[0]);
        let is_narrow_load = matches!(func[stored].op, Op::Load(_)) && !matches!(func.ty(stored).bits(), 32 | 64);
        window.contains(stored) && (func[stored].op.is_pure() && !func.ty(stored).is_ptr() || is_narrow_load)
    };
    stores.len() == 2 && !stores.iter().all(computes)
}

pub(super) fn find(window: &Window, affine: &mut Affine, horizontal: bool) -> Vec<Seed> {
    let func = &*window.func;
    let mut buckets: FxHashMap<(Terms, Type), usize> = FxHashMap::default();
    let mut stores: Vec<(usize, i64, Value)> = Vec::new();
    let mut seeds = Vec::new();
    let mut tree_sizes: FxHashMap<Value, u32> = FxHashMap::default();
    for &value in &window.insts {
        let inst = &func[value];
        let continues =
            |op: Op| window.uses.only(value).is_some_and(|user| func[user].op == op && window.contains(user));
        if matches!(inst.op, Op::FAdd | Op::FMulAdd)
            && !continues(inst.op)
            && let Some(chain) = chain_ending_in(window, value)
        {
            seeds.push(chain);
            continue;
        }
        match inst.op {
            Op::Store(_) if inst.is_plain_access() && is_narrow(window, func.ty(inst.args[0])) => {
                let (address, count) = (affine.of(func, inst.args[1]), buckets.len());
                stores.push((
                    *buckets.entry((address.terms, func.ty(inst.args[0]))).or_insert(count),
                    address.constant,
                    value,
                ));
            }
            Op::InsertElement if !continues(Op::InsertElement) => {
                seeds.extend(built_lanes(window, value).map(|lanes| Seed::Built(value, lanes)))
            }
            Op::FCmp(_)
                if !inst.ty.is_vector()
                    && func[inst.args[0]].op == func[inst.args[1]].op
                    && func[inst.args[0]].args.len() > 1 =>
            {
                seeds.push(Seed::Compare(value));
            }

            op if horizontal
                && !inst.ty.is_vector()
                && is_packable(inst.ty)
                && (Tree::reduction_of(func, value).is_some() || is_short_circuit(window, value)) =>
            {
                let size = 1 + inst.args.iter().filter_map(|arg| tree_sizes.get(arg)).sum::<u32>();
                if continues(op) && size < MAX_TREE {
                    tree_sizes.insert(value, size);
                } else if size > MIN_TREE || size == MIN_TREE && inst.ty.lane_bits() == 64 && inst.ty.is_float() {
                    seeds.push(Seed::Reduction(value));
                }
            }
            _ => {}
        }
    }
    // Of two stores to one place, the earlier is left out.
    stores.sort_by_key(|&(bucket, offset, store)| (bucket, offset, std::cmp::Reverse(window.position(store))));
    stores.dedup_by_key(|store| (store.0, store.1));
    let follows = |a: &(usize, i64, Value), b: &(usize, i64, Value)| {
        a.0 == b.0 && b.1.wrapping_sub(a.1) == func.ty(func[a.2].args[0]).bytes().into()
    };
    let runs = stores.chunk_by(follows).flat_map(|run| run.chunks(MAX_SEED_LANES)).filter(|run| run.len() > 1);
    seeds.extend(runs.map(|run| Seed::Stores(run.iter().map(|store| store.2).collect())));
    seeds.extend(carried_together(window));
    seeds.sort_by_cached_key(|seed| seed.roots().iter().map(|&root| window.position(root)).max());
    seeds
}

fn chain_ending_in(window: &Window, root: Value) -> Option<Seed> {
    let (func, op) = (&*window.func, window.func[root].op);
    if func.ty(root).is_vector() || func[root].flags.contains(Flags::REASSOC) {
        return None;
    }
    let is_link = |value: Value| func[value].op == op && window.contains(value) && window.uses.only(value).is_some();
    let (mut columns, mut link) = (vec![Lanes::new(); func[root].args.len() - 1], Some(root));
    while let Some(value) = link.take()
        && columns[0].len() < MAX_SEED_LANES
    {
        let args = &func[value].args;
        let earlier = if op == Op::FMulAdd { 2 } else { usize::from(!is_link(args[0]) && is_link(args[1])) };
        let terms = (0..args.len()).filter(|&index| index != earlier);
        columns.iter_mut().zip(terms).for_each(|(column, index)| column.insert(0, args[index]));
        link = is_link(args[earlier]).then_some(args[earlier]);
    }
    let is_computed = |&term: &Value| window.contains(term) && func[term].op.is_lanewise();
    columns.retain(|column| column.len() >= MIN_CHAIN && column.iter().all(is_computed));
    (!columns.is_empty()).then_some(Seed::Chain(root, columns))
}

/// The largest set of phis of one type that carry like values round the loop that this block closes, with any other
/// sets of that size: the channels of a filter have several states each.
fn carried_together(window: &Window) -> Option<Seed> {
    let (func, block, header) = (&*window.func, window.block, window.header?);
    let &[a, b] = &func[header].preds[..] else { return None };
    let ends_in = |block| func.terminator(block).map(|terminator| func[terminator].op);
    let entering = if a == block { b } else { a };
    if func[block].succs.iter().all(|&succ| succ == header)
        || ends_in(block) != Some(Op::Branch)
        || !matches!(ends_in(entering), Some(Op::Jump | Op::Branch))
    {
        return None;
    }
    let counts = |value: Value| func[value].op == Op::Add && func[value].args.iter().any(|&arg| !window.contains(arg));
    let fits = |&(phi, next): &(Value, Value)| {
        let ty = func.ty(phi);
        is_narrow(window, ty)
            && !ty.is_ptr()
            && !ty.is_vector()
            && window.contains(next)
            && func[next].op.is_lanewise()
            && !counts(next)
    };
    let carried: Vec<(Value, Value)> = func
        .phis(header)
        .filter_map(|phi| Some((phi, func.incoming(phi, block)?)))
        .filter(fits)
        .take(MAX_CARRIED_LANES)
        .collect();
    let alike = |&(_, model): &(Value, Value)| {
        carried.iter().filter(move |&&(_, next)| (func[next].op, func.ty(next)) == (func[model].op, func.ty(model)))
    };
    let most = carried.iter().max_by_key(|entry| alike(entry).count())?;
    let usual = (alike(most).count(), func.ty(most.0));
    let shape = |entry: &(Value, Value)| (alike(entry).count(), func.ty(entry.0));
    let mut group: Vec<(Value, Value)> =
        carried.iter().filter(|entry| usual.0 > 1 && shape(entry) == usual).copied().collect();
    group
        .sort_by_cached_key(|entry| (alike(entry).map(|like| window.position(like.1)).min(), window.position(entry.1)));
    group.dedup_by_key(|entry| entry.1);
    let (phis, carried): (Lanes, Lanes) = group.into_iter().unzip();
    (phis.len() > 1).then_some(Seed::Phis(phis, carried))
}

/// Whether several of this type would fit one register.
fn is_narrow(window: &Window, ty: Type) -> bool {
    is_packable_in_memory(ty) && ty.bytes() < window.register_bytes
}

fn is_short_circuit(window: &Window, value: Value) -> bool {
    let func = &*window.func;
    func.matches(value, Op::Select).is_some_and(|[_, then, otherwise]| {
        func.ty(value) == Type::I1 && (func.bits(then) == Some(1) || func.bits(otherwise) == Some(0))
    })
}

fn built_lanes(window: &Window, last: Value) -> Option<Lanes> {
    let func = &*window.func;
    let count = func.ty(last).lanes() as usize;
    let mut lanes = vec![None; Some(count).filter(|count| (2..=MAX_SEED_LANES).contains(count))?];
    let mut link = last;
    for _ in 0..count {
        if !window.contains(link) {
            return None;
        }
        let [vector, scalar, index] = func.matches(link, Op::InsertElement)?;
        lanes.get_mut(func.bits(index)? as usize)?.get_or_insert(scalar);
        link = vector;
    }
    let is_computed = |&lane: &Value| window.contains(lane) && func[lane].op != Op::ExtractElement;
    lanes
        .into_iter()
        .collect::<Option<Lanes>>()
        .filter(|lanes| lanes.iter().filter(|lane| is_computed(lane)).count() > 1)
}

/// For stores whose values come down a column of some rows: the first two rows, and the bytes between them.
fn rows_under(window: &Window, affine: &mut Affine, seed: &Seed) -> Option<(Terms, Terms, i64)> {
    let (func, Seed::Stores(stores)) = (&*window.func, seed) else { return None };
    let load_under = |store: Value| {
        let operands =
            std::iter::successors(Some(store), |&value| func[value].args.first().map(|&arg| func.resolve(arg)));
        operands.take(COLUMN_DEPTH).find(|&value| matches!(func[value].op, Op::Load(_)) && window.contains(value))
    };
    let loads = [load_under(stores[0])?, load_under(stores[1])?];
    let [first, second] = loads.map(|load| affine.of(func, func[load].args[0]));
    let (apart, row) =
        (second.constant.wrapping_sub(first.constant), stores.len() as u64 * u64::from(func.ty(loads[0]).bytes()));
    (stores.len() > 2 && (first.terms != second.terms || apart.unsigned_abs() >= row)).then_some((
        first.terms,
        second.terms,
        apart,
    ))
}

/// Groups the seeds whose trees meet in anything but a load, and the columns of a transpose, so that one plan can serve
/// them.
pub(super) fn cluster(window: &Window, affine: &mut Affine, seeds: Vec<Seed>) -> Vec<Vec<Seed>> {
    let func = &*window.func;
    let mut leaders: Vec<usize> = (0..seeds.len()).collect();
    let mut sizes: Vec<usize> = seeds.iter().map(|seed| seed.roots().len()).collect();
    let leader = |leaders: &[usize], mut seed: usize| {
        while leaders[seed] != seed {
            seed = leaders[seed];
        }
        seed
    };
    // A seed on its own has nothing to share.
    let rivals = if seeds.len() > 1 { &seeds[..] } else { &[] };
    let mut claims: Vec<Option<usize>> = vec![None; if rivals.is_empty() { 0 } else { window.insts.len() }];
    let mut columns = FxHashMap::default();
    for (index, seed) in rivals.iter().enumerate() {
        if let Some(other) = rows_under(window, affine, seed).and_then(|rows| columns.insert(rows, index))
            && let other = leader(&leaders, other)
            && sizes[index] + sizes[other] <= 2 * MAX_SEED_LANES
        {
            leaders[other] = index;
            sizes[index] += sizes[other];
        }
        let mut pending: Lanes = seed.roots().into();
        while let Some(value) = pending.pop() {
            let inst = &func[value];
            if !window.contains(value) || !(inst.op.is_pure() && !inst.ty.is_ptr() || matches!(inst.op, Op::Store(_))) {
                continue;
            }
            let Some(other) = claims[window.position(value)].replace(index) else {
                pending.extend_from_slice(&inst.args);
                continue;
            };
            let (own, other) = (leader(&leaders, index), leader(&leaders, other));
            let is_cut_chain =
                matches!((seed, &seeds[other]), (Seed::Reduction(_), Seed::Reduction(root)) if *root == value);
            if own != other && sizes[own] + sizes[other] <= 2 * MAX_SEED_LANES && !is_cut_chain {
                leaders[other] = own;
                sizes[own] += sizes[other];
            }
        }
    }
    let mut clusters = vec![Vec::new(); seeds.len()];
    for (index, seed) in seeds.into_iter().enumerate() {
        clusters[leader(&leaders, index)].push(seed);
    }
    clusters.retain(|cluster| !cluster.is_empty());
    clusters
}
