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
