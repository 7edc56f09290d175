//! Writes the C program that calls a kernel.
//!
//! Without arguments, the program compares the kernel under test with an unoptimised copy of its source: for each call
//! and many sizes, with every buffer touching an unmapped page at its end, and then at its start. With arguments, it
//! makes the first call once for each of those sizes, for a trace, and prints how many bytes of the buffers its probes
//! saw read and written.

use std::fmt::Write;

use super::kernel::{Argument, Kernel};

/// The function that runs after each call, where a trace ends.
pub const END_OF_CALL: &str = "bench_end_of_call";

/// Random elements, for the start of a program's own part.
pub const RANDOM: &str = r#"
#include <stdint.h>
#ifdef __ELF__
#pragma clang section text="bench"
#endif

static uint64_t seed;

static uint64_t random_bits(void) {
    seed = seed * 6364136223846793005u + 1442695040888963407u;
    uint64_t mixed = (seed ^ seed >> 32) * 0xd6e8feb86659fd93u;
    return mixed ^ mixed >> 32;
}

static void fill(char *data, int is_float, int bytes, long count, int bounded, long low, long high) {
    for (long i = 0; i < count; i++) {
        union { uint64_t whole; float f32; double f64; char bytes[8]; } element = {random_bits()};
        if (bounded) element.whole = low + element.whole % ((uint64_t)high - low + 1);
        double real = bounded ? (double)(int64_t)element.whole : (double)(int64_t)element.whole * 0x1p-63 * 100;
        if (is_float && bytes == 4) element.f32 = real;
        if (is_float && bytes == 8) element.f64 = real;
        for (int at = 0; at < bytes; at++) data[i * bytes + at] = element.bytes[at];
    }
}
"#;

/// The part that all kernels share, after [`RANDOM`]. The program's own code stays out of `.text`, so that it is not traced.
pub const RUNTIME: &str = r#"
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_BUFFERS = 12, ARENA = 1 << 22, FENCE = 1 << 16, SLACK = 128 };
static struct side { char *arenas[MAX_BUFFERS], *watched[MAX_BUFFERS], result[32]; long sizes[MAX_BUFFERS]; int count; }
    sides[2], *side;
static int at_end;
static char place[64];
extern const int bench_calls;
void bench_call(int call, int under_test, long n, void *result);

static void fail(const char *what) { fprintf(stderr, "%s in %s\n", what, place); _exit(1); }
static void on_signal(int number) { fail(number == SIGILL ? "an illegal instruction" : "a stray access"); }

void *bench_buffer(int is_float, int bytes, long count, int bounded, long low, long high) {
    long size = count * bytes;
    int index = side->count++;
    if (index >= MAX_BUFFERS || size > ARENA - SLACK) fail("too large or too many buffers");
    if (!side->arenas[index]) {
        side->arenas[index] = (char *)mmap(0, ARENA + 2 * FENCE, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0) + FENCE;
        if (mprotect(side->arenas[index], ARENA, PROT_READ | PROT_WRITE)) fail("no memory");
    }
    char *watched = side->arenas[index] + (at_end ? ARENA - size - SLACK : 0), *data = watched + (at_end ? SLACK : 0);
    for (int i = 0; i < SLACK; i++) (at_end ? watched : data + size)[i] = 0x5c;
    fill(data, is_float, bytes, count, bounded, low, high);
    side->watched[index] = watched, side->sizes[index] = size + SLACK;
    return data;
}

enum { READ = 1, WRITTEN = 2 };
static char seen[MAX_BUFFERS][ARENA];
static long touched[WRITTEN + 1];

/* A byte counts once, and not as read after it has been written. */
static void probe(char *address, long size, int how) {
    for (int i = 0; i < side->count; i++) {
        uintptr_t offset = (uintptr_t)address - (uintptr_t)side->arenas[i];
        for (uintptr_t at = offset; at < ARENA && at < offset + size; at++)
            if (!(seen[i][at] & (how | WRITTEN))) seen[i][at] |= how, touched[how]++;
    }
}
#define PROBES(name, size, ...) \
    void __asan_load##name##_noabort(__VA_ARGS__) { probe(address, size, READ); } \
    void __asan_store##name##_noabort(__VA_ARGS__) { probe(address, size, WRITTEN); }
#define SIZED(size) PROBES(size, size, char *address)
SIZED(1) SIZED(2) SIZED(4) SIZED(8) SIZED(16) PROBES(N, size, char *address, long size)
void *__asan_memset(void *to, int byte, long size) { return probe(to, size, WRITTEN), memset(to, byte, size); }
void *__asan_memmove(void *to, void *from, long size) {
    return probe(from, size, READ), probe(to, size, WRITTEN), memmove(to, from, size);
}
void *__asan_memcpy(void *to, void *from, long size) { return __asan_memmove(to, from, size); }

