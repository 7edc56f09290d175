// Divides a vector by its root mean square, and scales each element by a weight.
// call: rms_norm(f32[n]{-8..8}, f32[n], f32[n], n)
// flags: -fno-math-errno
#include <stddef.h>
#include <stdint.h>

void rms_norm(const float *x, const float *weight, float *y, int n)
{
    float squares = 0.0f;
    for (int i = 0; i < n; i++) {
#pragma clang fp reassociate(on)
        squares += x[i] * x[i];
    }
    float scale = 1.0f / __builtin_sqrtf(squares / n + 1e-5f);
    for (int i = 0; i < n; i++)
        y[i] = x[i] * scale * weight[i];
}
