//! Rules that take aggregates and vectors apart again, so that their members are plain values.

use riffle_ir::{Align, Args, Builder, Constant, Flags, Op, Type, Value, fold};

use super::{Expr, Peephole, Rewriter};

/// How many insertions a search for one member or lane passes.
const MAX_CHAIN: usize = 64;
/// An aggregate with more members stays whole in phis, loads and stores.
const MAX_MEMBERS: u64 = 8;

impl Peephole<'_> {
    /// The member if it was inserted, or else the oldest aggregate that has the same one.
    fn find_member(&self, mut aggregate: Value, index: u32) -> Result<Value, Value> {
        for _ in 0..MAX_CHAIN {
            let e = self.expr(aggregate);
            match e.op {
                Op::InsertValue(at) if at == index => return Ok(self.func.resolve(e.b)),
                Op::InsertValue(_) => aggregate = self.func.resolve(e.a),
                _ => break,
            }
        }
        Err(aggregate)
    }

    pub(super) fn extract_member(&mut self, e: Expr, index: u32) -> Option<Value> {
        match self.find_member(e.a, index) {
            Ok(member) => Some(member),
            Err(source) if source != e.a => Some(self.make_unary(e.op, e.ty, source)),
            Err(_) if index == 0 && self.has_one_use(e.a) && fold::wrapping_op(self.op(e.a)).is_some() => {
                let checked = self.expr(e.a);
                Some(self.make_binary(fold::wrapping_op(checked.op)?.0, checked.a, checked.b))
            }
            Err(_) => {
                let [condition, then, otherwise] = self.func.matches(e.a, Op::Select)?;
                let [then, otherwise] = [then, otherwise].map(|arm| self.make_unary(e.op, e.ty, arm));
                Some(self.make_select(condition, then, otherwise))
            }
        }
    }

    /// The aggregate of which this insertion completes a copy.
    pub(super) fn reassembled(&self, e: Expr, last: u32) -> Option<Value> {
        let source = self.unary(e.b, Op::ExtractValue(last)).filter(|&source| self.ty(source) == e.ty)?;
        let is_copied = |index| {
            self.find_member(e.a, index).is_ok_and(|member| self.unary(member, Op::ExtractValue(index)) == Some(source))
        };
        (u64::from(last) + 1 == self.cx.types.member_count(e.ty) && (0..last).all(is_copied)).then_some(source)
    }

    pub(super) fn make_aggregate(&mut self, ty: Type, members: &[Value]) -> Value {
        let empty = self.func.poison(ty);
        (0..).zip(members).fold(empty, |whole, (index, &member)| {
            self.make(Op::InsertValue(index), ty, &[whole, member], Flags::empty())
        })
    }

    /// The types and offsets of a small aggregate's members.
    fn few_members(&self, ty: Type) -> Option<Vec<(Type, u64)>> {
        let count = Some(self.cx.types.member_count(ty)).filter(|count| (1..=MAX_MEMBERS).contains(count))?;
        (0..count).map(|index| self.cx.types.member(ty, index).filter(|(member, _)| !member.is_aggregate())).collect()
    }

    pub(super) fn load_members(&mut self, e: Expr, align: Align) -> Option<Value> {
        let layout = self.few_members(e.ty)?;
        let load = |(ty, offset): (Type, u64)| {
            let address = self.make_offset(e.a, offset as i64, Flags::INBOUNDS | Flags::NUSW);
            self.make_load(ty, address, align.at_offset(offset as i64))
        };
        let members: Args = layout.into_iter().map(load).collect();
        Some(self.make_aggregate(e.ty, &members))
    }

    pub(super) fn store_members(&mut self, e: Expr, align: Align) -> Option<()> {
        for (index, (ty, offset)) in (0..).zip(self.few_members(self.ty(e.a))?) {
            let member = self.make_unary(Op::ExtractValue(index), ty, e.a);
            let address = self.make_offset(e.b, offset as i64, Flags::INBOUNDS | Flags::NUSW);
            self.make_store(member, address, align.at_offset(offset as i64));
        }
        Some(())
    }

    /// Places one phi for each member, if some predecessor builds the aggregate.
    pub(super) fn split_aggregate_phi(&mut self, phi: Value) -> Option<Args> {
        let (ty, inputs) = (self.ty(phi), &self.func[phi].args);
        let count = Some(self.cx.types.member_count(ty)).filter(|count| (1..=MAX_MEMBERS).contains(count))?;
        let is_built = inputs.iter().any(|&input| matches!(self.op(input), Op::InsertValue(_)));
        if !is_built
            || inputs.iter().any(|&input| self.op(input).is_terminator())
            || self.func[self.block].preds.contains(&self.block)
        {
            return None;
        }
        let (inputs, preds) = (inputs.clone(), self.func[self.block].preds.clone());
        let split = |index: u32| {
            let (member, _) = self.cx.types.member(ty, index.into())?;
            let op = Op::ExtractValue(index);
            let parts = inputs.iter().zip(&preds).map(|(&input, &pred)| {
                self.find_member(input, index).unwrap_or_else(|source| {
                    let source = if self.op(source).is_terminator() { input } else { source };
                    fold::fold(self.func, op, member, &[source])
                        .unwrap_or_else(|| Builder::new(self.func, pred).push(op, member, &[source]))
                })
            });
            let parts: Args = parts.collect();
            let part = self.create(Op::Phi, member, &parts, Flags::empty());
            self.place(part);
            // Worked out later, its range would take what a branch says of an input for the last iteration's too.
            self.ranges.update(self.func, self.cx, part);
            Some(part)
        };
        (0..count as u32).map(split).collect()
    }

    pub(super) fn extract_lane(&mut self, e: Expr) -> Option<Value> {
        let (mut vector, mut lane) = (e.a, self.bits(e.b).filter(|&lane| lane < self.ty(e.a).lanes().into())?);
        for _ in 0..MAX_CHAIN {
            if let Some([rest, scalar, at]) = self.func.matches(vector, Op::InsertElement) {
                if self.bits(at)? == lane {
                    return Some(scalar);
                }
                vector = rest;
            } else if let Some((a, b, mask)) = self.func.shuffle(vector) {
                let (source, lanes) = (u128::try_from(mask[lane as usize]).ok()?, u128::from(self.ty(a).lanes()));
                (vector, lane) = (if source < lanes { a } else { b }, source % lanes);
            } else {
                break;
            }
        }
        (vector != e.a).then(|| {
            let lane = self.func.intern(Type::I64, Constant::Bits(lane));
            self.make(e.op, e.ty, &[vector, lane], Flags::empty())
        })
    }

    /// Checked arithmetic that cannot overflow.
    pub(super) fn checked(&mut self, e: Expr) -> Option<Value> {
        let (op, sign) = fold::wrapping_op(e.op)?;
        self.cannot_overflow(op, sign, e.a, e.b).then(|| {
            let members =
                [self.make_flagged(op, e.a, e.b, Flags::no_wrap(sign)), self.int(self.ty(e.a).with_int(1), 0)];
            self.make_aggregate(e.ty, &members)
        })
    }
}
