//! Reads what the options and a loop's `llvm.loop` metadata ask of the vectorizer.

use riffle_ir::{Attr, Block, Context, Flags, Function};

use super::Missed;
use crate::Options;

#[derive(Clone, Copy)]
pub(super) struct Hints {
    pub width: Option<u32>,
    pub interleave: Option<u32>,
    /// Whether to vectorize whatever it costs.
    pub forced: bool,
    pub horizontal: bool,
    /// Whether only the cycles are wanted, for which no wider step is priced or made.
    pub is_forecast: bool,
    pub quick: bool,
    pub frugal: bool,
}

impl Hints {
    /// Also returns the flags that the hints grant to float reductions.
    pub fn read(func: &Function, cx: &Context, options: &Options, latch: Block) -> Result<(Hints, Flags), Missed> {
        let metadata = func.terminator(latch).map(|branch| func[branch].metadata).unwrap_or_default();
        let hint = |name: &str| cx.metadata.loop_hint(metadata, name).and_then(|operands| operands.first()?.int());
        let power_of_two = |count: u32| (count > 0).then(|| 1 << count.min(64).ilog2());
        let (enable, asked_width) = (hint("llvm.loop.vectorize.enable"), hint("llvm.loop.vectorize.width"));
        let width = options.force_width.or(asked_width.map(|width| width as u32)).and_then(power_of_two);
        let no_unrolling = cx.metadata.loop_hint(metadata, "llvm.loop.unroll.disable").map(|_| 1);
        let interleave =
            options.force_interleave.or(hint("llvm.loop.interleave.count").map(|count| count as u32)).or(no_unrolling);
        let is_asked = enable == Some(1) || asked_width.is_some_and(|width| width > 1);
        if enable == Some(0) || width == Some(1) || !is_asked && func.signature.attrs.has(Attr::MINSIZE) {
            return Err(Missed::Disabled);
        }
        let hints = Hints {
            width,
            interleave: interleave.and_then(power_of_two),
            forced: is_asked || width.is_some(),
            horizontal: options.horizontal,
            is_forecast: false,
            quick: options.quick,
            frugal: options.frugal,
        };
        Ok((hints, if is_asked { Flags::REASSOC } else { Flags::empty() }))
    }
}
