//! Dead store elimination, backwards through each block: removes a write whose bytes are written again, or die, with no
//! read in between. It needs alias analysis.
//!
//! ```text
//! *p = 1; x = y + z; *p = 2;    =>    x = y + z; *p = 2;
//! ```

use riffle_ir::analysis::alias::Region;
use riffle_ir::{Context, Function, Op, Value};

use super::{LazyAliases, Span};

/// How many later writes and reads a write is compared with.
const WINDOW: usize = 48;

pub fn run(func: &mut Function, cx: &Context) -> bool {
    let (mut aliases, mut dead) = (LazyAliases::default(), Vec::new());
    // The block's later accesses, the nearest last, each with what it overwrites.
    let mut later: Vec<(Value, Option<Span>)> = Vec::new();
    for &block in &func.layout {
        later.clear();
        for &value in func[block].insts.iter().rev().filter(|&&value| !func[value].op.is_pure()) {
            let written = match func[value].op {
                Op::Load(_) => None,
                Op::LifetimeEnd => Some(Span { base: func[value].args[0], offset: 0, size: u64::MAX }),
                _ => Span::of(func, cx, value),
            };
            match written {
                Some(span)
                    if func[value].op != Op::LifetimeEnd && is_dead(func, cx, &mut aliases, value, span, &later) =>
                {
                    dead.push(value)
                }
                _ => later.push((value, written)),
            }
        }
    }
    dead.iter().for_each(|&value| func.remove(value));
    if !dead.is_empty() {
        func.compact();
    }
    !dead.is_empty()
}

fn is_dead(
    func: &Function,
    cx: &Context,
    aliases: &mut LazyAliases,
    write: Value,
    span: Span,
    later: &[(Value, Option<Span>)],
) -> bool {
    let is_local = matches!(func[span.base].op, Op::Alloca(_));
    let ends_it = |&(value, written): &(Value, Option<Span>)| {
        written.is_some_and(|written| written.covers(span)) || is_local && func[value].op == Op::Return
    };
    let Some(distance) = later.iter().rev().take(WINDOW).position(ends_it) else { return false };
    let bulk =
        Region { pointer: func[write].args[0], size: Some(span.size), metadata: Default::default(), is_written: true };
    let region = crate::edit::unscoped_region(func, cx, write).unwrap_or(bulk);
    !later.iter().rev().take(distance + 1).any(|&(value, _)| {
        func.may_stop(cx, value)
            || func.reads_memory(cx, value) && aliases.get(func, cx).may_be_read_by(func, cx, region, value)
    })
}
