//! The operations and idioms that expressions are made of.
//!
//! A pattern is statements separated by `;`, each the letter of its type and then its text. The last is the result.
//!
//! | Notation | Meaning |
//! | --- | --- |
//! | `T` | the type that is wanted |
//! | `W`, `N` | a wider and a narrower type of the same kind |
//! | `I`, `F`, `B` | some integer, some float, and `i1`, each with the lanes of `T` |
//! | `S`, `V`, `R` | a lane of `T`; some vector of that lane; another type with the size of `T` |
//! | `X`, `C` | the scalars `i32` and `i1` |
//! | `E` | `T` itself, if its lanes have an even number of bytes |
//! | `D`, `H` | integers with the size of `T`, in lanes of double and of half the width |
//! | `M`, `Q` | integers with the lanes of `T`, of half and of a quarter the width |
//! | `P`, `Y`, `Z` | `T`, `M` and `Q` with twice, twice and four times the lanes |
//! | `J` | integers with the size of `T`, in half as many lanes, and `L` those lanes truncated to the width of `T`'s |
//! | `U`, `O`, `K` | `V` with lanes of `N`; with lanes of half its width; with lanes of `i1` |
//! | `$T`, `%0` | a new expression; the result of a statement |
//! | `#T:kind` | a constant: a number, or one of the kinds in `Constant::lane`, as it is for `T` or, in `#T:kind:N`, for `N` |
//! | `#V:lane`, `#T:mask:V` | a lane's index; a mask that makes a `T` of two `V` |
//! | `#T:even`, `odd`, `fourth`, `zip`, `upper1` | masks: every other or fourth lane; two vectors in turn; lanes for a sum's pyramid |
//! | `(a\|b)`, `{a\|b}` | a choice, which may differ from lane to lane; one that goes the same way throughout the pattern |
//! | `[`, `]` | parentheses |

use riffle_pipeline::Architecture;

use super::types::Ty;

