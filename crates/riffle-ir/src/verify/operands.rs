//! The operand and result types that each operation allows.

use crate::{
    Attr, Callee, Constant, Context, Function, Inst, MathFn, Op, Ordering, Reduction, RmwOp, Sign, Signature, Type,
};

const VOID: Type = Type::VOID;
const PTR: Type = Type::PTR;

/// The error is the rule that is broken.
type Ruling = Result<(), &'static str>;

const WRONG_OPERANDS: (bool, &str) = (false, "the operands must be those that the operation is defined for");

fn require(holds: bool, rule: &'static str) -> Ruling {
    if holds { Ok(()) } else { Err(rule) }
}

fn is_scalar_int(ty: Type) -> bool {
    ty.is_int() && !ty.is_vector()
}

/// Whether both are scalars, or vectors of as many lanes.
fn same_shape(a: Type, b: Type) -> bool {
    a.is_vector() == b.is_vector() && a.lanes() == b.lanes() && !a.is_aggregate() && !b.is_aggregate()
}

fn member(cx: &Context, ty: Type, index: u32) -> Type {
    cx.types.member(ty, index.into()).map_or(VOID, |(member, _)| member)
}

fn is_pair(cx: &Context, ty: Type, members: [Type; 2]) -> bool {
    cx.types.member_count(ty) == 2 && [0, 1].map(|index| member(cx, ty, index)) == members
}

/// `args` are the types of the instruction's operands.
pub(super) fn check(func: &Function, cx: &Context, inst: &Inst, args: &[Type]) -> Ruling {
    use Op::*;
    let (op, ty) = (inst.op, inst.ty);
    require(!args.contains(&VOID), "an operand must have a value")?;
    let uniform = |count: usize| args.len() == count && args.iter().all(|&arg| arg == ty);
    let int =
        |count| require(ty.is_int() && uniform(count), "the operands and the result must be integers of one type");
    let float =
        |count| require(ty.is_float() && uniform(count), "the operands and the result must be floats of one type");
    match op {
        Add | Sub | Mul | Div(_) | Rem(_) | Shl | Shr(_) | And | Or | Xor | Min(_) | Max(_) => int(2),
        AddSat(_) | SubSat(_) | ShlSat(_) | Expect | AbsDiff(_) | RoundingShr(_) => int(2),
        HalvingAdd(_)
        | RoundingHalvingAdd(_)
        | HalvingSub(_)
        | MulHigh(_)
        | DoublingMulHigh
        | RoundingDoublingMulHigh => {
            int(2).and(require((2..=64).contains(&ty.lane_bits()), "the lanes must have from 2 to 64 bits"))
        }
        Abs | Ctpop | Ctlz | Cttz | BitReverse => int(1),
        Bswap => int(1).and(require(ty.lane_bits().is_multiple_of(16), "there must be an even number of bytes")),
        Fshl | Fshr => int(3),
        FAdd | FSub | FMul | FDiv | FRem | CopySign | FMin(_) | FMax(_) | Math(MathFn::Pow | MathFn::Atan2) => float(2),
        Fma | FMulAdd => float(3),
        Math(MathFn::Lrint | MathFn::Lround) => conversion(FpToInt(Sign::Signed), args, ty),
        Math(MathFn::Powi | MathFn::Ldexp | MathFn::Frexp | MathFn::Modf | MathFn::SinCos) => mixed(cx, op, args, ty),
        FNeg | FAbs | Sqrt | Round(_) | Canonicalize | Math(_) => float(1),
        ICmp(_) | FCmp(_) | ThreeWayCmp(_) | IsFpClass(_) | Select | ExtractValue(_) | InsertValue(_) => {
            mixed(cx, op, args, ty)
        }
        AddOverflow(_) | SubOverflow(_) | MulOverflow(_) => mixed(cx, op, args, ty),
        Freeze => require(uniform(1), "the result must have the operand's type"),
        Phi => {
            let fits = ty != VOID && inst.block.expand().is_some_and(|block| uniform(func[block].preds.len()));
            require(fits, "a phi must have an operand of its type for each predecessor")
        }
        ExtractElement | InsertElement | Shuffle(_) | Reduce(_) | PartialAdd | PairwiseAdd(_) | LookUp | Row => {
            across_lanes(func, op, args, ty)
        }
        Prefetch | ObjectSize | IsConstant | Assume | Trap | Keep | LandingPad => special(func, inst, args),
        Call(_) | Foreign(_) | Asm(_) => call(func, op, args, ty),
        Invoke(_) => call(func, op, args, ty).and(terminator(func, inst, args)),
        _ if op.is_terminator() => require(ty == VOID, "there must be no result").and(terminator(func, inst, args)),
        _ if op.is_cast() || matches!(op, TruncSat(..)) => conversion(op, args, ty),
        _ => memory(cx, op, args, ty),
    }
}

