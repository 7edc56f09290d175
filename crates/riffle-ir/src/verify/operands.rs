//! The operand and result types that each operation allows.

use crate::{Callee, Context, Function, Inst, MathFn, Op, Ordering, Reduction, RmwOp, Type};

const VOID: Type = Type::VOID;
const PTR: Type = Type::PTR;

fn require(holds: bool, rule: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(rule) }
}

fn is_scalar_int(ty: Type) -> bool {
    ty.is_int() && !ty.is_vector()
}

/// Whether both are scalars, or vectors of as many lanes.
fn same_shape(a: Type, b: Type) -> bool {
    a.is_vector() == b.is_vector() && a.lanes() == b.lanes() && !a.is_aggregate() && !b.is_aggregate()
}

/// The rule that an instruction breaks, if any. `args` are the types of its operands.
pub(super) fn check(func: &Function, cx: &Context, inst: &Inst, args: &[Type]) -> Result<(), &'static str> {
    use Op::*;
    let ty = inst.ty;
    require(!args.contains(&VOID), "an operand must have a value")?;
    let uniform = |count: usize| args.len() == count && args.iter().all(|&arg| arg == ty);
    let int =
        |count| require(ty.is_int() && uniform(count), "the operands and the result must be integers of one type");
    let float =
        |count| require(ty.is_float() && uniform(count), "the operands and the result must be floats of one type");
    let is_pair = |first, second| {
        cx.types.member_count(ty) == 2
            && [0, 1].map(|index| cx.types.member(ty, index).map(|member| member.0)) == [Some(first), Some(second)]
    };
    let is_constant = |index: usize| inst.args[index..].iter().all(|&arg| func.bits(arg).is_some());
    match inst.op {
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
        Bswap => int(1).and(require(ty.lane_bits() % 16 == 0, "there must be an even number of bytes to swap")),
        Fshl | Fshr => int(3),
        FAdd | FSub | FMul | FDiv | FRem | CopySign | FMin(_) | FMax(_) | Math(MathFn::Pow | MathFn::Atan2) => float(2),
        Fma | FMulAdd => float(3),
        Math(MathFn::Powi | MathFn::Ldexp) => require(
            matches!(*args, [x, n] if x == ty && ty.is_float() && n.is_int() && (same_shape(n, ty) || inst.op == Math(MathFn::Powi) && !n.is_vector())),
            "the operands must be a float and an integer",
        ),
        Math(MathFn::Frexp) => {
            let exponent = cx.types.member(ty, 1).map_or(VOID, |member| member.0);
            require(
                matches!(*args, [x] if x.is_float() && exponent.is_int() && same_shape(x, exponent) && is_pair(x, exponent)),
                "a float must give a float and an integer",
            )
        }
        Math(MathFn::Modf | MathFn::SinCos) => {
            require(matches!(*args, [x] if x.is_float() && is_pair(x, x)), "a float must give two of its type")
        }
        Math(MathFn::Lrint | MathFn::Lround) => conversion(FpToInt(crate::Sign::Signed), args, ty),
        FNeg | FAbs | Sqrt | Round(_) | Canonicalize | Math(_) => float(1),
        AddOverflow(_) | SubOverflow(_) | MulOverflow(_) => require(
            matches!(*args, [a, b] if a == b && a.is_int() && is_pair(a, a.with_int(1))),
            "two integers must give one and a flag",
        ),
        ICmp(_) | FCmp(_) => require(
            matches!(*args, [a, b] if a == b && ty == a.with_int(1) && if matches!(inst.op, FCmp(_)) { a.is_float() } else { a.is_int() || a.is_ptr() }),
            "`icmp` compares integers or pointers of one type, and `fcmp` floats",
        ),
        ThreeWayCmp(_) => require(
            matches!(*args, [a, b] if a == b && a.is_int() && ty.is_int() && ty.lane_bits() > 1 && same_shape(a, ty)),
            "two integers must give one of at least 2 bits",
        ),
        IsFpClass(_) => {
            require(matches!(*args, [x] if x.is_float() && ty == x.with_int(1)), "a float must give a flag")
        }
        Select => require(
            matches!(*args, [condition, a, b] if a == ty && b == ty && (condition == Type::I1 || condition == ty.with_int(1))),
            "a condition must choose between two values of one type",
        ),
        Freeze => require(uniform(1), "the result must have the operand's type"),
        Phi => require(
            ty != VOID && inst.block.expand().is_some_and(|block| uniform(func[block].preds.len())),
            "a phi must have an operand of its type for each predecessor",
        ),
        Trunc | Ext(_) | FpTrunc | FpExt | FpToInt(_) | FpToIntSat(_) | IntToFp(_) | PtrToInt | IntToPtr | Bitcast
        | TruncSat(..) => conversion(inst.op, args, ty),

        ExtractElement => require(
            matches!(*args, [vector, index] if vector.is_vector() && ty == vector.lane() && is_scalar_int(index)),
            "a vector and an index must give a lane",
        ),
        InsertElement => require(
            matches!(*args, [vector, lane, index] if vector == ty && ty.is_vector() && lane == ty.lane() && is_scalar_int(index)),
            "a vector must take a lane of its type at an index",
        ),
        Shuffle(mask) => require(
            matches!(*args, [a, b] if a == b && a.is_vector() && ty.is_vector() && ty.lane() == a.lane() && ty.lanes() as usize == func[mask].len() && func[mask].iter().all(|lane| (-1..2 * a.lanes() as i32).contains(lane))),
            "a mask must pick lanes from two vectors of one type",
        ),
        Reduce(reduction) => {
            let floats =
                matches!(reduction, Reduction::FAdd | Reduction::FMul | Reduction::FMin(_) | Reduction::FMax(_));
            let start: &[Type] = if reduction.has_start() { &[ty] } else { &[] };
            let fits = args
                .split_last()
                .is_some_and(|(vector, rest)| rest == start && vector.is_vector() && vector.lane() == ty);
            require(
                fits && if floats { ty.is_float() } else { ty.is_int() },
                "a reduction must give its vector's lane type",
            )
        }
        PartialAdd => require(
            matches!(*args, [sum, x] if sum == ty && ty.is_int() && ty.is_vector() && x.lane() == ty.lane() && x.lanes() % ty.lanes() == 0),
            "the second operand must have a multiple of the first's lanes",
        ),
        PairwiseAdd(_) => require(
            matches!(*args, [x] if x.is_int() && ty.is_int() && ty.is_vector() && x.is_vector() && x.lane_bits() <= ty.lane_bits() && x.lanes() % ty.lanes() == 0),
            "the operand must have a multiple of the result's lanes, and no wider ones",
        ),
        ExtractValue(index) => require(
            matches!(*args, [whole] if cx.types.member(whole, index.into()).is_some_and(|member| member.0 == ty)),
            "the result must be that member",
        ),
        InsertValue(index) => require(
            matches!(*args, [whole, part] if whole == ty && cx.types.member(ty, index.into()).is_some_and(|member| member.0 == part)),
            "the value must have that member's type",
        ),

        Prefetch => require(
            matches!(*args, [PTR, Type::I32, Type::I32, Type::I32]) && ty == VOID && is_constant(1),
            "a prefetch takes a pointer and three constants",
        ),
        ObjectSize => require(
            matches!(*args, [PTR, Type::I1, Type::I1, Type::I1]) && is_scalar_int(ty) && is_constant(1),
            "`llvm.objectsize` takes a pointer and three constants",
        ),
        IsConstant => require(args.len() == 1 && ty == Type::I1, "one value must give a flag"),
        Assume => require(args == [Type::I1] && ty == VOID, "an assumption must be an `i1`"),
        Trap => require(args.is_empty() && ty == VOID, "a trap has no operands"),
        Keep => require(ty == VOID, "there must be no result"),
        Call(id) | Invoke(id) | Foreign(id) | Asm(id) => {
            let (site, direct) = (&func[id], matches!(inst.op, Foreign(_) | Asm(_)));
            let expected =
                (!direct).then_some(PTR).into_iter().chain(site.signature.params.iter().map(|param| param.ty));
            let fixed = site.signature.variadic.unwrap_or(0) as usize;
            let fits = expected.eq(args.iter().copied())
                && ty == site.signature.result.ty
                && fixed <= site.signature.params.len();
            require(fits && direct != (site.callee == Callee::Pointer), "a call must match its signature")?;
            if matches!(inst.op, Invoke(_)) { terminator(func, inst, args) } else { Ok(()) }
        }
        LandingPad => require(
            func.personality.is_some()
                && ty != VOID
                && inst.args.iter().all(|&clause| {
                    func.constant(clause).is_some() && (func.ty(clause) == PTR || func.ty(clause).is_aggregate())
                }),
            "a `landingpad` needs constant clauses and a personality",
        ),
        Jump | Branch | Switch | IndirectBranch | Return | Resume | Unreachable => {
            require(ty == VOID, "there must be no result").and(terminator(func, inst, args))
        }
        CmpXchg(access, _) => require(
            matches!(*args, [PTR, old, new] if old == new && is_atomic_type(old) && !old.is_float() && is_pair(old, Type::I1))
                && access.ordering >= Ordering::Monotonic,
            "`cmpxchg` takes a pointer and two integers or pointers",
        ),
        _ => memory(inst.op, args, ty),
    }
}

