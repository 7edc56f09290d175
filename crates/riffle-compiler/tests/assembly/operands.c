/* Each kind of operand, checked against what plain C computes. It prints the lines of the checks that fail. */
#include <arm_neon.h>
#include <stdint.h>
#include <stdio.h>

#define APART __attribute__((noinline))
#define CHECK(holds) ((holds) ? 0 : printf("line %d\n", __LINE__))

volatile uint64_t five = 5, seven = 7;
static uint64_t table[3] = {10, 20, 30};

__asm__(".text\n.globl triple\n.type triple, @function\ntriple: add x0, x0, x0, lsl #1\n ret\n"
        ".data\n.p2align 3\n.globl answer\nanswer: .quad 42");
uint64_t triple(uint64_t);
extern uint64_t answer;
__attribute__((used)) static uint64_t only_assembly_calls(uint64_t x) { return x + 100; }

APART void registers(uint64_t a, uint64_t b) {
    uint64_t sum, tied = a;
    uint32_t reversed;
    uint8_t byte = 0xff + a;
    __asm__("add %0, %1, %2" : "=r"(sum) : "r"(a), "r"(b));
    __asm__("mul %0, %0, %1" : "+r"(tied) : "r"(b));
    __asm__("rbit %w0, %w1" : "=r"(reversed) : "r"((uint32_t)a));
    CHECK(sum == a + b && tied == a * b && reversed == 0xa0000000);
    __asm__("mov %0, #0\n\tadd %0, %0, %1\n\tadd %0, %0, %2" : "=&r"(sum) : "r"(a + 1), "r"(b + 1));
    CHECK(sum == a + b + 2);
    __asm__("mov %w0, %w1" : "=r"(reversed) : "r"(byte));
    CHECK(reversed == 4);
    __asm__("sub %0, %1, %2" : "=r"(sum) : "0"(b), "r"(a));
    CHECK(sum == 2 && b == 7);
}

APART void constants(uint64_t a) {
    uint64_t x, *address;
    __asm__("add %0, %1, %2\n\tadd %0, %0, %n3\n\torr %0, %0, %4" : "=r"(x) : "r"(a), "I"(4096), "J"(-3), "L"(0xff0000));
    CHECK(x == (a + 4099 | 0xff0000));
    __asm__("add %0, %1, %2\n\tadd %0, %0, %3" : "=&r"(x) : "r"(a), "rI"(9ul), "rI"(4097ul));
    CHECK(x == a + 4106);
    __asm__("orr %0, %x1, %x2" : "=r"(x) : "rZ"(0ul), "rZ"(a));
    CHECK(x == a);
    __asm__("adrp %0, %1\n\tadd %0, %0, :lo12:%1" : "=r"(address) : "S"(&table[2]));
    CHECK(address == table + 2);
    __asm__("mov %0, #%c1" : "=r"(x) : "i"(-12));
    CHECK(x == -12ul);
}

APART void memory(uint64_t *cell, uint64_t a) {
    uint64_t x, local = a, either = a;
    __asm__("ldr %0, %1" : "=r"(x) : "m"(cell[1]));
    CHECK(x == 20);
    __asm__("str %1, %0" : "=m"(cell[0]) : "r"(a));
    __asm__("ldxr %0, %1\n\tadd %0, %0, #1\n\tstr %0, %1" : "=&r"(x), "+Q"(local));
    CHECK(cell[0] == a && local == a + 1);
    __asm__ volatile("str xzr, %a0" : : "p"(cell + 2) : "memory");
    __asm__("add %0, %0, #2" : "+g"(either));
    CHECK(cell[2] == 0 && either == a + 2);
}

APART void vectors(float f, double d) {
    int16x8_t lanes = {1, 2, 3, 4, 5, 6, 7, 8}, products;
    uint8x8_t ones = vdup_n_u8(3);
    uint64_t bits;
    __asm__("fadd %s0, %s0, %s0" : "+w"(f));
    __asm__("fsqrt %d0, %d1" : "=w"(d) : "w"(d));
    __asm__("mul %0.8h, %1.8h, %2.h[2]" : "=w"(products) : "w"(lanes), "x"(lanes));
    __asm__("cnt %0.8b, %0.8b" : "+y"(ones));
    CHECK(f == 3 && d == 4 && products[7] == 24 && ones[5] == 2);
    __asm__("mov %0, %1" : "=r"(bits) : "r"(d));
    CHECK(bits == 0x4010000000000000);
    __asm__("shl %d0, %d1, #4" : "=w"(bits) : "w"((uint64_t)five));
    CHECK(bits == 80);
}

