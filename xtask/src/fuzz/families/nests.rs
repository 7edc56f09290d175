//! Nests whose lanes may run across the outer loop or across strips of short rows, transpositions, loops with a part that is serial, and
//! short loops of a constant count.

use fastrand::Rng;
use riffle_pipeline::Architecture;

use super::straight::OUTPUT;
use super::{Arrays, Invariants, any_reduction, combine};
use crate::fuzz::case::Case;
use crate::fuzz::expression::{Expression, Style};
use crate::fuzz::types::{Ty, one_in, pick};

/// How an array is indexed: `across * %x + down * %y + offset`, in so many bits.
#[derive(Clone, Copy)]
struct Grid {
    across: i64,
    /// `None` for `%pitch`.
    down: Option<i64>,
    offset: i64,
    bits: u32,
}

struct Nest {
    architecture: Architecture,
    rng: Rng,
    case: Case,
    arrays: Arrays,
    invariants: Invariants,
    ty: Ty,
    /// Those of the four numbered inputs, and that of the stores.
    grids: [Grid; 5],
    /// The counters, or 0 outside their loops.
    x: String,
    y: String,
    /// The length that indices are checked against, if they are.
    length: Option<String>,
}

pub fn generate(rng: &mut Rng, architecture: Architecture) -> Case {
    let (row, bits) = (pick(rng, &[None, None, Some(1), Some(80), Some(5)]), pick(rng, &[64, 64, 64, 32]));
    let grids = [(); 5].map(|()| Grid {
        across: pick(rng, &[1, 1, 1, 1, 1, 1, 1, 1, 0, 0, -1, 2, 3]),
        down: if one_in(rng, 5) { pick(rng, &[None, Some(0), Some(1), Some(80)]) } else { row },
        offset: pick(rng, &[0, 0, 0, 0, 1, -1, 2, 3, 4, 8]),
        bits,
    });
    let (arrays, ty, mut case) = (Arrays::new(rng), Ty::plain(rng), Case::default());
    let length = one_in(rng, 8).then(|| case.param("i64")).map(|any| case.fixed(format!("shl i64 {any}, 4")));
    let (x, y, invariants) = ("0".into(), "0".into(), Invariants::default());
    let mut nest = Nest { architecture, rng: rng.fork(), case, arrays, invariants, ty, grids, x, y, length };
    let (columns, rows) = (nest.count(&[16, 8, 32, 21], 63), nest.count(&[3, 9, 16], 7));
    let gap = nest.count(&[0, 1], 3);
    nest.case.named("%pitch", format!("add i64 {columns}, {gap}"));
    if one_in(rng, 6) {
        nest.grids[4].across = 1;
    }
    let start = nest.invariants.get(&mut nest.case, ty);
    let result = match rng.u8(..6) {
        5 => nest.transposition(&columns, &start),
        0 | 1 => nest.by_columns(&columns, &rows, &start),
        2 | 3 => nest.by_rows(&columns, &rows, &start),
        _ => nest.serial_part(&columns, &start),
    };
    nest.arrays.store(&mut nest.case, ty, OUTPUT + 1, "0", &result);
    if nest.length.is_some() {
        nest.case.line("ret void".into());
        nest.case.line("outside:".into());
    }
    nest.case.finish(None)
}

impl Nest {
    /// One of some constants, or a parameter up to `most`.
    fn count(&mut self, constants: &[i64], most: i64) -> String {
        if one_in(&mut self.rng, 4) {
            return pick(&mut self.rng, constants).to_string();
        }
        let (any, mask) = (self.case.param("i64"), if one_in(&mut self.rng, 3) { most & 60 } else { most });
        self.case.fixed(format!("and i64 {any}, {mask}"))
    }

    /// A loop that carries one value from `start`. The body gets the counter and that value, and returns the next.
    fn counted(&mut self, count: &str, start: &str, body: impl FnOnce(&mut Nest, String, String) -> String) -> String {
        let (name, ty) = (self.case.fresh("l"), self.ty);
        self.case.line(format!("br label %{name}.before"));
        self.case.line(format!("{name}.before:"));
        let enters = self.case.fixed(format!("icmp sgt i64 {count}, 0"));
        self.case.line(format!("br i1 {enters}, label %{name}, label %{name}.done"));
        self.case.line(format!("{name}:"));
        self.case
            .named(&format!("%{name}.i"), format!("phi i64 [ 0, %{name}.before ], [ %{name}.i.next, %{name}.latch ]"));
        self.case.named(
            &format!("%{name}.s"),
            format!("phi {ty} [ {start}, %{name}.before ], [ %{name}.s.next, %{name}.latch ]"),
        );
        let next = body(self, format!("%{name}.i"), format!("%{name}.s"));
        self.case.line(format!("br label %{name}.latch"));
        self.case.line(format!("{name}.latch:"));
        self.case.named(&format!("%{name}.s.next"), format!("bitcast {ty} {next} to {ty}"));
        self.case.named(&format!("%{name}.i.next"), format!("add nuw nsw i64 %{name}.i, 1"));
        let again =
            self.case.fixed(format!("icmp {} i64 %{name}.i.next, {count}", pick(&mut self.rng, &["slt", "ult", "ne"])));
        self.case.line(format!("br i1 {again}, label %{name}, label %{name}.done"));
        self.case.line(format!("{name}.done:"));
        self.case.fixed(format!("phi {ty} [ {start}, %{name}.before ], [ %{name}.s.next, %{name}.latch ]"))
    }

