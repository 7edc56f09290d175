//! Each core's pipes, and the timing of each cost class on it, from the vendors' optimization guides and published
//! measurements.
//!
//! A timing reads `latency issue-slots [pipes*cycles ..]`. Where there are two, the second is for 64-bit general
//! registers and `ymm` registers.

/// The mean of the scalar loops that their pipes would let run in one cycle, timed on Zen 3.
const LEAST_LOOP_CYCLES: f32 = 1.3;

macro_rules! core {
    (
        issue_width: $width:literal,
        vector_rate: $vector_rate:literal,
        pipes: [$($pipes:tt)*] { $($group:ident = $members:expr;)* },
        loads: $($load_latency:literal $load_pipes:tt),+;
        stores: $($store_pipes:tt),+;
        block_bytes: $block:literal,
        narrow_store_cycles: $narrow:literal,
        $($($class:ident)+ => $($latency:literal $micro_ops:literal $uses:tt),+;)*
    ) => {
        use riffle_codegen::isa::{Cache, Model, Timing};
        use riffle_codegen::{define_pipes, timing};

        use crate::cpu::timing::Timings;
        use crate::isa::Class;

        define_pipes!($($pipes)*);
        $(const $group: u16 = $members;)*

        fn timings(class: Class) -> &'static [Timing] {
            match class {
                $($(Class::$class)|+ => const { &[$(timing!($latency $micro_ops $uses)),+] },)*
            }
        }

        pub(in crate::cpu) const TIMINGS: Timings = Timings {
            model: Model {
                issue_width: $width,
                in_order: false,
                pipes: PIPES,
                binds_early: true,
                least_loop_cycles: super::LEAST_LOOP_CYCLES,
                vector_rate: $vector_rate,
                cache: Some(Cache { block_bytes: $block, pipes: LOAD | STORE, narrow_store_cycles: $narrow }),
            },
            loads: [$(timing!($load_latency 0 $load_pipes)),+],
            stores: [$(timing!(0 0 $store_pipes)),+],
            of_class: timings,
        };
    };
}

pub mod ice_lake;
pub mod skylake;
pub mod zen;
