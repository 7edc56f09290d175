//! Tells a test which rules were tried and which applied, so that none goes unchecked. Only debug builds record.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

/// The text of each rule that was tried, and whether it applied.
pub type Tried = FxHashMap<&'static str, bool>;

thread_local! {
    static TRIED: RefCell<Option<Tried>> = const { RefCell::new(None) };
}

#[inline(always)]
pub fn note(rule: &'static str, has_applied: bool) {
    if cfg!(debug_assertions) {
        TRIED
            .with_borrow_mut(|tried| tried.iter_mut().for_each(|tried| *tried.entry(rule).or_default() |= has_applied));
    }
}

/// The rules that `work` tries on this thread.
pub fn record(work: impl FnOnce()) -> Tried {
    TRIED.set(Some(Tried::default()));
    work();
    TRIED.take().unwrap_or_default()
}
