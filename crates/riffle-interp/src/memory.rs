//! Memory: allocations with unmapped gaps between them, so that an address names the one allocation that it may reach.
//!
//! Globals, the heap and the stack each number their allocations in a region of their own, and never reuse an
//! address. A pass that removes an `alloca` therefore moves nothing else, and a dangling pointer stays dangling.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use riffle_ir::{Align, Context, Flags, GlobalKind, Linkage, Sign, Symbol};

use crate::datum::Byte;
use crate::{Cause, Int, Outcome, require};

/// No access claims more alignment than this of a global that states none.
const GLOBAL_ALIGNMENT: u64 = 1 << 12;
/// Small numbers side by side make none of these addresses.
const GLOBALS_START: u64 = 0x1c3a_5b00_0000;
const HEAP_START: u64 = 0x2d4b_6c00_0000;
const STACK_START: u64 = 0x4e5c_7d00_0000;
/// The most room that one global takes.
const LARGEST_GLOBAL: u64 = 1 << 32;
/// The least unmapped distance between two allocations.
const GAP: u64 = 1 << 16;
/// What an allocation costs beyond its bytes.
const ALLOCATION_OVERHEAD: u64 = 192;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Region {
    Heap,
    Stack,
}

pub(crate) struct Allocation {
    pub(crate) bytes: Vec<Byte>,
    pub(crate) writable: bool,
    /// The lowest address that was read or written, and the one past the highest.
    touched: Cell<Option<(u64, u64)>>,
}

impl Allocation {
    fn touch(&self, address: u64, size: u64) {
        let (start, end) = self.touched.get().unwrap_or((u64::MAX, 0));
        self.touched.set(Some((start.min(address), end.max(address + size))));
    }
}

pub(crate) struct Memory {
    allocations: BTreeMap<u64, Allocation>,
    /// The names of the variables that another module defines, by their addresses.
    declared: BTreeMap<u64, Arc<str>>,
    next: [u64; 2],
    /// Varies the low bits of addresses.
    arbitrary: u8,
    /// The bytes that may still be taken.
    room: u64,
}

/// The address of every symbol, in order. Aliases share their target's, and a missing weak symbol is null.
/// They all lie in the range.
pub(crate) fn lay_out_globals(cx: &Context, arbitrary: u8) -> (Vec<u64>, Range<u64>) {
    let mut next = GLOBALS_START;
    let mut place = |global: &riffle_ir::Global| {
        let size = if let GlobalKind::Variable { ty, .. } = global.kind { cx.types.size(ty) } else { 0 };
        let start = next.next_multiple_of(global.align.map_or(1, Align::bytes).max(GLOBAL_ALIGNMENT))
            + global.align.map_or(0, Align::bytes) * u64::from(arbitrary);
        next = start + size.min(LARGEST_GLOBAL) + GAP;
        if global.linkage == Linkage::ExternWeak { 0 } else { start }
    };
    let mut addresses: Vec<u64> = cx.globals.values().map(&mut place).collect();
    let index = |symbol: Symbol| symbol.as_u32() as usize;
    for symbol in cx.globals.keys() {
        let (mut target, mut total) = (symbol, 0i64);
        for _ in 0..cx.globals.len() {
            let GlobalKind::Alias { target: next, offset, .. } = cx[target].kind else { break };
            (target, total) = (next, total.wrapping_add(offset));
        }
        addresses[index(symbol)] = addresses[index(target)].wrapping_add_signed(total);
    }
    (addresses, GLOBALS_START..next)
}

impl Memory {
    pub(crate) fn new(limit: u64, arbitrary: u8) -> Memory {
        Memory {
            allocations: BTreeMap::new(),
            declared: BTreeMap::new(),
            next: [HEAP_START, STACK_START],
            arbitrary,
            room: limit,
        }
    }

    pub(crate) fn declare(&mut self, address: u64, name: Arc<str>) {
        self.declared.insert(address, name);
    }

    pub(crate) fn has_placed(&self, address: u64) -> bool {
        [HEAP_START..self.next[0], STACK_START..self.next[1]].iter().any(|region| region.contains(&address))
    }

    /// Why an access is in no allocation.
    fn missing(&self, address: u64, otherwise: &'static str) -> Cause {
        let allocated = self.allocations.range(..=address).next_back().map_or(0, |(&start, _)| start);
        match self
            .declared
            .range(allocated..=address)
            .next_back()
            .filter(|(start, _)| address - **start < LARGEST_GLOBAL)
        {
            Some((_, name)) => Cause::Unsupported(format!("an access to @{name}, which is only declared")),
            None => Cause::Undefined(otherwise),
        }
    }

    pub(crate) fn take(&mut self, bytes: u64) -> Outcome<()> {
        self.room = self.room.checked_sub(bytes).ok_or(Cause::MemoryLimit)?;
        Ok(())
    }

    pub(crate) fn give_back(&mut self, bytes: u64) {
        self.room += bytes;
    }