/// The computations whose operands and result have different types.
fn mixed(cx: &Context, op: Op, args: &[Type], ty: Type) -> Ruling {
    use Op::*;
    let (holds, rule) = match (op, args) {
        (ICmp(_), &[a, b]) => {
            (a == b && (a.is_int() || a.is_ptr()) && ty == a.with_int(1), "`icmp` compares integers or pointers")
        }
        (FCmp(_), &[a, b]) => (a == b && a.is_float() && ty == a.with_int(1), "`fcmp` compares floats"),
        (ThreeWayCmp(_), &[a, b]) => {
            let fits = a == b && a.is_int() && ty.is_int() && ty.lane_bits() > 1 && same_shape(a, ty);
            (fits, "two integers must give one of at least 2 bits")
        }
        (IsFpClass(_), &[x]) => (x.is_float() && ty == x.with_int(1), "a float must give a flag"),
        (Select, &[condition, a, b]) => {
            let chooses = condition == Type::I1 || condition == ty.with_int(1);
            (chooses && a == ty && b == ty, "a condition must choose between two values of one type")
        }
        (AddOverflow(_) | SubOverflow(_) | MulOverflow(_), &[a, b]) => {
            (a == b && a.is_int() && is_pair(cx, ty, [a, a.with_int(1)]), "two integers must give one and a flag")
        }
        (Math(function @ (MathFn::Powi | MathFn::Ldexp)), &[x, n]) => {
            let shaped = same_shape(n, ty) || function == MathFn::Powi && !n.is_vector();
            (x == ty && ty.is_float() && n.is_int() && shaped, "the operands must be a float and an integer")
        }
        (Math(MathFn::Frexp), &[x]) => {
            let n = member(cx, ty, 1);
            let fits = x.is_float() && n.is_int() && same_shape(x, n) && is_pair(cx, ty, [x, n]);
            (fits, "a float must give a float and an integer")
        }
        (Math(MathFn::Modf | MathFn::SinCos), &[x]) => {
            (x.is_float() && is_pair(cx, ty, [x, x]), "a float must give two")
        }
        (ExtractValue(index), &[whole]) => {
            (ty != VOID && member(cx, whole, index) == ty, "the result must be that member")
        }
        (InsertValue(index), &[whole, part]) => {
            (whole == ty && member(cx, ty, index) == part, "the value must have that member's type")
        }
        _ => WRONG_OPERANDS,
    };
    require(holds, rule)
}

