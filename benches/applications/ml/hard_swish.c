// The hard-swish activation, after a bias.
// call: hard_swish(f32[n]{-6..6}, f32[n]{-2..2}, n)
// call: hard_swish(f32[n], f32[n], n)
#include <stddef.h>
#include <stdint.h>

void hard_swish(float *restrict x, const float *restrict bias, int n)
{
    for (int i = 0; i < n; i++) {
        float v = x[i] + bias[i];
        x[i] = v * __builtin_fminf(__builtin_fmaxf(v + 3.0f, 0.0f), 6.0f) * (1.0f / 6.0f);
    }
}