pub const INTEGER: &[&str] = &[
    "T (add|sub|mul) (||||nsw|nuw) T $T, $T",
    "T (add|sub) T $T, $T",
    "T (add|mul|and|or|xor) T $T, #T:any",
    "T (and|or|xor) T $T, $T",
    "T (shl|lshr|ashr) T $T, #T:shift",
    "T urem T $T, #T:width; T (shl|lshr|ashr) T $T, %0",
    "T and T $T, #T:top; T (shl|shl nuw|lshr|ashr|lshr exact) T $T, %0",
    "T lshr T $T, #T:shift; T and T %0, #T:any",
    "T $T; T and T %0, #T:-8; T (lshr|ashr|udiv|sdiv) exact T %1, #T:1",
    "T shl (|nuw|nsw) T $T, #T:1; T and T $T, #T:1; T or disjoint T %0, %1",
    "T call T @llvm.(sshl|ushl).sat.T[T $T, T #T:shift]",
    "E call E @llvm.bswap.E[E $E]",
    "T (udiv|sdiv|urem|srem) T $T, #T:divisor",
    "T and T $T, #T:smax; T or T %0, #T:1; T (udiv|sdiv|urem|srem) T $T, %1",
    "T call T @llvm.(smin|smax|umin|umax|sadd.sat|uadd.sat|ssub.sat|usub.sat).T[T $T, T $T]",
    "T call T @llvm.(smin|smax|umin|umax).T[T $T, T #T:any]",
    "T call T @llvm.(abs|ctlz|cttz).T[T $T, i1 false]",
    "T call T @llvm.(ctpop|bitreverse).T[T $T]",
    "T $T; T call T @llvm.(fshl|fshr).T[T %0, T %0, T #T:shift]",
    "T call T @llvm.(fshl|fshr).T[T $T, T $T, T $T]",
    "T select B $B, T $T, T $T",
    "T select B $B, T #T:any, T #T:any",
    "T $T; T $T; B icmp (slt|sgt|ult|uge|sle) T %0, %1; T select B %2, T %0, T %1",
    "T $T; T sub T #T:0, %0; T select B $B, T %1, T %0",
    "T $T; T xor T %0, #T:-1; T and T $T, %0; T and T $T, %1; T or T %2, %3",
    "T mul T $T, $T; T (add|sub) T $T, %0",
    "T (zext|zext|sext|sext|zext nneg) N $N to T",
    "T (zext|sext) B $B to T",
    "T trunc (||||nuw|nsw) W $W to T",
    "T {zext|sext} N $N to T; T {zext|sext} N $N to T; T (add|sub|mul|mul) T %0, %1",
    "T (zext|sext) N $N to T; T (zext|sext) N $N to T; T mul T %0, %1; T (add|sub) T $T, %2",
    "T (zext|sext) N $N to T; T mul T %0, #T:any:N",
    "T {zext|sext} N $N to T; T {zext|sext} N $N to T; T sub T %0, %1; T call T @llvm.abs.T[T %2, i1 false]",
    "W {zext|sext} T $T to W; W {zext|sext} T $T to W; W (add|add|sub) W %0, %1; W add W %2, (#W:0|#W:1); \
     W (lshr|ashr) W %3, #W:1; T trunc W %4 to T",
    "W {zext|sext} T $T to W; W {zext|sext} T $T to W; W mul W %0, %1; W add W %2, (#W:0|#W:half:T); \
     W (lshr|ashr) W %3, (#W:width:T|#W:top:T|#W:shift); T trunc W %4 to T",
    "W add W $W, #W:8; W (lshr|ashr) W %0, #W:4; T trunc W %1 to T",
    "W call W @llvm.smax.W[W $W, W {#W:0|#W:smin:T}]; W call W @llvm.smin.W[W %0, W {#W:umax:T|#W:smax:T}]; T trunc W %1 to T",
    "W (zext|sext) T $T to W; W (zext|sext) T $T to W; W (add|sub) W %0, %1; W call W @llvm.smax.W[W %2, W {#W:0|#W:smin:T}]; \
     W call W @llvm.(smin|umin).W[W %3, W {#W:umax:T|#W:smax:T}]; T trunc W %4 to T",
    "W (zext|sext) T $T to W; W (shl|lshr|ashr|udiv) W %0, #W:nonzero; T trunc W %1 to T",
    "T {zext|sext} M $M to T; T {zext|sext} M $M to T; T (mul|mul|shl) T %0, (#T:3|#T:7); T mul T %1, (#T:any:M|#T:-5|%0); \
     T (add|sub) T %2, %3; T (add|sub) T %4, ($T|%0)",
    "T $T; T $T; T call T @llvm.{umax|umin}.T[T %0, T %1]; T sub T {%2|%0}, {%1|%2}",
    "T $T; T #T:any; B icmp (ugt|uge|ult) T %0, %1; T sub T %0, %1; T select B %2, T {%3|#T:0}, T {#T:0|%3}",
    "T $T; B icmp ult T %0, #T:width; T (shl|lshr) T $T, %0; T select B %1, T %2, T #T:0",
    "T call T @llvm.ctpop.T[T $T]; B icmp (eq|ne) T %0, #T:1; T (zext|sext) B %1 to T",
    "T (fptosi|fptoui) F $F to T",
    "T call T @llvm.(fptosi|fptoui).sat.T.F[F $F]",
    "T call T @llvm.(scmp|ucmp).T.N[N $N, N $N]",
];

pub const BOOLEAN: &[&str] = &[
    "T icmp (eq|ne|slt|sle|sgt|sge|ult|ule|ugt|uge) I $I, $I",
    "T icmp (eq|ne|slt|sgt|ult|ugt|samesign ult) I $I, (#I:any|#I:0)",
    "I and I $I, #I:any; T icmp (eq|ne) I %0, #I:0",
    "T fcmp (oeq|one|olt|ole|ogt|oge|ueq|une|ult|ule|ugt|uge|ord|uno) F $F, $F",
    "T fcmp (oeq|olt|oge|une|ule|ugt) F $F, #F:any",
    "T (and|or|xor) T $T, $T",
    "T select T $T, T {$T|#T:1}, T {#T:0|$T}",
    "T trunc I $I to T",
];

