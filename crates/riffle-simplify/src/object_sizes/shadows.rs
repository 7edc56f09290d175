//! Answers at run time. Each pointer is shadowed by its object's size and its offset, which go through the same
//! selects and phis as it does:
//!
//! ```text
//! %p = phi [%small, %a], [%heap, %b]        %size = phi [16, %a], [%n, %b]
//! %q = ptradd %p, %i                   =>   %offset = add 0, %i
//! %left = objectsize %q                     %left = usub.sat %size, %offset
//! ```
//!
//! An unknown object has a size of all ones, so a choice between it and a known one is still checked on that side.

use riffle_ir::Sign::{Signed, Unsigned};
use riffle_ir::{Builder, Function, Op, Type, Value, build};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Bound;
use super::sources::{Graph, Source};

const UNKNOWN_SIZE: i128 = -1;

/// A size and an offset.
type Shadow = [Value; 2];

pub(super) fn answer(func: &mut Function, graph: &Graph, questions: &[Value]) {
    if questions.is_empty() {
        return;
    }
    let known = derived_from(graph, |source| matches!(source, Source::Object { .. }));
    let doubtful = derived_from(graph, |source| matches!(source, Source::Unknown));
    let unknown = [UNKNOWN_SIZE, 0].map(|number| func.int(Type::I64, number));
    let mut shadows = Shadows { graph, unknown, made: FxHashMap::default() };
    let (questions, entry): (FxHashSet<Value>, _) = (questions.iter().copied().collect(), func.entry());
    for &pointer in graph.order.iter().filter(|pointer| known.contains(pointer)) {
        if func.block_of(pointer).is_none() {
            shadows.add(&mut Builder::new(func, entry), pointer);
        }
    }
    for block in func.reverse_postorder() {
        let insts = func.take_insts(block);
        let mut b = Builder::new(func, block);
        for value in insts {
            b.location = b.func[value].location;
            if known.contains(&value) {
                shadows.add(&mut b, value);
            } else if questions.contains(&value) {
                let pointer = b.func[value].args[0];
                let [size, offset] = shadows.of(pointer);
                let mut left = b.binary(Op::SubSat(Unsigned), size, offset);
                if doubtful.contains(&pointer) {
                    left =
                        build!(b, Select(ICmp[Eq](size, UNKNOWN_SIZE), { Bound::of(b.func, value).unknown() }, left));
                }
                b.func.replace(value, left);
            }
            b.append(value);
        }
    }
    for &pointer in &graph.order {
        if func[pointer].op == Op::Phi && known.contains(&pointer) {
            for (part, phi) in shadows.of(pointer).into_iter().enumerate() {
                func[phi].args = func[pointer].args.iter().map(|&input| shadows.of(input)[part]).collect();
            }
        }
    }
}

/// The pointers that may come from a source of some kind.
fn derived_from(graph: &Graph, is_of_kind: impl Fn(&Source) -> bool) -> FxHashSet<Value> {
    let mut users = FxHashMap::<Value, Vec<Value>>::default();
    for pointer in &graph.order {
        graph.sources[pointer].inputs().iter().for_each(|&input| users.entry(input).or_default().push(*pointer));
    }
    let mut pending: Vec<Value> =
        graph.order.iter().copied().filter(|pointer| is_of_kind(&graph.sources[pointer])).collect();
    let mut derived = FxHashSet::default();
    while let Some(pointer) = pending.pop() {
        if derived.insert(pointer) {
            pending.extend(users.get(&pointer).into_iter().flatten());
        }
    }
    derived
}

struct Shadows<'a> {
    graph: &'a Graph,
    unknown: Shadow,
    made: FxHashMap<Value, Shadow>,
}

impl Shadows<'_> {
    fn of(&self, pointer: Value) -> Shadow {
        self.made.get(&pointer).copied().unwrap_or(self.unknown)
    }

    /// Builds a pointer's shadow in front of it. That of a constant or a parameter takes no instruction, and that of a
    /// phi gets its operands later.
    fn add(&mut self, b: &mut Builder, pointer: Value) {
        let shadow = match self.graph.sources[&pointer] {
            Source::Object { ref factors, offset } => {
                let mut size = b.resize(factors[0], 64, Unsigned);
                for &factor in &factors[1..] {
                    let factor = b.resize(factor, 64, Unsigned);
                    size = b.binary(Op::Mul, size, factor);
                }
                [size, b.int(Type::I64, offset.into())]
            }
            Source::Step { base, index, scale } => {
                let ([size, offset], index) = (self.of(base), b.resize(index, 64, Signed));
                [size, build!(b, Add(offset, Mul(index, { i128::from(scale) })))]
            }
            Source::Same(other) => self.of(other),
            Source::Choice(_) if b.func[pointer].op == Op::Phi => [(); 2].map(|()| b.push(Op::Phi, Type::I64, &[])),
            Source::Choice(ref arms) => {
                let (condition, then, otherwise) = (b.func[pointer].args[0], self.of(arms[0]), self.of(arms[1]));
                [0, 1].map(|part| b.select(condition, then[part], otherwise[part]))
            }
            Source::Unknown => self.unknown,
        };
        self.made.insert(pointer, shadow);
    }
}
