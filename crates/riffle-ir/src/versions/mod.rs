//! Versioning: code that is right only under some assumptions runs behind a test of them, beside code that needs none.
//!
//! ```text
//! for (y...) for (x...)         =>    if (no row of a comes within a step of its row of b) the nest, as assumed
//!     a[y * p + x] += b[x];           else the nest as it was
//! ```
//!
//! 1. An [`Evolver`](crate::analysis::evolution::Evolver) gives addresses as spans, and says what it had to assume.
//! 2. [`Assumptions`] collects those, and what the transformation needs: spans that are apart, a stride of 1.
//! 3. [`Assumptions::test_before`] restates them for the loops around, so that they are tested once for a nest.
//! 4. [`Assumptions::test`] merges them into a [`Test`], which has a price before it is built. There is none if it must
//!    fail, and what must pass is left out of it.
//! 5. [`version`] makes the two copies of a loop. The vectorizers need only the test: their scalar code is there already.

mod lift;
mod table;
mod test;
#[cfg(test)]
mod tests;

pub use lift::LoopTest;
pub use test::Test;

use crate::analysis::evolution::{NoWrap, Span};
use crate::analysis::polynomial::Polynomial;
use crate::copy::{BackEdges, Copier};
use crate::{Block, Builder, Function, Op, Type, Value};

/// Two ranges that one distance must avoid are joined if they lie within this many bytes.
const JOINED_BYTES: i64 = 64;
/// Sizes and offsets are below this, so that their sums cannot overflow.
const MAX_OFFSET: u64 = 1 << 56;

/// No value from the least of a span to its greatest lies in `least..=most`.
#[derive(Clone, PartialEq, Debug)]
struct Avoidance {
    /// Its start has no constant, and its first coefficient is positive.
    distance: Span,
    least: i64,
    most: i64,
}

#[derive(Clone, Default, Debug)]
pub struct Assumptions {
    avoided: Vec<Avoidance>,
    unwrapped: Vec<NoWrap<Span>>,
    zeros: Vec<Polynomial>,
    /// Whether one of them cannot be tested.
    is_hopeless: bool,
    /// Whether they speak of values that the source may never use, and which may therefore be poison.
    pub may_be_poison: bool,
}

impl Assumptions {
    pub fn len(&self) -> usize {
        self.avoided.len() + self.unwrapped.len() + self.zeros.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0 && !self.is_hopeless
    }

    /// That no value of `distance`, nor any between two of them, lies in `least..=most`.
    pub fn avoid(&mut self, mut distance: Span, least: i64, most: i64) {
        let constant = std::mem::take(&mut distance.start.constant);
        if [least, most, constant].iter().any(|number| number.unsigned_abs() > MAX_OFFSET) {
            self.is_hopeless = true;
            return;
        }
        let (mut least, mut most) = (least - constant, most - constant);
        if distance.start.terms.first().is_some_and(|&(_, coefficient)| coefficient < 0) {
            (distance, least, most) = (Span::default().plus(&distance, -1), -most, -least);
        }
        distance.sweeps.retain(|sweep| sweep.count.most > 0);
        distance.sweeps.sort();
        if distance == Span::default() {
            self.is_hopeless |= (least..=most).contains(&0);
            return;
        }
        self.avoided.retain(|known| {
            let joins =
                known.least - JOINED_BYTES <= most && least <= known.most + JOINED_BYTES && known.distance == distance;
            // Within one object, the distance may well start between the two.
            let joins = joins && (!distance.start.terms.is_empty() || (known.least > 0) == (least > 0));
            if joins {
                (least, most) = (least.min(known.least), most.max(known.most));
            }
            !joins
        });
        self.avoided.push(Avoidance { distance, least, most });
    }

    /// That accesses of these sizes, at any addresses of the two spans, share no byte.
    pub fn keep_apart(&mut self, (one, size): (&Span, i64), (other, other_size): (&Span, i64)) {
        self.avoid(one.clone().plus(other, -1), 1i64.saturating_sub(size), other_size.saturating_sub(1));
    }

    /// That indices do not wrap.
    pub fn keep_in_range(&mut self, indices: impl IntoIterator<Item = NoWrap<Span>>) {
        let covers = |wide: &NoWrap<Span>, narrow: &NoWrap<Span>| {
            let times = |span: &Span, sweep| span.sweeps.iter().filter(|&own| own == sweep).count();
            (&wide.index.start, wide.bits, wide.sign) == (&narrow.index.start, narrow.bits, narrow.sign)
                && narrow.index.sweeps.iter().all(|sweep| times(&narrow.index, sweep) <= times(&wide.index, sweep))
        };
        for index in indices {
            if !self.unwrapped.iter().any(|known| covers(known, &index)) {
                self.unwrapped.retain(|known| !covers(&index, known));
                self.unwrapped.push(index);
            }
        }
    }

    pub fn equate(&mut self, value: impl Into<Polynomial>, constant: i64) {
        let difference = value.into().offset(constant.wrapping_neg());
        if !self.zeros.contains(&difference) {
            self.zeros.push(difference);
        }
    }

    pub fn extend(&mut self, other: Assumptions) {
        other.avoided.into_iter().for_each(|Avoidance { distance, least, most }| self.avoid(distance, least, most));
        self.keep_in_range(other.unwrapped);
        other.zeros.into_iter().for_each(|zero| self.equate(zero, 0));
        self.is_hopeless |= other.is_hopeless;
        self.may_be_poison |= other.may_be_poison;
    }
}

/// Doubles a loop, with all that is inside it: the original runs where `holds`, which is not poison, and the copy where
/// it does not. Returns the original's new preheader. The caller finishes the `copier`, which names the copy's blocks.
pub fn version(func: &mut Function, copier: &mut Copier, blocks: &[Block], preheader: Block, holds: Value) -> Block {
    let (header, other) = (blocks[0], func.add_block());
    let original = func.split_edge(preheader, header);
    func.add_pred_like(header, other, original);
    func[other].succs.push(header);
    Builder::new(func, other).push(Op::Jump, Type::VOID, &[]);
    func.remove_terminator(preheader);
    Builder::new(func, preheader).branch(holds, original, other);
    copier.copy(func, blocks, &[other], BackEdges::ToCopy);
    original
}