pub const FLOAT: &[&str] = &[
    "T (fadd|fsub|fmul) (||||nnan|ninf) T $T, $T",
    "T (fadd|fsub|fmul|fdiv) T $T, #T:any",
    "T (fdiv|fdiv|fdiv|frem) T $T, $T",
    "T fneg T $T",
    "T fmul T $T, $T; T (fadd|fsub) T $T, %0",
    "T fneg T $T; T call T @llvm.(fma|fmuladd).T[T $T, T (%0|$T), T (%0|$T)]",
    "T call T @llvm.(fabs|sqrt|floor|ceil|trunc|rint|round|roundeven).T[T $T]",
    "T call T @llvm.(minimum|maximum).T[T $T, T $T]",
    "T call nnan T @llvm.(minnum|maxnum).T[T $T, T $T]",
    // The sign of a NaN that was computed is not defined.
    "T $T; B fcmp uno T %0, %0; T select B %1, T #T:-1, T %0; T call T @llvm.copysign.T[T $T, T %2]",
    "T select B $B, T $T, T $T",
    "T $T; T ($T|#T:0); B fcmp (||nnan) (olt|ogt|ole|uge|ult) T %0, %1; T select (||nnan) B %2, T {%0|%1}, T {%1|%0}",
    "T (sitofp|uitofp) I $I to T",
    "T fpext N $N to T",
    "T fptrunc W $W to T",
];

/// For a vector of any kind of lane.
pub const REARRANGING: &[&str] = &[
    "T shufflevector V $V, V $V, #T:mask:V",
    "T shufflevector T $T, T $T, #T:mask:T",
    "T shufflevector T $T, T (#T:0|#T:any), #T:mask:T",
    "V $V; T shufflevector V %0, V %0, #T:mask:V",
    "T insertelement T $T, S $S, i32 #T:lane",
    "S extractelement V $V, i32 #V:lane; T insertelement T $T, S %0, i32 #T:lane",
    "T insertelement T poison, S $S, i32 0; T shufflevector T %0, T poison, #T:splat",
    "X urem X $X, #X:lanes:T; T insertelement T $T, S $S, X %0",
    "T bitcast R $R to T",
    "T select C $C, T $T, T $T",
];

/// For a vector of integers: the fields of structures.
pub const FIELDS: &[&str] = &[
    "M shufflevector Y $Y, Y poison, (#T:even|#T:odd); T (zext|sext) M %0 to T",
    "Q shufflevector Z $Z, Z poison, #T:fourth; T (zext|sext) Q %0 to T",
    "Y $Y; M shufflevector Y %0, Y poison, #T:even; M shufflevector Y %0, Y poison, #T:odd; T {zext|sext} M %1 to T; \
     T {zext|sext} M %2 to T; T mul T %3, (#T:1|#T:any:M|%4); T (add|sub) T %4, (%3|%5)",
    "P $P; T shufflevector P %0, P poison, #T:even; T shufflevector P %0, P poison, #T:odd; T (add|sub) T %1, %2",
    "L trunc J $J to L; L trunc J $J to L; T shufflevector L %0, L (%1|%1|#L:any), #T:zip",
];

/// For an integer, from a vector.
pub const COLLAPSING: &[&str] = &[
    "T extractelement V $V, i32 #V:lane",
    "X urem X $X, #X:lanes:V; T extractelement V $V, X %0",
    "T call T @llvm.vector.reduce.(add|add|mul|and|or|xor|smin|smax|umin|umax).V[V $V]",
    "T bitcast R $R to T",
    "V (zext|sext) U $U to V; V (zext|sext) U $U to V; V mul V %0, (%1|#V:1); T call T @llvm.vector.reduce.add.V[V %2]",
    "O (zext|sext) U $U to O; O (zext|sext) U $U to O; O mul O %0, %1; V (zext|sext) O %2 to V; \
     T call T @llvm.vector.reduce.add.V[V %3]",
    "V zext U $U to V; V zext U $U to V; V sub V %0, %1; V call V @llvm.abs.V[V %2, i1 false]; \
     T call T @llvm.vector.reduce.add.V[V %3]",
    "K icmp (eq|ne|slt) V $V, (#V:0|#V:-1|$V); C call C @llvm.vector.reduce.(and|or|xor).K[K %0]; T select C %1, T $T, T $T",
    "T call T @llvm.vector.reduce.{or|and}.V[V $V]; C icmp (eq|ne) T %0, {#T:0|#T:-1}; T select C %1, T $T, T $T",
    "V $V; V shufflevector V %0, V poison, #V:upper2; V {add|xor} V %0, %1; V shufflevector V %2, V poison, #V:upper1; \
     V {add|xor} V %2, %3; T extractelement V %4, i32 0",
];

