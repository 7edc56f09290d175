//! The operations whose result depends on their operands alone.

use std::rc::Rc;
use std::sync::Arc;

use riffle_ir::{Builder, Constant, Flags, Function, Inst, MathFn, Op, Sign, Signature, Type, Value, lifted};

use crate::datum::{self, lane_count};
use crate::{Cause, Datum, Int, Lane, Machine, Outcome, float, integer};

/// Of a lane-wise operation.
const MAX_OPERANDS: usize = 3;

/// A lifted operation as a function of plain ones, and the value that is its result.
pub(crate) type Expansion = Rc<(Function, Value)>;

/// One lane of a lane-wise operation that passes poison on. The first operand has the type `from`.
pub(crate) fn lanewise(op: Op, flags: Flags, ty: Type, from: Type, args: &[&Lane]) -> Outcome<Lane> {
    if let Op::Div(sign) | Op::Rem(sign) = op {
        integer::check_division(sign, ty.lane_bits(), args[0], args[1])?;
    }
    let mut defined = [const { &Int::ZERO }; MAX_OPERANDS];
    for (slot, lane) in defined.iter_mut().zip(args) {
        let Some(lane) = lane else { return Ok(None) };
        *slot = lane;
    }
    let args = &defined[..args.len()];
    if !ty.is_float() && !from.is_float() {
        return Ok(integer::evaluate(op, flags, ty.lane_bits(), from.lane_bits(), args));
    }
    let floats = if matches!(op, Op::Math(MathFn::Powi | MathFn::Ldexp)) { &args[..1] } else { args };
    if floats.iter().any(|lane| float::is_excluded(from, flags, lane)) {
        return Ok(None);
    }
    Ok(float::evaluate(op, flags, ty, from, args)?.filter(|lane| !float::is_excluded(ty, flags, lane)))
}

/// A lane-wise operation on whole values.
pub(crate) fn map_lanes(op: Op, flags: Flags, ty: Type, from: Type, args: &[&Datum]) -> Outcome<Datum> {
    let lane = |index| {
        let lanes: [&Lane; MAX_OPERANDS] =
            std::array::from_fn(|nth| args.get(nth).map_or(&None, |arg| arg.lane(index)));
        lanewise(op, flags, ty, from, &lanes[..args.len()])
    };
    if ty.lanes() == 1 { lane(0).map(Datum::one) } else { (0..ty.lanes() as usize).map(lane).collect() }
}

/// Two vectors of `lanes`, one after the other, from a function that gives a lane of each.
fn two_results(lanes: u32, both: impl Fn(usize) -> Outcome<Option<[Int; 2]>>) -> Outcome<Datum> {
    let pairs = (0..lanes as usize).map(both).collect::<Outcome<Vec<_>>>()?;
    Ok((0..2).flat_map(|which| pairs.iter().map(move |pair| Some(pair.as_ref()?[which].clone()))).collect())
}

