//! The opcodes, and the operands that each takes.
//!
//! An opcode is a mnemonic. The shape and the kind of [`Extra`](crate::mir::Extra) select among its forms, so `Add`
//! serves `add x0, x1, #4` (`X`, `Imm`) and `add v0.4s, v1.4s, v2.4s` (`V4S`, `None`), and `Mul` with a `Lane` is the
//! by-element form. Below, `d` is a def, and `a` is a use that shares its register with the def: the accumulator, or
//! the part that is kept. The shape `V1D` is accepted wherever the scalar `D` is.

macro_rules! opcodes {
    ($($name:ident $(= $text:literal)?)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Opcode { $($name),* }

        impl Opcode {
            pub const ALL: &[Opcode] = &[$(Opcode::$name),*];

            /// The mnemonic, in mixed case.
            pub const fn name(self) -> &'static str {
                match self { $(Opcode::$name => [$($text,)? stringify!($name)][0]),* }
            }
        }
    };
}

opcodes! {
    // Pseudo-instructions. Those that emission expands may change x16 and x17.
    // d, n; between any two registers. The shape says how much: `X`, `D` or `Q`.
    Copy
    // d.
    Undef
    // `Transfer`. `Entry` and `LandingPad` come first in their blocks; `TailCall` and `Return` are terminators.
    Entry Call TailCall Return LandingPad
    // `Transfer`, which has the text of a statement of inline assembly.
    Assembly
    // d, `Imm`: any value in `W` or `X`; any bits in `H`, `S` or `D`, or in every lane of a vector, by way of x16.
    MovImm
    // d, `Symbol` from `Function::constant`; shape `S`, `D` or `Q`.
    LoadConstant
    // d, `Symbol`: its address, computed or loaded from the global offset table; or this thread's copy of it.
    SymbolAddress GotAddress TlsLocalExec TlsInitialExec
    // Frame layout expands these. d, `Mem(Slot)`; d, bytes, `Imm(alignment)`; d; n.
    FrameAddress DynamicAlloca StackSave StackRestore
    // index (64 bits, in range), `Table`. A terminator.
    JumpTable
    // Exclusive loops over `B`, `H`, `W` or `X`, giving the old value zero-extended. old, value, base, `Atomic`;
    // old, expected, new, base, `Order`, which leaves `Eq` on success and with shape `Q` takes pairs (low, high).
    AtomicRmw CompareExchange
    // `Transfer`, as their instructions need certain registers. The operands of `Casp`; d, n, both in x30.
    SwapPair StripSignature
    // Emit nothing, but are never moved or removed: any uses; d, a.
    KeepAlive Opaque
    // `Unwind`.
    Cfi
    // A terminator that emits nothing.
    Unreachable

    // Terminators. Nothing; `Cond`; n; n, `Imm(bit)`; n.
    B BCond = "b" Cbz Cbnz Tbz Tbnz Br
    // What `Call` and `Return` become.
    Bl Blr Ret
    // `Imm`.
    Brk Hint Dmb Dsb
    // Nothing.
    Nop Isb Clrex Paciasp Pacibsp Autiasp Autibsp Xpaclri BtiC = "bti c" BtiJ = "bti j"
    // d or n, `Imm`: the 16 bits op0:op1:CRn:CRm:op2, such as `isa::TPIDR_EL0`.
    Mrs Msr

    // d, n, m with `None`, `Shift` or `Extend`; or d, n with `Imm`. `Add` with a `Symbol` adds its low 12 bits.
    // `Add` and `Sub` are vector instructions too. The comparisons have no def.
    Add Adds Sub Subs Cmp Cmn
    // d, n, m with `None` or `Shift`; `And`, `Ands`, `Orr`, `Eor` and `Tst` also d, n with `Imm`. On vectors of any
    // arrangement: d, n, m; `Orr` and `Bic` also d, a with `ShiftedImm`.
    And Ands Orr Eor Bic Bics Orn Eon Tst
    // d, n, with an optional `Shift` on general registers. `Mov` of `W` clears the upper half, unlike `Copy`.
    Mov Mvn Neg
    // d, n, m.
    Adc Adcs Sbc Sbcs Mul Smulh Umulh Sdiv Udiv
    // d, n, m, addend. The long ones have shape `W`, as do the scalar `Smull` and `Umull`.
    Madd Msub Smaddl Umaddl Smsubl Umsubl
    // d, n, m; or d, n with `Imm`.
    Lsl Lsr Asr Ror
    // d, high, low, `Imm`.
    Extr
    // d, n, `Field`; d, a, n, `Field`.
    Ubfx Sbfx Ubfiz Sbfiz Bfi Bfxil
    // d, n. All but `Rev` and the extensions are vector instructions too.
    Sxtb Sxth Sxtw Clz Cls Rbit Rev Rev16 Rev32
    // d (`Movk`: d, a), `ShiftedImm`.
    Movz Movn Movk
    // d, `Symbol`.
    Adr Adrp
    // `Cond`: d, n, m; d.
    Csel Csinc Csinv Csneg Cset Csetm
    // n, m or n alone, `CondCompare`.
    Ccmp Ccmn
    // d, n, m; the shape is that of m.
    Crc32b Crc32h Crc32w Crc32x Crc32cb Crc32ch Crc32cw Crc32cx

    // `Mem`. Loaded registers are the first defs and stored ones the first uses. `Ldr`, `Str`, `Ldp` and `Stp` take
    // any shape of the right size; the others have the shape of their register.
    Ldr Ldrb Ldrh Ldrsb Ldrsh Ldrsw Str Strb Strh Ldp Ldpsw Stp
    // Prefetches: `MemLane(address, operation)`.
    Prfm
    // One to four consecutive registers, with `Mem` of `Offset(0)`, `PostIndex(bytes moved)` or `PostRegister`. With
    // `MemLane`, the N registers of `LdN` are also the first uses. `Ld1` and `St1` of whole registers take 1 to 4.
    Ld1 Ld2 Ld3 Ld4 St1 St2 St3 St4 Ld1r Ld2r Ld3r Ld4r
    // Atomic accesses have the shape `B`, `H`, `W` or `X`, general registers, and the base as their last use.
    // d, base; n, base; status, n, base; d, d2, base; status, n, n2, base.
    Ldar Ldapr Ldxr Ldaxr Stlr Stxr Stlxr Ldxp Ldaxp Stxp Stlxp
    // `Order`: old, value, base; for `Cas`: old, expected, new, base.
    Ldadd Ldclr Ldeor Ldset Ldsmax Ldsmin Ldumax Ldumin Swp Cas
    // `Order`: old, expected and new, each the first register of an even pair; base.
    Casp

    // Floats, scalar (`H`, `S`, `D`) or vector. d, n, m; `Fmul` and `Fmulx` also by `Lane`.
    Fadd Fsub Fmul Fdiv Fmax Fmin Fmaxnm Fminnm Fnmul Fabd Fmulx Frecps Frsqrts Facge Facgt
    // d, n, m; or d, n with `Imm(0)`, the only form of `Fcmle` and `Fcmlt`.
    Fcmeq Fcmge Fcmgt Fcmle Fcmlt
    // d, n.
    Fabs Fneg Fsqrt Frintn Frintp Frintm Frintz Frinta Frintx Frinti Frecpe Frsqrte Frecpx
    Frint32z Frint32x Frint64z Frint64x
    // Scalars only: d, n, m, addend.
    Fmadd Fmsub Fnmadd Fnmsub
    // d, a, n, m; on vectors, and on anything by `Lane`.
    Fmla Fmls
    // d, n on scalars; or d with `Imm`, a byte from `imm::float`, on scalars and vectors.
    Fmov
    // d, n, with the shape of the float: `H`, `S` or `D`.
    FmovToGpr = "fmov" FmovFromGpr = "fmov"
    // n, m; or n with `Imm(0)`. Then n, m, `CondCompare`; and d, n, m, `Cond`.
    Fcmp Fcmpe Fccmp Fcsel
    // d, n, with the shape of the float. The integer is in a general register with `Gpr`, else in a vector register,
    // where `Imm` gives fraction bits to the first four.
    Scvtf Ucvtf Fcvtzs Fcvtzu Fcvtns Fcvtnu Fcvtps Fcvtpu Fcvtms Fcvtmu Fcvtas Fcvtau
    // d, n, `From`; and d (`H`), n (`S`).
    Fcvt Bfcvt

    // Lane by lane: d, n, m. `Mul`, `Sqdmulh` and `Sqrdmulh` also by `Lane`.
    Shadd Uhadd Srhadd Urhadd Shsub Uhsub Sqadd Uqadd Sqsub Uqsub Smax Umax Smin Umin Sabd Uabd
    Sshl Ushl Srshl Urshl Sqrshl Uqrshl Pmul Sqdmulh Sqrdmulh Cmhi Cmhs Cmtst
    // d, n, m; or d, n with `Imm(0)`, the only form of `Cmle` and `Cmlt`.
    Cmeq Cmge Cmgt Cmle Cmlt
    // d, a, n, m; the multiplies also by `Lane`.
    Mla Mls Sqrdmlah Sqrdmlsh Saba Uaba Bsl Bit Bif
    // d, n; the last two d, a, n.
    Abs Sqabs Sqneg Cnt Rev64 Urecpe Ursqrte Suqadd Usqadd
    // d, n, `Imm`. `Sqshl` and `Uqshl` also d, n, m.
    Shl Sshr Ushr Srshr Urshr Sqshl Uqshl Sqshlu
    // d, a, n, `Imm`.
    Ssra Usra Srsra Ursra Sli Sri
    // d, n, m on vectors. With a scalar shape, d, n: the two lanes of n (`Addp` and the floats).
    Addp Smaxp Umaxp Sminp Uminp Faddp Fmaxp Fminp Fmaxnmp Fminnmp
    // With the shape of the source: d, n; the last two d, a, n.
    Addv Smaxv Umaxv Sminv Uminv Saddlv Uaddlv Fmaxv Fminv Fmaxnmv Fminnmv Saddlp Uaddlp Sadalp Uadalp

    // Long, wide and narrowing instructions have the shape of their NARROW side. A 128-bit shape is the `2` form.
    // d, n, m; the multiplies also by `Lane`.
    Saddl Uaddl Ssubl Usubl Sabdl Uabdl Smull Umull Sqdmull Pmull Saddw Uaddw Ssubw Usubw
    // d, a, n, m; the multiplies also by `Lane`.
    Sabal Uabal Smlal Umlal Smlsl Umlsl Sqdmlal Sqdmlsl
    // d, n, `Imm` (`Imm(0)` extends; `Shll` takes the lane's width); d, n.
    Sshll Ushll Shll Fcvtl
    // In their `2` forms, these take the low half to keep as a first use. d, n; d, n, m; d, n, `Imm`.
    Xtn Sqxtn Uqxtn Sqxtun Fcvtn Fcvtxn Bfcvtn
    Addhn Raddhn Subhn Rsubhn
    Shrn Rshrn Sqshrn Uqshrn Sqrshrn Uqrshrn Sqshrun Sqrshrun

    // With the shape of the result (`V2S`, `V4S`): d, a, n, m; all but the matrix multiplies also by `Lane`.
    Sdot Udot Usdot Sudot Bfdot Bfmlalb Bfmlalt Fmlal Fmlal2 Fmlsl Fmlsl2 Smmla Ummla Usmmla Bfmmla
    // `Rotate`: d, n, m; d, a, n, m.
    Fcadd Fcmla

    // d, n, m; `Ext` with `Imm(bytes)`.
    Zip1 Zip2 Uzp1 Uzp2 Trn1 Trn2 Ext
    // d, (`Tbx`: a,) one to four consecutive tables, indices.
    Tbl Tbx
    // d, n: a general register, or with `Lane` a vector's lane. With a scalar shape it extracts that lane.
    Dup
    // Only the width of the shape's lanes matters. d, a, n: a general register with `Lane`, a vector with `Lanes`.
    Ins
    // d, n, `Lane`. `Smov` extends to 32 bits and `SmovX` to 64.
    Umov Smov SmovX = "smov"
    // d with `ShiftedImm` or `OnesImm`. `Movi` of `D` or `V2D` takes `Imm`, whose bytes are each 0 or 255.
    Movi Mvni

    // Cryptography, with the shape `V16B` (AES, `Eor3`, `Bcax`), `V4S` (SHA-1, SHA-256, SM3, SM4) or `V2D`.
    // d, n; d, a, n; d, a, n, m; d, n, m (`Xar` with `Imm`); d, n, m, k.
    Aesmc Aesimc Sha1h
    Aese Aesd Sha1su1 Sha256su0 Sha512su0 Sm4e
    Sha1c Sha1p Sha1m Sha1su0 Sha256h Sha256h2 Sha256su1 Sha512h Sha512h2 Sha512su1 Sm3partw1 Sm3partw2
    Rax1 Xar Sm4ekey
    Eor3 Bcax Sm3ss1
    // d, a, n, m, `Lane`.
    Sm3tt1a Sm3tt1b Sm3tt2a Sm3tt2b
}

riffle_codegen::assign_roles! {
    Opcode: Copy Undef SymbolAddress GotAddress FrameAddress DynamicAlloca StackSave StackRestore KeepAlive Opaque
        Entry LandingPad Call Assembly TailCall Return JumpTable Unreachable;
    Immediate = MovImm Jump = B IndirectJump = Br
}
