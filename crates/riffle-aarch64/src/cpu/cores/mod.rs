//! Each core's pipes, and the timing of each cost class on it. The figures are those that `llvm-mca` reports.
//!
//! A timing reads `latency[/latency from the accumulator] micro-operations [pipes*cycles ..]`. Where there are two, the
//! second is for `X` registers and 128-bit vectors.

macro_rules! core {
    (
        issue_width: $width:literal,
        in_order: $in_order:literal,
        pipes: [$($pipes:tt)*] { $($group:ident = $members:expr;)* },
        address_update: $update:ident,
        $($($class:ident)+ => $($latency:literal $(/ $accumulate:literal)? $micro_ops:literal $uses:tt),+;)*
    ) => {
        use riffle_codegen::isa::{Model, Timing};
        use riffle_codegen::{define_pipes, timing};

        use crate::cpu::timing::Timings;
        use crate::isa::Class;

        define_pipes!($($pipes)*);
        $(const $group: u16 = $members;)*

        fn timings(class: Class) -> &'static [Timing] {
            match class {
                $($(Class::$class)|+ => const { &[$(timing!($latency $(/ $accumulate)? $micro_ops $uses)),+] },)*
            }
        }

        pub(in crate::cpu) const TIMINGS: Timings = Timings {
            model: Model {
                issue_width: $width,
                in_order: $in_order,
                pipes: PIPES,
                binds_early: false,
                least_loop_cycles: 0.0,
                vector_rate: $width as f32,
                cache: None,
            },
            address_update: $update,
            of_class: timings,
        };
    };
}

pub mod cortex_a53;
pub mod cortex_a72;
pub mod neoverse_n1;
pub mod neoverse_v1;
pub mod neoverse_v2;