/// For a float, from a vector.
pub const COLLAPSING_FLOAT: &[&str] = &[
    "T extractelement V $V, i32 #V:lane",
    "T call T @llvm.vector.reduce.(fadd|fmul).V[T $T, V $V]",
    "T call T @llvm.vector.reduce.(fminimum|fmaximum).V[V $V]",
];

/// The intrinsics that give a vector of integers of this type.
pub fn intrinsics(architecture: Architecture, ty: Ty) -> &'static [&'static str] {
    match (architecture, ty.bits * ty.lanes.unwrap_or(1), ty.bits) {
        (Architecture::Aarch64, 128, 8) => NEON,
        (Architecture::Aarch64, 64 | 128, 8 | 16 | 32) => &NEON[..2],
        (Architecture::X86_64, 128, 8) => &[
            "T call T @llvm.x86.(sse2.pavg.b|ssse3.pshuf.b.128|ssse3.psign.b.128)[T $T, T ($T|#T:any)]",
            "T call T @llvm.x86.sse2.(packsswb|packuswb).128[D $D, D $D]",
            "T call T @llvm.x86.sse41.pblendvb[T $T, T $T, T $T]",
        ],
        (Architecture::X86_64, 256, 8) => &[
            "T call T @llvm.x86.avx2.(pavg.b|pshuf.b|psign.b)[T $T, T ($T|#T:any)]",
            "T call T @llvm.x86.avx2.(packsswb|packuswb)[D $D, D $D]",
            "T call T @llvm.x86.avx2.pblendvb[T $T, T $T, T $T]",
        ],
        (Architecture::X86_64, 128, 16) => &[
            "T call T @llvm.x86.(sse2.pmulh.w|sse2.pmulhu.w|ssse3.pmul.hr.sw.128|ssse3.phadd.sw.128)[T $T, T $T]",
            "T call T @llvm.x86.ssse3.pmadd.ub.sw.128[H $H, H $H]",
            "T call T @llvm.x86.(sse2.packssdw.128|sse41.packusdw)[D $D, D $D]",
        ],
        (Architecture::X86_64, 256, 16) => &[
            "T call T @llvm.x86.avx2.(pmulh.w|pmulhu.w|pmul.hr.sw|phadd.w|phsub.sw)[T $T, T $T]",
            "T call T @llvm.x86.avx2.pmadd.ub.sw[H $H, H $H]",
            "T call T @llvm.x86.avx2.(packssdw|packusdw)[D $D, D $D]",
            "T call T @llvm.x86.avx2.(pslli|psrli|psrai).w[T $T, X ($X|#X:shift)]",
        ],
        (Architecture::X86_64, 128, 32) => &[
            "T call T @llvm.x86.(avx2.psllv.d|avx2.psrav.d|sse2.psrl.d|ssse3.phadd.d.128)[T $T, T ($T|#T:shift)]",
            "T call T @llvm.x86.sse2.pmadd.wd[H $H, H $H]",
        ],
        (Architecture::X86_64, 256, 32) => &[
            "T call T @llvm.x86.avx2.(psrlv.d.256|psrav.d.256|permd|phsub.d)[T $T, T ($T|#T:shift)]",
            "T call T @llvm.x86.avx2.pmadd.wd[H $H, H $H]",
        ],
        _ => &[],
    }
}

/// The first two are for any lane, and the rest for 16 bytes.
const NEON: &[&str] = &[
    "T call T @llvm.aarch64.neon.(sabd|uabd|shadd|urhadd|shsub|sqadd|uqsub|addp|smaxp|uminp).T[T $T, T $T]",
    "T call T @llvm.aarch64.neon.(sshl|ushl|srshl|urshl|sqshl|uqrshl).T[T $T, T ($T|#T:any)]",
    "T call T @llvm.aarch64.neon.(tbl2|tbx1).T[T $T, T $T, T ($T|#T:shift)]",
    "T and T $T, #T:63; T call T @llvm.aarch64.neon.(tbl3|tbx2).T[T $T, T $T, T $T, T %0]",
    "T $T; T and T $T, #T:63; T call T @llvm.aarch64.neon.(tbl4|tbx3).T[T %0, T $T, T (%0|$T), T $T, T %1]",
];
