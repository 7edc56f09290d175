/* Each case writes `n` bytes where ROOM are left. It is run with n = ROOM, which must pass, and with one byte more. */
#define _GNU_SOURCE
#include <alloca.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define ROOM 16
#define KEEP(p) __asm__ volatile("" : : "r"(p) : "memory")
#define FILL(p) do { void *to = (p); memcpy(to, source, n); KEEP(to); } while (0)

volatile size_t room = ROOM, yes = 1, no = 0, four = 4;
char source[64], global[ROOM], large_global[48], *volatile hidden = large_global;
static char local_global[ROOM];
extern char other_name[ROOM] __attribute__((alias("global")));
_Thread_local char per_thread[ROOM];
struct pair { char first[ROOM], second[ROOM]; } global_pair;
struct counted { size_t count; char bytes[] __attribute__((counted_by(count))); };

__attribute__((noinline)) void effect(void) { KEEP(0); }
__attribute__((noinline, alloc_size(2))) void *own_allocator(int tag, int size) { return malloc(size + 16); }
static void *checked_malloc(size_t size) {
    void *block = malloc(size);
    if (!block) perror("malloc"), exit(1);
    return block;
}
static void fill_through(char *p, size_t n) { FILL(p); }
static void fill_and_report(char *p, size_t n) {
    if (no) printf("%zu bytes at %p\n", n, (void *)p), fflush(stdout);
    FILL(p);
    if (no) puts("done");
}
__attribute__((noinline)) void by_value(struct pair pair, size_t n) { char *p = pair.second; FILL(p); }
__attribute__((noinline)) struct pair returned(size_t n) { struct pair pair; char *p = pair.second; FILL(p); return pair; }

