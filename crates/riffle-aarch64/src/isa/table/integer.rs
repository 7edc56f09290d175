//! Branches, system instructions, and arithmetic on general registers.

rows! {
    JUMP(ANY, Fixed) Branch { B 0x14000000 }
    JUMP(ANY, Fixed) Call { Bl 0x94000000 }
    JUMP_IF(ANY, Fixed) Branch { BCond 0x54000000 }
    JUMP_ZERO(GPR, Sf) Branch { Cbz 0x34000000, Cbnz 0x35000000 }
    JUMP_BIT(GPR, Fixed) Branch { Tbz 0x36000000, Tbnz 0x37000000 }
    JUMP_REG(X, Fixed) Branch { Br 0xd61f0000 }
    JUMP_REG(X, Fixed) Call { Blr 0xd63f0000 }
    BARE(ANY, Fixed) Branch { Ret 0xd65f03c0 }

    EXCEPTION(ANY, Fixed) System { Brk 0xd4200000 }
    HINT(ANY, Fixed) System { Hint 0xd503201f }
    BARRIER(ANY, Fixed) System { Dmb 0xd50330bf, Dsb 0xd503309f }
    BARE(ANY, Fixed) System { Nop 0xd503201f, Isb 0xd5033fdf, Clrex 0xd5033f5f }
    BARE(ANY, Fixed) System { Paciasp 0xd503233f, Pacibsp 0xd503237f, Autiasp 0xd50323bf, Autibsp 0xd50323ff }
    BARE(ANY, Fixed) System { BtiC 0xd503245f, BtiJ 0xd503249f, Xpaclri 0xd50320ff }
    READ_SYSTEM(X, Fixed) System { Mrs 0xd5200000 }
    WRITE_SYSTEM(X, Fixed) System { Msr 0xd5000000 }

    ARITHMETIC(GPR, Sf) Alu { Add 0x0b000000, Sub 0x4b000000 }
    ARITHMETIC(GPR, Sf) AluFlags { Adds 0x2b000000, Subs 0x6b000000 }
    ARITHMETIC_IMM(GPR, Sf) Alu { Add 0x11000000, Sub 0x51000000 }
    FLAGS_IMM(GPR, Sf) AluFlags { Adds 0x31000000, Subs 0x71000000 }
    ARITHMETIC_EXTEND(GPR, Sf) AluExtend { Add 0x0b200000, Sub 0x4b200000 }
    FLAGS_EXTEND(GPR, Sf) AluExtend { Adds 0x2b200000, Subs 0x6b200000 }
    COMPARE(GPR, Sf) AluFlags { Cmn 0x2b00001f, Cmp 0x6b00001f }
    COMPARE_IMM(GPR, Sf) AluFlags { Cmn 0x3100001f, Cmp 0x7100001f }
    COMPARE_EXTEND(GPR, Sf) AluExtend { Cmn 0x2b20001f, Cmp 0x6b20001f }
    NEGATE(GPR, Sf) Alu { Neg 0x4b0003e0 }
    BINARY(GPR, Sf) Alu { Adc 0x1a000000, Sbc 0x5a000000 }
    BINARY(GPR, Sf) AluFlags { Adcs 0x3a000000, Sbcs 0x7a000000 }

    LOGIC(GPR, Sf) Alu { And 0x0a000000, Bic 0x0a200000, Orr 0x2a000000, Orn 0x2a200000 }
    LOGIC(GPR, Sf) Alu { Eor 0x4a000000, Eon 0x4a200000 }
    LOGIC(GPR, Sf) LogicFlags { Ands 0x6a000000, Bics 0x6a200000 }
    LOGIC_IMM(GPR, Sf) Alu { And 0x12000000, Orr 0x32000000, Eor 0x52000000 }
    LOGIC_FLAGS_IMM(GPR, Sf) LogicFlags { Ands 0x72000000 }
    TEST(GPR, Sf) LogicFlags { Tst 0x6a00001f }
    TEST_IMM(GPR, Sf) LogicFlags { Tst 0x7200001f }
    MOVE(GPR, Sf) Move { Mov 0x2a0003e0 }
    INVERT(GPR, Sf) Alu { Mvn 0x2a2003e0 }
    MOVE_WIDE(GPR, Sf) Alu { Movn 0x12800000, Movz 0x52800000 }
    MOVE_KEEP(GPR, Sf) Alu { Movk 0x72800000 }
    ADDRESS_OF(X, Fixed) Alu { Adr 0x10000000, Adrp 0x90000000 }

    BINARY(GPR, Sf) Multiply { Mul 0x1b007c00 }
    TERNARY(GPR, Sf) MultiplyAdd { Madd 0x1b000000, Msub 0x1b008000 }
    MULTIPLY_LONG(W, Fixed) MultiplyLong { Smull 0x9b207c00, Umull 0x9ba07c00 }
    MULTIPLY_ADD_LONG(W, Fixed) MultiplyAddLong { Smaddl 0x9b200000, Smsubl 0x9b208000 }
    MULTIPLY_ADD_LONG(W, Fixed) MultiplyAddLong { Umaddl 0x9ba00000, Umsubl 0x9ba08000 }
    BINARY(X, Fixed) MultiplyHigh { Smulh 0x9b407c00, Umulh 0x9bc07c00 }
    BINARY(GPR, Sf) Divide { Udiv 0x1ac00800, Sdiv 0x1ac00c00 }

    BINARY(GPR, Sf) Shift { Lsl 0x1ac02000, Lsr 0x1ac02400, Asr 0x1ac02800, Ror 0x1ac02c00 }
    SHIFT_LEFT(GPR, SfN) Shift { Lsl 0x53000000 }
    SHIFT_RIGHT(GPR, SfN) Shift { Lsr 0x53000000, Asr 0x13000000 }
    ROTATE_RIGHT(GPR, SfN) Shift { Ror 0x13800000 }
    EXTRACT(GPR, SfN) Extract { Extr 0x13800000 }
    FIELD_OUT(GPR, SfN) Shift { Ubfx 0x53000000, Sbfx 0x13000000 }
    FIELD_IN(GPR, SfN) Shift { Ubfiz 0x53000000, Sbfiz 0x13000000 }
    FIELD_OUT_INTO(GPR, SfN) FieldInsert { Bfxil 0x33000000 }
    FIELD_IN_INTO(GPR, SfN) FieldInsert { Bfi 0x33000000 }
    SIGN_EXTEND(GPR, SfN) Shift { Sxtb 0x13001c00, Sxth 0x13003c00 }
    SIGN_EXTEND(X, SfN) Shift { Sxtw 0x13007c00 }
    UNARY(GPR, Sf) Shift { Rbit 0x5ac00000, Rev16 0x5ac00400, Clz 0x5ac01000, Cls 0x5ac01400 }
    UNARY(W, Fixed) Shift { Rev 0x5ac00800 }
    UNARY(X, Fixed) Shift { Rev 0xdac00c00, Rev32 0xdac00800 }

    SELECT(GPR, Sf) Select { Csel 0x1a800000, Csinc 0x1a800400, Csinv 0x5a800000, Csneg 0x5a800400 }
    SET(GPR, Sf) Select { Cset 0x1a9f07e0, Csetm 0x5a9f03e0 }
    COMPARE_IF(GPR, Sf) CompareIf { Ccmn 0x3a400000, Ccmp 0x7a400000 }

    CHECKSUM(W, Fixed) Checksum + CRC { Crc32b 0x1ac04000, Crc32h 0x1ac04400, Crc32w 0x1ac04800 }
    CHECKSUM(W, Fixed) Checksum + CRC { Crc32cb 0x1ac05000, Crc32ch 0x1ac05400, Crc32cw 0x1ac05800 }
    CHECKSUM(X, Fixed) Checksum + CRC { Crc32x 0x9ac04c00, Crc32cx 0x9ac05c00 }
}
