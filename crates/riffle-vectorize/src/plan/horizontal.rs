//! Trees of one associative operation, whose leaves can be packed and then reduced across lanes.

use riffle_ir::analysis::ranges::limits;
use riffle_ir::{Flags, Function, Inst, NanRule, Op, Reduction, Sign, Type, Value, fold};
use smallvec::{SmallVec, smallvec};

use super::likeness::{NEIGHBOURLY, score};
use super::{DemandId, Need, NodeKind, Planner, are_alike};
use crate::body::{Body, Lanes, Role};

/// A larger tree is cut, and what is left over becomes a leaf.
const MAX_LEAVES: usize = 512;
/// How far a leaf's operands are followed to find the load that places it among the others.
const ANCHOR_DEPTH: usize = 12;

pub(crate) struct Tree {
    pub reduction: Reduction,
    /// The fast-math flags that all its operations have.
    pub flags: Flags,
    pub leaves: Lanes,
}

impl Tree {
    /// The reduction that an instruction may be regrouped as.
    pub fn reduction_of(func: &Function, value: Value) -> Option<Reduction> {
        let inst = &func[value];
        Reduction::of(inst.op).filter(|reduction| !reduction.has_start() || inst.flags.contains(Flags::REASSOC))
    }

    /// The fast-math flags of an operation that still hold once it is regrouped, with identities among its operands.
    pub fn lasting_flags(inst: &Inst) -> Flags {
        // The identity of a minimum or a maximum is a NaN or an infinity.
        let lost =
            if matches!(inst.op, Op::FMin(_) | Op::FMax(_)) { Flags::NNAN | Flags::NINF } else { Flags::empty() };
        inst.flags & (Flags::FAST - lost)
    }

    /// The tree of `reduction` at `root`: just that leaf if it is some other operation.
    pub fn at(body: &Body, root: Value, reduction: Reduction) -> Tree {
        let mut tree = Tree { reduction, flags: Flags::FAST, leaves: Lanes::new() };
        let mut pending: Lanes = smallvec![root];
        while let Some(value) = pending.pop() {
            let is_inner = Tree::reduction_of(&body.func, value) == Some(reduction)
                && (value == root || body.facts[value].uses == 1)
                && !body.is_invariant(value)
                && tree.leaves.len() + pending.len() + 1 < MAX_LEAVES;
            if is_inner {
                tree.flags &= Tree::lasting_flags(&body.func[value]);
                pending.extend(body.func[value].args.iter().rev().copied());
            } else {
                tree.leaves.push(value);
            }
        }
        tree
    }

    /// The leaves by kind, those of each kind in the order of the memory that they come from.
    fn groups(&self, body: &Body) -> SmallVec<[Lanes; 2]> {
        let mut groups: SmallVec<[Lanes; 2]> = SmallVec::new();
        for &leaf in &self.leaves {
            let is_packable = |value| !body.is_invariant(value) && body.role(value) == Role::Computed;
            let fits = |group: &&mut Lanes| is_packable(group[0]) && are_akin(body, group[0], leaf);
            match is_packable(leaf).then(|| groups.iter_mut().find(fits)).flatten() {
                Some(group) => group.push(leaf),
                None => groups.push(smallvec![leaf]),
            }
        }
        groups
            .iter_mut()
            .for_each(|group| group.sort_by_cached_key(|&leaf| (regular_anchor(body, leaf), anchor(body, leaf))));
        groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
        groups
    }
}

/// Alike beneath any casts, or multiples by constants in either spelling.
fn are_akin(body: &Body, mut a: Value, mut b: Value) -> bool {
    while are_alike(body, a, b) && matches!(body.func[a].op, Op::Ext(_) | Op::Freeze) {
        (a, b) = (body.func[a].args[0], body.func[b].args[0]);
    }
    let scales = |value: Value| {
        matches!(body.func[value].op, Op::Mul | Op::Shl) && body.func.bits(body.func[value].args[1]).is_some()
    };
    are_alike(body, a, b) || scales(a) && scales(b)
}

