//! What a function looked like when it was last folded, so that the next walk can pass over what is still the same.

use cranelift_entity::EntityRef;
use riffle_ir::{Function, Inst, Value};

/// A fingerprint of each instruction's operands, or zero. A chance match only costs a missed rewrite.
#[derive(Default)]
pub struct Snapshot(Vec<u32>);

impl Snapshot {
    pub fn of(func: &Function) -> Snapshot {
        let mut prints = vec![0; func.values.len()];
        func.insts().for_each(|value| prints[value.index()] = fingerprint(&func[value]));
        Snapshot(prints)
    }

    /// Adds an instruction that has been folded.
    #[inline(always)]
    pub(crate) fn add(&mut self, func: &Function, value: Value) {
        if self.0.len() <= value.index() {
            self.grow(func);
        }
        self.0[value.index()] = fingerprint(&func[value]);
    }

    #[cold]
    fn grow(&mut self, func: &Function) {
        self.0.resize(func.values.len() + func.values.len() / 4 + 8, 0);
    }

    /// Has an instruction folded again.
    pub(crate) fn forget(&mut self, value: Value) {
        self.0.get_mut(value.index()).into_iter().for_each(|print| *print = 0);
    }

    #[inline]
    pub(crate) fn has(&self, value: Value, inst: &Inst) -> bool {
        self.0.get(value.index()).is_some_and(|&print| print == fingerprint(inst))
    }
}

#[inline(always)]
fn fingerprint(inst: &Inst) -> u32 {
    let mix = |print: u32, arg: &Value| print.rotate_left(13) ^ arg.as_u32();
    let args = &inst.args[..];
    let print = match args.first().zip(args.last()) {
        Some((first, last)) if args.len() <= 2 => mix(first.as_u32(), last),
        _ => args.iter().fold(args.len() as u32, mix),
    };
    print << 1 | 1
}
