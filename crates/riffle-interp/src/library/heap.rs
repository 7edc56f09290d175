//! `malloc` and its relatives.

use riffle_ir::{Align, Type};

use super::Call;
use crate::memory::Region;
use crate::{Cause, Machine, Outcome, require};

const MALLOC_ALIGNMENT: u64 = 16;
const EINVAL: u64 = 22;

impl Machine<'_> {
    /// `None` if the call is of no such function.
    pub(super) fn heap(&mut self, call: &Call) -> Outcome<Option<u64>> {
        let word = |index| call.word(index);
        let fresh = self.options.arbitrary;
        Ok(Some(match (call.name, call.args.len()) {
            ("malloc", 1) => self.allocate(word(0)?, MALLOC_ALIGNMENT, fresh)?,
            ("calloc", 2) => self.allocate(word(0)?.saturating_mul(word(1)?), MALLOC_ALIGNMENT, 0)?,
            ("realloc", 2) => {
                let old = if word(0)? == 0 { Vec::new() } else { self.memory.free(word(0)?)? };
                let new = self.allocate(word(1)?, MALLOC_ALIGNMENT, fresh)?;
                self.memory.write(new, word(1)?)?.iter_mut().zip(old).for_each(|(byte, old)| *byte = old);
                new
            }
            ("aligned_alloc", 2) => {
                // Some libraries round such an alignment up, and others fail.
                require(word(0)?.is_power_of_two(), "an alignment that is no power of two")?;
                self.allocate(word(1)?, word(0)?, fresh)?
            }
            ("posix_memalign", 3) if !word(1)?.is_power_of_two() || word(1)? < Type::PTR.bytes().into() => EINVAL,
            ("posix_memalign", 3) => {
                let address = self.allocate(word(2)?, word(1)?, fresh)?;
                self.store_result(Type::PTR, word(0)?, Some(address.into())).map(|()| 0)?
            }
            ("free", 1) if word(0)? == 0 => 0,
            ("free", 1) => self.memory.free(word(0)?).map(|_| 0)?,
            _ => return Ok(None),
        }))
    }

    fn allocate(&mut self, size: u64, alignment: u64, fill: u8) -> Outcome<u64> {
        if alignment > self.options.memory {
            return Err(Cause::MemoryLimit);
        }
        let address = self.memory.allocate(Region::Heap, size, Align::of(alignment.max(MALLOC_ALIGNMENT)), fill)?;
        // Padding costs steps too, so that the heap's addresses last.
        self.spend((size + alignment.saturating_sub(MALLOC_ALIGNMENT)) / 8).map(|()| address)
    }
}