/// The place of the load that a value mostly comes from.
fn anchor(body: &Body, mut value: Value) -> Option<(Value, i64)> {
    for _ in 0..ANCHOR_DEPTH {
        if body.is_load(value) {
            return Some(body.place(value));
        }
        let key = |&arg: &Value| (body.facts[arg].height, body.is_load(arg).then(|| body.place(arg)));
        value = body.func[value].args.iter().copied().max_by_key(key)?;
    }
    None
}

/// For a value that mostly comes from a look-up, the place of a load beside it that runs through memory.
fn regular_anchor(body: &Body, value: Value) -> Option<(Value, i64)> {
    let is_regular = |place: &(Value, i64)| body.is_regular(place.0);
    if anchor(body, value).as_ref().is_none_or(is_regular) {
        return None;
    }
    body.func[body.unextended(value)].args.iter().filter_map(|&arg| anchor(body, arg)).find(is_regular)
}

/// The value that changes nothing in a reduction.
pub(crate) fn identity(func: &mut Function, reduction: Reduction, ty: Type) -> Value {
    let bits = ty.lane_bits();
    let float = |func: &mut Function, value: f64| {
        let double = func.intern(ty.with_lane(Type::F64), riffle_ir::Constant::Bits(value.to_bits().into()));
        if bits == 64 { double } else { fold::fold(func, Op::FpTrunc, ty, &[double]).unwrap_or(double) }
    };
    match reduction {
        Reduction::Add | Reduction::Or | Reduction::Xor => func.int(ty, 0),
        Reduction::Mul => func.int(ty, 1),
        Reduction::And => func.int(ty, -1),
        Reduction::Min(sign) => func.int(ty, limits(bits, sign).1),
        Reduction::Max(sign) => func.int(ty, limits(bits, sign).0),
        Reduction::FAdd => float(func, -0.0),
        Reduction::FMul => float(func, 1.0),
        Reduction::FMin(NanRule::Propagate) => float(func, f64::INFINITY),
        Reduction::FMax(NanRule::Propagate) => float(func, f64::NEG_INFINITY),
        Reduction::FMin(_) | Reduction::FMax(_) => float(func, f64::NAN),
    }
}

impl Planner<'_> {
    /// Demands the terms that a loop adds to a reduction in each iteration, packed by kind.
    pub fn demand_terms(&mut self, terms: Value, reduction: Reduction) -> SmallVec<[DemandId; 2]> {
        let mut groups = if self.strategy.packs() {
            Tree::at(self.body, terms, reduction).groups(self.body)
        } else {
            SmallVec::new()
        };
        if groups.iter().all(|group| group.len() == 1) {
            groups = smallvec![smallvec![terms]];
        }
        groups.into_iter().map(|group| self.demand(group, Need::AnyOrder)).collect()
    }

    /// Makes a node that reduces each lane's own tree, if the leaves pack better along the trees than across them.
    pub(super) fn add_horizontal(&mut self, lanes: &[Value]) -> bool {
        let body = &*self.body;
        if let ([root], false) = (lanes, body.is_loop)
            && let Some((reduction, level)) = balanced_level(body, *root)
        {
            self.add_node(
                NodeKind::Horizontal(reduction, Flags::empty()),
                lanes.into(),
                None,
                [(level, Need::InOrder)].into_iter(),
            );
            return true;
        }
        let (Some(reduction), false) = (Tree::reduction_of(&body.func, lanes[0]), body.func.ty(lanes[0]).is_vector())
        else {
            return false;
        };
        let first = Tree::at(body, lanes[0], reduction);
        if let ([lane], Some(tests)) = (lanes, packed_tests(body, &first)) {
            self.add_node(NodeKind::Bits, smallvec![*lane], None, [(tests, Need::InOrder)].into_iter());
            return true;
        }
        let least = if body.func.ty(lanes[0]).lane_bits() == 64 || body.is_loop || lanes.len() > 1 { 3 } else { 4 };
        if first.leaves.len() < least {
            return false;
        }
        let (mut flags, mut operands) = (first.flags, first.groups(body));
        let widths: SmallVec<[usize; 2]> = operands.iter().map(Lanes::len).collect();
        if widths[0] < least {
            return false;
        }
        for (row, &lane) in lanes.iter().enumerate().skip(1) {
            let tree = Tree::at(body, lane, reduction);
            let groups = tree.groups(body);
            let runs_along = || score(body, operands[0][0], operands[0][1]) > score(body, operands[0][0], groups[0][0]);
            if !groups.iter().map(Lanes::len).eq(widths.iter().copied()) || row == 1 && !runs_along() {
                return false;
            }
            flags &= tree.flags;
            operands.iter_mut().zip(groups).for_each(|(operand, group)| operand.extend(group));
        }
        if lanes.len() == 1 && !body.is_loop {
            operands = operands.into_iter().flat_map(|group| whole_vectors(body, group)).collect();
        }
        let need = |operand: &Lanes| match (lanes.len(), operand.len()) {
            (1, 1) if !self.body.is_loop => Need::Scalar,
            (1, _) => Need::AnyOrder,
            _ => Need::InOrder,
        };
        let operands: Vec<_> = operands.into_iter().map(|operand| (operand.clone(), need(&operand))).collect();
        self.add_node(NodeKind::Horizontal(reduction, flags), lanes.into(), None, operands.into_iter());
        true
    }
}