fn across_lanes(func: &Function, op: Op, args: &[Type], ty: Type) -> Ruling {
    use Op::*;
    let folds =
        |x: Type| ty.is_int() && ty.is_vector() && x.is_int() && x.is_vector() && x.lanes().is_multiple_of(ty.lanes());
    let (holds, rule) = match (op, args) {
        (ExtractElement, &[vector, index]) => (
            vector.is_vector() && ty == vector.lane() && is_scalar_int(index),
            "a vector and an index must give a lane",
        ),
        (InsertElement, &[vector, lane, index]) => {
            let fits = vector == ty && ty.is_vector() && lane == ty.lane() && is_scalar_int(index);
            (fits, "a vector must take a lane of its type at an index")
        }
        (Shuffle(mask), &[a, b]) => {
            let in_range = func[mask].iter().all(|lane| (-1..2 * a.lanes() as i32).contains(lane));
            let fits = a == b && a.is_vector() && in_range && ty == a.vector(func[mask].len() as u32);
            (fits, "a mask must pick lanes from two vectors of one type")
        }
        (Reduce(reduction), [start @ .., vector]) => {
            let floats =
                matches!(reduction, Reduction::FAdd | Reduction::FMul | Reduction::FMin(_) | Reduction::FMax(_));
            let starts = if reduction.has_start() { start == [ty] } else { start.is_empty() };
            let fits = starts && vector.is_vector() && vector.lane() == ty;
            (fits && if floats { ty.is_float() } else { ty.is_int() }, "a reduction must give its vector's lane type")
        }
        (PartialAdd, &[sum, x]) => {
            (sum == ty && folds(x) && x.lane() == ty.lane(), "the addend must have a multiple of the sum's lanes")
        }
        (Row, &[table, Type::I64]) => {
            (ty.is_vector() && table.is_vector() && table.lane() == ty.lane(), "a row must have its table's lanes")
        }
        (LookUp, &[table, indices]) => {
            let fits = indices == ty && ty.is_int() && ty.is_vector() && table.is_vector() && table.lane() == ty.lane();
            (fits, "a table and its indices must have the result's integer lanes")
        }
        (PairwiseAdd(_), &[x]) => {
            (folds(x) && x.lane_bits() <= ty.lane_bits(), "the operand must have a multiple of the result's lanes")
        }
        _ => WRONG_OPERANDS,
    };
    require(holds, rule)
}

/// Hints, traps and landing pads.
fn special(func: &Function, inst: &Inst, args: &[Type]) -> Ruling {
    let ty = inst.ty;
    let has_settings = inst.args.iter().skip(1).all(|&arg| func.bits(arg).is_some());
    let (holds, rule) = match (inst.op, args) {
        (Op::Prefetch, [PTR, Type::I32, Type::I32, Type::I32]) => {
            (ty == VOID && has_settings, "settings must be constant")
        }
        (Op::ObjectSize, [PTR, Type::I1, Type::I1, Type::I1]) => {
            (is_scalar_int(ty) && has_settings, "settings must be constant")
        }
        (Op::IsConstant, [_]) => (ty == Type::I1, "the result must be a flag"),
        (Op::Assume, [Type::I1]) | (Op::Trap, []) | (Op::Keep, _) => (ty == VOID, "there must be no result"),
        (Op::LandingPad, _) => {
            let constant = inst.args.iter().all(|&clause| func.constant(clause).is_some());
            let clauses_fit = constant && args.iter().all(|&clause| clause == PTR || clause.is_aggregate());
            let fits = clauses_fit && func.personality.is_some() && ty != VOID;
            (fits, "a `landingpad` needs constant clauses and a personality")
        }
        _ => WRONG_OPERANDS,
    };
    require(holds, rule)
}

fn call(func: &Function, op: Op, args: &[Type], ty: Type) -> Ruling {
    let fits = op.call().is_some_and(|id| {
        let (signature, has_pointer) = (&func[id].signature, matches!(op, Op::Call(_) | Op::Invoke(_)));
        let expected = has_pointer.then_some(PTR).into_iter().chain(signature.params.iter().map(|param| param.ty));
        expected.eq(args.iter().copied())
            && ty == signature.result.ty
            && signature.variadic.unwrap_or(0) as usize <= signature.params.len()
            && has_pointer == (func[id].callee == Callee::Pointer)
    });
    require(fits, "a call must match its signature")?;
    op.call().map_or(Ok(()), |id| passing(&func[id].signature))
}

