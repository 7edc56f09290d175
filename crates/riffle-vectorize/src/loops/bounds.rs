//! Cheap facts about a loop's plans, by which `choose` avoids pricing most candidates.

use cranelift_entity::EntitySet;
use riffle_ir::{Op, Value};

use super::flatten::Flat;
use super::step::LoopPlan;
use crate::body::{Lanes, Role};
use crate::emit::store_runs;
use crate::plan::{Node, NodeKind};

/// The most registers that one step takes from one base.
const MAX_STEP_REGISTERS: u32 = 16;
/// The size of the lanes that fill a step's registers if it accesses nothing that moves.
const USUAL_LANE_BYTES: u32 = 4;
/// An access that moves further than this many times its size in an iteration shares no register with the next.
const MAX_DENSE_STRIDE: u64 = 8;
/// The operations that a branch which the data decides is worth.
const BRANCH_WORK: usize = 3;
/// The fewest iterations that pay for the tests of a mask.
const MASKED_WIDTH: u32 = 8;

/// Whether a plan does more in vectors than it moves, lane by lane, into and out of them.
pub(super) fn has_vector_work(flat: &Flat, plan: &LoopPlan, spares_branch: bool) -> bool {
    let body = &flat.body;
    let (nodes, loads) = (&plan.plan.nodes, &plan.plan.loads);
    let (mut in_vectors, mut work, mut moves) = (EntitySet::new(), 0, 0);
    let is_vector = |node: &Node| node.kind != NodeKind::Scalar || body.shared_element(node.lanes[0]).is_some();
    for node in nodes.iter().filter(|node| is_vector(node)) {
        node.lanes.iter().for_each(|&lane| _ = in_vectors.insert(lane));
        work += if matches!(body.func[node.lanes[0]].op, Op::Ext(_) | Op::Trunc) { 0 } else { node.lanes.len() };
    }
    let is_scalar = |value: Value| !body.is_regular(value) && !in_vectors.contains(value) && !loads.contains(&value);
    for node in nodes {
        let operands = node.operands.iter().flat_map(|&operand| &plan.plan.demands[operand].lanes);
        let crosses =
            |&&lane: &&Value| if node.kind == NodeKind::Scalar { in_vectors.contains(lane) } else { is_scalar(lane) };
        moves += operands.filter(crosses).count();
    }
    let stride = |access: Value| {
        body.step(body.place(access).0).map(|step| step.unsigned_abs() / u64::from(body.moved(access).bytes()))
    };
    let is_packed = plan.plan.is_packed();
    for &load in loads {
        work += usize::from(is_packed || stride(load).is_some_and(|stride| stride <= MAX_DENSE_STRIDE));
        // The fields of a record are loaded together, however far apart the records are.
        let is_alone = || loads.iter().all(|&other| other == load || body.place(other).0 != body.place(load).0);
        moves += usize::from(!is_packed && stride(load).is_none() && is_alone());
    }
    for run in &plan.stores {
        let values = plan.plan.demands[run.demand].lanes.iter().filter(|&&value| !is_scalar(value)).count();
        let is_wide = run.stores.len() > 1 || stride(run.stores[0]) == Some(1);
        work += if is_wide { values } else { 0 };
        // What is only copied to a place of its own never enters a vector.
        let is_copy = plan.plan.demands[run.demand].lanes.iter().all(|value| loads.contains(value));
        moves += if is_wide || stride(run.stores[0]).is_some() && !is_copy { 0 } else { values };
    }
    work += plan.terms.iter().flatten().filter(|&&terms| !is_scalar(plan.plan.demands[terms].lanes[0])).count();
    work + plan.selections + if spares_branch { BRANCH_WORK } else { 0 } > moves
}

/// The number of arrays that the loop walks through.
pub(super) fn moving_bases(flat: &Flat) -> usize {
    let mut bases: Lanes = flat.touches.iter().map(|touch| touch.base).collect();
    bases.retain(|&mut base| flat.body.role(base) == Role::Induction);
    bases.sort_unstable();
    bases.dedup();
    bases.len()
}

/// The most fields that one iteration accesses in one record.
pub(super) fn widest_record(flat: &Flat) -> usize {
    let stored = store_runs(&flat.body).iter().map(|run| run.len()).max().unwrap_or(0);
    let fields = |base| {
        let loads = flat.touches.iter().filter(|touch| touch.base == base && !touch.is_store);
        let record = flat.body.step(base).map_or(usize::MAX, |step| step.unsigned_abs() as usize);
        loads
            .enumerate()
            .map(|(before, touch)| (before + 1).min(record / touch.ty.bytes() as usize))
            .last()
            .unwrap_or(0)
    };
    let mut bases: Vec<_> = flat.touches.iter().map(|touch| touch.base).collect();
    bases.sort_unstable();
    bases.dedup();
    bases.into_iter().map(fields).fold(stored, usize::max)
}

/// The fewest iterations that fill whole registers with each of the plan's results and with what it loads together.
pub(super) fn natural_width(flat: &Flat, plan: &LoopPlan) -> u32 {
    let body = &flat.body;
    let moving =
        plan.plan.loads.iter().chain(&body.stores).filter(|&&access| body.step(body.place(access).0) != Some(0));
    let mut records: Vec<((Value, bool), Record)> = Vec::new();
    for &access in moving {
        let (key, size) = ((body.place(access).0, body.is_load(access)), body.moved(access).bytes());
        let step = body.step(key.0).map_or(u32::MAX, |step| step.unsigned_abs().min(u32::MAX.into()) as u32);
        match records.iter_mut().find(|record| record.0 == key) {
            Some((_, record)) => {
                *record = Record { field: size.min(record.field), bytes: (record.bytes + size).min(step) }
            }
            None => records.push((key, Record { field: size, bytes: size.min(step) })),
        }
    }
    let is_packed = plan.plan.is_packed();
    // Beside packed lanes, a lone field is repeated rather than packed.
    let counts =
        |((_, is_load), record): &&((Value, bool), Record)| !is_packed || !is_load || record.bytes > record.field;
    let units = records.iter().filter(counts).map(|(_, record)| if is_packed { record.bytes } else { record.field });
    let terms = plan.terms.iter().flatten().map(|&terms| &plan.plan.demands[terms].lanes).filter(|_| is_packed);
    let units = units.chain(terms.map(|lanes| lanes.len() as u32 * body.func.ty(lanes[0]).bytes()));
    let register = body.register_bytes;
    let filling = units.map(|bytes| register >> bytes.trailing_zeros().min(register.ilog2()));
    let filling = filling.max().unwrap_or(register / USUAL_LANE_BYTES);
    // The indices of a look-up are bytes.
    let filling =
        if body.tables.values().any(|table| !table.is_whole || table.lane.bits() == 8) { register } else { filling };
    let filling = if body.has_conditional_access() { filling.max(MASKED_WIDTH) } else { filling };
    // A step that takes a whole byte of a bitmap knows which bit each lane has.
    let sharing = body.func[body.main].insts.iter().filter_map(|&value| body.shared_element(value));
    let filling = sharing.fold(filling, |most, (_, _, shift, _)| most.max(1 << shift.min(3)));
    let fitting = records.iter().map(|(_, record)| (MAX_STEP_REGISTERS * register / record.bytes).max(1));
    let fitting = fitting.min().unwrap_or(filling);
    filling.min(1 << fitting.ilog2())
}

/// What one iteration loads from one base, or stores to it.
struct Record {
    /// The size of its narrowest field, and of all of them.
    field: u32,
    bytes: u32,
}
