//! Random columns for a kernel, and room for its results.

use memmap2::MmapMut;
use riffle::builder::Type;

use crate::kernels::{Column, Entry, Kernel, Output, bytes};

pub const ROWS: usize = 4096;
/// Each column starts this much further into its page than the last, so that they do not compete for one set of the cache.
const STAGGER: usize = 320;
const COLUMN_ROOM: usize = 8 * ROWS + STAGGER;

pub struct Batch<'a> {
    kernel: &'a Kernel,
    /// The output column, and then the others.
    memory: MmapMut,
    totals: Vec<u64>,
}

impl<'a> Batch<'a> {
    pub fn new(kernel: &'a Kernel) -> Batch<'a> {
        let mut memory = MmapMut::map_anon(COLUMN_ROOM * (1 + kernel.columns.len())).unwrap();
        let mut random = fastrand::Rng::with_seed(1);
        for (Column(ty, range), room) in kernel.columns.iter().zip(memory.chunks_mut(COLUMN_ROOM).skip(1)) {
            for element in room.chunks_mut(bytes(*ty)).take(ROWS) {
                let number = random.i64(range.clone());
                let bits = match ty {
                    Type::F32 => (number as f32).to_bits().into(),
                    Type::F64 => (number as f64).to_bits(),
                    _ => number as u64,
                };
                element.copy_from_slice(&bits.to_le_bytes()[..bytes(*ty)]);
            }
        }
        Batch { kernel, memory, totals: vec![0; kernel.totals.len() + 1] }
    }

    /// Gives a call of the kernel's code on the first `rows` rows.
    ///
    /// # Safety
    ///
    /// `entry` must be this batch's kernel, and stay loaded.
    pub unsafe fn bind(&mut self, entry: Entry, rows: usize) -> impl FnMut() {
        assert!(rows <= ROWS);
        let output = self.memory.as_mut_ptr();
        let columns =
            (1..=self.kernel.columns.len()).map(|index| output.wrapping_add(index * COLUMN_ROOM).cast_const());
        let columns: Vec<_> = columns.collect();
        // SAFETY: each column has room for the rows, and each total has a slot.
        move || unsafe { entry(columns.as_ptr(), output, self.totals.as_mut_ptr(), rows as u64) }
    }

    /// The totals and the output of a call. Past its count, a filter's output may hold anything.
    pub fn results(mut self) -> (Vec<u64>, Vec<u8>) {
        let length = match self.kernel.output {
            Output::Where { value, .. } => {
                self.totals[self.kernel.totals.len()] as usize * bytes(self.kernel.ty(value))
            }
            _ => COLUMN_ROOM,
        };
        (std::mem::take(&mut self.totals), self.memory[..length].to_vec())
    }
}
