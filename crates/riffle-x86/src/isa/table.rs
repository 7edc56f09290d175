//! Every instruction of `x86-64-v3` that Riffle uses: its form, its cost class, and its code for each variant of the form.
//!
//! A code is three bytes: the mandatory prefix, the escape (`0f`, or `38` and `3a` for `0f 38` and `0f 3a`) and the
//! opcode. So Intel's `VEX.66.0F38.W1 45 /r` is `0x663845 | W`, and `83 /5` is `0x83 | digit(5)`. The opcode for byte
//! operands is always one less than that for wider ones.

use riffle_codegen::assign_roles;
use riffle_codegen::isa::Effects;

use super::Class;
use super::form::*;

/// Sets `REX.W` or `VEX.W` whatever the shape.
pub const W: u32 = 1 << 24;
pub const LOCK: u32 = 1 << 25;
/// A further byte after the opcode, where an instruction without operands has one.
pub const SECOND_BYTE: u32 = 1 << 26;

/// The value of ModRM's `reg` field where no operand is there.
const fn digit(digit: u32) -> u32 {
    digit << 28
}

/// An instruction without operands whose last byte is a ModRM byte for register 0 and this digit.
const fn then(digit_in_byte: u32) -> u32 {
    SECOND_BYTE | digit(digit_in_byte)
}

pub struct Row {
    pub name: &'static str,
    /// Where it is not the name in lower case.
    pub mnemonic: Option<&'static str>,
    pub form: Form,
    pub class: Class,
    pub codes: &'static [u32],
}

