//! The natural loops, found from their back edges, inner ones first. An irreducible cycle is no loop.

use std::ops::Index;
use std::sync::Arc;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use smallvec::SmallVec;

use super::{Dominators, Graph};
use crate::{Block, Function, Op, Value};

/// The search ends at a nest this high, since work on a loop is done again for each one around it. The cycles that are
/// left are no loops.
const MAX_HEIGHT: u32 = 32;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LoopId(u32);
entity_impl!(LoopId, "loop");

#[derive(Clone)]
pub struct Loop<N = Block> {
    pub header: N,
    pub parent: Option<LoopId>,
    /// 1 for an outermost loop.
    pub depth: u32,
    pub is_innermost: bool,
    /// With those of inner loops, in reverse postorder: the header is first.
    pub blocks: SmallVec<[N; 8]>,
    /// The blocks with an edge back to the header.
    pub latches: SmallVec<[N; 2]>,
}

#[derive(Clone)]
pub struct Loops<N = Block> {
    loops: PrimaryMap<LoopId, Loop<N>>,
    innermost: Vec<PackedOption<LoopId>>,
    /// How many nodes the graph had.
    known: usize,
}

impl<N: EntityRef + 'static> Loops<N> {
    pub fn new(graph: &impl Graph<Node = N>, dominators: &Dominators<N>) -> Self {
        let mut forest = Loops { loops: PrimaryMap::new(), innermost: Vec::new(), known: graph.node_count() };
        let mut pending = SmallVec::new();
        let mut heights = SmallVec::<[u32; 16]>::new();
        for &header in dominators.preorder().iter().rev() {
            let preds = graph.preds(header);
            // A header also has a way in.
            if preds.len() > 1 || header == graph.start() {
                preds.iter().filter(|&&pred| dominators.dominates(header, pred)).for_each(|&pred| pending.push(pred));
            }
            if !pending.is_empty() {
                if forest.is_empty() {
                    forest.innermost = vec![None.into(); graph.node_count()];
                }
                let height = forest.claim_blocks(graph, dominators, header, &mut pending, &heights);
                if height == MAX_HEIGHT {
                    break;
                }
                heights.push(height);
            }
        }
        if forest.is_empty() {
            return forest;
        }
        for id in forest.loops.keys().rev() {
            forest.loops[id].depth += forest[id].parent.map_or(0, |parent| forest[parent].depth);
        }
        for &node in dominators.reverse_postorder() {
            let mut around = forest.innermost(node);
            while let Some(id) = around {
                forest.loops[id].blocks.push(node);
                around = forest[id].parent;
            }
        }
        forest
    }

    /// Walks back from the `pending` latches to the header, stepping over the loops already found, which have these
    /// `heights`. Returns the new loop's.
    fn claim_blocks(
        &mut self,
        graph: &impl Graph<Node = N>,
        dominators: &Dominators<N>,
        header: N,
        pending: &mut SmallVec<[N; 32]>,
        heights: &[u32],
    ) -> u32 {
        let (latches, mut height) = (SmallVec::from_slice(pending), 1);
        let id = self.loops.push(Loop {
            header,
            parent: None,
            depth: 1,
            is_innermost: true,
            blocks: SmallVec::new(),
            latches,
        });
        self.innermost[header.index()] = id.into();
        while let Some(mut node) = pending.pop() {
            match self.nest(node).last() {
                None => self.innermost[node.index()] = id.into(),
                Some(outermost) if outermost == id => continue,
                Some(inner) => {
                    self.loops[inner].parent = Some(id);
                    self.loops[id].is_innermost = false;
                    height = height.max(heights[inner.index()] + 1);
                    node = self[inner].header;
                }
            }
            graph
                .preds(node)
                .iter()
                .filter(|&&pred| dominators.is_reachable(pred))
                .for_each(|&pred| pending.push(pred));
        }
        height
    }

    /// Every loop, each before the one around it.
    pub fn ids(&self) -> cranelift_entity::Keys<LoopId> {
        self.loops.keys()
    }

    pub fn is_empty(&self) -> bool {
        self.loops.is_empty()
    }

    #[inline]
    pub fn innermost(&self, node: N) -> Option<LoopId> {
        self.innermost.get(node.index())?.expand()
    }

    /// Whether a node is as old as this analysis.
    pub fn knows(&self, node: N) -> bool {
        node.index() < self.known
    }

    /// The loops around a node, from the inside out.
    pub fn nest(&self, node: N) -> impl Iterator<Item = LoopId> {
        std::iter::successors(self.innermost(node), |&id| self[id].parent)
    }

    pub fn depth(&self, node: N) -> u32 {
        self.innermost(node).map_or(0, |id| self[id].depth)
    }

    #[inline]
    pub fn contains(&self, id: LoopId, node: N) -> bool {
        self.nest(node).find(|&around| around >= id) == Some(id)
    }

    /// Records a new node as part of a loop, or of none. It goes last in `blocks`. Others who share the forest keep it
    /// as it was.
    pub fn add_node(self: &mut Arc<Self>, node: N, mut around: Option<LoopId>) {
        let forest = Arc::make_mut(self);
        if forest.innermost.len() <= node.index() {
            forest.innermost.resize(node.index() + 1, None.into());
        }
        forest.innermost[node.index()] = around.into();
        while let Some(id) = around {
            forest.loops[id].blocks.push(node);
            around = forest[id].parent;
        }
    }

    /// The edges that leave a loop.
    pub fn exits(&self, graph: &impl Graph<Node = N>, id: LoopId) -> impl Iterator<Item = (N, N)> {
        let edges = self[id].blocks.iter().flat_map(|&from| graph.succs(from).iter().map(move |&to| (from, to)));
        edges.filter(move |&(_, to)| !self.contains(id, to))
    }

    /// The one node outside the loop that leads into it. It may have other successors.
    pub fn entering(&self, graph: &impl Graph<Node = N>, id: LoopId) -> Option<N> {
        let mut outside = graph.preds(self[id].header).iter().filter(|&&pred| !self.contains(id, pred));
        if let (Some(&only), None) = (outside.next(), outside.next()) { Some(only) } else { None }
    }

    /// The entering node, if it leads nowhere else.
    pub fn preheader(&self, graph: &impl Graph<Node = N>, id: LoopId) -> Option<N> {
        self.entering(graph, id).filter(|&node| graph.succs(node).len() == 1)
    }

    /// The latch, if there is only one.
    pub fn latch(&self, id: LoopId) -> Option<N> {
        if let [latch] = self[id].latches[..] { Some(latch) } else { None }
    }
}

