//! How long an instruction takes on a core, and which pipes it occupies.

/// What schedules and prices know of a core, beside the timing of each instruction.
#[derive(Debug)]
pub struct Model {
    /// Micro-operations that start in a cycle.
    pub issue_width: u8,
    pub in_order: bool,
    /// For each bit of a `PipeUse::mask`: what its pipe is called, and what a set that starts with it is.
    pub pipes: &'static [[&'static str; 2]],
    /// Whether a micro-operation gets its pipe on entering the scheduler, before it is known which will be free.
    pub binds_early: bool,
    /// The cycles that the smallest loops take for an iteration, as each ends in a taken branch.
    pub least_loop_cycles: f32,
    /// The micro-operations on vector registers that a loop sustains in a cycle.
    pub vector_rate: f32,
    /// `None` if the core's figures are `llvm-mca`'s, which models no cache.
    pub cache: Option<Cache>,
}

/// How the first-level cache holds back accesses that hit it.
#[derive(Clone, Copy, Debug)]
pub struct Cache {
    /// An access that lies in two aligned blocks of this size is done twice.
    pub block_bytes: u8,
    /// The pipes that are then taken twice.
    pub pipes: u16,
    /// What a store of one or two bytes takes if the one before went to another line. A wider one takes a cycle.
    pub narrow_store_cycles: u8,
}

/// Work that any of some pipes can do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PipeUse {
    pub mask: u16,
    /// Zero in an unused entry.
    pub cycles: u8,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Timing {
    /// Cycles until the result. A base that is written back is ready after one.
    pub latency: u8,
    /// The same, counted from an input for which `Isa::is_read_late` holds.
    pub accumulate: u8,
    pub micro_ops: u8,
    pub pipes: [PipeUse; 3],
}

impl Timing {
    pub const fn new(latency: u8, accumulate: u8, micro_ops: u8, uses: &[(u16, u8)]) -> Timing {
        let mut pipes = [PipeUse { mask: 0, cycles: 0 }; 3];
        let mut index = 0;
        while index < uses.len() {
            pipes[index] = PipeUse { mask: uses[index].0, cycles: uses[index].1 };
            index += 1;
        }
        Timing { latency, accumulate, micro_ops, pipes }
    }

    /// Adds simple operations on these pipes.
    pub fn add(&mut self, mask: u16, count: u8) {
        self.micro_ops += count;
        self.occupy(PipeUse { mask, cycles: count });
    }

    /// Adds work that takes no issue slot.
    pub fn occupy(&mut self, PipeUse { mask, cycles }: PipeUse) {
        if let Some(pipe) = self.pipes.iter_mut().find(|pipe| pipe.mask == mask || pipe.cycles == 0) {
            *pipe = PipeUse { mask, cycles: pipe.cycles + cycles };
        }
    }
}

/// A [`Timing`], written `latency[/latency from the accumulator] micro-operations [pipes*cycles ..]`.
#[macro_export]
macro_rules! timing {
    ($latency:literal $(/ $accumulate:literal)? $micro_ops:literal [$($pipes:ident $(* $cycles:literal)?)*]) => {
        $crate::isa::Timing::new($latency, [$($accumulate,)? $latency][0], $micro_ops, &[$(($pipes, [$($cycles,)? 1][0])),*])
    };
}

/// Defines a constant for each pipe, with one bit each from `$index` up.
#[macro_export]
macro_rules! number_pipes {
    ($index:expr,) => {};
    ($index:expr, $first:ident $($rest:ident)*) => {
        const $first: u16 = 1 << $index;
        $crate::number_pipes!($index + 1, $($rest)*);
    };
}

/// Defines each pipe as a bit, and `PIPES` for [`Model::pipes`], from groups such as `vector: V0 V1`.
#[macro_export]
macro_rules! define_pipes {
    ($($role:ident: $($pipe:ident)+),+) => {
        $crate::number_pipes!(0, $($($pipe)+)+);
        const PIPES: &[[&str; 2]] =
            &[$($([concat!(stringify!($role), " pipe ", stringify!($pipe)), concat!(stringify!($role), " pipes")]),+),+];
    };
}

/// Defines `Cpu`, an index into the caller's `CORES`. Each `Core` there has a `name`, and `timings` with a `model` and
/// with `of_class`, which gives one timing for a class of instructions, or a narrow and a wide one.
#[macro_export]
macro_rules! index_cores {
    ($class:ty) => {
        /// A core to tune for.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub struct Cpu(u8);

        impl Cpu {
            pub(crate) const COUNT: usize = CORES.len();

            pub fn all() -> impl Iterator<Item = Cpu> {
                (0..Cpu::COUNT as u8).map(Cpu)
            }

            /// Below [`Cpu::COUNT`].
            pub(crate) fn index(self) -> usize {
                self.0.into()
            }

            fn core(self) -> &'static Core {
                &CORES[self.index()]
            }

            pub fn name(self) -> &'static str {
                self.core().name
            }

            #[inline]
            pub fn model(self) -> &'static $crate::isa::Model {
                &self.core().timings.model
            }

            /// The timing of a class: for 64-bit general registers or the widest vectors if `wide`.
            pub fn class_timing(self, class: $class, wide: bool) -> $crate::isa::Timing {
                let timings = (self.core().timings.of_class)(class);
                timings[if wide { timings.len() - 1 } else { 0 }]
            }
        }
    };
}
