//! A query's plan, and two ways to run it: row by row in Rust, or as a loop from the builder.

use riffle::builder::{Builder, Compare, FunctionBuilder, Type, Value};
use riffle::{Error, Module};

use crate::table::{Field, Table};

/// A number, which is null if any column in it is.
#[derive(Clone)]
pub enum Expression {
    Column(Field),
    Number(i64),
    Sum(Box<[Expression; 2]>),
    Difference(Box<[Expression; 2]>),
    Product(Box<[Expression; 2]>),
    /// 1, unless the operand is null.
    Count(Box<Expression>),
}

/// `SELECT sum(..), .. WHERE .. BETWEEN .. AND .. GROUP BY ..`
pub struct Plan {
    pub ranges: Vec<(Field, i32, i32)>,
    /// With more than one, the rows are grouped by [`Field::Group`].
    pub groups: usize,
    pub sums: Vec<Expression>,
}

impl Expression {
    fn evaluate(&self, table: &Table, row: usize) -> Option<i64> {
        let both = |[a, b]: &[Expression; 2]| a.evaluate(table, row).zip(b.evaluate(table, row));
        match self {
            Expression::Column(field) => table.get(*field, row),
            Expression::Number(number) => Some(*number),
            Expression::Sum(operands) => both(operands).map(|(a, b)| a + b),
            Expression::Difference(operands) => both(operands).map(|(a, b)| a - b),
            Expression::Product(operands) => both(operands).map(|(a, b)| a * b),
            Expression::Count(operand) => operand.evaluate(table, row).map(|_| 1),
        }
    }

    /// The value, and whether it is valid. What several expressions share is built again: the optimizer merges it.
    fn build(&self, f: &mut FunctionBuilder, row: &Row) -> (Value, Value) {
        let mut both = |[a, b]: &[Expression; 2], operation: fn(&mut FunctionBuilder, Value, Value) -> Value| {
            let ((a, a_is_valid), (b, b_is_valid)) = (a.build(f, row), b.build(f, row));
            (operation(f, a, b), f.and(a_is_valid, b_is_valid))
        };
        match self {
            Expression::Sum(operands) => both(operands, |f, a, b| f.add(a, b)),
            Expression::Difference(operands) => both(operands, |f, a, b| f.sub(a, b)),
            Expression::Product(operands) => both(operands, |f, a, b| f.mul(a, b)),
            Expression::Number(number) => (f.int(Type::I64, *number), f.int(Type::Bool, 1)),
            Expression::Count(operand) => (f.int(Type::I64, 1), operand.build(f, row).1),
            Expression::Column(field) => {
                let (value, is_valid) = row.read(f, *field);
                (f.cast(value, Type::I64), is_valid)
            }
        }
    }
}

struct Row<'a> {
    buffers: &'a [Value],
    index: Value,
}

impl Row<'_> {
    fn read(&self, f: &mut FunctionBuilder, field: Field) -> (Value, Value) {
        let [values, validity] = [0, 1].map(|part| self.buffers[2 * field as usize + part]);
        let place = f.shr(self.index, f.int(Type::U64, 3));
        let byte = f.load(Type::U8, validity, place);
        let lowered = f.shr(byte, self.index);
        let bit = f.and(lowered, f.int(Type::U8, 1));
        (f.load(Type::I32, values, self.index), f.cast(bit, Type::Bool))
    }
}

impl Plan {
    /// The sums of each group in turn.
    pub fn evaluate(&self, table: &Table) -> Vec<i64> {
        let mut totals = vec![0; self.groups * self.sums.len()];
        for row in 0..table.rows {
            let holds = |&(field, low, high): &(Field, i32, i32)| {
                table.get(field, row).is_some_and(|value| (low.into()..=high.into()).contains(&value))
            };
            if self.ranges.iter().all(holds) {
                let group = table.columns[Field::Group as usize].values[row] as usize % self.groups;
                for (total, sum) in totals[group * self.sums.len()..].iter_mut().zip(&self.sums) {
                    *total += sum.evaluate(table, row).unwrap_or(0);
                }
            }
        }
        totals
    }

    /// `void query(const void **buffers, size_t rows, int64_t *restrict totals)`, which adds to the totals.
    pub fn build(&self) -> Result<Module, Error> {
        let mut builder = Builder::new();
        builder.function("query", &[Type::Ptr, Type::U64, Type::Ptr], None, |f| {
            let buffer = |index: i64| f.load(Type::Ptr, f.param(0), f.int(Type::U64, index));
            let buffers = Vec::from_iter((0..2 * (Field::Group as i64 + 1)).map(buffer));
            f.restrict(f.param(2));
            f.repeat(f.param(1), |f, index| self.add_row(f, &Row { buffers: &buffers, index }, f.param(2)));
            f.ret(None);
        });
        builder.finish()
    }

    fn add_row(&self, f: &mut FunctionBuilder, row: &Row, totals: Value) {
        let mut is_kept = f.int(Type::Bool, 1);
        for &(field, low, high) in &self.ranges {
            let (value, is_valid) = row.read(f, field);
            let bounds = [(Compare::GreaterOrEqual, low), (Compare::LessOrEqual, high)];
            let [above, below] =
                bounds.map(|(relation, bound)| f.compare(relation, value, f.int(Type::I32, bound.into())));
            is_kept = [is_valid, above, below].into_iter().fold(is_kept, |all, holds| f.and(all, holds));
        }
        let group = if self.groups > 1 { row.read(f, Field::Group).0 } else { f.int(Type::I32, 0) };
        let first = f.mul(group, f.int(Type::I32, self.sums.len() as i64));
        let totals = f.element(Type::I64, totals, first);
        for (number, sum) in (0..).zip(&self.sums) {
            let ((value, is_valid), place) = (sum.build(f, row), f.int(Type::I32, number));
            let counts = f.and(is_kept, is_valid);
            let (old, term) = (f.load(Type::I64, totals, place), f.select(counts, value, f.int(Type::I64, 0)));
            let new = f.add(old, term);
            f.store(new, totals, place);
        }
    }
}
