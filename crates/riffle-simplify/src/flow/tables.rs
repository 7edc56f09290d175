//! Switch conversion: a switch that only chooses constants becomes a load from a table, or arithmetic if they lie on a
//! line. It adds globals, and so runs on the module.
//!
//! ```text
//! switch (k) { case 0: r = 5; break; case 1: r = 9; break; ... }    =>    if (k < N) r = table[k];
//! ```

use riffle_ir::IntPredicate::Lt;
use riffle_ir::Sign::Unsigned;
use riffle_ir::{
    Align, Block, Builder, Constant, Context, Function, Global, GlobalKind, Linkage, Op, Type, UnnamedAddr, Value,
    build,
};

use rustc_hash::FxHashMap;

use crate::edit::is_dead_end;

const MIN_CASES: usize = 3;
/// A table may have this many entries for each case.
const MAX_SPARSENESS: usize = 3;

/// The constants that a switch gives to the phis of one block.
struct Choices {
    join: Block,
    /// The case of the first entry.
    first: i64,
    columns: Vec<(Value, Vec<Constant>)>,
}

/// Returns whether any switch was replaced.
pub fn run(func: &mut Function, cx: &mut Context) -> bool {
    let mut changed = false;
    for block in func.layout.clone() {
        let Some(switch) = func.terminator(block).filter(|&last| func[last].op == Op::Switch) else { continue };
        if func.signature.attrs.string("no-jump-tables") != Some("true")
            && let Some(choices) = choices(func, block, switch)
        {
            replace(func, cx, block, switch, choices);
            changed = true;
        }
    }
    if changed {
        func.remove_unreachable_blocks();
    }
    changed
}

fn choices(func: &Function, block: Block, switch: Value) -> Option<Choices> {
    let (args, succs) = (&func[switch].args, &func[block].succs);
    if args.len() <= MIN_CASES || func.ty(args[0]).bits() > 64 {
        return None;
    }
    // The block that an edge comes to past an empty one, and from where.
    let arrival = |target: Block| match (&func[target].insts[..], &func[target].succs[..]) {
        (&[jump], &[next]) if func[jump].op == Op::Jump => (next, target),
        _ => (target, block),
    };
    let join = arrival(succs[1]).0;
    let cases: Vec<i64> = args[1..].iter().map(|&case| func.signed(case)).collect::<Option<_>>()?;
    let (first, last) = (*cases.iter().min()?, *cases.iter().max()?);
    let length =
        usize::try_from(last.checked_sub(first)?).ok().filter(|&span| span < MAX_SPARSENESS * cases.len())? + 1;
    if length as u128 > func.ty(args[0]).lane_mask() {
        return None;
    }
    let edges: FxHashMap<Block, usize> = func[join].preds.iter().copied().zip(0..).collect();
    let column = |phi: Value| {
        let chosen = |target: Block| {
            let (_, pred) = Some(arrival(target)).filter(|&(reached, _)| reached == join)?;
            func.constant(func[phi].args[*edges.get(&pred)?])
                .filter(|constant| matches!(constant, Constant::Bits(_)))
                .cloned()
        };
        let has_no_holes = length == cases.len() || is_dead_end(func, succs[0]);
        let mut entries = vec![if has_no_holes { Constant::ZERO } else { chosen(succs[0])? }; length];
        for (&case, &target) in cases.iter().zip(&succs[1..]) {
            entries[(case - first) as usize] = chosen(target)?;
        }
        let ty = func.ty(phi);
        (!ty.is_aggregate() && !ty.is_vector() && ty.bits() <= 64).then_some((phi, entries))
    };
    let columns: Vec<_> = func.phis(join).map(column).collect::<Option<_>>()?;
    (!columns.is_empty()).then_some(Choices { join, first, columns })
}

fn replace(func: &mut Function, cx: &mut Context, block: Block, switch: Value, choices: Choices) {
    let (tested, location, default) = (func[switch].args[0], func[switch].location, func[block].succs[0]);
    let (lookup, needs_test) = (func.add_block(), !is_dead_end(func, default));
    let length = choices.columns[0].1.len();
    let mut b = Builder::new(func, block).located(location);
    let index = b.binary_int(Op::Add, tested, -i128::from(choices.first));
    let is_listed = b.icmp_int(Lt(Unsigned), index, length as i128);
    b.block = lookup;
    for (phi, entries) in choices.columns {
        let ty = b.ty(phi);
        let entry = look_up(&mut b, cx, index, ty, entries);
        b.func[phi].args.push(entry);
    }
    b.jump(choices.join);
    func.keep_only_edge(block, default);
    func.add_edge(block, lookup);
    match func.terminator(block) {
        Some(branch) if needs_test => {
            (func[branch].op, func[branch].args) = (Op::Branch, [is_listed][..].into());
            func[block].succs.reverse();
        }
        _ => func.keep_only_edge(block, lookup),
    }
}

/// The entry at `index`, which must be in range.
pub fn look_up(b: &mut Builder, cx: &mut Context, index: Value, ty: Type, entries: Vec<Constant>) -> Value {
    let bits: Vec<u128> = entries.iter().filter_map(Constant::bits).collect();
    let step = bits[1].wrapping_sub(bits[0]) & ty.lane_mask();
    if ty.is_int() && bits.windows(2).all(|pair| pair[1].wrapping_sub(pair[0]) & ty.lane_mask() == step) {
        let index = b.resize(index, ty.bits(), Unsigned);
        return build!(b, Add(Mul(index, step), { bits[0] }));
    }
    let index = b.resize(index, 64, Unsigned);
    if ty.is_int() && bits.len() as u32 * ty.bits() <= 64 {
        let packed = bits.iter().rev().fold(0, |packed, entry| packed << ty.bits() | entry);
        let lowered = build!(b, Shr[Unsigned](packed, Mul(index, { ty.bits() })));
        return b.resize(lowered, ty.bits(), Unsigned);
    }
    let name = (cx.globals.len()..)
        .map(|number| format!("lookup.table.{number}"))
        .find(|name| cx.symbol(name).is_none())
        .unwrap_or_default();
    let (size, array) = (cx.types.size(ty), cx.types.array(ty, entries.len() as u64));
    let contents = if ty == Type::I8 {
        Constant::Bytes(bits.iter().map(|&byte| byte as u8).collect())
    } else {
        Constant::Elements(entries.into())
    };
    let kind =
        GlobalKind::Variable { ty: array, initializer: Some(contents), constant: true, externally_initialized: false };
    let align = Align::of(size);
    let table = Global {
        linkage: Linkage::Private,
        dso_local: true,
        unnamed_addr: UnnamedAddr::Global,
        align: Some(align),
        ..Global::new(name, kind)
    };
    let start = b.func.intern(Type::PTR, Constant::Address(cx.declare(table), 0));
    let address = b.binary(Op::PtrAdd(size as u32), start, index);
    b.load(ty, address, align)
}
