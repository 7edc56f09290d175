// Applies a function that is not inlined to one array, and blends two others.
// call: call_beside(f32[n], f32[n], u8[n], u8[n], u8[n], n)
#include <stddef.h>
#include <stdint.h>

__attribute__((noinline)) static float curve(float x) { return x * x + 1; }
void call_beside(float *restrict y, const float *x, uint8_t *restrict c, const uint8_t *d, const uint8_t *e, int n)
{
    for (int i = 0; i < n; i++) {
        y[i] = curve(x[i]);
        c[i] = (d[i] * 77 + e[i] * 179 + 128) >> 8;
    }
}