#define CASES(X) \
    X(stack, char a[ROOM], *p = a; FILL(p)) \
    X(stack_offset, char a[ROOM + 4], *p = a + 4; FILL(p)) \
    X(stack_variable_offset, char a[ROOM + 4], *p = a + four; FILL(p)) \
    X(stack_step_back, char a[ROOM + 4], *p = a + 8; effect(); FILL(p - four)) \
    X(chosen_offset, char a[ROOM + 4], *p = a + (yes ? 4 : 8); FILL(p)) \
    X(chosen_smaller_offset, char a[ROOM + 8], *p = a + (yes ? 8 : 4); FILL(p)) \
    X(branching_offset, char a[ROOM + 4]; int i = 8; if (yes) effect(), i = 4; FILL(a + i)) \
    X(wide_elements, int a[ROOM / 4 + 4], *p = a + four; FILL(p)) \
    X(variable, char *p = global; FILL(p)) \
    X(local_variable, char *p = local_global; FILL(p)) \
    X(variable_offset, char *p = large_global + 8 * four; FILL(p)) \
    X(alias, char *p = other_name; FILL(p)) \
    X(thread_local, char *p = per_thread; FILL(p)) \
    X(last_member, struct pair pair, *p = &pair; FILL(p->second)) \
    X(first_member, struct pair pair; source[n - 1] = 0; strcpy(pair.first, source); KEEP(&pair)) \
    X(global_member, struct pair *p = &global_pair; FILL(p->second)) \
    X(heap_member, struct pair *p = malloc(sizeof *p); FILL(p->second)) \
    X(flexible_member, struct counted *p = malloc(sizeof *p + room); p->count = room; FILL(p->bytes)) \
    X(byval, by_value(global_pair, n)) \
    X(sret, returned(n)) \
    X(vla, char a[room]; FILL(a)) \
    X(vla_of_ints, int a[four]; FILL(a)) \
    X(vla_in_loop, for (size_t i = 0; i < four; i++) { char a[room + 3 - i]; FILL(a); }) \
    X(alloca_fixed, FILL(alloca(ROOM))) \
    X(alloca_variable, FILL(alloca(room))) \
    X(malloc_fixed, FILL(malloc(ROOM))) \
    X(malloc_variable, FILL(malloc(room))) \
    X(malloc_chosen, FILL(malloc(yes ? ROOM : 8))) \
    X(malloc_offset, FILL((char *)malloc(room + 4) + four)) \
    X(calloc_fixed, FILL(calloc(4, 4))) \
    X(calloc_variable, FILL(calloc(four, four))) \
    X(realloc_grows, FILL(realloc(malloc(4), ROOM))) \
    X(realloc_shrinks, FILL(realloc(malloc(64), room))) \
    X(reallocarray_, FILL(reallocarray(NULL, four, 4))) \
    X(aligned_alloc_, FILL(aligned_alloc(16, room))) \
    X(memalign_, FILL(memalign(16, ROOM))) \
    X(valloc_, FILL(valloc(ROOM))) \
    X(posix_memalign_, void *p; if (posix_memalign(&p, 16, ROOM)) return; FILL(p)) \
    X(posix_memalign_fails, void *p = hidden; if (posix_memalign(&p, 3, 1)) FILL(p)) \
    X(strdup_, FILL(strdup("fifteen letters"))) \
    X(strndup_cuts, FILL(strndup("more than fifteen letters", 15))) \
    X(strndup_whole, FILL(strndup("fifteen letters", 40))) \
    X(alloc_size, FILL(own_allocator(1, room))) \
    X(wrapped_malloc, FILL(checked_malloc(ROOM))) \
    X(wrapped_malloc_variable, FILL(checked_malloc(room))) \
    X(select_larger, char a[ROOM], b[8]; FILL(yes ? a : b)) \
    X(select_smaller, char a[ROOM], b[32]; FILL(yes ? a : b)) \
    X(select_variables, FILL(yes ? global : local_global)) \
    X(select_or_unknown, char a[ROOM]; FILL(yes ? a : hidden)) \
    X(unknown_is_chosen, char a[4]; FILL((no ? a : hidden + 8) - four)) \
    X(null_is_chosen, char a[4]; free(getcwd(no ? a : NULL, 4096 + n))) \
    X(null_or_heap, char *p = NULL; if (yes) p = malloc(ROOM); if (p) FILL(p)) \
    X(stack_or_heap, char a[ROOM]; size_t size = room; FILL(size <= sizeof a ? a : malloc(size))) \
    X(heap_or_stack, char a[8]; size_t size = room; FILL(size <= sizeof a ? a : malloc(size))) \
    X(two_blocks, FILL(yes ? malloc(ROOM) : calloc(1, 8))) \
    X(long_branches, char a[ROOM], b[8], *p; if (yes) effect(), p = a; else puts(""), p = b; effect(); FILL(p)) \
    X(switch_, char a[ROOM], *p; switch (four) { case 1: p = malloc(2); break; case 4: p = a; effect(); break; \
                                                 case 5: p = global + 3; break; default: p = calloc(3, 3); } FILL(p)) \
    X(offsets_that_meet, char a[ROOM + 8], b[12], *p = b + 8; if (yes) effect(), p = a + 12; FILL(p - 4)) \
    X(loop_steps, char a[ROOM + 12], *p = a; for (size_t i = 0; i < four; i++, p += 4) FILL(p)) \
    X(loop_steps_back, char a[ROOM + 12], *p = a + 12; for (size_t i = 0; i < four; i++, p -= 4) FILL(p)) \
    X(loop_indexes, char a[ROOM + 12]; for (size_t i = 0; i < four; i++) FILL(a + 4 * i)) \
    X(loop_is_unrolled, char a[ROOM + 12], *p = a; for (int i = 0; i < 4; i++, p += 4) FILL(p)) \
    X(after_loop, char a[ROOM + 4], *p = a; while (p < a + four) *p++ = yes; FILL(p)) \
    X(nested_loops, char *p = malloc(ROOM + 15); for (size_t i = 0; i < four; i++) for (size_t j = 0; j < four; j++) FILL(p++)) \
    X(loop_reallocates, char *p = malloc(1); for (size_t i = 1; i <= four; i++) p = realloc(p, 4 * i); FILL(p)) \
    X(loop_swaps, char a[ROOM], b[8], *p = a, *q = b; for (size_t i = 0; i < four; i++) { char *t = p; p = q, q = t; } FILL(p)) \
    X(inlined, char a[ROOM]; fill_through(a, n)) \
    X(inlined_heap, fill_through(malloc(room), n)) \
    X(inlined_larger, char a[ROOM]; fill_and_report(a, n)) \
    X(inlined_larger_again, fill_and_report(global, n)) \
    X(through_struct, char a[ROOM]; struct { char *p; } holder = {a}, copy = holder; FILL(copy.p)) \
    X(through_memory, char **cell = malloc(8); *cell = malloc(ROOM); FILL(*cell); KEEP(cell)) \
    X(result_of_memset, char a[ROOM]; FILL(memset(a, 0, 4))) \
    X(memset_, char *p = yes ? malloc(ROOM) : global; memset(p, 1, n); KEEP(p)) \
    X(strncpy_, char *p = malloc(room); strncpy(p, "a", n); KEEP(p)) \
    X(snprintf_, char *p = yes ? malloc(ROOM) : global; snprintf(p, n, "%zu", n); KEEP(p)) \
    X(read_, char *p = yes ? malloc(room) : global; KEEP(read(-1, p, n)))

#define DEFINE(name, ...) __attribute__((noinline)) void case_##name(size_t n) { __VA_ARGS__; }
CASES(DEFINE)

/* An overflow that is missed may ruin the process, so each is given its own. */
enum { CAUGHT = 77 };
static void on_abort(int signal) { _exit(CAUGHT); }

static int is_caught(void (*volatile run)(size_t), size_t n) {
    int status;
    if (!fork()) close(2), signal(SIGABRT, on_abort), signal(SIGSEGV, _exit), run(n), _exit(0);
    wait(&status);
    return WIFEXITED(status) && WEXITSTATUS(status) == CAUGHT;
}

int main(void) {
    memset(source, 'x', sizeof source - 1);
    setvbuf(stdout, NULL, _IONBF, 0);
#define TRY(name, ...) \
    if (is_caught(case_##name, ROOM)) puts("false alarm: " #name); \
    if (is_caught(case_##name, ROOM + 1)) puts("caught: " #name);
    CASES(TRY)
}