/// The attributes that give a parameter a place of its own.
pub(super) fn passing(signature: &Signature) -> Ruling {
    let (mut results, mut chains) = (0, 0);
    for param in &signature.params {
        let [is_result, is_chain] = [param.attrs.sret.is_some(), param.attrs.has(Attr::NEST)].map(u32::from);
        let roles = is_result + is_chain + u32::from(param.attrs.byval.is_some());
        require(
            roles <= u32::from(param.ty == PTR),
            "only a pointer may be `sret`, `nest` or `byval`, and only one of these",
        )?;
        (results, chains) = (results + is_result, chains + is_chain);
    }
    require(results <= 1 && chains <= 1, "only one parameter may be `sret`, and one `nest`")
}

fn conversion(op: Op, args: &[Type], to: Type) -> Ruling {
    let &[from] = args else { return Err("a conversion has one operand") };
    let order = from.lane_bits().cmp(&to.lane_bits());
    let (holds, rule) = match op {
        Op::Bitcast => {
            let fits = from.bits() == to.bits() && from.bits() > 0 && from.is_ptr() == to.is_ptr();
            return require(fits, "a `bitcast` must keep the size, and pointers must stay pointers");
        }
        _ if !same_shape(from, to) => (false, "a conversion must keep the number of lanes"),
        Op::Trunc => (from.is_int() && to.is_int() && order.is_gt(), "`trunc` must narrow an integer"),
        Op::TruncSat(..) => (
            from.is_int() && to.is_int() && order.is_gt() && to.lane_bits() <= 64,
            "a saturation must narrow an integer to at most 64 bits",
        ),
        Op::Ext(_) => (from.is_int() && to.is_int() && order.is_lt(), "an extension must widen an integer"),
        Op::FpTrunc => (from.is_float() && to.is_float() && order.is_gt(), "`fptrunc` must narrow a float"),
        Op::FpExt => (from.is_float() && to.is_float() && order.is_lt(), "`fpext` must widen a float"),
        Op::IntToFp(_) => (from.is_int() && to.is_float(), "an integer must give a float"),
        Op::PtrToInt => (from.is_ptr() && to.is_int(), "a pointer must give an integer"),
        Op::IntToPtr => (from.is_int() && to.is_ptr(), "an integer must give a pointer"),
        _ => (from.is_float() && to.is_int(), "a float must give an integer"),
    };
    require(holds, rule)
}

fn is_atomic_type(ty: Type) -> bool {
    ty.bits() >= 8 && ty.bits().is_power_of_two()
}