impl Machine<'_> {
    pub(crate) fn pure(&mut self, func: &Function, inst: &Inst, args: &[&Datum]) -> Outcome<Datum> {
        let (op, ty, flags, types) = (inst.op, inst.ty, inst.flags, &self.cx.types);
        let from = func.ty(inst.args[0]);
        let lanes = 0..ty.lanes() as usize;
        let index = |arg: usize| args[arg].lane(0).as_ref()?.below(from.lanes()).map(|index| index as usize);
        let overflowing = |op, sign| {
            two_results(from.lanes(), |lane| {
                let operands = args[0].lane(lane).as_ref().zip(args[1].lane(lane).as_ref());
                Ok(operands.map(|(a, b)| integer::with_overflow(op, sign, from.lane_bits(), a, b)))
            })
        };
        let member = |number: u32| {
            let size = |number| types.member(from, number).map_or(0, |(member, _)| lane_count(types, member));
            let start = (0..number.into()).map(size).sum::<usize>();
            start..start + size(number.into())
        };
        Ok(match op {
            _ if op.is_lifted() => self.expanded(func, inst, args)?,
            Op::Select => {
                let pick = |lane| args[if args[0].lane(lane).as_ref()?.bit(0) { 1 } else { 2 }].lane(lane).clone();
                (0..args[1].0.len())
                    .map(|lane| pick(lane).filter(|lane| !float::is_excluded(ty, flags, lane)))
                    .collect()
            }
            Op::Freeze => self.frozen(ty, args[0])?,
            Op::ICmp(_) | Op::FCmp(_) if self.options.frozen_masks && ty.is_vector() => {
                self.frozen(ty, &map_lanes(op, flags, ty, from, args)?)?
            }
            Op::Bitcast if from == ty => args[0].clone(),
            Op::Bitcast => datum::bitcast(args[0], from, ty),
            Op::PtrAdd(scale) => {
                let bits = func.ty(inst.args[1]).lane_bits();
                let add = |lane| {
                    let index = args[1].lane(lane).as_ref()?.read(bits, Sign::Signed);
                    self.memory.offset(args[0].lane(lane).as_ref()?, &index, scale, flags)
                };
                if ty.is_vector() { lanes.map(add).collect() } else { Datum::one(add(0)) }
            }
            Op::AddOverflow(sign) => overflowing(Op::Add, sign)?,
            Op::SubOverflow(sign) => overflowing(Op::Sub, sign)?,
            Op::MulOverflow(sign) => overflowing(Op::Mul, sign)?,
            Op::Math(function @ (MathFn::Frexp | MathFn::Modf | MathFn::SinCos)) => {
                let second = types.member(ty, 1).map_or(from, |(member, _)| member).lane_bits();
                let both = two_results(from.lanes(), |lane| {
                    let pair = args[0].lane(lane).as_ref().map(|x| float::pair(function, from, x)).transpose()?;
                    Ok(pair.map(|[a, b]| [a, b.wrap(second)]))
                })?;
                self.with_chosen_floats(ty, flags, both)
            }
            Op::ExtractElement => Datum::from_iter([index(1).and_then(|index| args[0].0[index].clone())]),
            Op::InsertElement => {
                let index = index(2);
                lanes.map(|lane| args[usize::from(index? == lane)].lane(lane).clone()).collect()
            }
            Op::Shuffle(mask) => {
                let count = from.lanes() as usize;
                let pick =
                    |&source: &i32| usize::try_from(source).ok().and_then(|at| args[at / count].0[at % count].clone());
                func[mask].iter().map(pick).collect()
            }
            Op::Reduce(reduction) => {
                let mut terms = args.iter().flat_map(|arg| &arg.0);
                let first = terms.next().cloned().flatten();
                let join =
                    |sum: Lane, term| lanewise(self.with_chosen_rule(reduction.op()), flags, ty, ty, &[&sum, term]);
                self.with_chosen_floats(ty, flags, Datum::one(terms.try_fold(first, join)?))
            }
            Op::PartialAdd => {
                let mut sums = args[0].clone();
                for (lane, term) in (usize::from(self.options.arbitrary)..).zip(&args[1].0) {
                    let sum = &mut sums.0[lane % lanes.len()];
                    *sum = lanewise(Op::Add, Flags::empty(), ty, ty, &[sum, term])?;
                }
                sums
            }
            Op::ExtractValue(number) => args[0].0[member(number)].iter().cloned().collect(),
            Op::InsertValue(number) => {
                let mut whole = args[0].clone();
                whole.0[member(number)].clone_from_slice(&args[1].0);
                whole
            }
            Op::ThreadLocal | Op::Expect => args[0].clone(),
            Op::IsConstant => Datum::scalar(self.options.arbitrary != 0),
            Op::ObjectSize if self.options.arbitrary != 0 => {
                let left = args[0].word(0).ok().and_then(|address| Some(self.memory.extent(address)?.1 - address));
                Datum::of(ty, [left.unwrap_or(self.options.arbitrary.into())])
            }
            // The size may also be unknown: 0 if the second operand asks for the least, and all ones otherwise.
            Op::ObjectSize => Datum::of(ty, [i32::from(args.get(1).and_then(|least| least.bits(0)) == Some(1)) - 1]),
            Op::FNeg | Op::FAbs | Op::CopySign => map_lanes(op, flags, ty, from, args)?,
            _ => self.with_chosen_floats(ty, flags, map_lanes(self.with_chosen_rule(op), flags, ty, from, args)?),
        })
    }

    fn frozen(&mut self, ty: Type, value: &Datum) -> Outcome<Datum> {
        let arbitrary = std::mem::replace(&mut self.options.arbitrary, self.frozen_byte);
        let open = self.constant(ty, &Constant::Undef);
        self.options.arbitrary = arbitrary;
        if value.0.contains(&None) {
            self.frozen_byte = self.frozen_byte.wrapping_add(self.options.drift);
            self.has_frozen_poison = true;
        }
        Ok(value.0.iter().zip(open?.0).map(|(lane, open)| lane.clone().or(open)).collect())
    }

    /// Runs the IR's one expansion of a lifted operation.
    fn expanded(&mut self, func: &Function, inst: &Inst, args: &[&Datum]) -> Outcome<Datum> {
        let from = func.ty(inst.args[0]);
        let expansion = self.expansions.entry((inst.op, inst.ty, from)).or_insert_with(|| {
            let signature = Signature::new(inst.ty, inst.args.iter().map(|&arg| func.ty(arg)));
            let mut body = Function::new(func.symbol, Arc::new(signature));
            let (params, entry) = (body.params.clone(), body.entry());
            let result = lifted::expand(&mut Builder::new(&mut body, entry), inst.op, inst.ty, &params);
            Rc::new((body, result.expect("every lifted operation has an expansion")))
        });
        let (body, result) = &*expansion.clone();
        let mut values: Vec<Datum> = args.iter().map(|&arg| arg.clone()).collect();
        for step in body.values.values().skip(args.len()) {
            let value = match step.op {
                Op::Const(id) => self.constant(step.ty, &body[id])?,
                _ => {
                    let operands: Vec<&Datum> = step.args.iter().map(|arg| &values[arg.as_u32() as usize]).collect();
                    self.pure(body, step, &operands)?
                }
            };
            values.push(value);
        }
        Ok(values.swap_remove(result.as_u32() as usize))
    }

    pub(crate) fn constant(&mut self, ty: Type, constant: &Constant) -> Outcome<Datum> {
        self.charge_value(ty)?;
        let mut lanes = Datum::default();
        self.for_each_leaf(ty, constant, |_, _, _, leaf| {
            lanes.0.extend(leaf.0);
            Ok(())
        })?;
        Ok(lanes)
    }

    /// Visits the scalars and vectors inside a constant, in order, with their types and offsets.
    pub(crate) fn for_each_leaf(
        &mut self,
        ty: Type,
        constant: &Constant,
        mut visit: impl FnMut(&mut Self, Type, u64, Datum) -> Outcome<()>,
    ) -> Outcome<()> {
        let types = &self.cx.types;
        let mut pending = vec![(ty, constant.clone(), 0, 0)];
        while let Some((ty, constant, offset, next)) = pending.pop() {
            if !ty.is_aggregate() {
                let lanes = (0..ty.lanes() as usize).map(|lane| self.constant_lane(ty, &constant.element(lane)));
                let leaf = lanes.collect::<Outcome<_>>()?;
                visit(self, ty, offset, leaf)?;
            } else if types.size(ty) > 0
                && let Some((member, at)) = types.member(ty, next)
            {
                let element = constant.element(next as usize);
                pending.extend([(ty, constant, offset, next + 1), (member, element, offset + at, 0)]);
            }
        }
        Ok(())
    }

    fn constant_lane(&self, ty: Type, constant: &Constant) -> Outcome<Lane> {
        let address = |symbol| Int::from(self.address_of(symbol));
        let exact = match *constant {
            Constant::Poison => return Ok(None),
            Constant::Undef => datum::arbitrary(ty, self.options.arbitrary),
            Constant::Bits(bits) => bits.into(),
            Constant::Wide(ref words) => {
                words.iter().rev().fold(Int::ZERO, |high, &word| (high << 64) | Int::from(word))
            }
            Constant::Address(symbol, offset) => address(symbol) + Int::from(offset),
            Constant::Difference(plus, minus, offset) => address(plus) - address(minus) + Int::from(offset),
            Constant::BlockAddress(symbol, label) => self.block_address(symbol, label).into(),
            Constant::Bytes(_) | Constant::Elements(_) => return Err(Cause::Undefined("a constant of the wrong type")),
        };
        Ok(Some(exact.wrap(ty.lane_bits())))
    }
}