    fn index(&mut self, case: &mut Case, Grid { across, down, offset, bits }: Grid) -> String {
        let down = down.map_or("%pitch".into(), |down| down.to_string());
        let mut narrowed =
            |value: &str| case.fixed(format!("{} i64 {value} to i{bits}", if bits < 64 { "trunc" } else { "bitcast" }));
        let [x, y, down] = [&self.x, &self.y, &down].map(|value| narrowed(value));
        let (column, row) =
            (case.fixed(format!("mul i{bits} {x}, {across}")), case.fixed(format!("mul i{bits} {y}, {down}")));
        let sum = case.fixed(format!("add i{bits} {column}, {row}"));
        let index = case.fixed(format!("add i{bits} {sum}, {}", offset + 1 + if across < 0 { 64 } else { 0 }));
        let index = if bits < 64 { case.fixed(format!("zext i{bits} {index} to i64")) } else { index };
        if let Some(length) = &self.length {
            let (is_inside, next) = (case.fixed(format!("icmp ult i64 {index}, {length}")), case.fresh("inside"));
            case.line(format!("br i1 {is_inside}, label %{next}, label %outside"));
            case.line(format!("{next}:"));
        }
        index
    }

    fn value(&mut self) -> String {
        let depth = pick(&mut self.rng, &[1, 1, 2]);
        let style = Style { architecture: self.architecture, depth, rearranging: 0, has_odd_types: false };
        let (expression, mut case) = (Expression::new(&mut self.rng, self.ty, style), std::mem::take(&mut self.case));
        let value = expression.write(&mut case, None, &mut |case, input| {
            let (ty, grid) = (input.ty, self.grids[input.number as usize]);
            if input.number == 3 && !ty.is_float && ty.bits < 64 {
                return case.value(ty, format!("trunc i64 {} to {ty}", self.x));
            }
            let index = self.index(case, grid);
            self.arrays.load(case, ty, input.number % 2, &index)
        });
        self.case = case;
        value
    }

    /// Stores to the array that is read, or to another.
    fn store(&mut self, value: &str) {
        let (array, grid) = pick(&mut self.rng, &[(0, 0), (0, 4), (OUTPUT, 4), (OUTPUT, 4), (OUTPUT, 4)]);
        let mut case = std::mem::take(&mut self.case);
        let index = self.index(&mut case, self.grids[grid]);
        self.case = case;
        if !one_in(&mut self.rng, 4) {
            return self.arrays.store(&mut self.case, self.ty, array, &index, value);
        }
        let (ty, name) = (self.ty, self.case.fresh("if"));
        let old = if self.rng.bool() { self.arrays.load(&mut self.case, ty, array, &index) } else { self.value() };
        let test =
            self.case.fixed(format!("{} {ty} {value}, {old}", if ty.is_float { "fcmp ogt" } else { "icmp sgt" }));
        self.case.line(format!("br i1 {test}, label %{name}, label %{name}.end"));
        self.case.line(format!("{name}:"));
        let stored = if one_in(&mut self.rng, 3) && self.length.is_none() { self.value() } else { value.into() };
        self.arrays.store(&mut self.case, ty, array, &index, &stored);
        self.case.line(format!("br label %{name}.end"));
        self.case.line(format!("{name}.end:"));
    }

    /// Rows become columns, in either order of the loops. Rows may overlap, and so may the arrays.
    fn transposition(&mut self, columns: &str, start: &str) -> String {
        let (ty, rows, is_swapped) = (self.ty, self.count(&[8, 19], 31), self.rng.bool());
        let (array, varies) = (pick(&mut self.rng, &[OUTPUT, OUTPUT, OUTPUT, OUTPUT, 0]), one_in(&mut self.rng, 3));
        let [outer_pitch, inner_pitch] = [rows.as_str(), columns].map(|length| {
            let gap = pick(&mut self.rng, &[0, 0, 0, 1, 3, -1]);
            self.case.fixed(format!("add i64 {length}, {gap}"))
        });
        self.counted(columns, start, |nest, x, carried| {
            nest.counted(&rows, &carried, |nest, y, carried| {
                let mut places = [(&x, &outer_pitch, &y), (&y, &inner_pitch, &x)].map(|(row, pitch, column)| {
                    let start = nest.case.fixed(format!("mul i64 {row}, {pitch}"));
                    nest.case.fixed(format!("add i64 {start}, {column}"))
                });
                places.rotate_left(is_swapped.into());
                let mut value = nest.arrays.load(&mut nest.case, ty, 0, &places[0]);
                if varies {
                    let (place, reduction) =
                        (pick(&mut nest.rng, &[&x, &y, &places[1]]), any_reduction(&mut nest.rng, ty));
                    let other = nest.arrays.load(&mut nest.case, ty, 1, place);
                    value = nest.case.fixed(combine(&reduction, &value, &other));
                }
                nest.arrays.store(&mut nest.case, ty, array, &places[1], &value);
                carried
            })
        })
    }

