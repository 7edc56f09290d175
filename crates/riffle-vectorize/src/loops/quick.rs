//! A width and a price for a plan, from counts of its operations, for when there is no time to lower candidates.
//!
//! An operation that the target has takes one instruction for each register, any other a few, and what stays scalar is
//! also moved into its lane. So `y[i] = x[i] * 3`, with four lanes in a register, is 5 instructions for four iterations
//! in place of 5 for one.

use riffle_ir::{CostModel, Op, Value};

use super::bounds::natural_width;
use super::flatten::Flat;
use super::step::LoopPlan;
use crate::plan::{Node, NodeKind};

/// Compile time grows with a step's registers, so its widest values take no more than this many. It may still have as
/// many iterations as a byte of a bitmap has bits.
const MAX_REGISTERS: u32 = 2;
const BITMAP_WIDTH: u32 = 8;
/// Instructions: for each register of an operation that the target lacks, for each lane of one that is done lane by lane,
/// and for counting and branching.
const EXPANDED: u32 = 4;
const BY_LANE: u32 = 3;
const LOOP: u32 = 2;

fn accesses(plan: &LoopPlan) -> impl Iterator<Item = Value> {
    plan.plan.loads.iter().chain(plan.stores.iter().flat_map(|run| &run.stores)).copied()
}

pub(super) fn width(flat: &Flat, plan: &LoopPlan) -> u32 {
    let body = &flat.body;
    let computed = plan.plan.nodes.iter().filter(|node| node.kind != NodeKind::Scalar);
    let types = computed.map(|node| body.func.ty(node.lanes[0])).chain(accesses(plan).map(|access| body.moved(access)));
    let widest = types.map(|ty| ty.bytes().next_power_of_two()).max().unwrap_or(1);
    natural_width(flat, plan).min((MAX_REGISTERS * body.register_bytes / widest).max(BITMAP_WIDTH))
}

/// The instructions of one scalar iteration, and of a step of so many.
pub(super) fn instructions(flat: &Flat, plan: &LoopPlan, model: &dyn CostModel, width: u32) -> (u32, u32) {
    let (body, func) = (&flat.body, &flat.body.func);
    let registers = |bytes: u32| (width * bytes).div_ceil(body.register_bytes).max(1);
    let of_node = |node: &Node| {
        let (value, inst) = (node.lanes[0], &func[node.lanes[0]]);
        let operand = inst.args.last().map_or(inst.ty, |&arg| func.ty(arg));
        let own = registers(inst.ty.bytes().max(operand.bytes()));
        match (node.kind, inst.op) {
            (NodeKind::Scalar, _) if body.shared_element(value).is_some() => own,
            (NodeKind::Scalar, _) => width * BY_LANE,
            (NodeKind::Load, _) => width,
            (_, Op::Div(_) | Op::Rem(_)) if func.bits(inst.args[1]).is_none() => width * BY_LANE,
            (_, op) if model.is_native(op, inst.ty, operand) => own,
            _ => own * EXPANDED,
        }
    };
    let of_access = |access: Value| {
        let bytes = body.moved(access).bytes();
        if body.step(body.place(access).0) == Some(bytes.into()) { registers(bytes) } else { width }
    };
    let totals = plan.terms.iter().flatten().map(|&terms| func.ty(plan.plan.demands[terms].lanes[0]));
    let selections = std::iter::repeat_n(EXPANDED, plan.selections);
    let each = plan.plan.nodes.iter().map(of_node).chain(accesses(plan).map(of_access));
    each.chain(totals.map(|ty| registers(ty.bytes())))
        .chain(selections)
        .fold((LOOP, LOOP), |(scalar, step), instructions| (scalar + 1, step + instructions))
}