/// For a balanced tree of floats that may not be regrouped, a level that fills a register with like values.
/// Joining neighbouring lanes then keeps the tree's order.
fn balanced_level(body: &Body, root: Value) -> Option<(Reduction, Lanes)> {
    let (func, inst) = (&body.func, &body.func[root]);
    let reduction = Reduction::of(inst.op)?;
    if !reduction.has_start() || inst.ty != Type::F32 || inst.flags.contains(Flags::REASSOC) {
        return None;
    }
    let operands = |value: Value| if body.is_invariant(value) { None } else { func.matches::<2>(value, inst.op) };
    let [left, right] = operands(root)?;
    let level: Lanes = [operands(left)?, operands(right)?].into_iter().flatten().collect();
    let is_private = |value: Value| body.facts[value].uses == 1 && !body.is_invariant(value);
    let packs = level.windows(2).all(|pair| score(body, pair[0], pair[1]) >= NEIGHBOURLY);
    (packs && level.iter().chain(&[left, right]).all(|&value| is_private(value))).then_some((reduction, level))
}

/// Takes leaves a vector at a time, and the leftovers singly.
fn whole_vectors(body: &Body, group: Lanes) -> Vec<Lanes> {
    let unit = if body.func.ty(group[0]).lane_bits() == 64 { 2 } else { 4 };
    let (whole, leftovers) = group.split_at(group.len() / unit * unit);
    let singles = leftovers.iter().map(|&leaf| smallvec![leaf]);
    Some(Lanes::from_slice(whole)).filter(|whole| !whole.is_empty()).into_iter().chain(singles).collect()
}

/// The tests whose results a tree sets as the bits 0, 1, 2... of a word.
fn packed_tests(body: &Body, tree: &Tree) -> Option<Lanes> {
    let func = &body.func;
    if tree.leaves.len() < 4 || !matches!(tree.reduction, Reduction::Or | Reduction::Add | Reduction::Xor) {
        return None;
    }
    let flag = |value| func.matches(value, Op::Ext(Sign::Unsigned)).filter(|&[test]| func.ty(test) == Type::I1);
    let bit = |&leaf: &Value| match (func[leaf].op, &func[leaf].args[..]) {
        (Op::Shl, &[one_or_zero, count]) => Some((func.bits(count)?, flag(one_or_zero)?[0])),
        (Op::Select, &[test, set, clear]) if func.bits(clear)? == 0 && func.bits(set)?.is_power_of_two() => {
            Some((func.bits(set)?.ilog2().into(), test))
        }
        _ => Some((0, flag(leaf)?[0])),
    };
    let mut bits = tree.leaves.iter().map(bit).collect::<Option<Vec<_>>>()?;
    bits.sort_unstable();
    let fits = bits.len() as u32 <= func.ty(tree.leaves[0]).lane_bits();
    (fits && bits.iter().map(|bit| bit.0).eq(0..bits.len() as u128)).then(|| bits.iter().map(|bit| bit.1).collect())
}
