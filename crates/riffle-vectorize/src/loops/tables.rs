//! Finds the loads of a loop that look up in a table small enough for registers, which `emit/tables.rs` then makes with
//! `Op::LookUp`.
//!
//! ```text
//! out[i] = digits[x[i] & 15]    =>    out[i..] = lookup <16 x i8> digits, (x[i..] & 15)
//! ```
//!
//! The entries that a load can reach are bounded by its index's range, and by the variable that holds the table.

use riffle_ir::analysis::alias;
use riffle_ir::analysis::ranges::{Range, Ranges, limits};
use riffle_ir::{Constant, Context, CostModel, Flags, Function, Op, Sign, Type, Value, fold};

use super::flatten::Flat;
use crate::body::{Body, Role};
use crate::emit::tables::{Entries, ROW_BYTES, Table};

/// An index is a byte whose top bit is clear.
const MAX_ENTRIES: i128 = 128;
/// The longest table that each step may load again.
const MAX_RELOADED_BYTES: u32 = 64;
/// The most registers that one table may take from the loop.
const MAX_ROWS: u32 = 8;
/// The most bytes that are loaded before the loop to pick a table's entries from.
const MAX_SPAN: i128 = 256;
/// Up to here, one permute of whole entries for each row costs less than taking entries apart.
const MAX_WHOLE_ENTRIES: u32 = 16;

/// Records each table in the body. No store can change an entry that is read, or the loop is not vectorized.
pub(super) fn find(func: &Function, cx: &Context, model: &dyn CostModel, flat: &mut Flat) {
    let mut ranges = None;
    for position in 0..flat.body.func[flat.body.main].insts.len() {
        let (body, load) = (&flat.body, flat.body.func[flat.body.main].insts[position]);
        let (Some(address), Role::Computed) = (body.look_up(load), body.role(load)) else { continue };
        let ranges = ranges.get_or_insert_with(|| ranges_in(body, cx));
        let finder = Finder { func, cx, body, load, always_loads: !body.may_leave };
        let Some(mut table) = ranges.get(&body.func, cx, address.args[1]).and_then(|range| finder.table(range)) else {
            continue;
        };
        let whole = table.lane.vector(table.count);
        table.is_whole = table.count <= MAX_WHOLE_ENTRIES && model.is_native(Op::LookUp, whole, whole);
        flat.body.tables.insert(load, table);
    }
}

fn ranges_in(body: &Body, cx: &Context) -> Ranges {
    let (func, mut ranges) = (&body.func, Ranges::with_room_for(&body.func));
    for &value in func[func.entry()].insts.iter().chain(&func[body.main].insts) {
        // The operands of a body's phi are not the values that it takes.
        match Range::of_type(func.ty(value)) {
            Some(full) if func[value].op == Op::Phi => ranges.set(value, full),
            _ => _ = ranges.update(func, cx, value),
        }
    }
    ranges
}

struct Finder<'a> {
    func: &'a Function,
    cx: &'a Context,
    body: &'a Body,
    load: Value,
    /// Whether the source makes every iteration of a vector step.
    always_loads: bool,
}