fn memory(cx: &Context, op: Op, args: &[Type], ty: Type) -> Ruling {
    use Op::*;
    let masks = |pointer: Type, mask: Type, data: Type| {
        let address = if matches!(op, Gather(_) | Scatter(_)) { data.with_lane(PTR) } else { PTR };
        data.is_vector() && mask == data.with_int(1) && pointer == address
    };
    let (holds, rule) = match (op, args) {
        (Load(access), &[PTR]) | (Store(access), &[_, PTR]) => {
            let (data, barred) =
                if let [data, _] = *args { (data, Ordering::Acquire) } else { (ty, Ordering::Release) };
            let atomic_fits = is_atomic_type(data) && access.ordering != barred && access.ordering != Ordering::AcqRel;
            (
                (ty == VOID) == (args.len() == 2) && (access.ordering == Ordering::NotAtomic || atomic_fits),
                "an atomic access needs a fitting ordering, and a size that is a power of two",
            )
        }
        (PtrAdd(_), &[pointer, index]) => {
            let fits = |operand: Type| !operand.is_vector() || same_shape(operand, ty);
            let shaped = fits(pointer) && fits(index) && ty.is_vector() == (pointer.is_vector() || index.is_vector());
            (
                pointer.is_ptr() && ty.is_ptr() && index.is_int() && shaped,
                "pointers and indices must have as many lanes",
            )
        }
        (PtrMask, &[pointer, mask]) => {
            (pointer == ty && ty.is_ptr() && mask == ty.with_int(64), "a pointer's mask must be an `i64`")
        }
        (GranuleLoad, &[PTR]) => (matches!(ty.bits(), 128 | 256), "a granule is 16 or 32 bytes"),
        (MaskedLoad(_), &[_, _, data]) | (MaskedStore(_), &[data, _, _])
            if data.is_vector() && !data.lane_bits().is_multiple_of(8) =>
        {
            (false, "a masked access of lanes that are not whole bytes is not supported")
        }
        (MaskedLoad(_) | Gather(_), &[pointer, mask, other]) => {
            (other == ty && masks(pointer, mask, ty), "the mask must fit the vector")
        }
        (MaskedStore(_) | Scatter(_), &[data, pointer, mask]) => {
            (ty == VOID && masks(pointer, mask, data), "the mask must fit the vector")
        }
        (MemCopy(_) | MemMove(_), &[PTR, PTR, length]) | (MemSet(_), &[PTR, Type::I8, length]) => {
            (ty == VOID && is_scalar_int(length) && length.bits() <= 64, "a length must be an integer")
        }
        (AtomicRmw(operation, access), &[PTR, value]) => {
            let floats = matches!(operation, RmwOp::FAdd | RmwOp::FSub | RmwOp::FMin | RmwOp::FMax);
            let fits = operation == RmwOp::Xchg && !(ty.is_vector() && ty.is_ptr())
                || if floats { ty.is_float() } else { is_scalar_int(ty) };
            (
                value == ty && is_atomic_type(ty) && fits && access.ordering >= Ordering::Monotonic,
                "the value and the ordering must suit the atomic operation",
            )
        }
        (CmpXchg(access, failure), &[PTR, old, new]) => {
            let fits = old == new && is_atomic_type(old) && !old.is_float() && is_pair(cx, ty, [old, Type::I1]);
            (fits && access.ordering.min(failure) >= Ordering::Monotonic, "`cmpxchg` exchanges integers or pointers")
        }
        (Alloca(_), [Type::I64]) | (StackSave, []) | (ThreadLocal, [PTR]) => {
            (ty == PTR, "the result must be a pointer")
        }
        (Fence(_), [])
        | (LifetimeStart | LifetimeEnd | StackRestore | VaStart | VaEnd, [PTR])
        | (VaCopy, [PTR, PTR]) => (ty == VOID, "there must be no result"),
        (VaArg, [PTR]) => (ty != VOID, "there must be a result"),
        _ => (false, "an access to memory needs its operands, with a pointer for each address"),
    };
    require(holds, rule)
}

fn terminator(func: &Function, inst: &Inst, args: &[Type]) -> Ruling {
    let targets = inst.block.expand().map_or(0, |block| func[block].succs.len());
    let result = func.signature.result.ty;
    let (holds, rule) = match inst.op {
        Op::Jump => (args.is_empty() && targets == 1, "a jump has one target"),
        Op::Branch => (args == [Type::I1] && targets == 2, "a branch has an `i1` condition and two targets"),
        Op::Switch => {
            let is_case = |&case| {
                func.ty(case) == args[0]
                    && func.constant(case).is_some_and(|case| matches!(case, Constant::Bits(_) | Constant::Wide(_)))
            };
            let fits =
                targets == args.len() && targets > 0 && is_scalar_int(args[0]) && inst.args[1..].iter().all(is_case);
            (fits, "the cases of a `switch` must be integer constants of its value's type")
        }
        Op::IndirectBranch => (args == [PTR], "`indirectbr` takes a pointer"),
        Op::Invoke(_) => (targets == 2, "an `invoke` has two targets"),
        Op::Return => (
            targets == 0 && if result == VOID { args.is_empty() } else { args == [result] },
            "`ret` must take the function's result type",
        ),
        Op::Resume => (
            targets == 0 && matches!(args, [exception] if exception.is_aggregate()),
            "`resume` takes what a `landingpad` gives",
        ),
        _ => (args.is_empty() && targets == 0, "`unreachable` has no operands or targets"),
    };
    require(holds, rule)
}
