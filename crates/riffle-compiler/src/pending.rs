//! Stands in for the passes that have not landed yet. Each part goes when its crate has the real thing.

pub mod riffle_simplify {
    use riffle_ir::{Context, Function, Module};

    pub const PASSES: &[(&str, fn(&mut Function, &Context) -> bool)] = &[];
    pub struct Options<'a> {
        pub parallel: bool,
        pub after_pass: Option<&'a (dyn Fn(&'static str, &Function, &Context) + Sync)>,
    }
    pub fn simplify_module(_: &mut Module, options: &Options) {
        _ = (options.parallel, options.after_pass);
    }
    pub fn clean_up(_: &mut Function, _: &Context) {}
}

pub mod riffle_vectorize {
    use riffle_aarch64::Target;
    use riffle_ir::{Context, Function, Remark};

    #[derive(Clone, Copy, Debug, Default)]
    pub struct Options {
        pub slp_threshold: i32,
        pub horizontal: bool,
        pub force_width: Option<u32>,
        pub force_interleave: Option<u32>,
        pub remarks: bool,
    }
    pub fn vectorize_loops(_: &mut Function, _: &Context, _: &Target, _: &Options, _: &mut Vec<Remark>) -> bool {
        false
    }
    pub use ::riffle_vectorize::combine;
    pub use vectorize_loops as vectorize_straight_line;
}
