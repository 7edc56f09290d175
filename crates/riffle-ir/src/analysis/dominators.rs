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
        let search = Search::new(graph);
        let idom = search.immediate_dominators(graph);
        let mut subtree = vec![1; idom.len()];
        for number in (1..idom.len()).rev() {
            subtree[idom[number] as usize] += subtree[number];
        }
        let mut nodes = vec![TreeNode { place: UNREACHED, parent: UNREACHED, subtree: 0 }; graph.node_count()];
        let mut preorder = search.found.clone();
        let mut next_free = vec![1; idom.len()];
        nodes[graph.start().index()] = TreeNode { place: 0, parent: UNREACHED, subtree: subtree[0] };
        for &node in &search.reverse_postorder[1..] {
            let number = search.number[node.index()] as usize;
            let above = idom[number] as usize;
            let place = next_free[above];
            next_free[above] += subtree[number];
            next_free[number] = place + 1;
            preorder[place as usize] = node;
            let parent = nodes[search.found[above].index()].place;
            nodes[node.index()] = TreeNode { place, parent, subtree: subtree[number] };
        }
        Dominators { reverse_postorder: search.reverse_postorder, preorder, nodes }
    }

    /// The reachable nodes, each before its successors but for back edges.
    pub fn reverse_postorder(&self) -> &[N] {
        &self.reverse_postorder
    }

    /// The reachable nodes, each followed by all that it dominates. This too has forward edges only, but for back edges.
    pub fn preorder(&self) -> &[N] {
        &self.preorder
    }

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

    pub fn children(&self, node: N) -> impl Iterator<Item = N> {
        let mut rest = self.subtree(node).get(1..).unwrap_or_default();
        std::iter::from_fn(move || {
            let child = *rest.first()?;
            rest = &rest[self.subtree(child).len()..];
            Some(child)
        })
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
    found: Vec<N>,
    number: Vec<u32>,
    parent: Vec<u32>,
    reverse_postorder: Vec<N>,
}

impl<N: EntityRef + 'static> Search<N> {
    fn new(graph: &impl Graph<Node = N>) -> Self {
        let (start, count) = (graph.start(), graph.node_count());
        let (mut found, mut parent) = (Vec::with_capacity(count), Vec::with_capacity(count));
        let (mut number, mut postorder) = (vec![UNREACHED; count], Vec::with_capacity(count));
        number[start.index()] = 0;
        found.push(start);
        parent.push(0);
        let mut stack = vec![(start, graph.succs(start).iter().rev())];
        while let Some((node, succs)) = stack.last_mut() {
            let node = *node;
            if let Some(&succ) = succs.find(|succ| number[succ.index()] == UNREACHED) {
                number[succ.index()] = found.len() as u32;
                found.push(succ);
                parent.push(number[node.index()]);
                stack.push((succ, graph.succs(succ).iter().rev()));
            } else {
                postorder.push(node);
                stack.pop();
            }
        }
        postorder.reverse();
        Search { found, number, parent, reverse_postorder: postorder }
    }

    fn immediate_dominators(&self, graph: &impl Graph<Node = N>) -> Vec<u32> {
        let count = self.found.len() as u32;
        let mut semi: Vec<u32> = (0..count).collect();
        // `least[n]` is the least semi-dominator on the compressed path from n up to, but not with, `ancestor[n]`.
        let (mut least, mut ancestor, mut path) = (semi.clone(), self.parent.clone(), Vec::new());
        for node in (1..count as usize).rev() {
            for pred in graph.preds(self.found[node]) {
                let pred = self.number[pred.index()];
                if pred == UNREACHED {
                    continue;
                }
                let mut at = pred as usize;
                while at > node && ancestor[at] as usize > node {
                    path.push(at);
                    at = ancestor[at] as usize;
                }
                while let Some(below) = path.pop() {
                    (least[below], ancestor[below]) = (least[below].min(least[at]), ancestor[at]);
                    at = below;
                }
                semi[node] = semi[node].min(least[pred as usize]);
            }
            least[node] = semi[node];
        }
        let mut idom = self.parent.clone();
        for node in 1..count as usize {
            while idom[node] > semi[node] {
                idom[node] = idom[idom[node] as usize];
            }
        }
        idom
    }
}
