// Every kind of operand of x86-64's inline assembly, each checked against what C computes.
#include <cpuid.h>
#include <immintrin.h>
#include <stdint.h>
#include <stdio.h>

#define CHECK(got, wanted) \
    if ((got) != (wanted)) printf("line %d: %lld, not %lld\n", __LINE__, (long long)(got), (long long)(wanted))
#define KEPT __attribute__((noinline))

__asm__(".text\n.globl doubled\n.type doubled, @function\ndoubled: lea (%rdi,%rdi), %rax; ret");
long doubled(long);
long counter = 40;

KEPT void registers(long a, long b) {
    long sum = a;
    __asm__("add %1, %0" : "+r"(sum) : "r"(b));
    CHECK(sum, a + b);
    __asm__("mov %1, %0; imul %2, %0; add %1, %0" : "=&r"(sum) : "r"(a), "r"(b));
    CHECK(sum, a * b + a);
    uint64_t low, high;
    __asm__("mulq %3" : "=a"(low), "=d"(high) : "0"(-a), "rm"(b));
    CHECK(high, (uint64_t)((unsigned __int128)(uint64_t)-a * b >> 64));
    CHECK(low, (uint64_t)(-a * b));
    register long named __asm__("r10") = a;
    __asm__("shl %%cl, %%r10" : "+r"(named) : "c"((char)b));
    CHECK(named, a << b);
    char from[8] = "abcdefg", to[8] = "", *source = from, *target = to;
    __asm__ volatile("rep movsb" : "+S"(source), "+D"(target), "+c"(a) : : "memory");
    CHECK(to[4] + to[5] + a + (target - to), 'e' + 5);
}

KEPT void widths(long a) {
    uint8_t byte = a;
    uint16_t half = a;
    uint32_t word = a;
    __asm__("rolb $1, %0; rolw $8, %1; bswap %2" : "+q"(byte), "+r"(half), "+r"(word));
    CHECK(byte + half + (long)word, a * 2 + (a << 8) + (a << 24));
    long views = a + 0x300;
    __asm__("xchg %b0, %h0; movzwl %w0, %k0; inc %q0" : "+Q"(views));
    CHECK(views, (a << 8) + 4);
}

KEPT void memory_and_constants(long a) {
    long pair[2] = {a, 9}, got;
    __asm__("addq %1, %0" : "+m"(pair[0]) : "e"(-3));
    __asm__("mov %H1, %0" : "=r"(got) : "o"(pair));
    CHECK(pair[0] + got, a + 6);
    __asm__("lock xaddq %0, %1" : "+r"(a), "+m"(counter));
    CHECK(a + counter, 85);
    __asm__("lea %c1(%2), %0; sub $%n1, %0; shl %3, %0" : "=&r"(got) : "i"(6), "r"(a), "J"(2));
    CHECK(got, (a + 12) * 4);
    __asm__("mov {%1, %0|%0, %1}" : "=r"(got) : "g"(a));
    CHECK(got, a);
}

KEPT void flags(long a, long b) {
    _Bool below, equal, not_greater;
    __asm__("cmp %4, %3" : "=@ccb"(below), "=@ccz"(equal), "=@ccng"(not_greater) : "r"(a), "r"(b));
    CHECK(below + 2 * equal + 4 * not_greater, (a < b) + 2 * (a == b) + 4 * (a <= b));
}

KEPT void vectors(int a, float f) {
    __m256i wide = _mm256_set1_epi32(a);
    __m128i narrow;
    __asm__("vpaddd %0, %0, %0; vextracti128 $1, %0, %1; vpaddd %x0, %1, %1" : "+x"(wide), "=&x"(narrow));
    CHECK(_mm_extract_epi32(narrow, 3) + _mm256_extract_epi32(wide, 7), 6 * a);
    float root;
    __asm__("vsqrtss %1, %1, %0" : "=x"(root) : "x"(f * f));
    CHECK(root, f);
    __asm__ volatile("vzeroall" : : : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9",
                     "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
    CHECK(_mm256_extract_epi32(wide, 6) + root, 2 * a + f);
}

KEPT void clobbers(long a, long b) {
    long product = a * b, kept[4] = {a, b};
    __asm__ volatile("mov $-1, %%rbx; mov %%rbx, %%rbp; mov %%rbx, %%r12; mov %%rbx, %%r15; mov %%rbx, %%rdi;"
                     "mov %%rbx, %%rsi; push %%rbx; pop %%rax"
                     :
                     : "m"(kept)
                     : "rax", "rbx", "rbp", "rsi", "rdi", "r12", "r15");
    CHECK(product + a + kept[1], a * b + a + b);
    unsigned leaves, vendor, c, d;
    __cpuid(0, leaves, vendor, c, d);
    CHECK(leaves >= 7 && vendor && c && d, 1);
}

// The branches around the statement must reach across it.
KEPT long labels(long a) {
    for (long round = 0; round < 3; round++) {
        __asm__ goto("test $1, %0; jnz %l[odd]; .rept 300; nop; .endr; cmp $2, %0; je %l[two]" : : "r"(round) : : odd, two);
        __asm__("mov $3, %%ecx; 1: inc %0; dec %%ecx; jnz 1b; jmp skip%=; ud2; skip%=:" : "+r"(a) : : "rcx");
        continue;
    odd:
        a *= 10;
        continue;
    two:
        a -= 1;
    }
    return a;
}

int main(void) {
    volatile long five = 5, seven = 7;
    registers(five, seven);
    widths(five);
    memory_and_constants(five);
    flags(five, seven);
    flags(seven, five);
    flags(five, five);
    vectors(five, seven);
    clobbers(five, seven);
    CHECK(labels(five), 79);
    CHECK(doubled(seven), 14);
    puts("done");
}
