/* Compile-time assertions that hold. No call of `failed` may survive the optimizer. */
extern void failed(void) __attribute__((error("an assertion failed")));
extern void use(long);
#define ASSERT(condition) ((condition) ? (void)0 : failed())
#define FORCED static inline __attribute__((always_inline))

FORCED void at_most_four(int n) { if (__builtin_constant_p(n) && n > 4) failed(); }
FORCED void must_be_constant(long n) { ASSERT(__builtin_constant_p(n)); use(n); }
FORCED void must_be_constant_float(double x) { ASSERT(__builtin_constant_p(x)); }
FORCED void by_size(int size) { switch (size) { case 1: use(1); break; case 4: use(8); break; default: failed(); } }
FORCED void fits(void *p, unsigned long n) { if (__builtin_constant_p(n) && __builtin_object_size(p, 0) < n) failed(); use((long)p); }
FORCED void field(unsigned mask, unsigned value) {
    ASSERT(__builtin_constant_p(mask) && mask && !((mask + (mask & -mask)) & mask));
    use(value << __builtin_ctz(mask) & mask);
}
static inline void hinted(int n) { ASSERT(n < 8); use(n); use(n + 1); use(n + 2); use(n + 3); }
static void plain(int n) { ASSERT(__builtin_constant_p(n) && n < 8); use(n); use(n + 1); use(n + 2); }
static const struct { int width, shift; } table[] = {{4, 0}, {8, 4}, {2, 12}};
static int never_written = 3;

void small(void) { at_most_four(3); }
void unknown(int n) { at_most_four(n); }
void computed(int n) { int k = 2; must_be_constant(k * 3 + n - n); must_be_constant_float(k * 0.5); }
void switched(void) { by_size(sizeof(int)); by_size(1); }
void sized(char *p) { char a[8]; fits(a, 8); fits(p, 100); fits(__builtin_malloc(20), 20); }
void masks(unsigned value) { field(0xf0, value); field(0x7fe, value); }
void not_forced(void) { hinted(1); hinted(2); hinted(7); plain(1); plain(2); plain(3); plain(4); plain(5); plain(6); }
void from_table(void) { must_be_constant(table[1].width); must_be_constant(never_written); }
void unrolled(void) { for (int i = 0; i < 3; i++) must_be_constant(table[i].shift), ASSERT(table[i].width + table[i].shift < 16); }
void string(void) { const char *name = "name"; must_be_constant(__builtin_strlen(name)); ASSERT(name[0] == 'n'); }
void compared(void) { const char *name = "name"; ASSERT(__builtin_strcmp(name, "name") == 0); ASSERT(__builtin_memcmp(name, "nb", 2) < 0); }
void stored(int *p) { *p = 3; must_be_constant(*p); }
void in_struct(void) { struct { int a, b; } s = {1, 2}, t = s; must_be_constant(t.b); }
void on_branch(int n) { if (n == 3) must_be_constant(n); }
void in_range(unsigned n) { ASSERT((n & 7) < 8); ASSERT(n % 10 != 10); if (n < 5) ASSERT(n < 6); }
void in_loop(int n) { for (int i = 0; i < n; i++) ASSERT(i >= 0), use(i); }
void both_arms(int c) { int n; if (c) use(1), n = 2; else use(2), use(3), n = 3; ASSERT(n < 4); }
void summed(void) { int sum = 0; for (int i = 0; i < 10; i++) sum += i; must_be_constant(sum); }
void aligned(void) { _Alignas(16) static char a[16]; ASSERT((unsigned long)a % 16 == 0); use((long)a); }
void not_null(void) { char a[4], *p = a, *q = (char *)table; ASSERT(p); ASSERT(q); ASSERT(p != q); use((long)a); }
void constant_by_table(void) { ASSERT(!__builtin_constant_p(never_written) || never_written == 3); }
void literal(void) { const char *name = "name"; ASSERT(__builtin_constant_p(name[1])); }
void wide(void) { __int128 big = (__int128)1 << 100; ASSERT(__builtin_constant_p(big)); }
void counted(void) { unsigned long n = 4096; must_be_constant(63 - __builtin_clzl(n)); must_be_constant(__builtin_popcountl(n) + __builtin_bswap32(n)); }
void overflowing(void) { int n = 1 << 30, sum; ASSERT(__builtin_add_overflow(n, n, &sum)); }
void after_guard(int n) { if (n < 0 || n > 6) return; hinted(n); }
void assumed(int n) { if (n > 3) __builtin_unreachable(); ASSERT(n < 4); }
void in_case(int n) { switch (n) { case 1: case 4: by_size(n); } }
void heap_size(void) { char *p = __builtin_malloc(20); must_be_constant(__builtin_object_size(p, 0)); ASSERT(__builtin_object_size(p + 4, 0) == 16); use((long)p); }
void size_in_loop(int n) { char *p = __builtin_malloc(20); while (n--) fits(p, 20), ASSERT(__builtin_dynamic_object_size(p, 0) == 20); }
void unknown_size(char *p) { ASSERT(__builtin_object_size(p, 0) == -1ul); ASSERT(__builtin_object_size(p, 2) == 0); }
void in_array(void) { int a[] = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3, 2, 3, 8, 4}; must_be_constant(a[17]); }
void copied(int *p) { int n = 4; __builtin_memcpy(p, &n, 4); must_be_constant(*p); }
void searched(void) { const char *name = "a.b"; ASSERT(__builtin_strchr(name, '.') == name + 1); ASSERT(!__builtin_strncmp(name, "a.c", 2)); }
void nested(int n) { int m = __builtin_constant_p(n) ? n : 2; must_be_constant(m); }
void function(void) { void (*f)(long) = use; ASSERT(f); ASSERT(f == use); }
void dead_cycle(int n) { if (__builtin_constant_p(n)) for (;;) failed(); }
void dead_switch(int n) { if (__builtin_constant_p(n)) switch (n) { case 1: use(2); case 2: use(3); break; default: failed(); } }
void all_cases(int n) { switch (n & 3) { case 0: use(5); break; case 1: use(2), use(3); break; case 2: break; case 3: use(n); break; default: failed(); } }
