//! Makes any byte map, by covering its sources with table look-ups and lane inserts.
//!
//! The sources are taken in order, so that every part of a wide shuffle asks for the same tuples of
//! registers. A run of up to four is one `tbl`, or one `tbx` over what is built so far; a source
//! may instead be inserted lane by lane. Dynamic programming picks the cheapest division.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::permute::{Motion, Permute};
use super::prices::{COPY, PERMUTE};
use super::{Action, Byte, ByteMap, Operand, Planner, Price};

/// A table index that selects no byte: `tbl` gives zero, and `tbx` leaves the byte as it is.
const NO_BYTE: u8 = 0xff;

#[derive(Clone)]
enum Piece {
    /// The first piece: one source, permuted as a goal of its own.
    Base(usize),
    /// The first piece: `tbl`.
    Table(SmallVec<[usize; 4]>),
    TableOver(SmallVec<[usize; 4]>),
    Inserts(usize),
}

/// A way to make a byte map.
#[derive(Clone, Default)]
pub struct Cover {
    pieces: SmallVec<[Piece; 4]>,
    pub price: Price,
}

/// The cheapest known way to reach a state: its price, the state before it, and the piece between.
type Way = Option<(Price, usize, Piece)>;

impl Planner<'_> {
    /// The cheapest cover of `goal`, which reads `sources`.
    pub(super) fn cover(&self, goal: &ByteMap, sources: &[usize]) -> Cover {
        let (_, lanes) = goal.lanes();
        // State `2 * n + 1` has covered `n` sources and has a first piece; state `2 * n` still lacks one.
        let mut ways: SmallVec<[Way; 10]> = smallvec![None; 2 * sources.len() + 2];
        for state in 0..2 * sources.len() {
            let Some(so_far) = ways[state].as_ref().map(|way| way.0).or((state == 0).then_some(0)) else { continue };
            let (next, started) = (state / 2, state % 2 == 1);
            let mut offer = |reached: usize, price: Price, piece: Piece| {
                if ways[reached].as_ref().is_none_or(|way| so_far + price < way.0) {
                    ways[reached] = Some((so_far + price, state, piece));
                }
            };
            for end in next + 1..=sources.len().min(next + 4) {
                let (tuple, price) = self.tuple(&sources[next..end], started);
                offer(2 * end + 1, price, if started { Piece::TableOver(tuple) } else { Piece::Table(tuple) });
            }
            let source = sources[next];
            let own = lanes.only(source);
            let count = own.reads().count() as Price;
            offer(state + 2, count * PERMUTE, Piece::Inserts(source));
            // Only `tbl` makes zeros.
            if !started && !goal.has_zeros() && sources.len() > 1 {
                if own.reads().all(|(at, _, offset)| at == offset) {
                    offer(state + 3, if self.is_home(source) { 0 } else { COPY }, Piece::Base(source));
                } else if count == 1 {
                    offer(state + 3, PERMUTE, Piece::Base(source));
                }
            }
        }
        let (mut cover, mut state) = (Cover::default(), ways.len() - 1);
        while let Some((price, before, piece)) = ways[state].take() {
            cover.price = cover.price.max(price);
            cover.pieces.insert(0, piece);
            state = before;
        }
        cover.pieces.sort_by_key(|piece| matches!(piece, Piece::Inserts(_)));
        cover
    }

    /// The registers and price of one look-up. Sources that are not neighbours need copying, so it
    /// may be cheaper to include the registers between them.
    fn tuple(&self, sources: &[usize], over: bool) -> (SmallVec<[usize; 4]>, Price) {
        let table = if over { self.prices.table_over } else { self.prices.table };
        let mask = self.constant_price(false);
        let price = |len: usize| table[len - 1] + mask + Price::from(len > 1 && self.prices.in_loop);
        let gaps = sources.windows(2).filter(|pair| pair[1] != pair[0] + 1).count() as Price;
        let apart = price(sources.len()) + gaps * COPY;
        let span: Range<usize> = sources[0]..sources[sources.len() - 1] + 1;
        match span.len() <= 4 && price(span.len()) < apart {
            true => (span.clone().collect(), price(span.len())),
            false => (sources.into(), apart),
        }
    }

    pub(super) fn build_cover(&mut self, goal: &ByteMap, cover: &Cover) -> Option<Operand> {
        let (mut result, before) = (None, self.plan.price);
        for piece in &cover.pieces {
            match piece {
                Piece::Base(source) => result = self.single(&goal.only(*source)),
                Piece::Table(tuple) | Piece::TableOver(tuple) => {
                    let index = |byte: Byte| {
                        let (source, offset) = byte.origin()?;
                        Some((tuple.iter().position(|&member| member == source)? * 16 + offset) as u8)
                    };
                    let indices = goal.0.map(|byte| index(byte).unwrap_or(NO_BYTE));
                    let action = Action::Table { indices, size: goal.size(), over: result.is_some() };
                    result = Some(
                        self.plan.step(action, result.into_iter().chain(tuple.iter().map(|&s| Operand::Source(s)))),
                    );
                }
                Piece::Inserts(source) => {
                    let (lane, lanes) = goal.lanes();
                    for (at, _, offset) in lanes.only(*source).reads() {
                        let motion = Motion::Insert { to: at as u8 / lane, from: offset as u8 / lane };
                        let insert = Action::Permute(Permute { motion, lane, size: 16 });
                        result = Some(self.plan.step(insert, [result?, Operand::Source(*source)]));
                    }
                }
            }
        }
        self.plan.price = before + cover.price;
        result
    }
}