static APART void wide_integers(uint64_t a, uint64_t b) {
    unsigned __int128 both = (unsigned __int128)a << 64 | b, result;
    uint64x2_t lanes;
    __asm__("ext %0.16b, %1.16b, %1.16b, #8" : "=w"(result) : "w"(both));
    CHECK(result == ((unsigned __int128)b << 64 | a));
    register unsigned __int128 inverse __asm__("v3") = both;
    __asm__("mvn v3.16b, v3.16b" : "+w"(inverse));
    CHECK(inverse == ~both);
    __asm__("add %0.2d, %0.2d, %0.2d" : "=w"(lanes) : "0"(both));
    CHECK(lanes[0] == 2 * b && lanes[1] == 2 * a);
    __asm__("" : "=w"(lanes) : "0"(both));
    CHECK(lanes[0] == b && lanes[1] == a);
    result = 2 * both;
    for (uint64_t i = 0; i < a; i++) __asm__("add %0.2d, %0.2d, %1.2d" : "+w"(result) : "w"(both));
    CHECK(result == (2 + a) * both);
}

#ifdef __GCC_ASM_FLAG_OUTPUTS__
APART void flags(uint64_t a, uint64_t b) {
    int below, equal, carry;
    uint64_t sum;
    __asm__("cmp %2, %3" : "=@cclo"(below), "=@cceq"(equal) : "r"(a), "r"(b));
    __asm__("adds %0, %2, %3" : "=r"(sum), "=@cccs"(carry) : "r"(-a), "r"(b));
    CHECK(below == 1 && equal == 0 && carry == 1 && sum == b - a);
}
#else
#error the front end has no flag outputs
#endif

APART void named(uint64_t a, uint64_t b) {
    register uint64_t number __asm__("x8") = 172, result __asm__("x0");
    __asm__ volatile("svc #0" : "=r"(result) : "r"(number) : "memory");
    uint64_t process = result;
    CHECK(process > 0 && process < 1 << 23);
    register uint64_t first __asm__("x16") = a, second __asm__("x17") = b, saved __asm__("x27") = b;
    __asm__("add x16, x16, x17\n\tadd %0, %0, x27" : "+r"(first) : "r"(second), "r"(saved));
    CHECK(first == a + 2 * b);
    register double wide __asm__("d9") = a;
    __asm__("fadd d9, d9, d9" : "+w"(wide));
    CHECK(wide == 10);
    register uint64_t argument __asm__("x0") = a;
    __asm__("bl only_assembly_calls"
            : "+r"(argument)
            :
            : "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12", "x13", "x14", "x15", "x16",
              "x17", "x18", "lr", "cc", "memory");
    CHECK(argument == 105);
}

#define TEN(before, after) before "0" after before "1" after before "2" after before "3" after before "4" after \
    before "5" after before "6" after before "7" after before "8" after before "9" after
#define NAMES(p) p "0", p "1", p "2", p "3", p "4", p "5", p "6", p "7", p "8", p "9"
#define WRECK_EVERYTHING()                                                                                        \
    __asm__ volatile(TEN("mov x", ", #-1\n") TEN("mov x1", ", #-1\n") TEN("mov x2", ", #-1\n") "mov x30, #-1\n"  \
                     TEN("movi v", ".16b, #1\n") TEN("movi v1", ".16b, #1\n") TEN("movi v2", ".16b, #1\n")        \
                     "movi v30.16b, #1\nmovi v31.16b, #1\ncmp xzr, xzr"                                           \
                     : : : NAMES("x"), NAMES("x1"), NAMES("x2"), "x30", NAMES("v"), NAMES("v1"), NAMES("z2"), "d30", \
                       "v31", "p0", "cc")

