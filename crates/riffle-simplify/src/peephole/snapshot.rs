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

    /// Adds an instruction that comes from code that has been folded.
    pub(crate) fn add(&mut self, func: &Function, value: Value) {
        self.0.resize(func.values.len(), 0);
        self.0[value.index()] = fingerprint(&func[value]);
    }

    pub(crate) fn has(&self, value: Value, inst: &Inst) -> bool {
        self.0.get(value.index()).is_some_and(|&print| print != 0 && print == fingerprint(inst))
    }
}

fn fingerprint(inst: &Inst) -> u32 {
    inst.args.iter().fold(inst.args.len() as u32, |print, arg| print.rotate_left(11) ^ arg.as_u32()) << 1 | 1
}
