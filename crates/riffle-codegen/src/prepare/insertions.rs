//! New instructions for the middle of blocks, which are put in place together so that each block is rewritten once.

use riffle_ir::{Block, Builder, Function, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

#[derive(Default)]
pub(super) struct Insertions {
    /// For an instruction, those that go before it.
    before: FxHashMap<Value, SmallVec<[Value; 4]>>,
    blocks: Vec<Block>,
}

impl Insertions {
    /// Builds instructions to go before `next`, which may itself be removed or replaced.
    pub fn before(&mut self, func: &mut Function, next: Value, build: impl FnOnce(&mut Builder) -> Value) -> Value {
        let (block, location) = (func.block_of(next).unwrap_or_else(|| func.entry()), func[next].location);
        let insts = std::mem::take(&mut func[block].insts);
        let built = build(&mut Builder::new(func, block).located(location));
        self.before.entry(next).or_default().extend(std::mem::replace(&mut func[block].insts, insts));
        self.blocks.push(block);
        built
    }

    /// Puts the instructions in their blocks, and says whether there were any.
    pub fn apply(&mut self, func: &mut Function) -> bool {
        let any = !self.blocks.is_empty();
        self.blocks.sort_unstable();
        self.blocks.dedup();
        for block in self.blocks.drain(..) {
            for value in func.take_insts(block) {
                if let Some(new) = self.before.remove(&value) {
                    func[block].insts.extend_from_slice(&new);
                }
                func[block].insts.push(value);
            }
        }
        any
    }
}
