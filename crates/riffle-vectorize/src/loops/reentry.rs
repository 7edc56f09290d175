//! The way back to vectors after a slow path. The scalar loop does the step that had it, and starts all over from there:
//!
//! ```text
//! again: state = phi(start, where the scalar loop has come)
//!        tests, vector loops
//!        scalar loop, which goes to `again` after a step's iterations
//! ```

use riffle_ir::{Block, Builder, Flags, Function, IntPredicate, Op, Type, Value};

use crate::body::Lanes;

pub(super) struct Reentry {
    again: Block,
    /// Each phi of the loop's header, and the one that gives its start.
    starts: Vec<(Value, Value)>,
}

impl Reentry {
    /// Hides the loop's start behind phis, so that what is then learnt of it holds for any.
    pub fn open(func: &mut Function, preheader: Block, header: Block) -> Option<Reentry> {
        let again = func.split_edge(preheader, header);
        let side = func.pred_index(header, again)?;
        let phis: Lanes = func.phis(header).collect();
        let hide = |phi: Value| {
            let (ty, first) = (func.ty(phi), func[phi].args[side]);
            let start = Builder::new(func, again).phi(ty, &[first]);
            func[phi].args[side] = start;
            (phi, start)
        };
        Some(Reentry { again, starts: phis.into_iter().map(hide).collect() })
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
        for (phi, start) in self.starts {
            let next = func[phi].args[side];
            func[start].args.push(next);
        }
    }
}
