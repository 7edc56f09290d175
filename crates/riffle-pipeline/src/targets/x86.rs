//! The cores and features of x86-64.

pub use riffle_aarch64::Target;
use riffle_ir::Module;

use super::{ByFunction, Request};
use crate::Error;

pub(super) fn is_core(name: &str) -> bool {
    cores().any(|core| core == name)
}

pub(super) fn cores() -> impl Iterator<Item = &'static str> {
    ["x86-64-v3"].into_iter()
}

pub(super) fn settle(_: &Request, _: &Module) -> Result<ByFunction<Target>, Error> {
    Err(Error::new("this build has no back end for x86-64: name another triple with `--target`"))
}
