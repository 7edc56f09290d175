//! Ten kernels of a query engine or an array language, each written once, in a form that both builders serve.

use riffle::builder::Compare::{self, Equal, GreaterOrEqual, Less, LessOrEqual};
use riffle::builder::Type::{self, Bool, F32, F64, I32, I64, U8, U32};

use self::Operator::{Add, And, Max, Min, Mul, ShiftRight, Sub, Xor};

/// The place of a node in its kernel.
pub type Id = usize;

#[derive(Clone, Copy)]
pub enum Operator {
    Add,
    Sub,
    Mul,
    And,
    Xor,
    /// Of an unsigned integer.
    ShiftRight,
    /// Of signed integers.
    Min,
    Max,
}

/// A value that each row has.
#[derive(Clone, Copy)]
pub enum Node {
    Number(i64),
    /// The number of the row.
    Row,
    /// The row's element of a column.
    Element(usize),
    /// The row's bit of a column, counted from the lowest, as in Arrow.
    Bit(usize),
    Binary(Operator, Id, Id),
    /// Of signed integers or floats.
    Compare(Compare, Id, Id),
    Select(Id, Id, Id),
    /// From a `Bool` or an `I32`.
    Cast(Id),
}

/// What a kernel writes to its output column.
#[derive(Clone, Copy)]
pub enum Output {
    Nothing,
    EachRow(Id),
    /// Only the values of the rows where the condition holds, without a branch. Their count is the last total.
    Where {
        condition: Id,
        value: Id,
    },
}

/// A column's type, and the range of its whole numbers. Their sums are exact in any order, so results compare bit for bit.
pub struct Column(pub Type, pub std::ops::Range<i64>);

/// A value folded over all rows, from a start.
pub struct Total {
    pub operator: Operator,
    pub start: i64,
    pub term: Id,
}

pub struct Kernel {
    pub name: &'static str,
    pub columns: Vec<Column>,
    pub nodes: Vec<(Node, Type)>,
    pub output: Output,
    pub totals: Vec<Total>,
}

/// Takes the columns, the output column, a slot for each total, and the number of rows.
pub type Entry = unsafe extern "C" fn(*const *const u8, *mut u8, *mut u64, u64);

pub fn bytes(ty: Type) -> usize {
    match ty {
        Bool | U8 => 1,
        I32 | U32 | F32 => 4,
        _ => 8,
    }
}

impl Kernel {
    fn new(name: &'static str, write: fn(&mut Kernel)) -> Kernel {
        let mut kernel = Kernel { name, columns: vec![], nodes: vec![], output: Output::Nothing, totals: vec![] };
        write(&mut kernel);
        kernel
    }

    pub fn ty(&self, id: Id) -> Type {
        self.nodes[id].1
    }

    fn push(&mut self, node: Node, ty: Type) -> Id {
        self.nodes.push((node, ty));
        self.nodes.len() - 1
    }

    fn column(&mut self, ty: Type, range: std::ops::Range<i64>) -> Id {
        self.columns.push(Column(ty, range));
        self.push(Node::Element(self.columns.len() - 1), ty)
    }

    /// A bitmap in which few rows are null.
    fn validity(&mut self) -> Id {
        self.columns.push(Column(U8, 248..256));
        self.push(Node::Bit(self.columns.len() - 1), Bool)
    }

    fn binary(&mut self, operator: Operator, a: Id, b: Id) -> Id {
        self.push(Node::Binary(operator, a, b), self.ty(a))
    }

    fn with_number(&mut self, operator: Operator, a: Id, number: i64) -> Id {
        let number = self.push(Node::Number(number), self.ty(a));
        self.binary(operator, a, number)
    }

    fn test(&mut self, a: Id, relation: Compare, number: i64) -> Id {
        let number = self.push(Node::Number(number), self.ty(a));
        self.push(Node::Compare(relation, a, number), Bool)
    }

    fn all(&mut self, conditions: &[Id]) -> Id {
        conditions[1..].iter().fold(conditions[0], |all, &next| self.binary(And, all, next))
    }

    fn sum(&mut self, term: Id) {
        self.totals.push(Total { operator: Add, start: 0, term });
    }

