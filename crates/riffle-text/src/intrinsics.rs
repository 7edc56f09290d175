//! The intrinsics that are operations of the IR, and what is known of the others.
//!
//! A name here has neither `llvm.` nor its types. Those that start with `riffle.` are the lifted operations,
//! which appear only in dumps and tests.

use riffle_ir::Sign::{Signed, Unsigned};
use riffle_ir::{Align, Attr, Attributes, MathFn, MemoryEffects, NanRule, Op, Reduction, Rounding};

use crate::spelling::spellings;

pub(crate) const CONSTRAINED: &str = "experimental.constrained.";

spellings!(
    /// An operation that carries an alignment or a mask is listed with a placeholder: see [`without_payload`].
    operation: Op {
        "smin" => Op::Min(Signed), "umin" => Op::Min(Unsigned), "smax" => Op::Max(Signed), "umax" => Op::Max(Unsigned),
        "abs" => Op::Abs, "ctpop" => Op::Ctpop, "ctlz" => Op::Ctlz, "cttz" => Op::Cttz,
        "bswap" => Op::Bswap, "bitreverse" => Op::BitReverse, "fshl" => Op::Fshl, "fshr" => Op::Fshr,
        "sadd.sat" => Op::AddSat(Signed), "uadd.sat" => Op::AddSat(Unsigned),
        "ssub.sat" => Op::SubSat(Signed), "usub.sat" => Op::SubSat(Unsigned),
        "sshl.sat" => Op::ShlSat(Signed), "ushl.sat" => Op::ShlSat(Unsigned),
        "sadd.with.overflow" => Op::AddOverflow(Signed), "uadd.with.overflow" => Op::AddOverflow(Unsigned),
        "ssub.with.overflow" => Op::SubOverflow(Signed), "usub.with.overflow" => Op::SubOverflow(Unsigned),
        "smul.with.overflow" => Op::MulOverflow(Signed), "umul.with.overflow" => Op::MulOverflow(Unsigned),
        "scmp" => Op::ThreeWayCmp(Signed), "ucmp" => Op::ThreeWayCmp(Unsigned),

        "fabs" => Op::FAbs, "sqrt" => Op::Sqrt, "copysign" => Op::CopySign, "fma" => Op::Fma, "fmuladd" => Op::FMulAdd,
        "minnum" => Op::FMin(NanRule::Number), "maxnum" => Op::FMax(NanRule::Number),
        "minimum" => Op::FMin(NanRule::Propagate), "maximum" => Op::FMax(NanRule::Propagate),
        "minimumnum" => Op::FMin(NanRule::Ignore), "maximumnum" => Op::FMax(NanRule::Ignore),
        "floor" => Op::Round(Rounding::Floor), "ceil" => Op::Round(Rounding::Ceil),
        "trunc" => Op::Round(Rounding::Trunc),
        "round" => Op::Round(Rounding::TiesAway), "roundeven" => Op::Round(Rounding::TiesEven),
        "rint" => Op::Round(Rounding::Rint), "nearbyint" => Op::Round(Rounding::NearbyInt),
        "canonicalize" => Op::Canonicalize, "is.fpclass" => Op::IsFpClass(0),
        "fptosi.sat" => Op::FpToIntSat(Signed), "fptoui.sat" => Op::FpToIntSat(Unsigned),

        "sin" => Op::Math(MathFn::Sin), "cos" => Op::Math(MathFn::Cos), "tan" => Op::Math(MathFn::Tan),
        "asin" => Op::Math(MathFn::Asin), "acos" => Op::Math(MathFn::Acos), "atan" => Op::Math(MathFn::Atan),
        "sinh" => Op::Math(MathFn::Sinh), "cosh" => Op::Math(MathFn::Cosh), "tanh" => Op::Math(MathFn::Tanh),
        "exp" => Op::Math(MathFn::Exp), "exp2" => Op::Math(MathFn::Exp2), "exp10" => Op::Math(MathFn::Exp10),
        "log" => Op::Math(MathFn::Log), "log2" => Op::Math(MathFn::Log2), "log10" => Op::Math(MathFn::Log10),
        "atan2" => Op::Math(MathFn::Atan2), "pow" => Op::Math(MathFn::Pow), "powi" => Op::Math(MathFn::Powi),
        "ldexp" => Op::Math(MathFn::Ldexp), "frexp" => Op::Math(MathFn::Frexp),
        "modf" => Op::Math(MathFn::Modf), "sincos" => Op::Math(MathFn::SinCos),
        "lrint" => Op::Math(MathFn::Lrint), "llrint" => Op::Math(MathFn::Lrint),
        "lround" => Op::Math(MathFn::Lround), "llround" => Op::Math(MathFn::Lround),

        "vector.reduce.add" => Op::Reduce(Reduction::Add), "vector.reduce.mul" => Op::Reduce(Reduction::Mul),
        "vector.reduce.and" => Op::Reduce(Reduction::And), "vector.reduce.or" => Op::Reduce(Reduction::Or),
        "vector.reduce.xor" => Op::Reduce(Reduction::Xor),
        "vector.reduce.smin" => Op::Reduce(Reduction::Min(Signed)),
        "vector.reduce.umin" => Op::Reduce(Reduction::Min(Unsigned)),
        "vector.reduce.smax" => Op::Reduce(Reduction::Max(Signed)),
        "vector.reduce.umax" => Op::Reduce(Reduction::Max(Unsigned)),
        "vector.reduce.fadd" => Op::Reduce(Reduction::FAdd), "vector.reduce.fmul" => Op::Reduce(Reduction::FMul),
        "vector.reduce.fmin" => Op::Reduce(Reduction::FMin(NanRule::Number)),
        "vector.reduce.fmax" => Op::Reduce(Reduction::FMax(NanRule::Number)),
        "vector.reduce.fminimum" => Op::Reduce(Reduction::FMin(NanRule::Propagate)),
        "vector.reduce.fmaximum" => Op::Reduce(Reduction::FMax(NanRule::Propagate)),
        "vector.partial.reduce.add" => Op::PartialAdd,

        "masked.load" => Op::MaskedLoad(Align::BYTE), "masked.store" => Op::MaskedStore(Align::BYTE),
        "masked.gather" => Op::Gather(Align::BYTE), "masked.scatter" => Op::Scatter(Align::BYTE),
        "memcpy" => Op::MemCopy(Align::BYTE), "memcpy.inline" => Op::MemCopy(Align::BYTE),
        "memset" => Op::MemSet(Align::BYTE), "memset.inline" => Op::MemSet(Align::BYTE),
        "memmove" => Op::MemMove(Align::BYTE), "ptrmask" => Op::PtrMask, "prefetch" => Op::Prefetch,
        "lifetime.start" => Op::LifetimeStart, "lifetime.end" => Op::LifetimeEnd,
        "stacksave" => Op::StackSave, "stackrestore" => Op::StackRestore,
        "va_start" => Op::VaStart, "va_copy" => Op::VaCopy, "va_end" => Op::VaEnd,
        "threadlocal.address" => Op::ThreadLocal, "assume" => Op::Assume,
        "expect" => Op::Expect, "expect.with.probability" => Op::Expect,
        "is.constant" => Op::IsConstant, "objectsize" => Op::ObjectSize, "trap" => Op::Trap, "fake.use" => Op::Keep,

        "riffle.sabd" => Op::AbsDiff(Signed), "riffle.uabd" => Op::AbsDiff(Unsigned),
        "riffle.shadd" => Op::HalvingAdd(Signed), "riffle.uhadd" => Op::HalvingAdd(Unsigned),
        "riffle.srhadd" => Op::RoundingHalvingAdd(Signed), "riffle.urhadd" => Op::RoundingHalvingAdd(Unsigned),
        "riffle.shsub" => Op::HalvingSub(Signed), "riffle.uhsub" => Op::HalvingSub(Unsigned),
        "riffle.srshr" => Op::RoundingShr(Signed), "riffle.urshr" => Op::RoundingShr(Unsigned),
        "riffle.trunc.sat.ss" => Op::TruncSat(Signed, Signed), "riffle.trunc.sat.su" => Op::TruncSat(Signed, Unsigned),
        "riffle.trunc.sat.us" => Op::TruncSat(Unsigned, Signed),
        "riffle.trunc.sat.uu" => Op::TruncSat(Unsigned, Unsigned),
        "riffle.smulh" => Op::MulHigh(Signed), "riffle.umulh" => Op::MulHigh(Unsigned),
        "riffle.sqdmulh" => Op::DoublingMulHigh, "riffle.sqrdmulh" => Op::RoundingDoublingMulHigh,
        "riffle.spairwise.add" => Op::PairwiseAdd(Signed), "riffle.upairwise.add" => Op::PairwiseAdd(Unsigned),
        "riffle.lookup" => Op::LookUp, "riffle.row" => Op::Row,
        "riffle.vector.reduce.fminimumnum" => Op::Reduce(Reduction::FMin(NanRule::Ignore)),
        "riffle.vector.reduce.fmaximumnum" => Op::Reduce(Reduction::FMax(NanRule::Ignore)),
    }
);