    fn cost(size: u64) -> u64 {
        size.saturating_mul(size_of::<Byte>() as u64).saturating_add(ALLOCATION_OVERHEAD)
    }

    pub(crate) fn allocate_at(&mut self, start: u64, size: u64, fill: u8) -> Outcome<()> {
        self.take(Memory::cost(size))?;
        self.allocations.insert(
            start,
            Allocation { bytes: vec![Byte::new(fill); size as usize], writable: true, touched: Cell::default() },
        );
        Ok(())
    }

    /// Allocates with exactly this alignment unless `arbitrary` is odd, so that an access that claims more is caught.
    pub(crate) fn allocate(&mut self, region: Region, size: u64, align: Align, fill: u8) -> Outcome<u64> {
        let start = self.next[region as usize].next_multiple_of(2 * align.bytes())
            + align.bytes() * (1 + u64::from(self.arbitrary));
        self.allocate_at(start, size, fill)?;
        self.next[region as usize] = start + size + GAP;
        Ok(start)
    }

    /// Ends an allocation of the heap and returns its contents.
    pub(crate) fn free(&mut self, start: u64) -> Outcome<Vec<Byte>> {
        let freed = (HEAP_START..STACK_START).contains(&start).then(|| self.allocations.remove(&start)).flatten();
        let freed = freed.ok_or(Cause::Undefined("freeing memory that was not allocated"))?;
        self.give_back(Memory::cost(freed.bytes.len() as u64));
        Ok(freed.bytes)
    }

    /// An address above every allocation of the stack so far, and below all later ones.
    pub(crate) fn stack_mark(&self) -> u64 {
        self.next[Region::Stack as usize]
    }

    pub(crate) fn release_stack(&mut self, mark: u64) {
        while let Some(last) = self.allocations.last_entry().filter(|last| *last.key() >= mark.max(STACK_START)) {
            self.room += Memory::cost(last.remove().bytes.len() as u64);
        }
    }

    /// The start and the end of the allocation that `address` lies in or just past.
    pub(crate) fn extent(&self, address: u64) -> Option<(u64, u64)> {
        let (&start, allocation) = self.allocations.range(..=address).next_back()?;
        Some((start, start + allocation.bytes.len() as u64)).filter(|&(_, end)| address <= end)
    }

    /// The allocation that starts at `start`.
    pub(crate) fn allocation(&mut self, start: u64) -> Option<&mut Allocation> {
        self.allocations.get_mut(&start)
    }

    pub(crate) fn touched(&self, start: u64) -> Option<(u64, u64)> {
        self.allocations.get(&start)?.touched.get()
    }

    pub(crate) fn read(&self, address: u64, size: u64) -> Outcome<&[Byte]> {
        let bytes = self.peek(address, size)?;
        if size > 0
            && let Some((_, found)) = self.allocations.range(..=address).next_back()
        {
            found.touch(address, size);
        }
        Ok(bytes)
    }

    /// A read that does not count as one of the program's.
    pub(crate) fn peek(&self, address: u64, size: u64) -> Outcome<&[Byte]> {
        let found = self.allocations.range(..=address).next_back();
        let bytes =
            found.and_then(|(start, found)| found.bytes.get((address - start) as usize..)?.get(..size as usize));
        bytes.or((size == 0).then_some(&[])).ok_or_else(|| self.missing(address, "a read outside any live allocation"))
    }

    pub(crate) fn write(&mut self, address: u64, size: u64) -> Outcome<&mut [Byte]> {
        if size == 0 {
            return Ok(&mut []);
        }
        let outside = "a write outside any live allocation";
        if self.extent(address).is_none_or(|(_, end)| size > end - address) {
            return Err(self.missing(address, outside));
        }
        let (start, found) = self.allocations.range_mut(..=address).next_back().ok_or(Cause::Undefined(outside))?;
        let offset = address - start;
        require(found.writable, "a write to a constant or to a dead variable")?;
        found.touch(address, size);
        Ok(&mut found.bytes[offset as usize..][..size as usize])
    }

    /// `base + index * scale`, or poison if that breaks a promise of the flags.
    pub(crate) fn offset(&self, base: &Int, index: &Int, scale: u32, flags: Flags) -> Option<Int> {
        let distance = index * Int::from(scale);
        let exact = base + &distance;
        let wraps_signed = || !distance.fits(64, Sign::Signed) || !exact.fits(64, Sign::Unsigned);
        let wraps_unsigned = || !(base + index.wrap(64) * Int::from(scale)).fits(64, Sign::Unsigned);
        let leaves = || match self.extent(base.low() as u64) {
            Some((start, end)) => !(Int::from(start)..=Int::from(end)).contains(&exact),
            None => *base == Int::ZERO && distance != Int::ZERO,
        };
        let is_poison = flags.intersects(Flags::NUSW | Flags::INBOUNDS) && wraps_signed()
            || flags.contains(Flags::NUW) && wraps_unsigned()
            || flags.contains(Flags::INBOUNDS) && leaves();
        (!is_poison).then(|| exact.wrap(64))
    }
}
