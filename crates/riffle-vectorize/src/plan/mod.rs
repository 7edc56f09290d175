//! The plan: which values of a body share a vector, and in what order. SLP and loops both use it.
//!
//! Seeds demand lists of lanes. Demands are met from the tallest values down. A list of like operations becomes a
//! node, which demands its operands. A mixed list is made alike if that is cheap, or else broken into fragments;
//! fragments of one height join up again by operation, which is what finds butterflies. A node that holds a value
//! serves every demand made before it, so the nodes read backwards are in an order that can be emitted.
//!
//! The plan describes one iteration. Emission repeats each lane for every iteration of a vector step.

mod conform;
mod horizontal;
mod likeness;
mod order;

use std::collections::BinaryHeap;

use cranelift_entity::SecondaryMap;
pub(crate) use horizontal::{Tree, identity};
use likeness::are_alike;
use riffle_ir::{CostModel, Flags, Op, Reduction, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use crate::body::{Body, Lanes, Role, is_packable};
use crate::emit::is_maskable;

/// A plan is given up when it has this many lanes for each value of the body: it is recomputing too much.
const FUEL_PER_VALUE: usize = 3;
/// The most lanes that fragments join into.
pub(crate) const MAX_NODE_LANES: usize = 128;
/// No target gathers narrower lanes.
const MIN_GATHERED_BITS: u32 = 32;
/// The longest vector of the source that can be a lane.
const MAX_LANE_ELEMENTS: u32 = 64;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Strategy {
    /// Nothing is a vector: the code to beat.
    Scalar,
    /// Every node has one lane, so vectors run across iterations.
    Across,
    /// As `Across`, but a look-up in a table is a gather, and not a load for each lane.
    Gathering,
    /// Like operations of one iteration share a node, and additions are kept apart from subtractions.
    Packed,
    /// As `Packed`, but a subtraction among additions adds the negated operand.
    Alternating,
    /// As `Alternating`, but a butterfly's sum takes its operands the other way round. So `a + b, a - b` becomes
    /// `[b, a] + [a, b] * [1, -1]`, and only one operand is permuted.
    Exchanging,
}

impl Strategy {
    /// The plan for additions among subtractions. Lanes are left in place where moving them between halves is dear.
    pub fn alternating(model: &dyn CostModel) -> Strategy {
        if model.permute_bits() < model.vector_bits() { Strategy::Exchanging } else { Strategy::Alternating }
    }

    fn packs(self) -> bool {
        matches!(self, Strategy::Packed | Strategy::Alternating | Strategy::Exchanging)
    }
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub(crate) enum NodeKind {
    /// The operation of its lanes, on vectors.
    Lanewise,
    /// One lane, computed by a scalar instruction in each iteration.
    Scalar,
    /// Each lane reduces its share of every operand.
    Horizontal(Reduction, Flags),
    /// One lane, whose bits are the lanes of its operand.
    Bits,
    /// One lane, loaded as a vector under a mask or from scattered places. Its operands are its index, if it has one,
    /// and its condition, if it has one.
    Load,
}

pub(crate) type DemandId = usize;

#[derive(Debug)]
pub(crate) struct Node {
    pub kind: NodeKind,
    pub lanes: Lanes,
    pub operands: SmallVec<[DemandId; 3]>,
    /// The demand that this node meets lane for lane, if there is one.
    serves: Option<DemandId>,
}

#[derive(Debug)]
pub(crate) struct Demand {
    pub lanes: Lanes,
    /// The number of nodes that existed when it was made; only later ones can serve it.
    after: usize,
    pub need: Need,
    /// The node that it is an operand of.
    user: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Need {
    InOrder,
    /// As for a reduction.
    AnyOrder,
    /// One value, as a scalar in each iteration.
    Scalar,
}

#[derive(Default, Debug)]
pub(crate) struct Plan {
    /// Operands before their users.
    pub nodes: Vec<Node>,
    pub demands: Vec<Demand>,
    /// The loads with a regular address that some vector needs.
    pub loads: Vec<Value>,
    /// Whether `Strategy::Alternating` would give another plan.
    pub could_alternate: bool,
}

impl Plan {
    /// For each node, whether these values are made from it.
    pub fn feeding(&self, values: &[Value]) -> Vec<bool> {
        let mut needed: FxHashSet<Value> = values.iter().copied().collect();
        let mut feeds = vec![false; self.nodes.len()];
        for (node, feeds) in self.nodes.iter().zip(&mut feeds).rev() {
            *feeds = node.lanes.iter().any(|lane| needed.contains(lane));
            if *feeds {
                needed.extend(node.operands.iter().flat_map(|&operand| &self.demands[operand].lanes));
            }
        }
        feeds
    }

    /// Whether any values of one iteration share a vector.
    pub fn is_packed(&self) -> bool {
        self.nodes
            .iter()
            .any(|node| node.lanes.len() > 1 || matches!(node.kind, NodeKind::Horizontal(..) | NodeKind::Bits))
    }
}

/// Stores to neighbouring places, whose values are the lanes of a demand from `start` on.
pub(crate) struct StoreRun {
    pub stores: Lanes,
    pub demand: DemandId,
    pub start: usize,
}

/// Lanes that still wait for a node.
struct Pending {
    demand: DemandId,
    lanes: Lanes,
    is_fragment: bool,
}

pub(crate) struct Planner<'a> {
    pub body: &'a mut Body,
    strategy: Strategy,
    /// Whether trees of one operation may be reduced horizontally.
    horizontal: bool,
    plan: Plan,
    pending: Vec<Pending>,
    queue: BinaryHeap<(u32, usize, std::cmp::Reverse<usize>)>,
    /// One more than the index of the latest node that holds each value.
    made: SecondaryMap<Value, usize>,
    /// Whether anything but a scalar instruction reads each value.
    wanted_in_vector: SecondaryMap<Value, bool>,
    /// The operands of every subtraction, which an addition of the same two should follow.
    differences: FxHashSet<(Value, Value)>,
    /// What has taken the place of each sum and difference, under `Strategy::Exchanging`.
    exchanged: FxHashMap<Value, Value>,
    fuel: usize,
}

impl<'a> Planner<'a> {
    pub fn new(body: &'a mut Body, strategy: Strategy, horizontal: bool) -> Self {
        let (packs, size) = (strategy.packs(), body.func[body.main].insts.len());
        let insts = body.func[body.main].insts.iter().map(|&value| &body.func[value]);
        let differences = insts.filter(|inst| packs && matches!(inst.op, Op::Sub | Op::FSub));
        Planner {
            differences: differences.map(|inst| (inst.args[0], inst.args[1])).collect(),
            fuel: FUEL_PER_VALUE * body.func.values.len(),
            made: riffle_ir::table(body.func.values.len()),
            wanted_in_vector: riffle_ir::table(body.func.values.len()),
            exchanged: FxHashMap::default(),
            body,
            strategy,
            horizontal: horizontal && packs,
            plan: Plan { nodes: Vec::with_capacity(size), demands: Vec::with_capacity(size), ..Plan::default() },
            pending: Vec::with_capacity(size),
            queue: BinaryHeap::with_capacity(size),
        }
    }

    /// Asks for these values in one vector. The plan may exchange any of them for an equal value.
    pub fn demand(&mut self, lanes: Lanes, need: Need) -> DemandId {
        let id = self.plan.demands.len();
        let after = self.plan.nodes.len();
        for &lane in &lanes {
            let is_new = need != Need::Scalar && !std::mem::replace(&mut self.wanted_in_vector[lane], true);
            if is_new && self.body.is_load(lane) && self.is_leaf(lane) {
                self.plan.loads.push(lane);
            }
        }
        self.plan.demands.push(Demand { lanes: lanes.clone(), after, need, user: after.checked_sub(1) });
        if self.strategy.packs() {
            self.enqueue(id, lanes, false);
        } else {
            lanes.into_iter().for_each(|lane| self.enqueue(id, smallvec![lane], false));
        }
        id
    }

    /// Asks for the values of each run of stores. Short runs of like values, such as the rows of a block, share a demand.
    pub fn demand_stores(&mut self, runs: &[Lanes]) -> Vec<StoreRun> {
        let body = &*self.body;
        let singly: Vec<Lanes> = body.stores.iter().map(|&store| smallvec![store]).collect();
        let (runs, need) =
            if self.strategy == Strategy::Scalar { (&singly[..], Need::Scalar) } else { (runs, Need::InOrder) };
        let stored = |store: Value| body.func[store].args[0];
        let is_short =
            |run: &Lanes| !body.is_loop && run.len() > 1 && run.len() as u32 * body.moved(run[0]).bits() <= 64;
        let shares =
            |a: &Lanes, b: &Lanes| is_short(a) && a.len() == b.len() && are_alike(body, stored(a[0]), stored(b[0]));
        let groups: Vec<(&[Lanes], Lanes)> = runs
            .chunk_by(shares)
            .map(|group| (group, group.iter().flatten().map(|&store| stored(store)).collect()))
            .collect();
        let mut planned = Vec::new();
        for (group, values) in groups {
            let demand = self.demand(values, need);
            for (index, run) in group.iter().enumerate() {
                self.demand(smallvec![self.body.place(run[0]).0], Need::Scalar);
                planned.push(StoreRun { stores: run.clone(), demand, start: index * run.len() });
            }
        }
        planned
    }

    /// Whether emission makes a value without a node.
    fn is_leaf(&self, value: Value) -> bool {
        match self.body.func[value].op {
            _ if self.body.is_invariant(value) => true,
            _ if self.is_derived(value) => false,
            Op::Phi => true,
            Op::Load(_) => {
                self.body.is_regular(self.body.place(value).0)
                    && self.body.condition(value).is_none()
                    && self.body.role(value) != Role::Serial
            }
            _ => false,
        }
    }

    /// Whether a value is made from other iterations' lanes, and not as the source makes it.
    fn is_derived(&self, value: Value) -> bool {
        self.strategy != Strategy::Scalar && self.body.facts[value].source.is_some()
    }

    /// Demands are met from the highest rank down. Scalar code keeps the order of the source.
    fn rank(&self, value: Value) -> u32 {
        if self.strategy == Strategy::Scalar { value.as_u32() } else { self.body.facts[value].height }
    }

    fn enqueue(&mut self, demand: DemandId, lanes: Lanes, is_fragment: bool) {
        if let Some(rank) = lanes.iter().filter(|&&lane| !self.is_leaf(lane)).map(|&lane| self.rank(lane)).max() {
            self.queue.push((rank, lanes.len(), std::cmp::Reverse(self.pending.len())));
            self.pending.push(Pending { demand, lanes, is_fragment });
        }
    }

    pub fn finish(mut self) -> Option<Plan> {
        while let Some(&(rank, ..)) = self.queue.peek() {
            let mut fragments = Vec::new();
            let mut singles = Vec::new();
            while let Some(&(_, _, std::cmp::Reverse(index))) = self.queue.peek().filter(|entry| entry.0 >= rank) {
                self.queue.pop();
                let Pending { demand, ref mut lanes, is_fragment } = self.pending[index];
                let lanes = std::mem::take(lanes);
                self.meet(Pending { demand, lanes, is_fragment }, rank, &mut fragments, &mut singles);
            }
            self.join_fragments(fragments);
            for (demand, value) in singles {
                if self.waits(demand, value) {
                    self.add_single(value);
                }
            }
            if self.fuel == 0 {
                return None;
            }
        }
        if self.strategy.packs() {
            order::choose(self.body, &mut self.plan);
        }
        self.plan.nodes.reverse();
        Some(self.plan)
    }

    fn waits(&self, demand: DemandId, value: Value) -> bool {
        self.made[value] <= self.plan.demands[demand].after
    }

    fn meet(
        &mut self,
        pending: Pending,
        rank: u32,
        fragments: &mut Vec<(DemandId, Value)>,
        singles: &mut Vec<(DemandId, Value)>,
    ) {
        let Pending { demand, mut lanes, is_fragment } = pending;
        self.take_exchanged(demand, &mut lanes);
        lanes.retain(|&mut lane| self.waits(demand, lane));
        dedup(&mut lanes);
        if lanes.len() > 1 && !is_fragment {
            self.conform(demand, &mut lanes);
        }
        lanes.retain(|&mut lane| !self.is_leaf(lane));
        match lanes[..] {
            [] => return,
            [single] if !is_fragment && self.rank(single) >= rank => return singles.push((demand, single)),
            [first, _, ..] if !is_fragment && self.can_share_node(first, &lanes) => {
                let serves = (lanes == self.plan.demands[demand].lanes).then_some(demand);
                return self.add_pack(lanes, serves);
            }
            _ => {}
        }
        let is_fragment = is_fragment || lanes.len() > 1;
        fragments.extend(lanes.iter().filter(|&&lane| self.rank(lane) >= rank).map(|&lane| (demand, lane)));
        lanes.retain(|&mut lane| self.rank(lane) < rank);
        self.enqueue(demand, lanes, is_fragment);
    }

    fn can_share_node(&self, first: Value, lanes: &[Value]) -> bool {
        let feeds_another = |lane: Value| self.body.func[lane].args.iter().any(|arg| lanes.contains(arg));
        self.can_pack(first)
            && lanes[1..].iter().all(|&lane| are_alike(self.body, first, lane) && self.can_pack(lane))
            && !lanes.iter().any(|&lane| feeds_another(lane))
    }

    fn can_pack(&self, value: Value) -> bool {
        self.body.role(value) == Role::Computed && self.can_widen(value)
    }

    fn join_fragments(&mut self, mut fragments: Vec<(DemandId, Value)>) {
        loop {
            fragments.retain(|&(demand, value)| self.waits(demand, value));
            let Some(&(_, first)) = fragments.first() else { return };
            let alike = fragments
                .iter()
                .map(|entry| entry.1)
                .filter(|&value| are_alike(self.body, first, value) && self.can_pack(value));
            let mut lanes: Lanes = alike.take(MAX_NODE_LANES).collect();
            dedup(&mut lanes);
            if lanes.len() > 1 && self.can_pack(first) { self.add_pack(lanes, None) } else { self.add_single(first) }
        }
    }

    /// Whether one vector instruction can do this operation for several lanes or iterations.
    fn can_widen(&self, value: Value) -> bool {
        let (func, inst) = (&self.body.func, &self.body.func[value]);
        // Extracted elements stay where they are, so outside a loop their vector is never repeated.
        let is_in_place = inst.op == Op::ExtractElement && !self.body.is_loop;
        let longest = if is_in_place { MAX_NODE_LANES as u32 } else { MAX_LANE_ELEMENTS };
        let has_lanes = |ty| is_packable(ty) && !ty.is_ptr() && ty.lanes() <= longest;
        let same_shape = inst.args.iter().all(|&arg| func.ty(arg).lanes() == inst.ty.lanes());
        let constant_index = inst
            .args
            .last()
            .is_some_and(|&index| func.bits(index).is_some_and(|lane| lane < func.ty(inst.args[0]).lanes().into()));
        has_lanes(inst.ty)
            && inst.args.iter().all(|&arg| has_lanes(func.ty(arg)))
            && match inst.op {
                Op::Bitcast | Op::Shuffle(_) => true,
                Op::ExtractElement | Op::InsertElement => constant_index,
                Op::Math(riffle_ir::MathFn::Lrint | riffle_ir::MathFn::Lround) => true,
                Op::Math(_) | Op::FRem => false,
                // Targets convert these one by one, and so do best to load them one by one.
                Op::IntToFp(_) if inst.ty == riffle_ir::Type::F32 && func.ty(inst.args[0]).bits() == 64 => {
                    !self.body.is_load(inst.args[0])
                }
                op => op.is_lanewise() && same_shape,
            }
    }

    fn add_pack(&mut self, lanes: Lanes, serves: Option<DemandId>) {
        if self.horizontal && self.add_horizontal(&lanes) {
            return;
        }
        let operands = self.match_operands(&lanes);
        self.add_node(NodeKind::Lanewise, lanes, serves, operands.into_iter().map(|lanes| (lanes, Need::InOrder)));
    }

    /// Makes a node for a load that is no leaf, if it must or should be one instruction on vectors.
    fn add_vector_load(&mut self, load: Value) -> bool {
        let body = &*self.body;
        let (index, condition) = (body.look_up(load).map(|address| address.args[1]), body.condition(load));
        let is_gathered = self.strategy == Strategy::Gathering
            && index.is_some()
            && self.wanted_in_vector[load]
            && body.func.ty(load).bits() >= MIN_GATHERED_BITS
            && body.shared_element(load).is_none()
            || body.tables.contains_key(&load) && self.wanted_in_vector[load];
        let is_masked = condition.is_some() && is_maskable(body, load);
        if self.strategy == Strategy::Scalar || body.role(load) != Role::Computed || !is_masked && !is_gathered {
            return false;
        }
        let operands = index.into_iter().chain(condition).map(|operand| (smallvec![operand], Need::InOrder));
        self.add_node(NodeKind::Load, smallvec![load], None, operands);
        true
    }

    fn add_single(&mut self, value: Value) {
        if self.is_derived(value) {
            let source = (Lanes::from_slice(self.body.operands(value)), Need::InOrder);
            return self.add_node(NodeKind::Lanewise, smallvec![value], None, [source].into_iter());
        }
        if self.body.is_load(value) && self.add_vector_load(value) {
            return;
        }
        let inst = &self.body.func[value];
        let only_addresses = matches!(inst.op, Op::Ext(_) | Op::Trunc) && !self.wanted_in_vector[value];
        let is_vector = self.strategy != Strategy::Scalar && !only_addresses && self.can_pack(value);
        let operands = inst.args.clone();
        if is_vector && self.horizontal && self.add_horizontal(&[value]) {
            return;
        }
        // Beside a recurrence, the work that is free of it still goes in vectors.
        let (kind, need) = if is_vector && self.body.is_loop {
            (NodeKind::Lanewise, Need::InOrder)
        } else {
            (NodeKind::Scalar, Need::Scalar)
        };
        self.add_node(kind, smallvec![value], None, operands.into_iter().map(|operand| (smallvec![operand], need)));
    }

    fn add_node(
        &mut self,
        kind: NodeKind,
        lanes: Lanes,
        serves: Option<DemandId>,
        operands: impl Iterator<Item = (Lanes, Need)>,
    ) {
        let index = self.plan.nodes.len();
        self.fuel = self.fuel.saturating_sub(lanes.len());
        lanes.iter().for_each(|&lane| self.made[lane] = index + 1);
        self.plan.nodes.push(Node { kind, lanes, operands: SmallVec::new(), serves });
        self.plan.nodes[index].operands = operands.map(|(lanes, need)| self.demand(lanes, need)).collect();
    }
}

/// Keeps the first of each value.
pub(crate) fn dedup(lanes: &mut Lanes) {
    let mut kept = 0;
    for index in 0..lanes.len() {
        if !lanes[..kept].contains(&lanes[index]) {
            lanes[kept] = lanes[index];
            kept += 1;
        }
    }
    lanes.truncate(kept);
}
