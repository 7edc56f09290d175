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
    #[inline]
    pub(crate) fn add(&mut self, func: &Function, value: Value) {
        if self.0.len() <= value.index() {
            self.0.resize(func.values.len() + func.values.len() / 8, 0);
        }
        self.0[value.index()] = fingerprint(&func[value]);
    }

    /// Has an instruction folded again.
    pub(crate) fn forget(&mut self, value: Value) {
        self.0.get_mut(value.index()).into_iter().for_each(|print| *print = 0);
    }

    #[inline]
    pub(crate) fn has(&self, value: Value, inst: &Inst) -> bool {
        self.0.get(value.index()).is_some_and(|&print| print != 0 && print == fingerprint(inst))
    }
}

#[inline]
fn fingerprint(inst: &Inst) -> u32 {
    let print = match inst.args[..] {
        [] => 0,
        [only] => only.as_u32(),
        [first, last] => first.as_u32().rotate_left(15) ^ last.as_u32(),
        ref all => all.iter().fold(all.len() as u32, |print, arg| print.rotate_left(11) ^ arg.as_u32()),
    };
    print << 1 | 1
}