/// The operation as [`operation`] lists it.
pub(crate) fn without_payload(op: Op) -> Op {
    match op {
        Op::IsFpClass(_) => Op::IsFpClass(0),
        _ => with_align(op, Align::BYTE),
    }
}

/// A memory intrinsic with another alignment.
pub(crate) fn with_align(op: Op, align: Align) -> Op {
    match op {
        Op::MaskedLoad(_) => Op::MaskedLoad(align),
        Op::MaskedStore(_) => Op::MaskedStore(align),
        Op::Gather(_) => Op::Gather(align),
        Op::Scatter(_) => Op::Scatter(align),
        Op::MemCopy(_) => Op::MemCopy(align),
        Op::MemMove(_) => Op::MemMove(align),
        Op::MemSet(_) => Op::MemSet(align),
        _ => op,
    }
}

/// An intrinsic's name without `llvm.` and the types that end it.
pub(crate) fn stem(name: &str) -> &str {
    let name = name.strip_prefix("llvm.").unwrap_or(name);
    let is_type = |rest: &str| match rest.as_bytes() {
        [b'i' | b'f' | b'v' | b'p' | b'a', b'0'..=b'9', ..] => true,
        _ => ["bf16", "fp128", "sl_", "s_"].iter().any(|prefix| rest.starts_with(prefix)),
    };
    let end = name.match_indices('.').find(|(dot, _)| is_type(&name[dot + 1..]));
    &name[..end.map_or(name.len(), |(dot, _)| dot)]
}