macro_rules! instructions {
    ($($form:expr => $class:ident { $($(#[$doc:meta])* $name:ident $(= $mnemonic:literal)? ($($code:expr),*))* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Opcode {
            $($($(#[$doc])* $name,)*)*
        }

        impl Opcode {
            pub const ALL: &[Opcode] = &[$($(Opcode::$name,)*)*];
        }

        static ROWS: [Row; Opcode::ALL.len()] = [$($(Row {
            name: stringify!($name),
            mnemonic: [$(Some($mnemonic),)? None][0],
            form: $form,
            class: Class::$class,
            codes: &[$($code),*],
        },)*)*];
    };
}

impl Opcode {
    #[inline]
    pub fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    /// Whether it stands for other instructions, or for none.
    pub fn is_pseudo(self) -> bool {
        self.row().form.variants.is_empty()
    }

    /// The opcode this many rows further down.
    pub(super) fn after(self, rows: usize) -> Opcode {
        Opcode::ALL[self as usize + rows]
    }
}

assign_roles! {
    Opcode: Copy Undef Immediate SymbolAddress GotAddress FrameAddress DynamicAlloca StackSave StackRestore KeepAlive
        Opaque Entry LandingPad Call Assembly TailCall Return Jump IndirectJump JumpTable Unreachable;
}

const CALLS: Effects = ORDERED.union(Effects::CALL).union(COMPARES);

instructions! {
    // Pseudo-instructions. Those with a `Role` are described there.
    PSEUDO => Free { Undef() }
    PSEUDO => Move {
        Copy()
        /// A vector register of zeros.
        Zero()
    }
    PSEUDO => Alu { Immediate() SymbolAddress() FrameAddress() }
    PSEUDO => Move { GotAddress() }
    PSEUDO => VectorAlu {
        /// A vector register of ones.
        Ones()
    }
    PSEUDO.with(Effects::READS_FLAGS) => Shift {
        /// 1 if a condition holds, and else 0, in a whole register.
        Set()
    }
    PSEUDO.with(Effects::BARRIER) => Free { Entry() LandingPad() KeepAlive() Opaque() Cfi() }
    PSEUDO.with(Effects::BARRIER) => Move { StackSave() StackRestore() }
    PSEUDO.with(Effects::BARRIER).with(COMPARES) => Alu {
        DynamicAlloca()
        /// Lowers the stack pointer to the register, and touches the stack each time it has gone as far as the immediate.
        Probe()
    }
    PSEUDO.with(ORDERED).with(COMPARES) => System { Assembly() }
    PSEUDO.with(CALLS) => Branch { Call() }
    PSEUDO.with(Effects::TERMINATOR) => Branch { TailCall() Return() Jump() IndirectJump() JumpTable() }
    PSEUDO.with(Effects::TERMINATOR) => Free { Unreachable() }
    PSEUDO.with(Effects::TERMINATOR).with(Effects::READS_FLAGS) => ConditionalBranch { Jcc() }

    // General registers.
    MOVE => Move { Mov(0x89, 0x8b, 0xc7) }
    MOVE_IMMEDIATE => Alu { MovImm = "mov"(0xb8) }
    STORE => Move { Movnti(0x0fc3) }
    SWAPPED_MOVE => Alu { Movbe(0x38f0, 0x38f1) }
    EXTEND_8 => Extend { Movzb(0x0fb6) Movsb(0x0fbe) }
    EXTEND_16 => Extend { Movzw(0x0fb7) Movsw(0x0fbf) }
    EXTEND_32 => Extend { Movsl(0x63) }
    ADDRESS => Alu { Lea(0x8d) }
    ARITHMETIC.with(CLOBBERS).commuting() => Alu {
        Add(0x03, 0x01, 0x83, 0x81)
        Or(0x0b, 0x09, 0x83 | digit(1), 0x81 | digit(1))
        And(0x23, 0x21, 0x83 | digit(4), 0x81 | digit(4))
        Xor(0x33, 0x31, 0x83 | digit(6), 0x81 | digit(6))
    }
    ARITHMETIC.with(CLOBBERS) => Alu { Sub(0x2b, 0x29, 0x83 | digit(5), 0x81 | digit(5)) }
    ARITHMETIC.with(CARRIES).commuting() => Shift { Adc(0x13, 0x11, 0x83 | digit(2), 0x81 | digit(2)) }
    ARITHMETIC.with(CARRIES) => Shift { Sbb(0x1b, 0x19, 0x83 | digit(3), 0x81 | digit(3)) }
    COMPARE => Alu { Cmp(0x3b, 0x83 | digit(7), 0x81 | digit(7)) }
    COMPARE_MEMORY => Alu { CmpMemory = "cmp"(0x39) }
    TEST => Alu { Test(0x85, 0xf7) }
    TEST_BIT => Shift { Bt(0x0fa3, 0x0fba | digit(4)) }
    CHANGE_BIT => Shift { Bts(0x0fab, 0x0fba | digit(5)) Btr(0x0fb3, 0x0fba | digit(6)) Btc(0x0fbb, 0x0fba | digit(7)) }
    IN_PLACE => Alu { Not(0xf7 | digit(2)) }
    IN_PLACE.with(CLOBBERS) => Alu { Neg(0xf7 | digit(3)) }
    IN_OPCODE => BitManipulation { Bswap(0x0fc8) }
    SHIFT => Shift { Rol(0xc1) Shl(0xc1 | digit(4)) Shr(0xc1 | digit(5)) Sar(0xc1 | digit(7)) }
    SHIFT_BY_CL => DoubleShift { RolByCl = "rol"(0xd3) RorByCl = "ror"(0xd3 | digit(1)) }
    DOUBLE_SHIFT => DoubleShift { Shld(0x0fa4) }
    DOUBLE_SHIFT_BY_CL => DoubleShift { ShldByCl = "shld"(0x0fa5) ShrdByCl = "shrd"(0x0fad) }
    BMI_COUNTED => Shift { Shlx(0x6638f7) Shrx(0xf238f7) Sarx(0xf338f7) }
    BMI_ROTATE => Shift { Rorx(0xf23af0) }
    BMI_COUNTED.with(CLOBBERS) => BitManipulation { Bzhi(0x38f5) Bextr(0x38f7) }
    BMI_BINARY.with(CLOBBERS) => BitManipulation { Andn(0x38f2) }
    BMI_BINARY => Multiply { Pdep(0xf238f5) Pext(0xf338f5) }
    BMI_UNARY => BitManipulation { Blsr(0x38f3 | digit(1)) Blsmsk(0x38f3 | digit(2)) Blsi(0x38f3 | digit(3)) }
    COUNT_BITS => BitCount { Popcnt(0xf30fb8) Tzcnt(0xf30fbc) Lzcnt(0xf30fbd) }
    MULTIPLY => Multiply { Imul(0x0faf) }
    MULTIPLY_IMMEDIATE => Multiply { ImulImm = "imul"(0x6b, 0x69) }
    MULTIPLY_WIDE => MultiplyWide { MulWide = "mul"(0xf7 | digit(4)) ImulWide = "imul"(0xf7 | digit(5)) }
    MULTIPLY_FLAGLESS => MultiplyWide { Mulx(0xf238f6) }
    DIVIDE => Divide { Div(0xf7 | digit(6)) Idiv(0xf7 | digit(7)) }
    SET => Conditional { Setcc = "set"(0x0f90) }
    CONDITIONAL_MOVE => Conditional { Cmov(0x0f40) }
    CHECKSUM_8 => Multiply { Crc32b(0xf238f0) }
    CHECKSUM_16 => Multiply { Crc32w = "crc32"(0xf238f1) }
    CHECKSUM => Multiply { Crc32(0xf238f1) }
    LOCKED => Locked {
        LockAdd = "add"(0x01 | LOCK, 0x81 | LOCK)
        LockOr = "or"(0x09 | LOCK, 0x81 | LOCK | digit(1))
        LockAnd = "and"(0x21 | LOCK, 0x81 | LOCK | digit(4))
        LockSub = "sub"(0x29 | LOCK, 0x81 | LOCK | digit(5))
        LockXor = "xor"(0x31 | LOCK, 0x81 | LOCK | digit(6))
    }
    EXCHANGE => Locked { Xchg(0x87) Xadd(0x0fc1 | LOCK) }
    COMPARE_EXCHANGE => Locked { Cmpxchg(0x0fb1 | LOCK) }
    COMPARE_EXCHANGE_PAIR => Locked { Cmpxchg16b(0x0fc7 | LOCK | digit(1)) }
    COUNTER => System { Rdtsc(0x0f31) }
    CONTROL => System { Xgetbv(0x0f01 | then(2)) }
    HINT => Move {
        Prefetchnta(0x0f18) Prefetcht0(0x0f18 | digit(1)) Prefetcht1(0x0f18 | digit(2)) Prefetcht2(0x0f18 | digit(3))
    }
    HINT.with(ORDERED) => System { Clflush(0x0fae | digit(7)) }
    BARE => System { Ud2(0x0f0b) Int3(0xcc) Pause(0xf30090) Emms(0x0f77) }
    BARE.with(ORDERED) => Locked { Lfence(0x0fae | then(5)) Mfence(0x0fae | then(6)) Sfence(0x0fae | then(7)) }
    BARE => Branch { Ret = "retq"(0xc3) }
    PUSH => Move { Push(0x50) }
    POP => Move { Pop(0x58) }
    BRANCH_TO => Branch { CallTo = "call"(0xff | digit(2)) JumpTo = "jmp"(0xff | digit(4)) }

    // Moves of vectors and of their lanes.
    VECTOR_BARE => Move { Vzeroupper(0x0f77) }
    CONTROL_LOAD => System { Vldmxcsr(0x0fae | digit(2)) }
    CONTROL_STORE => System { Vstmxcsr(0x0fae | digit(3)) }
    VECTOR_MOVE => Move { Vmovups(0x0f10, 0x0f11) Vmovaps(0x0f28, 0x0f29) }
    VECTOR_LOAD => Move { Vlddqu(0xf20ff0) Vmovntdqa(0x66382a) }
    VECTOR_STORE => Move { Vmovntps(0x0f2b) }
    MOVE_32 => Move { Vmovss(0xf30f10, 0xf30f11, 0xf30f10) }
    MOVE_64 => Move { Vmovsd(0xf20f10, 0xf20f11, 0xf20f10) }
    MOVE_HALF => Shuffle { Vmovlps(0x0f12, 0x0f13) Vmovhps(0x0f16, 0x0f17) }
    CROSS_32 => ToVector { Vmovd(0x660f6e, 0x660f7e) }
    CROSS_64 => ToVector { Vmovq(0xf30f7e, 0x660fd6, 0x660f6e | W, 0x660f7e | W) }
    INSERT_8 => InsertLane { Vpinsrb(0x663a20) }
    INSERT_16 => InsertLane { Vpinsrw(0x660fc4) }
    INSERT_32 => InsertLane { Vpinsrd(0x663a22) }
    INSERT_64 => InsertLane { Vpinsrq(0x663a22 | W) }
    INSERT_FLOAT => Shuffle { Vinsertps(0x663a21) }
    SCALAR_IMMEDIATE_32 => Shuffle {
        /// Inserts lane 0 of its second input, which may so be memory. The immediate's top two bits are zero.
        VinsertpsLow = "vinsertps"(0x663a21)
    }
    EXTRACT_8 => ExtractLane { Vpextrb(0x663a14) }
    EXTRACT_16 => ExtractLane { Vpextrw(0x663a15) }
    EXTRACT_32 => ExtractLane { Vpextrd(0x663a16) Vextractps(0x663a17) }
    EXTRACT_64 => ExtractLane { Vpextrq(0x663a16 | W) }
    SIGNS => FromVector { Vpmovmskb(0x660fd7) Vmovmskps(0x0f50) Vmovmskpd(0x660f50) }
    MASKED => MaskedLoad {
        Vmaskmovps(0x66382c, 0x66382e) Vmaskmovpd(0x66382d, 0x66382f)
        Vpmaskmovd(0x66388c, 0x66388e) Vpmaskmovq(0x66388c | W, 0x66388e | W)
    }
    GATHER => Gather32 { Vpgatherdd(0x663890) Vgatherdps(0x663892) }
    GATHER => Gather64 { Vpgatherqq(0x663891 | W) Vgatherqpd(0x663893 | W) }
    GATHER_WIDE_LANES => Gather64 { Vpgatherdq(0x663890 | W) Vgatherdpd(0x663892 | W) }
    GATHER_WIDE_INDEXES => Gather64 { Vpgatherqd(0x663891) Vgatherqps(0x663893) }

    // Shuffles.
    BROADCAST_8 => BroadcastNarrow { Vpbroadcastb(0x663878) }
    BROADCAST_16 => BroadcastNarrow { Vpbroadcastw(0x663879) }
    BROADCAST_32 => Broadcast { Vpbroadcastd(0x663858) Vbroadcastss(0x663818) }
    BROADCAST_64 => Broadcast { Vpbroadcastq(0x663859) }
    BROADCAST_64.only(YMM) => Broadcast { Vbroadcastsd(0x663819) }
    BROADCAST_HALF => Move { Vbroadcasti128(0x66385a) Vbroadcastf128(0x66381a) }
    DUPLICATE => Shuffle { Vmovddup(0xf20f12) }
    UNARY => Shuffle { Vmovsldup(0xf30f12) Vmovshdup(0xf30f16) }
    UNARY_IMMEDIATE => Shuffle { Vpshufd(0x660f70) Vpshufhw(0xf30f70) Vpshuflw(0xf20f70) }
    PERMUTE => Shuffle { Vpermilps(0x663a04, 0x66380c) Vpermilpd(0x663a05, 0x66380d) }
    BINARY => Shuffle {
        Vpshufb(0x663800)
        Vpunpcklbw(0x660f60) Vpunpcklwd(0x660f61) Vpunpckldq(0x660f62) Vpunpcklqdq(0x660f6c)
        Vpunpckhbw(0x660f68) Vpunpckhwd(0x660f69) Vpunpckhdq(0x660f6a) Vpunpckhqdq(0x660f6d)
        Vunpcklps(0x0f14) Vunpckhps(0x0f15) Vunpcklpd(0x660f14) Vunpckhpd(0x660f15)
    }
    BINARY_REGISTERS => Shuffle { Vmovhlps(0x0f12) Vmovlhps(0x0f16) }
    BINARY_IMMEDIATE => Shuffle { Vshufps(0x0fc6) Vshufpd(0x660fc6) Vpalignr(0x663a0f) }
    BINARY_IMMEDIATE => BlendWords { Vpblendw(0x663a0e) }
    BYTE_SHIFT => Shuffle { Vpsrldq(0x660f73 | digit(3)) Vpslldq(0x660f73 | digit(7)) }
    BINARY => Pack { Vpacksswb(0x660f63) Vpackuswb(0x660f67) Vpackssdw(0x660f6b) Vpackusdw(0x66382b) }
    BINARY_IMMEDIATE => Blend { Vpblendd(0x663a02) Vblendps(0x663a0c) Vblendpd(0x663a0d) }
    BLEND => BlendByMask { Vblendvps(0x663a4a) Vblendvpd(0x663a4b) Vpblendvb(0x663a4c) }
    WIDEN_2 => Widen {
        Vpmovsxbw(0x663820) Vpmovsxwd(0x663823) Vpmovsxdq(0x663825)
        Vpmovzxbw(0x663830) Vpmovzxwd(0x663833) Vpmovzxdq(0x663835)
    }
    WIDEN_4 => Widen { Vpmovsxbd(0x663821) Vpmovsxwq(0x663824) Vpmovzxbd(0x663831) Vpmovzxwq(0x663834) }
    WIDEN_8 => Widen { Vpmovsxbq(0x663822) Vpmovzxbq(0x663832) }
    INSERT_HALF => Half { Vinserti128(0x663a38) Vinsertf128(0x663a18) }
    EXTRACT_HALF => Half { Vextracti128(0x663a39) Vextractf128(0x663a19) }
    BINARY_IMMEDIATE.only(YMM) => PermuteHalves { Vperm2i128(0x663a46) Vperm2f128(0x663a06) }
    UNARY_IMMEDIATE.only(YMM) => Permute { Vpermq(0x663a00 | W) Vpermpd(0x663a01 | W) }
    // The indexes are the first input.
    BINARY.only(YMM) => PermuteByIndex { Vpermd(0x663836) Vpermps(0x663816) }

    // Integer lanes.
    COMMUTING => VectorLogic {
        Vpand(0x660fdb) Vpor(0x660feb) Vpxor(0x660fef)
        Vandps(0x0f54) Vorps(0x0f56) Vxorps(0x0f57) Vandpd(0x660f54) Vorpd(0x660f56) Vxorpd(0x660f57)
    }
    // The first input is inverted.
    BINARY => VectorLogic { Vpandn(0x660fdf) Vandnps(0x0f55) Vandnpd(0x660f55) }
    COMMUTING => VectorAdd { Vpaddb(0x660ffc) Vpaddw(0x660ffd) Vpaddd(0x660ffe) Vpaddq(0x660fd4) }
    BINARY => VectorAdd { Vpsubb(0x660ff8) Vpsubw(0x660ff9) Vpsubd(0x660ffa) Vpsubq(0x660ffb) }
    COMMUTING => VectorAlu {
        Vpaddsb(0x660fec) Vpaddsw(0x660fed) Vpaddusb(0x660fdc) Vpaddusw(0x660fdd) Vpavgb(0x660fe0) Vpavgw(0x660fe3)
    }
    COMMUTING => VectorCompare {
        Vpminsb(0x663838) Vpminsw(0x660fea) Vpminsd(0x663839) Vpminub(0x660fda) Vpminuw(0x66383a) Vpminud(0x66383b)
        Vpmaxsb(0x66383c) Vpmaxsw(0x660fee) Vpmaxsd(0x66383d) Vpmaxub(0x660fde) Vpmaxuw(0x66383e) Vpmaxud(0x66383f)
        Vpcmpeqb(0x660f74) Vpcmpeqw(0x660f75) Vpcmpeqd(0x660f76) Vpcmpeqq(0x663829)
    }
    BINARY => VectorAlu {
        Vpsubsb(0x660fe8) Vpsubsw(0x660fe9) Vpsubusb(0x660fd8) Vpsubusw(0x660fd9)
        Vpsignb(0x663808) Vpsignw(0x663809) Vpsignd(0x66380a)
    }
    BINARY => VectorCompare { Vpcmpgtb(0x660f64) Vpcmpgtw(0x660f65) Vpcmpgtd(0x660f66) }
    BINARY => VectorCompare64 { Vpcmpgtq(0x663837) }
    UNARY => VectorAlu { Vpabsb(0x66381c) Vpabsw(0x66381d) Vpabsd(0x66381e) }
    VECTOR_SHIFT => VectorShift {
        Vpsllw(0x660f71 | digit(6), 0x660ff1) Vpslld(0x660f72 | digit(6), 0x660ff2) Vpsllq(0x660f73 | digit(6), 0x660ff3)
        Vpsrlw(0x660f71 | digit(2), 0x660fd1) Vpsrld(0x660f72 | digit(2), 0x660fd2) Vpsrlq(0x660f73 | digit(2), 0x660fd3)
        Vpsraw(0x660f71 | digit(4), 0x660fe1) Vpsrad(0x660f72 | digit(4), 0x660fe2)
    }
    BINARY => VectorShiftByLane {
        Vpsllvd(0x663847) Vpsllvq(0x663847 | W) Vpsrlvd(0x663845) Vpsrlvq(0x663845 | W) Vpsravd(0x663846)
    }
    COMMUTING => VectorMultiply {
        Vpmullw(0x660fd5) Vpmulhw(0x660fe5) Vpmulhuw(0x660fe4) Vpmulhrsw(0x66380b) Vpmaddwd(0x660ff5)
        Vpmuldq(0x663828) Vpmuludq(0x660ff4)
    }
    // The first input is the unsigned one.
    BINARY => VectorMultiply { Vpmaddubsw(0x663804) }
    COMMUTING => VectorMultiply32 { Vpmulld(0x663840) }
    COMMUTING => SumOfDifferences { Vpsadbw(0x660ff6) }
    BINARY_IMMEDIATE => Horizontal { Vmpsadbw(0x663a42) }
    UNARY.only(XMM) => VectorMultiply { Vphminposuw(0x663841) }
    BINARY => Horizontal {
        Vphaddw(0x663801) Vphaddd(0x663802) Vphaddsw(0x663803) Vphsubw(0x663805) Vphsubd(0x663806) Vphsubsw(0x663807)
        Vhaddps(0xf20f7c) Vhaddpd(0x660f7c) Vhsubps(0xf20f7d) Vhsubpd(0x660f7d)
    }
    VECTOR_TEST => Test { Vptest(0x663817) Vtestps(0x66380e) Vtestpd(0x66380f) }
    TEXT_INDEX => Text { Vpcmpistri(0x663a63) }
    TEXT_MASK => Text { Vpcmpistrm(0x663a62) }
    COUNTED_TEXT_INDEX => Text { Vpcmpestri(0x663a61) }
    COUNTED_TEXT_MASK => Text { Vpcmpestrm(0x663a60) }

    // Float lanes. A minimum or maximum gives its second input if the two are unordered or equal.
    COMMUTING => FloatAdd { Vaddps(0x0f58) Vaddpd(0x660f58) }
    BINARY => FloatAdd { Vsubps(0x0f5c) Vsubpd(0x660f5c) Vaddsubps(0xf20fd0) Vaddsubpd(0x660fd0) }
    COMMUTING => FloatMultiply { Vmulps(0x0f59) Vmulpd(0x660f59) }
    BINARY => FloatDivide32 { Vdivps(0x0f5e) }
    BINARY => FloatDivide64 { Vdivpd(0x660f5e) }
    UNARY => FloatRoot32 { Vsqrtps(0x0f51) }
    UNARY => FloatRoot64 { Vsqrtpd(0x660f51) }
    UNARY => FloatEstimate { Vrsqrtps(0x0f52) Vrcpps(0x0f53) }
    BINARY => FloatCompare { Vminps(0x0f5d) Vminpd(0x660f5d) Vmaxps(0x0f5f) Vmaxpd(0x660f5f) }
    BINARY_IMMEDIATE => FloatCompare { Vcmpps(0x0fc2) Vcmppd(0x660fc2) }
    UNARY_IMMEDIATE => FloatRound { Vroundps(0x663a08) Vroundpd(0x663a09) }
    BINARY_IMMEDIATE => FloatDot { Vdpps(0x663a40) }
    BINARY_IMMEDIATE.only(XMM) => FloatDot { Vdppd(0x663a41) }
    UNARY => Convert { Vcvtdq2ps(0x0f5b) Vcvtps2dq(0x660f5b) Vcvttps2dq(0xf30f5b) }
    WIDEN_2 => ConvertWidth { Vcvtps2pd(0x0f5a) Vcvtdq2pd(0xf30fe6) Vcvtph2ps(0x663813) }
    NARROW => ConvertWidth { Vcvtpd2ps(0x660f5a) Vcvtpd2dq(0xf20fe6) Vcvttpd2dq(0x660fe6) }
    NARROW_OUT => ConvertWidth { Vcvtps2ph(0x663a1d) }

    // Scalar floats.
    SCALAR_32.commuting() => FloatAdd { Vaddss(0xf30f58) }
    SCALAR_64.commuting() => FloatAdd { Vaddsd(0xf20f58) }
    SCALAR_32 => FloatAdd { Vsubss(0xf30f5c) }
    SCALAR_64 => FloatAdd { Vsubsd(0xf20f5c) }
    SCALAR_32.commuting() => FloatMultiply { Vmulss(0xf30f59) }
    SCALAR_64.commuting() => FloatMultiply { Vmulsd(0xf20f59) }
    SCALAR_32 => FloatDivide32 { Vdivss(0xf30f5e) }
    SCALAR_64 => FloatDivide64 { Vdivsd(0xf20f5e) }
    SCALAR_32 => FloatRoot32 { Vsqrtss(0xf30f51) }
    SCALAR_64 => FloatRoot64 { Vsqrtsd(0xf20f51) }
    SCALAR_32 => FloatEstimate { Vrsqrtss(0xf30f52) Vrcpss(0xf30f53) }
    SCALAR_32 => FloatCompare { Vminss(0xf30f5d) Vmaxss(0xf30f5f) }
    SCALAR_64 => FloatCompare { Vminsd(0xf20f5d) Vmaxsd(0xf20f5f) }
    SCALAR_IMMEDIATE_32 => FloatCompare { Vcmpss(0xf30fc2) }
    SCALAR_IMMEDIATE_64 => FloatCompare { Vcmpsd(0xf20fc2) }
    SCALAR_IMMEDIATE_32 => FloatRound { Vroundss(0x663a0a) }
    SCALAR_IMMEDIATE_64 => FloatRound { Vroundsd(0x663a0b) }
    ORDER_32 => Test { Vucomiss(0x0f2e) Vcomiss(0x0f2f) }
    ORDER_64 => Test { Vucomisd(0x660f2e) Vcomisd(0x660f2f) }
    SCALAR_32 => ConvertWidth { Vcvtss2sd(0xf30f5a) }
    SCALAR_64 => ConvertWidth { Vcvtsd2ss(0xf20f5a) }
    FROM_INT => ConvertFromGeneral { Vcvtsi2ss(0xf30f2a) Vcvtsi2sd(0xf20f2a) }
    TO_INT_32 => ConvertToGeneral { Vcvttss2si(0xf30f2c) Vcvtss2si(0xf30f2d) }
    TO_INT_64 => ConvertToGeneral { Vcvttsd2si(0xf20f2c) Vcvtsd2si(0xf20f2d) }

    FUSED => FloatFused {
        Vfmadd231ps(0x6638b8) Vfmadd213ps(0x6638a8) Vfmadd132ps(0x663898)
        Vfmsub231ps(0x6638ba) Vfmsub213ps(0x6638aa) Vfmsub132ps(0x66389a)
        Vfnmadd231ps(0x6638bc) Vfnmadd213ps(0x6638ac) Vfnmadd132ps(0x66389c)
        Vfnmsub231ps(0x6638be) Vfnmsub213ps(0x6638ae) Vfnmsub132ps(0x66389e)
        Vfmaddsub231ps(0x6638b6) Vfmaddsub213ps(0x6638a6) Vfmaddsub132ps(0x663896)
        Vfmsubadd231ps(0x6638b7) Vfmsubadd213ps(0x6638a7) Vfmsubadd132ps(0x663897)
        Vfmadd231pd(0x6638b8 | W) Vfmadd213pd(0x6638a8 | W) Vfmadd132pd(0x663898 | W)
        Vfmsub231pd(0x6638ba | W) Vfmsub213pd(0x6638aa | W) Vfmsub132pd(0x66389a | W)
        Vfnmadd231pd(0x6638bc | W) Vfnmadd213pd(0x6638ac | W) Vfnmadd132pd(0x66389c | W)
        Vfnmsub231pd(0x6638be | W) Vfnmsub213pd(0x6638ae | W) Vfnmsub132pd(0x66389e | W)
        Vfmaddsub231pd(0x6638b6 | W) Vfmaddsub213pd(0x6638a6 | W) Vfmaddsub132pd(0x663896 | W)
        Vfmsubadd231pd(0x6638b7 | W) Vfmsubadd213pd(0x6638a7 | W) Vfmsubadd132pd(0x663897 | W)
    }
    FUSED_32 => FloatFused {
        Vfmadd231ss(0x6638b9) Vfmadd213ss(0x6638a9) Vfmadd132ss(0x663899)
        Vfmsub231ss(0x6638bb) Vfmsub213ss(0x6638ab) Vfmsub132ss(0x66389b)
        Vfnmadd231ss(0x6638bd) Vfnmadd213ss(0x6638ad) Vfnmadd132ss(0x66389d)
        Vfnmsub231ss(0x6638bf) Vfnmsub213ss(0x6638af) Vfnmsub132ss(0x66389f)
    }
    FUSED_64 => FloatFused {
        Vfmadd231sd(0x6638b9 | W) Vfmadd213sd(0x6638a9 | W) Vfmadd132sd(0x663899 | W)
        Vfmsub231sd(0x6638bb | W) Vfmsub213sd(0x6638ab | W) Vfmsub132sd(0x66389b | W)
        Vfnmadd231sd(0x6638bd | W) Vfnmadd213sd(0x6638ad | W) Vfnmadd132sd(0x66389d | W)
        Vfnmsub231sd(0x6638bf | W) Vfnmsub213sd(0x6638af | W) Vfnmsub132sd(0x66389f | W)
    }
}
