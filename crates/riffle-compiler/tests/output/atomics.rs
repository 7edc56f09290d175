//! Atomic accesses as loops, as calls of the runtime's helpers, and as the instructions of LSE and LSE2.

use crate::{Built, LINUX, X86, cxx};

/// Two threads count with every kind of update, and each checks what it is given.
const COUNTERS: &str = r#"
    #include <pthread.h>
    #include <stdlib.h>
    #define CHECK(fact) if (!(fact)) abort()
    template <class T, int order> __attribute__((noinline)) void alone(T a, T b) {
        T cell = a, wrong = ~a;
        CHECK(__atomic_fetch_add(&cell, b, order) == a && __atomic_fetch_sub(&cell, b, order) == T(a + b));
        CHECK(__atomic_fetch_xor(&cell, b, order) == a && __atomic_fetch_or(&cell, b, order) == (a ^ b));
        CHECK(__atomic_fetch_and(&cell, a, order) == (a | b) && __atomic_fetch_nand(&cell, b, order) == a);
        CHECK(__atomic_exchange_n(&cell, a, order) == T(~(a & b)));
        CHECK(!__atomic_compare_exchange_n(&cell, &wrong, b, 0, order, __ATOMIC_RELAXED) && wrong == a);
        wrong ^= T(1) << (8 * sizeof(T) - 2);
        CHECK(!__atomic_compare_exchange_n(&cell, &wrong, b, 0, order, __ATOMIC_RELAXED) && wrong == a);
        CHECK(__atomic_compare_exchange_n(&cell, &wrong, b, 0, order, __ATOMIC_RELAXED) && cell == b);
        __atomic_store_n(&cell, a, order == __ATOMIC_ACQUIRE ? __ATOMIC_RELEASE : order);
        CHECK(__atomic_load_n(&cell, order == __ATOMIC_RELEASE ? __ATOMIC_ACQUIRE : order) == a);
    }
    volatile __int128 first = (__int128)0x8123456789abcdef << 64 | 0xf0e1d2c3b4a59687, second = -0x1357924680ace135;
    template <class... T> void each() {
        int done[] = {(alone<T, __ATOMIC_RELAXED>(first, second), alone<T, __ATOMIC_ACQUIRE>(first, second),
                       alone<T, __ATOMIC_RELEASE>(first, second), alone<T, __ATOMIC_SEQ_CST>(first, second), 0)...};
    }
    int narrow;
    __int128 wide;
    void *count(void *) {
        for (int round = 0; round < 5000; round++) {
            __atomic_fetch_add(&narrow, 1, __ATOMIC_SEQ_CST);
            __atomic_fetch_add(&wide, (__int128)1 << 64 | 1, __ATOMIC_SEQ_CST);
        }
        return 0;
    }
    int main() {
        each<signed char, unsigned char, short, int, long, __int128>();
        pthread_t other;
        pthread_create(&other, 0, count, 0), count(0), pthread_join(other, 0);
        return narrow != 10000 || wide != ((__int128)10000 << 64 | 10000);
    }"#;

#[test]
fn updates_are_atomic_in_every_form() {
    let forms = [
        ("-mno-outline-atomics", "ldaxr", "__aarch64_"),
        ("-moutline-atomics", "bl\t__aarch64_ldadd4_acq_rel", "ldaddal"),
        ("-moutline-atomics -march=armv8.1-a", "caspal", "__aarch64_"),
        ("-march=armv8.4-a", "dmb\tishld", "ldaxp"),
    ];
    for (flags, present, absent) in forms {
        let built = Built::new(&cxx(LINUX, &format!("-w {flags}"), COUNTERS), LINUX, false);
        assert!(built.text().contains(present) && !built.text().contains(absent), "{flags}");
        built.runs();
    }
}

#[test]
fn updates_are_atomic_on_x86() {
    let built = Built::new(&cxx(X86, "-w", COUNTERS), X86, false);
    assert!(built.text().contains("cmpxchg16b") && built.text().contains("xadd"), "{}", built.text());
    built.runs();
}

#[test]
fn with_lse2_a_wide_load_does_not_write() {
    let source = r#"
        #include <sys/mman.h>
        int main() {
            auto cell = (__int128 *)mmap(0, 16, PROT_READ, MAP_PRIVATE | MAP_ANON, -1, 0);
            return __atomic_load_n(cell, __ATOMIC_RELAXED) | __atomic_load_n(cell, __ATOMIC_ACQUIRE)
                | __atomic_load_n(cell, __ATOMIC_SEQ_CST);
        }"#;
    Built::new(&cxx(LINUX, "-march=armv8.4-a", source), LINUX, false).runs();
}
