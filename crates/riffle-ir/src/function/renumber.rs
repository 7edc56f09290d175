//! Gives back the ids of removed values and blocks. Every side table has an entry for each id, so after a pass that
//! removes much, the next ones are quicker and touch less memory.

use cranelift_entity::packed_option::{PackedOption, ReservedValue};
use cranelift_entity::{EntityRef, PrimaryMap};

use super::{Block, Function};
use crate::{Constant, Op, Value};

/// Renumbering waits until at most this share of the values, in hundredths, are instructions that remain.
const WORTHWHILE_SHARE: usize = 60;
/// Below this many values, tables cost next to nothing.
const FEWEST_VALUES: usize = 128;

impl Function {
    /// Renumbers values and blocks, in their order, if that frees many ids, and says whether it did. The function must
    /// be compact.
    pub fn reclaim_ids(&mut self) -> bool {
        let remaining: usize = self.layout.iter().map(|&block| self[block].insts.len()).sum();
        let pays = self.values.len() >= FEWEST_VALUES && 100 * remaining <= WORTHWHILE_SHARE * self.values.len();
        if pays {
            self.renumber();
        }
        pays
    }

    fn renumber(&mut self) {
        let (mut has_value, mut has_block) = (vec![false; self.values.len()], vec![false; self.blocks.len()]);
        self.params.iter().for_each(|param| has_value[param.index()] = true);
        for &block in &self.layout {
            has_block[block.index()] = true;
            for &value in &self[block].insts {
                has_value[value.index()] = true;
                self[value].args.iter().for_each(|arg| has_value[arg.index()] = true);
            }
        }
        // Address analysis needs the value of a symbol itself, even if only its offsets are used.
        for ((_, constant), value) in &self.constant_values {
            has_value[value.index()] |= matches!(constant, Constant::Address(_, 0));
        }
        let (values, blocks) = (keep(&mut self.values, &has_value), keep(&mut self.blocks, &has_block));
        let value = |old: &mut Value| *old = values[old.index()].unwrap();
        let block = |old: &mut Block| *old = blocks[old.index()].unwrap();
        for inst in self.values.values_mut() {
            debug_assert!(!matches!(inst.op, Op::Nop | Op::Forward));
            inst.args.iter_mut().for_each(value);
            inst.block = inst.block.expand().map_or(inst.block, |old| blocks[old.index()]);
        }
        for data in self.blocks.values_mut() {
            data.insts.iter_mut().for_each(value);
            data.preds.iter_mut().for_each(block);
            data.succs.iter_mut().for_each(block);
        }
        self.params.iter_mut().for_each(value);
        self.layout.iter_mut().for_each(block);
        let stays = |old: &mut Value| values[old.index()].expand().map(|new| *old = new).is_some();
        self.number_values.retain(|_, value| stays(value));
        self.constant_values.retain(|_, value| stays(value));
        self.value_names.renumber(&values);
        self.block_names.renumber(&blocks);
    }
}

/// Drops the entries that are not `wanted`, and returns the new id of each old one.
fn keep<K: EntityRef + ReservedValue, V>(entries: &mut PrimaryMap<K, V>, wanted: &[bool]) -> Vec<PackedOption<K>> {
    let mut kept = Vec::from(std::mem::take(entries));
    let (mut ids, mut count) = (Vec::with_capacity(wanted.len()), 0);
    kept.retain(|_| {
        let stays = wanted[ids.len()];
        ids.push(stays.then(|| K::new(count)).into());
        count += usize::from(stays);
        stays
    });
    *entries = kept.into();
    ids
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use cranelift_entity::EntityRef;

    use crate::{Builder, Context, Function, Op, Signature, Symbol, Type, verify};

    #[test]
    fn what_remains_keeps_its_meaning_and_its_names() {
        let mut func = Function::new(Symbol::new(0), Arc::new(Signature::new(Type::I32, [Type::I32])));
        let (entry, param) = (func.entry(), func.params[0]);
        let [unused, exit] = [(); 2].map(|()| func.add_block());
        Builder::new(&mut func, unused).push(Op::Unreachable, Type::VOID, &[]);
        let mut b = Builder::new(&mut func, entry);
        let sums: Vec<_> = (0..200).map(|term| b.binary_int(Op::Add, param, term)).collect();
        b.jump(exit);
        Builder::new(&mut func, exit).ret(Some(sums[150]));
        func.value_names.insert(sums[150], "kept");
        func.block_names.insert(exit, "exit");

        let cx = Context::default();
        func.remove_unreachable_blocks();
        func.remove_dead_code(&cx);
        assert!(func.reclaim_ids());

        verify::verify_function(&func, &cx).unwrap();
        assert_eq!((func.values.len(), func.blocks.len()), (5, 2));
        let (sum, term) = (func[func.entry()].insts[0], func.int(Type::I32, 150));
        assert_eq!(func.matches(sum, Op::Add), Some([func.params[0], term]));
        assert_eq!((func.value_names.get(&sum), func.block_names.get(&func.layout[1])), (Some("kept"), Some("exit")));
        let dropped = func.int(Type::I32, 7);
        assert_eq!(func.bits(dropped), Some(7));
    }
}
