//! Tests the distances between dozens of arrays in vectors.
//!
//! Comparisons `row - column + offset <= width` that differ only in their two addresses make a table. Each row is
//! subtracted from a vector of columns at once, and only the least result is compared. The lanes hold the low 32 bits,
//! so the test also fails, harmlessly, for arrays that lie a multiple of 4 GiB apart.

use std::collections::BTreeMap;

use super::test::{COMPARISON_INSTRUCTIONS, Comparison};
use crate::analysis::polynomial::Polynomial;
use crate::{Builder, Constant, IntPredicate, Op, Reduction, Sign, Type, Value};

/// Fewer comparisons are never quicker in vectors.
const MIN_CELLS: usize = 8;
/// With more, distances would seem short by chance.
const MAX_WIDTH: i64 = 1 << 16;
/// The reduction, the move of its result, and the comparison.
const CLOSING_INSTRUCTIONS: u32 = 6;

/// A comparison's place in the test, its row and its column.
type Cell = (usize, Polynomial, Polynomial);

#[derive(Clone, Debug)]
pub(super) struct Table {
    offset: i64,
    width: i64,
    lanes: usize,
    columns: Vec<Polynomial>,
    /// Each with a bit for every lane that counts, by vector of columns.
    rows: Vec<(Polynomial, BTreeMap<usize, u64>)>,
}

impl Table {
    /// Takes out the comparisons that are quicker in tables.
    pub fn gather(comparisons: &mut Vec<Comparison>, vector_bits: u32) -> Vec<Table> {
        if vector_bits == 0 || comparisons.len() < MIN_CELLS {
            return Vec::new();
        }
        let mut groups: BTreeMap<(i64, i64), Vec<Cell>> = BTreeMap::new();
        for (index, Comparison { left, right }) in comparisons.iter().enumerate() {
            let Some(width @ 0..MAX_WIDTH) = right.as_constant() else { continue };
            let terms = left.terms.iter().filter(|&&(_, coefficient)| coefficient > 0).cloned().collect();
            let row = Polynomial { terms, constant: 0 };
            let column = (row.clone() - left).offset(left.constant);
            // `x <= width` just if `width - x <= width`.
            let mirrored = width.wrapping_sub(left.constant);
            let (offset, cell) = if left.constant >= mirrored {
                (left.constant, (index, row, column))
            } else {
                (mirrored, (index, column, row))
            };
            groups.entry((offset, width)).or_default().push(cell);
        }
        let (mut tables, mut is_taken) = (Vec::new(), vec![false; comparisons.len()]);
        for ((offset, width), cells) in groups {
            let lanes = vector_bits as usize / 32;
            let straight = Table::new(offset, width, lanes, cells.iter().map(|(_, row, column)| (row, column)));
            let turned = cells.iter().map(|(_, row, column)| (column, row));
            let turned = Table::new(width.wrapping_sub(offset), width, lanes, turned);
            let table = if turned.instructions() < straight.instructions() { turned } else { straight };
            if table.instructions() < cells.len() as u32 * COMPARISON_INSTRUCTIONS {
                cells.iter().for_each(|&(index, ..)| is_taken[index] = true);
                tables.push(table);
            }
        }
        let mut is_taken = is_taken.into_iter();
        comparisons.retain(|_| is_taken.next() == Some(false));
        tables
    }

    fn new<'a>(
        offset: i64,
        width: i64,
        lanes: usize,
        cells: impl Iterator<Item = (&'a Polynomial, &'a Polynomial)> + Clone,
    ) -> Table {
        let mut columns: Vec<&Polynomial> = cells.clone().map(|(_, column)| column).collect();
        columns.sort();
        columns.dedup();
        let mut rows: BTreeMap<&Polynomial, BTreeMap<usize, u64>> = BTreeMap::new();
        for (row, column) in cells {
            let place = columns.partition_point(|&other| other < column);
            *rows.entry(row).or_default().entry(place / lanes).or_default() |= 1 << (place % lanes);
        }
        let rows = rows.into_iter().map(|(row, vectors)| (row.clone(), vectors)).collect();
        Table { offset, width, lanes, columns: columns.into_iter().cloned().collect(), rows }
    }

    /// Whether the lanes that count are all those of a vector. Spare ones repeat its first column.
    fn is_whole(&self, vector: usize, counting: u64) -> bool {
        counting.count_ones() as usize == self.lanes.min(self.columns.len() - vector * self.lanes)
    }

    pub fn instructions(&self) -> u32 {
        let cells = self.rows.iter().flat_map(|(_, vectors)| vectors);
        let work: u32 = cells.map(|(&vector, &counting)| if self.is_whole(vector, counting) { 2 } else { 3 }).sum();
        // A move into a vector takes the time of two instructions.
        2 * (self.columns.len() + self.rows.len()) as u32 + work + CLOSING_INSTRUCTIONS
    }

    pub fn build_fails(&self, b: &mut Builder, freezes: bool) -> Value {
        let (ty, lanes) = (Type::I32.vector(self.lanes as u32), self.lanes as u32);
        let low_half = |b: &mut Builder, address: &Polynomial| {
            let address = address.build_number(b, freezes);
            b.resize(address, 32, Sign::Unsigned)
        };
        let mut vectors = Vec::new();
        for columns in self.columns.chunks(self.lanes) {
            let first = low_half(b, &columns[0]);
            let mut vector = b.splat(first, lanes);
            for (lane, column) in (1..).zip(&columns[1..]) {
                let column = low_half(b, column);
                vector = b.insert_lane(vector, column, lane);
            }
            vectors.push(b.binary_int(Op::Sub, vector, self.offset.into()));
        }
        let mut least = None;
        for (row, cells) in &self.rows {
            let row = low_half(b, row);
            let row = b.splat(row, lanes);
            for (&vector, &counting) in cells {
                let mut distances = b.binary(Op::Sub, row, vectors[vector]);
                if !self.is_whole(vector, counting) {
                    let far = |lane| Constant::int(Type::I32, if counting >> lane & 1 == 0 { -1 } else { 0 });
                    let far = b.func.intern(ty, Constant::vector((0..lanes).map(far).collect()));
                    distances = b.binary(Op::Or, distances, far);
                }
                least = Some(least.map_or(distances, |least| b.binary(Op::Min(Sign::Unsigned), least, distances)));
            }
        }
        let least = least.unwrap_or_else(|| b.int(ty, -1));
        let least = b.push(Op::Reduce(Reduction::Min(Sign::Unsigned)), Type::I32, &[least]);
        b.icmp_int(IntPredicate::Le(Sign::Unsigned), least, self.width.into())
    }
}
