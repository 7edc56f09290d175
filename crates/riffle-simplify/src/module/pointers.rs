//! Traces each pointer of a function to the parameters that it may be based on.

use cranelift_entity::SecondaryMap;
use riffle_ir::{Attr, Context, Function, Op, Value};

/// What a pointer may be based on: a bit for each parameter.
pub type Sources = u64;
/// Anything but the parameters and the frame.
pub const ELSEWHERE: Sources = 1 << 63;
/// The function's own stack objects.
pub const FRAME: Sources = 1 << 62;

/// How often sources are carried round loops before giving up.
const ROUNDS: usize = 4;

/// Where a function's pointers come from, and which parameters it lets escape.
pub struct Pointers {
    sources: SecondaryMap<Value, Sources>,
    pub captured: Sources,
}

impl Pointers {
    pub fn new(func: &Function, cx: &Context) -> Option<Pointers> {
        let mut pointers = Pointers { sources: SecondaryMap::with_default(ELSEWHERE), captured: 0 };
        pointers.sources.resize(func.values.len());
        for (index, &param) in func.params.iter().enumerate() {
            pointers.sources[param] = (index < FRAME.ilog2() as usize).then(|| 1 << index)?;
        }
        let derived: Vec<Value> = func
            .insts()
            .filter(|&value| {
                func.ty(value) == riffle_ir::Type::PTR
                    && matches!(func[value].op, Op::PtrAdd(_) | Op::Select | Op::Phi | Op::Alloca(_))
            })
            .collect();
        derived.iter().for_each(|&value| {
            pointers.sources[value] = if matches!(func[value].op, Op::Alloca(_)) { FRAME } else { 0 }
        });
        (0..ROUNDS).find(|_| derived.iter().filter(|&&value| pointers.widen(func, value)).count() == 0)?;
        for value in func.insts() {
            let inst = &func[value];
            for (index, &arg) in inst.args.iter().enumerate().filter(|&(_, &arg)| func.ty(arg).is_ptr()) {
                let is_kept = match inst.op {
                    Op::Load(_) | Op::Store(_) => inst.is_plain_access() && index + 1 == inst.args.len(),
                    Op::PtrAdd(_) | Op::Select | Op::Phi => !inst.ty.is_vector(),
                    Op::MemCopy(_) | Op::MemMove(_) | Op::MemSet(_) | Op::Prefetch | Op::ICmp(_) => true,
                    Op::Call(_) | Op::Invoke(_) => {
                        index > 0 && func.argument_has(cx, value, index - 1, Attr::NOCAPTURE)
                    }
                    _ => false,
                };
                pointers.captured |= if is_kept { 0 } else { pointers.sources[arg] & !(ELSEWHERE | FRAME) };
            }
        }
        Some(pointers)
    }

    fn widen(&mut self, func: &Function, value: Value) -> bool {
        let pointers = func[value].args.iter().filter(|&&arg| func.ty(arg).is_ptr());
        let sources = pointers.fold(self.sources[value], |all, &arg| all | self.sources[arg]);
        std::mem::replace(&mut self.sources[value], sources) != sources
    }

    /// What a pointer may be based on. One from elsewhere may be any that escaped.
    pub fn of(&self, pointer: Value) -> Sources {
        self.sources[pointer] | if self.sources[pointer] & ELSEWHERE == 0 { 0 } else { self.captured }
    }
}
