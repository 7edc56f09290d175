//! What the planner weighs its choices by, in quarters of a plain permute.

use std::sync::OnceLock;

use riffle_codegen::isa::PipeUse;

use super::Price;
use crate::cpu::Cpu;
use crate::isa::Class;

pub const PERMUTE: Price = 4;
pub const SHIFT: Price = PERMUTE + 1;
/// A copy that is likely, but which the register allocator may avoid.
pub const COPY: Price = PERMUTE - 1;

/// A result that cannot take the register of the value that it replaces.
pub const DISPLACED: Price = COPY - 1;

/// The prices that depend on the core, and on whether constants are made once outside a loop.
#[derive(Clone, Copy, Debug)]
pub struct Prices {
    /// `tbl` of one to four registers.
    pub table: [Price; 4],
    /// `tbx` of one to four registers.
    pub table_over: [Price; 4],
    /// `ld2` to `ld4` of whole registers, beyond plain loads.
    pub structure_load: [Price; 3],
    /// `st2` to `st4` of whole registers, beyond plain stores.
    pub structure_store: [Price; 3],
    /// Whether constants are hoisted, and so cost only the register that they occupy.
    pub in_loop: bool,
}

impl Prices {
    pub fn of(cpu: Cpu, in_loop: bool) -> &'static Prices {
        static KNOWN: [[OnceLock<Prices>; 2]; Cpu::COUNT] = [const { [const { OnceLock::new() }; 2] }; _];
        KNOWN[cpu.index()][usize::from(in_loop)].get_or_init(|| Prices::measure(cpu, in_loop))
    }

    fn measure(cpu: Cpu, in_loop: bool) -> Prices {
        use Class::*;
        let permute = cpu.class_timing(Permute, true).pipes[0];
        // The time on the pipes that permutes need, where an instruction that can use only some of them counts more.
        let load = |class| {
            let uses = cpu.class_timing(class, true).pipes.into_iter().filter(|pipe| pipe.mask & permute.mask != 0);
            let share =
                |pipe: PipeUse| Price::from(pipe.cycles) * permute.mask.count_ones() * PERMUTE / pipe.mask.count_ones();
            uses.map(share).max().unwrap_or(0) / Price::from(permute.cycles)
        };
        // A look-up is one instruction however long it takes, which is most of what counts outside a loop.
        let table = |class| if in_loop { load(class) } else { (load(class) + 2 * PERMUTE) / 3 }.max(PERMUTE);
        let beyond = |plain, classes: [Class; 3]| {
            std::array::from_fn(|index| load(classes[index]).saturating_sub((index as Price + 2) * load(plain)))
        };
        Prices {
            table: [Lookup1, Lookup2, Lookup3, Lookup4].map(table),
            table_over: [LookupInto1, LookupInto2, LookupInto3, LookupInto4].map(table),
            structure_load: beyond(LoadVector, [LoadSplit2, LoadSplit3, LoadSplit4]),
            structure_store: beyond(StoreMany1, [StoreMerge2, StoreMerge3, StoreMerge4]),
            in_loop,
        }
    }

    /// A constant that one `movi` makes.
    pub fn immediate(&self) -> Price {
        if self.in_loop { 1 } else { PERMUTE }
    }

    /// A constant in memory: its address and a load.
    pub fn loaded(&self) -> Price {
        if self.in_loop { 2 } else { 2 * PERMUTE }
    }
}
