// Times softmax and both forms of GELU, and prints the nanoseconds for an element. See docs/performance.md.

#include <math.h>
#include <stddef.h>
#include <stdio.h>
#include <time.h>

enum { COUNT = 2048, ROUNDS = 20000 };

static void softmax(float *restrict y, const float *restrict x, size_t n) {
    float largest = x[0], total = 0;
    for (size_t i = 1; i < n; i++) largest = fmaxf(largest, x[i]);
    for (size_t i = 0; i < n; i++) total += y[i] = expf(x[i] - largest);
    for (size_t i = 0; i < n; i++) y[i] /= total;
}

static void gelu_tanh(float *restrict y, const float *restrict x, size_t n) {
    for (size_t i = 0; i < n; i++)
        y[i] = 0.5f * x[i] * (1 + tanhf(0.7978845608f * (x[i] + 0.044715f * x[i] * x[i] * x[i])));
}

static void gelu_erf(float *restrict y, const float *restrict x, size_t n) {
    for (size_t i = 0; i < n; i++) y[i] = 0.5f * x[i] * (1 + erff(x[i] * 0.70710678f));
}

static double nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (now.tv_sec % 1000) * 1e9 + now.tv_nsec;
}

// The volatile pointer keeps each kernel out of the loop that times it.
static void time_kernel(const char *name, void (*volatile kernel)(float *, const float *, size_t)) {
    _Alignas(64) static float x[COUNT], y[COUNT];
    for (int i = 0; i < COUNT; i++) x[i] = (i * 2654435761u >> 16) / 8192.0f - 4;
    double least = 1e9, checksum = 0;
    for (int round = 0; round < ROUNDS; round++) {
        double start = nanoseconds();
        kernel(y, x, COUNT);
        double time = nanoseconds() - start;
        if (time > 0 && time < least) least = time;
    }
    for (int i = 0; i < COUNT; i++) checksum += y[i] * x[i];
    printf("%-10s %6.3f ns, checksum %.5g\n", name, least / COUNT, checksum);
}

int main(void) {
    time_kernel("softmax", softmax);
    time_kernel("GELU, tanh", gelu_tanh);
    time_kernel("GELU, erf", gelu_erf);
}
