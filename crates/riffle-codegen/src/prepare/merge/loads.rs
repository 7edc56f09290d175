//! A number that is put together from loads of its bytes becomes one load.

use riffle_ir::{Block, Context, Function, Op, Sign, Type, Value};
use smallvec::SmallVec;

use super::{Merger, Slice, as_one_number};

const MAX_LOADS: usize = 8;
/// How far before their sum the loads may be.
const MAX_DISTANCE: usize = 64;

/// Loads, each with its left shift.
type Leaves = SmallVec<[(Value, u32); MAX_LOADS]>;

impl Merger<'_> {
    pub(super) fn merge_loads(&mut self, block: Block) {
        // Going backwards meets the whole of a tree before its parts.
        for position in (0..self.func[block].insts.len()).rev() {
            let (before, root) = (&self.func[block].insts[..position], self.func[block].insts[position]);
            if let Some(leaves) = leaves(self.func, root).filter(|leaves| are_fresh(self.func, self.cx, before, leaves))
                && let Some(merged) = self.wide_load(root, &leaves)
            {
                self.func.replace(root, merged);
            }
        }
    }

    fn wide_load(&mut self, root: Value, leaves: &Leaves) -> Option<Value> {
        let (func, affine) = (&*self.func, &mut self.affine);
        let origin = affine.of(func, func[leaves[0].0].args[0]);
        let slices = leaves.iter().map(|&(load, shift)| {
            let offset = affine.of(func, func[load].args[0]).distance_from(&origin)?;
            Some((load, Slice { offset, bytes: func.ty(load).bytes(), shift }))
        });
        let mut slices: SmallVec<[_; MAX_LOADS]> = slices.collect::<Option<_>>()?;
        slices.sort_unstable_by_key(|(_, slice)| slice.offset);
        let (shift, is_swapped) = as_one_number(slices.iter().map(|&(_, slice)| slice))?;
        let bytes =
            Some(slices.iter().map(|(_, slice)| slice.bytes).sum::<u32>()).filter(|bytes| bytes.is_power_of_two())?;
        let (first, ty) = (func[slices[0].0].clone(), func.ty(root));
        Some(self.insertions.before(self.func, root, |b| {
            let loaded = b.push(first.op, Type::int(8 * bytes), &first.args);
            let ordered = if is_swapped { b.unary(Op::Bswap, loaded) } else { loaded };
            let extended = b.resize(ordered, ty.bits(), Sign::Unsigned);
            if shift == 0 { extended } else { b.binary_int(Op::Shl, extended, shift.into()) }
        }))
    }
}

/// The terms of a tree of `or`s or additions, if each is a shifted and zero-extended load.
fn leaves(func: &Function, root: Value) -> Option<Leaves> {
    let ty = func.ty(root);
    if !matches!(func[root].op, Op::Or | Op::Add) || ty.is_vector() || ty.bits() > 64 {
        return None;
    }
    let (mut leaves, mut pending) = (Leaves::new(), Leaves::from_slice(&[(root, 0)]));
    for _ in 0..4 * MAX_LOADS {
        let Some((value, shift)) = pending.pop() else { return Some(leaves) };
        let inst = &func[value];
        match inst.op {
            Op::Or | Op::Add => pending.extend(inst.args.iter().map(|&arg| (arg, shift))),
            Op::Shl => {
                pending.push((inst.args[0], shift + func.bits(inst.args[1]).filter(|&count| count < 64)? as u32))
            }
            Op::Ext(Sign::Unsigned) => {
                let load = &func[inst.args[0]];
                let is_whole =
                    matches!(load.ty, Type::I8 | Type::I16 | Type::I32) && shift + load.ty.bits() <= ty.bits();
                (is_whole && load.is_plain_access()).then(|| leaves.push((inst.args[0], shift)))?;
            }
            _ => return None,
        }
    }
    None
}

/// Whether the loads are all near the end of `before`, with no write to memory since.
fn are_fresh(func: &Function, cx: &Context, before: &[Value], leaves: &Leaves) -> bool {
    let recent = before.iter().rev().take(MAX_DISTANCE).take_while(|&&value| !func.writes_memory(cx, value));
    leaves.iter().any(|leaf| leaf.1 != leaves[0].1)
        && recent.filter(|&&value| leaves.iter().any(|leaf| leaf.0 == value)).count() == leaves.len()
}
