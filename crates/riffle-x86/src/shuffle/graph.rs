//! Every value that the search has thought of, each made once. A candidate is a few nodes, and its price that of all
//! that they reach, so what two goals share is charged once.

use riffle_codegen::shuffle::Operand;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::permute::{HALF, Permute, WHOLE};
use super::{Action, Plan, Price, Prices, Work};

/// The sources are the first nodes, so a byte map names any node as it would a source.
pub type Node = usize;
pub type Nodes = SmallVec<[Node; 8]>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    Source,
    Zeros,
    Constant([u8; WHOLE]),
    Step(Action, [Option<u32>; 2]),
}

struct Entry {
    kind: Kind,
    price: Price,
    /// The operands, and then the constant.
    inputs: [Option<u32>; 3],
    /// The last count that included it.
    counted: u32,
}

pub struct Graph<'a> {
    pub prices: &'a Prices,
    pub zeros: Node,
    entries: Vec<Entry>,
    known: FxHashMap<Kind, Node>,
    count: u32,
}

impl<'a> Graph<'a> {
    pub fn new(prices: &'a Prices, sources: usize, source_price: Price) -> Self {
        let leaf = |kind, price| Entry { kind, price, inputs: [None; 3], counted: 0 };
        let mut entries: Vec<Entry> = (0..sources).map(|_| leaf(Kind::Source, source_price)).collect();
        entries.push(leaf(Kind::Zeros, prices.zeros()));
        Graph { prices, zeros: sources, entries, known: FxHashMap::default(), count: 0 }
    }

    fn intern(&mut self, kind: Kind, price: Price, inputs: [Option<u32>; 3]) -> Node {
        *self.known.entry(kind).or_insert_with(|| {
            self.entries.push(Entry { kind, price, inputs, counted: 0 });
            self.entries.len() - 1
        })
    }

    pub fn step(&mut self, action: Action, operands: &[Node]) -> Node {
        let [x, y] = [0, 1].map(|index| operands.get(index).map(|&node| node as u32));
        // Another use of the load would keep it in a register, as is likely beside any other second operand.
        let folds_load = match (action.work, operands) {
            (Work::Permute(Permute::InsertHalf), &[low, high]) => low != high && self.loaded_bytes(high) == Some(HALF),
            (_, &[only]) => self.loaded_bytes(only).is_some(),
            _ => false,
        };
        let price = self.prices.step(action, folds_load);
        let constant = match action.work {
            Work::Permute(permute) => permute.constant().map(|bytes| (bytes, self.prices.constant(permute))),
            _ => None,
        };
        let constant = constant.map(|(bytes, price)| self.intern(Kind::Constant(bytes), price, [None; 3]) as u32);
        self.intern(Kind::Step(action, [x, y]), price, [x, y, constant])
    }

    fn loaded_bytes(&self, node: Node) -> Option<usize> {
        match self.entries[node].kind {
            Kind::Step(Action { work: Work::Load { size, .. }, .. }, _) => Some(size.into()),
            _ => None,
        }
    }

    /// The price of all that `roots` need.
    pub fn price(&mut self, roots: &[Node]) -> Price {
        self.count += 1;
        roots.iter().map(|&root| self.uncounted(root)).sum()
    }

    /// Recurses as deep as the search did.
    fn uncounted(&mut self, node: Node) -> Price {
        let entry = &mut self.entries[node];
        if std::mem::replace(&mut entry.counted, self.count) == self.count {
            return 0;
        }
        let (price, inputs) = (entry.price, entry.inputs);
        price + inputs.into_iter().flatten().map(|input| self.uncounted(input as Node)).sum::<Price>()
    }

    pub fn plan(&mut self, roots: &[Node]) -> Plan {
        let (mut plan, mut built) = (Plan::new(0), FxHashMap::default());
        plan.results = roots.iter().map(|&root| Some(self.build(root, &mut plan, &mut built))).collect();
        plan.price = self.price(roots);
        plan
    }

    fn build(&self, node: Node, plan: &mut Plan, built: &mut FxHashMap<Node, Operand>) -> Operand {
        match self.entries[node].kind {
            Kind::Source => Operand::Source(node),
            Kind::Zeros | Kind::Constant(_) => Operand::Zeros,
            Kind::Step(..) if built.contains_key(&node) => built[&node],
            Kind::Step(action, operands) => {
                let operands = operands.map(|operand| Some(self.build(operand? as Node, plan, built)));
                let step = plan.step(action, operands.into_iter().flatten());
                built.insert(node, step);
                step
            }
        }
    }
}
