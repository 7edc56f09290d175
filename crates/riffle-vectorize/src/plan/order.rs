//! Chooses the order of lanes.
//!
//! Nodes that feed each other lane for lane are a family, and share one order. A shuffle is needed only where a
//! family meets memory or another family. From the loads up, each family takes the order, its own or that at one
//! of its edges, that leaves the cheapest shuffles on those edges.

use cranelift_entity::{EntityRef, SecondaryMap};
use riffle_ir::Value;
use smallvec::SmallVec;

use super::{DemandId, Need, NodeKind, Plan};
use crate::body::{Body, Lanes};

/// How many inputs of a family may propose their order.
const PROPOSALS: usize = 3;

/// So many neighbouring lanes are taken to move as a whole, for nothing.
const BLOCK: usize = 4;
/// Lanes that keep their order can be picked by the simplest permutes; others may need a table.
const ASCENDING: usize = 4;
const IRREGULAR: usize = 5;

/// Which vector a lane comes from or goes to, and where in it.
type Source = (usize, i64);

pub(super) fn choose(body: &Body, plan: &mut Plan) {
    let mut families: Vec<SmallVec<[usize; 4]>> = vec![SmallVec::new(); plan.nodes.len()];
    let mut heads = Vec::with_capacity(plan.nodes.len());
    let mut is_inner = vec![false; plan.demands.len()];
    let mut sources: SecondaryMap<Value, Option<Source>> = riffle_ir::table(body.func.values.len());
    for (index, node) in plan.nodes.iter().enumerate() {
        let user = node.serves.and_then(|demand| plan.demands[demand].user);
        let user = user.filter(|&user| plan.nodes[user].kind == NodeKind::Lanewise);
        heads.push(user.map_or(index, |user| heads[user]));
        families[heads[index]].push(index);
        if let (Some(demand), Some(_)) = (node.serves, user) {
            is_inner[demand] = true;
        }
        record(&mut sources, index, &node.lanes);
    }
    let mut destinations: SecondaryMap<Value, Option<Source>> = riffle_ir::table(body.func.values.len());
    for (id, demand) in plan.demands.iter().enumerate().rev().filter(|(_, demand)| demand.need == Need::InOrder) {
        record(&mut destinations, id, &demand.lanes);
    }
    // Neighbours that are looked up together lie side by side too.
    let looked_up = plan.nodes.iter().filter(|node| node.kind == NodeKind::Scalar).map(|node| node.lanes[0]);
    for load in plan.loads.iter().copied().chain(looked_up.filter(|&value| body.is_load(value))) {
        let (base, offset) = body.place(load);
        sources[load] = Some((plan.nodes.len() + base.index(), offset.div_euclid(body.func.ty(load).bytes().into())));
    }
    // A family that reaches deeper goes first, as its shallower siblings may read from it.
    families.retain(|family| !family.is_empty());
    families.sort_by_key(|family| std::cmp::Reverse(family[family.len() - 1]));
    for family in &families {
        let head = family[0];
        if plan.nodes[head].kind != NodeKind::Lanewise || plan.nodes[head].lanes.len() < 2 {
            continue;
        }
        let operands: Vec<DemandId> = family.iter().flat_map(|&node| plan.nodes[node].operands.clone()).collect();
        let inputs = operands.iter().filter(|&&demand| !is_inner[demand]);
        let inputs = inputs.map(|&demand| (&plan.demands[demand].lanes, &sources));
        let edges = inputs.chain([(&plan.nodes[head].lanes, &destinations)]);
        let edges: Vec<Vec<Source>> =
            edges.filter_map(|(lanes, ends)| lanes.iter().map(|&lane| ends[lane]).collect()).collect();
        let served = plan.nodes[head].serves.filter(|&demand| plan.demands[demand].need == Need::AnyOrder);
        let Some(order) = best_order(&edges) else { continue };
        let reorder = |lanes: &mut Lanes| *lanes = order.iter().map(|&index| lanes[index]).collect();
        for demand in operands.into_iter().chain(served) {
            reorder(&mut plan.demands[demand].lanes);
        }
        for &node in family {
            reorder(&mut plan.nodes[node].lanes);
            record(&mut sources, node, &plan.nodes[node].lanes);
        }
    }
    for demand in plan.demands.iter_mut().filter(|demand| demand.need == Need::AnyOrder) {
        demand.lanes.sort_by_key(|&lane| sources[lane]);
    }
}

fn record(sources: &mut SecondaryMap<Value, Option<Source>>, node: usize, lanes: &[Value]) {
    (0..).zip(lanes).for_each(|(position, &lane)| sources[lane] = Some((node, position)));
}

/// A permutation that is better than leaving the lanes as they are.
fn best_order(edges: &[Vec<Source>]) -> Option<Vec<usize>> {
    let unchanged: Vec<usize> = (0..edges.first()?.len()).collect();
    let cost = |order: &[usize]| edges.iter().map(|edge| shuffle_cost(edge, order)).sum::<usize>();
    let proposals = edges.iter().filter(|edge| !edge.is_sorted()).take(PROPOSALS).map(|edge| {
        let mut order = unchanged.clone();
        order.sort_by_key(|&index| edge[index]);
        (cost(&order), order)
    });
    proposals
        .min_by_key(|proposal| proposal.0)
        .filter(|proposal| proposal.0 < cost(&unchanged))
        .map(|proposal| proposal.1)
}

/// Roughly what it takes to bring an input's lanes into an order.
fn shuffle_cost(input: &[Source], order: &[usize]) -> usize {
    let follows = |pair: &[usize]| input[pair[1]] == (input[pair[0]].0, input[pair[0]].1 + 1);
    if order.chunks(BLOCK).all(|block| block.windows(2).all(follows)) {
        0
    } else if order.is_sorted_by_key(|&index| input[index]) {
        ASCENDING
    } else {
        IRREGULAR
    }
}