    fn joined(&mut self, reduction: &str, total: &str) -> String {
        let term = self.value();
        self.case.fixed(combine(reduction, total, &term))
    }

    /// The outer loop goes across, and the inner one down. Each column has a total, or all share one.
    fn by_columns(&mut self, columns: &str, rows: &str, start: &str) -> String {
        let (inner, outer) = (any_reduction(&mut self.rng, self.ty), any_reduction(&mut self.rng, self.ty));
        let (shares_total, stores_inside, is_deep) =
            (one_in(&mut self.rng, 5), one_in(&mut self.rng, 3), one_in(&mut self.rng, 6));
        self.counted(columns, start, |nest, x, carried| {
            nest.x = x;
            let first = if shares_total {
                carried.clone()
            } else if nest.rng.bool() {
                nest.value()
            } else {
                start.into()
            };
            let total = nest.counted(rows, &first, |nest, y, total| {
                nest.y = y;
                let total = if is_deep {
                    nest.counted(rows, &total, |nest, _, total| nest.joined(&inner, &total))
                } else {
                    nest.joined(&inner, &total)
                };
                if stores_inside {
                    let stored = if shares_total { nest.value() } else { total.clone() };
                    nest.store(&stored);
                }
                total
            });
            nest.y = "0".into();
            if shares_total {
                return total;
            }
            if !stores_inside || nest.rng.bool() {
                nest.store(&total);
            }
            match nest.rng.u8(..4) {
                0 => nest.case.fixed(combine(&outer, &carried, &total)),
                1 => total,
                _ => carried,
            }
        })
    }

    /// The outer loop goes down, and the inner one across.
    fn by_rows(&mut self, columns: &str, rows: &str, start: &str) -> String {
        let (reduction, has_total) = (any_reduction(&mut self.rng, self.ty), one_in(&mut self.rng, 3));
        self.counted(rows, start, |nest, y, carried| {
            nest.y = y;
            nest.counted(columns, &carried, |nest, x, total| {
                nest.x = x;
                for _ in 0..pick(&mut nest.rng, &[usize::from(!has_total), 1, 1, 2]) {
                    let value = nest.value();
                    nest.store(&value);
                }
                if has_total { nest.joined(&reduction, &total) } else { total }
            })
        })
    }

    /// One loop, in which an array is made from its own earlier elements, before or after other work.
    fn serial_part(&mut self, count: &str, start: &str) -> String {
        let (reduction, ty, distance) =
            (any_reduction(&mut self.rng, self.ty), self.ty, pick(&mut self.rng, &[1, 2, 2, 3, 4, 4, 8]));
        let (array, is_first, is_shared) =
            (pick(&mut self.rng, &[0, 1, OUTPUT + 2, OUTPUT + 2]), self.rng.bool(), self.rng.bool());
        self.length = None;
        self.counted(count, start, |nest, x, carried| {
            nest.x = x.clone();
            if !is_first {
                let value = nest.value();
                nest.store(&value);
            }
            let (earlier, ahead) =
                (nest.arrays.load(&mut nest.case, ty, array, &x), nest.case.fixed(format!("add i64 {x}, {distance}")));
            let mut made = nest.joined(&reduction, &earlier);
            if one_in(&mut nest.rng, 3) {
                let (other, name) = (nest.value(), nest.case.fresh("if"));
                let test = nest
                    .case
                    .fixed(format!("{} {ty} {other}, {start}", if ty.is_float { "fcmp ogt" } else { "icmp sgt" }));
                nest.case.line(format!("br i1 {test}, label %{name}, label %{name}.else"));
                nest.case.line(format!("{name}:"));
                nest.arrays.store(&mut nest.case, ty, array, &ahead, &made);
                for line in ["br label %L.end", "L.else:", "br label %L.end", "L.end:"] {
                    nest.case.line(line.replace('L', &name));
                }
                let skipped = pick(&mut nest.rng, &[&other, &earlier]);
                made = nest.case.fixed(format!("phi {ty} [ {made}, %{name} ], [ {skipped}, %{name}.else ]"));
            } else {
                nest.arrays.store(&mut nest.case, ty, array, &ahead, &made);
            }
            if is_first && !one_in(&mut nest.rng, 3) {
                let value = if is_shared { nest.joined(&reduction, &made) } else { nest.value() };
                nest.store(&value);
            }
            if one_in(&mut nest.rng, 4) { nest.joined(&reduction, &carried) } else { carried }
        })
    }
}