static void run(int call, int under_test, long n) {
    side = &sides[under_test], side->count = 0, seed = 2 * n + at_end;
    bench_call(call, under_test, n, side->result);
}

int main(int count, char **sizes) {
    for (int i = 1; i < count; i++) run(0, 1, atol(sizes[i]));
    if (count > 1) return printf("%ld %ld\n", touched[READ], touched[WRITTEN]) < 0;
    signal(SIGSEGV, on_signal), signal(SIGBUS, on_signal), signal(SIGILL, on_signal);
    for (int call = 0; call < bench_calls; call++)
        for (long n = 0; n < 1200; n = n < 72 ? n + 1 : n * 7 / 4 + 1)
            for (at_end = 0; at_end < 2; at_end++) {
                snprintf(place, sizeof place, "call %d with n = %ld", call + 1, n);
                run(call, 0, n), run(call, 1, n);
                if (memcmp(sides[0].result, sides[1].result, sizeof side->result)) fail("a wrong result");
                for (int i = 0; i < side->count; i++)
                    if (memcmp(sides[0].watched[i], sides[1].watched[i], side->sizes[i])) fail("a wrong buffer");
            }
    return 0;
}
"#;

/// The part that holds the unoptimised kernel and makes the calls.
pub fn caller(kernel: &Kernel) -> String {
    let (name, path, count) = (&kernel.name, &kernel.path, kernel.calls.len());
    let mut text = format!(
        "#define {name} bench_reference\n#include {path:?}\n#undef {name}\n\
         __typeof__(bench_reference) {name};\n\
         void *bench_buffer(int, int, long, int, long, long);\n\
         const int bench_calls = {count};\n\
         void {END_OF_CALL}(void) {{}}\n\
         #ifdef __ELF__\n#pragma clang section text=\"bench\"\n#endif\n\
         void bench_call(int bench_index, int bench_tested, long n, void *bench_result) {{\n"
    );
    for (index, arguments) in kernel.calls.iter().enumerate() {
        _ = writeln!(text, "if (bench_index == {index}) {{ {} }}", statements(kernel, arguments));
    }
    text + END_OF_CALL + "();\n}\n"
}

/// What the kernel is called in the object of one of several compilers.
pub fn build_name(index: usize) -> String {
    format!("bench_build_{index}")
}

/// The part that a stopwatch calls: one function makes the first call's buffers, and another makes that call on many.
pub fn timer(kernel: &Kernel, builds: usize) -> String {
    let (name, path, (buffers, passed)) = (&kernel.name, &kernel.path, call_parts(&kernel.calls[0]));
    let builds: Vec<String> = (0..builds).map(build_name).collect();
    format!(
        "#define {name} bench_reference\n#include {path:?}\n#undef {name}\n\
         __typeof__(bench_reference) {list};\n\
         void *const bench_builds[] = {{{list}, 0}};\n\
         void *bench_buffer(int, int, long, int, long, long);\n\
         void bench_set_up(long n) {{ {buffers} }}\n\
         #define bench_buffer(...) *bench_buffers++\n\
         void bench_batch(__typeof__(bench_reference) *bench_build, void **bench_buffers, int bench_left, long n) {{\n\
         while (bench_left--) {{ {buffers} bench_build({passed}); }}\n}}\n",
        list = builds.join(", ")
    )
}

fn statements(kernel: &Kernel, arguments: &[Argument]) -> String {
    let (buffers, passed) = call_parts(arguments);
    let call = format!("(bench_tested ? {} : bench_reference)({passed})", kernel.name);
    buffers + &if kernel.returns { format!("*(__typeof__({call}) *)bench_result = {call};") } else { call + ";" }
}

/// The statements that make a call's buffers, and its list of arguments.
fn call_parts(arguments: &[Argument]) -> (String, String) {
    let (mut text, mut passed, mut names) = (String::new(), Vec::new(), Vec::new());
    for (index, argument) in arguments.iter().enumerate() {
        let written = match argument {
            Argument::Text(written) => written.clone(),
            Argument::Buffer(buffer) => {
                let name = buffer.name.clone().unwrap_or(format!("bench_{index}"));
                let bounds = buffer.range.as_ref().map_or("0, 0, 0".into(), |(low, high)| format!("1, {low}, {high}"));
                let (bits, is_float, count) = (buffer.bits, u8::from(buffer.is_float), &buffer.count);
                _ = write!(
                    text,
                    "__UINT{bits}_TYPE__ *{name} = bench_buffer({is_float}, {bits} / 8, {count}, {bounds}); "
                );
                names.push(name.clone());
                name
            }
        };
        let is_pointer = names.iter().any(|name| written.split(['+', '-']).next().map(str::trim) == Some(name));
        passed.push(if is_pointer { format!("(void *)({written})") } else { written });
    }
    (text, passed.join(", "))
}