fn conversion(op: Op, args: &[Type], to: Type) -> Result<(), &'static str> {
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

fn memory(op: Op, args: &[Type], ty: Type) -> Result<(), &'static str> {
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
        (GranuleLoad, &[PTR]) => (ty.bits() == 128, "a granule is 16 bytes"),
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
            let fits = operation == RmwOp::Xchg || if floats { ty.is_float() } else { is_scalar_int(ty) };
            (
                value == ty && is_atomic_type(ty) && fits && access.ordering >= Ordering::Monotonic,
                "the value and the ordering must suit the atomic operation",
            )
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

fn terminator(func: &Function, inst: &Inst, args: &[Type]) -> Result<(), &'static str> {
    let targets = inst.block.expand().map_or(0, |block| func[block].succs.len());
    let result = func.signature.result.ty;
    let (holds, rule) = match inst.op {
        Op::Jump => (args.is_empty() && targets == 1, "a jump has one target"),
        Op::Branch => (args == [Type::I1] && targets == 2, "a branch has an `i1` condition and two targets"),
        Op::Switch => {
            let is_case = |&case| {
                func.ty(case) == args[0]
                    && func
                        .constant(case)
                        .is_some_and(|case| matches!(case, crate::Constant::Bits(_) | crate::Constant::Wide(_)))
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
