//! The columns of `lineitem` that the two queries read, laid out as in Arrow, with random rows.

/// The columns, in their order. Money is in cents, a rate in hundredths, and a date in days from 1970.
#[derive(Clone, Copy)]
pub enum Field {
    Quantity,
    Price,
    Discount,
    Tax,
    ShipDate,
    /// The return flag and the line status, as an index into [`GROUPS`].
    Group,
}

pub const GROUPS: [&str; 4] = ["A F", "N F", "N O", "R F"];

pub struct Column {
    pub values: Vec<i32>,
    /// A bit for each row, from the lowest of each byte, which is clear for a null.
    pub validity: Vec<u8>,
}

pub struct Table {
    pub rows: usize,
    pub columns: [Column; 6],
}

impl Table {
    /// One value in fifty is null, but for the keys of the groups.
    pub fn random(rows: usize) -> Table {
        let mut rng = fastrand::Rng::with_seed(1);
        let ranges = [1..51, 90_000..10_500_000, 0..11, 0..9, 8036..10_561, 0..GROUPS.len() as i32];
        let mut columns = ranges.map(|range| {
            let values = (0..rows).map(|_| rng.i32(range.clone())).collect();
            let byte = |_| (0..8).fold(0, |byte, bit| byte | u8::from(rng.u8(..50) > 0) << bit);
            Column { values, validity: (0..rows.div_ceil(8)).map(byte).collect() }
        });
        columns[Field::Group as usize].validity.fill(u8::MAX);
        Table { rows, columns }
    }

    pub fn get(&self, field: Field, row: usize) -> Option<i64> {
        let column = &self.columns[field as usize];
        (column.validity[row / 8] >> (row % 8) & 1 == 1).then(|| column.values[row].into())
    }

    /// The values and then the validity of each column, which is how generated code takes a table.
    pub fn buffers(&self) -> Vec<*const u8> {
        self.columns.iter().flat_map(|column| [column.values.as_ptr().cast(), column.validity.as_ptr()]).collect()
    }
}
