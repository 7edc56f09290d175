//! Chooses the order of lanes.
//!
//! Nodes that feed each other lane for lane are a family, and share one order. A shuffle is needed only where a
//! family meets memory or another family. From the loads up, each family takes the order, its own or that of one
//! of its inputs, that leaves the fewest of those edges out of order.

use cranelift_entity::{EntityRef, SecondaryMap};
use riffle_ir::Value;
use smallvec::SmallVec;

use super::{DemandId, Kind, Need, Plan};
use crate::body::{Body, Lanes};

/// How many inputs of a family may propose their order.
const PROPOSALS: usize = 3;

/// Which vector a lane comes from, and where in it.
type Source = (usize, i64);

pub(super) fn choose(body: &Body, plan: &mut Plan) {
    let mut families: Vec<SmallVec<[usize; 4]>> = vec![SmallVec::new(); plan.nodes.len()];
    let mut heads = Vec::with_capacity(plan.nodes.len());
    let mut is_inner = vec![false; plan.demands.len()];
    let mut sources: SecondaryMap<Value, Option<Source>> = SecondaryMap::with_capacity(body.func.values.len());
    for (index, node) in plan.nodes.iter().enumerate() {
        let user = node.serves.and_then(|demand| plan.demands[demand].user);
        let user = user.filter(|&user| plan.nodes[user].kind == Kind::Lanewise);
        heads.push(user.map_or(index, |user| heads[user]));
        families[heads[index]].push(index);
        if let (Some(demand), Some(_)) = (node.serves, user) {
            is_inner[demand] = true;
        }
        record(&mut sources, index, &node.lanes);
    }
    for &load in &plan.loads {
        let (base, offset) = body.place(load);
        sources[load] = Some((plan.nodes.len() + base.index(), offset));
    }
    for (head, family) in families.iter().enumerate().rev() {
        if family.is_empty() || plan.nodes[head].kind != Kind::Lanewise || plan.nodes[head].lanes.len() < 2 {
            continue;
        }
        let operands: Vec<DemandId> = family.iter().flat_map(|&node| plan.nodes[node].operands.clone()).collect();
        let inputs = operands.iter().filter(|&&demand| !is_inner[demand]);
        let inputs: Vec<Vec<Source>> = inputs
            .filter_map(|&demand| plan.demands[demand].lanes.iter().map(|&lane| sources[lane]).collect())
            .collect();
        let served = plan.nodes[head].serves;
        let is_free = served.is_none_or(|demand| plan.demands[demand].need == Need::AnyOrder);
        let Some(order) = best_order(&inputs, is_free) else { continue };
        let reorder = |lanes: &mut Lanes| *lanes = order.iter().map(|&index| lanes[index]).collect();
        for demand in operands.into_iter().chain(served.filter(|_| is_free)) {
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
fn best_order(inputs: &[Vec<Source>], is_free: bool) -> Option<Vec<usize>> {
    let lanes = inputs.first()?.len();
    let disorder =
        |order: &[usize]| inputs.iter().filter(|input| !order.is_sorted_by_key(|&index| input[index])).count();
    let unchanged: Vec<usize> = (0..lanes).collect();
    let proposals = inputs.iter().filter(|input| !input.is_sorted()).take(PROPOSALS).map(|input| {
        let mut order = unchanged.clone();
        order.sort_by_key(|&index| input[index]);
        (disorder(&order) + usize::from(!is_free), order)
    });
    proposals
        .min_by_key(|proposal| proposal.0)
        .filter(|proposal| proposal.0 < disorder(&unchanged))
        .map(|proposal| proposal.1)
}
