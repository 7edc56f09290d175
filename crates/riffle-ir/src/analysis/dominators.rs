//! The dominator tree, by semi-dominators and nearest common ancestors. Its nodes are then numbered in preorder,
//! so that a subtree is a range and a dominance query is two comparisons.

use cranelift_entity::EntityRef;

use super::Graph;
use crate::Block;

const UNREACHED: u32 = u32::MAX;

pub struct Dominators<N = Block> {
    reverse_postorder: Vec<N>,
    preorder: Vec<N>,
    nodes: Vec<TreeNode>,
}

#[derive(Clone, Copy)]
struct TreeNode {
    /// Its own and its immediate dominator's places in `preorder`.
    place: u32,
    parent: u32,
    subtree: u32,
}

impl<N: EntityRef + 'static> Dominators<N> {
    pub fn new(graph: &impl Graph<Node = N>) -> Self {
        let start = graph.start();
        let mut nodes = vec![TreeNode { place: UNREACHED, parent: UNREACHED, subtree: 0 }; graph.node_count()];
        if graph.succs(start).is_empty() {
            nodes[start.index()] = TreeNode { place: 0, parent: UNREACHED, subtree: 1 };
            return Dominators { reverse_postorder: vec![start], preorder: vec![start], nodes };
        }
        let (mut found, reverse_postorder) = search(graph, &mut nodes);
        let found = &mut found[..];
        find_dominators(graph, &nodes, found);
        for index in (1..found.len()).rev() {
            let Found { idom, subtree, .. } = found[index];
            found[idom as usize].subtree += subtree;
        }
        let mut preorder = vec![start; found.len()];
        nodes[start.index()] = TreeNode { place: 0, parent: UNREACHED, subtree: found[0].subtree };
        found[0].next = 1;
        for &node in &reverse_postorder[1..] {
            let own = nodes[node.index()].place as usize;
            let Found { idom, subtree, .. } = found[own];
            let above = &mut found[idom as usize];
            let (place, parent) = (above.next, nodes[above.node.index()].place);
            above.next += subtree;
            found[own].next = place + 1;
            preorder[place as usize] = node;
            nodes[node.index()] = TreeNode { place, parent, subtree };
        }
        Dominators { reverse_postorder, preorder, nodes }
    }

    /// The reachable nodes, each before its successors but for back edges.
    pub fn reverse_postorder(&self) -> &[N] {
        &self.reverse_postorder
    }

    /// The reachable nodes, each followed by all that it dominates. This too has forward edges only, but for back edges.
    pub fn preorder(&self) -> &[N] {
        &self.preorder
    }

    #[inline]
    fn node(&self, node: N) -> Option<&TreeNode> {
        self.nodes.get(node.index()).filter(|node| node.place != UNREACHED)
    }

    /// False too for a node that is newer than this analysis.
    pub fn is_reachable(&self, node: N) -> bool {
        self.node(node).is_some()
    }

    pub fn idom(&self, node: N) -> Option<N> {
        self.preorder.get(self.node(node)?.parent as usize).copied()
    }

    /// Whether every path to `b` passes `a`. A node dominates itself; an unreachable one takes no part.
    #[inline]
    pub fn dominates(&self, a: N, b: N) -> bool {
        self.node(a).zip(self.node(b)).is_some_and(|(a, b)| b.place.wrapping_sub(a.place) < a.subtree)
    }

    /// All that `node` dominates, itself first, in preorder.
    pub fn subtree(&self, node: N) -> &[N] {
        self.node(node).map_or(&[], |node| &self.preorder[node.place as usize..][..node.subtree as usize])
    }

    /// The nearest node that dominates both.
    pub fn common(&self, mut a: N, b: N) -> N {
        while !self.dominates(a, b)
            && let Some(above) = self.idom(a)
        {
            a = above;
        }
        a
    }
}

/// A node of the depth-first search, which numbers them in the order found.
#[derive(Clone, Copy)]
struct Found<N> {
    node: N,
    /// Its parent in the search, until the immediate dominator is known.
    idom: u32,
    semi: u32,
    /// The least semi-dominator on the compressed path from here up to, but not with, `ancestor`.
    least: u32,
    ancestor: u32,
    subtree: u32,
    /// In the search, how many of its successors are left; afterwards, the place in preorder of its next child.
    next: u32,
}

/// Returns the nodes as found and in reverse postorder, and leaves each one's number as its `place`.
fn search<N: EntityRef + 'static>(graph: &impl Graph<Node = N>, nodes: &mut [TreeNode]) -> (Vec<Found<N>>, Vec<N>) {
    let (mut found, mut postorder) = (Vec::with_capacity(nodes.len()), Vec::with_capacity(nodes.len()));
    let entry =
        |node, own, parent| Found { node, idom: parent, semi: own, least: own, ancestor: parent, subtree: 1, next: 0 };
    nodes[graph.start().index()].place = 0;
    found.push(entry(graph.start(), 0, 0));
    let (mut at, mut left) = (0, graph.succs(graph.start()));
    loop {
        if let Some((&succ, rest)) = left.split_last() {
            left = rest;
            if nodes[succ.index()].place == UNREACHED {
                let own = found.len() as u32;
                (found[at as usize].next, nodes[succ.index()].place) = (left.len() as u32, own);
                found.push(entry(succ, own, at));
                (at, left) = (own, graph.succs(succ));
            }
            continue;
        }
        postorder.push(found[at as usize].node);
        if at == 0 {
            postorder.reverse();
            return (found, postorder);
        }
        at = found[at as usize].idom;
        let Found { node, next, .. } = found[at as usize];
        if next > 0 {
            left = &graph.succs(node)[..next as usize];
        }
    }
}

fn find_dominators<N: EntityRef + 'static>(graph: &impl Graph<Node = N>, nodes: &[TreeNode], found: &mut [Found<N>]) {
    let mut path = smallvec::SmallVec::<[usize; 32]>::new();
    for own in (1..found.len()).rev() {
        // A lone predecessor is the parent.
        let (preds, mut semi) = (graph.preds(found[own].node), found[own].idom);
        for pred in if preds.len() > 1 { preds } else { &[] } {
            let pred = nodes[pred.index()].place;
            if pred as usize <= own || pred == UNREACHED {
                semi = semi.min(pred);
                continue;
            }
            let mut at = pred as usize;
            while found[at].ancestor as usize > own {
                path.push(at);
                at = found[at].ancestor as usize;
            }
            while let Some(below) = path.pop() {
                found[below].least = found[below].least.min(found[at].least);
                found[below].ancestor = found[at].ancestor;
                at = below;
            }
            semi = semi.min(found[pred as usize].least);
        }
        (found[own].semi, found[own].least) = (semi, semi);
    }
    for own in 1..found.len() {
        let Found { mut idom, semi, .. } = found[own];
        while idom > semi {
            idom = found[idom as usize].idom;
        }
        found[own].idom = idom;
    }
}
