//! The dominator tree, by semi-dominators and nearest common ancestors. Its nodes are then numbered in preorder,
//! so that a subtree is a range and a dominance query is two comparisons.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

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
        let mut search = Search::new(graph);
        search.find_dominators(graph);
        let Search { mut found, number, reverse_postorder } = search;
        for index in (1..found.len()).rev() {
            let Found { idom, subtree, .. } = found[index];
            found[idom as usize].subtree += subtree;
        }
        let mut preorder = vec![start; found.len()];
        nodes[start.index()] = TreeNode { place: 0, parent: UNREACHED, subtree: found[0].subtree };
        for &node in &reverse_postorder[1..] {
            let own = number[node.index()] as usize;
            let Found { idom, subtree, .. } = found[own];
            let above = &mut found[idom as usize];
            let (place, parent) = (above.next_free, nodes[above.node.index()].place);
            above.next_free += subtree;
            found[own].next_free = place + 1;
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

/// A depth-first search. Nodes are numbered in the order found.
struct Search<N> {
    found: Vec<Found<N>>,
    number: Vec<u32>,
    reverse_postorder: Vec<N>,
}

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
    /// The place in preorder of its next child.
    next_free: u32,
}

impl<N: EntityRef + 'static> Search<N> {
    fn new(graph: &impl Graph<Node = N>) -> Self {
        let (mut node, count) = (graph.start(), graph.node_count());
        let (mut found, mut stack) = (Vec::with_capacity(count), Vec::with_capacity(count));
        let (mut number, mut postorder) = (vec![UNREACHED; count], Vec::with_capacity(count));
        let entry = |node, own, parent| Found {
            node,
            idom: parent,
            semi: own,
            least: own,
            ancestor: parent,
            subtree: 1,
            next_free: 1,
        };
        number[node.index()] = 0;
        found.push(entry(node, 0, 0));
        let mut succs = graph.succs(node).iter();
        loop {
            if let Some(&succ) = succs.rfind(|succ| number[succ.index()] == UNREACHED) {
                number[succ.index()] = found.len() as u32;
                found.push(entry(succ, found.len() as u32, number[node.index()]));
                stack.push((node, succs));
                (node, succs) = (succ, graph.succs(succ).iter());
            } else {
                postorder.push(node);
                let Some(above) = stack.pop() else { break };
                (node, succs) = above;
            }
        }
        postorder.reverse();
        Search { found, number, reverse_postorder: postorder }
    }

    fn find_dominators(&mut self, graph: &impl Graph<Node = N>) {
        let (found, mut path) = (&mut self.found[..], SmallVec::<[usize; 16]>::new());
        for own in (1..found.len()).rev() {
            // A lone predecessor is the parent.
            let (preds, mut semi) = (graph.preds(found[own].node), found[own].idom);
            for pred in if preds.len() > 1 { preds } else { &[] } {
                let pred = self.number[pred.index()];
                if pred == UNREACHED {
                    continue;
                }
                let mut at = pred as usize;
                while at > own && found[at].ancestor as usize > own {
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
            while found[own].idom > found[own].semi {
                found[own].idom = found[found[own].idom as usize].idom;
            }
        }
    }
}