    fn sum_where(&mut self, condition: Id, term: Id) {
        let zero = self.push(Node::Number(0), self.ty(term));
        let term = self.push(Node::Select(condition, term, zero), self.ty(term));
        self.sum(term);
    }
}

pub fn all() -> [Kernel; 10] {
    [
        Kernel::new("dot product", |k| {
            let [x, y] = [(); 2].map(|()| k.column(F32, -8..8));
            let product = k.binary(Mul, x, y);
            k.sum(product);
        }),
        Kernel::new("3x + y", |k| {
            let [x, y] = [(); 2].map(|()| k.column(F64, -1000..1000));
            let scaled = k.with_number(Mul, x, 3);
            k.output = Output::EachRow(k.binary(Add, scaled, y));
        }),
        Kernel::new("TPC-H Q1, one group", q1),
        Kernel::new("TPC-H Q6", q6),
        Kernel::new("sum with nulls", |k| {
            let (x, is_valid) = (k.column(I32, -1 << 31..1 << 31), k.validity());
            let wide = k.push(Node::Cast(x), I64);
            k.sum_where(is_valid, wide);
        }),
        Kernel::new("filter to row numbers", |k| {
            let x = k.column(I32, 0..100);
            k.output = Output::Where { condition: k.test(x, Less, 50), value: k.push(Node::Row, U32) };
        }),
        Kernel::new("range test to bytes", |k| {
            let x = k.column(F32, 0..100);
            let tests = [k.test(x, GreaterOrEqual, 20), k.test(x, Less, 70)];
            let holds = k.all(&tests);
            k.output = Output::EachRow(k.push(Node::Cast(holds), U8));
        }),
        Kernel::new("cast to double", |k| {
            let x = k.column(I32, -1 << 31..1 << 31);
            k.output = Output::EachRow(k.push(Node::Cast(x), F64));
        }),
        Kernel::new("hash", |k| {
            // MurmurHash3's finalizer.
            let mut hash = k.column(U32, 0..1 << 32);
            for (shift, factor) in [(16, Some(0x85eb_ca6b)), (13, Some(0xc2b2_ae35)), (16, None)] {
                let high = k.with_number(ShiftRight, hash, shift);
                hash = k.binary(Xor, hash, high);
                hash = factor.map_or(hash, |factor| k.with_number(Mul, hash, factor));
            }
            k.output = Output::EachRow(hash);
        }),
        Kernel::new("min and max", |k| {
            let term = k.column(I32, -1 << 31..1 << 31);
            k.totals.push(Total { operator: Min, start: i32::MAX.into(), term });
            k.totals.push(Total { operator: Max, start: i32::MIN.into(), term });
        }),
    ]
}

/// The six totals of one return flag and line status, in 64-bit decimals.
fn q1(k: &mut Kernel) {
    let [quantity, price, discount, tax] = [1..51, 90_000..10_000_000, 0..11, 0..9].map(|range| k.column(I64, range));
    let (shipped, flag, status) = (k.column(I32, 8036..10_562), k.column(U8, 0..3), k.column(U8, 0..2));
    let tests = [k.validity(), k.test(shipped, LessOrEqual, 10_471), k.test(flag, Equal, 1), k.test(status, Equal, 1)];
    let (counts, hundred) = (k.all(&tests), k.push(Node::Number(100), I64));
    let (kept, taxed) = (k.binary(Sub, hundred, discount), k.binary(Add, hundred, tax));
    let discounted = k.binary(Mul, price, kept);
    let charge = k.binary(Mul, discounted, taxed);
    for term in [quantity, price, discounted, charge, discount] {
        k.sum_where(counts, term);
    }
    let one = k.push(Node::Cast(counts), I64);
    k.sum(one);
}

/// The revenue, in doubles.
fn q6(k: &mut Kernel) {
    let [quantity, price, discount] = [1..51, 900..100_000, 0..11].map(|range| k.column(F64, range));
    let shipped = k.column(I32, 8036..10_562);
    let tests = [
        k.validity(),
        k.test(shipped, GreaterOrEqual, 8766),
        k.test(shipped, Less, 9131),
        k.test(discount, GreaterOrEqual, 5),
        k.test(discount, LessOrEqual, 7),
        k.test(quantity, Less, 24),
    ];
    let (counts, revenue) = (k.all(&tests), k.binary(Mul, price, discount));
    k.sum_where(counts, revenue);
}