APART uint64_t leaf_that_wrecks(uint64_t a, double d) {
    if (a == 0) return 1;
    WRECK_EVERYTHING();
    return a + d;
}

APART void clobbers(uint64_t a, uint64_t b) {
    int32x4_t lanes = vdupq_n_s32(a);
    double d = b;
    uint64_t total = 0;
    for (uint64_t i = 0; i < a; i++) total += leaf_that_wrecks(i, d) * b;
    CHECK(total == (1 + 8 + 9 + 10 + 11) * 7 && d == 7);
    WRECK_EVERYTHING();
    CHECK(lanes[3] == 5 && a + b == 12 && __builtin_frame_address(0) != (void *)-1);
}

static inline uint64_t count_down(uint64_t n) {
    uint64_t steps = 0;
    __asm__("1: add %0, %0, #2\n subs %1, %1, #1\n b.ne 1b\n b .Lpast%=\n .inst 0\n.Lpast%=:" : "+r"(steps), "+r"(n) : : "cc");
    return steps;
}

APART void labels(uint64_t a) {
    uint64_t total = 0;
    for (int i = 1; i <= 4; i++) total += count_down(a + i);
    CHECK(total == 60);
    for (int i = 0; i < 3; i++) __asm__ volatile("b only_once\n brk #0\nonly_once:");
    uint32_t checksum = 0;
    __asm__(".arch armv8-a+crc\n crc32b %w0, %w0, %w1\n.pushsection .rodata\n.quad 1\n.popsection" : "+r"(checksum) : "r"(1));
    CHECK(checksum == 0x77073096);
    void *place;
    __asm__("adr %0, %1" : "=r"(place) : "S"(&&after));
after:
    CHECK(place == &&after);
    __asm__("# only a comment, about %0" : : "r"(a));
}

APART int choose(uint64_t x, uint64_t *twice) {
    uint64_t doubled;
    __asm__ goto("lsl %0, %1, #1\n cbz %1, %l[zero]\n tbnz %1, #0, %l[odd]" : "=&r"(doubled) : "r"(x) : : zero, odd);
    *twice = doubled;
    return 2;
zero:
    return 0;
odd:
    *twice = doubled + 1;
    return 1;
}

APART int again(int rounds) {
    int count = 0;
top:
    count++;
    __asm__ goto("cmp %w0, %w1\n b.lt %l2" : : "r"(count), "r"(rounds) : "cc" : top);
    return count;
}

/* Branches, a jump table and addresses of labels, all across more code than a conditional branch reaches. */
#define FAR() __asm__ volatile("b 1f\n.space 1200000\n1:")
#define MANY(text) TEN(TEN(TEN(TEN(text "//", "\n") "//", "\n") "//", "\n") "//", "\n")
APART int distances(int which, uint64_t bits) {
    static void *const places[] = {&&near, &&far};
    int total = 0;
    if (bits & 4) __asm__ volatile(MANY("nop"));
    switch (which) {
    case 0: FAR(); total += 3; /* falls through */
    case 1: __asm__ volatile("nop\nnop\nnop"); total += five; break;
    case 2: total = seven; break;
    case 3: __asm__ volatile("nop\nnop"); total = five * seven; break;
    case 4: total = five + seven; break;
    case 5: total = -five; break;
    }
    goto *places[bits & 1];
near:
    FAR();
    total += 100;
far:
    return total;
}

int main(void) {
    registers(five, seven);
    constants(five);
    memory(table, five);
    vectors(1.5f, 16);
    wide_integers(five, seven);
    flags(five, seven);
    named(five, seven);
    clobbers(five, seven);
    labels(five);
    uint64_t twice = 0;
    CHECK(choose(five - 5, &twice) == 0 && choose(five, &twice) == 1 && twice == 11);
    CHECK(choose(five + 1, &twice) == 2 && twice == 12 && again(seven) == 7);
    CHECK(distances(five - 5, 4) == 108 && distances(five - 2, 1) == 35 && distances(five, 5) == -5);
    CHECK(triple(five) == 15 && answer == 42);
    puts("done");
}
