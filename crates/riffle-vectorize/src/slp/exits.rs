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
        if func[join].preds.len() == 1 && func.phis(join).next().is_none() {
            let count = func[self.block].insts.len();
            let extracts: Lanes = func[self.block].insts.drain(..count - 1).collect();
            after_phis(func, join, |b| extracts.into_iter().for_each(|extract| b.append(extract)));
        }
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
        after_phis(func, join, |b| {
            b.location = b.func[phis[0]].location;
            for (lane, &phi) in (0..).zip(&phis) {
                let extract = b.extract(merged, lane);
                b.func.replace(phi, extract);
            }
        });
        Some(())
    }
}

/// Puts what `build` makes at the start of a block.
pub(super) fn after_phis<T>(func: &mut Function, block: Block, build: impl FnOnce(&mut Builder) -> T) -> T {
    let leads = |&&value: &&Value| matches!(func[value].op, Op::Phi | Op::LandingPad) || func[value].is_gone();
    let leading = func[block].insts.iter().take_while(leads).count();
    let rest = func[block].insts.split_off(leading);
    let built = build(&mut Builder::new(func, block));
    func[block].insts.extend(rest);
    built
}