impl Finder<'_> {
    fn table(&self, index: Range) -> Option<Table> {
        let (body, (place, offset)) = (self.body, self.body.place(self.load));
        let (address, ty) = (&body.func[place], body.func.ty(self.load));
        let Op::PtrAdd(stride @ 1..) = address.op else { return None };
        let is_written_too = |&store: &Value| body.place(store).0 == place;
        if body.stores.iter().chain(&body.serial_stores).any(is_written_too) || body.shared_element(self.load).is_some()
        {
            return None;
        }
        let (step, size, offset) = (i128::from(stride), i128::from(ty.bytes()), i128::from(offset));
        let (mut first, mut last) = index.bounds(Sign::Signed);
        let readable = self.readable_bytes(address.args[0]);
        if let Some(Readable { low, high, is_object: true }) = readable {
            first = first.max(-(offset - low).div_euclid(step));
            last = last.min((high - size - offset).div_euclid(step));
        }
        let (low, high) = (offset + first * step, offset + last * step + size);
        if !(1..MAX_ENTRIES).contains(&(last - first)) || high - low > MAX_SPAN {
            return None;
        }
        let mut table = Table {
            first: first.try_into().ok()?,
            count: (last - first + 1) as u32,
            offset: low.try_into().ok()?,
            stride,
            lane: Type::int(ty.bits()),
            is_whole: false,
            entries: Entries::Readable,
        };
        if let Some(numbers) = self.constant_entries(address.args[0], &table) {
            narrow(&mut table, numbers);
        } else if !readable.is_some_and(|readable| readable.low <= low && high <= readable.high) {
            // Whatever lies between the start of the table and an entry that is read belongs to the same object.
            let reaches_up = address.flags.contains(Flags::INBOUNDS) && first >= 0 && offset >= 0;
            let is_dense = step == size && body.align(self.load).bytes() >= size as u64;
            let is_certain = self.always_loads && body.condition(self.load).is_none();
            if !reaches_up || !is_dense || !is_certain || table.span() > MAX_RELOADED_BYTES {
                return None;
            }
            table.entries = Entries::UpToGreatest;
        }
        (table.count.div_ceil(ROW_BYTES) * table.lane.bytes() <= MAX_ROWS).then_some(table)
    }

    fn readable_bytes(&self, table: Value) -> Option<Readable> {
        let (func, cx) = (self.func, self.cx);
        if let Some(&Constant::Address(symbol, start)) = self.body.func.constant(table) {
            let (low, size) = (-i128::from(start), i128::from(alias::variable_bytes(cx, symbol)));
            // A declaration may understate the size of an array, and so may a definition that another replaces.
            let is_object = cx[symbol].is_defined() && !cx[symbol].is_interposable();
            return (size > 0).then_some(Readable { low, high: low + size, is_object });
        }
        let source = *self.body.sources.get(&table)?;
        let (object, start) = match (func[source].op, &func[source].args[..]) {
            (Op::PtrAdd(scale), &[object, index]) => (object, i128::from(func.signed(index)?) * i128::from(scale)),
            _ => (source, 0),
        };
        let (size, is_object) =
            (alias::dereferenceable_bytes(func, cx, object), matches!(func[object].op, Op::Alloca(_)));
        let size = i128::from(size);
        (size > 0 && (0..=size).contains(&start)).then_some(Readable { low: -start, high: size - start, is_object })
    }

    fn constant_entries(&self, start: Value, table: &Table) -> Option<Vec<u64>> {
        let &Constant::Address(symbol, within) = self.body.func.constant(start)? else { return None };
        let (whole, contents) = self.cx[symbol].constant_contents()?;
        let entry = |number: u32| {
            let at = within.checked_add(table.offset)?.checked_add(i64::from(number * table.stride))?;
            let entry = fold::read(&self.cx.types, whole, contents, at.try_into().ok()?, table.lane)?;
            if entry.is_undefined() { Some(0) } else { Some(entry.bits()? as u64) }
        };
        (0..table.count).map(entry).collect()
    }
}

/// The bytes around a pointer that can always be read.
#[derive(Clone, Copy)]
struct Readable {
    low: i128,
    high: i128,
    /// Whether they are all of the object, so that the source reads no others.
    is_object: bool,
}

/// Gives a table of constants the narrowest entries from which an extension restores them.
fn narrow(table: &mut Table, numbers: Vec<u64>) {
    let ty = table.lane;
    let holds_all = |&(bits, sign): &(u32, Sign)| {
        let (least, most) = limits(bits, sign);
        let number = |entry: u64| if sign == Sign::Signed { ty.signed(entry.into()) } else { entry.into() };
        numbers.iter().all(|&entry| (least..=most).contains(&number(entry)))
    };
    let mut forms = [8, 16, 32].into_iter().flat_map(|bits| [(bits, Sign::Unsigned), (bits, Sign::Signed)]);
    let (bits, sign) = forms.find(holds_all).unwrap_or((ty.bits(), Sign::Unsigned));
    (table.lane, table.entries) = (Type::int(bits), Entries::Known(numbers, sign));
}
