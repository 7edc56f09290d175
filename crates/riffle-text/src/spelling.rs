//! LLVM's keywords. Each table serves the parser in one direction and the printer in the other.

use riffle_ir::Sign::{Signed, Unsigned};
use riffle_ir::{
    Attr, Flags, FloatPredicate, IntPredicate, Kind, Linkage, MemoryEffects, Op, Ordering, RmwOp, TlsModel,
    UnnamedAddr, Visibility,
};

/// Makes a module with `WORDS`, `parse` and `spell` from a list of words and their meanings.
/// Where several words mean the same, the printer uses the first.
macro_rules! spellings {
    ($(#[$doc:meta])* $table:ident: $ty:ty { $($word:literal => $meaning:expr),* $(,)? }) => {
        $(#[$doc])*
        pub(crate) mod $table {
            use super::*;

            pub const WORDS: &[(&str, $ty)] = &[$(($word, $meaning)),*];

            #[inline]
            pub fn parse(word: &str) -> Option<$ty> {
                match word {
                    $($word => Some($meaning),)*
                    _ => None,
                }
            }

            /// Empty if the meaning has no word.
            pub fn spell(meaning: $ty) -> &'static str {
                WORDS.iter().find(|entry| entry.1 == meaning).map_or("", |entry| entry.0)
            }
        }
    };
}
pub(crate) use spellings;

spellings!(binary: Op {
    "add" => Op::Add, "sub" => Op::Sub, "mul" => Op::Mul,
    "udiv" => Op::Div(Unsigned), "sdiv" => Op::Div(Signed), "urem" => Op::Rem(Unsigned), "srem" => Op::Rem(Signed),
    "shl" => Op::Shl, "lshr" => Op::Shr(Unsigned), "ashr" => Op::Shr(Signed),
    "and" => Op::And, "or" => Op::Or, "xor" => Op::Xor,
    "fadd" => Op::FAdd, "fsub" => Op::FSub, "fmul" => Op::FMul, "fdiv" => Op::FDiv, "frem" => Op::FRem,
});

spellings!(cast: Op {
    "trunc" => Op::Trunc, "zext" => Op::Ext(Unsigned), "sext" => Op::Ext(Signed),
    "fptrunc" => Op::FpTrunc, "fpext" => Op::FpExt,
    "fptoui" => Op::FpToInt(Unsigned), "fptosi" => Op::FpToInt(Signed),
    "uitofp" => Op::IntToFp(Unsigned), "sitofp" => Op::IntToFp(Signed),
    "ptrtoint" => Op::PtrToInt, "ptrtoaddr" => Op::PtrToInt, "inttoptr" => Op::IntToPtr,
    "bitcast" => Op::Bitcast, "addrspacecast" => Op::Bitcast,
});

spellings!(
    /// The instructions that are a keyword and a list of typed operands.
    listed: Op {
        "select" => Op::Select, "freeze" => Op::Freeze, "fneg" => Op::FNeg, "resume" => Op::Resume,
        "extractelement" => Op::ExtractElement, "insertelement" => Op::InsertElement,
    }
);

spellings!(flag: Flags {
    "inbounds" => Flags::INBOUNDS.union(Flags::NUSW), "nusw" => Flags::NUSW, "nuw" => Flags::NUW, "nsw" => Flags::NSW,
    "exact" => Flags::EXACT, "disjoint" => Flags::DISJOINT, "nneg" => Flags::NNEG, "samesign" => Flags::SAME_SIGN,
    "fast" => Flags::FAST, "reassoc" => Flags::REASSOC, "nnan" => Flags::NNAN, "ninf" => Flags::NINF,
    "nsz" => Flags::NSZ, "arcp" => Flags::ARCP, "contract" => Flags::CONTRACT, "afn" => Flags::AFN,
    "weak" => Flags::WEAK, "volatile" => Flags::VOLATILE,
});

/// The flags that LLVM lets an instruction have. `kind` is that of its result.
pub(crate) fn flags_allowed(op: Op, kind: Kind) -> Flags {
    match op {
        Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::Trunc => Flags::NUW | Flags::NSW,
        Op::Div(_) | Op::Shr(_) => Flags::EXACT,
        Op::Or => Flags::DISJOINT,
        Op::Ext(Unsigned) | Op::IntToFp(Unsigned) => Flags::NNEG,
        Op::ICmp(_) => Flags::SAME_SIGN,
        Op::PtrAdd(_) => Flags::INBOUNDS | Flags::NUSW | Flags::NUW,
        Op::Load(_) | Op::Store(_) | Op::AtomicRmw(..) => Flags::VOLATILE,
        Op::CmpXchg(..) => Flags::WEAK | Flags::VOLATILE,
        Op::FCmp(_) => Flags::FAST,
        Op::IntToFp(_) | Op::Bitcast | Op::Freeze | Op::ExtractElement | Op::InsertElement | Op::Shuffle(_) => {
            Flags::empty()
        }
        Op::Invoke(_) => Flags::empty(),
        _ if matches!(kind, Kind::Void | Kind::Int | Kind::Ptr | Kind::Aggregate) => Flags::empty(),
        _ => Flags::FAST,
    }
}

spellings!(tail: Flags { "musttail" => Flags::MUST_TAIL, "notail" => Flags::NO_TAIL, "tail" => Flags::TAIL });

spellings!(int_predicate: IntPredicate {
    "eq" => IntPredicate::Eq, "ne" => IntPredicate::Ne,
    "ult" => IntPredicate::Lt(Unsigned), "ule" => IntPredicate::Le(Unsigned),
    "ugt" => IntPredicate::Gt(Unsigned), "uge" => IntPredicate::Ge(Unsigned),
    "slt" => IntPredicate::Lt(Signed), "sle" => IntPredicate::Le(Signed),
    "sgt" => IntPredicate::Gt(Signed), "sge" => IntPredicate::Ge(Signed),
});

spellings!(float_predicate: FloatPredicate {
    "false" => FloatPredicate::False, "true" => FloatPredicate::True,
    "oeq" => FloatPredicate::Oeq, "ogt" => FloatPredicate::Ogt, "oge" => FloatPredicate::Oge,
    "olt" => FloatPredicate::Olt, "ole" => FloatPredicate::Ole, "one" => FloatPredicate::One,
    "ord" => FloatPredicate::Ord, "uno" => FloatPredicate::Uno,
    "ueq" => FloatPredicate::Ueq, "ugt" => FloatPredicate::Ugt, "uge" => FloatPredicate::Uge,
    "ult" => FloatPredicate::Ult, "ule" => FloatPredicate::Ule, "une" => FloatPredicate::Une,
});

spellings!(ordering: Ordering {
    "unordered" => Ordering::Unordered, "monotonic" => Ordering::Monotonic, "acquire" => Ordering::Acquire,
    "release" => Ordering::Release, "acq_rel" => Ordering::AcqRel, "seq_cst" => Ordering::SeqCst,
});

spellings!(rmw: RmwOp {
    "xchg" => RmwOp::Xchg, "add" => RmwOp::Add, "sub" => RmwOp::Sub,
    "and" => RmwOp::And, "nand" => RmwOp::Nand, "or" => RmwOp::Or, "xor" => RmwOp::Xor,
    "min" => RmwOp::Min(Signed), "max" => RmwOp::Max(Signed),
    "umin" => RmwOp::Min(Unsigned), "umax" => RmwOp::Max(Unsigned),
    "fadd" => RmwOp::FAdd, "fsub" => RmwOp::FSub, "fmin" => RmwOp::FMin, "fmax" => RmwOp::FMax,
});

spellings!(linkage: Linkage {
    "external" => Linkage::External, "private" => Linkage::Private, "internal" => Linkage::Internal,
    "available_externally" => Linkage::AvailableExternally, "linkonce" => Linkage::LinkOnce,
    "linkonce_odr" => Linkage::LinkOnceOdr, "weak" => Linkage::Weak, "weak_odr" => Linkage::WeakOdr,
    "common" => Linkage::Common, "appending" => Linkage::Appending, "extern_weak" => Linkage::ExternWeak,
});

spellings!(visibility: Visibility {
    "default" => Visibility::Default, "hidden" => Visibility::Hidden, "protected" => Visibility::Protected,
});

spellings!(unnamed_addr: UnnamedAddr {
    "local_unnamed_addr" => UnnamedAddr::Local, "unnamed_addr" => UnnamedAddr::Global,
});

spellings!(tls_model: TlsModel {
    "localdynamic" => TlsModel::LocalDynamic, "initialexec" => TlsModel::InitialExec,
    "localexec" => TlsModel::LocalExec,
});

spellings!(
    /// The kinds of access in `memory(...)`, wherever they go.
    access: MemoryEffects {
        "none" => MemoryEffects::empty(), "read" => MemoryEffects::READ,
        "write" => MemoryEffects::WRITE, "readwrite" => MemoryEffects::all(),
    }
);

spellings!(attribute: Attr {
    "zeroext" => Attr::ZEROEXT, "signext" => Attr::SIGNEXT, "inreg" => Attr::INREG, "nest" => Attr::NEST,
    "noalias" => Attr::NOALIAS, "nocapture" => Attr::NOCAPTURE, "noundef" => Attr::NOUNDEF, "nonnull" => Attr::NONNULL,
    "readonly" => Attr::READONLY, "writeonly" => Attr::WRITEONLY, "readnone" => Attr::READNONE,
    "returned" => Attr::RETURNED, "alwaysinline" => Attr::ALWAYSINLINE, "inlinehint" => Attr::INLINEHINT,
    "noinline" => Attr::NOINLINE, "optnone" => Attr::OPTNONE, "optsize" => Attr::OPTSIZE, "minsize" => Attr::MINSIZE,
    "cold" => Attr::COLD, "noreturn" => Attr::NORETURN, "nounwind" => Attr::NOUNWIND, "willreturn" => Attr::WILLRETURN,
    "mustprogress" => Attr::MUSTPROGRESS, "norecurse" => Attr::NORECURSE, "speculatable" => Attr::SPECULATABLE,
    "nobuiltin" => Attr::NOBUILTIN, "builtin" => Attr::BUILTIN, "returns_twice" => Attr::RETURNS_TWICE,
    "noduplicate" => Attr::NODUPLICATE, "noimplicitfloat" => Attr::NOIMPLICITFLOAT, "naked" => Attr::NAKED,
    "strictfp" => Attr::STRICTFP, "uwtable" => Attr::UWTABLE, "writable" => Attr::WRITABLE,
    "null_pointer_is_valid" => Attr::NULL_POINTER_IS_VALID, "nonlazybind" => Attr::NONLAZYBIND,
    "ssp" => Attr::SSP, "sspstrong" => Attr::SSPSTRONG, "sspreq" => Attr::SSPREQ,
});

/// The kinds of attachment that passes know by name.
pub(crate) const METADATA_KINDS: [(&str, riffle_ir::MetadataKind); 8] = {
    use riffle_ir::MetadataKind::*;
    [
        ("dbg", Debug),
        ("tbaa", Tbaa),
        ("alias.scope", AliasScope),
        ("noalias", NoAlias),
        ("range", Range),
        ("prof", Prof),
        ("llvm.loop", Loop),
        ("llvm.access.group", AccessGroup),
    ]
};

pub(crate) const ARGUMENT_MEMORY: MemoryEffects = MemoryEffects::READ_ARGS.union(MemoryEffects::WRITE_ARGS);

/// The attachment that makes a load an `Op::GranuleLoad`, which LLVM lacks.
pub(crate) const GRANULE: &str = "riffle.granule";