impl Loops {
    /// Whether `value` is made outside the loop.
    #[inline]
    pub fn is_invariant(&self, func: &Function, id: LoopId, value: Value) -> bool {
        func.block_of(value).is_none_or(|block| !self.contains(id, block))
    }

    /// The preheader, made if need be, unless an edge into the loop cannot be split. Dominators do not know a new one.
    pub fn ensure_preheader(self: &mut Arc<Self>, func: &mut Function, id: LoopId) -> Option<Block> {
        let header = self[id].header;
        let outside: crate::Blocks =
            func[header].preds.iter().copied().filter(|&pred| !self.contains(id, pred)).collect();
        let ends_in = |block: Block| func.terminator(block).map(|terminator| func[terminator].op);
        if let [only] = outside[..]
            && ends_in(only) == Some(Op::Jump)
        {
            return Some(only);
        }
        let is_landing_pad = func[header].insts.iter().any(|&value| func[value].op == Op::LandingPad);
        if outside.is_empty() || is_landing_pad || outside.iter().any(|&pred| ends_in(pred) == Some(Op::IndirectBranch))
        {
            return None;
        }
        let preheader = func.split_preds(header, &outside);
        self.add_node(preheader, self[id].parent);
        Some(preheader)
    }
}

impl<N> Index<LoopId> for Loops<N> {
    type Output = Loop<N>;

    #[inline]
    fn index(&self, id: LoopId) -> &Loop<N> {
        &self.loops[id]
    }
}
