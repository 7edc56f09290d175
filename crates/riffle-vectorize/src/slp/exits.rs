//! Keeps what a loop carried in a vector together where its exit joins the path around the loop.

use riffle_ir::{Block, Builder, Function, Op, Value};

use crate::body::Lanes;

/// A vector that leaves a loop, and the block on the way out that extracts its lanes.
pub(super) struct Exit {
    pub vector: Value,
    pub block: Block,
}

impl Exit {
    /// Gives the phis that take the lanes one vector phi. Returns the block that follows, where the lanes are used.
    pub fn join(&self, func: &mut Function) -> Block {
        let join = func[self.block].succs[0];
        self.merge_phis(func, join);
        join
    }

    fn merge_phis(&self, func: &mut Function, join: Block) -> Option<()> {
        let (vector, &[a, b]) = (func.resolve(self.vector), &func[join].preds[..]) else { return None };
        let (ty, side) = (func.ty(vector), usize::from(a != self.block));
        let around = Some(if side == 0 { b } else { a })
            .filter(|&pred| func.terminator(pred).is_some_and(|last| matches!(func[last].op, Op::Jump | Op::Branch)))?;
        let mut phis = vec![None; ty.lanes() as usize];
        for phi in func.phis(join) {
            if let Some([source, lane]) = func.matches(func.resolve(func[phi].args[side]), Op::ExtractElement)
                && func.resolve(source) == vector
            {
                *phis.get_mut(func.bits(lane)? as usize)? = Some(phi);
            }
        }
        let phis: Lanes = phis.into_iter().collect::<Option<_>>()?;
        let mut inputs = [vector; 2];
        inputs[1 - side] = func.poison(ty);
        for (lane, &phi) in (0..).zip(&phis) {
            let other = func.resolve(func[phi].args[1 - side]);
            inputs[1 - side] = Builder::new(func, around).insert_lane(inputs[1 - side], other, lane);
        }
        let merged = Builder::new(func, join).phi(ty, &inputs);
        let leading = func[join].insts.iter().take_while(|&&value| func[value].op == Op::Phi || func[value].is_gone());
        let leading = leading.count();
        let (rest, location) = (func[join].insts.split_off(leading), func[phis[0]].location);
        for (lane, &phi) in (0..).zip(&phis) {
            let extract = Builder::new(func, join).located(location).extract(merged, lane);
            func.replace(phi, extract);
        }
        func[join].insts.extend(rest);
        Some(())
    }
}
