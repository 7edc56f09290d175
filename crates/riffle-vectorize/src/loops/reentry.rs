//! The way back to vectors after a slow path. The scalar loop does the step that had it, and starts all over from there:
//!
//! ```text
//! again: state = phi(start, where the scalar loop has come)
//!        tests, vector loops
//!        scalar loop, which goes to `again` after a step's iterations
//! ```

use riffle_ir::{Block, Builder, Flags, Function, IntPredicate, Op, Type};

use crate::body::Lanes;

pub(super) struct Reentry {
    again: Block,
}

impl Reentry {
    /// Puts the loop's start behind phis that already have both their operands, so that what is then learnt of it holds
    /// for any. The function is not valid until `close` adds the second edge, or `abandon` takes those operands away.
    pub fn open(func: &mut Function, preheader: Block, header: Block) -> Option<Reentry> {
        let again = func.split_edge(preheader, header);
        let side = func.pred_index(header, again)?;
        for phi in func.phis(header).collect::<Lanes>() {
            let (ty, first, next) = (func.ty(phi), func[phi].args[side], func[phi].args[1 - side]);
            func[phi].args[side] = Builder::new(func, again).phi(ty, &[first, next]);
        }
        Some(Reentry { again })
    }

    pub fn abandon(self, func: &mut Function) {
        func.phis(self.again).collect::<Lanes>().into_iter().for_each(|start| func[start].args.truncate(1));
    }

    /// Has the scalar loop start over after `width` iterations, if it was entered by way of `resume`.
    pub fn close(self, func: &mut Function, header: Block, latch: Block, resume: Block, width: u32) {
        let (entry, back) = (func[resume].succs[0], func.split_edge(latch, header));
        // Counting down from zero takes for ever.
        let allowed: Lanes = (func[entry].preds.clone().into_iter())
            .map(|pred| func.int(Type::I64, if pred == resume { width.into() } else { 0 }))
            .collect();
        let allowed = Builder::new(func, entry).phi(Type::I64, &allowed);
        let left = Builder::new(func, header).phi(Type::I64, &[allowed, allowed]);
        let (Some(side), Some(branch)) = (func.pred_index(header, back), func.terminator(back)) else { return };
        let location = func[branch].location;
        let mut b = Builder::new(func, back).located(location);
        let fewer = b.binary_int(Op::Add, left, -1);
        let goes_on = b.icmp_int(IntPredicate::Ne, fewer, 0);
        func[left].args[side] = fewer;
        (func[branch].op, func[branch].args) = (Op::Branch, [goes_on][..].into());
        func[branch].flags |= Flags::REMAINDER;
        func.add_edge(back, self.again);
    }
}
