//! Removes loads of what is known already, and stores that nothing reads.

pub mod constants;
pub mod loads;
pub mod stores;

use riffle_ir::analysis::alias::Aliases;
use riffle_ir::{Context, Function, Op, Value};

use crate::edit::base_and_offset;

/// Some bytes at a constant distance from a pointer.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Span {
    base: Value,
    offset: i64,
    size: u64,
}

impl Span {
    /// What a plain load reads, or what a plain store, fill or copy writes.
    fn of(func: &Function, cx: &Context, value: Value) -> Option<Span> {
        let inst = &func[value];
        let (pointer, size) = match inst.op {
            Op::Load(_) if inst.is_plain_access() => (inst.args[0], cx.types.store_size(inst.ty)),
            Op::Store(_) if inst.is_plain_access() => (inst.args[1], cx.types.store_size(func.ty(inst.args[0]))),
            Op::MemSet(_) | Op::MemCopy(_) | Op::MemMove(_) if inst.flags.is_empty() => {
                (inst.args[0], func.bits(inst.args[2])? as u64)
            }
            _ => return None,
        };
        let (base, offset) = base_and_offset(func, pointer);
        Some(Span { base, offset, size })
    }

    fn end(self) -> i128 {
        i128::from(self.offset) + i128::from(self.size)
    }

    fn covers(self, other: Span) -> bool {
        self.base == other.base && self.offset <= other.offset && self.end() >= other.end()
    }

    fn is_beside(self, other: Span) -> bool {
        self.base == other.base && (self.end() <= other.offset.into() || other.end() <= self.offset.into())
    }
}

/// Alias analysis, made when the first question is asked.
#[derive(Default)]
pub struct LazyAliases(Option<Aliases>);

impl LazyAliases {
    pub fn get(&mut self, func: &Function, cx: &Context) -> &mut Aliases {
        self.0.get_or_insert_with(|| Aliases::new(func, cx, &func.reverse_postorder()))
    }
}