/// The effects of an intrinsic without an operation, if its family tells; declarations often leave them out.
pub(crate) fn known_effects(name: &str) -> Option<Attributes> {
    const FAMILIES: &[(&str, MemoryEffects)] = &[
        ("llvm.aarch64.neon.ld", MemoryEffects::READ_ARGS),
        ("llvm.aarch64.neon.st", MemoryEffects::WRITE_ARGS),
        ("llvm.aarch64.neon.", MemoryEffects::empty()),
        ("llvm.aarch64.crypto.", MemoryEffects::empty()),
        ("llvm.aarch64.crc32", MemoryEffects::empty()),
        ("llvm.aarch64.sisd.", MemoryEffects::empty()),
        ("llvm.eh.typeid.for", MemoryEffects::empty()),
        ("llvm.experimental.cttz.elts", MemoryEffects::empty()),
    ];
    let memory = match name.strip_prefix("llvm.x86.") {
        Some(name) => x86_effects(name)?,
        None => FAMILIES.iter().find(|(prefix, _)| name.starts_with(prefix))?.1,
    };
    Some(Attributes { flags: Attr::NOUNWIND | Attr::WILLRETURN, memory, ..Attributes::default() })
}

/// x86's families go by extension, so the few members that touch memory or the core's state are told by their stems.
fn x86_effects(name: &str) -> Option<MemoryEffects> {
    const PURE_FAMILIES: &[&str] = &[
        "sse",
        "sse2",
        "sse3",
        "ssse3",
        "sse41",
        "sse42",
        "avx",
        "avx2",
        "fma",
        "bmi",
        "vcvtps2ph",
        "addcarry",
        "subborrow",
    ];
    let mut parts = name.split('.');
    if !PURE_FAMILIES.contains(&parts.next()?) {
        return None;
    }
    match parts.next()? {
        "ldu" | "maskload" => Some(MemoryEffects::READ_ARGS),
        "gather" | "maskstore" | "maskmov" | "clflush" | "ldmxcsr" | "stmxcsr" | "lfence" | "mfence" | "sfence"
        | "pause" | "monitor" | "mwait" | "vzeroall" | "vzeroupper" | "movnt" | "storeu" | "storel" => None,
        _ => Some(MemoryEffects::empty()),
    }
}
